//! A task for each document on disk, which builds its baseline and notices what changes behind the editor's
//! back: the file, an `irlens.toml`, or the commit that a revision's name means.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use tokio::sync::Notify;

use super::{Baseline, Stamp, stamp};
use crate::analysis::{Builder, Evidence, Monitor, Workspace};
use crate::config::Config;
use crate::lsp::builds::CHECK_INTERVAL;
use crate::lsp::document::Document;
use crate::lsp::session::Session;
use crate::lsp::settings::DeltaBase;
use crate::lsp::source_document::SourceDocument;
use crate::lsp::{in_background, lock};
use crate::text::Text;
use crate::toolchain::{BuildError, Cancel, Overlay, Revision, Variant, in_real_folder, real_path};

/// Dropping it ends the task and its work.
pub struct Watcher {
    wake: Arc<Notify>,
    cancel: Cancel,
}

/// What a name meant in a folder a moment ago, so that its documents ask git once.
#[derive(Default)]
pub struct Revisions(Mutex<HashMap<(PathBuf, String), (Instant, Found)>>);

type Found = Result<Revision, BuildError>;

struct Task {
    session: Arc<Session>,
    document: Arc<Document>,
    path: PathBuf,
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
        let watcher = Self { wake: Arc::default(), cancel: Cancel::default() };
        let (wake, cancel) = (Arc::clone(&watcher.wake), watcher.cancel.clone());
        let (session, document) = (Arc::clone(session), Arc::clone(document));
        let mut task = Task { session, document, stamps: stamps(&path), path, cancel, failed: None, measured: None };
        tokio::spawn(async move {
            while !task.cancel.is_cancelled() {
                task = in_background(move || task.look()).await.ok()?;
                _ = tokio::time::timeout(CHECK_INTERVAL, wake.notified()).await;
            }
            Some(())
        });
        Some(watcher)
    }

    pub fn wake(&self) {
        self.wake.notify_one();
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        self.cancel.cancel();
        self.wake();
    }
}

impl Revisions {
    fn find(&self, folder: &Path, name: &str) -> Found {
        let mut known = lock(&self.0);
        known.retain(|_, (asked, _)| asked.elapsed() < CHECK_INTERVAL);
        let ask = || (Instant::now(), Revision::find(folder, name, &Cancel::default()));
        known.entry((folder.to_owned(), name.to_owned())).or_insert_with(ask).1.clone()
    }
}

impl Task {
    fn look(mut self) -> Self {
        let stamps = stamps(&self.path);
        if std::mem::replace(&mut self.stamps, stamps) != self.stamps {
            self.announce();
        }
        let (settings, document) = (self.session.settings(), Arc::clone(&self.document));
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

    fn follow_revision(&mut self, name: &str) {
        let file = if self.document.as_source().is_some() { in_real_folder(&self.path) } else { real_path(&self.path) };
        let found = self.session.revisions.find(file.parent().unwrap_or(&file), name);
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
    [path.to_owned()].into_iter().chain(Config::places(&in_real_folder(path))).map(|file| stamp(&file)).collect()
}
