//! Compares the C++ signature of a symbol with that of a source function.
//!
//! A symbol has typedefs and template parameters resolved, so only built-in types can be told to
//! differ.

use super::name::{is_word_character, outside_brackets};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Agreement {
    Different,
    Possible,
    Same,
}

pub(super) fn compare(symbol: &str, source: &str) -> Agreement {
    let (symbol_types, symbol_qualifiers) = split(symbol);
    let (source_types, source_qualifiers) = split(source);
    if symbol_qualifiers != source_qualifiers {
        return Agreement::Different;
    }
    if source_types.iter().any(|text| text.len() > "...".len() && text.ends_with("...")) {
        return Agreement::Possible;
    }
    if symbol_types.len() != source_types.len() {
        return Agreement::Different;
    }
    let pairs = symbol_types.iter().zip(&source_types);
    pairs.map(|(symbol, source)| compare_types(symbol, source)).min().unwrap_or(Agreement::Same)
}

fn compare_types(symbol: &str, source: &str) -> Agreement {
    let (symbol, source) = (tokens(symbol), tokens(source));
    let is_builtin = |token: &&str| {
        matches!(*token, "void" | "bool" | "char" | "short" | "int" | "long" | "float" | "double")
            || matches!(*token, "unsigned" | "const" | "*" | "&")
    };
    if symbol == source {
        Agreement::Same
    } else if source.iter().all(is_builtin) {
        Agreement::Different
    } else {
        Agreement::Possible
    }
}

/// The parameter types, and the qualifiers after them.
fn split(signature: &str) -> (Vec<&str>, Vec<&str>) {
    let end = outside_brackets(signature).nth(1).unwrap_or(signature.len());
    let (list, after) = signature.split_at(end);
    let list = list.strip_prefix('(').and_then(|list| list.strip_suffix(')')).unwrap_or_default();
    let commas = outside_brackets(list).filter(|&at| list[at..].starts_with(','));
    let mut types = Vec::new();
    let mut start = 0;
    for end in commas.chain([list.len()]) {
        types.push(list[start..end].trim());
        start = end + 1;
    }
    types.retain(|text| !matches!(*text, "" | "void"));
    let mut qualifiers = tokens_in_order(after);
    qualifiers.retain(|token| matches!(*token, "const" | "volatile" | "&"));
    (types, qualifiers)
}

/// A type's tokens, sorted and without those that a signature's meaning does not depend on.
fn tokens(text: &str) -> Vec<&str> {
    let mut tokens = tokens_in_order(text);
    // A `const` on the parameter itself is no part of the function's type.
    let outermost = tokens.iter().rposition(|token| matches!(*token, "*" | "&" | ">" | "["));
    let own = tokens.split_off(outermost.map_or(0, |at| at + 1));
    tokens.extend(own.into_iter().filter(|&token| token != "const"));
    let has_size = tokens.iter().any(|token| matches!(*token, "unsigned" | "short" | "long"));
    tokens.retain(|&token| !(matches!(token, "struct" | "enum") || (has_size && token == "int")));
    tokens.sort_unstable();
    tokens
}

/// Words without the scopes that qualify them, and single marks.
fn tokens_in_order(mut text: &str) -> Vec<&str> {
    let mut tokens = Vec::new();
    while let Some(first) = text.chars().next() {
        let word = text.find(|c| !is_word_character(c)).unwrap_or(text.len());
        let (token, rest) = text.split_at(word.max(first.len_utf8()));
        let is_scope = word > 0 && rest.starts_with("::");
        if !is_scope && !matches!(token, " " | ":") {
            tokens.push(token);
        }
        text = rest;
    }
    tokens
}
