//! The same for a function whose lens shows MIR.

use indexmap::IndexMap;

use super::ListingChanges;
use crate::analysis::{SourceLines, SourceTexts};
use crate::code::mir::BodyListing;
use crate::model::Function;
use crate::render::function_view::FunctionView;
use crate::render::function_view::code::quote;
use crate::render::function_view::numbering::{StableLine, renumber, stable_mir_lines};
use crate::render::mir::counts_phrase;

impl ListingChanges {
    /// Both sides start with `heading`. The lines of the new side lead to the source, through its `texts`.
    pub fn of_mir(old: Option<&Function>, new: &Function, heading: &str, texts: &mut SourceTexts) -> Self {
        let mut changes =
            Self { before: introduce(heading, old), after: introduce(heading, Some(new)), is_changed: false };
        // By what each adds to the function's name.
        let mut bodies: IndexMap<&str, [Option<BodyListing>; 2]> = IndexMap::new();
        for (side, function) in [old, Some(new)].into_iter().enumerate() {
            let mir = function.and_then(|function| function.mir.as_ref());
            for body in mir.into_iter().flat_map(|mir| mir.measured.code.listings()) {
                bodies.entry(body.suffix).or_default()[side].get_or_insert(body);
            }
        }
        for (suffix, sides) in &bodies {
            let parameters = sides.iter().flatten().map(|body| body.parameters).max().unwrap_or(0);
            let lines_of = |body: &BodyListing| stable_mir_lines(&body.listing, parameters);
            let [mut old_lines, new_lines] =
                sides.each_ref().map(|body| body.as_ref().map(lines_of).unwrap_or_default());
            renumber(&mut old_lines, &new_lines);
            changes.is_changed |= old_lines.iter().map(StableLine::text).ne(new_lines.iter().map(StableLine::text));
            for (view, _) in
                [&mut changes.before, &mut changes.after].into_iter().zip(sides).filter(|(_, body)| body.is_some())
            {
                view.push("", None);
                if !suffix.is_empty() {
                    view.comment(format!("==== {}{suffix}", new.name));
                }
            }
            old_lines.iter().for_each(|line| changes.before.push(&line.text(), None));
            let Some((body, mir)) = sides[1].as_ref().zip(new.mir.as_ref()) else { continue };
            let sources = SourceLines::of_mir(body, &mir.measured);
            for line in &new_lines {
                let place = line.offset.and_then(|offset| sources.at(offset).place);
                changes.after.push(&line.text(), place.and_then(|place| quote(texts, &place, mir.stale).1));
            }
        }
        changes
    }
}

fn introduce(heading: &str, function: Option<&Function>) -> FunctionView {
    let mut view = FunctionView::default();
    view.comment(heading);
    match function.map(|function| &function.mir) {
        None => view.comment("There is no such function."),
        Some(None) => view.comment("Its MIR is not known."),
        Some(Some(mir)) => {
            view.comment(format!("MIR: {}", counts_phrase(mir.tally())));
            if mir.stale {
                view.comment("This listing is from an older text.");
            }
        }
    }
    view
}
