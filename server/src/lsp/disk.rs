//! Tells the session when an input changes behind the editor's back.
//!
//! The operating system tells of changes, so nothing runs at rest. Not every client can watch files, and none
//! would tell of a header outside the workspace. An event only says when to check: what is stale is decided on reading.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use notify::{ErrorKind, Event, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher as _};

use crate::base::paths::{folder_of, real_path};
use crate::inputs::{Aspect, FileKind, Input, Inputs, Names};

pub struct Watcher {
    /// Or why there is none.
    system: Result<RecommendedWatcher, String>,
    watched_folders: HashSet<PathBuf>,
    followed: HashSet<Input>,
    /// Shared with the thread that hears of changes, so that the others wake nobody.
    interest: Arc<Mutex<Interest>>,
}

/// The changes that matter. All paths are in real folders.
#[derive(Default)]
struct Interest {
    /// With every folder and link on the way to an input, since those can be replaced too.
    paths: HashSet<PathBuf>,
    listings: HashSet<(PathBuf, Names)>,
}

/// Finds the real folder of many paths, with one look at each folder.
#[derive(Default)]
struct Resolver {
    interest: Interest,
    real_folders: HashMap<PathBuf, PathBuf>,
    seen: HashSet<PathBuf>,
}

impl Watcher {
    pub fn new(on_change: impl Fn() + Send + 'static) -> Self {
        let interest = Arc::<Mutex<Interest>>::default();
        let shared = Arc::clone(&interest);
        let on_event = move |event: notify::Result<Event>| {
            let matters = match event {
                Ok(event) if !event.need_rescan() => {
                    let interest = shared.lock().unwrap_or_else(PoisonError::into_inner);
                    event.paths.iter().any(|path| interest.takes_in(path))
                }
                // Events were lost.
                _ => true,
            };
            if matters {
                on_change();
            }
        };
        // Without reads, or our own would wake us.
        let system = RecommendedWatcher::new(on_event, notify::Config::default().with_event_kinds(EventKindMask::CORE));
        let system = system.map_err(|error| cannot_watch(&error));
        Self { system, watched_folders: HashSet::new(), followed: HashSet::new(), interest }
    }

    /// Adds the inputs of some records to those that are followed. It blocks. An error is a message for the user.
    pub fn follow_also(&mut self, records: &[Arc<Inputs>]) -> Result<(), String> {
        let more = self.resolve_new(records);
        let mut folders = more.folders();
        folders.retain(|folder| !self.watched_folders.contains(folder));
        let mut interest = self.interest.lock().unwrap_or_else(PoisonError::into_inner);
        interest.paths.extend(more.paths);
        interest.listings.extend(more.listings);
        drop(interest);
        self.watch(folders)
    }

    /// Follows these and nothing else. That is due after each change, since folders and links come and go.
    pub fn follow_only(&mut self, records: &[Arc<Inputs>]) -> Result<(), String> {
        self.followed.clear();
        let interest = self.resolve_new(records);
        let folders = interest.folders();
        *self.interest.lock().unwrap_or_else(PoisonError::into_inner) = interest;
        let system = self.system.as_mut().map_err(|message| message.clone())?;
        for unwanted in self.watched_folders.drain().filter(|folder| !folders.contains(folder)) {
            _ = system.unwatch(&unwanted);
        }
        self.watch(folders)
    }

    fn resolve_new(&mut self, records: &[Arc<Inputs>]) -> Interest {
        let mut resolver = Resolver::default();
        Inputs::visit(records.iter().map(Arc::as_ref), |input, _| {
            if !self.followed.contains(input) {
                self.followed.insert(input.clone());
                resolver.add(input);
            }
        });
        resolver.interest
    }

    fn watch(&mut self, folders: HashSet<PathBuf>) -> Result<(), String> {
        let system = self.system.as_mut().map_err(|message| message.clone())?;
        // The folder above one that is missing tells of its arrival.
        for folder in folders.into_iter().filter(|folder| folder.is_dir()) {
            match system.watch(&folder, RecursiveMode::NonRecursive) {
                Ok(()) => _ = self.watched_folders.insert(folder),
                Err(error) if matches!(error.kind, ErrorKind::MaxFilesWatch) => return Err(cannot_watch(&error)),
                Err(_) => {}
            }
        }
        Ok(())
    }
}

impl Interest {
    fn takes_in(&self, path: &Path) -> bool {
        let is_listed = |names: &Names| {
            // What has gone may have been a folder.
            let kind = || if path.is_file() { FileKind::File } else { FileKind::Folder };
            self.listings.contains(&(folder_of(path).to_owned(), *names))
                && (names.take(path, FileKind::File) || names.take(path, kind()))
        };
        self.paths.contains(path) || Names::ALL.iter().any(is_listed)
    }

    /// Files are watched through their folders, since editors save by replacing them.
    fn folders(&self) -> HashSet<PathBuf> {
        let parents: HashSet<&Path> = self.paths.iter().filter_map(|path| path.parent()).collect();
        parents.into_iter().map(Path::to_owned).chain(self.listings.iter().map(|(folder, _)| folder.clone())).collect()
    }
}

impl Resolver {
    fn add(&mut self, input: &Input) {
        let Input::Path(path, aspect) = input else { return };
        if let Aspect::Listing(names) = aspect {
            self.interest.listings.insert((real_path(path), *names));
        }
        let mut pending = vec![path.clone()];
        while let Some(path) = pending.pop() {
            for step in path.ancestors() {
                if !self.seen.insert(step.to_owned()) {
                    break;
                }
                let step = self.in_real_folder(step);
                // A link's target may lead through more links.
                if self.interest.paths.insert(step.clone())
                    && let Ok(target) = step.read_link()
                {
                    pending.push(folder_of(&step).join(target));
                }
            }
        }
    }

    fn in_real_folder(&mut self, path: &Path) -> PathBuf {
        let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else { return path.to_owned() };
        self.real_folders.entry(folder.to_owned()).or_insert_with(|| real_path(folder)).join(name)
    }
}

fn cannot_watch(error: &notify::Error) -> String {
    let cause = if matches!(error.kind, ErrorKind::MaxFilesWatch) {
        "the system's limit on watched files is reached"
    } else {
        &error.to_string()
    };
    format!("Cannot watch files: {cause}. Changes on disk are noticed only at the next request or save.")
}
