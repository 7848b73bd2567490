//! A function's MIR on demand, and the code action that leads there from any Rust function.

use serde_json::json;
use tokio::sync::oneshot;
use tower_lsp_server::jsonrpc::{Error, Result};
use tower_lsp_server::ls_types::{CodeActionOrCommand, Command, Position, ProgressToken};

use super::{Argument, COMMAND, FunctionAt, Subject, Written};
use crate::analysis::SourceTexts;
use crate::language::Language;
use crate::lsp::analyser::DocumentView;
use crate::lsp::main_loop::SessionHandle;
use crate::lsp::progress;
use crate::lsp::snapshot::Snapshot;
use crate::model::Function;
use crate::render::{Extent, FunctionView, SHOW_MIR};

/// Has the document's MIR kept up to date from now on, and waits if the function has none yet.
pub(super) async fn ask(handle: &SessionHandle, at: &FunctionAt, token: Option<ProgressToken>) -> Result<()> {
    let wanted = at.clone();
    let has_mir = handle.read(&at.uri, move |view| {
        if !view.is_rust() {
            return Err(Error::invalid_params("only a Rust function has MIR"));
        }
        if view.analysis.provenance.as_ref().is_some_and(|provenance| provenance.artifact.is_some()) {
            let message = "this file is measured from an artifact, which has no MIR; `irlens show --mir` builds it";
            return Err(Error::invalid_params(message));
        }
        if !view.session.is_trusted {
            return Err(Error::invalid_params(
                "MIR needs rustc, which runs only in a trusted workspace; trust it first",
            ));
        }
        Ok(wanted.find(view.analysis, view.text).is_some_and(|found| view.analysis.functions[found].mir.is_some()))
    });
    let has_mir =
        has_mir.await?.ok_or_else(|| Error::invalid_params("only a function of an open Rust file has MIR"))??;
    let (uri, (built, until_built)) = (at.uri.clone(), oneshot::channel());
    handle.send(move |session| session.await_mir(&uri, built));
    if !has_mir {
        let _progress = progress::start(handle, token, "Building MIR");
        _ = until_built.await;
    }
    Ok(())
}

/// `position` is that of the function in its file.
pub(super) fn write_view(
    subject: &Subject,
    at: &FunctionAt,
    position: usize,
    extent: Extent,
    session: &Snapshot,
) -> Result<Written> {
    let Subject { text, analysis, .. } = subject;
    let function = &analysis.functions[position];
    let mut view = FunctionView::of_mir(function, analysis, &mut subject.mir_texts(function, session), extent);
    if extent == Extent::Everything {
        view.add_glossary();
    }
    let mut written = Written::of_view(&view, function, &FunctionAt::new(&at.uri, analysis, text, position))?;
    written.result["stale"] = has_stale_mir(function).into();
    Ok(written)
}

impl Subject {
    /// What the lines of a function's MIR refer to.
    pub(super) fn mir_texts<'a>(&'a self, function: &Function, session: &'a Snapshot) -> SourceTexts<'a> {
        let build = self.builds.mir.as_ref().filter(|_| has_stale_mir(function));
        let compiled = build.and_then(|build| build.compiled_text(&self.real_path));
        SourceTexts::new(&self.text, &session.overlay).compiled_from(compiled)
    }
}

fn has_stale_mir(function: &Function) -> bool {
    function.mir.as_ref().is_some_and(|mir| mir.stale)
}

/// It is offered on the name of a function, where its hover is.
pub fn code_action(view: &DocumentView, position: Position) -> Option<CodeActionOrCommand> {
    let function = &view.analysis.functions[view.function_named_at(position).filter(|_| view.is_rust())?];
    let mut argument = json!(Argument::new(&view.document.uri, function, position.line));
    argument["mir"] = true.into();
    Some(Command::new(SHOW_MIR.to_owned(), COMMAND.to_owned(), Some(vec![argument])).into())
}

impl DocumentView<'_> {
    pub fn is_rust(&self) -> bool {
        self.document.language.language() == Some(Language::Rust)
    }
}
