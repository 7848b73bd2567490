//! Makes one token of the inside of a block that needs no more preparing, such as the body of a function.
//!
//! Most tokens of a file stand in such blocks. To list them all for the later steps would take several times as long
//! as to scan them. So a block is folded as soon as it ends, if these hold:
//!
//! - Its braces are level with each other, and the brackets between them are paired. So it needs no repair.
//! - It cannot hold declarations. So no macro in it is hidden, and it is not cut open.
//!
//! In a text that needs no repair, it changes nothing but the time whether a block is folded. That matters, since an
//! [excerpt](super::Excerpt) may see other indentation than the whole text does.

use super::{Prepared, blank_around, brackets};
use crate::language::declarations::SCOPE_KEYWORDS;
use crate::language::tokens::{Kind, Token};

/// `closing` is a brace that starts a line, and is to be the next token. A block that opens before the token
/// `branch_start` is left alone, since its end may yet be dropped with that branch of a conditional.
pub(super) fn fold_before<'a>(closing: &Token, text: &'a str, prepared: &mut Prepared<'a>, branch_start: usize) {
    let Prepared { bytes, tokens, .. } = prepared;
    let Some(opening) = tokens.iter().rposition(|token| token.indent <= closing.indent) else { return };
    let inside = &tokens[opening + 1..];
    let &[first, .., last] = inside else { return };
    let is_level = tokens[opening].text == "{" && tokens[opening].indent == closing.indent;
    if !is_level || opening < branch_start || may_open_scope(&tokens[..opening]) || !brackets::are_paired(inside) {
        return;
    }

    let range = first.start..last.end();
    blank_around(inside, bytes, range.clone());
    tokens.truncate(opening + 1);
    tokens.push(Token { kind: Kind::Folded, text: &text[range], is_seam: false, ..first });
}

/// Whether a brace after these tokens may hold declarations. In doubt it may, which costs only time.
fn may_open_scope(before: &[Token]) -> bool {
    let start = before.iter().rposition(|token| matches!(token.text, ";" | "{" | "}")).map_or(0, |end| end + 1);
    let header = &before[start..];
    // With an unpaired bracket this is only a part of the header, as in `impl Zero for [u8; 4]`.
    header.iter().any(|token| SCOPE_KEYWORDS.contains(&token.text)) || !brackets::are_paired(header)
}
