//! A body as lines of text with marks, and the edges between its blocks.
//!
//! The four counts can be recounted from it: a line for each inst, a mark on each call and address op.

use serde::Serialize;

pub struct Listing {
    pub blocks: Vec<ListingBlock>,
    /// Edges of one kind between the same two blocks are listed once.
    pub edges: Vec<ListingEdge>,
}

pub struct ListingBlock {
    pub header: String,
    pub phis: u32,
    pub loop_depth: u32,
    pub lines: Vec<ListingLine>,
}

#[derive(Default)]
pub struct ListingLine {
    pub text: String,
    /// Such as `call, panics` or `addr op, pure`. Empty for most lines.
    pub marks: String,
    /// Where its operator stands in the body, if it has one.
    pub offset: Option<u32>,
    pub cost: Cost,
}

/// What some lines add to the counts.
#[derive(Clone, Copy, Default, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Cost {
    pub insts: u64,
    pub calls: u64,
    pub address_ops: u64,
}

#[derive(Clone, Serialize)]
pub struct ListingEdge {
    pub from: usize,
    pub to: usize,
    pub kind: EdgeKind,
    /// Whether it leads back to a loop's header.
    pub back: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum EdgeKind {
    Jump,
    True,
    False,
    Case,
    Default,
    Unwind,
}

impl ListingBlock {
    pub fn cost(&self) -> Cost {
        self.lines.iter().fold(Cost::default(), |sum, line| sum.plus(line.cost))
    }
}

impl Cost {
    pub fn plus(self, other: Self) -> Self {
        Self {
            insts: self.insts + other.insts,
            calls: self.calls + other.calls,
            address_ops: self.address_ops + other.address_ops,
        }
    }
}
