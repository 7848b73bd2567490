//! The listing of a WebAssembly body, which shows its SSA form.

use std::collections::BTreeMap;

use super::function::{AddressOps, Bases, Flow, Loops, Purity};
use super::program::Subject;
use crate::code::listing::{Cost, EdgeKind, Listing, ListingBlock, ListingEdge, ListingLine, table_label};
use crate::code::wasm::ssa::{self, Block, Inst, Step, Terminator, Unavailable};
use crate::code::wasm::{Role, operator_text};

pub fn listing(subject: Subject) -> Result<Listing, Unavailable> {
    let function = ssa::build(subject.body())?;
    let flow = Flow::new(&function)?;
    let address_ops = AddressOps::find(&flow);
    let bases = Bases::find(&flow, subject)?;
    let loops = Loops::find(&flow);
    let mut listing = Listing { blocks: Vec::new(), edges: Vec::new() };
    for (id, block) in function.blocks.iter().enumerate() {
        let mut lines = Vec::new();
        for step in &block.steps {
            let text = ssa::step_text(&function, step, &subject.module().names);
            let mut line = ListingLine { text, ..ListingLine::default() };
            if let Step::Inst(inst) = step {
                let purity = address_ops.purity(inst);
                let is_call = inst.opcode.role() == Role::Call;
                line.marks = marks(inst, purity, &bases, subject);
                line.stable_text = stable_text(&line.text, inst, subject);
                line.offset = Some(inst.bytes.start);
                line.cost = Cost { insts: 1, calls: is_call.into(), address_ops: purity.is_some().into() };
            }
            lines.push(line);
        }
        if let Some(text) = ssa::terminator_text(block) {
            lines.push(ListingLine { text, offset: block.terminator_offset, ..ListingLine::default() });
        }
        // The parameters of the entry block are those of the function.
        let phis = if id == 0 { 0 } else { block.params.len() as u32 };
        let header = ssa::header_text(&function, id);
        listing.blocks.push(ListingBlock { header, phis, loop_depth: loops.depth(id), lines });
        listing.edges.extend(edges(id, block));
    }
    Ok(listing)
}

/// `text` is the inst's whole line.
fn stable_text(text: &str, inst: &Inst, subject: Subject) -> Option<String> {
    let body_start = subject.body().reader().range().start;
    let bytes = body_start + u64::from(inst.bytes.start)..body_start + u64::from(inst.bytes.end);
    let stable = subject.operand_names().stable_text(&inst.operator, bytes)?;
    Some(text.replacen(&operator_text(&inst.operator, &subject.module().names), &stable, 1))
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
            words.extend(callee.and_then(|callee| callee.member().mark()).map(|mark| mark.name()));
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
    // Each edge has the positions in the table that take it.
    let mut targets: BTreeMap<(EdgeKind, usize), Vec<u32>> = BTreeMap::new();
    for (position, edge) in block.terminator.edges().enumerate() {
        let indices = targets.entry((kind(position), edge.block.index())).or_default();
        if kind(position) == EdgeKind::Case {
            indices.push(position as u32);
        }
    }
    for edge in block.unwind_edges() {
        targets.entry((EdgeKind::Unwind, edge.block.index())).or_default();
    }
    targets.into_iter().map(move |((kind, to), indices)| ListingEdge {
        from,
        to,
        kind,
        back: to <= from,
        label: table_label(&indices),
    })
}
