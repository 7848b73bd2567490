//! Takes demangled Rust and C++ names apart, so that they compare with an outline's names.
//!
//! It works on the text because linkers may have demangled already. It reads both Rust manglings,
//! and C++ as LLVM and `cpp_demangle` print it.

use crate::debuginfo::{demangle, without_clone_suffix};
use crate::model::InstanceKind;

/// A symbol without type arguments and hashes, which all instances of a generic have in common.
/// Closures go with their function.
pub fn generic_name(symbol: &str) -> String {
    let name = Name::of_symbol(symbol);
    match (&name.trait_name, name.type_index) {
        _ if name.path.is_empty() => demangle(symbol).to_string(),
        (Some(trait_name), Some(index)) => {
            let (self_type, rest) = name.path.split_at(index + 1);
            let trait_name = type_path(trait_name).join("::");
            format!("<{} as {trait_name}>::{}", self_type.join("::"), rest.join("::"))
        }
        _ => name.path.join("::"),
    }
}

/// The Rust crate that defines a symbol, or its outermost C++ scope. Nothing for a global name.
pub fn crate_name(symbol: &str) -> Option<String> {
    module_name(symbol)?.split("::").next().map(str::to_owned)
}

/// The Rust module or the C++ scope of a symbol; a C++ symbol does not tell a class from a
/// namespace. Nothing for a global name.
pub fn module_name(symbol: &str) -> Option<String> {
    let name = Name::of_symbol(symbol);
    let (_, mut scope) = name.path.split_last()?;
    if name.signature.is_none() {
        // An `impl` for a primitive or a type parameter is at home with its trait.
        let path = name.trait_home.as_ref().filter(|_| name.type_index == Some(0));
        let path = path.unwrap_or(&name.path);
        let is_module = |part: &&String| part.starts_with(|c: char| c.is_lowercase() || c == '_');
        let end = path.len() - name.path.len() + name.type_index.unwrap_or(scope.len());
        scope = &path[..path[..end].iter().take_while(is_module).count()];
    }
    (!scope.is_empty()).then(|| scope.join("::"))
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Name {
    /// Modules, types and functions, without type arguments and without anonymous parts. For a
    /// closure it is the path of the function around it.
    pub path: Vec<String>,
    pub kind: InstanceKind,
    /// Where in `path` the type of a Rust `impl` stands, if the symbol marks it.
    pub type_index: Option<usize>,
    pub self_type: Option<String>,
    pub trait_name: Option<String>,
    /// `path` if the `impl` is in its trait's module rather than its type's. Symbols do not say.
    pub trait_home: Option<Vec<String>>,
    /// C++ parameters and qualifiers, of the function that `path` ends in.
    pub signature: Option<String>,
    pub has_type_arguments: bool,
}

impl Name {
    pub fn of_symbol(symbol: &str) -> Name {
        Name::parse(&demangle(without_clone_suffix(symbol)))
    }

    pub fn parse(text: &str) -> Name {
        let thunk_target = thunk_target(text);
        let mut name = Name {
            path: Vec::new(),
            kind: InstanceKind::Function,
            type_index: None,
            self_type: None,
            trait_name: None,
            trait_home: None,
            signature: None,
            has_type_arguments: false,
        };
        let mut in_lambda = false;
        for segment in segments(thunk_target.unwrap_or(text)) {
            let is_call = starts_with_any(segment, &["operator", "__invoke", "_FUN"]);
            if std::mem::take(&mut in_lambda) && is_call {
                name.kind = InstanceKind::Closure;
            } else if starts_with_any(segment, &["{lambda", "'lambda", "<lambda", "$_", "{unnamed", "'unnamed"]) {
                in_lambda = true;
            } else {
                name.push(segment);
            }
        }
        if let (Some(home), Some(index)) = (&mut name.trait_home, name.type_index) {
            home.extend_from_slice(&name.path[index..]);
        }
        if thunk_target.is_some() || text.contains(".shim}}") || text.contains("{shim:") {
            name.kind = InstanceKind::Adapter;
        }
        name
    }

    pub fn last(&self) -> &str {
        self.path.last().map_or("", |last| last)
    }

    fn push(&mut self, segment: &str) {
        if segment.starts_with('{') {
            let markers = ["closure", "async", "coroutine", "gen"];
            if starts_with_any(segment.trim_start_matches('{'), &markers) {
                self.kind = InstanceKind::Closure;
            }
        } else if let Some(inner) = segment.strip_prefix('<') {
            let inner = inner.strip_suffix('>').unwrap_or(inner);
            match inner.strip_prefix("impl ") {
                Some(header) => match split_outside_brackets(header, " for ") {
                    Some((trait_name, self_type)) => self.push_impl(self_type, Some(trait_name)),
                    None => self.push_impl(header, None),
                },
                None if !self.path.is_empty() => self.has_type_arguments = true,
                None => match split_outside_brackets(inner, " as ") {
                    Some((self_type, trait_name)) => self.push_impl(self_type, Some(trait_name)),
                    None => self.push_impl(inner, None),
                },
            }
        } else if !matches!(segment, "" | "_" | "(anonymous namespace)") {
            let (head, rest) = split_head(segment);
            self.path.push(tidy_head(head));
            self.kind = InstanceKind::Function;
            self.has_type_arguments |= rest.contains('<') && !rest.starts_with('(');
            let parameters = outside_brackets(rest).find(|&at| rest[at..].starts_with('('));
            self.signature = parameters.map(|at| rest[at..].to_owned());
        }
    }

    fn push_impl(&mut self, self_type: &str, trait_name: Option<&str>) {
        let mut path = type_path(self_type);
        if self.path.is_empty() {
            self.path = path;
            self.trait_home = trait_name.map(type_path);
            if let Some(home) = &mut self.trait_home {
                home.pop();
            }
        } else {
            self.path.extend(path.pop());
            self.trait_home = None;
        }
        self.type_index = self.path.len().checked_sub(1);
        self.self_type = Some(self_type.to_owned());
        self.trait_name = trait_name.map(str::to_owned);
    }
}

/// The path of a Rust type or trait, without references and arguments.
pub fn type_path(mut text: &str) -> Vec<String> {
    let prefixes = ["&", "*const ", "*mut ", "mut ", "dyn "];
    while let Some(rest) = prefixes.iter().find_map(|prefix| text.strip_prefix(prefix)) {
        text = rest;
    }
    if !text.starts_with(is_word_character) {
        return vec![short_type(text)];
    }
    let text = split_outside_brackets(text, "+").map_or(text, |(first, _)| first.trim_end());
    let heads = segments(text).into_iter().map(|segment| split_head(segment).0);
    heads.filter(|&head| head != "_" && head.starts_with(is_word_character)).map(tidy_head).collect()
}

/// A Rust type without paths, lifetimes and spaces, in which source and symbol spell it alike.
pub(super) fn short_type(text: &str) -> String {
    let mut short = String::new();
    for piece in text.split_inclusive(|c: char| !is_word_character(c) && c != ':' && c != '\'') {
        if !piece.starts_with('\'') {
            short.push_str(piece.rsplit("::").next().unwrap_or(piece).trim());
        } else if piece.ends_with('>') {
            short.push('>');
        }
    }
    short.replace("<>", "")
}

/// Whether a name is that of a C++ conversion, whose type a typedef or a template can respell.
pub(super) fn is_conversion(name: &str) -> bool {
    name.strip_prefix("operator ")
        .is_some_and(|rest| !matches!(rest.trim_end_matches("[]"), "new" | "delete" | "co_await"))
}

pub(super) fn is_word_character(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// The offsets of the characters that no bracket encloses, opening brackets among them.
pub fn outside_brackets(text: &str) -> impl Iterator<Item = usize> {
    let mut depth = 0usize;
    text.char_indices().filter_map(move |(at, character)| {
        let is_outside = depth == 0;
        match character {
            '<' | '(' | '[' | '{' => depth += 1,
            // The arrow of a Rust function type, which the legacy mangling turns into `.>`.
            '>' if text[..at].ends_with(['-', '.']) && !text[..at].ends_with("..") => {}
            '>' | ')' | ']' | '}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        is_outside.then_some(at)
    })
}

fn split_outside_brackets<'a>(text: &'a str, separator: &str) -> Option<(&'a str, &'a str)> {
    let at = outside_brackets(text).find(|&at| text[at..].starts_with(separator))?;
    Some((&text[..at], &text[at + separator.len()..]))
}

/// Splits at `::`, and drops the return type that a C++ template's name starts with.
pub(super) fn segments(mut text: &str) -> Vec<&str> {
    let mut segments = Vec::new();
    let mut has_parameters = false;
    loop {
        let start = operator_length(text).unwrap_or(0);
        let mut separator = None;
        for at in outside_brackets(&text[start..]).map(|at| start + at) {
            let rest = &text[at..];
            has_parameters |= at > 0 && rest.starts_with('(') && !text.starts_with("decltype");
            if rest.starts_with("::") || (!has_parameters && rest.starts_with(' ')) {
                separator = Some(at);
                break;
            }
        }
        match separator.map(|at| text.split_at(at)) {
            Some((segment, rest)) if rest.starts_with("::") => {
                segments.push(segment);
                text = &rest[2..];
            }
            Some((_, rest)) => {
                segments.clear();
                text = &rest[1..];
            }
            None => {
                segments.push(text);
                return segments;
            }
        }
    }
}

/// The length of the C++ operator's name that starts the text, if one does.
fn operator_length(text: &str) -> Option<usize> {
    let rest = text.strip_prefix("operator")?;
    let symbol = rest.trim_start();
    let length = if symbol.starts_with(|c| is_word_character(c) || c == '"') {
        // A longer word, such as `operators`.
        if symbol.len() == rest.len() && !symbol.starts_with('"') {
            return None;
        }
        let parameters = outside_brackets(symbol).find(|&at| symbol[at..].starts_with('('));
        parameters.unwrap_or(symbol.len())
    } else if starts_with_any(symbol, &["()", "[]"]) {
        2
    } else {
        // `operator<<int>` is `operator<` with an argument.
        let longest = symbol.bytes().take_while(|byte| b"+-*/%^&|~!=<>,".contains(byte)).count();
        let ends_name =
            |&length: &usize| symbol.len() == length || symbol[length..].starts_with(['<', '(', '[', ' ', ':']);
        (1..=longest.min(3)).rev().find(ends_name)?
    };
    let end = text.len() - symbol.len() + length;
    Some(end + usize::from(text[end..].starts_with(" <")))
}

/// A segment's bare name, and its arguments, tags and parameters.
pub(super) fn split_head(segment: &str) -> (&str, &str) {
    let end = match operator_length(segment) {
        Some(length) => segment[..length].find("[abi:").unwrap_or(length),
        None if segment.starts_with(['(', '[']) => segment.len(),
        None => {
            let untagged = segment.split("[abi:").next().unwrap_or(segment);
            untagged.find(['<', '(', '{', '.']).unwrap_or(untagged.len())
        }
    };
    segment.split_at(end)
}

fn tidy_head(head: &str) -> String {
    match head.strip_prefix("operator ") {
        Some(symbol) if !symbol.starts_with(is_word_character) => {
            format!("operator{}", symbol.replace(' ', ""))
        }
        _ if head.starts_with(['(', '[']) => short_type(head),
        _ => head.trim_start_matches("r#").trim_end().to_owned(),
    }
}

fn thunk_target(text: &str) -> Option<&str> {
    let prefixes = ["non-virtual thunk to ", "virtual thunk to ", "covariant return thunk to "];
    prefixes.iter().find_map(|prefix| text.strip_prefix(prefix))
}

fn starts_with_any(text: &str, prefixes: &[&str]) -> bool {
    prefixes.iter().any(|prefix| text.starts_with(prefix))
}
