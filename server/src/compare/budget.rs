//! Holds functions against a budget, for `irlens check` and for the editor's warnings.

use serde::Serialize;

use super::{Both, Caveat, Entry, FileVersion, Pair, totals_of};
use crate::base::wording::quantity;
use crate::code::{CodeKind, Counts, FunctionName, Metric, TotalsByCode};
use crate::config::{Budget, Growth, Limits};

/// What came of one budget.
#[derive(Default)]
pub struct Verdict<'a> {
    /// Each with its function, unless it is of a total.
    pub breaches: Vec<(Option<Entry<'a>>, Breach)>,
    /// The functions whose growth it cannot tell, though both versions have numbers, each with the reason.
    pub unchecked: Vec<(Entry<'a>, String)>,
    /// How many functions it matches.
    pub matched: usize,
    /// Why it cannot be said to hold.
    pub errors: Vec<String>,
    /// What it had to leave aside.
    pub warnings: Vec<String>,
}

#[derive(Serialize)]
pub struct Breach {
    pub kind: BreachKind,
    /// Null for a total, and so are `name` and `line`.
    pub path: Option<String>,
    pub name: Option<FunctionName>,
    pub line: Option<usize>,
    /// For a limit on findings, the lines that have them. `line` is then the first of these.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub lines: Vec<usize>,
    /// Null only for a linked file in a format that irlens does not read.
    pub code: Option<CodeKind>,
    pub count: &'static str,
    pub value: u64,
    /// The value in the base, for a growth.
    pub old: Option<u64>,
    /// The most that `value` may be.
    pub limit: u64,
    pub message: String,
}

/// The function pairs that growth is measured on, and what their old side is called.
#[derive(Clone, Copy)]
pub struct Base<'a, 'p> {
    pub pairs: &'p [Pair<'a>],
    pub name: &'p str,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum BreachKind {
    Function,
    Total,
    Growth,
    TotalGrowth,
    File,
    FileGrowth,
}

/// What a limit holds.
#[derive(Clone, Copy)]
pub(super) enum Subject<'a> {
    Function(Entry<'a>),
    /// Each kind of code has a total of its own.
    Total(CodeKind),
}

/// How much a subject has of one thing that a budget can limit.
pub(super) struct Amount {
    /// As the budget spells it.
    pub key: &'static str,
    pub value: u64,
    /// Such as `12 insts`.
    pub phrase: String,
}

const MAX_NAMES: usize = 5;

impl<'a> Verdict<'a> {
    /// `covers_file` says whether a file, old or new, is one of the budget's.
    pub fn new(
        budget: &Budget,
        files: &'a [FileVersion],
        base: Option<Base<'a, '_>>,
        covers_file: impl Fn(&FileVersion) -> bool,
    ) -> Self {
        let covers = |entry: &Entry| covers_file(entry.file) && budget.covers_function(&entry.function.name);
        let entries: Vec<Entry> = Entry::all(files).filter(covers).collect();
        let mut verdict = Self { matched: entries.len(), ..Self::default() };
        for &entry in &entries {
            verdict.check_limits(Subject::Function(entry), entry.function.counts, &budget.each());
        }
        let totals = totals_of(entries.iter().copied());
        for code in totals.codes() {
            verdict.check_limits(Subject::Total(code), Some(totals.of(code).counts), &budget.total);
        }
        verdict.check_findings(budget, &entries);
        verdict.note_unmeasured(&entries);
        let damaged = files.iter().filter(|file| file.is_damaged && covers_file(file));
        verdict.errors.extend(damaged.map(|file| format!("covers {}, which could not be read in full", file.path)));

        match base {
            _ if !budget.needs_base() => {}
            Some(base) => verdict.check_against_base(budget, base, &totals, covers),
            None => verdict.errors.push("limits growth, so it needs --base REV or --base-report FILE".to_owned()),
        }
        verdict
    }

