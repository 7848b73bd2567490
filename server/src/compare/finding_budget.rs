//! Holds functions against a budget's limits on findings and on the size of a frame.

use super::budget::{Amount, Subject, names};
use super::findings::STACK_BYTES;
use super::{Both, Breach, Entry, Pair, Verdict};
use crate::base::wording::quantity;
use crate::code::CodeKind;
use crate::code::findings::{FindingKind, FindingTotals};
use crate::config::{Budget, Growth, Limits};
use crate::model::State;

/// What a limit is on.
#[derive(Clone, Copy)]
enum Limited {
    Findings(FindingKind),
    Frame,
}

impl<'a> Verdict<'a> {
    pub(super) fn check_findings(&mut self, budget: &Budget, entries: &[Entry<'a>]) {
        let measured = Vec::from_iter(entries.iter().copied().filter(|entry| entry.function.counts.is_some()));
        if limits_growth(budget) || each_limit(&budget.each()).chain(each_limit(&budget.total)).next().is_some() {
            self.note_missing_parts(&measured);
        }
        for (limited, limit) in each_limit(&budget.each()) {
            self.note_unknown(limited, &measured);
            for &entry in &measured {
                self.check_finding_limit(Subject::Function(entry), limited, limited.of(entry).unwrap_or(0), limit);
            }
        }
        for (limited, limit) in each_limit(&budget.total) {
            self.note_unknown(limited, &measured);
            self.note_outside_total(limited, &measured);
            for code in codes_of(&measured) {
                self.check_finding_limit(Subject::Total(code), limited, limited.total(&measured, code), limit);
            }
        }
    }

    /// `pairs` are those that the budget covers, and all of them are comparable.
    pub(super) fn check_finding_growth(&mut self, budget: &Budget, pairs: &[&Pair<'a>], base: &str) {
        if !limits_growth(budget) {
            return;
        }
        let with_body = |side: Option<Entry<'a>>| side.filter(|entry| entry.function.counts.is_some());
        let old = Vec::from_iter(pairs.iter().filter_map(|pair| with_body(pair.old)));
        let new = Vec::from_iter(pairs.iter().filter_map(|pair| with_body(pair.new)));
        if old.iter().any(|entry| entry.function.findings().is_none()) {
            self.errors.push(format!("cannot tell the growth of findings since {base}: save it with --findings"));
            return;
        }
        for (limited, growth) in each_limit(&budget.growth) {
            self.note_unknown(limited, &new);
            for pair in pairs.iter().filter(|pair| !pair.has_only_changed_state()) {
                let value = |side: Option<Entry>| limited.of(side?);
                if let Some((old, new)) = value(pair.old).zip(value(pair.new)) {
                    self.check_rise(Subject::Function(pair.entry()), limited, Both { old, new }, growth, base);
                }
            }
        }
        for (limited, growth) in each_limit(&budget.total_growth) {
            self.note_unknown(limited, &new);
            for code in codes_of(&new) {
                let totals = Both { old: limited.total(&old, code), new: limited.total(&new, code) };
                self.check_rise(Subject::Total(code), limited, totals, growth, base);
            }
        }
    }

    fn check_finding_limit(&mut self, subject: Subject<'a>, limited: Limited, value: u64, limit: u64) {
        if let Some(breach) = limited.amount(value).over_limit(subject, limit) {
            self.breaches.push((subject.entry(), limited.place(breach, subject)));
        }
    }

    fn check_rise(&mut self, subject: Subject<'a>, limited: Limited, values: Both<u64>, growth: Growth, base: &str) {
        if let Some(breach) = limited.amount(values.new).over_growth(subject, values.old, growth, base) {
            self.breaches.push((subject.entry(), limited.place(breach, subject)));
        }
    }

    /// As with a function that is in no build, this fails no budget that has other functions to go by.
    fn note_missing_parts(&mut self, entries: &[Entry<'a>]) {
        let missing_part = |entry: &Entry| entry.function.measured()?.part_without_body();
        let partial = Vec::from_iter(entries.iter().copied().filter(|entry| missing_part(entry).is_some()));
        if let Some(part) = partial.first().and_then(missing_part) {
            let said = if partial.len() == entries.len() { &mut self.errors } else { &mut self.warnings };
            said.push(format!("cannot tell all findings of {}: {part} has no body in the build", names(&partial)));
        }
    }

    fn note_outside_total(&mut self, limited: Limited, entries: &[Entry]) {
        let is_left_out = |entry: &Entry| entry.function.standalone && limited.of(*entry).is_some_and(|n| n > 0);
        let left_out = Vec::from_iter(entries.iter().copied().filter(is_left_out));
        if !left_out.is_empty() {
            let (key, names) = (limited.key(), names(&left_out));
            self.warnings.push(format!("leaves the standalone {key} of {names} out of its total"));
        }
    }

    /// A limit must not hold only because irlens cannot see what breaks it.
    fn note_unknown(&mut self, limited: Limited, entries: &[Entry]) {
        let is_known = |entry: &Entry| entry.function.findings().is_some_and(|totals| limited.is_known(&totals));
        let unknown = Vec::from_iter(entries.iter().copied().filter(|entry| !is_known(entry)));
        let reason = match limited {
            Limited::Findings(_) => "the callees have no names; keep the name section",
            Limited::Frame => "the frame has no fixed size that irlens can see",
        };
        let error = format!("cannot tell the {} of {}: {reason}", limited.key(), names(&unknown));
        if !unknown.is_empty() && !self.errors.contains(&error) {
            self.errors.push(error);
        }
    }
}

impl Limited {
    fn key(self) -> &'static str {
        match self {
            Self::Findings(kind) => kind.plural_key(),
            Self::Frame => STACK_BYTES,
        }
    }

    fn amount(self, value: u64) -> Amount {
        let phrase = match self {
            Self::Findings(kind) => kind.phrase(value),
            Self::Frame => format!("a stack frame of {}", quantity(value, "byte")),
        };
        Amount { key: self.key(), value, phrase }
    }

    fn of(self, entry: Entry) -> Option<u64> {
        let totals = entry.function.findings()?;
        match self {
            Self::Findings(kind) => Some(totals.of(kind)),
            Self::Frame => totals.stack_bytes,
        }
    }

    fn is_known(self, totals: &FindingTotals) -> bool {
        match self {
            Self::Findings(_) => !totals.has_unnamed_callees,
            Self::Frame => totals.stack_bytes.is_some() && !totals.stack_is_dynamic,
        }
    }

    /// As for the counts, without the standalone build and without a second function on the same body.
    fn total(self, entries: &[Entry], code: CodeKind) -> u64 {
        let is_counted = |entry: &&Entry| entry.function.state == State::Measured && entry.function.code == Some(code);
        entries.iter().filter(is_counted).filter_map(|&entry| self.of(entry)).sum()
    }

    /// Moves a breach from the function's name to the lines that break the limit.
    fn place(self, mut breach: Breach, subject: Subject) -> Breach {
        if let (Self::Findings(kind), Some(entry)) = (self, subject.entry()) {
            breach.lines = entry.function.lines_with(kind);
            breach.line = breach.lines.first().copied().or(breach.line);
        }
        breach
    }
}

fn each_limit<T: Copy>(limits: &Limits<T>) -> impl Iterator<Item = (Limited, T)> + use<T> {
    let limited = FindingKind::OF_CALLS.map(Limited::Findings).into_iter().chain([Limited::Frame]);
    limited.zip(limits.on_findings()).filter_map(|(limited, limit)| Some((limited, limit?)))
}

fn limits_growth(budget: &Budget) -> bool {
    each_limit(&budget.growth).chain(each_limit(&budget.total_growth)).next().is_some()
}

fn codes_of(entries: &[Entry]) -> std::collections::BTreeSet<CodeKind> {
    entries.iter().filter_map(|entry| entry.function.code).collect()
}
