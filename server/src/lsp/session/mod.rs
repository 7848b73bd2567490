//! All that the server knows. Only the main loop touches it.
//!
//! The events here change the state and note what has become due. [`Session::advance`] then starts the work:
//! `tasks` the builds, `visits` the analysis of documents, and `checks` the comparison of inputs with the present.

mod checks;
mod documents;
mod hints;
mod settings_files;
mod targets;
mod tasks;
#[cfg(test)]
mod tests;
mod visits;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use serde_json::Value;
use tokio::sync::oneshot;
use tower_lsp_server::ls_types::{Diagnostic, InitializeParams, Uri, WorkspaceFoldersChangeEvent};

use super::baseline::Pin;
use super::builds::{Builds, Task};
use super::document::Document;
use super::main_loop::SessionHandle;
use super::progress::Progresses;
use super::runs::Runs;
use super::settings::{DeltaBase, Settings};
use super::show_function::Views;
use super::snapshot::{Editor, Snapshot};
use super::status::Status;
use super::updates::Updates;
use super::uri::{DocumentKey, file_path};
use crate::analysis::Builder;
use crate::base::log::{self, Level};
use crate::base::overlay::Overlay;
use checks::{Checks, Urgency};
use documents::OpenDocument;
use targets::Offers;

pub struct Session {
    handle: SessionHandle,
    snapshot: Snapshot,
    documents: BTreeMap<DocumentKey, OpenDocument>,
    pins: BTreeMap<DocumentKey, Arc<Pin>>,
    pub builds: Builds,
    /// Something has happened that may change which tasks are needed.
    needs_plan: bool,
    checks: Checks,
    /// How many threads are analysing documents.
    running_visits: usize,
    /// Requests that wait until a document is no longer being built.
    awaiting_build: Vec<(DocumentKey, oneshot::Sender<()>)>,
    /// Likewise, and until its MIR is there too.
    awaiting_mir: Vec<(DocumentKey, oneshot::Sender<()>)>,
    /// What the client has been sent for each `irlens.toml`.
    diagnosed_settings: BTreeMap<PathBuf, Vec<Diagnostic>>,
    offers: Offers,
    /// Applies unless a setting names another.
    default_log_level: Level,
    pub updates: Updates,
    pub progresses: Progresses,
    pub views: Views,
}

impl Session {
    pub fn new(handle: SessionHandle, editor: Arc<Editor>, params: InitializeParams, default_log_level: Level) -> Self {
        #[expect(deprecated, reason = "clients without workspace folders send only this")]
        let root = params.root_uri;
        let folders = match params.workspace_folders {
            Some(folders) if !folders.is_empty() => folders.into_iter().map(|folder| folder.uri).collect(),
            _ => Vec::from_iter(root),
        };
        let options = params.initialization_options.unwrap_or_default();
        let settings = Settings::default();
        let mut session = Self {
            builds: Builds::new(&settings),
            updates: Updates::new(Arc::clone(&editor), options["status"] == true),
            checks: Checks::default(),
            snapshot: Snapshot {
                editor,
                builder: Arc::new(Builder::new(settings.toolchain())),
                settings: Arc::new(settings),
                is_trusted: options["trusted"] == true,
                folders: folders.iter().filter_map(file_path).collect(),
                overlay: Overlay::default(),
                runs: Arc::default(),
            },
            handle,
            documents: BTreeMap::new(),
            pins: BTreeMap::new(),
            needs_plan: false,
            running_visits: 0,
            awaiting_build: Vec::new(),
            awaiting_mir: Vec::new(),
            diagnosed_settings: BTreeMap::new(),
            offers: Offers::default(),
            default_log_level,
            progresses: Progresses::default(),
            views: Views::default(),
        };
        session.take_settings(&options["settings"]);
        tracing::info!("irlens {} has started", env!("CARGO_PKG_VERSION"));
        session
    }

    pub fn snapshot(&self) -> &Snapshot {
        &self.snapshot
    }

    /// The open documents whose language is switched on.
    pub fn documents(&self) -> impl Iterator<Item = &Arc<Document>> {
        self.documents.values().map(|open| &open.document).filter(|document| self.serves(document))
    }

    /// Starts what is due, and queues what the client is to be told.
    pub fn advance(&mut self, now: Instant) {
        self.start_tasks(now);
        self.start_visits();
        self.start_check(now);
        self.start_offers();
        // Until then, it is not known whether the last event leads to a build.
        if self.checks.are_settled() && self.documents.values().all(OpenDocument::is_reviewed) {
            self.report_status();
        }
    }

    /// When [`Self::advance`] has work though no event has come.
    pub fn next_deadline(&self, now: Instant) -> Option<Instant> {
        self.builds.scheduler.next_due(now).into_iter().chain(self.checks.next_due()).min()
    }

    pub fn trust(&mut self) {
        if !std::mem::replace(&mut self.snapshot.is_trusted, true) {
            let is_choice = |task: &Task| matches!(task, Task::Choose(..));
            self.builds.request_where(is_choice, "the workspace is now trusted", Instant::now());
            self.refresh_all();
        }
    }

    pub fn change_settings(&mut self, value: &Value) {
        if self.take_settings(value) {
            self.refresh_all();
        }
    }

