//! The line tables: the source line of the code at each address.

use rustc_hash::FxHashMap;

use super::scan::{Dwarf, Entries, Unit, open_unit};
use super::{SourceLine, load, paths};

pub struct LineTable {
    /// Each holds up to the next. Code that belongs to no line, and the gaps between bodies, have none.
    rows: Vec<(u64, Option<SourceLine>)>,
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
        table.rows.sort_by_key(|&(address, _)| address);
        table
    }

    pub fn at(&self, address: u64) -> Option<&SourceLine> {
        self.rows[..self.rows.partition_point(|&(start, _)| start <= address)].last()?.1.as_ref()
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
                self.rows.push((row.address(), file.zip(line).map(|(file, line)| SourceLine { file, line })));
            }
            sequence_start = sequence_start.filter(|_| !row.end_sequence());
        }
        Ok(())
    }
}