    /// `totals` are those of the new functions that the budget `covers`.
    fn check_against_base(
        &mut self,
        budget: &Budget,
        base: Base<'a, '_>,
        totals: &TotalsByCode,
        covers: impl Fn(&Entry) -> bool,
    ) {
        let Base { pairs, name } = base;
        let covered: Vec<&Pair> = pairs.iter().filter(|pair| covers(&pair.entry())).collect();
        if !covered.is_empty() && covered.iter().all(|pair| pair.old.is_none()) {
            self.warnings.push(format!("matches nothing in {name}, so all its functions count as new"));
        }
        let can_be_summed = self.check_each_growth(&covered, &budget.growth, name);
        if !can_be_summed {
            return;
        }
        self.check_finding_growth(budget, &covered, name);
        let old = totals_of(pairs.iter().filter_map(|pair| pair.old).filter(covers));
        for code in totals.codes() {
            let counts = Both { old: old.of(code).counts, new: totals.of(code).counts };
            self.check_growth(Subject::Total(code), counts, &budget.total_growth, name);
        }
    }

    fn check_limits(&mut self, subject: Subject<'a>, counts: Option<Counts>, limits: &Limits<u64>) {
        let Some(counts) = counts else { return };
        for (metric, limit) in each_limit(limits) {
            if let Some(breach) = Amount::of(metric, &counts).over_limit(subject, limit) {
                self.breaches.push((subject.entry(), breach));
            }
        }
    }

    /// False if the sides cannot be summed. A new function has not grown: the limits on each function hold it.
    fn check_each_growth(&mut self, pairs: &[&Pair<'a>], limits: &Limits<Growth>, base: &str) -> bool {
        let (mut incomparable, mut changed_state, mut were_incomplete) = (Vec::new(), Vec::new(), Vec::new());
        for pair in pairs.iter().filter(|pair| !pair.entry().file.is_left_out) {
            if let (Some(new), Some(caveat)) = (pair.new, &pair.caveat)
                && matches!(caveat, Caveat::Code(_) | Caveat::Build(_) | Caveat::State { standalone: None, .. })
                && !limits.is_empty()
            {
                self.unchecked.push((new, caveat.to_string()));
            }
            match (&pair.caveat, pair.counts()) {
                (Some(caveat @ (Caveat::Unmeasured(_) | Caveat::Code(_) | Caveat::Build(_))), _) => {
                    incomparable.push((pair.entry(), caveat))
                }
                (Some(Caveat::State { standalone: Some(counts), .. }), _) => {
                    self.check_growth(Subject::Function(pair.entry()), **counts, limits, base)
                }
                (Some(Caveat::WasIncomplete), _) => were_incomplete.push(pair.entry()),
                (Some(Caveat::State { .. }), _) => changed_state.push(pair.entry()),
                (_, Both { old: Some(old), new: Some(new) }) => {
                    self.check_growth(Subject::Function(pair.entry()), Both { old, new }, limits, base)
                }
                _ => {}
            }
        }
        if let Some((_, caveat)) = incomparable.first() {
            let functions = names(&Vec::from_iter(incomparable.iter().map(|&(entry, _)| entry)));
            let remedy = if matches!(caveat, Caveat::Build(_)) {
                "; --allow-other-build compares them all the same"
            } else {
                ""
            };
            self.errors.push(format!("cannot tell the growth since {base} of {functions}: {caveat}{remedy}"));
        }
        if !changed_state.is_empty() && !limits.is_empty() {
            self.warnings.push(format!("leaves aside the growth of {}, whose state changed", names(&changed_state)));
        }
        // A crate that does not build leaves the exit status alone.
        if !were_incomplete.is_empty() {
            let functions = names(&were_incomplete);
            self.warnings.push(format!(
                "leaves aside the growth of {functions}, of the total and of findings: a crate did not build in {base}"
            ));
        }
        incomparable.is_empty() && were_incomplete.is_empty()
    }

    fn check_growth(&mut self, subject: Subject<'a>, counts: Both<Counts>, limits: &Limits<Growth>, base: &str) {
        for (metric, growth) in each_limit(limits) {
            let (old, new) = (metric.of(&counts.old), Amount::of(metric, &counts.new));
            if let Some(breach) = new.over_growth(subject, old, growth, base) {
                self.breaches.push((subject.entry(), breach));
            }
        }
    }

    /// Code that is in no build, such as a test or an unused template, costs nothing, so it fails no budget
    /// that has other functions to go by.
    fn note_unmeasured(&mut self, entries: &[Entry]) {
        let without_counts = entries.iter().filter(|entry| entry.function.counts.is_none());
        let (failed, bodiless): (Vec<Entry>, Vec<Entry>) =
            without_counts.partition(|entry| entry.function.obstacle().is_some() && !entry.file.is_left_out);
        if let Some(reason) = failed.first().and_then(|entry| entry.function.obstacle()) {
            self.errors.push(format!("matches {}, which could not be measured: {reason}", names(&failed)));
        }
        if !bodiless.is_empty() {
            let said = if bodiless.len() == entries.len() { &mut self.errors } else { &mut self.warnings };
            said.push(format!(
                "matches {}, which could not be measured: no body in the build; `irlens report --all` says why",
                names(&bodiless)
            ));
        }
    }
}

impl Amount {
    fn of(metric: Metric, counts: &Counts) -> Self {
        Self { key: metric.key(), value: metric.of(counts), phrase: metric.phrase(counts) }
    }

