//! Finds the functions of one declaration, and remembers them under the digest of what it parsed.
//!
//! A declaration is parsed inside nothing but the scopes around it, and no tree is kept. So its functions depend on
//! those bytes alone, wherever in a file they stand.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use tree_sitter::Parser;

use super::Language;
use super::declarations::Enclosure;
use super::walk::{self, Found};
use crate::base::digest::Digest;

pub(super) struct DeclarationParser {
    language: Language,
    parser: Parser,
    known: FxHashMap<Digest, Arc<Found>>,
    /// How many may be known before those that are out of use are forgotten.
    capacity: usize,
    #[cfg(test)]
    pub parses: usize,
}

impl DeclarationParser {
    pub fn new(language: Language) -> Self {
        let mut parser = Parser::new();
        parser.set_language(&language.grammar().into()).expect("the linked grammars suit the linked parser");
        Self {
            language,
            parser,
            known: FxHashMap::default(),
            capacity: 0,
            #[cfg(test)]
            parses: 0,
        }
    }

    /// `code` is prepared. The places count from the start of the enclosure's opening.
    pub fn parse(&mut self, code: &[u8], enclosure: &Enclosure) -> Arc<Found> {
        let input = [&enclosure.opening, code, &enclosure.closing].concat();
        let found = self.known.entry(Digest::of(&input)).or_insert_with(|| {
            #[cfg(test)]
            {
                self.parses += 1;
            }
            let tree = self.parser.parse(&input, None).expect("a parser with a language returns a tree");
            Arc::new(walk::functions(&tree, &input, self.language))
        });
        Arc::clone(found)
    }

    /// Not after every edit: a comment that was just opened hides declarations that are about to come back.
    pub fn forget_unused(&mut self) {
        if self.known.len() > self.capacity {
            self.known.retain(|_, found| Arc::strong_count(found) > 1);
            self.capacity = self.capacity.max(2 * self.known.len());
        }
    }
}
