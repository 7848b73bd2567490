//! `textDocument/codeLens`, and `textDocument/inlayHint` with the same text for editors without lenses.

use std::ops::Range;
use std::time::{Duration, Instant};

use tower_lsp_server::ls_types::{self as lsp, CodeLens, Command, InlayHint, Uri};

use super::baseline::{Baseline, current_version};
use super::document::{Document, Snapshot};
use super::session::Session;
use super::show_function;
use crate::analysis::Function;
use crate::report::lens_title;

/// Below the 20 s after which Helix gives up on a request.
const MAX_WAIT_FOR_HINTS: Duration = Duration::from_secs(10);
const WAIT_STEP: Duration = Duration::from_millis(20);

/// Each is complete: one that needs resolving appears late, and so blinks.
pub fn lenses(session: &Session, document: &Document, snapshot: &Snapshot) -> Vec<CodeLens> {
    let lens = |(function, name, title): (&Function, &Range<usize>, String)| {
        let arguments = vec![show_function::argument(&document.uri, function, snapshot.text.line_of(name.start))];
        let command = Command::new(title, show_function::COMMAND.to_owned(), Some(arguments));
        CodeLens { range: snapshot.encoding.range(snapshot.text, name), command: Some(command), data: None }
    };
    if !session.settings().lenses {
        return Vec::new();
    }
    titles(session, document, snapshot, |_| true).into_iter().map(lens).collect()
}

pub fn inlay_hints(range: lsp::Range, session: &Session, document: &Document, snapshot: &Snapshot) -> Vec<InlayHint> {
    let line_of = |name: &Range<usize>| snapshot.text.line_of(name.start);
    let hint = |(_, name, title): (_, &Range<usize>, String)| InlayHint {
        position: snapshot.encoding.range(snapshot.text, &snapshot.text.line_range(line_of(name))).end,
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
    let titled = |(position, function): (usize, &'a Function)| {
        let is_large_enough = function.counts().is_none_or(|counts| counts.insts >= settings.min_insts);
        let name = function.place.range().filter(|name| is_large_enough && is_asked_for(name))?;
        let pair = comparison.as_ref().map(|comparison| &comparison.pairs[position]);
        Some((function, name, lens_title(function, snapshot.analysis.provenance.as_deref(), &settings.counts, pair)))
    };
    snapshot.analysis.functions.iter().enumerate().filter_map(titled).collect()
}
