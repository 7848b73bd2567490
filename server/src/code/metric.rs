//! The five counts by name, and how each is worded.

use crate::base::wording::quantity;
use crate::code::Counts;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Metric {
    Blocks,
    Insts,
    Calls,
    #[value(name = "address_ops", alias = "address-ops")]
    AddressOps,
    Bytes,
}

impl Metric {
    pub const ALL: [Self; 5] = [Self::Blocks, Self::Insts, Self::Calls, Self::AddressOps, Self::Bytes];

    pub fn of(self, counts: &Counts) -> u64 {
        match self {
            Self::Blocks => counts.blocks,
            Self::Insts => counts.insts,
            Self::Calls => counts.calls,
            Self::AddressOps => counts.address_ops,
            Self::Bytes => counts.bytes,
        }
    }

    /// As JSON, CSV and settings spell it.
    pub fn key(self) -> &'static str {
        if self == Self::AddressOps { "address_ops" } else { self.plural() }
    }

    /// As a column's heading, and after any number but 1.
    pub fn plural(self) -> &'static str {
        match self {
            Self::Blocks => "blocks",
            Self::Insts => "insts",
            Self::Calls => "calls",
            Self::AddressOps => "addr ops",
            Self::Bytes => "bytes",
        }
    }

    /// Such as `1 addr op`.
    pub fn phrase(self, counts: &Counts) -> String {
        quantity(self.of(counts), self.singular())
    }

    /// The word that follows its number.
    pub fn noun_for(self, counts: &Counts) -> &'static str {
        if self.of(counts) == 1 { self.singular() } else { self.plural() }
    }

    /// Such as `+2 insts`.
    pub fn change_phrase(self, difference: i64) -> String {
        format!("{}{}", if difference < 0 { '-' } else { '+' }, quantity(difference.unsigned_abs(), self.singular()))
    }

    pub fn singular(self) -> &'static str {
        &self.plural()[..self.plural().len() - 1]
    }
}
