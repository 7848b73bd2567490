//! What the call graph needs to know of a body, from the linear walk alone.

use wasmparser::{Operator, WasmModuleResources};

use super::class::{Class, StateUse};
use super::ops::Ops;
use super::walk::{Step, walk};
use crate::code::wasm::{Opcode, Role, ValidBody};

#[derive(Default)]
pub struct Summary {
    /// Function indices in ascending order, each with its number of call sites.
    pub callees: Vec<(u32, u32)>,
    /// The functions that a `ref.func` names.
    pub references: Vec<u32>,
    pub calls_indirectly: bool,
    /// Whether it writes to anything, throws or has an `unreachable`. What it calls is not considered.
    pub has_effect: bool,
    /// Whether it can end only in an `unreachable`.
    pub always_traps: bool,
    pub grows_memory: bool,
    pub ops: Ops,
    /// The first mutable global that it subtracts a constant from, as a prologue does to make a frame.
    pub frame_global: Option<u32>,
}

/// How far the last insts match `global.get`, a constant, and a subtraction.
#[derive(Clone, Copy)]
enum Prologue {
    None,
    Global(u32),
    Constant(u32, i64),
}

impl Summary {
    pub fn of(body: &ValidBody) -> Self {
        let mut summary = Self::default();
        let mut callees = Vec::new();
        let (mut leaves, mut traps) = (false, false);
        let mut prologue = Prologue::None;
        let walked = walk(body, |Step { opcode, operator, .. }| {
            leaves |= opcode == Opcode::Return || opcode.is_tail_call() || opcode.role() == Role::Throw;
            traps |= opcode == Opcode::Unreachable;
            if opcode.role() == Role::Free {
                return;
            }
            summary.ops.count(opcode);
            summary.has_effect |= Class::of(opcode).state == StateUse::Writes;
            match *operator {
                Operator::Call { function_index } | Operator::ReturnCall { function_index } => {
                    callees.push(function_index);
                }
                Operator::RefFunc { function_index } => summary.references.push(function_index),
                Operator::MemoryGrow { .. } => summary.grows_memory = true,
                _ => summary.calls_indirectly |= opcode.role() == Role::Call,
            }
            if summary.frame_global.is_none() {
                let is_mutable = |&global: &u32| body.declarations().global_at(global).is_some_and(|ty| ty.mutable);
                summary.frame_global = prologue.advance(operator).filter(is_mutable);
            }
        });
        summary.has_effect |= traps;
        summary.always_traps = traps && !leaves && !walked.reaches_end();
        callees.sort_unstable();
        summary.callees = callees.chunk_by(|a, b| a == b).map(|sites| (sites[0], sites.len() as u32)).collect();
        summary
    }
}

impl Prologue {
    /// Returns the global when the match is complete. `wasm-opt` turns some subtractions into additions.
    fn advance(&mut self, operator: &Operator) -> Option<u32> {
        match (std::mem::replace(self, Self::None), operator) {
            (_, &Operator::GlobalGet { global_index }) => *self = Self::Global(global_index),
            (Self::Global(global), &Operator::I32Const { value }) => *self = Self::Constant(global, value.into()),
            (Self::Global(global), &Operator::I64Const { value }) => *self = Self::Constant(global, value),
            (Self::Constant(global, size), Operator::I32Sub | Operator::I64Sub) if size > 0 => return Some(global),
            (Self::Constant(global, size), Operator::I32Add | Operator::I64Add) if size < 0 => return Some(global),
            _ => {}
        }
        None
    }
}
