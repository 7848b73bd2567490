//! The code action on a generic, and its command, which adds an entry to `instantiate` for the user to complete.

mod edit;

use std::ops::Range;
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tower_lsp_server::jsonrpc::{Error, Result};
use tower_lsp_server::ls_types::{
    CodeAction, CodeActionKind, Command, MessageType, Position, ShowDocumentParams, Uri, WorkspaceEdit,
};

use super::analyser::DocumentView;
use super::main_loop::SessionHandle;
use super::positions::Encoding;
use super::session::Session;
use super::settings_edit::SettingsFile;
use super::snapshot::Editor;
use super::target::settings_file_for;
use super::uri::file_path;
use super::{in_background, parse};
use crate::analysis::placeholder_entry;
use crate::language::Driver;
use crate::model::{Cause, Place};

pub const COMMAND: &str = "irlens.instantiate";

#[derive(Serialize, Deserialize)]
struct Options {
    /// The file that defines the generic.
    uri: Uri,
    entry: String,
}

/// What it takes to put the user at the entry.
struct Addition {
    /// `None` if the file has the entry already.
    edit: Option<WorkspaceEdit>,
    place: ShowDocumentParams,
}

/// Answers before the client has applied the edit. What goes wrong after that is told in a message.
pub async fn add(handle: &SessionHandle, argument: Value) -> Result<Value> {
    let Options { uri, entry } = parse(argument)?;
    let refusal = || Error::invalid_params(format!("{} is not a saved Rust or C++ file", uri.as_str()));
    let path = file_path(&uri).ok_or_else(refusal)?;
    let table = if Driver::of_file(&path).ok_or_else(refusal)? == Driver::Cargo { "cargo" } else { "clang" };
    let session = handle.snapshot().await?;
    let (editor, handle) = (session.editor, handle.clone());
    let (encoding, folders, wanted) = (editor.encoding, session.folders, entry.clone());
    let addition = in_background(move || {
        let file = settings_file_for(&path, &folders);
        Addition::new(&file, table, &wanted, encoding)
            .map_err(|error| Error::invalid_params(format!("cannot change {}: {error:#}", file.display())))
    });
    let addition = addition.await??;
    let answer = json!({ "uri": addition.place.uri });
    tokio::spawn(async move {
        let applied = addition.apply(&editor).await;
        handle.send(Session::check_disk);
        let (kind, message) = match applied {
            Ok(()) if addition.show(&editor).await => return,
            Ok(()) => (MessageType::INFO, format!("Put your own types into `{entry}` in irlens.toml, and save it.")),
            Err(reason) => (MessageType::WARNING, format!("Add `{entry}` to `{table}.instantiate` yourself. {reason}")),
        };
        editor.client.show_message(kind, format!("irlens: {message}")).await;
    });
    Ok(answer)
}

/// For the generic whose header is on the line of a position.
pub fn code_action(view: &DocumentView, position: Position) -> Option<CodeAction> {
    let driver = Driver::of_file(&view.document.compilable_file()?.path)?;
    let line_of = |offset| view.text.line_of(offset) as u32;
    for function in &view.analysis.functions {
        // The outline of an older text has other places.
        let is_current = |name: &Range<usize>| function.place == Place::Name(name.clone());
        let Some(source) = function.source().filter(|source| source.is_generic && is_current(&source.name_range))
        else {
            continue;
        };
        let is_left_out = function.outcome().cause.as_ref().is_some_and(Cause::is_left_out);
        if !is_left_out && (line_of(source.range.start)..=line_of(source.body_start)).contains(&position.line) {
            let title = format!("Measure an instance of {}", function.name);
            let entry = placeholder_entry(source, view.text.as_str(), driver);
            let argument = json!(Options { uri: view.document.uri.clone(), entry });
            let command = Some(Command::new(title.clone(), COMMAND.to_owned(), Some(vec![argument])));
            return Some(CodeAction { title, kind: Some(CodeActionKind::REFACTOR), command, ..CodeAction::default() });
        }
    }
    None
}

impl Addition {
    fn new(file: &Path, table: &str, entry: &str, encoding: Encoding) -> anyhow::Result<Self> {
        let mut file = SettingsFile::read(file)?;
        let mut edit = None;
        if let Some(replacement) = edit::add_entry(file.text.as_str(), table, entry)? {
            edit = Some(file.edit(&replacement, encoding));
            file.text.replace(replacement.range, &replacement.text);
        }
        // What is selected is the last list of parameters, which the user is to type over.
        let parameters = entry.rfind('<').map_or(0, |at| at + 1);
        let length = entry[parameters..].find('>').unwrap_or(0);
        let start = file.text.as_str().find(entry).map(|at| at + parameters);
        let selection = start.map(|start| encoding.range(&file.text, &(start..start + length)));
        let place = ShowDocumentParams { uri: file.uri, external: Some(false), take_focus: Some(true), selection };
        Ok(Self { edit, place })
    }

    async fn apply(&self, editor: &Editor) -> std::result::Result<(), String> {
        let Some(edit) = self.edit.clone() else { return Ok(()) };
        match editor.client.apply_edit(edit).await {
            Ok(answer) if answer.applied => Ok(()),
            Ok(answer) => {
                let reason = answer.failure_reason.as_deref().unwrap_or("the editor refused");
                Err(format!("irlens.toml was not written: {reason}"))
            }
            Err(_) => Err("This editor does not let irlens edit files.".to_owned()),
        }
    }

    /// Whether the client has put the user at the entry.
    async fn show(&self, editor: &Editor) -> bool {
        editor.can_show_documents() && editor.client.show_document(self.place.clone()).await.unwrap_or(false)
    }
}
