//! How a function's findings have changed.

use super::{Both, Caveat, Changes, Entry, Pair};
use crate::code::findings::{FindingKind, FindingTotals};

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

    /// The numbers that differ, by their keys in a budget. The compilers' remarks come on demand, and are not compared.
    pub fn finding_differences(&self) -> Option<Changes<u64>> {
        let Both { old, new } = self.findings()?;
        let mut changes = Changes::new();
        for kind in FindingKind::OF_CALLS.into_iter().chain([FindingKind::Vectorized, FindingKind::NotVectorized]) {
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
        let keeps_gains = match &self.caveat {
            None => true,
            Some(Caveat::State { .. }) if self.has_only_changed_state() => return Vec::new(),
            // rustc emits a small function only while it calls something, so its last check takes its state along.
            Some(Caveat::State { .. }) => self.counts().new.is_some_and(|counts| counts.calls == 0),
            Some(caveat) if caveat.is_comparable() => false,
            Some(_) => return Vec::new(),
        };
        let mut changes = self.findings().map(changes_between).unwrap_or_default();
        changes.retain(|change| keeps_gains || change.is_loss());
        changes
    }

    /// It has gained or lost its real body, but is the same on its own. Its findings differ only as the two builds do.
    pub(super) fn has_only_changed_state(&self) -> bool {
        matches!(&self.caveat, Some(Caveat::State { standalone: Some(counts), .. }) if counts.old == counts.new)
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
        for kind in FindingKind::OF_CALLS {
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
