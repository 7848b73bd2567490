//! The command `irlens.showFunction`: writes a function's view to a file and has the client show it.

use std::io;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tempfile::TempDir;
use tower_lsp_server::jsonrpc::{Error, Result};
use tower_lsp_server::ls_types::{MessageType, ShowDocumentParams, Uri};

use super::session::Session;
use super::{in_background, lock};
use crate::analysis::Function;
use crate::report::function_view;

pub const COMMAND: &str = "irlens.showFunction";
const MAX_FILE_STEM: usize = 60;

/// Names a function in a way that outlasts edits between the lens and the click.
#[derive(Serialize, Deserialize)]
struct Target {
    uri: Uri,
    name: Arc<str>,
    #[serde(default)]
    module: usize,
    /// Tells apart functions of one name.
    #[serde(default)]
    index: u32,
}

/// The folder of views, which goes when the server does.
#[derive(Default)]
pub struct Views {
    folder: Mutex<Option<TempDir>>,
}

pub fn argument(uri: &Uri, function: &Function) -> Value {
    json!(Target { uri: uri.clone(), name: Arc::clone(&function.name), module: function.module, index: function.index })
}

impl Views {
    pub async fn show(self: &Arc<Self>, session: &Arc<Session>, arguments: Vec<Value>) -> Result<Value> {
        let target: Target = serde_json::from_value(arguments.into_iter().next().unwrap_or_default())
            .map_err(|error| Error::invalid_params(format!("expected `{{uri, name}}`: {error}")))?;
        let document =
            session.document(&target.uri).ok_or_else(|| Error::invalid_params("that document is not open"))?;
        let views = Arc::clone(self);
        let (path, text) = in_background(move || {
            let function = document.read(|snapshot| target.find(&snapshot.analysis.functions).cloned());
            let gone = || Error::invalid_params(format!("there is no function `{}` any more", target.name));
            let text = function_view(&function.ok_or_else(gone)?);
            let path = views.write(&target, &text).map_err(|error| Error {
                message: format!("cannot write the listing to a temporary file: {error}").into(),
                ..Error::internal_error()
            })?;
            Ok::<_, Error>((path, text))
        })
        .await??;

        let uri = Uri::from_file_path(&path).ok_or_else(Error::internal_error)?;
        let result = json!({ "uri": uri, "text": text });
        tokio::spawn(open_in_client(Arc::clone(session), uri, path));
        Ok(result)
    }

    /// Each view gets a folder of its own, so that the file can bear the function's name and no editor
    /// shows an older listing that it has kept under the same path.
    fn write(&self, target: &Target, text: &str) -> io::Result<PathBuf> {
        let mut folder = lock(&self.folder);
        let folder = match &mut *folder {
            Some(folder) => folder,
            empty => empty.insert(TempDir::with_prefix("irlens-")?),
        };
        let plain = |character: char| if character.is_ascii_alphanumeric() { character } else { '_' };
        let stem: String = target.name.chars().take(MAX_FILE_STEM).map(plain).collect();
        let path = TempDir::with_prefix_in("", folder.path())?.keep().join(format!("{stem}.irlens"));
        std::fs::write(&path, text)?;
        Ok(path)
    }
}

impl Target {
    fn find<'a>(&self, functions: &'a [Function]) -> Option<&'a Function> {
        let named = functions.iter().filter(|function| function.name == self.name);
        named.min_by_key(|function| (function.module.abs_diff(self.module), function.index.abs_diff(self.index)))
    }
}

async fn open_in_client(session: Arc<Session>, uri: Uri, path: PathBuf) {
    let window = session.capabilities.window.as_ref();
    let can_show = window.and_then(|window| window.show_document.as_ref()).is_some_and(|show| show.support);
    let params = ShowDocumentParams { uri, external: Some(false), take_focus: Some(true), selection: None };
    if !can_show || session.client.show_document(params).await != Ok(true) {
        session.client.show_message(MessageType::INFO, format!("irlens wrote the listing to {}", path.display())).await;
    }
}
