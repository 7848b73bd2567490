//! Rust, through cargo and rustc.
//!
//! The project is copied into a mirror, where unsaved buffers replace their files. Cargo builds the
//! dependencies there, and the command that it would give rustc for the unit is captured. Each edit
//! then replays that command alone, until something that the capture rests on changes.

mod arguments;
mod capture;
mod cargo_command;
mod cargo_config;
mod cfg;
mod detour;
mod diagnostic;
mod discover;
mod expose;
mod keep;
mod link_flags;
mod link_packages;
mod mir;
mod mirror;
mod modules;
mod partial;
mod replay;
mod stubs;
mod syntax;
mod targets;
mod users;
mod workspace;
mod wrapper;

use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use regex::Regex;

pub(super) use capture::TIMEOUTS_FOR_DEPENDENCIES;
pub(super) use discover::{NO_TARGET, cargo, has_rustc};
pub use keep::Pin;
pub(super) use link_packages::LinkedPackages;
pub(super) use mirror::{Content, Reach, plan_copy, without_dots};
pub use partial::{PartialCrate, PartialFile};
pub use wrapper::run_as_wrapper;

use super::build::BuildInfo;
use super::cache::Record;
use super::error::{BuildError, Unavailable};
use super::{Callee, Job, Relocation, TargetCompiler, Unit, UnitKind, Variant};
use crate::base::paths::folder_of;
use crate::base::text::Text;
use crate::config::Target;
use crate::inputs::{Aspect, FileKind, Memo};
use capture::CargoBuild;
use discover::{Discovery, Rustc, Triple};
use mirror::Mirror;
use modules::Modules;
use replay::Replay;
pub(super) use targets::CargoTarget;
use workspace::Workspace;
use wrapper::RustcCall;

#[derive(Default)]
pub struct Driver {
    pub(super) discovery: Discovery,
    /// By the manifest that cargo was asked about.
    workspaces: Memo<PathBuf, Workspace, BuildError>,
    modules: Modules,
    /// Those that were built to learn which files they read. Several files may ask at once.
    probed_targets: Memo<(CargoTarget, Target), (), BuildError>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Crate {
    /// A file with no `Cargo.toml` above it, and its modules.
    Lone,
    Cargo(CargoTarget),
}

/// What is settled about a build before the cache is asked.
#[derive(Debug)]
struct Plan<'a> {
    root: &'a Path,
    product: Product,
    /// The function that a program is linked to have called.
    callee: Option<&'a Callee>,
    rustc: Arc<Rustc>,
    target: Triple,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Product {
    Objects(Variant),
    /// A linked module, to be run.
    Program,
    /// The text of the crate's MIR.
    Mir,
}

/// The edition that accepts the most code that comes without a manifest.
const LONE_EDITION: &str = "2021";

impl Driver {
    pub fn new(relocation: Option<Relocation>) -> Driver {
        Driver { discovery: Discovery::new(relocation), ..Driver::default() }
    }

    pub(super) fn unit_for(&self, source: &Path, job: &Job) -> Result<Unit, BuildError> {
        self.describe(source, job)?;
        let Some(manifest) = manifest_above(source, job) else {
            return Ok(Unit::new(self.modules.lone_root(source, job.inputs), UnitKind::Rust(Crate::Lone), job));
        };
        let workspace = self.workspace(&manifest, job)?;
        let member = self.target_for(source, &workspace, job)?;
        Ok(Unit::new(member.root(), UnitKind::Rust(Crate::Cargo(member.name())), job))
    }

    /// What shows that the project is meant for WebAssembly, if anything does.
    pub(super) fn sign_of_wasm(&self, source: &Path, job: &Job) -> Result<Option<&'static str>, BuildError> {
        let manifest = manifest_above(source, job);
        if self.discovery.config(folder_of(manifest.as_deref().unwrap_or(source)), job).names_wasm_target() {
            return Ok(Some("cargo's configuration names a WebAssembly target"));
        }
        let Some(manifest) = manifest else { return Ok(None) };
        // Any package counts, since the bindings are often a package apart from the code that they ship.
        let workspace = self.workspace(&manifest, job)?;
        let mut dependencies = workspace.packages.iter().flat_map(|package| &package.dependencies);
        let has_bindings = dependencies.any(|dependency| dependency.name == "wasm-bindgen");
        Ok(has_bindings.then_some("the project depends on wasm-bindgen"))
    }

