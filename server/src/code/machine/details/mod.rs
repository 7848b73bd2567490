//! The statistics that explain the counts of machine code. `docs/details.md` is their manual.
//!
//! `call_graph` describes the program to `code::details`, which works out all that WebAssembly has too. `control`
//! finds the ways through one body, and `loops` and `frame` follow them.

mod call_graph;
mod contents;
mod control;
mod frame;
mod loops;
mod references;
mod stats;
mod survey;

pub use call_graph::Analysis;
pub use frame::Frame;
pub use loops::Loop;
pub(in crate::code) use loops::Loops;
pub use stats::Stats;
pub use survey::survey;

use std::sync::Arc;

use serde::Serialize;

use self::control::Control;
use self::frame::FrameUse;
use super::inst::{Access, Flow, Inst};
use super::{ProgramBody, listing, opcodes};
use crate::code::counters::counters;
use crate::code::details::{Callee, Flag, Inlining, Relations};
use crate::code::{Code, Kinds, Listing};

/// What a function's own code shows.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Details {
    pub calls: MachineCalls,
    pub callees: Vec<Callee>,
    #[cfg_attr(test, schemars(with = "Vec<String>"))]
    pub flags: Vec<Flag>,
    pub opcodes: Kinds,
    /// All of them, those of the frame too.
    pub memory: Accesses,
    pub frame: Frame,
    /// Each comes after those around it.
    pub loops: Vec<Loop>,
    /// Absent without debug information.
    pub inlining: Option<Inlining>,
    /// Why the statistics on SSA are absent.
    pub ssa_reason: &'static str,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(rename = "MachineDetails"))]
pub struct FullDetails {
    #[serde(flatten)]
    pub own: Arc<Details>,
    #[serde(flatten)]
    pub relations: Relations,
}

counters! {
    /// `direct` and `indirect` sum to the calls, and the other numbers are parts of them.
    pub struct MachineCalls {
        pub direct: u64,
        pub indirect: u64,
        pub imported: u64,
        pub tail: u64,
    }
}

counters! {
    /// Insts that read and that write memory. One that does both counts as both.
    pub struct Accesses {
        pub loads: u64,
        pub stores: u64,
    }
}

pub const SSA_REASON: &str = "the statistics on SSA, and runs, are for WebAssembly only";

impl Details {
    pub fn of(body: &ProgramBody) -> Self {
        let (member, control) = (body.member(), Control::of(body));
        let insts = &control.decoded.insts;
        Self {
            calls: MachineCalls::of(&control),
            callees: Callee::all_of(member),
            flags: Flag::all_of(member, || control.calls_dominate_exit()),
            opcodes: opcodes::of(body),
            memory: Accesses::of(insts.iter()),
            frame: FrameUse::of(body, &control).frame,
            loops: Loops::find(&control).with_costs(&control),
            inlining: Inlining::of(member, insts.iter().map(|inst| inst.offset)),
            ssa_reason: SSA_REASON,
        }
    }
}

impl MachineCalls {
    fn of(control: &Control) -> Self {
        let mut calls = Self::default();
        for (&position, callee) in control.decoded.calls.iter().zip(&control.callees) {
            calls.direct += u64::from(callee.is_some());
            calls.indirect += u64::from(callee.is_none());
            calls.imported += u64::from(callee.is_some_and(|callee| callee.identity().is_import));
            calls.tail += u64::from(control.decoded.insts[position as usize].flow != Flow::Call);
        }
        calls
    }
}

impl Accesses {
    fn of<'a>(insts: impl Iterator<Item = &'a Inst>) -> Self {
        let mut accesses = Self::default();
        for inst in insts {
            accesses.loads += u64::from(matches!(inst.access, Access::Load | Access::Update));
            accesses.stores += u64::from(matches!(inst.access, Access::Store | Access::Update));
        }
        accesses
    }
}

/// The listing with its loops, the accesses of the frame, and the marks of callees.
pub fn annotated_listing(body: &ProgramBody) -> Listing {
    let mut listing = listing::of(body);
    let control = Control::of(body);
    let (loops, frame) = (Loops::find(&control), FrameUse::of(body, &control));
    for (id, block) in listing.blocks.iter_mut().enumerate() {
        block.loop_depth = loops.depths[id];
        for (line, position) in block.lines.iter_mut().zip(control.decoded.graph.insts_of(id)) {
            let mark = control.callee_at(position).and_then(|callee| callee.mark()).map(|mark| mark.name());
            if let Some(word) = mark.or(frame.is_accessed_by[position].then_some("frame")) {
                line.marks = if line.marks.is_empty() { word.to_owned() } else { format!("{}, {word}", line.marks) };
            }
        }
    }
    for edge in &mut listing.edges {
        edge.back = loops.leads_back(edge.from, edge.to);
    }
    listing
}
