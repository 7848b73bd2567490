//! What the functions of a report can be ranked by.

use std::cmp::Reverse;

use clap::ValueEnum;
use clap::builder::PossibleValue;

use crate::code::{Counts, Metric};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sort {
    Count(Metric),
    Retained,
}

impl Sort {
    pub const RETAINED_NOTE: &str = "Retained: the bytes of a function and of those that only it keeps alive. \
        An indirect call keeps nothing alive; a function whose address is taken stays.";

    /// The count that its numbers are a part of.
    pub fn metric(self) -> Metric {
        match self {
            Self::Count(metric) => metric,
            Self::Retained => Metric::Bytes,
        }
    }

    pub fn of(self, counts: Option<Counts>, retained_bytes: Option<u64>) -> Option<u64> {
        match self {
            Self::Count(metric) => counts.map(|counts| metric.of(&counts)),
            Self::Retained => retained_bytes,
        }
    }

    /// Largest first, and what has no number last.
    pub fn rank(self, counts: Option<Counts>, retained_bytes: Option<u64>) -> Reverse<Option<u64>> {
        Reverse(self.of(counts, retained_bytes))
    }
}

impl ValueEnum for Sort {
    fn value_variants<'a>() -> &'a [Self] {
        const ALL: [Metric; 5] = Metric::ALL;
        &[
            Self::Count(ALL[0]),
            Self::Count(ALL[1]),
            Self::Count(ALL[2]),
            Self::Count(ALL[3]),
            Self::Count(ALL[4]),
            Self::Retained,
        ]
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        match self {
            Self::Count(metric) => metric.to_possible_value(),
            Self::Retained => {
                Some(PossibleValue::new("retained").help(Self::RETAINED_NOTE.trim_start_matches("Retained: ")))
            }
        }
    }
}
