//! Work-done progress for work that runs on other threads.

use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use tokio::sync::oneshot;
use tokio::task::JoinHandle;
use tower_lsp_server::ls_types::ProgressToken;

use super::lock;
use super::session::Session;
use crate::analysis::Monitor;
use crate::base::cancel::Cancel;

const REPORT_INTERVAL: Duration = Duration::from_millis(150);

pub struct Progress {
    token: ProgressToken,
    expected: AtomicUsize,
    finished: AtomicUsize,
    cancel: Cancel,
}

/// Dropping it cancels the work and ends the progress.
pub struct Guard {
    progress: Arc<Progress>,
    running: Option<oneshot::Sender<()>>,
    /// Only if the client gave the token, which is then valid until the response and no longer.
    reporter: Option<JoinHandle<()>>,
}

/// Those that are under way.
#[derive(Default)]
pub struct Progresses(Mutex<Vec<Weak<Progress>>>);

impl Progresses {
    /// A cancelled request is dropped, and with it this guard, which ends the work and the progress.
    pub fn start(&self, session: &Arc<Session>, given: Option<ProgressToken>, title: &'static str) -> Guard {
        let (guard, mut running) = (Progress::start(session, given, title), lock(&self.0));
        running.retain(|earlier| earlier.strong_count() > 0);
        running.push(Arc::downgrade(&guard.progress));
        guard
    }

    /// For the cancel button of a progress.
    pub fn cancel(&self, token: &ProgressToken) {
        let running = lock(&self.0);
        let matching = running.iter().filter_map(Weak::upgrade).filter(|progress| progress.token == *token);
        matching.for_each(|progress| progress.cancel.cancel());
    }
}

impl Progress {
    /// Without a token from the client, makes one if the client allows that.
    fn start(session: &Arc<Session>, given: Option<ProgressToken>, title: &'static str) -> Guard {
        static TOKENS: AtomicUsize = AtomicUsize::new(0);
        let is_given = given.is_some();
        let progress = Arc::new(Self {
            token: given.unwrap_or_else(|| ProgressToken::String(format!("irlens/{}", TOKENS.fetch_add(1, Relaxed)))),
            expected: AtomicUsize::new(0),
            finished: AtomicUsize::new(0),
            cancel: Cancel::default(),
        });
        let (running, ended) = oneshot::channel();
        let reporter = tokio::spawn(report(Arc::clone(session), Arc::clone(&progress), is_given, title, ended));
        Guard { progress, running: Some(running), reporter: is_given.then_some(reporter) }
    }

    pub fn expect(&self, files: usize) {
        self.expected.store(files, Relaxed);
    }
}

impl Monitor for Progress {
    fn started(&self, _: &Path) {}

    fn finished(&self, files: usize) {
        self.finished.fetch_add(files, Relaxed);
    }

    fn cancel(&self) -> &Cancel {
        &self.cancel
    }
}

impl Guard {
    pub fn progress(&self) -> Arc<Progress> {
        Arc::clone(&self.progress)
    }

    pub async fn finish(mut self) {
        self.running = None;
        if let Some(reporter) = self.reporter.take() {
            _ = reporter.await;
        }
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        self.progress.cancel.cancel();
    }
}

async fn report(
    session: Arc<Session>,
    progress: Arc<Progress>,
    is_given: bool,
    title: &str,
    mut ended: oneshot::Receiver<()>,
) {
    let may_create = session.capabilities.window.as_ref().and_then(|window| window.work_done_progress) == Some(true);
    if !is_given && (!may_create || session.client.create_work_done_progress(progress.token.clone()).await.is_err()) {
        return;
    }
    let shown =
        session.client.progress(progress.token.clone(), title).with_percentage(0).with_cancel_button().begin().await;
    while tokio::time::timeout(REPORT_INTERVAL, &mut ended).await.is_err() {
        let (finished, expected) = (progress.finished.load(Relaxed), progress.expected.load(Relaxed));
        if let Some(percentage) = (100 * finished).checked_div(expected) {
            shown.report_with_message(format!("{finished}/{expected} files"), percentage as u32, None).await;
        }
    }
    shown.finish().await;
}
