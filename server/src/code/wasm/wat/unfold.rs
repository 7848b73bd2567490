//! Rewrites the folded legacy `try` that wabt and Binaryen print, and Binaryen's `tuple.make`. `wast` reads neither.
//!
//! A folded instruction is emitted after all that it holds, and may hold flat ones. So
//! `(try (do A) (catch_all B))` becomes `(end try A catch_all B)`, which is still one folded
//! instruction and may stand wherever the original did.

use std::ops::Range;

use super::tokens::{Kind, Tokens};

enum Group {
    /// With the index of the edit that its keyword gets.
    Try(usize),
    /// `(do ...)`, a catch clause or a tuple, which loses its parentheses.
    Arm,
    Other,
}

/// The edits for the text in a range. There are none unless it has such a `try` or tuple.
pub fn unfold_legacy_try(text: &str, range: Range<usize>) -> Vec<(Range<usize>, String)> {
    let mut edits = Vec::new();
    if !["try", "tuple.make"].iter().any(|keyword| text[range.clone()].contains(keyword)) {
        return edits;
    }
    let mut groups = Vec::new();
    let mut tokens = Tokens::new(&text[..range.end], range.start);
    while let Some(token) = tokens.next() {
        if token.kind == Kind::Close && matches!(groups.pop(), Some(Group::Arm)) {
            edits.push((token.range(), " ".to_owned()));
        }
        if token.kind != Kind::Open {
            continue;
        }
        let keyword = tokens.eat(Kind::Keyword).unwrap_or(token);
        match (keyword.text, groups.last()) {
            ("try", _) => {
                groups.push(Group::Try(edits.len()));
                edits.push((keyword.range(), "end try".to_owned()));
            }
            ("do", Some(Group::Try(_))) => {
                groups.push(Group::Arm);
                edits.push((token.start..keyword.end(), " ".to_owned()));
            }
            ("catch" | "catch_all", Some(Group::Try(_))) => {
                groups.push(Group::Arm);
                edits.push((token.range(), " ".to_owned()));
            }
            ("delegate", Some(&Group::Try(edit))) if tokens.leave_group() => {
                edits[edit].1 = format!("{} try", &text[keyword.start..tokens.offset() - 1]);
                edits.push((token.start..tokens.offset(), " ".to_owned()));
            }
            // Its values are on the stack one by one, and it has no code of its own.
            ("tuple.make", _) if let Some(arity) = tokens.eat(Kind::Other) => {
                groups.push(Group::Arm);
                edits.push((token.start..arity.end(), " ".to_owned()));
            }
            // Binaryen's stand-in for the payload, which is on the stack already.
            ("pop", _) if tokens.leave_group() => edits.push((token.start..tokens.offset(), " ".to_owned())),
            _ => groups.push(Group::Other),
        }
    }
    edits
}
