//! A text put together from a source and additions, with the way back to the source's offsets.

use std::ops::Range;

use super::Fault;

pub struct Patched {
    pub text: String,
    /// For each replacement, its range in `text` and the range of the source that it stands for.
    replacements: Vec<(Range<usize>, Range<usize>)>,
}

impl Patched {
    /// The ranges must not overlap.
    pub fn new(source: &str, mut edits: Vec<(Range<usize>, String)>) -> Self {
        edits.sort_by_key(|(range, _)| range.start);
        let mut patched = Self { text: String::new(), replacements: Vec::new() };
        let mut copied = 0;
        for (range, replacement) in edits {
            patched.text.push_str(&source[copied..range.start]);
            let start = patched.text.len();
            patched.text.push_str(&replacement);
            copied = range.end;
            patched.replacements.push((start..patched.text.len(), range));
        }
        patched.text.push_str(&source[copied..]);
        patched
    }

    pub fn to_source(&self, fault: Fault) -> Fault {
        Fault { offset: self.source_offset(fault.offset), ..fault }
    }

    /// An offset inside a replacement goes to the start of what was replaced.
    pub fn source_offset(&self, offset: usize) -> usize {
        let before = self.replacements.partition_point(|(new, _)| new.start <= offset);
        match before.checked_sub(1).map(|last| &self.replacements[last]) {
            None => offset,
            Some((new, old)) if offset < new.end => old.start,
            Some((new, old)) => old.end + (offset - new.end),
        }
    }
}
