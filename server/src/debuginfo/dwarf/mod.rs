//! DWARF 4 and 5 as plain facts: where each body was declared, and what was inlined into it.
//!
//! The reader knows no container. Its caller supplies the sections, with any relocations applied, and decides
//! what an address means. Two bodies must not share an address, and none may lie at 0 or at the two highest
//! addresses, where linkers put the code that they have removed.
//!
//! `scan` passes over the entries once and keeps those about functions. `resolve` then follows
//! their references, which can lead forward and into other units.

mod entries;
mod lazy_string;
mod lines;
mod paths;
mod resolve;
mod scan;
mod signature;
mod source_map;
#[cfg(test)]
mod tests;
mod unit;
mod variables;

pub use lines::LineTable;
pub use signature::{Integer, Signature, SourceType};
pub use source_map::{InlinedCalls, InstructionSource, SHIM_PREFIX, SourceMap};
pub use variables::Variable;

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use self::entries::Entries;
use self::scan::Cores;
use self::unit::load;

#[derive(Debug, Default)]
pub struct DebugInfo {
    /// The compilers and their versions, each once.
    pub producers: Vec<String>,
    /// What could not be read. The other facts hold all the same.
    pub errors: Vec<DwarfError>,
    /// Sorted by address. Only [`Depth::DeclarationsAndVariables`] finds any.
    pub variables: Vec<Variable>,
    /// Sorted by address, one for each.
    subprograms: Vec<Subprogram>,
}

/// How much of a function's entries is read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    /// Without the inlined calls and the receiver, which take most of the time.
    Declarations,
    /// The same, and in the same pass the variables that have a fixed address.
    DeclarationsAndVariables,
    Everything,
}

/// A function that has code of its own. One with a cold part is two of these.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Subprogram {
    pub address: u64,
    /// 0 if the debug information gives only the address.
    pub size: u64,
    pub declaration: Arc<Declaration>,
    /// Each call comes before those inlined into it. Compilers leave some out.
    pub inlined: Arc<[InlinedCall]>,
    pub receiver: Option<Receiver>,
}

/// Where a method's `this` or `self` arrives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Receiver {
    /// The debug information names the local variable that holds it.
    Local(u32),
    /// It is the first parameter in the source, and no more is known.
    First {
        has_result: bool,
        /// How many are declared, itself included.
        parameters: usize,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct SourceLine {
    pub file: Arc<Path>,
    /// Counted from 1.
    pub line: u32,
}

/// Where a function was written.
#[derive(Clone)]
pub struct Origin {
    pub place: SourceLine,
    /// As in [`Declaration`]. The symbol of a `#[no_mangle]` function does not say it.
    pub scope: Arc<str>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InlinedCall {
    pub declaration: Arc<Declaration>,
    /// 0 for a call that the subprogram makes itself, 1 for a call made by such a callee, ...
    pub depth: u32,
    pub ranges: Vec<Range<u64>>,
    /// Where the call was written.
    pub site: Option<SourceLine>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Declaration {
    /// Unqualified, with type arguments: `twice<int>`, `{closure#0}`. C++ thunks have none.
    pub name: Option<String>,
    /// The namespaces and types around it, joined by `::`. A type without a name is `{unnamed}`.
    pub scope: Arc<str>,
    pub linkage_name: Option<String>,
    /// Joined to the compiler's directory, without `.` and `..`. Links are not followed.
    pub file: Option<Arc<Path>>,
    pub line: Option<u32>,
    /// Made up by the compiler, like an implicit destructor.
    pub is_artificial: bool,
    /// It has no entry of its own, and its place is that of its first instruction.
    pub is_guessed: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("damaged debug information in {part}: {cause}; build the file again to get its source lines")]
pub struct DwarfError {
    part: &'static str,
    cause: gimli::Error,
}

impl DebugInfo {
    /// Reads the sections that `section` gives for names such as `.debug_info`.
    pub fn read<'a>(section: impl Fn(&str) -> Option<&'a [u8]>) -> DebugInfo {
        Self::read_to(Depth::Everything, section)
    }

    pub fn read_to<'a>(depth: Depth, section: impl Fn(&str) -> Option<&'a [u8]>) -> DebugInfo {
        Self::of_entries(scan::scan(&load(section), depth, Cores::All))
    }

    /// For a caller that holds a lock. A thread that waits for rayon runs other jobs, which may want the same lock.
    pub fn read_on_one_core<'a>(section: impl Fn(&str) -> Option<&'a [u8]>) -> DebugInfo {
        Self::of_entries(scan::scan(&load(section), Depth::Everything, Cores::One))
    }

    fn of_entries(mut entries: Entries) -> DebugInfo {
        entries.variables.sort_by_key(|variable| variable.address);
        DebugInfo {
            variables: std::mem::take(&mut entries.variables),
            producers: std::mem::take(&mut entries.notes.producers),
            errors: std::mem::take(&mut entries.notes.errors),
            subprograms: resolve::subprograms(entries),
        }
    }

    /// Adds subprograms, each in place of any that has its address.
    pub fn replace(&mut self, mut subprograms: Vec<Subprogram>) {
        subprograms.append(&mut self.subprograms);
        subprograms.sort_by_key(|subprogram| subprogram.address);
        subprograms.dedup_by_key(|subprogram| subprogram.address);
        self.subprograms = subprograms;
    }

    pub fn subprogram_at(&self, address: u64) -> Option<&Subprogram> {
        let index = self.subprograms.binary_search_by_key(&address, |found| found.address).ok()?;
        Some(&self.subprograms[index])
    }
}

impl Subprogram {
    pub fn declared_at(&self) -> Option<SourceLine> {
        self.declaration.place()
    }

    /// The box keeps the many functions without an origin small.
    pub fn origin(&self) -> Option<Box<Origin>> {
        Some(Box::new(Origin { place: self.declared_at()?, scope: Arc::clone(&self.declaration.scope) }))
    }
}

impl Declaration {
    pub fn place(&self) -> Option<SourceLine> {
        Some(SourceLine { file: self.file.clone()?, line: self.line? })
    }

    pub fn display_name(&self) -> String {
        let symbol = || self.linkage_name.as_deref().map(super::demangle);
        // rustc puts a method in a scope named `{impl#3}`, and only its symbol names the type.
        let by_symbol = self.scope.contains("{impl#").then(symbol).flatten();
        by_symbol.or_else(|| self.qualified_name()).or_else(symbol).unwrap_or_else(|| "{unnamed}".to_owned())
    }

    pub fn qualified_name(&self) -> Option<String> {
        let name = self.name.as_ref()?;
        Some(if self.scope.is_empty() { name.clone() } else { format!("{}::{name}", self.scope) })
    }
}
