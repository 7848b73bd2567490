//! Where cargo runs when it builds a mirror. That decides which configuration and which toolchain it uses.

use std::path::{Path, PathBuf};
use std::process::Command;

use super::discover::{self, Rustc};
use super::mirror::Mirror;
use crate::base::paths::{folder_of, real_path};
use crate::toolchain::Job;
use crate::toolchain::error::BuildError;
use crate::toolchain::install;

/// A command with the configuration of the package in `folder`. The mirror must be synced before it runs.
pub fn for_mirror(folder: &Path, rustc: &Rustc, mirror: &mut Mirror, job: &Job) -> Result<Command, BuildError> {
    // Cargo writes only beside the manifest and in the target folder, so it can run in the user's own folder.
    let is_checkout = folder.starts_with(job.cache.root());
    if !is_checkout {
        return Ok(discover::cargo(folder, job.inputs)?);
    }

    // Cargo hands build scripts paths that start at its configuration, and a checkout has links to the user's
    // ignored files. So the configuration must come from the mirror.
    let mut copies = Vec::new();
    for file in project_configuration(folder) {
        // A file above the cache is not the revision's. If it applies to the project, the checkout has it again.
        if file.starts_with(job.cache.root()) {
            copies.push(mirror.path_of(&file));
            request_configuration(&file, mirror);
        }
    }
    let package = mirror.path_of(folder);
    let mut command = discover::cargo(&package, job.inputs)?;
    if !project_configuration(job.cache.root()).is_empty() {
        // Cargo would find the configuration above the cache, so it runs where there is none and is given the files.
        command.current_dir(package.ancestors().last().unwrap_or(&package));
        for copy in copies.iter().rev() {
            command.arg("--config").arg(copy);
        }
        let build_folder = toml::Value::from(mirror.folder().path.join("target").to_string_lossy().as_ref());
        command.arg("--config").arg(format!("build.build-dir={build_folder}"));
    }
    if let Some(toolchain) = rustc.sysroot.file_name().filter(|_| install::is_managed_by_rustup(&rustc.sysroot)) {
        command.env("RUSTUP_TOOLCHAIN", toolchain);
    }
    Ok(command)
}

/// The files that apply in a folder, nearest first, without that of cargo's home, which applies everywhere.
fn project_configuration(folder: &Path) -> Vec<PathBuf> {
    let home = discover::home("CARGO_HOME", ".cargo").map(|home| real_path(&home));
    let mut files: Vec<PathBuf> = Vec::new();
    for file in discover::cargo_config_files(folder) {
        // Of `config` and `config.toml` in one folder, cargo reads the first.
        let is_hidden = files.last().is_some_and(|last| last.parent() == file.parent());
        if file.is_file() && !is_hidden && Some(real_path(folder_of(&file))) != home {
            files.push(file);
        }
    }
    files
}

/// With the files beside it, which it may include.
fn request_configuration(file: &Path, mirror: &mut Mirror) {
    for entry in folder_of(file).read_dir().into_iter().flatten().flatten() {
        let path = entry.path();
        if path == file || path.extension().is_some_and(|extension| extension == "toml") {
            mirror.request(&mirror.path_of(&path));
        }
    }
}
