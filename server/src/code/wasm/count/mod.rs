//! The four counts, from one linear walk of a body and one backward flood. See `docs/metrics.md`.

mod blocks;
mod class;
mod flow;
mod kinds;
mod ops;
mod summary;
mod walk;

pub use blocks::{Block, Inst, Start, blocks};
pub use class::{Class, StateUse};
pub use kinds::kinds;
pub use ops::Ops;
pub use summary::Summary;
pub use walk::{Step, walk};

use wasmparser::FuncValidatorAllocations;

use crate::code::Counts;
use crate::code::wasm::{BinaryError, EncodedBody, ValidBody};

/// Following the locals through the blocks would take more memory than any real function needs.
#[derive(Debug, thiserror::Error)]
#[error("too large to measure: its blocks times its locals exceed {}; split it", flow::MAX_BLOCKS_BY_LOCALS)]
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
    pub fn validate_and_count(
        &mut self,
        body: EncodedBody,
    ) -> Result<(ValidBody, Result<Counts, TooLarge>), BinaryError> {
        let body = body.validate_for(&mut self.walk, &mut self.spare)?;
        let counts = self.walk.finish(&body);
        Ok((body, counts))
    }
}
