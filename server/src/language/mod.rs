//! Outlines of Rust, C and C++: the functions that a text defines, and their source counts.
//!
//! `prepare` turns the text into one that a grammar can read without a preprocessor, tree-sitter
//! parses that, and `walk` visits the tree once, asking `rust` or `c_family` what each node is.
//! `pieces` steps in where an error has spread. Every place is a byte offset into the caller's text.

mod c_family;
mod counts;
mod directives;
mod pieces;
mod prepare;
mod rust;
mod table;
#[cfg(test)]
mod tests;
mod tokens;
mod walk;

use std::ops::Range;

use tree_sitter::{InputEdit, Parser, Point, Tree};

pub use counts::SourceCounts;
pub use directives::{Directive, looks_like_file_name, scan as scan_directives};
pub use table::{Driver, FileType, LANGUAGES, Language, LanguageEntry, Role};
pub use walk::MAX_SCOPES;

use crate::base::text::Change;

/// Outlines successive versions of one text, parsing only what changed between them.
pub struct Outliner {
    language: Language,
    parser: Parser,
    /// The last prepared text and its tree.
    previous: Option<(Vec<u8>, Tree)>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Outline {
    pub language: Language,
    /// The definitions that have a body, in the order of the file.
    pub functions: Vec<SourceFunction>,
    /// The first that is left out, since it stands in more than [`MAX_SCOPES`] modules, types and functions.
    pub too_deep: Option<usize>,
    line_starts: Vec<usize>,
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
    /// Of the body, with its closures and without the named functions inside it.
    pub counts: SourceCounts,
    pub closures: Vec<Closure>,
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

impl Outliner {
    pub fn new(language: Language) -> Outliner {
        let mut parser = Parser::new();
        parser.set_language(&language.grammar().into()).expect("the linked grammars suit the linked parser");
        Outliner { language, parser, previous: None }
    }

    /// Outlines the current text.
    ///
    /// It finds the edit by comparing with the last call's text. The editor's own edit would not
    /// do: one typed brace can change how a distant part of the text is prepared.
    pub fn outline(&mut self, text: &str) -> Outline {
        let prepared = prepare::prepare(text, self.language);
        let old_tree = self.previous.take().map(|(old, mut tree)| {
            tree.edit(&edit_between(&old, &prepared));
            tree
        });
        let tree = self
            .parser
            .parse(&prepared, old_tree.as_ref())
            .expect("a parser with a language and no cancellation returns a tree");
        let pieces = pieces::parse(&mut self.parser, &tree, &prepared, self.language);
        let trees = pieces.as_deref().unwrap_or(std::slice::from_ref(&tree));
        let (language, line_starts) = (self.language, line_starts(text, self.language));
        let mut outline = Outline { language, functions: Vec::new(), too_deep: None, line_starts };
        trees.iter().for_each(|tree| walk::add_functions(&mut outline, tree, &prepared, text));
        self.previous = Some((prepared, tree));
        outline
    }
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
        self.line_starts.partition_point(|&start| start <= offset) as u32
    }

    /// The offset at which one of the compiler's 1-based lines starts.
    pub fn line_start(&self, line: u32) -> Option<usize> {
        self.line_starts.get(line.checked_sub(1)? as usize).copied()
    }
}

/// A lone carriage return ends a line for clang but not for rustc.
fn line_starts(text: &str, language: Language) -> Vec<usize> {
    let bytes = text.as_bytes();
    let ends = memchr::memchr2_iter(b'\n', b'\r', bytes)
        .filter(|&at| bytes[at] == b'\n' || (language != Language::Rust && bytes.get(at + 1) != Some(&b'\n')));
    std::iter::once(0).chain(ends.map(|at| at + 1)).collect()
}

fn edit_between(old: &[u8], new: &[u8]) -> InputEdit {
    let Change { start, old_end, new_end } = Change::between_bytes(old, new);
    InputEdit {
        start_byte: start,
        old_end_byte: old_end,
        new_end_byte: new_end,
        start_position: point_after(&old[..start]),
        old_end_position: point_after(&old[..old_end]),
        new_end_position: point_after(&new[..new_end]),
    }
}

fn point_after(text: &[u8]) -> Point {
    let line_start = memchr::memrchr(b'\n', text).map_or(0, |at| at + 1);
    Point::new(memchr::memchr_iter(b'\n', text).count(), text.len() - line_start)
}
