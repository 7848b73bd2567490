//! The command `irlens.setTarget`. The server writes no file of the user's, so it asks the client to.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::{Value, json};
use tower_lsp_server::jsonrpc::{Error, Result};
use tower_lsp_server::ls_types::{MessageType, Uri, WorkspaceEdit};

use super::edit::{line_for, name_target};
use crate::base::paths::{folder_of, real_path, repository_of};
use crate::config::{Config, FILE_NAME, Target};
use crate::lsp::main_loop::SessionHandle;
use crate::lsp::positions::Encoding;
use crate::lsp::session::Session;
use crate::lsp::settings_edit::SettingsFile;
use crate::lsp::uri::required_path;
use crate::lsp::{in_background, parse};

pub const SET_COMMAND: &str = "irlens.setTarget";

#[derive(Deserialize)]
struct Options {
    /// A file or a folder of the project.
    uri: Uri,
    target: Target,
}

/// Answers before the client has applied the edit. What goes wrong after that is told in a message.
pub async fn set(handle: &SessionHandle, argument: Value) -> Result<Value> {
    let Options { uri, target } = parse(argument)?;
    let path = required_path(&uri)?;
    let folders = handle.snapshot().await?.folders;
    let file = in_background(move || settings_file_for(&path, &folders)).await?;
    write_target(handle, &file, target).await?;
    Ok(json!({ "uri": Uri::from_file_path(&file) }))
}

/// The `irlens.toml` that applies to a path, or else where the project's would be.
pub fn settings_file_for(path: &Path, workspace_folders: &[PathBuf]) -> PathBuf {
    let folder = real_path(if path.is_dir() { path } else { folder_of(path) });
    let existing = Config::places(&folder).find(|file| file.is_file());
    let file = existing.unwrap_or_else(|| project_folder(&folder, workspace_folders).join(FILE_NAME));
    // To an editor, another spelling of a path is another document.
    for named in workspace_folders {
        if let Ok(below) = file.strip_prefix(real_path(named)) {
            return named.join(below);
        }
    }
    file
}

/// The innermost workspace folder or, if that holds several projects, the repository inside it.
fn project_folder<'a>(folder: &'a Path, workspace_folders: &[PathBuf]) -> &'a Path {
    let real_folders = Vec::from_iter(workspace_folders.iter().map(|named| real_path(named)));
    let Some(workspace) = folder.ancestors().find(|above| real_folders.iter().any(|real| real == above)) else {
        return folder;
    };
    repository_of(folder).filter(|repository| repository.starts_with(workspace)).unwrap_or(workspace)
}

pub async fn write_target(handle: &SessionHandle, file: &Path, target: Target) -> Result<()> {
    let session = handle.snapshot().await?;
    let (editor, change) = (session.editor, Change { file: file.to_owned(), target });
    let edit = change.edit(editor.encoding).await?;
    let (handle, setting) = (handle.clone(), session.settings.target.clone());
    tokio::spawn(async move {
        let mut warning = None;
        if let Some(edit) = edit {
            warning = match editor.client.apply_edit(edit).await {
                Ok(answer) if answer.applied => change.warning_if_unsaved(editor.encoding).await,
                Ok(answer) => Some(change.refusal(answer.failure_reason.as_deref())),
                Err(_) => Some(change.refusal(None)),
            };
            handle.send(Session::check_disk);
        }
        if let Some(warning) = warning.or_else(|| change.warning_if_overridden(setting.as_ref())) {
            editor.client.show_message(MessageType::WARNING, format!("irlens: {warning}")).await;
        }
    });
    Ok(())
}

#[derive(Clone)]
struct Change {
    file: PathBuf,
    target: Target,
}

impl Change {
    /// `None` if the file on disk names the target already.
    async fn edit(&self, encoding: Encoding) -> Result<Option<WorkspaceEdit>> {
        let change = self.clone();
        let edit = in_background(move || change.read_and_edit(encoding)).await?;
        edit.map_err(|error| Error::invalid_params(format!("cannot change {}: {error:#}", self.file.display())))
    }

    fn read_and_edit(&self, encoding: Encoding) -> anyhow::Result<Option<WorkspaceEdit>> {
        let file = SettingsFile::read(&self.file)?;
        Ok(name_target(file.text.as_str(), &self.target)?.map(|replacement| file.edit(&replacement, encoding)))
    }

    fn refusal(&self, reason: Option<&str>) -> String {
        let file = self.file.display();
        match reason {
            Some(reason) => format!("The target is not changed, since {file} was not written: {reason}"),
            None => format!("The editor did not change {file}. Put `{}` at its top.", line_for(&self.target)),
        }
    }

    /// Most clients leave an edit in an unsaved buffer, and only the file on disk counts.
    async fn warning_if_unsaved(&self, encoding: Encoding) -> Option<String> {
        let is_saved = matches!(self.edit(encoding).await, Ok(None));
        (!is_saved).then(|| format!("Save {} to make `{}` the target.", self.file.display(), self.target))
    }

    fn warning_if_overridden(&self, setting: Option<&Target>) -> Option<String> {
        let setting = setting.filter(|setting| **setting != self.target)?;
        Some(format!(
            "{FILE_NAME} now names `{}`, but the editor still measures `{setting}`, because its setting \
             `irlens.target` comes first. Clear that setting to follow the file.",
            self.target
        ))
    }
}
