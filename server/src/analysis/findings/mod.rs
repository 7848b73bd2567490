//! The findings of a function: those of its bodies, added up and laid over the text as it is now.

mod line_moves;
mod remarks;

pub use remarks::{keep_explanations, notable_explanations};

use std::borrow::Cow;

use self::line_moves::LineMoves;
use super::source_lines::{SourceLines, SourceTexts};
use crate::base::overlay::Overlay;
use crate::base::text::Text;
use crate::code::findings::{FindingTotals, Findings, OwnLines, Searched};
use crate::code::{Body, ScratchProgram};
use crate::model::{Function, Instance};

/// Nothing for a function without a body. `text` is what its analysis was made from, and the lines are those of
/// `text` even if the function is stale. A finding whose line has been deleted since has none.
pub fn findings_of(function: &Function, text: &Text) -> Option<Findings> {
    keep_findings(function.instances(), |instance| instance.body.clone());
    let mut sum: Option<Findings> = None;
    for instance in function.instances() {
        let mut findings = match instance.text_range {
            Some(_) => of_assembled(function, instance, text)?,
            None => of_instance(instance)?.into_owned(),
        };
        if let Some(source) = &instance.source {
            remarks::add_explanations(source, &mut findings.items);
            LineMoves::new(source, function, text).apply(&mut findings);
        }
        match &mut sum {
            Some(sum) => sum.add(findings),
            None => sum = Some(findings),
        }
    }
    sum.as_mut()?.merge_lines();
    sum
}

/// For a source function this costs next to nothing, once it has been asked after a build. It leaves out the calls
/// that are not inlined, which are known only where the remarks have been asked for.
pub fn finding_totals(function: &Function) -> Option<FindingTotals> {
    keep_findings(function.instances(), |instance| instance.body.clone());
    let mut sum: Option<FindingTotals> = None;
    for instance in function.instances() {
        let totals = of_instance(instance)?.totals();
        sum = Some(sum.map_or(totals, |sum| sum.plus(totals)));
    }
    sum
}

/// Gives the instances of one source function their findings, and leaves nothing behind in their program.
pub fn keep_findings_in_scratch(instances: &[Instance], scratch: &mut ScratchProgram) {
    keep_findings(instances, |instance| scratch.body(&instance.body));
}

/// Gives the instances of one source function their findings, unless they have them.
fn keep_findings(instances: &[Instance], body_of: impl FnMut(&Instance) -> Body) {
    if instances.iter().filter_map(|instance| instance.source.as_ref()).all(|source| source.findings.get().is_some()) {
        return;
    }
    let bodies: Vec<Body> = instances.iter().map(body_of).collect();
    let mut searched = Searched::new(&bodies);
    for (instance, body) in instances.iter().zip(&bodies) {
        // No lock is held meanwhile: reading DWARF waits for rayon, whose other jobs may ask for the same instance.
        if let Some(source) = &instance.source {
            _ = source.findings.set(Findings::with_closures(body, &source.own_lines(), &mut searched));
        }
    }
}

/// With the compiler's lines.
fn of_instance(instance: &Instance) -> Option<Cow<'_, Findings>> {
    let Some(source) = &instance.source else {
        return Findings::of(&instance.body, &OwnLines::Declared).map(Cow::Owned);
    };
    source.findings.get()?.as_ref().map(Cow::Borrowed)
}

fn of_assembled(function: &Function, instance: &Instance, text: &Text) -> Option<Findings> {
    let overlay = Overlay::default();
    let lines = SourceLines::new(function, instance, &SourceTexts::new(text, &overlay));
    let line_at = |offset| Some(lines.as_ref()?.at(offset).place?.line as u32 + 1);
    Findings::of(&instance.body, &OwnLines::Given(&line_at))
}
