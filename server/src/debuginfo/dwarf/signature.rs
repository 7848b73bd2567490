//! The types that a function's source gives its parameters and its result.

use gimli::{AttributeValue, DebuggingInformationEntry, DwAt, UnitOffset};

use super::unit::{Bytes, Dwarf, Notes, Unit, headers, load, open_unit};

pub struct Signature {
    /// A method's `this` or `self` is the first.
    pub parameters: Vec<SourceType>,
    /// `None` if it returns nothing.
    pub result: Option<SourceType>,
}

/// What tells how a value is written. An alias or an enumeration is the type that it stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SourceType {
    Bool,
    Character(Integer),
    Integer(Integer),
    Pointer,
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Integer {
    pub bits: u32,
    pub is_signed: bool,
}

/// Ends the cycles of damaged input.
const LONGEST_CHAIN: usize = 32;

struct Reader<'a> {
    dwarf: Dwarf<'a>,
    units: Vec<Unit<'a>>,
}

struct Entry<'a> {
    /// Its position among the reader's units.
    unit: usize,
    content: DebuggingInformationEntry<Bytes<'a>>,
}

impl Signature {
    /// Of the body at an address. `None` if that has no debug information, or the optimiser has changed its signature.
    pub fn read<'a>(section: impl Fn(&str) -> Option<&'a [u8]>, address: u64) -> Option<Self> {
        let reader = Reader::new(load(section));
        // A body's entry may refer to an abstract one, and that to a declaration.
        let mut next = reader.function_at(address);
        let mut signature = Signature { parameters: Vec::new(), result: None };
        for _ in 0..LONGEST_CHAIN {
            let entry = next?;
            let convention = entry.content.attr_value(gimli::DW_AT_calling_convention);
            if convention == Some(AttributeValue::CallingConvention(gimli::DW_CC_nocall)) {
                return None;
            }
            // The body's own entry may lack the parameters that it does not use.
            let parameters = reader.parameters_of(&entry)?;
            if !parameters.is_empty() {
                signature.parameters = parameters;
            }
            signature.result = signature.result.or(reader.type_of(&entry));
            next = reader.follow(&entry, gimli::DW_AT_abstract_origin);
            next = next.or_else(|| reader.follow(&entry, gimli::DW_AT_specification));
            if next.is_none() {
                return Some(signature);
            }
        }
        None
    }
}

impl<'a> Reader<'a> {
    fn new(dwarf: Dwarf<'a>) -> Self {
        let mut units = Vec::new();
        for header in headers(&dwarf, &mut Notes::default()) {
            units.extend(open_unit(&dwarf, header, &mut Notes::default()));
        }
        Self { dwarf, units }
    }

    fn function_at(&self, address: u64) -> Option<Entry<'a>> {
        for (position, unit) in self.units.iter().enumerate() {
            let mut entries = unit.entries();
            while let Ok(Some(entry)) = entries.next_dfs() {
                if entry.tag() == gimli::DW_TAG_subprogram
                    && let Some(start) = entry.attr_value(gimli::DW_AT_low_pc)
                    && self.dwarf.attr_address(unit, start) == Ok(Some(address))
                {
                    return self.entry(position, entry.offset());
                }
            }
        }
        None
    }

    fn parameters_of(&self, function: &Entry<'a>) -> Option<Vec<SourceType>> {
        let mut parameters = Vec::new();
        let mut tree = self.units[function.unit].entries_tree(Some(function.content.offset())).ok()?;
        let mut children = tree.root().ok()?.children();
        while let Some(child) = children.next().ok()? {
            if child.entry().tag() == gimli::DW_TAG_formal_parameter {
                let parameter = self.entry(function.unit, child.entry().offset())?;
                parameters.push(self.type_of(&parameter).unwrap_or(SourceType::Other));
            }
        }
        Some(parameters)
    }

    fn type_of(&self, owner: &Entry<'a>) -> Option<SourceType> {
        let mut entry = self.follow(owner, gimli::DW_AT_type)?;
        for _ in 0..LONGEST_CHAIN {
            match entry.content.tag() {
                gimli::DW_TAG_base_type => return Some(self.base_type(&entry)),
                gimli::DW_TAG_pointer_type | gimli::DW_TAG_reference_type | gimli::DW_TAG_rvalue_reference_type => {
                    return Some(SourceType::Pointer);
                }
                gimli::DW_TAG_typedef
                | gimli::DW_TAG_const_type
                | gimli::DW_TAG_volatile_type
                | gimli::DW_TAG_restrict_type
                | gimli::DW_TAG_atomic_type
                | gimli::DW_TAG_enumeration_type => entry = self.follow(&entry, gimli::DW_AT_type)?,
                _ => break,
            }
        }
        Some(SourceType::Other)
    }

    fn base_type(&self, entry: &Entry<'a>) -> SourceType {
        let bytes = entry.content.attr_value(gimli::DW_AT_byte_size).and_then(|size| size.udata_value());
        let encoding = entry.content.attr_value(gimli::DW_AT_encoding);
        let (Some(bytes @ 1..=8), Some(AttributeValue::Encoding(encoding))) = (bytes, encoding) else {
            return SourceType::Other;
        };
        let is_signed = matches!(encoding, gimli::DW_ATE_signed | gimli::DW_ATE_signed_char);
        let integer = Integer { bits: 8 * bytes as u32, is_signed };
        let name = entry.content.attr_value(gimli::DW_AT_name);
        let name = name.and_then(|name| self.dwarf.attr_string(&self.units[entry.unit], name).ok());
        match encoding {
            gimli::DW_ATE_boolean => SourceType::Bool,
            gimli::DW_ATE_UTF => SourceType::Character(integer),
            // `signed char` and `unsigned char` have the same encodings as `char`, and mostly hold numbers.
            _ if name.is_some_and(|name| matches!(&*name, b"char" | b"wchar_t")) => SourceType::Character(integer),
            gimli::DW_ATE_signed | gimli::DW_ATE_signed_char | gimli::DW_ATE_unsigned | gimli::DW_ATE_unsigned_char => {
                SourceType::Integer(integer)
            }
            _ => SourceType::Other,
        }
    }

    /// The entry that an attribute refers to.
    fn follow(&self, from: &Entry<'a>, attribute: DwAt) -> Option<Entry<'a>> {
        match from.content.attr_value(attribute)? {
            AttributeValue::UnitRef(offset) => self.entry(from.unit, offset),
            AttributeValue::DebugInfoRef(offset) => {
                let mut units = self.units.iter().enumerate();
                units.find_map(|(position, unit)| self.entry(position, offset.to_unit_offset(&unit.header)?))
            }
            _ => None,
        }
    }

    fn entry(&self, unit: usize, offset: UnitOffset) -> Option<Entry<'a>> {
        Some(Entry { unit, content: self.units[unit].entry(offset).ok()? })
    }
}
