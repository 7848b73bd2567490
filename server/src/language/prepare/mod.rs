//! Rewrites a text so that a grammar can parse it, moving no byte.
//!
//! The grammars know neither the preprocessor nor that a missing brace is only a moment's state,
//! and either can cost them the rest of a file. So comments, directives and the macros around
//! declarations become spaces, and missing brackets are written over white space.

mod brackets;
mod conditionals;
mod macros;

use std::ops::Range;

use super::Language;
use super::tokens::{self, Kind};

pub(super) use macros::is_macro_name;

/// The text to parse. It is longer than `text` only by brackets that are open at the end.
pub(super) fn prepare(text: &str, language: Language) -> Vec<u8> {
    let mut prepared = text.as_bytes().to_vec();
    let mut tokens = tokens::scan(text, language);
    if language != Language::Rust {
        tokens = conditionals::resolve(tokens);
    }
    let mut end = 0;
    for token in &tokens {
        blank(&mut prepared, end..token.start);
        end = token.end();
    }
    blank(&mut prepared, end..text.len());

    let tokens = brackets::balance(tokens, &mut prepared);
    if language != Language::Rust {
        macros::hide(&tokens, &mut prepared);
    }
    prepared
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
        if *byte != b'\n' {
            *byte = b' ';
        }
    }
}
