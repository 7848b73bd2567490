//! The view of a function's MIR: each of its bodies by source line, with its locals, and then the table of kinds.

use super::code::ListingWriter;
use super::{Extent, FunctionView, MAX_LINES_ABOVE_TABLES};
use crate::analysis::{SourceLines, SourceTexts};
use crate::code::mir::BodyListing;
use crate::model::{FileAnalysis, Function, MirStatus};
use crate::render::mir::{counts_phrase, kinds_grid, notes};
use crate::render::title::{DEFAULT_LENS_COUNTS, Title};

impl FunctionView {
    pub fn of_mir(function: &Function, file: &FileAnalysis, texts: &mut SourceTexts, extent: Extent) -> Self {
        let mut view = Self::default();
        view.comment(format!("{} {}", function.name, function.signature().unwrap_or_default()));
        let Some(mir) = &function.mir else {
            view.comment("no MIR");
            why_no_mir(function, file).lines().for_each(|line| view.comment(line));
            return view;
        };
        view.comment(Title::of_mir(function, mir, &DEFAULT_LENS_COUNTS, None, None).for_lens());
        if mir.stale {
            view.comment("This listing is from an older text.");
        }
        file.obstacle.iter().flat_map(|obstacle| obstacle.lines()).for_each(|line| view.comment(line));
        notes(mir.tally()).into_iter().for_each(|note| view.comment(note));

        let bodies = mir.measured.code.listings();
        let mut kinds = (extent == Extent::Everything).then(|| kinds_grid(mir.tally()));
        if mir.tally().counts.insts > MAX_LINES_ABOVE_TABLES as u64 {
            view.section(kinds.take().unwrap_or_default());
        }
        for body in &bodies {
            let name = format!("{}{}", function.name, body.suffix);
            if bodies.len() > 1 {
                view.section([format!("==== {name}"), counts_phrase(&body.tally)]);
            }
            let lines = SourceLines::of_mir(body, &mir.measured);
            let mut code = ListingWriter::new(&body.listing, Some(&lines), texts, mir.stale, None);
            if extent != Extent::ListingOnly {
                code.add_costliest_lines(&mut view);
            }
            let graph = code.add_listing(&mut view, &format!("{name} (MIR)").into());
            view.graphs.push(graph);
            if extent != Extent::ListingOnly {
                view.section(locals(body));
            }
        }
        view.section(kinds.unwrap_or_default());
        if extent == Extent::Brief {
            view.section(["Add --details for a table of the kinds of statements.".to_owned()]);
        }
        view
    }
}

/// For a function of this file that has none.
pub fn why_no_mir(function: &Function, file: &FileAnalysis) -> String {
    let left_out = function.outcome().cause.as_ref().filter(|cause| cause.is_left_out());
    match (&file.mir, &file.obstacle, left_out) {
        (MirStatus::Failed { message }, _, _) | (_, Some(message), _) => message.clone(),
        (_, None, Some(cause)) => cause.words(),
        (MirStatus::Asked, None, None) => "rustc's output has no MIR for this function.".to_owned(),
        (MirStatus::NotAsked, None, None) => "MIR needs a build of this text, and there is none.".to_owned(),
    }
}

fn locals(body: &BodyListing) -> Vec<String> {
    let mut lines = vec!["Locals".to_owned()];
    for local in &body.locals {
        let role = local.variable.or((local.number == 0).then_some("the result"));
        let role = role.map(|role| format!("  ({role})")).unwrap_or_default();
        lines.push(format!("  _{}: {}{role}", local.number, local.type_name));
    }
    lines
}
