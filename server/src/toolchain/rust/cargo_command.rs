//! Where cargo runs when it builds a mirror, and how it is led there. That decides which configuration it uses.

use std::path::Path;
use std::process::Command;

use super::cargo_config::CargoConfig;
use super::discover::Rustc;
use super::mirror::Mirror;
use crate::base::paths::folder_of;
use crate::toolchain::Job;
use crate::toolchain::error::BuildError;
use crate::toolchain::links::root_of;

/// A command with the configuration of the package in `folder`. The mirror must be synced before it runs.
pub fn for_mirror(
    folder: &Path,
    config: &CargoConfig,
    rustc: &Rustc,
    mirror: &mut Mirror,
    job: &Job,
) -> Result<Command, BuildError> {
    let is_checkout = folder.starts_with(job.cache.root());
    // Cargo writes only beside the manifest and in the target folder, so it can run in the user's own folder.
    let mut command = if is_checkout {
        for_checkout(folder, config, rustc, mirror, job)?
    } else {
        rustc.cargo(folder, job.inputs)?
    };

    // A build script inherits variables. A cargo that it starts would wait for the lock on our folder, or write to
    // the user's.
    for variable in ["CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR", "CARGO_BUILD_BUILD_DIR"] {
        command.env_remove(variable);
    }
    set_target_folder(&mut command, &mirror.folder().path.join("target"));

    // To cargo, a package and its copy in the mirror are two packages of one name.
    for patch in &config.patches {
        let key = format!("patch.{}.{}.path", quoted(&patch.registry), quoted(&patch.name));
        set_path(&mut command, &key, &mirror.path_of(&patch.folder));
    }
    Ok(command)
}

/// Cargo hands build scripts paths that start at its configuration, and a checkout has links to the user's ignored
/// files. So the configuration must come from the mirror.
fn for_checkout(
    folder: &Path,
    config: &CargoConfig,
    rustc: &Rustc,
    mirror: &mut Mirror,
    job: &Job,
) -> Result<Command, BuildError> {
    for file in &config.with_includes {
        mirror.request(&mirror.path_of(file));
    }
    let package = mirror.path_of(folder);
    let mut command = rustc.cargo(&package, job.inputs)?;
    let above_cache = CargoConfig::read(folder_of(job.cache.root()), None, job);
    if !above_cache.project_files.is_empty() {
        // Cargo would find the configuration above the cache, so it runs where there is none and is given the files.
        command.current_dir(root_of(&package));
        for file in config.project_files.iter().rev() {
            command.arg("--config").arg(mirror.path_of(file));
        }
    }
    Ok(command)
}

/// The last that is set counts.
pub fn set_target_folder(command: &mut Command, folder: &Path) {
    set_path(command, "build.target-dir", folder);
    set_path(command, "build.build-dir", folder);
}

fn set_path(command: &mut Command, key: &str, path: &Path) {
    command.arg("--config").arg(format!("{key}={}", quoted(&path.to_string_lossy())));
}

fn quoted(text: &str) -> String {
    toml::Value::from(text).to_string()
}
