//! Brings a document's analysis up to date, and lets requests read it.
//!
//! The session lends a document's [`Analyser`] to one thread at a time, so it needs no lock. Edits and requests that
//! arrive meanwhile are queued. A burst of keystrokes thus costs one analysis, and a request always answers for
//! the newest text.

use std::path::Path;
use std::sync::Arc;

use tower_lsp_server::ls_types::{Diagnostic, TextDocumentContentChangeEvent};

use super::baseline::{Baseline, BaselineSource, Pin, SavedFile};
use super::budgets::BudgetPlace;
use super::diagnostics::diagnostics;
use super::document::{Document, apply_edits};
use super::positions::Encoding;
use super::snapshot::Snapshot;
use super::target::DocumentTarget;
use super::{budgets, runs};
use crate::analysis::{FileBuilds, Preview, SourceText, WatFile};
use crate::base::panics::{Panic, contain};
use crate::base::text::Text;
use crate::inputs::{Changes, Checker, Inputs, Recorder, Stamp};
use crate::language::Outliner;
use crate::model::{FileAnalysis, Function};

/// A request's work on a document.
pub type Reader = Box<dyn FnOnce(Result<&DocumentView, &Panic>) + Send>;

/// What is kept from one analysis of a document to the next. A part is missing before the first, and after a panic.
#[derive(Default)]
pub struct Analyser {
    wat_text: Text,
    wat_file: Option<WatFile>,
    outliner: Option<Outliner>,
    source: Option<Arc<SourceText>>,
    pub saved: SavedFile,
}

/// A document's newest text, as the session hands it over.
pub enum Content {
    /// The edits since the last visit. The analyser has the only copy of the text, so a keystroke copies nothing.
    Wat(Vec<TextDocumentContentChangeEvent>),
    /// Compilers need this text too, so the session keeps it.
    Source(Arc<Text>),
}

/// One turn of an analyser on another thread.
pub struct Visit {
    pub document: Arc<Document>,
    pub version: i32,
    pub content: Content,
    pub analyser: Analyser,
    pub builds: FileBuilds,
    pub preview: Option<Arc<Preview>>,
    /// What the choice of those builds rests on.
    pub choice: Vec<Arc<Inputs>>,
    pub baseline: BaselineSource,
    /// Whether a build may yet give the document other numbers.
    pub is_building: bool,
    pub needs_review: bool,
    /// Of the document's file, as the last review saw it.
    pub reviewed_stamp: Option<Stamp>,
    pub readers: Vec<Reader>,
}

pub struct Visited {
    pub document: Arc<Document>,
    pub analyser: Analyser,
    pub review: Option<Review>,
    /// A pin that waited for its build, and what is to take its place.
    pub completed_pin: Option<(Arc<Pin>, Pin)>,
}

/// What the client is told of a document unasked.
pub struct Review {
    pub version: i32,
    pub diagnostics: Vec<Diagnostic>,
    pub messages: Vec<String>,
    pub matched_budgets: Vec<BudgetPlace>,
    pub target: Option<DocumentTarget>,
    pub is_stale: bool,
    pub file_stamp: Option<Stamp>,
    /// Whether the file has changed during the visit. `changes` then holds one that no reader has seen.
    pub is_overtaken: bool,
    /// What the lenses and the diagnostics rest on, and how that had changed already.
    pub inputs: Arc<Inputs>,
    pub changes: Option<Changes>,
}

/// A document's text together with what was found in exactly that text.
#[derive(Clone, Copy)]
pub struct DocumentView<'a> {
    pub document: &'a Document,
    pub text: &'a Text,
    pub analysis: &'a Arc<FileAnalysis>,
    pub builds: &'a FileBuilds,
    pub is_building: bool,
    pub session: &'a Snapshot,
    pub checker: &'a Checker,
    baseline: &'a BaselineSource,
    /// `analysis` with a preview laid over it.
    previewed: Option<&'a Arc<FileAnalysis>>,
}

impl Visit {
    pub fn perform(mut self, session: &Snapshot, checker: &Checker) -> Visited {
        let mut readers = std::mem::take(&mut self.readers);
        let mut visited = Visited {
            document: Arc::clone(&self.document),
            analyser: Analyser::default(),
            review: None,
            completed_pin: None,
        };
        if let Err(panic) = contain(|| self.analyse_and_read(&mut readers, &mut visited, session, checker)) {
            tracing::error!("{}: {panic}", self.document);
            readers.into_iter().for_each(|reader| reader(Err(&panic)));
        }
        Visited { analyser: self.analyser, ..visited }
    }