    pub fn change_folders(&mut self, event: &WorkspaceFoldersChangeEvent) {
        let mut folders = self.snapshot.folders.to_vec();
        folders.retain(|folder| !event.removed.iter().any(|removed| file_path(&removed.uri).as_ref() == Some(folder)));
        folders.extend(event.added.iter().filter_map(|added| file_path(&added.uri)));
        self.snapshot.folders = folders.into();
    }

    /// A file has been written, and not every file system says so.
    pub fn check_disk(&mut self) {
        self.checks.suspect_all(Urgency::AtOnce);
    }

    pub fn change_runs(&mut self, change: impl FnOnce(&mut Runs)) {
        change(Arc::make_mut(&mut self.snapshot.runs));
        self.refresh_all();
    }

    pub fn pin(&mut self, pins: Vec<Pin>) {
        for pin in pins {
            let key = DocumentKey::new(&pin.uri);
            self.refresh(&key);
            self.pins.insert(key, Arc::new(pin));
        }
    }

    /// Of one document, or of all. Returns those that had a pin.
    pub fn unpin(&mut self, uri: Option<&Uri>) -> Vec<Uri> {
        let key = uri.map(DocumentKey::new);
        let removed =
            Vec::from_iter(self.pins.extract_if(.., |pinned, _| key.as_ref().is_none_or(|key| key == pinned)));
        for (key, _) in &removed {
            self.refresh(key);
        }
        removed.iter().map(|(_, pin)| pin.uri.clone()).collect()
    }

    /// Asks for the document's MIR. The sender is dropped once that is there, or cannot be had.
    pub fn await_mir(&mut self, uri: &Uri, sender: oneshot::Sender<()>) {
        self.builds.ask_for_mir(DocumentKey::new(uri));
        self.awaiting_mir.push((DocumentKey::new(uri), sender));
        self.needs_plan = true;
        self.updates.status_may_have_changed();
    }

    fn serves(&self, document: &Document) -> bool {
        self.snapshot.settings.languages.contains(&document.language)
    }

    /// The document's lenses have changed, and the client cannot know that.
    fn refresh(&mut self, key: &DocumentKey) {
        if let Some(open) = self.documents.get_mut(key) {
            open.needs_review = true;
        }
        self.updates.refresh_lenses();
    }

    fn refresh_all(&mut self) {
        for open in self.documents.values_mut() {
            open.needs_review = true;
        }
        self.needs_plan = true;
        self.updates.refresh_lenses();
    }

    /// True if they have changed.
    fn take_settings(&mut self, value: &Value) -> bool {
        let (new, complaints) = Settings::parse(value);
        complaints.into_iter().for_each(|complaint| self.updates.say_once(complaint));
        let old = std::mem::replace(&mut self.snapshot.settings, Arc::new(new));
        let new = Arc::clone(&self.snapshot.settings);
        log::set_level(new.log_level.unwrap_or(self.default_log_level));
        (self.builds.scheduler.trigger, self.builds.scheduler.debounce) = (new.trigger, new.debounce);
        if new.trigger != old.trigger {
            self.builds.scheduler.release("the settings have changed", Instant::now());
        }
        // The numbers of another compiler or target are not even stale.
        if new.clang != old.clang || new.target != old.target {
            self.snapshot.builder = Arc::new(Builder::new(new.toolchain()));
            self.builds.clear();
            for open in self.documents.values_mut() {
                open.earlier.clear();
            }
        }
        new != old
    }

    fn report_status(&mut self) {
        if !self.updates.needs_status() && self.awaiting_build.is_empty() && self.awaiting_mir.is_empty() {
            return;
        }
        let (building, compiling) = (self.builds.building(), self.builds.compiling());
        let building_own_unit = self.builds.building_own_unit();
        let is_awaited = |key: &DocumentKey| {
            let remarks_follow_mir = self.builds.wants_remarks(key) && building_own_unit.contains(key);
            compiling.contains(key) || remarks_follow_mir || self.builds.is_fetching_remarks(key)
        };
        self.awaiting_build.retain(|(key, sender)| is_awaited(key) && !sender.is_closed());
        self.awaiting_mir.retain(|(key, sender)| building_own_unit.contains(key) && !sender.is_closed());
        if self.updates.needs_status() {
            let mut status = Status::new(self.pins.values().map(|pin| pin.uri.clone()));
            for open in self.documents.values().filter(|open| self.serves(&open.document)) {
                let document = &open.document;
                status.add_builds(&document.uri, &self.builds.of_document(document, &[], &self.snapshot));
                if building.contains(&document.key) {
                    status.add_building(&document.uri);
                }
                if open.is_stale {
                    status.add_stale(&document.uri);
                }
                if let Some(target) = &open.target {
                    status.add_target(&target.status);
                }
            }
            self.updates.set_status(status);
        }
    }

    fn warn_if_git_is_not_trusted(&mut self) {
        if let DeltaBase::Revision(name) = &self.snapshot.settings.delta_base
            && !self.snapshot.is_trusted
            && self.documents().any(|document| document.file.is_some())
        {
            self.updates.say_once(format!("Comparing with `{name}` needs git, which runs only in a trusted workspace. Trust it to see what has changed."));
        }
    }
}
