//! A body as lines of text with marks, and the edges between its blocks.
//!
//! The four counts can be recounted from it: a line for each inst, a mark on each call and address op.

use std::sync::LazyLock;

use regex::Regex;
use serde::Serialize;

/// Stands in a stable text for an address that has no name of the user's.
pub(super) const ADDRESS: &str = "<address>";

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
    /// The text without the addresses and indices that a change elsewhere in the program shifts, if it has any.
    pub stable_text: Option<String>,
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
    /// Which cases of a switch take it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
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

/// Such as `index 0, 2–4`, for ascending positions in a jump table. They are not the values in the source, from
/// which a compiler subtracts the lowest.
pub(super) fn table_label(indices: &[u32]) -> Option<String> {
    let mut runs = Vec::new();
    for run in indices.chunk_by(|index, next| index + 1 == *next) {
        runs.push(match run {
            [first, .., last] => format!("{first}–{last}"),
            _ => run[0].to_string(),
        });
    }
    (!runs.is_empty()).then(|| format!("index {}", runs.join(", ")))
}

/// A symbol without the number that a compiler adds to a local one. Nothing if the compiler made the whole name up,
/// as it does for a string or a table.
pub(super) fn stable_symbol(symbol: &str) -> Option<&str> {
    static MADE_UP: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"^(\.|anon\.|alloc_[0-9a-f]{32}|__unnamed_)").expect("a valid pattern"));
    static NUMBER: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(\.llvm)?\.\d+$").expect("a valid pattern"));
    let end = NUMBER.find(symbol).map_or(symbol.len(), |number| number.start());
    (!MADE_UP.is_match(symbol)).then(|| &symbol[..end])
}
