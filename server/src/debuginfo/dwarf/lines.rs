//! The line tables: the source line of the code at each address.

use rustc_hash::FxHashMap;

use super::unit::{Dwarf, Notes, Unit, headers, load, open_unit};
use super::{SourceLine, paths};

/// The server keeps one for each build, so its rows are small.
pub struct LineTable {
    /// Sorted by address. A row holds up to the next one.
    rows: Vec<Row>,
    lines: Vec<SourceLine>,
}

struct Row {
    address: u64,
    /// A position in `lines`. Code that belongs to no line, and the gaps between bodies, have [`NO_LINE`].
    line: u32,
    ends_sequence: bool,
}

const NO_LINE: u32 = u32::MAX;

impl LineTable {
    /// Keeps what stands before any damage in each unit.
    pub fn read<'a>(section: impl Fn(&str) -> Option<&'a [u8]>) -> Self {
        let dwarf = load(section);
        let mut table = Self { rows: Vec::new(), lines: Vec::new() };
        for header in headers(&dwarf, &mut Notes::default()) {
            if let Some(unit) = open_unit(&dwarf, header, &mut Notes::default()) {
                _ = table.add_unit(&dwarf, &unit);
            }
        }
        // One function may end where another starts, whatever their order in the table.
        table.rows.sort_by_key(|row| (row.address, !row.ends_sequence));
        table.rows.shrink_to_fit();
        table.lines.shrink_to_fit();
        table
    }

    pub fn at(&self, address: u64) -> Option<&SourceLine> {
        self.line_of(self.rows[..self.rows.partition_point(|row| row.address <= address)].last()?)
    }

    /// The first row of exactly this address. At a function's entry, that is the line where it opens.
    pub fn first_at(&self, address: u64) -> Option<&SourceLine> {
        let from_here = &self.rows[self.rows.partition_point(|row| row.address < address)..];
        from_here.iter().take_while(|row| row.address == address).find_map(|row| self.line_of(row))
    }

    fn line_of(&self, row: &Row) -> Option<&SourceLine> {
        self.lines.get(row.line as usize)
    }

    fn add_unit<'a>(&mut self, dwarf: &Dwarf<'a>, unit: &Unit<'a>) -> gimli::Result<()> {
        let Some(program) = unit.line_program.clone() else { return Ok(()) };
        let mut files = FxHashMap::default();
        let mut positions = FxHashMap::default();
        let mut rows = program.rows();
        let mut sequence_start = None;
        while let Some((_, row)) = rows.next_row()? {
            // gimli drops the code that a linker removed, but not what `wasm-opt` moved to 0.
            if *sequence_start.get_or_insert(row.address()) != 0 {
                let number = row.line().filter(|_| !row.end_sequence());
                let line = *positions.entry((row.file_index(), number)).or_insert_with(|| {
                    let read = || paths::of_file(dwarf, unit, row.file_index()).ok().flatten();
                    let file = files.entry(row.file_index()).or_insert_with(read).clone();
                    let number = number.and_then(|number| number.get().try_into().ok());
                    file.zip(number).map_or(NO_LINE, |(file, line)| self.add_line(SourceLine { file, line }))
                });
                self.add_row(Row { address: row.address(), line, ends_sequence: row.end_sequence() }, row.is_stmt());
            }
            sequence_start = sequence_start.filter(|_| !row.end_sequence());
        }
        Ok(())
    }

    fn add_line(&mut self, line: SourceLine) -> u32 {
        self.lines.push(line);
        self.lines.len() as u32 - 1
    }

    fn add_row(&mut self, row: Row, starts_statement: bool) {
        // Many rows change only the column. One that starts a statement may be a function's entry, and so it stays.
        let repeats = |last: &Row| last.line == row.line && (last.address == row.address || !starts_statement);
        if row.line != NO_LINE && self.rows.last().is_some_and(repeats) {
            return;
        }
        // A row at the very end covers no code, and would pass for the next function's.
        let is_empty = |last: &mut Row| row.ends_sequence && !last.ends_sequence && last.address == row.address;
        while self.rows.pop_if(is_empty).is_some() {}
        self.rows.push(row);
    }
}
