//! A report as the rows that the table and Markdown show: one for each function, or for each group.

use std::collections::BTreeMap;

use indexmap::IndexSet;

use super::findings::{self, finding_lines};
use super::title::{FALLBACK_LABEL, explain_fallback, explain_stubs, requested_note};
use super::without_numbers::WithoutNumbers;
use crate::base::escape::code_span;
use crate::base::wording::{grouped, grouped_quantity, quantity};
use crate::code::findings::{FindingKind, FindingTotals};
use crate::code::{CodeKind, Metric, Totals, TotalsByCode};
use crate::model::StateKind;
use crate::report::{Build, Figures, File, FunctionRow, Group, GroupBy, Report, Sort};

/// In the order of [`Sort::of_findings`].
const FINDING_HEADINGS: [&str; 7] = ["bounds", "panics", "allocs", "vector", "scalar", "not inlined", "stack"];
const MAX_FINDINGS_BELOW_ROW: usize = 5;
const NOT_OPTIMISED: &str =
    "O0: not optimised, so nothing is vectorized. To measure what you ship, configure a release build.";

pub struct ReportRows<'a> {
    /// What a row is.
    pub subject: &'static str,
    /// One for each kind of code that has a row.
    pub sections: Vec<Section<'a>>,
    /// The functions that get no row.
    pub without_numbers: WithoutNumbers,
    /// What the reader must know of the numbers as a whole.
    pub footnotes: Vec<String>,
}

/// Rows that can be compared with each other.
pub struct Section<'a> {
    pub code: CodeKind,
    /// Whether its total says the kind of code, which a report on WebAssembly alone has no need to.
    pub names_code: bool,
    pub rows: Vec<Row<'a>>,
    /// Their `functions` count bodies, of which a function may have none or several.
    pub totals: Totals,
    /// How many of the report's functions have counts of this kind of code.
    functions: u64,
    /// Such as `clang 19.1.7, wasm32-wasi, O2`, if its code was built in only a few ways.
    pub build: Option<String>,
    /// Some of its numbers are from an older text.
    is_stale: bool,
}

pub struct Row<'a> {
    section: CodeKind,
    pub name: &'a str,
    /// Such as `inlined, standalone`. Mostly empty.
    pub note: String,
    /// Such as `src/sum.wat:12`, unless it is the same for all rows.
    pub location: Option<String>,
    pub figures: Figures,
    /// Empty unless they were asked for.
    pub details: Vec<String>,
    /// Whether its counts are part of the totals, and so have a share.
    pub is_in_totals: bool,
}

impl<'a> ReportRows<'a> {
    pub fn of_functions(report: &'a Report, sort: Option<Sort>) -> Self {
        let row = |(file, function): (&File, &'a FunctionRow)| Row {
            section: report.section_of(file, function),
            name: &function.name,
            note: note(file, function, report.files.len() > 1),
            location: match (&function.origin, function.line) {
                (Some(origin), _) => Some(format!("{}:{}", origin.path, origin.line)),
                (None, Some(line)) => Some(format!("{}:{line}", file.path)),
                (None, None) => (report.files.len() > 1).then(|| file.path.clone()),
            },
            figures: function.figures(),
            details: [listed_findings(report, function), function.detail_lines()].concat(),
            is_in_totals: !function.standalone && function.same_as.is_none(),
        };
        let mut rows: Vec<Row> = report.functions().map(row).collect();
        if let Some(sort) = sort {
            rows.sort_by_key(|row| sort.rank(&row.figures));
        }
        Self::new("function", rows, report)
    }

