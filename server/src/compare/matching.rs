//! Finds for each function the one that it was, among all the files of two versions.
//!
//! A source function goes by its identity. A binary's names are less sure, so its content helps.

use rustc_hash::FxHashMap;

use super::version::Entry;
use crate::code::Metric;
use crate::model::{Groups, Identity, Matcher, Side};

type EntryMatcher<'e> = Matcher<'e, Entry<'e>>;

#[derive(Clone, Copy)]
enum Direction {
    Before,
    After,
}

/// For each new function, a position in `old`.
pub fn partners<'e>(old: &'e [Entry<'e>], new: &'e [Entry<'e>]) -> Vec<Option<usize>> {
    let mut matcher = Matcher::new(old, new);
    matcher.consider(|entry| entry.function.is_source());
    matcher.pair_by_identity(Groups::All, |entry| Some(file(entry)));

    matcher.consider(|entry| !entry.function.is_source() && !entry.function.name.is_unnamed());
    pair_symbols(&mut matcher);

    // Source against a binary: their signatures are in different languages.
    matcher.consider(|entry| !entry.function.name.is_unnamed());
    matcher.pair_at(Groups::Single, |side, _, entry| {
        Some((file_and_name(entry), entry.function.is_source() == (side == Side::Old)))
    });

    matcher.consider(|entry| entry.function.name.is_unnamed());
    pair_unnamed_by_content(&mut matcher);
    pair_unnamed_by_position(&mut matcher);

    matcher.consider(|_| true);
    pair_across_files(&mut matcher, old, new);
    matcher.into_old_positions()
}

/// In a binary, generic instances, statics and the modules of a script share both name and signature. Their source
/// file, content and module tell them apart, before the rest go in order.
fn pair_symbols<'e>(matcher: &mut EntryMatcher<'e>) {
    let typed = |entry: &'e Entry<'e>| (file_and_name(entry), entry.function.signature());
    matcher.pair_unique_names(|entry| Some(file(entry)));
    matcher.pair(Groups::Single, |entry| Some((file_and_name(entry), entry.function.origin()?)));
    matcher.pair(Groups::All, |entry| Some((typed(entry), entry.function.module, content(entry)?)));
    matcher.pair(Groups::All, |entry| Some((typed(entry), content(entry)?)));
    matcher.pair(Groups::All, |entry| Some((typed(entry), entry.function.module)));
    matcher.pair_unique_names(|entry| Some(entry.module()));
    matcher.pair_overloads(Groups::All, |entry| Some(file(entry)));
}

fn pair_unnamed_by_content<'e>(matcher: &mut EntryMatcher<'e>) {
    let counted = |entry: &'e Entry<'e>| Some((file(entry), content(entry)?));
    let exact = |entry: &'e Entry<'e>| Some((counted(entry)?, entry.function.signature(), entry.function.opcodes()?));
    matcher.pair(Groups::Even, counted);
    matcher.pair(Groups::Single, |entry| Some((exact(entry)?, index(entry))));
    matcher.pair(Groups::All, exact);
    matcher.pair(Groups::Single, |entry| Some((counted(entry)?, index(entry))));
    matcher.pair(Groups::All, |entry| Some((counted(entry)?, entry.function.signature())));
    // Indices that have shifted can change the bytes alone.
    matcher.pair(Groups::Even, |entry| {
        let [without_bytes @ .., _] = content(entry)?;
        Some((file(entry), without_bytes, entry.function.signature()))
    });
}

/// A function that has changed keeps its place among its neighbours, or else its index.
fn pair_unnamed_by_position(matcher: &mut EntryMatcher) {
    for direction in [Direction::Before, Direction::After] {
        pair_by_neighbour(matcher, direction, Groups::All, |entry| entry.function.signature());
    }
    for direction in [Direction::Before, Direction::After] {
        pair_by_neighbour(matcher, direction, Groups::Even, |_| None);
    }
    matcher.pair(Groups::Single, |entry| Some((file(entry), index(entry), entry.function.signature())));
}

/// Partners have the same paired neighbour and the same `detail`.
fn pair_by_neighbour(
    matcher: &mut EntryMatcher,
    direction: Direction,
    groups: Groups,
    detail: fn(&Entry) -> Option<String>,
) {
    if matcher.is_done() {
        return;
    }
    let old_neighbours = paired_neighbours(matcher, Side::Old, direction);
    let new_neighbours = paired_neighbours(matcher, Side::New, direction);
    matcher.pair_at(groups, |side, position, entry| {
        let neighbours = if side == Side::Old { &old_neighbours } else { &new_neighbours };
        Some((file(entry), neighbours[position], detail(entry)))
    });
}

/// For each function of a side, the old position of the nearest function in a direction that has a partner.
fn paired_neighbours(matcher: &EntryMatcher, side: Side, direction: Direction) -> Vec<Option<usize>> {
    let partners = matcher.partners(side);
    let mut neighbours = vec![None; partners.len()];
    let mut nearest = None;
    for step in 0..partners.len() {
        let position = match direction {
            Direction::Before => step,
            Direction::After => partners.len() - 1 - step,
        };
        neighbours[position] = nearest;
        if let Some(partner) = partners[position] {
            nearest = Some(if side == Side::Old { position } else { partner });
        }
    }
    neighbours
}

/// A function that went to another file is the same only if its counts are, since statics share names.
/// Those functions then show which files were renamed, and the changed functions of such a file are paired too.
fn pair_across_files<'e>(matcher: &mut EntryMatcher<'e>, old: &'e [Entry<'e>], new: &'e [Entry<'e>]) {
    matcher.pair(Groups::Single, |entry| Some((entry.name(), entry.overload(), content(entry)?)));
    if matcher.is_done() {
        return;
    }

    let mut renamed: FxHashMap<&str, &str> = FxHashMap::default();
    for (entry, partner) in new.iter().zip(matcher.partners(Side::New)) {
        let Some(position) = *partner else { continue };
        let (old_file, new_file) = (file(&old[position]), file(entry));
        // A file that keeps any of its functions was not renamed.
        if old_file == new_file || !renamed.contains_key(old_file) {
            renamed.insert(old_file, new_file);
        }
    }
    renamed.retain(|old_file, new_file| old_file != new_file);
    matcher.pair_at(Groups::Single, |side, _, entry| {
        let new_file = if side == Side::Old { *renamed.get(file(entry))? } else { file(entry) };
        Some((new_file, entry.name(), entry.overload()))
    });
}

fn file<'e>(entry: &Entry<'e>) -> &'e str {
    &entry.file.key
}

fn file_and_name<'e>(entry: &Entry<'e>) -> (&'e str, &'e str) {
    (file(entry), &entry.function.name)
}

/// The name of an unnamed function spells its index.
fn index<'e>(entry: &Entry<'e>) -> (usize, &'e str) {
    (entry.function.module, &entry.function.name)
}

/// The counts stand for the content. Every saved report has them, and a shifted index or address leaves them be.
fn content(entry: &Entry) -> Option<[u64; 5]> {
    entry.function.counts.map(|counts| Metric::ALL.map(|metric| metric.of(&counts)))
}
