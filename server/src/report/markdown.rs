//! The report as a Markdown table.

use std::io::{self, Write};

use super::escape::code_span;
use super::metric::{Metric, quantity};
use super::model::Report;
use crate::count::Counts;

pub fn write_markdown(mut out: impl Write, report: &Report, sort: Option<Metric>) -> io::Result<()> {
    writeln!(out, "| function | file | {} |", Metric::ALL.map(Metric::plural).join(" | "))?;
    writeln!(out, "|---|---|{}", "--:|".repeat(Metric::ALL.len()))?;
    for row in report.rows(sort) {
        let state = if row.function.state == "measured" { String::new() } else { format!(" ({})", row.function.state) };
        let (name, location) = (cell(&row.function.name), cell(&row.location()));
        writeln!(out, "| {name}{state} | {location} | {} |", count_cells(row.function.counts))?;
    }
    let functions = quantity(report.totals.functions, "function");
    writeln!(out, "| **total**, {functions} | | {} |", count_cells(Some(report.totals.counts)))
}

/// In a table, a bar ends the cell even inside a code span.
fn cell(text: &str) -> String {
    code_span(text).replace('|', "\\|")
}

fn count_cells(counts: Option<Counts>) -> String {
    Metric::ALL.map(|metric| counts.map_or_else(|| "-".to_owned(), |counts| metric.of(&counts).to_string())).join(" | ")
}
