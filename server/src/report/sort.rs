//! What the functions of a report can be ranked by.

use std::cmp::Reverse;
use std::sync::LazyLock;

use clap::ValueEnum;
use clap::builder::PossibleValue;

use crate::code::findings::{FindingKind, FindingTotals};
use crate::code::{Counts, Metric};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sort {
    Count(Metric),
    Retained,
    Findings(FindingKind),
    StackBytes,
}

/// The numbers of one row. Those that it lacks, or that were not asked for, are absent.
#[derive(Clone, Copy, Default)]
pub struct Figures {
    pub counts: Option<Counts>,
    pub retained_bytes: Option<u64>,
    pub findings: Option<FindingTotals>,
}

impl Sort {
    pub const RETAINED_NOTE: &str = "Retained: the bytes of a function and of those that only it keeps alive. \
        An indirect call keeps nothing alive; a function whose address is taken stays.";

    /// The columns that `--findings` adds.
    pub fn of_findings() -> impl Iterator<Item = Self> {
        FindingKind::ALL.into_iter().map(Self::Findings).chain([Self::StackBytes])
    }

    pub fn needs_findings(self) -> bool {
        matches!(self, Self::Findings(_) | Self::StackBytes)
    }

    /// As `--sort` and CSV spell it.
    pub fn key(self) -> &'static str {
        match self {
            Self::Count(metric) => metric.key(),
            Self::Retained => "retained",
            Self::Findings(kind) => kind.plural_key(),
            Self::StackBytes => "stack_bytes",
        }
    }

    /// The count that its numbers are a part of, and otherwise the usual one.
    pub fn metric(self) -> Metric {
        match self {
            Self::Count(metric) => metric,
            Self::Retained => Metric::Bytes,
            Self::Findings(_) | Self::StackBytes => Metric::Insts,
        }
    }

    pub fn of(self, figures: &Figures) -> Option<u64> {
        match self {
            Self::Count(metric) => Some(metric.of(&figures.counts?)),
            Self::Retained => figures.retained_bytes,
            Self::Findings(kind) => Some(figures.findings?.of(kind)),
            Self::StackBytes => figures.findings?.stack_bytes,
        }
    }

    /// Largest first, and what has no number last.
    pub fn rank(self, figures: &Figures) -> Reverse<Option<u64>> {
        Reverse(self.of(figures))
    }
}

impl From<Counts> for Figures {
    fn from(counts: Counts) -> Self {
        Self { counts: Some(counts), ..Self::default() }
    }
}

impl ValueEnum for Sort {
    fn value_variants<'a>() -> &'a [Self] {
        static ALL: LazyLock<Vec<Sort>> = LazyLock::new(|| {
            Metric::ALL.into_iter().map(Sort::Count).chain([Sort::Retained]).chain(Sort::of_findings()).collect()
        });
        &ALL
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        match self {
            Self::Count(metric) => metric.to_possible_value(),
            Self::Retained => {
                Some(PossibleValue::new(self.key()).help(Self::RETAINED_NOTE.trim_start_matches("Retained: ")))
            }
            Self::Findings(kind) => Some(PossibleValue::new(self.key()).alias(kind.key())),
            Self::StackBytes => Some(PossibleValue::new(self.key())),
        }
    }
}
