//! All of a linked file but its functions: its sections, its data, and the memory that firmware takes.

use std::ops::Range;

use object::read::elf::{ElfFile, FileHeader, ProgramHeader};
use object::{Object, ObjectSection, SectionFlags, SectionKind, elf};

use super::{File, Image, format, layout};
use crate::code::inventory::{ByteKind, Found, Memory, Pointer, Section};
use crate::debuginfo::dwarf::Variable;

/// The starts of the names of sections that are loaded, but hold neither the program's code nor its data.
const RUNTIME_TABLES: [&str; 14] = [
    ".eh_frame",
    ".gcc_except_table",
    ".ARM.ex",
    "__eh_frame",
    "__unwind_info",
    "__gcc_except_tab",
    ".pdata",
    ".xdata",
    ".interp",
    ".reloc",
    ".plt",
    ".iplt",
    "__stub",
    ".idata",
];

impl Image {
    pub fn inventory_of_data(&self, variables: &[Variable]) -> Found {
        let mut found = Found::default();
        let Ok(file) = format::parse(&self.bytes) else { return found };
        for section in file.sections() {
            let Some((start, size)) = section.file_range().filter(|&(_, size)| size > 0) else { continue };
            let (name, kind) =
                (String::from_utf8_lossy(section.name_bytes().unwrap_or_default()).into_owned(), kind_of(&section));
            found.sections.push(Section { name, kind, range: start..start.saturating_add(size) });
        }
        found.sections.extend(symbol_tables_outside_sections(&file));
        for extent in self.data_extents() {
            self.visit_pointers(&extent, |address, pointer| {
                if self.is_address(pointer)
                    && let Some((place, target)) = self.file_offset_of(address).zip(self.file_offset_of(pointer))
                {
                    found.pointers.push(Pointer { place: place as u64, target: target as u64 });
                }
            });
        }
        found.owners = self.data_owners(variables);
        found.memory = memory_of_firmware(&file);
        if found.memory.is_some() {
            found.zeroed = self.zeroed_data(variables).map(Box::new);
        }
        found
    }
}

pub(super) fn kind_of<'a>(section: &impl ObjectSection<'a>) -> ByteKind {
    let name = section.name().unwrap_or_default();
    match section.kind() {
        _ if [".debug", ".zdebug", "__debug", ".symtab", ".strtab"].iter().any(|start| name.starts_with(start)) => {
            ByteKind::Debug
        }
        _ if !layout::is_loaded(section) || RUNTIME_TABLES.iter().any(|start| name.starts_with(start)) => {
            ByteKind::Other
        }
        SectionKind::Text => ByteKind::Code,
        SectionKind::Metadata | SectionKind::Note => ByteKind::Other,
        _ if name.starts_with(".gnu.") => ByteKind::Other,
        _ => ByteKind::Data,
    }
}

/// Mach-O keeps its symbols and their names in no section.
fn symbol_tables_outside_sections(file: &File) -> Vec<Section> {
    const SYMBOL_BYTES: u64 = 16;
    let mut tables = Vec::new();
    let File::MachO64(file) = file else { return tables };
    let Ok(mut commands) = file.macho_load_commands() else { return tables };
    while let Ok(Some(command)) = commands.next() {
        let Ok(Some(table)) = command.symtab() else { continue };
        let [symbols, count, strings, length] =
            [table.symoff, table.nsyms, table.stroff, table.strsize].map(|number| u64::from(number.get(file.endian())));
        for (name, range) in
            [("[symbols]", symbols..symbols + count * SYMBOL_BYTES), ("[names]", strings..strings + length)]
        {
            tables.push(Section { name: name.to_owned(), kind: ByteKind::Debug, range });
        }
    }
    tables
}

/// Nothing for a program that an operating system loads.
fn memory_of_firmware(file: &File) -> Option<Memory> {
    if [".dynamic", ".note.ABI-tag"].iter().any(|name| file.section_by_name(name).is_some()) {
        return None;
    }
    let copied = match file {
        File::Elf32(file) => copied_at_start(file),
        File::Elf64(file) => copied_at_start(file),
        _ => return None,
    };
    let mut memory = Memory { flash_bytes: 0, ram_bytes: 0 };
    for section in file.sections().filter(layout::is_loaded) {
        let SectionFlags::Elf { sh_type, sh_flags } = section.flags() else { continue };
        if sh_type != elf::SHT_NOBITS {
            memory.flash_bytes = memory.flash_bytes.saturating_add(section.size());
        }
        // GNU ld marks a whole section as writable if one table in it is, as in code with `.init_array`.
        let holds_variables = sh_flags.contains(elf::SHF_WRITE) && !sh_flags.contains(elf::SHF_EXECINSTR);
        let is_copied = copied.iter().any(|addresses| addresses.contains(&section.address()));
        if sh_type == elf::SHT_NOBITS || holds_variables || is_copied {
            memory.ram_bytes = memory.ram_bytes.saturating_add(section.size());
        }
    }
    Some(memory)
}

/// The addresses of what is stored in one place and used in another, as `.data` and code that runs from RAM are.
fn copied_at_start<Elf: FileHeader>(file: &ElfFile<Elf>) -> Vec<Range<u64>> {
    let endian = file.endian();
    let addresses = |segment: &Elf::ProgramHeader| {
        let start: u64 = segment.p_vaddr(endian).into();
        start..start.saturating_add(segment.p_memsz(endian).into())
    };
    let distance = |segment: &Elf::ProgramHeader| addresses(segment).start.wrapping_sub(segment.p_paddr(endian).into());
    let loaded = || file.elf_program_headers().iter().filter(|segment| segment.p_type(endian) == elf::PT_LOAD);
    // Some chips show their flash at a second address. The entry runs before anything is copied.
    let in_place = loaded().find(|segment| addresses(segment).contains(&file.entry())).map_or(0, distance);
    loaded().filter(|segment| ![0, in_place].contains(&distance(segment))).map(addresses).collect()
}
