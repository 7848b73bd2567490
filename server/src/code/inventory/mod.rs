//! Every byte of a linked file, with the function or the data that it belongs to.
//!
//! A reader says what it has [`Found`], all in offsets of the file. `accounting` makes that add up, whatever the
//! reader has said, and gives data without a name to the code that refers to it.

mod accounting;
#[cfg(test)]
mod tests;

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use serde::Serialize;

use crate::debuginfo::demangle;
use crate::debuginfo::dwarf::{Subprogram, Variable};

#[derive(Clone)]
pub struct Inventory {
    /// They add up to the size of the file.
    pub pieces: Vec<Piece>,
    /// The first is for what lies outside every section.
    pub sections: Vec<Section>,
    pub owners: Vec<Owner>,
    pub memory: Option<Memory>,
    /// Only for firmware: the data that takes RAM and no room in the file.
    pub zeroed: Option<Box<Inventory>>,
}

/// Bytes of one section with one owner.
#[derive(Clone, Copy)]
pub struct Piece {
    pub bytes: u64,
    /// A position in `Inventory::sections`.
    pub section: usize,
    pub kind: ByteKind,
    pub ownership: Ownership,
}

/// The positions are in `Inventory::owners`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Ownership {
    /// It is that function or that variable.
    Own(usize),
    /// It has no name, and this is the first owner that refers to it, directly or through other such data.
    UsedBy(usize),
    Nobody,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum ByteKind {
    Code,
    Data,
    /// Debug information and names.
    Debug,
    /// Headers, padding, and the tables of the loader and the unwinder.
    Other,
}

#[derive(Clone, Debug)]
pub struct Section {
    pub name: String,
    pub kind: ByteKind,
    pub range: Range<u64>,
}

/// A function, or data with a name.
#[derive(Clone, Debug)]
pub struct Owner {
    /// Demangled.
    pub name: String,
    pub kind: ByteKind,
    pub range: Range<u64>,
    /// Where the debug information says that it was written.
    pub file: Option<Arc<Path>>,
    pub line: Option<u32>,
    /// The namespaces around it in the debug information. The name of a `#[no_mangle]` item does not say them.
    pub scope: Option<Arc<str>>,
}

/// What firmware takes on its chip. Data with a first value takes both, and zeroed data only RAM.
#[derive(Clone, Copy, Debug)]
pub struct Memory {
    pub flash_bytes: u64,
    pub ram_bytes: u64,
}

/// The code or the data at one offset refers to another.
#[derive(Clone, Copy, Debug)]
pub(super) struct Pointer {
    pub place: u64,
    pub target: u64,
}

/// In any order. Ranges may overlap or leave the file, as those of a damaged file do.
#[derive(Default)]
pub(super) struct Found {
    pub sections: Vec<Section>,
    pub owners: Vec<Owner>,
    pub pointers: Vec<Pointer>,
    pub memory: Option<Memory>,
    pub zeroed: Option<Box<Inventory>>,
}

pub(super) const NOT_LINKED: &str =
    "it is not linked, so its size says little; name the program or the library that you ship";

impl Inventory {
    pub(super) fn new(found: Found, file_bytes: u64) -> Self {
        accounting::inventory(found, file_bytes)
    }

    pub fn of_unknown_format(file_bytes: u64) -> Self {
        let mut inventory = Self::new(Found::default(), file_bytes);
        inventory.sections[0].name = "[whole file]".to_owned();
        inventory
    }
}

impl Owner {
    pub(super) fn function(name: String, range: Range<u64>, subprogram: Option<&Subprogram>) -> Self {
        let file = subprogram.and_then(|subprogram| subprogram.declaration.file.clone());
        let line = subprogram.and_then(|subprogram| subprogram.declaration.line);
        let scope = subprogram.map(|subprogram| Arc::clone(&subprogram.declaration.scope));
        Self { name, kind: ByteKind::Code, range, file, line, scope }
    }

    pub(super) fn data(symbol: &str, range: Range<u64>, variable: Option<&Variable>) -> Self {
        let file = variable.and_then(|variable| variable.file.clone());
        let line = variable.and_then(|variable| variable.line);
        let scope = variable.and_then(|variable| variable.scope.clone());
        Self { name: demangle(symbol), kind: ByteKind::Data, range, file, line, scope }
    }
}

impl ByteKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Code => "code",
            Self::Data => "data",
            Self::Debug => "debug",
            Self::Other => "other",
        }
    }
}
