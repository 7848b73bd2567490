//! The SSA form as lines with marks, and the edges between its blocks.
//!
//! The four counts can be recounted from it: a line for each inst, a mark on each call and address op.

use serde::Serialize;

use super::function::{AddressOps, Bases, Flow, Loops, Purity};
use super::program::Subject;
use crate::code::wasm::Role;
use crate::code::wasm::ssa::{self, Block, Inst, Step, Terminator, Unavailable};

pub struct Listing {
    pub blocks: Vec<ListingBlock>,
    /// Edges of one kind between the same two blocks are listed once.
    pub edges: Vec<ListingEdge>,
}

pub struct ListingBlock {
    pub header: String,
    pub phis: u32,
    pub loop_depth: u32,
    pub lines: Vec<ListingLine>,
}

#[derive(Default)]
pub struct ListingLine {
    pub text: String,
    /// Such as `call, panics` or `addr op, pure`. Empty for most lines.
    pub marks: String,
    /// Where its operator stands in the body, if it has one.
    pub offset: Option<u32>,
    pub cost: Cost,
}

/// What some lines add to the counts.
#[derive(Clone, Copy, Default, Serialize)]
pub struct Cost {
    pub insts: u64,
    pub calls: u64,
    pub address_ops: u64,
}

#[derive(Clone, Serialize)]
pub struct ListingEdge {
    pub from: usize,
    pub to: usize,
    pub kind: EdgeKind,
    /// Whether it leads back to a loop's header.
    pub back: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum EdgeKind {
    Jump,
    True,
    False,
    Case,
    Default,
    Unwind,
}

impl Listing {
    pub fn of(subject: Subject) -> Result<Self, Unavailable> {
        let function = ssa::build(subject.body())?;
        let flow = Flow::new(&function)?;
        let (address_ops, bases) = (AddressOps::find(&flow), Bases::find(&flow, subject)?);
        let loops = Loops::find(&flow);
        let mut listing = Self { blocks: Vec::new(), edges: Vec::new() };
        for (id, block) in function.blocks.iter().enumerate() {
            let step_line = |step: &Step| {
                let text = ssa::step_text(&function, step, &subject.module().names);
                let Step::Inst(inst) = step else { return ListingLine { text, ..ListingLine::default() } };
                let purity = address_ops.purity(inst);
                let calls = (inst.opcode.role() == Role::Call).into();
                let cost = Cost { insts: 1, calls, address_ops: purity.is_some().into() };
                ListingLine { text, marks: marks(inst, purity, &bases, subject), offset: Some(inst.bytes.start), cost }
            };
            let last_line = |text| ListingLine { text, offset: block.terminator_offset, ..ListingLine::default() };
            let lines = block.steps.iter().map(step_line).chain(ssa::terminator_text(block).map(last_line)).collect();
            let phis = if id == 0 { 0 } else { block.params.len() as u32 };
            listing.blocks.push(ListingBlock {
                header: ssa::header_text(&function, id),
                phis,
                loop_depth: loops.depth(id),
                lines,
            });
            listing.edges.extend(edges(id, block));
        }
        Ok(listing)
    }
}

impl ListingBlock {
    pub fn cost(&self) -> Cost {
        self.lines.iter().fold(Cost::default(), |sum, line| sum.plus(line.cost))
    }
}

impl Cost {
    pub fn plus(self, other: Self) -> Self {
        Self {
            insts: self.insts + other.insts,
            calls: self.calls + other.calls,
            address_ops: self.address_ops + other.address_ops,
        }
    }
}

fn marks(inst: &Inst, purity: Option<Purity>, bases: &Bases, subject: Subject) -> String {
    let mut words = Vec::new();
    match (inst.opcode.role(), purity) {
        (_, Some(Purity::Pure)) => words.extend(["addr op", "pure"]),
        (_, Some(Purity::Mixed)) => words.extend(["addr op", "mixed"]),
        (Role::Access { .. }, _) => {
            words.extend(["access"].into_iter().chain(bases.access_classes(inst).map(|class| class.name())))
        }
        (Role::Call, _) => {
            let callee = inst.callee().map(|index| subject.callee(index));
            words.push("call");
            words.extend(callee.map_or(Some("indirect"), |callee| callee.is_import().then_some("import")));
            words.extend(callee.and_then(Subject::mark).map(|mark| mark.name()));
        }
        _ => {}
    }
    words.extend(bases.is_relocated(inst).then_some("relocated"));
    words.join(", ")
}

fn edges(from: usize, block: &Block) -> impl Iterator<Item = ListingEdge> {
    let kind = |position: usize| match &block.terminator {
        Terminator::If { .. } if position == 0 => EdgeKind::True,
        Terminator::If { .. } => EdgeKind::False,
        Terminator::Table { targets, .. } if position + 1 == targets.len() => EdgeKind::Default,
        Terminator::Table { .. } => EdgeKind::Case,
        _ => EdgeKind::Jump,
    };
    let ordinary = block.terminator.edges().enumerate().map(|(position, edge)| (kind(position), edge.block.index()));
    let mut targets: Vec<_> =
        ordinary.chain(block.unwind_edges().map(|edge| (EdgeKind::Unwind, edge.block.index()))).collect();
    targets.sort_unstable();
    targets.dedup();
    targets.into_iter().map(move |(kind, to)| ListingEdge { from, to, kind, back: to <= from })
}
