//! The tasks that the open documents need, and what has come of each.
//!
//! [`Builds::plan`] works out afresh what is needed, so a task that nothing needs any more simply goes.
#![expect(clippy::mutable_key_type, reason = "a task hashes a measurement by its address")]

mod extras;
mod mir;
mod needs;
mod previews;
mod remarks;
mod results;
mod task;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use indexmap::IndexMap;

pub use results::explain_wait;
pub use task::{Delivery, Job, Outcome, Side, Task};

use super::document::Document;
use super::scheduler::{Priority, Scheduler, Start, State};
use super::settings::Settings;
use super::snapshot::Snapshot;
use super::uri::DocumentKey;
use crate::analysis::Measurements;
use crate::base::threads::cores;
use crate::inputs::{Aspect, Inputs};
use needs::Need;

pub struct Builds {
    pub scheduler: Scheduler<Task>,
    entries: HashMap<Task, Entry>,
    asked_for_mir: HashSet<DocumentKey>,
    /// The documents whose hints or hovers have been asked for since the last edit.
    wanting_remarks: HashSet<DocumentKey>,
    due_previews: HashSet<Task>,
}

#[derive(Default)]
struct Entry {
    /// The documents that need it.
    clients: Vec<Arc<Document>>,
    outcome: Option<Outcome>,
    /// The last outcome that was true of the saved files too. Until their own task has run, it stands in for that
    /// task's, so that the first edit after opening or saving has its deltas.
    outcome_as_saved: Option<Outcome>,
    /// Of the last run that finished.
    inputs: Option<Arc<Inputs>>,
}

impl Builds {
    pub fn new(settings: &Settings) -> Self {
        Self {
            scheduler: Scheduler::new(cores().max(2), settings.trigger, settings.debounce),
            entries: HashMap::new(),
            asked_for_mir: HashSet::new(),
            wanting_remarks: HashSet::new(),
            due_previews: HashSet::new(),
        }
    }

