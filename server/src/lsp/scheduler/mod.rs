//! Decides when each task runs. This is a plain state machine: it is told the time, and it starts nothing itself.
//!
//! ```text
//! a new task, a request ──> Waiting ──(due, and there is room)──> Running ──(finished)──> Idle
//!                            ^   ^                                   │                     │
//!                            │   └──────(requested again)────────────┘                     │ an edit, while
//!                            └──────────(saved)────────── HeldUntilSave <──────────────────┘ builds wait for saves
//! ```

#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::hash::Hash;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use indexmap::IndexMap;

use super::settings::Trigger;
use crate::base::cancel::Cancel;
use crate::base::digest::Digest;
use crate::inputs::Changes;
use crate::language::Driver;

pub struct Scheduler<Task> {
    /// In the order in which they were first wanted.
    tasks: IndexMap<Task, Entry>,
    /// A run that was cancelled keeps its room until its thread is back.
    runs: HashMap<Task, Run>,
    room_in_each_pool: usize,
    pub trigger: Trigger,
    pub debounce: Duration,
}

/// What a task competes for.
#[derive(Clone, Debug, PartialEq)]
pub struct Placement {
    pub pool: Pool,
    /// Tasks in one lane would wait for each other, so only one of them runs at a time.
    pub lane: Option<PathBuf>,
    pub priority: Priority,
}

/// Each has its own room, so that a slow crate does not keep a C file waiting.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pool {
    Choices(Driver),
    Builds(Driver),
    Previews,
    Extras,
    Revisions,
    Mir,
    Settings,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Priority {
    /// The user is waiting for it.
    Foreground,
    /// It gives way, and always leaves room for a task of the foreground.
    Background,
    /// It gives way to the background too.
    Last,
    /// It gives way to all others.
    Idle,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    Idle,
    Waiting { until: Instant },
    HeldUntilSave,
    Running,
}

/// A task to run now.
pub struct Start<Task> {
    pub task: Task,
    pub cancel: Cancel,
    /// For the log, such as `a.c was edited`.
    pub reason: String,
}

struct Entry {
    state: State,
    placement: Placement,
    reason: String,
    last_check: Check,
    /// How often in a row its result was outdated on arrival, though nothing changed between the runs.
    reruns: u32,
}

/// What is known of a result's inputs.
#[derive(Clone, Copy, PartialEq)]
enum Check {
    NotYet,
    Current,
    Outdated { fingerprint: Digest },
}

struct Run {
    cancel: Cancel,
    placement: Placement,
}

/// A save or a checkout is a burst of changes, and is given this long to end.
pub const SETTLING_TIME: Duration = Duration::from_millis(100);

/// Some inputs change with every build. Their task is left alone after this, until something else changes.
const MAX_RERUNS: u32 = 4;

impl<Task: Clone + Eq + Hash> Scheduler<Task> {
    pub fn new(room_in_each_pool: usize, trigger: Trigger, debounce: Duration) -> Self {
        Self { tasks: IndexMap::new(), runs: HashMap::new(), room_in_each_pool, trigger, debounce }
    }

    /// A task that is new is due at once.
    pub fn want(&mut self, task: &Task, placement: Placement, reason: impl FnOnce() -> String, now: Instant) {
        match self.tasks.get_mut(task) {
            Some(entry) => entry.placement = placement,
            None => {
                let state = State::Waiting { until: now };
                let entry = Entry { state, placement, reason: reason(), last_check: Check::NotYet, reruns: 0 };
                self.tasks.insert(task.clone(), entry);
            }
        }
    }

    /// Forgets the other tasks, and ends their runs.
    pub fn retain(&mut self, is_wanted: impl Fn(&Task) -> bool) {
        self.tasks.retain(|task, _| is_wanted(task));
        for (_, run) in self.runs.iter().filter(|(task, _)| !is_wanted(task)) {
            run.cancel.cancel();
        }
    }

    /// False for a task that has yet to be planned.
    pub fn has_ended(&self, task: &Task) -> bool {
        self.tasks.get(task).is_some_and(|entry| entry.state == State::Idle)
    }

    pub fn state(&self, task: &Task) -> State {
        self.tasks.get(task).map_or(State::Idle, |entry| entry.state)
    }

    /// Ends a run that is under way, since its result would be outdated.
    pub fn request(&mut self, task: &Task, until: Instant, reason: &str) {
        let Some(entry) = self.tasks.get_mut(task) else { return };
        entry.state = State::Waiting { until };
        reason.clone_into(&mut entry.reason);
        if let Some(run) = self.runs.get(task) {
            run.cancel.cancel();
        }
    }

    /// The user has edited a file that the `affected` tasks read.
    pub fn edited(&mut self, affected: &[Task], reason: &str, now: Instant) {
        for entry in self.tasks.values_mut() {
            entry.reruns = 0;
        }
        for task in affected {
            match (self.trigger, self.tasks.get_mut(task)) {
                (Trigger::Change, _) => self.request(task, now + self.debounce, reason),
                (Trigger::Save, Some(entry)) if entry.state == State::Idle => entry.state = State::HeldUntilSave,
                (Trigger::Save, _) => {}
            }
        }
    }

