//! What one build made of each function of its source files.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use super::causes::LeftOutModule;
use super::freshness::Freshness;
use super::preview::{Controls, CrateFacts};
use super::remarks::BuiltAs;
use super::text::{Outlines, SourceText};
use crate::analysis::attribution::{self, Emission, FileAttribution, SourceFile};
use crate::base::paths::real_path;
use crate::code::{self, Body, CodeKind, FunctionName, MeasuredBinary, Symbols, wasm};
use crate::debuginfo::dwarf::Receiver;
use crate::inputs::{Checker, Inputs, Recorder};
use crate::language::{Language, Method};
use crate::model::{Instance, InstanceKind, Outcome, Problem, Provenance, Severity, State, TargetOrigin};
use crate::toolchain::{Build, BuildError, StubCall, Unavailable, Unit};

pub struct Measurement {
    pub(super) kind: CodeKind,
    pub(super) target_origin: TargetOrigin,
    /// By real path.
    pub(super) files: HashMap<PathBuf, MeasuredFile>,
    /// In the order of their paths.
    pub(super) left_out_modules: Vec<LeftOutModule>,
    /// The bodies of no function in `files`.
    external: Vec<Instance>,
    wasm_program: Option<Arc<wasm::Program>>,
    /// What is wrong with the binary, and so holds for each of the files.
    pub(super) warnings: Vec<Problem>,
    /// While these hold, making it again would give the same.
    pub(super) inputs: Arc<Inputs>,
    /// Set if it was built elsewhere.
    pub(super) artifact: Option<Artifact>,
    /// Set if it is of a unit, which can be compiled again for its remarks.
    pub(super) built_as: Option<BuiltAs>,
    pub(super) compile_time: Duration,
    /// Which of its functions a partial build reproduces, as far as that has been tried.
    pub(super) controls: Controls,
    /// What a partial build of a Rust unit needs to know beyond the bodies.
    pub(super) crate_facts: CrateFacts,
}

pub(super) struct Artifact {
    pub path: PathBuf,
    pub freshness: Freshness,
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
    /// A linked program has no `unit`.
    pub(super) fn of_build(
        build: &Build,
        unit: Option<&Unit>,
        caller: &Recorder,
        outlines: &Outlines,
    ) -> Result<Self, BuildError> {
        let made = caller.part(|recorder| {
            recorder.add(&build.inputs);
            Self::of_texts(build, unit, |path| {
                Language::of_file(path, "")?;
                let content = recorder.overlay().read(path).ok();
                // A file that has been saved since would put the bodies on the wrong lines. Without that file the
                // measurement is not whole, even if the file is changed back.
                if !build.has_compiled(path, content.as_deref()) {
                    recorder.invalidate(path);
                    return None;
                }
                outlines.of(path, &content?)
            })
        });
        Ok(Self { inputs: made.inputs, ..made.value? })
    }

    /// `text_of` gives the text of a source whose functions are to get their bodies. The result has no inputs.
    pub(super) fn of_texts(
        build: &Build,
        unit: Option<&Unit>,
        text_of: impl Fn(&Path) -> Option<Arc<SourceText>>,
    ) -> Result<Self, BuildError> {
        let mut binary = code::read(&Arc::new(build.output.clone()), Symbols::Keep);
        check_readable(&binary, &build.info.target)?;
        let crate_facts = CrateFacts::new(build.info.cfg.as_ref(), &binary.symbols);
        let bodies = attribution::Build::new(std::mem::take(&mut binary.symbols));
        let mut spellings: HashMap<PathBuf, Vec<PathBuf>> = HashMap::new();
        let recorded = bodies.source_paths();
        for &path in &recorded {
            spellings.entry(real_path(path)).or_default().push(path.to_owned());
        }
        // Compilers for Microsoft's targets write CodeView in the place of DWARF.
        let is_by_name = recorded.is_empty() && build.info.target.contains("-msvc");
        let crate_name = unit.and_then(Unit::crate_name).filter(|_| is_by_name);
        let candidate = |path: &Path| {
            let source = text_of(path)?;
            let mut other_paths = spellings.remove(path).unwrap_or_default();
            // A generator's output passes itself off as the generator's input.
            let aliases: Vec<&Path> = source.line_directives().flatten().collect();
            let is_alias = |recorded: &&Path| aliases.iter().any(|alias| alias.file_name() == recorded.file_name());
            other_paths.extend(
                recorded.iter().copied().filter(is_alias).filter(|alias| !build.has_read(alias)).map(Path::to_owned),
            );
            Some(Candidate {
                path: path.to_owned(),
                other_paths,
                source,
                crate_name: crate_name.clone(),
                is_newer: false,
            })
        };
        let candidates: Vec<Candidate> = build.sources().filter_map(candidate).collect();
        let info = build.info.clone();
        let provenance = Provenance {
            compiler: Some(info.compiler),
            target: Some(info.target),
            optimization: Some(info.optimization),
            command: info.command,
            rustc_flags: info.rustc_flags,
            target_origin: unit.map(|unit| unit.target_origin().clone()).unwrap_or_default(),
            is_by_name,
            note: info.note,
            crate_name: unit.and_then(Unit::crate_name),
            ..Provenance::default()
        };
        let mut measurement = Self::new(&binary, &bodies, candidates, provenance);
        measurement.compile_time = info.compile_time;
        measurement.crate_facts = crate_facts;
        if let Some(unit) = unit {
            measurement.explain(unit, info.cfg.as_ref());
        }
        for call in &info.stub_calls {
            if let Some(file) = measurement.files.get_mut(&call.file) {
                file.add_stub_call(call);
            }
        }
        Ok(measurement)
    }

