//! The data between instructions, which ELF marks with mapping symbols and Mach-O with a table.

use std::ops::Range;

use object::read::macho::{LoadCommandVariant, MachOFile64};
use object::{Object, ObjectSection, ObjectSymbol, SectionKind, macho};

use super::File;
use super::layout::Layout;
use crate::code::machine::arch::Arch;

/// Both lists are sorted, and their ranges do not overlap.
#[derive(Default)]
pub struct Marks {
    data: Vec<Range<u64>>,
    a32: Vec<Range<u64>>,
}

/// A mapping symbol, which holds up to the next.
struct Mapping {
    address: u64,
    letter: u8,
    end_of_section: u64,
}

impl Marks {
    pub fn of(file: &File, layout: &Layout, arch: Arch) -> Self {
        match file {
            File::MachO64(macho) => Self { data: data_in_code(macho, layout).unwrap_or_default(), a32: Vec::new() },
            File::Elf32(_) | File::Elf64(_) if !arch.is_x86() => of_mappings(file, layout),
            _ => Self::default(),
        }
    }

    /// The range must lie after all data so far.
    pub fn add_data(&mut self, range: Range<u64>) {
        self.data.push(range);
    }

    pub fn is_data(&self, address: u64) -> bool {
        holds(&self.data, address)
    }

    pub fn is_a32(&self, address: u64) -> bool {
        holds(&self.a32, address)
    }

    pub fn code_within(&self, range: Range<u64>) -> Vec<Range<u64>> {
        let mut code = Vec::new();
        let mut start = range.start;
        for data in &self.data[self.data.partition_point(|data| data.end <= range.start)..] {
            if data.start >= range.end {
                break;
            }
            if data.start > start {
                code.push(start..data.start);
            }
            start = start.max(data.end);
        }
        if start < range.end {
            code.push(start..range.end);
        }
        code
    }
}

/// The letter of `$d`, `$t.1` or RISC-V's `$xrv64i2p1`.
pub fn mapping_letter(name: &[u8]) -> Option<u8> {
    match *name {
        [b'$', letter @ (b'a' | b'd' | b't' | b'x')] | [b'$', letter @ (b'a' | b'd' | b't' | b'x'), b'.', ..] => {
            Some(letter)
        }
        [b'$', b'x', b'r', b'v', ..] => Some(b'x'),
        _ => None,
    }
}

fn holds(ranges: &[Range<u64>], address: u64) -> bool {
    ranges[..ranges.partition_point(|range| range.start <= address)].last().is_some_and(|range| address < range.end)
}

fn of_mappings(file: &File, layout: &Layout) -> Marks {
    let mut mappings = Vec::new();
    for symbol in file.symbols().filter(|symbol| symbol.size() == 0) {
        if let Some(letter) = symbol.name_bytes().ok().and_then(mapping_letter)
            && let Some(section) = symbol.section_index().and_then(|index| file.section_by_index(index).ok())
            && is_code(&section)
        {
            let end_of_section = layout.section(section.index()).saturating_add(section.size());
            mappings.push(Mapping { address: layout.symbol(&symbol), letter, end_of_section });
        }
    }
    // Where data has no length, the code at the same address is what counts.
    mappings.sort_by_key(|mapping| (mapping.address, mapping.letter != b'd'));
    let mut marks = Marks::default();
    for (position, mapping) in mappings.iter().enumerate() {
        let next = mappings.get(position + 1).map_or(u64::MAX, |next| next.address);
        let range = mapping.address..next.min(mapping.end_of_section);
        match mapping.letter {
            _ if range.is_empty() => {}
            b'd' => marks.data.push(range),
            b'a' => marks.a32.push(range),
            _ => {}
        }
    }
    marks
}

/// In a file of debug information, the code has no content and only its flags tell.
fn is_code<'a>(section: &impl ObjectSection<'a>) -> bool {
    match section.flags() {
        object::SectionFlags::Elf { sh_flags, .. } => sh_flags.contains(object::elf::SHF_EXECINSTR),
        _ => section.kind() == SectionKind::Text,
    }
}

fn data_in_code(file: &MachOFile64, layout: &Layout) -> object::Result<Vec<Range<u64>>> {
    // The offsets count from the header in a linked file, and are addresses in an object.
    let first_section = file.sections().next().map_or(0, |section| layout.shift_of(section.index()));
    let origin = super::extents::header_address(file).unwrap_or(first_section);
    let mut ranges = Vec::new();
    let mut commands = file.macho_load_commands()?;
    while let Some(command) = commands.next()? {
        if command.cmd() == macho::LC_DATA_IN_CODE
            && let LoadCommandVariant::LinkeditData(table) = command.variant()?
        {
            let entries = object::pod::slice_from_all_bytes(table.data(file.endian(), file.data())?);
            let entries: &[macho::DataInCodeEntry<object::Endianness>] = entries.unwrap_or_default();
            for entry in entries {
                let start = origin.saturating_add(entry.offset.get(file.endian()).into());
                ranges.push(start..start.saturating_add(entry.length.get(file.endian()).into()));
            }
        }
    }
    ranges.sort_by_key(|range| range.start);
    Ok(ranges)
}
