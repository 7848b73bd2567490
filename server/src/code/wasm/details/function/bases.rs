//! What each address is based on, which gives an access its class. This is a heuristic.
//!
//! - **local**: the stack pointer.
//! - **global**: a constant, a relocated data symbol, `__memory_base`, `__tls_base` or an immutable global.
//! - **this**: the method's receiver. **param**: any other parameter.
//! - **other**: a loaded value, a call's result, or a join of unlike bases.
//!
//! A base survives adding an index, subtracting, alignment masks, wrap and extend, and the stack's an `or`. A sum takes the first
//! of local, global, other, this and param that either side has. A narrow load or other arithmetic is a
//! mere index. An index plus a constant or offset at or above the lowest data address is global, and any
//! other index is other. In an object only a relocation makes a constant an address.

use wasmparser::{Operator, WasmModuleResources};

use super::flow::{Definition, Flow};
use crate::code::Family;
use crate::code::wasm::count::Class;
use crate::code::wasm::details::program::{Layout, Subject};
use crate::code::wasm::ssa::{Inst, Unavailable, Value};
use crate::code::wasm::{Opcode, Role};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AccessClass {
    Global,
    Local,
    This,
    Param,
    Other,
}

pub struct Bases<'p> {
    subject: Subject<'p>,
    layout: &'p Layout,
    /// The index of the parameter that is `this` or `self`.
    receiver: Option<u32>,
    body_start: u64,
    values: Vec<Base>,
}

/// A sum takes the greater of its two sides.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Base {
    /// Reached only by an edge that has not been followed yet.
    Unknown,
    /// Made of constants alone, all below the lowest data address.
    SmallConstant,
    LargeConstant,
    Index,
    Param,
    This,
    Other,
    Global,
    Local,
}

impl AccessClass {
    pub fn name(self) -> &'static str {
        match self {
            Self::Global => "global",
            Self::Local => "local",
            Self::This => "this",
            Self::Param => "param",
            Self::Other => "other",
        }
    }
}

impl<'p> Bases<'p> {
    pub fn find(flow: &Flow, subject: Subject<'p>) -> Result<Self, Unavailable> {
        let mut bases = Self {
            subject,
            layout: subject.layout(),
            receiver: subject.receiver(),
            body_start: subject.body().reader().range().start,
            values: vec![Base::Unknown; flow.value_count()],
        };
        let has_loops = (0..flow.function.blocks.len()).any(|block| flow.is_loop_header(block));
        let mut derived = Vec::new();
        for value in (0..flow.value_count() as u32).map(Value) {
            bases.values[value.index()] = bases.evaluate(flow, value);
            let is_derived = match flow.definition(value) {
                Definition::Inst(inst) => matches!(inst.opcode.role(), Role::Carrier { .. }),
                definition => matches!(definition, Definition::Phi),
            };
            if has_loops && is_derived {
                derived.push(value);
            }
        }
        // A block parameter only ever moves toward `Other`, so this ends.
        let mut changed = has_loops;
        while std::mem::take(&mut changed) {
            for &value in &derived {
                flow.spend(1 + flow.inputs(value).len())?;
                let base = bases.evaluate(flow, value);
                changed |= std::mem::replace(&mut bases.values[value.index()], base) != base;
            }
        }
        Ok(bases)
    }

    pub fn is_stack_address(&self, value: Value) -> bool {
        self.values[value.index()] == Base::Local
    }

    /// One for each address operand.
    pub fn access_classes(&self, inst: &Inst) -> impl Iterator<Item = AccessClass> {
        let count = if let Role::Access { addresses } = inst.opcode.role() { addresses.into() } else { 0 };
        inst.args[..count].iter().map(|address| {
            let offset = Opcode::memarg_of(&inst.operator).map_or(0, |memarg| memarg.offset);
            let offset = self.constant(inst, offset.try_into().unwrap_or(i64::MAX), offset != 0);
            match self.values[address.index()].plus(offset) {
                Base::Local => AccessClass::Local,
                Base::Global | Base::LargeConstant => AccessClass::Global,
                Base::SmallConstant if !self.layout.is_object => AccessClass::Global,
                Base::This => AccessClass::This,
                Base::Param => AccessClass::Param,
                _ => AccessClass::Other,
            }
        })
    }

