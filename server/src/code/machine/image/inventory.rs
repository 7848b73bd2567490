//! All of a linked file but its functions: its sections, its data symbols, and the pointers in its data.

use object::{
    BinaryFormat, Object, ObjectKind, ObjectSection, ObjectSymbol, SectionFlags, SectionKind, SymbolKind, elf,
};

use super::symbols::name_of;
use super::{File, Image, format, layout};
use crate::code::inventory::{ByteKind, Found, Memory, Owner, Pointer, Section};
use crate::debuginfo::demangle;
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
            // In position-independent code, only a section that the loader may write can hold an address.
            let is_fixed = file.format() != BinaryFormat::Elf || file.kind() != ObjectKind::Dynamic;
            if kind == ByteKind::Data && (is_fixed || section.kind() == SectionKind::Data) {
                self.add_pointers(section.address(), size.min(self.bytes.len() as u64), &mut found.pointers);
            }
        }
        found.sections.extend(symbol_tables_outside_sections(&file));
        let split_off = self.debug_file.as_ref().and_then(|bytes| format::parse(bytes).ok());
        self.add_data_symbols(split_off.as_ref().unwrap_or(&file), variables, &mut found.owners);
        found.memory = memory_of_firmware(&file);
        found
    }

    fn add_pointers(&self, start: u64, size: u64, pointers: &mut Vec<Pointer>) {
        let width = self.arch.pointer_bytes();
        for address in (start..start.saturating_add(size)).step_by(width.into()) {
            let target = self.entry_at(address, width, false).filter(|&word| self.is_address(word));
            if let Some(target) = target.and_then(|word| self.file_offset_of(word))
                && let Some(place) = self.file_offset_of(address)
            {
                pointers.push(Pointer { place: place as u64, target: target as u64 });
            }
        }
    }

    /// Where the symbols give no sizes, the debug information does.
    fn add_data_symbols(&self, file: &File, variables: &[Variable], owners: &mut Vec<Owner>) {
        let mut add = |name: &str, address: u64, size: u64| {
            let variable = variables.binary_search_by_key(&address, |variable| variable.address).ok();
            if let Some(start) = self.file_offset_of(address).filter(|_| size > 0) {
                let range = start as u64..size.saturating_add(start as u64);
                let file = variable.and_then(|position| variables[position].file.clone());
                owners.push(Owner { name: demangle(name), kind: ByteKind::Data, range, file });
            }
        };
        for symbol in file.symbols().chain(file.dynamic_symbols()).filter(|symbol| symbol.kind() == SymbolKind::Data) {
            let name = name_of(&symbol, file);
            // These are what compilers call their strings and constants. Their users say more.
            let is_made_up =
                [".L", "anon.", ".str", "__unnamed_", "switch.table."].iter().any(|start| name.starts_with(start));
            if !is_made_up && symbol.section_index().is_some() {
                add(&name, symbol.address(), symbol.size());
            }
        }
        if file.format() != BinaryFormat::Elf {
            for variable in variables {
                add(&variable.name, variable.address, variable.size);
            }
        }
    }
}

fn kind_of<'a>(section: &impl ObjectSection<'a>) -> ByteKind {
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
    let is_hosted = [".dynamic", ".note.ABI-tag"].iter().any(|name| file.section_by_name(name).is_some());
    if is_hosted || file.format() != BinaryFormat::Elf {
        return None;
    }
    let mut memory = Memory { flash_bytes: 0, ram_bytes: 0 };
    for section in file.sections().filter(layout::is_loaded) {
        let SectionFlags::Elf { sh_type, sh_flags } = section.flags() else { continue };
        if sh_type != elf::SHT_NOBITS {
            memory.flash_bytes = memory.flash_bytes.saturating_add(section.size());
        }
        // GNU ld marks a whole section as writable if one table in it is, as in code with `.init_array`.
        if sh_type == elf::SHT_NOBITS || sh_flags.contains(elf::SHF_WRITE) && !sh_flags.contains(elf::SHF_EXECINSTR) {
            memory.ram_bytes = memory.ram_bytes.saturating_add(section.size());
        }
    }
    Some(memory)
}
