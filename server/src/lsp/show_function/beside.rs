//! A function on two targets, side by side. Unlike the plain view, this waits for builds.

use std::collections::HashMap;
use std::path::Path;

use tower_lsp_server::jsonrpc::{Error, Result};
use tower_lsp_server::ls_types::ProgressToken;

use super::{FunctionAt, Written};
use crate::analysis::{AnalysedFile, InputFile, InputKind, SourceTexts, Workspace};
use crate::config::Target;
use crate::lsp::main_loop::SessionHandle;
use crate::lsp::{in_background, progress};
use crate::render::{FunctionView, TargetView};

pub(super) async fn write_view(
    handle: &SessionHandle,
    at: FunctionAt,
    target: Target,
    token: Option<ProgressToken>,
) -> Result<Written> {
    let guard = progress::start(handle, token, "Building for the second target");
    let path = handle.read(&at.uri, |view| view.document.compilable_file().map(|file| file.path.clone()));
    let Some(path) = path.await?.flatten() else {
        return Err(Error::invalid_params("only an open Rust, C or C++ file can be compiled for another target"));
    };
    let (session, last_good) = handle.ask(|session| (session.snapshot().clone(), session.builds.last_good())).await?;
    if !session.is_trusted {
        return Err(Error::invalid_params("a build for another target needs a trusted workspace; trust it first"));
    }
    let progress = guard.progress();
    let write = move || {
        // Both sides are made from one snapshot, so they are of the same text. The left one is mostly built already.
        let left = measure(&session.workspace(&last_good, &*progress), &path)?;
        let position = at.position_in(&left.analysis, &left.text)?;
        let function = &left.analysis.functions[position];
        let (builder, none) = (session.builder.for_target(target.clone()), HashMap::new());
        let right = measure(&Workspace { builder: &builder, ..session.workspace(&none, &*progress) }, &path)?;
        let counterpart = right.analysis.counterpart_of(function).ok_or_else(|| {
            Error::invalid_params(format!("the build for {target} has no function `{}`", function.name))
        })?;
        let sides = [
            TargetView { function, file: &left.analysis },
            TargetView { function: counterpart, file: &right.analysis },
        ];
        let mut view = FunctionView::side_by_side(sides, &mut SourceTexts::new(&left.text, &session.overlay), None);
        view.add_glossary();
        Written::of_view(&view, function, &FunctionAt::new(&at.uri, &left.analysis, &left.text, position))
    };
    in_background(write).await?
}

fn measure(workspace: &Workspace, path: &Path) -> Result<AnalysedFile> {
    let input = InputFile { path: path.to_owned(), kind: Ok(InputKind::Source), is_named: true };
    let analysed = workspace.analyse(&[input], |file| file);
    analysed.and_then(|mut analysed| analysed.files.pop()).ok_or_else(Error::request_cancelled)
}
