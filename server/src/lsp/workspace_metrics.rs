//! The command `irlens.workspaceMetrics`: the report over all workspace folders and unsaved buffers.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;
use tower_lsp_server::jsonrpc::{Error, Result};
use tower_lsp_server::ls_types::{ProgressToken, Uri};

use super::document::Document;
use super::main_loop::SessionHandle;
use super::page::PagePaths;
use super::progress::{self, Progress};
use super::snapshot::Snapshot;
use super::uri::{file_path, required_path};
use super::{in_background, wire};
use crate::analysis::{
    Analysed, AnalysedFile, InputFile, InputKind, Measurements, Monitor, Workspace, differs_from_file, find_inputs,
};
use crate::base::paths::real_path;
use crate::language::LanguageEntry;
use crate::render::{Page, PageOptions};
use crate::report::{File, Paths, Report};
use crate::toolchain::Unit;

pub const COMMAND: &str = "irlens.workspaceMetrics";

#[derive(Default, Deserialize)]
#[serde(default)]
struct Options {
    /// In place of the workspace.
    uris: Option<Vec<Uri>>,
    format: Format,
    /// As with `irlens report --findings`.
    findings: bool,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Format {
    #[default]
    Json,
    Html,
}

/// What a report is made of.
struct Contents {
    session: Snapshot,
    paths: Arc<Paths>,
    has_findings: bool,
    last_good: HashMap<Unit, Measurements>,
    /// By real path. Compilers read open source files through the overlay.
    inputs: IndexMap<PathBuf, InputFile>,
    /// How the client spells those that are open.
    client_uris: HashMap<PathBuf, String>,
    /// The other open documents, which are measured already.
    files: Vec<File>,
}

/// Whether an open document belongs in the report.
#[derive(Clone, Copy, PartialEq)]
enum Membership {
    Always,
    /// A file from elsewhere that is only being read is no part of the workspace.
    IfUnsaved,
    Never,
}

pub async fn run(handle: &SessionHandle, argument: Value, token: Option<ProgressToken>) -> Result<Box<RawValue>> {
    let options: Option<Options> = super::parse(argument)?;
    let Options { uris, format, findings } = options.unwrap_or_default();
    let named = uris.map(|uris| uris.iter().map(required_path).collect::<Result<Vec<_>>>()).transpose()?;

    let guard = progress::start(handle, token, "Measuring the workspace");
    let contents = Contents::gather(handle, named.clone(), format, findings).await?;
    let progress = guard.progress();
    let result = in_background(move || {
        let paths = PagePaths::new(&contents.session.folders);
        let report = contents.measure(&progress)?;
        Some(match format {
            Format::Json => wire::to_json(&report),
            Format::Html => {
                let mut page = Page::default();
                page.add_linked_files_among(&named.unwrap_or_default(), &paths.shown);
                page.add_report(&report, &PageOptions::default());
                wire::to_json(&paths.html(page))
            }
        })
    });
    result.await?.ok_or_else(Error::request_cancelled)
}

impl Contents {
    async fn gather(
        handle: &SessionHandle,
        named: Option<Vec<PathBuf>>,
        format: Format,
        has_findings: bool,
    ) -> Result<Self> {
        let known = handle.ask(|session| {
            (session.snapshot().clone(), session.builds.last_good(), Vec::from_iter(session.documents().cloned()))
        });
        let (session, last_good, documents) = known.await?;
        let (is_named, searched) = (named.is_some(), session.clone());
        let inputs = in_background(move || find_served_inputs(named, &searched)).await?;
        let paths = Arc::new(match format {
            Format::Json => Paths::new(&session.folders),
            Format::Html => PagePaths::new(&session.folders).shown,
        });
        let mut contents =
            Self { session, paths, has_findings, last_good, inputs, client_uris: HashMap::new(), files: Vec::new() };
        for document in documents {
            let membership = match document.real_path() {
                Some(path) if contents.inputs.contains_key(path) => Membership::Always,
                _ if is_named => Membership::Never,
                Some(_) if contents.session.folders.is_empty() => Membership::Always,
                Some(_) => Membership::IfUnsaved,
                // A `git:` view of a file is no part of the workspace either.
                None if document.uri.scheme().as_str() == "untitled" => Membership::Always,
                None => Membership::Never,
            };
            if membership != Membership::Never {
                contents.add_document(handle, &document, membership).await?;
            }
        }
        Ok(contents)
    }

