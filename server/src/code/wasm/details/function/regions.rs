//! The data flow of blocks and extended blocks, after libFirm.
//!
//! A *node* is an inst. A data-flow *edge* is one use of a value, by an inst, a terminator or a branch's
//! argument. It is *inner* if the value is defined in the same region; else it leads *out* of the one
//! and *in* to the other. A *phi* is a parameter of any block but the entry.
//!
//! An *extended block* is a path: a block joins its only predecessor if it is that one's first successor
//! and the branch has at most two ways.

use super::flow::Flow;
use super::loops::Loops;
use crate::code::wasm::ssa::Terminator;

#[derive(Clone, Copy, Default)]
pub struct Region {
    pub first_block: u32,
    pub blocks: u32,
    pub nodes: u32,
    pub inner_edges: u32,
    pub edges_in: u32,
    pub edges_out: u32,
    pub phis: u32,
    /// That of its first block.
    pub loop_depth: u32,
}

impl Region {
    pub const COLUMNS: [&str; 6] = ["nodes", "inner_edges", "edges_in", "edges_out", "phis", "loop_depth"];

    /// In the order of [`Self::COLUMNS`].
    pub fn cells(&self) -> [u32; 6] {
        [self.nodes, self.inner_edges, self.edges_in, self.edges_out, self.phis, self.loop_depth]
    }
}

/// Each block on its own, and the extended blocks.
pub fn regions(flow: &Flow, loops: &Loops) -> (Vec<Region>, Vec<Region>) {
    let blocks = &flow.function.blocks;
    let (mut single, mut extended) = (Vec::with_capacity(blocks.len()), Vec::<Region>::with_capacity(blocks.len()));
    let mut owners = Vec::with_capacity(blocks.len());
    for (id, block) in blocks.iter().enumerate() {
        let (nodes, phis) = (block.insts().count() as u32, if id == 0 { 0 } else { block.params.len() as u32 });
        let loop_depth = loops.depth(id);
        let region = Region { first_block: id as u32, blocks: 1, nodes, phis, loop_depth, ..Region::default() };
        single.push(region);
        if let Some(owner) = extends(flow, id).map(|predecessor| owners[predecessor]) {
            let path: &mut Region = &mut extended[owner];
            (path.blocks, path.nodes, path.phis) = (path.blocks + 1, path.nodes + nodes, path.phis + phis);
            owners.push(owner);
        } else {
            owners.push(extended.len());
            extended.push(region);
        }
    }
    for (id, block) in blocks.iter().enumerate() {
        block.visit_uses(|value| {
            let from = flow.block_of(value);
            add_edge(&mut single, from, id);
            add_edge(&mut extended, owners[from], owners[id]);
        });
    }
    (single, extended)
}

/// How many blocks are left once each that is only ever jumped to from one block is merged into that.
pub fn merged_blocks(flow: &Flow) -> u64 {
    let blocks = &flow.function.blocks;
    let continues =
        |id: usize| extends(flow, id).is_some_and(|from| matches!(blocks[from].terminator, Terminator::Br(_)));
    (0..blocks.len()).filter(|&id| !continues(id)).count() as u64
}

fn extends(flow: &Flow, block: usize) -> Option<usize> {
    let &[predecessor] = &flow.predecessors[block] else { return None };
    let mut ways = flow.function.blocks[predecessor as usize].terminator.edges();
    (ways.next()?.block.index() == block && ways.nth(1).is_none()).then_some(predecessor as usize)
}

fn add_edge(regions: &mut [Region], from: usize, to: usize) {
    if from == to {
        regions[to].inner_edges += 1;
    } else {
        regions[from].edges_out += 1;
        regions[to].edges_in += 1;
    }
}
