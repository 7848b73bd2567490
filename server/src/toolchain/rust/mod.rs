//! Rust, through cargo and rustc.
//!
//! The project is copied into a mirror, where unsaved buffers replace their files. Cargo builds the
//! dependencies there, and the command that it would give rustc for the unit is captured. Each edit
//! then replays that command alone, until something that the capture rests on changes.

mod capture;
mod cargo_command;
mod detour;
mod diagnostic;
mod discover;
mod keep;
mod mirror;
mod modules;
mod replay;
mod workspace;
mod wrapper;

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;

pub use discover::Rustc;
pub(super) use discover::{cargo, has_rustc, target};
pub use wrapper::run_as_wrapper;

use super::build::BuildInfo;
use super::cache::Record;
use super::error::{BuildError, Unavailable};
use super::inputs::{Input, Inputs, Watch};
use super::{Job, Unit, UnitKind, Variant};
use crate::base::overlay::Overlay;
use crate::base::paths::folder_of;
use capture::CargoBuild;
use mirror::{Mirror, Reach};
use replay::Replay;
use workspace::{CargoTarget, Workspace};
use wrapper::RustcCall;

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
    rustc: Rustc,
    target: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Product {
    Objects(Variant),
    /// A linked module, to be run.
    Program,
}

/// The edition that accepts the most code that comes without a manifest.
const LONE_EDITION: &str = "2021";

pub(super) fn unit_for(source: &Path, job: &Job) -> Result<Unit, BuildError> {
    let manifest = manifest_above(source);
    let folder = folder_of(manifest.as_deref().unwrap_or(source));
    Rustc::find(folder, job)?.library_for(&target(folder, job))?;
    let (root, krate) = match manifest {
        Some(manifest) => {
            let (root, target) = Workspace::load(&manifest, job)?.value.target_for(source, job)?;
            (root, Crate::Cargo(target))
        }
        None => (modules::lone_root(source, job.overlay), Crate::Lone),
    };
    Ok(Unit { root, kind: UnitKind::Rust(krate) })
}

/// A library stands for its package's one binary, unless one of its own exports is to be called.
pub(super) fn link(source: &Path, calls_export: bool, job: &Job) -> Result<Record<BuildInfo>, BuildError> {
    let Some(manifest) = manifest_above(source) else {
        return build(&modules::lone_root(source, job.overlay), &Crate::Lone, Product::Program, job);
    };
    let (root, target) = Workspace::load(&manifest, job)?.value.program_for(source, &manifest, calls_export, job)?;
    build(&root, &Crate::Cargo(target), Product::Program, job)
}

pub(super) fn build(root: &Path, krate: &Crate, product: Product, job: &Job) -> Result<Record<BuildInfo>, BuildError> {
    let folder = match krate {
        Crate::Lone => folder_of(root),
        Crate::Cargo(target) => folder_of(&target.manifest),
    };
    let mut settings = Inputs::default();
    for file in discover::toolchain_files(folder).chain(discover::cargo_config_files(folder)) {
        settings.observe(Input::File(file), job.overlay);
    }
    let rustc = Rustc::find(folder, job)?;
    let target =
        if product == Product::Program { discover::program_target(folder, &rustc, job) } else { target(folder, job) };
    let plan = Plan { root, product, rustc, target };
    plan.rustc.library_for(&plan.target)?;
    let mut record = match krate {
        Crate::Lone => job.cache.remember(&plan, &[], job.overlay, |watch| build_lone(&plan, watch, job))?,
        Crate::Cargo(target) => {
            let workspace = Workspace::load(&target.manifest, job)?;
            settings.extend(workspace.inputs);
            settings.observe(Input::File(workspace.value.root.join("Cargo.lock")), job.overlay);
            let cargo = CargoBuild::new(&workspace.value, target, &plan, &settings, job)?;
            job.cache.remember(&(&plan, &cargo), &[], job.overlay, |watch| {
                build_with_cargo(&plan, &cargo, &workspace.value, watch, job)
            })?
        }
    };
    record.inputs.extend(settings);
    Ok(record)
}

fn build_with_cargo(
    plan: &Plan,
    cargo: &CargoBuild,
    workspace: &Workspace,
    watch: &Watch,
    job: &Job,
) -> Result<Record<BuildInfo>, BuildError> {
    let folder = job.cache.lock(&workspace.root, job.cancel)?;
    let mut mirror = Mirror::open(folder, &workspace.folders, job)?;
    let mut record = mirror.build(job, |mirror| {
        // A build script or a proc macro can read any file.
        mirror.reach_after_failure = Reach::Repository;
        let capture = cargo.capture(mirror, watch, job)?;
        if !capture.has_proc_macros {
            mirror.reach_after_failure = Reach::Workspace;
        }
        let replay = Replay { plan, call: &capture.call, command: cargo.command_line() };
        let mut record = replay.run(mirror, watch, job)?;
        record.inputs.extend(capture.inputs);
        Ok(record)
    })?;
    // The manifests are in the key as they were before the wait for the lock.
    if !cargo.settings.are_current(job.overlay) {
        record.inputs.invalidate(Input::Source(plan.root.to_owned()));
    }
    Ok(record)
}

fn build_lone(plan: &Plan, watch: &Watch, job: &Job) -> Result<Record<BuildInfo>, BuildError> {
    static MAIN: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?m)^\u{feff}?(pub\s+)?fn\s+main\s*\(\s*\)").unwrap());
    let folder = job.cache.lock(&plan.root, job.cancel)?;
    let files: Vec<PathBuf> = modules::files_of(plan.root, job.overlay).collect();
    let mut mirror = Mirror::open(folder, &files, job)?;
    let copy = mirror.path_of(plan.root);
    let has_main = MAIN.is_match(&Overlay::default().text(&copy));
    let stem = plan.root.file_stem().unwrap_or_default().to_string_lossy();
    let name = stem.replace(|character: char| !character.is_ascii_alphanumeric(), "_");
    let mut command = vec![
        plan.rustc.path.display().to_string(),
        format!("--crate-name={name}"),
        format!("--crate-type={}", if has_main { "bin" } else { "lib" }),
        format!("--edition={LONE_EDITION}"),
        format!("--target={}", plan.target),
        "-Copt-level=3".to_owned(),
    ];
    let mut call = RustcCall { command: command.clone(), folder: folder_of(&copy).to_owned(), variables: Vec::new() };
    call.command.extend(["--emit=dep-info,link".to_owned(), copy.display().to_string()]);
    command.push(plan.root.display().to_string());
    mirror.build(job, |mirror| Replay { plan, call: &call, command: command.clone() }.run(mirror, watch, job))
}

fn manifest_above(source: &Path) -> Option<PathBuf> {
    folder_of(source).ancestors().map(|folder| folder.join("Cargo.toml")).find(|file| file.is_file())
}

fn not_measured(reason: &'static str, source: &Path, why: &str) -> BuildError {
    BuildError::LeftOut(Unavailable::new(reason, format!("{} {why}", source.display())))
}