    pub(super) fn new(
        binary: &MeasuredBinary<Body>,
        bodies: &attribution::Build,
        candidates: Vec<Candidate>,
        provenance: Provenance,
    ) -> Self {
        let files: Vec<SourceFile> = candidates.iter().map(Candidate::as_source_file).collect();
        let attribution = bodies.attribute(&files);
        let mut files = HashMap::new();
        for (candidate, file) in candidates.into_iter().zip(attribution.files) {
            let spellings = candidate.spellings();
            let mut file = MeasuredFile::new(candidate.source, file, binary, &provenance);
            file.add_compiled_sources(&spellings);
            files.insert(candidate.path, file);
        }
        let mut external = Vec::new();
        for found in attribution.external {
            let function = &binary.functions[found.body.0];
            if let Ok(body) = &function.body {
                let name = if found.name.is_empty() { function.name.clone() } else { found.name.into() };
                external.push(Instance::new(name, body.clone()));
            }
        }
        Self {
            kind: binary.info.kind,
            target_origin: provenance.target_origin,
            files,
            left_out_modules: Vec::new(),
            external,
            wasm_program: binary.info.wasm_program.clone(),
            warnings: Vec::new(),
            inputs: Arc::default(),
            artifact: None,
            built_as: None,
            compile_time: Duration::ZERO,
            controls: Controls::default(),
            crate_facts: CrateFacts::default(),
        }
    }

    pub fn kind(&self) -> CodeKind {
        self.kind
    }

    /// All that the build holds, if it is WebAssembly.
    pub fn wasm_program(&self) -> Option<&Arc<wasm::Program>> {
        self.wasm_program.as_ref()
    }

    /// The file that it was read from, if it was built elsewhere.
    pub fn artifact(&self) -> Option<&Path> {
        self.artifact.as_ref().map(|artifact| artifact.path.as_path())
    }

    /// Whether it says anything of the file at this real path.
    pub fn covers(&self, path: &Path) -> bool {
        self.files.contains_key(path)
    }

    pub fn inputs(&self) -> &Arc<Inputs> {
        &self.inputs
    }

    pub fn covered_files(&self) -> impl Iterator<Item = &Path> {
        self.files.keys().map(PathBuf::as_path)
    }

    pub fn has_functions_of(&self, path: &Path) -> bool {
        self.files.get(path).is_some_and(|file| file.outcomes().next().is_some())
    }

    /// Whether what it says of a file is true of the files and buffers as they are now.
    pub fn is_current(&self, path: &Path, checker: &Checker) -> bool {
        let is_fresh = |artifact: &Artifact| {
            artifact.freshness.get(path).is_some_and(|fresh| fresh.value && checker.is_current(&fresh.inputs))
        };
        checker.is_current(&self.inputs) && self.artifact.as_ref().is_none_or(is_fresh)
    }

    /// Records all that [`Self::is_current`] looks at.
    pub fn record_inputs(&self, path: &Path, recorder: &Recorder) {
        recorder.add(&self.inputs);
        if let Some(fresh) = self.artifact.as_ref().and_then(|artifact| artifact.freshness.get(path)) {
            recorder.add(&fresh.inputs);
        }
    }

    /// Whether the standalone build could give numbers to a function of this file.
    pub fn needs_standalone(&self, path: &Path) -> bool {
        self.artifact.is_none()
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
        // Where our own builds have DWARF, a file that it does not know has no code.
        let is_by_name = provenance.is_by_name || (attribution.is_by_name && provenance.artifact.is_some());
        Self { source, outlined, generated, provenance: Arc::new(Provenance { is_by_name, ..provenance.clone() }) }
    }

    fn add_stub_call(&mut self, call: &StubCall) {
        let SourceText { functions, outline, .. } = &*self.source;
        let line_of = |position: usize| outline.line_of(functions[position].name_range.start);
        let first = functions.partition_point(|function| outline.line_of(function.name_range.start) < call.line);
        for position in (first..functions.len()).take_while(|&position| line_of(position) == call.line) {
            if functions[position].name.rsplit("::").next() == Some(&call.caller) {
                self.outlined[position].stubbed.push(call.callee.clone());
            }
        }
    }

    pub fn outcomes(&self) -> impl Iterator<Item = &Outcome> {
        self.outlined.iter().chain(self.generated.iter().map(|function| &function.outcome))
    }
}

impl Candidate {
    /// How the debug information may spell the file. None if its lines are not those of this text.
    fn spellings(&self) -> Arc<[PathBuf]> {
        let has_its_lines = !self.as_source_file().has_other_lines;
        std::iter::once(&self.path).chain(&self.other_paths).filter(|_| has_its_lines).cloned().collect()
    }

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

/// Compilers know more architectures than irlens does. Code that cannot be read must not pass for code that was not
/// emitted.
fn check_readable(binary: &MeasuredBinary<Body>, target: &str) -> Result<(), Unavailable> {
    let may_lack_bodies = binary.functions.is_empty() || binary.info.kind != CodeKind::Wasm;
    let mut errors = binary.info.problems.iter().filter(|problem| problem.severity == Severity::Error);
    match errors.find(|error| error.function.is_none()) {
        Some(error) if may_lack_bodies => Err(Unavailable::new(
            "cannot read the code",
            format!("the code for {target} cannot be measured: {}", error.message),
        )),
        _ => Ok(()),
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
