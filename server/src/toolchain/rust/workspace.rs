//! What `cargo metadata` says of a workspace.
//!
//! With `--no-deps` cargo resolves nothing and writes no lock file, so this reads the user's tree.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cargo_metadata::{Metadata, Package};
use serde::{Deserialize, Serialize};

use super::cargo_config::Patch;
use super::discover::Rustc;
use crate::base::paths::folder_of;
use crate::inputs::{Aspect, FileKind, Input, Inputs, Names, Recorder};
use crate::toolchain::Job;
use crate::toolchain::cache::Record;
use crate::toolchain::error::{BuildError, Failure};

#[derive(Serialize, Deserialize)]
pub struct Workspace {
    pub root: PathBuf,
    pub packages: Vec<Package>,
    /// The names of those that a plain `cargo build` builds, in the folder that cargo was asked about.
    pub default_packages: Vec<String>,
    /// The root, and those of the workspaces that path dependencies lead to.
    pub folders: Vec<PathBuf>,
    /// Of the packages in those folders.
    pub build_scripts: Vec<BuildScript>,
    /// The manifests that all this was read from.
    #[serde(skip)]
    pub manifests: Arc<Inputs>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct BuildScript {
    pub file: PathBuf,
    /// The folder that it runs in.
    pub package: PathBuf,
}

impl Workspace {
    /// `patches` are those of cargo's configuration.
    pub fn load(manifest: &Path, rustc: &Rustc, patches: &[Patch], job: &Job) -> Result<Workspace, BuildError> {
        let folder = folder_of(manifest);
        let key = (manifest, rustc.variables(), patches, implied_targets(folder, job.inputs));
        let expected: Vec<Input> =
            folder.ancestors().map(|folder| Input::Path(folder.join("Cargo.toml"), Aspect::Content)).collect();
        let loaded =
            job.part(|job| job.cached(&key, &expected, |job| Workspace::ask_cargo(manifest, rustc, patches, job)));
        Ok(Workspace { manifests: loaded.inputs, ..loaded.value?.value })
    }

