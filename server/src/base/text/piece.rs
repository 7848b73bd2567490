//! A run of whole lines, with an index of them. Offsets and lines count from its own start.

use std::ops::Range;
use std::sync::Arc;

#[derive(Clone, Default)]
pub struct Piece {
    /// Where it stands in its text.
    pub start: usize,
    pub first_line: usize,
    content: Arc<String>,
    /// The start of every line but the first.
    line_starts: Arc<[usize]>,
}

impl Piece {
    pub fn new(content: String) -> Self {
        let bytes = content.as_bytes();
        let line_starts = memchr::memchr2_iter(b'\n', b'\r', bytes)
            .map(|found| found + 1)
            .filter(|&next| !(bytes[next - 1] == b'\r' && bytes.get(next) == Some(&b'\n')))
            .collect();
        Self { start: 0, first_line: 0, content: Arc::new(content), line_starts }
    }

    /// Pieces of `size` to twice that, where the lines allow. Each but the last ends in LF, which nothing that
    /// follows can turn into another line end.
    pub fn cut(mut content: &str, size: usize) -> Vec<Self> {
        let mut pieces = Vec::new();
        while content.len() >= 2 * size
            && let Some(found) = memchr::memchr(b'\n', &content.as_bytes()[size..content.len() - 1])
        {
            let piece;
            (piece, content) = content.split_at(size + found + 1);
            pieces.push(Self::new(piece.to_owned()));
        }
        pieces.push(Self::new(content.to_owned()));
        pieces
    }

    pub fn as_str(&self) -> &str {
        &self.content
    }

    pub fn end(&self) -> usize {
        self.start + self.content.len()
    }

    pub fn line_ends(&self) -> usize {
        self.line_starts.len()
    }

    pub fn line_of(&self, offset: usize) -> usize {
        self.line_starts.partition_point(|&start| start <= offset)
    }

    pub fn line_start(&self, line: usize) -> usize {
        line.checked_sub(1).map_or(0, |before| self.line_starts.get(before).copied().unwrap_or(self.content.len()))
    }

    pub fn line_range(&self, line: usize) -> Range<usize> {
        let start = self.line_start(line);
        start..start + self.content[start..self.line_start(line + 1)].trim_end_matches(['\r', '\n']).len()
    }
}
