//! What one build made of each function of its source files.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::artifact::Artifact;
use super::text::{Outlines, SourceText};
use crate::analysis::attribution::{self, Fate, SourceFile};
use crate::analysis::binary::BinaryAnalysis;
use crate::base::overlay::Overlay;
use crate::base::paths::real_path;
use crate::debuginfo::dwarf::Receiver;
use crate::language::SourceFunction;
use crate::model::{Function, Instance, InstanceKind, Provenance, State};
use crate::toolchain::{Build, Places};

pub struct Measurement {
    /// By real path.
    pub(super) files: HashMap<PathBuf, MeasuredFile>,
    /// The bodies of no function in `files`.
    external: Vec<Instance>,
    pub(super) basis: Basis,
}

pub(super) enum Basis {
    Build(Arc<Build>),
    Artifact(Artifact),
}

pub(super) struct MeasuredFile {
    /// As it was compiled.
    pub source: Arc<SourceText>,
    /// One for each function of its outline, without a place yet.
    pub outlined: Vec<Function>,
    /// Those that only the debug information knows, each with its line.
    pub placed: Vec<(u32, Function)>,
    pub provenance: Arc<Provenance>,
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
        let binary = BinaryAnalysis::new(&Arc::new(build.output.clone()));
        let bodies = attribution::Build::new(binary.compiled_bodies());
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
        binary: &BinaryAnalysis,
        bodies: &attribution::Build,
        candidates: Vec<Candidate>,
        provenance: Provenance,
        basis: Basis,
    ) -> Self {
        let files: Vec<SourceFile> = candidates.iter().map(Candidate::as_source_file).collect();
        let attribution = bodies.attribute(&files);
        let measured = candidates.into_iter().zip(attribution.files).map(|(Candidate { path, source, .. }, file)| {
            let outlined = source.functions.iter().zip(file.fates).map(|(function, fate)| {
                with_receiver(with_fate(&function.name, fate, binary), function, source.text.as_str())
            });
            let placed =
                file.placed.into_iter().map(|placed| (placed.line, with_fate(&placed.name, placed.fate, binary)));
            let (outlined, placed) = (outlined.collect(), placed.collect());
            // Our own builds have debug information, so a file that it does not know has no code.
            let is_by_name = file.is_by_name && provenance.artifact.is_some();
            let provenance = Arc::new(Provenance { is_by_name, ..provenance.clone() });
            (path, MeasuredFile { source, outlined, placed, provenance })
        });
        let external = attribution.external.into_iter().filter_map(|external| {
            let instance = binary.file.functions[external.body.0].instances.first()?.clone();
            Some(if external.name.is_empty() { instance } else { Instance { name: external.name.into(), ..instance } })
        });
        Self { files: measured.collect(), external: external.collect(), basis }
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
        let lacks_body = |function: &Function| matches!(function.state, State::Inlined { .. } | State::NotEmitted);
        matches!(self.basis, Basis::Build(_))
            && self.files.get(path).is_some_and(|file| file.functions().any(lacks_body))
    }

    /// The bodies that belong to none of the files for which `is_input` holds.
    pub fn external(&self, is_input: impl Fn(&Path) -> bool) -> impl Iterator<Item = &Instance> {
        let others = self.files.iter().filter(move |(path, _)| !is_input(path)).flat_map(|(_, file)| file.functions());
        let own = others.filter(|function| function.state == State::Measured).flat_map(|function| &function.instances);
        self.external.iter().chain(own)
    }
}

impl MeasuredFile {
    pub fn functions(&self) -> impl Iterator<Item = &Function> {
        self.outlined.iter().chain(self.placed.iter().map(|(_, function)| function))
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

fn with_fate(name: &str, fate: Fate, binary: &BinaryAnalysis) -> Function {
    let mut instances = Vec::new();
    for instance in fate.instances() {
        let body = &binary.file.functions[instance.body.0];
        // A sum that lacks a body would be wrong.
        let Some(own) = body.instances.first() else { return Function::new(name.into(), body.state.clone()) };
        instances.push(Instance { name: instance.name.as_str().into(), kind: instance.kind, ..own.clone() });
    }
    let state = match fate {
        Fate::Measured { .. } => State::Measured,
        Fate::Merged { same_as, .. } => State::Merged { same_as: same_as.into() },
        Fate::Inlined { into } => State::Inlined { into: into.into() },
        Fate::NotEmitted => State::NotEmitted,
        Fate::Ambiguous => State::Unbuilt { reason: "its name is ambiguous in the build".into() },
    };
    Function { instances, ..Function::new(name.into(), state) }
}

/// Tells a Rust method's bodies that they take `self`, which their limited debug information does not.
fn with_receiver(mut function: Function, source: &SourceFunction, text: &str) -> Function {
    let first = source.signature.split([',', ')']).next().unwrap_or_default();
    if first.rsplit(['(', '&', ' ']).next() != Some("self") {
        return function;
    }
    let header = &text[source.name_range.end..source.body_start];
    let mut depth = 0;
    let parameters_end = |character| {
        depth += i32::from(character == '(') - i32::from(character == ')');
        depth < 0
    };
    let rest = header.split_once("self").and_then(|(_, parameters)| parameters.split_once(parameters_end));
    let has_result = rest.is_some_and(|(_, rest)| rest.trim_start().starts_with("->"));
    let (signature, mut nesting) = (source.signature.replace("->", ""), 0);
    let separates = |&character: &char| {
        nesting += i32::from("([<".contains(character)) - i32::from(")]>".contains(character));
        character == ',' && nesting == 1
    };
    let parameters = 1 + signature.chars().filter(separates).count();
    for instance in function.instances.iter_mut().filter(|instance| instance.kind == InstanceKind::Function) {
        instance.home.receiver = Some(Receiver::First { has_result, parameters });
    }
    function
}