    fn ask_cargo(
        manifest: &Path,
        rustc: &Rustc,
        patches: &[Patch],
        job: &Job,
    ) -> Result<Record<Workspace>, BuildError> {
        let folder = folder_of(manifest);
        let own = metadata(manifest, folder, rustc, job)?;
        let mut folders = BTreeSet::from([PathBuf::from(&own.workspace_root)]);
        let mut scripts = build_scripts(&own);
        let mut pending = path_dependencies(&own, job.inputs);
        pending.extend(patches.iter().map(|patch| patch.folder.clone()));
        let mut seen = BTreeSet::from_iter(manifests(&own));
        while let Some(dependency) = pending.pop() {
            let manifest = dependency.join("Cargo.toml");
            if !seen.insert(manifest.clone()) {
                continue;
            }
            folders.insert(dependency);
            match metadata(&manifest, folder, rustc, job) {
                Ok(other) => {
                    seen.extend(manifests(&other));
                    scripts.extend(build_scripts(&other));
                    pending.extend(path_dependencies(&other, job.inputs));
                    folders.insert(other.workspace_root.into());
                }
                // If the build needs this package, it will say what is wrong with it.
                Err(BuildError::Failed(_)) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(Record::new(Workspace {
            default_packages: default_packages(&own, manifest),
            root: own.workspace_root.into(),
            packages: own.packages,
            folders: folders.into_iter().collect(),
            build_scripts: scripts,
            manifests: Arc::default(),
        }))
    }
}

fn metadata(manifest: &Path, folder: &Path, rustc: &Rustc, job: &Job) -> Result<Metadata, BuildError> {
    let scratch = job.cache.scratch()?;
    let mut command = rustc.cargo(folder, job.inputs)?;
    command.args(["metadata", "--no-deps", "--format-version=1", "--offline", "--manifest-path"]).arg(manifest);
    command.env("CARGO_TARGET_DIR", scratch.path()).env("CARGO_BUILD_BUILD_DIR", scratch.path());
    let output = job.run(&mut command)?;
    for above in folder_of(manifest).ancestors() {
        job.inputs.note(&above.join("Cargo.toml"), Aspect::Content);
    }
    if !output.status.success() {
        note_cause_of_failure(&String::from_utf8_lossy(&output.stderr), job.inputs);
        return Err(Failure { file: Some(manifest.to_owned()), ..Failure::from_output("cargo", &output) }.into());
    }
    let metadata: Metadata = serde_json::from_slice(&output.stdout).map_err(|error| {
        Failure::new(format!(
            "cannot read cargo's metadata: {error}; check that `cargo metadata` works in this project"
        ))
    })?;
    for file in manifests(&metadata) {
        job.inputs.note(&file, Aspect::Content);
    }
    // These two change how a package is built by being there.
    for package in &metadata.packages {
        for name in ["build.rs", "src/lib.rs"] {
            job.inputs.note(package.manifest_path.with_file_name(name).as_std_path(), Aspect::Presence);
        }
    }
    Ok(metadata)
}

/// Cargo names the member or the file that it could not read.
fn note_cause_of_failure(message: &str, recorder: &Recorder) {
    for quoted in message.split('`').skip(1).step_by(2).map(Path::new).filter(|path| path.is_absolute()) {
        recorder.note(quoted, Aspect::Content);
        recorder.note(&quoted.join("Cargo.toml"), Aspect::Content);
    }
}

fn default_packages(metadata: &Metadata, manifest: &Path) -> Vec<String> {
    let packages = if metadata.workspace_default_members.is_available() {
        metadata.workspace_default_packages()
    } else {
        // Cargo says which they are since 1.71.
        let own = metadata.packages.iter().find(|package| package.manifest_path == manifest);
        own.map_or_else(|| metadata.workspace_packages(), |own| vec![own])
    };
    packages.iter().map(|package| package.name.to_string()).collect()
}

fn manifests(metadata: &Metadata) -> Vec<PathBuf> {
    let members = metadata.packages.iter().map(|package| package.manifest_path.clone());
    members.chain([metadata.workspace_root.join("Cargo.toml")]).map(PathBuf::from).collect()
}

fn build_scripts(metadata: &Metadata) -> Vec<BuildScript> {
    let mut scripts = Vec::new();
    for package in &metadata.packages {
        for target in package.targets.iter().filter(|target| target.is_custom_build()) {
            let package = folder_of(package.manifest_path.as_std_path()).to_owned();
            scripts.push(BuildScript { file: target.src_path.clone().into(), package });
        }
    }
    scripts
}

/// Patches are among them, though cargo does not list those.
fn path_dependencies(metadata: &Metadata, recorder: &Recorder) -> Vec<PathBuf> {
    let root = metadata.workspace_root.as_std_path();
    let mut folders = Vec::new();
    for dependency in metadata.packages.iter().flat_map(|package| &package.dependencies) {
        let Some(declared) = dependency.path.as_ref().map(|path| path.as_std_path()) else { continue };
        // In the mirror cargo goes by the path as declared, and no link outside the workspace is mirrored.
        if !declared.starts_with(root) {
            folders.push(declared.to_owned());
        }
        folders.push(recorder.real_path(declared));
    }
    let manifest: toml::Table = recorder.saved_text(&root.join("Cargo.toml")).parse().unwrap_or_default();
    for (_, patches) in manifest.get("patch").and_then(toml::Value::as_table).into_iter().flatten() {
        for (_, patch) in patches.as_table().into_iter().flatten() {
            if let Some(path) = patch.get("path").and_then(toml::Value::as_str) {
                folders.push(recorder.real_path(&root.join(path)));
            }
        }
    }
    folders
}

/// The files that make targets by their names alone, without a word in the manifest.
fn implied_targets(package: &Path, recorder: &Recorder) -> Vec<PathBuf> {
    let mut files = ["build.rs", "src/lib.rs", "src/main.rs"].map(|name| package.join(name)).to_vec();
    for folder in ["src/bin", "examples", "tests", "benches"] {
        for child in recorder.children(&package.join(folder), Names::Sources).iter() {
            if child.kind == FileKind::Folder {
                files.push(child.path.join("main.rs"));
            } else if child.path.extension().is_some_and(|extension| extension == "rs") {
                files.push(child.path.clone());
            }
        }
    }
    files.retain(|file| recorder.kind(file) == FileKind::File);
    files
}
