//! What leads out of a function: imports, and the slots that the loader fills.

use object::read::elf::{ElfFile64, SectionHeader as _};
use object::read::macho::{MachOFile64, Section as _};
use object::read::pe::{ImageNtHeaders, Import, PeFile};
use object::{
    LittleEndian, Object, ObjectKind, ObjectSection, ObjectSymbol, ObjectSymbolTable, RelocationTarget, SymbolIndex,
};
use rustc_hash::FxHashMap;

use super::File;
use super::layout::{self, Layout};
use super::symbols::{name_of, without_prefix};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pointee<'a> {
    Address(u64),
    /// A symbol that another file defines.
    Import(&'a str),
}

#[derive(Default)]
pub struct Links {
    /// The symbols that an object does not define, by the address that it was given for them.
    imports: FxHashMap<u64, String>,
    /// The pointers that only the linker or the loader writes.
    slots: FxHashMap<u64, Target>,
    /// All that a dynamic relocation writes, sorted by place.
    pointers: Vec<(u64, Target)>,
    header_address: u64,
}

enum Target {
    Address(u64),
    Import(Box<str>),
}

impl Links {
    pub fn of(file: &File) -> Self {
        let mut links = Self::default();
        if file.kind() == ObjectKind::Relocatable {
            links.add_object(file);
        }
        links.add_dynamic_relocations(file);
        // What cannot be read leaves a callee without its name.
        match file {
            File::Elf64(elf) if file.dynamic_symbol_table().is_none() => _ = links.add_resolvers(elf),
            File::MachO64(macho) => _ = links.add_indirect_symbols(macho, file),
            File::Pe32(pe) => _ = links.add_import_table(pe),
            File::Pe64(pe) => _ = links.add_import_table(pe),
            _ => {}
        }
        links.pointers.sort_by_key(|&(place, _)| place);
        links
    }

    pub fn import_at(&self, address: u64) -> Option<&str> {
        self.imports.get(&address).map(String::as_str)
    }

    pub fn slot_at(&self, address: u64) -> Option<Pointee<'_>> {
        self.slots.get(&address).map(Target::pointee)
    }

    pub fn pointee_at(&self, address: u64) -> Option<Pointee<'_>> {
        let position = self.pointers.binary_search_by_key(&address, |&(place, _)| place).ok()?;
        Some(self.pointers[position].1.pointee())
    }

    /// A linked Mach-O file chains its pointers through their high bits, and may count them from its header.
    pub fn rebased(&self, pointer: u64) -> u64 {
        let target = pointer & 0xf_ffff_ffff;
        if target < self.header_address { target.wrapping_add(self.header_address) } else { target }
    }

    fn add_object(&mut self, file: &File) {
        let layout = Layout::of(file);
        for symbol in file.symbols() {
            let address = layout.symbol(&symbol);
            self.slots.insert(Layout::slot(symbol.index()), Target::Address(address));
            if symbol.section_index().is_some() {
                continue;
            }
            // On Windows, the symbol of an import's slot is its own with a prefix.
            match symbol.name().ok().and_then(|name| name.strip_prefix("__imp_")) {
                Some(name) => _ = self.slots.insert(address, Target::Import(without_prefix(name, file).into())),
                None => _ = self.imports.insert(address, name_of(&symbol, file)),
            }
        }
    }

    fn add_dynamic_relocations(&mut self, file: &File) {
        let symbols = file.dynamic_symbol_table();
        for (place, relocation) in file.dynamic_relocations().into_iter().flatten() {
            let target = match relocation.target() {
                RelocationTarget::Symbol(index) => {
                    let Some(symbol) = symbols.as_ref().and_then(|table| table.symbol_by_index(index).ok()) else {
                        continue;
                    };
                    match symbol.section_index() {
                        Some(_) => Target::Address(symbol.address()),
                        None => Target::Import(name_of(&symbol, file).into()),
                    }
                }
                // Then the file holds the address in its place.
                _ if relocation.has_implicit_addend() => continue,
                _ => Target::Address(relocation.addend() as u64),
            };
            self.pointers.push((place, target));
        }
    }

    /// A static program chooses its `memcpy` as it starts, by calling the function that has that symbol.
    fn add_resolvers(&mut self, file: &ElfFile64) -> object::Result<()> {
        let endian = file.endian();
        for section in file.sections().filter(layout::is_loaded) {
            let Some((relocations, _)) = section.elf_section_header().rela(endian, file.data())? else { continue };
            for relocation in relocations {
                let resolver = Target::Address(relocation.r_addend.get(endian) as u64);
                self.pointers.push((relocation.r_offset.get(endian), resolver));
            }
        }
        Ok(())
    }

    fn add_indirect_symbols(&mut self, macho: &MachOFile64, file: &File) -> object::Result<()> {
        let endian = macho.endian();
        self.header_address = super::extents::header_address(macho).unwrap_or(0);
        let mut commands = macho.macho_load_commands()?;
        while let Some(command) = commands.next()? {
            let Some(table) = command.dysymtab()? else { continue };
            let all = table.indirect_symbols(endian, macho.data())?;
            for section in macho.sections().filter(|section| section.kind() != object::SectionKind::Text) {
                for (position, entry) in section.macho_section().indirect_symbols(endian, all)?.iter().enumerate() {
                    let Some(index) = entry.get(endian).index() else { continue };
                    let symbol = macho.symbol_by_index(SymbolIndex(index as usize))?;
                    let target = match symbol.section_index() {
                        Some(_) => Target::Address(symbol.address()),
                        None => Target::Import(name_of(&symbol, file).into()),
                    };
                    self.slots.insert(section.address().wrapping_add(8 * position as u64), target);
                }
            }
        }
        Ok(())
    }

    fn add_import_table<Pe: ImageNtHeaders>(&mut self, file: &PeFile<Pe>) -> object::Result<()> {
        let Some(table) = file.import_table()? else { return Ok(()) };
        let mut libraries = table.descriptors()?;
        while let Some(library) = libraries.next()? {
            let first_slot = library.first_thunk.get(LittleEndian);
            let mut slot = file.relative_address_base().wrapping_add(first_slot.into());
            let mut thunks = table.thunks(first_slot)?;
            while let Some(thunk) = thunks.next::<Pe>()? {
                if let Import::Name(_, name) = table.import::<Pe>(thunk)? {
                    self.slots.insert(slot, Target::Import(String::from_utf8_lossy(name).into()));
                }
                slot = slot.wrapping_add(size_of::<Pe::ImageThunkData>() as u64);
            }
        }
        Ok(())
    }
}

impl Target {
    fn pointee(&self) -> Pointee<'_> {
        match self {
            Self::Address(address) => Pointee::Address(*address),
            Self::Import(symbol) => Pointee::Import(symbol),
        }
    }
}

pub fn global_offset_table(file: &File) -> u64 {
    let by_symbol = file.symbol_by_name("_GLOBAL_OFFSET_TABLE_").map(|symbol| symbol.address());
    let by_section = || [".got.plt", ".got"].into_iter().find_map(|name| Some(file.section_by_name(name)?.address()));
    by_symbol.or_else(by_section).unwrap_or(0)
}
