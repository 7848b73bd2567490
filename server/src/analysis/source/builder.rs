//! The one build policy: an artifact if `irlens.toml` names one, else the real build, and then the standalone one.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};

use super::artifact::measure_artifact;
use super::builds::{Choice, Measurements, NoBuild, UnitBuilds};
use super::fallback::{RealBuild, Verdict};
use super::measurement::Measurement;
use super::mir::MirMeasurement;
use super::remarks::BuiltAs;
use super::text::{Outlines, SourceText};
use crate::analysis::input_files::{InputKind, find_inputs};
use crate::base::cancel::Cancel;
use crate::base::panics::contain;
use crate::base::paths::{folder_of, real_path};
use crate::base::slots::Slots;
use crate::code::CodeKind;
use crate::config::{Config, Target};
use crate::inputs::{Memo, Recorded, Recorder};
use crate::toolchain::{
    BuildError, CacheSettings, Failure, LinkRequest, Relocation, Settings, Toolchains, Unavailable, Unit, Variant,
};

/// Shared by everything that builds in one process, so that no unit is built twice at a time.
pub struct Builder {
    toolchains: Result<Toolchains, Unavailable>,
    pub(in crate::analysis) settings: Settings,
    pub(super) outlines: Outlines,
    /// A measurement lives as long as a document or a report uses it. The buffers and the saved files may each
    /// have one.
    units: Slots<(Unit, Variant), Vec<Weak<Measurement>>>,
    pub(super) mirs: Slots<Unit, Vec<Weak<MirMeasurement>>>,
    pub(super) verdicts: Slots<Unit, Option<Recorded<Verdict>>>,
    artifacts: Memo<ConfiguredArtifact, Measurement, BuildError>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct ConfiguredArtifact {
    path: PathBuf,
    /// The folder of the `irlens.toml` that names it.
    project: PathBuf,
}

pub struct BuildRequest<'a> {
    pub unit: &'a Unit,
    /// The real paths of the files whose functions are wanted.
    pub files: &'a [PathBuf],
    pub standalone: StandalonePolicy,
    /// It stands in if the build fails.
    pub last_good: Option<&'a Measurements>,
}

/// When the standalone build is made.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum StandalonePolicy {
    /// If a wanted function has no real body.
    IfNeeded,
    /// For a comparison, in which a function may have a real body on one side only.
    Always,
    /// For a result that has no compiled counts in it.
    Never,
}

impl Builder {
    /// Starts no process until it is asked for a unit.
    pub fn new(settings: Settings) -> Self {
        Self {
            toolchains: CacheSettings::from_environment().map(|cache| Toolchains::new(cache, settings.clone())),
            settings,
            outlines: Outlines::default(),
            units: Slots::default(),
            mirs: Slots::default(),
            verdicts: Slots::default(),
            artifacts: Memo::default(),
        }
    }

    /// One with the same settings, for the files of a checkout.
    pub fn relocated(&self, relocation: Relocation) -> Self {
        Self::new(Settings { relocation: Some(relocation), ..self.settings.clone() })
    }

    /// One that measures for this target, whatever the settings and `irlens.toml` name.
    pub fn for_target(&self, target: Target) -> Self {
        Self::new(Settings { target: Some(target), ..self.settings.clone() })
    }

    /// `None` if the file is in none of our languages.
    pub fn outline(&self, path: &Path, content: &[u8]) -> Option<Arc<SourceText>> {
        self.outlines.of(path, content)
    }

    /// Spares the next build an outline that an editor's buffer has already.
    pub fn remember_outline(&self, path: &Path, source: &Arc<SourceText>) {
        self.outlines.remember(path, source);
    }

    /// `no_build` is why no process may be started, if none may. Artifacts need none.
    pub fn choose(
        &self,
        path: &Path,
        no_build: Option<&'static str>,
        recorder: &Recorder,
        cancel: &Cancel,
    ) -> Result<Choice, NoBuild> {
        if let Some(artifact) = self.configured_artifact(&recorder.real_path(path), recorder).map_err(NoBuild::Error)? {
            return Ok(Choice::Artifact(artifact));
        }
        if let Some(reason) = no_build {
            return Err(NoBuild::NotTried(reason));
        }
        let units = contained(path, || {
            self.with_target(path, recorder, cancel, |toolchains, target, recorder| {
                toolchains.units_for(path, target, recorder, cancel)
            })
        });
        units.map(Choice::Units).map_err(NoBuild::Error)
    }

    /// `on_real_build` is told of a real build that the standalone one is yet to follow.
    pub fn build(
        &self,
        request: &BuildRequest,
        recorder: &Recorder,
        cancel: &Cancel,
        on_real_build: impl FnOnce(UnitBuilds),
    ) -> UnitBuilds {
        let RealBuild { unit, measured } = self.build_real(request, recorder, cancel);
        let real = match measured {
            Ok(real) => real,
            Err(error) => return UnitBuilds::failed(error, request.last_good),
        };
        let with = |standalone: Option<Arc<Measurement>>| UnitBuilds {
            measurements: Some(Measurements { real: Arc::clone(&real), standalone }),
            ..UnitBuilds::default()
        };
        if !request.files.iter().any(|file| request.standalone.applies(&real, file)) {
            return with(None);
        }
        // Until the standalone build has caught up, its older numbers stand. They say that they are stale.
        let of_same_code = request.last_good.filter(|last| last.real.kind == real.kind);
        let older = with(of_same_code.and_then(|last| last.standalone.clone()));
        on_real_build(older.clone());
        match self.measure(&unit, Variant::Standalone, recorder, cancel) {
            Ok(standalone) => with(Some(standalone)),
            Err(error) => UnitBuilds { standalone_error: Some(error), ..older },
        }
    }

