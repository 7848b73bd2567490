//! Where a file has data, the variables in it, and the words of it that may be pointers.

use std::ops::Range;

use object::{BinaryFormat, Object, ObjectSection, ObjectSymbol, SectionKind, SymbolKind};

use super::inventory::kind_of;
use super::layout::Layout;
use super::symbols::name_of;
use super::{Image, format};
use crate::code::{ByteKind, Owner};
use crate::debuginfo::dwarf::Variable;

/// These name a function only to describe it or to call it, so a linker drops the entry with the function.
const TABLES_THAT_KEEP_NOTHING: [&str; 5] =
    [".got", "__got", "__la_symbol_ptr", "__compact_unwind", "__patchable_function_entries"];

/// These are what compilers call their strings and constants. Their users say more.
const MADE_UP_NAMES: [&str; 5] = [".L", "anon.", ".str", "__unnamed_", "switch.table."];

pub struct DataExtent {
    pub addresses: Range<u64>,
    may_hold_pointers: bool,
}

impl Image {
    /// Firmware often has its vector table and its constants among its code, so the gaps between functions count.
    pub fn data_extents(&self) -> Vec<DataExtent> {
        let mut extents = Vec::new();
        let Ok(file) = format::parse(&self.bytes) else { return extents };
        let layout = Layout::of(&file);
        for section in file.sections().filter(|section| matches!(kind_of(section), ByteKind::Code | ByteKind::Data)) {
            let name = section.name().unwrap_or_default();
            if TABLES_THAT_KEEP_NOTHING.iter().any(|table| name.starts_with(table)) {
                continue;
            }
            let may_hold_pointers = match section.kind() {
                SectionKind::ReadOnlyString => false,
                // In position-independent code, only a section that the loader may write can hold an address.
                SectionKind::ReadOnlyData | SectionKind::Text => !self.is_position_independent,
                _ => true,
            };
            let start = layout.section(section.index());
            let size = section.file_range().map_or(0, |(_, size)| size.min(self.file_bytes()));
            for addresses in self.between_functions(start..start.saturating_add(size)) {
                extents.push(DataExtent { addresses, may_hold_pointers });
            }
        }
        extents
    }

    /// Gives the address and the value of each aligned word that may be a pointer. In an object those are the words
    /// that a relocation has changed. Nothing says which they are in a linked file.
    pub fn visit_pointers(&self, extent: &DataExtent, mut visit: impl FnMut(u64, u64)) {
        let width = self.arch.pointer_bytes();
        let first = extent.addresses.start.checked_next_multiple_of(width.into());
        let Some(first) = first.filter(|_| extent.may_hold_pointers) else { return };
        for address in (first..extent.addresses.end).step_by(width.into()) {
            if (self.is_linked || self.is_relocated(address, width))
                && let Some(word) = self.entry_at(address, width, false).filter(|&word| word != 0)
            {
                visit(address, word);
            }
        }
    }

    /// The data with a name. Where the symbols give no sizes, the debug information does.
    pub fn data_owners(&self, variables: &[Variable]) -> Vec<Owner> {
        let mut owners = Vec::new();
        let Ok(file) = format::parse(self.debug_file.as_ref().unwrap_or(&self.bytes)) else { return owners };
        let layout = Layout::of(&file);
        let mut add = |name: &str, address: u64, size: u64| {
            if let Some(start) = self.file_offset_of(address).filter(|_| size > 0) {
                let range = start as u64..size.saturating_add(start as u64);
                owners.push(Owner::data(name, range, Variable::at(variables, address)));
            }
        };
        for symbol in file.symbols().chain(file.dynamic_symbols()).filter(|symbol| symbol.kind() == SymbolKind::Data) {
            let name = name_of(&symbol, &file);
            if symbol.section_index().is_some() && !MADE_UP_NAMES.iter().any(|start| name.starts_with(start)) {
                add(&name, layout.symbol(&symbol), symbol.size());
            }
        }
        if file.format() != BinaryFormat::Elf {
            for variable in variables {
                add(&variable.name, variable.address, variable.size);
            }
        }
        owners
    }

    /// The symbols of the data that an object defines for others, each with its offset in the file.
    pub fn shared_data(&self) -> Vec<(String, u64)> {
        let mut shared = Vec::new();
        let Some(file) = format::parse(&self.bytes).ok().filter(|_| !self.is_linked) else { return shared };
        let layout = Layout::of(&file);
        for symbol in file.symbols().filter(|symbol| symbol.is_global() && symbol.kind() == SymbolKind::Data) {
            if let Some(offset) = self.file_offset_of(layout.symbol(&symbol)) {
                shared.push((name_of(&symbol, &file), offset as u64));
            }
        }
        shared
    }

    fn is_relocated(&self, address: u64, width: u8) -> bool {
        let in_file = self.file_offset_of(address).and_then(|offset| self.bytes[offset..].get(..width.into()));
        in_file != self.bytes_at(address, width.into())
    }

    fn between_functions(&self, range: Range<u64>) -> Vec<Range<u64>> {
        let mut gaps = Vec::new();
        let mut start = range.start;
        let first = self.functions.partition_point(|function| function.address < range.start);
        for function in self.functions[first..].iter().take_while(|function| function.address < range.end) {
            gaps.push(start..function.address);
            start = start.max(function.end());
        }
        gaps.push(start..range.end);
        gaps.retain(|gap| !gap.is_empty());
        gaps
    }
}
