//! Finds or builds the module to run, and the files that its functions are listed under.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, anyhow, bail, ensure};
use rustc_hash::FxHashSet;

use crate::analysis::binary::analyse_binary;
use crate::analysis::inputs::{Input, InputKind, cannot_read, find_inputs};
use crate::analysis::source::{Measurement, files_of};
use crate::analysis::wat_file::WatFile;
use crate::analysis::workspace::{AnalysedFile, Workspace};
use crate::base::overlay::Overlay;
use crate::base::paths::real_path;
use crate::base::text::Text;
use crate::code::Bytes;
use crate::code::wasm::execute::{Blocks, Profile};
use crate::code::wasm::wat::assemble_module;
use crate::code::wasm::{Binary, Program};
use crate::config::Config;
use crate::model::{Function, Instance, Location, Severity};
use crate::toolchain::Places;

/// All the instances here are bodies of the one module, and each of its bodies is among them.
pub struct Runnable {
    /// What was named.
    pub path: PathBuf,
    pub blocks: Blocks,
    pub files: Vec<AnalysedFile>,
    pub external: Vec<Instance>,
    /// If the files are source.
    measurement: Option<Arc<Measurement>>,
}

type Owner<'a> = Option<(&'a AnalysedFile, &'a Function)>;

impl Runnable {
    /// `paths` name a module and perhaps the source that it was built from, or else the source to build.
    /// `export` is the function that is to be called.
    pub fn find(workspace: &Workspace, paths: &[PathBuf], export: Option<&str>) -> anyhow::Result<Self> {
        let (first, others) = paths.split_first().context("no file was named")?;
        if let Some(manifest) = &manifest_at(first) {
            ensure!(others.is_empty(), "a cargo package is run alone");
            return Self::link(workspace, manifest, &[], export);
        }
        ensure!(!first.is_dir(), "{} is a folder without a Cargo.toml; name the file to run", first.display());
        let kind = InputKind::of_named(first).map_err(|cause| anyhow!("{}: {cause}", first.display()))?;
        let inputs = find_inputs(others);
        if let Some(other) = inputs.iter().find(|input| input.is_named && input.kind != Ok(InputKind::Source)) {
            bail!("{} is no source file; the program's own arguments go after `--`", other.path.display());
        }
        match kind {
            InputKind::Source => Self::link(workspace, first, &sources_among(&inputs), export),
            _ => Self::read(workspace, first, &sources_among(&inputs)),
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
            modules.extend(Config::find(&real_path(path))?.artifacts);
        }
        let is_its_module = |path: &&PathBuf| Self::fingerprint_of(path) == Some(profile.fingerprint);
        // Of a module and its stripped copy, the larger has the names.
        let size = |path: &&PathBuf| path.metadata().map(|file| file.len()).ok();
        if let Some(module) = modules.iter().filter(is_its_module).max_by_key(size) {
            return Self::read(workspace, module, &sources_among(&inputs));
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
        Some(Blocks::fingerprint_of(&module_bytes(path).ok()?.0))
    }

    /// A text or a binary as it is on disk.
    pub fn of_module(path: &Path) -> anyhow::Result<Self> {
        let (bytes, text) = module_bytes(path)?;
        let bytes = Arc::new(bytes);
        if let Some(file) = text {
            return Ok(Self::alone(blocks_of(path, &bytes, None)?, file));
        }
        let analysis = Arc::new(analyse_binary(&bytes));
        let blocks = blocks_of(path, &bytes, analysis.wasm_programs.first())?;
        Ok(Self::alone(blocks, AnalysedFile { path: path.to_owned(), text: Arc::default(), analysis }))
    }

    /// A text that has been analysed already.
    pub fn of_text(file: AnalysedFile) -> anyhow::Result<Self> {
        let bytes = Arc::new(assemble(&file)?);
        Ok(Self::alone(blocks_of(&file.path, &bytes, None)?, file))
    }

    /// Whether what it says of one of its files is true of that file's text now, and of all that went into it.
    pub fn is_current(&self, file: &AnalysedFile, text: &Text, overlay: &Overlay) -> bool {
        Text::without_mark(file.text.as_str()) == Text::without_mark(text.as_str())
            && self.measurement.as_ref().is_none_or(|measurement| measurement.is_current(&file.path, overlay))
    }

    pub fn add_places(&self, places: &mut Places) {
        self.measurement.iter().for_each(|measurement| measurement.add_places(places));
    }

    /// Each body once, with the function that it is listed under.
    pub fn bodies(&self) -> Vec<(Owner<'_>, &Instance)> {
        let functions =
            self.files.iter().flat_map(|file| file.analysis.functions.iter().map(move |function| (file, function)));
        let listed =
            functions.flat_map(|owner| owner.1.instances().iter().map(move |instance| (Some(owner), instance)));
        let mut seen = FxHashSet::default();
        let all = listed.chain(self.external.iter().map(|instance| (None, instance)));
        all.filter(|(_, instance)| seen.insert(instance.wasm_index())).collect()
    }

    /// Why a run, counted `within` a function or whole, may not show what the user expects.
    pub fn warnings(&self, within: Option<u32>) -> Vec<String> {
        let note = self.files.first().and_then(|file| file.analysis.provenance.as_ref()?.note.clone());
        let stale = self.files.iter().filter(|file| file.is_stale()).map(|file| {
            format!(
                "{} may have changed since {} was built, so its numbers and lines are stale",
                file.path.display(),
                self.path.display()
            )
        });
        let restricted = self.bodies().into_iter().find(|(_, body)| Some(body.wasm_index()) == within);
        let inlined = restricted.and_then(|(_, body)| {
            let hosts = body.body.inlined_into().filter(|hosts| !hosts.is_empty())?.join("`, `");
            Some(format!(
                "`{}` was also inlined into `{hosts}`, and what runs there is no call of it; mark it `noinline`",
                body.name
            ))
        });
        note.into_iter().chain(stale.take(1)).chain(inlined).collect()
    }

    fn link(workspace: &Workspace, source: &Path, others: &[PathBuf], export: Option<&str>) -> anyhow::Result<Self> {
        if let Some(reason) = workspace.no_build {
            bail!("{} must be built to be run: {reason}", source.display());
        }
        if !source.is_file() && workspace.overlay.get(source).is_none() {
            std::fs::metadata(source).map_err(|error| anyhow!("{}: {}", source.display(), cannot_read(&error)))?;
        }
        workspace.monitor.started(source);
        let linked = workspace.builder.link(source, others, export, workspace.overlay, workspace.monitor.cancel());
        let (bytes, measurement) =
            linked.with_context(|| format!("cannot build {}", source.file_name().unwrap_or_default().display()))?;
        Self::of_sources(source, bytes, measurement, workspace.overlay)
    }

    /// A binary stands for `sources` if it maps to any of them.
    fn read(workspace: &Workspace, path: &Path, sources: &[PathBuf]) -> anyhow::Result<Self> {
        let mut folders = sources.first().into_iter().flat_map(|first| first.ancestors().skip(1));
        let root = folders.find(|folder| sources.iter().all(|source| source.starts_with(folder)));
        let measurement = root.and_then(|root| workspace.builder.artifact(path, root, sources).ok());
        match measurement.filter(|found| sources.iter().any(|source| found.covers(source))) {
            Some(measurement) => Self::of_sources(path, module_bytes(path)?.0, measurement, workspace.overlay),
            None => Self::of_module(path),
        }
    }

    fn alone(blocks: Blocks, file: AnalysedFile) -> Self {
        Self { path: file.path.clone(), blocks, files: vec![file], external: Vec::new(), measurement: None }
    }

    /// `measurement` was made from `bytes`.
    fn of_sources(
        path: &Path,
        bytes: Vec<u8>,
        measurement: Arc<Measurement>,
        overlay: &Overlay,
    ) -> anyhow::Result<Self> {
        let blocks = blocks_of(path, &Arc::new(bytes), measurement.wasm_program())?;
        let files = files_of(&measurement, &real_path(path), overlay);
        let external = measurement.external(|_| true).cloned().collect();
        let all_bodies = measurement.wasm_program().map(Program::bodies).unwrap_or_default();
        let mut runnable = Self { path: path.to_owned(), blocks, files, external, measurement: Some(measurement) };
        // Shims and the like are hidden from a report, but what they execute must be in the total.
        let listed: FxHashSet<u32> = runnable.bodies().iter().map(|(_, instance)| instance.wasm_index()).collect();
        for body in all_bodies {
            if !listed.contains(&body.wasm().index) {
                runnable.external.push(Instance::new(body.wasm().name(), body));
            }
        }
        Ok(runnable)
    }
}

fn manifest_at(path: &Path) -> Option<PathBuf> {
    let manifest = if path.ends_with("Cargo.toml") { path.to_owned() } else { path.join("Cargo.toml") };
    manifest.is_file().then_some(manifest)
}

fn sources_among(inputs: &[Input]) -> Vec<PathBuf> {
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

/// With the file as it was analysed, if it is a text.
fn module_bytes(path: &Path) -> anyhow::Result<(Vec<u8>, Option<AnalysedFile>)> {
    let bytes = std::fs::read(path).map_err(|error| anyhow!("{}: {}", path.display(), cannot_read(&error)))?;
    if InputKind::from_extension(path) != Some(InputKind::Wat) || bytes.starts_with(Binary::MAGIC) {
        return Ok((bytes, None));
    }
    let text = Arc::new(Text::decode(&bytes));
    let analysis = Arc::clone(WatFile::new(text.as_str()).analysis());
    let file = AnalysedFile { path: path.to_owned(), text, analysis };
    Ok((assemble(&file)?, Some(file)))
}

/// The analysis words an error better than the assembler does.
fn assemble(AnalysedFile { path, text, analysis }: &AnalysedFile) -> anyhow::Result<Vec<u8>> {
    if let Some(problem) = analysis.problems.iter().find(|problem| problem.severity == Severity::Error) {
        let line = if let Location::Text(range) = &problem.location {
            format!(":{}", text.line_of(range.start) + 1)
        } else {
            String::new()
        };
        bail!("{}{line}: {}", path.display(), problem.message);
    }
    assemble_module(text.as_str()).map_err(|fault| anyhow!("{}: {}", path.display(), fault.message))
}
