//! Puts the outcomes of a document's tasks together.

use std::collections::HashMap;
use std::sync::Arc;

use super::mir::with_mir;
use super::{Builds, Outcome, Side, Task};
use crate::analysis::{Choice, FileBuilds, Measurements, NoBuild, SettingsProblems, UnitBuilds};
use crate::base::escape::code_span;
use crate::inputs::Inputs;
use crate::lsp::baseline::{Baseline, BaselineSource};
use crate::lsp::document::{Document, DocumentFile};
use crate::lsp::scheduler::State;
use crate::lsp::settings::DeltaBase;
use crate::lsp::snapshot::{NOT_TRUSTED, Snapshot};
use crate::toolchain::{BuildError, Unit, Units};

const BUILDING: NoBuild = NoBuild::NotTried("building");
const AWAITING_SAVE: NoBuild = NoBuild::NotTried("builds on save");
const NOT_COMPILABLE: NoBuild = NoBuild::NotTried("not a saved source file");

impl Builds {
    /// What the document's lenses show. `earlier` is what they showed last, and stands in while there is nothing else.
    pub fn of_document(&self, document: &Document, earlier: &[Measurements], session: &Snapshot) -> FileBuilds {
        let Some(file) = document.compilable_file() else { return FileBuilds::none(NOT_COMPILABLE) };
        let mut builds = self.of_file(Side::Buffers, file);
        if session.is_trusted && builds.no_build == Some(NoBuild::NotTried(NOT_TRUSTED)) {
            builds.no_build = Some(BUILDING);
        }
        let is_held = |task: &Task| self.scheduler.state(task) == State::HeldUntilSave;
        if builds.no_build.is_none() && self.tasks_of(document, session).iter().any(is_held) {
            builds.no_build = Some(AWAITING_SAVE);
        }
        let is_left_out = matches!(builds.error(), Some(BuildError::LeftOut(_)));
        if builds.measurements.is_empty() && !is_left_out {
            (builds.measurements, builds.is_superseded) = (earlier.to_vec(), true);
        }
        builds
    }

    /// What the choice of the document's builds rests on. That takes in a header's other includers, since one that
    /// failed or did not include it may give it code after a change.
    pub fn inputs_of_choice(&self, document: &Document) -> Vec<Arc<Inputs>> {
        let Some(file) = document.compilable_file() else { return Vec::new() };
        let mut tasks = vec![Task::Choose(Side::Buffers, file.path.clone())];
        if let Some(Ok(Choice::Units(units))) = self.choice(Side::Buffers, file) {
            let others = self.others_to_build(Side::Buffers, file, units);
            tasks.extend(others.iter().map(|unit| Task::Build(Side::Buffers, unit.clone())));
        }
        tasks.iter().filter_map(|task| self.inputs(task)).cloned().collect()
    }

    pub fn baseline_of(&self, document: &Document, session: &Snapshot) -> BaselineSource {
        match (&session.settings.delta_base, document.compilable_file()) {
            (DeltaBase::Save, Some(file)) => BaselineSource::LastSave(self.of_file(Side::Saved, file)),
            (DeltaBase::Save, None) if !document.is_source() => BaselineSource::LastSave(FileBuilds::default()),
            (DeltaBase::Revision(name), _) => {
                self.revision_baseline(document, name).cloned().map_or(BaselineSource::None, BaselineSource::Revision)
            }
            _ => BaselineSource::None,
        }
    }

    pub fn settings_problems(&self) -> Vec<&SettingsProblems> {
        let mut all = Vec::new();
        for entry in self.entries.values() {
            if let Some(Outcome::Settings(Some(problems))) = &entry.outcome {
                all.push(problems);
            }
        }
        all
    }

    /// For a report, in which they stand in for a build that fails.
    pub fn last_good(&self) -> HashMap<Unit, Measurements> {
        let mut last_good = HashMap::new();
        for (task, entry) in &self.entries {
            if let (Task::Build(Side::Buffers, unit), Some(measurements)) = (task, entry.last_good()) {
                last_good.insert(unit.clone(), measurements.clone());
            }
        }
        last_good
    }

