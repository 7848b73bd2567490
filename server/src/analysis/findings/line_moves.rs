//! Finds the lines of a function, as it was compiled, in the text as it is now.

use std::ops::Range;

use crate::analysis::compiled_text::pair_lines;
use crate::base::text::Text;
use crate::code::findings::Findings;
use crate::model::{CompiledSource, Function};

pub struct LineMoves {
    /// The function's first line then and now, counted from 1.
    compiled_first: u32,
    present_first: u32,
    /// For each of its compiled lines, the position among its present ones. Absent if its text is unchanged.
    partners: Option<Vec<Option<usize>>>,
}

impl LineMoves {
    pub fn new(source: &CompiledSource, function: &Function, text: &Text) -> Self {
        let present = present_range(function, text);
        let (old, new) = (lines_of(&source.text, &source.range), lines_of(text, &present));
        Self {
            compiled_first: *source.lines.start(),
            present_first: text.line_of(present.start) as u32 + 1,
            partners: (old != new).then(|| pair_lines(&old, &new)),
        }
    }

    pub fn apply(&self, findings: &mut Findings) {
        for finding in &mut findings.items {
            finding.line = finding.line.and_then(|line| self.present(line));
        }
        findings.lines.retain_mut(|cost| self.present(cost.line).inspect(|&line| cost.line = line).is_some());
    }

    /// Nothing for a line that has been deleted.
    fn present(&self, compiled: u32) -> Option<u32> {
        let position = compiled.checked_sub(self.compiled_first)?;
        match &self.partners {
            Some(partners) => Some(self.present_first + (*partners.get(position as usize)?)? as u32),
            None => Some(self.present_first + position),
        }
    }
}

fn present_range(function: &Function, text: &Text) -> Range<usize> {
    let name = function.place.range().map_or(0, |name| name.start);
    let Some(source) = function.source() else { return name..name };
    // A function that a typo hides from the outline keeps its old definition, and only its name has moved.
    let moved = |offset: usize| (offset + name).saturating_sub(source.name_range.start).min(text.end());
    moved(source.range.start)..moved(source.range.end)
}

/// Indentation does not tell lines apart.
fn lines_of<'t>(text: &'t Text, range: &Range<usize>) -> Vec<&'t str> {
    let lines = text.line_of(range.start)..=text.line_of(range.end);
    lines.map(|line| text.as_str()[text.line_range(line)].trim()).collect()
}
