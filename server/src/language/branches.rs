//! The branches of the `#if` directives in a C or C++ text. Only the preprocessor knows which of them are taken.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::Language;
use super::tokens::{self, Kind, Token};

pub struct Branch {
    /// Between its directive and the next one of the same `#if`.
    pub range: Range<usize>,
    /// What must hold for it to be taken, such as `!defined(A) && B > 1`.
    pub condition: String,
}

/// An `#if` that has not ended yet.
struct OpenIf {
    /// The position of its latest branch.
    branch: usize,
    /// The opposites of its conditions so far.
    earlier_fail: Vec<String>,
}

/// In the order of their starts, and so outer ones first. An include guard is not among them.
pub fn branches_of(text: &str, language: Language) -> Vec<Branch> {
    let mut branches: Vec<Branch> = Vec::new();
    let mut open: Vec<OpenIf> = Vec::new();
    let tokens = tokens::scan_part(text, 0..text.len(), language);
    for token in tokens.iter().filter(|token| token.kind == Kind::Directive) {
        let (name, operand) = split_directive(token.text);
        let condition = match name.as_str() {
            "if" | "elif" => Some(operand),
            "ifdef" | "elifdef" => Some(format!("defined({operand})")),
            "ifndef" | "elifndef" => Some(format!("!defined({operand})")),
            "else" | "endif" => None,
            _ => continue,
        };
        let mut earlier_fail = Vec::new();
        if !name.starts_with("if") {
            let Some(ended) = open.pop() else { continue };
            branches[ended.branch].range.end = token.start;
            earlier_fail = ended.earlier_fail;
        }
        if name != "endif" {
            let all = Vec::from_iter(condition.iter().chain(&earlier_fail).map(String::as_str));
            branches.push(Branch { range: token.end()..text.len(), condition: conjunction(&all) });
            earlier_fail.extend(condition.as_deref().map(opposite));
            open.push(OpenIf { branch: branches.len() - 1, earlier_fail });
        }
    }
    if starts_with_include_guard(&tokens) {
        branches.remove(0);
    }
    branches
}

fn starts_with_include_guard(tokens: &[Token]) -> bool {
    let [first, second, ..] = tokens else { return false };
    if first.kind != Kind::Directive || second.kind != Kind::Directive {
        return false;
    }
    let (name, guard) = split_directive(first.text);
    let (_, definition) = split_directive(second.text);
    name == "ifndef" && definition.split(' ').next() == Some(&guard)
}

/// The condition that all of these hold.
pub fn conjunction(conditions: &[&str]) -> String {
    let mut parts = Vec::new();
    for &condition in conditions {
        let binds_less = conditions.len() > 1 && condition.contains("||");
        parts.push(if binds_less { format!("({condition})") } else { condition.to_owned() });
    }
    parts.join(" && ")
}

/// The directive's name, and the rest on one line and without comments.
pub(super) fn split_directive(directive: &str) -> (String, String) {
    static FILLER: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?s)/\*.*?\*/|//.*|\\\s").expect("a valid pattern"));
    let plain = FILLER.replace_all(&directive[1..], " ");
    let plain = plain.trim_start();
    let (name, rest) = plain.split_at(plain.find(|letter: char| !letter.is_ascii_alphabetic()).unwrap_or(plain.len()));
    (name.to_owned(), Vec::from_iter(rest.split_whitespace()).join(" "))
}

fn opposite(condition: &str) -> String {
    if condition.contains([' ', '&', '|', '<', '>', '=', '+', '-']) {
        return format!("!({condition})");
    }
    condition.strip_prefix('!').map_or_else(|| format!("!{condition}"), str::to_owned)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_branch_has_all_that_must_hold_for_it() {
        let text = "// A guard\n#ifndef G\n#define G 1\n# ifndef A /* why */\na\n#elif B || \\\n C // why\nb\n#else\nc\n#endif\n#endif";
        for text in [text.to_owned(), format!("\u{feff}{}", text.replace('\n', "\r\n"))] {
            let branches = branches_of(&text, Language::C);
            let found = branches.iter().map(|branch| (text[branch.range.clone()].trim(), branch.condition.as_str()));
            let expected = [("a", "!defined(A)"), ("b", "(B || C) && defined(A)"), ("c", "defined(A) && (!(B || C))")];
            assert_eq!(Vec::from_iter(found), expected);
        }
    }
}
