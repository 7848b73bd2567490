//! The ways that control can really take through one body.
//!
//! A compiler puts unrelated code right after a call that does not return. The blocks have an edge there all the
//! same, since a call does not end a block. Following it would find loops and frames that do not exist.

use petgraph::algo::dominators::simple_fast;
use petgraph::graph::NodeIndex;

use crate::code::Code;
use crate::code::details::{Member, graph};
use crate::code::machine::decoded::Decoded;
use crate::code::machine::inst::Flow;
use crate::code::machine::{ProgramBody, callees};

pub struct Control<'p> {
    pub decoded: Decoded,
    /// One for each of `decoded.calls`, and `None` for an indirect one.
    pub callees: Vec<Option<Member<'p>>>,
    /// For each block, the position after the last inst that control reaches from its start.
    pub ends: Vec<usize>,
    /// By block, each once.
    pub successors: Vec<Vec<usize>>,
    /// For each block, whether control gets to its end.
    runs_through: Vec<bool>,
}

impl<'p> Control<'p> {
    pub fn of(body: &'p ProgramBody) -> Self {
        let (decoded, member) = (body.decode(), body.member());
        let mut callees = Vec::new();
        for callee in callees::of_calls(body.image(), &decoded) {
            callees.push(body.program.node_of_callee(body.object, callee).map(|node| member.other(node)));
        }
        let blocks = decoded.graph.block_count();
        let mut ends: Vec<usize> = (0..blocks).map(|block| decoded.graph.insts_of(block).end).collect();
        let mut runs_through = vec![true; blocks];
        for (&position, callee) in decoded.calls.iter().zip(&callees).rev() {
            let (position, inst) = (position as usize, &decoded.insts[position as usize]);
            if inst.flow == Flow::Call && !inst.is_conditional && callee.is_some_and(Member::never_returns) {
                let block = decoded.graph.block_of(position);
                (ends[block], runs_through[block]) = (position + 1, false);
            }
        }
        let mut successors = vec![Vec::new(); blocks];
        for edge in decoded.graph.edges().iter().filter(|edge| runs_through[edge.from as usize]) {
            successors[edge.from as usize].push(edge.to as usize);
        }
        successors.iter_mut().for_each(Vec::dedup);
        Self { decoded, callees, ends, successors, runs_through }
    }

    /// Whom the inst at a position calls directly.
    pub fn callee_at(&self, position: usize) -> Option<Member<'p>> {
        self.callees[self.decoded.calls.binary_search(&(position as u32)).ok()?]
    }

    /// Whether every call lies on every path to a return or a tail call.
    pub fn calls_dominate_exit(&self) -> bool {
        let Decoded { insts, calls, graph: blocks } = &self.decoded;
        let exit = blocks.block_count();
        let mut edges = Vec::new();
        for (block, successors) in self.successors.iter().enumerate() {
            edges.extend(successors.iter().map(|&successor| (block, successor)));
            let last = self.ends[block] - 1;
            let is_tail_call = insts[last].flow == Flow::Jump && calls.binary_search(&(last as u32)).is_ok();
            if self.runs_through[block] && (insts[last].flow == Flow::Return || is_tail_call) {
                edges.push((block, exit));
            }
        }
        let dominators = simple_fast(&graph(exit + 1, edges), NodeIndex::new(0));
        let mut dominates_exit = vec![false; exit + 1];
        for block in dominators.dominators(NodeIndex::new(exit)).into_iter().flatten() {
            dominates_exit[block.index()] = true;
        }
        calls.iter().all(|&call| dominates_exit[blocks.block_of(call as usize)] && !insts[call as usize].is_conditional)
    }
}
