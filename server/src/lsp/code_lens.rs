//! `textDocument/codeLens`, and `textDocument/inlayHint` with the same text for editors without lenses.

use std::ops::Range;
use std::time::{Duration, Instant};

use serde::Serialize;
use serde_json::Value;
use tower_lsp_server::ls_types::{self as lsp, InlayHint, Uri};

use super::baseline::{Baseline, current_version};
use super::document::{Document, Snapshot};
use super::session::Session;
use super::{show_function, wire};
use crate::model::Function;
use crate::render::lens_title;

/// What the transport calls `textDocument/codeLens`, whose result the library would not take [`wire::prewritten`].
pub const OWN_METHOD: &str = "irlens/codeLens";

/// Below the 20 s after which Helix gives up on a request.
const MAX_WAIT_FOR_HINTS: Duration = Duration::from_secs(10);
const WAIT_STEP: Duration = Duration::from_millis(20);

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

/// Each is complete: one that needs resolving appears late, and so blinks.
pub fn lenses<'a>(session: &Session, document: &'a Document, snapshot: &Snapshot<'a>) -> Value {
    let mut range_of = snapshot.encoding.ranges(snapshot.text);
    let lens = |(function, name, title): (&'a Function, &Range<usize>, String)| {
        let range = range_of(name);
        let arguments = [show_function::Argument::new(&document.uri, function, range.start.line)];
        Lens { range, command: Command { title, command: show_function::COMMAND, arguments } }
    };
    let titles = if session.settings().lenses { titles(session, document, snapshot, |_| true) } else { Vec::new() };
    wire::prewritten(&Vec::from_iter(titles.into_iter().map(lens)))
}

pub fn inlay_hints(range: lsp::Range, session: &Session, document: &Document, snapshot: &Snapshot) -> Vec<InlayHint> {
    let line_of = |name: &Range<usize>| snapshot.text.line_of(name.start);
    let mut range_of = snapshot.encoding.ranges(snapshot.text);
    let mut end_of = |line: Range<usize>| range_of(&(line.end..line.end)).end;
    let hint = |(_, name, title): (_, &Range<usize>, String)| InlayHint {
        position: end_of(snapshot.text.line_range(line_of(name))),
        label: title.into(),
        padding_left: Some(true),
        padding_right: None,
        kind: None,
        text_edits: None,
        tooltip: None,
        data: None,
    };
    if !session.settings().inlay_hints {
        return Vec::new();
    }
    let is_asked_for =
        |name: &Range<usize>| (range.start.line as usize..=range.end.line as usize).contains(&line_of(name));
    titles(session, document, snapshot, is_asked_for).into_iter().map(hint).collect()
}

/// A client that cannot be told of a build's end, such as Helix, would otherwise stay one edit behind.
pub async fn wait_if_hints_cannot_be_refreshed(session: &Session, uri: &Uri) {
    let hints = session.capabilities.workspace.as_ref().and_then(|workspace| workspace.inlay_hint.as_ref());
    if session.settings().inlay_hints && hints.is_none_or(|hints| hints.refresh_support != Some(true)) {
        let start = Instant::now();
        while session.is_building(uri) && start.elapsed() < MAX_WAIT_FOR_HINTS {
            tokio::time::sleep(WAIT_STEP).await;
        }
    }
}

/// The functions that are shown, each with the place of its name and its title.
fn titles<'a>(
    session: &Session,
    document: &Document,
    snapshot: &Snapshot<'a>,
    is_asked_for: impl Fn(&Range<usize>) -> bool,
) -> Vec<(&'a Function, &'a Range<usize>, String)> {
    let settings = session.settings();
    let versions = Baseline::of(session, document, snapshot).map(|baseline| (baseline, current_version(snapshot)));
    let comparison = versions.as_ref().map(|(baseline, current)| baseline.compare(current));
    let run = session.runs.of(session, document, snapshot);
    let titled = |(position, function): (usize, &'a Function)| {
        let is_large_enough = function.counts().is_none_or(|counts| counts.insts >= settings.min_insts);
        let name = function.place.range().filter(|name| is_large_enough && is_asked_for(name))?;
        let pair = comparison.as_ref().map(|comparison| &comparison.pairs[position]);
        let ran = run.as_ref().and_then(|run| run.of(position));
        Some((
            function,
            name,
            lens_title(function, snapshot.analysis.provenance.as_deref(), &settings.counts, pair, ran),
        ))
    };
    snapshot.analysis.functions.iter().enumerate().filter_map(titled).collect()
}
