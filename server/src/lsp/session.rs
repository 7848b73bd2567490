//! What the server knows of its client, and the documents that are open.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::Value;
use tower_lsp_server::Client;
use tower_lsp_server::ls_types::{
    ClientCapabilities, DidChangeTextDocumentParams, InitializeParams, TextDocumentItem, Uri,
    WorkspaceFoldersChangeEvent,
};

use super::baseline::{Pins, Revisions, Watcher};
use super::builds::{AWAITING_SAVE, Builds, Schedule};
use super::disk::{Disk, Listener};
use super::document::{Document, Language};
use super::lock;
use super::positions::Encoding;
use super::runs::Runs;
use super::settings::{Settings, Trigger};
use super::updates::Updates;
use super::uri::{DocumentKey, file_path};
use crate::analysis::{Builder, InputKind};
use crate::base::overlay::Overlay;
use crate::toolchain::{self, Places};

pub struct Session {
    pub client: Client,
    pub capabilities: ClientCapabilities,
    pub encoding: Encoding,
    /// Whether the client asked for `irlens/status`.
    pub wants_status: bool,
    pub updates: Updates,
    pub builds: Builds,
    pub disk: Disk,
    pub pins: Pins,
    pub revisions: Revisions,
    pub runs: Runs,
    /// Only the client can grant it. Without it, no process is started.
    trusted: AtomicBool,
    /// Counts all that may change what a build gives.
    events: AtomicU64,
    settings: Mutex<Arc<Settings>>,
    builder: Mutex<Arc<Builder>>,
    said: Mutex<HashSet<String>>,
    folders: Mutex<Vec<PathBuf>>,
    documents: Mutex<BTreeMap<DocumentKey, Open>>,
}

struct Open {
    document: Arc<Document>,
    /// For a source document whose language is switched on.
    schedule: Option<Schedule>,
    /// For a document that is a file.
    watcher: Option<Watcher>,
}

impl Session {
    pub fn start(client: Client, params: InitializeParams) -> Arc<Self> {
        #[expect(deprecated, reason = "clients without workspace folders send only this")]
        let root = params.root_uri;
        let folders = params.workspace_folders.filter(|folders| !folders.is_empty());
        let uris = folders
            .map_or_else(|| Vec::from_iter(root), |folders| folders.into_iter().map(|folder| folder.uri).collect());
        let options = params.initialization_options.unwrap_or_default();
        let session = Arc::new_cyclic(|session| Self {
            client,
            encoding: Encoding::negotiate(&params.capabilities),
            capabilities: params.capabilities,
            wants_status: options["status"] == true,
            updates: Updates::start(session.clone()),
            builds: Builds::default(),
            disk: Disk::new(),
            pins: Pins::default(),
            revisions: Revisions::default(),
            runs: Runs::default(),
            trusted: AtomicBool::new(options["trusted"] == true),
            events: AtomicU64::new(0),
            settings: Mutex::default(),
            builder: Mutex::new(Arc::new(Builder::new(toolchain::Settings::default()))),
            said: Mutex::default(),
            folders: Mutex::new(uris.iter().filter_map(file_path).collect()),
            documents: Mutex::default(),
        });
        session.take_settings(&options["settings"]);
        session
    }

    pub fn is_trusted(&self) -> bool {
        self.trusted.load(SeqCst)
    }

    pub fn trust(&self) {
        if !self.trusted.swap(true, SeqCst) {
            self.rebuild(Duration::ZERO, |_| true);
            self.wake_watchers();
        }
    }

    pub fn settings(&self) -> Arc<Settings> {
        Arc::clone(&lock(&self.settings))
    }

    pub fn change_settings(self: &Arc<Self>, value: &Value) {
        let old = self.settings();
        let new = self.take_settings(value);
        if new == old {
            return;
        }
        for open in lock(&self.documents).values_mut() {
            if new.clang != old.clang {
                // Another compiler's numbers are not even stale.
                if let Some(source) = open.document.as_source() {
                    lock(&source.results).evidence.clear();
                    lock(&source.saved_evidence).clear();
                }
            }
            if new.clang != old.clang || new.languages != old.languages || new.trigger != old.trigger {
                open.schedule = self.schedule(&open.document);
                self.updates.text_changed(open.document.uri.clone());
            }
            if new.clang != old.clang || new.languages != old.languages || new.delta_base != old.delta_base {
                open.watcher = Watcher::start(self, &open.document);
                self.updates.text_changed(open.document.uri.clone());
            }
        }
        self.updates.lenses_changed();
    }

