//! An open Rust, C or C++ file: its buffer, its outline, and what builds have found for it.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use tower_lsp_server::ls_types::TextDocumentContentChangeEvent;

use super::document::{Snapshot, apply_edits};
use super::lock;
use super::positions::Encoding;
use crate::analysis::{Absence, Evidence, InputKind, Measurement, SourceText, analyse_source, differs_from_file};
use crate::base::overlay::Overlay;
use crate::base::paths::real_path;
use crate::base::text::Text;
use crate::language::{Language, Outliner};

pub struct SourceDocument {
    /// As the client names it, and without links.
    paths: Option<(PathBuf, PathBuf)>,
    /// Compilers go by the extension. A file with another, such as `.inc`, can still be included.
    is_compilable: bool,
    encoding: Encoding,
    buffer: Mutex<Buffer>,
    outline: Mutex<(Outliner, Option<Arc<SourceText>>)>,
    pub results: Mutex<Results>,
    /// The last that was true of the files on disk.
    pub saved_evidence: Mutex<Vec<Evidence>>,
}

#[derive(Clone)]
struct Buffer {
    text: Arc<Text>,
    /// The same text, as compilers take it.
    content: Arc<str>,
    version: i32,
}

#[derive(Clone)]
pub struct Results {
    /// The last good ones.
    pub evidence: Vec<Evidence>,
    /// Why there is nothing newer.
    pub absence: Option<Absence>,
}

impl SourceDocument {
    pub fn new(path: Option<PathBuf>, language: Language, text: Text, version: i32, encoding: Encoding) -> Self {
        let is_compilable = path.as_deref().and_then(InputKind::from_extension) == Some(InputKind::Source);
        let absence = Some(Absence::NotBuilt(if is_compilable { "building" } else { "not a saved source file" }));
        Self {
            paths: path.map(|path| (path.clone(), real_path(&path))),
            is_compilable,
            encoding,
            buffer: Mutex::new(Buffer { content: text.as_str().into(), text: Arc::new(text), version }),
            outline: Mutex::new((Outliner::new(language), None)),
            results: Mutex::new(Results { evidence: Vec::new(), absence }),
            saved_evidence: Mutex::default(),
        }
    }

    /// `None` if no compiler could be given it.
    pub fn path(&self) -> Option<&Path> {
        self.paths.as_ref().filter(|_| self.is_compilable).map(|(path, _)| path.as_path())
    }

    pub fn real_path(&self) -> Option<&Path> {
        self.paths.as_ref().map(|(_, real)| real.as_path())
    }

    pub fn edit(&self, edits: Vec<TextDocumentContentChangeEvent>, version: i32) {
        let buffer = &mut *lock(&self.buffer);
        apply_edits(Arc::make_mut(&mut buffer.text), edits, self.encoding);
        buffer.content = buffer.text.as_str().into();
        buffer.version = version;
    }

    pub fn is_unsaved(&self) -> bool {
        self.real_path().is_none_or(|path| differs_from_file(lock(&self.buffer).text.as_str(), path))
    }

    /// Makes the results the baseline of the last save, if no unsaved buffer went into them.
    pub fn keep_evidence_if_saved(&self) -> bool {
        let evidence = lock(&self.results).evidence.clone();
        let is_saved = |Evidence { real, .. }: &Evidence| self.is_true_of_disk(real);
        let is_kept = !evidence.is_empty() && evidence.iter().all(is_saved) && !self.has_saved_evidence();
        if is_kept {
            *lock(&self.saved_evidence) = evidence;
        }
        is_kept
    }

    /// Whether the baseline of the last save is whole and current.
    pub fn has_saved_evidence(&self) -> bool {
        let evidence = lock(&self.saved_evidence).clone();
        let is_whole = |Evidence { real, standalone }: &Evidence| {
            let lacks_nothing = || self.real_path().is_some_and(|path| !real.needs_standalone(path));
            self.is_true_of_disk(real)
                && standalone.as_ref().map_or_else(lacks_nothing, |alone| self.is_true_of_disk(alone))
        };
        !evidence.is_empty() && evidence.iter().all(is_whole)
    }

    pub fn add_to(&self, overlay: &mut Overlay) {
        if let Some(path) = self.real_path() {
            overlay.insert(path, Arc::clone(&lock(&self.buffer).content));
        }
    }

    /// The current text, outlined, and its version.
    pub fn source(&self) -> (Arc<SourceText>, i32) {
        let (outliner, last) = &mut *lock(&self.outline);
        let buffer = lock(&self.buffer).clone();
        let current = last.take().filter(|last| Arc::ptr_eq(&last.text, &buffer.text));
        let source = current.unwrap_or_else(|| Arc::new(SourceText::new(buffer.text, outliner)));
        (Arc::clone(last.insert(source)), buffer.version)
    }

    pub fn read<T>(&self, overlay: &Overlay, read: impl FnOnce(Snapshot) -> T) -> T {
        let (source, version) = self.source();
        let Results { evidence, absence } = lock(&self.results).clone();
        let analysis =
            analyse_source(self.real_path().unwrap_or(Path::new("")), &source, &evidence, absence.as_ref(), overlay);
        read(Snapshot { text: &source.text, analysis: &Arc::new(analysis), version, encoding: self.encoding })
    }

    fn is_true_of_disk(&self, measurement: &Measurement) -> bool {
        self.real_path().is_some_and(|path| measurement.is_current(path, &Overlay::default()))
    }
}
