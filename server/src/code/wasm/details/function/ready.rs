//! Ready instructions, after libFirm: how much choice a scheduler has.
//!
//! A block's insts are taken in program order. At each step, an inst is *ready* if it has not been taken
//! and all that it waits for has. It waits for its operands and, if it calls or reads or writes any state,
//! for the last inst before it that does.

use std::collections::BTreeMap;

use serde::Serialize;

use super::flow::Flow;
use crate::code::wasm::Role;
use crate::code::wasm::count::{Class, StateUse};

const CAP: usize = 5;

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Ready {
    /// How many steps had each number of ready insts. The cap stands for any more too.
    pub histogram: BTreeMap<usize, u64>,
    /// Of the capped numbers. A function without insts has none.
    pub mean: Option<f64>,
}

impl Ready {
    pub fn of(flow: &Flow) -> Self {
        // Steps are numbered through the whole function: the one at which each value is there, and how
        // many insts become ready at each.
        let mut available = vec![0; flow.value_count()];
        let mut arrivals = vec![0u32; flow.insts.len()];
        let (mut current_block, mut block_start, mut after_effect) = (0, 0, 0);
        for (step, &(block, inst)) in (0u32..).zip(&flow.insts) {
            if std::mem::replace(&mut current_block, block) != block {
                block_start = step;
            }
            let mut ready = inst.args.iter().map(|arg| available[arg.index()]).fold(block_start, u32::max);
            if inst.opcode.role() == Role::Call || Class::of(inst.opcode).state != StateUse::None {
                ready = ready.max(std::mem::replace(&mut after_effect, step + 1));
            }
            arrivals[ready as usize] += 1;
            inst.results.iter().for_each(|result| available[result.index()] = step + 1);
        }

        let (mut steps, mut ready, mut sum) = ([0; CAP], 0, 0);
        for arrived in arrivals {
            ready += arrived as usize;
            steps[ready.min(CAP) - 1] += 1;
            sum += ready.min(CAP);
            ready -= 1;
        }
        Self { histogram: (1..).zip(steps).collect(), mean: super::mean(sum as u64, flow.insts.len() as u64) }
    }
}
