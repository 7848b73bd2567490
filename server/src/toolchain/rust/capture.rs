//! Letting cargo build a unit's dependencies, and learning the rustc command for the unit itself.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::Output;
use std::sync::Arc;
use std::{env, fs};

use cargo_metadata::{Message, Package};
use serde::{Deserialize, Serialize};

use super::cargo_config::CargoConfig;
use super::diagnostic::failure_of;
use super::mirror::{Mirror, Reach};
use super::targets::CargoTarget;
use super::workspace::{BuildScript, Workspace};
use super::wrapper::{CAPTURE_FLAG, Role, RustcCall};
use super::{Plan, Product, cargo_command, discover, not_measured};
use crate::base::digest::Digest;
use crate::base::paths::folder_of;
use crate::inputs::{Checker, Ignored, Inputs, Recorded, Stamp};
use crate::toolchain::Job;
use crate::toolchain::error::{BuildError, Failure, Unavailable};

/// All that decides what cargo asks of rustc.
pub struct CargoBuild {
    /// The manifests, the lock file and cargo's configuration.
    settings: Arc<Inputs>,
    config: Arc<CargoConfig>,
    package: String,
    manifest: PathBuf,
    workspace_root: PathBuf,
    build_scripts: Vec<BuildScript>,
    arguments: Vec<String>,
    rustc: Arc<discover::Rustc>,
    variables: Vec<(String, String)>,
}

#[derive(Serialize, Deserialize)]
pub struct Capture {
    pub call: RustcCall,
    pub has_proc_macros: bool,
    /// What the dependencies and the build scripts wrote. A cargo run for another unit may replace it.
    products: Vec<(PathBuf, Option<Stamp>)>,
}

/// A capture as it is kept beside the mirror.
#[derive(Serialize, Deserialize)]
struct SavedCapture {
    key: Digest,
    capture: Capture,
    /// What the local dependencies and the build scripts read.
    inputs: Arc<Inputs>,
}

/// Cargo may have to fetch and compile many crates, each of which deserves a whole timeout.
pub const TIMEOUTS_FOR_DEPENDENCIES: u32 = 10;

/// Where cargo keeps what a build script printed, beside its `OUT_DIR`: in the old layout, and in the new one.
const SCRIPT_OUTPUTS: [&str; 2] = ["output", "run/stdout"];

impl CargoBuild {
    pub fn new(
        workspace: &Workspace,
        target: &CargoTarget,
        plan: &Plan,
        settings: Recorded<Arc<CargoConfig>>,
        job: &Job,
    ) -> Result<CargoBuild, BuildError> {
        let plain = CargoTarget { has_unit_tests: false, ..target.clone() };
        let member = workspace.members().into_iter().find(|member| member.name() == plain);
        let member =
            member.ok_or_else(|| not_measured("in no cargo target", plan.root, "is no longer a cargo target"))?;
        let package = member.package;
        let config = &job.config.cargo;
        let mut features = member.target.required_features.clone();
        for feature in &config.features {
            require_feature(workspace, feature)?;
            features.extend(feature_of(package, feature).map(str::to_owned));
        }
        let mut arguments = vec![target.selector.clone()];
        arguments.extend(plan.target.flag());
        // Only the profiles `test` and `bench` make `cargo rustc` build a target's unit tests.
        if target.has_unit_tests && !["test", "bench"].contains(&config.profile.as_str()) {
            arguments.push("--profile=bench".to_owned());
            arguments.push(format!("--config=profile.bench.inherits={:?}", config.profile));
        } else {
            arguments.push(format!("--profile={}", config.profile));
        }
        arguments.extend(features.iter().map(|feature| format!("--features={feature}")));
        arguments.extend((!config.default_features).then(|| "--no-default-features".to_owned()));
        // The code of the dependencies runs too, and has its lines only if they are built with debug information.
        arguments
            .extend((plan.product == Product::Program).then(|| format!("--config=profile.{}.debug=1", config.profile)));
        Ok(CargoBuild {
            settings: settings.inputs,
            config: settings.value,
            package: package.name.to_string(),
            manifest: target.manifest.clone(),
            workspace_root: workspace.root.clone(),
            build_scripts: workspace.build_scripts.clone(),
            arguments,
            rustc: plan.rustc.clone(),
            variables: discover::cargo_variables(),
        })
    }

    pub fn command_line(&self) -> Vec<String> {
        let start = ["cargo", "build", "--package", &self.package].map(String::from);
        start.into_iter().chain(self.arguments.clone()).collect()
    }

    /// Stands for all of it in the keys of caches.
    pub fn key(&self) -> Digest {
        Digest::of_value(&(self.settings.digest(), &self.manifest, &self.arguments, &self.rustc, &self.variables))
    }

    /// With a new checker, since the job's own remembers its earlier verdict.
    pub fn has_current_settings(&self, job: &Job) -> bool {
        Checker::new(job.inputs.overlay().clone()).is_current(&self.settings)
    }

