//! Names for the addresses of data, so that a listing does not show numbers that mean nothing to its reader.

use object::{BinaryFormat, Object, ObjectKind, ObjectSection, ObjectSymbol, SymbolKind};

use super::layout::{self, Layout};
use super::symbols::name_of;
use super::{File, marks};
use crate::code::listing::{ADDRESS, stable_symbol};
use crate::debuginfo::demangle;

/// Both lists are sorted by address.
#[derive(Default)]
pub struct Names {
    symbols: Vec<Named>,
    sections: Vec<Named>,
}

struct Named {
    address: u64,
    size: u64,
    name: String,
    kind: NamedKind,
}

#[derive(Clone, Copy, PartialEq)]
enum NamedKind {
    Code,
    Data,
    /// A section, or a label of the assembler.
    Anonymous,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Naming {
    Exact,
    /// Without the names and offsets that a change elsewhere in the program shifts.
    Stable,
}

impl Naming {
    pub fn name(self, symbol: &str) -> String {
        match self {
            Self::Exact => demangle(symbol),
            Self::Stable => stable_symbol(symbol).map_or_else(|| ADDRESS.to_owned(), demangle),
        }
    }
}

impl Names {
    pub fn of(file: &File) -> Self {
        let layout = Layout::of(file);
        let mut names = Self::default();
        for symbol in file.symbols().filter(|symbol| !matches!(symbol.kind(), SymbolKind::Section | SymbolKind::File)) {
            let name = name_of(&symbol, file);
            let address = layout.symbol(&symbol);
            let size = match symbol.section_index() {
                Some(_) => symbol.size().max(1),
                None if file.kind() == ObjectKind::Relocatable && address != 0 => layout.bytes_per_import / 2,
                None => continue,
            };
            if !name.is_empty() && marks::mapping_letter(name.as_bytes()).is_none() {
                // On Mach-O, every symbol that comes from the source starts with an underscore.
                let is_label = file.format() == BinaryFormat::MachO && symbol.name() == Ok(name.as_str());
                let kind = match symbol.kind() {
                    _ if is_label => NamedKind::Anonymous,
                    SymbolKind::Text => NamedKind::Code,
                    _ => NamedKind::Data,
                };
                names.symbols.push(Named { address, size, name, kind });
            }
        }
        for section in file.sections().filter(layout::is_loaded) {
            let name = section.name().unwrap_or_default().to_owned();
            let address = layout.section(section.index());
            names.sections.push(Named { address, size: section.size(), name, kind: NamedKind::Anonymous });
        }
        names.symbols.sort_by_key(|symbol| (symbol.address, symbol.size));
        names.sections.sort_by_key(|section| (section.address, section.size));
        names
    }

    pub fn describe(&self, address: u64, naming: Naming) -> Option<String> {
        let found = holding(&self.symbols, address).or_else(|| holding(&self.sections, address))?;
        let name = naming.name(&found.name);
        if naming == Naming::Stable {
            match found.kind {
                NamedKind::Anonymous => return Some(ADDRESS.to_owned()),
                NamedKind::Data if name != ADDRESS => {}
                // An offset in code, or in data that the compiler has laid out, is no part of a stable name.
                NamedKind::Data | NamedKind::Code => return Some(name),
            }
        }
        Some(if address == found.address { name } else { format!("{name}+{:#x}", address - found.address) })
    }
}

fn holding(list: &[Named], address: u64) -> Option<&Named> {
    let last = list[..list.partition_point(|named| named.address <= address)].last()?;
    (address - last.address < last.size).then_some(last)
}
