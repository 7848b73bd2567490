//! The report as a Markdown table.

use std::io::{self, Write};

use super::escape::code_span;
use super::listing::Listing;
use super::metric::{Metric, quantity};
use crate::count::Counts;

pub fn write_markdown(mut out: impl Write, listing: &Listing) -> io::Result<()> {
    let has_locations = listing.rows.iter().any(|row| row.location.is_some());
    let location = |cell: &str| if has_locations { format!(" {cell} |") } else { String::new() };
    writeln!(out, "| {} |{} {} |", listing.subject, location("file"), Metric::ALL.map(Metric::plural).join(" | "))?;
    writeln!(out, "| --- |{}{}", location("---"), " --: |".repeat(Metric::ALL.len()))?;
    for row in &listing.rows {
        let note = if row.note.is_empty() { String::new() } else { format!(" ({})", row.note) };
        let place = location(&row.location.as_deref().map(cell).unwrap_or_default());
        writeln!(out, "| {}{note} |{place} {} |", cell(row.name), count_cells(row.counts))?;
    }
    let functions = quantity(listing.totals.functions, "function");
    writeln!(out, "| **total**, {functions} |{} {} |", location(""), count_cells(Some(listing.totals.counts)))?;
    listing.footnotes.iter().try_for_each(|footnote| writeln!(out, "\n{footnote}"))
}

/// In a table, a bar ends the cell even inside a code span.
fn cell(text: &str) -> String {
    code_span(text).replace('|', "\\|")
}

fn count_cells(counts: Option<Counts>) -> String {
    Metric::ALL.map(|metric| counts.map_or_else(|| "-".to_owned(), |counts| metric.of(&counts).to_string())).join(" | ")
}
