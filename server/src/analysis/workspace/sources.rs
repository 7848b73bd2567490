//! The source files of a report: finds the artifact or the units of each, and builds each unit once.

mod extras;
mod mir;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::IndexMap;

use super::Workspace;
use crate::analysis::input_files::{InputFile, InputKind};
use crate::analysis::source::{
    BuildRequest, Choice, Extra, ExtraBuilds, FileBuilds, Measurement, MirBuild, NoBuild, SourceText, UnitBuilds,
};
use crate::base::panics::contain;
use crate::base::paths::{folder_of, real_path};
use crate::base::text::Text;
use crate::base::threads::map_in_parallel;
use crate::inputs::{Checker, Inputs, Recorded, Recorder};
use crate::language::Role;
use crate::model::{FileAnalysis, Instance, Location, MirStatus, Problem};
use crate::toolchain::{BuildError, Failure, Unit};

pub struct Sources<'a> {
    workspace: &'a Workspace<'a>,
    /// By real path.
    files: BTreeMap<PathBuf, SourceFile>,
    /// By real path, those that stand for a file.
    artifacts: IndexMap<PathBuf, Arc<Measurement>>,
    units: IndexMap<Unit, UnitWork>,
    /// `None` for one whose unit did not build.
    extras: IndexMap<(Unit, Extra), Option<Arc<ExtraBuilds>>>,
    /// For each header, the positions in `units` of those that turned out to include it.
    includers: HashMap<PathBuf, Vec<usize>>,
    /// By real path, for the Rust files of a report with MIR.
    mir: HashMap<PathBuf, MirBuild>,
    /// It is first used after the builds, so that a file which changed under them shows as stale.
    checker: Checker,
    /// All that the choices and the builds rest on.
    pub inputs: Vec<Arc<Inputs>>,
}

struct SourceFile {
    /// As it was named. Compilers look for a linked file's neighbours beside the link.
    path: PathBuf,
    source: Arc<SourceText>,
    /// `None` for a header without functions, which is not worth a build.
    choice: Option<Result<Choice, NoBuild>>,
}

#[derive(Default)]
struct UnitWork {
    /// The real paths of the files that it is built for.
    files: Vec<PathBuf>,
    /// How many of them have it as their own.
    own_files: usize,
    builds: UnitBuilds,
}

impl<'a> Sources<'a> {
    pub fn measure(workspace: &'a Workspace, inputs: &[InputFile]) -> Self {
        let named: Vec<&InputFile> = inputs.iter().filter(|input| input.kind == Ok(InputKind::Source)).collect();
        let mut sources = Self {
            workspace,
            files: map_in_parallel(&named, |input| SourceFile::read(input, workspace)).into_iter().flatten().collect(),
            artifacts: IndexMap::new(),
            units: IndexMap::new(),
            extras: IndexMap::new(),
            includers: HashMap::new(),
            mir: HashMap::new(),
            checker: Checker::new(workspace.overlay.clone()),
            inputs: Vec::new(),
        };
        let checker = Checker::new(workspace.overlay.clone());
        sources.use_named_artifacts(inputs);
        sources.choose(&checker);
        sources.build(&checker);
        if workspace.with_mir {
            sources.build_mir(&checker);
        }
        sources.build_extras(&checker);
        sources
    }

    /// Whether a binary among the inputs stands for source files, and so is not listed itself.
    pub fn is_artifact(&self, path: &Path) -> bool {
        !self.artifacts.is_empty() && self.artifacts.contains_key(&real_path(path))
    }

    /// `None` unless the input is a source file that could be read.
    pub fn analyse(&self, input: &InputFile) -> Option<(Arc<Text>, Arc<FileAnalysis>)> {
        let real = real_path(&input.path);
        let file = self.files.get(&real)?;
        let builds = FileBuilds { mir: self.mir.get(&real).cloned(), ..self.builds_of(&real, file) };
        let mut analysis = builds.analyse(&real, &file.source, &self.checker);
        if let Some(error) = builds.error() {
            analysis.problems.extend(self.problem(error, &real, input.is_named));
        }
        if let Some(error) = self.own_builds(file).and_then(|own| own.standalone_error_for(&real)) {
            let message =
                format!("functions without a body have no counts, since the standalone build failed: {error}");
            analysis.problems.push(Problem::warning(Location::Elsewhere, message));
        }
        if let MirStatus::Failed { message } = &analysis.mir {
            analysis.problems.push(Problem::error(Location::Elsewhere, format!("there is no MIR: {message}")));
        }
        analysis.problems.extend(self.failed_includers(file));
        Some((Arc::clone(&file.source.text), Arc::new(analysis)))
    }

