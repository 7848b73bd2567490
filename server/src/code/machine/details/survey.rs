//! Describes a body of machine code to `code::findings`.

use super::control::Control;
use super::frame::FrameUse;
use super::loops::Loops;
use crate::code::findings::{Call, FrameSize, InnerLoop, LoopWork, Step, Survey, Target, Way, Work};
use crate::code::machine::inst::{Access, Flow, Registers, Role};
use crate::code::machine::{ProgramBody, listing, vectors};

pub fn survey(body: &ProgramBody) -> Survey {
    let control = Control::of(body);
    let (insts, graph) = (&control.decoded.insts, &control.decoded.graph);
    let frame = FrameUse::of(body, &control).frame;
    let mut survey = Survey {
        loops: inner_loops(body, &control),
        frame: FrameSize { bytes: frame.bytes, is_dynamic: frame.dynamic, is_shared: frame.shared },
        cold_parts: cold_parts(body, &control),
        ..Survey::default()
    };
    for (position, inst) in insts.iter().enumerate() {
        // What follows a call that does not return has nothing to do with it.
        let starts_block = graph.starts_block(position) || control.ends[graph.block_of(position)] == position;
        let follows_call = position > 0 && insts[position - 1].flow == Flow::Call && !graph.starts_block(position);
        if inst.flow == Flow::Trap {
            survey.add_trap(follows_call);
        }
        survey.steps.push(Step { offset: inst.offset, is_inst: true, starts_block });
    }
    for (block, successors) in control.successors.iter().enumerate() {
        let from = control.ends[block] - 1;
        survey.ways.extend(successors.iter().map(|&successor| Way { to: graph.insts_of(successor).start, from }));
    }
    survey.ways.sort_unstable();
    for (&position, callee) in control.decoded.calls.iter().zip(&control.callees) {
        let step = position as usize;
        let target = callee.map_or(Target::Indirect, |callee| Target::Function(callee.node));
        survey.calls.push(Call { step, target, is_tail: insts[step].flow != Flow::Call });
    }
    survey
}

fn cold_parts(body: &ProgramBody, control: &Control) -> Vec<usize> {
    let image = body.image();
    let mut nodes = Vec::new();
    for inst in control.decoded.insts.iter().filter(|inst| inst.flow == Flow::Jump) {
        if let Some(address) = inst.formula.as_constant()
            && let Some(function) = image.function_at(address).filter(|&function| function != body.function)
            && image.is_in_other_part(body.symbol(), address)
            && image.functions[function].whole().is_some()
        {
            nodes.push(body.program.analysis().node_of(body.object, function));
        }
    }
    nodes.sort_unstable();
    nodes.dedup();
    nodes
}

fn inner_loops(body: &ProgramBody, control: &Control) -> Vec<InnerLoop> {
    let (insts, graph, arch) = (&control.decoded.insts, &control.decoded.graph, body.image().arch);
    let loops = Loops::find(control);
    let innermost = loops.innermost();
    let texts = if innermost.is_empty() { Vec::new() } else { listing::texts(body) };
    let stack_pointer = Registers::only(arch.stack_pointer());
    let mut found = Vec::new();
    for blocks in innermost {
        let mut inner = InnerLoop { steps: Vec::new(), branches: Vec::new(), work: LoopWork::default() };
        for &block in blocks {
            inner.steps.extend(graph.insts_of(block));
            let is_turn = |&to: &usize| loops.leads_back(block, to) || blocks.binary_search(&to).is_err();
            if control.successors[block].iter().any(is_turn) {
                inner.branches.push(control.ends[block] - 1);
            }
        }
        // A prologue touches each page of a large frame in a loop that nobody wrote.
        let moves_stack = inner.steps.iter().any(|&step| insts[step].outputs == stack_pointer);
        if blocks.len() == 1 && moves_stack && inner.steps.iter().all(|&step| insts[step].flow != Flow::Call) {
            continue;
        }
        for &step in &inner.steps {
            let inst = &insts[step];
            let work = match vectors::work_of(arch, &texts[step]) {
                _ if inst.flow == Flow::Call => Work::Call,
                Work::Neutral if inst.role == Role::Vector && !inst.outputs.is_empty() => Work::Extraction,
                work => work,
            };
            inner.work.add(work, inst.access != Access::None && !inst.addresses.without(stack_pointer).is_empty());
        }
        found.push(inner);
    }
    found
}
