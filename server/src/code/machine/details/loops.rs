//! The loops of machine code, which may have several ways in.
//!
//! A loop is a largest set of blocks that all lead to each other. Its *entries* are the blocks that control reaches
//! from outside it. Without the edges back to its entries, the same rule finds the loops inside it. Where a loop
//! has one entry, this gives the natural loop, as on WebAssembly.

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use super::control::Control;
use crate::code::Cost;
use crate::code::details::graph;

/// Each level walks the blocks again, so this keeps the work linear.
const DEEPEST: u32 = 64;

pub struct Loops {
    /// By block, and 0 outside any loop.
    pub depths: Vec<u32>,
    all: Vec<Found>,
    back_edges: FxHashSet<(usize, usize)>,
}

struct Found {
    /// Ascending, as `entries` are.
    blocks: Vec<usize>,
    entries: Vec<usize>,
    depth: u32,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(rename = "MachineLoop"))]
pub struct Loop {
    /// The first of its entries.
    pub header: usize,
    /// 1 for an outermost loop.
    pub depth: u32,
    /// Control can enter it at several blocks.
    pub irreducible: bool,
    /// This and the counts below take in the loops inside it.
    pub blocks: u64,
    #[serde(flatten)]
    pub cost: Cost,
}

impl Loops {
    pub fn find(control: &Control) -> Self {
        Self::of_successors(&control.successors)
    }

    /// For any graph of blocks whose entry comes first.
    pub fn of_successors(successors: &[Vec<usize>]) -> Self {
        let mut predecessors = vec![Vec::new(); successors.len()];
        for (from, targets) in successors.iter().enumerate() {
            for &to in targets {
                predecessors[to].push(from);
            }
        }
        let mut loops = Self { depths: vec![0; successors.len()], all: Vec::new(), back_edges: FxHashSet::default() };
        let mut pending = loops.cycles_among(&Vec::from_iter(0..successors.len()), successors);
        while let Some(blocks) = pending.pop() {
            let is_inside = |block: &usize| blocks.binary_search(block).is_ok();
            let is_entry = |&block: &usize| block == 0 || !predecessors[block].iter().all(is_inside);
            let mut entries: Vec<usize> = blocks.iter().copied().filter(is_entry).collect();
            // Only an exception leads here.
            if entries.is_empty() {
                entries.push(blocks[0]);
            }
            for &entry in &entries {
                for from in predecessors[entry].iter().copied().filter(is_inside) {
                    loops.back_edges.insert((from, entry));
                }
            }
            for &block in &blocks {
                loops.depths[block] += 1;
            }
            let depth = loops.depths[blocks[0]];
            if depth < DEEPEST {
                pending.extend(loops.cycles_among(&blocks, successors));
            }
            loops.all.push(Found { blocks, entries, depth });
        }
        loops
    }

    pub fn leads_back(&self, from: usize, to: usize) -> bool {
        self.back_edges.contains(&(from, to))
    }

    /// The blocks, ascending, of each loop that has no other inside it.
    pub fn innermost(&self) -> Vec<&[usize]> {
        let is_innermost = |found: &&Found| found.blocks.iter().all(|&block| self.depths[block] == found.depth);
        self.all.iter().filter(is_innermost).map(|found| &found.blocks[..]).collect()
    }

    /// Each comes after those around it.
    pub fn with_costs(self, control: &Control) -> Vec<Loop> {
        if self.all.is_empty() {
            return Vec::new();
        }
        let decoded = &control.decoded;
        let mut costs = vec![Cost::default(); self.depths.len()];
        for (position, is_address_op) in decoded.address_ops().into_iter().enumerate() {
            let is_call = decoded.calls.binary_search(&(position as u32)).is_ok();
            let cost = &mut costs[decoded.graph.block_of(position)];
            *cost = cost.plus(Cost { insts: 1, calls: is_call.into(), address_ops: is_address_op.into() });
        }
        let describe = |Found { blocks, entries, depth }: Found| Loop {
            header: entries[0],
            depth,
            irreducible: entries.len() > 1,
            blocks: blocks.len() as u64,
            cost: blocks.iter().fold(Cost::default(), |sum, &block| sum.plus(costs[block])),
        };
        self.all.into_iter().map(describe).collect()
    }

    /// The sets of `blocks` that lead to each other without the back edges found so far. The last in the code comes first.
    fn cycles_among(&self, blocks: &[usize], successors: &[Vec<usize>]) -> Vec<Vec<usize>> {
        let positions: FxHashMap<usize, usize> =
            blocks.iter().enumerate().map(|(position, &block)| (block, position)).collect();
        let mut edges = Vec::new();
        for (position, &from) in blocks.iter().enumerate() {
            let onward = successors[from].iter().filter(|&&to| !self.leads_back(from, to));
            edges.extend(onward.filter_map(|to| Some((position, *positions.get(to)?))));
        }
        let graph = graph(blocks.len(), edges);
        let mut cycles = Vec::new();
        for members in petgraph::algo::kosaraju_scc(&graph) {
            if members.len() > 1 || graph.contains_edge(members[0], members[0]) {
                let mut cycle: Vec<usize> = members.iter().map(|member| blocks[member.index()]).collect();
                cycle.sort_unstable();
                cycles.push(cycle);
            }
        }
        cycles.sort_unstable_by(|one, other| other.cmp(one));
        cycles
    }
}
