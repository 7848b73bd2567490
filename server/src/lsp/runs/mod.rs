//! The runs whose counts the lenses show. Only a command makes one, and an edit only makes it stale.

mod commands;
mod output;
mod targets;

pub use commands::{CLEAR, LOAD_PROFILE, RUN, clear, load_profile, run};
pub use targets::{TARGETS, targets};

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use super::disk::Listener;
use super::document::{Document, Snapshot};
use super::session::Session;
use super::{in_background, lock};
use crate::analysis::{Run, RunAge, Runnable};
use crate::base::paths::real_path;
use crate::model::FileAnalysis;
use crate::render::Ran;
use crate::toolchain::Places;

/// For each file, the last run that it was part of.
#[derive(Default)]
pub struct Runs {
    files: Mutex<HashMap<PathBuf, Arc<FileRun>>>,
    /// From the first run on.
    listener: OnceLock<Arc<Listener>>,
}

struct FileRun {
    run: Arc<Run>,
    /// Its position in the run's subject.
    file: usize,
}

/// A document's last run, and whether it still holds.
pub struct DocumentRun {
    last: Arc<FileRun>,
    is_stale: bool,
    /// For each function of the document, the position of the one that ran.
    partners: Vec<Option<usize>>,
}

impl Runs {
    pub fn of(&self, session: &Session, document: &Document, snapshot: &Snapshot) -> Option<DocumentRun> {
        let last = {
            let runs = lock(&self.files);
            Arc::clone(runs.get(&(!runs.is_empty()).then(|| key_of(document))?)?)
        };
        let file = last.run.file(last.file);
        let age = if last.run.subject.is_current(file, snapshot.text, &session.overlay()) {
            RunAge::Current
        } else if file.analysis.functions.len() == snapshot.analysis.functions.len() {
            RunAge::Edited
        } else {
            RunAge::Renumbered
        };
        Some(DocumentRun::new(last, snapshot.analysis, age))
    }

    /// Of a WebAssembly file that has just been read from disk.
    pub fn of_closed(&self, path: &Path, analysis: &FileAnalysis) -> Option<DocumentRun> {
        let last = Arc::clone(lock(&self.files).get(&real_path(path))?);
        let places = |analysis: &FileAnalysis| {
            analysis.functions.iter().map(|function| function.place.clone()).collect::<Vec<_>>()
        };
        let is_stale = Runnable::fingerprint_of(path) != Some(last.run.subject.blocks.fingerprint())
            || places(&last.run.file(last.file).analysis) != places(analysis);
        Some(DocumentRun::new(last, analysis, if is_stale { RunAge::Renumbered } else { RunAge::Current }))
    }

    fn keep(&self, session: &Arc<Session>, run: &Arc<Run>) {
        for (position, file) in run.subject.files.iter().enumerate() {
            let key = if file.path.is_absolute() { real_path(&file.path) } else { file.path.clone() };
            lock(&self.files).insert(key, Arc::new(FileRun { run: Arc::clone(run), file: position }));
        }
        self.follow(session);
    }

    /// A file that only the program needs is watched for no document, and its change makes a run stale too.
    fn follow(&self, session: &Arc<Session>) {
        let listen = || {
            let (listener, session) = (session.disk.listener(), Arc::clone(session));
            let woken = Arc::clone(&listener);
            tokio::spawn(async move {
                loop {
                    woken.woken().await;
                    session.updates.lenses_changed();
                    let session = Arc::clone(&session);
                    _ = in_background(move || session.runs.follow(&session)).await;
                }
            });
            listener
        };
        let mut places = Places::default();
        let files: Vec<Arc<FileRun>> = lock(&self.files).values().cloned().collect();
        let mut seen = HashSet::new();
        files
            .iter()
            .filter(|file| seen.insert(Arc::as_ptr(&file.run)))
            .for_each(|file| file.run.subject.add_places(&mut places));
        session.follow(self.listener.get_or_init(listen), places);
    }

    fn clear(&self) {
        lock(&self.files).clear();
    }
}

impl DocumentRun {
    fn new(last: Arc<FileRun>, analysis: &FileAnalysis, age: RunAge) -> Self {
        Self { partners: last.run.match_functions(last.file, analysis, age), is_stale: age != RunAge::Current, last }
    }

    /// Of the document's function at a position.
    pub fn of(&self, position: usize) -> Option<Ran<'_>> {
        let FileRun { run, file } = &*self.last;
        Some(Ran { run, file: *file, function: self.partners[position]?, is_stale: self.is_stale })
    }
}

/// A document that is no file goes by its URI.
fn key_of(document: &Document) -> PathBuf {
    document.path.as_deref().map_or_else(|| document.uri.as_str().into(), real_path)
}
