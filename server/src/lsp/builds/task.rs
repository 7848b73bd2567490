//! The pieces of background work that documents need, and how each is done.

use std::collections::HashMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::remarks::RemarksOf;
use crate::analysis::{
    BuildRequest, Choice, Extra, ExtraBuilds, Measurements, MirBuild, Monitor, NoBuild, Preview, PreviewRequest,
    SettingsProblems, StandalonePolicy, UnitBuilds, Workspace,
};
use crate::base::cancel::Cancel;
use crate::base::overlay::Overlay;
use crate::base::panics::Panic;
use crate::base::text::Text;
use crate::inputs::{Checker, Inputs, Recorded, Recorder};
use crate::language::Driver;
use crate::lsp::baseline::Baseline;
use crate::lsp::scheduler::{Placement, Pool, Priority};
use crate::lsp::settings::LineHints;
use crate::lsp::snapshot::Snapshot;
use crate::toolchain::{BuildError, Failure, Revision, Unit};

/// Documents that need the same task share it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Task {
    /// Finds the artifact or the units of a file.
    Choose(Side, PathBuf),
    Build(Side, Unit),
    /// Finds out whether a partial build reproduces the function that is being edited.
    Control(Unit),
    Preview(Unit),
    Mir(Side, Unit),
    Extra(Side, Unit, Extra),
    /// Asks git what a name means in a folder.
    FindRevision {
        folder: PathBuf,
        name: String,
    },
    MeasureRevision(OldFile),
    /// Looks for mistakes in the `irlens.toml` that applies in a folder.
    CheckSettings(PathBuf),
    Remarks(RemarksOf),
}

/// Which texts a task sees.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Side {
    /// For the numbers in the lenses.
    Buffers,
    /// For a baseline.
    Saved,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct OldFile {
    pub path: PathBuf,
    /// Whether it is compiled, as opposed to WebAssembly text.
    pub is_source: bool,
    pub revision: Revision,
    /// What the settings call that revision.
    pub name: String,
    pub with_mir: bool,
}

#[derive(Clone)]
pub enum Outcome {
    Choice(Result<Choice, NoBuild>),
    Builds(UnitBuilds),
    /// What it has found is kept with the measurement.
    Control,
    /// `None` if none can be had. That is no error.
    Preview(Option<Arc<Preview>>),
    Mir(MirBuild),
    /// `None` if its unit does not build.
    Extra(Option<Arc<ExtraBuilds>>),
    Revision(Result<Revision, BuildError>),
    Baseline(Result<OldVersion, BuildError>),
    Settings(Option<SettingsProblems>),
    /// They are kept with their measurement.
    Remarks,
}

#[derive(Clone)]
pub struct OldVersion {
    pub baseline: Arc<Baseline>,
    /// Why it has no numbers, if it does not build.
    pub failure: Option<String>,
}

/// What a run sends back, at its end or on its way.
pub struct Delivery {
    pub outcome: Outcome,
    /// No unsaved text went into it, so it serves for the baseline too.
    pub is_true_of_saved_files: bool,
}

/// All that one run of a task is given.
pub struct Job {
    pub task: Task,
    pub session: Snapshot,
    pub cancel: Cancel,
    /// The real paths of the documents that need it.
    pub files: Vec<PathBuf>,
    pub standalone: StandalonePolicy,
    pub last_good: Option<Measurements>,
}

impl Task {
    pub fn side(&self) -> Side {
        match self {
            Task::Choose(side, _) | Task::Build(side, _) | Task::Mir(side, _) | Task::Extra(side, ..) => *side,
            Task::FindRevision { .. } | Task::MeasureRevision(_) | Task::CheckSettings(_) => Side::Saved,
            Task::Remarks(_) | Task::Control(_) | Task::Preview(_) => Side::Buffers,
        }
    }

    /// The same task for the buffers, if this one is for the saved files.
    pub fn twin(&self) -> Option<Task> {
        match self {
            Task::Choose(Side::Saved, path) => Some(Task::Choose(Side::Buffers, path.clone())),
            Task::Build(Side::Saved, unit) => Some(Task::Build(Side::Buffers, unit.clone())),
            Task::Mir(Side::Saved, unit) => Some(Task::Mir(Side::Buffers, unit.clone())),
            Task::Extra(Side::Saved, unit, extra) => Some(Task::Extra(Side::Buffers, unit.clone(), extra.clone())),
            _ => None,
        }
    }

