//! When the compiler's remarks are fetched: on demand, and only once the builds that give the lenses have ended.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use super::{Builds, Need, Side, Task};
use crate::analysis::Measurement;
use crate::lsp::document::Document;
use crate::lsp::scheduler::{Priority, State};
use crate::lsp::uri::DocumentKey;
use crate::toolchain::Unit;

/// One measurement and no other, so each build's remarks are a task of their own.
#[derive(Clone)]
pub struct RemarksOf {
    pub measurement: Arc<Measurement>,
    pub unit: Unit,
}

impl Builds {
    /// True if they were not wanted already.
    pub fn want_remarks(&mut self, key: DocumentKey) -> bool {
        self.wanting_remarks.insert(key)
    }

    /// After an edit, only the documents in sight ask again. True if a task is no longer needed.
    pub fn forget_wanted_remarks(&mut self) -> bool {
        self.wanting_remarks.clear();
        self.entries.keys().any(|task| matches!(task, Task::Remarks(_)))
    }

    pub fn wants_remarks(&self, key: &DocumentKey) -> bool {
        self.wanting_remarks.contains(key)
    }

    pub fn is_fetching_remarks(&self, key: &DocumentKey) -> bool {
        let mut fetches = self.entries.iter().filter(|(task, _)| matches!(task, Task::Remarks(_)));
        fetches.any(|(task, entry)| {
            self.scheduler.state(task) != State::Idle && entry.clients.iter().any(|client| client.key == *key)
        })
    }

    /// `needs` has the document's builds and its MIR.
    pub(super) fn add_remarks(&self, document: &Document, needs: &mut Vec<Need>) {
        let Some(file) = document.compilable_file().filter(|_| self.wants_remarks(&document.key)) else {
            return;
        };
        let is_pending = |need: &Need| match need.task {
            Task::Build(..) => self.scheduler.state(&need.task) != State::Idle,
            Task::Mir(Side::Buffers, _) => !self.scheduler.has_ended(&need.task),
            _ => false,
        };
        let builds = self.of_file(Side::Buffers, file);
        if builds.no_build.is_some() || needs.iter().any(is_pending) {
            return;
        }
        for measurement in builds.measurements.iter().flat_map(|built| built.lacking_remarks(&file.real_path)) {
            let Some(unit) = measurement.unit().cloned() else { continue };
            let task = Task::Remarks(RemarksOf { measurement: Arc::clone(measurement), unit });
            needs.push(Need { task, priority: Priority::Last });
        }
    }
}

impl PartialEq for RemarksOf {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.measurement, &other.measurement)
    }
}

impl Eq for RemarksOf {}

impl Hash for RemarksOf {
    fn hash<H: Hasher>(&self, state: &mut H) {
        Arc::as_ptr(&self.measurement).hash(state);
    }
}
