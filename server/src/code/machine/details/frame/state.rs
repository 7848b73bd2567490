//! What the general registers hold, as far as the frame depends on it, and what one inst does to that.

use crate::code::machine::arch::{self, Arch};
use crate::code::machine::details::control::Control;
use crate::code::machine::inst::{Access, Flow, FormulaKind, Inst, Register, Registers, Role};
use crate::code::machine::{ProgramBody, listing};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Held {
    Constant(i64),
    /// This many bytes below where the stack pointer was at the entry.
    Stack {
        depth: i64,
    },
    /// An address somewhere in the frame.
    InFrame,
    Unknown,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct State {
    registers: [Held; 32],
    /// On a way here, the stack pointer has moved by an amount that is not known.
    pub has_grown_freely: bool,
    /// The last inst but a jump compared the stack pointer with the bottom of the frame, as a loop does that
    /// touches each page of a large one.
    pub is_probing: bool,
}

/// Runs the insts of one body on a [`State`].
pub struct Machine<'a> {
    body: &'a ProgramBody,
    control: &'a Control<'a>,
    arch: Arch,
    /// The text of each inst. It is empty unless the stack pointer moves by a register, as it does for a large frame.
    texts: Vec<String>,
}

/// How the stack is aligned at a call, in the calling conventions whose code masks the stack pointer.
const STACK_ALIGNMENT: i64 = 16;

impl Held {
    fn is_in_frame(self) -> bool {
        matches!(self, Self::Stack { .. } | Self::InFrame)
    }

    fn plus(self, other: Self) -> Self {
        match (self, other) {
            (Self::Constant(one), Self::Constant(other)) => Self::Constant(one.wrapping_add(other)),
            (Self::Stack { depth }, Self::Constant(step)) | (Self::Constant(step), Self::Stack { depth }) => {
                Self::Stack { depth: depth.wrapping_sub(step) }
            }
            _ if self.is_in_frame() != other.is_in_frame() => Self::InFrame,
            _ => Self::Unknown,
        }
    }

    fn shifted(self, shift: u8) -> Self {
        match self {
            Self::Constant(value) => Self::Constant(value.wrapping_shl(shift.into())),
            _ if shift == 0 => self,
            _ => Self::Unknown,
        }
    }

    fn or(self, other: Self) -> Self {
        match self {
            _ if self == other => self,
            _ if self.is_in_frame() && other.is_in_frame() => Self::InFrame,
            _ => Self::Unknown,
        }
    }
}

impl State {
    /// Keeps what holds on both ways.
    pub fn join(&mut self, other: &Self) {
        for (own, &other) in self.registers.iter_mut().zip(&other.registers) {
            *own = own.or(other);
        }
        self.has_grown_freely |= other.has_grown_freely;
        self.is_probing = false;
    }

    pub fn any_in_frame(&self, registers: Registers) -> bool {
        registers.members().any(|register| self.get(register).is_in_frame())
    }

    fn get(&self, register: Register) -> Held {
        self.registers[usize::from(register)]
    }

    fn set(&mut self, register: Register, held: Held) {
        self.registers[usize::from(register)] = held;
    }

    /// `None` is a register that always reads as 0.
    fn read(&self, register: Option<Register>) -> Held {
        register.map_or(Held::Constant(0), |register| self.get(register))
    }
}

impl<'a> Machine<'a> {
    pub fn new(body: &'a ProgramBody, control: &'a Control<'a>) -> Self {
        let arch = body.image().arch;
        let moves_by_register =
            |inst: &Inst| inst.outputs.contains(arch.stack_pointer()) && inst.inputs.0.count_ones() > 1;
        let texts = if control.decoded.insts.iter().any(moves_by_register) { listing::texts(body) } else { Vec::new() };
        Self { body, control, arch, texts }
    }

    pub fn at_entry(&self) -> State {
        let mut state = State { registers: [Held::Unknown; 32], has_grown_freely: false, is_probing: false };
        state.set(self.arch.stack_pointer(), Held::Stack { depth: 0 });
        state
    }

    pub fn stack_pointer(&self, state: &State) -> Held {
        state.get(self.arch.stack_pointer())
    }

    /// Only x86 pushes the return address. The other architectures leave it in a register.
    pub fn return_address_bytes(&self) -> u64 {
        if self.arch.is_x86() { self.arch.pointer_bytes().into() } else { 0 }
    }

    pub fn step(&self, state: &mut State, position: usize) {
        let inst = &self.control.decoded.insts[position];
        let stack_pointer = self.arch.stack_pointer();
        state.is_probing &= inst.flow == Flow::Jump;
        if inst.flow == Flow::Call && self.step_over_helper(state, position) {
            return;
        }
        self.skip_probes(state, position);
        let result = self.result(state, position);
        for output in inst.outputs.without(Registers::only(stack_pointer)).members() {
            state.set(output, if inst.is_conditional { result.or(state.get(output)) } else { result });
        }
        // Thumb takes a frame down under a condition only on its way out.
        if inst.is_conditional {
            return;
        }
        let mut top = state.get(stack_pointer).plus(Held::Constant(-i64::from(inst.pushes)));
        if inst.outputs.contains(stack_pointer) {
            // A value that is loaded is one that was saved, and so is no growth.
            let is_computed = inst.access == Access::None && result == Held::InFrame;
            state.has_grown_freely |= is_computed;
            top = if result.is_in_frame() { result } else { Held::InFrame };
        }
        state.set(stack_pointer, top);
    }

