//! The blocks of a body, and the edges between them.

use std::ops::Range;

use super::inst::{Flow, Inst};
use crate::code::EdgeKind;

/// A jump inside the body, between two positions among its insts.
#[derive(Clone, Copy, Debug)]
pub struct Branch {
    pub from: u32,
    pub to: u32,
    /// It is an entry of a jump table.
    pub is_case: bool,
}

/// An entry of a jump table that leads into the body. `from` and `to` are positions among its insts.
pub struct TableEntry {
    pub from: u32,
    pub to: u32,
    pub index: u32,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Edge {
    pub to: u32,
    pub from: u32,
    pub kind: EdgeKind,
}

/// Blocks are numbered in the order of the code. No edge leads to a landing pad, since no instruction does.
pub struct Graph {
    /// The first inst of each block, and then the number of insts.
    starts: Vec<u32>,
    /// The block of each inst.
    blocks: Vec<u32>,
    /// Sorted by their target, each once.
    edges: Vec<Edge>,
    /// For each block its first entry in `edges`, and then the number of edges.
    first_edges: Vec<u32>,
    /// Of the tables that are known to belong to one jump, each in its order.
    pub table_entries: Vec<TableEntry>,
}

impl Graph {
    pub fn new(insts: &[Inst], branches: &[Branch]) -> Self {
        const STARTS_BLOCK: u32 = 1;
        let mut blocks = vec![0; insts.len()];
        for branch in branches {
            blocks[branch.to as usize] = STARTS_BLOCK;
        }
        let mut starts = Vec::with_capacity(2 * branches.len() + 2);
        let mut edges = Vec::with_capacity(3 * branches.len());
        for (position, block) in blocks.iter_mut().enumerate() {
            let previous = position.checked_sub(1).map(|previous| &insts[previous]);
            if *block == STARTS_BLOCK || previous.is_none_or(ends_block) {
                let to = starts.len() as u32;
                starts.push(position as u32);
                match previous {
                    Some(last) if !ends_block(last) => edges.push(Edge { to, from: to - 1, kind: EdgeKind::Jump }),
                    Some(last) if last.is_conditional => edges.push(Edge { to, from: to - 1, kind: EdgeKind::False }),
                    _ => {}
                }
            }
            *block = starts.len() as u32 - 1;
        }
        let mut cases = Vec::new();
        for branch in branches {
            let kind = match (branch.is_case, insts[branch.from as usize].is_conditional) {
                (true, _) => EdgeKind::Case,
                (false, true) => EdgeKind::True,
                (false, false) => EdgeKind::Jump,
            };
            let edge = Edge { to: blocks[branch.to as usize], from: blocks[branch.from as usize], kind };
            if branch.is_case { cases.push(edge) } else { edges.push(edge) }
        }
        // Only a table can lead to one block twice.
        cases.sort_unstable();
        cases.dedup();
        edges.append(&mut cases);
        let (edges, first_edges) = by_target(&edges, starts.len());
        starts.push(insts.len() as u32);
        Self { starts, blocks, edges, first_edges, table_entries: Vec::new() }
    }

    pub fn block_count(&self) -> usize {
        self.starts.len() - 1
    }

    /// The positions of a block's insts.
    pub fn insts_of(&self, block: usize) -> Range<usize> {
        self.starts[block] as usize..self.starts[block + 1] as usize
    }

    pub fn block_of(&self, inst: usize) -> usize {
        self.blocks[inst] as usize
    }

    pub fn starts_block(&self, inst: usize) -> bool {
        self.insts_of(self.block_of(inst)).start == inst
    }

    pub fn edges(&self) -> &[Edge] {
        &self.edges
    }

    pub fn edges_to(&self, block: usize) -> &[Edge] {
        &self.edges[self.first_edges[block] as usize..self.first_edges[block + 1] as usize]
    }
}

/// A counting sort. Gives the edges, and for each block the position of its first.
fn by_target(edges: &[Edge], blocks: usize) -> (Vec<Edge>, Vec<u32>) {
    let mut positions = vec![0; blocks + 1];
    for edge in edges {
        positions[edge.to as usize] += 1;
    }
    for block in 0..blocks {
        positions[block + 1] += positions[block];
    }
    // Each position is now the end of its block's edges, and moves back to their start.
    let mut sorted = edges.to_vec();
    for edge in edges.iter().rev() {
        positions[edge.to as usize] -= 1;
        sorted[positions[edge.to as usize] as usize] = *edge;
    }
    (sorted, positions)
}

fn ends_block(inst: &Inst) -> bool {
    matches!(inst.flow, Flow::Jump | Flow::Return | Flow::Trap)
}
