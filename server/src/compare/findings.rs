//! How a function's findings have changed.

use super::{Both, Caveat, Changes, Entry, Pair};
use crate::code::findings::{FindingKind, FindingTotals};

/// The kinds that count call sites. The compilers' remarks are no part of a comparison, since they come on demand.
pub const COUNTED_KINDS: [FindingKind; 3] = [FindingKind::BoundsCheck, FindingKind::Panic, FindingKind::Allocation];
pub const STACK_BYTES: &str = "stack_bytes";

/// A change that is worth a word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FindingChange {
    More(FindingKind, u64),
    Fewer(FindingKind, u64),
    NowVectorized(u64),
    NoLongerVectorized(u64),
    Frame(Both<u64>),
}

impl Pair<'_> {
    /// Nothing unless both sides have bodies of the same kind of code, and know their findings.
    pub fn findings(&self) -> Option<Both<FindingTotals>> {
        let of = |side: Option<Entry>| side?.function.findings();
        if self.has_two_kinds_of_code() {
            return None;
        }
        Some(Both { old: of(self.old)?, new: of(self.new)? })
    }

    /// The numbers that differ, by their keys in a budget.
    pub fn finding_differences(&self) -> Option<Changes<u64>> {
        let Both { old, new } = self.findings()?;
        let mut changes = Changes::new();
        for kind in COUNTED_KINDS.into_iter().chain([FindingKind::Vectorized, FindingKind::NotVectorized]) {
            changes.insert(kind.plural_key().to_owned(), Both { old: old.of(kind), new: new.of(kind) });
        }
        if let Some((old, new)) = old.stack_bytes.zip(new.stack_bytes) {
            changes.insert(STACK_BYTES.to_owned(), Both { old, new });
        }
        changes.retain(|_, Both { old, new }| old != new);
        Some(changes)
    }

    /// Those that can be taken at their word. What has only moved into a callee is not gone, and is left out.
    pub fn finding_changes(&self) -> Vec<FindingChange> {
        let is_comparable = |caveat: &Caveat| caveat.is_comparable() && !matches!(caveat, Caveat::State { .. });
        if !self.caveat.as_ref().is_none_or(is_comparable) {
            return Vec::new();
        }
        let mut changes = self.findings().map(changes_between).unwrap_or_default();
        if self.caveat.is_some() {
            changes.retain(|change| change.is_loss());
        }
        changes
    }
}

impl FindingChange {
    pub fn is_loss(self) -> bool {
        match self {
            Self::More(..) | Self::NoLongerVectorized(_) => true,
            Self::Fewer(..) | Self::NowVectorized(_) => false,
            Self::Frame(bytes) => bytes.new > bytes.old,
        }
    }
}

fn changes_between(Both { old, new }: Both<FindingTotals>) -> Vec<FindingChange> {
    let rise = |kind| new.of(kind).saturating_sub(old.of(kind));
    let fall = |kind| old.of(kind).saturating_sub(new.of(kind));
    let mut changes = Vec::new();
    // Without names, a bounds check cannot be told from a panic.
    if old.has_unnamed_callees == new.has_unnamed_callees {
        for kind in COUNTED_KINDS {
            changes.extend((rise(kind) > 0).then(|| FindingChange::More(kind, rise(kind))));
            changes.extend((fall(kind) > 0).then(|| FindingChange::Fewer(kind, fall(kind))));
        }
    }
    // A loop that was added or removed has not changed sides.
    let gained = rise(FindingKind::Vectorized).min(fall(FindingKind::NotVectorized));
    let lost = fall(FindingKind::Vectorized).min(rise(FindingKind::NotVectorized));
    changes.extend((gained > 0).then_some(FindingChange::NowVectorized(gained)));
    changes.extend((lost > 0).then_some(FindingChange::NoLongerVectorized(lost)));
    if let Some((old, new)) = old.stack_bytes.zip(new.stack_bytes).filter(|(old, new)| old != new) {
        changes.push(FindingChange::Frame(Both { old, new }));
    }
    changes
}
