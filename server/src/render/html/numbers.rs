//! Which numbers the page has for the functions of one kind of code, and their totals.

use std::collections::BTreeMap;

use super::data::{Column, Values};
use crate::code::findings::{FindingKind, FindingTotals};
use crate::code::{CodeKind, Counts, Metric};
use crate::report::{Figures, FunctionRow, Report, Sort};

/// A report's size before anything was left out of it.
pub struct Whole {
    pub(super) main_code: CodeKind,
    pub(super) by_code: BTreeMap<CodeKind, Sums>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Sums {
    /// The functions and the external bodies, with or without counts.
    pub rows: usize,
    /// The bodies that `figures` counts.
    pub bodies: u64,
    pub figures: Figures,
    has_retained_bytes: bool,
}

/// What a view's columns hold.
pub(super) struct Columns(Vec<Sort>);

impl Whole {
    pub fn of(report: &Report) -> Self {
        let mut by_code: BTreeMap<CodeKind, Sums> = BTreeMap::new();
        for ((file, function), counted) in report.functions().zip(report.counted_by_function()) {
            let sums = by_code.entry(report.section_of(file, function)).or_default();
            sums.rows += 1;
            sums.has_retained_bytes |= function.retained_bytes.is_some();
            if function.findings.is_some() {
                let added = counted_figures(function, counted).findings.unwrap_or_default();
                // The default has no frame, so the sum has none either.
                sums.figures.findings = Some(FindingTotals::plus(sums.figures.findings.unwrap_or_default(), added));
            }
        }
        for body in &report.external {
            by_code.entry(body.code).or_default().rows += 1;
        }
        let main_code = report.totals_by_code.main_code().or(by_code.keys().next().copied()).unwrap_or_default();
        by_code.entry(main_code).or_default();
        for (&code, sums) in &mut by_code {
            let totals = report.totals_by_code.of(code);
            (sums.bodies, sums.figures.counts) = (totals.functions, Some(totals.counts));
        }
        Self { main_code, by_code }
    }
}

/// What a function adds to the totals, given the counts that it adds.
pub(super) fn counted_figures(function: &FunctionRow, counted: Option<Counts>) -> Figures {
    match counted {
        Some(_) => Figures { counts: counted, ..function.figures() },
        None => Figures::default(),
    }
}

impl Columns {
    /// A kind of finding that does not occur gets a column only if the rows are sorted by it.
    pub fn new(sums: &Sums, sort: Sort) -> Self {
        let mut columns = Vec::from(Metric::ALL.map(Sort::Count));
        if sums.has_retained_bytes {
            columns.push(Sort::Retained);
        }
        if sums.figures.findings.is_some() {
            columns.extend(Sort::of_findings().filter(|&by| by == sort || by.of(&sums.figures) != Some(0)));
        }
        Self(columns)
    }

    pub fn has(&self, sort: Sort) -> bool {
        self.0.contains(&sort)
    }

    pub fn list(&self) -> Vec<Column> {
        // Someone who has asked for findings wants to see them, and a narrow table has to choose.
        let has_findings = self.has(Sort::StackBytes);
        let is_minor = |by| matches!(by, Sort::Count(metric) if has_findings && metric != Metric::Insts);
        self.0.iter().map(|&by| Column { is_minor: is_minor(by), ..column_of(by) }).collect()
    }

    pub fn values(&self, figures: &Figures) -> Values {
        self.0.iter().map(|by| by.of(figures)).collect()
    }
}

pub(super) fn column_of(sort: Sort) -> Column {
    match sort {
        Sort::Count(metric) => Column::adding_up(metric.singular()),
        Sort::Retained => Column::retained_bytes(),
        Sort::StackBytes => Column { heading: "stack".to_owned(), noun: "stack byte", adds_up: false, is_minor: false },
        Sort::Findings(kind) => Column::adding_up(match kind {
            FindingKind::BoundsCheck => "bounds check",
            FindingKind::Panic => "panic",
            FindingKind::Allocation => "allocation",
            FindingKind::Vectorized => "vector loop",
            FindingKind::NotVectorized => "scalar loop",
            FindingKind::NotInlined => "kept call",
        }),
    }
}
