//! What one build made of each function of its source files.

mod file;
mod of_build;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

pub(super) use file::{Candidate, GeneratedFunction, MeasuredFile};

use super::causes::LeftOutModule;
use super::freshness::Freshness;
use super::preview::{Controls, CrateFacts};
use super::remarks::BuiltAs;
use crate::analysis::attribution::{self, SourceFile};
use crate::code::{Body, CodeKind, MeasuredBinary, wasm};
use crate::inputs::{Checker, Inputs, Recorder};
use crate::model::{Instance, Problem, Provenance, State, TargetOrigin};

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

impl Measurement {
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