    /// The last capture if it still holds, or else a new one.
    pub fn capture(&self, mirror: &mut Mirror, job: &Job) -> Result<Capture, BuildError> {
        let unusable = |error| job.cache.unusable(error);
        let file = self.capture_file(&mirror.folder().path);
        if let Some(SavedCapture { capture, inputs, .. }) = self.read_capture(&file)
            && capture.products.iter().all(|(path, stamp)| Stamp::of(path) == *stamp)
            && job.inputs.checker().is_current(&inputs)
        {
            job.inputs.add(&inputs);
            return Ok(capture);
        }
        let made = job.part(|job| self.run_cargo(mirror, job));
        job.cache.measure(mirror.folder()).map_err(unusable)?;
        // A cargo that fails does not say what it and the build scripts read.
        let capture = made.value.inspect_err(|_| mirror.record_all_sources(job.inputs))?;
        let saved = SavedCapture { key: self.key(), capture, inputs: made.inputs };
        if self.has_current_settings(job) && saved.inputs.are_complete() {
            let json = serde_json::to_vec(&saved).map_err(|error| unusable(error.into()))?;
            job.cache.write(&file, &json).map_err(unusable)?;
        }
        Ok(saved.capture)
    }

    /// The call that was last captured with these settings, for the mirror in a folder. This needs no lock, and does
    /// not ask whether the dependencies have changed since.
    pub fn last_call(&self, folder: &Path) -> Option<RustcCall> {
        Some(self.read_capture(&self.capture_file(folder))?.capture.call)
    }

    fn capture_file(&self, folder: &Path) -> PathBuf {
        folder.join(format!("capture-{}", Digest::of_value(&(&self.manifest, &self.arguments))))
    }

    fn read_capture(&self, file: &Path) -> Option<SavedCapture> {
        let saved: SavedCapture = serde_json::from_slice(&fs::read(file).ok()?).ok()?;
        (saved.key == self.key()).then_some(saved)
    }

    fn run_cargo(&self, mirror: &mut Mirror, job: &Job) -> Result<Capture, BuildError> {
        let scratch = job.cache.scratch()?;
        let captured = scratch.path().join("call");
        let mut command = cargo_command::for_mirror(folder_of(&self.manifest), &self.config, &self.rustc, mirror, job)?;
        mirror.request_those_in_scripts(&self.build_scripts, job.inputs);
        // A build script may look for a file and go on without it, so it is not left to fail first.
        mirror.sync(if self.build_scripts.is_empty() { Reach::Workspace } else { Reach::Repository }, job)?;
        mirror.fence_workspace(&self.workspace_root).map_err(|error| job.cache.unusable(error))?;
        command.args(["rustc", "--message-format=json", "--manifest-path"]).arg(mirror.path_of(&self.manifest));
        command.args(&self.arguments).args(["--", CAPTURE_FLAG]);
        let role =
            Role::Rustc { capture: captured.clone(), extra_flag: mirror.remapping_flag(), detour: mirror.detour(job) };
        let wrapper = role.assign(&mut command).map_err(Failure::new)?;
        // Not RUSTC_WORKSPACE_WRAPPER, which goes into the hashes of symbols, and these order the code.
        command.env("RUSTC_WRAPPER", wrapper).env("RUSTC", &self.rustc.path);
        let output = job.run_within(job.config.build_timeout() * TIMEOUTS_FOR_DEPENDENCIES, &mut command)?;

        let stdout = String::from_utf8_lossy(&output.stdout);
        let messages: Vec<Message> = stdout.lines().filter_map(|line| serde_json::from_str(line).ok()).collect();
        let call = fs::read(captured).ok().and_then(|json| serde_json::from_slice::<RustcCall>(&json).ok());
        let folder = mirror.path_of(&self.workspace_root);
        // The unit starts once its dependencies are checked, so one of them may still have failed.
        if let Some(failure) = first_error(&messages, &folder, mirror) {
            return Err(failure.into());
        }
        let Some(mut call) = call else {
            let package = mirror.path_of(folder_of(&self.manifest));
            mirror.request_those_in_message(&String::from_utf8_lossy(&output.stderr), &package);
            return Err(cargos_error(&output, mirror).into());
        };
        // What is inherited need not be kept, and may be secret.
        call.variables.retain(|(name, value)| env::var(name).ok().as_ref() != Some(value));
        let mut capture = Capture { call, has_proc_macros: false, products: Vec::new() };
        capture.note_dependencies(&messages, mirror, job);
        Ok(capture)
    }
}

