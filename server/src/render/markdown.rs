//! The report as a Markdown table.

use std::io::{self, Write};

use super::rows::ReportRows;
use crate::base::escape::code_span;
use crate::base::wording::quantity;
use crate::code::{Counts, Metric};

pub fn write_markdown(mut out: impl Write, listing: &ReportRows) -> io::Result<()> {
    let is_shown = [
        listing.rows.iter().any(|row| row.location.is_some()),
        listing.rows.iter().any(|row| row.retained_bytes.is_some()),
        listing.rows.iter().any(|row| !row.details.is_empty()),
    ];
    let mut write = |name: &str, counts: &str, optional: [&str; 3]| {
        let [place, retained, details] =
            std::array::from_fn(|at| if is_shown[at] { format!(" {} |", optional[at]) } else { String::new() });
        writeln!(out, "| {name} |{place} {counts} |{retained}{details}")
    };
    write(listing.subject, &Metric::ALL.map(Metric::plural).join(" | "), ["file", "retained", "details"])?;
    write("---", &Metric::ALL.map(|_| "--:").join(" | "), ["---", "--:", "---"])?;
    for row in &listing.rows {
        let note = if row.note.is_empty() { String::new() } else { format!(" {}", cell(&row.note)) };
        let place = row.location.as_deref().map(cell).unwrap_or_default();
        let retained = row.retained_bytes.map_or_else(|| "-".to_owned(), |bytes| bytes.to_string());
        let details = row.details.iter().map(|line| cell(line.trim_start())).collect::<Vec<_>>().join("<br>");
        write(&format!("{}{note}", cell(row.name)), &count_cells(row.counts), [&place, &retained, &details])?;
    }
    let functions = quantity(listing.totals.functions, "function");
    write(&format!("**total**, {functions}"), &count_cells(listing.total()), [""; 3])?;
    listing.footnotes.iter().try_for_each(|footnote| writeln!(out, "\n{footnote}"))
}

/// In a table, a bar ends the cell even inside a code span.
pub(super) fn cell(text: &str) -> String {
    code_span(text).replace('|', "\\|")
}

fn count_cells(counts: Option<Counts>) -> String {
    Metric::ALL.map(|metric| counts.map_or_else(|| "-".to_owned(), |counts| metric.of(&counts).to_string())).join(" | ")
}
