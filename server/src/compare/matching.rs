//! Finds for each function the one that it was.
//!
//! Each pass groups the functions that are still single by a key and pairs them within each group. The passes
//! go from the surest key to the weakest, so the dear keys are worked out for few functions.

use std::hash::Hash;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::version::Entry;
use crate::code::Metric;

/// For each new function, a position in `old`.
pub fn partners(old: &[Entry], new: &[Entry]) -> Vec<Option<usize>> {
    let partners = [vec![None; old.len()], vec![None; new.len()]];
    let mut matcher = Matcher { sides: [old, new], partners, candidates: Default::default() };
    matcher.consider(|entry| !entry.function.is_unnamed());
    matcher.pair_by_name();
    matcher.consider(|entry| entry.function.is_unnamed());
    matcher.pair_unnamed();
    matcher.consider(|_| true);
    matcher.pair_across_files();
    let [_, partners] = matcher.partners;
    partners
}

const OLD: usize = 0;
const NEW: usize = 1;

struct Matcher<'a, 'e> {
    sides: [&'e [Entry<'a>]; 2],
    partners: [Vec<Option<usize>>; 2],
    /// The positions of the single functions that the passes look at.
    candidates: [Vec<usize>; 2],
}

/// Which groups are paired. Their members go in order.
#[derive(Clone, Copy)]
enum Groups {
    /// With one member on each side.
    Single,
    /// With as many on one side as on the other.
    Even,
    All,
}

