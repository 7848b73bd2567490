//! What one build made of each function of its source files.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::artifact::Artifact;
use super::text::{Outlines, SourceText};
use crate::analysis::attribution::{self, Emission, FileAttribution, SourceFile};
use crate::base::overlay::Overlay;
use crate::base::paths::real_path;
use crate::code::{self, Body, CodeKind, FunctionName, MeasuredBinary, Symbols, wasm};
use crate::debuginfo::dwarf::Receiver;
use crate::language::Method;
use crate::model::{Instance, InstanceKind, Outcome, Provenance, State};
use crate::toolchain::{Build, Places};

pub struct Measurement {
    pub(super) kind: CodeKind,
    /// By real path.
    pub(super) files: HashMap<PathBuf, MeasuredFile>,
    /// The bodies of no function in `files`.
    external: Vec<Instance>,
    wasm_program: Option<Arc<wasm::Program>>,
    pub(super) basis: Basis,
}

pub(super) enum Basis {
    Build(Arc<Build>),
    Artifact(Artifact),
}

pub(super) struct MeasuredFile {
    /// As it was compiled.
    pub source: Arc<SourceText>,
    /// One for each function of its outline.
    pub outlined: Vec<Outcome>,
    pub generated: Vec<GeneratedFunction>,
    pub provenance: Arc<Provenance>,
}

/// A function that only the debug information knows, usually because a macro wrote it.
pub(super) struct GeneratedFunction {
    pub name: FunctionName,
    /// As the compiler numbers lines.
    pub line: u32,
    pub outcome: Outcome,
}

/// A file to be joined with a build's bodies.
pub(super) struct Candidate {
    pub path: PathBuf,
    /// How else the debug information spells it.
    pub other_paths: Vec<PathBuf>,
    pub source: Arc<SourceText>,
    pub crate_name: Option<String>,
    /// It has been saved since the build.
    pub is_newer: bool,
}

impl Measurement {
    pub(super) fn of_build(build: Arc<Build>, overlay: &Overlay, outlines: &Outlines) -> Self {
        let mut binary = code::read(&Arc::new(build.output.clone()), Symbols::Keep);
        let bodies = attribution::Build::new(std::mem::take(&mut binary.symbols));
        let mut spellings: HashMap<PathBuf, Vec<PathBuf>> = HashMap::new();
        let recorded = bodies.source_paths();
        for &path in &recorded {
            spellings.entry(real_path(path)).or_default().push(path.to_owned());
        }
        let candidate = |path: &Path| {
            // A file that has been saved since would put the bodies on the wrong lines.
            let content = overlay.read(path).ok().filter(|content| build.has_compiled(path, content))?;
            let source = outlines.of(path, &content)?;
            let mut other_paths = spellings.remove(path).unwrap_or_default();
            // A generator's output passes itself off as the generator's input.
            let aliases: Vec<&Path> = source.line_directives().flatten().collect();
            let is_alias = |recorded: &&Path| aliases.iter().any(|alias| alias.file_name() == recorded.file_name());
            other_paths.extend(
                recorded.iter().copied().filter(is_alias).filter(|alias| !build.has_read(alias)).map(Path::to_owned),
            );
            Some(Candidate { path: path.to_owned(), other_paths, source, crate_name: None, is_newer: false })
        };
        let candidates: Vec<Candidate> = build.sources().filter_map(candidate).collect();
        let info = build.info.clone();
        let provenance = Provenance {
            compiler: Some(info.compiler),
            target: Some(info.target),
            optimization: Some(info.optimization),
            command: info.command,
            rustc_flags: info.rustc_flags,
            note: info.note,
            ..Provenance::default()
        };
        Self::new(&binary, &bodies, candidates, provenance, Basis::Build(build))
    }

    pub(super) fn new(
        binary: &MeasuredBinary<Body>,
        bodies: &attribution::Build,
        candidates: Vec<Candidate>,
        provenance: Provenance,
        basis: Basis,
    ) -> Self {
        let files: Vec<SourceFile> = candidates.iter().map(Candidate::as_source_file).collect();
        let attribution = bodies.attribute(&files);
        let mut files = HashMap::new();
        for (Candidate { path, source, .. }, file) in candidates.into_iter().zip(attribution.files) {
            files.insert(path, MeasuredFile::new(source, file, binary, &provenance));
        }
        let mut external = Vec::new();
        for found in attribution.external {
            let function = &binary.functions[found.body.0];
            if let Ok(body) = &function.body {
                let name = if found.name.is_empty() { function.name.clone() } else { found.name.into() };
                external.push(Instance::new(name, body.clone()));
            }
        }
        Self { kind: binary.info.kind, files, external, wasm_program: binary.info.wasm_program.clone(), basis }
    }

    /// All that the build holds, if it is WebAssembly.
    pub fn wasm_program(&self) -> Option<&Arc<wasm::Program>> {
        self.wasm_program.as_ref()
    }

    /// The file that it was read from, if it was built elsewhere.
    pub fn artifact(&self) -> Option<&Path> {
        if let Basis::Artifact(artifact) = &self.basis { Some(&artifact.path) } else { None }
    }

