//! The command `irlens.workspaceMetrics`: the report over all workspace folders and unsaved buffers.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use serde::Deserialize;
use serde_json::Value;
use tower_lsp_server::jsonrpc::{Error, Result};
use tower_lsp_server::ls_types::{ProgressToken, Uri};

use super::builds::NOT_TRUSTED;
use super::document::{Document, Language};
use super::progress::{Progress, Progresses};
use super::session::Session;
use super::uri::file_path;
use super::{in_background, lock, wire};
use crate::analysis::{Input, InputKind, Monitor, Workspace, differs_from_file, find_inputs};
use crate::base::paths::real_path;
use crate::render::html_page;
use crate::report::{File, Paths, Report};

pub const COMMAND: &str = "irlens.workspaceMetrics";

#[derive(Default)]
pub struct Reports {
    /// One at a time: the threads of two could each hold a unit that the other's wait for.
    turn: Arc<Mutex<()>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Options {
    /// In place of the workspace.
    uris: Option<Vec<Uri>>,
    format: Format,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Format {
    #[default]
    Json,
    Html,
}

impl Reports {
    pub async fn run(
        &self,
        session: &Arc<Session>,
        progresses: &Progresses,
        argument: Value,
        token: Option<ProgressToken>,
    ) -> Result<Value> {
        let options: Option<Options> = crate::lsp::parse(argument)?;
        let Options { uris, format } = options.unwrap_or_default();
        let as_path =
            |uri: &Uri| file_path(uri).ok_or_else(|| Error::invalid_params(format!("{} is not a file", uri.as_str())));
        let named = uris.map(|uris| uris.iter().map(as_path).collect::<Result<Vec<_>>>()).transpose()?;

        let guard = progresses.start(session, token, "Measuring the workspace");
        let progress = guard.progress();
        let (session, turn) = (Arc::clone(session), Arc::clone(&self.turn));
        let result = in_background(move || {
            let _turn = lock(&turn);
            let report = build(&session, named, &progress)?;
            Some(match format {
                Format::Json => wire::prewritten(&report),
                Format::Html => html_page(&report).into(),
            })
        });
        let result = result.await?;
        guard.finish().await;
        result.ok_or_else(Error::request_cancelled)
    }
}

fn build(session: &Session, named: Option<Vec<PathBuf>>, progress: &Progress) -> Option<Report> {
    let folders = session.folders();
    let paths = Paths::new(&folders);
    let mut inputs = find_inputs(named.as_ref().unwrap_or(&folders));
    let languages = &session.settings().languages;
    inputs.retain(|input| {
        input.is_named || Language::of_path(&input.path).is_none_or(|language| languages.contains(&language))
    });
    let mut positions: HashMap<PathBuf, usize> = inputs.iter().map(|input| real_path(&input.path)).zip(0..).collect();

    // Compilers read open source files through the overlay. Other documents are measured already.
    let mut files = Vec::new();
    let mut client_uris = HashMap::new();
    for document in session.documents().into_iter().filter(|document| languages.contains(&document.language)) {
        let path = file_path(&document.uri);
        let position = path.as_deref().and_then(|path| positions.get(&real_path(path)).copied());
        let joins = || named.is_none() && (folders.is_empty() && path.is_some() || is_unsaved(session, &document));
        if position.is_none() && !joins() {
            continue;
        }
        if let Some(source) = document.as_source().and_then(|source| source.path()) {
            inputs.extend(position.is_none().then(|| Input {
                path: source.to_owned(),
                kind: Ok(InputKind::Source),
                is_named: false,
            }));
            positions.entry(real_path(source)).or_insert(inputs.len() - 1);
            client_uris.insert(real_path(source), document.uri.to_string());
        } else {
            path.iter().for_each(|path| _ = positions.remove(&real_path(path)));
            let shown = path.map_or_else(|| document.uri.to_string(), |path| paths.show(&path));
            let file = document.read(session, |snapshot| File::new(shown, snapshot.analysis, snapshot.text, &paths));
            files.push(File { uri: Some(document.uri.to_string()), ..file });
        }
    }
    inputs.retain(|input| positions.contains_key(&real_path(&input.path)));

    progress.expect(inputs.len());
    let workspace = Workspace {
        builder: &session.builder(),
        overlay: &session.overlay(),
        no_build: (!session.is_trusted()).then(|| NOT_TRUSTED.reason()),
        monitor: progress,
    };
    let analysed = File::list(&workspace, &inputs, &paths, |path, file| {
        let uri = client_uris.get(&real_path(path)).cloned().or_else(|| Some(Uri::from_file_path(path)?.to_string()));
        File { uri, ..file }
    })?;
    files.extend(analysed.files);
    files.sort_by(|a, b| (&a.path, &a.uri).cmp(&(&b.path, &b.uri)));
    (!progress.cancel().is_cancelled()).then(|| Report::new(files, &analysed.external))
}

/// A file from elsewhere that is only being read is no part of the workspace, nor is a `git:` view of one.
fn is_unsaved(session: &Session, document: &Document) -> bool {
    let Some(path) = file_path(&document.uri) else { return document.uri.scheme().as_str() == "untitled" };
    document.read(session, |snapshot| differs_from_file(snapshot.text.as_str(), &path))
}