    /// Fails if the compiler or its library for the target is missing.
    pub(super) fn describe(&self, source: &Path, job: &Job) -> Result<TargetCompiler, BuildError> {
        let manifest = manifest_above(source, job);
        let folder = folder_of(manifest.as_deref().unwrap_or(source));
        let rustc = self.discovery.rustc(folder, job)?;
        let triple = self.discovery.target(folder, &rustc, job).name;
        self.discovery.library(folder, &rustc, &triple, job)?;
        Ok(TargetCompiler { compiler: format!("rustc {}", rustc.version), triple })
    }

    /// A library stands for its package's one binary, unless one of its own functions is to be called.
    pub(super) fn link(
        &self,
        source: &Path,
        callee: Option<&Callee>,
        job: &Job,
    ) -> Result<Record<BuildInfo>, BuildError> {
        // The file that defines the callee decides the target.
        let source = callee.and_then(|callee| callee.definitions.first()).map_or(source, |first| &first.file);
        let Some(manifest) = manifest_above(source, job) else {
            return self.build(
                &self.modules.lone_root(source, job.inputs),
                &Crate::Lone,
                Product::Program,
                callee,
                job,
            );
        };
        let workspace = self.workspace(&manifest, job)?;
        let member = self.program_for(source, &manifest, callee.is_some(), &workspace, job)?;
        self.build(&member.root(), &Crate::Cargo(member.name()), Product::Program, callee, job)
    }

    pub(super) fn build(
        &self,
        root: &Path,
        krate: &Crate,
        product: Product,
        callee: Option<&Callee>,
        job: &Job,
    ) -> Result<Record<BuildInfo>, BuildError> {
        let plan = self.plan(root, krate, product, callee, job)?;
        let Crate::Cargo(target) = krate else {
            return job.compiled(&plan, &[], |job| self.build_lone(&plan, job));
        };
        let workspace = self.workspace(&target.manifest, job)?;
        let cargo = self.cargo_build(&workspace, target, &plan, job)?;
        job.compiled(&(&plan, cargo.key()), &[], |job| self.build_with_cargo(&plan, &cargo, &workspace, job))
    }

