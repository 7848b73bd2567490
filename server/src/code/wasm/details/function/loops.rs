//! Natural loops: a header, and the blocks that lead back to it without passing it.
//!
//! Structured control flow is reducible, so every cycle is one. A `loop` that nothing branches to is none.

use super::flow::Flow;

pub struct Loops {
    /// In the order of their headers, so each comes after those around it.
    pub all: Vec<Loop>,
    innermost: Vec<Option<u32>>,
}

pub struct Loop {
    pub header: usize,
    pub parent: Option<usize>,
    /// 1 for an outermost loop.
    pub depth: u32,
    /// Its number in a preorder of the nesting, and how many loops it holds, itself included.
    preorder: u32,
    size: u32,
}

impl Loops {
    pub fn find(flow: &Flow) -> Self {
        let blocks = flow.function.blocks.len();
        let is_header = |&block: &usize| flow.is_loop_header(block);
        let new = |header| Loop { header, parent: None, depth: 1, preorder: 0, size: 1 };
        let mut loops = Self { all: (0..blocks).filter(is_header).map(new).collect(), innermost: vec![None; blocks] };
        loops.gather_blocks(flow);

        let mut next_free = vec![0; loops.all.len()];
        let mut next_outermost = 0;
        for id in 0..loops.all.len() {
            let Loop { parent, size, .. } = loops.all[id];
            let next = parent.map_or(&mut next_outermost, |parent| &mut next_free[parent]);
            loops.all[id].preorder = std::mem::replace(next, *next + size);
            loops.all[id].depth += parent.map_or(0, |parent| loops.all[parent].depth);
            next_free[id] = loops.all[id].preorder + 1;
        }
        loops
    }

    pub fn innermost(&self, block: usize) -> Option<usize> {
        self.innermost[block].map(|id| id as usize)
    }

    pub fn depth(&self, block: usize) -> u32 {
        self.innermost(block).map_or(0, |id| self.all[id].depth)
    }

    pub fn contains(&self, id: usize, block: usize) -> bool {
        let Loop { preorder, size, .. } = self.all[id];
        self.innermost(block).is_some_and(|inner| (preorder..preorder + size).contains(&self.all[inner].preorder))
    }

    /// Inner loops go first, and an outer one steps over each of them, so a block is visited once.
    fn gather_blocks(&mut self, flow: &Flow) {
        let mut outermost: Vec<usize> = (0..self.all.len()).collect();
        let mut pending = Vec::new();
        for id in (0..self.all.len()).rev() {
            let header = self.all[id].header;
            self.innermost[header] = Some(id as u32);
            pending.extend(flow.predecessors[header].iter().filter(|&&from| from as usize > header));
            while let Some(block) = pending.pop().map(|block: u32| block as usize) {
                let Some(mut inner) = self.innermost(block) else {
                    self.innermost[block] = Some(id as u32);
                    pending.extend(&flow.predecessors[block]);
                    continue;
                };
                while outermost[inner] != inner {
                    outermost[inner] = outermost[outermost[inner]];
                    inner = outermost[inner];
                }
                if inner != id {
                    outermost[inner] = id;
                    self.all[inner].parent = Some(id);
                    self.all[id].size += self.all[inner].size;
                    pending.extend(&flow.predecessors[self.all[inner].header]);
                }
            }
        }
    }
}
