//! The commands that run a document, load a profile, and take their counts away again.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Context;
use serde::Deserialize;
use serde_json::{Value, json};
use tower_lsp_server::jsonrpc::{Error, Result};
use tower_lsp_server::ls_types::{ProgressToken, Uri};

use super::output::Output;
use super::{Runs, key_of, machine_code_of};
use crate::analysis::{AnalysedFile, Call, InputKind, LoopControl, Monitor, Request, Run, Runnable, Workspace};
use crate::base::paths::{entries_of, folder_of};
use crate::code::Metric;
use crate::code::wasm::execute::{Grants, Limits};
use crate::lsp::main_loop::SessionHandle;
use crate::lsp::snapshot::Snapshot;
use crate::lsp::uri::file_path;
use crate::lsp::{in_background, parse, progress};
use crate::render::{RunListing, run_headline, write_run_table};
use crate::report::{Paths, Report};

pub const RUN: &str = "irlens.run";
pub const LOAD_PROFILE: &str = "irlens.loadProfile";
pub const CLEAR: &str = "irlens.clearRuns";
const MAX_TABLE_ROWS: usize = 50;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct RunOptions {
    uri: Uri,
    invoke: Option<String>,
    #[serde(default)]
    args: Vec<String>,
    function: Option<String>,
    fuel: Option<u64>,
    #[serde(default)]
    no_loop_control: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ProfileOptions {
    profile: Uri,
    /// The module or source that it is most likely of.
    uri: Option<Uri>,
    #[serde(default)]
    no_loop_control: bool,
}

pub async fn run(handle: &SessionHandle, argument: Value, token: Option<ProgressToken>) -> Result<Value> {
    let options: RunOptions = parse(argument)?;
    // Asked for first, so that a cancellation which follows at once finds the progress.
    let guard = progress::start(handle, token, "Running");
    refuse_machine_code(handle, &options.uri).await?;
    let text = open_text(handle, &options.uri).await?;
    make_run(handle, guard, move |session, workspace, output| {
        let call = options.invoke.as_deref().map(|name| Call { name, arguments: &options.args });
        let subject = match text {
            Some(text) => Runnable::of_text(text)?,
            None => find_on_disk(session, workspace, &options.uri, call)?,
        };
        let request = Request {
            export: options.invoke,
            arguments: options.args,
            function: options.function,
            limits: Limits { fuel: options.fuel.unwrap_or(session.settings.fuel), ..Limits::DEFAULT },
            loop_control: LoopControl::left_out_if(options.no_loop_control),
        };
        let grants = Grants {
            stdin: Box::new(std::io::empty()),
            stdout: Box::new(output.clone()),
            stderr: Box::new(output.clone()),
            variables: Vec::new(),
            folders: Vec::new(),
        };
        Run::execute(subject, request, grants, workspace.monitor.cancel())
    })
    .await
}

pub async fn load_profile(handle: &SessionHandle, argument: Value, token: Option<ProgressToken>) -> Result<Value> {
    let options: ProfileOptions = parse(argument)?;
    make_run(handle, progress::start(handle, token, "Loading the profile"), move |session, workspace, _| {
        let profile = path_of(&options.profile)?;
        // A build's folder is mostly ignored, and so would not be searched.
        let mut searched = session.folders.to_vec();
        for entry in entries_of(folder_of(&profile)) {
            if entry.path().is_file() && is_binary(&entry.path()) {
                searched.push(entry.path());
            }
        }
        let named = Vec::from_iter(
            options.uri.as_ref().and_then(file_path).filter(|path| InputKind::from_extension(path).is_some()),
        );
        Run::load(workspace, &[profile], &named, &searched, LoopControl::left_out_if(options.no_loop_control))
    })
    .await
}

async fn make_run(
    handle: &SessionHandle,
    guard: progress::Guard,
    make: impl FnOnce(&Snapshot, &Workspace, &Output) -> anyhow::Result<Run> + Send + 'static,
) -> Result<Value> {
    let (session, progress) = (handle.snapshot().await?, guard.progress());
    let made = in_background(move || {
        if !session.is_trusted {
            return Err(failure(anyhow::anyhow!("runs and profiles need a trusted workspace; trust it first")));
        }
        let output = Output::default();
        let made = make(&session, &session.workspace(&HashMap::new(), &*progress), &output);
        if progress.cancel().is_cancelled() {
            return Err(Error::request_cancelled());
        }
        let run = Arc::new(made.map_err(failure)?);
        Ok((Runs::of_one(&run), summarize(&run, &output, &Paths::new(&session.folders))))
    });
    let (runs, summary) = made.await??;
    handle.ask(|session| session.change_runs(|known| known.add(runs))).await?;
    Ok(summary)
}

fn summarize(run: &Run, output: &Output, paths: &Paths) -> Value {
    let report = Report::of_run(run, paths, |_| true);
    let mut listing = RunListing::new(&report, run, Metric::Insts);
    listing.keep(MAX_TABLE_ROWS);
    let mut table = Vec::new();
    write_run_table(&mut table, &listing, None).expect("memory can be written to");
    let table = console::strip_ansi_codes(&String::from_utf8_lossy(&table)).into_owned();
    json!({ "run": report.run, "message": run_headline(run), "table": table, "output": output.text(), "warnings": run.warnings })
}

/// A binary's functions are shown in the source that it maps to.
fn find_on_disk(session: &Snapshot, workspace: &Workspace, uri: &Uri, call: Option<Call>) -> anyhow::Result<Runnable> {
    let mut paths = vec![path_of(uri)?];
    if is_binary(&paths[0]) {
        paths.extend(session.folders.iter().cloned());
    }
    Runnable::find(workspace, &paths, call)
}

/// A run would count the operators of another build than the one that the lenses show.
pub(super) async fn refuse_machine_code(handle: &SessionHandle, uri: &Uri) -> Result<()> {
    let code = handle.read(uri, |view| machine_code_of(view.analysis)).await?.flatten();
    let Some(code) = code else { return Ok(()) };
    Err(Error::invalid_params(format!(
        "runs are for WebAssembly only, and this file is measured as {} code. Change the target to `wasm` first",
        code.key()
    )))
}

/// `None` unless it is an open WebAssembly text.
pub(super) async fn open_text(handle: &SessionHandle, uri: &Uri) -> Result<Option<AnalysedFile>> {
    let file = handle.read(uri, |view| {
        (!view.document.is_source()).then(|| AnalysedFile {
            path: key_of(view.document),
            text: Arc::new(view.text.clone()),
            analysis: Arc::clone(view.analysis),
        })
    });
    Ok(file.await?.flatten())
}

fn is_binary(path: &Path) -> bool {
    InputKind::from_extension(path) == Some(InputKind::Binary)
}

pub(super) fn path_of(uri: &Uri) -> anyhow::Result<PathBuf> {
    file_path(uri).with_context(|| format!("{} is not a file; save it first", uri.as_str()))
}

pub(super) fn failure(error: anyhow::Error) -> Error {
    Error::invalid_params(format!("{error:#}"))
}
