//! The command `irlens.showFunction`: writes a function's view to a file and has the client show it.

mod beside;

use std::collections::{HashMap, VecDeque};
use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tempfile::TempDir;
use tower_lsp_server::jsonrpc::{Error, Result};
use tower_lsp_server::ls_types::{MessageType, ProgressToken, ShowDocumentParams, Uri};

use super::main_loop::SessionHandle;
use super::runs::DocumentRun;
use super::snapshot::{Editor, Snapshot};
use super::uri::file_path;
use super::{in_background, internal_error, parse};
use crate::analysis::{InputKind, SourceTexts, analyse_webassembly, find_inputs};
use crate::base::paths::real_path;
use crate::base::text::Text;
use crate::config::Target;
use crate::model::{FileAnalysis, Function};
use crate::render::{Extent, FunctionView, ViewLine};

pub const COMMAND: &str = "irlens.showFunction";
/// A client may ask for a view again after each edit.
const MAX_KEPT_VIEWS: usize = 32;
const MAX_FILE_STEM: usize = 60;

/// A function by name, which outlasts edits between the lens and the click. Without a name, the one on or
/// nearest above the line.
#[derive(Clone, Deserialize)]
pub struct FunctionAt {
    uri: Uri,
    name: Option<String>,
    /// From 0. With `index`, it tells apart functions of one name.
    #[serde(default)]
    line: usize,
    index: Option<u32>,
}

#[derive(Deserialize)]
struct Options {
    /// A second target to show the function on.
    beside: Option<Target>,
}

/// The folders of the last views, which go when the server does.
#[derive(Default)]
pub struct Views {
    folders: VecDeque<TempDir>,
}

/// A file with the function to show.
struct Subject {
    text: Arc<Text>,
    analysis: Arc<FileAnalysis>,
    run: Option<DocumentRun>,
}

/// A view that has been written.
struct Written {
    folder: TempDir,
    path: PathBuf,
    result: Value,
}

/// What a lens passes, to be read as a [`FunctionAt`].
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

pub async fn show(handle: &SessionHandle, argument: Value, token: Option<ProgressToken>) -> Result<Value> {
    let at = FunctionAt::deserialize(&argument)
        .map_err(|error| Error::invalid_params(format!("expected `{{uri, name}}` or `{{uri, line}}`: {error}")))?;
    let Options { beside } = parse(argument)?;
    let Written { folder, path, mut result } = match beside {
        Some(target) => beside::write_view(handle, at, target, token).await?,
        None => write_view(handle, at).await?,
    };
    handle.send(|session| session.views.keep(folder));
    let uri = Uri::from_file_path(&path).ok_or_else(Error::internal_error)?;
    result["uri"] = json!(uri);
    tokio::spawn(open_in_client(handle.snapshot().await?.editor, uri, path));
    Ok(result)
}

async fn write_view(handle: &SessionHandle, at: FunctionAt) -> Result<Written> {
    let open = handle.read(&at.uri, |view| Subject {
        text: Arc::new(view.text.clone()),
        analysis: Arc::clone(view.analysis),
        run: DocumentRun::of_view(view),
    });
    let (open, session) = (open.await?, handle.snapshot().await?);
    let written = in_background(move || {
        let subject = match open {
            Some(subject) => subject,
            None => Subject::read(&at.uri, &session)?,
        };
        subject.write_view(&at, &session)
    });
    written.await?
}

impl Views {
    fn keep(&mut self, folder: TempDir) {
        self.folders.push_front(folder);
        self.folders.truncate(MAX_KEPT_VIEWS);
    }
}

impl Subject {
    /// WebAssembly text or a binary, as it is on disk. A binary is never open.
    fn read(uri: &Uri, session: &Snapshot) -> Result<Self> {
        let input = file_path(uri).filter(|path| path.is_file()).and_then(|path| find_inputs(&[path]).pop());
        let input = input.filter(|input| input.kind != Ok(InputKind::Source));
        let input = input.ok_or_else(|| Error::invalid_params("that document is not open"))?;
        let (text, analysis) = analyse_webassembly(&input);
        Ok(Self { run: DocumentRun::of_closed(&input.path, &analysis, &session.runs), text, analysis })
    }

