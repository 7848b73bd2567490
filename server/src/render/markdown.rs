//! The report as a Markdown table.

use std::io::{self, Write};

use indexmap::IndexSet;

use super::legend;
use super::rows::{ReportRows, Section};
use crate::base::escape::code_span;
use crate::base::wording::quantity;
use crate::code::{Metric, TotalsByCode};
use crate::report::{Figures, Sort};

/// `whole` has the totals from before any functions were chosen.
pub fn write_markdown(mut out: impl Write, listing: &ReportRows, sort: Sort, whole: &TotalsByCode) -> io::Result<()> {
    let mut paragraphs = IndexSet::new();
    paragraphs.extend(listing.without_numbers.sentence(code_span));
    for (position, section) in listing.sections.iter().enumerate() {
        if position > 0 {
            writeln!(out)?;
        }
        let build = section.build.as_ref().map(|build| format!(" Build: {}.", code_span(build)));
        writeln!(out, "**{}**{}\n", section.headline(whole), build.unwrap_or_default())?;
        write_section(&mut out, listing.subject, section, sort)?;
        paragraphs.extend(legend::findings(section, sort));
        paragraphs.extend(legend::labels(section.rows.iter()));
    }
    paragraphs.extend(listing.footnotes.iter().cloned());
    paragraphs.iter().try_for_each(|paragraph| writeln!(out, "\n{paragraph}"))
}

fn write_section(out: &mut impl Write, subject: &str, section: &Section, sort: Sort) -> io::Result<()> {
    let is_shown = [
        section.rows.iter().any(|row| row.location.is_some()),
        section.rows.iter().any(|row| row.figures.retained_bytes.is_some()),
        section.rows.iter().any(|row| !row.details.is_empty()),
    ];
    let mut write = |name: &str, counts: &str, optional: [&str; 3]| {
        let [place, retained, details] =
            std::array::from_fn(|at| if is_shown[at] { format!(" {} |", optional[at]) } else { String::new() });
        writeln!(out, "| {name} |{place} {counts} |{retained}{details}")
    };
    let mut columns = Vec::from(Metric::ALL.map(|metric| (metric.plural(), Sort::Count(metric))));
    columns.extend(section.finding_columns(sort));
    let count_cells = |figures: &Figures| {
        let cell = |(_, by): &(&str, Sort)| by.of(figures).map_or_else(|| "-".to_owned(), |number| number.to_string());
        Vec::from_iter(columns.iter().map(cell)).join(" | ")
    };
    write(
        subject,
        &Vec::from_iter(columns.iter().map(|&(heading, _)| heading)).join(" | "),
        ["file", "retained", "details"],
    )?;
    write("---", &vec!["--:"; columns.len()].join(" | "), ["---", "--:", "---"])?;
    for row in &section.rows {
        let note = if row.note.is_empty() { String::new() } else { format!(" {}", cell(&row.note)) };
        let place = row.location.as_deref().map(cell).unwrap_or_default();
        let retained = row.figures.retained_bytes.map_or_else(|| "-".to_owned(), |bytes| bytes.to_string());
        let details = row.details.iter().map(|line| cell(line.trim_start())).collect::<Vec<_>>().join("<br>");
        write(&format!("{}{note}", cell(row.name)), &count_cells(&row.figures), [&place, &retained, &details])?;
    }
    let functions = quantity(section.totals.functions, "function");
    write(&format!("**total**, {functions}{}", section.code_suffix()), &count_cells(&section.total()), [""; 3])
}

/// In a table, a bar ends the cell even inside a code span.
pub(super) fn cell(text: &str) -> String {
    code_span(text).replace('|', "\\|")
}
