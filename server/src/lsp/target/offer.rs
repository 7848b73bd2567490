//! Offers to measure the native code of a project that names no target.
//!
//! A project gets the offer once, whatever the answer, and in whichever editor. An empty file in the cache folder
//! remembers that, so a user who declines finds nothing new in the project.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use tower_lsp_server::Client;
use tower_lsp_server::ls_types::{MessageActionItem, MessageType};

use super::command::{settings_file_for, write_target};
use super::edit::line_for;
use crate::base::digest::Digest;
use crate::base::escape::printable;
use crate::base::paths::{folder_of, real_path};
use crate::config::{FILE_NAME, Target};
use crate::lsp::in_background;
use crate::lsp::main_loop::SessionHandle;
use crate::toolchain::CacheSettings;

const ACCEPT: &str = "Measure native code";
const DECLINE: &str = "No, thanks";

pub struct Offer {
    /// The project's `irlens.toml`, which may not exist yet.
    pub file: PathBuf,
    is_fallback: bool,
    /// `None` if there is no cache folder.
    marker: Option<PathBuf>,
}

impl Offer {
    /// `None` for a source outside the workspace, such as a library's that the user only reads.
    pub fn for_source(source: &Path, is_fallback: bool, workspace_folders: &[PathBuf]) -> Option<Self> {
        if !workspace_folders.iter().any(|folder| source.starts_with(real_path(folder))) {
            return None;
        }
        let file = settings_file_for(source, workspace_folders);
        let name = Digest::of(real_path(folder_of(&file)).as_os_str().as_encoded_bytes()).to_string();
        let marker = CacheSettings::from_environment().ok().map(|cache| cache.folder.join("offers").join(name));
        Some(Self { file, is_fallback, marker })
    }

    /// Does nothing if the project has had the offer.
    pub async fn make(self, handle: SessionHandle, client: Client) {
        let marker = self.marker.clone();
        if in_background(move || marker.is_none_or(|marker| claim(&marker))).await != Ok(true) {
            return;
        }
        let action = |title: &str| MessageActionItem { title: title.to_owned(), properties: Default::default() };
        let actions = vec![action(ACCEPT), action(DECLINE)];
        match client.show_message_request(MessageType::INFO, self.question(), Some(actions)).await {
            Ok(Some(answer)) if answer.title == ACCEPT => {
                if let Err(error) = write_target(&handle, &self.file, Target::Native).await {
                    client.show_message(MessageType::WARNING, format!("irlens: {}", error.message)).await;
                }
            }
            Ok(_) => {}
            // The client could not ask, as when it runs in a script. The user has yet to see the offer.
            Err(_) => _ = in_background(move || self.marker.map(fs::remove_file)).await,
        }
    }

    fn question(&self) -> String {
        let folder = folder_of(&self.file);
        let project = printable(&folder.file_name().unwrap_or(folder.as_os_str()).to_string_lossy()).into_owned();
        let question = if self.is_fallback {
            format!(
                "WebAssembly gave no counts for {project}, so the lenses show native code. Always measure native code?"
            )
        } else {
            format!("The lenses in {project} count WebAssembly code. Measure its native code instead?")
        };
        format!("irlens: {question} This writes {} to {FILE_NAME}.", line_for(&Target::Native))
    }
}

/// False if the marker was there. Of two servers that start together, one gets it.
fn claim(marker: &Path) -> bool {
    if fs::create_dir_all(folder_of(marker)).is_err() {
        return true;
    }
    !File::create_new(marker).is_err_and(|error| error.kind() == ErrorKind::AlreadyExists)
}
