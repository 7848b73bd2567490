//! What is true of functions together: those of one module, or of all the objects of one build.

mod callee;
mod debug;
mod graph;
mod layout;
mod reach;
mod weval;
mod weval_fit;

pub use callee::Callee;
pub use layout::{Layout, ModuleTable};
pub use reach::PathFromRoot;
pub use weval::{Intrinsics, Specialized};
pub use weval_fit::{Fit, Joined, join_log};

use std::sync::{Arc, OnceLock};

use self::callee::Identity;
use self::debug::{InlinedInto, UnitDebug};
use self::graph::CallGraph;
use self::reach::Reach;
use self::weval::Specializations;
use super::function::Details;
use crate::base::panics::contain;
use crate::code::wasm::count::Ops;
use crate::code::wasm::ssa::Unavailable;
use crate::code::wasm::{Module, ValidBody};
use crate::debuginfo::dwarf::Receiver;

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
    graph: OnceLock<CallGraph>,
    reach: OnceLock<Reach>,
    inlined_into: OnceLock<InlinedInto>,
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

struct Part {
    unit: Unit,
    layout: Layout,
    first_node: usize,
    debug: UnitDebug,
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
            parts.push(Part { unit, layout, first_node, debug: UnitDebug::default() });
        }
        link(&parts, &mut nodes);
        Self {
            has_broken_function: parts.iter().any(|part| part.unit.bodies.iter().any(Option::is_none)),
            parts,
            nodes,
            graph: OnceLock::new(),
            reach: OnceLock::new(),
            inlined_into: OnceLock::new(),
            specializations: OnceLock::new(),
        }
    }

    /// The function at an index of a unit, if it has a body.
    pub fn subject(&self, unit: usize, index: u32) -> Option<Subject<'_>> {
        let node = self.parts.get(unit)?.first_node + index as usize;
        (self.nodes.get(node)?.part == unit).then(|| self.at(node)).filter(|subject| subject.code().is_some())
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
            _ = self.graph.set(CallGraph::new(self, true));
        }
    }

    fn at(&self, node: usize) -> Subject<'_> {
        Subject { program: self, node, receiver: None, is_standalone: false }
    }

    fn subjects(&self) -> impl Iterator<Item = Subject<'_>> {
        (0..self.nodes.len()).map(|node| self.at(node))
    }

    fn graph(&self) -> &CallGraph {
        self.graph.get_or_init(|| CallGraph::new(self, false))
    }

    fn reach(&self) -> &Reach {
        self.reach.get_or_init(|| Reach::new(self))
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
        &self.identity().name
    }

    pub fn is_in(self, program: &ProgramAnalysis) -> bool {
        std::ptr::eq(self.program, program)
    }

    /// Why its callers and what reaches it are not all known, if they are not.
    pub(super) fn call_graph_limit(self) -> Option<&'static str> {
        match self {
            _ if self.is_standalone => Some("it has no body in the real build"),
            _ if self.program.has_broken_function => Some("a function with an error may make more calls"),
            _ if self.layout().is_object => {
                Some("only what was compiled with it was searched, since nothing is linked")
            }
            _ => None,
        }
    }

    /// The bytes of the bodies that would go with these functions, their own included. Absent where the call
    /// graph is not that of a real, whole module.
    pub fn retained_bytes_of(all: &[Self]) -> Option<u64> {
        if all.is_empty() || all.iter().any(|subject| subject.is_standalone || subject.program.has_broken_function) {
            return None;
        }
        let is_retained = |subject: &Self| {
            let mut dominators = subject.program.reach().dominators(subject.node);
            dominators.any(|node| all.contains(&subject.program.at(node)))
        };
        let own = all.iter().filter(|subject| all.len() == 1 || !is_retained(subject));
        Some(own.map(|subject| subject.program.reach().retained_bytes[subject.node]).sum())
    }

    pub(super) fn path_from_root(self) -> Option<PathFromRoot> {
        (!self.is_standalone).then(|| self.program.reach().path_to(self))?
    }

    pub(super) fn layout(self) -> &'p Layout {
        &self.part().layout
    }

    pub(super) fn stack_pointer(self) -> Option<u32> {
        self.layout().stack_pointer.or_else(|| self.program.graph().frame_globals[self.program.nodes[self.node].part])
    }

    /// The function that this one's module knows by `index`.
    pub(super) fn callee(self, index: u32) -> Self {
        self.program.at(self.program.nodes[self.part().first_node + index as usize].definition)
    }

    /// Each with its number of call sites.
    pub(super) fn direct_callees(self) -> impl Iterator<Item = (Self, u32)> {
        let summary = self.program.graph().summaries[self.node].iter();
        summary.flat_map(|summary| &summary.callees).map(move |&(index, sites)| (self.callee(index), sites))
    }

    pub(super) fn callers(self) -> impl Iterator<Item = (Self, u32)> {
        self.program.graph().callers[self.node].iter().map(move |&(caller, sites)| (self.program.at(caller), sites))
    }

    pub(super) fn is_import(self) -> bool {
        self.index() < self.layout().imports.len()
    }

    pub(super) fn is_leaf(self) -> bool {
        let summary = self.program.graph().summaries[self.node].as_ref();
        summary.is_some_and(|summary| summary.callees.is_empty() && !summary.calls_indirectly)
    }

    pub(super) fn has_effect(self) -> bool {
        self.program.graph().has_effect[self.node]
    }

    pub(super) fn is_in_cycle(self) -> bool {
        self.program.graph().is_in_cycle(self.node)
    }

    /// Its ops and those of all that it reaches by direct calls, and whether no trail ends in the unknown.
    pub(super) fn ops_with_callees(self) -> (Ops, bool) {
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

    fn identity(self) -> &'p Identity {
        self.program.nodes[self.node].identity.get_or_init(|| Identity::of(self))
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
