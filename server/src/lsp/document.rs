//! An open document. Edits are queued at once, and applied by whoever next needs the result.
//!
//! So a burst of keystrokes costs one analysis, and a request always answers for the newest text.

use std::sync::Mutex;

use tower_lsp_server::ls_types::{TextDocumentContentChangeEvent, TextDocumentItem, Uri};

use super::lock;
use super::positions::Encoding;
use super::uri::file_path;
use crate::analysis::{FileAnalysis, InputKind, WatFile};
use crate::text::{Change, Text};

pub struct Document {
    /// As the client spells it.
    pub uri: Uri,
    encoding: Encoding,
    queue: Mutex<Queue>,
    content: Mutex<Content>,
}

/// A document's text together with what was found in exactly that text.
pub struct Snapshot<'a> {
    pub text: &'a Text,
    pub analysis: &'a FileAnalysis,
    pub version: i32,
    pub encoding: Encoding,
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

impl Document {
    /// `None` for a language that is not ours.
    pub fn open(item: TextDocumentItem, encoding: Encoding) -> Option<Self> {
        let by_extension = file_path(&item.uri).and_then(|path| InputKind::from_extension(&path));
        if by_extension != Some(InputKind::Wat) && !matches!(item.language_id.as_str(), "wat" | "wast") {
            return None;
        }
        Some(Self {
            uri: item.uri,
            encoding,
            queue: Mutex::new(Queue { edits: Vec::new(), version: item.version }),
            content: Mutex::new(Content { text: Text::new(item.text), file: None }),
        })
    }

    pub fn queue_edits(&self, edits: Vec<TextDocumentContentChangeEvent>, version: i32) {
        let mut queue = lock(&self.queue);
        queue.edits.extend(edits);
        queue.version = version;
    }

    /// Blocks while the analysis catches up.
    pub fn read<T>(&self, read: impl FnOnce(Snapshot) -> T) -> T {
        let content = &mut *lock(&self.content);
        let (edits, version) = {
            let mut queue = lock(&self.queue);
            (std::mem::take(&mut queue.edits), queue.version)
        };
        let changes = edits.into_iter().map(|edit| {
            let whole = 0..content.text.as_str().len();
            let range = edit.range.map_or(whole, |range| self.encoding.offsets(&content.text, range));
            content.text.replace(range, &edit.text)
        });
        let file = match (changes.reduce(Change::then), content.file.take()) {
            (Some(change), Some(mut file)) => {
                file.update(content.text.as_str(), change);
                file
            }
            (_, file) => file.unwrap_or_else(|| WatFile::new(content.text.as_str())),
        };
        let analysis = content.file.insert(file).analysis();
        read(Snapshot { text: &content.text, analysis, version, encoding: self.encoding })
    }
}
