//! Call sites, after libFirm.
//!
//! `direct` and `indirect` sum to the calls, and every other number is a part of them. A table index or
//! function reference is not an argument. A call without arguments has only constant ones, but not one.

use super::bases::Bases;
use super::flow::Flow;
use crate::code::counters::counters;
use crate::code::wasm::Role;
use crate::code::wasm::details::program::Subject;
use crate::code::wasm::ssa::{Block, Edge, Inst, Step, Terminator, Unavailable};

counters! {
    pub struct Calls {
        pub direct: u64,
        pub indirect: u64,
        pub imported: u64,
        pub const_arg: u64,
        pub all_const_args: u64,
        pub local_address_arg: u64,
        /// To callees that have no effect, nor call anything that has.
        pub effect_free: u64,
        /// `return_call`s of the function itself, and calls of it whose results are returned at once.
        pub self_tail: u64,
    }
}

impl Calls {
    pub fn of(flow: &Flow, bases: &Bases, subject: Subject) -> Result<Self, Unavailable> {
        let mut calls = Self::default();
        for &(block, inst) in flow.insts.iter().filter(|(_, inst)| inst.opcode.role() == Role::Call) {
            let arguments = inst.call_arguments();
            let constants = arguments.iter().filter(|&&argument| flow.is_constant(argument)).count();
            calls.const_arg += u64::from(constants > 0);
            calls.all_const_args += u64::from(constants == arguments.len());
            calls.local_address_arg += u64::from(arguments.iter().any(|&argument| bases.is_stack_address(argument)));
            let Some(callee) = inst.callee().map(|index| subject.callee(index)) else {
                calls.indirect += 1;
                continue;
            };
            calls.direct += 1;
            calls.imported += u64::from(callee.is_import());
            calls.effect_free += u64::from(!callee.has_effect());
            if callee == subject {
                calls.self_tail +=
                    u64::from(inst.opcode.is_tail_call() || returns_at_once(flow, block as usize, inst)?);
            }
        }
        Ok(calls)
    }
}

/// A path that avoids a block can do so without edges that lead back, as control flow is structured.
/// So a block dominates the exit if it leads there, and no forward edge that leads there jumps over it.
pub fn calls_dominate_exit(flow: &Flow) -> bool {
    let blocks = &flow.function.blocks;
    let exit = blocks.len();
    // The farthest place that each block leads to on a way to the exit, or 0.
    let mut reach: Vec<usize> = blocks.iter().map(|block| if returns(block) { exit } else { 0 }).collect();
    for (from, block) in blocks.iter().enumerate().rev() {
        let onward = taken_edges(block).map(|edge| edge.block.index()).filter(|&to| to > from && reach[to] != 0);
        reach[from] = reach[from].max(onward.max().unwrap_or(0));
    }
    let mut farthest = 0;
    blocks.iter().enumerate().all(|(id, block)| {
        let dominates = reach[id] != 0 && farthest <= id;
        farthest = farthest.max(reach[id]);
        dominates || block.insts().all(|inst| inst.opcode.role() != Role::Call)
    })
}

/// The edge to a handler from the start of its `try` only carries values: nothing has been called yet.
fn taken_edges<'b>(block: &'b Block) -> impl Iterator<Item = &'b Edge> {
    let after_calls = block.steps.iter().filter_map(|step| match step {
        Step::Unwind { target, on_entry: false, .. } => Some(target),
        _ => None,
    });
    block.terminator.edges().chain(after_calls)
}

fn returns(block: &Block) -> bool {
    matches!(block.terminator, Terminator::Return(_))
        || block.insts().next_back().is_some_and(|inst| inst.opcode.is_tail_call())
}

/// Whether nothing but forward branches lies between a call and a return of exactly its results.
fn returns_at_once(flow: &Flow, mut block: usize, call: &Inst) -> Result<bool, Unavailable> {
    let blocks = &flow.function.blocks;
    if !matches!(blocks[block].steps.last(), Some(Step::Inst(last)) if last.bytes == call.bytes) {
        return Ok(false);
    }
    let mut results = call.results.clone();
    loop {
        let edge = match &blocks[block].terminator {
            Terminator::Return(values) => return Ok(*values == results),
            Terminator::Br(edge) if edge.block.index() > block && blocks[edge.block.index()].steps.is_empty() => edge,
            _ => return Ok(false),
        };
        block = edge.block.index();
        flow.spend(1 + results.len() * edge.args.len())?;
        for result in &mut results {
            let position = edge.args.iter().position(|arg| arg == result);
            *result = position.map_or(*result, |position| blocks[block].params[position]);
        }
    }
}