    pub fn builder(&self) -> Arc<Builder> {
        Arc::clone(&lock(&self.builder))
    }

    pub fn events(&self) -> u64 {
        self.events.load(SeqCst)
    }

    /// Shows the user a message, unless it has been shown before.
    pub fn say_once(&self, message: &str) {
        if lock(&self.said).insert(message.to_owned()) {
            self.updates.say(message.to_owned());
        }
    }

    pub fn folders(&self) -> Vec<PathBuf> {
        lock(&self.folders).clone()
    }

    pub fn change_folders(&self, event: &WorkspaceFoldersChangeEvent) {
        let mut folders = lock(&self.folders);
        folders.retain(|folder| !event.removed.iter().any(|removed| file_path(&removed.uri).as_ref() == Some(folder)));
        folders.extend(event.added.iter().filter_map(|added| file_path(&added.uri)));
    }

    pub fn open(self: &Arc<Self>, item: TextDocumentItem) {
        let bytes = item.text.len() as u64;
        let Some(document) = Document::open(item, self.encoding).map(Arc::new) else { return };
        let kind = if document.language == Language::Wat { InputKind::Wat } else { InputKind::Source };
        if let Err(refusal) = kind.check_size(bytes) {
            return self.say_once(&format!("{} is {refusal}", document.uri.as_str()));
        }
        self.rebuild_if_unsaved(&document);
        let (schedule, watcher) = (self.schedule(&document), Watcher::start(self, &document));
        let open = Open { document: Arc::clone(&document), schedule, watcher };
        lock(&self.documents).insert(DocumentKey::new(&document.uri), open);
        self.updates.text_changed(document.uri.clone());
    }

    pub fn edit(&self, params: DidChangeTextDocumentParams) {
        let Some(document) = self.open_document(&params.text_document.uri) else { return };
        document.edit(params.content_changes, params.text_document.version);
        let settings = self.settings();
        match settings.trigger {
            Trigger::Change => self.rebuild_what_rests_on(&document, settings.debounce),
            Trigger::Save => {
                for other in self.documents().iter().filter(|other| may_rest_on(other, &document)) {
                    other
                        .as_source()
                        .iter()
                        .for_each(|source| _ = lock(&source.results).absence.get_or_insert(AWAITING_SAVE));
                    self.updates.text_changed(other.uri.clone());
                }
            }
        }
        self.updates.text_changed(document.uri.clone());
    }

    /// Cuts the debounce short, and tries a failed build again. One that is under way has the saved text already.
    pub fn save(&self, uri: &Uri) {
        let Some(document) = self.open_document(uri) else { return };
        document.baselines.forget_saved();
        self.disk.wake_all();
        self.updates.results_changed(document.uri.clone());
        let is_running =
            lock(&self.documents).values().any(|open| open.schedule.as_ref().is_some_and(Schedule::is_running));
        if self.settings().trigger == Trigger::Save || !is_running {
            self.rebuild_what_rests_on(&document, Duration::ZERO);
        }
    }

    pub fn close(&self, uri: &Uri) {
        let Some(Open { document, .. }) = lock(&self.documents).remove(&DocumentKey::new(uri)) else { return };
        self.rebuild_if_unsaved(&document);
        self.updates.text_changed(document.uri.clone());
    }

    pub fn follow(&self, listener: &Listener, places: Places) {
        if let Err(message) = self.disk.follow(listener, places) {
            self.say_once(&message);
        }
    }

    /// Not every file system sends events, so a request is a reason to look too.
    pub fn check_disk(&self, uri: &Uri) {
        let documents = lock(&self.documents);
        documents.get(&DocumentKey::new(uri)).iter().flat_map(|open| &open.schedule).for_each(Schedule::check_disk);
    }

    /// Something that a document's results rest on has changed, and not through the editor.
    pub fn disk_changed(&self, uri: &Uri) {
        self.updates.results_changed(uri.clone());
        let awaits_save = |document: &Document| {
            document.as_source().is_some_and(|source| lock(&source.results).absence == Some(AWAITING_SAVE))
        };
        self.rebuild(Duration::ZERO, |document| document.uri == *uri && !awaits_save(document));
    }

