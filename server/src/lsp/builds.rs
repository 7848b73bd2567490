//! Decides when each open source document is built, and builds it.
//!
//! Each has one task, so it has at most one build under way. A newer request ends that build, and the
//! builder's lock on a unit lets the documents of one unit share a result.

use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::pin::pin;
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use futures::future::{Either, select};
use tokio::sync::{Semaphore, watch};
use tokio::time::Instant;
use tower_lsp_server::ls_types::Uri;

use super::disk::{Listener, SETTLING_TIME};
use super::session::Session;
use super::source_document::{Results, SourceDocument};
use super::{in_background, lock};
use crate::analysis::{Absence, Evidence, InputKind, Measurement};
use crate::base::cancel::Cancel;
use crate::base::overlay::Overlay;
use crate::config::Config;
use crate::toolchain::{BuildError, Places, Stamp, Unit, Variant, modified};

pub const NOT_TRUSTED: Absence = Absence::NotBuilt("not trusted");
pub const AWAITING_SAVE: Absence = Absence::NotBuilt("builds on save");
const BUILDING: Absence = Absence::NotBuilt("building");

/// Dropping it ends the document's task and its build.
pub struct Schedule {
    requests: watch::Sender<Request>,
    /// The request that was last carried out.
    done: Arc<Mutex<u64>>,
    listener: Arc<Listener>,
}

#[derive(Clone)]
struct Request {
    number: u64,
    due: Instant,
    cancel: Cancel,
}

/// What the builds of all documents share.
pub struct Builds {
    running: Semaphore,
    /// The last failure, with the session's count of events then. It spares the unit's other documents the same.
    last_failure: Mutex<Option<(Unit, u64, BuildError)>>,
}

struct Job {
    session: Arc<Session>,
    uri: Uri,
    document: Arc<SourceDocument>,
    cancel: Cancel,
    listener: Arc<Listener>,
    started: SystemTime,
}

impl Schedule {
    /// The first build is due at once.
    pub fn start(session: &Arc<Session>, uri: Uri, document: Arc<SourceDocument>) -> Self {
        let (requests, receiver) =
            watch::channel(Request { number: 1, due: Instant::now(), cancel: Cancel::default() });
        let (done, listener) = (Arc::default(), session.disk.listener());
        let task =
            serve_requests(Arc::clone(session), uri, document, receiver, Arc::clone(&done), Arc::clone(&listener));
        tokio::spawn(task);
        Self { requests, done, listener }
    }

    /// Builds again if a file has changed without an event.
    pub fn check_disk(&self) {
        self.listener.wake();
    }

    pub fn request(&self, delay: Duration) {
        self.requests.send_modify(|request| {
            request.cancel.cancel();
            *request = Request { number: request.number + 1, due: Instant::now() + delay, cancel: Cancel::default() };
        });
    }

    pub fn is_running(&self) -> bool {
        self.is_busy() && self.requests.borrow().due <= Instant::now()
    }

    /// Running, or due to.
    pub fn is_busy(&self) -> bool {
        self.requests.borrow().number != *lock(&self.done)
    }
}

impl Drop for Schedule {
    fn drop(&mut self) {
        self.requests.borrow().cancel.cancel();
    }
}

impl Default for Builds {
    fn default() -> Self {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        Self { running: Semaphore::new(cores.max(2)), last_failure: Mutex::default() }
    }
}

