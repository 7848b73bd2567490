//! Constants and calls by their size, after libFirm, and the rows of the kinds table that need SSA.
//!
//! Integers go by the bit length of their magnitude, 0 to 64. Floats are 0, 1, 2, 0.5, another power of
//! two, or other, whatever their sign. Vectors and references count together.

use std::collections::BTreeMap;

use serde::Serialize;
use wasmparser::Operator;

use super::flow::Flow;
use crate::code::wasm::count::Class;
use crate::code::wasm::{Opcode, Role};
use crate::code::{Family, Kinds};

#[derive(Clone, Default, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Tables {
    pub opcodes: Kinds,
    pub constants: Constants,
    /// How many calls pass each number of arguments.
    pub call_arguments: BTreeMap<usize, u64>,
    /// The if-conversions that were done.
    pub selects: u64,
}

#[derive(Clone, Default, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Constants {
    pub integer_bits: BTreeMap<u32, u64>,
    pub floats: BTreeMap<&'static str, u64>,
    pub vectors_and_references: u64,
}

impl Tables {
    pub fn of(flow: &Flow, opcodes: Kinds) -> Self {
        let mut tables = Self { opcodes, ..Self::default() };
        for &(_, inst) in &flow.insts {
            let class = Class::of(inst.opcode);
            match class.family {
                Family::Constant => tables.constants.count(&inst.operator),
                Family::Select => tables.selects += 1,
                _ if inst.opcode.role() == Role::Call => {
                    *tables.call_arguments.entry(inst.call_arguments().len()).or_default() += 1;
                }
                _ => {}
            }
            if let Some(name) = &class.by_constant {
                let commutes = matches!(inst.opcode, Opcode::I32Mul | Opcode::I64Mul | Opcode::F32Mul | Opcode::F64Mul);
                if flow.is_constant(inst.args[1]) || commutes && flow.is_constant(inst.args[0]) {
                    tables.opcodes.set_apart(inst.opcode.name(), inst.bytes.len() as u64, name);
                }
            }
        }
        tables
    }

    pub fn add(&mut self, more: &Self) {
        self.opcodes.add(&more.opcodes);
        add_counts(&mut self.constants.integer_bits, &more.constants.integer_bits);
        add_counts(&mut self.constants.floats, &more.constants.floats);
        self.constants.vectors_and_references += more.constants.vectors_and_references;
        add_counts(&mut self.call_arguments, &more.call_arguments);
        self.selects += more.selects;
    }
}

impl Constants {
    fn count(&mut self, operator: &Operator) {
        let bits = |magnitude: u64| u64::BITS - magnitude.leading_zeros();
        *match *operator {
            Operator::I32Const { value } => self.integer_bits.entry(bits(value.unsigned_abs().into())).or_default(),
            Operator::I64Const { value } => self.integer_bits.entry(bits(value.unsigned_abs())).or_default(),
            Operator::F32Const { value } => self.floats.entry(float_class(f32::from(value).into())).or_default(),
            Operator::F64Const { value } => self.floats.entry(float_class(value.into())).or_default(),
            _ => &mut self.vectors_and_references,
        } += 1;
    }
}

fn float_class(value: f64) -> &'static str {
    let fraction = value.to_bits() & ((1 << (f64::MANTISSA_DIGITS - 1)) - 1);
    match value.abs() {
        0.0 => "0",
        1.0 => "1",
        2.0 => "2",
        0.5 => "0.5",
        _ if value.is_normal() && fraction == 0 || value.is_subnormal() && fraction.is_power_of_two() => "power_of_two",
        _ => "other",
    }
}

fn add_counts<K: Copy + Ord>(sums: &mut BTreeMap<K, u64>, more: &BTreeMap<K, u64>) {
    for (&key, count) in more {
        *sums.entry(key).or_default() += count;
    }
}
