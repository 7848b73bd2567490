//! What `scan` keeps of the entries in `.debug_info`, for `resolve` to follow.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use super::lazy_string::LazyString;
use super::unit::Notes;
use super::{SourceLine, Variable};

/// An entry's offset in `.debug_info`.
pub(super) type Offset = usize;

#[derive(Default)]
pub(super) struct Entries<'a> {
    /// Every `DW_TAG_subprogram`, sorted by offset. They are many, so each unit that has any keeps its own list.
    pub functions: Vec<Vec<FunctionEntry<'a>>>,
    pub scopes: Vec<Scope<'a>>,
    pub bodies: Vec<Body>,
    /// Every first parameter named `this` or `self`, sorted.
    pub receivers: Vec<Offset>,
    pub variables: Vec<Variable>,
    pub notes: Notes,
}

/// The attributes that one entry has itself.
#[derive(Default)]
pub(super) struct FunctionEntry<'a> {
    pub offset: Offset,
    /// Its `DW_AT_abstract_origin` or `DW_AT_specification`.
    pub origin: Option<Offset>,
    pub scope: Option<usize>,
    pub name: Option<LazyString<'a>>,
    pub linkage_name: Option<LazyString<'a>>,
    pub file: Option<Arc<Path>>,
    pub line: Option<u32>,
    pub is_artificial: bool,
    pub has_type: bool,
    /// The optimiser has removed some of its parameters, or its result.
    pub has_changed_signature: bool,
}

pub(super) struct Scope<'a> {
    pub parent: Option<usize>,
    pub name: Option<LazyString<'a>>,
}

pub(super) struct Body {
    /// A function with a cold part has two. There is at least one.
    pub parts: Vec<Range<u64>>,
    pub function: Offset,
    pub calls: Vec<Call>,
    pub first_parameter: Option<Parameter>,
    pub parameters: usize,
}

pub(super) struct Parameter {
    /// Its own entry, or the abstract one that it refers to.
    pub named_at: Offset,
    /// The local that first holds it, if its location names one. A register or a place in the frame is none.
    pub local: Option<u32>,
}

pub(super) struct Call {
    pub function: Offset,
    pub depth: u32,
    pub ranges: Vec<Range<u64>>,
    pub site: Option<SourceLine>,
}

impl<'a> Entries<'a> {
    /// Adds the entries of the next unit.
    pub fn append(&mut self, mut unit: Entries<'a>) {
        let earlier_scopes = self.scopes.len();
        let parents = unit.scopes.iter_mut().map(|scope| &mut scope.parent);
        let of_functions = unit.functions.iter_mut().flatten().map(|function| &mut function.scope);
        for scope in parents.chain(of_functions).flatten() {
            *scope += earlier_scopes;
        }
        self.functions.append(&mut unit.functions);
        self.scopes.append(&mut unit.scopes);
        self.bodies.append(&mut unit.bodies);
        self.receivers.append(&mut unit.receivers);
        self.variables.append(&mut unit.variables);
        self.notes.append(unit.notes);
    }
}
