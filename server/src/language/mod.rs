//! Outlines of Rust, C and C++: the functions that a text defines, and their source counts.
//!
//! `prepare` turns the text into one that a grammar can read without a preprocessor, and `declarations` cuts that up.
//! Tree-sitter parses each declaration, and `walk` visits its tree once, asking `rust` or `c_family` what each node is.
//! `outliner` repeats as little of this as it can after an edit. Every place is a byte offset into the caller's text.
//!
//! `branches`, `cfg` and `directives` say which parts and files a build takes. `skeleton` and `rust_text` serve previews.

mod branches;
mod c_family;
mod cfg;
mod counts;
mod declarations;
mod directives;
mod lines;
mod outliner;
mod parameters;
mod parser;
mod placement;
mod prepare;
mod rust;
pub mod rust_text;
pub mod skeleton;
mod table;
#[cfg(test)]
mod tests;
mod tokens;
mod walk;

use std::ops::Range;

pub use branches::{Branch, branches_of, conjunction};
pub use cfg::{Gates, ModuleLine, Predicate};
pub use counts::SourceCounts;
pub use directives::{Directive, looks_like_file_name, scan as scan_directives};
use lines::LineStarts;
pub use outliner::Outliner;
pub use table::{Driver, FileType, LANGUAGES, Language, LanguageEntry, Role};
pub use walk::MAX_SCOPES;

/// A text that holds this makes the outliner panic. It stands in for a bug, since none is known.
#[cfg(test)]
pub const TRIPWIRE: &str = "/* tripwire */";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Outline {
    pub language: Language,
    /// The definitions that have a body, in the order of the file.
    pub functions: Vec<SourceFunction>,
    /// The first that is left out, since it stands in more than [`MAX_SCOPES`] modules, types and functions.
    pub too_deep: Option<usize>,
    line_starts: LineStarts,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourceFunction {
    /// Qualified within the file and without type parameters: `Parser::next`, `ns::W::~W`.
    pub name: String,
    /// The parameter types and a C++ method's qualifiers: `(const int *, int) const`.
    pub signature: String,
    /// The type of the nearest Rust `impl` around the function, as written: `&'a List<T>`.
    pub self_type: Option<String>,
    /// The trait of that `impl`, as written. It tells `Debug`'s `fmt` from `Display`'s.
    pub trait_name: Option<String>,
    /// The unmangled symbol that an attribute such as `#[no_mangle]` gives a Rust function.
    pub export_name: Option<String>,
    /// Set for a Rust method that takes `self`, `&self` or `&mut self`.
    pub method: Option<Method>,
    /// The last part of the name.
    pub name_range: Range<usize>,
    /// The whole definition, with its attributes or template header.
    pub range: Range<usize>,
    pub body_start: usize,
    /// Whether other code stands on the line of the name, before or after the definition.
    pub shares_line: bool,
    /// Whether it can have several instances, through its own parameters or those around it.
    pub is_generic: bool,
    /// Whether a Rust function is declared `pub`, with no restriction.
    pub is_public: bool,
    /// Whether it is a Rust `async fn`.
    pub is_async: bool,
    /// Whether a Rust function has `#[test]`, `#[bench]` or a test framework's attribute like them.
    pub is_test: bool,
    /// Of the body, with its closures and without the named functions inside it.
    pub counts: SourceCounts,
    pub closures: Vec<Closure>,
    /// Each comes before those inside it.
    pub loops: Vec<Range<usize>>,
    /// The calls in its body that name the function itself.
    pub self_calls: u32,
}

/// The facts of a method's signature that decide where its `self` arrives in compiled code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Method {
    /// How many are declared, `self` included.
    pub parameters: usize,
    pub has_result: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Closure {
    pub kind: ClosureKind,
    pub range: Range<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ClosureKind {
    Closure,
    AsyncBlock,
    Lambda,
}

impl SourceFunction {
    /// The Rust `impl` that it stands in, such as `Display for List<T>`.
    pub fn implementation(&self) -> Option<String> {
        let self_type = self.self_type.as_ref()?;
        Some(match &self.trait_name {
            Some(trait_name) => format!("{trait_name} for {self_type}"),
            None => self_type.clone(),
        })
    }
}

impl Outline {
    /// The 1-based line of an offset, as the language's compiler numbers lines.
    pub fn line_of(&self, offset: usize) -> u32 {
        self.line_starts.line_of(offset)
    }

    /// The offset at which one of the compiler's 1-based lines starts.
    pub fn line_start(&self, line: u32) -> Option<usize> {
        self.line_starts.start_of(line)
    }
}
