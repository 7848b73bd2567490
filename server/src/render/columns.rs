//! Columns of numbers and then a name, fitted to a terminal.

use std::io::{self, Write};

use console::{Alignment, Style, measure_text_width, pad_str};

use crate::base::escape::{printable, shorten};
use crate::base::wording::grouped;

const GAP: &str = "  ";
/// Columns are given up to leave names this much room.
const MIN_NAME_WIDTH: usize = 20;
const DETAIL_INDENT: usize = 4;
const CONTINUATION_INDENT: usize = 8;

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
    pub fn write(self, out: &mut impl Write, width: Option<usize>) -> io::Result<()> {
        self.write_with_notes(out, &[], width)
    }

    /// A row's note follows its name, or stands below the row if it does not fit there. It is never shortened.
    pub fn write_with_notes(mut self, out: &mut impl Write, notes: &[&str], width: Option<usize>) -> io::Result<()> {
        let room = width.map_or(usize::MAX, |width| self.fit(width, notes));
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
            write!(out, "{}", emphasis.unwrap_or_default().apply_to(name))?;
            let row = line.checked_sub(1);
            if let Some(note) = row.and_then(|row| notes.get(row)).filter(|note| !note.is_empty()) {
                let note = format!("({})", printable(note));
                let note_width = measure_text_width(&note);
                if measure_text_width(name) + 1 + note_width <= room {
                    write!(out, " {note}")?;
                } else {
                    let indent = width.unwrap_or(0).saturating_sub(room.max(note_width));
                    write!(out, "\n{:indent$}{note}", "")?;
                }
            }
            writeln!(out)?;
            for detail in row.and_then(|row| self.details.get(row)).copied().unwrap_or_default() {
                write_detail(out, detail, width)?;
            }
        }
        Ok(())
    }

    /// Gives the room that is left for names and their notes.
    fn fit(&mut self, width: usize, notes: &[&str]) -> usize {
        let has_notes = notes.iter().any(|note| !note.is_empty());
        let wanted = if has_notes { MIN_NAME_WIDTH } else { MIN_NAME_WIDTH.min(widest(&self.names)) };
        let columns = &mut self.columns;
        let room = |columns: &[Column]| {
            width.saturating_sub(columns.iter().map(|column| widest(&column.cells) + GAP.len()).sum())
        };
        while room(columns) < wanted
            && let Some(next) =
                (0..columns.len()).filter(|&at| columns[at].expendable > 0).max_by_key(|&at| columns[at].expendable)
        {
            columns.remove(next);
        }
        let room = room(columns);
        self.names.iter_mut().for_each(|cell| *cell = shorten(cell, room).into_owned());
        room
    }
}

/// A sentence as lines that fit a terminal, where its words allow that.
fn wrap(sentence: &str, width: Option<usize>) -> Vec<String> {
    let width = width.unwrap_or(usize::MAX);
    let mut lines: Vec<String> = Vec::new();
    for word in printable(sentence).split(' ') {
        match lines.last_mut() {
            Some(line) if measure_text_width(line) + 1 + measure_text_width(word) <= width => {
                line.push(' ');
                line.push_str(word);
            }
            _ => lines.push(word.to_owned()),
        }
    }
    lines
}

/// A line below a row. What does not fit the terminal goes on with a deeper indent.
fn write_detail(out: &mut impl Write, detail: &str, width: Option<usize>) -> io::Result<()> {
    let mut indent = DETAIL_INDENT;
    for line in wrap(detail, width.map(|width| width.saturating_sub(CONTINUATION_INDENT))) {
        writeln!(out, "{:indent$}{}", "", Style::new().dim().apply_to(line))?;
        indent = CONTINUATION_INDENT;
    }
    Ok(())
}

pub fn write_wrapped(out: &mut impl Write, sentence: &str, style: &Style, width: Option<usize>) -> io::Result<()> {
    wrap(sentence, width).iter().try_for_each(|line| writeln!(out, "{}", style.apply_to(line)))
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
