//! Why each function and each piece of data is in its program, and what would go with it.
//!
//! A kind of code says what it has found as [`Contents`]. From those, this module makes a graph whose *vertices*
//! are the nodes of the call graph and then the pieces of data. A call, or an address in code or in data, is an edge.
//!
//! The *roots* stay whatever refers to them: the exports, the entry, the data that nothing is seen to refer to, and
//! the functions that stand in a table for a reason that cannot be seen. So an indirect call keeps nothing alive.
//! Whatever it might reach is a root, or is kept by the code or the data that holds its address.
//!
//! A vertex *retains* what no root reaches without it: its subtree in the dominator tree.

mod contents;
mod retention;
mod search;
#[cfg(test)]
mod tests;

pub use contents::{Contents, FunctionContents, IndirectCall, Place, Signature, Site, StoredPointer, TableEntry};
pub use retention::Saving;

use serde::Serialize;

use self::contents::DataPieces;
use self::retention::Retention;
use super::details::{Node, Root};
use super::{ByteKind, Owner};

pub struct References {
    vertices: Vec<Vertex>,
    roots: Vec<RootVertex>,
    /// By vertex.
    arrivals: Vec<Arrival>,
    retention: Retention,
    /// Where each function starts in its file, ascending.
    function_starts: Vec<FunctionStart>,
    data: DataPieces,
}

#[derive(Default)]
struct Vertex {
    bytes: u64,
    /// One for each target.
    edges: Vec<Edge>,
}

#[derive(Clone, Copy)]
struct RootVertex {
    vertex: usize,
    root: Root,
}

struct FunctionStart {
    offset: u64,
    node: usize,
}

/// All the references from one vertex to another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Edge {
    pub target: usize,
    pub link: Link,
    /// Where the first of them stands in its function's body. It is 0 in data.
    pub offset: u32,
    /// How many of them are calls.
    pub calls: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Link {
    Call,
    /// Code or data holds the address.
    Reference,
    /// A call through the table, with the signature of the target. It may never reach the target.
    IndirectCall,
}

/// How the shortest chain from a root comes to a vertex.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arrival {
    Root(Root),
    From { vertex: usize, edge: Edge },
    Unreached,
}

impl References {
    pub fn new(nodes: &[Node], mut contents: Contents) -> Self {
        let data = DataPieces::cut(&mut contents, nodes.len());
        let vertices = contents.vertices(nodes, &data);
        let mut function_starts = Vec::new();
        for (node, function) in contents.functions.iter().enumerate() {
            function_starts.extend(function.start.map(|offset| FunctionStart { offset, node }));
        }
        function_starts.sort_by_key(|start| start.offset);
        let roots = roots(nodes, &contents.table, &vertices);
        let arrivals = search::shortest_chains(&vertices, &roots, &contents);
        let retention = Retention::new(&vertices, &roots);
        Self { vertices, roots, arrivals, retention, function_starts, data }
    }

    pub fn vertex_count(&self) -> usize {
        self.vertices.len()
    }

    pub fn is_function(&self, vertex: usize) -> bool {
        vertex < self.data.first_vertex
    }

    /// Nothing for a function, or for data without a name.
    pub fn variable(&self, vertex: usize) -> Option<&Owner> {
        self.data.variable(vertex)
    }

    /// `owner` is from the inventory of the same linked file.
    pub fn vertex_of(&self, owner: &Owner) -> Option<usize> {
        if owner.kind != ByteKind::Code {
            return self.data.vertex_at(owner.range.start);
        }
        let position = self.function_starts.binary_search_by_key(&owner.range.start, |start| start.offset).ok()?;
        Some(self.function_starts[position].node)
    }

    pub fn bytes(&self, vertex: usize) -> u64 {
        self.vertices[vertex].bytes
    }

    /// Its own bytes included.
    pub fn retained_bytes(&self, vertex: usize) -> u64 {
        self.retention.bytes[vertex]
    }

    /// The other vertices that retain it.
    pub fn dominators(&self, vertex: usize) -> impl Iterator<Item = usize> {
        let immediate = &self.retention.immediate_dominators;
        std::iter::successors(immediate[vertex], |&vertex| immediate[vertex])
    }

    pub fn arrival(&self, vertex: usize) -> Arrival {
        self.arrivals[vertex]
    }

    /// The vertices that call it or hold its address.
    pub fn users_of(&self, target: usize) -> Vec<usize> {
        let uses_it = |&vertex: &usize| self.vertices[vertex].edges.iter().any(|edge| edge.target == target);
        (0..self.vertices.len()).filter(uses_it).collect()
    }

    /// What would go if one vertex no longer referred to another.
    pub fn saving_without(&self, user: usize, target: usize) -> Saving {
        retention::saving_without(&self.vertices, &self.roots, user, target)
    }
}

impl Link {
    pub fn phrase(self) -> &'static str {
        match self {
            Self::Call => "calls",
            Self::Reference => "refers to",
            Self::IndirectCall => "may call",
        }
    }

    pub fn is_certain(self) -> bool {
        self != Self::IndirectCall
    }
}

/// In the order of [`Root`].
fn roots(nodes: &[Node], table: &[TableEntry], vertices: &[Vertex]) -> Vec<RootVertex> {
    let mut roots = Vec::new();
    for (vertex, node) in nodes.iter().enumerate() {
        // The call graph knows no data, so it takes every function in a table or in data for a root.
        if let Some(root) = node.root.filter(|root| !matches!(root, Root::Table | Root::Data)) {
            roots.push(RootVertex { vertex, root });
        }
    }
    for entry in table.iter().filter(|entry| !entry.has_known_holders) {
        roots.push(RootVertex { vertex: entry.node, root: Root::Table });
    }
    let is_used = are_used(vertices);
    for vertex in (nodes.len()..vertices.len()).filter(|&vertex| !is_used[vertex]) {
        roots.push(RootVertex { vertex, root: Root::Data });
    }
    roots.sort_by_key(|root| root.root);
    roots
}

/// By vertex, whether any edge leads to it.
fn are_used(vertices: &[Vertex]) -> Vec<bool> {
    let mut is_used = vec![false; vertices.len()];
    for edge in vertices.iter().flat_map(|vertex| &vertex.edges) {
        is_used[edge.target] = true;
    }
    is_used
}
