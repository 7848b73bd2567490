//! Work-done progress for work that runs on other threads.
//!
//! A client's token is valid until the response to its request, and a notice whose end comes later may stay for good.
//! So the notices are written straight to the outbox, as responses are, and the end is written when the request's
//! handler returns or is dropped.

use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::Duration;

use serde_json::{Value, json};
use tower_lsp_server::ls_types::ProgressToken;

use super::main_loop::SessionHandle;
use super::snapshot::Editor;
use super::transport::Outbox;
use crate::analysis::Monitor;
use crate::base::cancel::Cancel;

const REPORT_INTERVAL: Duration = Duration::from_millis(150);

pub struct Progress {
    token: ProgressToken,
    title: &'static str,
    expected: AtomicUsize,
    finished: AtomicUsize,
    cancel: Cancel,
    notice: Mutex<Notice>,
}

/// What the client knows of a progress.
enum Notice {
    NotBegun,
    Shown(Outbox),
    Ended,
}

/// Dropping it cancels the work and ends the progress.
pub struct Guard(Arc<Progress>);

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
        title,
        expected: AtomicUsize::new(0),
        finished: AtomicUsize::new(0),
        cancel: Cancel::default(),
        notice: Mutex::new(Notice::NotBegun),
    });
    let guard = Guard(Arc::clone(&progress));
    session.send(move |session| {
        session.progresses.add(Arc::downgrade(&progress));
        let editor = Arc::clone(&session.snapshot().editor);
        if is_given {
            progress.begin(&editor.outbox);
            tokio::spawn(report_until_ended(progress));
        } else {
            tokio::spawn(create_and_report(editor, progress));
        }
    });
    guard
}

impl Progress {
    pub fn expect(&self, files: usize) {
        self.expected.store(files, Relaxed);
    }

    /// Returns false, and shows nothing, if it has ended already.
    fn begin(&self, outbox: &Outbox) -> bool {
        let mut notice = self.notice();
        if matches!(*notice, Notice::Ended) {
            return false;
        }
        self.send_begin(outbox);
        *notice = Notice::Shown(outbox.clone());
        true
    }

    /// Returns false if it has ended.
    fn report(&self) -> bool {
        let Notice::Shown(outbox) = &*self.notice() else { return false };
        let (finished, expected) = (self.finished.load(Relaxed), self.expected.load(Relaxed));
        if let Some(percentage) = (100 * finished).checked_div(expected) {
            let message = format!("{finished}/{expected} files");
            self.send(outbox, json!({ "kind": "report", "message": message, "percentage": percentage }));
        }
        true
    }

    fn end(&self) {
        if let Notice::Shown(outbox) = std::mem::replace(&mut *self.notice(), Notice::Ended) {
            self.send_end(&outbox);
        }
    }

    fn send_begin(&self, outbox: &Outbox) {
        self.send(outbox, json!({ "kind": "begin", "title": self.title, "cancellable": true, "percentage": 0 }));
    }

    fn send_end(&self, outbox: &Outbox) {
        self.send(outbox, json!({ "kind": "end" }));
    }

    fn send(&self, outbox: &Outbox, value: Value) {
        let params = json!({ "token": self.token, "value": value });
        outbox.send(&json!({ "jsonrpc": "2.0", "method": "$/progress", "params": params }));
    }

    fn notice(&self) -> MutexGuard<'_, Notice> {
        self.notice.lock().unwrap_or_else(PoisonError::into_inner)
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
        Arc::clone(&self.0)
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        self.0.cancel.cancel();
        self.0.end();
    }
}

async fn create_and_report(editor: Arc<Editor>, progress: Arc<Progress>) {
    let may_create = editor.capabilities.window.as_ref().and_then(|window| window.work_done_progress) == Some(true);
    if !may_create || editor.client.create_work_done_progress(progress.token.clone()).await.is_err() {
        return;
    }
    if progress.begin(&editor.outbox) {
        report_until_ended(progress).await;
    } else {
        // A client keeps a token that we have created until it has seen its end.
        progress.send_begin(&editor.outbox);
        progress.send_end(&editor.outbox);
    }
}

async fn report_until_ended(progress: Arc<Progress>) {
    loop {
        tokio::time::sleep(REPORT_INTERVAL).await;
        if !progress.report() {
            return;
        }
    }
}
