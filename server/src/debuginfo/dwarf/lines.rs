//! The line tables: the source line of the code at each address.

use rustc_hash::FxHashMap;

use super::scan::{Dwarf, Entries, Unit, open_unit};
use super::{SourceLine, load, paths};

pub struct LineTable {
    /// Each holds up to the next. Code that belongs to no line, and the gaps between bodies, have none.
    rows: Vec<Row>,
}

struct Row {
    address: u64,
    line: Option<SourceLine>,
    ends_sequence: bool,
}

impl LineTable {
    /// Keeps what stands before any damage in each unit.
    pub fn read<'a>(section: impl Fn(&str) -> Option<&'a [u8]>) -> Self {
        let dwarf = load(section);
        let mut table = Self { rows: Vec::new() };
        let mut headers = dwarf.units();
        while let Ok(Some(header)) = headers.next() {
            _ = open_unit(&dwarf, header, &mut Entries::default()).map(|unit| table.add_unit(&dwarf, &unit));
        }
        // One function may end where another starts, whatever their order in the table.
        table.rows.sort_by_key(|row| (row.address, !row.ends_sequence));
        table
    }

    pub fn at(&self, address: u64) -> Option<&SourceLine> {
        self.rows[..self.rows.partition_point(|row| row.address <= address)].last()?.line.as_ref()
    }

    /// The first row of exactly this address. At a function's entry, that is the line where it opens.
    pub fn first_at(&self, address: u64) -> Option<&SourceLine> {
        let from_here = &self.rows[self.rows.partition_point(|row| row.address < address)..];
        from_here.iter().take_while(|row| row.address == address).find_map(|row| row.line.as_ref())
    }

    fn add_unit<'a>(&mut self, dwarf: &Dwarf<'a>, unit: &Unit<'a>) -> gimli::Result<()> {
        let Some(program) = unit.line_program.clone() else { return Ok(()) };
        let mut files = FxHashMap::default();
        let mut rows = program.rows();
        let mut sequence_start = None;
        while let Some((_, row)) = rows.next_row()? {
            // gimli drops the code that a linker removed, but not what `wasm-opt` moved to 0.
            if *sequence_start.get_or_insert(row.address()) != 0 {
                let read = || paths::of_file(dwarf, unit, row.file_index()).ok().flatten();
                let file = files.entry(row.file_index()).or_insert_with(read).clone();
                let line = row.line().filter(|_| !row.end_sequence()).and_then(|line| line.get().try_into().ok());
                let line = file.zip(line).map(|(file, line)| SourceLine { file, line });
                let row = Row { address: row.address(), line, ends_sequence: row.end_sequence() };
                // A row at the very end covers no code, and would pass for the next function's.
                let is_empty = |last: &mut Row| row.ends_sequence && !last.ends_sequence && last.address == row.address;
                while self.rows.pop_if(is_empty).is_some() {}
                self.rows.push(row);
            }
            sequence_start = sequence_start.filter(|_| !row.end_sequence());
        }
        Ok(())
    }
}
