//! Functions that macros generate on one line share a lens and a hover, or their lenses would run off the screen.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::runs::DocumentRun;
use crate::base::text::Text;
use crate::compare::Comparison;
use crate::model::{Definition, FileAnalysis, Function};
use crate::render::Sharer;

/// For each line that has several generated functions, their positions in the file. The largest comes first.
pub struct SharedLines<'a> {
    text: &'a Text,
    by_line: FxHashMap<usize, Vec<usize>>,
}

impl<'a> SharedLines<'a> {
    pub fn of(analysis: &FileAnalysis, text: &'a Text) -> Self {
        let mut by_line: FxHashMap<usize, Vec<usize>> = FxHashMap::default();
        for (position, function) in analysis.functions.iter().enumerate() {
            if let Some(line) = generated_line(function, text) {
                by_line.entry(line).or_default().push(position);
            }
        }
        by_line.retain(|_, positions| positions.len() > 1);
        for positions in by_line.values_mut() {
            positions.sort_by_cached_key(|&position| {
                Reverse(analysis.functions[position].counts().map(|counts| counts.insts))
            });
        }
        Self { text, by_line }
    }

    /// The functions that share a function's lens, with itself among them. Nothing if it has a lens of its own.
    pub fn with(&self, function: &Function) -> Option<&[usize]> {
        self.by_line.get(&generated_line(function, self.text)?).map(Vec::as_slice)
    }
}

pub fn sharers<'a, 'v>(
    positions: &[usize],
    analysis: &'a FileAnalysis,
    comparison: Option<&'a Comparison<'v>>,
    run: Option<&'a DocumentRun>,
) -> Vec<Sharer<'a, 'v>> {
    let sharer = |&position: &usize| Sharer {
        function: &analysis.functions[position],
        pair: comparison.map(|comparison| &comparison.pairs[position]),
        ran: run.and_then(|run| run.of(position)),
    };
    positions.iter().map(sharer).collect()
}

fn generated_line(function: &Function, text: &Text) -> Option<usize> {
    if matches!(function.definition, Definition::Generated) { function.line(text) } else { None }
}