    /// An object's first datum has the address 0 until it is linked.
    pub fn has_offset(&self, inst: &Inst) -> bool {
        Opcode::memarg_of(&inst.operator).is_some_and(|memarg| memarg.offset != 0 || self.is_relocated(inst))
    }

    /// Whether its constant or offset is the address of data, which the linker has yet to fill in.
    pub fn is_relocated(&self, inst: &Inst) -> bool {
        let bytes = self.body_start + u64::from(inst.bytes.start)..self.body_start + u64::from(inst.bytes.end);
        self.layout.has_data_relocation(bytes)
    }

    fn evaluate(&self, flow: &Flow, value: Value) -> Base {
        match flow.definition(value) {
            Definition::Parameter(index) if self.receiver == Some(index) => Base::This,
            Definition::Parameter(_) => Base::Param,
            Definition::Phi => {
                let inputs = flow.inputs(value).iter().map(|input| self.values[input.index()]);
                inputs.fold(self.values[value.index()], Base::join)
            }
            Definition::Inst(inst) => self.result(flow, inst),
            Definition::Default => Base::SmallConstant,
            Definition::Payload => Base::Other,
        }
    }

    fn result(&self, flow: &Flow, inst: &Inst) -> Base {
        use Operator::*;
        let operand = |position: usize| self.values[inst.args[position].index()];
        let is_mask = |position: usize| {
            flow.integer(inst.args[position]).is_some_and(|mask| mask < 0 && mask.unsigned_abs().is_power_of_two())
        };
        match inst.operator {
            // The upper half of memory, unless it is near enough to zero to be a negative offset.
            I32Const { value } if value < -(1 << 30) => self.constant(inst, value.cast_unsigned().into(), true),
            I32Const { value } => self.constant(inst, value.into(), true),
            I64Const { value } => self.constant(inst, value, true),
            GlobalGet { global_index } => self.global(global_index),
            I32Add | I64Add => operand(0).plus(operand(1)),
            I32Sub | I64Sub if operand(1) <= Base::LargeConstant => operand(0),
            I32Sub | I64Sub => operand(0).plus(Base::Index),
            // Compilers add an offset to an aligned frame this way.
            I32Or | I64Or if operand(0).max(operand(1)) == Base::Local => Base::Local,
            I32And | I64And if is_mask(1) => operand(0),
            I32And | I64And if is_mask(0) => operand(1),
            I32WrapI64 | I64ExtendI32S | I64ExtendI32U => operand(0),
            Select | TypedSelect { .. } => operand(0).join(operand(1)),
            I32Load { .. } | I64Load { .. } => Base::Other,
            _ => match Class::of(inst.opcode).family {
                Family::Load | Family::Arithmetic | Family::Comparison | Family::Conversion => Base::Index,
                // The narrow ones say how they extend.
                Family::Atomic if inst.opcode.name().ends_with("_u") => Base::Index,
                _ => Base::Other,
            },
        }
    }

    /// A constant or memarg offset. An absent offset is no address, even if data starts at 0.
    fn constant(&self, inst: &Inst, value: i64, is_written: bool) -> Base {
        let layout = self.layout;
        if layout.is_object {
            if self.is_relocated(inst) { Base::Global } else { Base::SmallConstant }
        } else if is_written && u64::try_from(value).is_ok_and(|value| value >= layout.lowest_data_address()) {
            Base::LargeConstant
        } else {
            Base::SmallConstant
        }
    }

    fn global(&self, index: u32) -> Base {
        let is_immutable = self.subject.body().declarations().global_at(index).is_some_and(|ty| !ty.mutable);
        if self.subject.stack_pointer() == Some(index) {
            Base::Local
        } else if is_immutable || self.layout.is_data_base(index) {
            Base::Global
        } else {
            Base::Other
        }
    }
}

impl Base {
    fn plus(self, other: Self) -> Self {
        match (self.min(other), self.max(other)) {
            (Self::LargeConstant, Self::Index) => Self::Global,
            (_, greater) => greater,
        }
    }

    fn join(self, other: Self) -> Self {
        match (self.min(other), self.max(other)) {
            (lesser, greater) if lesser == greater || lesser == Self::Unknown || greater <= Self::Index => greater,
            (Self::LargeConstant, Self::Global) => Self::Global,
            _ => Self::Other,
        }
    }
}
