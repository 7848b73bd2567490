//! The graph of direct calls between the functions of one program.

use std::sync::OnceLock;

use petgraph::graph::{DiGraph, NodeIndex};
use rustc_hash::FxHashSet;

use super::reach::{Reach, Root};
use crate::code::references::References;

/// Its lists are by *node*, which numbers the functions of the program, imports included.
pub struct CallGraph {
    pub nodes: Vec<Node>,
    pub callers: Vec<Vec<Sites>>,
    /// The number of each node's strongly connected component: the functions that all reach each other.
    pub component_of: Vec<usize>,
    pub component_sizes: Vec<usize>,
    reach: OnceLock<Reach>,
    pub(super) references: OnceLock<References>,
}

#[derive(Default)]
pub struct Node {
    /// Imports and broken functions have none.
    pub body: Option<NodeBody>,
    /// Why it stays in the program whatever calls it, if it does.
    pub root: Option<Root>,
}

#[derive(Default)]
pub struct NodeBody {
    pub bytes: u64,
    pub callees: Vec<Sites>,
    /// The nodes that it keeps alive without calling them.
    pub references: Vec<usize>,
    pub calls_indirectly: bool,
    /// It can end only in a trap, or in a call that does not return.
    pub always_traps: bool,
    pub grows_memory: bool,
    /// It jumps into another part of the same function, which may make more calls.
    pub is_split: bool,
}

/// The calls to or from one function.
#[derive(Clone, Copy)]
pub struct Sites {
    pub node: usize,
    pub count: u32,
}

/// Why a function's callers, and what reaches it, are not all known.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Limit {
    Standalone,
    BrokenFunction,
    Stripped,
    NotLinked,
    /// It is linked machine code, which does not say which of its numbers are addresses.
    HiddenAddresses,
}

impl CallGraph {
    pub fn new(nodes: Vec<Node>) -> Self {
        let mut callers = vec![Vec::new(); nodes.len()];
        let mut edges = Vec::new();
        for (caller, node) in nodes.iter().enumerate() {
            for callee in node.callees() {
                callers[callee.node].push(Sites { node: caller, count: callee.count });
                edges.push((caller, callee.node));
            }
        }
        let mut component_of = vec![0; nodes.len()];
        let mut component_sizes = Vec::new();
        // petgraph's other algorithm for this recurses.
        for members in petgraph::algo::kosaraju_scc(&graph(nodes.len(), edges)) {
            for member in &members {
                component_of[member.index()] = component_sizes.len();
            }
            component_sizes.push(members.len());
        }
        Self { nodes, callers, component_of, component_sizes, reach: OnceLock::new(), references: OnceLock::new() }
    }

    /// These nodes and all that they call, at any depth.
    pub fn with_callees(&self, nodes: &[usize]) -> FxHashSet<usize> {
        let (mut found, mut pending) = (FxHashSet::default(), nodes.to_vec());
        while let Some(node) = pending.pop() {
            if found.insert(node) {
                pending.extend(self.nodes[node].callees().iter().map(|callee| callee.node));
            }
        }
        found
    }

    pub(super) fn is_in_cycle(&self, node: usize) -> bool {
        self.component_sizes[self.component_of[node]] > 1
    }

    pub(super) fn reach(&self) -> &Reach {
        self.reach.get_or_init(|| Reach::new(&self.nodes))
    }
}

impl Node {
    pub fn callees(&self) -> &[Sites] {
        self.body.as_ref().map_or(&[], |body| &body.callees)
    }

    /// Of a function's reasons to stay, the first in the order of [`Root`] is the one that is shown.
    pub fn add_root(&mut self, root: Root) {
        self.root = Some(self.root.map_or(root, |known| known.min(root)));
    }

    pub(super) fn is_leaf(&self) -> bool {
        self.body.as_ref().is_some_and(|body| body.callees.is_empty() && !body.calls_indirectly && !body.is_split)
    }
}

impl Sites {
    /// `callees` has a node for each call.
    pub fn tally(mut callees: Vec<usize>) -> Vec<Self> {
        callees.sort_unstable();
        callees
            .chunk_by(|one, other| one == other)
            .map(|calls| Self { node: calls[0], count: calls.len() as u32 })
            .collect()
    }
}

impl Limit {
    pub(super) fn reason(self) -> &'static str {
        match self {
            Self::Standalone => "it has no body in the real build",
            Self::BrokenFunction => "a function with an error may make more calls",
            Self::Stripped => "the file is stripped, so most of its functions are not known",
            Self::HiddenAddresses => {
                "machine code can hide a function's address, and then that function may stay although it counts as retained"
            }
            Self::NotLinked => "only what was compiled with it was searched, since nothing is linked",
        }
    }

    /// Whether retained sizes can be told all the same.
    pub(super) fn allows_retained_bytes(self) -> bool {
        !matches!(self, Self::Standalone | Self::BrokenFunction | Self::Stripped)
    }
}

pub fn graph(nodes: usize, edges: impl IntoIterator<Item = (usize, usize)>) -> DiGraph<(), ()> {
    let mut graph = DiGraph::with_capacity(nodes, 0);
    for _ in 0..nodes {
        graph.add_node(());
    }
    graph.extend_with_edges(edges.into_iter().map(|(from, to)| (NodeIndex::new(from), NodeIndex::new(to))));
    graph
}
