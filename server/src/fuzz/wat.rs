//! Reading a text one function at a time, against `wast` and the validator on each whole module.

use std::sync::Arc;

use wast::lexer::Lexer;
use wast::parser::{self, ParseBuffer};
use wast::{Wast, WastDirective};

use super::{all_counts, check_presentable, has_errors, is_valid};
use crate::analysis::{WatFile, analyse_binary};
use crate::base::text::Text;
use crate::code::Counts;

pub fn wat(input: &[u8]) {
    let text = Text::decode(input);
    let file = WatFile::new(text.as_str());
    let analysis = file.analysis();
    check_presentable(analysis, &text);
    match counts_by_wast(text.as_str()) {
        Some(expected) => {
            assert!(!has_errors(analysis), "{:?}", analysis.problems);
            assert_eq!(all_counts(analysis), expected);
        }
        // We also read the folded `try`, and pass over annotations.
        None if ["try", "tuple.make", "(@", "\u{feff}"].iter().any(|lenient| text.as_str().contains(lenient)) => {}
        // `wast` refuses a `quote` with no fields, which the specification allows.
        None if text.as_str().contains("quote") && analysis.functions.is_empty() => {}
        None => assert!(has_errors(analysis) || analysis.modules == 0, "`wast` or the validator refuses it"),
    }
}

/// `None` if a module is malformed or invalid.
fn counts_by_wast(text: &str) -> Option<Vec<Option<Counts>>> {
    let mut lexer = Lexer::new(text);
    lexer.allow_confusing_unicode(true);
    let buffer = ParseBuffer::new_with_lexer(lexer).ok()?;
    let mut counts = Vec::new();
    for directive in parser::parse::<Wast>(&buffer).ok()?.directives {
        if let WastDirective::Module(mut module) | WastDirective::ModuleDefinition(mut module) = directive {
            let binary = module.encode().ok().filter(|binary| is_valid(binary))?;
            counts.extend(all_counts(&analyse_binary(&Arc::new(binary))));
        }
    }
    Some(counts)
}
