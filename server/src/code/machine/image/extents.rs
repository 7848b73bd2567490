//! The sizes that symbols lack, from the debug information, the unwind tables or the next symbol.

use std::ops::Range;

use object::read::macho::{LoadCommandVariant, MachOFile64};
use object::{BinaryFormat, Object, ObjectSection, ObjectSegment, ObjectSymbol, SymbolKind, macho};

use super::layout::Layout;
use super::{File, Image, format, inline_tables, little_endian};
use crate::code::machine::arch::{Arch, Run};
use crate::code::machine::inst::{Flow, Role};
use crate::debuginfo::dwarf::DebugInfo;

pub fn find(image: &mut Image, debug: &DebugInfo) {
    if image.functions.iter().all(|function| function.size > 0) {
        return;
    }
    let bytes = crate::code::Bytes::clone(&image.bytes);
    let Ok(file) = format::parse(&bytes) else { return };
    let unwound = unwound_on_windows(image, &file);
    let mut starts = known_starts(&file);
    starts.extend(image.functions.iter().map(|function| function.address));
    // Assembly language often gives its functions no type.
    let layout = Layout::of(&file);
    let untyped = file.symbols().filter(|symbol| symbol.is_global() && symbol.kind() != SymbolKind::Text);
    starts.extend(untyped.filter(|symbol| symbol.section_index().is_some()).map(|symbol| layout.symbol(&symbol)));
    starts.sort_unstable();
    let is_x86_windows = image.is_for_windows() && image.arch.is_x86();
    for position in 0..image.functions.len() {
        let function = &image.functions[position];
        let start = function.address;
        let Some(section) = image.section_at(start).filter(|_| function.size == 0) else { continue };
        let next = starts.get(starts.partition_point(|&other| other <= start)).copied();
        let limit = next.unwrap_or(u64::MAX).min(section.end());
        if is_x86_windows
            && let Some(table) = inline_tables::first_within(image, start..limit, file.relative_address_base())
        {
            image.marks.add_data(table..limit);
        }
        let declared =
            debug.subprogram_at(start).and_then(|found| start.checked_add(found.size)).filter(|&end| end > start);
        let unwinds = || Some(unwound[unwound.binary_search_by_key(&start, |range| range.start).ok()?].end);
        let end = match declared.or_else(unwinds) {
            Some(end) => end.clamp(start, limit),
            // Functions without a name may follow.
            None if image.is_stripped && image.format != BinaryFormat::MachO => start,
            None => end_of_code(image, start..limit),
        };
        image.functions[position].size = end - start;
    }
    // What has no code at all is no body.
    if !image.is_stripped {
        image.functions.retain(|function| function.size > 0);
    }
}

/// Where a linked Mach-O file says that functions start, with or without a name.
pub fn known_starts(file: &File) -> Vec<u64> {
    let File::MachO64(file) = file else { return Vec::new() };
    let mut starts = Vec::new();
    let (Ok(mut commands), Some(header)) = (file.macho_load_commands(), header_address(file)) else { return starts };
    while let Ok(Some(command)) = commands.next() {
        if command.cmd() == macho::LC_FUNCTION_STARTS
            && let Ok(LoadCommandVariant::LinkeditData(table)) = command.variant()
            && let Ok(mut addresses) = table.function_starts(file.endian(), file.data(), header)
        {
            while let Ok(Some(address)) = addresses.next() {
                starts.push(address);
            }
        }
    }
    starts
}

/// Nothing for an object.
pub fn header_address(file: &MachOFile64) -> Option<u64> {
    file.segments().find(|segment| segment.name() == Ok(Some("__TEXT"))).map(|segment| segment.address())
}

/// The extents in `.pdata`, sorted. Windows leaves out the functions that have no frame.
fn unwound_on_windows(image: &Image, file: &File) -> Vec<Range<u64>> {
    const ENTRY_BYTES: usize = 12;
    let mut ranges: Vec<Range<u64>> = Vec::new();
    if image.arch != Arch::X86_64 {
        return ranges;
    }
    let (layout, base) = (Layout::of(file), file.relative_address_base());
    for section in file.sections().filter(|section| section.name().is_ok_and(|name| name.starts_with(".pdata"))) {
        let table = image.bytes_at(layout.section(section.index()), section.size()).unwrap_or_default();
        for entry in table.chunks_exact(ENTRY_BYTES) {
            let [start, end, unwind] = [0, 4, 8].map(|at| base.wrapping_add(little_endian(&entry[at..at + 4])));
            // MSVC describes a function in several entries, each of which is chained to the one before it.
            let is_chained = image.bytes_at(unwind, 1).is_some_and(|flags| flags[0] & 0x20 != 0);
            match ranges.last_mut() {
                Some(last) if is_chained && last.end == start => last.end = end,
                _ => ranges.push(start..end),
            }
        }
    }
    ranges.sort_by_key(|range| range.start);
    ranges
}

/// Leaves out the padding and the tables between a function and the next symbol.
fn end_of_code(image: &Image, range: Range<u64>) -> u64 {
    let mut end = range.start;
    for code in image.code_within(range.clone()) {
        let Some(bytes) = image.bytes_at(code.start, code.end - code.start) else { return range.end };
        let mut insts = Vec::new();
        let outcome = image.arch.decode(Run { bytes, address: code.start, offset: 0 }, &mut insts);
        // A linker pads with zeros where the bytes do not decode, and anything else is for the measurement to report.
        let zeros = bytes.iter().rev().take_while(|&&byte| byte == 0).count();
        if outcome.is_err_and(|bad| (bad.offset as usize) < bytes.len() - zeros) {
            return range.end;
        }
        let mut has_left = false;
        for inst in insts {
            let encoding = &bytes[inst.offset as usize..inst.end() as usize];
            let is_filler = encoding == [0xcc] || inst.offset as usize >= bytes.len() - zeros;
            if inst.role != Role::Nop && !(has_left && is_filler) {
                end = code.start + u64::from(inst.end());
                has_left = inst.flow != Flow::Next;
            }
        }
    }
    // A literal pool at the end of an ELF function is a part of it.
    if image.format == BinaryFormat::Elf && image.is_data(range.end - 1) { range.end } else { end }
}
