//! The fast flood against the definition, on random bodies.

use std::collections::BTreeSet;

use proptest::prelude::*;

use super::address_ops;
use crate::base::seeded::seeded;
use crate::code::machine::graph::{Branch, Graph};
use crate::code::machine::inst::{Flow, Inst, Register, Registers, Role};

const REGISTERS: Register = 5;

/// Follows one register at a time from one instruction to those that may run before it. It knows no blocks.
fn slow_address_ops(insts: &[Inst], branches: &[Branch]) -> Vec<bool> {
    let mut is_address_op = vec![false; insts.len()];
    let mut reads = Vec::new();
    for (position, inst) in insts.iter().enumerate() {
        reads.extend(inst.addresses.members().map(|register| (position, register)));
    }
    let mut seen = BTreeSet::new();
    while let Some((position, register)) = reads.pop() {
        if !seen.insert((position, register)) {
            continue;
        }
        for earlier in predecessors(insts, branches, position) {
            let inst = &insts[earlier];
            let is_definition = inst.outputs.contains(register);
            if !is_definition || inst.is_conditional {
                reads.push((earlier, register));
            }
            if is_definition && (inst.role == Role::Carrier || inst.role == Role::Move) {
                reads.extend(inst.inputs.members().map(|input| (earlier, input)));
            }
            if is_definition && inst.role == Role::Carrier {
                is_address_op[earlier] = true;
            }
        }
    }
    is_address_op
}

fn predecessors(insts: &[Inst], branches: &[Branch], position: usize) -> Vec<usize> {
    let mut found = Vec::new();
    for branch in branches {
        if branch.to as usize == position {
            found.push(branch.from as usize);
        }
    }
    if position > 0 {
        let previous = &insts[position - 1];
        if previous.is_conditional || previous.flow == Flow::Next || previous.flow == Flow::Call {
            found.push(position - 1);
        }
    }
    found
}

/// With the targets that it has if it is a jump.
fn any_inst() -> impl Strategy<Value = (Inst, Vec<prop::sample::Index>)> {
    let few = || prop::collection::vec(0..REGISTERS, 0..=2).prop_map(|registers| Registers::of(&registers));
    let flow = prop_oneof![
        12 => Just(Flow::Next),
        4 => Just(Flow::Jump),
        1 => Just(Flow::Call),
        1 => Just(Flow::Return),
        1 => Just(Flow::Trap),
    ];
    let role = prop_oneof![4 => Just(Role::Carrier), 1 => Just(Role::Move), 1 => Just(Role::Constant)];
    let addresses = prop_oneof![6 => Just(Registers::NONE), 1 => few()];
    let parts = (flow, role, prop::bool::weighted(0.3), addresses, few(), few());
    let inst = parts.prop_map(|(flow, role, is_conditional, addresses, inputs, outputs)| Inst {
        flow,
        role,
        is_conditional,
        addresses,
        inputs,
        outputs,
        ..Inst::default()
    });
    (inst, prop::collection::vec(any::<prop::sample::Index>(), 0..4))
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn the_fast_flood_finds_what_the_definition_does(body in prop::collection::vec(any_inst(), 1..60)) {
        let insts: Vec<Inst> = body.iter().map(|(inst, _)| *inst).collect();
        let mut branches = Vec::new();
        for (from, (inst, targets)) in body.iter().enumerate() {
            for target in targets.iter().filter(|_| inst.flow == Flow::Jump) {
                branches.push(Branch { from: from as u32, to: target.index(insts.len()) as u32, is_case: targets.len() > 1 });
            }
        }
        let fast = address_ops(&insts, &Graph::new(&insts, &branches));
        prop_assert_eq!(fast, slow_address_ops(&insts, &branches));
    }
}
