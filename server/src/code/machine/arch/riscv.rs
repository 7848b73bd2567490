//! RISC-V in 32 and 64 bits, through disc-v. It prints a compressed instruction as the one that it stands for.

use std::cell::RefCell;

use disc_v::Decoder;

use super::memo::{Memo, NOMINAL_ADDRESS, Origin, Template};
use super::{Run, Undecodable, number};
use crate::code::machine::inst::{Access, Flow, Formula, Inst, Register, Registers, Role};

const NAMES: [&str; 32] = [
    "zero", "ra", "sp", "gp", "tp", "t0", "t1", "t2", "s0", "s1", "a0", "a1", "a2", "a3", "a4", "a5", "a6", "a7", "s2",
    "s3", "s4", "s5", "s6", "s7", "s8", "s9", "s10", "s11", "t3", "t4", "t5", "t6",
];
pub const STACK_POINTER: Register = 2;
/// Millicode and outlined functions return through `t0` instead of `ra`.
const ALTERNATE_LINK: Register = 5;
const ARGUMENTS_0_AND_1: Registers = Registers::of(&[10, 11]);
pub const CALLER_SAVED: Registers = Registers::of(&[1, 5, 6, 7, 10, 11, 12, 13, 14, 15, 16, 17, 28, 29, 30, 31]);
const CALLEE_SAVED: [Register; 12] = [8, 9, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27];

thread_local! {
    /// With the decoder that has filled it.
    static MEMO: RefCell<(Option<Decoder>, Memo)> = RefCell::default();
}

/// One instruction, as it is printed at `NOMINAL_ADDRESS`.
struct Statement<'a> {
    mnemonic: &'a str,
    operands: Vec<&'a str>,
}

pub fn decode(decoder: Decoder, run: Run, insts: &mut Vec<Inst>) -> Result<(), Undecodable> {
    MEMO.with_borrow_mut(|(filled_by, memo)| {
        if filled_by.replace(decoder) != Some(decoder) {
            *memo = Memo::default();
        }
        let mut position = 0;
        while position < run.bytes.len() {
            let offset = run.offset + position as u32;
            let size = if run.bytes[position] & 3 == 3 { 4 } else { 2 };
            let bytes = run.bytes.get(position..position + size).ok_or(Undecodable { offset })?;
            let encoding = bytes.iter().rev().fold(0, |word, &byte| word << 8 | u32::from(byte));
            let template = memo.get(encoding, || template(decoder, bytes)).ok_or(Undecodable { offset })?;
            insts.push(template.at(run.address + position as u64, offset));
            position += size;
        }
        Ok(())
    })
}

pub fn print(decoder: Decoder, run: Run) -> Vec<String> {
    let instructions = decoder.disassemble(run.address, run.bytes);
    instructions.map(|instruction| instruction.to_string().replace(',', ", ")).collect()
}

fn template(decoder: Decoder, bytes: &[u8]) -> Option<Template> {
    let instruction = decoder.decode_bytes(NOMINAL_ADDRESS, bytes)?;
    if instruction.is_illegal() && instruction.mnemonic() != "unimp" {
        return None;
    }
    let text = instruction.operands().to_string();
    let statement = Statement { mnemonic: instruction.mnemonic(), operands: text.split(',').collect() };
    let mut inst = Inst { size: bytes.len() as u8, ..Inst::default() };
    match statement.mnemonic {
        "nop" | "c.nop" => inst.role = Role::Nop,
        "ret" | "mret" | "sret" | "mnret" | "dret" => inst.flow = Flow::Return,
        "unimp" | "ebreak" => inst.flow = Flow::Trap,
        "ecall" => inst.outputs = ARGUMENTS_0_AND_1,
        "jr" if statement.register(0) == Some(ALTERNATE_LINK) => inst.flow = Flow::Return,
        "jr" => (inst.flow, inst.formula) = (Flow::Jump, statement.jump_target()),
        "jalr" => (inst.flow, inst.formula) = (Flow::Call, statement.jump_target()),
        "j" | "jal" | "beq" | "bne" | "blt" | "bge" | "bltu" | "bgeu" | "beqz" | "bnez" | "blez" | "bgez" | "bltz"
        | "bgtz" => {
            inst.flow = if statement.mnemonic == "jal" { Flow::Call } else { Flow::Jump };
            inst.is_conditional = statement.mnemonic.starts_with('b');
            inst.is_range_check = matches!(statement.mnemonic, "bltu" | "bgeu");
            inst.inputs = statement.registers(0);
            inst.formula = Formula::constant(statement.immediate()? as u64);
            return Some(Template::with_target(inst, Origin::ADDRESS));
        }
        mnemonic if mnemonic.starts_with("cm.") => describe_code_size_extension(&statement, &mut inst),
        _ if let Some(address) = statement.address() => describe_access(&statement, address, &mut inst),
        _ => describe_result(&statement, &mut inst),
    }
    let origin = if statement.mnemonic == "auipc" { Origin::ADDRESS } else { Origin::Zero };
    Some(Template { inst, origin })
}

