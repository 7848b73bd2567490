//! Finds the lines of a function, as it was compiled, in the text as it is now.

use std::ops::Range;

use rustc_hash::FxHashMap;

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

/// For each old line, its position among the new ones.
fn pair_lines(old: &[&str], new: &[&str]) -> Vec<Option<usize>> {
    let prefix = old.iter().zip(new).take_while(|(old, new)| old == new).count();
    let rests = old[prefix..].iter().rev().zip(new[prefix..].iter().rev());
    let suffix = rests.take_while(|(old, new)| old == new).count();
    let (old_end, new_end) = (old.len() - suffix, new.len() - suffix);
    let mut partners: Vec<Option<usize>> = (0..prefix).map(Some).collect();
    partners.resize(old_end, None);
    partners.extend((new_end..new.len()).map(Some));

    // Between these, a line is found wherever it has gone if no other reads the same.
    let mut is_taken = vec![false; new_end];
    let in_new = unique_lines(new, prefix..new_end);
    for (content, position) in unique_lines(old, prefix..old_end) {
        if let (Some(position), Some(&Some(partner))) = (position, in_new.get(content)) {
            partners[position] = Some(partner);
            is_taken[partner] = true;
        }
    }
    // Any other line is taken to be the one that now follows its predecessor: it was edited, or it is a common one.
    for position in prefix..old_end {
        let next = if position == 0 { Some(0) } else { partners[position - 1].map(|partner| partner + 1) };
        if partners[position].is_none()
            && let Some(next) = next.filter(|&next| is_taken.get(next) == Some(&false))
        {
            partners[position] = Some(next);
            is_taken[next] = true;
        }
    }
    partners
}

/// The position of each content, or nothing if several lines have it.
fn unique_lines<'t>(lines: &[&'t str], range: Range<usize>) -> FxHashMap<&'t str, Option<usize>> {
    let mut positions = FxHashMap::default();
    for position in range {
        positions.entry(lines[position]).and_modify(|known| *known = None).or_insert(Some(position));
    }
    positions
}

#[cfg(test)]
mod tests {
    /// Each letter is a line. Gives what each old line reads now, or `-`.
    fn follow(old: &str, new: &str) -> String {
        let [old, new] = [old, new].map(|text| Vec::from_iter(text.split_inclusive(|_| true)));
        super::pair_lines(&old, &new).into_iter().map(|partner| partner.map_or("-", |at| new[at])).collect()
    }

    #[test]
    fn lines_follow_their_edits() {
        assert_eq!(follow("abcd", "aXbcYd"), "abcd");
        assert_eq!(follow("abcd", "acd"), "a-cd");
        assert_eq!(follow("abcd", "aBcd"), "aBcd");
        assert_eq!(follow("abcd", "acbd"), "abcd");
        assert_eq!(follow("abcde", "aXbCdE"), "abCdE");
        assert_eq!(follow("abcde", "Ace"), "A-c-e");
    }
}
