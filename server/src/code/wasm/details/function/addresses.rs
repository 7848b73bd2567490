//! Address arithmetic and memory accesses, after libFirm.
//!
//! An *anchor* is a value that is itself an address, directly or through block parameters. A flood runs
//! backward from every other use of a value and never enters an anchor. The address ops that it reaches
//! are *mixed*: they would stay if every access were removed. The rest are *pure*.
//!
//! An *access* is one address operand. Its offset is *folded* if its memarg has one that is not zero.

use super::bases::{AccessClass, Bases};
use super::flow::{Definition, Flow};
use crate::code::counters::counters;
use crate::code::wasm::Role;
use crate::code::wasm::ssa::{Inst, Value};

counters! {
    pub struct Addresses {
        pub pure: u64,
        pub mixed: u64,
        pub folded_offsets: u64,
        pub accesses: u64,
        pub global: u64,
        pub local: u64,
        pub this: u64,
        pub param: u64,
        pub other: u64,
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purity {
    Pure,
    Mixed,
}

/// Which insts are address ops. For each value, the floods that reached it.
pub struct AddressOps(Vec<u8>);

const ANCHOR: u8 = 1;
const FEEDS_ADDRESS: u8 = 2;
const FEEDS_OTHER_USE: u8 = 4;

impl Addresses {
    pub fn of(flow: &Flow, ops: &AddressOps, bases: &Bases) -> Self {
        let mut addresses = Self::default();
        for &(_, inst) in &flow.insts {
            match ops.purity(inst) {
                Some(Purity::Pure) => addresses.pure += 1,
                Some(Purity::Mixed) => addresses.mixed += 1,
                None => {}
            }
            for class in bases.access_classes(inst) {
                addresses.accesses += 1;
                addresses.folded_offsets += u64::from(bases.has_offset(inst));
                *match class {
                    AccessClass::Global => &mut addresses.global,
                    AccessClass::Local => &mut addresses.local,
                    AccessClass::This => &mut addresses.this,
                    AccessClass::Param => &mut addresses.param,
                    AccessClass::Other => &mut addresses.other,
                } += 1;
            }
        }
        addresses
    }

    pub fn classes(&self) -> [(&'static str, u64); 5] {
        [
            ("global", self.global),
            ("local", self.local),
            ("this", self.this),
            ("param", self.param),
            ("other", self.other),
        ]
    }
}

impl AddressOps {
    pub fn find(flow: &Flow) -> Self {
        let (mut addresses, mut others) = (Vec::with_capacity(flow.insts.len()), Vec::with_capacity(flow.insts.len()));
        for &(_, inst) in &flow.insts {
            match inst.opcode.role() {
                Role::Access { addresses: count } => {
                    addresses.extend(&inst.args[..count.into()]);
                    others.extend(&inst.args[count.into()..]);
                }
                Role::Carrier { operands } => others.extend(&inst.args[operands.into()..]),
                _ => others.extend(&inst.args),
            }
        }
        others.extend(flow.function.blocks.iter().flat_map(|block| block.terminator.operands()));

        let mut ops = Self(vec![0; flow.value_count()]);
        ops.flood(flow, addresses.clone(), ANCHOR, 0);
        ops.flood(flow, addresses, FEEDS_ADDRESS, 0);
        ops.flood(flow, others, FEEDS_OTHER_USE, ANCHOR);
        ops
    }

    /// Nothing for an inst that is no address op.
    pub fn purity(&self, inst: &Inst) -> Option<Purity> {
        let marks = self.0[carried(inst).and(inst.results.first())?.index()];
        (marks & FEEDS_ADDRESS != 0).then_some(if marks & FEEDS_OTHER_USE == 0 { Purity::Pure } else { Purity::Mixed })
    }

    fn flood(&mut self, flow: &Flow, mut pending: Vec<Value>, mark: u8, barrier: u8) {
        while let Some(value) = pending.pop() {
            if self.0[value.index()] & (mark | barrier) != 0 {
                continue;
            }
            self.0[value.index()] |= mark;
            match flow.definition(value) {
                Definition::Phi => pending.extend(flow.inputs(value)),
                Definition::Inst(inst) if mark != ANCHOR => pending.extend(carried(inst).unwrap_or_default()),
                _ => {}
            }
        }
    }
}

/// The operands that a carrier passes on.
fn carried<'i>(inst: &'i Inst) -> Option<&'i [Value]> {
    let Role::Carrier { operands } = inst.opcode.role() else { return None };
    Some(&inst.args[..operands.into()])
}
