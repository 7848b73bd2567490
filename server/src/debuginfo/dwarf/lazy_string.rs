//! A string whose end is looked for only when it is needed. Most names never are, and Rust's are long.

use std::borrow::Cow;

use gimli::{AttributeValue, Section};

use super::unit::{Bytes, Dwarf, Unit};

/// The string ends at the first zero of these bytes, or with them.
#[derive(Clone, Copy)]
pub(super) struct LazyString<'a>(&'a [u8]);

impl<'a> LazyString<'a> {
    /// Fails where `Dwarf::attr_string` does.
    pub fn new(dwarf: &Dwarf<'a>, unit: &Unit<'a>, value: AttributeValue<Bytes<'a>>) -> gimli::Result<Self> {
        let offset = match value {
            AttributeValue::DebugStrRef(offset) => Some(offset),
            AttributeValue::DebugStrOffsetsIndex(index) => Some(dwarf.string_offset(unit, index)?),
            _ => None,
        };
        let strings = dwarf.debug_str.reader().slice();
        match offset {
            Some(offset) if offset.0 < strings.len() && strings.ends_with(&[0]) => Ok(Self(&strings[offset.0..])),
            _ => Ok(Self(dwarf.attr_string(unit, value)?.slice())),
        }
    }

    pub fn bytes(self) -> &'a [u8] {
        &self.0[..memchr::memchr(0, self.0).unwrap_or(self.0.len())]
    }

    pub fn text(self) -> Cow<'a, str> {
        String::from_utf8_lossy(self.bytes())
    }
}
