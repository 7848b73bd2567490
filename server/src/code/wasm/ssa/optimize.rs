//! What waffle's optimiser would still remove: the opcodes before and after its `optimize`.
//!
//! It folds constants, merges some equal values and drops needless block parameters, and leaves dead code.
//! It sees only scalar arithmetic, since every other inst is a stand-in. The zeros of unset locals count as
//! constants on both sides, because a written zero may be merged into one.

use std::collections::BTreeMap;

use serde::Serialize;
use waffle::entity::EntityRef;
use waffle::{FunctionBody, Operator, OptOptions, ValueDef};

use super::emit::{Lowered, Origin};
use super::{Unavailable, lower, with_enough_stack};
use crate::code::wasm::{Opcode, ValidBody};

/// The optimiser looks each value up in every dominating block, and removes insts one at a time.
pub const MAX_BLOCKS: usize = 4_000;
pub const MAX_OPERATORS: usize = 50_000;

#[derive(Default, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Optimized {
    #[serde(flatten)]
    pub total: Change,
    /// Only those whose number changes.
    pub opcodes: BTreeMap<&'static str, Change>,
}

#[derive(Clone, Copy, Default, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Change {
    pub before: u64,
    pub after: u64,
}

pub fn optimize(body: &ValidBody) -> Result<Optimized, Unavailable> {
    let lowered = lower::lower(body)?;
    if lowered.blocks > MAX_BLOCKS || lowered.operators > MAX_OPERATORS {
        return Err(Unavailable::TooLargeToOptimize);
    }
    with_enough_stack(&lowered, || {
        let mut function = lowered.parse()?;
        let mut changes = vec![Change::default(); Opcode::ALL.len()];
        opcodes(&function, &lowered).for_each(|opcode| changes[opcode as usize].before += 1);
        function.optimize(&OptOptions::default());
        opcodes(&function, &lowered).for_each(|opcode| changes[opcode as usize].after += 1);

        let mut optimized = Optimized::default();
        for (opcode, change) in Opcode::ALL.iter().zip(changes) {
            optimized.total.add(change);
            if change.before != change.after {
                optimized.opcodes.entry(opcode.name()).or_default().add(change);
            }
        }
        Ok(optimized)
    })
}

impl Change {
    fn add(&mut self, other: Self) {
        self.before += other.before;
        self.after += other.after;
    }
}

fn opcodes<'f>(function: &'f FunctionBody, lowered: &'f Lowered) -> impl Iterator<Item = Opcode> + 'f {
    function.blocks.values().flat_map(|block| &block.insts).filter_map(|&inst| match function.values[inst] {
        // A folded inst keeps its origin.
        ValueDef::Operator(Operator::I32Const { .. }, ..) => Some(Opcode::I32Const),
        ValueDef::Operator(Operator::I64Const { .. }, ..) => Some(Opcode::I64Const),
        ValueDef::Operator(Operator::F32Const { .. }, ..) => Some(Opcode::F32Const),
        ValueDef::Operator(Operator::F64Const { .. }, ..) => Some(Opcode::F64Const),
        ValueDef::Operator(..) => match &lowered.origins[function.source_locs[inst].maybe_index()?] {
            Origin::Operator(operator, _) => Some(Opcode::of(operator)),
            Origin::Unwind { .. } | Origin::Null => None,
        },
        _ => None,
    })
}
