//! The kinds of findings, how each is worded, and how many of each a function has.

use serde::{Deserialize, Serialize};

use crate::base::wording::quantity;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, clap::ValueEnum)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[value(rename_all = "snake_case")]
pub enum FindingKind {
    /// A call of the library's handler for a bad index or range
    BoundsCheck,
    /// Any other call that panics, aborts or throws
    Panic,
    /// A call that allocates or grows heap memory
    Allocation,
    /// A loop that works on vectors
    Vectorized,
    /// A loop that does not
    NotVectorized,
    /// A call that stays, although the compiler could see the callee
    NotInlined,
}

/// A function's findings without their lines.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct FindingTotals {
    /// In the order of [`FindingKind::ALL`].
    counts: [u64; FindingKind::ALL.len()],
    pub stack_bytes: Option<u64>,
    pub stack_is_dynamic: bool,
    /// Then the counts of calls are not to be trusted.
    pub has_unnamed_callees: bool,
}

impl FindingKind {
    pub const ALL: [Self; 6] =
        [Self::BoundsCheck, Self::Panic, Self::Allocation, Self::Vectorized, Self::NotVectorized, Self::NotInlined];

    /// The kinds that count calls of a runtime. A compiler may let several checks share one.
    pub const OF_CALLS: [Self; 3] = [Self::BoundsCheck, Self::Panic, Self::Allocation];

    pub fn counts_calls(self) -> bool {
        Self::OF_CALLS.contains(&self)
    }

    /// As JSON spells it.
    pub fn key(self) -> &'static str {
        match self {
            Self::BoundsCheck => "bounds_check",
            Self::Panic => "panic",
            Self::Allocation => "allocation",
            Self::Vectorized => "vectorized",
            Self::NotVectorized => "not_vectorized",
            Self::NotInlined => "not_inlined",
        }
    }

    /// As budgets, `--sort` and CSV spell a number of them.
    pub fn plural_key(self) -> &'static str {
        match self {
            Self::BoundsCheck => "bounds_checks",
            Self::Panic => "panics",
            Self::Allocation => "allocations",
            Self::Vectorized | Self::NotVectorized | Self::NotInlined => self.key(),
        }
    }

    /// Such as `2 bounds checks`.
    pub fn phrase(self, count: u64) -> String {
        match self {
            Self::BoundsCheck => quantity(count, "bounds check"),
            Self::Panic => quantity(count, "panic"),
            Self::Allocation => quantity(count, "allocation"),
            Self::Vectorized => format!("{} vectorized", quantity(count, "loop")),
            Self::NotVectorized => format!("{} not vectorized", quantity(count, "loop")),
            Self::NotInlined => format!("{} not inlined", quantity(count, "call")),
        }
    }
}

impl FindingTotals {
    /// With no findings yet.
    pub fn of_frame(stack_bytes: Option<u64>, stack_is_dynamic: bool) -> Self {
        Self { stack_bytes, stack_is_dynamic, ..Self::default() }
    }

    pub fn of(&self, kind: FindingKind) -> u64 {
        self.counts[kind as usize]
    }

    pub fn count(&mut self, kind: FindingKind, more: u64) {
        self.counts[kind as usize] += more;
    }

    /// Counts add up. Two bodies do not share a frame, so the larger one stands for both.
    pub fn plus(mut self, other: Self) -> Self {
        for kind in FindingKind::ALL {
            self.count(kind, other.of(kind));
        }
        self.stack_bytes = self.stack_bytes.zip(other.stack_bytes).map(|(own, other)| own.max(other));
        self.stack_is_dynamic |= other.stack_is_dynamic;
        self.has_unnamed_callees |= other.has_unnamed_callees;
        self
    }
}
