//! Finds for each function the one that it was in another version.
//!
//! A [`Matcher`] works in passes. Each pass groups the functions that are still single by a key, and pairs them
//! within each group. Callers go from their surest key to their weakest, so a costly key is worked out for few
//! functions. A pass takes linear time, however many functions share a key.
//!
//! [`Matcher::pair_by_identity`] says what "the same function" means. Callers that know more, such as where an edit
//! has moved each name, add passes of their own before or after it.

use std::hash::Hash;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::language::SourceFunction;

/// What tells a function from the others of its file, wherever it stands and whatever its code is.
pub trait Identity {
    fn name(&self) -> &str;

    /// This can be costly, and is asked only of functions whose name is not enough.
    fn overload(&self) -> Overload;
}

/// What tells apart the functions of one name.
#[derive(PartialEq, Eq, Hash)]
pub struct Overload {
    pub signature: Option<String>,
    /// The Rust `impl` that the function stands in.
    pub implementation: Option<String>,
}

/// Pairs the functions of two versions. `T` is whatever stands for a function.
pub struct Matcher<'a, T> {
    old: Version<'a, T>,
    new: Version<'a, T>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Old,
    New,
}

/// Which of the groups of a pass are paired. The members of a group go in order.
#[derive(Clone, Copy)]
pub enum Groups {
    /// The groups with one member on each side.
    Single,
    /// The groups with as many members on one side as on the other.
    Even,
    All,
}

struct Version<'a, T> {
    functions: &'a [T],
    /// For each function, a position in the other version.
    partners: Vec<Option<usize>>,
    /// The positions of the single functions that the next pass looks at.
    candidates: Vec<usize>,
}

/// The positions of the functions that share a key.
#[derive(Default)]
struct Group {
    old: SmallVec<[usize; 2]>,
    new: SmallVec<[usize; 2]>,
}

impl Identity for Arc<SourceFunction> {
    fn name(&self) -> &str {
        &self.name
    }

    fn overload(&self) -> Overload {
        Overload { signature: Some(self.signature.clone()), implementation: self.implementation() }
    }
}

