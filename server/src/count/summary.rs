//! What a body's insts are: its callees and its opcodes.

use std::cmp::Reverse;
use std::hash::Hash;

use rustc_hash::FxHashMap;
use wasmparser::Operator;

use super::walk::walk;
use crate::wasm::{Role, ValidBody};

pub struct Summary {
    /// Function indices with their number of call sites, most first.
    pub callees: Vec<(u32, u64)>,
    /// Sites that call through a table or a reference.
    pub indirect_calls: u64,
    /// Most first. They sum to `insts`.
    pub opcodes: Vec<(&'static str, u64)>,
}

impl Summary {
    pub fn of(body: &ValidBody) -> Self {
        let mut callees = FxHashMap::default();
        let mut opcodes = FxHashMap::default();
        let mut indirect_calls = 0;
        walk(body, |opcode, operator| {
            *opcodes.entry(opcode.name()).or_default() += 1;
            match *operator {
                Operator::Call { function_index } | Operator::ReturnCall { function_index } => {
                    *callees.entry(function_index).or_default() += 1;
                }
                _ => indirect_calls += u64::from(opcode.role() == Role::Call),
            }
        });
        Self { callees: most_first(callees), indirect_calls, opcodes: most_first(opcodes) }
    }
}

fn most_first<K: Copy + Ord + Hash>(tally: FxHashMap<K, u64>) -> Vec<(K, u64)> {
    let mut rows: Vec<_> = tally.into_iter().collect();
    rows.sort_unstable_by_key(|&(key, count)| (Reverse(count), key));
    rows
}
