//! Compares the inputs of tasks and documents with the present, and keeps the disk watched for them.
//!
//! Watching comes first and checking second, so a change is seen either by the check or by the watcher.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Instant;

use super::Session;
use crate::base::overlay::Overlay;
use crate::inputs::{Changes, Checker, Inputs};
use crate::lsp::builds::{Side, Task};
use crate::lsp::disk::Watcher;
use crate::lsp::scheduler::{SETTLING_TIME, State};
use crate::lsp::uri::DocumentKey;
use crate::lsp::workers;

/// One check runs at a time. What becomes suspect meanwhile waits for the next.
#[derive(Default)]
pub struct Checks {
    /// Made by the first check, and lent to each.
    watcher: Option<Watcher>,
    next: Option<Plan>,
    running: Option<Urgency>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Subject {
    Task(Task),
    Document(DocumentKey),
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Urgency {
    AtOnce,
    /// After a burst of changes or of requests has had the time to end.
    Soon,
}

struct Plan {
    due: Instant,
    urgency: Urgency,
    suspects: HashSet<Subject>,
    suspects_all: bool,
    follows_afresh: bool,
}

struct Check {
    watcher: Watcher,
    overlay: Overlay,
    follows_afresh: bool,
    subjects: Vec<Checked>,
    /// Why the disk cannot be watched.
    message: Option<String>,
}

struct Checked {
    subject: Subject,
    inputs: Arc<Inputs>,
    changes: Option<Changes>,
}

impl Checks {
    pub fn suspect(&mut self, subject: Subject, urgency: Urgency) {
        self.plan(urgency).suspects.insert(subject);
    }

    pub fn suspect_all(&mut self, urgency: Urgency) {
        self.plan(urgency).suspects_all = true;
    }

    /// Checks everything soon, and works out again what is to be watched.
    pub fn follow_afresh(&mut self) {
        let plan = self.plan(Urgency::Soon);
        (plan.suspects_all, plan.follows_afresh) = (true, true);
    }

    /// Whether all that is known to have changed has been looked at.
    pub fn are_settled(&self) -> bool {
        self.running != Some(Urgency::AtOnce) && self.next.as_ref().is_none_or(|plan| plan.urgency != Urgency::AtOnce)
    }

    pub fn next_due(&self) -> Option<Instant> {
        self.next.as_ref().filter(|_| self.running.is_none()).map(|plan| plan.due)
    }

    fn plan(&mut self, urgency: Urgency) -> &mut Plan {
        let now = Instant::now();
        let due = if urgency == Urgency::AtOnce { now } else { now + SETTLING_TIME };
        let empty = || Plan { due, urgency, suspects: HashSet::new(), suspects_all: false, follows_afresh: false };
        let plan = self.next.get_or_insert_with(empty);
        (plan.due, plan.urgency) = (plan.due.min(due), plan.urgency.min(urgency));
        plan
    }
}

impl Session {
    pub(super) fn start_check(&mut self, now: Instant) {
        let is_free = self.checks.running.is_none();
        let Some(plan) =
            self.checks.next.take_if(|plan| is_free && (plan.due <= now || plan.urgency == Urgency::AtOnce))
        else {
            return;
        };
        let mut suspects = Vec::from_iter(plan.suspects);
        if plan.suspects_all {
            let tasks = self.builds.tasks().cloned().map(Subject::Task);
            suspects = tasks.chain(self.documents.keys().cloned().map(Subject::Document)).collect();
        }
        let mut subjects = Vec::new();
        for subject in suspects {
            // A task that is about to run will have new inputs, and is checked then. Its old ones are still watched.
            let is_busy = matches!(&subject, Subject::Task(task)
                if matches!(self.builds.scheduler.state(task), State::Waiting { .. } | State::Running));
            if let Some(inputs) = self.inputs_of(&subject).filter(|_| !is_busy || plan.follows_afresh) {
                subjects.push(Checked { inputs: Arc::clone(inputs), subject, changes: None });
            }
        }
        if subjects.is_empty() && !plan.follows_afresh {
            return;
        }
        let (handle, watcher, overlay) =
            (self.handle.clone(), self.checks.watcher.take(), self.snapshot.overlay.clone());
        let work = move || {
            let watcher =
                watcher.unwrap_or_else(|| Watcher::new(move || handle.send(|session| session.checks.follow_afresh())));
            Check { watcher, overlay, follows_afresh: plan.follows_afresh, subjects, message: None }.perform()
        };
        self.checks.running = Some(plan.urgency);
        self.handle.spawn(&workers::FOR_SHORT_WORK, work, |session, result| {
            let urgency = session.checks.running.take().unwrap_or(Urgency::Soon);
            match result {
                Ok(check) => session.take_check(check, urgency),
                Err(panic) => tracing::error!("{panic}"),
            }
        });
    }

    fn inputs_of(&self, subject: &Subject) -> Option<&Arc<Inputs>> {
        match subject {
            Subject::Task(task) => self.builds.inputs(task),
            Subject::Document(key) => Some(&self.documents.get(key)?.last_review.as_ref()?.inputs),
        }
    }

    fn take_check(&mut self, check: Check, urgency: Urgency) {
        self.checks.watcher = Some(check.watcher);
        if let Some(message) = check.message {
            self.updates.say_once(message);
        }
        let has_seen_every_edit = check.overlay.is_same(&self.snapshot.overlay);
        for Checked { subject, inputs, changes } in check.subjects {
            // Newer inputs are suspect already.
            if !self.inputs_of(&subject).is_some_and(|present| Arc::ptr_eq(present, &inputs)) {
                continue;
            }
            match subject {
                Subject::Task(task) if has_seen_every_edit || task.side() == Side::Saved => {
                    self.task_checked(&task, changes.as_ref());
                }
                Subject::Document(key) if has_seen_every_edit => self.document_checked(&key, changes.as_ref()),
                subject => self.checks.suspect(subject, urgency),
            }
        }
    }

    fn task_checked(&mut self, task: &Task, changes: Option<&Changes>) {
        let before = self.builds.scheduler.state(task);
        self.builds.scheduler.checked(task, changes, Instant::now());
        if self.builds.scheduler.state(task) != before {
            self.task_changed(task);
        }
    }

    fn document_checked(&mut self, key: &DocumentKey, changes: Option<&Changes>) {
        let Some(open) = self.documents.get(key) else { return };
        let known = open.last_review.as_ref().and_then(|last| last.fingerprint);
        if known != changes.map(|changes| changes.fingerprint) {
            self.refresh(key);
        }
    }
}

impl Check {
    fn perform(mut self) -> Check {
        let records = Vec::from_iter(self.subjects.iter().map(|checked| Arc::clone(&checked.inputs)));
        let followed =
            if self.follows_afresh { self.watcher.follow_only(&records) } else { self.watcher.follow_also(&records) };
        self.message = followed.err();
        let (buffers, saved) = (Checker::new(self.overlay.clone()), Checker::of_saved_files());
        for checked in &mut self.subjects {
            let is_saved = matches!(&checked.subject, Subject::Task(task) if task.side() == Side::Saved);
            checked.changes = if is_saved { &saved } else { &buffers }.changes(&checked.inputs);
        }
        self
    }
}
