//! Two versions of a program, function by function. Lenses, `irlens diff` and growth budgets all read this.

mod budget;
mod build;
mod caveat;
mod diff;
mod file_budget;
mod finding_budget;
mod findings;
mod function;
mod matching;
mod mir;
mod saved;
mod size;
mod version;

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use serde::Serialize;

pub use budget::{Base, Breach, BreachKind, Verdict};
pub use caveat::Caveat;
pub use diff::{Change, Diff, FunctionChange};
pub use file_budget::FileVerdict;
pub use findings::FindingChange;
pub use function::Usage;
pub use saved::SavedReport;
pub use size::{Breakdown, FileChange, FileChangeDetails, FilePair, FileSize, ItemChange, SizeShare, pair_files};
pub use version::{Entry, FileVersion, Version, totals_of};

use crate::code::{CodeKind, Counts, Metric};

pub struct Comparison<'a> {
    /// One for each function of the new version, in its order, and then those that were removed.
    pub pairs: Vec<Pair<'a>>,
}

/// A function as it was and as it is. At least one side is there.
pub struct Pair<'a> {
    pub old: Option<Entry<'a>>,
    pub new: Option<Entry<'a>>,
    pub caveat: Option<Caveat>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Both<T> {
    pub old: T,
    pub new: T,
}

/// By name, only those that differ.
pub type Changes<T> = BTreeMap<String, Both<T>>;

impl<'a> Comparison<'a> {
    pub fn new(old: &'a [FileVersion], new: &'a [FileVersion]) -> Self {
        let (before, after): (Vec<_>, Vec<_>) = (Entry::all(old).collect(), Entry::all(new).collect());
        let partners = matching::partners(&before, &after);
        let mut left: Vec<Option<Entry>> = before.into_iter().map(Some).collect();
        let mut pairs = Vec::with_capacity(after.len());
        for (new, partner) in after.into_iter().zip(partners) {
            let old = partner.and_then(|position| left[position].take());
            pairs.push(Pair { old, new: Some(new), caveat: None });
        }
        pairs.extend(left.into_iter().flatten().map(|old| Pair { old: Some(old), new: None, caveat: None }));
        caveat::add_to(&mut pairs, old, new);
        Self { pairs }
    }

    /// Whether some functions have no names, and so were matched by content and index.
    pub fn has_unnamed(&self) -> bool {
        self.pairs.iter().any(|pair| pair.entry().function.name.is_unnamed())
    }

    /// For each pair, its call sites by callee, if both sides know theirs.
    pub fn callee_changes(&self) -> impl Fn(&Pair<'a>) -> Option<Changes<u64>> {
        // A function without a name goes by its index, which others shift.
        let mut new_names = FxHashMap::default();
        for pair in &self.pairs {
            if let (Some(old), Some(new)) = (pair.old, pair.new)
                && old.function.name.is_unnamed()
            {
                new_names.insert((old.module(), &*old.function.name), &*new.function.name);
            }
        }
        move |pair| {
            let renamed = |old: Entry| {
                let mut callees = BTreeMap::new();
                for (name, sites) in old.function.callees()? {
                    let new_name = new_names.get(&(old.module(), name.as_str())).map(|&name| name.to_owned());
                    *callees.entry(new_name.unwrap_or(name)).or_default() += sites;
                }
                Some(callees)
            };
            pair.changes(renamed, |new| new.function.callees())
        }
    }
}

impl<'a> Pair<'a> {
    /// The new side, unless it was removed.
    pub fn entry(&self) -> Entry<'a> {
        self.new.or(self.old).expect("a pair has a side")
    }

    pub fn counts(&self) -> Both<Option<Counts>> {
        let counts = |side: Option<Entry>| side?.function.counts;
        Both { old: counts(self.old), new: counts(self.new) }
    }

    pub fn codes(&self) -> Both<Option<CodeKind>> {
        let code = |side: Option<Entry>| side?.function.code;
        Both { old: code(self.old), new: code(self.new) }
    }

    fn has_two_kinds_of_code(&self) -> bool {
        matches!(self.codes(), Both { old: Some(old), new: Some(new) } if old != new)
    }

    /// A side that does not exist counts as 0. `None` if a side exists and has no counts, or has another kind of code.
    pub fn difference(&self, metric: Metric) -> Option<i64> {
        if self.has_two_kinds_of_code() {
            return None;
        }
        let count = |side: Option<Entry>| side.map_or(Some(0), |side| Some(metric.of(&side.function.counts?)));
        Some(difference(count(self.old)?, count(self.new)?))
    }

    /// The difference, where it can be taken at its word: a fall that is no win is left out.
    pub fn delta(&self, metric: Metric) -> Option<i64> {
        if let Some(Caveat::State { standalone: Some(counts), .. }) = &self.caveat {
            return Some(counts.difference(|counts| metric.of(counts)));
        }
        let difference = self.difference(metric)?;
        self.caveat.as_ref().is_none_or(|caveat| caveat.is_comparable() && difference > 0).then_some(difference)
    }

    pub fn is_changed(&self) -> bool {
        let (Some(Entry { function: old, .. }), Some(Entry { function: new, .. })) = (self.old, self.new) else {
            return true;
        };
        // Equal counts are all that joins two functions without names, so their opcodes prove nothing.
        let has_other_opcodes = || {
            !new.name.is_unnamed()
                && !old.has_same_code(new)
                && self.opcode_changes().is_some_and(|rows| !rows.is_empty())
        };
        old.counts != new.counts
            || matches!(self.caveat, Some(Caveat::State { .. } | Caveat::Code(_)))
            || has_other_opcodes()
            // A call of `malloc` in place of another function changes no count and no opcode.
            || new.is_source() && self.finding_differences().is_some_and(|changes| !changes.is_empty())
    }

    /// `None` unless both sides know their opcodes.
    pub fn opcode_changes(&self) -> Option<Changes<Usage>> {
        self.changes(|old| old.function.opcodes(), |new| new.function.opcodes())
    }

    fn changes<T: Copy + Default + PartialEq>(
        &self,
        of_old: impl Fn(Entry) -> Option<BTreeMap<String, T>>,
        of_new: impl Fn(Entry) -> Option<BTreeMap<String, T>>,
    ) -> Option<Changes<T>> {
        if self.has_two_kinds_of_code() {
            return None;
        }
        let mut changes = Changes::new();
        for (name, old) in self.old.map_or(Some(BTreeMap::new()), of_old)? {
            changes.entry(name).or_default().old = old;
        }
        for (name, new) in self.new.map_or(Some(BTreeMap::new()), of_new)? {
            changes.entry(name).or_default().new = new;
        }
        changes.retain(|_, Both { old, new }| old != new);
        Some(changes)
    }
}

impl<T> Both<T> {
    pub fn difference(&self, of: impl Fn(&T) -> u64) -> i64 {
        difference(of(&self.old), of(&self.new))
    }
}

fn difference(old: u64, new: u64) -> i64 {
    new.wrapping_sub(old).cast_signed()
}