impl<'a, T: Identity> Matcher<'a, T> {
    /// A name that is unique on both sides is enough, so a function survives a change of its signature. Namesakes
    /// need the same [`Overload`]. `twins` decides for those that are still alike, as in the branches of an `#if`.
    ///
    /// Partners have the same `scope`, such as their file. A function without a scope takes no part.
    pub fn pair_by_identity<S: Hash + Eq>(&mut self, twins: Groups, scope: impl Fn(&'a T) -> Option<S>) {
        self.pair_unique_names(&scope);
        self.pair_overloads(twins, &scope);
    }

    /// The first half of [`Self::pair_by_identity`].
    pub fn pair_unique_names<S: Hash + Eq>(&mut self, scope: impl Fn(&'a T) -> Option<S>) {
        self.pair(Groups::Single, |function| Some((scope(function)?, function.name())));
    }

    /// The second half of [`Self::pair_by_identity`].
    pub fn pair_overloads<S: Hash + Eq>(&mut self, twins: Groups, scope: impl Fn(&'a T) -> Option<S>) {
        self.pair(twins, |function| Some((scope(function)?, function.name(), function.overload())));
    }
}

impl<'a, T> Matcher<'a, T> {
    pub fn new(old: &'a [T], new: &'a [T]) -> Self {
        Self { old: Version::new(old), new: Version::new(new) }
    }

    /// From now on, the passes look at the single functions for which `is_candidate` holds.
    pub fn consider(&mut self, is_candidate: impl Fn(&T) -> bool) {
        for version in [&mut self.old, &mut self.new] {
            let single = (0..version.functions.len()).filter(|&position| version.partners[position].is_none());
            version.candidates = single.filter(|&position| is_candidate(&version.functions[position])).collect();
        }
    }

    /// Whether a side has run out of candidates, so that no pass can pair any more.
    pub fn is_done(&self) -> bool {
        self.old.candidates.is_empty() || self.new.candidates.is_empty()
    }

    /// One pass. A function without a key takes no part in it.
    pub fn pair<K: Hash + Eq>(&mut self, groups: Groups, key: impl Fn(&'a T) -> Option<K>) {
        self.pair_at(groups, |_, _, function| key(function));
    }

    /// One pass, with a key that also depends on the function's side and its position there.
    pub fn pair_at<K: Hash + Eq>(&mut self, groups: Groups, key: impl Fn(Side, usize, &'a T) -> Option<K>) {
        if self.is_done() {
            return;
        }
        let mut by_key: FxHashMap<K, Group> = FxHashMap::default();
        by_key.reserve(self.old.candidates.len());
        for &position in &self.old.candidates {
            if let Some(key) = key(Side::Old, position, &self.old.functions[position]) {
                by_key.entry(key).or_default().old.push(position);
            }
        }
        for &position in &self.new.candidates {
            if let Some(key) = key(Side::New, position, &self.new.functions[position])
                && let Some(group) = by_key.get_mut(&key)
            {
                group.new.push(position);
            }
        }
        for group in by_key.into_values().filter(|group| groups.includes(group)) {
            for (old, new) in group.old.into_iter().zip(group.new) {
                self.old.partners[old] = Some(new);
                self.new.partners[new] = Some(old);
            }
        }
        for version in [&mut self.old, &mut self.new] {
            version.candidates.retain(|&position| version.partners[position].is_none());
        }
    }

    /// For each function of a side, its partner's position on the other.
    pub fn partners(&self, side: Side) -> &[Option<usize>] {
        match side {
            Side::Old => &self.old.partners,
            Side::New => &self.new.partners,
        }
    }

    /// For each new function, its position among the old.
    pub fn into_old_positions(self) -> Vec<Option<usize>> {
        self.new.partners
    }
}

impl<'a, T> Version<'a, T> {
    fn new(functions: &'a [T]) -> Self {
        Self { functions, partners: vec![None; functions.len()], candidates: (0..functions.len()).collect() }
    }
}

impl Groups {
    fn includes(self, group: &Group) -> bool {
        match self {
            Self::Single => group.old.len() == 1 && group.new.len() == 1,
            Self::Even => group.old.len() == group.new.len(),
            Self::All => true,
        }
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;

    fn by_letter(groups: Groups, old: &str, new: &str) -> Vec<Option<usize>> {
        let mut matcher = Matcher::new(old.as_bytes(), new.as_bytes());
        matcher.pair(groups, Some);
        matcher.into_old_positions()
    }

    #[test]
    fn the_size_of_a_group_decides_whether_it_is_paired() {
        assert_eq!(by_letter(Groups::Single, "abbc", "cbbac"), [None, None, None, Some(0), None]);
        assert_eq!(by_letter(Groups::Even, "abbc", "cbbac"), [None, Some(1), Some(2), Some(0), None]);
        assert_eq!(by_letter(Groups::All, "abbc", "cbbac"), [Some(3), Some(1), Some(2), Some(0), None]);
    }

    #[test]
    fn a_later_pass_sees_only_what_is_left() {
        let mut matcher = Matcher::new(b"axb", b"bya");
        matcher.pair(Groups::All, Some);
        matcher.pair(Groups::Single, |_| Some(()));
        assert_eq!(matcher.into_old_positions(), [Some(2), Some(1), Some(0)]);
    }

    #[test]
    fn namesakes_cost_one_key_each() {
        let (functions, keys) = (vec!["f"; 10_000], Cell::new(0));
        let mut matcher = Matcher::new(&functions, &functions);
        matcher.pair(Groups::All, |&name| {
            keys.set(keys.get() + 1);
            Some(name)
        });
        assert_eq!(keys.get(), 20_000);
        assert!(matcher.into_old_positions().into_iter().eq((0..10_000).map(Some)));
    }
}
