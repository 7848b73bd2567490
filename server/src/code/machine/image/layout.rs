//! The addresses of a file's sections and symbols.

use object::{
    BinaryFormat, Object, ObjectKind, ObjectSection, ObjectSymbol, SectionFlags, SectionIndex, SectionKind,
    SymbolIndex, elf,
};

use super::File;

/// DWARF takes address 0 for code that was removed, so an object starts higher.
const FIRST_ADDRESS: u64 = 0x1_0000;
/// Each symbol that an object does not define gets an address here, and each symbol a slot of a global offset
/// table. Both are near enough for the 32-bit displacements of x86.
const IMPORTS: u64 = 0x5000_0000;
const SLOTS: u64 = 0x6000_0000;
const BYTES_PER_SLOT: u64 = 16;
/// Nothing is read from zeroed memory, so it need not take all its room.
const LARGEST_EMPTY_SECTION: u64 = 1 << 20;

pub struct Layout {
    /// By the index of the section.
    sections: Vec<Placement>,
    /// As many as there is room for, so that an import with an offset is not taken for the next.
    pub bytes_per_import: u64,
}

#[derive(Clone, Copy, Default)]
struct Placement {
    address: u64,
    /// What its symbols are relative to.
    address_in_file: u64,
}

impl Layout {
    pub fn of(file: &File) -> Self {
        let mut sections = Vec::new();
        let mut next = FIRST_ADDRESS;
        for section in file.sections() {
            let address = match file.format() {
                _ if file.kind() != ObjectKind::Relocatable => section.address(),
                // What points into debug information is an offset in its section.
                _ if !is_loaded(&section) => 0,
                // Mach-O lays out its objects, and relies on the distances.
                BinaryFormat::MachO => FIRST_ADDRESS.wrapping_add(section.address()),
                _ => {
                    let address = next;
                    let size = section.data().map_or(0, <[u8]>::len) as u64;
                    // The gap keeps the end of one section from being the start of the next.
                    next = (next + size.max(section.size().min(LARGEST_EMPTY_SECTION)) + 1).next_multiple_of(16);
                    address
                }
            };
            sections.resize(sections.len().max(section.index().0 + 1), Placement::default());
            sections[section.index().0] = Placement { address, address_in_file: section.address() };
        }
        let symbols = if file.kind() == ObjectKind::Relocatable { file.symbols().last() } else { None };
        let indices = symbols.map_or(1, |last| last.index().0 as u64 + 1);
        Self { sections, bytes_per_import: ((SLOTS - IMPORTS) / indices).next_power_of_two() / 2 }
    }

    pub fn section(&self, index: SectionIndex) -> u64 {
        self.placement(index).address
    }

    /// What must be added to an address that the file gives in a section.
    pub fn shift_of(&self, index: SectionIndex) -> u64 {
        let Placement { address, address_in_file } = self.placement(index);
        address.wrapping_sub(address_in_file)
    }

    pub fn symbol<'a>(&self, symbol: &impl ObjectSymbol<'a>) -> u64 {
        match symbol.section_index() {
            Some(section) => symbol.address().wrapping_add(self.shift_of(section)),
            // An offset from one of these is then an address, as the relocations take it to be.
            None if matches!(symbol.name(), Ok("__ImageBase" | "_GLOBAL_OFFSET_TABLE_")) => 0,
            None => IMPORTS + symbol.index().0 as u64 * self.bytes_per_import,
        }
    }

    pub fn slot(symbol: SymbolIndex) -> u64 {
        SLOTS + symbol.0 as u64 * BYTES_PER_SLOT
    }

    fn placement(&self, index: SectionIndex) -> Placement {
        self.sections.get(index.0).copied().unwrap_or_default()
    }
}

/// Whether a section is a part of the running program.
pub fn is_loaded<'a>(section: &impl ObjectSection<'a>) -> bool {
    match section.flags() {
        SectionFlags::Elf { sh_flags, .. } => sh_flags.contains(elf::SHF_ALLOC),
        _ => {
            let is_debug = section.name().is_ok_and(|name| name.starts_with(".debug"));
            !is_debug && !matches!(section.kind(), SectionKind::Debug | SectionKind::DebugString | SectionKind::Linker)
        }
    }
}