async fn serve_requests(
    session: Arc<Session>,
    uri: Uri,
    document: Arc<SourceDocument>,
    mut requests: watch::Receiver<Request>,
    done: Arc<Mutex<u64>>,
    listener: Arc<Listener>,
) -> Option<()> {
    let mut was_outdated = false;
    loop {
        let request = requests.borrow_and_update().clone();
        if request.due > Instant::now()
            && let Ok(newer) = tokio::time::timeout_at(request.due, requests.changed()).await
        {
            newer.ok()?;
            continue;
        }
        let job = Arc::new(Job {
            session: Arc::clone(&session),
            uri: uri.clone(),
            document: Arc::clone(&document),
            cancel: request.cancel,
            listener: Arc::clone(&listener),
            started: SystemTime::now(),
        });
        let permit = session.builds.running.acquire().await;
        let running = Arc::clone(&job);
        if in_background(move || running.run()).await.is_err() {
            job.publish(|results| results.absence = Some(Absence::NotBuilt("irlens failed")));
        }
        drop(permit);
        *lock(&done) = request.number;
        session.updates.status_changed();
        session.wake_watchers();
        if requests.has_changed().ok()? {
            continue;
        }
        let built = Arc::clone(&job);
        let (mut disk, is_outdated) = in_background(move || (built.state_on_disk(), built.is_outdated())).await.ok()?;
        // A file changed under the compiler. Some never settle, so this is tried only once in a row.
        if is_outdated && !was_outdated {
            disk = wait_until_settled(&job, disk, &requests).await?;
            if !requests.has_changed().ok()? {
                session.disk_changed(&uri);
            }
        }
        was_outdated = is_outdated && !was_outdated;
        wait_for_change(&job, disk, &mut requests).await?;
    }
}

/// So that the one more try is not spent on a checkout or a generator that is still writing.
async fn wait_until_settled(job: &Arc<Job>, mut last_seen: u64, requests: &watch::Receiver<Request>) -> Option<u64> {
    while !requests.has_changed().ok()? {
        tokio::time::sleep(SETTLING_TIME).await;
        let checked = Arc::clone(job);
        let seen = in_background(move || checked.state_on_disk()).await.ok()?;
        if std::mem::replace(&mut last_seen, seen) == seen {
            break;
        }
    }
    Some(last_seen)
}

/// Ends when a build is asked for, or has asked for one because a file changed on disk.
async fn wait_for_change(job: &Arc<Job>, mut last_seen: u64, requests: &mut watch::Receiver<Request>) -> Option<()> {
    loop {
        if let Either::Left((newer, _)) = select(pin!(requests.changed()), pin!(job.listener.woken())).await {
            return newer.ok();
        }
        let checked = Arc::clone(job);
        let seen = in_background(move || checked.state_on_disk()).await.ok()?;
        if std::mem::replace(&mut last_seen, seen) != seen {
            job.session.disk_changed(&job.uri);
        }
        // A file under an unsaved buffer is no part of this build, but is of the baseline's.
        job.session.wake_watcher(&job.uri);
    }
}

impl Job {
    fn run(&self) {
        let was_waiting = lock(&self.document.results)
            .absence
            .as_ref()
            .is_some_and(|absence| [NOT_TRUSTED, AWAITING_SAVE].contains(absence));
        if was_waiting && self.session.is_trusted() {
            self.publish(|results| results.absence = Some(BUILDING));
        }
        match self.measure() {
            Ok(()) | Err(Absence::Build(BuildError::Cancelled)) => {}
            Err(absence) => {
                if let Absence::Build(BuildError::Unavailable(missing)) = &absence {
                    self.session.say_once(&missing.message);
                }
                self.publish(|results| results.absence = Some(absence));
            }
        }
    }

    fn measure(&self) -> Result<(), Absence> {
        let (Some(path), Some(real)) = (self.document.path(), self.document.real_path()) else { return Ok(()) };
        let builder = self.session.builder();
        let artifacts = builder.configured_artifacts(real).map_err(Absence::Build)?;
        if let Some(real) = artifacts.into_iter().find(|artifact| artifact.covers(real)) {
            self.publish(|results| {
                *results = Results { evidence: vec![Evidence { real, standalone: None }], absence: None }
            });
            return Ok(());
        }
        if !self.session.is_trusted() {
            return Err(NOT_TRUSTED);
        }

        let events = self.session.events();
        builder.remember_outline(real, &self.document.source().0);
        let overlay = self.session.overlay();
        let unit = builder.unit_for(path, &overlay, &self.cancel).map_err(Absence::Build)?;
        let real_build = self.build(&unit, events, &overlay).map_err(Absence::Build)?;
        let needs_standalone = real_build.needs_standalone(real);
        self.publish(|results| {
            // Until the standalone build has caught up, its older numbers stand, marked stale.
            let standalone = results.evidence.pop().and_then(|last| last.standalone).filter(|_| needs_standalone);
            *results = Results { evidence: vec![Evidence { real: real_build, standalone }], absence: None };
        });
        if needs_standalone {
            let standalone =
                builder.measure(&unit, Variant::Standalone, &overlay, &self.cancel).map_err(Absence::Build)?;
            self.publish(|results| {
                results.evidence.iter_mut().for_each(|evidence| evidence.standalone = Some(Arc::clone(&standalone)))
            });
        }
        Ok(())
    }

