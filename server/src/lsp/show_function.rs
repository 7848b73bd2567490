//! The command `irlens.showFunction`: writes a function's view to a file and has the client show it.

use std::collections::{HashMap, VecDeque};
use std::io;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tempfile::TempDir;
use tower_lsp_server::jsonrpc::{Error, Result};
use tower_lsp_server::ls_types::{MessageType, ShowDocumentParams, Uri};

use super::runs::DocumentRun;
use super::session::Session;
use super::uri::file_path;
use super::{in_background, lock};
use crate::analysis::{InputKind, SourceTexts, analyse_webassembly, find_inputs};
use crate::base::paths::real_path;
use crate::base::text::Text;
use crate::model::{FileAnalysis, Function};
use crate::render::{Extent, FunctionView, ViewLine};

pub const COMMAND: &str = "irlens.showFunction";
/// A client may ask for a view again after each edit.
const MAX_KEPT_VIEWS: usize = 32;
const MAX_FILE_STEM: usize = 60;

/// A function by name, which outlasts edits between the lens and the click. Without a name, the one on or
/// nearest above the line.
#[derive(Deserialize)]
struct Target {
    uri: Uri,
    name: Option<String>,
    /// From 0. With `index`, it tells apart functions of one name.
    #[serde(default)]
    line: usize,
    index: Option<u32>,
}

/// The folders of the last views, which go when the server does.
#[derive(Default)]
pub struct Views {
    folders: Mutex<VecDeque<TempDir>>,
}

/// What a lens passes, to be read as a [`Target`].
#[derive(Serialize)]
pub struct Argument<'a> {
    uri: &'a str,
    name: &'a str,
    line: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    index: Option<u32>,
}

impl<'a> Argument<'a> {
    pub fn new(uri: &'a Uri, function: &'a Function, line: u32) -> Self {
        Self { uri: uri.as_str(), name: &function.name, line, index: function.index() }
    }
}

impl Views {
    pub async fn show(self: &Arc<Self>, session: &Arc<Session>, argument: Value) -> Result<Value> {
        let target: Target = serde_json::from_value(argument)
            .map_err(|error| Error::invalid_params(format!("expected `{{uri, name}}` or `{{uri, line}}`: {error}")))?;
        let (views, reader) = (Arc::clone(self), Arc::clone(session));
        let (path, mut result) = in_background(move || {
            let (source, analysis, run) = read(&reader, &target.uri)?;
            let found = target.find(&analysis, &source);
            let function = found.ok_or_else(|| match &target.name {
                Some(name) => Error::invalid_params(format!("there is no function `{name}` any more")),
                None => Error::invalid_params("there is no function on or above this line"),
            })?;
            let overlay = reader.overlay();
            let ran = run.as_ref().and_then(|run| run.of(analysis.functions.element_offset(function)?));
            // Linking may change a body, and only the one that ran has the run's blocks.
            let (shown, file) = match ran.filter(|ran| !ran.is_stale && !ran.analysed_function().instances().is_empty())
            {
                Some(ran) => (ran.analysed_function(), &ran.analysed_file().analysis),
                None => (function, &analysis),
            };
            let mut texts =
                SourceTexts::new(&source, &overlay).measured_from(&file_path(&target.uri).unwrap_or_default());
            let mut view = FunctionView::new(shown, file, &mut texts, Extent::Everything, ran);
            if let Some(path) = file_path(&target.uri) {
                view.add_weval_log(&path, &source, &analysis, function);
            }
            let text = view.text();
            let path = views.write(&function.name, &text).map_err(|error| Error {
                message: format!("cannot write the listing to a temporary file: {error}").into(),
                ..Error::internal_error()
            })?;
            Ok::<_, Error>((
                path,
                json!({ "text": text, "graph": view.graphs, "sources": sources(&view, &target.uri) }),
            ))
        })
        .await??;

        let uri = Uri::from_file_path(&path).ok_or_else(Error::internal_error)?;
        result["uri"] = json!(uri);
        tokio::spawn(open_in_client(Arc::clone(session), uri, path));
        Ok(result)
    }

    /// Each view gets a folder of its own, so that the file can bear the function's name and no editor
    /// shows an older listing that it has kept under the same path.
    fn write(&self, name: &str, text: &str) -> io::Result<PathBuf> {
        let folder = TempDir::with_prefix("irlens-")?;
        let plain = |character: char| if character.is_ascii_alphanumeric() { character } else { '_' };
        let stem: String = name.chars().take(MAX_FILE_STEM).map(plain).collect();
        let path = folder.path().join(format!("{stem}.irlens"));
        std::fs::write(&path, text)?;
        let mut folders = lock(&self.folders);
        folders.push_front(folder);
        folders.truncate(MAX_KEPT_VIEWS);
        Ok(path)
    }
}

impl Target {
    fn find<'a>(&self, analysis: &'a FileAnalysis, text: &Text) -> Option<&'a Function> {
        let line = |function: &Function| function.place.range().map_or(0, |name| text.line_of(name.start));
        let fits = |function: &&Function| {
            self.name.as_deref().map_or(line(function) <= self.line, |name| *function.name == *name)
        };
        let candidates = analysis.functions.iter().filter(fits);
        candidates.min_by_key(|function| (line(function).abs_diff(self.line), function.index() != self.index))
    }
}

/// An open document, or else a WebAssembly file as it is on disk. A binary is never open.
fn read(session: &Session, uri: &Uri) -> Result<(Arc<Text>, Arc<FileAnalysis>, Option<DocumentRun>)> {
    if let Some(document) = session.document(uri) {
        return Ok(document.read(session, |snapshot| {
            (
                Arc::new(snapshot.text.clone()),
                Arc::clone(snapshot.analysis),
                session.runs.of(session, &document, &snapshot),
            )
        }));
    }
    let input = file_path(uri).filter(|path| path.is_file()).and_then(|path| find_inputs(&[path]).pop());
    let input = input.filter(|input| input.kind != Ok(InputKind::Source));
    let input = input.ok_or_else(|| Error::invalid_params("that document is not open"))?;
    let (text, analysis) = analyse_webassembly(&input);
    let run = session.runs.of_closed(&input.path, &analysis);
    Ok((text, analysis, run))
}

/// Where each line of a view leads. `own` is the function's document.
fn sources(view: &FunctionView, own: &Uri) -> Vec<Value> {
    let mut uris = HashMap::new();
    let entry = |(line, shown): (usize, &ViewLine)| {
        let place = shown.place.as_ref()?;
        let locate =
            || place.file.as_ref().map_or_else(|| Some(own.clone()), |path| Uri::from_file_path(real_path(path)));
        let uri = uris.entry(place.file.clone()).or_insert_with(locate).as_ref()?;
        Some(json!({ "line": line, "uri": uri, "sourceLine": place.line }))
    };
    view.lines.iter().enumerate().filter_map(entry).collect()
}

async fn open_in_client(session: Arc<Session>, uri: Uri, path: PathBuf) {
    let window = session.capabilities.window.as_ref();
    let can_show = window.and_then(|window| window.show_document.as_ref()).is_some_and(|show| show.support);
    let params = ShowDocumentParams { uri, external: Some(false), take_focus: Some(true), selection: None };
    if !can_show || session.client.show_document(params).await != Ok(true) {
        session.client.show_message(MessageType::INFO, format!("irlens wrote the listing to {}", path.display())).await;
    }
}
