//! What identifies an open document, in any of our languages.

use std::fmt;
use std::path::{Path, PathBuf};

use tower_lsp_server::ls_types::{TextDocumentContentChangeEvent, TextDocumentItem, Uri};

use super::positions::Encoding;
use super::uri::{DocumentKey, file_path};
use crate::analysis::InputKind;
use crate::base::paths::{in_real_folder, real_path};
use crate::base::text::{Change, Text};
use crate::language::LanguageEntry;

/// None of this changes while the document is open.
pub struct Document {
    /// As the client spells it.
    pub uri: Uri,
    pub key: DocumentKey,
    pub language: &'static LanguageEntry,
    /// `None` for one such as `untitled:`.
    pub file: Option<DocumentFile>,
}

pub struct DocumentFile {
    /// In its real folder. Compilers look for a linked file's neighbours beside the link.
    pub path: PathBuf,
    pub real_path: PathBuf,
}

impl Document {
    /// `None` for a language that is not ours. The extension decides where it can, as on the command line.
    pub fn new(item: &TextDocumentItem) -> Option<Self> {
        let path = file_path(&item.uri);
        let by_extension = path.as_deref().and_then(|path| LanguageEntry::of_file(path, &item.text));
        Some(Self {
            uri: item.uri.clone(),
            key: DocumentKey::new(&item.uri),
            language: by_extension.or_else(|| LanguageEntry::of_editor_id(&item.language_id))?,
            file: path.map(|path| DocumentFile { path: in_real_folder(&path), real_path: real_path(&path) }),
        })
    }

    /// Rust, C or C++, as opposed to WebAssembly text.
    pub fn is_source(&self) -> bool {
        self.language.language().is_some()
    }

    pub fn path(&self) -> Option<&Path> {
        self.file.as_ref().map(|file| file.path.as_path())
    }

    pub fn real_path(&self) -> Option<&Path> {
        self.file.as_ref().map(|file| file.real_path.as_path())
    }

    /// `None` if no compiler could be given it. Compilers go by the extension, and a file with another, such as
    /// `.inc`, can only be included.
    pub fn compilable_file(&self) -> Option<&DocumentFile> {
        self.file.as_ref().filter(|file| InputKind::from_extension(&file.path) == Some(InputKind::Source))
    }
}

impl fmt::Display for Document {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.path() {
            Some(path) => path.display().fmt(formatter),
            None => formatter.write_str(self.uri.as_str()),
        }
    }
}

/// All the edits as one change, or `None` if there are none.
pub fn apply_edits(text: &mut Text, edits: Vec<TextDocumentContentChangeEvent>, encoding: Encoding) -> Option<Change> {
    let mut total: Option<Change> = None;
    for edit in edits {
        let range = edit.range.map_or(0..text.end(), |range| encoding.offsets(text, range));
        let change = text.replace(range, &edit.text);
        total = Some(total.map_or(change, |total| total.then(change)));
    }
    total
}
