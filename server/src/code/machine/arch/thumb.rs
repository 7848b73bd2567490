//! Thumb, through capstone.

use std::cell::RefCell;

use capstone::arch::arm::{ArchExtraMode, ArchMode};
use capstone::prelude::*;

use super::arm_syntax::{self, Operand, Statement, sum_of};
use super::memo::{Memo, Origin, Template};
use super::{Run, Undecodable};
use crate::code::machine::inst::{Access, Flow, Formula, FormulaKind, Inst, Register, Registers, Role};

pub const STACK_POINTER: Register = 13;
const LINK_REGISTER: Register = 14;
const PC: Register = 15;
pub const CALLER_SAVED: Registers = Registers::of(&[0, 1, 2, 3, 12, LINK_REGISTER]);

const CONDITIONS: [&str; 14] = ["eq", "ne", "hs", "lo", "mi", "pl", "vs", "vc", "hi", "ls", "ge", "lt", "gt", "le"];

thread_local! {
    /// The second knows what the first lacks: `blx` to A32 code, and the instructions of coprocessors.
    static CAPSTONES: [Capstone; 2] = [capstone(&[ArchExtraMode::MClass, ArchExtraMode::V8]), capstone(&[])];
    static MEMO: RefCell<Memo> = RefCell::default();
}

pub fn decode(run: Run, insts: &mut Vec<Inst>) -> Result<(), Undecodable> {
    MEMO.with_borrow_mut(|memo| {
        let mut position = 0;
        // The instructions after an `it` are decoded alone, so that their encoding says all that the memo keeps.
        let mut conditional_left = 0;
        while position < run.bytes.len() {
            let offset = run.offset + position as u32;
            let bytes = first_instruction(&run.bytes[position..]).ok_or(Undecodable { offset })?;
            let encoding = bytes.iter().rev().fold(0, |word, &byte| word << 8 | u32::from(byte));
            let template = memo.get(encoding, || template(bytes)).ok_or(Undecodable { offset })?;
            let mut inst = template.at(run.address + position as u64, offset);
            inst.is_conditional |= conditional_left > 0;
            conditional_left = length_of_it_block(bytes).unwrap_or(conditional_left.max(1) - 1);
            if inst.flow == Flow::Jump && is_popped(inst.formula.base, insts) {
                inst.flow = Flow::Return;
            }
            insts.push(inst);
            position += bytes.len();
        }
        Ok(())
    })
}

pub fn print(run: Run) -> Vec<String> {
    CAPSTONES.with(|capstones| arm_syntax::print(capstones, run))
}

/// The stubs of the PLT are A32 code even in a Thumb program. Their few instructions read as Thumb's do.
pub fn decode_a32_stub(run: Run) -> Vec<Inst> {
    let capstone = Capstone::new().arm().mode(ArchMode::Arm).build().expect("capstone has A32");
    let mut insts = Vec::new();
    for (position, bytes) in run.bytes.chunks_exact(4).enumerate() {
        let statement = Statement::decode(&capstone, bytes, register);
        let Some(template) = statement.map(|statement| describe(statement, 4)) else { break };
        // Here `pc` reads 4 further on.
        insts.push(template.at(run.address + 4 * position as u64 + 4, 4 * position as u32));
    }
    insts
}

fn capstone(extra_modes: &[ArchExtraMode]) -> Capstone {
    let builder = Capstone::new().arm().mode(ArchMode::Thumb).extra_mode(extra_modes.iter().copied());
    builder.build().expect("capstone has Thumb")
}

/// The high bits of the first halfword say whether a second one follows.
fn first_instruction(bytes: &[u8]) -> Option<&[u8]> {
    bytes.get(..if *bytes.get(1)? >= 0xe8 { 4 } else { 2 })
}

/// The lowest bit that is set in the mask of an `it` says how many instructions it governs.
fn length_of_it_block(bytes: &[u8]) -> Option<u32> {
    let mask = bytes[0] & 0xf;
    (bytes[1] == 0xbf && mask != 0).then(|| 4 - mask.trailing_zeros())
}

/// Thumb-1 cannot pop into `lr`, so it may return with `pop {r3}`, `add sp, #16` and `bx r3`.
fn is_popped(register: Option<Register>, earlier: &[Inst]) -> bool {
    let last_output = earlier.iter().rev().take(2).find(|inst| inst.outputs.overlaps(register.into()));
    last_output.is_some_and(|inst| inst.pushes < 0)
}

