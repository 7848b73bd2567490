//! What the editor does to documents: it opens, edits, saves, reads and closes them.

use std::sync::Arc;
use std::time::Instant;

use tower_lsp_server::ls_types::{DidChangeTextDocumentParams, TextDocumentItem, Uri};

use super::Session;
use super::checks::{Subject, Urgency};
use crate::analysis::{InputKind, Measurements};
use crate::base::digest::Digest;
use crate::base::text::Text;
use crate::inputs::{Aspect, Inputs, Stamp};
use crate::lsp::analyser::{Analyser, Content, Reader};
use crate::lsp::budgets::BudgetPlace;
use crate::lsp::document::{Document, apply_edits};
use crate::lsp::line_hints::LastExplained;
use crate::lsp::target::DocumentTarget;
use crate::lsp::uri::DocumentKey;

pub struct OpenDocument {
    pub document: Arc<Document>,
    pub version: i32,
    pub content: Content,
    pub analyser: Loan,
    /// The requests that wait for the analyser.
    pub readers: Vec<Reader>,
    /// Its diagnostics and its staleness may have changed.
    pub needs_review: bool,
    pub was_edited: bool,
    pub was_saved: bool,
    /// The last builds that gave it numbers.
    pub earlier: Vec<Measurements>,
    pub last_explained: Arc<LastExplained>,
    pub last_review: Option<LastReview>,
    pub matched_budgets: Vec<BudgetPlace>,
    /// As of the last review that could tell.
    pub target: Option<DocumentTarget>,
    pub is_stale: bool,
    /// The client has been sent diagnostics, which must be taken back.
    pub is_diagnosed: bool,
}

pub enum Loan {
    AtHand(Box<Analyser>),
    Lent { for_review: bool },
}

pub struct LastReview {
    pub inputs: Arc<Inputs>,
    /// Of how those inputs had changed already.
    pub fingerprint: Option<Digest>,
    pub file_stamp: Option<Stamp>,
}

impl OpenDocument {
    pub fn is_reviewed(&self) -> bool {
        !self.needs_review && !matches!(self.analyser, Loan::Lent { for_review: true })
    }
}

impl Session {
    pub fn open(&mut self, item: TextDocumentItem) {
        let Some(document) = Document::new(&item).map(Arc::new) else { return };
        if let Err(refusal) = InputKind::of_language(document.language).check_size(item.text.len() as u64) {
            return self.updates.say_once(format!("{} is {refusal}", document.uri.as_str()));
        }
        let text = Text::new(item.text);
        let (content, analyser) = if document.is_source() {
            (Content::Source(Arc::new(text)), Analyser::default())
        } else {
            (Content::Wat(Vec::new()), Analyser::of_wat(text))
        };
        let open = OpenDocument {
            document: Arc::clone(&document),
            version: item.version,
            content,
            analyser: Loan::AtHand(Box::new(analyser)),
            readers: Vec::new(),
            needs_review: true,
            was_edited: true,
            was_saved: false,
            earlier: Vec::new(),
            last_explained: Arc::default(),
            last_review: None,
            matched_budgets: Vec::new(),
            target: None,
            is_stale: false,
            is_diagnosed: self.documents.get(&document.key).is_some_and(|open| open.is_diagnosed),
        };
        self.documents.insert(document.key.clone(), open);
        self.came_or_went(&document);
    }

    pub fn edit(&mut self, params: DidChangeTextDocumentParams) {
        let Some(open) = self.documents.get_mut(&DocumentKey::new(&params.text_document.uri)) else { return };
        (open.version, open.needs_review, open.was_edited) = (params.text_document.version, true, true);
        let document = Arc::clone(&open.document);
        match &mut open.content {
            Content::Wat(edits) => return edits.extend(params.content_changes),
            Content::Source(text) => {
                // Out of the overlay, a text that no work is reading need not be copied.
                if let Some(path) = document.real_path() {
                    self.snapshot.overlay.remove(path);
                }
                apply_edits(Arc::make_mut(text), params.content_changes, self.snapshot.editor.encoding);
            }
        }
        self.update_overlay(&document);
        self.needs_plan |= self.builds.forget_wanted_remarks();
        for task in self.builds.edited(&document, Instant::now()) {
            self.checks.suspect(Subject::Task(task), Urgency::AtOnce);
        }
    }

    pub fn save(&mut self, uri: &Uri) {
        let Some(open) = self.documents.get_mut(&DocumentKey::new(uri)) else { return };
        open.was_saved = true;
        let document = Arc::clone(&open.document);
        self.builds.saved(&document, Instant::now());
        self.check_disk();
        self.refresh(&document.key);
    }

    pub fn close(&mut self, uri: &Uri) {
        let Some(open) = self.documents.remove(&DocumentKey::new(uri)) else { return };
        self.builds.stop_asking_for_mir(&open.document.key);
        if open.is_diagnosed {
            self.updates.publish(open.document.uri.clone(), Vec::new(), None);
        }
        self.came_or_went(&open.document);
        self.checks.follow_afresh();
    }

    /// The reader is dropped if the document is not served.
    pub fn read(&mut self, uri: &Uri, reader: Reader) {
        let key = DocumentKey::new(uri);
        let Some(document) = self.documents.get(&key).map(|open| Arc::clone(&open.document)) else { return };
        if !self.serves(&document) {
            return;
        }
        self.documents.entry(key.clone()).and_modify(|open| open.readers.push(reader));
        // Not every file system sends events, so a request is a reason to check too.
        if document.is_source() {
            for task in self.builds.tasks_of(&document, &self.snapshot) {
                self.checks.suspect(Subject::Task(task), Urgency::Soon);
            }
            self.checks.suspect(Subject::Document(key), Urgency::Soon);
        }
    }

    /// A buffer that differs from its file changes what others are built with.
    fn came_or_went(&mut self, document: &Document) {
        self.needs_plan = true;
        self.updates.status_may_have_changed();
        if document.is_source() && document.file.is_some() {
            self.update_overlay(document);
            self.checks.suspect_all(Urgency::AtOnce);
        }
    }

    fn update_overlay(&mut self, changed: &Document) {
        let Some(path) = changed.real_path() else { return };
        // Through a link, one file can be open twice.
        let is_same_file = |open: &&OpenDocument| open.document.real_path() == Some(path);
        let open = self.documents.get(&changed.key).or_else(|| self.documents.values().find(is_same_file));
        match open.map(|open| &open.content) {
            Some(Content::Source(text)) => self.snapshot.overlay.insert(path.to_owned(), Arc::clone(text)),
            _ => self.snapshot.overlay.remove(path),
        }
        for open in self.documents.values_mut() {
            open.needs_review |= open.last_review.as_ref().is_some_and(|last| last.inputs.has(path, Aspect::Source));
        }
    }
}
