//! What would go with a vertex, or with one reference. Vertices that no root reaches retain only each other.

use petgraph::algo::dominators::simple_fast;
use petgraph::graph::NodeIndex;

use super::{RootVertex, Vertex, are_used};
use crate::code::details::{Root, graph};

/// Its lists are by vertex.
pub(super) struct Retention {
    pub bytes: Vec<u64>,
    pub immediate_dominators: Vec<Option<usize>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Saving {
    pub bytes: u64,
    /// With the functions in the table that seem to be there only for that reference.
    pub at_most_bytes: u64,
}

/// Finds all that some vertices reach.
struct Flood<'a> {
    vertices: &'a [Vertex],
    /// An edge that is not followed.
    cut: Option<Cut>,
    is_reached: Vec<bool>,
    /// Each comes after all that dominate it.
    order: Vec<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Cut {
    user: usize,
    target: usize,
}

impl Retention {
    pub fn new(vertices: &[Vertex], roots: &[RootVertex]) -> Self {
        let mut starts: Vec<usize> = roots.iter().map(|root| root.vertex).collect();
        let mut flood = Flood::new(vertices, None, &starts);
        let is_live = flood.is_reached.clone();
        // The unreached hang from those that nothing refers to, and what is left of them from any.
        let is_used = are_used(vertices);
        for vertex in (0..vertices.len()).filter(|&vertex| !is_used[vertex]).chain(0..vertices.len()) {
            if !flood.is_reached[vertex] {
                starts.push(vertex);
                flood.spread_from(vertex);
            }
        }
        let immediate_dominators = immediate_dominators(vertices, &is_live, &starts);
        let mut bytes: Vec<u64> = vertices.iter().map(|vertex| vertex.bytes).collect();
        for &vertex in flood.order.iter().rev() {
            if let Some(dominator) = immediate_dominators[vertex] {
                bytes[dominator] = bytes[dominator].saturating_add(bytes[vertex]);
            }
        }
        Self { bytes, immediate_dominators }
    }
}

pub(super) fn saving_without(vertices: &[Vertex], roots: &[RootVertex], user: usize, target: usize) -> Saving {
    let is_used = are_used(vertices);
    let (mut all, mut sure) = (Vec::new(), Vec::new());
    for root in roots {
        all.push(root.vertex);
        if root.root != Root::Table || !is_used[root.vertex] {
            sure.push(root.vertex);
        }
    }
    let saved = |starts: &[usize]| {
        let bytes_with = |cut| Flood::new(vertices, cut, starts).bytes();
        bytes_with(None) - bytes_with(Some(Cut { user, target }))
    };
    let bytes = saved(&all);
    Saving { bytes, at_most_bytes: saved(&sure).max(bytes) }
}

impl<'a> Flood<'a> {
    fn new(vertices: &'a [Vertex], cut: Option<Cut>, starts: &[usize]) -> Self {
        let mut flood = Self { vertices, cut, is_reached: vec![false; vertices.len()], order: Vec::new() };
        for &start in starts {
            flood.spread_from(start);
        }
        flood
    }

    fn spread_from(&mut self, start: usize) {
        let mut pending = vec![start];
        while let Some(user) = pending.pop() {
            if std::mem::replace(&mut self.is_reached[user], true) {
                continue;
            }
            self.order.push(user);
            for edge in &self.vertices[user].edges {
                if self.cut != Some(Cut { user, target: edge.target }) {
                    pending.push(edge.target);
                }
            }
        }
    }

    fn bytes(&self) -> u64 {
        self.order.iter().fold(0, |sum, &vertex| sum.saturating_add(self.vertices[vertex].bytes))
    }
}

fn immediate_dominators(vertices: &[Vertex], is_live: &[bool], starts: &[usize]) -> Vec<Option<usize>> {
    let top = vertices.len();
    let mut edges: Vec<(usize, usize)> = starts.iter().map(|&start| (top, start)).collect();
    for (user, vertex) in vertices.iter().enumerate() {
        for edge in vertex.edges.iter().filter(|edge| is_live[edge.target] == is_live[user]) {
            edges.push((user, edge.target));
        }
    }
    let dominators = simple_fast(&graph(top + 1, edges), NodeIndex::new(top));
    let of = |vertex| dominators.immediate_dominator(NodeIndex::new(vertex)).map(NodeIndex::index);
    (0..top).map(|vertex| of(vertex).filter(|&dominator| dominator != top)).collect()
}