    /// Units that draw the same library instance have it once.
    pub fn external(&self) -> Vec<Instance> {
        let own_units = self.units.values().filter(|work| work.own_files > 0);
        let built = own_units.filter_map(|work| work.builds.measurements.as_ref()).map(|built| &built.real);
        let mut external: Vec<Instance> = Vec::new();
        let mut seen = HashSet::new();
        for measurement in self.artifacts.values().chain(built) {
            let first_new = external.len();
            for instance in measurement.external(|path| self.files.contains_key(path)) {
                if !seen.contains(&(measurement.kind(), instance.name.clone())) {
                    external.push(instance.clone());
                }
            }
            // Namesakes within one build are different functions, so they count as seen only afterwards.
            seen.extend(external[first_new..].iter().map(|instance| (measurement.kind(), instance.name.clone())));
        }
        external.sort_by(|a, b| (&a.name, a.body.counts().bytes).cmp(&(&b.name, b.body.counts().bytes)));
        external
    }

    /// A binary that is named beside source files is taken for their build, if it is the first to map to any of them.
    fn use_named_artifacts(&mut self, inputs: &[InputFile]) {
        let paths: Vec<PathBuf> = self.files.keys().cloned().collect();
        let Some(first) = paths.first() else { return };
        let is_common = |folder: &&Path| paths.iter().all(|path| path.starts_with(folder));
        let root = folder_of(first).ancestors().find(is_common).unwrap_or(Path::new(""));
        for binary in inputs.iter().filter(|input| input.is_named && input.kind == Ok(InputKind::Binary)) {
            let Ok(artifact) = self.workspace.builder.artifact(&binary.path, root, &paths).map(Arc::new) else {
                continue;
            };
            for (real, file) in &mut self.files {
                if file.choice.is_none() && artifact.covers(real) {
                    file.choice = Some(Ok(Choice::Artifact(Arc::clone(&artifact))));
                }
            }
        }
    }

    fn choose(&mut self, checker: &Checker) {
        let files: Vec<(&PathBuf, &SourceFile)> = self.files.iter().collect();
        let choices = map_in_parallel(&files, |(real, file)| {
            Recorder::record(checker, |recorder| file.choose(real, self.workspace, recorder))
        });
        for ((real, file), Recorded { value, inputs }) in self.files.iter_mut().zip(choices) {
            match &value {
                Some(Ok(Choice::Artifact(artifact))) => {
                    let path = artifact.artifact().map(real_path).unwrap_or_default();
                    self.artifacts.entry(path).or_insert_with(|| Arc::clone(artifact));
                }
                Some(Ok(Choice::Units(units))) => {
                    self.units.entry(units.own.clone()).or_default().own_files += 1;
                    for unit in [&units.own].into_iter().chain(&units.others) {
                        self.units.entry(unit.clone()).or_default().files.push(real.clone());
                    }
                }
                Some(Err(_)) | None => {}
            }
            file.choice = value;
            self.inputs.push(inputs);
        }
        let waiting: usize = self.units.values().map(|work| work.own_files).sum();
        self.workspace.monitor.finished(self.files.len() - waiting);
    }

    fn build(&mut self, checker: &Checker) {
        let Workspace { builder, monitor, last_good, standalone, .. } = self.workspace;
        let units: Vec<(&Unit, &UnitWork)> = self.units.iter().collect();
        let built = map_in_parallel(&units, |(unit, work)| {
            monitor.started(unit.root());
            tracing::info!("building {}, because a report needs it", unit.root().display());
            let request =
                BuildRequest { unit, files: &work.files, standalone: *standalone, last_good: last_good.get(*unit) };
            let built = Recorder::record(checker, |recorder| builder.build(&request, recorder, monitor.cancel(), drop));
            if self.workspace.with_remarks {
                builder.add_remarks_for(&built.value, &work.files, self.workspace.overlay, monitor.cancel());
            }
            monitor.finished(work.own_files);
            built
        });
        for (position, (work, Recorded { value, inputs })) in self.units.values_mut().zip(built).enumerate() {
            for path in value.succeeded().into_iter().flat_map(|built| built.real.covered_files()) {
                if Role::of_file(path) == Some(Role::Header) {
                    self.includers.entry(path.to_owned()).or_default().push(position);
                }
            }
            work.builds = value;
            self.inputs.push(inputs);
        }
    }

