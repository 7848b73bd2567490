//! The call graph of machine code, from decoding every body once.
//!
//! The roots are the exports, the entry point, an object's global symbols, and every function that a word of data
//! points to. A function also keeps alive those whose address it takes, and its own cold part. Machine code does not
//! say which numbers are addresses, so this can miss one, and the details always say so.

use std::sync::OnceLock;

use indexmap::IndexSet;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::base::panics::contain;
use crate::code::details::{self, CallGraph, Identity, InlineHosts, Limit, Node, NodeBody, Root, Sites};
use crate::code::machine::callees::{self, Callee};
use crate::code::machine::decoded::Decoded;
use crate::code::machine::image::{Binding, FunctionSymbol};
use crate::code::machine::inst::Flow;
use crate::code::machine::program::Program;
use crate::code::references::{Contents, Place};
use crate::debuginfo::demangle;
use crate::debuginfo::dwarf::{SourceMap, Subprogram};

/// The nodes are the functions of all objects in their order, and then what they call outside the program.
pub struct Analysis {
    /// For each object, the node of its first function.
    first_nodes: Vec<usize>,
    /// The functions that objects define for each other, by symbol.
    definitions: FxHashMap<String, usize>,
    /// One for each function.
    identities: Vec<OnceLock<Identity>>,
    walked: OnceLock<Walked>,
    inline_hosts: OnceLock<InlineHosts>,
}

struct Walked {
    graph: CallGraph,
    outsiders: IndexSet<Outsider>,
    outside_identities: Vec<Identity>,
    has_broken_function: bool,
}

/// A callee that is no function of the program.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Outsider {
    name: String,
    /// Otherwise it is a place in the same file that no function's symbol names.
    is_import: bool,
}

pub(super) enum Target {
    Node(usize),
    Outside(Outsider),
}

/// What one body gives to the graph, before the outsiders have their nodes.
struct Summary {
    body: NodeBody,
    /// One for each direct call.
    targets: Vec<Target>,
}

impl Analysis {
    pub fn new(program: &Program) -> Self {
        let mut first_nodes = Vec::new();
        let mut functions = 0;
        for object in program.objects.iter() {
            first_nodes.push(functions);
            functions += object.image.functions.len();
        }
        let mut definitions = FxHashMap::default();
        // As in a linker, a strong definition goes before a weak one.
        for binding in [Binding::Global, Binding::Weak] {
            for (object, first_node) in program.objects.iter().zip(&first_nodes) {
                for (position, function) in object.image.functions.iter().enumerate() {
                    if function.binding == binding && !object.image.is_linked {
                        for symbol in &function.symbols {
                            definitions.entry(symbol.clone()).or_insert(first_node + position);
                        }
                    }
                }
            }
        }
        let identities = (0..functions).map(|_| OnceLock::new()).collect();
        Self { first_nodes, definitions, identities, walked: OnceLock::new(), inline_hosts: OnceLock::new() }
    }

    pub fn node_of(&self, object: usize, function: usize) -> usize {
        self.first_nodes[object] + function
    }

    /// The inverse of [`Self::node_of`].
    pub fn object_and_function(&self, node: usize) -> (usize, usize) {
        let object = self.first_nodes.partition_point(|&first| first <= node) - 1;
        (object, node - self.first_nodes[object])
    }
}

impl Program {
    /// Decodes every body on all cores. Without this, the first question decodes them on one.
    ///
    /// It takes no lock while it works, since a waiting rayon thread runs other jobs, which may ask too.
    pub fn prepare_call_graph(&self) {
        let analysis = self.analysis();
        if analysis.walked.get().is_none() {
            let summaries = (0..analysis.identities.len()).into_par_iter().map(|node| self.summarize(node)).collect();
            _ = analysis.walked.set(self.walk(summaries));
        }
    }

    /// The node that a call from an object reaches, unless it is indirect.
    pub(super) fn node_of_callee(&self, object: usize, callee: Callee) -> Option<usize> {
        match self.target(object, callee)? {
            Target::Node(node) => Some(node),
            Target::Outside(outsider) => {
                Some(self.analysis().identities.len() + self.walked().outsiders.get_index_of(&outsider)?)
            }
        }
    }

    fn walked(&self) -> &Walked {
        let analysis = self.analysis();
        analysis
            .walked
            .get_or_init(|| self.walk((0..analysis.identities.len()).map(|node| self.summarize(node)).collect()))
    }

    /// `summaries` has one for each function, and none for one that does not decode.
    fn walk(&self, summaries: Vec<Option<Summary>>) -> Walked {
        let functions = summaries.len();
        let has_broken_function = summaries.iter().any(Option::is_none);
        let mut outsiders = IndexSet::new();
        let mut nodes = Vec::with_capacity(functions);
        for summary in summaries {
            let body = summary.map(|Summary { body, targets }| {
                let callees = targets.into_iter().map(|target| match target {
                    Target::Node(node) => node,
                    Target::Outside(outsider) => functions + outsiders.insert_full(outsider).0,
                });
                NodeBody { callees: Sites::tally(callees.collect()), ..body }
            });
            nodes.push(Node { body, root: None });
        }
        nodes.resize_with(functions + outsiders.len(), Node::default);
        for object in 0..self.objects.len() {
            self.add_roots(object, &mut nodes);
        }
        let identity = |Outsider { name, is_import }: &Outsider| {
            let name = demangle(name);
            Identity::new(name.as_str().into(), is_import.then_some(&name))
        };
        let outside_identities = outsiders.iter().map(identity).collect();
        Walked { graph: CallGraph::new(nodes), outsiders, outside_identities, has_broken_function }
    }

