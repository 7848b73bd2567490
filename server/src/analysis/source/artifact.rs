//! Builds made elsewhere, mapped to source through their debug information or else by name.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::freshness::Project;
use super::measurement::{Artifact, Candidate, Measurement};
use super::text::Outlines;
use crate::analysis::input_files::{InputKind, cannot_read};
use crate::analysis::{attribution, debug_file};
use crate::base::paths::real_path;
use crate::code::{self, CodeKind, Symbols};
use crate::inputs::{Checker, Recorded, Recorder, modified};
use crate::language::Driver;
use crate::model::{Location, Problem, Provenance, Severity, State};

/// `sources` are the real paths of the files that it may have been built from, and `root` is their project's.
pub fn measure_artifact(
    path: &Path,
    root: &Path,
    sources: &[PathBuf],
    outlines: &Outlines,
) -> Result<Measurement, String> {
    InputKind::Binary.check_size_of(path)?;
    let built = modified(path);
    let Recorded { value: file, inputs } = Recorder::record(&Checker::of_saved_files(), |recorder| {
        recorder.stamp(path);
        fs::read(path).map(|bytes| debug_file::find(path, Arc::new(bytes), recorder))
    });
    let mut binary = code::read(file.map_err(|error| cannot_read(&error))?, Symbols::Keep);
    // Machine code that does not decode fails its own function, and says nothing of the others.
    if binary.info.kind != CodeKind::Wasm {
        binary.info.problems.retain(|problem| problem.function.is_none());
    }
    // A function that is cut off would read as not emitted.
    if let Some(problem) = binary.info.problems.iter().find(|problem| problem.severity == Severity::Error) {
        return Err(problem.message.clone());
    }
    let compiled = std::mem::take(&mut binary.symbols);
    if !compiled.is_empty() && compiled.iter().all(|body| body.symbols.is_empty() && body.debug.is_none()) {
        return Err("it has neither debug information nor names, so it cannot be mapped to source; build it with -g, and do not strip it".to_owned());
    }
    let bodies = attribution::Build::new(compiled);
    let mut spellings = spellings(&bodies.source_paths(), root, sources);
    // What is left of the problems says that names or debug information are damaged, which may have lost a file.
    let may_match_by_name = spellings.is_empty() || !binary.info.problems.is_empty();
    let (mut candidates, mut by_name) = (Vec::new(), HashSet::new());
    for path in sources {
        let other_paths = spellings.remove(path).unwrap_or_default();
        if other_paths.is_empty() && !may_match_by_name {
            continue;
        }
        let Some(source) = fs::read(path).ok().and_then(|content| outlines.of(path, &content)) else { continue };
        let mut candidate =
            Candidate { path: path.clone(), other_paths, source, crate_name: None, is_newer: modified(path) > built };
        if candidate.other_paths.is_empty() {
            by_name.insert(path);
            candidate.crate_name = crate_name(path);
        }
        candidates.push(candidate);
    }
    let provenance = Provenance {
        compiler: binary.info.producers.first().cloned(),
        artifact: Some(path.to_owned()),
        ..Provenance::default()
    };
    let mut measurement = Measurement::new(&binary, &bodies, candidates, provenance);
    measurement
        .files
        .retain(|path, file| !by_name.contains(path) || file.outcomes().any(|outcome| !outcome.instances.is_empty()));
    for damage in &binary.info.problems {
        doubt_absences(&mut measurement);
        let message = format!("{}: {}", path.display(), damage.message);
        measurement.warnings.push(Problem::warning(Location::Elsewhere, message));
    }
    let freshness = Project { root, sources }.freshness(measurement.files.keys(), built);
    measurement.artifact = Some(Artifact { path: path.to_owned(), freshness });
    measurement.inputs = inputs;
    Ok(measurement)
}

/// A function that damaged debug information does not mention may have a body all the same.
fn doubt_absences(measurement: &mut Measurement) {
    for file in measurement.files.values_mut() {
        for outcome in file.outlined.iter_mut().filter(|outcome| outcome.state.is_bodiless()) {
            outcome.state = State::Unbuilt { reason: "the artifact is damaged".into() };
        }
    }
}

/// For each source file, the paths in the debug information that mean it.
fn spellings(recorded: &[&Path], root: &Path, sources: &[PathBuf]) -> HashMap<PathBuf, Vec<PathBuf>> {
    let mut spellings: HashMap<PathBuf, Vec<PathBuf>> = HashMap::new();
    let known: HashSet<&PathBuf> = sources.iter().collect();
    for &path in recorded {
        let real = real_path(&root.join(path));
        if known.contains(&real) {
            spellings.entry(real).or_default().push(path.to_owned());
        }
    }
    if spellings.is_empty() { spellings_of_moved_project(recorded, root, sources) } else { spellings }
}

/// For a build that was made in another folder or on another machine. The project's root was then the folder that
/// explains most of its files. A tie is refused, and so are libraries, which all have a `src/lib.rs`.
fn spellings_of_moved_project(recorded: &[&Path], root: &Path, sources: &[PathBuf]) -> HashMap<PathBuf, Vec<PathBuf>> {
    let is_library = |path: &Path| {
        path.iter().any(|part| part == "rustc" || part == "rustlib" || part == ".cargo" || part == "registry")
    };
    let mut by_root: HashMap<&Path, HashMap<PathBuf, Vec<PathBuf>>> = HashMap::new();
    for source in sources {
        let Ok(relative) = source.strip_prefix(root) else { continue };
        for &path in recorded.iter().filter(|path| path.ends_with(relative) && !is_library(path)) {
            let former_root = path.ancestors().nth(relative.iter().count()).unwrap_or(path);
            by_root.entry(former_root).or_default().insert(source.clone(), vec![path.to_owned()]);
        }
    }
    let mut ranked: Vec<_> = by_root.into_values().collect();
    ranked.sort_by_key(HashMap::len);
    let best = ranked.pop().unwrap_or_default();
    let is_tied = ranked.last().is_some_and(|second| second.len() == best.len());
    if is_tied { HashMap::new() } else { best }
}

/// As symbols spell it, from the nearest manifest.
fn crate_name(source: &Path) -> Option<String> {
    if Driver::of_file(source) != Some(Driver::Cargo) {
        return None;
    }
    let manifest = source.ancestors().find_map(|folder| fs::read_to_string(folder.join("Cargo.toml")).ok());
    let name = match manifest {
        Some(manifest) => {
            let manifest: toml::Table = manifest.parse().ok()?;
            ["lib", "package"].into_iter().find_map(|table| manifest.get(table)?.get("name")?.as_str())?.to_owned()
        }
        None => source.file_stem()?.to_str()?.to_owned(),
    };
    Some(name.replace('-', "_"))
}
