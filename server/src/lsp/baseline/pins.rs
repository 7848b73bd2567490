//! The commands `irlens.pinBaseline` and `irlens.unpinBaseline`.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Value, json};
use tower_lsp_server::jsonrpc::{Error, Result};
use tower_lsp_server::ls_types::Uri;

use super::Baseline;
use crate::lsp::analyser::DocumentView;
use crate::lsp::main_loop::SessionHandle;
use crate::model::{FileAnalysis, Function, Severity};

pub const PIN_COMMAND: &str = "irlens.pinBaseline";
pub const UNPIN_COMMAND: &str = "irlens.unpinBaseline";

/// It outlasts the closing of its document.
pub struct Pin {
    pub uri: Uri,
    pub baseline: Arc<Baseline>,
    /// The text that was pinned, while its build has yet to give all its numbers.
    awaited_text: Option<String>,
}

#[derive(Deserialize)]
struct Target {
    uri: Option<Uri>,
}

pub async fn pin(session: &SessionHandle, argument: Value) -> Result<Value> {
    let named = target(argument)?;
    let uris = match &named {
        Some(uri) => vec![uri.clone()],
        None => session.ask(|session| session.documents().map(|document| document.uri.clone()).collect()).await?,
    };
    let mut pins = Vec::new();
    for uri in &uris {
        let refusal = match session.read(uri, |view| has_numbers_to_pin(view).then(|| Pin::new(view))).await? {
            Some(Some(pin)) => {
                pins.push(pin);
                continue;
            }
            Some(None) => "must compile first: it has an error and no earlier numbers, so there is nothing to pin",
            None => "is not open; open it in the editor first",
        };
        if named.is_some() {
            return Err(Error::invalid_params(format!("{} {refusal}", uri.as_str())));
        }
    }
    let uris = Vec::from_iter(pins.iter().map(|pin| pin.uri.clone()));
    session.ask(|session| session.pin(pins)).await?;
    Ok(json!({ "uris": uris }))
}

pub async fn unpin(session: &SessionHandle, argument: Value) -> Result<Value> {
    let named = target(argument)?;
    Ok(json!({ "uris": session.ask(move |session| session.unpin(named.as_ref())).await? }))
}

impl Pin {
    /// The pin with its numbers as they are now, if it waits for the build of this very text.
    pub fn completed(&self, view: &DocumentView) -> Option<Pin> {
        (self.awaited_text.as_ref()? == view.text.as_str()).then(|| Pin::new(view))
    }

    fn new(view: &DocumentView) -> Pin {
        let lacks_numbers = |function: &Function| {
            let has_numbers = function.counts().is_some() && !function.has_stale_lens();
            !has_numbers && (view.is_building || function.is_stale() || function.state().obstacle().is_some())
        };
        let is_awaited = view.document.is_source() && view.analysis.functions.iter().any(lacks_numbers);
        let mut analysis = Arc::clone(view.analysis);
        // While the file has an error, its last good numbers are the ones that the user sees and means.
        if has_error(view) && !view.is_building {
            analysis = Arc::new(as_current(&analysis));
        }
        Pin {
            uri: view.document.uri.clone(),
            baseline: Baseline::new(&analysis, view.text, "the pinned baseline"),
            awaited_text: is_awaited.then(|| view.text.as_str().to_owned()),
        }
    }
}

fn has_numbers_to_pin(view: &DocumentView) -> bool {
    let has_numbers = |function: &Function| function.counts().is_some() || function.mir.is_some();
    !has_error(view) || view.is_building || view.analysis.functions.iter().any(has_numbers)
}

fn has_error(view: &DocumentView) -> bool {
    view.builds.error().is_some() || view.analysis.problems.iter().any(|problem| problem.severity == Severity::Error)
}

fn as_current(analysis: &FileAnalysis) -> FileAnalysis {
    let mut analysis = analysis.clone();
    for function in analysis.functions.iter_mut().filter(|function| function.counts().is_some()) {
        function.outcome_mut().take_as_current();
    }
    for mir in analysis.functions.iter_mut().filter_map(|function| function.mir.as_mut()) {
        mir.stale = false;
    }
    analysis
}

fn target(argument: Value) -> Result<Option<Uri>> {
    let target: Option<Target> = crate::lsp::parse(argument)?;
    Ok(target.and_then(|target| target.uri))
}
