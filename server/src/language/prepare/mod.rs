//! Rewrites a text so that a grammar can parse it, moving no byte.
//!
//! The grammars know neither the preprocessor nor that a missing brace is only a moment's state,
//! and either can cost them the rest of a file. So comments, directives and the macros around
//! declarations become spaces, and missing brackets are written over white space.

mod brackets;
mod conditionals;
mod excerpt;
mod macros;

use std::ops::Range;

use super::Language;
use super::tokens::{self, Kind, Token};

pub(super) use excerpt::Excerpt;
pub(super) use macros::is_macro_name;

pub(super) struct Prepared<'a> {
    /// The text to parse. It is longer than the original only by brackets that are open at the end.
    pub bytes: Vec<u8>,
    /// Those of `bytes`.
    pub tokens: Vec<Token<'a>>,
    /// Whether a bracket was supplied or erased.
    pub was_repaired: bool,
}

pub(super) fn whole(text: &str, language: Language) -> Prepared<'_> {
    let mut prepared = Prepared::code_only(text, tokens::scan(text, language), language);
    brackets::balance(&mut prepared);
    prepared.hide_macros(language);
    prepared
}

impl<'a> Prepared<'a> {
    /// Without comments, directives and the branches that cannot stay. `tokens` are those of `text`.
    fn code_only(text: &str, mut tokens: Vec<Token<'a>>, language: Language) -> Self {
        if language != Language::Rust {
            conditionals::resolve(&mut tokens);
        }
        let mut bytes = text.as_bytes().to_vec();
        let mut end = 0;
        for token in &tokens {
            blank(&mut bytes, end..token.start);
            end = token.end();
        }
        blank(&mut bytes, end..text.len());
        Self { bytes, tokens, was_repaired: false }
    }

    fn hide_macros(&mut self, language: Language) {
        if language != Language::Rust {
            macros::hide(&mut self.tokens, &mut self.bytes);
        }
    }
}

pub(super) fn looks_like_cpp(text: &str) -> bool {
    let tokens = tokens::scan(text, Language::Cpp);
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

fn blank(prepared: &mut [u8], range: Range<usize>) {
    for byte in &mut prepared[range] {
        *byte = if *byte == b'\n' { b'\n' } else { b' ' };
    }
}
