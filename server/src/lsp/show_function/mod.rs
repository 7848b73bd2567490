//! The command `irlens.showFunction`: writes a function's view to a file and has the client show it.

mod beside;
mod changes;
mod function_at;
pub mod mir;

pub use changes::{CHANGES_COMMAND, show_changes};
pub use function_at::FunctionAt;

use std::collections::{HashMap, VecDeque};
use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tempfile::TempDir;
use tower_lsp_server::jsonrpc::{Error, Result};
use tower_lsp_server::ls_types::{MessageType, ProgressToken, ShowDocumentParams, Uri};

use super::analyser::DocumentView;
use super::main_loop::SessionHandle;
use super::runs::DocumentRun;
use super::snapshot::{Editor, Snapshot};
use super::uri::file_path;
use super::{in_background, internal_error, parse};
use crate::analysis::{FileBuilds, InputKind, SourceTexts, analyse_webassembly, find_inputs};
use crate::base::paths::real_path;
use crate::base::text::Text;
use crate::config::Target;
use crate::model::{FileAnalysis, Function};
use crate::render::{Extent, FunctionView, ViewLine};

pub const COMMAND: &str = "irlens.showFunction";
pub const LOCATE_COMMAND: &str = "irlens.functionAt";
/// A client may ask for a view again after each edit.
const MAX_KEPT_VIEWS: usize = 32;
const NOT_OPEN: &str = "that document is not open; open it in the editor first";
const MAX_FILE_STEM: usize = 60;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Options {
    /// A second target to show the function on.
    beside: Option<Target>,
    /// Without the summary and the tables.
    #[serde(default)]
    listing_only: bool,
    /// Its MIR, even if it has compiled code.
    #[serde(default)]
    mir: bool,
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
    builds: FileBuilds,
    /// Empty for a document that is no file.
    real_path: PathBuf,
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
    let at = parse_function(&argument)?;
    let options: Options = parse(argument)?;
    if options.mir {
        mir::ask(handle, &at, token.clone()).await?;
    }
    let written = match options.beside {
        Some(target) => beside::write_view(handle, at, target, token).await?,
        None => write_view(handle, at, options).await?,
    };
    hand_over(handle, written).await
}

/// The function whose text has a line, or null. It is cheap enough for each move of a cursor.
pub async fn locate(handle: &SessionHandle, argument: Value) -> Result<Value> {
    let at = parse_function(&argument)?;
    let found = handle.read(&at.uri.clone(), move |view| {
        Some(FunctionAt::new(&at.uri, view.analysis, view.text, at.around(view.analysis, view.text)?))
    });
    Ok(json!(found.await?.flatten()))
}

fn parse_function(argument: &Value) -> Result<FunctionAt> {
    FunctionAt::deserialize(argument)
        .map_err(|error| Error::invalid_params(format!("expected `{{uri, name}}` or `{{uri, line}}`: {error}")))
}

/// Has the client show the file, and gives the command's result.
async fn hand_over(handle: &SessionHandle, Written { folder, path, mut result }: Written) -> Result<Value> {
    handle.send(|session| session.views.keep(folder));
    let uri = Uri::from_file_path(&path).ok_or_else(Error::internal_error)?;
    result["uri"] = json!(uri);
    tokio::spawn(open_in_client(handle.snapshot().await?.editor, uri, path));
    Ok(result)
}