    pub fn placement(&self, priority: Priority) -> Placement {
        let (pool, lane) = match self {
            Task::Choose(_, path) => (Pool::Choices(Driver::of_file(path).unwrap_or(Driver::Clang)), None),
            Task::Build(_, unit) => (Pool::Builds(unit.driver()), Some(unit.lane())),
            Task::Control(_) | Task::Preview(_) => (Pool::Previews, None),
            Task::Mir(_, unit) => (Pool::Mir, Some(unit.lane())),
            Task::Extra(_, unit, _) => (Pool::Extras, Some(unit.lane())),
            // A repository has one checkout.
            Task::MeasureRevision(file) if file.with_mir => (Pool::Mir, Some(file.revision.repository())),
            Task::MeasureRevision(file) if file.is_source => (Pool::Revisions, Some(file.revision.repository())),
            Task::MeasureRevision(_) | Task::FindRevision { .. } => (Pool::Revisions, None),
            Task::CheckSettings(_) => (Pool::Settings, None),
            Task::Remarks(RemarksOf { unit, .. }) => (Pool::Builds(unit.driver()), Some(unit.lane())),
        };
        Placement { pool, lane: lane.map(Path::to_owned), priority }
    }

    /// What stands for the outcome of a run that met a bug.
    pub fn outcome_of_panic(&self, panic: Panic, last_good: Option<&Measurements>) -> Outcome {
        let error = BuildError::from(Failure::new(panic));
        match self {
            Task::Choose(..) => Outcome::Choice(Err(NoBuild::Error(error))),
            Task::Build(..) => Outcome::Builds(UnitBuilds::failed(error, last_good)),
            Task::Control(_) => Outcome::Control,
            Task::Preview(_) => Outcome::Preview(None),
            Task::Mir(..) => Outcome::Mir(MirBuild::failed(error)),
            Task::Extra(_, unit, _) => Outcome::Extra(Some(Arc::new(ExtraBuilds::failed(unit, error)))),
            Task::FindRevision { .. } => Outcome::Revision(Err(error)),
            Task::MeasureRevision(_) => Outcome::Baseline(Err(error)),
            Task::CheckSettings(_) => Outcome::Settings(None),
            Task::Remarks(_) => Outcome::Remarks,
        }
    }

    /// What the user should be told of an outcome.
    pub fn message(&self, outcome: &Outcome) -> Option<String> {
        match (self, outcome) {
            (Task::FindRevision { name, .. }, Outcome::Revision(Err(error)))
            | (Task::MeasureRevision(OldFile { name, .. }), Outcome::Baseline(Err(error))) => {
                Some(format!("The lenses cannot compare with `{name}`, which the setting `delta.base` names: {error}"))
            }
            (Task::MeasureRevision(OldFile { name, .. }), Outcome::Baseline(Ok(old))) => Some(format!(
                "The lenses cannot compare with `{name}`, which does not build. Set `delta.base` to another revision. {}",
                old.failure.as_ref()?
            )),
            _ => match outcome.error()? {
                BuildError::Unavailable(missing) if self.side() == Side::Buffers => Some(missing.message.clone()),
                _ => None,
            },
        }
    }
}

impl fmt::Display for Task {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let as_saved = if self.side() == Side::Saved { " as saved" } else { "" };
        match self {
            Task::Choose(_, path) => write!(formatter, "finding the unit of {}{as_saved}", path.display()),
            Task::Build(_, unit) => write!(formatter, "building {}{as_saved}", unit.root().display()),
            Task::Control(unit) => write!(formatter, "trying a partial build of {}", unit.root().display()),
            Task::Preview(unit) => write!(formatter, "making a preview of {}", unit.root().display()),
            Task::Mir(_, unit) => write!(formatter, "making the MIR of {}{as_saved}", unit.root().display()),
            Task::Extra(_, unit, extra) => {
                write!(formatter, "building {} of {}{as_saved}", extra.words(), unit.root().display())
            }
            Task::FindRevision { folder, name } => write!(formatter, "finding `{name}` in {}", folder.display()),
            Task::MeasureRevision(file) => write!(formatter, "measuring {} in `{}`", file.path.display(), file.name),
            Task::CheckSettings(folder) => write!(formatter, "checking the settings for {}", folder.display()),
            Task::Remarks(of) => write!(formatter, "getting the remarks on {}", of.unit.root().display()),
        }
    }
}

impl Outcome {
    pub fn error(&self) -> Option<&BuildError> {
        match self {
            Outcome::Choice(Err(NoBuild::Error(error))) | Outcome::Revision(Err(error)) => Some(error),
            Outcome::Baseline(Err(error)) => Some(error),
            Outcome::Extra(Some(builds)) => builds.failures.first().map(|failure| &failure.error),
            Outcome::Builds(builds) => builds.error.as_ref().or(builds.standalone_error.as_ref()),
            Outcome::Mir(build) => build.error.as_ref(),
            _ => None,
        }
    }
}

impl Side {
    pub fn checker(self, session: &Snapshot) -> Checker {
        match self {
            Side::Buffers => session.checker(),
            Side::Saved => Checker::of_saved_files(),
        }
    }
}