    fn add_roots(&self, object: usize, nodes: &mut [Node]) {
        let image = &self.objects[object].image;
        let mut add = |address: u64, root: Root| {
            if let Some(node) = self.node_starting_at(object, address) {
                nodes[node].add_root(root);
            }
        };
        for address in image.exports() {
            add(address, Root::Export);
        }
        if let Some(address) = image.entry_point() {
            add(address, Root::Entry);
        }
        image.visit_stored_pointers(|address| add(address, Root::Data));
        // Whoever else uses a weak symbol, such as a template's instance, brings a copy.
        for function in
            image.functions.iter().filter(|function| !image.is_linked && function.binding == Binding::Global)
        {
            add(function.address, Root::Symbol);
        }
    }

    fn summarize(&self, node: usize) -> Option<Summary> {
        let (object, function) = self.function_of(node)?;
        let image = &self.objects[object].image;
        let decoded = contain(|| Decoded::new(image, function)).ok()?.ok()?;
        let callees = callees::of_calls(image, &decoded);
        let mut references = Vec::new();
        for site in self.references_to_functions(object, node, &decoded) {
            if let Place::Function(other) = site.target {
                references.push(other);
            }
        }
        let (mut leaves, mut is_split) = (false, false);
        for (position, inst) in decoded.insts.iter().enumerate() {
            let target = inst.formula.as_constant();
            let other = self.entered_by(object, inst).filter(|&host| host != node);
            is_split |=
                inst.flow == Flow::Jump && target.is_some_and(|target| image.is_in_other_part(function, target));
            let is_tail_call = || decoded.calls.binary_search(&(position as u32)).is_ok();
            leaves |= inst.flow == Flow::Return || inst.flow == Flow::Jump && (other.is_some() || is_tail_call());
        }
        references.sort_unstable();
        references.dedup();
        let ends_in_call = decoded.insts.last().is_some_and(|inst| inst.flow == Flow::Call);
        let traps = ends_in_call || decoded.insts.iter().any(|inst| inst.flow == Flow::Trap);
        let body = NodeBody {
            bytes: function.size,
            references,
            calls_indirectly: callees.contains(&Callee::Unknown),
            is_split,
            always_traps: traps && !leaves,
            ..NodeBody::default()
        };
        Some(Summary { body, targets: callees.into_iter().filter_map(|callee| self.target(object, callee)).collect() })
    }

    pub(super) fn target(&self, object: usize, callee: Callee) -> Option<Target> {
        Some(match callee {
            Callee::Function(function) => Target::Node(self.analysis().node_of(object, function)),
            Callee::Import(symbol) => match self.analysis().definitions.get(symbol) {
                Some(&node) => Target::Node(node),
                None => Target::Outside(Outsider { name: symbol.to_owned(), is_import: true }),
            },
            Callee::Address(address) => {
                let name = self.objects[object].image.describe(address).unwrap_or_else(|| format!("{address:#x}"));
                Target::Outside(Outsider { name, is_import: false })
            }
            Callee::Unknown => return None,
        })
    }

    /// The function that starts at an address of an object, or that another object defines for it.
    pub(super) fn node_starting_at(&self, object: usize, address: u64) -> Option<usize> {
        let image = &self.objects[object].image;
        match image.functions.binary_search_by_key(&address, |function| function.address) {
            Ok(function) => Some(self.analysis().node_of(object, function)),
            Err(_) if image.is_linked => None,
            Err(_) => self.analysis().definitions.get(image.symbol_at(address)?).copied(),
        }
    }

    /// With the position of its object. Nothing for an outsider.
    pub(super) fn function_of(&self, node: usize) -> Option<(usize, &FunctionSymbol)> {
        let first_nodes = &self.analysis().first_nodes;
        let object = first_nodes.partition_point(|&first| first <= node).checked_sub(1)?;
        Some((object, self.objects[object].image.functions.get(node - first_nodes[object])?))
    }
}

impl details::Program for Program {
    fn call_graph(&self) -> &CallGraph {
        &self.walked().graph
    }

    fn contents(&self) -> Contents {
        super::contents::of(self, self.analysis().identities.len())
    }

    fn identity(&self, node: usize) -> &Identity {
        let identities = &self.analysis().identities;
        match self.function_of(node) {
            Some((_, function)) => {
                identities[node].get_or_init(|| Identity::new(demangle(&function.symbols[0]).into(), None))
            }
            None => &self.walked().outside_identities[node - identities.len()],
        }
    }

    fn subprogram(&self, node: usize) -> Option<&Subprogram> {
        let (object, function) = self.function_of(node)?;
        self.objects[object].debug.subprogram_at(function.address)
    }

    fn source_map(&self, node: usize) -> Option<SourceMap<'_>> {
        let (object, _) = self.function_of(node)?;
        Some(SourceMap::new(self.subprogram(node)?, self.lines(object)))
    }

    fn inline_hosts(&self) -> &InlineHosts {
        let analysis = self.analysis();
        analysis.inline_hosts.get_or_init(|| InlineHosts::new(self, analysis.identities.len()))
    }

    fn limit(&self, node: usize) -> Option<Limit> {
        let image = &self.objects[self.function_of(node)?.0].image;
        Some(if image.is_stripped {
            Limit::Stripped
        } else if self.walked().has_broken_function {
            Limit::BrokenFunction
        } else if image.is_linked {
            Limit::HiddenAddresses
        } else {
            Limit::NotLinked
        })
    }
}