fn template(bytes: &[u8]) -> Option<Template> {
    let statement = CAPSTONES
        .with(|capstones| capstones.iter().find_map(|capstone| Statement::decode(capstone, bytes, register)))?;
    Some(describe(statement, bytes.len() as u8))
}

fn describe(mut statement: Statement, size: u8) -> Template {
    if statement.mnemonic.ends_with(".w") || statement.mnemonic.ends_with(".n") {
        statement.mnemonic.truncate(statement.mnemonic.len() - 2);
    }
    let mnemonic = statement.mnemonic.as_str();
    let mut inst = Inst { size, ..Inst::default() };
    inst.is_conditional = matches!(mnemonic, "cbz" | "cbnz")
        || mnemonic.strip_prefix('b').is_some_and(|condition| CONDITIONS.contains(&condition));
    inst.is_range_check = matches!(mnemonic, "bhi" | "bls");
    match mnemonic {
        "bl" | "blx" | "blxns" => inst.flow = Flow::Call,
        _ if inst.is_conditional || matches!(mnemonic, "b" | "bx" | "bxns") => inst.flow = Flow::Jump,
        "udf" | "trap" | "bkpt" => inst.flow = Flow::Trap,
        "nop" => inst.role = Role::Nop,
        // This is the no-op of Thumb-1.
        "mov" if statement.operands == [Operand::General(8); 2] => inst.role = Role::Nop,
        "svc" => inst.outputs = Registers::only(0),
        _ if statement.starts_with_any(&["push", "pop", "ldm", "stm", "vpush", "vpop", "vldm", "vstm"]) => {
            describe_multiple(&statement, &mut inst);
        }
        _ if let Some(position) = statement.memory_position() => describe_access(&statement, position, &mut inst),
        _ => describe_result(&statement, &mut inst),
    }
    if matches!(inst.flow, Flow::Call | Flow::Jump) && inst.access == Access::None {
        if let Some(target) = statement.last_immediate() {
            inst.formula = Formula::constant(target as u64);
            let alignment = if mnemonic == "blx" { 4 } else { 1 };
            return Template::with_target(inst, Origin::Address { alignment });
        }
        inst.formula = Formula::offset(statement.general(0), 0);
    }
    if inst.outputs.contains(PC) {
        inst.flow = if inst.pushes < 0 { Flow::Return } else { Flow::Jump };
    }
    if inst.flow == Flow::Jump && inst.formula == Formula::offset(Some(LINK_REGISTER), 0) {
        inst.flow = Flow::Return;
    }
    without_pc(inst, mnemonic)
}

/// Reading `pc` gives a constant: the instruction's address and 4, rounded down where a word is addressed.
fn without_pc(mut inst: Inst, mnemonic: &str) -> Template {
    for registers in [&mut inst.addresses, &mut inst.inputs, &mut inst.outputs] {
        *registers = registers.without(Registers::only(PC));
    }
    let formula = &mut inst.formula;
    if formula.index == Some(PC) {
        std::mem::swap(&mut formula.base, &mut formula.index);
    }
    if formula.base != Some(PC) {
        return inst.into();
    }
    (formula.base, formula.constant) = (None, formula.constant.wrapping_add(4));
    let alignment = if formula.index.is_some() || matches!(mnemonic, "mov" | "bx") { 1 } else { 4 };
    if inst.access == Access::None && inst.inputs.is_empty() {
        inst.role = Role::Constant;
    }
    Template { inst, origin: Origin::Address { alignment } }
}

/// Loads or stores a list of registers.
fn describe_multiple(statement: &Statement, inst: &mut Inst) {
    let is_load = statement.mnemonic.contains("pop") || statement.mnemonic.contains("ldm");
    let base = statement.general(0);
    inst.access = if is_load { Access::Load } else { Access::Store };
    inst.addresses = Registers::only(base.unwrap_or(STACK_POINTER));
    let (list, bytes) = match statement.operands.last() {
        Some(&Operand::List(list)) => (list, 4 * list.0.count_ones() as i16),
        Some(&Operand::Vector { bytes }) => (Registers::NONE, bytes as i16),
        _ => return,
    };
    if is_load {
        inst.outputs = list;
    }
    if base.is_none() || base == Some(STACK_POINTER) && statement.writes_back_base {
        inst.pushes = if is_load { -bytes } else { bytes };
    }
}

