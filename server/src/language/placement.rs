//! Moves what was found in one declaration to its place in the whole text.

use std::ops::Range;

use super::walk::Found;
use super::{Outline, SourceFunction};

/// Where a declaration that was parsed alone stands in the text.
pub(super) struct Placement<'a> {
    /// As the user wrote it.
    pub text: &'a str,
    pub code: Range<usize>,
    /// How many bytes stood before the code when it was parsed.
    pub opening: usize,
}

impl Placement<'_> {
    pub fn add_to(&self, outline: &mut Outline, found: &Found) {
        for function in &found.functions {
            // In recovering from an error, the parser can take the header of a scope for that of a function.
            if function.name_range.start >= self.opening {
                outline.functions.push(self.function(function));
            }
        }
        if outline.too_deep.is_none() {
            outline.too_deep = found.too_deep.map(|name| self.offset(name));
        }
    }

    fn function(&self, found: &SourceFunction) -> SourceFunction {
        let mut function = found.clone();
        function.name_range = self.range(&found.name_range);
        function.range = self.range(&found.range);
        function.body_start = self.offset(found.body_start);
        function.shares_line = shares_line(self.text.as_bytes(), &function.range, function.name_range.start);
        for closure in &mut function.closures {
            closure.range = self.range(&closure.range);
        }
        for range in &mut function.loops {
            *range = self.range(range);
        }
        function
    }

    fn range(&self, parsed: &Range<usize>) -> Range<usize> {
        self.offset(parsed.start)..self.offset(parsed.end)
    }

    /// A supplied bracket can lie past the text or over a character of a comment.
    fn offset(&self, parsed: usize) -> usize {
        let in_code = parsed.saturating_sub(self.opening).min(self.code.len());
        self.text.floor_char_boundary(self.code.start + in_code)
    }
}

fn shares_line(text: &[u8], range: &Range<usize>, name: usize) -> bool {
    let is_one_line = |part: &[u8]| memchr::memchr2(b'\n', b'\r', part).is_none();
    let is_padding = |byte: &&u8| matches!(byte, b' ' | b'\t') || !byte.is_ascii();
    // Bare words before a definition are its own macros, such as `EXPORT`.
    let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    let before = text[..range.start].iter().rfind(|byte| !is_padding(byte) && !is_word(byte));
    let after = &text[range.end..];
    let after = &after[after.iter().take_while(is_padding).count()..];
    let has_before = before.is_some_and(|byte| !matches!(byte, b'\n' | b'\r'));
    let has_after = !matches!(after, [] | [b'\n' | b'\r', ..] | [b'/', b'/', ..]);
    (has_before && is_one_line(&text[range.start..name])) || (has_after && is_one_line(&text[name..range.end]))
}
