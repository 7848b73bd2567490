//! What one linear walk of every body gives: the graph of direct calls, effects and sums of ops.
//!
//! A function has an *effect* if it writes to a memory, table, global or heap object, throws, has an
//! `unreachable`, calls indirectly, or calls an import or a function that has one.

use std::sync::OnceLock;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use super::{ProgramAnalysis, Subject};
use crate::code::details::{CallGraph, Node, NodeBody, Root, Sites};
use crate::code::wasm::count::{Ops, Summary};

/// The result of that walk. `has_effect` is by node.
pub struct Walked {
    pub calls: CallGraph,
    pub has_effect: Vec<bool>,
    /// For each unit, the global that most of its functions' prologues lower.
    pub frame_globals: Vec<Option<u32>>,
    components: Vec<Component>,
}

/// The function's own ops and those of every function that it reaches by direct calls, each once.
#[derive(Clone, Copy, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct OpsWithCallees {
    #[serde(flatten)]
    pub ops: Ops,
    /// False where an indirect call or an import ends a trail.
    pub complete: bool,
}

/// Functions that all reach each other.
#[derive(Default)]
struct Component {
    ops: Ops,
    /// Whether a trail ends here, at an import or an indirect call.
    ends_trail: bool,
    callees: Vec<usize>,
    total: OnceLock<OpsWithCallees>,
}

impl Walked {
    pub fn new(program: &ProgramAnalysis, in_parallel: bool) -> Self {
        let summarize = |node| program.at(node).code().map(Summary::of);
        let nodes = 0..program.nodes.len();
        let summaries: Vec<_> =
            if in_parallel { nodes.into_par_iter().map(summarize).collect() } else { nodes.map(summarize).collect() };

        let mut nodes = Vec::with_capacity(summaries.len());
        for (subject, summary) in program.subjects().zip(&summaries) {
            nodes.push(Node { body: summary.as_ref().map(|summary| node_body(subject, summary)), root: None });
        }
        add_roots(program, &mut nodes);
        let calls = CallGraph::new(nodes);
        let frame_globals = program.parts.iter().map(|part| {
            let own = &summaries[part.first_node + part.layout.imports.len()..][..part.unit.bodies.len()];
            commonest(own.iter().flatten().filter_map(|summary| summary.frame_global))
        });
        let frame_globals = frame_globals.collect();
        let components = components(&summaries, &calls);
        Self { has_effect: effects(&summaries, &calls.callers), calls, frame_globals, components }
    }

    pub fn ops_from(&self, node: usize) -> OpsWithCallees {
        // With a single callee nothing can be counted twice, so a chain of those needs one search in all.
        let mut chain = Vec::new();
        let mut last = self.calls.component_of[node];
        while let (None, &[only]) = (self.components[last].total.get(), &self.components[last].callees[..]) {
            chain.push(&self.components[last]);
            last = only;
        }
        let mut total = *self.components[last].total.get_or_init(|| self.search_ops(last));
        for component in chain.into_iter().rev() {
            total = *component.total.get_or_init(|| component.added_to(total));
        }
        total
    }

    fn search_ops(&self, first: usize) -> OpsWithCallees {
        let mut total = OpsWithCallees { ops: Ops::default(), complete: true };
        let (mut seen, mut pending) = (vec![false; self.components.len()], vec![first]);
        while let Some(next) = pending.pop() {
            let component = &self.components[next];
            total = component.added_to(total);
            pending.extend(component.callees.iter().filter(|&&callee| !std::mem::replace(&mut seen[callee], true)));
        }
        total
    }
}

impl Component {
    fn added_to(&self, mut total: OpsWithCallees) -> OpsWithCallees {
        total.ops += self.ops;
        total.complete &= !self.ends_trail;
        total
    }
}

fn effects(summaries: &[Option<Summary>], callers: &[Vec<Sites>]) -> Vec<bool> {
    let own = |summary: &Option<Summary>| summary.as_ref().is_none_or(|own| own.has_effect || own.calls_indirectly);
    let mut has_effect: Vec<bool> = summaries.iter().map(own).collect();
    let mut pending: Vec<usize> = (0..summaries.len()).filter(|&node| has_effect[node]).collect();
    while let Some(node) = pending.pop() {
        let callers = callers[node].iter().map(|caller| caller.node);
        pending.extend(callers.filter(|&caller| !std::mem::replace(&mut has_effect[caller], true)));
    }
    has_effect
}

fn components(summaries: &[Option<Summary>], calls: &CallGraph) -> Vec<Component> {
    let mut components = Vec::from_iter(calls.component_sizes.iter().map(|_| Component::default()));
    let mut between = FxHashSet::default();
    for (node, summary) in summaries.iter().enumerate() {
        let own = calls.component_of[node];
        let component = &mut components[own];
        component.ops += summary.as_ref().map(|summary| summary.ops).unwrap_or_default();
        component.ends_trail |= summary.as_ref().is_none_or(|summary| summary.calls_indirectly);
        for callee in calls.nodes[node].callees().iter().map(|callee| calls.component_of[callee.node]) {
            if callee != own && between.insert((own, callee)) {
                component.callees.push(callee);
            }
        }
    }
    components
}

fn node_body(subject: Subject, summary: &Summary) -> NodeBody {
    let callee = |&(index, count): &(u32, u32)| Sites { node: subject.callee(index).node, count };
    NodeBody {
        bytes: subject.body().size() as u64,
        callees: summary.callees.iter().map(callee).collect(),
        references: summary.references.iter().map(|&index| subject.callee(index).node).collect(),
        calls_indirectly: summary.calls_indirectly,
        always_traps: summary.always_traps,
        grows_memory: summary.grows_memory,
        is_split: false,
    }
}

/// The exports, an object's global symbols, the start function, and every function that a table or a global holds.
fn add_roots(program: &ProgramAnalysis, nodes: &mut [Node]) {
    for part in &program.parts {
        let mut add =
            |index: u32, root| nodes[program.nodes[part.first_node + index as usize].definition].add_root(root);
        for &index in &part.layout.exports {
            add(index, Root::Export);
        }
        // Whoever else uses a weak symbol, such as a template's instance, brings a copy.
        for symbol in part.layout.symbols.iter().filter(|symbol| !symbol.is_weak) {
            add(symbol.index, Root::Symbol);
        }
        if let Some(index) = part.layout.start {
            add(index, Root::Start);
        }
        for &index in &part.layout.stored {
            add(index, Root::Table);
        }
    }
}

/// The lowest of those that tie.
fn commonest(globals: impl Iterator<Item = u32>) -> Option<u32> {
    let mut votes: FxHashMap<u32, u32> = FxHashMap::default();
    globals.for_each(|global| *votes.entry(global).or_default() += 1);
    votes.into_iter().max_by_key(|&(global, votes)| (votes, std::cmp::Reverse(global))).map(|(global, _)| global)
}
