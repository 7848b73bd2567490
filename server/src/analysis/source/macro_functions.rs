//! Whether the macros of a Rust text may write functions, which its outline lacks. A wrong yes only costs a build.

use std::sync::LazyLock;

use regex::Regex;

use super::text::SourceText;
use crate::language::Language;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum MacroFunctions {
    None,
    Plain,
    /// At least one of them has a type parameter, or stands in an `impl` that has one.
    Generic,
}

impl MacroFunctions {
    /// Looks for a function's header after the start of a macro, both outside the functions of the outline.
    pub(super) fn of(source: &SourceText) -> Self {
        static MACRO: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^[ \t]*(?:macro_rules!|[\w:]+![ \t]*[({\[])"));
        static HEADER: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^[^/\n]*?\bfn\s+[$\[\w]"));
        static PARAMETER: LazyLock<Regex> =
            LazyLock::new(|| pattern(r"(?m)^[^/\n]*?\b(?:fn\s+[$\w]+|impl)\s*<\s*(?:'\w+\s*,\s*)*[$\w]"));
        if source.outline.language != Language::Rust {
            return Self::None;
        }
        let mut found = Self::None;
        for gap in gaps_between_functions(source) {
            let Some(start) = MACRO.find(gap) else { continue };
            let rest = &gap[start.end()..];
            if !HEADER.is_match(rest) {
                continue;
            }
            if PARAMETER.is_match(rest) {
                return Self::Generic;
            }
            found = Self::Plain;
        }
        found
    }
}

fn gaps_between_functions(source: &SourceText) -> Vec<&str> {
    let text = source.text.as_str();
    let mut gaps = Vec::new();
    let mut start = 0;
    for function in &source.functions {
        gaps.extend(text.get(start..function.range.start));
        start = start.max(function.range.end);
    }
    gaps.extend(text.get(start..));
    gaps
}

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("a valid pattern")
}
