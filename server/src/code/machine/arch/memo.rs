//! Decodes each distinct encoding once.
//!
//! The decoders for Arm and RISC-V are read through the text that they print, which is the part of them that is
//! tested against other disassemblers. That is slow, but most encodings of a program occur many times.

use rustc_hash::FxHashMap;

use crate::code::machine::inst::Inst;

/// An instruction is decoded as if it stood here, so that a target before it does not wrap around.
pub const NOMINAL_ADDRESS: u64 = 0x4000_0000;

/// A thread's memo then takes under 8 MB.
const MOST_ENTRIES: usize = 100_000;

/// An instruction, wherever it may stand.
#[derive(Clone, Copy)]
pub struct Template {
    pub inst: Inst,
    pub origin: Origin,
}

/// What the constant of a formula is counted from.
#[derive(Clone, Copy)]
pub enum Origin {
    Zero,
    /// The instruction's address, rounded down to a multiple of this.
    Address {
        alignment: u16,
    },
}

#[derive(Default)]
pub struct Memo {
    templates: FxHashMap<u32, Template>,
}

impl Origin {
    pub const ADDRESS: Self = Self::Address { alignment: 1 };
}

impl Template {
    /// Takes a target as it is printed for `NOMINAL_ADDRESS`.
    pub fn with_target(mut inst: Inst, origin: Origin) -> Self {
        inst.formula.constant = inst.formula.constant.wrapping_sub(NOMINAL_ADDRESS);
        Self { inst, origin }
    }

    pub fn at(self, address: u64, offset: u32) -> Inst {
        let mut inst = Inst { offset, ..self.inst };
        if let Origin::Address { alignment } = self.origin {
            inst.formula.constant = inst.formula.constant.wrapping_add(address & !(u64::from(alignment) - 1));
        }
        inst
    }
}

impl From<Inst> for Template {
    fn from(inst: Inst) -> Self {
        Self { inst, origin: Origin::Zero }
    }
}

impl Memo {
    pub fn get(&mut self, encoding: u32, decode: impl FnOnce() -> Option<Template>) -> Option<Template> {
        if let Some(&known) = self.templates.get(&encoding) {
            return Some(known);
        }
        let template = decode()?;
        if self.templates.len() == MOST_ENTRIES {
            self.templates.clear();
        }
        self.templates.insert(encoding, template);
        Some(template)
    }
}
