//! The ways into a file's code that no instruction shows: its entry point, its exports, and pointers in its data.

use std::ops::Range;

use object::{ExportTarget, Object, ObjectSection, SectionKind};

use super::layout::{self, Layout};
use super::{File, Image, extents, format};

/// These name a function only to describe it or to call it, so a linker drops the entry with the function.
const TABLES_THAT_KEEP_NOTHING: [&str; 7] =
    [".got", "__got", "__la_symbol_ptr", ".eh_frame", ".pdata", "__compact_unwind", "__patchable_function_entries"];

impl Image {
    pub fn entry_point(&self) -> Option<u64> {
        let file = format::parse(&self.bytes).ok().filter(|_| self.is_linked)?;
        // Mach-O counts it from its header.
        let origin = if let File::MachO64(macho) = &file { extents::header_address(macho)? } else { 0 };
        Some(self.arch.code_address(origin.wrapping_add(file.entry())))
    }

    /// The addresses that a linked file offers to others.
    pub fn exports(&self) -> Vec<u64> {
        let mut addresses = Vec::new();
        let Some(file) = format::parse(&self.bytes).ok().filter(|_| self.is_linked) else { return addresses };
        for export in file.exports().into_iter().flatten().map_while(Result::ok) {
            if let ExportTarget::Address { address } = export.target() {
                addresses.push(self.arch.code_address(address));
            }
        }
        addresses
    }

    /// Nothing says which words of data are pointers, so this gives every aligned word that could point to code.
    pub fn visit_stored_pointers(&self, mut visit: impl FnMut(u64)) {
        let Ok(file) = format::parse(&self.bytes) else { return };
        let layout = Layout::of(&file);
        let width = self.arch.pointer_bytes();
        for section in file.sections().filter(|section| layout::is_loaded(section) && can_keep_code(section)) {
            let start = layout.section(section.index());
            let size = section.file_range().map_or(0, |(_, size)| size.min(self.bytes.len() as u64));
            // Firmware often has its vector table and its constants among its code.
            for range in self.between_functions(start..start.saturating_add(size)) {
                let Some(first) = range.start.checked_next_multiple_of(width.into()) else { continue };
                for place in (first..range.end).step_by(width.into()) {
                    if let Some(address) = self.entry_at(place, width, false).and_then(|word| self.code_pointer(word)) {
                        visit(address);
                    }
                }
            }
        }
    }

    /// Where a number leads if it is a pointer to code. One to Thumb code is odd.
    pub fn code_pointer(&self, number: u64) -> Option<u64> {
        let address = self.arch.code_address(number);
        let is_thumb_data = self.arch == super::Arch::Thumb && number & 1 == 0 && self.function_at(address).is_some();
        (number != 0 && !is_thumb_data).then_some(address)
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
        gaps
    }
}

fn can_keep_code<'a>(section: &impl ObjectSection<'a>) -> bool {
    let name = section.name().unwrap_or_default();
    !matches!(section.kind(), SectionKind::Metadata | SectionKind::Note | SectionKind::ReadOnlyString)
        && !TABLES_THAT_KEEP_NOTHING.iter().any(|table| name.starts_with(table))
}
