//! Wakes a document's tasks when a file that they rest on changes behind the editor's back.
//!
//! The operating system tells of changes, so nothing runs at rest. Not every client can watch files, and none
//! would tell of a header outside the workspace. An event only says when to look: what is stale is decided on reading.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use notify::{ErrorKind, Event, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};
use tokio::sync::Notify;

use super::lock;
use crate::base::paths::{folder_of, in_real_folder, real_path};
use crate::toolchain::Places;

/// A save or a checkout is a burst of events, and is looked at once.
pub const SETTLING_TIME: Duration = Duration::from_millis(100);

pub struct Disk {
    /// With the folders that it watches.
    watcher: Result<Mutex<(RecommendedWatcher, HashSet<PathBuf>)>, String>,
    listeners: Arc<Listeners>,
}

#[derive(Default)]
struct Listeners {
    all: Mutex<Vec<Weak<Listener>>>,
    generation: AtomicU64,
}

/// One task's interest in the disk.
#[derive(Default)]
pub struct Listener {
    /// Real paths. The files include every folder and link on the way to them, since those can be replaced too.
    places: Mutex<Places>,
    woken: Notify,
}

impl Disk {
    pub fn new() -> Self {
        let listeners = Arc::<Listeners>::default();
        let told = Arc::clone(&listeners);
        let on_event = move |event: notify::Result<Event>| match event {
            Ok(event) if !event.need_rescan() => {
                told.wake(|places| event.paths.iter().any(|path| concerns(path, places)));
            }
            // Events were lost.
            _ => told.wake(|_| true),
        };
        // Without reads, or our own would wake us.
        let watcher =
            RecommendedWatcher::new(on_event, notify::Config::default().with_event_kinds(EventKindMask::CORE));
        let watcher = watcher.map(|watcher| Mutex::new((watcher, HashSet::new())));
        Self { watcher: watcher.map_err(|error| cannot_watch(&error)), listeners }
    }

    pub fn listener(&self) -> Arc<Listener> {
        let (listener, mut all) = (Arc::default(), lock(&self.listeners.all));
        all.retain(|other| other.strong_count() > 0);
        all.push(Arc::downgrade(&listener));
        listener
    }

    /// From now on, a change in these places wakes the listener. It blocks, and is due again after each
    /// waking, since folders come and go. An error is a message for the user.
    pub fn follow(&self, listener: &Listener, places: Places) -> Result<(), String> {
        let places = with_ancestors(places);
        let own = folders_to_watch(&places);
        if std::mem::replace(&mut *lock(&listener.places), places.clone()) != places {
            self.listeners.generation.fetch_add(1, SeqCst);
        }

        let (watcher, watched) = &mut *lock(self.watcher.as_ref().map_err(String::clone)?);
        let wanted: HashSet<PathBuf> =
            self.listeners.living().iter().flat_map(|other| folders_to_watch(&lock(&other.places))).collect();
        watched.extract_if(|folder| !wanted.contains(folder)).for_each(|folder| _ = watcher.unwatch(&folder));
        for folder in own {
            match watcher.watch(&folder, RecursiveMode::NonRecursive) {
                Ok(()) => _ = watched.insert(folder),
                Err(error) if matches!(error.kind, ErrorKind::MaxFilesWatch) => return Err(cannot_watch(&error)),
                // The folder above one that is missing tells of its arrival.
                Err(_) => {}
            }
        }
        Ok(())
    }

    /// Network file systems send no events.
    pub fn wake_all(&self) {
        self.listeners.wake(|_| true);
    }

    /// While it stays the same, so does all that is followed.
    pub fn generation(&self) -> u64 {
        self.listeners.generation.load(SeqCst)
    }
}

impl Listeners {
    fn living(&self) -> Vec<Arc<Listener>> {
        lock(&self.all).iter().filter_map(Weak::upgrade).collect()
    }

    fn wake(&self, is_concerned: impl Fn(&Places) -> bool) {
        for listener in self.living().iter().filter(|listener| is_concerned(&lock(&listener.places))) {
            self.generation.fetch_add(1, SeqCst);
            listener.wake();
        }
    }
}

impl Listener {
    pub fn wake(&self) {
        self.woken.notify_one();
    }

    pub async fn woken(&self) {
        self.woken.notified().await;
        tokio::time::sleep(SETTLING_TIME).await;
    }
}

fn concerns(path: &Path, places: &Places) -> bool {
    places.files.contains(path) || path.parent().is_some_and(|folder| places.folders.contains(folder))
}

fn with_ancestors(places: Places) -> Places {
    let (mut files, mut seen) = (HashSet::new(), HashSet::new());
    let mut pending: Vec<PathBuf> = places.files.iter().chain(&places.folders).cloned().collect();
    while let Some(path) = pending.pop() {
        for step in path.ancestors().take_while(|&step| seen.insert(step.to_owned())).map(in_real_folder) {
            // A link's target may lead through more links.
            let is_new = files.insert(step.clone());
            pending.extend(step.read_link().ok().filter(|_| is_new).map(|target| folder_of(&step).join(target)));
        }
    }
    Places { files, folders: places.folders.iter().map(|folder| real_path(folder)).collect() }
}

/// Files are watched through their folders, since editors save by replacing them.
fn folders_to_watch(places: &Places) -> HashSet<PathBuf> {
    let parents: HashSet<&Path> = places.files.iter().filter_map(|file| file.parent()).collect();
    parents.into_iter().map(Path::to_owned).chain(places.folders.iter().cloned()).collect()
}

fn cannot_watch(error: &notify::Error) -> String {
    let cause =
        if matches!(error.kind, ErrorKind::MaxFilesWatch) { "too many are watched" } else { &error.to_string() };
    format!("Cannot watch files: {cause}. Changes on disk are noticed only at the next request or save.")
}
