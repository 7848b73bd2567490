//! Text with an index of its lines, and the account of how it has changed.

use std::ops::Range;

/// Lines end in LF, CRLF or CR, as in the protocol.
#[derive(Clone, Default)]
pub struct Text {
    content: String,
    /// The start of every line but the first.
    line_starts: Vec<usize>,
}

/// One range that was replaced, in byte offsets. All text outside it is as it was.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Change {
    pub start: usize,
    pub old_end: usize,
    pub new_end: usize,
}

impl Text {
    pub fn new(content: String) -> Self {
        let line_starts = line_starts(&content, 0..content.len()).collect();
        Self { content, line_starts }
    }

    /// A file's bytes, read as its byte-order mark says, or else as UTF-8.
    pub fn decode(bytes: &[u8]) -> Self {
        Self::new(encoding_rs::UTF_8.decode(bytes).0.into_owned())
    }

    /// Some editors keep a file's byte-order mark in their buffer, and [`Self::decode`] does not.
    pub fn without_mark(text: &str) -> &str {
        text.strip_prefix('\u{feff}').unwrap_or(text)
    }

    pub fn as_str(&self) -> &str {
        &self.content
    }

    /// Counted from 0.
    pub fn line_of(&self, offset: usize) -> usize {
        self.line_starts.partition_point(|&start| start <= offset)
    }

    /// Without its line end. A line past the last is empty, at the end of the text.
    pub fn line_range(&self, line: usize) -> Range<usize> {
        let start_after = |line: usize| self.line_starts.get(line).copied().unwrap_or(self.content.len());
        let start = line.checked_sub(1).map_or(0, start_after);
        start..start + self.content[start..start_after(line)].trim_end_matches(['\r', '\n']).len()
    }

    /// Both counted from 1, the column in characters.
    pub fn line_and_column(&self, offset: usize) -> (usize, usize) {
        let line = self.line_of(offset);
        (line + 1, self.content[self.line_range(line).start..offset].chars().count() + 1)
    }

    /// The change leaves out what `new` repeats at either end, so a whole new text costs no more than its difference.
    pub fn replace(&mut self, range: Range<usize>, new: &str) -> Change {
        let within = Change::between(&self.content[range.clone()], new);
        let [start, old_end, new_end] = [within.start, within.old_end, within.new_end].map(|at| range.start + at);
        let change = Change { start, old_end, new_end };
        self.content.replace_range(start..old_end, &new[within.start..within.new_end]);

        // The byte before the change may be a CR that gains or loses its LF.
        let first = self.line_starts.partition_point(|&start| start < change.start);
        let last = self.line_starts.partition_point(|&start| start <= change.old_end);
        self.line_starts[last..].iter_mut().for_each(|start| *start = change.shift(*start));
        self.line_starts
            .splice(first..last, line_starts(&self.content, change.start.saturating_sub(1)..change.new_end));
        change
    }
}

impl Change {
    /// The smallest change that turns one text into the other.
    pub fn between(old: &str, new: &str) -> Self {
        let start = new.floor_char_boundary(old.bytes().zip(new.bytes()).take_while(|(a, b)| a == b).count());
        let common = old[start..].bytes().rev().zip(new[start..].bytes().rev()).take_while(|(a, b)| a == b).count();
        let new_end = new.ceil_char_boundary(new.len() - common);
        Self { start, old_end: old.len() - (new.len() - new_end), new_end }
    }

    /// This change followed by another, as one.
    pub fn then(self, next: Self) -> Self {
        let end_between = self.new_end.max(next.old_end);
        Self {
            start: self.start.min(next.start),
            old_end: self.old_end + (end_between - self.new_end),
            new_end: next.shift(end_between),
        }
    }

    /// Where an offset at or after the old end is now.
    pub fn shift(self, offset: usize) -> usize {
        offset - self.old_end + self.new_end
    }

    /// Where a range is now, if its text is untouched.
    pub fn carry(self, range: &Range<usize>) -> Option<Range<usize>> {
        if range.end <= self.start {
            Some(range.clone())
        } else {
            (range.start >= self.old_end).then(|| self.shift(range.start)..self.shift(range.end))
        }
    }

    /// Where an offset is now. One that was replaced goes to the start of the change.
    pub fn follow(self, offset: usize) -> usize {
        if offset >= self.old_end { self.shift(offset) } else { offset.min(self.start) }
    }
}

/// The starts of the lines that follow the line ends in a range.
fn line_starts(text: &str, range: Range<usize>) -> impl Iterator<Item = usize> {
    let bytes = text.as_bytes();
    memchr::memchr2_iter(b'\n', b'\r', &bytes[range.clone()])
        .map(move |found| range.start + found + 1)
        .filter(move |&next| !(bytes[next - 1] == b'\r' && bytes.get(next) == Some(&b'\n')))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::generated;

    #[test]
    fn every_line_end_counts_once() {
        let text = Text::new("a\nb\r\nc\rd".to_owned());
        let lines: Vec<_> = (0..5).map(|line| &text.as_str()[text.line_range(line)]).collect();
        assert_eq!(lines, ["a", "b", "c", "d", ""]);
    }

    proptest! {
        #![proptest_config(generated::seeded(500))]

        #[test]
        fn edits_keep_the_index_and_the_account_true(
            original in "[aéè\r\n]{0,12}",
            edits in prop::collection::vec((0..30usize, 0..6usize, "[aéè\r\n]{0,4}"), 1..5),
        ) {
            let mut text = Text::new(original.clone());
            let mut expected = original.clone();
            let mut total: Option<Change> = None;
            for (start, length, new) in edits {
                let range = expected.floor_char_boundary(start)..expected.floor_char_boundary(start + length);
                expected.replace_range(range.clone(), &new);
                let change = text.replace(range, &new);
                total = Some(total.map_or(change, |total| total.then(change)));
            }
            let total = total.unwrap();
            prop_assert_eq!(text.as_str(), &expected);
            prop_assert_eq!(&text.line_starts, &Text::new(expected.clone()).line_starts);
            prop_assert_eq!(&original[..total.start], &expected[..total.start]);
            prop_assert_eq!(&original[total.old_end..], &expected[total.new_end..]);
        }
    }
}