impl<'a> Matcher<'a, '_> {
    fn consider(&mut self, is_candidate: impl Fn(Entry) -> bool) {
        self.candidates = [OLD, NEW].map(|side| {
            let single = (0..self.sides[side].len()).filter(|&at| self.partners[side][at].is_none());
            single.filter(|&at| is_candidate(self.sides[side][at])).collect()
        });
    }

    fn is_done(&self) -> bool {
        self.candidates.iter().any(Vec::is_empty)
    }

    fn pair_by_name(&mut self) {
        let named = |entry: Entry<'a>| (&*entry.file.key, &*entry.function.name);
        let in_source = |entry: Entry<'a>| entry.function.is_source().then(|| named(entry));
        self.pair(Groups::All, |entry| Some((in_source(entry)?, declaration(entry))));

        // In WebAssembly a name is enough. Generic instances, statics and the modules of a script share names.
        let in_module = |entry: Entry<'a>| (!entry.function.is_source()).then(|| named(entry));
        self.pair(Groups::Single, in_module);
        self.pair(Groups::Single, |entry| Some((in_module(entry)?, entry.function.origin()?)));
        let typed = |entry: Entry<'a>| Some((in_module(entry)?, entry.function.signature()));
        self.pair(Groups::All, |entry| Some((typed(entry)?, entry.function.module, content(entry)?)));
        self.pair(Groups::All, |entry| Some((typed(entry)?, content(entry)?)));
        self.pair(Groups::All, |entry| Some((typed(entry)?, entry.function.module)));
        self.pair(Groups::Single, |entry| Some((in_module(entry)?, entry.function.module)));
        self.pair(Groups::All, typed);

        // Source against a binary: their signatures are in different languages.
        self.pair_at(Groups::Single, |side, _, entry| {
            Some((named(entry), entry.function.is_source() == (side == OLD)))
        });
    }

    fn pair_unnamed(&mut self) {
        let file = |entry: Entry<'a>| &*entry.file.key;
        let counted = |entry: Entry<'a>| Some((file(entry), content(entry)?));
        let exact = |entry: Entry<'a>| Some((counted(entry)?, entry.function.signature(), entry.function.opcodes()?));
        let index = |entry: Entry<'a>| (entry.function.module, &*entry.function.name);
        self.pair(Groups::Even, counted);
        self.pair(Groups::Single, |entry| Some((exact(entry)?, index(entry))));
        self.pair(Groups::All, exact);
        self.pair(Groups::Single, |entry| Some((counted(entry)?, index(entry))));
        self.pair(Groups::All, |entry| Some((counted(entry)?, entry.function.signature())));
        // Indices that have shifted can change the bytes alone.
        self.pair(Groups::Even, |entry| {
            let (file, [four @ .., _]) = counted(entry)?;
            Some((file, four, entry.function.signature()))
        });

        // What is left has changed. It keeps its place among its neighbours, or else its index.
        for (groups, by_signature) in [(Groups::All, true), (Groups::Even, false)] {
            for is_preceding in [true, false] {
                if self.is_done() {
                    return;
                }
                let neighbours = [OLD, NEW].map(|side| self.paired_neighbours(side, is_preceding));
                self.pair_at(groups, |side, position, entry| {
                    Some((file(entry), neighbours[side][position], by_signature.then(|| entry.function.signature())))
                });
            }
        }
        self.pair(Groups::Single, |entry| Some((file(entry), index(entry), entry.function.signature())));
    }

    /// A function that went to another file is the same only if its counts are, since statics share names.
    /// Then a file that was renamed is known by those, and takes its changed functions along.
    fn pair_across_files(&mut self) {
        let identity = |entry: Entry<'a>| (&*entry.function.name, declaration(entry));
        self.pair(Groups::Single, |entry| Some((identity(entry), content(entry)?)));
        if self.is_done() {
            return;
        }

        let [old, new] = self.sides;
        let pairs = self.partners[NEW].iter().zip(new).filter_map(|(partner, new)| Some((old[(*partner)?], new)));
        let mut new_keys: FxHashMap<&str, &str> = FxHashMap::default();
        for (old, new) in pairs {
            let key = new_keys.entry(&old.file.key).or_insert(&new.file.key);
            if old.file.key == new.file.key {
                *key = &new.file.key;
            }
        }
        new_keys.retain(|old, new| old != new);
        self.pair_at(Groups::Single, |side, _, entry| {
            let key = if side == OLD { *new_keys.get(&*entry.file.key)? } else { &*entry.file.key };
            Some((key, identity(entry)))
        });
    }

    /// For each function of a side, the old position of the nearest one before or after it that has a partner.
    fn paired_neighbours(&self, side: usize, is_preceding: bool) -> Vec<Option<usize>> {
        let length = self.sides[side].len();
        let (mut neighbours, mut last) = (vec![None; length], None);
        for position in (0..length).map(|step| if is_preceding { step } else { length - 1 - step }) {
            neighbours[position] = last;
            if let Some(partner) = self.partners[side][position] {
                last = Some(if side == OLD { position } else { partner });
            }
        }
        neighbours
    }

    fn pair<K: Hash + Eq>(&mut self, groups: Groups, key: impl Fn(Entry<'a>) -> Option<K>) {
        self.pair_at(groups, |_, _, entry| key(entry));
    }

    /// `key` is given a side, a position in it, and the function there.
    fn pair_at<K: Hash + Eq>(&mut self, groups: Groups, key: impl Fn(usize, usize, Entry<'a>) -> Option<K>) {
        if self.is_done() {
            return;
        }
        let mut members: FxHashMap<K, [SmallVec<[usize; 2]>; 2]> = FxHashMap::default();
        members.reserve(self.candidates[NEW].len());
        for side in [OLD, NEW] {
            let keyed = |&at: &usize| Some((at, key(side, at, self.sides[side][at])?));
            for (position, key) in self.candidates[side].iter().filter_map(keyed) {
                members.entry(key).or_default()[side].push(position);
            }
        }
        for [old, new] in members.into_values() {
            let applies = match groups {
                Groups::Single => old.len() == 1 && new.len() == 1,
                Groups::Even => old.len() == new.len(),
                Groups::All => true,
            };
            for (old, new) in old.into_iter().zip(new).filter(|_| applies) {
                self.partners[OLD][old] = Some(new);
                self.partners[NEW][new] = Some(old);
            }
        }
        for (candidates, partners) in self.candidates.iter_mut().zip(&self.partners) {
            candidates.retain(|&at| partners[at].is_none());
        }
    }
}

fn declaration(entry: Entry) -> (Option<String>, Option<String>) {
    (entry.function.signature(), entry.function.implementation())
}

/// The counts stand for the content. Every saved report has them, and a shifted index or address leaves them be.
fn content(entry: Entry) -> Option<[u64; 5]> {
    entry.function.counts.map(|counts| Metric::ALL.map(|metric| metric.of(&counts)))
}
