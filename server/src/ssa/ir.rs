//! waffle's SSA form of a function, less everything that only the lowering put there.

use wasmparser::Operator;

use crate::wasm::{Opcode, Role};

pub struct Function<'a> {
    /// The reachable blocks in program order, the entry first.
    pub blocks: Vec<Block<'a>>,
    /// Indexed by [`Value`].
    pub types: Vec<Type>,
}

pub struct Block<'a> {
    pub params: Vec<Value>,
    /// Exceptional edges stand among the instructions, because they carry the values current there.
    pub steps: Vec<Step<'a>>,
    pub terminator: Terminator,
}

pub enum Step<'a> {
    Inst(Inst<'a>),
    /// The zero or null of a local that is read before it is set.
    Default(Value),
    /// The way to an enclosing handler, on entering a `try` or after a call or throw inside one.
    /// `payload` stands for the values that the exception brings.
    Unwind {
        payload: Vec<Value>,
        target: Edge,
    },
}

pub struct Inst<'a> {
    pub operator: Operator<'a>,
    pub args: Vec<Value>,
    /// A `br_on_*` yields the condition of the branch that follows it.
    pub results: Vec<Value>,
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
    Return(Vec<Value>),
    /// The block's last inst is a tail call or a throw.
    Left,
    Unreachable,
}

pub struct Edge {
    pub block: BlockId,
    pub args: Vec<Value>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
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

impl Function<'_> {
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
}

impl Inst<'_> {
    pub fn opcode(&self) -> Opcode {
        Opcode::of(&self.operator)
    }

    pub fn leaves_block(&self) -> bool {
        self.opcode().is_tail_call() || self.opcode().role() == Role::Throw
    }
}
