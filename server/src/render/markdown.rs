//! The report as a Markdown table.

use std::io::{self, Write};

use indexmap::IndexSet;

use super::legend;
use super::rows::{ReportRows, Section};
use crate::base::escape::code_span;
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
    let has_places = section.rows.iter().any(|row| row.location.is_some());
    let has_details = section.rows.iter().any(|row| !row.details.is_empty());
    let mut columns = Vec::from(Metric::ALL.map(|metric| (metric.plural(), Sort::Count(metric))));
    columns.extend(section.finding_columns(sort));
    if section.rows.iter().any(|row| row.figures.retained_bytes.is_some()) {
        columns.push(("retained", Sort::Retained));
    }

    let mut write_row = |name: &str, place: &str, numbers: Vec<String>, details: &str| {
        let place = if has_places { format!(" {place} |") } else { String::new() };
        let details = if has_details { format!(" {details} |") } else { String::new() };
        writeln!(out, "| {name} |{place} {} |{details}", numbers.join(" | "))
    };
    let numbers = |figures: &Figures| -> Vec<String> {
        let number =
            |(_, by): &(&str, Sort)| by.of(figures).map_or_else(|| "-".to_owned(), |number| number.to_string());
        columns.iter().map(number).collect()
    };
    write_row(subject, "file", columns.iter().map(|&(heading, _)| heading.to_owned()).collect(), "details")?;
    write_row("---", "---", vec!["--:".to_owned(); columns.len()], "---")?;
    for row in &section.rows {
        let note = if row.note.is_empty() { String::new() } else { format!(" {}", cell(&row.note)) };
        let place = row.location.as_deref().map(cell).unwrap_or_default();
        let details = Vec::from_iter(row.details.iter().map(|line| cell(line.trim_start()))).join("<br>");
        write_row(&format!("{}{note}", cell(row.name)), &place, numbers(&row.figures), &details)?;
    }
    let total = format!("**total**, {}{}", section.summed(), section.code_suffix());
    write_row(&total, "", numbers(&section.total()), "")
}

/// In a table, a bar ends the cell even inside a code span.
pub(super) fn cell(text: &str) -> String {
    code_span(text).replace('|', "\\|")
}
