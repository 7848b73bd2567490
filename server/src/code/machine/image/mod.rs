//! An object or a linked file, laid out in one address space with its relocations applied.
//!
//! A linked file keeps its own addresses. The sections of an object all start at 0, so `layout` gives them addresses
//! as a linker would. After that, the two are read alike.

mod data;
mod debug;
pub mod debug_link;
mod extents;
mod format;
mod inline_tables;
mod inventory;
mod layout;
mod links;
mod marks;
mod names;
mod relocations;
mod roots;
mod symbols;
mod zeroed;

use std::ops::Range;
use std::sync::OnceLock;

use object::{BinaryFormat, Object, ObjectKind, ObjectSection, SectionKind};

pub use self::debug::DebugSections;
pub use self::format::{ImageError, is_object};
pub use self::links::Pointee;
pub use self::names::Naming;
pub use self::relocations::Reference;
pub use self::symbols::{Binding, FunctionSymbol};

use self::layout::Layout;
use self::links::Links;
use self::marks::Marks;
use self::names::Names;
use self::relocations::Relocator;
use super::arch::Arch;
use super::inst::Registers;
use crate::code::Bytes;
use crate::debuginfo::dwarf::DebugInfo;

type File<'a> = object::File<'a, &'a [u8]>;

pub struct Image {
    pub arch: Arch,
    pub is_linked: bool,
    /// It is an ELF file that may be loaded anywhere. Its addresses start at 0, so they look like small numbers.
    pub is_position_independent: bool,
    /// Only the functions that it exports have symbols.
    pub is_stripped: bool,
    /// Sorted by address, one for each.
    pub functions: Vec<FunctionSymbol>,
    /// The table's address, which only 32-bit x86 needs. It is 0 in an object.
    pub global_offset_table: u64,
    format: BinaryFormat,
    bytes: Bytes,
    /// The file that holds the symbols and the debug information that were split off this one.
    debug_file: Option<Bytes>,
    /// Those that are loaded and have content, sorted by address.
    sections: Vec<Section>,
    marks: Marks,
    /// Sorted by place.
    references: Vec<Reference>,
    /// What code is known to point at, sorted. An object's relocations give all of it.
    referred_to: Vec<u64>,
    /// Read when a callee is first named, which few counts need.
    links: OnceLock<Links>,
    /// Read for the first listing.
    names: OnceLock<Names>,
}

struct Section {
    address: u64,
    in_file: Range<usize>,
    /// Its content, if relocations have changed that.
    relocated: Option<Vec<u8>>,
    is_code: bool,
    /// It is a global offset table.
    has_slots: bool,
}

/// Firmware may start at address 0. A smaller number than this is hardly ever an address all the same.
const LOWEST_ADDRESS: u64 = 0x40;

impl Image {
    /// The sizes that the format lacks are still to be found by [`Image::find_extents`].
    pub fn read(bytes: &Bytes, debug_file: Option<&Bytes>) -> Result<Self, ImageError> {
        let mut image = Self::read_sections(bytes, debug_file)?;
        image.find_functions()?;
        Ok(image)
    }

    /// An image without functions.
    pub fn read_sections(bytes: &Bytes, debug_file: Option<&Bytes>) -> Result<Self, ImageError> {
        let file = format::parse(bytes)?;
        let arch = format::arch_of(&file)?;
        let layout = Layout::of(&file);
        let mut relocator = Relocator::new(&file, &layout, arch);
        let mut sections = Vec::new();
        for section in file.sections().filter(layout::is_loaded) {
            let Some((start, size)) = section.file_range().filter(|&(_, size)| size > 0) else { continue };
            let content = section.data().map_err(|_| ImageError::CutShort)?;
            sections.push(Section {
                address: layout.section(section.index()),
                in_file: start as usize..start as usize + content.len().min(size as usize),
                relocated: relocator.relocate(&section, content),
                is_code: section.kind() == SectionKind::Text,
                has_slots: matches!(section.name(), Ok(".got" | ".got.plt" | "__got")),
            });
        }
        sections.sort_by_key(|section| section.address);
        sections.retain(|section| section.address.checked_add(section.in_file.len() as u64 + 0x100).is_some());
        let references = relocator.finish();
        let mut referred_to: Vec<u64> = references.iter().map(|reference| reference.target).collect();
        referred_to.sort_unstable();

        Ok(Self {
            arch,
            is_linked: file.kind() != ObjectKind::Relocatable,
            is_position_independent: file.format() == BinaryFormat::Elf && file.kind() == ObjectKind::Dynamic,
            is_stripped: false,
            functions: Vec::new(),
            global_offset_table: 0,
            format: file.format(),
            bytes: Bytes::clone(bytes),
            debug_file: debug_file.cloned(),
            sections,
            marks: Marks::default(),
            references,
            referred_to,
            links: OnceLock::new(),
            names: OnceLock::new(),
        })
    }