    pub fn of_groups(report: &Report, groups: &'a [Group], by: GroupBy) -> Self {
        let row = |group: &'a Group| Row {
            section: group.code,
            name: &group.name,
            note: quantity(group.functions, "function") + if group.stale { ", stale" } else { "" },
            location: None,
            figures: group.counts.into(),
            details: Vec::new(),
            is_in_totals: true,
        };
        Self::new(by.noun(), groups.iter().map(row).collect(), report)
    }

    /// Takes out the rows that would hold only dashes, so that one line can stand for them.
    pub fn sum_up_rows_without_numbers(&mut self) {
        for section in &mut self.sections {
            for row in section.rows.iter().filter(|row| row.figures.counts.is_none()) {
                self.without_numbers.add(row.name, &row.note);
            }
            section.rows.retain(|row| row.figures.counts.is_some());
        }
        self.sections.retain(|section| !section.rows.is_empty());
    }

    pub fn row_count(&self) -> usize {
        self.sections.iter().map(|section| section.rows.len()).sum()
    }

    fn new(subject: &'static str, rows: Vec<Row<'a>>, report: &Report) -> Self {
        let mut by_code: BTreeMap<CodeKind, Vec<Row>> = BTreeMap::new();
        for row in rows {
            by_code.entry(row.section).or_default().push(row);
        }
        let names_code = by_code.keys().any(|code| !code.is_wasm());
        let mut sections = Vec::new();
        for (code, rows) in by_code {
            let files = report.files.iter().filter(|file| file.code == Some(code));
            let (totals, is_stale) = (report.totals_by_code.of(code), files.clone().any(File::is_stale));
            let functions = report.functions().filter(|(_, function)| function.code() == Some(code)).count() as u64;
            sections.push(Section {
                code,
                names_code,
                rows,
                totals,
                functions,
                build: describe_builds(files),
                is_stale,
            });
        }
        Self { subject, sections, without_numbers: WithoutNumbers::default(), footnotes: footnotes(report) }
    }
}

impl Section<'_> {
    /// Its totals as a sentence. `whole` has those from before any functions were chosen.
    pub fn headline(&self, whole: &TotalsByCode) -> String {
        let (own, whole) = (self.totals, whole.of(self.code));
        if own.functions == 0 {
            return "None of these functions has code of its own in the build, so there is no total.".to_owned();
        }
        let is_whole = own.functions == whole.functions;
        let amount = |own: u64, all: u64, noun: &str| {
            if is_whole {
                grouped_quantity(own, noun)
            } else {
                format!("{} of {}", grouped(own), grouped_quantity(all, noun))
            }
        };
        let functions = if !is_whole {
            format!("{} of {} function bodies", grouped(own.functions), grouped(whole.functions))
        } else if self.functions == own.functions {
            self.summed()
        } else {
            format!("{}, compiled to {}", grouped_quantity(self.functions, "function"), self.summed())
        };
        let insts = amount(own.counts.insts, whole.counts.insts, "instruction");
        let bytes = amount(own.counts.bytes, whole.counts.bytes, "byte");
        let code = if self.code.is_wasm() { "WebAssembly".to_owned() } else { format!("{} code", self.code) };
        let stale = if self.is_stale { " (stale)" } else { "" };
        format!("{functions}: {insts} in {bytes} of {code}{stale}.")
    }

    /// What its total is the sum of. Bodies are called functions only if there are as many of both.
    pub fn summed(&self) -> String {
        match self.totals.functions {
            bodies if bodies == self.functions => grouped_quantity(bodies, "function"),
            1 => "1 body".to_owned(),
            bodies => format!("{} bodies", grouped(bodies)),
        }
    }

    /// What follows the number of functions in its total.
    pub fn code_suffix(&self) -> String {
        if self.names_code { format!(" · {}", self.code) } else { String::new() }
    }

    /// Without counts if nothing was measured.
    pub fn total(&self) -> Figures {
        let counted = self.rows.iter().filter(|row| row.is_in_totals).filter_map(|row| row.figures.findings);
        Figures {
            counts: (self.totals.functions > 0).then_some(self.totals.counts),
            retained_bytes: None,
            // Frames do not add up.
            findings: counted.reduce(FindingTotals::plus).map(|sum| sum.plus(FindingTotals::default())),
        }
    }

    /// With their headings. A kind of finding gets a column only if there are any, or if the rows are sorted by it.
    pub fn finding_columns(&self, sort: Sort) -> Vec<(&'static str, Sort)> {
        if self.rows.iter().all(|row| row.figures.findings.is_none()) {
            return Vec::new();
        }
        let mut columns = Vec::from_iter(FINDING_HEADINGS.into_iter().zip(Sort::of_findings()));
        columns.retain(|&(_, by)| match by {
            Sort::Findings(kind) => by == sort || self.has_finding(kind),
            _ => true,
        });
        columns
    }

    pub fn has_finding(&self, kind: FindingKind) -> bool {
        self.rows.iter().filter_map(|row| row.figures.findings).any(|totals| totals.of(kind) > 0)
    }
}

