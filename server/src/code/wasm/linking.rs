//! The symbols, the relocations and the names of globals in a module's custom sections, up to any damage.

use wasmparser::{
    BinaryReader, Linking, LinkingSectionReader, Name, NameSectionReader, Naming, RelocSectionReader, RelocationEntry,
    SymbolInfo,
};

use super::Module;

impl Module {
    /// Empty unless the module is an object.
    pub(super) fn linking(&self) -> impl Iterator<Item = Linking<'_>> {
        let section = self.reader_of("linking").and_then(|reader| LinkingSectionReader::new(reader).ok());
        section.into_iter().flatten().map_while(Result::ok)
    }

    /// In the order of their indices.
    pub(super) fn symbols(&self) -> impl Iterator<Item = SymbolInfo<'_>> {
        let table =
            self.linking().find_map(|part| if let Linking::SymbolTable(table) = part { Some(table) } else { None });
        table.into_iter().flatten().map_while(Result::ok)
    }

    /// `section` is `reloc.CODE` or `reloc.DATA`. The offsets count from the payload of the code or of the data.
    pub(super) fn relocations(&self, section: &str) -> impl Iterator<Item = RelocationEntry> {
        let section = self.reader_of(section).and_then(|reader| RelocSectionReader::new(reader).ok());
        section.into_iter().flat_map(|section| section.entries()).map_while(Result::ok)
    }

    pub(super) fn global_names(&self) -> impl Iterator<Item = Naming<'_>> {
        let mut parts = self.reader_of("name").into_iter().flat_map(NameSectionReader::new).map_while(Result::ok);
        let names = parts.find_map(|part| if let Name::Global(names) = part { Some(names) } else { None });
        names.into_iter().flatten().map_while(Result::ok)
    }

    pub(super) fn reader_of(&self, section: &str) -> Option<BinaryReader<'_>> {
        self.custom_section(section).map(|(content, offset)| BinaryReader::new(content, offset as u64))
    }
}