    /// Reads the symbols, from the debug file if the file itself has none.
    pub fn find_functions(&mut self) -> Result<(), ImageError> {
        let (own, debug_file) = (Bytes::clone(&self.bytes), self.debug_file.clone());
        let mut file = format::parse(&own)?;
        if let Some(split_off) = debug_file.as_ref().filter(|_| file.symbols().next().is_none()) {
            file = format::parse(split_off)?;
        }
        self.marks = Marks::of(&file, &Layout::of(&file), self.arch);
        if self.arch == Arch::X86 {
            self.global_offset_table = links::global_offset_table(&file);
        }
        symbols::find_functions(self, &file)
    }

    pub fn find_extents(&mut self, debug: &DebugInfo) {
        extents::find(self, debug);
    }

    pub fn debug_sections(&self) -> DebugSections<'_> {
        DebugSections::of(self.debug_file.as_ref().unwrap_or(&self.bytes), self.arch)
    }

    pub fn caller_saved(&self) -> Registers {
        self.arch.caller_saved(self.is_for_windows())
    }

    /// With the relocations applied.
    pub fn bytes_at(&self, address: u64, size: u64) -> Option<&[u8]> {
        let section = self.section_at(address)?;
        let content = section.relocated.as_deref().unwrap_or(&self.bytes[section.in_file.clone()]);
        content[(address - section.address) as usize..].get(..usize::try_from(size).ok()?)
    }

    /// As the file has them, so that they do not change when an object's other functions do.
    pub fn file_bytes_of(&self, function: &FunctionSymbol) -> &[u8] {
        let start = self.file_offset_of(function.address).unwrap_or(0);
        self.bytes[start..].get(..function.size as usize).unwrap_or_default()
    }

    pub fn file_bytes(&self) -> u64 {
        self.bytes.len() as u64
    }

    pub fn file_offset_of(&self, address: u64) -> Option<usize> {
        self.section_at(address).map(|section| section.in_file.start + (address - section.address) as usize)
    }

    pub fn is_address(&self, value: u64) -> bool {
        value >= LOWEST_ADDRESS && self.section_at(value).is_some()
    }

    pub fn starts_section(&self, address: u64) -> bool {
        self.section_at(address).is_some_and(|section| section.address == address)
    }

    /// Whether an address in code holds data.
    pub fn is_data(&self, address: u64) -> bool {
        self.marks.is_data(address)
    }

    pub fn is_a32(&self, address: u64) -> bool {
        self.marks.is_a32(address)
    }

    /// The parts of a range that are not data.
    pub fn code_within(&self, range: Range<u64>) -> Vec<Range<u64>> {
        self.marks.code_within(range)
    }

    pub fn references_within(&self, range: Range<u64>) -> &[Reference] {
        let first_from = |address| self.references.partition_point(|reference| reference.place < address);
        &self.references[first_from(range.start)..first_from(range.end)]
    }

    pub fn set_referred_to(&mut self, mut addresses: Vec<u64>) {
        addresses.sort_unstable();
        self.referred_to = addresses;
    }

    pub fn is_referred_to(&self, address: u64) -> bool {
        self.referred_to.binary_search(&address).is_ok()
    }

    /// The position of the function that holds an address.
    pub fn function_at(&self, address: u64) -> Option<usize> {
        let position = self.functions.partition_point(|function| function.address <= address).checked_sub(1)?;
        let function = &self.functions[position];
        (address == function.address || address < function.end()).then_some(position)
    }

    /// Whether an address lies in a function's cold part, or, seen from there, in the function.
    pub fn is_in_other_part(&self, function: &FunctionSymbol, address: u64) -> bool {
        self.function_at(address).is_some_and(|other| function.is_split_from(&self.functions[other]))
    }

    /// The symbol of the function or the import at an address.
    pub fn symbol_at(&self, address: u64) -> Option<&str> {
        match self.function_at(address).map(|position| &self.functions[position]) {
            Some(function) if function.address == address => Some(&function.symbols[0]),
            _ => self.links().import_at(address),
        }
    }

    /// An address as a reader wants it, such as `table+0x8`.
    pub fn describe(&self, address: u64) -> Option<String> {
        self.describe_as(Naming::Exact, address)
    }

    pub fn describe_as(&self, naming: Naming, address: u64) -> Option<String> {
        let names =
            self.names.get_or_init(|| format::parse(&self.bytes).map(|file| Names::of(&file)).unwrap_or_default());
        let name_of = |address| {
            self.symbol_at(address).map(|symbol| naming.name(symbol)).or_else(|| names.describe(address, naming))
        };
        match self.slot(address) {
            Some(Pointee::Address(target)) => Some(format!("{}@GOT", name_of(self.arch.code_address(target))?)),
            Some(Pointee::Import(symbol)) => Some(format!("{}@GOT", naming.name(symbol))),
            None => name_of(address),
        }
    }

    /// A constant in a literal pool.
    pub fn literal_at(&self, address: u64, bytes: u8) -> Option<u64> {
        self.is_data(address).then(|| self.number_at(address, bytes)).flatten()
    }

    /// An entry of a table, as it is once the file is loaded.
    pub fn entry_at(&self, address: u64, bytes: u8, is_signed: bool) -> Option<u64> {
        let number = self.number_at(address, bytes)?;
        if self.is_linked && bytes == self.arch.pointer_bytes() {
            match self.links().pointee_at(address) {
                Some(Pointee::Address(pointer)) => return Some(pointer),
                Some(Pointee::Import(_)) => return None,
                None if self.format == BinaryFormat::MachO => return Some(self.links().rebased(number)),
                None => {}
            }
        }
        let unused_bits = 64 - 8 * u32::from(bytes);
        Some(if is_signed { ((number << unused_bits) as i64 >> unused_bits) as u64 } else { number })
    }

    /// What an entry of the global offset table or the import table leads to. Other pointers may change at run time.
    pub fn slot(&self, address: u64) -> Option<Pointee<'_>> {
        if let Some(pointee) = self.links().slot_at(address) {
            return Some(pointee);
        }
        self.section_at(address).filter(|section| section.has_slots)?;
        let fixed = || self.entry_at(address, self.arch.pointer_bytes(), false).map(Pointee::Address);
        self.links().pointee_at(address).or_else(fixed)
    }

    fn is_for_windows(&self) -> bool {
        matches!(self.format, BinaryFormat::Coff | BinaryFormat::Pe)
    }

    fn number_at(&self, address: u64, bytes: u8) -> Option<u64> {
        let content = self.bytes_at(address, bytes.into()).filter(|_| (1..=8).contains(&bytes))?;
        Some(little_endian(content))
    }

    fn section_at(&self, address: u64) -> Option<&Section> {
        let section = self.sections[..self.sections.partition_point(|section| section.address <= address)].last()?;
        (address < section.end()).then_some(section)
    }

    fn links(&self) -> &Links {
        self.links.get_or_init(|| format::parse(&self.bytes).map(|file| Links::of(&file)).unwrap_or_default())
    }
}

impl Section {
    fn end(&self) -> u64 {
        self.address + self.in_file.len() as u64
    }
}

fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte))
}
