//! An open document, in any of our languages.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Deserialize;
use tower_lsp_server::ls_types::{TextDocumentContentChangeEvent, TextDocumentItem, Uri};

use super::baseline::Baselines;
use super::positions::Encoding;
use super::session::Session;
use super::source_document::SourceDocument;
use super::uri::file_path;
use super::wat_document::WatDocument;
use crate::analysis::InputKind;
use crate::base::text::{Change, Text};
use crate::language;
use crate::model::FileAnalysis;

pub struct Document {
    /// As the client spells it.
    pub uri: Uri,
    pub path: Option<PathBuf>,
    pub language: Language,
    pub content: Content,
    pub baselines: Baselines,
}

pub enum Content {
    Wat(Box<WatDocument>),
    Source(Arc<SourceDocument>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Language {
    Wat,
    Rust,
    C,
    Cpp,
}

/// A document's text together with what was found in exactly that text.
pub struct Snapshot<'a> {
    pub text: &'a Text,
    pub analysis: &'a Arc<FileAnalysis>,
    pub version: i32,
    pub encoding: Encoding,
}

impl Language {
    /// By its extension alone. A binary has none.
    pub fn of_path(path: &Path) -> Option<Self> {
        (InputKind::from_extension(path)? != InputKind::Binary)
            .then(|| Self::of_grammar(language::Language::of_file(path, "")))
    }

    fn of_grammar(grammar: Option<language::Language>) -> Self {
        match grammar {
            None => Self::Wat,
            Some(language::Language::Rust) => Self::Rust,
            Some(language::Language::C) => Self::C,
            Some(language::Language::Cpp) => Self::Cpp,
        }
    }
}

impl Document {
    /// `None` for a language that is not ours. The extension decides where it can, as on the command line.
    pub fn open(item: TextDocumentItem, encoding: Encoding) -> Option<Self> {
        let path = file_path(&item.uri);
        let by_extension = path.as_deref().and_then(|path| match InputKind::from_extension(path)? {
            InputKind::Wat => Some(None),
            InputKind::Source => Some(language::Language::of_file(path, &item.text)),
            InputKind::Binary => None,
        });
        let grammar = match (by_extension, item.language_id.as_str()) {
            (Some(grammar), _) => grammar,
            (None, "wat" | "wast") => None,
            (None, "rust") => Some(language::Language::Rust),
            (None, "c") => Some(language::Language::C),
            (None, "cpp") => Some(language::Language::Cpp),
            (None, _) => return None,
        };
        let language = Language::of_grammar(grammar);
        let text = Text::new(item.text);
        let content = match grammar {
            None => Content::Wat(Box::new(WatDocument::new(text, item.version, encoding))),
            Some(grammar) => {
                Content::Source(Arc::new(SourceDocument::new(path.clone(), grammar, text, item.version, encoding)))
            }
        };
        Some(Self { uri: item.uri, path, language, content, baselines: Baselines::default() })
    }

    pub fn as_source(&self) -> Option<&Arc<SourceDocument>> {
        if let Content::Source(source) = &self.content { Some(source) } else { None }
    }

    /// Returns at once.
    pub fn edit(&self, edits: Vec<TextDocumentContentChangeEvent>, version: i32) {
        match &self.content {
            Content::Wat(wat) => wat.queue_edits(edits, version),
            Content::Source(source) => source.edit(edits, version),
        }
    }

    /// Blocks while the text is analysed, but never for a build.
    pub fn read<T>(&self, session: &Session, read: impl FnOnce(Snapshot) -> T) -> T {
        match &self.content {
            Content::Wat(wat) => wat.read(read),
            Content::Source(source) => source.read(&session.overlay(), read),
        }
    }
}

/// All the edits as one change, or `None` if there are none.
pub fn apply_edits(text: &mut Text, edits: Vec<TextDocumentContentChangeEvent>, encoding: Encoding) -> Option<Change> {
    let apply = |edit: TextDocumentContentChangeEvent| {
        let range = edit.range.map_or(0..text.end(), |range| encoding.offsets(text, range));
        text.replace(range, &edit.text)
    };
    edits.into_iter().map(apply).reduce(Change::then)
}
