//! What an architecture says of one instruction. Everything else is written once, on top of this.

use std::ops::{BitOr, BitOrAssign};

/// A general register by its number. All widths of a register share the number.
pub type Register = u8;

/// A set of general registers. Vector registers and flags are not followed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Registers(pub u32);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Inst {
    /// From the start of the body.
    pub offset: u32,
    pub size: u8,
    pub flow: Flow,
    /// It may do nothing. So a jump may fall through, and an output may keep its old value.
    pub is_conditional: bool,
    /// It jumps on an unsigned comparison, as the check before a jump table does.
    pub is_range_check: bool,
    pub role: Role,
    pub access: Access,
    /// The bytes by which it moves the stack pointer down as a side effect, as a push does. A pop's are negative.
    pub pushes: i16,
    /// The base and index registers of the memory that it reads or writes.
    pub addresses: Registers,
    /// What its result is made from.
    pub inputs: Registers,
    /// What it overwrites. The register that a load or store writes back is not among them.
    pub outputs: Registers,
    pub formula: Formula,
}

/// How control leaves an instruction. The target of a call or a jump is its `formula`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Flow {
    #[default]
    Next,
    Call,
    Jump,
    Return,
    Trap,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Role {
    Nop,
    /// Integer arithmetic, which is an address op if the flood reaches it.
    Carrier,
    /// A plain move between general registers.
    Move,
    Constant,
    Comparison,
    /// Any work on vector or floating-point registers.
    Vector,
    #[default]
    Other,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Access {
    #[default]
    None,
    Load,
    Store,
    /// It reads and writes the same memory.
    Update,
}

/// `base + (index << shift) + constant`, and what the instruction does with that sum.
///
/// It is enough to follow the few steps that lead to a jump table or to an entry of the global offset table.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Formula {
    pub kind: FormulaKind,
    pub base: Option<Register>,
    pub index: Option<Register>,
    pub shift: u8,
    /// It extends the sign of its index, or of what it loads.
    pub is_signed: bool,
    /// An address that is relative to the instruction is already resolved.
    pub constant: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum FormulaKind {
    /// The instruction does something that no formula describes.
    #[default]
    None,
    /// The sum is its result, or the target of its jump or call.
    Sum,
    /// It loads that from the sum.
    Load { bytes: u8 },
    /// It reads or writes memory at the sum, and no formula describes its result.
    Access,
    /// Thumb's `tbb` and `tbh`: it loads a number of halfwords from the sum, and jumps that far beyond `constant`.
    TableBranch { bytes: u8 },
    /// It compares a register with `constant`, or masks it. That may be the last index of a jump table.
    Limit,
}

impl Registers {
    pub const NONE: Self = Self(0);

    pub const fn only(register: Register) -> Self {
        Self(1 << register)
    }

    pub const fn of(registers: &[Register]) -> Self {
        let (mut bits, mut position) = (0, 0);
        while position < registers.len() {
            bits |= 1 << registers[position];
            position += 1;
        }
        Self(bits)
    }

    pub fn contains(self, register: Register) -> bool {
        self.overlaps(Self::only(register))
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    /// In ascending order.
    pub fn members(mut self) -> impl Iterator<Item = Register> {
        std::iter::from_fn(move || {
            let lowest = (!self.is_empty()).then(|| self.0.trailing_zeros() as Register)?;
            self = self.without(Self::only(lowest));
            Some(lowest)
        })
    }

    pub fn is_empty(self) -> bool {
        self == Self::NONE
    }
}

impl From<Option<Register>> for Registers {
    fn from(register: Option<Register>) -> Self {
        register.map_or(Self::NONE, Self::only)
    }
}

impl BitOr for Registers {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for Registers {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

impl Inst {
    /// The offset after its last byte.
    pub fn end(&self) -> u32 {
        self.offset + u32::from(self.size)
    }
}

impl Formula {
    pub fn constant(constant: u64) -> Self {
        Self { kind: FormulaKind::Sum, constant, ..Self::default() }
    }

    /// A register's value with a constant added. `None` is a register that always reads as 0.
    pub fn offset(base: Option<Register>, constant: i64) -> Self {
        Self { base, ..Self::constant(constant as u64) }
    }

    pub fn sum(base: Option<Register>, index: Option<Register>, shift: u8) -> Self {
        Self { kind: FormulaKind::Sum, base, index, shift, ..Self::default() }
    }

    pub fn limit(constant: i64) -> Self {
        Self { kind: FormulaKind::Limit, ..Self::constant(constant as u64) }
    }

    pub fn accessed(self) -> Self {
        Self { kind: FormulaKind::Access, ..self }
    }

    /// What lies in memory at this sum.
    pub fn load(self, bytes: u8, is_signed: bool) -> Self {
        Self { kind: FormulaKind::Load { bytes }, is_signed, ..self }
    }

    /// The result, if it depends on no register and no memory.
    pub fn as_constant(&self) -> Option<u64> {
        let is_constant = self.kind == FormulaKind::Sum && self.base.is_none() && self.index.is_none();
        is_constant.then_some(self.constant)
    }
}