    /// Makes the tasks those that the documents need now.
    pub fn plan<'a>(&mut self, documents: impl Iterator<Item = &'a Arc<Document>>, session: &Snapshot, now: Instant) {
        let mut wanted: IndexMap<Task, (Priority, Vec<Arc<Document>>)> = IndexMap::new();
        for document in documents {
            for Need { task, priority } in self.needs_of(document, session) {
                let (highest, clients) = wanted.entry(task).or_insert((priority, Vec::new()));
                *highest = priority.min(*highest);
                clients.push(Arc::clone(document));
            }
        }
        let on_hold = self.on_hold(wanted.keys());
        self.scheduler.retain(|task| wanted.contains_key(task) && !on_hold.contains(task));
        self.entries.retain(|task, _| wanted.contains_key(task));
        for (task, (priority, clients)) in wanted {
            let reason = || match task {
                Task::Control(_) | Task::Preview(_) => "its real build is slow".to_owned(),
                _ => format!("{} is open", clients[0]),
            };
            if !on_hold.contains(&task) {
                self.scheduler.want(&task, task.placement(priority), reason, now);
            }
            self.entries.entry(task).or_default().clients = clients;
        }
        for (task, entry) in &self.entries {
            if self.scheduler.state(task) == State::Idle && self.lacks_standalone(task, entry, session) {
                self.scheduler.request(task, now, "an open file needs the standalone build");
            }
        }
    }

    /// Ends all runs and drops all outcomes, as when another compiler is chosen.
    pub fn clear(&mut self) {
        self.scheduler.retain(|_| false);
        self.entries.clear();
    }

    /// Forgets which units the document has, and so their builds, and finds them again.
    pub fn choose_afresh(&mut self, document: &Document, reason: &str, now: Instant) {
        for (task, entry) in &mut self.entries {
            if matches!(task, Task::Choose(..)) && entry.serves(document) {
                (entry.outcome, entry.outcome_as_saved) = (None, None);
                self.scheduler.request(task, now, reason);
            }
        }
    }

    /// Runs the tasks for which `is_meant` holds again, at once.
    pub fn request_where(&mut self, is_meant: impl Fn(&Task) -> bool, reason: &str, now: Instant) {
        for task in self.entries.keys().filter(|task| is_meant(task)) {
            self.scheduler.request(task, now, reason);
        }
    }

    /// Delays or holds the builds that an edit outdates. Returns the tasks whose inputs are worth a check.
    pub fn edited(&mut self, document: &Document, now: Instant) -> Vec<Task> {
        let Some(path) = document.real_path() else { return Vec::new() };
        let (mut outdated, mut suspects) = (Vec::new(), Vec::new());
        for (task, entry) in self.entries.iter().filter(|(task, _)| task.side() == Side::Buffers) {
            let has = |aspect| entry.inputs.as_ref().is_some_and(|inputs| inputs.has(path, aspect));
            if matches!(task, Task::Build(..) | Task::Mir(..)) && (entry.serves(document) || has(Aspect::Source)) {
                outdated.push(task.clone());
                suspects.push(task.clone());
            } else if has(Aspect::Source) || has(Aspect::Includes) || has(Aspect::Modules) {
                suspects.push(task.clone());
            }
        }
        self.scheduler.edited(&outdated, &format!("{document} was edited"), now);
        suspects
    }

    /// Cuts every pause short, and tries the document's failed tasks again: their cause may be one that no input shows.
    pub fn saved(&mut self, document: &Document, now: Instant) {
        let reason = format!("{document} was saved");
        self.scheduler.release(&reason, now);
        for (task, entry) in &self.entries {
            let has_failed = entry.outcome.as_ref().is_some_and(|outcome| outcome.error().is_some());
            let is_own =
                entry.serves(document) && !matches!(task, Task::Build(Side::Saved, _) | Task::Extra(Side::Saved, ..));
            if has_failed && is_own && self.scheduler.state(task) == State::Idle {
                self.scheduler.request(task, now, &reason);
            }
        }
    }

    pub fn job_for(&self, start: &Start<Task>, session: &Snapshot) -> Job {
        let entry = &self.entries[&start.task];
        Job {
            task: start.task.clone(),
            session: session.clone(),
            cancel: start.cancel.clone(),
            files: entry.clients.iter().filter_map(|client| client.real_path()).map(PathBuf::from).collect(),
            standalone: self.standalone_policy(&start.task, entry, session),
            last_good: match &start.task {
                Task::Mir(side, unit) | Task::Extra(side, unit, _) => self.built(*side, unit).cloned(),
                Task::Control(unit) | Task::Preview(unit) => self.built(Side::Buffers, unit).cloned(),
                _ => entry.last_good().cloned(),
            },
        }
    }

    /// `inputs` come with the last delivery of a run.
    pub fn take(&mut self, task: &Task, mut delivery: Delivery, inputs: Option<Arc<Inputs>>) {
        if let Some(twin) = task.twin().and_then(|twin| self.entries.get_mut(&twin)) {
            twin.outcome_as_saved = None;
        }
        let Some(entry) = self.entries.get_mut(task) else { return };
        if let (Outcome::Mir(new), Some(Outcome::Mir(old))) = (&mut delivery.outcome, &entry.outcome) {
            new.measurement = new.measurement.take().or_else(|| old.measurement.clone());
        }
        // While its unit does not build, an extra keeps what it had, which says that it is stale.
        if matches!(delivery.outcome, Outcome::Extra(None)) {
            entry.inputs = inputs;
            return;
        }
        if delivery.is_true_of_saved_files {
            entry.outcome_as_saved = Some(delivery.outcome.clone());
        }
        entry.outcome = Some(delivery.outcome);
        entry.inputs = inputs.or(entry.inputs.take());
    }

    pub fn clients(&self, task: &Task) -> Vec<DocumentKey> {
        self.entries.get(task).iter().flat_map(|entry| &entry.clients).map(|client| client.key.clone()).collect()
    }

    pub fn inputs(&self, task: &Task) -> Option<&Arc<Inputs>> {
        self.entries.get(task)?.inputs.as_ref()
    }

    pub fn tasks(&self) -> impl Iterator<Item = &Task> {
        self.entries.keys()
    }

    pub fn tasks_of(&self, document: &Document, session: &Snapshot) -> Vec<Task> {
        self.needs_of(document, session).into_iter().map(|need| need.task).collect()
    }

    /// The documents whose own numbers are being built, or are due to be.
    pub fn building(&self) -> BTreeSet<&DocumentKey> {
        self.busy_with(|_| true)
    }

    /// Likewise, leaving out those that wait only for an extra.
    pub fn building_own_unit(&self) -> BTreeSet<&DocumentKey> {
        self.busy_with(|task| !matches!(task, Task::Extra(..)))
    }

    /// Likewise, leaving out those that wait for their MIR too.
    pub fn compiling(&self) -> BTreeSet<&DocumentKey> {
        self.busy_with(|task| !matches!(task, Task::Mir(..) | Task::Extra(..)))
    }

    fn busy_with(&self, is_meant: impl Fn(&Task) -> bool) -> BTreeSet<&DocumentKey> {
        let mut building = BTreeSet::new();
        for (task, entry) in self.entries.iter().filter(|(task, _)| task.side() == Side::Buffers && is_meant(task)) {
            let gives_numbers = !matches!(task, Task::Remarks(_) | Task::Control(_) | Task::Preview(_));
            if gives_numbers && matches!(self.scheduler.state(task), State::Waiting { .. } | State::Running) {
                building.extend(entry.clients.iter().map(|client| &client.key));
            }
        }
        building
    }

    fn outcome(&self, task: &Task) -> Option<&Outcome> {
        let stand_in = task.twin().and_then(|twin| self.entries.get(&twin)?.outcome_as_saved.as_ref());
        stand_in.or_else(|| self.entries.get(task)?.outcome.as_ref())
    }
}

impl Entry {
    fn serves(&self, document: &Document) -> bool {
        self.clients.iter().any(|client| client.key == document.key)
    }

    fn last_good(&self) -> Option<&Measurements> {
        match &self.outcome {
            Some(Outcome::Builds(builds)) => builds.measurements.as_ref(),
            _ => None,
        }
    }
}
