//! The four counts, from one linear walk of a body and one backward flood. See `docs/metrics.md`.

mod blocks;
mod class;
mod counters;
mod flow;
mod kinds;
mod ops;
mod summary;
mod walk;

pub use blocks::{Block, Inst, Start, blocks};
pub use class::{Class, Family, StateUse};
pub(crate) use counters::counters;
pub use kinds::{Kind, Kinds};
pub use ops::Ops;
pub use summary::Summary;

use std::iter::Sum;
use std::ops::Add;

use serde::{Deserialize, Serialize};
use wasmparser::FuncValidatorAllocations;

use crate::wasm::{BinaryError, Body, ValidBody};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Counts {
    pub blocks: u64,
    pub insts: u64,
    pub calls: u64,
    pub address_ops: u64,
    pub bytes: u64,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Totals {
    pub functions: u64,
    #[serde(flatten)]
    pub counts: Counts,
}

/// Following the locals through the blocks would take more memory than any real function needs.
#[derive(Debug, thiserror::Error)]
#[error("too large to measure: its blocks times its locals exceed {}", flow::MAX_BLOCKS_BY_LOCALS)]
pub struct TooLarge;

pub fn count(body: &ValidBody) -> Result<Counts, TooLarge> {
    walk::walk(body, |_| {}).finish(body)
}

/// Validates and counts in one pass, and keeps its buffers from one body to the next.
#[derive(Default)]
pub struct Counter {
    walk: walk::Walk,
    spare: FuncValidatorAllocations,
}

impl Counter {
    pub fn validate_and_count(&mut self, body: Body) -> Result<(ValidBody, Result<Counts, TooLarge>), BinaryError> {
        let body = body.validate_for(&mut self.walk, &mut self.spare)?;
        let counts = self.walk.finish(&body);
        Ok((body, counts))
    }
}

impl Add for Counts {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            blocks: self.blocks + other.blocks,
            insts: self.insts + other.insts,
            calls: self.calls + other.calls,
            address_ops: self.address_ops + other.address_ops,
            bytes: self.bytes + other.bytes,
        }
    }
}

impl Sum for Counts {
    fn sum<I: Iterator<Item = Self>>(counts: I) -> Self {
        counts.fold(Self::default(), Add::add)
    }
}
