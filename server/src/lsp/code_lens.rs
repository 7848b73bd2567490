//! `textDocument/codeLens`, and inlay hints with the same text for editors without lenses.

use std::ops::Range;

use serde::Serialize;
use serde_json::value::RawValue;
use tower_lsp_server::jsonrpc::Result;
use tower_lsp_server::ls_types::{self as lsp, InlayHint, Uri};

use super::analyser::DocumentView;
use super::baseline::current_version;
use super::generated::{SharedLines, sharers};
use super::main_loop::SessionHandle;
use super::runs::DocumentRun;
use super::{show_function, wire};
use crate::model::{Cause, Function};
use crate::render::{Shown, Title};

/// The protocol's `CodeLens`, without its copies and its tree of arguments.
#[derive(Serialize)]
struct Lens<'a> {
    range: lsp::Range,
    command: Command<'a>,
}

#[derive(Serialize)]
struct Command<'a> {
    title: String,
    command: &'static str,
    arguments: [show_function::Argument<'a>; 1],
}

/// A function that is shown.
struct Titled<'a> {
    function: &'a Function,
    name: &'a Range<usize>,
    title: Title,
}

pub async fn lenses(session: &SessionHandle, uri: &Uri) -> Result<Box<RawValue>> {
    Ok(session.read(uri, |view| wire::to_json(&lenses_of(&view.with_previews()))).await?.unwrap_or_default())
}

/// Each is complete: one that needs resolving appears late, and so blinks.
fn lenses_of<'a>(view: &DocumentView<'a>) -> Vec<Lens<'a>> {
    if !view.session.settings.lenses {
        return Vec::new();
    }
    let mut range_of = view.encoding().ranges(view.text);
    let mut lenses = Vec::new();
    for Titled { function, name, title } in titles(view, |_| true) {
        let range = range_of(name);
        let arguments = [show_function::Argument::new(&view.document.uri, function, range.start.line)];
        lenses.push(Lens {
            range,
            command: Command { title: title.for_lens(), command: show_function::COMMAND, arguments },
        });
    }
    lenses
}

pub fn hints_of(view: &DocumentView, range: lsp::Range) -> Vec<InlayHint> {
    if !view.session.settings.inlay_hints {
        return Vec::new();
    }
    let lines = range.start.line as usize..=range.end.line as usize;
    let mut range_of = view.encoding().ranges(view.text);
    let mut hints = Vec::new();
    for Titled { name, title, .. } in titles(view, |name| lines.contains(&view.text.line_of(name.start))) {
        let line_end = view.text.line_range(view.text.line_of(name.start)).end;
        hints.push(InlayHint {
            position: range_of(&(line_end..line_end)).end,
            label: title.for_hint().into(),
            padding_left: Some(true),
            padding_right: None,
            kind: None,
            text_edits: None,
            tooltip: title.for_tooltip().map(Into::into),
            data: None,
        });
    }
    hints
}

fn titles<'a>(view: &DocumentView<'a>, is_asked_for: impl Fn(&Range<usize>) -> bool) -> Vec<Titled<'a>> {
    let settings = &view.session.settings;
    let shown = Shown { counts: &settings.counts, findings: settings.lens_findings };
    let versions = view.baseline().map(|baseline| (baseline, current_version(view)));
    let comparison = versions.as_ref().map(|(baseline, current)| baseline.compare(current));
    let run = DocumentRun::of_view(view);
    let provenance = view.analysis.provenance.as_deref();
    let shared_lines = SharedLines::of(view.analysis, view.text);
    let is_too_small = |function: &Function| function.counts().is_some_and(|counts| counts.insts < settings.min_insts);
    let mut titled = Vec::with_capacity(view.analysis.functions.len());
    for (position, function) in view.analysis.functions.iter().enumerate() {
        let is_unmeasured_test = function.outcome().cause == Some(Cause::Test) && function.counts().is_none();
        if is_unmeasured_test || is_too_small(function) {
            continue;
        }
        let Some(name) = function.place.range().filter(|name| is_asked_for(name)) else { continue };
        let pair = comparison.as_ref().map(|comparison| &comparison.pairs[position]);
        let ran = run.as_ref().and_then(|run| run.of(position));
        let title = match (shared_lines.with(function), function.mir_for_lens()) {
            // The largest function carries the lens, and a click shows that one.
            (Some(positions), _) if positions[0] != position => continue,
            (Some(positions), _) => {
                Title::shared(&sharers(positions, view.analysis, comparison.as_ref(), run.as_ref()), provenance, shown)
            }
            (None, Some(mir)) => Title::of_mir(function, mir, &settings.counts, pair, ran),
            (None, None) => Title::new(function, provenance, shown, pair, ran),
        };
        titled.push(Titled { function, name, title });
    }
    titled
}