    async fn add_document(
        &mut self,
        handle: &SessionHandle,
        document: &Arc<Document>,
        membership: Membership,
    ) -> Result<()> {
        if membership == Membership::IfUnsaved {
            let is_unsaved = handle.read(&document.uri, |view| {
                view.document.path().is_some_and(|path| differs_from_file(view.text.as_str(), path))
            });
            if is_unsaved.await? != Some(true) {
                return Ok(());
            }
        }
        let named_path = file_path(&document.uri);
        if let (Some(file), Some(path)) = (document.compilable_file(), named_path.clone()) {
            let input = InputFile { path, kind: Ok(InputKind::Source), is_named: false };
            self.inputs.entry(file.real_path.clone()).or_insert(input);
            self.client_uris.insert(file.real_path.clone(), document.uri.to_string());
            return Ok(());
        }
        let (paths, has_findings) = (Arc::clone(&self.paths), self.has_findings);
        let listed = handle.read(&document.uri, move |view| {
            let uri = view.document.uri.to_string();
            let shown = named_path.map_or_else(|| uri.clone(), |path| paths.show(&path));
            let file = File { uri: Some(uri), ..File::new(shown, view.analysis, view.text, &paths) };
            if has_findings { file.with_findings(view.analysis, view.text) } else { file }
        });
        if let Some(file) = listed.await? {
            self.files.push(file);
            if let Some(path) = document.real_path() {
                self.inputs.shift_remove(path);
            }
        }
        Ok(())
    }

    /// `None` if it was cancelled.
    fn measure(mut self, progress: &Progress) -> Option<Report> {
        let inputs = Vec::from_iter(self.inputs.into_values());
        progress.expect(inputs.len());
        let workspace =
            Workspace { with_remarks: self.has_findings, ..self.session.workspace(&self.last_good, progress) };
        let with_uri = |path: &Path, file| {
            let own_uri = || Some(Uri::from_file_path(path)?.to_string());
            File { uri: self.client_uris.get(&real_path(path)).cloned().or_else(own_uri), ..file }
        };
        let analysed = if self.has_findings {
            let Analysed { files, external, inputs } = workspace.analyse(&inputs, |file| file)?;
            let listed = files.into_iter().map(|AnalysedFile { path, text, analysis }| {
                let file = File::new(self.paths.show(&path), &analysis, &text, &self.paths);
                with_uri(&path, file.with_findings(&analysis, &text))
            });
            Analysed { files: listed.collect(), external, inputs }
        } else {
            File::list(&workspace, &inputs, &self.paths, with_uri)?
        };
        self.files.extend(analysed.files);
        self.files.sort_by(|a, b| (&a.path, &a.uri).cmp(&(&b.path, &b.uri)));
        (!progress.cancel().is_cancelled()).then(|| Report::new(self.files, &analysed.external))
    }
}

/// By real path.
fn find_served_inputs(named: Option<Vec<PathBuf>>, session: &Snapshot) -> IndexMap<PathBuf, InputFile> {
    let mut inputs = IndexMap::new();
    for input in find_inputs(named.as_deref().unwrap_or(&session.folders)) {
        let language = LanguageEntry::of_file(&input.path, "");
        if input.is_named || language.is_none_or(|language| session.settings.languages.contains(&language)) {
            inputs.insert(real_path(&input.path), input);
        }
    }
    inputs
}
