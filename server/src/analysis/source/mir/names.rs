//! Finds and names a function that a macro wrote, from the text of that macro.
//!
//! A macro's text has no syntax tree, and MIR names an `impl` only by its place. So this looks at the few words around
//! a place, and never far.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use crate::base::paths::module_of;

use crate::analysis::attribution::{outside_brackets, type_path};
use crate::code::mir::PrintedFunction;

const MAX_HEADER_BYTES: usize = 2 << 10;
const MAX_BODY_BYTES: usize = 64 << 10;

pub fn last_part(name: &str) -> &str {
    name.rsplit("::").next().unwrap_or(name)
}

/// Where the `fn` stands, if `text` ends inside the header of a function that has this name or takes it from a macro's
/// variable.
pub fn keyword(text: &str, name: &str) -> Option<usize> {
    static KEYWORD: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?-u:\b)fn\s+(?:r#)?(\$|\[<|[^\s(<]+)"));
    let nearby = &text[text.ceil_char_boundary(text.len().saturating_sub(MAX_HEADER_BYTES))..];
    let header = nearby.rsplit(['{', '}']).next()?;
    let found = KEYWORD.captures_iter(header).last()?;
    ["$", "[<", name].contains(&&found[1]).then(|| text.len() - header.len() + found.get_match().start())
}

/// The partner of the brace that ends `text`.
pub fn opening_brace(text: &str) -> Option<usize> {
    let mut depth = 0usize;
    for (at, byte) in text.strip_suffix('}')?.bytes().enumerate().rev().take(MAX_BODY_BYTES) {
        match byte {
            b'{' if depth == 0 => return Some(at),
            b'{' => depth -= 1,
            b'}' => depth += 1,
            _ => {}
        }
    }
    None
}

/// As an outline would have it, such as `Parser::next`. The two texts start at its `impl` and at its `fn`.
pub fn of_generated(function: &PrintedFunction, file: &Path, of_impl: Option<&str>, of_fn: Option<&str>) -> String {
    let Some((_, in_impl)) = function.path.rsplit_once(">::") else {
        return within_file(function.path, file).replace("r#", "");
    };
    let written = of_impl.and_then(written_type);
    let type_name = match written.as_deref() {
        Some(written) if !written.contains('$') => Some(written),
        _ => function.receiver.or_else(|| returned_self(function, header(of_fn?), written.as_deref())),
    };
    let name = match type_name.and_then(|type_name| type_path(type_name).pop()) {
        Some(type_name) => format!("{type_name}::{in_impl}"),
        None => in_impl.to_owned(),
    };
    name.replace("r#", "")
}

/// The type of the `impl` that starts the text, or of the item that a `derive` there is for. It has no lifetimes.
fn written_type(text: &str) -> Option<String> {
    static IMPL: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(?:unsafe\s+)?impl(?-u:\b)"));
    static ITEM: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?m)^(?:[^/\n]*\s)?(?:struct|enum|union)\s+(?:r#)?([^\s(<{;]+)"));
    static NOISE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?s)'[[:word:]]+\s*|\swhere\s.*"));
    let Some(keyword) = IMPL.find(text) else {
        return Some(ITEM.captures(&text[..text.floor_char_boundary(MAX_HEADER_BYTES)])?[1].to_owned());
    };
    let rest = Vec::from_iter(header(&text[keyword.end()..]).split_whitespace()).join(" ");
    let after_parameters = if rest.starts_with('<') { outside_brackets(&rest).nth(1)? } else { 0 };
    let type_name = rest.rsplit_once(" for ").map_or(&rest[after_parameters..], |(_, type_name)| type_name);
    Some(NOISE.replace_all(type_name, "").trim().to_owned())
}

/// Its return type, if its header says that this is the type of its `impl`.
fn returned_self<'t>(function: &PrintedFunction<'t>, header: &str, written: Option<&str>) -> Option<&'t str> {
    let declared = header.rsplit_once("->")?.1.trim();
    let (_, returned) = function.signature.rsplit_once(") -> ")?;
    (declared == "Self" || Some(declared) == written).then_some(returned)
}

/// Up to the brace that opens a body.
fn header(text: &str) -> &str {
    text[..text.floor_char_boundary(MAX_HEADER_BYTES)].split('{').next().unwrap_or_default()
}

/// A path without the file's own module.
fn within_file<'p>(path: &'p str, file: &Path) -> &'p str {
    let module = format!("{}::", module_of(file));
    let inside = path.split_once(&format!("::{module}")).map(|(_, inside)| inside);
    inside.or(path.strip_prefix(&module)).unwrap_or(path)
}

/// The patterns avoid `\w`, whose Unicode tables take longer to compile than a small crate's MIR takes to read.
fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("a valid pattern")
}
