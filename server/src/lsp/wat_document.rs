//! An open WebAssembly text. Edits are queued at once, and applied by whoever next needs the result.
//!
//! So a burst of keystrokes costs one analysis, and a request always answers for the newest text.

use std::sync::Mutex;

use tower_lsp_server::ls_types::TextDocumentContentChangeEvent;

use super::document::{Snapshot, apply_edits};
use super::lock;
use super::positions::Encoding;
use crate::analysis::WatFile;
use crate::base::text::Text;

pub struct WatDocument {
    encoding: Encoding,
    queue: Mutex<Queue>,
    content: Mutex<Content>,
}

struct Queue {
    edits: Vec<TextDocumentContentChangeEvent>,
    version: i32,
}

struct Content {
    text: Text,
    /// `None` before the first analysis, and after one that panicked.
    file: Option<WatFile>,
}

impl WatDocument {
    pub fn new(text: Text, version: i32, encoding: Encoding) -> Self {
        Self {
            encoding,
            queue: Mutex::new(Queue { edits: Vec::new(), version }),
            content: Mutex::new(Content { text, file: None }),
        }
    }

    pub fn queue_edits(&self, edits: Vec<TextDocumentContentChangeEvent>, version: i32) {
        let mut queue = lock(&self.queue);
        queue.edits.extend(edits);
        queue.version = version;
    }

    pub fn read<T>(&self, read: impl FnOnce(Snapshot) -> T) -> T {
        let content = &mut *lock(&self.content);
        let (edits, version) = {
            let mut queue = lock(&self.queue);
            (std::mem::take(&mut queue.edits), queue.version)
        };
        let file = content.file.take();
        let file = match (apply_edits(&mut content.text, edits, self.encoding), file) {
            (Some(change), Some(mut file)) => {
                file.update(&content.text, change);
                file
            }
            (_, file) => file.unwrap_or_else(|| WatFile::new(content.text.as_str())),
        };
        let analysis = content.file.insert(file).analysis();
        read(Snapshot { text: &content.text, analysis, version, encoding: self.encoding })
    }
}
