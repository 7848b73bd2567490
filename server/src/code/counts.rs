//! The five counts of a body, and their sums.

use std::collections::BTreeMap;
use std::iter::Sum;
use std::ops::Add;

use serde::{Deserialize, Serialize};

use super::CodeKind;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Counts {
    pub blocks: u64,
    pub insts: u64,
    pub calls: u64,
    pub address_ops: u64,
    pub bytes: u64,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Totals {
    pub functions: u64,
    #[serde(flatten)]
    pub counts: Counts,
}

/// One total for each kind of code that has a body, since different kinds are never added.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(transparent)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct TotalsByCode(BTreeMap<CodeKind, Totals>);

impl Totals {
    pub fn add_body(&mut self, counts: Counts) {
        self.functions += 1;
        self.counts = self.counts + counts;
    }
}

impl TotalsByCode {
    pub fn only(code: CodeKind, totals: Totals) -> Self {
        Self(BTreeMap::from_iter((totals.functions > 0).then_some((code, totals))))
    }

    pub fn add_body(&mut self, code: CodeKind, counts: Counts) {
        self.0.entry(code).or_default().add_body(counts);
    }

    pub fn of(&self, code: CodeKind) -> Totals {
        self.0.get(&code).copied().unwrap_or_default()
    }

    pub fn has(&self, code: CodeKind) -> bool {
        self.0.contains_key(&code)
    }

    pub fn codes(&self) -> impl Iterator<Item = CodeKind> {
        self.0.keys().copied()
    }

    /// The kind that stands for all where there is room for one: WebAssembly if there is any, and otherwise
    /// the kind with the most bytes.
    pub fn main_code(&self) -> Option<CodeKind> {
        self.codes().max_by_key(|&code| (code.is_wasm(), self.of(code).counts.bytes))
    }
}

impl Add for Counts {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            blocks: self.blocks + other.blocks,
            insts: self.insts + other.insts,
            calls: self.calls + other.calls,
            address_ops: self.address_ops + other.address_ops,
            bytes: self.bytes + other.bytes,
        }
    }
}

impl Sum for Counts {
    fn sum<I: Iterator<Item = Self>>(counts: I) -> Self {
        counts.fold(Self::default(), Add::add)
    }
}
