//! The size of linked files, in groups that add up to each file exactly.

mod cause;
mod shipped;
mod symbols;
mod why;

pub use symbols::SizedSymbol;
pub use why::{ChainStep, Cut, Why};

use std::cmp::Reverse;

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::Paths;
use super::group::modules_of_scope;
use crate::analysis::{LinkedFile, module_name};
use crate::code::{ByteKind, Inventory, Owner, Ownership, Piece};
use crate::model::JSON_VERSION;
use cause::Causes;
use shipped::SizedBefore;
pub use shipped::file_size;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum SizeBy {
    /// The section of the file
    #[default]
    Section,
    /// The Rust crate, or the outermost C++ namespace or class
    Crate,
    /// The source file, from the debug information
    File,
    /// The Rust module, or the C++ namespace or class
    Module,
    /// The function or the variable
    Symbol,
    /// What you can act on, such as formatting, panics or copies of a generic
    Cause,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Sizes {
    version: u32,
    pub files: Vec<SizedFile>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct SizedFile {
    pub path: String,
    /// The triple that cargo linked it for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target: Option<String>,
    pub bytes: u64,
    #[cfg_attr(test, schemars(with = "u64"))]
    pub gzip_bytes: Option<u64>,
    /// Only for firmware: its code and all data that is not zeroed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub flash_bytes: Option<u64>,
    /// Only for firmware: the data that it may write, zeroed or not.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ram_bytes: Option<u64>,
    /// The largest first. They add up to `bytes`.
    pub items: Vec<SizeItem>,
    /// Only for firmware: the data that takes RAM and no room in the file. The largest first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub zeroed_items: Vec<SizeItem>,
    /// Only with `--why`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub why: Option<Why>,
    /// Only if a step after the link changed the code and dropped the names.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub before: Option<Box<SizedBefore>>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct SizeItem {
    /// A name in square brackets is irlens's own, for bytes that have none.
    pub name: String,
    pub kind: ByteKind,
    pub bytes: u64,
    /// For a cause, what usually removes it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub advice: Option<&'static str>,
}

/// What a row is called, and its advice.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Label<'a> {
    name: &'a str,
    advice: Option<&'static str>,
}

impl SizeBy {
    /// Zeroed data has no causes.
    pub fn for_zeroed_data(self) -> Self {
        if self == Self::Cause { Self::Section } else { self }
    }

    pub fn noun(self) -> &'static str {
        match self {
            Self::Section => "section",
            Self::Crate => "crate",
            Self::File => "file",
            Self::Module => "module",
            Self::Symbol => "symbol",
            Self::Cause => "cause",
        }
    }

    /// The group of a function or a variable, and so of the nameless data that it uses.
    fn group_of(self, owner: &Owner, paths: &Paths) -> String {
        let file = || owner.file.as_deref().map(|file| paths.show(file));
        let group = match self {
            Self::Crate => module_of(owner).and_then(|module| module.split("::").next().map(str::to_owned)),
            Self::File => file(),
            // In C, and for any other name without a scope, the file is the module.
            Self::Module => module_of(owner).or_else(file),
            Self::Symbol | Self::Section | Self::Cause => Some(owner.name.clone()),
        };
        group.unwrap_or_else(|| format!("[no {}]", self.noun()))
    }
}

impl Sizes {
    pub fn new(files: Vec<SizedFile>) -> Self {
        Self { version: JSON_VERSION, files }
    }
}

impl SizedFile {
    /// Without the size with gzip.
    pub fn new(path: String, file: &LinkedFile, by: SizeBy, paths: &Paths) -> Self {
        let inventory = &file.inventory;
        let zeroed_by = by.for_zeroed_data();
        Self {
            path,
            bytes: file.bytes,
            gzip_bytes: None,
            flash_bytes: inventory.memory.map(|memory| memory.flash_bytes),
            ram_bytes: inventory.memory.map(|memory| memory.ram_bytes),
            items: items_of(inventory, by, paths),
            zeroed_items: inventory.zeroed.as_ref().map_or_else(Vec::new, |zeroed| items_of(zeroed, zeroed_by, paths)),
            why: None,
            target: None,
            before: None,
        }
    }
}

impl<'a> Label<'a> {
    fn plain(name: &'a str) -> Self {
        Self { name, advice: None }
    }
}

fn items_of(inventory: &Inventory, by: SizeBy, paths: &Paths) -> Vec<SizeItem> {
    match by {
        SizeBy::Section => {
            let name_of = |piece: &Piece| Label::plain(&inventory.sections[piece.section].name);
            // A section has one row, even if a few constants lie among its code.
            sum_up(inventory, |piece| (name_of(piece), inventory.sections[piece.section].kind))
        }
        SizeBy::Cause => {
            let causes = Causes::of(inventory);
            sum_up(inventory, |piece| (causes.of_piece(piece).label(), piece.kind))
        }
        SizeBy::Crate | SizeBy::File | SizeBy::Module | SizeBy::Symbol => {
            let groups: Vec<String> = inventory.owners.par_iter().map(|owner| by.group_of(owner, paths)).collect();
            let unowned: Vec<String> = inventory.sections.iter().map(|section| bracketed(&section.name)).collect();
            sum_up(inventory, |piece| match piece.ownership {
                Ownership::Own(owner) | Ownership::UsedBy(owner) => (Label::plain(&groups[owner]), piece.kind),
                Ownership::Nobody => (Label::plain(&unowned[piece.section]), piece.kind),
            })
        }
    }
}

/// From its name, or from the debug information if the name is not mangled.
fn module_of(owner: &Owner) -> Option<String> {
    module_name(&owner.name).or_else(|| {
        let modules = Vec::from_iter(modules_of_scope(owner.scope.as_ref()?));
        (!modules.is_empty()).then(|| modules.join("::"))
    })
}

fn bracketed(section: &str) -> String {
    if section.starts_with('[') { section.to_owned() } else { format!("[section {section}]") }
}

fn sum_up<'a>(inventory: &Inventory, row_of: impl Fn(&Piece) -> (Label<'a>, ByteKind)) -> Vec<SizeItem> {
    let mut sums: FxHashMap<(Label, ByteKind), u64> = FxHashMap::default();
    for piece in &inventory.pieces {
        *sums.entry(row_of(piece)).or_default() += piece.bytes;
    }
    let mut items = Vec::with_capacity(sums.len());
    for ((label, kind), bytes) in sums {
        items.push(SizeItem { name: label.name.to_owned(), kind, bytes, advice: label.advice });
    }
    items.sort_unstable_by(|a, b| (Reverse(a.bytes), &a.name, a.kind).cmp(&(Reverse(b.bytes), &b.name, b.kind)));
    items
}