    fn write_view(&self, at: &FunctionAt, session: &Snapshot) -> Result<Written> {
        let position = at.position_in(&self.analysis, &self.text)?;
        let function = &self.analysis.functions[position];
        let ran = self.run.as_ref().and_then(|run| run.of(position));
        // Linking may change a body, and only the one that ran has the run's blocks.
        let (shown, file) = match ran.filter(|ran| !ran.is_stale && !ran.analysed_function().instances().is_empty()) {
            Some(ran) => (ran.analysed_function(), &ran.analysed_file().analysis),
            None => (function, &self.analysis),
        };
        let source_path = file_path(&at.uri);
        let mut texts =
            SourceTexts::new(&self.text, &session.overlay).measured_from(&source_path.clone().unwrap_or_default());
        let mut view = FunctionView::new(shown, file, &mut texts, Extent::Everything, ran);
        if let Some(path) = &source_path {
            view.add_weval_log(path, &self.text, &self.analysis, function);
        }
        Written::new(&view, &function.name, &at.uri)
    }
}

impl Written {
    /// `name` is the function's, and `own` its document.
    fn new(view: &FunctionView, name: &str, own: &Uri) -> Result<Self> {
        let text = view.text();
        let (folder, path) = write_file(name, &text)
            .map_err(|error| internal_error(format!("cannot write the listing to a temporary file: {error}")))?;
        let result = json!({ "text": text, "graph": view.graphs, "sources": sources(view, own) });
        Ok(Self { folder, path, result })
    }
}

impl FunctionAt {
    /// The function's position in its file.
    pub fn find(&self, analysis: &FileAnalysis, text: &Text) -> Option<usize> {
        let line = |function: &Function| function.place.range().map_or(0, |name| text.line_of(name.start));
        let fits = |function: &Function| match &self.name {
            Some(name) => *function.name == **name,
            None => line(function) <= self.line,
        };
        let candidates = analysis.functions.iter().enumerate().filter(|(_, function)| fits(function));
        let nearest =
            candidates.min_by_key(|(_, function)| (line(function).abs_diff(self.line), function.index() != self.index));
        nearest.map(|(position, _)| position)
    }

    fn position_in(&self, analysis: &FileAnalysis, text: &Text) -> Result<usize> {
        self.find(analysis, text).ok_or_else(|| match &self.name {
            Some(name) => Error::invalid_params(format!("there is no function `{name}` any more")),
            None => Error::invalid_params("there is no function on or above this line"),
        })
    }
}

/// Each view gets a folder of its own, so that the file can bear the function's name and no editor
/// shows an older listing that it has kept under the same path.
fn write_file(name: &str, text: &str) -> io::Result<(TempDir, PathBuf)> {
    let folder = TempDir::with_prefix("irlens-")?;
    let plain = |character: char| if character.is_ascii_alphanumeric() { character } else { '_' };
    let stem: String = name.chars().take(MAX_FILE_STEM).map(plain).collect();
    let path = folder.path().join(format!("{stem}.irlens"));
    std::fs::write(&path, text)?;
    Ok((folder, path))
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

async fn open_in_client(editor: Arc<Editor>, uri: Uri, path: PathBuf) {
    let window = editor.capabilities.window.as_ref();
    let can_show = window.and_then(|window| window.show_document.as_ref()).is_some_and(|show| show.support);
    let params = ShowDocumentParams { uri, external: Some(false), take_focus: Some(true), selection: None };
    if !can_show || editor.client.show_document(params).await != Ok(true) {
        editor.client.show_message(MessageType::INFO, format!("irlens wrote the listing to {}", path.display())).await;
    }
}
