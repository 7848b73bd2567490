//! A plain `cargo build` in a mirror, for the programs and the dynamic libraries that a project ships.
//!
//! Cargo is given no setting of ours, since its settings go into the hashes of symbols. What must differ is added by
//! the wrapper around rustc, of which cargo knows nothing. So each [`LinkVariant`] has a target folder of its own.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::time::SystemTime;

use cargo_metadata::{Artifact, ArtifactDebuginfo, Message, Package, Target};

use super::capture::{TIMEOUTS_FOR_DEPENDENCIES, cargos_error, feature_of, require_feature};
use super::cargo_config::CargoConfig;
use super::diagnostic::failure_of;
use super::discover::{Rustc, Triple};
use super::link_flags::LinkFlags;
use super::mirror::{Mirror, Reach};
use super::workspace::Workspace;
use super::wrapper::Role;
use super::{Driver, cargo_command};
use crate::base::paths::{folder_of, real_path};
use crate::toolchain::error::{BuildError, Failure, Unavailable};
use crate::toolchain::links::root_of;
use crate::toolchain::project::{LinkVariant, nothing_to_link};
use crate::toolchain::{Job, Relocation};

/// The files stay as they are until this is dropped.
pub struct LinkedPackages {
    pub triple: String,
    pub artifacts: Vec<LinkedArtifact>,
    _mirror: Mirror,
}

pub struct LinkedArtifact {
    /// In the cache.
    pub file: PathBuf,
    /// Where the user's own `cargo build` puts it.
    pub path: PathBuf,
    pub lacks_debug_information: bool,
}

struct CargoLink<'a> {
    folder: &'a Path,
    workspace: &'a Workspace,
    packages: Vec<&'a Package>,
    config: Arc<CargoConfig>,
    rustc: Arc<Rustc>,
    triple: Triple,
    variant: LinkVariant,
    relocation: Option<&'a Relocation>,
    users_target_folder: PathBuf,
}

const LINKED_EXTENSIONS: [&str; 4] = ["wasm", "so", "dylib", "dll"];

impl Driver {
    /// `folder` holds a manifest.
    pub(in crate::toolchain) fn link_packages(
        &self,
        folder: &Path,
        variant: LinkVariant,
        relocation: Option<&Relocation>,
        job: &Job,
    ) -> Result<LinkedPackages, BuildError> {
        let rustc = self.discovery.rustc(folder, job)?;
        let workspace = self.workspace(&folder.join("Cargo.toml"), job)?;
        let packages = chosen_packages(&workspace, job)?;
        if !packages.iter().flat_map(|package| &package.targets).any(is_linked) {
            return Err(nothing_to_link(advice_for_libraries(&packages, &workspace)));
        }
        let triple = self.discovery.target(folder, &rustc, job);
        self.discovery.library(folder, &rustc, &triple.name, job)?;
        let config = self.discovery.config(folder, job);
        let named = ["CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR"].iter().find_map(|name| job.inputs.variable(name));
        let target_folder = named.map(|name| real_path(Path::new(&name))).or_else(|| config.target_folder.clone());
        let target_folder = target_folder.unwrap_or_else(|| workspace.root.join("target"));
        let users_target_folder = relocation.map_or(target_folder.clone(), |moved| moved.to_original(&target_folder));

        // Not the mirror of the lenses, which holds unsaved text and must not wait for a link.
        let locked = job.cache.lock(&("link", &workspace.root, &users_target_folder), job.cancel)?;
        let mut mirror = Mirror::open(locked, &workspace.folders, job)?;
        mirror.reach_after_failure = Reach::Repository;
        let workspace = &*workspace;
        let link =
            CargoLink { folder, workspace, packages, config, rustc, triple, variant, relocation, users_target_folder };
        let artifacts = mirror.build(job, |mirror, job| link.run(mirror, job));
        job.cache.measure(mirror.folder()).map_err(|error| job.cache.unusable(error))?;
        Ok(LinkedPackages { triple: link.triple.name, artifacts: artifacts?, _mirror: mirror })
    }
}

