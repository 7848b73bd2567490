//! The addresses that a body makes from constants, in one pass over its code that minds no jumps.

use super::arch::{Arch, Run};
use super::image::{FunctionSymbol, Image};
use super::inst::{Flow, FormulaKind, Inst, Register, Role};

pub struct MadeAddress {
    /// Of the inst that completes it.
    pub offset: u32,
    pub address: u64,
}

/// An opcode, a byte for the operands, and a displacement of 32 bits.
const SHORTEST_X86_WITH_ADDRESS: u8 = 6;

/// All the numbers that lie in the file, ascending. This is for callers who can check each.
pub fn addresses_in(image: &Image, insts: &[Inst]) -> Vec<u64> {
    let insts = insts.iter().filter(|inst| inst.flow == Flow::Next);
    let mut addresses: Vec<u64> = walk(image, insts, |_| true).iter().map(|made| made.address).collect();
    addresses.retain(|&address| image.is_address(address));
    addresses.sort_unstable();
    addresses.dedup();
    addresses
}

/// Leaves out what can be told to be a plain number. In an object, an address may be an import's or a slot's.
pub fn references_in(image: &Image, function: &FunctionSymbol, insts: &[Inst]) -> Vec<MadeAddress> {
    // x86 can call or jump through a pointer in memory.
    let may_use_data = |inst: &&Inst| inst.flow == Flow::Next || matches!(inst.formula.kind, FormulaKind::Load { .. });
    walk(image, insts.iter().filter(may_use_data), |inst| {
        let address = function.address + u64::from(inst.offset);
        if !image.is_linked {
            !image.references_within(address..address + u64::from(inst.size)).is_empty()
        } else if image.is_position_independent {
            depends_on_its_place(image, address, inst)
        } else {
            true
        }
    })
}

/// `may_start_address` says whether the constant of an inst can be an address, or the first part of one.
fn walk<'i>(
    image: &Image,
    insts: impl Iterator<Item = &'i Inst>,
    may_start_address: impl Fn(&Inst) -> bool,
) -> Vec<MadeAddress> {
    let mut known: [Option<u64>; 32] = [None; 32];
    let mut addresses = Vec::new();
    for inst in insts {
        let formula = inst.formula;
        let read = |register: Option<Register>| register.map_or(Some(0), |register| known[usize::from(register)]);
        let (base, index) = (read(formula.base), read(formula.index).filter(|_| formula.shift == 0));
        let from_registers = base.unwrap_or(0).wrapping_add(index.unwrap_or(0));
        let sum = image.arch.wrap(from_registers.wrapping_add(formula.constant));
        let is_address = from_registers != 0 || may_start_address(inst);
        let result = match formula.kind {
            _ if base.is_none() || index.is_none() || !is_address => None,
            FormulaKind::Sum => Some(sum),
            FormulaKind::Load { bytes } => image.literal_at(sum, bytes),
            _ => None,
        };
        for register in inst.outputs.members() {
            known[usize::from(register)] = result;
        }
        let mut add = |address: u64| {
            if image.is_address(address) || !image.is_linked {
                addresses.push(MadeAddress { offset: inst.offset, address });
            }
        };
        // An `adrp` gives only the page.
        let is_page = image.arch == Arch::Aarch64 && inst.role == Role::Constant && sum.is_multiple_of(4096);
        if is_address && !is_page {
            add(result.unwrap_or(sum));
        }
        if image.global_offset_table != 0 && base.is_none() && may_count_from_offset_table(image, inst) {
            add(image.arch.wrap(sum.wrapping_add(image.global_offset_table)));
        }
    }
    addresses
}

/// Position-independent x86 keeps the address of the global offset table in a register, and addresses from there.
fn may_count_from_offset_table(image: &Image, inst: &Inst) -> bool {
    let is_on_stack = inst.formula.base == Some(image.arch.stack_pointer());
    inst.size >= SHORTEST_X86_WITH_ADDRESS && !is_on_stack
}

/// Position-independent code makes each address from its own. So such an inst reads otherwise at another place.
fn depends_on_its_place(image: &Image, address: u64, inst: &Inst) -> bool {
    const ANY_DISTANCE: u64 = 0x1_0000;
    if inst.formula.kind == FormulaKind::None || inst.formula.constant == 0 {
        return false;
    }
    let Some(bytes) = image.bytes_at(address, inst.size.into()) else { return false };
    // On x86-64 an address needs four bytes beside the opcode, and most insts are shorter.
    if image.arch == Arch::X86_64 && (inst.formula.base.is_some() || inst.size < SHORTEST_X86_WITH_ADDRESS) {
        return false;
    }
    let mut moved = Vec::new();
    _ = image.arch.decode(Run { bytes, address: address.wrapping_add(ANY_DISTANCE), offset: 0 }, &mut moved);
    moved.first().is_some_and(|moved| moved.formula.constant != inst.formula.constant)
}
