//! The report as a table for a terminal, largest first.

use std::io::{self, Write};

use console::{Alignment, Style};
use indexmap::IndexSet;

use super::columns::{Column, Columns, write_wrapped};
use super::legend;
use super::rows::{ReportRows, Row, Section};
use crate::base::escape::printable;
use crate::base::wording::grouped;
use crate::code::{Metric, TotalsByCode};
use crate::report::Sort;

pub struct TableOptions {
    pub sort: Sort,
    /// The most for each kind of code.
    pub rows: usize,
    /// What the shares are shares of.
    pub whole: TotalsByCode,
    /// The terminal's, if there is one.
    pub width: Option<usize>,
}

const NEXT_STEPS: &str = "`irlens show FILE FUNCTION` explains a function, and `irlens report --help` the columns.";

pub fn write_table(mut out: impl Write, listing: &ReportRows, options: &TableOptions) -> io::Result<()> {
    let mut legend = IndexSet::new();
    for section in &listing.sections {
        write_section(&mut out, listing.subject, section, options)?;
        writeln!(out)?;
        legend.extend(legend::findings(section, options.sort));
        legend.extend(legend::labels(section.rows.iter().take(options.rows)));
    }
    if let Some(sentence) = listing.without_numbers.sentence(str::to_owned) {
        write_wrapped(&mut out, &sentence, &Style::new(), options.width)?;
    }
    legend.extend(listing.footnotes.iter().cloned());
    if !listing.sections.is_empty() {
        legend.insert(NEXT_STEPS.to_owned());
    }
    legend.iter().try_for_each(|sentence| write_wrapped(&mut out, sentence, &Style::new().dim(), options.width))
}

fn write_section(out: &mut impl Write, subject: &str, section: &Section, options: &TableOptions) -> io::Result<()> {
    write_wrapped(out, &section.headline(&options.whole), &Style::new().bold(), options.width)?;
    if let Some(build) = &section.build {
        write_wrapped(out, &format!("Build: {build}"), &Style::new().dim(), options.width)?;
    }
    writeln!(out)?;

    let rows = &section.rows[..options.rows.min(section.rows.len())];
    let mut columns = number_columns(rows, section, options);
    if rows.iter().any(|row| row.location.is_some()) {
        columns.push(Column::of_places(rows.iter().map(|row| row.location.as_deref()), options.width, 5));
    }
    let (details, hidden) = (rows.iter().map(|row| &row.details[..]).collect(), section.rows.len() - rows.len());
    let notes = Vec::from_iter(rows.iter().map(|row| row.note.as_str()));
    let table = Columns { columns, names: names(subject, rows, section), details, has_total: true, hidden };
    table.write_with_notes(out, &notes, options.width)
}

fn number_columns(rows: &[Row], section: &Section, options: &TableOptions) -> Vec<Column> {
    let total = section.total();
    let cells = |heading: &str, by: Sort, has_cell: fn(&Row) -> bool, cell: &dyn Fn(u64) -> String| {
        let numbers = rows.iter().map(|row| by.of(&row.figures).filter(|_| has_cell(row)));
        let cells = numbers.chain([by.of(&total)]).map(|number| number.map_or_else(|| "-".to_owned(), cell));
        [heading.to_owned()].into_iter().chain(cells).collect()
    };
    let column = |heading: &str, by: Sort, expendable: u8| Column {
        cells: cells(heading, by, |_| true, &grouped),
        alignment: Alignment::Right,
        style: if by == options.sort { Style::new().cyan() } else { Style::new() },
        expendable: if by == options.sort { 0 } else { expendable },
    };
    let count_column = |(metric, expendable): (Metric, u8)| column(metric.plural(), Sort::Count(metric), expendable);
    let mut columns: Vec<Column> = Metric::ALL.into_iter().zip([2, 1, 3, 4, 6]).map(count_column).collect();
    columns.extend((options.sort == Sort::Retained).then(|| column("retained", Sort::Retained, 0)));
    let finding_columns = section.finding_columns(options.sort);
    let has_findings = !finding_columns.is_empty();
    for (heading, by) in finding_columns {
        columns.push(column(heading, by, 1));
    }
    // Findings are no part of any count, and so have no share.
    if options.sort.needs_findings() {
        return columns;
    }
    let whole = options.sort.metric().of(&options.whole.of(section.code).counts).max(1) as f64;
    let shares = cells("share", options.sort, |row| row.is_in_totals, &|number| {
        format!("{:.1}%", 100.0 * number as f64 / whole)
    });
    let expendable = if has_findings { 2 } else { 0 };
    columns.push(Column { cells: shares, alignment: Alignment::Right, style: Style::new().cyan(), expendable });
    columns
}

fn names(subject: &str, rows: &[Row], section: &Section) -> Vec<String> {
    let name = |row: &Row| printable(row.name).into_owned();
    let total = format!("total of {}{}", grouped(section.totals.functions), section.code_suffix());
    [subject.to_owned()].into_iter().chain(rows.iter().map(name)).chain([total]).collect()
}