    /// `None` also while it is being made again, since it would give wrong deltas.
    pub(super) fn revision_baseline(&self, document: &Document, name: &str) -> Option<&Arc<Baseline>> {
        let task = self.revision_tasks(document, name).pop()?;
        let ready = |task: &Task| match self.outcome(task)? {
            Outcome::Baseline(Ok(old)) if self.scheduler.state(task) == State::Idle => Some(&old.baseline),
            _ => None,
        };
        let plain = ready(&task)?;
        Some(with_mir(task).and_then(|task| ready(&task)).unwrap_or(plain))
    }

    pub(super) fn choice(&self, side: Side, file: &DocumentFile) -> Option<&Result<Choice, NoBuild>> {
        match self.outcome(&Task::Choose(side, file.path.clone()))? {
            Outcome::Choice(choice) => Some(choice),
            _ => None,
        }
    }

    pub(super) fn unit_builds(&self, side: Side, unit: &Unit) -> Option<&UnitBuilds> {
        match self.outcome(&Task::Build(side, unit.clone()))? {
            Outcome::Builds(builds) => Some(builds),
            _ => None,
        }
    }

    /// A header's other includers are worth building once it is known to compile, and to have functions.
    pub(super) fn others_to_build<'a>(&self, side: Side, file: &DocumentFile, units: &'a Units) -> &'a [Unit] {
        let own = self.unit_builds(side, &units.own).and_then(UnitBuilds::succeeded);
        if own.is_some_and(|own| own.real.has_functions_of(&file.real_path)) { &units.others } else { &[] }
    }

    pub(super) fn of_file(&self, side: Side, file: &DocumentFile) -> FileBuilds {
        let units = match self.choice(side, file) {
            Some(Ok(Choice::Units(units))) => units,
            Some(Ok(Choice::Artifact(artifact))) => return FileBuilds::only(artifact),
            Some(Err(no_build)) => return FileBuilds::none(no_build.clone()),
            None => return FileBuilds::none(BUILDING),
        };
        let Some(own) = self.unit_builds(side, &units.own) else { return FileBuilds::none(BUILDING) };
        let others = self.others_to_build(side, file, units);
        let built = Vec::from_iter(others.iter().filter_map(|unit| self.unit_builds(side, unit)));
        let mut builds = FileBuilds::of_units(&file.real_path, own, &built);
        // What several units add up to is known only once each has ended, its standalone build included.
        let is_pending = |unit: &Unit| self.scheduler.state(&Task::Build(side, unit.clone())) != State::Idle;
        builds.is_superseded = !others.is_empty() && (is_pending(&units.own) || others.iter().any(is_pending));
        builds.no_build =
            builds.no_build.or_else(|| own.standalone_error_for(&file.real_path).cloned().map(NoBuild::Error));
        builds.mir = self.mir_of(side, &units.own);
        builds.extras = self.extras_of(side, file, units);
        builds.measures_tests = units.measures_tests;
        builds.note = note_on_includers(units);
        builds
    }
}

/// What a document's numbers are waiting for, and what the user can do about it.
pub fn explain_wait(no_build: Option<&NoBuild>, is_building: bool) -> Option<&'static str> {
    Some(match no_build {
        Some(reason) if *reason == NoBuild::NotTried(NOT_TRUSTED) => {
            "Building runs the project's own code, so irlens waits until you trust this workspace. \
             In VS Code, run *Manage Workspace Trust*; in Neovim, `:Irlens trust`."
        }
        Some(reason) if *reason == AWAITING_SAVE => "Save the file to build it, since `build.trigger` is `save`.",
        Some(reason) if *reason == NOT_COMPILABLE => "Save it as a Rust, C or C++ file, so that irlens can compile it.",
        _ if is_building || no_build == Some(&BUILDING) => "It is being compiled now.",
        _ => return None,
    })
}

fn note_on_includers(units: &Units) -> Option<String> {
    (!units.others_left_out.is_empty()).then(|| {
        format!(
            "approximate: measured in {} alone. {} other files seem to include it, and the workspace report takes in all of them",
            code_span(&units.own.root().file_name().unwrap_or_default().to_string_lossy()),
            units.others_left_out.len()
        )
    })
}
