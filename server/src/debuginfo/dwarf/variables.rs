//! The variables that have a fixed address. A linked WebAssembly module has no other names for its data.

use std::path::Path;
use std::sync::Arc;

use gimli::{Abbreviation, AttributeValue, DebuggingInformationEntry, Operation, UnitHeader, UnitOffset};
use rayon::prelude::*;

use super::paths;
use super::unit::{Bytes, Dwarf, Notes, Unit, headers, load, open_unit};

#[derive(Debug)]
pub struct Variable {
    /// Its symbol if the debug information has that, and otherwise its plain name.
    pub name: String,
    pub address: u64,
    /// 0 if its type does not tell.
    pub size: u64,
    /// It is a number or an array of numbers, and so has no pointers.
    pub holds_only_numbers: bool,
    pub file: Option<Arc<Path>>,
    pub line: Option<u32>,
    /// The namespaces that it stands in, joined by `::`.
    pub scope: Option<Arc<str>>,
}

/// Finds the variables of a unit, whose entries it must visit in order.
pub(super) struct VariableSearch<'a, 's> {
    dwarf: &'s Dwarf<'a>,
    unit: &'s Unit<'a>,
    namespaces: Vec<OpenNamespace>,
}

/// A namespace whose entries are being read.
struct OpenNamespace {
    depth: isize,
    offset: UnitOffset,
}

#[derive(Default)]
struct Shape {
    size: u64,
    holds_only_numbers: bool,
}

type Entry<'a> = DebuggingInformationEntry<Bytes<'a>>;

/// Ends the cycles of damaged input.
const LONGEST_CHAIN: usize = 32;

impl Variable {
    /// Sorted by address. It keeps what stands before any damage in each unit.
    pub fn read_all<'a>(section: impl Fn(&str) -> Option<&'a [u8]>) -> Vec<Self> {
        let dwarf = load(section);
        let units = headers(&dwarf, &mut Notes::default());
        let mut variables: Vec<Self> = units.into_par_iter().flat_map_iter(|header| of_unit(&dwarf, header)).collect();
        variables.sort_by_key(|variable| variable.address);
        variables
    }

    /// `sorted` is sorted by address.
    pub fn at(sorted: &[Self], address: u64) -> Option<&Self> {
        Some(&sorted[sorted.binary_search_by_key(&address, |variable| variable.address).ok()?])
    }
}

fn of_unit<'a>(dwarf: &Dwarf<'a>, header: UnitHeader<Bytes<'a>>) -> Vec<Variable> {
    let mut variables = Vec::new();
    let Some(unit) = open_unit(dwarf, header, &mut Notes::default()) else { return variables };
    let Ok(mut raw) = unit.entries_raw(None) else { return variables };
    let mut search = VariableSearch::new(dwarf, &unit);
    while !raw.is_empty() {
        let (offset, depth) = (raw.next_offset(), raw.next_depth());
        let Ok(abbreviation) = raw.read_abbreviation() else { break };
        let Some(abbreviation) = abbreviation else { continue };
        if raw.skip_attributes(abbreviation.attributes()).is_err() {
            break;
        }
        variables.extend(search.visit(abbreviation, offset, depth));
    }
    variables
}

impl<'a, 's> VariableSearch<'a, 's> {
    pub fn new(dwarf: &'s Dwarf<'a>, unit: &'s Unit<'a>) -> Self {
        Self { dwarf, unit, namespaces: Vec::new() }
    }

    /// Gives the variable, if the entry is one with a fixed address.
    #[inline]
    pub fn visit(&mut self, abbreviation: &Abbreviation, offset: UnitOffset, depth: isize) -> Option<Variable> {
        while self.namespaces.last().is_some_and(|namespace| namespace.depth >= depth) {
            self.namespaces.pop();
        }
        match abbreviation.tag() {
            gimli::DW_TAG_namespace => self.namespaces.push(OpenNamespace { depth, offset }),
            gimli::DW_TAG_variable => {
                let address = self.fixed_address(abbreviation, offset)?;
                return variable(self.dwarf, self.unit, &self.unit.entry(offset).ok()?, address, &self.namespaces);
            }
            _ => {}
        }
        None
    }