    fn plan<'a>(
        &self,
        root: &'a Path,
        krate: &Crate,
        product: Product,
        callee: Option<&'a Callee>,
        job: &Job,
    ) -> Result<Plan<'a>, BuildError> {
        let folder = match krate {
            Crate::Lone => folder_of(root),
            Crate::Cargo(target) => folder_of(&target.manifest),
        };
        let rustc = self.discovery.rustc(folder, job)?;
        let target = match product {
            Product::Program => self.discovery.program_target(folder, &rustc, job),
            Product::Objects(_) | Product::Mir => self.discovery.target(folder, &rustc, job),
        };
        self.discovery.library(folder, &rustc, &target.name, job)?;
        Ok(Plan { root, product, callee, rustc, target })
    }

    fn cargo_build(
        &self,
        workspace: &Workspace,
        target: &CargoTarget,
        plan: &Plan,
        job: &Job,
    ) -> Result<CargoBuild, BuildError> {
        let folder = folder_of(&target.manifest);
        let settings = job.part(|job| {
            job.inputs.add(&workspace.manifests);
            for file in discover::toolchain_files(folder).chain([workspace.root.join("Cargo.lock")]) {
                job.inputs.observe(&file, Aspect::Content);
            }
            self.discovery.config(folder, job)
        });
        CargoBuild::new(workspace, target, plan, settings, job)
    }

    fn workspace(&self, manifest: &Path, job: &Job) -> Result<Arc<Workspace>, BuildError> {
        job.memoized(&self.workspaces, &manifest.to_owned(), |job| {
            let folder = folder_of(manifest);
            let (rustc, config) = (self.discovery.rustc(folder, job)?, self.discovery.config(folder, job));
            Workspace::load(manifest, &rustc, &config.patches, job)
        })
    }

    fn build_with_cargo(
        &self,
        plan: &Plan,
        cargo: &CargoBuild,
        workspace: &Workspace,
        job: &Job,
    ) -> Result<Record<BuildInfo>, BuildError> {
        let folder = job.cache.lock(&workspace.root, job.cancel)?;
        let mut mirror = Mirror::open(folder, &workspace.folders, job)?;
        let built = mirror.build(job, |mirror, job| {
            // A build script or a proc macro can read any file.
            mirror.reach_after_failure = Reach::Repository;
            let capture = cargo.capture(mirror, job)?;
            if !capture.has_proc_macros {
                mirror.reach_after_failure = Reach::Workspace;
            }
            Replay { plan, call: &capture.call, command: cargo.command_line(), modules: &self.modules }.run(mirror, job)
        });
        // The manifests are in the key as they were before the wait for the lock.
        if !cargo.has_current_settings(job) {
            job.inputs.invalidate(plan.root);
        }
        built
    }

    fn build_lone(&self, plan: &Plan, job: &Job) -> Result<Record<BuildInfo>, BuildError> {
        let folder = job.cache.lock(&plan.root, job.cancel)?;
        let files = Vec::from_iter(self.modules.files_of(plan.root, job.inputs).iter().cloned());
        let mut command = plan.lone_command(job);
        let mut mirror = Mirror::open(folder, &files, job)?;
        let call = plan.lone_call(command.clone(), &mirror.path_of(plan.root));
        command.push(plan.root.display().to_string());
        mirror.build(job, |mirror, job| {
            Replay { plan, call: &call, command: command.clone(), modules: &self.modules }.run(mirror, job)
        })
    }
}

impl Plan<'_> {
    /// What a user would type before the name of a lone file.
    fn lone_command(&self, job: &Job) -> Vec<String> {
        static MAIN: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?m)^(pub\s+)?fn\s+main\s*\(\s*\)").unwrap());
        let has_main = MAIN.is_match(Text::without_mark(&job.inputs.source(self.root)));
        let mut command = vec![
            self.rustc.path.display().to_string(),
            format!("--crate-name={}", Crate::Lone.name(self.root)),
            format!("--crate-type={}", if has_main { "bin" } else { "lib" }),
            format!("--edition={LONE_EDITION}"),
        ];
        command.extend(self.target.flag());
        command.push("-Copt-level=3".to_owned());
        command
    }

    /// Applies that command to a copy of the file.
    fn lone_call(&self, mut command: Vec<String>, copy: &Path) -> RustcCall {
        command.extend(["--emit=dep-info,link".to_owned(), copy.display().to_string()]);
        RustcCall { command, folder: folder_of(copy).to_owned(), variables: self.rustc.variables() }
    }
}

impl Crate {
    /// As rustc spells it.
    pub fn name(&self, root: &Path) -> String {
        match self {
            Crate::Lone => {
                let stem = root.file_stem().unwrap_or_default().to_string_lossy();
                stem.replace(|character: char| !character.is_ascii_alphanumeric(), "_")
            }
            Crate::Cargo(target) => target.name.replace('-', "_"),
        }
    }
}

fn manifest_above(source: &Path, job: &Job) -> Option<PathBuf> {
    let mut places = folder_of(source).ancestors().map(|folder| folder.join("Cargo.toml"));
    places.find(|file| job.inputs.kind(file) == FileKind::File)
}

fn not_measured(reason: &'static str, source: &Path, why: &str) -> BuildError {
    BuildError::LeftOut(Unavailable::new(reason, format!("{} {why}", source.display())))
}
