//! What is true of functions together: those of one module, or of all the objects of one build.

mod contents;
mod debug;
mod graph;
mod layout;
mod operand_names;
mod weval;
mod weval_fit;

pub use graph::OpsWithCallees;
pub use layout::{Layout, ModuleTable};
pub use weval::{Intrinsics, Specialized};
pub use weval_fit::{Fit, Joined, join_log};

use std::sync::{Arc, OnceLock};

use self::debug::UnitDebug;
use self::graph::Walked;
use self::operand_names::OperandNames;
use self::weval::Specializations;
use super::function::Details;
use crate::base::panics::contain;
use crate::code::details::{CallGraph, Identity, InlineHosts, Limit, Member, Program};
use crate::code::references::Contents;
use crate::code::wasm::ssa::Unavailable;
use crate::code::wasm::{Module, ValidBody};
use crate::debuginfo::dwarf::{Receiver, SourceMap, Subprogram};

/// One module with its current bodies. Those of a text are not the ones that `module` has.
#[derive(Clone)]
pub struct Unit {
    pub module: Arc<Module>,
    /// One for each defined function. A broken one is as unknown as an import.
    pub bodies: Arc<[Option<ValidBody>]>,
}

pub struct ProgramAnalysis {
    parts: Vec<Part>,
    /// The functions of all units, imports included. A position in this list is a *node*.
    nodes: Vec<Node>,
    has_broken_function: bool,
    graph: OnceLock<Walked>,
    inline_hosts: OnceLock<InlineHosts>,
    specializations: OnceLock<Specializations>,
}

/// A function of a program.
#[derive(Clone, Copy)]
pub struct Subject<'p> {
    program: &'p ProgramAnalysis,
    node: usize,
    /// What the source says, for builds whose debug information has no parameters.
    receiver: Option<Receiver>,
    /// Its program is the standalone build.
    is_standalone: bool,
}

/// A unit, with what has been read of it.
struct Part {
    unit: Unit,
    layout: Layout,
    first_node: usize,
    debug: UnitDebug,
    operand_names: OnceLock<OperandNames>,
}

struct Node {
    part: usize,
    /// The node that a call of it reaches: another object may define what this one imports.
    definition: usize,
    identity: OnceLock<Identity>,
    /// Without and with a receiver from the source: a method may share its body with a plain function.
    details: [OnceLock<Result<Arc<Details>, Unavailable>>; 2],
}

impl ProgramAnalysis {
    pub fn new(units: Vec<Unit>) -> Self {
        let (mut parts, mut nodes) = (Vec::new(), Vec::new());
        for (part, unit) in units.into_iter().enumerate() {
            let layout = Layout::read(&unit.module);
            let first_node = nodes.len();
            let new = |definition| Node { part, definition, identity: OnceLock::new(), details: Default::default() };
            nodes.extend((first_node..first_node + layout.imports.len() + unit.bodies.len()).map(new));
            parts.push(Part { unit, layout, first_node, debug: UnitDebug::default(), operand_names: OnceLock::new() });
        }
        link(&parts, &mut nodes);
        Self {
            has_broken_function: parts.iter().any(|part| part.unit.bodies.iter().any(Option::is_none)),
            parts,
            nodes,
            graph: OnceLock::new(),
            inline_hosts: OnceLock::new(),
            specializations: OnceLock::new(),
        }
    }

    /// The function at an index of a unit, if it has a body.
    pub fn subject(&self, unit: usize, index: u32) -> Option<Subject<'_>> {
        let node = self.parts.get(unit)?.first_node + index as usize;
        (self.nodes.get(node)?.part == unit).then(|| self.at(node)).filter(|subject| subject.code().is_some())
    }

    /// The function at a node, if it has a body.
    pub fn with_body(&self, node: usize) -> Option<Subject<'_>> {
        Some(self.at(node)).filter(|subject| subject.code().is_some())
    }

    /// The sum over its units.
    pub fn module_table(&self) -> ModuleTable {
        let mut table = ModuleTable::default();
        self.parts.iter().for_each(|part| table += part.layout.table);
        table
    }

    /// Walks every body on all cores. Without this, the first question walks them on one.
    ///
    /// It takes no lock while it works, since a waiting rayon thread runs other jobs, which may ask too.
    pub fn prepare(&self) {
        if self.graph.get().is_none() {
            _ = self.graph.set(Walked::new(self, true));
        }
    }

    fn at(&self, node: usize) -> Subject<'_> {
        Subject { program: self, node, receiver: None, is_standalone: false }
    }

    fn subjects(&self) -> impl Iterator<Item = Subject<'_>> {
        (0..self.nodes.len()).map(|node| self.at(node))
    }

    fn graph(&self) -> &Walked {
        self.graph.get_or_init(|| Walked::new(self, false))
    }
}

