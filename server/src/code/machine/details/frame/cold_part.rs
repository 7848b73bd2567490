//! The frame in a function's cold part, where gcc may make it larger than the hot part needs.

use super::state::{Machine, State};
use crate::code::machine::ProgramBody;
use crate::code::machine::decoded::Decoded;
use crate::code::machine::details::control::Control;
use crate::code::machine::inst::Flow;

/// A jump into the cold part.
pub struct Entry {
    pub address: u64,
    pub state: State,
}

/// Gives `visit` the state after each inst that the entries lead to.
pub fn follow(body: &ProgramBody, entries: &[Entry], mut visit: impl FnMut(&State)) {
    let image = body.image();
    let Some(function) = entries.first().and_then(|entry| image.function_at(entry.address)) else { return };
    let part = ProgramBody { function, ..body.clone() };
    if Decoded::new(image, part.symbol()).is_err() {
        return;
    }
    let control = Control::of(&part);
    let machine = Machine::new(&part, &control);
    let Decoded { insts, graph, .. } = &control.decoded;
    let mut pending = Vec::new();
    for Entry { address, state } in entries {
        let offset = part.symbol().offset_of(*address);
        pending.extend(offset.map(|offset| (insts.partition_point(|inst| inst.offset < offset), *state)));
    }
    // An entry may lie in the middle of a block, so this goes by insts.
    let mut is_seen = vec![false; insts.len()];
    while let Some((position, mut state)) = pending.pop() {
        if is_seen.get(position) != Some(&false) {
            continue;
        }
        is_seen[position] = true;
        machine.step(&mut state, position);
        visit(&state);
        match insts[position].flow {
            Flow::Call if control.callee_at(position).is_some_and(|callee| callee.never_returns()) => {}
            Flow::Next | Flow::Call => pending.push((position + 1, state)),
            Flow::Jump | Flow::Return | Flow::Trap => {
                let successors = &control.successors[graph.block_of(position)];
                pending.extend(successors.iter().map(|&block| (graph.insts_of(block).start, state)));
            }
        }
    }
}
