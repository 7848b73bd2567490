//! What a kind of code has found in a program, and how that becomes vertices and edges.

use std::ops::Range;

use super::{Edge, Link, Vertex};
use crate::code::details::Node;
use crate::code::inventory::{Found, Pointer, Section};
use crate::code::{ByteKind, Inventory, Owner, Ownership};

/// Data is known by its offset in the file. The objects of one build count as if they stood one after another.
#[derive(Default)]
pub struct Contents {
    /// By node.
    pub functions: Vec<FunctionContents>,
    /// The parts of the file that hold data.
    pub extents: Vec<Range<u64>>,
    pub variables: Vec<Owner>,
    pub pointers: Vec<StoredPointer>,
    /// Only WebAssembly has one.
    pub table: Vec<TableEntry>,
}

#[derive(Default)]
pub struct FunctionContents {
    /// Where its body starts in the file.
    pub start: Option<u64>,
    pub sites: Vec<Site>,
    pub indirect_calls: Vec<IndirectCall>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// By its node.
    Function(usize),
    Data(u64),
}

/// A call or an address in a body.
#[derive(Clone, Copy)]
pub struct Site {
    pub offset: u32,
    pub link: Link,
    pub target: Place,
}

/// An address in data.
pub struct StoredPointer {
    pub place: u64,
    pub target: Place,
}

pub struct IndirectCall {
    pub offset: u32,
    pub signature: Signature,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Signature {
    pub module: usize,
    pub type_index: u32,
}

pub struct TableEntry {
    pub node: usize,
    pub signature: Option<Signature>,
    /// The sites and the pointers have every place that holds its address. So it would go with them.
    pub has_known_holders: bool,
}

/// The data, cut as the inventory of a linked file cuts it. Each piece is a vertex.
pub(super) struct DataPieces {
    pub first_vertex: usize,
    /// Ascending.
    pieces: Vec<DataPiece>,
    variables: Vec<Owner>,
}

struct DataPiece {
    range: Range<u64>,
    /// A position in `DataPieces::variables`.
    variable: Option<usize>,
}

impl DataPieces {
    /// Takes the extents and the variables out of `contents`.
    pub fn cut(contents: &mut Contents, first_vertex: usize) -> Self {
        let end = contents.extents.iter().map(|extent| extent.end).max().unwrap_or(0);
        let mut found = Found { owners: std::mem::take(&mut contents.variables), ..Found::default() };
        for range in contents.extents.drain(..) {
            found.sections.push(Section { name: String::new(), kind: ByteKind::Data, range });
        }
        let in_code = contents.functions.iter().flat_map(|function| &function.sites).map(|site| site.target);
        for target in in_code.chain(contents.pointers.iter().map(|pointer| pointer.target)) {
            // Only the targets matter for the cuts.
            if let Place::Data(target) = target {
                found.pointers.push(Pointer { place: end, target });
            }
        }
        let inventory = Inventory::new(found, end);
        let (mut pieces, mut start) = (Vec::new(), 0);
        for piece in &inventory.pieces {
            if piece.kind == ByteKind::Data {
                let variable = if let Ownership::Own(owner) = piece.ownership { Some(owner) } else { None };
                pieces.push(DataPiece { range: start..start + piece.bytes, variable });
            }
            start += piece.bytes;
        }
        Self { first_vertex, pieces, variables: inventory.owners }
    }

    pub fn vertex_at(&self, offset: u64) -> Option<usize> {
        let position = self.pieces.partition_point(|piece| piece.range.start <= offset).checked_sub(1)?;
        self.pieces[position].range.contains(&offset).then_some(self.first_vertex + position)
    }

    pub fn variable(&self, vertex: usize) -> Option<&Owner> {
        let piece = &self.pieces[vertex.checked_sub(self.first_vertex)?];
        Some(&self.variables[piece.variable?])
    }

    fn vertex_of(&self, place: Place) -> Option<usize> {
        match place {
            Place::Function(node) => Some(node),
            Place::Data(offset) => self.vertex_at(offset),
        }
    }
}

impl Contents {
    pub(super) fn vertices(&self, nodes: &[Node], data: &DataPieces) -> Vec<Vertex> {
        let mut vertices = Vec::with_capacity(nodes.len() + data.pieces.len());
        for node in nodes {
            vertices.push(Vertex { bytes: node.body.as_ref().map_or(0, |body| body.bytes), edges: Vec::new() });
        }
        for piece in &data.pieces {
            vertices.push(Vertex { bytes: piece.range.end - piece.range.start, edges: Vec::new() });
        }
        let mut add = |user: usize, site: Site| {
            if let Some(target) = data.vertex_of(site.target).filter(|&target| target != user) {
                let calls = u32::from(site.link == Link::Call);
                vertices[user].edges.push(Edge { target, link: site.link, offset: site.offset, calls });
            }
        };
        for (node, function) in self.functions.iter().enumerate() {
            for &site in &function.sites {
                add(node, site);
            }
        }
        for pointer in &self.pointers {
            if let Some(holder) = data.vertex_at(pointer.place) {
                add(holder, Site { offset: 0, link: Link::Reference, target: pointer.target });
            }
        }
        for vertex in &mut vertices {
            merge_edges(&mut vertex.edges);
        }
        vertices
    }
}

/// Leaves one edge for each target. It is the first call if there is any.
fn merge_edges(edges: &mut Vec<Edge>) {
    edges.sort_unstable_by_key(|edge| (edge.target, edge.link, edge.offset));
    edges.dedup_by(|later, first| {
        let is_same = later.target == first.target;
        if is_same {
            first.calls += later.calls;
        }
        is_same
    });
    edges.shrink_to_fit();
}