    /// Most variables are local, so this reads no more of one than its location.
    fn fixed_address(&self, abbreviation: &Abbreviation, offset: UnitOffset) -> Option<u64> {
        let attributes = abbreviation.attributes();
        let position = attributes.iter().position(|attribute| {
            attribute.name() == gimli::DW_AT_location && attribute.form() == gimli::DW_FORM_exprloc
        })?;
        let mut raw = self.unit.entries_raw(Some(offset)).ok()?;
        raw.read_abbreviation().ok()?;
        raw.skip_attributes(&attributes[..position]).ok()?;
        let location = raw.read_attribute(attributes[position]).ok()?.exprloc_value()?;
        let mut operations = location.operations(self.unit.encoding());
        let address = match operations.next().ok()?? {
            Operation::Address { address } => address,
            Operation::AddressIndex { index } => self.dwarf.address(self.unit, index).ok()?,
            _ => return None,
        };
        // With more operations, the address is only the value of a local variable.
        (operations.next() == Ok(None)).then_some(address)
    }
}

fn variable<'a>(
    dwarf: &Dwarf<'a>,
    unit: &Unit<'a>,
    entry: &Entry<'a>,
    address: u64,
    namespaces: &[OpenNamespace],
) -> Option<Variable> {
    let declaration = follow(unit, entry, gimli::DW_AT_specification);
    let declaration = declaration.or_else(|| follow(unit, entry, gimli::DW_AT_abstract_origin));
    let attribute = |name| entry.attr_value(name).or_else(|| declaration.as_ref()?.attr_value(name));
    let name = dwarf.attr_string(unit, attribute(gimli::DW_AT_linkage_name).or_else(|| attribute(gimli::DW_AT_name))?);
    let file = attribute(gimli::DW_AT_decl_file).and_then(|index| match index {
        AttributeValue::FileIndex(index) => paths::of_file(dwarf, unit, index).ok()?,
        _ => None,
    });
    let line = attribute(gimli::DW_AT_decl_line).and_then(|line| line.udata_value()?.try_into().ok());
    let shape = shape_of_type(unit, entry).or_else(|| shape_of_type(unit, declaration.as_ref()?));
    let Shape { size, holds_only_numbers } = shape.unwrap_or_default();
    let (name, scope) = (name.ok()?.to_string_lossy().into_owned(), scope_of(dwarf, unit, namespaces));
    Some(Variable { name, address, size, holds_only_numbers, file, line, scope })
}

fn scope_of<'a>(dwarf: &Dwarf<'a>, unit: &Unit<'a>, namespaces: &[OpenNamespace]) -> Option<Arc<str>> {
    let mut names = Vec::new();
    for namespace in namespaces.iter().take(LONGEST_CHAIN) {
        let name = unit.entry(namespace.offset).ok()?.attr_value(gimli::DW_AT_name)?;
        names.push(dwarf.attr_string(unit, name).ok()?.to_string_lossy());
    }
    (!names.is_empty()).then(|| names.join("::").into())
}

fn shape_of_type<'a>(unit: &Unit<'a>, owner: &Entry<'a>) -> Option<Shape> {
    let mut entry = follow(unit, owner, gimli::DW_AT_type)?;
    let mut elements: u64 = 1;
    for _ in 0..LONGEST_CHAIN {
        if let Some(size) = entry.attr_value(gimli::DW_AT_byte_size) {
            let holds_only_numbers = entry.tag() == gimli::DW_TAG_base_type;
            return Some(Shape { size: elements.checked_mul(size.udata_value()?)?, holds_only_numbers });
        }
        match entry.tag() {
            gimli::DW_TAG_pointer_type | gimli::DW_TAG_reference_type => {
                let size = elements.checked_mul(unit.encoding().address_size.into())?;
                return Some(Shape { size, holds_only_numbers: false });
            }
            gimli::DW_TAG_array_type => elements = elements.checked_mul(elements_of(unit, &entry)?)?,
            _ => {}
        }
        entry = follow(unit, &entry, gimli::DW_AT_type)?;
    }
    None
}

/// The product of all its dimensions.
fn elements_of<'a>(unit: &Unit<'a>, array: &Entry<'a>) -> Option<u64> {
    let mut elements: u64 = 1;
    let mut tree = unit.entries_tree(Some(array.offset())).ok()?;
    let mut dimensions = tree.root().ok()?.children();
    while let Some(dimension) = dimensions.next().ok()? {
        let number = |name| dimension.entry().attr_value(name)?.udata_value();
        let length = number(gimli::DW_AT_count).or_else(|| number(gimli::DW_AT_upper_bound)?.checked_add(1))?;
        elements = elements.checked_mul(length)?;
    }
    Some(elements)
}

fn follow<'a>(unit: &Unit<'a>, from: &Entry<'a>, attribute: gimli::DwAt) -> Option<Entry<'a>> {
    match from.attr_value(attribute)? {
        AttributeValue::UnitRef(offset) => unit.entry(offset).ok(),
        _ => None,
    }
}