fn describe_builds<'a>(files: impl Iterator<Item = &'a File>) -> Option<String> {
    const MAX_BUILDS: usize = 3;
    let mut builds = IndexSet::new();
    for file in files.filter(|file| file.functions.iter().any(|function| function.counts.is_some())) {
        builds.insert(file.build.as_ref()?.description());
    }
    (1..=MAX_BUILDS).contains(&builds.len()).then(|| Vec::from_iter(builds).join("; and "))
}

fn listed_findings(report: &Report, function: &FunctionRow) -> Vec<String> {
    let Some(findings) = &function.findings else { return Vec::new() };
    finding_lines(findings, &report.listed_findings, MAX_FINDINGS_BELOW_ROW)
}

pub(super) fn note(file: &File, function: &FunctionRow, has_other_files: bool) -> String {
    let state = match (function.state, &function.reason) {
        (StateKind::Measured, _) => None,
        (StateKind::Unbuilt, Some(reason)) => Some(reason.to_string()),
        (state, _) => Some(function.state_words.as_deref().unwrap_or(state.words()).to_owned()),
    };
    let build = file.build.as_ref().filter(|_| function.counts.is_some());
    let notes = [
        // Its place in the source has taken the file's column.
        (has_other_files && function.origin.is_some()).then(|| format!("in {}", file.path)),
        state,
        function.bodies_words.as_deref().map(str::to_owned),
        (!function.standalone_instances.is_empty()).then(|| requested_note(function.standalone_instances.len())),
        function.incomplete.then(|| "incomplete".to_owned()),
        function.standalone.then(|| "standalone".to_owned()),
        (!function.stubbed.is_empty()).then(|| "std stubbed".to_owned()),
        build.filter(|build| build.note.is_some()).map(|_| "approximate".to_owned()),
        build.filter(|build| build.matched_by == Some("name")).map(|_| "by name".to_owned()),
        build.filter(|build| build.fallback.is_some()).map(|_| FALLBACK_LABEL.to_owned()),
        function.stale.then(|| "stale".to_owned()),
    ];
    notes.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

pub(super) fn footnotes(report: &Report) -> Vec<String> {
    let mut footnotes = Vec::new();
    if report.functions().any(|(_, function)| function.retained_bytes.is_some()) {
        footnotes.extend(Sort::RETAINED_NOTE.split_inclusive(". ").map(|sentence| sentence.trim_end().to_owned()));
    }
    let of_findings =
        report.functions().filter_map(|(_, function)| function.findings.as_deref()).flat_map(findings::notes);
    footnotes.extend(IndexSet::<String>::from_iter(of_findings));
    let external: TotalsByCode = report.external.iter().collect();
    for code in external.codes() {
        let Totals { functions, counts } = external.of(code);
        let (bodies, insts) = (quantity(functions, "function"), Metric::Insts.phrase(&counts));
        let of_code = if report.has_machine_code() { format!(" of {code}") } else { String::new() };
        footnotes
            .push(format!("Not in the total{of_code}: {bodies} with {insts} from other files, such as libraries."));
    }
    let notes: IndexSet<&String> = report.files.iter().filter_map(|file| file.build.as_ref()?.note.as_ref()).collect();
    footnotes.extend(notes.into_iter().cloned());
    if report.files.iter().any(|file| file.build.as_ref().is_some_and(Build::is_unoptimised)) {
        footnotes.push(NOT_OPTIMISED.to_owned());
    }
    // Each file may have a reason of its own, and JSON has them all.
    if let Some(reason) = report.files.iter().find_map(|file| file.build.as_ref()?.fallback.as_ref()) {
        footnotes.push(format!(
            "{FALLBACK_LABEL}: {}",
            explain_fallback(&code_span(reason.lines().next().unwrap_or_default()))
        ));
    }
    let stubs: IndexSet<&str> =
        report.functions().flat_map(|(_, function)| &function.stubbed).map(String::as_str).collect();
    if !stubs.is_empty() {
        let explanation = format!("std stubbed: {}", explain_stubs(&Vec::from_iter(stubs).join(", ")));
        footnotes.extend(explanation.split_inclusive(". ").map(|sentence| sentence.trim_end().to_owned()));
    }
    footnotes
}
