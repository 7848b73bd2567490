//! Keeps a syntax error inside its declaration.
//!
//! In recovering from an error, tree-sitter may pair braces wrongly, and so lose the rest of a
//! class or a file. The braces of a prepared text are known to be right. If the tree disagrees
//! with them, each declaration is parsed alone, inside nothing but the scopes around it.

use std::ops::Range;

use tree_sitter::{Parser, Point, Tree};

use super::Language;
use super::tokens::{self, Kind, Token};

/// A tree for each declaration with braces, in order. Nothing if the whole tree can be trusted.
pub(super) fn parse(parser: &mut Parser, whole: &Tree, prepared: &[u8], language: Language) -> Option<Vec<Tree>> {
    let root = whole.root_node();
    if !root.has_error() {
        return None;
    }
    let split = split(&tokens::scan(str::from_utf8(prepared).ok()?, language), language);
    let is_paired = |braces: &Range<usize>| {
        let node = root.descendant_for_byte_range(braces.start, braces.end);
        node.is_some_and(|node| {
            node.byte_range() == *braces && !node.is_error() && node.parent().is_some_and(|parent| !parent.is_error())
        })
    };
    if split.braces.iter().all(is_paired) {
        return None;
    }

    let line_ends: Vec<usize> = memchr::memchr_iter(b'\n', prepared).collect();
    let point = |offset: usize| {
        let row = line_ends.partition_point(|&end| end < offset);
        Point::new(row, offset - row.checked_sub(1).map_or(0, |row| line_ends[row] + 1))
    };
    let range = |bytes: &Range<usize>| tree_sitter::Range {
        start_byte: bytes.start,
        end_byte: bytes.end,
        start_point: point(bytes.start),
        end_point: point(bytes.end),
    };
    let trees = split.pieces.iter().filter_map(|piece| {
        parser.set_included_ranges(&piece.iter().map(range).collect::<Vec<_>>()).ok()?;
        parser.parse(prepared, None)
    });
    let trees = trees.collect();
    parser.set_included_ranges(&[]).expect("no ranges means the whole text");
    Some(trees)
}

/// Scopes nested deeper stay in one piece, since every piece repeats the scopes around it.
const DEEPEST_SCOPE: usize = 32;

#[derive(Default)]
struct Split {
    /// The openings of a declaration's scopes, the declaration, and their closings.
    pieces: Vec<Vec<Range<usize>>>,
    /// From `{` to `}`, of every scope and body.
    braces: Vec<Range<usize>>,
}

fn split(tokens: &[Token], language: Language) -> Split {
    let group_ends = tokens::group_ends(tokens);
    let text = |at: usize| tokens.get(at).map_or("", |token| token.text);
    let bytes = |range: Range<usize>| tokens[range.start].start..tokens[range.end - 1].end();
    let mut split = Split::default();
    let mut scopes: Vec<(Range<usize>, Range<usize>)> = Vec::new();
    // A K&R header has semicolons in it, and starts with the last declaration that had parameters.
    let (mut start, mut old_style_start) = (0, None);
    let mut at = 0;
    while at < tokens.len() {
        let mut next = at + 1;
        match text(at) {
            "(" | "[" => (next, old_style_start) = (group_ends[at], Some(start)),
            ";" => start = next,
            "}" => {
                scopes.pop();
                (start, old_style_start) = (next, None);
            }
            "{" => {
                let end = group_ends[at];
                split.braces.push(bytes(at..end));
                if scopes.len() < DEEPEST_SCOPE && opens_scope(&tokens[start..at], language) {
                    scopes.push((bytes(start..next), bytes(end - 1..end + usize::from(text(end) == ";"))));
                    (start, old_style_start) = (next, None);
                } else {
                    next = end;
                    // Otherwise these braces were a member's initialiser, or a handler follows.
                    if !matches!(text(end), "," | "{" | ">" | "catch") {
                        let first = old_style_start.filter(|_| start == at).unwrap_or(start);
                        let openings = scopes.iter().map(|(opening, _)| opening.clone());
                        let closings = scopes.iter().rev().map(|(_, closing)| closing.clone());
                        split.pieces.push(openings.chain([bytes(first..end)]).chain(closings).collect());
                        (start, old_style_start) = (end, None);
                    }
                }
            }
            _ => {}
        }
        at = next;
    }
    split
}

/// Whether the braces after this header hold declarations.
fn opens_scope(header: &[Token], language: Language) -> bool {
    if language == Language::Rust {
        let keyword = header.iter().find(|token| matches!(token.text, "fn" | "impl" | "mod" | "trait" | "!"));
        return keyword.is_some_and(|token| matches!(token.text, "impl" | "mod" | "trait"));
    }
    let is_keyword = |token: &Token| matches!(token.text, "class" | "struct" | "union" | "namespace");
    match (header, header.iter().rposition(is_keyword)) {
        ([.., keyword, linkage], _) if keyword.text == "extern" => linkage.kind == Kind::Literal,
        (_, Some(keyword)) => {
            let is_enum = keyword > 0 && header[keyword - 1].text == "enum";
            !is_enum && header[keyword..].iter().all(|token| !matches!(token.text, "(" | ")" | "="))
        }
        (_, None) => false,
    }
}
