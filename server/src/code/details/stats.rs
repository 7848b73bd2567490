//! The tables summed over many functions of one kind of code.

use std::sync::Arc;

use serde::Serialize;

use crate::code::{Body, CodeKind, Kinds, Totals, machine, wasm};

/// Details are summed and dropped this many at a time.
pub const STATS_BATCH: usize = 1024;

#[derive(Serialize)]
#[serde(untagged)]
pub enum Stats {
    Wasm(Box<wasm::details::Stats>),
    Machine(Box<machine::details::Stats>),
}

/// A function without details.
#[derive(Serialize)]
pub struct Omission {
    pub name: String,
    pub reason: String,
}

impl Stats {
    /// Of those of `bodies` that are of this kind. `wasm_programs` brings in the modules that have no function.
    pub fn of(code: CodeKind, bodies: &[&Body], wasm_programs: &[&Arc<wasm::Program>]) -> Self {
        let bodies = bodies.iter().filter(|body| body.kind() == code);
        if code.is_wasm() {
            let bodies = Vec::from_iter(bodies.filter_map(|body| body.wasm()));
            Self::Wasm(Box::new(wasm::details::Stats::of(&bodies, wasm_programs)))
        } else {
            Self::Machine(Box::new(machine::details::Stats::of(&Vec::from_iter(
                bodies.filter_map(|body| body.machine()),
            ))))
        }
    }

    pub fn totals(&self) -> Totals {
        match self {
            Self::Wasm(stats) => stats.totals,
            Self::Machine(stats) => stats.totals,
        }
    }

    pub fn opcodes(&self) -> &Kinds {
        match self {
            Self::Wasm(stats) => &stats.tables.opcodes,
            Self::Machine(stats) => &stats.opcodes,
        }
    }

    pub fn without_details(&self) -> &[Omission] {
        match self {
            Self::Wasm(stats) => &stats.without_details,
            Self::Machine(stats) => &stats.without_details,
        }
    }
}
