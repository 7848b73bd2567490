//! x86-64 and x86, through iced-x86.

use std::cell::RefCell;

use iced_x86::{
    Decoder, DecoderOptions, FlowControl, Formatter, Instruction, IntelFormatter, Mnemonic, OpKind, Register as Name,
};

use super::x86_usage::{Usage, Usages, general};
use super::{Run, Undecodable};
use crate::code::machine::inst::{Access, Flow, Formula, FormulaKind, Inst, Register, Registers, Role};

// The numbers are those of the encoding: rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi, r8 and so on.
pub const STACK_POINTER: Register = 4;
pub const CALLER_SAVED: Registers = Registers::of(&[0, 1, 2, 6, 7, 8, 9, 10, 11]);
pub const CALLER_SAVED_ON_WINDOWS: Registers = Registers::of(&[0, 1, 2, 8, 9, 10, 11]);
pub const CALLER_SAVED_IN_32_BITS: Registers = Registers::of(&[0, 1, 2]);

thread_local! {
    static USAGES: RefCell<Usages> = RefCell::new(Usages::new());
}

pub fn decode(bits: u32, run: Run, insts: &mut Vec<Inst>) -> Result<(), Undecodable> {
    let mut decoder = Decoder::with_ip(bits, run.bytes, run.address, DecoderOptions::NONE);
    let mut instruction = Instruction::default();
    USAGES.with_borrow_mut(|usages| {
        while decoder.can_decode() {
            let offset = run.offset + decoder.position() as u32;
            decoder.decode_out(&mut instruction);
            if instruction.is_invalid() {
                return Err(Undecodable { offset });
            }
            let inst = insts.push_mut(Inst { offset, size: instruction.len() as u8, ..Inst::default() });
            if is_nop(&instruction, bits) {
                inst.role = Role::Nop;
            } else if instruction.is_jcc_short_or_near() || instruction.is_jmp_short_or_near() {
                // These are many, and use no general register.
                describe_flow(&instruction, inst);
            } else {
                describe(&instruction, usages.of(&instruction), inst);
            }
        }
        Ok(())
    })
}

pub fn print(bits: u32, run: Run) -> Vec<String> {
    let mut formatter = IntelFormatter::new();
    let options = formatter.options_mut();
    options.set_space_after_operand_separator(true);
    options.set_hex_prefix("0x");
    options.set_hex_suffix("");
    options.set_uppercase_hex(false);
    options.set_branch_leading_zeros(false);
    options.set_show_branch_size(false);
    let mut lines = Vec::new();
    for instruction in Decoder::with_ip(bits, run.bytes, run.address, DecoderOptions::NONE) {
        let mut line = String::new();
        formatter.format(&instruction, &mut line);
        lines.push(line);
    }
    lines
}

/// GNU `as` pads 32-bit code with `lea esi, [esi]` and `mov esi, esi`.
fn is_nop(instruction: &Instruction, bits: u32) -> bool {
    match instruction.mnemonic() {
        Mnemonic::Nop => true,
        Mnemonic::Lea if bits == 32 => {
            instruction.memory_base() == instruction.op0_register()
                && instruction.memory_index() == Name::None
                && instruction.memory_displacement32() == 0
        }
        Mnemonic::Mov if bits == 32 => has_one_register_twice(instruction),
        _ => false,
    }
}

fn describe(instruction: &Instruction, usage: &Usage, inst: &mut Inst) {
    (inst.inputs, inst.outputs) = (usage.inputs, usage.outputs);
    (inst.addresses, inst.access) = (usage.addresses, usage.access);
    describe_flow(instruction, inst);
    if instruction.is_stack_instruction() {
        describe_stack(instruction, inst);
    } else if usage.has_vector {
        inst.role = Role::Vector;
    } else if inst.flow == Flow::Next {
        describe_result(instruction, inst);
    }
    let has_fixed_address = inst.access != Access::None && usage.addresses.is_empty() && inst.pushes == 0;
    // A constant that is stored may be a function's address, and says more than the place.
    let is_described = matches!(inst.formula.kind, FormulaKind::Load { .. }) || inst.formula.as_constant().is_some();
    if has_fixed_address && !is_described {
        inst.formula = memory_address(instruction).accessed();
    }
}

fn describe_flow(instruction: &Instruction, inst: &mut Inst) {
    inst.flow = match instruction.flow_control() {
        // iced counts `syscall` among the calls.
        FlowControl::Call | FlowControl::IndirectCall if instruction.mnemonic() == Mnemonic::Call => Flow::Call,
        FlowControl::UnconditionalBranch | FlowControl::IndirectBranch => Flow::Jump,
        FlowControl::ConditionalBranch => Flow::Jump,
        FlowControl::XbeginXabortXend if instruction.mnemonic() == Mnemonic::Xbegin => Flow::Jump,
        FlowControl::Return => Flow::Return,
        FlowControl::Exception => Flow::Trap,
        FlowControl::Interrupt if instruction.mnemonic() == Mnemonic::Int3 => Flow::Trap,
        _ => return,
    };
    inst.is_conditional = inst.flow == Flow::Jump && instruction.mnemonic() != Mnemonic::Jmp;
    inst.is_range_check = matches!(instruction.mnemonic(), Mnemonic::Ja | Mnemonic::Jbe);
    if matches!(inst.flow, Flow::Call | Flow::Jump) {
        inst.formula = operand_value(instruction, 0);
    }
}

