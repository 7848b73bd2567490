//! What a kind of code must say of a body, for findings to be made from it.

use super::LoopWork;

/// A `step` in any of its parts is a position in `steps`.
#[derive(Default)]
pub struct Survey {
    /// Its instructions or operators, in the order of the code.
    pub steps: Vec<Step>,
    /// The ways from one block to another, sorted.
    pub ways: Vec<Way>,
    pub calls: Vec<Call>,
    pub loops: Vec<InnerLoop>,
    pub frame: FrameSize,
    /// It has a trap that does not follow a call.
    pub has_trap: bool,
    /// The steps, ascending, of the calls that a trap follows. Compilers put one after a call that does not return.
    pub calls_before_traps: Vec<usize>,
    /// The nodes of the cold parts that it jumps to.
    pub cold_parts: Vec<usize>,
}

#[derive(Clone, Copy)]
pub struct Step {
    /// From the start of the body.
    pub offset: u32,
    /// Whether it is in the count of insts.
    pub is_inst: bool,
    pub starts_block: bool,
}

/// From the last step of one block to the first of another.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Way {
    pub to: usize,
    pub from: usize,
}

#[derive(Clone, Copy)]
pub struct Call {
    pub step: usize,
    pub target: Target,
    /// The caller's frame is gone by then.
    pub is_tail: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Target {
    /// By its node in the call graph.
    Function(usize),
    Indirect,
    /// WebAssembly has an operator for what is a call elsewhere.
    Throw,
    GrowMemory,
}

/// A loop with no other inside it. Compilers vectorize only those.
pub struct InnerLoop {
    pub steps: Vec<usize>,
    /// The steps that branch back to its start, or out of it.
    pub branches: Vec<usize>,
    pub work: LoopWork,
}

#[derive(Clone, Copy, Default)]
pub struct FrameSize {
    /// Absent if it is not known.
    pub bytes: Option<u64>,
    pub is_dynamic: bool,
    /// The body is a cold part, and runs in the frame of its function.
    pub is_shared: bool,
}

impl Survey {
    /// The step that will be added next is a trap.
    pub fn add_trap(&mut self, follows_call: bool) {
        if follows_call {
            self.calls_before_traps.push(self.steps.len() - 1);
        } else {
            self.has_trap = true;
        }
    }
}
