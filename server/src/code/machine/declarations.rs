//! Makes up for what gcc leaves out of a function's debug information.
//!
//! It gives a lambda no line, and a `static` C++ function no symbol. A function whose code equals another's keeps
//! its own copy of the code, but no entry leads to that. The symbol table and the line table know all three.

use std::cell::OnceCell;
use std::sync::Arc;

use super::image::FunctionSymbol;
use super::program::ProgramObject;
use crate::debuginfo::dwarf::{Declaration, LineTable, Subprogram};
use crate::debuginfo::without_clone_suffix;

pub fn complete(object: &mut ProgramObject) {
    if object.debug.producers.iter().any(|producer| producer.starts_with("GNU C")) {
        // Most objects need no line table for this.
        let lines = OnceCell::new();
        let functions = object.image.functions.iter();
        let completed = functions.filter_map(|function| completed(function, object, &lines)).collect();
        object.debug.replace(completed);
    }
}

/// Nothing if the debug information stays as it is.
fn completed(function: &FunctionSymbol, object: &ProgramObject, lines: &OnceCell<LineTable>) -> Option<Subprogram> {
    let symbol = without_clone_suffix(&function.symbols[0]);
    let is_whole = |declaration: &Declaration| declaration.line.is_some() && declaration.linkage_name.is_some();
    let known = object.debug.subprogram_at(function.address);
    let mut declaration = match known {
        Some(known) if !symbol.starts_with("_Z") || is_whole(&known.declaration) => return None,
        Some(known) => Declaration::clone(&known.declaration),
        // A thunk has the line of its class. Its symbol says more.
        None if symbol.starts_with("_ZT") => return None,
        None => Declaration { is_guessed: true, ..Declaration::default() },
    };
    declaration.linkage_name.get_or_insert_with(|| symbol.to_owned());
    if declaration.line.is_none() {
        let first = lines.get_or_init(|| object.read_lines()).first_at(function.address)?;
        (declaration.file, declaration.line) = (Some(Arc::clone(&first.file)), Some(first.line));
    }
    Some(Subprogram {
        address: function.address,
        size: function.size,
        declaration: Arc::new(declaration),
        inlined: known.map(|known| Arc::clone(&known.inlined)).unwrap_or_default(),
        receiver: None,
    })
}
