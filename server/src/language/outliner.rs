//! Outlines successive versions of one text, at the cost of the declarations that have changed.
//!
//! An outline is made in three steps: the text is prepared, it is cut into declarations, and each of those is parsed
//! alone. The last step is by far the dearest, and the parser repeats it only for bytes that it does not know.
//!
//! The first two are repeated only for the declarations that a change touches, if that gives what the whole text would:
//!
//! - Those declarations lie between two seams, and in one scope. So all that they inherit is their enclosure.
//! - Their old text and their new one have the same [effect](super::prepare::Excerpt) on the text around them. So that
//!   is prepared as it was.
//! - Their new text does not continue the declaration before it, and ends with a complete one. So the other cuts stay.
//! - No bracket had to be repaired, since a repair weighs the indentation of the whole text.
//!
//! Otherwise, as after an unpaired bracket or `#if`, the whole text is prepared and cut again. Either way the outline
//! depends on the text alone, and not on the edits that led to it.

use std::ops::Range;
use std::sync::Arc;

use super::declarations::{self, Declaration};
use super::lines::LineStarts;
use super::parser::DeclarationParser;
use super::placement::Placement;
use super::prepare::{self, Excerpt};
use super::walk::Found;
use super::{Language, Outline};
use crate::base::text::Change;

pub struct Outliner {
    language: Language,
    parser: DeclarationParser,
    /// The last one that was outlined. The other fields describe it.
    text: String,
    line_starts: LineStarts,
    /// In the order of the text.
    declarations: Vec<ParsedDeclaration>,
    was_repaired: bool,
    #[cfg(test)]
    whole_passes: usize,
}

struct ParsedDeclaration {
    declaration: Declaration,
    /// `None` if it has no code to parse.
    found: Option<Arc<Found>>,
}

/// What is to take the place of some declarations.
struct Replacement {
    positions: Range<usize>,
    declarations: Vec<ParsedDeclaration>,
}

impl Outliner {
    pub fn new(language: Language) -> Outliner {
        Outliner {
            language,
            parser: DeclarationParser::new(language),
            text: String::new(),
            line_starts: LineStarts::default(),
            declarations: Vec::new(),
            was_repaired: false,
            #[cfg(test)]
            whole_passes: 0,
        }
    }

    /// Outlines the current text. It finds the change by comparing with the last call's.
    pub fn outline(&mut self, text: &str) -> Outline {
        #[cfg(test)]
        assert!(!text.contains(super::TRIPWIRE), "on purpose");
        if text != self.text {
            let change = Change::between(&self.text, text);
            match self.read_excerpt(text, change) {
                Some(replacement) => self.replace(replacement, change),
                None => self.read_whole(text),
            }
            self.parser.forget_unused();
            self.line_starts.update(text, change, self.language);
            self.text.replace_range(change.start..change.old_end, &text[change.start..change.new_end]);
        }
        self.assemble()
    }

    fn read_whole(&mut self, text: &str) {
        #[cfg(test)]
        {
            self.whole_passes += 1;
        }
        let prepared = prepare::whole(text, self.language);
        let declarations = declarations::split(&prepared.tokens, &prepared.bytes, &Arc::default(), self.language);
        self.declarations = self.parse(declarations, &prepared.bytes);
        self.was_repaired = prepared.was_repaired;
    }

    /// Reads only the declarations that the change touches. `None` if it may bear on others.
    fn read_excerpt(&mut self, text: &str, change: Change) -> Option<Replacement> {
        let position_at = |offset| self.declarations.partition_point(|known| known.declaration.extent.end <= offset);
        let positions = position_at(change.start)..position_at(change.old_end) + 1;
        let first = &self.declarations.get(positions.start)?.declaration;
        let last = &self.declarations.get(positions.end - 1)?.declaration;
        let is_separable = first.is_separable && last.is_separable && Arc::ptr_eq(&first.enclosure, &last.enclosure);
        if self.was_repaired || !is_separable || change.start < first.extent.start {
            return None;
        }

        let start = first.extent.start;
        let old = Excerpt::new(&self.text, start..last.extent.end, self.language)?;
        let Excerpt { prepared, effect } = Excerpt::new(text, start..change.shift(last.extent.end), self.language)?;
        if effect != old.effect || declarations::continues(prepared.tokens.first()?) {
            return None;
        }
        let declarations = declarations::split(&prepared.tokens, &prepared.bytes, &first.enclosure, self.language);
        let new_last = declarations.last()?;
        if !new_last.is_separable || new_last.extent.end != prepared.bytes.len() {
            return None;
        }

        let mut declarations = self.parse(declarations, &prepared.bytes);
        shift(&mut declarations, Change::prefix(start));
        Some(Replacement { positions, declarations })
    }

    fn replace(&mut self, Replacement { positions, declarations }: Replacement, change: Change) {
        shift(&mut self.declarations[positions.end..], change);
        self.declarations.splice(positions, declarations);
    }

    fn parse(&mut self, declarations: Vec<Declaration>, prepared: &[u8]) -> Vec<ParsedDeclaration> {
        let mut parsed = Vec::with_capacity(declarations.len());
        for declaration in declarations {
            let found = declaration.code.clone().map(|code| self.parser.parse(&prepared[code], &declaration.enclosure));
            parsed.push(ParsedDeclaration { declaration, found });
        }
        parsed
    }

    fn assemble(&self) -> Outline {
        let line_starts = self.line_starts.clone();
        let mut outline = Outline { language: self.language, functions: Vec::new(), too_deep: None, line_starts };
        for ParsedDeclaration { declaration, found } in &self.declarations {
            if let (Some(code), Some(found)) = (declaration.code.clone(), found) {
                let opening = declaration.enclosure.opening.len();
                Placement { text: &self.text, code, opening }.add_to(&mut outline, found);
            }
        }
        outline
    }
}

/// Follows a change that lies before the declarations.
fn shift(declarations: &mut [ParsedDeclaration], change: Change) {
    for ParsedDeclaration { declaration, .. } in declarations {
        declaration.extent = change.shift_range(&declaration.extent);
        declaration.code = declaration.code.as_ref().map(|code| change.shift_range(code));
    }
}

#[cfg(test)]
mod tests;