/// Zcmp and Zcmt, whose instructions each stand for several.
fn describe_code_size_extension(statement: &Statement, inst: &mut Inst) {
    match statement.mnemonic {
        "cm.jt" => inst.flow = Flow::Jump,
        "cm.jalt" => inst.flow = Flow::Call,
        "cm.mva01s" => (inst.role, inst.inputs, inst.outputs) = (Role::Move, statement.registers(0), ARGUMENTS_0_AND_1),
        "cm.mvsa01" => (inst.role, inst.inputs, inst.outputs) = (Role::Move, ARGUMENTS_0_AND_1, statement.registers(0)),
        mnemonic => {
            inst.addresses = Registers::only(STACK_POINTER);
            inst.pushes = -statement.immediate().unwrap_or(0) as i16;
            inst.access = if mnemonic == "cm.push" { Access::Store } else { Access::Load };
            match mnemonic {
                "cm.push" => {}
                "cm.pop" => inst.outputs = Registers::of(&CALLEE_SAVED),
                _ => inst.flow = Flow::Return,
            }
        }
    }
}

fn describe_access(statement: &Statement, address: Formula, inst: &mut Inst) {
    let mnemonic = statement.mnemonic;
    inst.addresses = address.base.into();
    inst.access = match mnemonic.trim_start_matches(['f', 'v']) {
        _ if mnemonic.starts_with("amo") => Access::Update,
        name if name.starts_with('s') => Access::Store,
        _ => Access::Load,
    };
    if inst.access != Access::Store || mnemonic.starts_with("sc.") {
        inst.outputs = statement.register(0).into();
    }
    // The stride of a vector access is its index.
    if mnemonic.starts_with('v') {
        inst.addresses |= statement.registers(2);
    }
    inst.formula = match mnemonic {
        "lw" => address.load(4, true),
        "lwu" => address.load(4, false),
        "ld" => address.load(8, false),
        _ => address.accessed(),
    };
}

fn describe_result(statement: &Statement, inst: &mut Inst) {
    let (first, second, immediate) = (statement.register(1), statement.register(2), statement.immediate());
    (inst.outputs, inst.inputs) = (statement.register(0).into(), statement.registers(1));
    let mnemonic = statement.mnemonic;
    (inst.role, inst.formula) = match (mnemonic, immediate) {
        _ if mnemonic.starts_with("fence") => (Role::Other, Formula::default()),
        _ if mnemonic.starts_with(['f', 'v']) => (Role::Vector, Formula::default()),
        _ if mnemonic.starts_with("csr") || mnemonic.starts_with("rd") => (Role::Other, Formula::default()),
        _ if mnemonic.contains("fence") || inst.outputs.is_empty() => {
            inst.outputs = Registers::NONE;
            (Role::Other, Formula::default())
        }
        ("slt" | "sltu" | "slti" | "sltiu" | "seqz" | "snez" | "sltz" | "sgtz", _) => {
            (Role::Comparison, Formula::default())
        }
        ("lui" | "auipc", Some(upper)) => (Role::Constant, Formula::offset(None, ((upper << 12) as i32).into())),
        ("li", Some(value)) => (Role::Constant, Formula::offset(None, value)),
        _ if inst.inputs.is_empty() => (Role::Constant, Formula::default()),
        ("mv", _) => (Role::Move, Formula::offset(first, 0)),
        ("sext.w", _) => (Role::Carrier, Formula::offset(first, 0)),
        ("addi" | "add", Some(value)) => (Role::Carrier, Formula::offset(first, value)),
        ("add", _) => (Role::Carrier, Formula::sum(first, second, 0)),
        ("slli" | "sll", Some(shift)) => (Role::Carrier, Formula::sum(None, first, shift as u8)),
        ("sh2add" | "sh2add.uw", _) => (Role::Carrier, Formula::sum(second, first, 2)),
        ("sh3add" | "sh3add.uw", _) => (Role::Carrier, Formula::sum(second, first, 3)),
        ("andi" | "and", Some(mask)) => (Role::Carrier, Formula::limit(mask)),
        _ => (Role::Carrier, Formula::default()),
    };
}

impl Statement<'_> {
    fn register(&self, position: usize) -> Option<Register> {
        register(self.operands.get(position)?)
    }

    /// The general registers among the operands from this one on.
    fn registers(&self, first: usize) -> Registers {
        (first..self.operands.len()).fold(Registers::NONE, |all, position| all | self.register(position).into())
    }

    fn immediate(&self) -> Option<i64> {
        number(self.operands.last()?)
    }

    /// The operand that is written as `8(sp)` or `(a0)`.
    fn address(&self) -> Option<Formula> {
        let (offset, base) = self.operands.iter().find_map(|operand| operand.strip_suffix(')')?.split_once('('))?;
        Some(Formula::offset(register(base), number(offset).unwrap_or(0)))
    }

    fn jump_target(&self) -> Formula {
        self.address().unwrap_or_else(|| Formula::offset(self.register(self.operands.len() - 1), 0))
    }
}

/// Nothing for `zero`, which is a constant.
fn register(name: &str) -> Option<Register> {
    let number = NAMES.iter().position(|&known| known == name)?;
    (number != 0).then_some(number as Register)
}