async fn write_view(handle: &SessionHandle, at: FunctionAt, options: Options) -> Result<Written> {
    // A view does not wait for them. An editor asks for it again when they are there.
    let uri = at.uri.clone();
    handle.send(move |session| session.want_remarks(&uri));
    let (open, session) = (handle.read(&at.uri, Subject::of_view).await?, handle.snapshot().await?);
    let written = in_background(move || {
        let subject = match open {
            Some(subject) => subject,
            None => Subject::read(&at.uri, &session)?,
        };
        subject.write_view(&at, &options, &session)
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
    fn of_view(view: &DocumentView) -> Self {
        Self {
            text: Arc::new(view.text.clone()),
            analysis: Arc::clone(view.with_previews().analysis),
            run: DocumentRun::of_view(view),
            builds: view.builds.clone(),
            real_path: view.document.real_path().map(PathBuf::from).unwrap_or_default(),
        }
    }

    /// WebAssembly text or a binary, as it is on disk. A binary is never open.
    fn read(uri: &Uri, session: &Snapshot) -> Result<Self> {
        let input = file_path(uri).filter(|path| path.is_file()).and_then(|path| find_inputs(&[path]).pop());
        let input = input.filter(|input| input.kind != Ok(InputKind::Source));
        let input = input.ok_or_else(|| Error::invalid_params(NOT_OPEN))?;
        let (text, analysis) = analyse_webassembly(&input);
        let run = DocumentRun::of_closed(&input.path, &analysis, &session.runs);
        Ok(Self { text, analysis, run, builds: FileBuilds::default(), real_path: real_path(&input.path) })
    }

    fn write_view(&self, at: &FunctionAt, options: &Options, session: &Snapshot) -> Result<Written> {
        let position = at.position_in(&self.analysis, &self.text)?;
        let function = &self.analysis.functions[position];
        let ran = self.run.as_ref().and_then(|run| run.of(position));
        // Linking may change a body, and only the one that ran has the run's blocks.
        let (shown, file) = match ran.filter(|ran| !ran.is_stale && !ran.analysed_function().instances().is_empty()) {
            Some(ran) => (ran.analysed_function(), &ran.analysed_file().analysis),
            None => (function, &self.analysis),
        };
        // The tables speak of the whole build, of which a preview has only a part.
        let extent =
            if options.listing_only || function.is_preview() { Extent::ListingOnly } else { Extent::Everything };
        if options.mir || function.mir_for_lens().is_some() {
            return mir::write_view(self, at, position, extent, session);
        }
        let mut view = FunctionView::new(shown, file, &mut self.texts(shown, session), extent, ran);
        if let Some(path) = file_path(&at.uri).filter(|_| extent == Extent::Everything) {
            view.add_weval_log(&path, &self.text, &self.analysis, function);
        }
        if extent == Extent::Everything {
            view.add_glossary();
        }
        Written::of_view(&view, function, &FunctionAt::new(&at.uri, &self.analysis, &self.text, position))
    }

    /// What the lines of one of its functions refer to.
    fn texts<'a>(&'a self, function: &Function, session: &'a Snapshot) -> SourceTexts<'a> {
        let compiled = function.is_stale().then(|| self.builds.compiled_text(&self.real_path, function)).flatten();
        SourceTexts::new(&self.text, &session.overlay).measured_from(&self.real_path).compiled_from(compiled)
    }
}

impl Written {
    fn of_view(view: &FunctionView, function: &Function, at: &FunctionAt) -> Result<Self> {
        let text = view.text();
        let result = json!({
            "text": text,
            "graph": view.graphs,
            "sources": sources(view, &at.uri),
            "function": at,
            "stale": function.is_stale(),
            "preview": function.is_preview(),
        });
        Self::new(&function.name, "irlens", &text, result)
    }

    /// `name` is the function's.
    fn new(name: &str, extension: &str, text: &str, result: Value) -> Result<Self> {
        let (folder, path) = write_file(name, extension, text)
            .map_err(|error| internal_error(format!("cannot write the listing to a temporary file: {error}")))?;
        Ok(Self { folder, path, result })
    }
}

/// Each view gets a folder of its own, so that the file can bear the function's name and no editor
/// shows an older listing that it has kept under the same path.
fn write_file(name: &str, extension: &str, text: &str) -> io::Result<(TempDir, PathBuf)> {
    let folder = TempDir::with_prefix("irlens-")?;
    let plain = |character: char| if character.is_ascii_alphanumeric() { character } else { '_' };
    let stem: String = name.chars().take(MAX_FILE_STEM).map(plain).collect();
    let path = folder.path().join(format!("{stem}.{extension}"));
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
    let params = ShowDocumentParams { uri, external: Some(false), take_focus: Some(true), selection: None };
    if !editor.can_show_documents() || editor.client.show_document(params).await != Ok(true) {
        editor.client.show_message(MessageType::INFO, format!("irlens wrote the listing to {}", path.display())).await;
    }
}
