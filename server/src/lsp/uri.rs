//! URIs as clients really send them.

use std::path::PathBuf;

use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use serde_json::Value;
use tower_lsp_server::jsonrpc::{Error, Result};
use tower_lsp_server::ls_types::Uri;

/// What no URI may hold.
const ILLEGAL: &AsciiSet = &CONTROLS
    .add(b' ')
    .add(b'"')
    .add(b'<')
    .add(b'>')
    .add(b'[')
    .add(b']')
    .add(b'\\')
    .add(b'^')
    .add(b'`')
    .add(b'{')
    .add(b'|')
    .add(b'}');

/// Clients spell one file in many ways, so a file is known by its decoded path.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum DocumentKey {
    File(PathBuf),
    /// `untitled:`, `git:`, ...
    Other(String),
}

impl DocumentKey {
    pub fn new(uri: &Uri) -> Self {
        file_path(uri).map_or_else(|| Self::Other(uri.as_str().to_owned()), Self::File)
    }
}

/// The library's own conversion takes any scheme for a file.
pub fn file_path(uri: &Uri) -> Option<PathBuf> {
    uri.scheme().as_str().eq_ignore_ascii_case("file").then(|| uri.to_file_path())?.map(PathBuf::from)
}

/// For a command that works only on files.
pub fn required_path(uri: &Uri) -> Result<PathBuf> {
    file_path(uri).ok_or_else(|| Error::invalid_params(format!("{} is not a file; save it first", uri.as_str())))
}

/// Encodes what no URI may hold, in every URI of a message. Helix, for one, sends brackets raw, and the
/// library would drop such a message in silence.
pub fn repair_all(message: &mut Value) {
    match message {
        Value::Array(items) => items.iter_mut().for_each(repair_all),
        Value::Object(fields) => {
            for (name, value) in fields {
                let holds_uris = ["uri", "uris", "profile"].contains(&name.as_str()) || name.ends_with("Uri");
                if holds_uris { repair_uris(value) } else { repair_all(value) }
            }
        }
        _ => {}
    }
}

fn repair_uris(value: &mut Value) {
    match value {
        Value::String(uri) if uri.parse::<Uri>().is_err() => *uri = utf8_percent_encode(uri, ILLEGAL).to_string(),
        Value::Array(uris) => uris.iter_mut().for_each(repair_uris),
        _ => repair_all(value),
    }
}
