//! Runs the tasks that the scheduler finds due, and takes in what comes of them.

use std::sync::Arc;
use std::time::Instant;

use super::Session;
use super::checks::{Subject, Urgency};
use crate::base::escape::printable;
use crate::base::threads::cores;
use crate::inputs::Recorded;
use crate::lsp::builds::{Delivery, Job, Outcome, Task};
use crate::lsp::scheduler::Start;
use crate::lsp::workers;

/// With fewer cores, a real build would slow down its control and its preview by a third. A priority that was lowered
/// cannot be raised again, so it is left alone where there is room for all three.
const MIN_CORES_FOR_FULL_PRIORITY: usize = 4;

impl Session {
    pub(super) fn start_tasks(&mut self, now: Instant) {
        self.follow_with_previews();
        self.plan_and_start(now);
        // A preview starts together with its build.
        self.follow_with_previews();
        if self.needs_plan {
            self.plan_and_start(now);
        }
    }

    fn follow_with_previews(&mut self) {
        self.needs_plan |= self.builds.follow_with_previews(&self.snapshot.settings);
        if self.builds.has_outdated_preview() {
            self.updates.refresh_lenses();
        }
    }

    fn plan_and_start(&mut self, now: Instant) {
        if std::mem::take(&mut self.needs_plan) {
            let documents = Vec::from_iter(self.documents().cloned());
            self.builds.plan(documents.iter(), &self.snapshot, now);
            self.warn_if_git_is_not_trusted();
            self.diagnose_settings();
        }
        for start in self.builds.scheduler.start_due(now) {
            log_start(&start);
            if cores() < MIN_CORES_FOR_FULL_PRIORITY && self.builds.is_previewed(&start.task) {
                start.cancel.give_way();
            }
            self.run(self.builds.job_for(&start, &self.snapshot));
        }
    }

    fn run(&self, job: Job) {
        let (handle, task, last_good, started) =
            (self.handle.clone(), job.task.clone(), job.last_good.clone(), Instant::now());
        let work = move || {
            job.run(|real_build| {
                let (task, cancel) = (job.task.clone(), job.cancel.clone());
                handle.send(move |session| {
                    if !cancel.is_cancelled() {
                        session.builds.take(&task, real_build, None);
                        session.task_changed(&task);
                    }
                });
            })
        };
        self.handle.spawn(&workers::FOR_BUILDS, work, move |session, result| {
            let recorded = result.unwrap_or_else(|panic| Recorded {
                value: Delivery {
                    outcome: task.outcome_of_panic(panic, last_good.as_ref()),
                    is_true_of_saved_files: false,
                },
                inputs: Arc::default(),
            });
            session.finish(&task, recorded, started);
        });
    }

    fn finish(&mut self, task: &Task, recorded: Recorded<Delivery>, started: Instant) {
        let is_wanted = self.builds.scheduler.finished(task);
        log_end(task, is_wanted.then_some(&recorded.value.outcome), started);
        if !is_wanted {
            return;
        }
        if let Some(message) = task.message(&recorded.value.outcome) {
            self.updates.say_once(message);
        }
        self.builds.take(task, recorded.value, Some(recorded.inputs));
        self.task_changed(task);
        // An input may have changed while it ran, and none is watched yet.
        self.checks.suspect(Subject::Task(task.clone()), Urgency::AtOnce);
    }

    pub(super) fn task_changed(&mut self, task: &Task) {
        self.needs_plan = true;
        if matches!(task, Task::CheckSettings(_) | Task::Control(_)) {
            return;
        }
        for client in self.builds.clients(task) {
            self.refresh(&client);
        }
    }
}

/// Finding a unit or a revision is frequent and quick, so it would drown the builds.
fn is_notable(task: &Task) -> bool {
    !matches!(task, Task::Choose(..) | Task::FindRevision { .. } | Task::CheckSettings(_))
}

fn log_start(start: &Start<Task>) {
    let line = || printable(&format!("{}, because {}", start.task, start.reason)).into_owned();
    if is_notable(&start.task) { tracing::info!("{}", line()) } else { tracing::debug!("{}", line()) }
}

/// `outcome` is `None` for a run that was cancelled.
fn log_end(task: &Task, outcome: Option<&Outcome>, started: Instant) {
    let milliseconds = started.elapsed().as_millis();
    let line = |ending: &str| printable(&format!("{task} {ending}")).into_owned();
    match outcome.map(Outcome::error) {
        Some(Some(error)) => tracing::warn!("{}", line(&format!("failed after {milliseconds} ms: {error}"))),
        Some(None) if is_notable(task) => tracing::info!("{}", line(&format!("took {milliseconds} ms"))),
        None if is_notable(task) => tracing::info!("{}", line(&format!("was cancelled after {milliseconds} ms"))),
        _ => tracing::debug!("{}", line(&format!("ended after {milliseconds} ms"))),
    }
}
