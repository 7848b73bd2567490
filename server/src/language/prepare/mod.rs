//! Rewrites a text so that a grammar can parse it, moving no byte.
//!
//! The grammars know neither the preprocessor nor that a missing brace is only a moment's state,
//! and either can cost them the rest of a file. So comments, directives and the macros around
//! declarations become spaces, and missing brackets are written over white space.

mod brackets;
mod conditionals;
mod excerpt;
mod folding;
mod macros;

use std::ops::Range;

use super::Language;
use super::tokens::{self, Kind, Token};
use conditionals::Branches;

pub(super) use excerpt::Excerpt;
pub(super) use macros::is_macro_name;

pub(super) struct Prepared<'a> {
    /// The text to parse. It is longer than the original only by brackets that are open at the end.
    pub bytes: Vec<u8>,
    /// Those of `bytes`, with the insides of most blocks [folded](folding).
    pub tokens: Vec<Token<'a>>,
    /// Whether a bracket was supplied or erased.
    pub was_repaired: bool,
}

pub(super) fn whole(text: &str, language: Language) -> Prepared<'_> {
    let mut prepared = tokens::scan(text, language, |scanner| Prepared::code_only(text, scanner));
    brackets::balance(&mut prepared);
    prepared.hide_macros(language);
    prepared
}

impl<'a> Prepared<'a> {
    /// Without comments, directives and the branches that cannot stay. `scanned` are the tokens of `text`.
    fn code_only(text: &'a str, scanned: impl Iterator<Item = Token<'a>>) -> Self {
        let mut prepared = Self { bytes: text.as_bytes().to_vec(), tokens: Vec::new(), was_repaired: false };
        let mut branches = Branches::default();
        for token in scanned {
            if token.kind == Kind::Directive {
                branches.follow(&token, &mut prepared.tokens);
                continue;
            }
            if token.starts_line && token.text == "}" {
                folding::fold_before(&token, text, &mut prepared, branches.first_token());
            }
            branches.note_code(&token);
            prepared.tokens.push(token);
        }
        blank_around(&prepared.tokens, &mut prepared.bytes, 0..text.len());
        prepared
    }

    fn hide_macros(&mut self, language: Language) {
        if language != Language::Rust {
            macros::hide(&mut self.tokens, &mut self.bytes);
        }
    }
}

pub(super) fn looks_like_cpp(text: &str) -> bool {
    let tokens = tokens::scan_part(text, 0..text.len(), Language::Cpp);
    let mut in_attribute = false;
    tokens.windows(2).any(|pair| match (pair[0].text, pair[1].text) {
        // C has `::` too, in attributes such as `[[gnu::cold]]`.
        ("[", "[") | ("]", "]") => {
            in_attribute = pair[0].text == "[";
            false
        }
        ("::", _) => !in_attribute && pair[1].kind == Kind::Word,
        ("template", "<") | ("namespace", "{") | ("public" | "private", ":") => true,
        ("class" | "namespace" | "using" | "virtual", _) => pair[1].kind == Kind::Word,
        _ => false,
    })
}

/// Blanks all of a range but the tokens in it.
fn blank_around(tokens: &[Token], prepared: &mut [u8], range: Range<usize>) {
    let mut end = range.start;
    for token in tokens {
        blank(prepared, end..token.start);
        end = token.end();
    }
    blank(prepared, end..range.end);
}

fn blank(prepared: &mut [u8], range: Range<usize>) {
    for byte in &mut prepared[range] {
        *byte = if *byte == b'\n' { b'\n' } else { b' ' };
    }
}
