//! The source files of a report: finds the artifact or the unit of each, and builds each unit once.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use super::Workspace;
use crate::analysis::inputs::{Input, InputKind, is_header};
use crate::analysis::source::{Absence, Evidence, Measurement, SourceText, analyse_source};
use crate::base::panics::{Panic, contain};
use crate::base::paths::real_path;
use crate::base::text::Text;
use crate::model::{FileAnalysis, Instance, Location, Problem};
use crate::toolchain::{BuildError, Failure, Unit, Variant};

pub struct Sources<'a> {
    workspace: &'a Workspace<'a>,
    /// By real path.
    files: BTreeMap<PathBuf, SourceFile>,
    /// Every artifact and build that stands for a file.
    evidence: Vec<Evidence>,
}

struct SourceFile {
    /// As it was named. Compilers look for a linked file's neighbours beside the link.
    path: PathBuf,
    source: Arc<SourceText>,
    /// Its own artifact or build, as a position in `Sources::evidence`.
    own: Option<usize>,
    absence: Option<Absence>,
    standalone_error: Option<BuildError>,
}

/// What came of one unit.
struct Built {
    evidence: Option<Evidence>,
    error: Option<BuildError>,
    standalone_error: Option<BuildError>,
}

impl<'a> Sources<'a> {
    pub fn measure(workspace: &'a Workspace, inputs: &[Input]) -> Self {
        let read = |input: &Input| {
            let real = real_path(&input.path);
            let content = workspace.overlay.read(&real).ok()?;
            // A file that cannot be outlined stays in the report, with no functions and the cause.
            let (source, absence) = match contain(|| workspace.builder.outline(&input.path, &content)) {
                Ok(source) => (source?, None),
                Err(panic) => {
                    (workspace.builder.outline(&input.path, b"")?, Some(Absence::Build(failure(&real, panic))))
                }
            };
            workspace.builder.remember_outline(&real, &source);
            Some((real, SourceFile { path: input.path.clone(), source, own: None, absence, standalone_error: None }))
        };
        let files = inputs.par_iter().filter(|input| input.kind == Ok(InputKind::Source)).filter_map(read).collect();
        let mut sources = Self { workspace, files, evidence: Vec::new() };
        if !sources.files.is_empty() {
            sources.use_artifacts(inputs);
            sources.build();
        }
        sources
    }

    /// Whether a binary among the inputs stands for source files, and so is not listed itself.
    pub fn is_artifact(&self, path: &Path) -> bool {
        let mut artifacts = self.evidence.iter().filter_map(|evidence| evidence.real.artifact());
        artifacts.any(|artifact| real_path(artifact) == real_path(path))
    }

    /// `None` unless the input is a source file that could be read.
    pub fn analyse(&self, input: &Input) -> Option<(Arc<Text>, Arc<FileAnalysis>)> {
        let real = real_path(&input.path);
        let file = self.files.get(&real)?;
        // A template in a header has its instances wherever it is used.
        let is_shared = is_header(&real) && file.absence.is_none();
        let others = (0..self.evidence.len())
            .filter(|at| is_shared && file.own != Some(*at) && self.evidence[*at].real.covers(&real));
        let evidence: Vec<Evidence> = file.own.into_iter().chain(others).map(|at| self.evidence[at].clone()).collect();
        let mut analysis =
            analyse_source(&real, &file.source, &evidence, file.absence.as_ref(), self.workspace.overlay);
        if let Some(Absence::Build(error)) = &file.absence {
            analysis.problems.extend(self.problem(error, &real, input.is_named));
        }
        let standalone = file.standalone_error.iter().map(|error| {
            format!("functions without a body have no counts, since the standalone build failed: {error}")
        });
        analysis.problems.extend(standalone.map(|message| Problem::warning(Location::Elsewhere, message)));
        Some((Arc::clone(&file.source.text), Arc::new(analysis)))
    }

    /// Units that draw the same library instance have it once.
    pub fn external(&self) -> Vec<Instance> {
        let mut external: Vec<Instance> = Vec::new();
        let mut seen = HashSet::new();
        for Evidence { real, .. } in &self.evidence {
            let first_new = external.len();
            let drawn = real.external(|path| self.files.contains_key(path));
            external.extend(drawn.filter(|instance| !seen.contains(&instance.name)).cloned());
            seen.extend(external[first_new..].iter().map(|instance| instance.name.clone()));
        }
        external.sort_by(|a, b| (&a.name, a.body.counts().bytes).cmp(&(&b.name, b.body.counts().bytes)));
        external
    }

    /// A binary that is named beside source files is taken for their build, if it is the first to map to any of them.
    fn use_artifacts(&mut self, inputs: &[Input]) {
        let builder = self.workspace.builder;
        let paths: Vec<PathBuf> = self.files.keys().cloned().collect();
        let root = paths[0]
            .ancestors()
            .skip(1)
            .find(|folder| paths.iter().all(|path| path.starts_with(folder)))
            .unwrap_or(Path::new(""));
        let binaries = inputs.iter().filter(|input| input.is_named && input.kind == Ok(InputKind::Binary));
        let named: Vec<Arc<Measurement>> =
            binaries.filter_map(|input| builder.artifact(&input.path, root, &paths).ok()).collect();

        let mut by_folder = HashMap::new();
        for (real, file) in &mut self.files {
            let configured = by_folder.entry(real.parent()).or_insert_with(|| builder.configured_artifacts(real));
            let artifacts = match configured {
                _ if named.iter().any(|artifact| artifact.covers(real)) => &named,
                Ok(configured) => configured,
                Err(error) => {
                    file.absence = Some(Absence::Build(error.clone()));
                    continue;
                }
            };
            if let Some(artifact) = artifacts.iter().find(|artifact| artifact.covers(real)) {
                let known = self.evidence.iter().position(|known| Arc::ptr_eq(&known.real, artifact));
                file.own = Some(known.unwrap_or_else(|| {
                    self.evidence.push(Evidence { real: Arc::clone(artifact), standalone: None });
                    self.evidence.len() - 1
                }));
            }
        }
    }