    fn builds_of(&self, real: &Path, file: &SourceFile) -> FileBuilds {
        let chosen = match &file.choice {
            Some(Err(no_build)) => return FileBuilds::none(no_build.clone()),
            Some(Ok(Choice::Artifact(artifact))) => return self.with_other_artifacts(real, artifact),
            Some(Ok(Choice::Units(units))) => Vec::from_iter([&units.own].into_iter().chain(&units.others)),
            None => Vec::new(),
        };
        // A template in a header has its instances wherever it is used, also in a unit that no scan led to.
        let mut others: Vec<&UnitBuilds> = chosen.iter().skip(1).map(|&unit| &self.units[unit].builds).collect();
        for &position in self.includers.get(real).into_iter().flatten() {
            if let Some((unit, work)) = self.units.get_index(position)
                && !chosen.contains(&unit)
            {
                others.push(&work.builds);
            }
        }
        let builds = FileBuilds::of_units(real, self.own_builds(file).unwrap_or(&UnitBuilds::default()), &others);
        self.with_extras(builds, real, file)
    }

    /// Several artifacts may each have instances of a header's templates.
    fn with_other_artifacts(&self, real: &Path, own: &Arc<Measurement>) -> FileBuilds {
        let mut builds = FileBuilds::only(own);
        if Role::of_file(real) == Some(Role::Header) {
            for other in self.artifacts.values() {
                if !Arc::ptr_eq(other, own) && other.kind() == own.kind() && other.covers(real) {
                    builds.measurements.extend(FileBuilds::only(other).measurements);
                }
            }
        }
        builds
    }

    fn own_builds(&self, file: &SourceFile) -> Option<&UnitBuilds> {
        match &file.choice {
            Some(Ok(Choice::Units(units))) => Some(&self.units[&units.own].builds),
            _ => None,
        }
    }

    fn problem(&self, error: &BuildError, path: &Path, is_named: bool) -> Option<Problem> {
        let elsewhere = Problem::error(Location::Elsewhere, error.to_string());
        let has_same_error =
            |other: &Path| self.files.get(other).is_some_and(|file| self.builds_of(other, file).error() == Some(error));
        match error {
            BuildError::LeftOut(_) => is_named.then_some(elsewhere),
            BuildError::TimedOut(_) => Some(Problem { location: Location::File, ..elsewhere }),
            BuildError::Failed(failure) => match failure.file.as_deref().map(real_path) {
                Some(at) if at == path => {
                    Some(Problem::error(failure.line.map_or(Location::File, Location::Line), failure.message.clone()))
                }
                // The file that has the error reports it.
                Some(at) if has_same_error(&at) => None,
                _ => Some(elsewhere),
            },
            BuildError::Cancelled | BuildError::Unavailable(_) => Some(elsewhere),
        }
    }
}

impl SourceFile {
    /// With its real path.
    fn read(input: &InputFile, workspace: &Workspace) -> Option<(PathBuf, SourceFile)> {
        let real = real_path(&input.path);
        let content = workspace.overlay.read(&real).ok()?;
        let path = input.path.clone();
        let file = match contain(|| workspace.builder.outline(&path, &content)) {
            Ok(source) => SourceFile { source: source?, path, choice: None },
            // A file that cannot be outlined stays in the report, with no functions and the cause.
            Err(panic) => {
                let choice = Some(Err(NoBuild::Error(Failure::in_file(&real, panic).into())));
                SourceFile { source: workspace.builder.outline(&path, b"")?, path, choice }
            }
        };
        workspace.builder.remember_outline(&real, &file.source);
        Some((real, file))
    }

    fn choose(&self, real: &Path, workspace: &Workspace, recorder: &Recorder) -> Option<Result<Choice, NoBuild>> {
        if self.choice.is_some() {
            return self.choice.clone();
        }
        if Role::of_file(real) == Some(Role::Header) && self.source.outline.functions.is_empty() {
            let artifact = workspace.builder.configured_artifact(real, recorder).map_err(NoBuild::Error);
            return artifact.map(|artifact| artifact.map(Choice::Artifact)).transpose();
        }
        if workspace.no_build.is_none() {
            workspace.monitor.started(&self.path);
        }
        let mut choice = workspace.builder.choose(&self.path, workspace.no_build, recorder, workspace.monitor.cancel());
        // A report can wait for all the files that may have instances of a header's templates.
        if let Ok(Choice::Units(units)) = &mut choice
            && self.has_generic()
        {
            units.others.append(&mut units.others_left_out);
        }
        Some(choice)
    }

    fn has_generic(&self) -> bool {
        self.source.outline.functions.iter().any(|function| function.is_generic)
    }
}