impl CargoLink<'_> {
    fn run(&self, mirror: &mut Mirror, job: &Job) -> Result<Vec<LinkedArtifact>, BuildError> {
        let unusable = |error| job.cache.unusable(error);
        let target_folder = mirror.folder().path.join(format!("target-{}", self.variant as u8));
        let mut command = self.command(&target_folder, mirror, job)?;
        mirror.request_those_in_scripts(&self.workspace.build_scripts, job.inputs);
        mirror.sync(Reach::Repository, job)?;
        mirror.fence_workspace(&self.workspace.root).map_err(unusable)?;
        self.relink_if_other_files_changed(mirror).map_err(unusable)?;
        let output = job.run_within(job.config.build_timeout() * TIMEOUTS_FOR_DEPENDENCIES, &mut command)?;

        let mut artifacts: Vec<LinkedArtifact> = Vec::new();
        for line in String::from_utf8_lossy(&output.stdout).lines() {
            match serde_json::from_str(line) {
                Ok(Message::CompilerMessage(said)) => {
                    if let Some(failure) = failure_of(&said.message, &mirror.path_of(&self.workspace.root), mirror) {
                        return Err(failure.into());
                    }
                }
                Ok(Message::CompilerArtifact(artifact)) => {
                    artifacts.extend(self.linked_file(&artifact, &target_folder, mirror));
                }
                _ => {}
            }
        }
        if !output.status.success() {
            mirror.request_those_in_message(&String::from_utf8_lossy(&output.stderr), &mirror.path_of(self.folder));
            return Err(cargos_error(&output, mirror).into());
        }
        if artifacts.is_empty() {
            let message = "cargo linked nothing; a binary with `required-features` needs them in `cargo.features`";
            return Err(nothing_to_link(message));
        }
        artifacts.sort_by(|a, b| a.path.cmp(&b.path));
        // For WebAssembly, a package's library and its program can have one name. Cargo warns, and keeps either.
        if let Some(pair) = artifacts.windows(2).find(|pair| pair[0].path == pair[1].path) {
            let message = format!("two targets make {}; give one of them another `name`", pair[0].path.display());
            return Err(Unavailable::new("two files of one name", message).into());
        }
        Ok(artifacts)
    }

    fn command(&self, target_folder: &Path, mirror: &mut Mirror, job: &Job) -> Result<Command, BuildError> {
        let mut command = cargo_command::for_mirror(self.folder, &self.config, &self.rustc, mirror, job)?;
        cargo_command::set_target_folder(&mut command, target_folder);
        command.args(["build", "--message-format=json", "--manifest-path"]);
        command.arg(mirror.path_of(&self.folder.join("Cargo.toml")));
        let settings = &job.config.cargo;
        command.args(self.triple.flag()).arg(format!("--profile={}", settings.profile));
        command.args(job.config.link.packages.iter().map(|name| format!("--package={name}")));
        command.args((!settings.default_features).then_some("--no-default-features"));
        for feature in &settings.features {
            require_feature(self.workspace, feature)?;
            for package in &self.packages {
                match feature_of(package, feature) {
                    Some(own) if own.contains('/') => command.arg(format!("--features={own}")),
                    Some(own) => command.arg(format!("--features={}/{own}", package.name)),
                    None => continue,
                };
            }
        }

        let mut flags = LinkFlags::new(self.variant, &self.triple.name, mirror.detour(job));
        let file_system_root = root_of(self.folder);
        flags.remap(&mirror.path_of(file_system_root), file_system_root);
        if let Some(relocation) = self.relocation {
            flags.remap(&mirror.path_of(relocation.file_system_root()), file_system_root);
        }
        flags.remap(target_folder, &self.users_target_folder);
        let wrapper = Role::Link(flags).assign(&mut command).map_err(Failure::new)?;
        command.env("RUSTC_WRAPPER", wrapper).env("RUSTC", &self.rustc.path);
        Ok(command)
    }

    /// Cargo does not know what a linker reads, such as its script or a library in C.
    fn relink_if_other_files_changed(&self, mirror: &Mirror) -> std::io::Result<()> {
        let (file, digest) = (mirror.folder().path.join("other-files"), mirror.digest_of_other_files().to_string());
        if fs::read_to_string(&file).is_ok_and(|known| known == digest) {
            return Ok(());
        }
        for member in self.workspace.members().iter().filter(|member| is_linked(member.target)) {
            let root = real_path(&mirror.path_of(member.target.src_path.as_std_path()));
            if root.starts_with(&mirror.folder().path) && root.is_file() {
                File::options().write(true).open(root)?.set_modified(SystemTime::now())?;
            }
        }
        fs::write(file, digest)
    }

    fn linked_file(&self, artifact: &Artifact, target_folder: &Path, mirror: &Mirror) -> Option<LinkedArtifact> {
        let manifest = mirror.original_of(artifact.manifest_path.as_std_path());
        if !is_linked(&artifact.target) || !self.packages.iter().any(|package| package.manifest_path == manifest) {
            return None;
        }
        // Emscripten's executable is the script beside the module.
        let mut files = artifact.filenames.iter();
        let by_extension = files.find(|file| file.extension().is_some_and(|found| LINKED_EXTENSIONS.contains(&found)));
        let file = by_extension.or(artifact.executable.as_ref())?.as_std_path();
        Some(LinkedArtifact {
            file: file.to_owned(),
            path: self.users_target_folder.join(file.strip_prefix(target_folder).ok()?),
            lacks_debug_information: artifact.profile.debuginfo == ArtifactDebuginfo::None,
        })
    }
}

fn is_linked(target: &Target) -> bool {
    target.is_bin() || target.is_cdylib() || target.is_dylib()
}

/// Those of `link.packages`, or else those of a plain `cargo build`.
fn chosen_packages<'a>(workspace: &'a Workspace, job: &Job) -> Result<Vec<&'a Package>, BuildError> {
    let named = &job.config.link.packages;
    let mut packages = Vec::new();
    for name in if named.is_empty() { &workspace.default_packages } else { named } {
        let package = workspace.packages.iter().find(|package| package.name.as_str() == name);
        packages.push(package.ok_or_else(|| {
            let message = format!(
                "irlens.toml names the package `{name}`, which {} lacks; correct `link.packages`",
                workspace.root.display()
            );
            Unavailable::new("error in irlens.toml", message)
        })?);
    }
    Ok(packages)
}

fn advice_for_libraries(packages: &[&Package], workspace: &Workspace) -> String {
    let subject = match packages {
        [only] => format!("`{}` is a library, which links to nothing", only.name),
        _ => "its packages are libraries, which link to nothing".to_owned(),
    };
    let mut others = Vec::new();
    for package in workspace.packages.iter().filter(|package| package.targets.iter().any(is_linked)) {
        let folder = folder_of(package.manifest_path.as_std_path());
        others.push(format!("`{}` in {}", package.name, folder.display()));
    }
    if !others.is_empty() {
        return format!("{subject}. Name the folder of one that links, or set `link.packages`: {}", others.join(", "));
    }
    format!(
        "{subject}. To ship it as a module or a shared library, add `crate-type = [\"cdylib\", \"rlib\"]` to `[lib]` \
         in Cargo.toml. Otherwise measure a program that uses it, or its functions with `irlens report`"
    )
}