    fn build(&mut self) {
        let workspace = self.workspace;
        let is_due = |real: &Path, file: &SourceFile| {
            file.own.is_none()
                && file.absence.is_none()
                && !(is_header(real) && file.source.outline.functions.is_empty())
        };
        let total = self.files.len();
        let due: Vec<_> = self.files.iter_mut().filter(|(real, file)| is_due(real, file)).collect();
        let find_unit = |file: &SourceFile| {
            workspace.no_build.map_or(Ok(()), |reason| Err(Absence::NotBuilt(reason)))?;
            workspace.monitor.started(&file.path);
            workspace
                .builder
                .unit_for(&file.path, workspace.overlay, workspace.monitor.cancel())
                .map_err(Absence::Build)
        };
        let found: Vec<_> = due.par_iter().map(|(_, file)| find_unit(file)).collect();

        let mut positions: HashMap<Unit, usize> = HashMap::new();
        let mut units: Vec<(Unit, Vec<(&PathBuf, &mut SourceFile)>)> = Vec::new();
        for ((real, file), unit) in due.into_iter().zip(found) {
            match unit {
                Ok(unit) => {
                    let position = *positions.entry(unit.clone()).or_insert(units.len());
                    units.extend((position == units.len()).then(|| (unit, Vec::new())));
                    units[position].1.push((real, file));
                }
                Err(absence) => file.absence = Some(absence),
            }
        }
        workspace.monitor.finished(total - units.iter().map(|(_, files)| files.len()).sum::<usize>());

        let build = |(unit, files): &(Unit, Vec<(&PathBuf, &mut SourceFile)>)| {
            workspace.monitor.started(unit.root());
            let built =
                contain(|| build_unit(workspace, unit, files.iter().map(|(real, _)| real.as_path()))).unwrap_or_else(
                    |panic| Built { evidence: None, error: Some(failure(unit.root(), panic)), standalone_error: None },
                );
            workspace.monitor.finished(files.len());
            built
        };
        let results: Vec<Built> = units.par_iter().with_max_len(1).map(build).collect();
        for ((_, files), built) in units.into_iter().zip(results) {
            for (_, file) in files {
                file.own = built.evidence.is_some().then_some(self.evidence.len());
                file.absence = built.error.clone().map(Absence::Build);
                file.standalone_error.clone_from(&built.standalone_error);
            }
            self.evidence.extend(built.evidence);
        }
    }

    fn problem(&self, error: &BuildError, path: &Path, is_named: bool) -> Option<Problem> {
        let elsewhere = Problem::error(Location::Elsewhere, error.to_string());
        match error {
            BuildError::LeftOut(_) => is_named.then_some(elsewhere),
            BuildError::TimedOut(_) => Some(Problem { location: Location::File, ..elsewhere }),
            BuildError::Failed(failure) => match failure.file.as_deref().map(real_path) {
                Some(at) if at == path => {
                    Some(Problem::error(failure.line.map_or(Location::File, Location::Line), failure.message.clone()))
                }
                // The file that has the error reports it.
                Some(at)
                    if self.files.get(&at).is_some_and(|file| file.absence == Some(Absence::Build(error.clone()))) =>
                {
                    None
                }
                _ => Some(elsewhere),
            },
            BuildError::Cancelled | BuildError::Unavailable(_) => Some(elsewhere),
        }
    }
}

fn failure(file: &Path, panic: Panic) -> BuildError {
    Failure { file: Some(file.to_owned()), ..Failure::new(panic) }.into()
}

/// If it fails, an open document's last good build stands in, as it does in the lenses.
fn build_unit<'a>(workspace: &Workspace, unit: &Unit, mut files: impl Iterator<Item = &'a Path>) -> Built {
    let Workspace { builder, overlay, monitor, .. } = workspace;
    match builder.measure(unit, Variant::Real, overlay, monitor.cancel()) {
        Ok(real) => {
            let is_needed = files.any(|path| real.needs_standalone(path));
            let standalone =
                is_needed.then(|| builder.measure(unit, Variant::Standalone, overlay, monitor.cancel())).transpose();
            let standalone_error = standalone.as_ref().err().cloned();
            Built {
                evidence: Some(Evidence { real, standalone: standalone.ok().flatten() }),
                error: None,
                standalone_error,
            }
        }
        Err(error) => {
            let standalone = builder.last_good(unit, Variant::Standalone);
            let evidence = builder.last_good(unit, Variant::Real).map(|real| Evidence { real, standalone });
            Built { evidence, error: Some(error), standalone_error: None }
        }
    }
}
