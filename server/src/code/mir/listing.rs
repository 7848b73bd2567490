//! The listing of MIR: rustc's own text of each inst, with its source line, and the edges between the blocks.

use rustc_hash::FxHashMap;

use super::kind::Kind;
use super::lines::{Line, Lines, Span, scope_of};
use super::node::{Node, NodeReader};
use super::reader::Function;
use super::tally::Tally;
use crate::code::listing::{EdgeKind, Listing, ListingBlock, ListingEdge, ListingLine};
use crate::code::machine::details::Loops;

/// A function's own body, or that of one of its closures or promoted constants.
pub struct BodyListing<'t> {
    /// What its path adds to the function's, such as `::{closure#0}`.
    pub suffix: &'t str,
    pub tally: Tally,
    /// How many of the locals are parameters. They follow the result, which is the first.
    pub parameters: usize,
    /// By number.
    pub locals: Vec<Local<'t>>,
    /// The `offset` of a line is a position in `sources`.
    pub listing: Listing,
    pub sources: Vec<LineSource<'t>>,
}

pub struct Local<'t> {
    pub number: u32,
    pub type_name: &'t str,
    /// The variable that it holds, if the function itself has one.
    pub variable: Option<&'t str>,
}

#[derive(Clone, Copy)]
pub struct LineSource<'t> {
    /// For inlined code, that of the call in the function itself.
    pub span: Option<Span<'t>>,
    /// The outermost of the calls that it was inlined through.
    pub inlined_from: Option<&'t str>,
}

/// An edge whose block may be yet to come.
struct Jump<'t> {
    from: usize,
    /// Such as `otherwise`. Empty for a terminator's only edge.
    label: &'t str,
    target: &'t str,
    is_of_switch: bool,
}

/// The blocks of a body and the jumps between them, as far as they have been read.
#[derive(Default)]
struct Control<'t> {
    /// Of each block, by its label.
    positions: FxHashMap<&'t str, usize>,
    are_cleanup: Vec<bool>,
    jumps: Vec<Jump<'t>>,
}

/// The source scopes of a body, as far as they have been read.
#[derive(Default)]
struct Scopes<'t> {
    /// For each scope that is open, the inlined call that it is part of.
    open: Vec<Option<LineSource<'t>>>,
    inlined: FxHashMap<u32, LineSource<'t>>,
}

impl Function {
    /// Reads its bodies again, since a listing is seldom asked for.
    pub fn listings(&self) -> Vec<BodyListing<'_>> {
        let mut own_path = None;
        let mut listings = Vec::new();
        for range in &self.bodies {
            let mut lines = Lines::new(&self.text[range.clone()]);
            let Some(header) = lines.next_header() else { continue };
            let suffix = header.path.strip_prefix(*own_path.get_or_insert(header.path)).unwrap_or_default();
            listings.push(BodyListing::read(suffix, header.parameters(), lines));
        }
        listings
    }
}

