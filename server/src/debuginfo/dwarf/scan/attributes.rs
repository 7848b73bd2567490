//! Reads the attributes of one entry: its names, its place in the source, and its addresses.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use gimli::{Abbreviation, AttributeValue, EntriesRaw};

use super::UnitScan;
use crate::debuginfo::dwarf::entries::FunctionEntry;
use crate::debuginfo::dwarf::lazy_string::LazyString;
use crate::debuginfo::dwarf::paths;
use crate::debuginfo::dwarf::unit::Bytes;

/// Where an entry's code or value is.
#[derive(Default)]
pub struct Code<'a> {
    low: Option<AttributeValue<Bytes<'a>>>,
    high: Option<AttributeValue<Bytes<'a>>>,
    ranges: Option<AttributeValue<Bytes<'a>>>,
    pub location: Option<AttributeValue<Bytes<'a>>>,
}

impl<'a> UnitScan<'a, '_> {
    /// Reads the entry at hand. Scopes, parameters and calls have some of a function's attributes.
    pub fn attributes(
        &mut self,
        raw: &mut EntriesRaw<'_, Bytes<'a>>,
        abbreviation: &Abbreviation,
    ) -> gimli::Result<(FunctionEntry<'a>, Code<'a>)> {
        let (mut function, mut code) = (FunctionEntry::default(), Code::default());
        for &specification in abbreviation.attributes() {
            let attribute = raw.read_attribute(specification)?;
            match attribute.name() {
                gimli::DW_AT_name => function.name = self.string(attribute.value()),
                gimli::DW_AT_linkage_name | gimli::DW_AT_MIPS_linkage_name => {
                    function.linkage_name = self.string(attribute.value());
                }
                gimli::DW_AT_decl_file | gimli::DW_AT_call_file => {
                    function.file = attribute.udata_value().and_then(|index| self.file(index));
                }
                gimli::DW_AT_decl_line | gimli::DW_AT_call_line => {
                    function.line = attribute.udata_value().and_then(|line| line.try_into().ok());
                }
                gimli::DW_AT_artificial => {
                    function.is_artificial = attribute.value() == AttributeValue::Flag(true);
                }
                gimli::DW_AT_abstract_origin | gimli::DW_AT_specification => {
                    function.origin = match attribute.value() {
                        AttributeValue::UnitRef(entry) => entry.0.checked_add(self.unit.offset().0),
                        AttributeValue::DebugInfoRef(entry) => Some(entry.0),
                        _ => None,
                    };
                }
                gimli::DW_AT_type => function.has_type = true,
                gimli::DW_AT_calling_convention => {
                    function.has_changed_signature =
                        attribute.value() == AttributeValue::CallingConvention(gimli::DW_CC_nocall);
                }
                gimli::DW_AT_location => code.location = Some(attribute.value()),
                gimli::DW_AT_low_pc => code.low = Some(attribute.value()),
                gimli::DW_AT_high_pc => code.high = Some(attribute.value()),
                gimli::DW_AT_ranges => code.ranges = Some(attribute.value()),
                _ => {}
            }
        }
        Ok((function, code))
    }

    /// The WebAssembly local that a location starts with.
    pub fn local(&self, location: AttributeValue<Bytes<'a>>) -> Option<u32> {
        let first_of_list = || Some(self.dwarf.attr_locations(self.unit, location).ok()??.next().ok()??.data);
        let expression = location.exprloc_value().or_else(first_of_list)?;
        let operation = expression.operations(self.unit.encoding()).next().ok()??;
        if let gimli::Operation::WasmLocal { index } = operation { Some(index) } else { None }
    }

    fn string(&mut self, value: AttributeValue<Bytes<'a>>) -> Option<LazyString<'a>> {
        self.entries.notes.check("strings", LazyString::new(self.dwarf, self.unit, value))
    }

    /// Nothing for code that was removed, which linkers put at -1 or -2 and `wasm-opt` at 0.
    fn address(&self, value: Option<AttributeValue<Bytes<'a>>>) -> gimli::Result<Option<u64>> {
        let Some(value) = value else { return Ok(None) };
        let address = self.dwarf.attr_address(self.unit, value)?;
        let highest = if self.unit.encoding().address_size == 8 { u64::MAX } else { u32::MAX.into() };
        Ok(address.filter(|&address| address != 0 && address < highest - 1))
    }

    /// A function whose end is unknown has one empty part.
    pub fn parts(&self, code: &Code<'a>) -> gimli::Result<Vec<Range<u64>>> {
        let mut parts = self.ranges(code)?;
        // GNU ld puts the ranges of removed code at 0 or 1.
        parts.retain(|part| code.ranges.is_none() || part.start > 1);
        if parts.is_empty() {
            parts.extend(self.address(code.low)?.map(|address| address..address));
        }
        Ok(parts)
    }

    pub fn ranges(&self, code: &Code<'a>) -> gimli::Result<Vec<Range<u64>>> {
        let mut ranges = Vec::new();
        if let Some(value) = code.ranges
            && let Some(mut list) = self.dwarf.attr_ranges(self.unit, value)?
        {
            while let Some(range) = list.next()? {
                ranges.push(range.begin..range.end);
            }
        } else if let Some(start) = self.address(code.low)? {
            let end = match code.high {
                Some(AttributeValue::Udata(size)) => start.checked_add(size),
                high => self.address(high)?,
            };
            ranges.extend(end.filter(|&end| end > start).map(|end| start..end));
        }
        Ok(ranges)
    }

    fn file(&mut self, index: u64) -> Option<Arc<Path>> {
        if let Some(known) = self.files.get(&index) {
            return known.clone();
        }
        let path = self.entries.notes.check("strings", paths::of_file(self.dwarf, self.unit, index)).flatten();
        self.files.insert(index, path.clone());
        path
    }
}