    /// Steps over a call that does not keep to the calling convention. False for any other call.
    fn step_over_helper(&self, state: &mut State, position: usize) -> bool {
        let inst = &self.control.decoded.insts[position];
        // 32-bit x86 learns its own address by calling the next inst, which pops it.
        if self.arch == Arch::X86
            && inst.formula.as_constant() == Some(self.body.symbol().address + u64::from(inst.end()))
        {
            state.set(self.arch.stack_pointer(), self.stack_pointer(state).plus(Held::Constant(-4)));
            return true;
        }
        // These touch the pages of a large frame, and keep the register that holds its size.
        let is_probe = |name: &str| name.contains("chkstk") || name.ends_with("rust_probestack");
        self.control.callee_at(position).is_some_and(|callee| is_probe(callee.name()))
    }

    /// A loop of one block that lowers the stack pointer until it equals a register leaves it at that register.
    fn skip_probes(&self, state: &mut State, position: usize) {
        let (inst, stack_pointer) = (&self.control.decoded.insts[position], self.arch.stack_pointer());
        let block = self.control.decoded.graph.block_of(position);
        let compares = inst.role == Role::Comparison || inst.flow == Flow::Jump;
        if compares
            && inst.inputs.contains(stack_pointer)
            && self.control.successors[block].contains(&block)
            && let Some(bottom) = only_member(inst.inputs.without(Registers::only(stack_pointer)))
            && let bottom @ Held::Stack { .. } = state.get(bottom)
        {
            state.set(stack_pointer, bottom);
            state.is_probing = true;
        }
    }

    fn result(&self, state: &State, position: usize) -> Held {
        let inst = &self.control.decoded.insts[position];
        let formula = &inst.formula;
        if inst.flow != Flow::Next || inst.outputs.is_empty() {
            return Held::Unknown;
        }
        if inst.access != Access::None {
            let literal = match (formula.kind, formula.base.or(formula.index)) {
                (FormulaKind::Load { bytes }, None) => self.body.image().literal_at(formula.constant, bytes),
                _ => None,
            };
            return match literal {
                Some(literal) => self.constant(literal),
                None if inst.role == Role::Carrier => derived(state, inst.inputs.without(inst.addresses)),
                None => Held::Unknown,
            };
        }
        let result = match formula.kind {
            FormulaKind::Sum => {
                let index = state.read(formula.index).shifted(formula.shift);
                Some(state.read(formula.base).plus(index).plus(self.constant(formula.constant)))
            }
            FormulaKind::Limit => self.aligned(state, inst),
            _ => self.texts.get(position).and_then(|text| self.result_by_text(state, inst, text)),
        };
        result.unwrap_or_else(|| derived(state, inst.inputs))
    }

    /// Masking an address of the frame lowers it. This gives the lowest that it can get.
    fn aligned(&self, state: &State, inst: &Inst) -> Option<Held> {
        let Held::Constant(mask @ -0x10_0000..0) = self.constant(inst.formula.constant) else {
            return Some(Held::Unknown);
        };
        let Held::Stack { depth } = state.get(only_member(inst.inputs)?) else { return None };
        let (alignment, pushed) = (-mask, self.return_address_bytes() as i64);
        let to_boundary = depth.wrapping_add(pushed).wrapping_neg().rem_euclid(alignment.min(STACK_ALIGNMENT));
        Some(Held::Stack { depth: depth.wrapping_add(to_boundary + (alignment - STACK_ALIGNMENT).max(0)) })
    }

    /// The insts that make a large frame and that no formula describes.
    fn result_by_text(&self, state: &State, inst: &Inst, text: &str) -> Option<Held> {
        let words: Vec<&str> = text.split([' ', '\t', ',', '#']).filter(|word| !word.is_empty()).collect();
        let number = |word: &str| arch::number(word).map(Held::Constant);
        let stack_pointer = self.arch.stack_pointer();
        let lowered = |shift: u8| {
            let size = state.get(only_member(inst.inputs.without(Registers::only(stack_pointer)))?);
            let Held::Constant(size) = size.shifted(shift) else { return None };
            Some(state.get(stack_pointer).plus(Held::Constant(size.wrapping_neg())))
        };
        match words[..] {
            ["mov", _, value] => number(value),
            ["movk", _, value, "lsl", "16"] => {
                Some(state.get(only_member(inst.outputs)?).plus(number(value)?.shifted(16)))
            }
            ["addiw" | "addw", _, _, value] => Some(state.get(only_member(inst.inputs)?).plus(number(value)?)),
            ["sub" | "sub.w", "rsp" | "esp", _] | ["sub" | "sub.w", "sp", "sp", _] => lowered(0),
            // Windows on AArch64 counts a large frame in units of 16 bytes.
            ["sub", "sp", "sp", _, "lsl", "4"] => lowered(4),
            _ => None,
        }
    }

    /// With its sign, whatever the width of the registers.
    fn constant(&self, bits: u64) -> Held {
        Held::Constant(if self.arch.pointer_bytes() == 4 { i64::from(bits as i32) } else { bits as i64 })
    }
}

/// Arithmetic on one address of the frame stays in the frame. The difference of two is a number.
fn derived(state: &State, inputs: Registers) -> Held {
    let addresses = inputs.members().filter(|&input| state.get(input).is_in_frame()).count();
    if addresses == 1 { Held::InFrame } else { Held::Unknown }
}

fn only_member(registers: Registers) -> Option<Register> {
    (registers.0.count_ones() == 1).then_some(registers.0.trailing_zeros() as Register)
}
