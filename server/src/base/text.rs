//! Text with an index of its lines, and the account of how it has changed.

mod piece;

use std::borrow::Cow;
use std::ops::Range;
use std::sync::OnceLock;

use piece::Piece;

/// What an edit copies and indexes again. Tests use a size that their texts exceed.
const PIECE_BYTES: usize = if cfg!(any(test, fuzzing)) { 2 } else { 8 << 10 };

/// Texts are compared so many bytes at once, which is many times as fast as one by one.
const BLOCK_BYTES: usize = if cfg!(any(test, fuzzing)) { 3 } else { 1 << 10 };

/// Lines end in LF, CRLF or CR, as in the protocol.
///
/// It is one piece until it is edited, and from then on many small ones, so that an edit does not move the rest.
/// A clone shares the pieces.
pub struct Text {
    /// At least one.
    pieces: Vec<Piece>,
    joined: OnceLock<String>,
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
        Self { pieces: vec![Piece::new(content)], joined: OnceLock::new() }
    }

    /// A file's bytes, read as its byte-order mark says, or else as UTF-8.
    pub fn decode(bytes: &[u8]) -> Self {
        Self::new(encoding_rs::UTF_8.decode(bytes).0.into_owned())
    }

    /// Some editors keep a file's byte-order mark in their buffer, and [`Self::decode`] does not.
    pub fn without_mark(text: &str) -> &str {
        text.strip_prefix('\u{feff}').unwrap_or(text)
    }

    /// The first call after an edit copies the whole text.
    pub fn as_str(&self) -> &str {
        match &self.pieces[..] {
            [only] => only.as_str(),
            _ => self.joined.get_or_init(|| self.slice(0..self.end()).into_owned()),
        }
    }

    /// The offset of its end.
    pub fn end(&self) -> usize {
        self.pieces[self.pieces.len() - 1].end()
    }

    /// A part of one line is never copied.
    pub fn slice(&self, range: Range<usize>) -> Cow<'_, str> {
        match &self.pieces[self.piece_at(range.start)..=self.piece_at(range.end)] {
            [only] => only.as_str()[range.start - only.start..range.end - only.start].into(),
            pieces => {
                let mut joined = String::with_capacity(range.len());
                joined.extend(pieces.iter().map(|piece| {
                    &piece.as_str()[range.start.saturating_sub(piece.start)..range.end.min(piece.end()) - piece.start]
                }));
                joined.into()
            }
        }
    }

    /// Counted from 0.
    pub fn line_of(&self, offset: usize) -> usize {
        let piece = &self.pieces[self.piece_at(offset)];
        piece.first_line + piece.line_of(offset - piece.start)
    }

    /// Without its line end. A line past the last is empty, at the end of the text.
    pub fn line_range(&self, line: usize) -> Range<usize> {
        let piece = &self.pieces[self.pieces.partition_point(|piece| piece.first_line <= line) - 1];
        let within = piece.line_range(line - piece.first_line);
        piece.start + within.start..piece.start + within.end
    }

    /// The line of an offset, and what stands before it there.
    pub fn line_up_to(&self, offset: usize) -> (usize, &str) {
        let piece = &self.pieces[self.piece_at(offset)];
        let line = piece.line_of(offset - piece.start);
        (piece.first_line + line, &piece.as_str()[piece.line_start(line)..offset - piece.start])
    }

    /// Both counted from 1, the column in characters.
    pub fn line_and_column(&self, offset: usize) -> (usize, usize) {
        let (line, before) = self.line_up_to(offset);
        (line + 1, before.chars().count() + 1)
    }

    /// The change leaves out what `new` repeats at either end, so a whole new text costs no more than its difference.
    pub fn replace(&mut self, range: Range<usize>, new: &str) -> Change {
        let within = Change::between(&self.slice(range.clone()), new);
        let [start, old_end, new_end] = [within.start, within.old_end, within.new_end].map(|at| range.start + at);
        let (first, last) = (self.piece_at(start), self.piece_at(old_end));
        let (head, tail) = (&self.pieces[first], &self.pieces[last]);
        let (mut offset, mut line) = (head.start, head.first_line);
        let content = [
            &head.as_str()[..start - head.start],
            &new[within.start..within.new_end],
            &tail.as_str()[old_end - tail.start..],
        ];
        self.pieces.splice(first..=last, Piece::cut(&content.concat(), PIECE_BYTES));
        for piece in &mut self.pieces[first..] {
            (piece.start, piece.first_line) = (offset, line);
            (offset, line) = (piece.end(), line + piece.line_ends());
        }
        self.joined.take();
        Change { start, old_end, new_end }
    }

    fn piece_at(&self, offset: usize) -> usize {
        self.pieces.partition_point(|piece| piece.start <= offset) - 1
    }
}