    fn analyse_and_read(
        &mut self,
        readers: &mut Vec<Reader>,
        visited: &mut Visited,
        session: &Snapshot,
        checker: &Checker,
    ) {
        // Taken before the file is read for the baseline, so that a change in between is seen as one.
        let file_stamp = self.document.real_path().and_then(Stamp::of);
        self.builds.is_superseded |= self.choice.iter().any(|inputs| !checker.is_current(inputs));
        let analysis = self.analyse(session, checker);
        let Analyser { wat_text, source, saved, .. } = &mut self.analyser;
        let text = source.as_ref().map_or(&*wat_text, |source| &source.text);
        // Done whether or not it is asked for, since the buffer's own analysis serves only until the next edit.
        self.baseline.read_saved_file(saved, &self.document, text, &analysis, source.as_ref(), session);
        let previewed = match (&self.preview, self.document.real_path()) {
            (Some(preview), Some(path)) => preview.laid_over(&analysis, path, text, checker).map(Arc::new),
            _ => None,
        };
        let mut view = DocumentView {
            document: &self.document,
            text,
            analysis: &analysis,
            builds: &self.builds,
            is_building: self.is_building,
            session,
            checker,
            baseline: &self.baseline,
            previewed: previewed.as_ref(),
        };
        let completed;
        if let BaselineSource::Pinned(pin) = &self.baseline
            && let Some(new_pin) = pin.completed(&view)
        {
            completed = BaselineSource::Ready(Arc::clone(&new_pin.baseline));
            view.baseline = &completed;
            visited.completed_pin = Some((Arc::clone(pin), new_pin));
        }
        for reader in readers.drain(..) {
            reader(Ok(&view));
        }
        // If a reader has seen another file, the client must be told when the file changes back.
        if self.needs_review || file_stamp != self.reviewed_stamp {
            visited.review = Some(view.review(self.version, file_stamp, &self.choice));
        }
    }

    fn analyse(&mut self, session: &Snapshot, checker: &Checker) -> Arc<FileAnalysis> {
        match &mut self.content {
            Content::Wat(edits) => self.analyser.analyse_wat(std::mem::take(edits), session.editor.encoding),
            Content::Source(text) => {
                let source = self.analyser.outline(text, &self.document, session);
                let path = self.document.real_path().unwrap_or(Path::new(""));
                Arc::new(self.builds.analyse(path, &source, checker))
            }
        }
    }
}

impl Analyser {
    pub fn of_wat(text: Text) -> Self {
        Self { wat_text: text, ..Self::default() }
    }

    fn analyse_wat(&mut self, edits: Vec<TextDocumentContentChangeEvent>, encoding: Encoding) -> Arc<FileAnalysis> {
        let change = apply_edits(&mut self.wat_text, edits, encoding);
        let file = match (self.wat_file.take(), change) {
            (Some(mut file), Some(change)) => {
                file.update(&self.wat_text, change);
                file
            }
            (Some(file), None) => file,
            (None, _) => WatFile::new(self.wat_text.as_str()),
        };
        Arc::clone(self.wat_file.insert(file).analysis())
    }

    fn outline(&mut self, text: &Arc<Text>, document: &Document, session: &Snapshot) -> Arc<SourceText> {
        if let Some(source) = self.source.as_ref().filter(|source| Arc::ptr_eq(&source.text, text)) {
            return Arc::clone(source);
        }
        let language = document.language.language().expect("only a source document has an outline");
        let mut outliner = self.outliner.take().unwrap_or_else(|| Outliner::new(language));
        let source = Arc::new(SourceText::new(Arc::clone(text), &mut outliner));
        self.outliner = Some(outliner);
        if let Some(file) = document.compilable_file() {
            session.builder.remember_outline(&file.real_path, &source);
        }
        Arc::clone(self.source.insert(source))
    }
}

impl DocumentView<'_> {
    pub fn encoding(&self) -> Encoding {
        self.session.editor.encoding
    }

    /// For what is only shown to the user. A budget, a pin or a report must never read this.
    pub fn with_previews(&self) -> Self {
        Self { analysis: self.previewed.unwrap_or(self.analysis), ..*self }
    }

    /// What the deltas are measured against, if anything.
    pub fn baseline(&self) -> Option<Arc<Baseline>> {
        self.baseline.baseline(self.document)
    }

    fn review(&self, version: i32, file_stamp: Option<Stamp>, choice: &[Arc<Inputs>]) -> Review {
        let (mut messages, mut matched_budgets, mut target) = (Vec::new(), Vec::new(), None);
        let recorded = Recorder::record(self.checker, |recorder| {
            if let Some(path) = self.document.real_path() {
                // A file that arrives, goes or is saved elsewhere changes the baseline.
                recorder.insert_stamp(path, file_stamp);
                self.builds.record_inputs(path, recorder);
            }
            choice.iter().for_each(|inputs| recorder.add(inputs));
            runs::record_inputs(self, recorder);
            target = DocumentTarget::of_view(self, recorder);
            // A source file's errors are left to clangd and rust-analyzer.
            let mut found = if self.document.is_source() { Vec::new() } else { diagnostics(self) };
            match budgets::check(self, recorder) {
                Ok(checked) => {
                    found.extend(checked.diagnostics);
                    matched_budgets = checked.matched;
                }
                Err(error) => messages.push(error.to_string()),
            }
            found
        });
        // Taken before the stamp below, so that a change which is among these is also seen to have overtaken the visit.
        let changes = self.checker.changes(&recorded.inputs);
        Review {
            version,
            diagnostics: recorded.value,
            messages,
            file_stamp,
            is_overtaken: self.document.real_path().and_then(Stamp::of) != file_stamp,
            matched_budgets,
            target,
            is_stale: self.analysis.functions.iter().any(Function::has_stale_lens),
            changes,
            inputs: recorded.inputs,
        }
    }
}
