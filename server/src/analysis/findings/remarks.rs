//! Adds the compiler's reasons to the findings of an instance, once they have been asked for.

use super::line_moves::LineMoves;
use crate::base::panics::contain;
use crate::base::text::Text;
use crate::code::ScratchProgram;
use crate::code::findings::remarks::Remarks;
use crate::code::findings::{Finding, FindingKind, Findings, explain};
use crate::model::{CompiledSource, Function, Instance};

/// Keeps with an instance what some remarks say of it. They must be of exactly the text that it was compiled from.
pub fn keep_explanations(instance: &Instance, remarks: &Remarks, scratch: &mut ScratchProgram) {
    let Some(source) = &instance.source else { return };
    let items = contain(|| explain(&scratch.body(&instance.body), &source.own_lines(), remarks)).ok().flatten();
    let mut findings = Findings { items: items.unwrap_or_default(), ..Findings::default() };
    findings.merge_lines();
    _ = source.explanations.set(findings.items);
}

/// `items` have the compiler's lines.
pub(super) fn add_explanations(source: &CompiledSource, items: &mut Vec<Finding>) {
    for explained in source.explanations.get().into_iter().flatten() {
        let is_same_loop = |item: &&mut Finding| item.kind == FindingKind::NotVectorized && item.line == explained.line;
        if explained.kind == FindingKind::NotInlined {
            items.push(explained.clone());
        } else if let Some(item) = items.iter_mut().find(is_same_loop) {
            *item = Finding { count: item.count, ..explained.clone() };
        }
    }
}

/// The explanations that are worth a hint, with the lines of `text`. `source` may be of an older build than `function`.
pub fn notable_explanations(source: &CompiledSource, function: &Function, text: &Text) -> Vec<Finding> {
    let notable = source.explanations.get().into_iter().flatten().filter(|explained| !explained.is_routine);
    let mut findings = Findings { items: notable.cloned().collect(), ..Findings::default() };
    if !findings.items.is_empty() {
        LineMoves::new(source, function, text).apply(&mut findings);
    }
    findings.items
}
