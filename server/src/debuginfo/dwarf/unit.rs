//! Opens the sections and their units, and notes what is damaged in them.

use gimli::{AttributeValue, EndianSlice, LittleEndian, UnitHeader};

use super::DwarfError;

pub(super) type Bytes<'a> = EndianSlice<'a, LittleEndian>;
pub(super) type Dwarf<'a> = gimli::Dwarf<Bytes<'a>>;
pub(super) type Unit<'a> = gimli::Unit<Bytes<'a>>;

/// What is learnt beside the entries while units are read.
#[derive(Default)]
pub(super) struct Notes {
    pub producers: Vec<String>,
    pub errors: Vec<DwarfError>,
}

impl Notes {
    /// Adds the notes on the next unit.
    pub fn append(&mut self, unit: Notes) {
        for producer in unit.producers {
            if !self.producers.contains(&producer) {
                self.producers.push(producer);
            }
        }
        for error in unit.errors {
            self.check::<()>(error.part, Err(error.cause));
        }
    }

    /// Keeps the first error of each part, since one damaged section makes thousands.
    pub fn check<T>(&mut self, part: &'static str, result: gimli::Result<T>) -> Option<T> {
        if let Err(cause) = result
            && self.errors.iter().all(|error| error.part != part)
        {
            self.errors.push(DwarfError { part, cause });
        }
        result.ok()
    }
}

pub(super) fn load<'a>(section: impl Fn(&str) -> Option<&'a [u8]>) -> Dwarf<'a> {
    let Ok(dwarf) = Dwarf::load(|id| {
        let bytes = section(id.name()).unwrap_or_default();
        Ok::<_, std::convert::Infallible>(EndianSlice::new(bytes, LittleEndian))
    });
    dwarf
}

/// The headers of all units, up to any damage.
pub(super) fn headers<'a>(dwarf: &Dwarf<'a>, notes: &mut Notes) -> Vec<UnitHeader<Bytes<'a>>> {
    let mut headers = Vec::new();
    let mut units = dwarf.units();
    while let Some(header) = notes.check(".debug_info", units.next()).flatten() {
        headers.push(header);
    }
    headers
}

/// Like `Dwarf::unit`, which gives up the whole unit over a damaged line table.
pub(super) fn open_unit<'a>(dwarf: &Dwarf<'a>, header: UnitHeader<Bytes<'a>>, notes: &mut Notes) -> Option<Unit<'a>> {
    let abbreviations = notes.check(".debug_abbrev", dwarf.abbreviations(&header))?;
    let root = notes.check(".debug_info", header.entry(&abbreviations, header.root_offset()))?;
    let mut unit = Unit {
        header,
        abbreviations,
        name: None,
        comp_dir: None,
        low_pc: 0,
        str_offsets_base: gimli::DebugStrOffsetsBase(0),
        addr_base: gimli::DebugAddrBase(0),
        loclists_base: gimli::DebugLocListsBase(0),
        rnglists_base: gimli::DebugRngListsBase(0),
        line_program: None,
        dwo_id: None,
    };
    for attribute in root.attrs() {
        match attribute.value() {
            AttributeValue::DebugStrOffsetsBase(base) => unit.str_offsets_base = base,
            AttributeValue::DebugAddrBase(base) => unit.addr_base = base,
            AttributeValue::DebugRngListsBase(base) => unit.rnglists_base = base,
            AttributeValue::DebugLocListsBase(base) => unit.loclists_base = base,
            _ => {}
        }
    }
    let mut string = |name| notes.check("strings", dwarf.attr_string(&unit, root.attr_value(name)?));
    let [name, directory, producer] =
        [gimli::DW_AT_name, gimli::DW_AT_comp_dir, gimli::DW_AT_producer].map(&mut string);
    (unit.name, unit.comp_dir) = (name, directory);
    notes.producers.extend(producer.map(|text| text.to_string_lossy().into_owned()));
    if let Some(value) = root.attr_value(gimli::DW_AT_low_pc) {
        let address = notes.check(".debug_addr", dwarf.attr_address(&unit, value));
        unit.low_pc = address.flatten().unwrap_or(0);
    }
    if let Some(AttributeValue::DebugLineRef(offset)) = root.attr_value(gimli::DW_AT_stmt_list) {
        let program = dwarf.debug_line.program(offset, unit.address_size(), directory, name);
        unit.line_program = notes.check(".debug_line", program);
    }
    Some(unit)
}
