//! Where the lines of a source text start, as its compiler counts them.

use std::ops::Range;

use super::Language;
use crate::base::text::Change;

/// The start of every line but the first.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct LineStarts(Vec<usize>);

impl LineStarts {
    /// Follows a change that has led to `text`.
    pub fn update(&mut self, text: &str, change: Change, language: Language) {
        // Whether a carriage return ends a line depends on the byte after it.
        let from = change.start.saturating_sub(1);
        let first = self.0.partition_point(|&start| start <= from);
        let after = self.0.partition_point(|&start| start <= change.old_end);
        for start in &mut self.0[after..] {
            *start = change.shift(*start);
        }
        self.0.splice(first..after, starts_after_ends_in(text.as_bytes(), from..change.new_end, language));
    }

    /// Counted from 1.
    pub fn line_of(&self, offset: usize) -> u32 {
        self.0.partition_point(|&start| start <= offset) as u32 + 1
    }

    pub fn start_of(&self, line: u32) -> Option<usize> {
        match line {
            0 => None,
            1 => Some(0),
            _ => self.0.get(line as usize - 2).copied(),
        }
    }
}

/// A lone carriage return ends a line for clang but not for rustc.
fn starts_after_ends_in(text: &[u8], range: Range<usize>, language: Language) -> Vec<usize> {
    let mut starts = Vec::new();
    for found in memchr::memchr2_iter(b'\n', b'\r', &text[range.clone()]) {
        let at = range.start + found;
        if text[at] == b'\n' || (language != Language::Rust && text.get(at + 1) != Some(&b'\n')) {
            starts.push(at + 1);
        }
    }
    starts
}
