//! What there is to know of a unit's builds, and which of them speak for a file.

use std::path::Path;
use std::sync::Arc;

use super::builder::StandalonePolicy;
use super::extras::FileExtra;
use super::measurement::{Artifact, Measurement};
use super::mir::MirBuild;
use crate::base::text::Text;
use crate::inputs::Recorder;
use crate::model::Function;
use crate::toolchain::{BuildError, Units};

/// Where a file's numbers are to come from.
#[derive(Clone)]
#[expect(clippy::large_enum_variant, reason = "there is one for each file, and most are the large one")]
pub enum Choice {
    Artifact(Arc<Measurement>),
    Units(Units),
}

/// A real build, and the standalone one that goes with it. Either may be from an older text.
#[derive(Clone)]
pub struct Measurements {
    pub real: Arc<Measurement>,
    pub standalone: Option<Arc<Measurement>>,
}

/// What came of building a unit.
#[derive(Clone, Default)]
pub struct UnitBuilds {
    /// The last good ones.
    pub measurements: Option<Measurements>,
    /// Of the real build.
    pub error: Option<BuildError>,
    pub standalone_error: Option<BuildError>,
}

/// Why a file has no build, or none that is current.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum NoBuild {
    /// With the reason in a few words.
    NotTried(&'static str),
    Error(BuildError),
}

/// All that builds have found for one file.
#[derive(Clone, Default)]
pub struct FileBuilds {
    /// A header may be known to several builds, of which the first is its own.
    pub measurements: Vec<Measurements>,
    /// What is laid over them for some functions, in order.
    pub extras: Vec<FileExtra>,
    /// The user has asked for tests and benchmarks.
    pub measures_tests: bool,
    /// Why what they lack, or have only from an older text, is not there.
    pub no_build: Option<NoBuild>,
    /// Other builds may be the right ones by now, so the numbers are stale even if these builds are current.
    pub is_superseded: bool,
    /// Why the numbers may differ from those of a report on the whole project.
    pub note: Option<String>,
    /// Set for a Rust file whose MIR was needed or asked for.
    pub mir: Option<MirBuild>,
}

impl Measurements {
    pub fn only(real: Arc<Measurement>) -> Self {
        Self { real, standalone: None }
    }
}

impl UnitBuilds {
    pub fn failed(error: BuildError, last_good: Option<&Measurements>) -> Self {
        Self { measurements: last_good.cloned(), error: Some(error), standalone_error: None }
    }

    /// `None` if the last real build failed.
    pub fn succeeded(&self) -> Option<&Measurements> {
        self.measurements.as_ref().filter(|_| self.error.is_none())
    }

    /// Whether a file needs the standalone build, which the files that this was built for did not.
    pub fn lacks_standalone(&self, path: &Path, policy: StandalonePolicy) -> bool {
        let Some(Measurements { real, standalone }) = self.succeeded() else { return false };
        standalone.is_none() && self.standalone_error.is_none() && policy.applies(real, path)
    }

    /// Why functions of a file have no counts, though the real build succeeded.
    pub fn standalone_error_for(&self, path: &Path) -> Option<&BuildError> {
        self.standalone_error
            .as_ref()
            .filter(|_| self.succeeded().is_some_and(|built| built.real.needs_standalone(path)))
    }
}

impl NoBuild {
    /// A few words, fit for a lens.
    pub fn reason(&self) -> &'static str {
        match self {
            Self::NotTried(reason) => reason,
            Self::Error(BuildError::Cancelled) => "cancelled",
            Self::Error(BuildError::TimedOut(_)) => "build timed out",
            Self::Error(BuildError::Failed(_)) => "build failed",
            Self::Error(BuildError::Unavailable(error) | BuildError::LeftOut(error)) => error.reason,
        }
    }
}

impl FileBuilds {
    pub fn none(no_build: NoBuild) -> Self {
        Self { no_build: Some(no_build), ..Self::default() }
    }

    pub fn only(measurement: &Arc<Measurement>) -> Self {
        Self { measurements: vec![Measurements::only(Arc::clone(measurement))], ..Self::default() }
    }

    /// `others` are the units besides its own that may include the file. Those that fail are passed over: they
    /// may be meant for another platform, and a report says so where it lists them. So are those with another kind
    /// of code, whose counts cannot be added.
    pub fn of_units(path: &Path, own: &UnitBuilds, others: &[&UnitBuilds]) -> Self {
        let mut measurements = Vec::from_iter(own.measurements.clone());
        if own.error.is_none() {
            for other in others.iter().filter_map(|other| other.succeeded()) {
                let is_same_code = measurements.first().is_none_or(|first| first.real.kind == other.real.kind);
                if is_same_code && other.real.covers(path) {
                    measurements.push(other.clone());
                }
            }
        }
        Self { measurements, no_build: own.error.clone().map(NoBuild::Error), ..Self::default() }
    }

    pub fn error(&self) -> Option<&BuildError> {
        match &self.no_build {
            Some(NoBuild::Error(error)) => Some(error),
            Some(NoBuild::NotTried(_)) | None => None,
        }
    }

    /// The text of the file that one of its functions was compiled from. Nothing if its builds differ in that, or if
    /// an artifact was older than the file.
    pub fn compiled_text(&self, path: &Path, function: &Function) -> Option<&Text> {
        let mut found: Option<&Text> = None;
        for Measurements { real, standalone } in &self.measurements {
            let build = if function.outcome().standalone { standalone.as_ref() } else { Some(real) };
            let Some(file) = build.and_then(|build| build.files.get(path)) else { continue };
            let was_fresh = |artifact: &Artifact| artifact.freshness.get(path).is_some_and(|fresh| fresh.value);
            let is_other_text = found.is_some_and(|found| found.as_str() != file.source.text.as_str());
            if is_other_text || !real.artifact.as_ref().is_none_or(was_fresh) {
                return None;
            }
            found = Some(&file.source.text);
        }
        // The instances that an extra build has found may be from an older text than these builds.
        let mut sources = function.instances().iter().flat_map(|instance| &instance.source);
        found.filter(|found| sources.all(|source| source.text.as_str() == found.as_str()))
    }

    /// Records all whose change would make the file's numbers stale.
    pub fn record_inputs(&self, path: &Path, recorder: &Recorder) {
        if let Some(measurement) = self.mir.as_ref().and_then(|build| build.measurement.as_ref()) {
            recorder.add(&measurement.inputs);
        }
        for Measurements { real, standalone } in &self.measurements {
            for measurement in [real].into_iter().chain(standalone) {
                measurement.record_inputs(path, recorder);
            }
        }
        for builds in self.extras.iter().flat_map(|extra| &extra.builds) {
            recorder.add(&builds.inputs);
        }
    }
}
