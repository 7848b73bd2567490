//! Prepares a part of a text alone, and says what the rest of the text can tell of it.

use std::ops::Range;

use super::conditionals::Conditional;
use super::{Prepared, brackets};
use crate::language::Language;
use crate::language::tokens::{self, Kind};

/// The text from one seam to another. It is prepared as it is within the whole, if that needs no repair and keeps its
/// last token. Every offset counts from its start.
///
/// Two excerpts with the same effect can take each other's place, and the text around them is prepared alike:
///
/// - The scanner and the hiding of macros start afresh at a seam.
/// - An excerpt's brackets pair with each other, so the others keep their partners.
/// - From its first token of code on, its conditionals pair with each other too. So all its code lies in one branch of
///   the conditionals around it, and those ask no more of it than is in [`Effect`].
pub(in crate::language) struct Excerpt<'a> {
    pub prepared: Prepared<'a>,
    pub effect: Effect<'a>,
}

#[derive(PartialEq)]
pub(in crate::language) struct Effect<'a> {
    /// Those before its code, which may pair with any others.
    leading_conditionals: Vec<Conditional>,
    opens_brace: bool,
    last_token: &'a str,
}

impl<'a> Excerpt<'a> {
    /// `range` starts at a seam. `None` if it does not end at one, or if something in it is unpaired.
    pub fn new(text: &'a str, range: Range<usize>, language: Language) -> Option<Self> {
        let scanned = tokens::scan_part(text, range.clone(), language);
        let last = scanned.last().filter(|last| last.end() == range.len() && last.is_seam)?;
        let (leading, code) = scanned.split_at(scanned.iter().position(|token| token.kind != Kind::Directive)?);
        if !Conditional::are_paired(code) {
            return None;
        }
        let effect = Effect {
            leading_conditionals: leading.iter().filter_map(Conditional::of).collect(),
            opens_brace: code.iter().any(|token| token.text == "{"),
            last_token: last.text,
        };

        let mut prepared = Prepared::code_only(&text[range], code.iter().copied());
        if !brackets::are_paired(&prepared.tokens) {
            return None;
        }
        prepared.hide_macros(language);
        Some(Self { prepared, effect })
    }
}