    /// Whether it says anything of the file at this real path.
    pub fn covers(&self, path: &Path) -> bool {
        self.files.contains_key(path)
    }

    /// Whether a change to the file at this real path can change what it says.
    pub fn rests_on(&self, path: &Path) -> bool {
        match &self.basis {
            Basis::Build(build) => build.has_read(path),
            Basis::Artifact(artifact) => self.covers(path) || artifact.shared.iter().any(|shared| shared == path),
        }
    }

    /// Whether what it says of a file is true of the files and buffers as they are now.
    pub fn is_current(&self, path: &Path, overlay: &Overlay) -> bool {
        match &self.basis {
            Basis::Build(build) => build.is_current(overlay),
            Basis::Artifact(artifact) => artifact.is_unchanged() && artifact.is_newer_than_sources(self, path, overlay),
        }
    }

    /// Whether making it again would give something else.
    pub fn is_outdated(&self, overlay: &Overlay) -> bool {
        match &self.basis {
            Basis::Build(build) => !build.is_current(overlay),
            Basis::Artifact(artifact) => !artifact.is_unchanged(),
        }
    }

    /// Adds those where a change can make it stale or outdated.
    pub fn add_places(&self, places: &mut Places) {
        match &self.basis {
            Basis::Build(build) => build.add_places(places),
            Basis::Artifact(artifact) => {
                places.files.extend(artifact.shared.iter().chain([&artifact.path]).cloned());
            }
        }
    }

    /// Whether the standalone build could give numbers to a function of this file.
    pub fn needs_standalone(&self, path: &Path) -> bool {
        matches!(self.basis, Basis::Build(_))
            && self.files.get(path).is_some_and(|file| file.outcomes().any(|outcome| outcome.state.is_bodiless()))
    }

    /// The bodies that belong to none of the files for which `is_input` holds.
    pub fn external(&self, is_input: impl Fn(&Path) -> bool) -> impl Iterator<Item = &Instance> {
        let others = self.files.iter().filter(move |(path, _)| !is_input(path)).flat_map(|(_, file)| file.outcomes());
        let own = others.filter(|outcome| outcome.state == State::Measured).flat_map(|outcome| &outcome.instances);
        self.external.iter().chain(own)
    }
}

impl MeasuredFile {
    fn new(
        source: Arc<SourceText>,
        attribution: FileAttribution,
        binary: &MeasuredBinary<Body>,
        provenance: &Provenance,
    ) -> Self {
        let mut outlined = Vec::new();
        for (function, emission) in source.functions.iter().zip(attribution.emissions) {
            outlined.push(to_outcome(emission, function.method, binary));
        }
        let mut generated = Vec::new();
        for found in attribution.generated {
            let outcome = to_outcome(found.emission, None, binary);
            generated.push(GeneratedFunction { name: found.name.into(), line: found.line, outcome });
        }
        // Our own builds have debug information, so a file that it does not know has no code.
        let is_by_name = attribution.is_by_name && provenance.artifact.is_some();
        Self { source, outlined, generated, provenance: Arc::new(Provenance { is_by_name, ..provenance.clone() }) }
    }

    pub fn outcomes(&self) -> impl Iterator<Item = &Outcome> {
        self.outlined.iter().chain(self.generated.iter().map(|function| &function.outcome))
    }
}

impl Candidate {
    fn as_source_file(&self) -> SourceFile<'_> {
        SourceFile {
            path: &self.path,
            other_paths: &self.other_paths,
            outline: &self.source.outline,
            crate_name: self.crate_name.as_deref(),
            has_other_lines: self.is_newer || self.source.line_directives().next().is_some(),
        }
    }
}

/// `method` is set if the function is a Rust method.
fn to_outcome(emission: Emission, method: Option<Method>, binary: &MeasuredBinary<Body>) -> Outcome {
    let mut instances = Vec::new();
    for matched in emission.instances() {
        let mut body = match &binary.functions[matched.body.0].body {
            Ok(body) => body.clone(),
            // A sum that lacks a body would be wrong.
            Err(error) => return Outcome::failed(binary.info.kind, Arc::clone(&error.message)),
        };
        // Rust's limited debug information does not say that a body takes `self`.
        if let Some(Method { parameters, has_result }) = method
            && matched.kind == InstanceKind::Function
        {
            body.set_receiver(Receiver::First { has_result, parameters });
        }
        instances.push(Instance { kind: matched.kind, ..Instance::new(matched.name.as_str().into(), body) });
    }
    let state = match emission {
        Emission::Measured { .. } => State::Measured,
        Emission::Merged { same_as, .. } => State::Merged { same_as: same_as.into() },
        Emission::Inlined { into } => State::Inlined { into: into.into() },
        Emission::NotEmitted => State::NotEmitted,
        Emission::Ambiguous => State::Unbuilt { reason: "its name is ambiguous in the build".into() },
    };
    Outcome::new(binary.info.kind, state, instances)
}
