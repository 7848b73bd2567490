//! waffle's SSA form of a function, less everything that only the lowering put there.

use std::ops::Range;

use smallvec::SmallVec;
use wasmparser::Operator;

use crate::code::wasm::{Opcode, Role};

pub struct SsaFunction<'a> {
    /// The reachable blocks in program order, the entry first.
    pub blocks: Vec<Block<'a>>,
    /// Indexed by [`Value`].
    pub types: Vec<Type>,
}

pub struct Block<'a> {
    pub params: Values,
    /// Exceptional edges stand among the instructions, because they carry the values current there.
    pub steps: Vec<Step<'a>>,
    pub terminator: Terminator,
    /// Where the terminator stands in the body, unless control merely falls to the next block.
    pub terminator_offset: Option<u32>,
}

pub enum Step<'a> {
    Inst(Inst<'a>),
    /// The zero or null of a local that is read before it is set.
    Default(Value),
    /// The way to an enclosing handler, on entering a `try` or after a call or throw inside one.
    /// `payload` stands for the values that the exception brings.
    Unwind {
        payload: Values,
        target: Edge,
        on_entry: bool,
    },
}

pub struct Inst<'a> {
    pub operator: Operator<'a>,
    pub opcode: Opcode,
    /// Its encoding, counted from the start of the body's locals.
    pub bytes: Range<u32>,
    pub args: Values,
    /// A `br_on_*` yields the condition of the branch that follows it.
    pub results: Values,
}

pub enum Terminator {
    Br(Edge),
    If {
        condition: Value,
        then: Edge,
        otherwise: Edge,
    },
    /// The default comes last.
    Table {
        index: Value,
        targets: Vec<Edge>,
    },
    Return(Values),
    /// The block's last inst is a tail call or a throw.
    Left,
    Unreachable,
}

pub struct Edge {
    pub block: BlockId,
    pub args: Values,
}

pub type Values = SmallVec<[Value; 4]>;

/// Numbered in program order, so an inst's operands have lower numbers than its results.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Value(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct BlockId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    I32,
    I64,
    F32,
    F64,
    V128,
    Ref,
}

impl SsaFunction<'_> {
    /// The raw length of waffle's instruction lists, as weval prints it. Beyond the insts, those hold
    /// the defaults of unset locals, and a `PickOutput` for each result of an inst that has several.
    pub fn raw_inst_count(&self) -> usize {
        let length = |step: &Step| match step {
            Step::Inst(inst) if inst.results.len() > 1 => 1 + inst.results.len(),
            Step::Inst(_) | Step::Default(_) => 1,
            Step::Unwind { .. } => 0,
        };
        self.blocks.iter().flat_map(|block| &block.steps).map(length).sum()
    }
}

impl<'a> Block<'a> {
    pub fn insts(&self) -> impl DoubleEndedIterator<Item = &Inst<'a>> {
        self.steps.iter().filter_map(|step| if let Step::Inst(inst) = step { Some(inst) } else { None })
    }

    pub fn unwind_edges(&self) -> impl Iterator<Item = &Edge> {
        self.steps.iter().filter_map(|step| if let Step::Unwind { target, .. } = step { Some(target) } else { None })
    }

    pub fn edges(&self) -> impl Iterator<Item = &Edge> {
        self.terminator.edges().chain(self.unwind_edges())
    }

    /// Calls `visit` once for each time that a step or the terminator reads a value.
    pub fn visit_uses(&self, mut visit: impl FnMut(Value)) {
        for step in &self.steps {
            step.uses().iter().copied().for_each(&mut visit);
        }
        self.terminator.visit_uses(visit);
    }
}

impl Step<'_> {
    pub fn uses(&self) -> &[Value] {
        match self {
            Self::Inst(inst) => &inst.args,
            Self::Default(_) => &[],
            Self::Unwind { target, .. } => &target.args,
        }
    }

    pub fn results(&self) -> &[Value] {
        match self {
            Self::Inst(inst) => &inst.results,
            Self::Default(value) => std::slice::from_ref(value),
            Self::Unwind { payload, .. } => payload,
        }
    }
}

impl Terminator {
    pub fn edges(&self) -> impl Iterator<Item = &Edge> {
        let (first, rest) = match self {
            Self::Br(target) => (Some(target), &[][..]),
            Self::If { then, otherwise, .. } => (Some(then), std::slice::from_ref(otherwise)),
            Self::Table { targets, .. } => (None, &targets[..]),
            Self::Return(_) | Self::Left | Self::Unreachable => (None, &[][..]),
        };
        first.into_iter().chain(rest)
    }

    /// What it tests or returns, as against what its edges pass on.
    pub fn operands(&self) -> &[Value] {
        match self {
            Self::If { condition: value, .. } | Self::Table { index: value, .. } => std::slice::from_ref(value),
            Self::Return(values) => values,
            Self::Br(_) | Self::Left | Self::Unreachable => &[],
        }
    }

    pub fn visit_uses(&self, mut visit: impl FnMut(Value)) {
        self.operands().iter().copied().for_each(&mut visit);
        self.edges().for_each(|edge| edge.args.iter().copied().for_each(&mut visit));
    }
}

impl Inst<'_> {
    /// What a call passes: its operands less the table index or function reference.
    pub fn call_arguments(&self) -> &[Value] {
        &self.args[..self.args.len() - usize::from(self.callee().is_none())]
    }

    /// The function index of a direct call.
    pub fn callee(&self) -> Option<u32> {
        match self.operator {
            Operator::Call { function_index } | Operator::ReturnCall { function_index } => Some(function_index),
            _ => None,
        }
    }

    pub fn leaves_block(&self) -> bool {
        self.opcode.is_tail_call() || self.opcode.role() == Role::Throw
    }
}

impl Value {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl BlockId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl Type {
    pub const ALL: [Self; 6] = [Self::I32, Self::I64, Self::F32, Self::F64, Self::V128, Self::Ref];

    pub fn name(self) -> &'static str {
        match self {
            Self::I32 => "i32",
            Self::I64 => "i64",
            Self::F32 => "f32",
            Self::F64 => "f64",
            Self::V128 => "v128",
            Self::Ref => "ref",
        }
    }
}
