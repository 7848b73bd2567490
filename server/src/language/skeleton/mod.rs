//! What must be known of a C or C++ text to cut function bodies out of it.
//!
//! This reads tokens and runs no preprocessor, so it can be wrong. A wrong cut either does not compile, or is
//! caught when the result is compared with the real build.

mod cut;
#[cfg(test)]
mod tests;
mod variables;

use std::ops::Range;

use rustc_hash::FxHashSet;

pub use cut::Replacement;
pub use variables::Variable;

use super::branches::split_directive;
use super::tokens::{self, Kind, Token};
use super::{Outline, SourceFunction};

pub struct Skeleton {
    /// One for each function of the outline.
    pub functions: Vec<FunctionShape>,
    /// Those outside of functions and classes that are not constant.
    pub variables: Vec<Variable>,
    pub macros: Vec<Macro>,
    pub directives: Vec<DirectiveLine>,
    /// Only comments and directives stand before this.
    pub code_start: usize,
}

pub struct FunctionShape {
    pub scope: Scope,
    /// The words before its name, with the macros that the outline leaves out.
    pub specifiers: Vec<String>,
    /// All the words of its definition, each once.
    pub words: Vec<String>,
    /// Where an attribute can be added.
    pub attribute_place: usize,
    /// What takes its body away, if that can be done.
    pub cut: Option<Replacement>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// The file, a named namespace or `extern "C"`.
    Open,
    AnonymousNamespace,
    /// Any other braces, which mostly are those of a class.
    Class,
}

pub struct Macro {
    pub name: String,
    pub words: Vec<String>,
}

pub struct DirectiveLine {
    pub range: Range<usize>,
    /// Such as `include`.
    pub name: String,
    /// The rest, on one line and without comments.
    pub operand: String,
}

/// Where a definition or a declaration stands.
#[derive(Clone, Copy)]
struct Place {
    scope: Scope,
    first_token: usize,
}

impl Skeleton {
    pub fn of(text: &str, outline: &Outline) -> Skeleton {
        let mut code = tokens::scan_part(text, 0..text.len(), outline.language);
        let mut directives = Vec::new();
        for token in code.extract_if(.., |token| token.kind == Kind::Directive) {
            let (name, operand) = split_directive(token.text);
            directives.push(DirectiveLine { range: token.start..token.end(), name, operand });
        }
        let mut skeleton = Skeleton {
            functions: Vec::new(),
            variables: Vec::new(),
            macros: directives.iter().filter_map(|directive| Macro::of(directive, outline)).collect(),
            directives,
            code_start: code.first().map_or(text.len(), |token| token.start),
        };
        skeleton.read_declarations(&code, &outline.functions);
        skeleton
    }

    /// Passes over all that stands outside of functions.
    fn read_declarations(&mut self, code: &[Token], functions: &[SourceFunction]) {
        let mut place = Place { scope: Scope::Open, first_token: 0 };
        let mut around: Vec<Place> = Vec::new();
        let mut at = 0;
        while let Some(token) = code.get(at) {
            if let Some(function) = functions.get(self.functions.len()).filter(|next| next.range.start <= token.start) {
                // One that has been passed already stands in a class inside the last function.
                let is_nested = function.range.end <= token.start;
                let own = Place { scope: Scope::Class, first_token: first_from(code, function.range.start) };
                self.add_function(code, function, if is_nested { own } else { place });
                at = at.max(first_from(code, function.range.end));
                place.first_token = at;
                continue;
            }
            let head = &code[place.first_token..at];
            at += 1;
            match token.text {
                "{" => {
                    around.push(place);
                    place = Place { scope: scope_after(head, place.scope), first_token: at };
                }
                "}" => {
                    let outer = around.pop().unwrap_or(place);
                    // A declaration goes on after a class or an initialiser.
                    place = if place.scope == Scope::Class { outer } else { Place { first_token: at, ..outer } };
                }
                ";" => {
                    self.variables.extend(Variable::of(head, place.scope));
                    place.first_token = at;
                }
                _ => {}
            }
        }
        for function in &functions[self.functions.len()..] {
            let first_token = first_from(code, function.range.start);
            self.add_function(code, function, Place { scope: Scope::Class, first_token });
        }
    }

    fn add_function(&mut self, code: &[Token], function: &SourceFunction, place: Place) {
        let definition = &code[first_from(code, function.range.start)..first_from(code, function.range.end)];
        let head = code.get(place.first_token..first_from(code, function.name_range.start)).unwrap_or_default();
        let can_be_cut = place.scope != Scope::Class && !function.is_generic;
        self.functions.push(FunctionShape {
            scope: place.scope,
            specifiers: words_of(&outside_of_braces(head)),
            words: words_of(definition),
            attribute_place: cut::attribute_place(definition).unwrap_or(function.range.start),
            cut: if can_be_cut { self.cut_of(function, definition) } else { None },
        });
    }
}

impl Macro {
    fn of(directive: &DirectiveLine, outline: &Outline) -> Option<Macro> {
        if directive.name != "define" {
            return None;
        }
        let tokens = tokens::scan_part(&directive.operand, 0..directive.operand.len(), outline.language);
        let (name, rest) = tokens.split_first()?;
        Some(Macro { name: name.text.to_owned(), words: words_of(rest) })
    }
}

/// That of the brace after `head`.
fn scope_after(head: &[Token], around: Scope) -> Scope {
    match head {
        _ if around == Scope::Class => Scope::Class,
        [.., last] if last.text == "namespace" => Scope::AnonymousNamespace,
        [.., keyword, language] if keyword.text == "extern" && language.kind == Kind::Literal => around,
        _ if outside_of_braces(head).iter().any(|token| token.text == "namespace") => around,
        _ => Scope::Class,
    }
}

/// The index of the first token that starts at an offset or after it.
fn first_from(tokens: &[Token], offset: usize) -> usize {
    tokens.partition_point(|token| token.start < offset)
}

/// With the outermost opening braces themselves.
fn outside_of_braces<'a>(tokens: &[Token<'a>]) -> Vec<Token<'a>> {
    let mut outside = Vec::new();
    let mut depth = 0usize;
    for token in tokens {
        if depth == 0 {
            outside.push(*token);
        }
        match token.text {
            "{" => depth += 1,
            "}" => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    outside
}

fn words_of(tokens: &[Token]) -> Vec<String> {
    let mut seen = FxHashSet::default();
    let mut words = Vec::new();
    for token in tokens {
        if token.kind == Kind::Word && seen.insert(token.text) {
            words.push(token.text.to_owned());
        }
    }
    words
}
