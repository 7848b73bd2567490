//! When previews are made: only while the build of a slow unit is on its way.
//!
//! The control starts with the first keystroke, and the preview together with the build. Both tasks go when the build
//! ends, and the preview also when the build is put off by another keystroke. So a unit has at most one of each.

use std::collections::HashSet;
use std::sync::Arc;

use super::{Builds, Need, Outcome, Side, Task};
use crate::analysis::Preview;
use crate::lsp::document::Document;
use crate::lsp::scheduler::{Priority, State};
use crate::lsp::settings::Settings;
use crate::toolchain::Unit;

impl Builds {
    /// Notes which previews the builds call for now. True if the plan has to follow.
    pub fn follow_with_previews(&mut self, settings: &Settings) -> bool {
        let mut due = HashSet::new();
        for task in self.entries.keys() {
            let Task::Build(Side::Buffers, unit) = task else { continue };
            let last = self.built(Side::Buffers, unit);
            if !settings.previews || !last.is_some_and(|last| last.took_at_least(settings.preview_above)) {
                continue;
            }
            match self.scheduler.state(task) {
                State::Waiting { .. } => due.extend([Task::Control(unit.clone())]),
                State::Running => due.extend([Task::Control(unit.clone()), Task::Preview(unit.clone())]),
                State::Idle | State::HeldUntilSave => {}
            }
        }
        let has_changed = due != self.due_previews;
        self.due_previews = due;
        has_changed
    }

    /// Whether a preview that the lenses may show is about to be dropped.
    pub fn has_outdated_preview(&self) -> bool {
        let mut made =
            self.entries.iter().filter(|(_, entry)| matches!(entry.outcome, Some(Outcome::Preview(Some(_)))));
        made.any(|(task, _)| !self.due_previews.contains(task))
    }

    /// Whether a task is a build that partial builds are about to run beside.
    pub fn is_previewed(&self, task: &Task) -> bool {
        matches!(task, Task::Build(Side::Buffers, unit) if self.due_previews.contains(&Task::Control(unit.clone())))
    }

    pub(super) fn add_previews(&self, document: &Document, needs: &mut Vec<Need>) {
        let Some(unit) = document.compilable_file().and_then(|file| self.own_unit(Side::Buffers, file)) else { return };
        for task in [Task::Control(unit.clone()), Task::Preview(unit.clone())] {
            if self.due_previews.contains(&task) {
                needs.push(Need { task, priority: Priority::Foreground });
            }
        }
    }

    pub fn preview_of(&self, document: &Document) -> Option<Arc<Preview>> {
        let unit: &Unit = self.own_unit(Side::Buffers, document.compilable_file()?)?;
        match self.outcome(&Task::Preview(unit.clone()))? {
            Outcome::Preview(preview) => preview.clone(),
            _ => None,
        }
    }
}
