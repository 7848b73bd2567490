//! Describes a WebAssembly body to `code::findings`, in one linear walk.

use wasmparser::Operator;

use super::Subject;
use super::shadow_stack::ShadowStack;
use crate::code::Family;
use crate::code::findings::{self, Call, InnerLoop, Lane, LoopWork, Survey, Target, Way, Width, Work};
use crate::code::wasm::count::{Class, Step, walk};
use crate::code::wasm::{Opcode, Role};

/// A `block`, `loop`, `if` or `try` that is open.
struct Construct {
    opcode: Opcode,
    /// The step that opens it.
    start: usize,
    /// The steps that branch to its label.
    branches: Vec<usize>,
    /// The steps inside a loop that branch to a label around it.
    exits: Vec<usize>,
    has_inner_loop: bool,
}

#[derive(Default)]
struct Surveyor {
    survey: Survey,
    /// By step.
    opcodes: Vec<Opcode>,
    open: Vec<Construct>,
    /// The steps that lead to the next one, if that starts a block.
    ways_in: Option<Vec<usize>>,
    /// Whether control can fall from the last step to the next.
    falls_through: bool,
}

pub fn survey(subject: Subject) -> Survey {
    let body_start = subject.body().reader().range().start;
    let mut surveyor = Surveyor { ways_in: Some(Vec::new()), ..Surveyor::default() };
    let mut frame = ShadowStack::new(subject.stack_pointer());
    walk(subject.body(), |step| {
        frame.step(step.opcode, step.operator);
        let target = match *step.operator {
            Operator::Call { function_index } | Operator::ReturnCall { function_index } => {
                Some(Target::Function(subject.callee(function_index).member().node))
            }
            Operator::Throw { .. } => Some(Target::Throw),
            Operator::MemoryGrow { .. } => Some(Target::GrowMemory),
            _ => (step.opcode.role() == Role::Call).then_some(Target::Indirect),
        };
        if let Some(target) = target {
            let is_tail = step.opcode.is_tail_call();
            surveyor.survey.calls.push(Call { step: surveyor.opcodes.len(), target, is_tail });
        }
        surveyor.add(&step, (step.bytes.start - body_start) as u32);
    });
    surveyor.survey.ways.sort_unstable();
    Survey { frame: frame.size(), ..surveyor.survey }
}

impl Surveyor {
    fn add(&mut self, step: &Step, offset: u32) {
        let (position, opcode) = (self.opcodes.len(), step.opcode);
        // An `end` that nothing falls to has the line of no neighbour.
        let starts_block = self.ways_in.is_some() || !self.falls_through;
        let ways_in = self.ways_in.take().into_iter().flatten();
        self.survey.ways.extend(ways_in.map(|from| Way { to: position, from }));
        if opcode == Opcode::Unreachable {
            self.survey.add_trap(self.opcodes.last() == Some(&Opcode::Call));
        }
        self.survey.steps.push(findings::Step { offset, is_inst: opcode.role() != Role::Free, starts_block });
        self.opcodes.push(opcode);

        let falling = self.falls_through.then_some(position);
        match step.operator {
            Operator::Br { relative_depth } => self.branch(position, *relative_depth),
            Operator::BrIf { relative_depth } => {
                self.branch(position, *relative_depth);
                self.ways_in = Some(vec![position]);
            }
            Operator::BrTable { targets } => {
                for depth in targets.targets().flatten().chain([targets.default()]) {
                    self.branch(position, depth);
                }
            }
            Operator::Else | Operator::Catch { .. } | Operator::CatchAll => {
                if let Some(construct) = self.open.last_mut() {
                    construct.branches.extend(falling);
                    self.ways_in = Some(vec![construct.start]);
                }
            }
            Operator::End | Operator::Delegate { .. } => self.close(falling),
            _ if opcode.opens_construct() => {
                let (branches, exits) = (Vec::new(), Vec::new());
                self.open.push(Construct { opcode, start: position, branches, exits, has_inner_loop: false });
                self.ways_in = matches!(opcode, Opcode::Loop | Opcode::If).then(|| vec![position]);
            }
            _ => {}
        }
        self.falls_through = step.goes_on;
    }

    fn branch(&mut self, step: usize, depth: u32) {
        // The label of the function itself has no construct.
        let target = self.open.len().checked_sub(depth as usize + 1);
        if let Some(target) = target {
            self.open[target].branches.push(step);
        }
        let mut left = self.open[target.map_or(0, |target| target + 1)..].iter_mut().rev();
        if let Some(innermost_loop) = left.find(|construct| construct.opcode == Opcode::Loop) {
            innermost_loop.exits.push(step);
        }
    }

    fn close(&mut self, falling: Option<usize>) {
        let Some(Construct { opcode, start, mut branches, exits, mut has_inner_loop }) = self.open.pop() else {
            return;
        };
        if opcode != Opcode::Loop {
            branches.extend(falling);
            self.ways_in = Some(branches);
        } else if let Some(&last) = branches.last() {
            // What follows the last branch back runs only once.
            if !has_inner_loop {
                branches.extend(exits.into_iter().filter(|&exit| exit < last));
                let work = loop_work(&self.opcodes[start..=last]);
                self.survey.loops.push(InnerLoop { steps: Vec::from_iter(start + 1..=last), branches, work });
            }
            has_inner_loop = true;
        }
        if let Some(outer) = self.open.last_mut() {
            outer.has_inner_loop |= has_inner_loop;
        }
    }
}

fn loop_work(opcodes: &[Opcode]) -> LoopWork {
    let mut work = LoopWork::default();
    // In machine code, constants would be operands.
    for &opcode in opcodes.iter().filter(|opcode| opcode.role() != Role::Free) {
        if Class::of(opcode).family != Family::Constant {
            work.add(work_of(opcode), matches!(opcode.role(), Role::Access { .. }));
        }
    }
    work
}

fn work_of(opcode: Opcode) -> Work {
    let (prefix, verb) = opcode.name().split_once('.').unwrap_or_default();
    let lane_bits = prefix.get(1..).and_then(|shape| shape.split_once('x')).and_then(|(bits, _)| bits.parse().ok());
    let lane = lane_bits.map(|bits| Lane { bits, is_float: prefix.starts_with('f') });
    let width = Width { bits: Some(128), lane };
    let only_moves = ["splat", "shuffle", "swizzle", "extend", "narrow"].iter().any(|word| verb.starts_with(word));
    match prefix {
        _ if opcode.role() == Role::Call => Work::Call,
        _ if verb.starts_with("extract_lane") => Work::Extraction,
        _ if verb.contains("_lane") => Work::Neutral,
        "v128" => Work::Movement(width),
        _ if lane.is_some() && only_moves => Work::Movement(width),
        _ if lane.is_some() => Work::Arithmetic(width),
        "f32" | "f64" if Class::of(opcode).family == Family::Arithmetic => Work::ScalarFloat,
        _ => Work::General,
    }
}
