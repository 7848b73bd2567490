//! Outlining Rust, C and C++. No other tool outlines broken text, so the places are checked, and that an edit
//! leaves no trace.

use crate::language::{Language, Outliner};

/// The input is outlined in each language, after its first half as if the rest had been pasted.
pub fn source(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    for language in [Language::Rust, Language::C, Language::Cpp] {
        let mut outliner = Outliner::new(language);
        for text in [&text[..text.floor_char_boundary(text.len() / 2)], &text] {
            let outline = outliner.outline(text);
            assert_eq!(outline, Outliner::new(language).outline(text));
            for function in outline.functions {
                let header = function.name_range.end..function.body_start;
                let closures = function.closures.iter().map(|closure| &closure.range);
                for range in closures.chain(&function.loops).chain([&function.range, &function.name_range, &header]) {
                    assert!(text.get(range.clone()).is_some(), "{range:?} is no part of the {language:?} text");
                }
            }
        }
    }
}