    /// `None` also if its language is switched off.
    pub fn document(&self, uri: &Uri) -> Option<Arc<Document>> {
        self.open_document(uri).filter(|document| self.settings().languages.contains(&document.language))
    }

    pub fn documents(&self) -> Vec<Arc<Document>> {
        lock(&self.documents).values().map(|open| Arc::clone(&open.document)).collect()
    }

    /// How many documents have a build under way or due.
    pub fn busy(&self) -> usize {
        lock(&self.documents).values().filter(|open| open.schedule.as_ref().is_some_and(Schedule::is_busy)).count()
    }

    pub fn is_building(&self, uri: &Uri) -> bool {
        let documents = lock(&self.documents);
        documents.get(&DocumentKey::new(uri)).and_then(|open| open.schedule.as_ref()).is_some_and(Schedule::is_busy)
    }

    /// A baseline may be due that waited for a build or for trust.
    pub fn wake_watchers(&self) {
        lock(&self.documents).values().flat_map(|open| &open.watcher).for_each(Watcher::wake);
    }

    pub fn wake_watcher(&self, uri: &Uri) {
        lock(&self.documents).get(&DocumentKey::new(uri)).iter().flat_map(|open| &open.watcher).for_each(Watcher::wake);
    }

    /// The text of every open source file.
    pub fn overlay(&self) -> Overlay {
        let mut overlay = Overlay::default();
        self.documents()
            .iter()
            .filter_map(|document| document.as_source())
            .for_each(|source| source.add_to(&mut overlay));
        overlay
    }

    fn open_document(&self, uri: &Uri) -> Option<Arc<Document>> {
        lock(&self.documents).get(&DocumentKey::new(uri)).map(|open| Arc::clone(&open.document))
    }

    fn take_settings(&self, value: &Value) -> Arc<Settings> {
        let (settings, complaints) = Settings::parse(value);
        complaints.iter().for_each(|complaint| self.say_once(complaint));
        if settings.clang != self.settings().clang {
            *lock(&self.builder) = Arc::new(Builder::new(settings.toolchain()));
        }
        let settings = Arc::new(settings);
        *lock(&self.settings) = Arc::clone(&settings);
        settings
    }

    fn schedule(self: &Arc<Self>, document: &Document) -> Option<Schedule> {
        let source = document.as_source().filter(|source| source.path().is_some())?;
        self.events.fetch_add(1, SeqCst);
        self.settings()
            .languages
            .contains(&document.language)
            .then(|| Schedule::start(self, document.uri.clone(), Arc::clone(source)))
    }

    /// Opening or closing a buffer that differs from its file changes what others are built with.
    fn rebuild_if_unsaved(&self, document: &Document) {
        if document.as_source().is_some_and(|source| source.is_unsaved()) {
            self.rebuild_what_rests_on(document, Duration::ZERO);
        }
    }

    fn rebuild_what_rests_on(&self, changed: &Document, delay: Duration) {
        if changed.as_source().is_some_and(|source| source.real_path().is_some()) {
            self.rebuild(delay, |document| may_rest_on(document, changed));
        }
    }

    fn rebuild(&self, delay: Duration, is_affected: impl Fn(&Document) -> bool) {
        self.events.fetch_add(1, SeqCst);
        for Open { document, schedule, .. } in lock(&self.documents).values() {
            if let Some(schedule) = schedule.as_ref().filter(|_| is_affected(document)) {
                schedule.request(delay);
                self.updates.text_changed(document.uri.clone());
            }
        }
    }
}

/// Without a good build of its present state, it is not known what a document reads.
fn may_rest_on(document: &Document, changed: &Document) -> bool {
    let same_compiler = (document.language == Language::Rust) == (changed.language == Language::Rust);
    let path = changed.as_source().and_then(|source| source.real_path()).filter(|_| same_compiler);
    let Some((source, path)) = document.as_source().zip(path) else { return false };
    let results = lock(&source.results);
    source.real_path() == Some(path)
        || results.absence.is_some()
        || results.evidence.iter().any(|evidence| evidence.real.rests_on(path))
}
