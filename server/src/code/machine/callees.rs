//! Whom a call really reaches, behind a stub of the PLT or an entry of the global offset table.

use super::arch::{Arch, Run, decode_a32_stub};
use super::decoded::Decoded;
use super::graph::Graph;
use super::image::{Image, Pointee};
use super::inst::{Flow, Inst};
use super::values::{Budget, Doubt, Value, Values};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Callee<'a> {
    /// This position among the functions of the same image.
    Function(usize),
    /// A symbol that the image does not define, as it is mangled.
    Import(&'a str),
    /// A fixed address at which no symbol starts.
    Address(u64),
    /// The call is indirect.
    Unknown,
}

/// A stub is a few instructions and a jump.
const LONGEST_STUB: u64 = 24;

/// One for each of `decoded.calls`.
pub fn of_calls<'a>(image: &'a Image, decoded: &Decoded) -> Vec<Callee<'a>> {
    let budget = Budget::for_insts(decoded.insts.len());
    let values = Values::new(image, &decoded.insts, &decoded.graph, Doubt::Refuse, &budget);
    let mut callees = Vec::new();
    for &position in &decoded.calls {
        let mut callee = callee_of(image, values.of_inst(position as usize));
        if let Callee::Address(address) = callee {
            callee = behind_stub(image, address).filter(|&real| real != Callee::Unknown).unwrap_or(callee);
        }
        callees.push(callee);
    }
    callees
}

fn callee_of(image: &Image, target: Value) -> Callee<'_> {
    let pointee = match target {
        Value::Exact(address) => Some(Pointee::Address(address)),
        Value::Loaded(slot) => image.slot(slot),
        // Position-independent x86 keeps the address of the global offset table in a register.
        Value::Entry(entry) if image.arch == Arch::X86 => {
            image.slot(image.arch.wrap(entry.table.wrapping_add(image.global_offset_table)))
        }
        _ => None,
    };
    match pointee {
        Some(Pointee::Import(symbol)) => Callee::Import(symbol),
        Some(Pointee::Address(pointer)) => {
            let address = image.arch.code_address(pointer);
            match image.function_at(address) {
                Some(position) if image.functions[position].address == address => Callee::Function(position),
                _ => image.symbol_at(address).map_or(Callee::Address(address), Callee::Import),
            }
        }
        None => Callee::Unknown,
    }
}

fn behind_stub(image: &Image, address: u64) -> Option<Callee<'_>> {
    if image.function_at(address).is_some() {
        return None;
    }
    // A jump from Thumb code enters an A32 stub through two instructions that switch the mode.
    let address = if !image.is_a32(address) && image.is_a32(address.wrapping_add(4)) { address + 4 } else { address };
    let bytes = (1..=LONGEST_STUB).rev().find_map(|length| image.bytes_at(address, length))?;
    let mut insts: Vec<Inst> = Vec::new();
    let run = Run { bytes, address, offset: 0 };
    if image.is_a32(address) {
        insts = decode_a32_stub(run);
    } else {
        // What follows the stub need not decode.
        _ = image.arch.decode(run, &mut insts);
    }
    let jump = insts.iter().position(|inst| inst.flow != Flow::Next)?;
    // On RISC-V, the stub's jump leaves a return address for the dynamic linker.
    let is_jump = insts[jump].flow == Flow::Jump || matches!(image.arch, Arch::Riscv(_));
    if !is_jump || insts[jump].is_conditional {
        return None;
    }
    let (graph, budget) = (Graph::new(&insts, &[]), Budget::for_insts(insts.len()));
    Some(callee_of(image, Values::new(image, &insts, &graph, Doubt::Refuse, &budget).of_inst(jump)))
}
