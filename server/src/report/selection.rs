//! Chooses and orders the rows of a report.

use std::cmp::Reverse;

use super::{Report, Sort};
use crate::code::wasm::execute::Executed;
use crate::code::{CodeKind, Metric};

impl Report {
    pub fn filter(mut self, keep: impl Fn(&str) -> bool) -> Self {
        for file in &mut self.files {
            file.functions.retain(|function| keep(&function.name));
        }
        self.external.retain(|instance| keep(&instance.name));
        self.with_totals()
    }

    /// Within each file, largest first.
    pub fn sort(&mut self, sort: Sort) {
        for file in &mut self.files {
            file.functions.sort_by_key(|function| function.rank(sort));
        }
    }

    /// Keeps the largest functions of all files, `count` for each kind of code. Of equals, the earlier stay.
    pub fn top(mut self, count: usize, sort: Sort) -> Self {
        let mut is_kept = self.are_largest(count, sort).into_iter();
        for file in &mut self.files {
            file.functions.retain(|_| is_kept.next() == Some(true));
        }
        keep_first(&mut self.external, count, |body| (body.code, Reverse(sort.metric().of(&body.counts))));
        self.with_totals()
    }

    /// For each function, whether it is among the `count` largest of its kind of code.
    pub(super) fn are_largest(&self, count: usize, sort: Sort) -> Vec<bool> {
        let ranks = self.functions().map(|(file, function)| (self.section_of(file, function), function.rank(sort)));
        among_first(count, &Vec::from_iter(ranks))
    }

    /// Sorts each file's functions by what they executed, and keeps the `top` ones of all. Of equals, the earlier stay.
    pub fn by_executed(mut self, by: Metric, top: Option<usize>) -> Self {
        let rank =
            |executed: Option<&Executed>| (CodeKind::Wasm, Reverse(executed.map(|executed| executed.work.count(by))));
        for file in &mut self.files {
            file.functions.sort_by_key(|function| rank(function.executed.as_deref()));
        }
        self.external.sort_by_key(|body| rank(body.executed.as_deref()));

        let mut ranks: Vec<_> = self.functions().map(|(_, function)| rank(function.executed.as_deref())).collect();
        ranks.extend(self.external.iter().map(|body| rank(body.executed.as_deref())));
        let mut is_kept = among_first(top.unwrap_or(usize::MAX), &ranks).into_iter();
        for file in &mut self.files {
            file.functions.retain(|_| is_kept.next() == Some(true));
        }
        self.external.retain(|_| is_kept.next() == Some(true));
        self.with_totals()
    }
}

/// Sorts `rows` by `rank`, and keeps the first `count` of each kind of code.
pub(super) fn keep_first<T, R: Ord>(rows: &mut Vec<T>, count: usize, rank: impl Fn(&T) -> (CodeKind, R)) {
    rows.sort_by_key(&rank);
    let mut is_kept = among_first(count, &Vec::from_iter(rows.iter().map(rank))).into_iter();
    rows.retain(|_| is_kept.next() == Some(true));
}

/// For each of `ranks`, whether it is among the first `count` of its kind of code. Of equals, the earlier come first.
fn among_first<R: Ord>(count: usize, ranks: &[(CodeKind, R)]) -> Vec<bool> {
    let mut order: Vec<usize> = (0..ranks.len()).collect();
    order.sort_by_key(|&position| &ranks[position]);
    let mut is_kept = vec![false; ranks.len()];
    for of_one_kind in order.chunk_by(|&one, &other| ranks[one].0 == ranks[other].0) {
        for &position in of_one_kind.iter().take(count) {
            is_kept[position] = true;
        }
    }
    is_kept
}
