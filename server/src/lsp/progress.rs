//! Work-done progress for work that runs on other threads.

use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Weak};
use std::time::Duration;

use tokio::sync::oneshot;
use tokio::task::JoinHandle;
use tower_lsp_server::ls_types::ProgressToken;

use super::main_loop::SessionHandle;
use super::snapshot::Editor;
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
pub struct Progresses(Vec<Weak<Progress>>);

impl Progresses {
    /// For the cancel button of a progress.
    pub fn cancel(&self, token: &ProgressToken) {
        for progress in self.0.iter().filter_map(Weak::upgrade).filter(|progress| progress.token == *token) {
            progress.cancel.cancel();
        }
    }

    fn add(&mut self, progress: Weak<Progress>) {
        self.0.retain(|earlier| earlier.strong_count() > 0);
        self.0.push(progress);
    }
}

/// Without a token from the client, makes one if the client allows that. A cancelled request is dropped, and with it
/// this guard, which ends the work and the progress.
pub fn start(session: &SessionHandle, given: Option<ProgressToken>, title: &'static str) -> Guard {
    static TOKENS: AtomicUsize = AtomicUsize::new(0);
    let is_given = given.is_some();
    let progress = Arc::new(Progress {
        token: given.unwrap_or_else(|| ProgressToken::String(format!("irlens/{}", TOKENS.fetch_add(1, Relaxed)))),
        expected: AtomicUsize::new(0),
        finished: AtomicUsize::new(0),
        cancel: Cancel::default(),
    });
    let registered = Arc::downgrade(&progress);
    let editor = session.ask(|session| {
        session.progresses.add(registered);
        Arc::clone(&session.snapshot().editor)
    });
    let ((running, ended), reported) = (oneshot::channel(), Arc::clone(&progress));
    let reporter = tokio::spawn(async move {
        if let Ok(editor) = editor.await {
            report(&editor, &reported, is_given, title, ended).await;
        }
    });
    Guard { progress, running: Some(running), reporter: is_given.then_some(reporter) }
}

impl Progress {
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

async fn report(editor: &Editor, progress: &Progress, is_given: bool, title: &str, mut ended: oneshot::Receiver<()>) {
    let may_create = editor.capabilities.window.as_ref().and_then(|window| window.work_done_progress) == Some(true);
    if !is_given && (!may_create || editor.client.create_work_done_progress(progress.token.clone()).await.is_err()) {
        return;
    }
    let shown =
        editor.client.progress(progress.token.clone(), title).with_percentage(0).with_cancel_button().begin().await;
    while tokio::time::timeout(REPORT_INTERVAL, &mut ended).await.is_err() {
        let (finished, expected) = (progress.finished.load(Relaxed), progress.expected.load(Relaxed));
        if let Some(percentage) = (100 * finished).checked_div(expected) {
            shown.report_with_message(format!("{finished}/{expected} files"), percentage as u32, None).await;
        }
    }
    shown.finish().await;
}