    fn build(&self, unit: &Unit, events: u64, overlay: &Overlay) -> Result<Arc<Measurement>, BuildError> {
        let last_failure = &self.session.builds.last_failure;
        if let Some((_, _, error)) =
            lock(last_failure).as_ref().filter(|(failed, then, _)| failed == unit && *then == events)
        {
            return Err(error.clone());
        }
        self.session.builder().measure(unit, Variant::Real, overlay, &self.cancel).inspect_err(|error| {
            if *error != BuildError::Cancelled {
                *lock(last_failure) = Some((unit.clone(), events, error.clone()));
            }
        })
    }

    fn is_outdated(&self) -> bool {
        // Apart, so that the results are let go of first: an edit locks the session's documents and then these.
        let Results { evidence, absence } = lock(&self.document.results).clone();
        let overlay = self.session.overlay();
        match (absence, self.document.real_path()) {
            (None, _) => evidence.iter().any(|evidence| evidence.real.is_outdated(&overlay)),
            (Some(Absence::Build(error)), Some(path)) => {
                suspects(path, &error).iter().any(|file| modified(file) >= Some(self.started))
            }
            _ => false,
        }
    }

    /// Differs when something that the results rest on has changed behind the editor's back. From then on,
    /// such a change wakes the listener.
    fn state_on_disk(&self) -> u64 {
        let Results { evidence, absence } = lock(&self.document.results).clone();
        let (Some(path), overlay) = (self.document.real_path(), self.session.overlay()) else { return 0 };
        let error = if let Some(Absence::Build(error)) = &absence { Some(error) } else { None };
        let artifacts = Config::find(path).map(|config| config.artifacts).unwrap_or_default();
        let mut stamped: BTreeSet<PathBuf> = Config::places(path).chain(artifacts).collect();
        let mut places = Places::default();
        evidence.iter().for_each(|evidence| evidence.real.add_places(&mut places));
        // With no good build there is no list of inputs. The last one and the suspects stand in for it.
        if let Some(error) = error {
            stamped.extend(suspects(path, error).into_iter().chain(places.files.iter().cloned()));
            places.folders.extend(surroundings(path).map(Path::to_owned));
        }
        // What is outdated stays so, whatever changes next.
        if evidence.iter().any(|evidence| evidence.real.is_outdated(&overlay)) {
            stamped.extend(places.files.iter().cloned());
        }
        places.files.extend(stamped.iter().cloned().chain([path.to_owned()]));
        self.session.follow(&self.listener, places);

        let mut hasher = DefaultHasher::new();
        for Evidence { real, .. } in &evidence {
            (real.is_current(path, &overlay), real.is_outdated(&overlay)).hash(&mut hasher);
        }
        stamped.iter().for_each(|file| Stamp::of(file).hash(&mut hasher));
        hasher.finish()
    }

    /// A job that has been superseded may have had other settings.
    fn publish(&self, change: impl FnOnce(&mut Results)) {
        if self.cancel.is_cancelled() {
            return;
        }
        change(&mut lock(&self.document.results));
        self.document.keep_evidence_if_saved();
        self.session.updates.results_changed(self.uri.clone());
    }
}

fn surroundings(document: &Path) -> impl Iterator<Item = &Path> {
    document.ancestors().skip(1).take(2)
}

/// The files whose change or arrival may mend a failure: the one that it names, and the source files and
/// manifests around the document.
fn suspects(document: &Path, error: &BuildError) -> Vec<PathBuf> {
    let neighbours = surroundings(document).flat_map(std::fs::read_dir).flatten().flatten();
    let matters =
        |path: &PathBuf| InputKind::from_extension(path) == Some(InputKind::Source) || path.ends_with("Cargo.toml");
    let mut suspects: Vec<PathBuf> = neighbours.map(|entry| entry.path()).filter(matters).collect();
    if let BuildError::Failed(failure) = error {
        suspects.extend(failure.file.iter().chain(&failure.awaited).cloned());
    }
    suspects
}
