//! The report as a table for a terminal, largest first.

use std::io::{self, Write};

use console::{Alignment, Style, measure_text_width, pad_str};

use super::escape::{printable, shorten};
use super::listing::{Listing, Row};
use super::metric::{Metric, grouped};
use super::sort::Sort;
use crate::count::Counts;

const GAP: &str = "  ";
/// Columns are given up to leave names this much room.
const MIN_NAME_WIDTH: usize = 20;

pub struct TableOptions {
    pub sort: Sort,
    pub rows: usize,
    /// What the shares are shares of.
    pub whole: Counts,
    /// The terminal's, if there is one.
    pub width: Option<usize>,
}

/// Its cells are the heading, the rows and the total.
struct Column {
    cells: Vec<String>,
    alignment: Alignment,
    style: Style,
    /// On a narrow terminal, the highest goes first. 0 stays.
    expendable: u8,
}

pub fn write_table(mut out: impl Write, listing: &Listing, options: &TableOptions) -> io::Result<()> {
    let rows = &listing.rows[..options.rows.min(listing.rows.len())];
    let hidden = listing.rows.len() - rows.len();

    let mut columns = number_columns(rows, listing.total(), options);
    let mut names = name_column(rows, listing);
    if rows.iter().any(|row| row.location.is_some()) {
        columns.push(location_column(rows, options.width.map_or(usize::MAX, |width| width / 4)));
    }
    if let Some(width) = options.width {
        let room =
            |columns: &[Column]| width.saturating_sub(columns.iter().map(|column| column.width() + GAP.len()).sum());
        while room(&columns) < MIN_NAME_WIDTH.min(names.width())
            && let Some(next) =
                (0..columns.len()).filter(|&at| columns[at].expendable > 0).max_by_key(|&at| columns[at].expendable)
        {
            columns.remove(next);
        }
        let room = room(&columns);
        names.cells.iter_mut().for_each(|cell| *cell = shorten(cell, room).into_owned());
    }

    let widths: Vec<usize> = columns.iter().map(Column::width).collect();
    let total_line = rows.len() + 1;
    for line in 0..=total_line {
        if line == total_line && hidden > 0 {
            let note = format!("… and {} more (--top N, --all)", grouped(hidden as u64));
            writeln!(out, "{}", Style::new().dim().apply_to(note))?;
        }
        let emphasis = (line == 0 || line == total_line).then(|| Style::new().bold());
        for (column, &width) in columns.iter().zip(&widths) {
            let cell = pad_str(&column.cells[line], width, column.alignment, None);
            write!(out, "{}{GAP}", emphasis.as_ref().unwrap_or(&column.style).apply_to(cell))?;
        }
        writeln!(out, "{}", emphasis.as_ref().unwrap_or(&names.style).apply_to(&names.cells[line]))?;
        for detail in line.checked_sub(1).and_then(|row| rows.get(row)).into_iter().flat_map(|row| &row.details) {
            writeln!(out, "{GAP}{GAP}{}", Style::new().dim().apply_to(printable(detail)))?;
        }
    }
    let width = options.width.unwrap_or(usize::MAX);
    listing
        .footnotes
        .iter()
        .try_for_each(|footnote| writeln!(out, "{}", Style::new().dim().apply_to(shorten(footnote, width))))
}

fn number_columns(rows: &[Row], total: Option<Counts>, options: &TableOptions) -> Vec<Column> {
    let cells = |heading: &str, by: Sort, has_cell: fn(&Row) -> bool, cell: &dyn Fn(u64) -> String| {
        let numbers = rows.iter().map(|row| by.of(row.counts, row.retained_bytes).filter(|_| has_cell(row)));
        let cells = numbers.chain([by.of(total, None)]).map(|number| number.map_or_else(|| "-".to_owned(), cell));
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
    let whole = options.sort.metric().of(&options.whole).max(1) as f64;
    let shares = cells("share", options.sort, |row| row.is_in_totals, &|number| {
        format!("{:.1}%", 100.0 * number as f64 / whole)
    });
    columns.push(Column { cells: shares, alignment: Alignment::Right, style: Style::new().cyan(), expendable: 0 });
    columns
}

fn location_column(rows: &[Row], width: usize) -> Column {
    let locations =
        rows.iter().map(|row| shorten(&printable(row.location.as_deref().unwrap_or_default()), width).into_owned());
    let cells = ["file".to_owned()].into_iter().chain(locations).chain([String::new()]).collect();
    Column { cells, alignment: Alignment::Left, style: Style::new().dim(), expendable: 5 }
}

fn name_column(rows: &[Row], listing: &Listing) -> Column {
    let name = |row: &Row| match row.note.as_str() {
        "" => printable(row.name).into_owned(),
        note => printable(&format!("{} ({note})", row.name)).into_owned(),
    };
    let total = format!("total of {}", grouped(listing.totals.functions));
    let cells = [listing.subject.to_owned()].into_iter().chain(rows.iter().map(name)).chain([total]).collect();
    Column { cells, alignment: Alignment::Left, style: Style::new(), expendable: 0 }
}

impl Column {
    fn width(&self) -> usize {
        self.cells.iter().map(|cell| measure_text_width(cell)).max().unwrap_or(0)
    }
}
