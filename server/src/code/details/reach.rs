//! Why a function is in its program, and what would go with it.
//!
//! The *roots* are the functions that stay whatever calls them, as those do that a table holds. So an indirect call
//! keeps nothing alive: whatever it might reach stays anyway. A direct call or a reference keeps its target alive.
//!
//! A function *retains* the bodies that no root reaches without it: its subtree in the dominator tree.
//! Functions that no root reaches retain only each other.

use std::collections::VecDeque;
use std::sync::Arc;

use petgraph::algo::dominators::simple_fast;
use petgraph::graph::NodeIndex;
use serde::Serialize;

use super::{Member, Node};

pub struct Reach {
    /// By node.
    pub retained_bytes: Vec<u64>,
    immediate_dominators: Vec<Option<usize>>,
    steps: Vec<Option<Step>>,
}

/// The shortest path from an export, or else from the next kind of root that has one.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct PathFromRoot {
    pub root: Root,
    /// From the root to the function itself. A long path lacks its middle.
    pub functions: Vec<Arc<str>>,
    pub length: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Root {
    Export,
    Symbol,
    Start,
    Entry,
    Table,
    Data,
}

/// How the search first came to a function.
#[derive(Clone, Copy)]
struct Step {
    /// Nothing for one that no root reaches.
    root: Option<Root>,
    first: usize,
    previous: Option<usize>,
    length: usize,
}

/// Keeps the paths of all functions together linear in their number.
const LONGEST_PATH_SHOWN: usize = 64;

impl Reach {
    pub fn new(nodes: &[Node]) -> Self {
        let successors: Vec<Vec<usize>> = nodes.iter().map(kept_alive).collect();
        let mut search = Search { successors: &successors, steps: vec![None; successors.len()], order: Vec::new() };
        let mut roots = Vec::new();
        for kind in Root::ALL {
            let first = roots.len();
            roots.extend((0..nodes.len()).filter(|&node| nodes[node].root == Some(kind)));
            search.run(&roots[first..], Some(kind));
        }
        // The unreached hang from those that nothing refers to, and what is left of them from any.
        let mut is_referred_to = vec![false; successors.len()];
        successors.iter().flatten().for_each(|&node| is_referred_to[node] = true);
        for node in (0..successors.len()).filter(|&node| !is_referred_to[node]).chain(0..successors.len()) {
            if search.steps[node].is_none() {
                roots.push(node);
                search.run(&[node], None);
            }
        }
        let immediate_dominators = immediate_dominators(&search, &roots);
        let sizes = nodes.iter().map(|node| node.body.as_ref().map_or(0, |body| body.bytes));
        let mut retained_bytes: Vec<u64> = sizes.collect();
        // Any search meets a function after all that dominate it.
        for &node in search.order.iter().rev() {
            if let Some(dominator) = immediate_dominators[node] {
                retained_bytes[dominator] += retained_bytes[node];
            }
        }
        Self { retained_bytes, immediate_dominators, steps: search.steps }
    }

    /// The other functions that retain it.
    pub fn dominators(&self, node: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(self.immediate_dominators[node], |&node| self.immediate_dominators[node])
    }

    pub fn path_to(&self, member: Member) -> Option<PathFromRoot> {
        let last = self.steps[member.node]?;
        let backward = std::iter::successors(Some(member.node), |&node| self.steps[node]?.previous);
        let mut nodes: Vec<usize> = backward.take(LONGEST_PATH_SHOWN).collect();
        *nodes.last_mut()? = last.first;
        let functions = nodes.into_iter().rev().map(|node| Arc::clone(member.other(node).name())).collect();
        Some(PathFromRoot { root: last.root?, functions, length: last.length })
    }
}

impl Root {
    const ALL: [Self; 6] = [Self::Export, Self::Symbol, Self::Start, Self::Entry, Self::Table, Self::Data];

    pub fn phrase(self) -> &'static str {
        match self {
            Self::Export => "an export",
            Self::Symbol => "a global symbol",
            Self::Start => "the start function",
            Self::Entry => "the entry point",
            Self::Table => "a table",
            Self::Data => "a pointer in data",
        }
    }
}

fn kept_alive(node: &Node) -> Vec<usize> {
    let references = node.body.iter().flat_map(|body| &body.references).copied();
    node.callees().iter().map(|callee| callee.node).chain(references).collect()
}

/// Breadth first, so each path is a shortest one.
struct Search<'s> {
    successors: &'s [Vec<usize>],
    steps: Vec<Option<Step>>,
    order: Vec<usize>,
}

impl Search<'_> {
    fn run(&mut self, roots: &[usize], root: Option<Root>) {
        let mut queue: VecDeque<_> =
            roots.iter().map(|&first| (first, Step { root, first, previous: None, length: 1 })).collect();
        while let Some((node, step)) = queue.pop_front() {
            if self.steps[node].is_none() {
                self.steps[node] = Some(step);
                self.order.push(node);
                let next = Step { previous: Some(node), length: step.length + 1, ..step };
                queue.extend(self.successors[node].iter().map(|&successor| (successor, next)));
            }
        }
    }

    fn is_live(&self, node: usize) -> bool {
        self.steps[node].is_some_and(|step| step.root.is_some())
    }
}

fn immediate_dominators(search: &Search, roots: &[usize]) -> Vec<Option<usize>> {
    let top = search.successors.len();
    let edges = (0..top).flat_map(|from| search.successors[from].iter().map(move |&to| (from, to)));
    let edges = edges.filter(|&(from, to)| search.is_live(from) == search.is_live(to));
    let graph = super::graph(top + 1, edges.chain(roots.iter().map(|&root| (top, root))));
    let dominators = simple_fast(&graph, NodeIndex::new(top));
    let of = |node| dominators.immediate_dominator(NodeIndex::new(node)).map(NodeIndex::index);
    (0..top).map(|node| of(node).filter(|&dominator| dominator != top)).collect()
}