fn describe_access(statement: &Statement, position: usize, inst: &mut Inst) {
    let address = statement.describe_address(position, STACK_POINTER, inst);
    (inst.access, inst.outputs) = if statement.starts_with_any(&["strex", "stlex"]) {
        (Access::Store, statement.registers(0..1))
    } else if statement.starts_with_any(&["st", "vst"]) {
        (Access::Store, Registers::NONE)
    } else {
        (Access::Load, statement.registers(0..position))
    };
    inst.formula = match statement.mnemonic.as_str() {
        "ldr" => address.load(4, false),
        "ldrb" => address.load(1, false),
        "ldrh" => address.load(2, false),
        "tbb" => Formula { kind: FormulaKind::TableBranch { bytes: 1 }, ..address },
        "tbh" => Formula { kind: FormulaKind::TableBranch { bytes: 2 }, ..address },
        _ => Formula::default(),
    };
    if matches!(inst.formula.kind, FormulaKind::TableBranch { .. }) {
        inst.flow = Flow::Jump;
    }
}

fn describe_result(statement: &Statement, inst: &mut Inst) {
    let operands = statement.operands.as_slice();
    let immediate = statement.last_immediate();
    let is_long = statement.starts_with_any(&["umull", "smull", "umlal", "smlal", "smlsld", "umaal", "vmov"]);
    let results = if is_long && statement.general(0).is_some() { 2 } else { 1 };
    (inst.outputs, inst.inputs) = (statement.registers(0..results), statement.registers(results..operands.len()));
    // `adds r0, r1` is short for `adds r0, r0, r1`.
    let is_unary = statement.starts_with_any(&["mov", "mvn", "adr", "neg", "clz", "rbit", "rev", "rrx", "uxt", "sxt"]);
    let is_short = operands.len() == 2 && !is_unary;
    if is_short || statement.starts_with_any(&["bf", "umlal", "smlal", "smlsld", "umaal"]) {
        inst.inputs |= inst.outputs;
    }
    let sum = sum_of(operands.get(usize::from(!is_short)..).unwrap_or_default());
    (inst.role, inst.formula) = match statement.mnemonic.as_str() {
        _ if statement.has_vector() => (Role::Vector, Formula::default()),
        "cmp" | "cmn" | "tst" | "teq" => {
            (inst.inputs, inst.outputs) = (inst.inputs | inst.outputs, Registers::NONE);
            (Role::Comparison, immediate.map(Formula::limit).unwrap_or_default())
        }
        "mrs" | "vmrs" | "tt" | "ttt" | "tta" | "ttat" => (Role::Other, Formula::default()),
        _ if statement.general(0).is_none() => (Role::Other, Formula::default()),
        "adr" => (Role::Constant, Formula::offset(Some(PC), immediate.unwrap_or(0))),
        "movt" => (Role::Constant, Formula::offset(statement.general(0), immediate.unwrap_or(0) << 16)),
        "mov" | "movs" | "movw" if let Some(value) = immediate => (Role::Constant, Formula::constant(value as u64)),
        "mvn" | "mvns" if immediate.is_some() => (Role::Constant, Formula::default()),
        "mov" | "movs" if operands.len() == 2 => (Role::Move, sum),
        "add" | "adds" | "addw" => (Role::Carrier, sum),
        "sub" | "subs" | "subw" if sum.index.is_none() => {
            (Role::Carrier, Formula { constant: sum.constant.wrapping_neg(), ..sum })
        }
        "lsl" | "lsls" if let Some(shift) = immediate => (Role::Carrier, Formula::sum(None, sum.base, shift as u8)),
        "and" | "ands" if let Some(mask) = immediate => (Role::Carrier, Formula::limit(mask)),
        _ => (Role::Carrier, Formula::default()),
    };
}

fn register(name: &str) -> Operand {
    let aliases = ["sb", "sl", "fp", "ip", "sp", "lr", "pc"];
    if let Some(position) = aliases.iter().position(|&alias| alias == name) {
        return Operand::General(9 + position as Register);
    }
    // A lane is written as `d0[1]`.
    let mut letters = name.split('[').next().unwrap_or_default().chars();
    match (letters.next(), letters.as_str().parse::<Register>()) {
        (Some('r'), Ok(number @ 0..=15)) => Operand::General(number),
        (Some('s'), Ok(_)) => Operand::Vector { bytes: 4 },
        (Some('d'), Ok(_)) => Operand::Vector { bytes: 8 },
        (Some('q'), Ok(_)) => Operand::Vector { bytes: 16 },
        _ => Operand::Other,
    }
}
