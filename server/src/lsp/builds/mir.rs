//! When MIR is built: only if a lens needs it or the user has asked, and only once the compiled counts are there.

use std::collections::HashSet;

use super::task::OldFile;
use super::{Builds, Need, Outcome, Side, Task};
use crate::analysis::{Choice, Measurements, MirBuild};
use crate::lsp::document::{Document, DocumentFile};
use crate::lsp::scheduler::{Priority, State};
use crate::lsp::settings::DeltaBase;
use crate::lsp::snapshot::Snapshot;
use crate::lsp::uri::DocumentKey;
use crate::toolchain::Unit;

impl Builds {
    /// Keeps the document's MIR up to date until it is closed.
    pub fn ask_for_mir(&mut self, document: DocumentKey) {
        self.asked_for_mir.insert(document);
    }

    pub fn stop_asking_for_mir(&mut self, document: &DocumentKey) {
        self.asked_for_mir.remove(document);
    }

    /// The document's own MIR, and that of its baseline.
    pub(super) fn add_mir(&self, document: &Document, session: &Snapshot, needs: &mut Vec<Need>) {
        let Some(file) = document.compilable_file() else { return };
        let Some(unit) = self.own_unit(Side::Buffers, file) else { return };
        let Some(built) = self.built(Side::Buffers, unit) else { return };
        if !self.asked_for_mir.contains(&document.key) && !built.needs_mir(&file.real_path) {
            return;
        }
        let mut tasks = vec![Task::Mir(Side::Buffers, unit.clone())];
        match &session.settings.delta_base {
            DeltaBase::Save => {
                tasks.extend(self.own_unit(Side::Saved, file).map(|unit| Task::Mir(Side::Saved, unit.clone())));
            }
            DeltaBase::Revision(name) => tasks.extend(self.revision_tasks(document, name).pop().and_then(with_mir)),
            DeltaBase::Off => {}
        }
        needs.extend(tasks.into_iter().map(|task| Need { task, priority: Priority::Last }));
    }

    /// The tasks for MIR and extras whose unit is being built, or does not build. They keep their last outcome,
    /// and are not run.
    pub(super) fn on_hold<'a>(&self, tasks: impl Iterator<Item = &'a Task>) -> HashSet<Task> {
        let mut on_hold = HashSet::new();
        for task in tasks {
            let (Task::Mir(side, unit) | Task::Extra(side, unit, _)) = task else { continue };
            let is_idle = self.scheduler.state(&Task::Build(*side, unit.clone())) == State::Idle;
            if !is_idle || self.unit_builds(*side, unit).is_none_or(|builds| builds.error.is_some()) {
                on_hold.insert(task.clone());
            }
        }
        on_hold
    }

    pub(super) fn mir_of(&self, side: Side, unit: &Unit) -> Option<MirBuild> {
        match self.outcome(&Task::Mir(side, unit.clone()))? {
            Outcome::Mir(build) => Some(build.clone()),
            _ => None,
        }
    }

    /// The last good builds of a unit.
    pub(super) fn built(&self, side: Side, unit: &Unit) -> Option<&Measurements> {
        self.unit_builds(side, unit)?.measurements.as_ref()
    }

    pub(super) fn own_unit(&self, side: Side, file: &DocumentFile) -> Option<&Unit> {
        match self.choice(side, file)? {
            Ok(Choice::Units(units)) => Some(&units.own),
            _ => None,
        }
    }
}

/// The task that measures a revision once more, with its MIR. The deltas of compiled counts do not wait for it.
pub(super) fn with_mir(task: Task) -> Option<Task> {
    match task {
        Task::MeasureRevision(file) => Some(Task::MeasureRevision(OldFile { with_mir: true, ..file })),
        _ => None,
    }
}
