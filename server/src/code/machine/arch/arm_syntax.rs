//! The operands of AArch64 and Thumb instructions, read from capstone's text.

use capstone::Capstone;

use super::memo::NOMINAL_ADDRESS;
use super::{Run, number};
use crate::code::machine::inst::{Formula, Inst, Register, Registers};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    General(Register),
    /// A register that always reads as 0.
    Zero,
    /// A vector or floating-point register, or a list of them, with the bytes that it holds.
    Vector {
        bytes: u16,
    },
    Immediate(i64),
    List(Registers),
    /// An address in brackets.
    Memory {
        address: Formula,
        writes_back: bool,
    },
    /// A shift or an extension of the operand before it.
    Shift {
        amount: u8,
        is_signed: bool,
    },
    Other,
}

/// One instruction, as it is printed at `NOMINAL_ADDRESS`.
pub struct Statement {
    pub mnemonic: String,
    pub operands: Vec<Operand>,
    /// A plain register has a `!`, as the base of `ldm` may.
    pub writes_back_base: bool,
    /// The first operand is a 64-bit register.
    pub is_wide: bool,
}

impl Statement {
    /// `register` says what a register's name means on the architecture.
    pub fn decode(capstone: &Capstone, bytes: &[u8], register: fn(&str) -> Operand) -> Option<Self> {
        let decoded = capstone.disasm_count(bytes, NOMINAL_ADDRESS, 1).ok()?;
        let instruction = decoded.first()?;
        let text = instruction.op_str()?;
        Some(Self {
            mnemonic: instruction.mnemonic()?.to_owned(),
            operands: operands(text, register),
            writes_back_base: text.contains("!,"),
            is_wide: text.starts_with('x'),
        })
    }

    /// The general registers among some operands, without those of an address.
    pub fn registers(&self, positions: impl Iterator<Item = usize>) -> Registers {
        let mut registers = Registers::NONE;
        for operand in positions.map_while(|position| self.operands.get(position)) {
            match *operand {
                Operand::General(register) => registers |= Registers::only(register),
                Operand::List(list) => registers |= list,
                _ => {}
            }
        }
        registers
    }

    pub fn general(&self, position: usize) -> Option<Register> {
        match self.operands.get(position) {
            Some(&Operand::General(register)) => Some(register),
            _ => None,
        }
    }

    pub fn last_immediate(&self) -> Option<i64> {
        match self.operands.last() {
            Some(&Operand::Immediate(value)) => Some(value),
            _ => None,
        }
    }

    pub fn memory_position(&self) -> Option<usize> {
        self.operands.iter().position(|operand| matches!(operand, Operand::Memory { .. }))
    }

    /// Sets what follows from the address at `position` and from any step after it, and returns that address.
    pub fn describe_address(&self, position: usize, stack_pointer: Register, inst: &mut Inst) -> Formula {
        let Operand::Memory { address, writes_back } = self.operands[position] else { return Formula::default() };
        let step_register = self.registers(position + 1..position + 2);
        inst.addresses = Registers::from(address.base) | address.index.into() | step_register;
        if address.base == Some(stack_pointer) {
            let step = if writes_back { address.constant as i64 } else { self.last_immediate().unwrap_or(0) };
            inst.pushes = -step as i16;
        }
        address
    }

    pub fn has_vector(&self) -> bool {
        self.operands.iter().any(|operand| matches!(operand, Operand::Vector { .. }))
    }

    pub fn starts_with_any(&self, prefixes: &[&str]) -> bool {
        prefixes.iter().any(|prefix| self.mnemonic.starts_with(prefix))
    }
}

/// The sum that is written as `x1`, `x1, #8`, `x1, #1, lsl #12` or `x1, w2, sxtw #2`.
pub fn sum_of(operands: &[Operand]) -> Formula {
    use Operand::{General, Immediate, Shift};
    match *operands {
        [General(base), Immediate(value), Shift { amount, .. }] => {
            Formula::offset(Some(base), value.wrapping_shl(amount.into()))
        }
        // A32 may write a constant as a byte and its rotation.
        [General(base), Immediate(byte), Immediate(rotation)] => {
            Formula::offset(Some(base), (byte as u32).rotate_right(rotation as u32).into())
        }
        [General(base), Immediate(value), ..] => Formula::offset(Some(base), value),
        [General(base), General(index), Shift { amount, is_signed }] => {
            Formula { is_signed, ..Formula::sum(Some(base), Some(index), amount) }
        }
        [General(base), General(index)] => Formula::sum(Some(base), Some(index), 0),
        [General(base), ..] => Formula::offset(Some(base), 0),
        _ => Formula::default(),
    }
}

/// An instruction that the first decoder does not know is printed by the next that does.
pub fn print(capstones: &[Capstone], run: Run) -> Vec<String> {
    let mut lines = Vec::new();
    let mut position = 0;
    while position < run.bytes.len() {
        let (bytes, address) = (&run.bytes[position..], run.address + position as u64);
        let mut attempts = capstones.iter().enumerate().filter_map(|(rank, capstone)| match rank {
            0 => capstone.disasm_all(bytes, address).ok(),
            _ => capstone.disasm_count(bytes, address, 1).ok(),
        });
        let Some(instructions) = attempts.find(|instructions| !instructions.is_empty()) else { break };
        for instruction in instructions.iter() {
            let (mnemonic, operands) = (instruction.mnemonic().unwrap_or_default(), instruction.op_str());
            lines.push(format!("{mnemonic} {}", operands.unwrap_or_default()).trim_end().to_owned());
            position += instruction.len();
        }
    }
    lines
}

fn operands(text: &str, register: fn(&str) -> Operand) -> Vec<Operand> {
    let mut operands = Vec::with_capacity(4);
    let (mut start, mut depth) = (0, 0);
    for (position, byte) in text.bytes().enumerate() {
        match byte {
            b'[' | b'{' => depth += 1,
            b']' | b'}' => depth -= 1,
            b',' if depth == 0 => {
                operands.push(operand(text[start..position].trim_ascii(), register));
                start = position + 1;
            }
            _ => {}
        }
    }
    if start < text.len() {
        operands.push(operand(text[start..].trim_ascii(), register));
    }
    operands
}

fn operand(text: &str, register: fn(&str) -> Operand) -> Operand {
    if let Some(inside) = text.strip_prefix('[') {
        // An alignment is written as `[r0:64]`.
        let inside = inside.split([']', ':']).next().unwrap_or_default();
        return Operand::Memory { address: sum_of(&operands(inside, register)), writes_back: text.ends_with('!') };
    }
    if let Some(inside) = text.strip_prefix('{') {
        return list(&operands(inside.split('}').next().unwrap_or_default(), register));
    }
    if let Some(value) = number(text.strip_prefix('#').unwrap_or(text)) {
        return Operand::Immediate(value);
    }
    if ["lsl", "uxt", "sxt"].iter().any(|shift| text.starts_with(shift)) {
        let amount = text.split_once('#').and_then(|(_, amount)| number(amount)).unwrap_or(0);
        return Operand::Shift { amount: amount as u8, is_signed: text.starts_with('s') };
    }
    register(text.trim_end_matches('!'))
}

fn list(members: &[Operand]) -> Operand {
    let (mut general, mut vector_bytes) = (Registers::NONE, 0);
    for member in members {
        match *member {
            Operand::General(register) => general |= Registers::only(register),
            Operand::Vector { bytes } => vector_bytes += bytes,
            _ => {}
        }
    }
    if general.is_empty() { Operand::Vector { bytes: vector_bytes } } else { Operand::List(general) }
}
