//! Builds made elsewhere, mapped to source through their debug information or else by name.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use super::measurement::{Basis, Candidate, Measurement};
use super::text::Outlines;
use crate::analysis::attribution;
use crate::analysis::binary::BinaryAnalysis;
use crate::analysis::inputs::{cannot_read, is_header};
use crate::analysis::model::{Provenance, Severity, State};
use crate::syntax::Language;
use crate::text::Text;
use crate::toolchain::{Overlay, real_path};

pub struct Artifact {
    pub path: PathBuf,
    stamp: Option<(SystemTime, u64)>,
}

/// `sources` are the real paths of the files that it may have been built from, and `root` is their project's.
pub fn measure_artifact(
    path: &Path,
    root: &Path,
    sources: &[PathBuf],
    outlines: &Outlines,
) -> Result<Measurement, String> {
    let artifact = Artifact { path: path.to_owned(), stamp: stamp(path) };
    let binary = BinaryAnalysis::new(&Arc::new(fs::read(path).map_err(|error| cannot_read(&error))?));
    // A function that is cut off would read as not emitted.
    if let Some(problem) = binary.file.problems.iter().find(|problem| problem.severity == Severity::Error) {
        return Err(problem.message.clone());
    }
    let compiled = binary.compiled_bodies();
    if !compiled.is_empty() && compiled.iter().all(|body| body.symbols.is_empty() && body.debug.is_none()) {
        return Err("it has neither debug information nor names, so it cannot be mapped to source".to_owned());
    }
    let bodies = attribution::Build::new(compiled);
    let mut spellings = spellings(&bodies.source_paths(), root, sources);
    let is_by_name = spellings.is_empty();
    let candidate = |path: &PathBuf| {
        let other_paths = if is_by_name { Vec::new() } else { spellings.remove(path)? };
        let source = outlines.of(path, &fs::read(path).ok()?)?;
        let crate_name = (is_by_name && source.outline.language == Language::Rust).then(|| crate_name(path)).flatten();
        Some(Candidate { path: path.clone(), other_paths, source, crate_name })
    };
    let candidates = sources.iter().filter_map(candidate).collect();
    let provenance = Provenance {
        compiler: binary.producers.first().cloned(),
        artifact: Some(path.to_owned()),
        ..Provenance::default()
    };
    let mut measurement = Measurement::new(&binary, &bodies, candidates, provenance, Basis::Artifact(artifact));
    if is_by_name {
        measurement.files.retain(|_, file| file.functions().any(|function| function.state != State::NotEmitted));
    }
    Ok(measurement)
}

impl Artifact {
    pub fn is_unchanged(&self) -> bool {
        stamp(&self.path) == self.stamp
    }

    /// Besides the file itself, that takes in the files whose code can be compiled into it: headers, and
    /// all of Rust.
    pub fn is_newer_than_sources(&self, measurement: &Measurement, path: &Path, overlay: &Overlay) -> bool {
        let mut relevant = measurement.files.iter().filter(|(other, file)| {
            *other == path || is_header(other) || file.source.outline.language == Language::Rust
        });
        relevant.all(|(source, file)| {
            let is_saved = |buffer: &str| Text::without_mark(buffer) == file.source.text.as_str();
            overlay.get(source).is_none_or(is_saved)
                && stamp(source).zip(self.stamp).is_some_and(|((written, _), (built, _))| written <= built)
        })
    }
}

fn stamp(path: &Path) -> Option<(SystemTime, u64)> {
    let metadata = fs::metadata(path).ok()?;
    Some((metadata.modified().ok()?, metadata.len()))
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