impl Capture {
    fn note_dependencies(&mut self, messages: &[Message], mirror: &mut Mirror, job: &Job) {
        let mut local_packages = HashMap::new();
        for message in messages {
            match message {
                Message::CompilerArtifact(artifact) => {
                    self.has_proc_macros |= artifact.target.is_proc_macro();
                    for file in &artifact.filenames {
                        self.products.push((file.into(), Stamp::of(file.as_std_path())));
                    }
                    if !artifact.package_id.repr.contains("path+file:") {
                        continue;
                    }
                    let package = folder_of(artifact.manifest_path.as_std_path());
                    local_packages.insert(&artifact.package_id, package);
                    match artifact.filenames.iter().find_map(|file| dependency_list(file.as_std_path())) {
                        Some(list) => mirror.record_list(&list, &self.call.folder, job),
                        None => record_unlisted(Some(package), mirror, job),
                    }
                }
                Message::BuildScriptExecuted(script) => {
                    let package = local_packages.get(&script.package_id).copied();
                    self.note_build_script(script.out_dir.as_std_path(), package, mirror, job);
                }
                _ => {}
            }
        }
    }

    /// `package` is `None` for one from a registry or from git, whose files do not change.
    fn note_build_script(&mut self, out_dir: &Path, package: Option<&Path>, mirror: &mut Mirror, job: &Job) {
        let mut outputs = SCRIPT_OUTPUTS.iter().map(|name| folder_of(out_dir).join(name));
        let Some((printed, output)) = outputs.find_map(|output| Some((fs::read(&output).ok()?, output))) else {
            return record_unlisted(package, mirror, job);
        };
        let printed = String::from_utf8_lossy(&printed);
        self.products.push((output.clone(), Stamp::of(&output)));
        let mut is_specific = false;
        for name in directives(&printed, "rerun-if-env-changed=") {
            job.inputs.variable(name);
            is_specific = true;
        }
        let Some(package) = package else { return };
        for path in directives(&printed, "rerun-if-changed=") {
            mirror.request(&package.join(path));
            mirror.record_tree(&package.join(path), Ignored::Taken, job.inputs);
            is_specific = true;
        }
        // Cargo runs a script that names nothing again after a change to any file of its package that git does
        // not ignore. An ignored file counts here if the script's text names it.
        if !is_specific {
            mirror.record_tree(package, Ignored::LeftOut, job.inputs);
            mirror.record_requests_below(package, job.inputs);
        }
    }
}

/// For a package of which cargo has left no list of inputs where we look. Only cargo can then tell whether its work
/// still holds, so it is asked for every build. The likely inputs are recorded, so that a change to them starts one.
fn record_unlisted(package: Option<&Path>, mirror: &Mirror, job: &Job) {
    job.inputs.note_unlisted();
    if let Some(package) = package {
        mirror.record_all_sources(job.inputs);
        mirror.record_tree(package, Ignored::Taken, job.inputs);
    }
}

pub fn require_feature(workspace: &Workspace, feature: &str) -> Result<(), Unavailable> {
    if workspace.packages.iter().any(|package| feature_of(package, feature).is_some()) {
        return Ok(());
    }
    let message = format!(
        "irlens.toml names the feature `{feature}`, which no package in {} has; correct `cargo.features`",
        workspace.root.display()
    );
    Err(Unavailable::new("error in irlens.toml", message))
}

/// How `--features` spells a feature for a package, if it applies there.
pub fn feature_of<'a>(package: &Package, feature: &'a str) -> Option<&'a str> {
    match feature.split_once('/') {
        Some((owner, own)) if owner == package.name.as_str() => Some(own),
        Some((owner, _)) => {
            let mut names = package.dependencies.iter().map(|d| d.rename.as_ref().unwrap_or(&d.name));
            names.any(|name| name == owner).then_some(feature)
        }
        None => package.features.contains_key(feature).then_some(feature),
    }
}

/// The list of sources that rustc wrote beside a library or a build script.
fn dependency_list(product: &Path) -> Option<String> {
    let stem = product.file_stem()?.to_str()?;
    let list = if stem.starts_with("build-script-") {
        let mut files = folder_of(product).read_dir().ok()?.flatten().map(|entry| entry.path());
        files.find(|file| file.extension().is_some_and(|extension| extension == "d"))?
    } else {
        // A crate's own name may start with `lib`, where its file has no such prefix.
        let lists = [stem.strip_prefix("lib").unwrap_or(stem), stem].map(|name| format!("{name}.d"));
        lists.iter().map(|list| product.with_file_name(list)).find(|list| list.is_file())?
    };
    fs::read_to_string(list).ok()
}

fn directives<'a>(printed: &'a str, name: &'a str) -> impl Iterator<Item = &'a str> {
    printed.lines().filter_map(move |line| line.strip_prefix("cargo:")?.trim_start_matches(':').strip_prefix(name))
}

fn first_error(messages: &[Message], folder: &Path, mirror: &mut Mirror) -> Option<Failure> {
    messages.iter().find_map(|message| match message {
        Message::CompilerMessage(said) => failure_of(&said.message, folder, mirror),
        _ => None,
    })
}

pub fn cargos_error(output: &Output, mirror: &Mirror) -> Failure {
    Failure::new(mirror.with_original_paths(&Failure::from_output("cargo", output).message))
}