impl Program for ProgramAnalysis {
    fn call_graph(&self) -> &CallGraph {
        &self.graph().calls
    }

    fn contents(&self) -> Contents {
        contents::of(self)
    }

    fn identity(&self, node: usize) -> &Identity {
        self.nodes[node].identity.get_or_init(|| {
            let subject = self.at(node);
            let imported_as = subject.layout().imports.get(subject.index()).map(|import| import.name.as_str());
            Identity::new(subject.module().names.function(subject.index() as u32).into(), imported_as)
        })
    }

    fn subprogram(&self, node: usize) -> Option<&Subprogram> {
        self.at(node).subprogram()
    }

    fn source_map(&self, node: usize) -> Option<SourceMap<'_>> {
        self.at(node).source_map()
    }

    fn inline_hosts(&self) -> &InlineHosts {
        self.inline_hosts.get_or_init(|| InlineHosts::new(self, self.nodes.len()))
    }

    fn limit(&self, node: usize) -> Option<Limit> {
        if self.has_broken_function {
            return Some(Limit::BrokenFunction);
        }
        self.at(node).layout().is_object.then_some(Limit::NotLinked)
    }
}

impl<'p> Subject<'p> {
    pub fn with_receiver(self, receiver: Option<Receiver>) -> Self {
        Self { receiver, ..self }
    }

    pub fn with_standalone(self, is_standalone: bool) -> Self {
        Self { is_standalone, ..self }
    }

    pub fn details(self) -> Result<Arc<Details>, Unavailable> {
        let slot = &self.program.nodes[self.node].details[usize::from(self.receiver.is_some())];
        slot.get_or_init(|| contain(|| Details::of(self))?.map(Arc::new)).clone()
    }

    pub fn body(self) -> &'p ValidBody {
        self.code().expect("only functions with bodies are handed out")
    }

    pub fn module(self) -> &'p Module {
        &self.part().unit.module
    }

    pub fn name(self) -> &'p Arc<str> {
        self.member().name()
    }

    pub fn is_in(self, program: &ProgramAnalysis) -> bool {
        std::ptr::eq(self.program, program)
    }

    /// For the details that every kind of code has.
    pub fn member(self) -> Member<'p> {
        Member { program: self.program, node: self.node, is_standalone: self.is_standalone }
    }

    pub(super) fn layout(self) -> &'p Layout {
        &self.part().layout
    }

    pub(super) fn operand_names(self) -> &'p OperandNames {
        self.part().operand_names.get_or_init(|| OperandNames::read(self.module()))
    }

    pub(super) fn stack_pointer(self) -> Option<u32> {
        self.layout().stack_pointer.or_else(|| self.program.graph().frame_globals[self.program.nodes[self.node].part])
    }

    /// The function that this one's module knows by `index`.
    pub(super) fn callee(self, index: u32) -> Self {
        self.program.at(self.program.nodes[self.part().first_node + index as usize].definition)
    }

    pub(super) fn is_import(self) -> bool {
        self.index() < self.layout().imports.len()
    }

    pub(super) fn has_effect(self) -> bool {
        self.program.graph().has_effect[self.node]
    }

    pub(super) fn ops_with_callees(self) -> OpsWithCallees {
        self.program.graph().ops_from(self.node)
    }

    fn code(self) -> Option<&'p ValidBody> {
        self.part().unit.bodies[self.index().checked_sub(self.layout().imports.len())?].as_ref()
    }

    fn index(self) -> usize {
        self.node - self.part().first_node
    }

    fn part(self) -> &'p Part {
        &self.program.parts[self.program.nodes[self.node].part]
    }
}

impl PartialEq for Subject<'_> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.program, other.program) && self.node == other.node
    }
}

/// Points each import that an object names by a symbol at the object that defines it. As in a linker, a
/// strong definition goes before a weak one.
fn link(parts: &[Part], nodes: &mut [Node]) {
    let mut definitions = rustc_hash::FxHashMap::default();
    for weak in [false, true] {
        for part in parts {
            for symbol in part.layout.symbols.iter().filter(|symbol| symbol.is_weak == weak) {
                definitions.entry(symbol.name.as_str()).or_insert(part.first_node + symbol.index as usize);
            }
        }
    }
    for part in parts {
        for index in 0..part.layout.imports.len() {
            let symbols = part.unit.module.names.symbols(index as u32);
            if let Some(&definition) = symbols.iter().find_map(|symbol| definitions.get(symbol.as_str())) {
                nodes[part.first_node + index].definition = definition;
            }
        }
    }
}
