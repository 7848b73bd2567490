//! The report as a table for a terminal, largest first.

use std::io::{self, Write};

use console::{Alignment, Style};

use super::columns::{Column, Columns};
use super::rows::{ReportRows, Row, Section};
use crate::base::escape::{printable, shorten};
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

pub fn write_table(mut out: impl Write, listing: &ReportRows, options: &TableOptions) -> io::Result<()> {
    for (position, section) in listing.sections.iter().enumerate() {
        if position > 0 {
            writeln!(out)?;
        }
        write_section(&mut out, listing.subject, section, options)?;
    }
    let width = options.width.unwrap_or(usize::MAX);
    listing
        .footnotes
        .iter()
        .try_for_each(|footnote| writeln!(out, "{}", Style::new().dim().apply_to(shorten(footnote, width))))
}

fn write_section(out: &mut impl Write, subject: &str, section: &Section, options: &TableOptions) -> io::Result<()> {
    let rows = &section.rows[..options.rows.min(section.rows.len())];
    let mut columns = number_columns(rows, section, options);
    if rows.iter().any(|row| row.location.is_some()) {
        columns.push(Column::of_places(rows.iter().map(|row| row.location.as_deref()), options.width, 5));
    }
    let (details, hidden) = (rows.iter().map(|row| &row.details[..]).collect(), section.rows.len() - rows.len());
    Columns { columns, names: names(subject, rows, section), details, has_total: true, hidden }
        .write(out, options.width)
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
    let finding_columns = section.finding_columns();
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
    let name = |row: &Row| match row.note.as_str() {
        "" => printable(row.name).into_owned(),
        note => printable(&format!("{} ({note})", row.name)).into_owned(),
    };
    let total = format!("total of {}{}", grouped(section.totals.functions), section.code_suffix());
    [subject.to_owned()].into_iter().chain(rows.iter().map(name)).chain([total]).collect()
}
