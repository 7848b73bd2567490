//! Finds or builds the module to run, and the files that its functions are listed under.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, anyhow, bail, ensure};
use indexmap::IndexMap;

use super::callee::{self, Call};
use super::module_file::ModuleFile;
use crate::analysis::binary::analyse_binary;
use crate::analysis::debug_file;
use crate::analysis::input_files::{InputFile, InputKind, cannot_read, find_inputs};
use crate::analysis::source::{Measurement, files_of};
use crate::analysis::workspace::{AnalysedFile, Workspace};
use crate::base::overlay::Overlay;
use crate::base::paths::real_path;
use crate::base::text::Text;
use crate::code::Bytes;
use crate::code::wasm::Program;
use crate::code::wasm::execute::{Blocks, Profile};
use crate::config::Config;
use crate::inputs::{Checker, Recorder};
use crate::language::Driver;
use crate::model::{Function, Instance};
use crate::toolchain::{Callee, LinkRequest};

/// All the instances here are bodies of the one module, and each of its bodies is among them.
pub struct Runnable {
    /// What was named.
    pub path: PathBuf,
    pub blocks: Blocks,
    pub files: Vec<AnalysedFile>,
    pub external: Vec<Instance>,
    /// Where each body is first listed, by its function index.
    positions: IndexMap<u32, Position>,
    /// If the files are source.
    measurement: Option<Arc<Measurement>>,
}

#[derive(Clone, Copy)]
pub struct ListedBody<'a> {
    /// `None` for an external body.
    pub owner: Option<Owner<'a>>,
    pub instance: &'a Instance,
}

/// The function that a body is listed under.
#[derive(Clone, Copy)]
pub struct Owner<'a> {
    pub file: &'a AnalysedFile,
    pub function: &'a Function,
}

#[derive(Clone, Copy)]
enum Position {
    Owned { file: usize, function: usize, instance: usize },
    External(usize),
}

impl Runnable {
    /// `paths` name a module and perhaps the source that it was built from, or else the source to build.
    pub fn find(workspace: &Workspace, paths: &[PathBuf], call: Option<Call>) -> anyhow::Result<Self> {
        let (first, others) = paths.split_first().context("no file was named; name the module or source to run")?;
        if let Some(manifest) = &manifest_at(first) {
            ensure!(others.is_empty(), "a cargo package is run alone; the program's own arguments go after `--`");
            return Self::link(workspace, manifest, &[], call);
        }
        ensure!(!first.is_dir(), "{} is a folder without a Cargo.toml; name the file to run", first.display());
        let kind = InputKind::of_named(first).map_err(|cause| anyhow!("{}: {cause}", first.display()))?;
        let inputs = find_inputs(others);
        if let Some(other) = inputs.iter().find(|input| input.is_named && input.kind != Ok(InputKind::Source)) {
            bail!("{} is no source file; the program's own arguments go after `--`", other.path.display());
        }
        match kind {
            InputKind::Source => Self::link(workspace, first, &sources_among(&inputs), call),
            _ => Self::with_sources(workspace, ModuleFile::read(first)?, &sources_among(&inputs)),
        }
    }

    /// The module that a profile is of: one at or below the paths, an artifact of theirs, or what those that are
    /// `named` link to.
    pub fn of_profile(
        workspace: &Workspace,
        named: &[PathBuf],
        searched: &[PathBuf],
        profile: &Profile,
    ) -> anyhow::Result<Self> {
        let paths = [named, searched].concat();
        let inputs = find_inputs(&paths);
        let mut modules: Vec<PathBuf> = Vec::new();
        for input in &inputs {
            match &input.kind {
                Ok(InputKind::Wat | InputKind::Binary) => modules.push(input.path.clone()),
                Err(cause) if input.is_named => bail!("{}: {cause}", input.path.display()),
                _ => {}
            }
        }
        for path in &paths {
            modules.extend(Config::find(&real_path(path))?.artifacts.iter().cloned());
        }
        if let Some(module) = ModuleFile::with_fingerprint(&modules, profile.fingerprint) {
            return Self::with_sources(workspace, module, &sources_among(&inputs));
        }
        let is_source = |path: &PathBuf| InputKind::from_extension(path) == Some(InputKind::Source);
        if named.first().is_some_and(|first| is_source(first) || manifest_at(first).is_some()) {
            let linked = Self::find(workspace, named, None);
            return linked.ok().filter(|linked| linked.blocks.fingerprint() == profile.fingerprint).context(
                "the profile is of another module: the source has changed since, or was built elsewhere; \
                name the original that it was instrumented from",
            );
        }
        match &modules[..] {
            [only] => bail!(
                "the profile is of another module than {}; name the original that it was instrumented from, and not the copy that counts",
                only.display()
            ),
            _ => bail!(
                "the profile is of another module than any of those named; name the original that it was instrumented from"
            ),
        }
    }