impl Job {
    /// `on_real_build` is told of a real build that the standalone one is yet to follow.
    pub fn run(&self, on_real_build: impl FnOnce(Delivery)) -> Recorded<Delivery> {
        let Recorded { value, inputs } =
            self.perform(|builds| on_real_build(self.deliver(Outcome::Builds(builds), None)));
        Recorded { value: self.deliver(value, Some(&inputs)), inputs }
    }

    fn deliver(&self, outcome: Outcome, inputs: Option<&Arc<Inputs>>) -> Delivery {
        let settings = &self.session.settings;
        if let Outcome::Builds(builds) = &outcome
            && (settings.lens_findings || settings.line_hints != LineHints::Off)
        {
            builds.prepare_findings(&self.files);
        }
        let saved = Checker::of_saved_files();
        let is_true_of_saved_files = self.task.side() == Side::Buffers
            && match &outcome {
                Outcome::Builds(builds) => {
                    builds.succeeded().is_some_and(|built| saved.is_current(built.real.inputs()))
                }
                _ => inputs.is_some_and(|inputs| saved.is_current(inputs)),
            };
        Delivery { outcome, is_true_of_saved_files }
    }

    fn perform(&self, on_real_build: impl FnOnce(UnitBuilds)) -> Recorded<Outcome> {
        let (builder, cancel) = (&self.session.builder, &self.cancel);
        Recorder::record(&self.task.side().checker(&self.session), |recorder| match &self.task {
            Task::Choose(Side::Saved, path) if !recorder.kind(path).is_file() => {
                Outcome::Choice(Err(NoBuild::NotTried("never saved")))
            }
            Task::Choose(_, path) => Outcome::Choice(builder.choose(path, self.session.no_build(), recorder, cancel)),
            Task::Build(_, unit) => {
                let request = BuildRequest {
                    unit,
                    files: &self.files,
                    standalone: self.standalone,
                    last_good: self.last_good.as_ref(),
                };
                Outcome::Builds(builder.build(&request, recorder, cancel, on_real_build))
            }
            // These two record nothing, since they follow their build and are never run again by themselves.
            Task::Control(unit) => {
                if let Some(request) = self.preview_request(unit, recorder) {
                    builder.prepare_preview(request);
                }
                Outcome::Control
            }
            Task::Preview(unit) => {
                let preview = self.preview_request(unit, recorder).and_then(|request| builder.build_preview(request));
                Outcome::Preview(preview.map(Arc::new))
            }
            Task::Mir(_, unit) => Outcome::Mir(builder.build_mir(unit, self.last_good.as_ref(), recorder, cancel)),
            Task::Extra(_, unit, extra) => {
                Outcome::Extra(builder.build_extra(unit, extra, self.last_good.as_ref(), recorder, cancel))
            }
            Task::FindRevision { folder, name } => {
                Revision::record_references(folder, recorder, cancel);
                Outcome::Revision(Revision::find(folder, name, cancel))
            }
            Task::MeasureRevision(file) => Outcome::Baseline(self.measure_revision(file, recorder)),
            Task::CheckSettings(folder) => Outcome::Settings(SettingsProblems::find(folder, builder, recorder, cancel)),
            Task::Remarks(of) => {
                builder.add_remarks(&of.measurement, &self.session.overlay, cancel);
                Outcome::Remarks
            }
        })
    }

    fn preview_request<'a>(&'a self, unit: &'a Unit, recorder: &Recorder<'a>) -> Option<PreviewRequest<'a>> {
        Some(PreviewRequest { unit, last: self.last_good.as_ref()?, checker: recorder.checker(), cancel: &self.cancel })
    }

    /// A file that the revision lacks has only new functions.
    fn measure_revision(&self, file: &OldFile, recorder: &Recorder) -> Result<OldVersion, BuildError> {
        let OldFile { path, revision, name, .. } = file;
        if !file.is_source {
            let content = revision.read(path, &self.cancel)?.unwrap_or_default();
            return Ok(OldVersion { baseline: Baseline::of_wat(&Text::decode(&content), name), failure: None });
        }
        let (overlay, last_good) = (&Overlay::default(), &HashMap::new());
        let workspace = Workspace { overlay, with_mir: file.with_mir, ..self.session.workspace(last_good, self) };
        let Some(old) = workspace.analyse_revision(revision, std::slice::from_ref(path), recorder)?.pop() else {
            return Ok(OldVersion { baseline: Baseline::new(&Arc::default(), &Text::default(), name), failure: None });
        };
        Ok(OldVersion {
            baseline: Baseline::new(&old.analysis, &old.text, name),
            failure: old.analysis.obstacle.clone().filter(|_| old.analysis.has_failed_build()),
        })
    }
}

impl Monitor for Job {
    fn started(&self, _: &Path) {}

    fn finished(&self, _: usize) {}

    fn cancel(&self) -> &Cancel {
        &self.cancel
    }
}
