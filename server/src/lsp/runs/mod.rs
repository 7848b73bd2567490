//! The runs whose counts the lenses show. Only a command makes one, and an edit only makes it stale.

mod commands;
mod output;
mod targets;

pub use commands::{CLEAR, LOAD_PROFILE, RUN, load_profile, run};
pub use targets::{TARGETS, targets};

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::analyser::DocumentView;
use super::document::Document;
use crate::analysis::{Run, RunAge, Runnable};
use crate::base::paths::real_path;
use crate::code::CodeKind;
use crate::inputs::Recorder;
use crate::model::FileAnalysis;
use crate::render::Ran;

/// For each file, the last run that it was part of.
#[derive(Clone, Default)]
pub struct Runs(HashMap<PathBuf, FileRun>);

#[derive(Clone)]
struct FileRun {
    run: Arc<Run>,
    /// Its position in the run's subject.
    file: usize,
}

/// A document's last run, and whether it still holds.
pub struct DocumentRun {
    last: FileRun,
    is_stale: bool,
    /// For each function of the document, the position of the one that ran.
    partners: Vec<Option<usize>>,
}

impl Runs {
    pub fn clear(&mut self) {
        self.0.clear();
    }

    fn of_one(run: &Arc<Run>) -> Self {
        let mut runs = Self::default();
        for (position, file) in run.subject.files.iter().enumerate() {
            let key = if file.path.is_absolute() { real_path(&file.path) } else { file.path.clone() };
            runs.0.insert(key, FileRun { run: Arc::clone(run), file: position });
        }
        runs
    }

    fn add(&mut self, newer: Self) {
        self.0.extend(newer.0);
    }
}

impl DocumentRun {
    pub fn of_view(view: &DocumentView) -> Option<Self> {
        if machine_code_of(view.analysis).is_some() {
            return None;
        }
        let last = view.session.runs.0.get(&key_of(view.document))?;
        let file = last.run.file(last.file);
        let age = if last.run.subject.is_current(file, view.text, view.checker) {
            RunAge::Current
        } else if file.analysis.functions.len() == view.analysis.functions.len() {
            RunAge::Edited
        } else {
            RunAge::Renumbered
        };
        Some(Self::new(last, view.analysis, age))
    }

    /// Of a WebAssembly file that has just been read from disk.
    pub fn of_closed(path: &Path, analysis: &FileAnalysis, runs: &Runs) -> Option<Self> {
        let last = runs.0.get(&real_path(path))?;
        let ran = &last.run.file(last.file).analysis.functions;
        let has_same_places = ran.iter().map(|old| &old.place).eq(analysis.functions.iter().map(|new| &new.place));
        let is_same = has_same_places && Runnable::fingerprint_of(path) == Some(last.run.subject.blocks.fingerprint());
        Some(Self::new(last, analysis, if is_same { RunAge::Current } else { RunAge::Renumbered }))
    }

    /// Of the document's function at a position.
    pub fn of(&self, position: usize) -> Option<Ran<'_>> {
        let FileRun { run, file } = &self.last;
        Some(Ran { run, file: *file, function: self.partners[position]?, is_stale: self.is_stale })
    }

    fn new(last: &FileRun, analysis: &FileAnalysis, age: RunAge) -> Self {
        let partners = last.run.match_functions(last.file, analysis, age);
        Self { last: last.clone(), is_stale: age != RunAge::Current, partners }
    }
}

/// A file that only the program needs is no input of the document's builds, and its change makes a run stale too.
pub fn record_inputs(view: &DocumentView, recorder: &Recorder) {
    if let Some(FileRun { run, file }) = view.session.runs.0.get(&key_of(view.document)) {
        run.subject.record_inputs(run.file(*file), recorder);
    }
}

/// Only WebAssembly is run.
fn machine_code_of(analysis: &FileAnalysis) -> Option<CodeKind> {
    analysis.code.filter(|code| !code.is_wasm())
}

/// A document that is no file goes by its URI.
fn key_of(document: &Document) -> PathBuf {
    document.real_path().map_or_else(|| document.uri.as_str().into(), Path::to_owned)
}
