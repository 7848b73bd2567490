//! Finds the functions of a file that stand on a line, without looking at the others.

use std::ops::RangeInclusive;

/// Functions by their first line. They may nest and may share lines.
#[derive(Default)]
pub(super) struct LineIndex(Vec<Span>);

struct Span {
    /// Its position in the file's outline.
    function: usize,
    lines: RangeInclusive<u32>,
    /// The highest last line of this span and all before it. Unlike the last lines, these ascend.
    reach: u32,
}

impl LineIndex {
    /// Functions must come in the order of their first lines.
    pub fn push(&mut self, function: usize, lines: RangeInclusive<u32>) {
        let reach = self.0.last().map_or(0, |span| span.reach).max(*lines.end());
        self.0.push(Span { function, lines, reach });
    }

    pub fn all(&self) -> impl Iterator<Item = usize> {
        self.0.iter().map(|span| span.function)
    }

    /// The functions that have the line among theirs.
    pub fn around(&self, line: u32) -> impl Iterator<Item = usize> {
        let started = self.reaching(line).take_while(move |span| *span.lines.start() <= line);
        started.map(|span| span.function)
    }

    /// The functions that end on the line or later.
    pub fn at_or_after(&self, line: u32) -> impl Iterator<Item = usize> {
        self.reaching(line).map(|span| span.function)
    }

    fn reaching(&self, line: u32) -> impl Iterator<Item = &Span> {
        let first = self.0.partition_point(|span| span.reach < line);
        self.0[first..].iter().filter(move |span| *span.lines.end() >= line)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_agrees_with_a_look_at_every_function() {
        let spans = [1..=1, 1..=9, 3..=4, 4..=6, 8..=8, 11..=12, 12..=12];
        let mut index = LineIndex::default();
        for (function, lines) in spans.iter().enumerate() {
            index.push(function, lines.clone());
        }
        for line in 0..14 {
            let around = (0..spans.len()).filter(|&function| spans[function].contains(&line));
            assert!(index.around(line).eq(around), "around {line}");
            let later = (0..spans.len()).filter(|&function| *spans[function].end() >= line);
            assert!(index.at_or_after(line).eq(later), "at or after {line}");
        }
    }
}
