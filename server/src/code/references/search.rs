//! The shortest chain from a root to each vertex.
//!
//! A chain of calls and references from an export or the entry is best. Next comes one that guesses where an
//! indirect call leads. Only then does a chain start in a table, or at data that nothing is seen to refer to.

use rustc_hash::FxHashMap;

use super::{Arrival, Contents, Edge, Link, RootVertex, Signature, Vertex};
use crate::code::details::Root;

/// Breadth first, so each chain is a shortest one.
struct Search<'a> {
    vertices: &'a [Vertex],
    arrivals: Vec<Arrival>,
    /// The vertices that were reached, in that order.
    order: Vec<usize>,
    /// How many of them have had their edges followed.
    followed: usize,
}

pub(super) fn shortest_chains(vertices: &[Vertex], roots: &[RootVertex], contents: &Contents) -> Vec<Arrival> {
    let arrivals = vec![Arrival::Unreached; vertices.len()];
    let mut search = Search { vertices, arrivals, order: Vec::new(), followed: 0 };
    let (outer, inner) = roots.split_at(roots.partition_point(|root| root.root < Root::Table));
    search.start_from(outer);
    search.follow_indirect_calls(contents);
    for of_one_kind in inner.chunk_by(|one, other| one.root == other.root) {
        search.start_from(of_one_kind);
    }
    search.arrivals
}

impl Search<'_> {
    fn start_from(&mut self, roots: &[RootVertex]) {
        for root in roots {
            self.arrive(root.vertex, Arrival::Root(root.root));
        }
        self.follow_edges();
    }

    fn follow_edges(&mut self) {
        while let Some(&vertex) = self.order.get(self.followed) {
            self.followed += 1;
            for &edge in &self.vertices[vertex].edges {
                self.arrive(edge.target, Arrival::From { vertex, edge });
            }
        }
    }

    /// The first indirect call with a signature leads to all the entries of the table that have it.
    fn follow_indirect_calls(&mut self, contents: &Contents) {
        let mut waiting: FxHashMap<Signature, Vec<usize>> = FxHashMap::default();
        for entry in contents.table.iter().filter(|entry| !entry.has_known_holders) {
            if let Some(signature) = entry.signature {
                waiting.entry(signature).or_default().push(entry.node);
            }
        }
        let mut position = 0;
        while let Some(&vertex) = self.order.get(position) {
            position += 1;
            for call in contents.functions.get(vertex).into_iter().flat_map(|function| &function.indirect_calls) {
                for target in waiting.remove(&call.signature).unwrap_or_default() {
                    let edge = Edge { target, link: Link::IndirectCall, offset: call.offset, calls: 1 };
                    self.arrive(target, Arrival::From { vertex, edge });
                }
            }
            self.follow_edges();
        }
    }

    fn arrive(&mut self, vertex: usize, arrival: Arrival) {
        if self.arrivals[vertex] == Arrival::Unreached {
            self.arrivals[vertex] = arrival;
            self.order.push(vertex);
        }
    }
}
