//! The registers and the memory that an x86 instruction uses.
//!
//! iced takes longer to find these than to decode. They depend only on the opcode and the registers that are named,
//! so the last answer for each such shape is kept.

use iced_x86::{
    Instruction, InstructionInfoFactory, InstructionInfoOptions, Mnemonic, OpAccess, OpKind, Register as Name,
};

use crate::code::machine::inst::{Access, Register, Registers};

/// So many shapes are kept that they still fit the processor's cache.
const SLOT_BITS: u32 = 13;

#[derive(Clone, Copy, Default)]
pub struct Usage {
    pub inputs: Registers,
    pub outputs: Registers,
    pub addresses: Registers,
    pub access: Access,
    pub has_vector: bool,
}

pub struct Usages {
    factory: InstructionInfoFactory,
    slots: Vec<Slot>,
}

#[derive(Clone, Copy, Default)]
struct Slot {
    /// No instruction has shape 0.
    shape: u64,
    usage: Usage,
}

impl Usages {
    pub fn new() -> Self {
        Self { factory: InstructionInfoFactory::new(), slots: vec![Slot::default(); 1 << SLOT_BITS] }
    }

    pub fn of(&mut self, instruction: &Instruction) -> &Usage {
        let shape = shape_of(instruction);
        let slot = &mut self.slots[(shape.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - SLOT_BITS)) as usize];
        if slot.shape != shape {
            *slot = Slot { shape, usage: usage_of(instruction, &mut self.factory) };
        }
        &slot.usage
    }
}

/// The number of a general register of any width.
pub fn general(name: Name) -> Option<Register> {
    name.is_gpr().then(|| name.full_register().number() as Register)
}

fn shape_of(instruction: &Instruction) -> u64 {
    // There are fewer than 2^14 opcodes. An operand in memory has no register, and may have no base or index either.
    let is_repeated = instruction.has_rep_prefix() || instruction.has_repne_prefix();
    let opcode = instruction.code() as u64 | u64::from(is_repeated) << 15;
    let operands = [instruction.op0_register(), instruction.op1_register(), instruction.op2_register()];
    let others = [instruction.op3_register(), instruction.memory_base(), instruction.memory_index()];
    operands.into_iter().chain(others).fold(opcode, |shape, name| shape << 8 | name as u64)
}

fn usage_of(instruction: &Instruction, factory: &mut InstructionInfoFactory) -> Usage {
    let info = factory.info_options(instruction, InstructionInfoOptions::NO_MEMORY_USAGE);
    let mut usage = Usage::default();
    for used in info.used_registers() {
        let name = used.register();
        usage.has_vector |= name.is_vector_register() || name.is_st() || name.is_mm() || name.is_k();
        if !matches!(used.access(), OpAccess::Read | OpAccess::CondRead) {
            usage.outputs |= general(name).into();
        }
        if used.access() != OpAccess::Write {
            usage.inputs |= general(name).into();
        }
    }
    for operand in 0..instruction.op_count() {
        let stepped = match instruction.op_kind(operand) {
            OpKind::Memory if instruction.mnemonic() != Mnemonic::Lea => Name::None,
            OpKind::MemorySegRSI | OpKind::MemorySegESI => Name::RSI,
            OpKind::MemoryESRDI | OpKind::MemoryESEDI => Name::RDI,
            _ => continue,
        };
        for name in [instruction.memory_base(), instruction.memory_index(), stepped] {
            usage.addresses |= general(name).into();
        }
        // A string instruction steps its pointers as an Arm load writes back.
        usage.outputs = usage.outputs.without(general(stepped).into());
        usage.access = match (usage.access, info.op_access(operand)) {
            (Access::None, OpAccess::Write | OpAccess::CondWrite) => Access::Store,
            (Access::None | Access::Load, OpAccess::Read | OpAccess::CondRead | OpAccess::NoMemAccess) => Access::Load,
            _ => Access::Update,
        };
    }
    usage
}
