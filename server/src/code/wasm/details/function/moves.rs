//! Each edge's block arguments as a parallel move, after libFirm's permutation statistics.
//!
//! Its *size* is its number of arguments, and its *real size* leaves out those that pass a parameter to
//! itself. Real moves that feed each other in a ring are a *cycle*, which takes exchanges. The others
//! form *chains*, which take plain copies. A length is a number of moves.

use std::collections::BTreeMap;

use serde::Serialize;

use super::flow::{Definition, Flow};
use crate::code::wasm::ssa::Edge;

#[derive(Default, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Moves {
    /// Those that have arguments.
    pub edges: u64,
    pub size: u64,
    pub real_size: u64,
    /// How many there are of each length.
    pub chains: BTreeMap<u64, u64>,
    pub cycles: BTreeMap<u64, u64>,
}

impl Moves {
    pub fn of(flow: &Flow) -> Self {
        let mut moves = Self::default();
        for edge in flow.function.blocks.iter().flat_map(|block| block.edges()).filter(|edge| !edge.args.is_empty()) {
            moves.add(flow, edge);
        }
        moves
    }

    fn add(&mut self, flow: &Flow, edge: &Edge) {
        let params = &flow.function.blocks[edge.block.index()].params;
        let is_real = |position: usize| edge.args[position] != params[position];
        let real_size = (0..params.len()).filter(|&position| is_real(position)).count() as u64;
        self.edges += 1;
        self.size += params.len() as u64;
        self.real_size += real_size;

        // The real move that overwrites what this one reads. A block's parameters have consecutive numbers.
        let next = |position: usize| {
            let source = edge.args[position];
            let is_param =
                flow.block_of(source) == edge.block.index() && matches!(flow.definition(source), Definition::Phi);
            is_param.then(|| source.index() - params[0].index()).filter(|&next| is_real(next))
        };
        if (0..params.len()).all(|position| next(position).is_none()) {
            if real_size > 0 {
                *self.chains.entry(1).or_default() += real_size;
            }
            return;
        }

        let mut readers = vec![0u32; params.len()];
        (0..params.len()).filter_map(next).for_each(|read| readers[read] += 1);
        let mut done: Vec<bool> = (0..params.len()).map(|position| !is_real(position)).collect();
        // A chain starts with a move whose target nothing reads. What no chain takes lies on a cycle.
        for in_cycles in [false, true] {
            for start in 0..params.len() {
                let (mut length, mut current) = (0, Some(start));
                while let Some(position) = current.filter(|&at| !done[at] && (in_cycles || readers[at] == 0)) {
                    done[position] = true;
                    length += 1;
                    current = next(position).inspect(|&read| readers[read] -= 1);
                }
                if length > 0 {
                    let by_length = if in_cycles { &mut self.cycles } else { &mut self.chains };
                    *by_length.entry(length).or_default() += 1;
                }
            }
        }
    }
}