    /// Makes all that waits due, as after a save. A task that is running has the saved text already.
    pub fn release(&mut self, reason: &str, now: Instant) {
        for entry in self.tasks.values_mut() {
            entry.reruns = 0;
            if entry.state == State::HeldUntilSave {
                reason.clone_into(&mut entry.reason);
            }
            if matches!(entry.state, State::Waiting { .. } | State::HeldUntilSave) {
                entry.state = State::Waiting { until: now };
            }
        }
    }

    /// Takes what a check of a result's inputs has found.
    pub fn checked(&mut self, task: &Task, changes: Option<&Changes>, now: Instant) {
        let Some(entry) = self.tasks.get_mut(task) else { return };
        if entry.state == State::Running {
            return;
        }
        let check = changes.map_or(Check::Current, |changes| Check::Outdated { fingerprint: changes.fingerprint });
        let last_check = std::mem::replace(&mut entry.last_check, check);
        // What changes between two runs is not changed by the task itself.
        if last_check != Check::NotYet && last_check != check {
            entry.reruns = 0;
        }
        if matches!(entry.state, State::Waiting { .. }) {
            return;
        }
        let Some(changes) = changes else {
            (entry.state, entry.reruns) = (State::Idle, 0);
            return;
        };
        if changes.has_unsaved_edit && self.trigger == Trigger::Save {
            entry.state = State::HeldUntilSave;
            return;
        }
        let mut delay = if changes.has_unsaved_edit { self.debounce } else { Duration::ZERO };
        if entry.state == State::Idle {
            if last_check == check || last_check == Check::NotYet && entry.reruns == MAX_RERUNS {
                return;
            }
            if last_check == Check::NotYet {
                delay = delay.max(SETTLING_TIME * 2u32.pow(entry.reruns));
                entry.reruns += 1;
            }
        }
        self.request(task, now + delay, &format!("{} has changed", changes.first));
    }

    /// The caller must run each of them, and then call [`Self::finished`].
    pub fn start_due(&mut self, now: Instant) -> Vec<Start<Task>> {
        let mut due: Vec<(Task, Placement)> = Vec::new();
        for (task, entry) in &self.tasks {
            if matches!(entry.state, State::Waiting { until } if until <= now) {
                due.push((task.clone(), entry.placement.clone()));
            }
        }
        due.sort_by_key(|(_, placement)| placement.priority);
        let mut starts = Vec::new();
        for (task, placement) in due {
            if self.runs.contains_key(&task) || !self.clear_lane(&placement, now) || !self.has_room(&placement) {
                continue;
            }
            let (entry, cancel) = (&mut self.tasks[&task], Cancel::default());
            entry.state = State::Running;
            self.runs.insert(task.clone(), Run { cancel: cancel.clone(), placement });
            starts.push(Start { task, cancel, reason: entry.reason.clone() });
        }
        starts
    }

    /// False if the run was cancelled, and its result is to be dropped.
    pub fn finished(&mut self, task: &Task) -> bool {
        let is_wanted = self.runs.remove(task).is_some_and(|run| !run.cancel.is_cancelled());
        if let Some(entry) = self.tasks.get_mut(task).filter(|_| is_wanted) {
            (entry.state, entry.last_check) = (State::Idle, Check::NotYet);
        }
        is_wanted
    }

    /// When the next task turns due. One that is due already waits for a run to finish, and needs no alarm.
    pub fn next_due(&self, now: Instant) -> Option<Instant> {
        let times = self.tasks.values().filter_map(|entry| match entry.state {
            State::Waiting { until } if until > now => Some(until),
            _ => None,
        });
        times.min()
    }

    /// True if the lane is free. A task sends one of a lower priority back to wait.
    fn clear_lane(&mut self, placement: &Placement, now: Instant) -> bool {
        let in_lane =
            self.runs.iter().find(|(_, run)| placement.lane.is_some() && run.placement.lane == placement.lane);
        let Some((task, run)) = in_lane else { return true };
        if let Some(entry) = self.tasks.get_mut(task)
            && entry.state == State::Running
            && placement.priority < entry.placement.priority
        {
            entry.state = State::Waiting { until: now };
            run.cancel.cancel();
        }
        false
    }

    fn has_room(&self, placement: &Placement) -> bool {
        let in_pool = Vec::from_iter(self.runs.values().filter(|run| run.placement.pool == placement.pool));
        let in_background = in_pool.iter().filter(|run| run.placement.priority != Priority::Foreground).count();
        in_pool.len() < self.room_in_each_pool
            && (placement.priority == Priority::Foreground || in_background + 1 < self.room_in_each_pool)
    }
}
