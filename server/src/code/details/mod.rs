//! The details that every kind of code has. `docs/details.md` is their manual.
//!
//! A kind of code describes its functions through [`Program`]. The modules here then work out callees and callers,
//! flags, retained sizes and inlining, and know no kind. Only the enums `Details`, `FullDetails` and `Stats` name the kinds.

mod call_graph;
mod callee;
mod flag;
mod inlining;
mod program;
mod reach;
mod stats;

pub use call_graph::{CallGraph, Limit, Node, NodeBody, Sites, graph};
pub use callee::{Callee, Identity, Mark};
pub use flag::Flag;
pub use inlining::{InlineHosts, Inlining};
pub use program::{Member, Program, Relations};
pub use reach::Root;
pub use stats::{Omission, STATS_BATCH, Stats};

use std::sync::Arc;

use serde::Serialize;

use super::{Kinds, machine, wasm};

/// What a function's own code shows.
pub enum Details {
    Wasm(Arc<wasm::details::Details>),
    Machine(Arc<machine::details::Details>),
}

/// A function's own details, and what the rest of its program adds to them.
#[derive(Serialize)]
#[serde(untagged)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub enum FullDetails {
    Wasm(Box<wasm::details::FullDetails>),
    Machine(Box<machine::details::FullDetails>),
}

impl Details {
    pub fn opcodes(&self) -> &Kinds {
        match self {
            Self::Wasm(details) => &details.tables.opcodes,
            Self::Machine(details) => &details.opcodes,
        }
    }

    pub fn callees(&self) -> &[Callee] {
        match self {
            Self::Wasm(details) => &details.callees,
            Self::Machine(details) => &details.callees,
        }
    }

    pub fn indirect_calls(&self) -> u64 {
        match self {
            Self::Wasm(details) => details.calls.indirect,
            Self::Machine(details) => details.calls.indirect,
        }
    }

    pub fn flags(&self) -> &[Flag] {
        match self {
            Self::Wasm(details) => &details.flags,
            Self::Machine(details) => &details.flags,
        }
    }

    /// Absent without debug information.
    pub fn inlining(&self) -> Option<&Inlining> {
        match self {
            Self::Wasm(details) => details.inlining.as_ref(),
            Self::Machine(details) => details.inlining.as_ref(),
        }
    }
}

impl FullDetails {
    pub fn own(&self) -> Details {
        match self {
            Self::Wasm(full) => Details::Wasm(Arc::clone(&full.own)),
            Self::Machine(full) => Details::Machine(Arc::clone(&full.own)),
        }
    }

    pub fn relations(&self) -> &Relations {
        match self {
            Self::Wasm(full) => &full.relations,
            Self::Machine(full) => &full.relations,
        }
    }
}
