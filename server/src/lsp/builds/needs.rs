//! Which tasks a document needs. That follows from the outcomes so far: a choice leads to builds, and a revision to
//! a baseline.

use super::task::OldFile;
use super::{Builds, Entry, Outcome, Side, Task};
use crate::analysis::{Choice, StandalonePolicy};
use crate::base::paths::folder_of;
use crate::lsp::document::Document;
use crate::lsp::scheduler::Priority;
use crate::lsp::settings::DeltaBase;
use crate::lsp::snapshot::Snapshot;

/// A task, and how much a document needs it.
pub struct Need {
    pub task: Task,
    pub priority: Priority,
}

impl Builds {
    pub(super) fn needs_of(&self, document: &Document, session: &Snapshot) -> Vec<Need> {
        let mut needs = Vec::new();
        let has_numbers = self.add_builds(Side::Buffers, document, &mut needs);
        match &session.settings.delta_base {
            // While the buffers are saved, this finds their build and compiles nothing.
            DeltaBase::Save if has_numbers => _ = self.add_builds(Side::Saved, document, &mut needs),
            DeltaBase::Revision(name) if session.is_trusted => {
                let tasks = self.revision_tasks(document, name).into_iter();
                needs.extend(tasks.map(|task| Need { task, priority: Priority::Foreground }));
            }
            _ => {}
        }
        self.add_previews(document, &mut needs);
        self.add_mir(document, session, &mut needs);
        self.add_remarks(document, &mut needs);
        if let Some(path) = document.path() {
            needs.push(Need { task: Task::CheckSettings(folder_of(path).to_owned()), priority: Priority::Background });
        }
        needs
    }

    /// True if they have given the document numbers at any time.
    fn add_builds(&self, side: Side, document: &Document, needs: &mut Vec<Need>) -> bool {
        let Some(file) = document.compilable_file() else { return false };
        let priority = if side == Side::Buffers { Priority::Foreground } else { Priority::Background };
        needs.push(Need { task: Task::Choose(side, file.path.clone()), priority });
        let units = match self.choice(side, file) {
            Some(Ok(Choice::Units(units))) => units,
            Some(Ok(Choice::Artifact(_))) => return true,
            Some(Err(_)) | None => return false,
        };
        needs.push(Need { task: Task::Build(side, units.own.clone()), priority });
        for other in self.others_to_build(side, file, units) {
            needs.push(Need { task: Task::Build(side, other.clone()), priority: Priority::Background });
        }
        self.add_extras(side, file, units, needs);
        self.unit_builds(side, &units.own).is_some_and(|own| own.measurements.is_some())
    }

    /// Finding the revision, and then measuring the file in it.
    pub(super) fn revision_tasks(&self, document: &Document, name: &str) -> Vec<Task> {
        let Some(file) = &document.file else { return Vec::new() };
        let is_source = document.is_source();
        let path = if is_source { &file.path } else { &file.real_path };
        let mut tasks = vec![Task::FindRevision { folder: folder_of(path).to_owned(), name: name.to_owned() }];
        if let Some(Outcome::Revision(Ok(revision))) = self.outcome(&tasks[0]) {
            let old = OldFile {
                path: path.clone(),
                is_source,
                revision: revision.clone(),
                name: name.to_owned(),
                with_mir: false,
            };
            tasks.push(Task::MeasureRevision(old));
        }
        tasks
    }

    pub(super) fn lacks_standalone(&self, task: &Task, entry: &Entry, session: &Snapshot) -> bool {
        let Some(Outcome::Builds(builds)) = &entry.outcome else { return false };
        let policy = self.standalone_policy(task, entry, session);
        entry.clients.iter().filter_map(|client| client.real_path()).any(|path| builds.lacks_standalone(path, policy))
    }

    /// A function that has a body on one side of a delta only is compared in the two standalone builds. So if one side
    /// has had that build, the other makes it too.
    pub(super) fn standalone_policy(&self, task: &Task, entry: &Entry, session: &Snapshot) -> StandalonePolicy {
        let Task::Build(_, unit) = task else { return StandalonePolicy::IfNeeded };
        let has_standalone = |side| {
            self.unit_builds(side, unit).and_then(|builds| builds.measurements.as_ref()?.standalone.as_ref()).is_some()
        };
        let is_compared = match &session.settings.delta_base {
            _ if has_standalone(Side::Buffers) || has_standalone(Side::Saved) => true,
            DeltaBase::Revision(name) => entry.clients.iter().any(|client| {
                self.revision_baseline(client, name).is_some_and(|baseline| baseline.has_standalone_functions())
            }),
            DeltaBase::Save | DeltaBase::Off => false,
        };
        if is_compared { StandalonePolicy::Always } else { StandalonePolicy::IfNeeded }
    }
}
