//! Edits of `irlens.toml`. The server writes no file of the user's, so it asks the client to apply them.

use std::collections::HashMap;
use std::ops::Range;
use std::path::Path;

use anyhow::{Context, anyhow, ensure};
use toml_edit::Document;
use tower_lsp_server::ls_types::{
    CreateFile, CreateFileOptions, DocumentChangeOperation, DocumentChanges, OneOf,
    OptionalVersionedTextDocumentIdentifier, ResourceOp, TextDocumentEdit, TextEdit, Uri, WorkspaceEdit,
};

use super::positions::Encoding;
use crate::base::text::Text;

pub struct Replacement {
    /// In bytes.
    pub range: Range<usize>,
    pub text: String,
}

/// An `irlens.toml` as it is on disk. One that does not exist yet is empty.
pub struct SettingsFile {
    pub uri: Uri,
    pub text: Text,
    exists: bool,
}

impl SettingsFile {
    pub fn read(file: &Path) -> anyhow::Result<Self> {
        let uri = Uri::from_file_path(file).context("it has no URI")?;
        let exists = file.is_file();
        ensure!(exists || file.symlink_metadata().is_err(), "it is not a file");
        let content = if exists { std::fs::read_to_string(file)? } else { String::new() };
        // Editors do not count the byte-order mark.
        Ok(Self { uri, text: Text::new(Text::without_mark(&content).to_owned()), exists })
    }

    pub fn edit(&self, replacement: &Replacement, encoding: Encoding) -> WorkspaceEdit {
        let uri = self.uri.clone();
        let edit = TextEdit::new(encoding.range(&self.text, &replacement.range), replacement.text.clone());
        if self.exists {
            return WorkspaceEdit::new(HashMap::from([(uri, vec![edit])]));
        }
        let options = CreateFileOptions { overwrite: Some(false), ignore_if_exists: Some(true) };
        let create = CreateFile { uri: uri.clone(), options: Some(options), annotation_id: None };
        let text_document = OptionalVersionedTextDocumentIdentifier { uri, version: None };
        let operations = vec![
            DocumentChangeOperation::Op(ResourceOp::Create(create)),
            DocumentChangeOperation::Edit(TextDocumentEdit { text_document, edits: vec![OneOf::Left(edit)] }),
        ];
        WorkspaceEdit { document_changes: Some(DocumentChanges::Operations(operations)), ..WorkspaceEdit::default() }
    }
}

pub fn parse_toml(text: &str) -> anyhow::Result<Document<&str>> {
    Document::parse(text).map_err(|error| {
        let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
        anyhow!("line {} is not valid TOML ({})", before.matches('\n').count() + 1, error.message())
    })
}

/// That of the first line.
pub fn line_end_of(text: &str) -> &'static str {
    if text.split_inclusive('\n').next().is_some_and(|line| line.ends_with("\r\n")) { "\r\n" } else { "\n" }
}