    pub(super) fn over_limit(&self, subject: Subject, limit: u64) -> Option<Breach> {
        if self.value <= limit {
            return None;
        }
        let message = format!("{} has {}, over the limit of {limit}", subject.name(), self.phrase);
        let kind = if subject.entry().is_some() { BreachKind::Function } else { BreachKind::Total };
        Some(self.breach(kind, subject, limit, message))
    }

    /// `old` is its value in the version that is called `base`.
    pub(super) fn over_growth(&self, subject: Subject, old: u64, growth: Growth, base: &str) -> Option<Breach> {
        let limit = old.saturating_add(growth.allowance(old));
        if self.value <= limit {
            return None;
        }
        let (name, now, rise) = (subject.name(), &self.phrase, self.value - old);
        let message = format!("{name} has {now} (+{rise} since {base}), over the growth limit of {growth}");
        let kind = if subject.entry().is_some() { BreachKind::Growth } else { BreachKind::TotalGrowth };
        Some(Breach { old: Some(old), ..self.breach(kind, subject, limit, message) })
    }

    fn breach(&self, kind: BreachKind, subject: Subject, limit: u64, message: String) -> Breach {
        let entry = subject.entry();
        Breach {
            kind,
            path: entry.map(|entry| entry.file.path.clone()),
            name: entry.map(|entry| entry.function.name.clone()),
            line: entry.and_then(|entry| entry.function.line),
            code: Some(subject.code()),
            lines: Vec::new(),
            count: self.key,
            value: self.value,
            old: None,
            limit,
            message,
        }
    }
}

fn each_limit<T: Copy>(limits: &Limits<T>) -> impl Iterator<Item = (Metric, T)> {
    Metric::ALL.into_iter().zip(limits.values()).filter_map(|(metric, limit)| Some((metric, limit?)))
}

impl<'a> Subject<'a> {
    pub(super) fn entry(self) -> Option<Entry<'a>> {
        match self {
            Self::Function(entry) => Some(entry),
            Self::Total(_) => None,
        }
    }

    fn code(self) -> CodeKind {
        match self {
            Self::Function(entry) => entry.function.code.unwrap_or_default(),
            Self::Total(code) => code,
        }
    }

    fn name(self) -> String {
        let name = match self {
            Self::Function(entry) if entry.function.standalone => format!("`{}` (standalone)", entry.function.name),
            Self::Function(entry) => format!("`{}`", entry.function.name),
            Self::Total(_) => "the total".to_owned(),
        };
        if self.code().is_wasm() { name } else { format!("{name} on {}", self.code()) }
    }
}

pub(super) fn names(entries: &[Entry]) -> String {
    let mut names: Vec<_> = entries.iter().take(MAX_NAMES).map(|entry| format!("`{}`", entry.function.name)).collect();
    names.extend((entries.len() > MAX_NAMES).then(|| quantity((entries.len() - MAX_NAMES) as u64, "more function")));
    names.join(", ")
}