    /// Gives the module with what it holds of each function.
    pub fn link(
        &self,
        request: &LinkRequest,
        recorder: &Recorder,
        cancel: &Cancel,
    ) -> Result<(Vec<u8>, Arc<Measurement>), BuildError> {
        let build = self.toolchains()?.link(request, recorder, cancel)?;
        let measurement = Measurement::of_build(&build, None, recorder, &self.outlines)?;
        Ok((build.output.clone(), Arc::new(measurement)))
    }

    /// The first that covers a file, of those that the `irlens.toml` above it names. If a target is named, the
    /// artifacts with another kind of code are passed over.
    pub fn configured_artifact(
        &self,
        real_path: &Path,
        recorder: &Recorder,
    ) -> Result<Option<Arc<Measurement>>, BuildError> {
        let config = Config::of_folder(folder_of(real_path), recorder)?;
        let Some(project) = config.folder() else { return Ok(None) };
        let target = self.settings.named_target(folder_of(real_path), recorder)?;
        let suits = |artifact: &Measurement| target.as_ref().is_none_or(|target| is_code_of(target, artifact.kind));
        let mut covering = None;
        for path in &config.artifacts {
            let artifact = ConfiguredArtifact { path: path.clone(), project: project.to_owned() };
            let measurement = self.artifacts.get(&artifact, recorder, |recorder| self.read(&artifact, recorder))?;
            if covering.is_none() && measurement.covers(real_path) && suits(&measurement) {
                covering = Some(measurement);
            }
        }
        Ok(covering)
    }

    /// `sources` are real paths.
    pub fn artifact(&self, path: &Path, root: &Path, sources: &[PathBuf]) -> Result<Measurement, String> {
        measure_artifact(path, &real_path(root), sources, &self.outlines)
    }

    pub fn toolchains(&self) -> Result<&Toolchains, BuildError> {
        self.toolchains.as_ref().map_err(|error| error.clone().into())
    }

    fn read(&self, artifact: &ConfiguredArtifact, recorder: &Recorder) -> Result<Measurement, BuildError> {
        recorder.stamp(&artifact.path);
        let mut sources = Vec::new();
        for input in find_inputs(std::slice::from_ref(&artifact.project)) {
            if input.kind == Ok(InputKind::Source) {
                sources.push(real_path(&input.path));
            }
        }
        self.artifact(&artifact.path, &artifact.project, &sources).map_err(|cause| {
            Unavailable::new("cannot read the artifact", format!("{}: {cause}", artifact.path.display())).into()
        })
    }

    pub(super) fn measure(
        &self,
        unit: &Unit,
        variant: Variant,
        recorder: &Recorder,
        cancel: &Cancel,
    ) -> Result<Arc<Measurement>, BuildError> {
        let find_or_build = |known: &mut Vec<Weak<Measurement>>| {
            known.retain(|measurement| measurement.strong_count() > 0);
            for measurement in known.iter().filter_map(Weak::upgrade) {
                if recorder.checker().is_current(&measurement.inputs) {
                    recorder.add(&measurement.inputs);
                    return Ok(measurement);
                }
            }
            let build = self.toolchains()?.build(unit, variant, recorder, cancel)?;
            let mut measurement = Measurement::of_build(&build, Some(unit), recorder, &self.outlines)?;
            measurement.built_as = Some(BuiltAs { unit: unit.clone(), variant });
            let measurement = Arc::new(measurement);
            known.push(Arc::downgrade(&measurement));
            Ok(measurement)
        };
        contained(unit.root(), || self.units.with(&(unit.clone(), variant), find_or_build))
    }
}

impl StandalonePolicy {
    pub(super) fn applies(self, real: &Measurement, file: &Path) -> bool {
        match self {
            Self::IfNeeded => real.needs_standalone(file),
            Self::Always => real.has_functions_of(file),
            Self::Never => false,
        }
    }
}

fn is_code_of(target: &Target, kind: CodeKind) -> bool {
    let triple = match target {
        Target::Wasm => return kind == CodeKind::Wasm,
        Target::Native => return kind != CodeKind::Wasm,
        Target::Triple(triple) => triple,
    };
    let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| triple.starts_with(prefix));
    match kind {
        CodeKind::Wasm => starts(&["wasm"]),
        CodeKind::X86_64 => starts(&["x86_64", "amd64"]),
        CodeKind::X86 => starts(&["i386", "i486", "i586", "i686"]),
        CodeKind::Aarch64 => starts(&["aarch64", "arm64"]),
        CodeKind::Thumb => starts(&["thumb", "arm"]) && !starts(&["arm64"]),
        CodeKind::Riscv => starts(&["riscv"]),
    }
}

/// A bug that one file meets fails only that file.
pub(super) fn contained<T>(file: &Path, work: impl FnOnce() -> Result<T, BuildError>) -> Result<T, BuildError> {
    contain(work).unwrap_or_else(|panic| Err(Failure::in_file(file, panic).into()))
}
