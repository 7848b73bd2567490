//! A task for each document on disk, which builds its baseline and notices what changes behind the editor's
//! back: the file, an `irlens.toml`, or the commit that a revision's name means.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};

use super::Baseline;
use crate::analysis::{Builder, Evidence, Monitor, Workspace};
use crate::base::cancel::Cancel;
use crate::base::overlay::Overlay;
use crate::base::paths::{folder_of, in_real_folder, real_path};
use crate::base::text::Text;
use crate::config::Config;
use crate::lsp::disk::Listener;
use crate::lsp::document::Document;
use crate::lsp::session::Session;
use crate::lsp::settings::DeltaBase;
use crate::lsp::source_document::SourceDocument;
use crate::lsp::{in_background, lock};
use crate::toolchain::{BuildError, Places, Revision, Stamp, Variant};

/// Dropping it ends the task and its work.
pub struct Watcher {
    listener: Arc<Listener>,
    cancel: Cancel,
}

/// What git has said since the disk last changed, so that a folder's documents ask once.
#[derive(Default)]
pub struct Revisions(Mutex<Answers>);

#[derive(Default)]
struct Answers {
    generation: u64,
    places: HashMap<PathBuf, Places>,
    found: HashMap<(PathBuf, String), Found>,
}

type Found = Result<Revision, BuildError>;

struct Task {
    session: Arc<Session>,
    document: Arc<Document>,
    path: PathBuf,
    listener: Arc<Listener>,
    cancel: Cancel,
    /// Of the file and of each place for an `irlens.toml`.
    stamps: Vec<Option<Stamp>>,
    /// Those stamps when the saved files last failed to build in full, so that it is not tried again and again.
    failed: Option<Vec<Option<Stamp>>>,
    /// The commit and the stamps of the settings that the revision's baseline was last made from.
    measured: Option<(Found, Vec<Option<Stamp>>)>,
}

impl Watcher {
    pub fn start(session: &Arc<Session>, document: &Arc<Document>) -> Option<Self> {
        let path = document.path.clone()?;
        let watcher = Self { listener: session.disk.listener(), cancel: Cancel::default() };
        let (listener, cancel) = (Arc::clone(&watcher.listener), watcher.cancel.clone());
        let (session, document, stamps) = (Arc::clone(session), Arc::clone(document), stamps(&path));
        let mut task = Task { session, document, stamps, path, listener, cancel, failed: None, measured: None };
        tokio::spawn(async move {
            while !task.cancel.is_cancelled() {
                task = in_background(move || task.look()).await.ok()?;
                task.listener.woken().await;
            }
            in_background(move || task.session.follow(&task.listener, Places::default())).await.ok()
        });
        Some(watcher)
    }

    pub fn wake(&self) {
        self.listener.wake();
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        self.cancel.cancel();
        self.wake();
    }
}

impl Revisions {
    fn places(&self, folder: &Path, generation: u64) -> Places {
        let ask = || Revision::places(folder, &Cancel::default());
        self.since(generation).places.entry(folder.to_owned()).or_insert_with(ask).clone()
    }

    fn find(&self, folder: &Path, name: &str, generation: u64) -> Found {
        let ask = || Revision::find(folder, name, &Cancel::default());
        self.since(generation).found.entry((folder.to_owned(), name.to_owned())).or_insert_with(ask).clone()
    }

    fn since(&self, generation: u64) -> MutexGuard<'_, Answers> {
        let mut answers = lock(&self.0);
        if answers.generation < generation {
            *answers = Answers { generation, ..Answers::default() };
        }
        answers
    }
}

impl Task {
    fn look(mut self) -> Self {
        let (settings, document) = (self.session.settings(), Arc::clone(&self.document));
        let mut places = Places::default();
        if matches!(settings.delta_base, DeltaBase::Revision(_)) && self.session.is_trusted() {
            places = self.session.revisions.places(folder_of(&self.versioned_file()), self.session.disk.generation());
        }
        places.files.extend(stamped_files(&self.path));
        self.session.follow(&self.listener, places);

        let stamps = stamps(&self.path);
        if std::mem::replace(&mut self.stamps, stamps) != self.stamps {
            self.announce();
        }
        match (&settings.delta_base, document.as_source()) {
            _ if !settings.languages.contains(&document.language) || !self.path.exists() => {}
            (DeltaBase::Save, Some(source)) => self.follow_saved(source),
            (DeltaBase::Revision(name), _) if self.session.is_trusted() => self.follow_revision(name),
            (DeltaBase::Revision(name), _) => {
                self.session
                    .say_once(&format!("Deltas against `{name}` need git, which runs only in a trusted workspace."));
            }
            _ => {}
        }
        self
    }