    /// Of the module in a file, if it has one.
    pub fn fingerprint_of(path: &Path) -> Option<[u64; 2]> {
        Some(ModuleFile::read(path).ok()?.fingerprint())
    }

    /// A text or a binary as it is on disk.
    pub fn of_module(path: &Path) -> anyhow::Result<Self> {
        Self::alone(ModuleFile::read(path)?)
    }

    /// A text that has been analysed already.
    pub fn of_text(file: AnalysedFile) -> anyhow::Result<Self> {
        Self::alone(ModuleFile::of_text(file)?)
    }

    /// Whether what it says of one of its files is true of that file's text now, and of all that went into it.
    pub fn is_current(&self, file: &AnalysedFile, text: &Text, checker: &Checker) -> bool {
        Text::without_mark(file.text.as_str()) == Text::without_mark(text.as_str())
            && self.measurement.as_ref().is_none_or(|measurement| measurement.is_current(&file.path, checker))
    }

    /// Records all that [`Self::is_current`] looks at.
    pub fn record_inputs(&self, file: &AnalysedFile, recorder: &Recorder) {
        if let Some(measurement) = &self.measurement {
            measurement.record_inputs(&file.path, recorder);
        }
    }

    /// Each body once, with the function that it is listed under.
    pub fn bodies(&self) -> impl Iterator<Item = ListedBody<'_>> {
        self.positions.values().map(|&position| self.body_at(position))
    }

    /// Why a run, counted `within` a function or whole, may not show what the user expects.
    pub fn warnings(&self, within: Option<u32>) -> Vec<String> {
        let mut warnings = Vec::new();
        if let Some(provenance) = self.files.first().and_then(|file| file.analysis.provenance.as_ref()) {
            warnings.extend(provenance.note.clone());
        }
        if let Some(file) = self.files.iter().find(|file| file.is_stale()) {
            let (file, module) = (file.path.display(), self.path.display());
            warnings
                .push(format!("{file} may have changed since {module} was built, so its numbers and lines are stale"));
        }
        if let Some(&position) = within.and_then(|index| self.positions.get(&index)) {
            let Instance { name, body, .. } = self.body_at(position).instance;
            let hosts = body.member().inlined_into().unwrap_or_default();
            if !hosts.is_empty() {
                let hosts = hosts.join("`, `");
                warnings.push(format!(
                    "`{name}` was also inlined into `{hosts}`, and what runs there is no call of it; mark it `noinline`"
                ));
            }
        }
        warnings
    }

    fn body_at(&self, position: Position) -> ListedBody<'_> {
        match position {
            Position::Owned { file, function, instance } => {
                let file = &self.files[file];
                let function = &file.analysis.functions[function];
                ListedBody { owner: Some(Owner { file, function }), instance: &function.instances()[instance] }
            }
            Position::External(position) => ListedBody { owner: None, instance: &self.external[position] },
        }
    }

    fn link(workspace: &Workspace, source: &Path, others: &[PathBuf], call: Option<Call>) -> anyhow::Result<Self> {
        if let Some(reason) = workspace.no_build {
            bail!("{} must be built to be run: {reason}", source.display());
        }
        if !source.is_file() && workspace.overlay.get(source).is_none() {
            std::fs::metadata(source).map_err(|error| anyhow!("{}: {}", source.display(), cannot_read(&error)))?;
        }
        let callee = call.map(|call| callee::find(workspace, source, others, call)).transpose()?;
        let request = LinkRequest { source, others, callee: callee.as_ref() };
        workspace.monitor.started(source);
        let linked = Recorder::record(&Checker::new(workspace.overlay.clone()), |recorder| {
            workspace.builder.link(&request, recorder, workspace.monitor.cancel())
        })
        .value;
        let (bytes, measurement) =
            linked.with_context(|| format!("cannot build {}", source.file_name().unwrap_or_default().display()))?;
        let is_empty = measurement.wasm_program().is_none_or(|program| program.bodies().is_empty());
        let runnable = Self::of_measurement(source, &Arc::new(bytes), measurement, workspace.overlay);
        // Unlike clang, rustc does not tell whether it has compiled the function.
        if let Some(Callee { name, definitions }) = &callee
            && definitions.iter().any(|definition| Driver::of_file(&definition.file) == Some(Driver::Cargo))
            && (is_empty || runnable.as_ref().is_ok_and(|runnable| runnable.exposed(name).is_none()))
        {
            bail!("`{name}` has no code to call: a `cfg` or `#[test]` leaves it out; run one that the build includes");
        }
        runnable
    }

    /// A binary stands for `sources` if it maps to any of them.
    fn with_sources(workspace: &Workspace, module: ModuleFile, sources: &[PathBuf]) -> anyhow::Result<Self> {
        let mut folders = sources.first().into_iter().flat_map(|first| first.ancestors().skip(1));
        if let Some(root) = folders.find(|folder| sources.iter().all(|source| source.starts_with(folder)))
            && let Ok(measurement) = workspace.builder.artifact(&module.path, root, sources)
            && sources.iter().any(|source| measurement.covers(source))
        {
            return Self::of_measurement(&module.path, &module.bytes, Arc::new(measurement), workspace.overlay);
        }
        Self::alone(module)
    }

    fn alone(ModuleFile { path, bytes, text }: ModuleFile) -> anyhow::Result<Self> {
        if let Some(file) = text {
            return Ok(Self::new(&path, blocks_of(&path, &bytes, None)?, vec![file]));
        }
        let analysis = Arc::new(analyse_binary(debug_file::find_unrecorded(&path, Arc::clone(&bytes))));
        let blocks = blocks_of(&path, &bytes, analysis.wasm_programs.first())?;
        Ok(Self::new(&path, blocks, vec![AnalysedFile { path: path.clone(), text: Arc::default(), analysis }]))
    }

    /// `measurement` was made from `bytes`.
    fn of_measurement(
        path: &Path,
        bytes: &Bytes,
        measurement: Arc<Measurement>,
        overlay: &Overlay,
    ) -> anyhow::Result<Self> {
        let blocks = blocks_of(path, bytes, measurement.wasm_program())?;
        let mut runnable = Self::new(path, blocks, files_of(&measurement, &real_path(path), overlay));
        for instance in measurement.external(|_| true) {
            runnable.add_external(instance.clone());
        }
        // Shims and the like are hidden from a report, but what they execute must be in the total.
        for body in measurement.wasm_program().map(Program::bodies).unwrap_or_default() {
            if let Some(wasm) = body.wasm().filter(|wasm| !runnable.positions.contains_key(&wasm.index)) {
                runnable.add_external(Instance::new(wasm.name(), body));
            }
        }
        runnable.measurement = Some(measurement);
        Ok(runnable)
    }

    fn new(path: &Path, blocks: Blocks, files: Vec<AnalysedFile>) -> Self {
        let mut positions = IndexMap::new();
        for (file, analysed) in files.iter().enumerate() {
            for (function, listed) in analysed.analysis.functions.iter().enumerate() {
                for (instance, body) in listed.instances().iter().enumerate() {
                    positions.entry(body.wasm_index()).or_insert(Position::Owned { file, function, instance });
                }
            }
        }
        Self { path: path.to_owned(), blocks, files, external: Vec::new(), positions, measurement: None }
    }

    fn add_external(&mut self, instance: Instance) {
        self.positions.entry(instance.wasm_index()).or_insert(Position::External(self.external.len()));
        self.external.push(instance);
    }
}

fn manifest_at(path: &Path) -> Option<PathBuf> {
    let manifest = if path.ends_with("Cargo.toml") { path.to_owned() } else { path.join("Cargo.toml") };
    manifest.is_file().then_some(manifest)
}

fn sources_among(inputs: &[InputFile]) -> Vec<PathBuf> {
    inputs.iter().filter(|input| input.kind == Ok(InputKind::Source)).map(|input| real_path(&input.path)).collect()
}

/// `program` spares decoding and validating the bytes again, if it was read from them.
fn blocks_of(path: &Path, bytes: &Bytes, program: Option<&Arc<Program>>) -> anyhow::Result<Blocks> {
    let blocks = match program {
        Some(program) => Blocks::reusing(bytes, program),
        None => Blocks::new(bytes),
    };
    blocks.with_context(|| path.display().to_string())
}
