//! The text that a stale body was compiled from, and where its lines are in the present one.

use similar::{Algorithm, DiffTag, capture_diff_slices};

use crate::base::text::Text;

pub struct CompiledText<'a> {
    lines: Vec<&'a str>,
    /// For each of `lines`, its number now, unless it has been deleted.
    present_numbers: Vec<Option<usize>>,
}

/// One line of it.
pub struct CompiledLine<'a> {
    pub text: &'a str,
    /// Counted from 0. Nothing if the line has been deleted.
    pub present_number: Option<usize>,
}

impl<'a> CompiledText<'a> {
    pub fn new(compiled: &'a Text, present: &Text) -> Self {
        let lines = trimmed_lines(compiled);
        let present_numbers = pair_lines(&lines, &trimmed_lines(present));
        Self { lines, present_numbers }
    }

    /// `number` counts from 0, in the compiled text.
    pub fn line(&self, number: usize) -> Option<CompiledLine<'a>> {
        Some(CompiledLine { text: self.lines.get(number)?, present_number: self.present_numbers[number] })
    }
}

/// For each of the compiled `lines`, its position among the `present` ones, unless it has been deleted.
pub fn pair_lines(lines: &[&str], present: &[&str]) -> Vec<Option<usize>> {
    let mut present_numbers = Vec::with_capacity(lines.len());
    for step in capture_diff_slices(Algorithm::Patience, lines, present) {
        let (tag, old, new) = step.as_tag_tuple();
        for offset in 0..old.len() {
            // A line that is being edited is still there.
            present_numbers.push((tag != DiffTag::Delete).then(|| (new.start + offset).min(new.end - 1)));
        }
    }
    present_numbers
}

/// A line is the same one after it has been indented.
fn trimmed_lines(text: &Text) -> Vec<&str> {
    let numbers = 0..=text.line_of(text.end());
    numbers.map(|number| Text::without_mark(&text.as_str()[text.line_range(number)]).trim()).collect()
}
