//! Columns of numbers and then a name, fitted to a terminal.

use std::io::{self, Write};

use console::{Alignment, Style, measure_text_width, pad_str};

use crate::base::escape::{printable, shorten};
use crate::base::wording::grouped;

const GAP: &str = "  ";
/// Columns are given up to leave names this much room.
const MIN_NAME_WIDTH: usize = 20;

pub struct Columns<'a> {
    pub columns: Vec<Column>,
    /// The last column, which is shortened to fit.
    pub names: Vec<String>,
    /// For each row, the lines below it. It may be shorter than the rows.
    pub details: Vec<&'a [String]>,
    /// Whether the last cell of each column is a total.
    pub has_total: bool,
    /// How many rows were left out.
    pub hidden: usize,
}

/// Its cells are the heading, the rows and any total.
pub struct Column {
    pub cells: Vec<String>,
    pub alignment: Alignment,
    pub style: Style,
    /// On a narrow terminal, the highest goes first. 0 stays.
    pub expendable: u8,
}

impl Columns<'_> {
    /// `width` is the terminal's, if there is one.
    pub fn write(mut self, out: &mut impl Write, width: Option<usize>) -> io::Result<()> {
        width.into_iter().for_each(|width| self.fit(width));
        let widths: Vec<usize> = self.columns.iter().map(|column| widest(&column.cells)).collect();
        let total_line = self.has_total.then(|| self.names.len() - 1);
        for (line, name) in self.names.iter().enumerate() {
            if Some(line) == total_line && self.hidden > 0 {
                let note = format!("… and {} more (--top N, --all)", grouped(self.hidden as u64));
                writeln!(out, "{}", Style::new().dim().apply_to(note))?;
            }
            let emphasis = (line == 0 || Some(line) == total_line).then(|| Style::new().bold());
            for (column, &width) in self.columns.iter().zip(&widths) {
                let cell = pad_str(&column.cells[line], width, column.alignment, None);
                write!(out, "{}{GAP}", emphasis.as_ref().unwrap_or(&column.style).apply_to(cell))?;
            }
            writeln!(out, "{}", emphasis.unwrap_or_default().apply_to(name))?;
            for detail in line.checked_sub(1).and_then(|row| self.details.get(row)).copied().unwrap_or_default() {
                writeln!(out, "{GAP}{GAP}{}", Style::new().dim().apply_to(printable(detail)))?;
            }
        }
        Ok(())
    }

    fn fit(&mut self, width: usize) {
        let columns = &mut self.columns;
        let room = |columns: &[Column]| {
            width.saturating_sub(columns.iter().map(|column| widest(&column.cells) + GAP.len()).sum())
        };
        while room(columns) < MIN_NAME_WIDTH.min(widest(&self.names))
            && let Some(next) =
                (0..columns.len()).filter(|&at| columns[at].expendable > 0).max_by_key(|&at| columns[at].expendable)
        {
            columns.remove(next);
        }
        let room = room(columns);
        self.names.iter_mut().for_each(|cell| *cell = shorten(cell, room).into_owned());
    }
}

impl Column {
    /// Places such as `src/sum.c:12`, with an empty cell for a total. They take at most a quarter of a terminal.
    pub fn of_places<'a>(places: impl Iterator<Item = Option<&'a str>>, width: Option<usize>, expendable: u8) -> Self {
        let room = width.map_or(usize::MAX, |width| width / 4);
        let places = places.map(|place| shorten(&printable(place.unwrap_or_default()), room).into_owned());
        let cells = ["file".to_owned()].into_iter().chain(places).chain([String::new()]).collect();
        Self { cells, alignment: Alignment::Left, style: Style::new().dim(), expendable }
    }
}

fn widest(cells: &[String]) -> usize {
    cells.iter().map(|cell| measure_text_width(cell)).max().unwrap_or(0)
}
