//! AArch64, through capstone.

use std::cell::RefCell;

use capstone::arch::arm64::ArchMode;
use capstone::prelude::*;

use super::arm_syntax::{self, Operand, Statement, sum_of};
use super::memo::{Memo, Origin, Template};
use super::{Run, Undecodable};
use crate::code::machine::inst::{Access, Flow, Formula, Inst, Register, Registers, Role};

pub const STACK_POINTER: Register = 31;
/// x0 to x18, and the link register.
pub const CALLER_SAVED: Registers = Registers(0x4007_ffff);

thread_local! {
    static CAPSTONE: Capstone = Capstone::new().arm64().mode(ArchMode::Arm).build().expect("capstone has AArch64");
    static MEMO: RefCell<Memo> = RefCell::default();
}

pub fn decode(run: Run, insts: &mut Vec<Inst>) -> Result<(), Undecodable> {
    MEMO.with_borrow_mut(|memo| {
        for (position, bytes) in run.bytes.chunks(4).enumerate() {
            let offset = run.offset + 4 * position as u32;
            let encoding = u32::from_le_bytes(bytes.try_into().map_err(|_| Undecodable { offset })?);
            let (encoding, distance) = without_distance(encoding);
            let template = memo.get(encoding, || template(&encoding.to_le_bytes())).ok_or(Undecodable { offset })?;
            insts.push(template.at((run.address + 4 * position as u64).wrapping_add_signed(distance), offset));
        }
        Ok(())
    })
}

pub fn print(run: Run) -> Vec<String> {
    CAPSTONE.with(|capstone| arm_syntax::print(std::slice::from_ref(capstone), run))
}

/// Whether some word of the code is a `br`. This is much faster than decoding.
pub fn may_jump_to_register(code: &[u8]) -> bool {
    code.as_chunks().0.iter().any(|&word| u32::from_le_bytes(word) & 0xffff_fc1f == 0xd61f_0000)
}

/// Nearly every jump and call has an encoding of its own, which the memo would never meet again. So they are decoded
/// with a distance of 0, as if they stood at their target. Gives that encoding, and the distance in bytes.
fn without_distance(encoding: u32) -> (u32, i64) {
    let (lowest_bit, bits) = match encoding >> 24 {
        // `b` and `bl`
        0x14..=0x17 | 0x94..=0x97 => (0, 26),
        // `b.cond`, `cbz` and `cbnz`
        0x54 | 0x34 | 0x35 | 0xb4 | 0xb5 => (5, 19),
        _ => return (encoding, 0),
    };
    let words = (encoding << (32 - lowest_bit - bits)) as i32 >> (32 - bits);
    (encoding & !(((1 << bits) - 1) << lowest_bit), 4 * i64::from(words))
}

fn template(bytes: &[u8]) -> Option<Template> {
    let statement = CAPSTONE.with(|capstone| Statement::decode(capstone, bytes, register))?;
    let mut inst = Inst { size: 4, flow: flow(&statement.mnemonic), ..Inst::default() };
    let label = statement.last_immediate().map(|address| Formula::constant(address as u64));
    match (inst.flow, statement.mnemonic.as_str(), label) {
        (Flow::Call | Flow::Jump, mnemonic, Some(target)) => {
            inst.is_conditional = !matches!(mnemonic, "b" | "bl" | "b.al");
            inst.is_range_check = matches!(mnemonic, "b.hi" | "b.ls");
            inst.formula = target;
            return Some(Template::with_target(inst, Origin::ADDRESS));
        }
        (Flow::Call | Flow::Jump, ..) => inst.formula = Formula::offset(statement.general(0), 0),
        (Flow::Return | Flow::Trap, ..) => {}
        (_, "nop", _) => inst.role = Role::Nop,
        (_, "svc", _) => inst.outputs = Registers::only(0),
        (_, mnemonic @ ("adr" | "adrp"), Some(address)) => {
            (inst.role, inst.outputs, inst.formula) = (Role::Constant, statement.registers(0..1), address);
            let alignment = if mnemonic == "adrp" { 4096 } else { 1 };
            return Some(Template::with_target(inst, Origin::Address { alignment }));
        }
        _ if let Some(position) = statement.memory_position() => describe_access(&statement, position, &mut inst),
        (_, "ldr" | "ldrsw", Some(literal)) => {
            (inst.access, inst.outputs) = (Access::Load, statement.registers(0..1));
            inst.formula = loaded(&statement, literal);
            return Some(Template::with_target(inst, Origin::ADDRESS));
        }
        _ => describe_result(&statement, &mut inst),
    }
    Some(inst.into())
}

