//! URIs as clients really send them.

use std::path::PathBuf;

use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use serde_json::Value;
use tower_lsp_server::ls_types::Uri;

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

/// Encodes what no URI may hold, in every URI of a message. Helix, for one, sends brackets raw, and the
/// library would drop such a message in silence.
pub fn repair_all(message: &mut Value) {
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
    match message {
        Value::Array(items) => items.iter_mut().for_each(repair_all),
        Value::Object(fields) => {
            for (name, value) in fields {
                let is_uri = ["uri", "uris", "profile"].contains(&name.as_str()) || name.ends_with("Uri");
                for value in if let Value::Array(items) = value { &mut items[..] } else { std::slice::from_mut(value) }
                {
                    match value {
                        Value::String(uri) if is_uri && uri.parse::<Uri>().is_err() => {
                            *uri = utf8_percent_encode(uri, ILLEGAL).to_string();
                        }
                        _ => repair_all(value),
                    }
                }
            }
        }
        _ => {}
    }
}
