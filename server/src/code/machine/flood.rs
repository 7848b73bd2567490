//! Finds the address ops: the carriers whose results flow into an address.
//!
//! The definition floods backward from each address through every definition that reaches it. That is the same as
//! asking, at each point, which registers are *wanted* for an address further on. All registers are followed at
//! once, as bits. A block is walked again only when its set grows, which it can do 32 times at most.

use super::graph::Graph;
use super::inst::{Inst, Registers, Role};

/// For each inst, whether it is an address op.
pub fn address_ops(insts: &[Inst], graph: &Graph) -> Vec<bool> {
    let mut is_address_op = vec![false; insts.len()];
    let mut wanted_at_end = vec![Registers::NONE; graph.block_count()];
    let mut is_pending = vec![true; graph.block_count()];
    // The last block is walked first, since most edges lead forward.
    let mut pending: Vec<usize> = (0..graph.block_count()).collect();
    while let Some(block) = pending.pop() {
        is_pending[block] = false;
        let mut wanted = wanted_at_end[block];
        for position in graph.insts_of(block).rev() {
            let inst = &insts[position];
            if inst.outputs.overlaps(wanted) {
                if !inst.is_conditional {
                    wanted = wanted.without(inst.outputs);
                }
                if matches!(inst.role, Role::Carrier | Role::Move) {
                    wanted |= inst.inputs;
                    is_address_op[position] = inst.role == Role::Carrier;
                }
            }
            wanted |= inst.addresses;
        }
        for edge in graph.edges_to(block) {
            let predecessor = edge.from as usize;
            if !wanted.without(wanted_at_end[predecessor]).is_empty() {
                wanted_at_end[predecessor] |= wanted;
                if !std::mem::replace(&mut is_pending[predecessor], true) {
                    pending.push(predecessor);
                }
            }
        }
    }
    is_address_op
}

#[cfg(test)]
mod tests;
