//! The bytes of a linked file at their finest, with all the groups that each part is in.

use indexmap::IndexMap;
use rayon::prelude::*;

use super::cause::Causes;
use super::{SizeBy, bracketed};
use crate::analysis::LinkedFile;
use crate::code::{ByteKind, Ownership};
use crate::report::Paths;

/// The bytes of one kind that a function, a variable or nobody has in one section.
pub struct SizedSymbol<'a> {
    /// Its owner's, or without one its section's.
    pub name: String,
    pub ownership: Ownership,
    pub kind: ByteKind,
    pub bytes: u64,
    pub section: &'a str,
    pub cause: &'static str,
    pub advice: Option<&'static str>,
    /// Only with an owner.
    pub scope: Option<Scope>,
}

#[derive(Clone)]
pub struct Scope {
    pub crate_name: String,
    pub module: String,
}

impl<'a> SizedSymbol<'a> {
    /// In the order of the file. They add up to its size.
    pub fn list(file: &'a LinkedFile, paths: &Paths) -> Vec<Self> {
        let inventory = &file.inventory;
        let causes = Causes::of(inventory);
        let scopes = inventory.owners.par_iter().map(|owner| Scope {
            crate_name: SizeBy::Crate.group_of(owner, paths),
            module: SizeBy::Module.group_of(owner, paths),
        });
        let scopes: Vec<Scope> = scopes.collect();
        let mut symbols: IndexMap<_, Self> = IndexMap::new();
        for piece in &inventory.pieces {
            let symbol = symbols.entry((piece.ownership, piece.section, piece.kind)).or_insert_with(|| {
                let section = &inventory.sections[piece.section].name;
                let (name, scope) = match piece.ownership {
                    Ownership::Own(owner) | Ownership::UsedBy(owner) => {
                        (inventory.owners[owner].name.clone(), Some(scopes[owner].clone()))
                    }
                    Ownership::Nobody => (bracketed(section), None),
                };
                let label = causes.of_piece(piece).label();
                let (ownership, kind) = (piece.ownership, piece.kind);
                Self { name, ownership, kind, bytes: 0, section, cause: label.name, advice: label.advice, scope }
            });
            symbol.bytes += piece.bytes;
        }
        symbols.into_values().collect()
    }
}
