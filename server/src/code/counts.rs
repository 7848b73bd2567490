//! The five counts of a body, and their sums.

use std::iter::Sum;
use std::ops::Add;

use serde::{Deserialize, Serialize};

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

impl Totals {
    pub fn add_body(&mut self, counts: Counts) {
        self.functions += 1;
        self.counts = self.counts + counts;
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
