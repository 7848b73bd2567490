//! Joins the bodies of one build with the functions of its source files. It does no I/O.
//!
//! One source function can have no body, one or many, and one body can serve several functions.
//! Debug information decides where there is any (`by_place`); symbols serve for merged functions
//! and stripped builds (`by_name`). Either refuses rather than guesses, since a wrong number is
//! worse than none. `join` runs both and says how each function was emitted.

mod by_name;
mod by_place;
mod generated;
mod join;
mod line_index;
mod name;
mod parents;
mod signature;
#[cfg(test)]
mod tests;
mod traces;
mod type_arguments;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::code::BodySymbols;
use crate::debuginfo::dwarf::{Declaration, Subprogram};
use crate::debuginfo::without_clone_suffix;
use crate::language::Outline;
use crate::model::InstanceKind;

pub use name::{crate_name, generic_name, module_name, outside_brackets, type_path};
pub use type_arguments::type_arguments;

/// The bodies of all the objects or modules of one build.
#[derive(Debug)]
pub struct Build {
    bodies: Vec<BodySymbols>,
}

/// A position in the list that `Build::new` was given.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BodyIndex(pub usize);

/// A source file as it was when it was compiled.
#[derive(Clone, Copy, Debug)]
pub struct SourceFile<'a> {
    pub path: &'a Path,
    /// Those of `Build::source_paths` that mean this file too, as through a link.
    pub other_paths: &'a [PathBuf],
    pub outline: &'a Outline,
    /// The crate of a Rust file, as symbols spell it. Without it or debug information, nothing
    /// tells the file's functions from a dependency's, and only unmangled symbols match.
    pub crate_name: Option<&'a str>,
    /// The lines in the debug information are not this text's: it has changed since, or has `#line`.
    pub has_other_lines: bool,
}

#[derive(Debug)]
pub struct Attribution {
    /// One for each file, in the order given.
    pub files: Vec<FileAttribution>,
    /// The bodies that belong to no function of those files.
    pub external: Vec<ExternalBody>,
}

#[derive(Debug)]
pub struct ExternalBody {
    pub body: BodyIndex,
    /// As an instance's name. Empty if the body has none.
    pub name: String,
}

#[derive(Debug)]
pub struct FileAttribution {
    /// One for each function of the outline.
    pub emissions: Vec<Emission>,
    /// The functions that the outline lacks, by line.
    pub generated: Vec<GeneratedMatch>,
    /// The debug information knows nothing of the file, so only names were compared.
    pub is_by_name: bool,
}

/// A function that only the debug information places, usually one that a macro made.
#[derive(Debug)]
pub struct GeneratedMatch {
    pub name: String,
    /// For Rust the trait that it implements, for C++ its parameters. It tells namesakes apart.
    pub detail: Option<String>,
    /// As `Outline::line_of` numbers lines.
    pub line: u32,
    pub emission: Emission,
}

/// What the compiler made of a function.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Emission {
    /// It has bodies, and may have been inlined as well.
    Measured {
        instances: Vec<MatchedBody>,
    },
    /// The compiler found its code equal to that of `same_as`, and kept one body for both.
    Merged {
        same_as: String,
        instances: Vec<MatchedBody>,
    },
    Inlined {
        into: Vec<String>,
    },
    /// The build has no trace of it. Records of inlining are incomplete, so it may be in use.
    NotEmitted,
    /// A body may be its own, but could as well be a namesake's.
    Ambiguous,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MatchedBody {
    pub body: BodyIndex,
    /// Demangled, with type arguments where the build has them.
    pub name: String,
    pub kind: InstanceKind,
}

impl Build {
    pub fn new(bodies: Vec<BodySymbols>) -> Build {
        Build { bodies }
    }

    /// The files in which the debug information places a body or an inlined call, sorted.
    /// A file whose functions were all merged into others is not among them.
    pub fn source_paths(&self) -> Vec<&Path> {
        let mut seen = rustc_hash::FxHashSet::default();
        let subprograms = self.bodies.iter().filter_map(|body| body.debug.as_ref());
        let paths = subprograms.flat_map(declarations).filter_map(|found| found.file.as_deref());
        // A unit's declarations share their paths, and addresses compare faster than paths do.
        let paths: BTreeSet<&Path> = paths.filter(|&path| seen.insert(path as *const Path)).collect();
        paths.into_iter().collect()
    }

    /// Takes all the files at once, since a name is only known to be unique among all of them.
    pub fn attribute(&self, files: &[SourceFile]) -> Attribution {
        join::join(&self.bodies, files)
    }
}

impl MatchedBody {
    /// Whether it is a part that the compiler has split off, or a special copy.
    fn is_clone(&self) -> bool {
        without_clone_suffix(&self.name) != self.name
    }
}

impl Emission {
    pub fn instances(&self) -> &[MatchedBody] {
        match self {
            Emission::Measured { instances } | Emission::Merged { instances, .. } => instances,
            Emission::Inlined { .. } | Emission::NotEmitted | Emission::Ambiguous => &[],
        }
    }
}

/// The subprogram's own declaration, then those of the calls inlined into it.
fn declarations(subprogram: &Subprogram) -> impl Iterator<Item = &Declaration> {
    let inlined = subprogram.inlined.iter().map(|call| &*call.declaration);
    std::iter::once(&*subprogram.declaration).chain(inlined)
}