    /// A build of the buffers serves while they are saved. Only otherwise is there one for the baseline's sake.
    fn follow_saved(&mut self, source: &SourceDocument) {
        if source.has_saved_evidence() || self.session.is_building(&self.document.uri) {
            return;
        }
        if source.keep_evidence_if_saved() && source.has_saved_evidence() {
            return self.announce();
        }
        let is_built = lock(&source.results).evidence.iter().any(|evidence| evidence.real.artifact().is_none());
        if is_built && self.session.is_trusted() && self.failed.as_ref() != Some(&self.stamps) {
            if let Ok(evidence) = self.build_saved() {
                *lock(&source.saved_evidence) = vec![evidence];
                self.announce();
            }
            self.failed = (!source.has_saved_evidence()).then(|| self.stamps.clone());
        }
    }

    fn build_saved(&self) -> Result<Evidence, BuildError> {
        // A builder of its own, since the session's keeps each unit's last good build of the buffers.
        let (builder, disk) = (Builder::new(self.session.settings().toolchain()), Overlay::default());
        let unit = builder.unit_for(&self.path, &disk, &self.cancel)?;
        let measure = |variant| builder.measure(&unit, variant, &disk, &self.cancel);
        let real = measure(Variant::Real)?;
        let standalone = real.needs_standalone(&real_path(&self.path)).then(|| measure(Variant::Standalone));
        Ok(Evidence { real, standalone: standalone.and_then(Result::ok) })
    }

    fn versioned_file(&self) -> PathBuf {
        if self.document.as_source().is_some() { in_real_folder(&self.path) } else { real_path(&self.path) }
    }

    fn follow_revision(&mut self, name: &str) {
        let file = self.versioned_file();
        let found = self.session.revisions.find(folder_of(&file), name, self.session.disk.generation());
        let wanted = Some((found.clone(), self.stamps[1..].to_vec()));
        if self.measured == wanted {
            return;
        }
        self.measured = wanted;
        // The older commit's deltas would be wrong while the newer one is built.
        if lock(&self.document.baselines.revision).take().is_some() {
            self.announce();
        }
        match found.and_then(|revision| self.measure_revision(&revision, file, name)) {
            Ok(baseline) => {
                *lock(&self.document.baselines.revision) = Some((name.to_owned(), baseline));
                self.announce();
            }
            Err(BuildError::Cancelled) => {}
            Err(error) => self.session.say_once(&format!("No deltas against `{name}`: {error}")),
        }
    }

    /// A file that the revision lacks has only new functions.
    fn measure_revision(&self, revision: &Revision, file: PathBuf, name: &str) -> Result<Arc<Baseline>, BuildError> {
        if self.document.as_source().is_none() {
            return Ok(Baseline::of_wat(&Text::decode(&revision.read(&file, &self.cancel)?.unwrap_or_default()), name));
        }
        let builder = self.session.builder();
        let workspace = Workspace { builder: &builder, overlay: &Overlay::default(), no_build: None, monitor: self };
        let Some(old) = workspace.analyse_revision(revision, &[file])?.pop() else {
            return Ok(Baseline::new(&Arc::default(), &Text::default(), name));
        };
        if let Some(obstacle) = old.analysis.obstacle.as_ref().filter(|_| old.analysis.has_failed_build()) {
            self.session.say_once(&format!("No deltas against `{name}`, which does not build: {obstacle}"));
        }
        Ok(Baseline::new(&old.analysis, &old.text, name))
    }

    fn announce(&self) {
        self.session.updates.results_changed(self.document.uri.clone());
    }
}

impl Monitor for Task {
    fn started(&self, _: &Path) {}

    fn finished(&self, _: usize) {}

    fn cancel(&self) -> &Cancel {
        &self.cancel
    }
}

fn stamps(path: &Path) -> Vec<Option<Stamp>> {
    stamped_files(path).iter().map(|file| Stamp::of(file)).collect()
}

fn stamped_files(path: &Path) -> Vec<PathBuf> {
    [path.to_owned()].into_iter().chain(Config::places(&in_real_folder(path))).collect()
}
