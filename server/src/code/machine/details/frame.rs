//! The size of a function's frame, and the insts that load from it and store to it.
//!
//! This follows the stack pointer from the entry through every block, together with the registers that are made from
//! it. The size is the deepest that the stack pointer gets, in the function or in its cold part. A return checks the
//! result: there the stack pointer must be back where it started, and otherwise no size is given.

mod cold_part;
mod state;

use serde::Serialize;

use self::state::{Held, Machine, State};
use super::Accesses;
use super::control::Control;
use crate::code::machine::ProgramBody;
use crate::code::machine::arch::Arch;
use crate::code::machine::inst::{Access, Flow};

#[derive(Clone, Copy, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Frame {
    /// With the saved registers, the arguments that it pushes, and x86's return address. Null if that is not known.
    pub bytes: Option<u64>,
    /// It grows beyond `bytes` by an amount that only a run knows, as with `alloca`.
    pub dynamic: bool,
    /// It is a cold part, and runs in the frame of its function.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub shared: bool,
    #[serde(flatten)]
    pub accesses: Accesses,
}

pub struct FrameUse {
    pub frame: Frame,
    /// By inst.
    pub is_accessed_by: Vec<bool>,
}

/// What the registers hold at the start of each block that control reaches from the entry.
struct Starts {
    states: Vec<Option<State>>,
    /// Two ways into one block have the stack pointer at different depths.
    depths_differ: bool,
}

impl FrameUse {
    pub fn of(body: &ProgramBody, control: &Control) -> Self {
        let machine = Machine::new(body, control);
        let (insts, graph) = (&control.decoded.insts, &control.decoded.graph);
        let starts = Starts::find(&machine, control);
        let mut is_accessed_by = vec![false; insts.len()];
        let mut mark_access = |state: &State, position: usize| {
            is_accessed_by[position] =
                insts[position].access != Access::None && state.any_in_frame(insts[position].addresses);
        };

        let (mut deepest, mut dynamic, mut is_balanced) = (0, starts.depths_differ, true);
        let mut after_calls: Option<State> = None;
        let mut jumps_to_cold_part = Vec::new();
        for (block, start) in starts.states.iter().enumerate() {
            let Some(mut state) = *start else { continue };
            let reached = graph.insts_of(block).start..control.ends[block];
            for (position, inst) in reached.clone().zip(&insts[reached]) {
                mark_access(&state, position);
                machine.step(&mut state, position);
                dynamic |= state.has_grown_freely;
                if let Held::Stack { depth } = machine.stack_pointer(&state) {
                    deepest = deepest.max(depth);
                    is_balanced &= inst.flow != Flow::Return || inst.is_conditional || depth == 0;
                }
                if let Some(address) = inst.formula.as_constant().filter(|_| inst.flow == Flow::Jump)
                    && body.image().is_in_other_part(body.symbol(), address)
                {
                    jumps_to_cold_part.push(cold_part::Entry { address, state });
                }
                if inst.flow == Flow::Call {
                    after_calls.get_or_insert(state).join(&state);
                }
            }
        }
        cold_part::follow(body, &jumps_to_cold_part, |state| {
            dynamic |= state.has_grown_freely;
            if let Held::Stack { depth } = machine.stack_pointer(state) {
                deepest = deepest.max(depth);
            }
        });
        // An exception leads to the other insts, with the registers as they are after a call.
        for block in 0..graph.block_count() {
            let mut state = after_calls.unwrap_or(machine.at_entry());
            let range = graph.insts_of(block);
            for position in if starts.states[block].is_some() { control.ends[block]..range.end } else { range } {
                mark_access(&state, position);
                machine.step(&mut state, position);
            }
        }

        let bytes = (is_balanced && makes_its_own_frame(body, control))
            .then_some(deepest as u64 + machine.return_address_bytes());
        let accessing = insts.iter().zip(&is_accessed_by).filter(|&(_, &is_access)| is_access);
        let accesses = Accesses::of(accessing.map(|(inst, _)| inst));
        Self { frame: Frame { bytes, dynamic, shared: body.is_cold_part(), accesses }, is_accessed_by }
    }
}

impl Starts {
    fn find(machine: &Machine, control: &Control) -> Self {
        let (insts, graph) = (&control.decoded.insts, &control.decoded.graph);
        let mut starts = Self { states: vec![None; graph.block_count()], depths_differ: false };
        let Some(entry) = starts.states.first_mut() else { return starts };
        *entry = Some(machine.at_entry());
        let mut pending = std::collections::BTreeSet::from([0]);
        // A callee may never return although nothing says so. The edge after such a call is false, and often
        // shows it by another depth. So these edges wait until all others have been followed.
        let mut after_calls: Vec<(usize, State)> = Vec::new();
        loop {
            while let Some(block) = pending.pop_first() {
                let mut state = starts.states[block].expect("a pending block has been reached");
                for position in graph.insts_of(block).start..control.ends[block] {
                    machine.step(&mut state, position);
                }
                for &successor in &control.successors[block] {
                    if insts[control.ends[block] - 1].flow == Flow::Call {
                        after_calls.push((successor, state));
                    } else if starts.enter(successor, &state, machine) {
                        pending.insert(successor);
                    }
                }
            }
            let Some((block, state)) = after_calls.pop() else { return starts };
            if !starts.has_other_depth(block, &state, machine) && starts.enter(block, &state, machine) {
                pending.insert(block);
            }
        }
    }

    /// Whether that changes what is known at the start of the block.
    fn enter(&mut self, block: usize, state: &State, machine: &Machine) -> bool {
        if self.has_other_depth(block, state, machine) {
            // A loop that probes the stack has been followed to its end already.
            if state.is_probing {
                return false;
            }
            self.depths_differ = true;
        }
        let before = self.states[block];
        self.states[block].get_or_insert(*state).join(state);
        self.states[block] != before
    }

    fn has_other_depth(&self, block: usize, state: &State, machine: &Machine) -> bool {
        let Some(known) = &self.states[block] else { return false };
        match (machine.stack_pointer(known), machine.stack_pointer(state)) {
            (Held::Stack { depth: known }, Held::Stack { depth }) => known != depth,
            _ => false,
        }
    }
}

/// A cold part runs in the frame of its function, and RISC-V can leave the saving of registers to a callee.
fn makes_its_own_frame(body: &ProgramBody, control: &Control) -> bool {
    let is_saved_by_callee = matches!(body.image().arch, Arch::Riscv(_))
        && control.callees.iter().flatten().any(|callee| callee.name().starts_with("__riscv_save_"));
    !is_saved_by_callee && !body.is_cold_part()
}