/// Pushes, pops, calls and returns access memory through the stack pointer, and write it back.
fn describe_stack(instruction: &Instruction, inst: &mut Inst) {
    if instruction.mnemonic() == Mnemonic::Leave {
        inst.addresses = general(Name::RBP).into();
        inst.access = Access::Load;
        return;
    }
    inst.addresses |= Registers::only(STACK_POINTER);
    inst.outputs = inst.outputs.without(Registers::only(STACK_POINTER));
    if inst.flow == Flow::Next {
        inst.pushes = instruction.stack_pointer_increment().wrapping_neg() as i16;
        inst.access = if inst.pushes > 0 { Access::Store } else { Access::Load };
    }
}

fn describe_result(instruction: &Instruction, inst: &mut Inst) {
    use Mnemonic::*;
    let first = general(instruction.op0_register());
    let second = operand_value(instruction, 1);
    let immediate = second.as_constant().map(|constant| constant as i64);
    let copy = if inst.access == Access::None { Role::Carrier } else { Role::Other };
    (inst.role, inst.formula) = match instruction.mnemonic() {
        Mov if inst.access != Access::None => (Role::Other, second),
        Mov if immediate.is_some() => (Role::Constant, second),
        Mov => (Role::Move, second),
        Xchg if inst.access == Access::None => (Role::Move, Formula::default()),
        Movzx => (copy, second),
        Movsx | Movsxd => (copy, Formula { is_signed: true, ..second }),
        Cdqe => (Role::Carrier, Formula::offset(general(Name::RAX), 0)),
        Lea if inst.inputs.is_empty() => (Role::Constant, memory_address(instruction)),
        Lea => (Role::Carrier, memory_address(instruction)),
        Xor | Sub if has_one_register_twice(instruction) => (Role::Constant, Formula::constant(0)),
        // Position-independent 32-bit code adds a table's entry to a base that no formula can know.
        Add if inst.access == Access::Load => (Role::Carrier, second),
        Add if let Some(immediate) = immediate => (Role::Carrier, Formula::offset(first, immediate)),
        Add => (Role::Carrier, Formula::sum(first, second.base, 0)),
        Sub if let Some(immediate) = immediate => (Role::Carrier, Formula::offset(first, immediate.wrapping_neg())),
        Shl if let Some(immediate) = immediate => (Role::Carrier, Formula::sum(None, first, immediate as u8)),
        And if let Some(immediate) = immediate => (Role::Carrier, Formula::limit(immediate)),
        Cmp if let Some(immediate) = immediate => (Role::Comparison, Formula::limit(immediate)),
        mnemonic => (role_of(mnemonic), Formula::default()),
    };
    // `sbb eax, eax` spreads the carry flag, whatever the register held.
    if instruction.mnemonic() == Sbb && has_one_register_twice(instruction) {
        inst.inputs = Registers::NONE;
    }
}

fn role_of(mnemonic: Mnemonic) -> Role {
    use Mnemonic::*;
    match mnemonic {
        Adc | Adcx | Adox | Sub | Sbb | Inc | Dec | Neg | Mul | Mulx | Imul | Div | Idiv => Role::Carrier,
        And | Andn | Or | Xor | Not | Bswap | Bsf | Bsr | Lzcnt | Tzcnt | Popcnt => Role::Carrier,
        Shl | Sal | Shr | Sar | Shlx | Shrx | Sarx | Shld | Shrd | Rol | Ror | Rorx | Rcl | Rcr => Role::Carrier,
        Bextr | Blsi | Blsmsk | Blsr | Bzhi | Pdep | Pext | Btc | Btr | Bts => Role::Carrier,
        Cbw | Cwde | Cwd | Cdq | Cqo => Role::Carrier,
        Cmova | Cmovae | Cmovb | Cmovbe | Cmove | Cmovg | Cmovge | Cmovl => Role::Carrier,
        Cmovle | Cmovne | Cmovno | Cmovnp | Cmovns | Cmovo | Cmovp | Cmovs => Role::Carrier,
        Cmp | Test | Bt | Seta | Setae | Setb | Setbe | Sete | Setg | Setge | Setl => Role::Comparison,
        Setle | Setne | Setno | Setnp | Setns | Seto | Setp | Sets => Role::Comparison,
        _ => Role::Other,
    }
}

fn operand_value(instruction: &Instruction, operand: u32) -> Formula {
    match instruction.op_kind(operand) {
        OpKind::Register => match general(instruction.op_register(operand)) {
            Some(register) => Formula::offset(Some(register), 0),
            None => Formula::default(),
        },
        OpKind::NearBranch16 | OpKind::NearBranch32 | OpKind::NearBranch64 => {
            Formula::constant(instruction.near_branch_target())
        }
        OpKind::Memory => memory_address(instruction).load(instruction.memory_size().size() as u8, false),
        _ => instruction.try_immediate(operand).map(Formula::constant).unwrap_or_default(),
    }
}

/// iced has already added `rip` to a displacement that is relative to it.
fn memory_address(instruction: &Instruction) -> Formula {
    let (base, index) = (general(instruction.memory_base()), general(instruction.memory_index()));
    let shift = instruction.memory_index_scale().trailing_zeros() as u8;
    Formula { constant: instruction.memory_displacement64(), ..Formula::sum(base, index, shift) }
}

fn has_one_register_twice(instruction: &Instruction) -> bool {
    instruction.op0_register() != Name::None && instruction.op0_register() == instruction.op1_register()
}
