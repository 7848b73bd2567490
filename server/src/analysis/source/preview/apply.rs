//! Lays a preview over a file's analysis.
//!
//! A preview takes the place of stale numbers only, and only while all that it rests on is unchanged. That is decided
//! here, when it is read. So one that arrives late can replace neither exact numbers nor those of a newer text.

use std::path::Path;

use super::{Preview, PreviewedFunction};
use crate::base::text::Text;
use crate::inputs::Checker;
use crate::model::{FileAnalysis, Function, Outcome};
use crate::toolchain::Variant;

impl Preview {
    /// `exact` is the analysis of `text`, the file at a real path. `None` if the preview has nothing to add to it.
    pub fn laid_over(&self, exact: &FileAnalysis, path: &Path, text: &Text, checker: &Checker) -> Option<FileAnalysis> {
        if !checker.is_current(&self.inputs) {
            return None;
        }
        let mut previewed: Option<FileAnalysis> = None;
        for preview in self.functions.iter().filter(|preview| preview.path == path) {
            let Some(position) = exact.functions.iter().position(|function| preview.is_for(function, text)) else {
                continue;
            };
            let analysis = previewed.get_or_insert_with(|| exact.clone());
            preview.replace(analysis.functions[position].outcome_mut());
        }
        previewed
    }
}

impl PreviewedFunction {
    fn is_for(&self, function: &Function, text: &Text) -> bool {
        let (before, now) = (self.text.as_str(), text.as_str());
        let Some(name) = function.place.range() else { return false };
        // Counted from the end, as only one of the two texts may start with a byte-order mark.
        let is_same_place = now.len().checked_sub(name.start) == Some(before.len() - self.name_range.start);
        // Other numbers than the control's are a sum over several units, of which the preview has built one.
        is_same_place
            && function.is_stale()
            && function.counts() == Some(self.counts_before)
            && function.outcome().standalone == (self.variant == Variant::Standalone)
            && Text::without_mark(before) == Text::without_mark(now)
    }

    fn replace(&self, outcome: &mut Outcome) {
        match self.variant {
            Variant::Real => {
                outcome.state = self.outcome.state.clone();
                outcome.instances.clone_from(&self.outcome.instances);
            }
            Variant::Standalone => outcome.fill_from_standalone(&self.outcome),
        }
        outcome.standalone_counts = None;
        outcome.stale = false;
        outcome.preview = true;
    }
}