/// A text is cloned to be edited, which would throw its joined form away.
impl Clone for Text {
    fn clone(&self) -> Self {
        Self { pieces: self.pieces.clone(), joined: OnceLock::new() }
    }
}

impl Default for Text {
    fn default() -> Self {
        Self::new(String::new())
    }
}

impl Change {
    /// So many bytes put before a text, which turns the offsets in an excerpt into those of the whole.
    pub fn prefix(length: usize) -> Self {
        Self { start: 0, old_end: 0, new_end: length }
    }

    /// The smallest change of whole characters that turns one text into the other.
    pub fn between(old: &str, new: &str) -> Self {
        let start = new.floor_char_boundary(common_prefix(old.as_bytes(), new.as_bytes()));
        let suffix = common_suffix(&old.as_bytes()[start..], &new.as_bytes()[start..]);
        let new_end = new.ceil_char_boundary(new.len() - suffix);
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

    /// Where a range at or after the old end is now.
    pub fn shift_range(self, range: &Range<usize>) -> Range<usize> {
        self.shift(range.start)..self.shift(range.end)
    }

    /// Where a range is now, if its text is untouched.
    pub fn carry(self, range: &Range<usize>) -> Option<Range<usize>> {
        if range.end <= self.start {
            Some(range.clone())
        } else {
            (range.start >= self.old_end).then(|| self.shift_range(range))
        }
    }

    /// Where an offset is now. One that was replaced goes to the start of the change.
    pub fn follow(self, offset: usize) -> usize {
        if offset >= self.old_end { self.shift(offset) } else { offset.min(self.start) }
    }
}

fn common_prefix(old: &[u8], new: &[u8]) -> usize {
    let blocks = old.chunks_exact(BLOCK_BYTES).zip(new.chunks_exact(BLOCK_BYTES));
    let length = BLOCK_BYTES * blocks.take_while(|(a, b)| a == b).count();
    length + old[length..].iter().zip(&new[length..]).take_while(|(a, b)| a == b).count()
}

fn common_suffix(old: &[u8], new: &[u8]) -> usize {
    let blocks = old.rchunks_exact(BLOCK_BYTES).zip(new.rchunks_exact(BLOCK_BYTES));
    let length = BLOCK_BYTES * blocks.take_while(|(a, b)| a == b).count();
    let (old, new) = (&old[..old.len() - length], &new[..new.len() - length]);
    length + old.iter().rev().zip(new.iter().rev()).take_while(|(a, b)| a == b).count()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::base::seeded::seeded;

    #[test]
    fn every_line_end_counts_once() {
        let text = Text::new("a\nb\r\nc\rd".to_owned());
        let lines: Vec<_> = (0..5).map(|line| &text.as_str()[text.line_range(line)]).collect();
        assert_eq!(lines, ["a", "b", "c", "d", ""]);
    }

    proptest! {
        #![proptest_config(seeded(500))]

        #[test]
        fn edits_keep_the_index_and_the_account_true(
            original in "[aéè\r\n]{0,20}",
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
            let fresh = Text::new(expected.clone());
            for at in 0..expected.len() + 3 {
                let offset = expected.floor_char_boundary(at);
                prop_assert_eq!(text.line_range(at), fresh.line_range(at));
                prop_assert_eq!((text.line_of(offset), text.line_up_to(offset)), (fresh.line_of(offset), fresh.line_up_to(offset)));
                let end = expected.floor_char_boundary(at + 5);
                prop_assert_eq!(text.slice(offset..end), &expected[offset..end]);
            }
            prop_assert_eq!(&original[..total.start], &expected[..total.start]);
            prop_assert_eq!(&original[total.old_end..], &expected[total.new_end..]);
        }
    }
}
