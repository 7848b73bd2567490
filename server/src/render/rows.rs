//! A report as the rows that the table and Markdown show: one for each function, or for each group.

use indexmap::IndexSet;

use super::title::explain_stubs;
use crate::base::wording::quantity;
use crate::code::{Counts, Metric, Totals};
use crate::model::StateKind;
use crate::report::{File, FunctionRow, Group, GroupBy, Report, Sort};

pub struct ReportRows<'a> {
    /// What a row is.
    pub subject: &'static str,
    pub rows: Vec<Row<'a>>,
    pub totals: Totals,
    /// What the reader must know of the numbers as a whole.
    pub footnotes: Vec<String>,
}

pub struct Row<'a> {
    pub name: &'a str,
    /// Such as `inlined, standalone`. Mostly empty.
    pub note: String,
    /// Such as `src/sum.wat:12`, unless it is the same for all rows.
    pub location: Option<String>,
    pub counts: Option<Counts>,
    pub retained_bytes: Option<u64>,
    /// Empty unless they were asked for.
    pub details: Vec<String>,
    /// Whether its counts are part of the totals, and so have a share.
    pub is_in_totals: bool,
}

impl<'a> ReportRows<'a> {
    pub fn of_functions(report: &'a Report, sort: Option<Sort>) -> Self {
        let row = |(file, function): (&File, &'a FunctionRow)| Row {
            name: &function.name,
            note: note(file, function, report.files.len() > 1),
            location: match (&function.origin, function.line) {
                (Some(origin), _) => Some(format!("{}:{}", origin.path, origin.line)),
                (None, Some(line)) => Some(format!("{}:{line}", file.path)),
                (None, None) => (report.files.len() > 1).then(|| file.path.clone()),
            },
            counts: function.counts,
            retained_bytes: function.retained_bytes,
            details: function.detail_lines(),
            is_in_totals: !function.standalone && function.same_as.is_none(),
        };
        let mut rows: Vec<Row> = report.functions().map(row).collect();
        if let Some(sort) = sort {
            rows.sort_by_key(|row| sort.rank(row.counts, row.retained_bytes));
        }
        Self { subject: "function", rows, totals: report.totals, footnotes: footnotes(report) }
    }

    pub fn of_groups(report: &Report, groups: &'a [Group], by: GroupBy) -> Self {
        let row = |group: &'a Group| Row {
            name: &group.name,
            note: quantity(group.functions, "function") + if group.stale { ", stale" } else { "" },
            location: None,
            counts: Some(group.counts),
            retained_bytes: None,
            details: Vec::new(),
            is_in_totals: true,
        };
        Self {
            subject: by.noun(),
            rows: groups.iter().map(row).collect(),
            totals: report.totals,
            footnotes: footnotes(report),
        }
    }

    /// Absent if nothing was measured.
    pub fn total(&self) -> Option<Counts> {
        (self.totals.functions > 0).then_some(self.totals.counts)
    }
}

fn note(file: &File, function: &FunctionRow, has_other_files: bool) -> String {
    let state = match (function.state, &function.reason) {
        (StateKind::Measured, _) => None,
        (StateKind::Unbuilt, Some(reason)) => Some(reason.to_string()),
        (state, _) => Some(state.words().to_owned()),
    };
    let build = file.build.as_ref().filter(|_| function.counts.is_some());
    let notes = [
        // Its place in the source has taken the file's column.
        (has_other_files && function.origin.is_some()).then(|| format!("in {}", file.path)),
        state,
        (function.instances.len() > 1).then(|| quantity(function.instances.len() as u64, "instance")),
        function.standalone.then(|| "standalone".to_owned()),
        (!function.stubbed.is_empty()).then(|| "std stubbed".to_owned()),
        build.filter(|build| build.note.is_some()).map(|_| "approximate".to_owned()),
        build.filter(|build| build.matched_by == Some("name")).map(|_| "by name".to_owned()),
        function.stale.then(|| "stale".to_owned()),
    ];
    notes.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

fn footnotes(report: &Report) -> Vec<String> {
    let mut footnotes = Vec::new();
    if report.functions().any(|(_, function)| function.retained_bytes.is_some()) {
        footnotes.extend(Sort::RETAINED_NOTE.split_inclusive(". ").map(|sentence| sentence.trim_end().to_owned()));
    }
    if !report.external.is_empty() {
        let Totals { functions, counts } = report.external.iter().collect();
        let bodies = quantity(functions, "function");
        footnotes.push(format!(
            "Not in the total: {bodies} with {} from outside the inputs.",
            Metric::Insts.phrase(&counts)
        ));
    }
    let notes: IndexSet<&String> = report.files.iter().filter_map(|file| file.build.as_ref()?.note.as_ref()).collect();
    footnotes.extend(notes.into_iter().cloned());
    let stubs: IndexSet<&str> =
        report.functions().flat_map(|(_, function)| &function.stubbed).map(String::as_str).collect();
    if !stubs.is_empty() {
        let explanation = format!("std stubbed: {}", explain_stubs(&Vec::from_iter(stubs).join(", ")));
        footnotes.extend(explanation.split_inclusive(". ").map(|sentence| sentence.trim_end().to_owned()));
    }
    footnotes
}
