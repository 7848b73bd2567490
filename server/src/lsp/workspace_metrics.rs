//! The command `irlens.workspaceMetrics`: the JSON report over all workspace folders and unsaved buffers.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, Weak};

use serde_json::Value;
use tower_lsp_server::jsonrpc::{Error, Result};
use tower_lsp_server::ls_types::{ProgressToken, Uri};

use super::document::Document;
use super::progress::Progress;
use super::session::Session;
use super::uri::file_path;
use super::{in_background, lock};
use crate::analysis::{Monitor, analyse_all, find_inputs};
use crate::report::{File, Report, display_path};
use crate::text::Text;

pub const COMMAND: &str = "irlens.workspaceMetrics";

/// The reports that are under way.
#[derive(Default)]
pub struct Reports {
    running: Mutex<Vec<Weak<Progress>>>,
}

impl Reports {
    pub async fn run(&self, session: &Arc<Session>, token: Option<ProgressToken>) -> Result<Value> {
        // A cancelled request is dropped, and with it this guard, which ends the work and the progress.
        let guard = Progress::start(session, token, "Measuring the workspace");
        let progress = guard.progress();
        {
            let mut running = lock(&self.running);
            running.retain(|earlier| earlier.strong_count() > 0);
            running.push(Arc::downgrade(&progress));
        }
        let (folders, documents) = (session.folders(), session.documents());
        let report =
            in_background(move || build(&folders, &documents, &progress).map(|report| serde_json::json!(report)))
                .await?;
        guard.finish().await;
        report.ok_or_else(Error::request_cancelled)
    }

    /// For the cancel button of a progress.
    pub fn cancel(&self, token: &ProgressToken) {
        let running = lock(&self.running);
        running
            .iter()
            .filter_map(Weak::upgrade)
            .filter(|progress| progress.token == *token)
            .for_each(|progress| progress.cancel());
    }
}

fn build(folders: &[PathBuf], documents: &[Arc<Document>], progress: &Progress) -> Option<Report> {
    let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let by_path: HashMap<PathBuf, usize> = documents
        .iter()
        .zip(0..)
        .filter_map(|(document, position)| Some((real(&file_path(&document.uri)?), position)))
        .collect();
    let mut in_folders = vec![false; documents.len()];
    let mut inputs = find_inputs(folders);
    inputs.retain(|input| by_path.get(&real(&input.path)).map(|&open| in_folders[open] = true).is_none());

    progress.expect(inputs.len());
    let mut files = analyse_all(inputs, progress, |file| {
        let uri = Uri::from_file_path(&file.path).map(|uri| uri.to_string());
        File { uri, ..File::new(path_in(folders, &file.path), &file.analysis, &file.text) }
    })?;
    for (document, in_folder) in documents.iter().zip(in_folders) {
        let path = file_path(&document.uri);
        let shown = path.as_ref().map_or_else(|| document.uri.to_string(), |path| path_in(folders, path));
        files.extend(document.read(|snapshot| {
            // A file from elsewhere that is only being read is no part of the workspace, nor is a `git:` view of one.
            let is_unsaved = || match &path {
                Some(path) => {
                    std::fs::read(path).map_or(true, |saved| Text::decode(&saved).as_str() != snapshot.text.as_str())
                }
                None => document.uri.scheme().as_str() == "untitled",
            };
            let belongs = in_folder || folders.is_empty() && path.is_some() || is_unsaved();
            belongs.then(|| File {
                uri: Some(document.uri.to_string()),
                ..File::new(shown, snapshot.analysis, snapshot.text)
            })
        }));
    }
    files.sort_by(|a, b| (&a.path, &a.uri).cmp(&(&b.path, &b.uri)));
    (!progress.is_cancelled()).then(|| Report::new(files))
}

/// Relative to the first workspace folder that holds it, else absolute.
fn path_in(folders: &[PathBuf], path: &Path) -> String {
    let mut shown = folders.iter().map(|folder| display_path(path, folder));
    shown.find(|shown| Path::new(shown).is_relative()).unwrap_or_else(|| path.to_string_lossy().into_owned())
}
