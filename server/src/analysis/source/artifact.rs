//! Builds made elsewhere, mapped to source through their debug information or else by name.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use super::measurement::{Basis, Candidate, Measurement};
use super::text::Outlines;
use crate::analysis::attribution;
use crate::analysis::inputs::{InputKind, cannot_read, differs_from_file, is_header};
use crate::base::overlay::Overlay;
use crate::base::paths::real_path;
use crate::base::text::Text;
use crate::code::{self, Symbols};
use crate::model::{Provenance, Severity};
use crate::toolchain::{Stamp, is_rust, modified};

pub struct Artifact {
    pub path: PathBuf,
    stamp: Option<Stamp>,
    built: Option<SystemTime>,
    /// The headers and Rust modules near its sources. Debug information does not name those without code.
    pub shared: Vec<PathBuf>,
}

/// `sources` are the real paths of the files that it may have been built from, and `root` is their project's.
pub fn measure_artifact(
    path: &Path,
    root: &Path,
    sources: &[PathBuf],
    outlines: &Outlines,
) -> Result<Measurement, String> {
    InputKind::Binary.check_size_of(path)?;
    let artifact = Artifact {
        path: path.to_owned(),
        stamp: Stamp::of(path),
        built: modified(path),
        shared: shared_files(root, sources),
    };
    let mut binary = code::read(&Arc::new(fs::read(path).map_err(|error| cannot_read(&error))?), Symbols::Keep);
    // A function that is cut off would read as not emitted.
    if let Some(problem) = binary.info.problems.iter().find(|problem| problem.severity == Severity::Error) {
        return Err(problem.message.clone());
    }
    let compiled = std::mem::take(&mut binary.symbols);
    if !compiled.is_empty() && compiled.iter().all(|body| body.symbols.is_empty() && body.debug.is_none()) {
        return Err("it has neither debug information nor names, so it cannot be mapped to source".to_owned());
    }
    let bodies = attribution::Build::new(compiled);
    let mut spellings = spellings(&bodies.source_paths(), root, sources);
    let is_by_name = spellings.is_empty();
    let candidate = |path: &PathBuf| {
        let other_paths = if is_by_name { Vec::new() } else { spellings.remove(path)? };
        let source = outlines.of(path, &fs::read(path).ok()?)?;
        let crate_name = (is_by_name && is_rust(path)).then(|| crate_name(path)).flatten();
        Some(Candidate { path: path.clone(), other_paths, source, crate_name, is_newer: !artifact.is_newer_than(path) })
    };
    let candidates = sources.iter().filter_map(candidate).collect();
    let provenance = Provenance {
        compiler: binary.info.producers.first().cloned(),
        artifact: Some(path.to_owned()),
        ..Provenance::default()
    };
    let mut measurement = Measurement::new(&binary, &bodies, candidates, provenance, Basis::Artifact(artifact));
    if is_by_name {
        measurement.files.retain(|_, file| file.outcomes().any(|outcome| !outcome.instances.is_empty()));
    }
    Ok(measurement)
}

impl Artifact {
    pub fn is_unchanged(&self) -> bool {
        Stamp::of(&self.path) == self.stamp
    }

    /// Besides the file itself, that takes in those whose text can be compiled into it.
    pub fn is_newer_than_sources(&self, measurement: &Measurement, path: &Path, overlay: &Overlay) -> bool {
        let is_saved = |source: &Path, buffer: &str| match measurement.files.get(source) {
            Some(file) => Text::without_mark(buffer) == file.source.text.as_str(),
            None => !differs_from_file(buffer, source),
        };
        let shared = self.shared.iter().map(PathBuf::as_path).filter(|other| is_header(other) != is_rust(path));
        let mut relevant = shared.chain([path]);
        relevant.all(|source| {
            self.is_newer_than(source) && overlay.get(source).is_none_or(|buffer| is_saved(source, buffer))
        })
    }

    fn is_newer_than(&self, source: &Path) -> bool {
        modified(source).zip(self.built).is_some_and(|(written, built)| written <= built)
    }
}

fn shared_files(root: &Path, sources: &[PathBuf]) -> Vec<PathBuf> {
    let folders: BTreeSet<&Path> = sources.iter().filter_map(|source| source.parent()).collect();
    let ships = |folder: &&Path| {
        !folder
            .strip_prefix(root)
            .unwrap_or(folder)
            .iter()
            .any(|part| part == "tests" || part == "benches" || part == "examples")
    };
    let entries =
        folders.into_iter().filter(ships).flat_map(fs::read_dir).flatten().flatten().map(|entry| entry.path());
    entries
        .filter(|path| InputKind::from_extension(path) == Some(InputKind::Source) && (is_header(path) || is_rust(path)))
        .collect()
}

/// For each source file, the paths in the debug information that mean it.
fn spellings(recorded: &[&Path], root: &Path, sources: &[PathBuf]) -> HashMap<PathBuf, Vec<PathBuf>> {
    let mut spellings: HashMap<PathBuf, Vec<PathBuf>> = HashMap::new();
    for &path in recorded {
        let real = real_path(&root.join(path));
        if sources.contains(&real) {
            spellings.entry(real).or_default().push(path.to_owned());
        }
    }
    if !spellings.is_empty() {
        return spellings;
    }
    // Built in another folder or on another machine: the project's root was then the folder that explains
    // most of its files. A tie is refused, and so are libraries, which all have a `src/lib.rs`.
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
    ranked.pop().filter(|best| ranked.last().is_none_or(|next| next.len() < best.len())).unwrap_or_default()
}

/// As symbols spell it, from the nearest manifest.
fn crate_name(source: &Path) -> Option<String> {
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