impl<'t> BodyListing<'t> {
    fn read(suffix: &'t str, parameters: Vec<(u32, &'t str)>, mut lines: Lines<'t>) -> Self {
        let mut body = Self {
            suffix,
            tally: Tally::default(),
            parameters: parameters.len(),
            locals: Vec::new(),
            listing: Listing { blocks: Vec::new(), edges: Vec::new() },
            sources: Vec::new(),
        };
        let (mut nodes, mut scopes, mut control) = (NodeReader::default(), Scopes::default(), Control::default());
        let mut variables = FxHashMap::default();
        for (number, type_name) in parameters {
            body.declare(number, type_name, &mut nodes);
        }
        while let Some(line) = lines.next_in_body() {
            match line {
                Line::Local { number, type_name, .. } => body.declare(number, type_name, &mut nodes),
                Line::Variable { name, value, .. } => {
                    let number = value.strip_prefix('_').and_then(|number| number.parse::<u32>().ok());
                    if let Some(number) = number.filter(|_| scopes.open_call().is_none()) {
                        variables.entry(number).or_insert(name);
                    }
                }
                Line::ScopeStart { number, inlined, comment } => scopes.start(number, inlined, comment),
                Line::ScopeEnd => _ = scopes.open.pop(),
                Line::Block { label, is_cleanup } => {
                    control.positions.insert(label, control.are_cleanup.len());
                    control.are_cleanup.push(is_cleanup);
                    body.start_block(label, is_cleanup);
                }
                Line::Node { code, comment, is_terminator } => {
                    let node = nodes.read(code, is_terminator);
                    if is_terminator {
                        control.add_jumps(code, node.kind);
                    }
                    body.add_node(code, &node, scopes.source_of(comment));
                }
            }
        }
        body.locals.sort_by_key(|local| local.number);
        for local in &mut body.locals {
            local.variable = variables.get(&local.number).copied();
        }
        body.add_edges(&control);
        body
    }

    fn declare(&mut self, number: u32, type_name: &'t str, nodes: &mut NodeReader<'t>) {
        nodes.declare(number, type_name);
        self.tally.add_local();
        self.locals.push(Local { number, type_name, variable: None });
    }

    fn start_block(&mut self, label: &str, is_cleanup: bool) {
        self.tally.add_block(is_cleanup);
        let header = format!("{label}:{}", if is_cleanup { "  ;; cleanup" } else { "" });
        self.listing.blocks.push(ListingBlock { header, phis: 0, loop_depth: 0, lines: Vec::new() });
    }

    /// Markers are left out. They make no code, and would be half of the lines.
    fn add_node(&mut self, code: &str, node: &Node, source: LineSource<'t>) {
        self.tally.add_node(node);
        let Some(block) = self.listing.blocks.last_mut().filter(|_| node.cost.insts > 0) else { return };
        let offset = Some(self.sources.len() as u32);
        let text = code.replace('\n', "\\n");
        block.lines.push(ListingLine { text, marks: marks(node), offset, cost: node.cost, ..ListingLine::default() });
        self.sources.push(source);
    }

    fn add_edges(&mut self, Control { positions, are_cleanup, jumps }: &Control) {
        let Listing { blocks, edges } = &mut self.listing;
        let mut successors = vec![Vec::new(); blocks.len()];
        for &Jump { from, label, target, is_of_switch } in jumps {
            let Some(&to) = positions.get(target) else { continue };
            let kind = match label {
                "otherwise" => EdgeKind::Default,
                _ if is_of_switch => EdgeKind::Case,
                // A call that never returns has only this edge, and rustc gives it no label.
                _ if are_cleanup[to] && !are_cleanup[from] => EdgeKind::Unwind,
                _ => EdgeKind::Jump,
            };
            successors[from].push(to);
            let label = (kind == EdgeKind::Case).then(|| format!("case {label}"));
            edges.push(ListingEdge { from, to, kind, back: false, label });
        }
        edges.sort_by_key(|edge| (edge.from, edge.kind, edge.to));
        edges.dedup_by(|edge, kept| {
            let is_same = (edge.from, edge.kind, edge.to) == (kept.from, kept.kind, kept.to);
            if let (true, Some(cases), Some(more)) = (is_same, &mut kept.label, &edge.label) {
                cases.push_str(&more.replacen("case", ",", 1));
            }
            is_same
        });
        let loops = Loops::of_successors(&successors);
        for edge in edges {
            edge.back = loops.leads_back(edge.from, edge.to);
        }
        for (block, depth) in blocks.iter_mut().zip(loops.depths) {
            block.loop_depth = depth;
        }
    }
}

impl<'t> Scopes<'t> {
    fn start(&mut self, number: u32, inlined: Option<&'t str>, comment: &'t str) {
        let own = inlined.map(|callee| LineSource { span: Span::of_comment(comment), inlined_from: Some(callee) });
        let call = self.open_call().or(own);
        self.inlined.extend(call.map(|call| (number, call)));
        self.open.push(call);
    }

    fn open_call(&self) -> Option<LineSource<'t>> {
        self.open.last().copied().flatten()
    }

    fn source_of(&self, comment: &'t str) -> LineSource<'t> {
        match scope_of(comment).and_then(|scope| self.inlined.get(&scope)) {
            Some(&call) => call,
            None => LineSource { span: Span::of_comment(comment), inlined_from: None },
        }
    }
}

impl<'t> Control<'t> {
    /// A terminator ends in `-> bb1` or in `-> [return: bb1, unwind: bb2]`, if it has edges.
    fn add_jumps(&mut self, terminator: &'t str, kind: Kind) {
        let Some((_, targets)) = terminator.rsplit_once(" -> ") else { return };
        let from = self.are_cleanup.len() - 1;
        for edge in targets.trim_matches(['[', ']']).split(", ") {
            let (label, target) = edge.split_once(": ").unwrap_or(("", edge));
            self.jumps.push(Jump { from, label, target, is_of_switch: kind == Kind::SwitchInt });
        }
    }
}

fn marks(node: &Node) -> String {
    let mut marks = Vec::new();
    match node.cost.address_ops {
        0 => {}
        1 => marks.push("addr op".to_owned()),
        count => marks.push(format!("{count} addr ops")),
    }
    if node.cost.calls > 0 {
        marks.push(if node.kind == Kind::TailCall { "tail call" } else { "call" }.to_owned());
    }
    if node.kind.is_unknown() || node.parts.iter().any(|part| part.is_unknown()) {
        marks.push("not recognised".to_owned());
    }
    marks.join(", ")
}
