//! The graph of direct calls, from one linear walk of every body.
//!
//! A function has an *effect* if it writes to a memory, table, global or heap object, throws, has an
//! `unreachable`, calls indirectly, or calls an import or a function that has one.

use std::sync::OnceLock;

use petgraph::graph::{DiGraph, NodeIndex};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::ProgramAnalysis;
use crate::code::wasm::count::{Ops, Summary};

/// Its lists are by node.
pub struct CallGraph {
    /// Imports and broken functions have none.
    pub summaries: Vec<Option<Summary>>,
    /// Each with its number of call sites.
    pub callers: Vec<Vec<(usize, u32)>>,
    pub has_effect: Vec<bool>,
    /// For each unit, the global that most of its functions' prologues lower.
    pub frame_globals: Vec<Option<u32>>,
    component_of: Vec<usize>,
    components: Vec<Component>,
}

/// Functions that all reach each other.
#[derive(Default)]
struct Component {
    size: usize,
    ops: Ops,
    /// Whether a trail ends here, at an import or an indirect call.
    ends_trail: bool,
    callees: Vec<usize>,
    total: OnceLock<(Ops, bool)>,
}

impl CallGraph {
    pub fn new(program: &ProgramAnalysis, in_parallel: bool) -> Self {
        let summarize = |node| program.at(node).code().map(Summary::of);
        let nodes = 0..program.nodes.len();
        let summaries: Vec<_> =
            if in_parallel { nodes.into_par_iter().map(summarize).collect() } else { nodes.map(summarize).collect() };

        let mut callers = vec![Vec::new(); summaries.len()];
        for (caller, summary) in summaries.iter().enumerate() {
            for &(index, sites) in summary.iter().flat_map(|summary| &summary.callees) {
                callers[program.at(caller).callee(index).node].push((caller, sites));
            }
        }
        let (component_of, components) = components(&summaries, &callers);
        let frame_globals = program.parts.iter().map(|part| {
            let own = &summaries[part.first_node + part.layout.imports.len()..][..part.unit.bodies.len()];
            commonest(own.iter().flatten().filter_map(|summary| summary.frame_global))
        });
        let frame_globals = frame_globals.collect();
        Self { has_effect: effects(&summaries, &callers), summaries, callers, frame_globals, component_of, components }
    }

    pub fn is_in_cycle(&self, node: usize) -> bool {
        self.components[self.component_of[node]].size > 1
    }

    pub fn ops_from(&self, node: usize) -> (Ops, bool) {
        // With a single callee nothing can be counted twice, so a chain of those needs one search in all.
        let mut chain = Vec::new();
        let mut last = self.component_of[node];
        while let (None, &[only]) = (self.components[last].total.get(), &self.components[last].callees[..]) {
            chain.push(&self.components[std::mem::replace(&mut last, only)]);
        }
        let total = *self.components[last].total.get_or_init(|| self.search_ops(last));
        chain
            .into_iter()
            .rev()
            .fold(total, |total, component| *component.total.get_or_init(|| component.added_to(total)))
    }

    fn search_ops(&self, first: usize) -> (Ops, bool) {
        let mut total = (Ops::default(), true);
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
    fn added_to(&self, (mut ops, is_complete): (Ops, bool)) -> (Ops, bool) {
        ops += self.ops;
        (ops, is_complete && !self.ends_trail)
    }
}

fn effects(summaries: &[Option<Summary>], callers: &[Vec<(usize, u32)>]) -> Vec<bool> {
    let own = |summary: &Option<Summary>| summary.as_ref().is_none_or(|own| own.has_effect || own.calls_indirectly);
    let mut has_effect: Vec<bool> = summaries.iter().map(own).collect();
    let mut pending: Vec<usize> = (0..summaries.len()).filter(|&node| has_effect[node]).collect();
    while let Some(node) = pending.pop() {
        let callers = callers[node].iter().map(|&(caller, _)| caller);
        pending.extend(callers.filter(|&caller| !std::mem::replace(&mut has_effect[caller], true)));
    }
    has_effect
}

fn components(summaries: &[Option<Summary>], callers: &[Vec<(usize, u32)>]) -> (Vec<usize>, Vec<Component>) {
    let calls =
        || (0..callers.len()).flat_map(|callee| callers[callee].iter().map(move |&(caller, _)| (caller, callee)));
    let mut component_of = vec![0; summaries.len()];
    let mut components = Vec::new();
    // petgraph's other algorithm for this recurses.
    for members in petgraph::algo::kosaraju_scc(&graph(summaries.len(), calls())) {
        let mut component = Component { size: members.len(), ..Component::default() };
        for member in members {
            let summary = summaries[member.index()].as_ref();
            component_of[member.index()] = components.len();
            component.ops += summary.map(|summary| summary.ops).unwrap_or_default();
            component.ends_trail |= summary.is_none_or(|summary| summary.calls_indirectly);
        }
        components.push(component);
    }
    let between: FxHashSet<_> = calls().map(|(caller, callee)| (component_of[caller], component_of[callee])).collect();
    for (caller, callee) in between.into_iter().filter(|(caller, callee)| caller != callee) {
        components[caller].callees.push(callee);
    }
    (component_of, components)
}

pub fn graph(nodes: usize, edges: impl IntoIterator<Item = (usize, usize)>) -> DiGraph<(), ()> {
    let mut graph = DiGraph::with_capacity(nodes, 0);
    (0..nodes).for_each(|_| _ = graph.add_node(()));
    graph.extend_with_edges(edges.into_iter().map(|(from, to)| (NodeIndex::new(from), NodeIndex::new(to))));
    graph
}

/// The lowest of those that tie.
fn commonest(globals: impl Iterator<Item = u32>) -> Option<u32> {
    let mut votes: FxHashMap<u32, u32> = FxHashMap::default();
    globals.for_each(|global| *votes.entry(global).or_default() += 1);
    votes.into_iter().max_by_key(|&(global, votes)| (votes, std::cmp::Reverse(global))).map(|(global, _)| global)
}