fn flow(mnemonic: &str) -> Flow {
    match mnemonic {
        "bl" | "blr" | "blraa" | "blraaz" | "blrab" | "blrabz" => Flow::Call,
        "b" | "cbz" | "cbnz" | "tbz" | "tbnz" | "br" | "braa" | "braaz" | "brab" | "brabz" => Flow::Jump,
        _ if mnemonic.starts_with("b.") || mnemonic.starts_with("bc.") => Flow::Jump,
        "ret" | "retaa" | "retab" | "eret" | "eretaa" | "eretab" => Flow::Return,
        "brk" | "udf" | "hlt" => Flow::Trap,
        _ => Flow::Next,
    }
}

fn describe_access(statement: &Statement, position: usize, inst: &mut Inst) {
    let address = statement.describe_address(position, STACK_POINTER, inst);
    let atomics = ["ldadd", "ldclr", "ldeor", "ldset", "ldsmax", "ldsmin", "ldumax", "ldumin", "swp"];
    (inst.access, inst.outputs) = if statement.starts_with_any(&atomics) {
        (Access::Update, statement.registers(1..2))
    } else if statement.starts_with_any(&["cas"]) {
        (Access::Update, statement.registers(0..position / 2))
    } else if statement.starts_with_any(&["stx", "stlx"]) {
        (Access::Store, statement.registers(0..1))
    } else if statement.starts_with_any(&["st"]) {
        (Access::Store, Registers::NONE)
    } else if statement.mnemonic == "adr" {
        (Access::None, Registers::NONE)
    } else {
        inst.formula = if position == 1 { loaded(statement, address) } else { address.accessed() };
        (Access::Load, statement.registers(0..position))
    };
}

fn loaded(statement: &Statement, address: Formula) -> Formula {
    match statement.mnemonic.as_str() {
        "ldr" => address.load(if statement.is_wide { 8 } else { 4 }, false),
        "ldrb" => address.load(1, false),
        "ldrh" => address.load(2, false),
        "ldrsb" => address.load(1, true),
        "ldrsh" => address.load(2, true),
        "ldrsw" => address.load(4, true),
        _ => address.accessed(),
    }
}

fn describe_result(statement: &Statement, inst: &mut Inst) {
    let operands = statement.operands.as_slice();
    let immediate = statement.last_immediate();
    (inst.outputs, inst.inputs) = (statement.registers(0..1), statement.registers(1..operands.len()));
    (inst.role, inst.formula) = match statement.mnemonic.as_str() {
        _ if statement.has_vector() => (Role::Vector, Formula::default()),
        "cmp" | "cmn" | "tst" | "ccmp" | "ccmn" => {
            (inst.inputs, inst.outputs) = (inst.inputs | inst.outputs, Registers::NONE);
            (Role::Comparison, immediate.map(Formula::limit).unwrap_or_default())
        }
        "cset" | "csetm" => (Role::Comparison, Formula::default()),
        "mrs" | "rdvl" | "cntb" | "cnth" | "cntw" | "cntd" => (Role::Other, Formula::default()),
        _ if !matches!(operands.first(), Some(Operand::General(_))) => (Role::Other, Formula::default()),
        "mov" | "movz" | "movn" | "movk" | "mvn" | "orr" if inst.inputs.is_empty() => {
            (Role::Constant, Formula::default())
        }
        "mov" => (Role::Move, sum_of(&operands[1..])),
        "add" => (Role::Carrier, sum_of(&operands[1..])),
        "sub" if let sum @ Formula { index: None, .. } = sum_of(&operands[1..]) => {
            (Role::Carrier, Formula { constant: sum.constant.wrapping_neg(), ..sum })
        }
        "and" if let Some(mask) = immediate => (Role::Carrier, Formula::limit(mask)),
        _ => (Role::Carrier, Formula::default()),
    };
    // These change a part of their register, or step it.
    if statement.starts_with_any(&["bf", "inc", "dec", "pac", "aut", "xpac"]) {
        inst.inputs |= inst.outputs;
    }
}

fn register(name: &str) -> Operand {
    let mut letters = name.chars();
    let file = letters.next();
    match (name, file, letters.as_str().parse::<Register>()) {
        ("sp" | "wsp", ..) => Operand::General(STACK_POINTER),
        ("xzr" | "wzr", ..) => Operand::Zero,
        ("fp", ..) => Operand::General(29),
        ("lr", ..) => Operand::General(30),
        (_, Some('x' | 'w'), Ok(number @ 0..=30)) => Operand::General(number),
        (_, Some('b' | 'h' | 's' | 'd' | 'q' | 'v' | 'z' | 'p'), _)
            if letters.next().is_some_and(|letter| letter.is_ascii_digit()) =>
        {
            Operand::Vector { bytes: 0 }
        }
        _ => Operand::Other,
    }
}
