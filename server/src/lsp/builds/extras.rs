//! The tasks for the extra builds of a document, such as those that find the instances of its generics.

use super::{Builds, Need, Outcome, Side, Task};
use crate::analysis::{Extra, FileExtra};
use crate::lsp::document::DocumentFile;
use crate::lsp::scheduler::Priority;
use crate::toolchain::{Failure, Units};

impl Builds {
    pub(super) fn add_extras(&self, side: Side, file: &DocumentFile, units: &Units, needs: &mut Vec<Need>) {
        for extra in self.needed_extras(side, file, units) {
            needs.push(Need { task: Task::Extra(side, units.own.clone(), extra), priority: Priority::Idle });
        }
    }

    pub(super) fn extras_of(&self, side: Side, file: &DocumentFile, units: &Units) -> Vec<FileExtra> {
        let mut extras = Vec::new();
        for extra in self.needed_extras(side, file, units) {
            let builds = match self.outcome(&Task::Extra(side, units.own.clone(), extra.clone())) {
                Some(Outcome::Extra(builds)) => builds.clone(),
                _ => None,
            };
            extras.push(FileExtra { extra, builds });
        }
        extras
    }

    /// The entries of `instantiate` that do not compile, in the order of their files and lines.
    pub fn bad_entries(&self) -> Vec<&Failure> {
        let mut bad = Vec::new();
        for (task, entry) in &self.entries {
            if let (Side::Buffers, Some(Outcome::Extra(Some(builds)))) = (task.side(), &entry.outcome) {
                bad.extend(&builds.bad_entries);
            }
        }
        bad.sort_by_key(|failure| (&failure.file, failure.line, &failure.message));
        bad.dedup();
        bad
    }

    /// By the last good build, so that a half-typed text drops none of them.
    fn needed_extras(&self, side: Side, file: &DocumentFile, units: &Units) -> Vec<Extra> {
        self.built(side, &units.own).map(|own| Extra::needed_by(&file.real_path, units, own)).unwrap_or_default()
    }
}
