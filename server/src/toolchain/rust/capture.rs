//! Letting cargo build a unit's dependencies, and learning the rustc command for the unit itself.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::Output;
use std::{env, fs};

use serde::{Deserialize, Serialize};

use super::diagnostic::Diagnostic;
use super::mirror::{Mirror, Reach};
use super::workspace::{BuildScript, CargoTarget, Package, Target, Workspace};
use super::wrapper::{CAPTURE_FLAG, Role, RustcCall};
use super::{Plan, Product, cargo_command, discover, not_measured};
use crate::base::overlay::Overlay;
use crate::base::paths::folder_of;
use crate::toolchain::error::{BuildError, Failure, Unavailable};
use crate::toolchain::inputs::{Digest, Input, Inputs, Stamp, Watch, files_below};
use crate::toolchain::{Job, process};

/// All that decides what cargo asks of rustc.
#[derive(Debug)]
pub struct CargoBuild {
    /// The manifests, the lock file and cargo's configuration.
    pub settings: Inputs,
    package: String,
    manifest: PathBuf,
    workspace_root: PathBuf,
    build_scripts: Vec<BuildScript>,
    arguments: Vec<String>,
    rustc: discover::Rustc,
    variables: Vec<(String, String)>,
}

#[derive(Serialize, Deserialize)]
pub struct Capture {
    pub call: RustcCall,
    /// What the local dependencies and the build scripts read.
    pub inputs: Inputs,
    pub has_proc_macros: bool,
    /// What the dependencies and the build scripts wrote. A cargo run for another unit may replace it.
    products: Vec<(PathBuf, Option<Stamp>)>,
}

/// A line of cargo's JSON output.
#[derive(Deserialize)]
#[serde(tag = "reason", rename_all = "kebab-case")]
enum Event {
    CompilerArtifact { package_id: String, manifest_path: PathBuf, target: Target, filenames: Vec<PathBuf> },
    BuildScriptExecuted { package_id: String, out_dir: PathBuf },
    CompilerMessage { message: Diagnostic },
}

/// Cargo may have to fetch and compile many crates, each of which deserves a whole timeout.
const TIMEOUTS_FOR_DEPENDENCIES: u32 = 10;

impl CargoBuild {
    pub fn new(
        workspace: &Workspace,
        target: &CargoTarget,
        plan: &Plan,
        settings: &Inputs,
        job: &Job,
    ) -> Result<CargoBuild, BuildError> {
        let package = workspace.packages.iter().find(|package| package.manifest_path == target.manifest);
        let found = package
            .and_then(|package| Some((package, package.targets.iter().find(|t| t.selector() == target.selector)?)));
        let (package, found) =
            found.ok_or_else(|| not_measured("in no cargo target", plan.root, "is no longer a cargo target"))?;
        let config = &job.config.cargo;
        let mut features = found.required_features.clone();
        for feature in &config.features {
            if !workspace.packages.iter().any(|package| feature_of(package, feature).is_some()) {
                let message = format!(
                    "irlens.toml names the feature `{feature}`, which no package in {} has",
                    workspace.root.display()
                );
                return Err(Unavailable::new("error in irlens.toml", message).into());
            }
            features.extend(feature_of(package, feature).map(str::to_owned));
        }
        let mut arguments =
            vec![target.selector.clone(), format!("--target={}", plan.target), format!("--profile={}", config.profile)];
        arguments.extend(features.iter().map(|feature| format!("--features={feature}")));
        arguments.extend((!config.default_features).then(|| "--no-default-features".to_owned()));
        // The code of the dependencies runs too, and has its lines only if they are built with debug information.
        arguments
            .extend((plan.product == Product::Program).then(|| format!("--config=profile.{}.debug=1", config.profile)));
        Ok(CargoBuild {
            settings: settings.clone(),
            package: package.name.clone(),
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

    /// The last capture if it still holds, or else a new one.
    pub fn capture(&self, mirror: &mut Mirror, watch: &Watch, job: &Job) -> Result<Capture, BuildError> {
        let unusable = |error| job.cache.unusable(error);
        let file =
            mirror.folder().path.join(format!("capture-{}", Digest::of_value(&(&self.manifest, &self.arguments))));
        let key = Digest::of_value(&(&self.settings, &self.rustc, &self.variables));
        let saved = fs::read(&file).ok().and_then(|json| serde_json::from_slice::<(Digest, Capture)>(&json).ok());
        if let Some((saved_key, capture)) = saved
            && saved_key == key
            && capture.products.iter().all(|(path, stamp)| Stamp::of(path) == *stamp)
            && capture.inputs.are_current(job.overlay)
        {
            return Ok(capture);
        }
        let capture = self.run_cargo(mirror, watch, job);
        job.cache.measure(mirror.folder()).map_err(unusable)?;
        let capture = capture?;
        if self.settings.are_current(job.overlay) {
            let json = serde_json::to_vec(&(key, &capture)).map_err(|error| unusable(error.into()))?;
            job.cache.write(&file, &json).map_err(unusable)?;
        }
        Ok(capture)
    }

    fn run_cargo(&self, mirror: &mut Mirror, watch: &Watch, job: &Job) -> Result<Capture, BuildError> {
        let scratch = job.cache.scratch()?;
        let captured = scratch.path().join("call");
        let target_folder = &mirror.folder().path.join("target");
        let mut command = cargo_command::for_mirror(folder_of(&self.manifest), &self.rustc, mirror, job)?;
        for script in &self.build_scripts {
            mirror.request_those_in_script(&job.overlay.text(&script.file), &mirror.path_of(&script.package));
        }
        // A build script may look for a file and go on without it, so it is not left to fail first.
        mirror.sync(if self.build_scripts.is_empty() { Reach::Workspace } else { Reach::Repository }, job)?;
        mirror.fence_workspace(&self.workspace_root).map_err(|error| job.cache.unusable(error))?;
        command.args(["rustc", "--message-format=json", "--manifest-path"]).arg(mirror.path_of(&self.manifest));
        command.args(&self.arguments).args(["--", CAPTURE_FLAG]);
        command.env("CARGO_TARGET_DIR", target_folder).env("CARGO_BUILD_BUILD_DIR", target_folder);
        let role =
            Role::Rustc { capture: captured.clone(), extra_flag: mirror.remapping_flag(), detour: mirror.detour(job) };
        let wrapper = role.assign(&mut command).map_err(Failure::new)?;
        // Not RUSTC_WORKSPACE_WRAPPER, which goes into the hashes of symbols, and these order the code.
        command.env("RUSTC_WRAPPER", wrapper).env("RUSTC", &self.rustc.path);
        let output = process::run(&mut command, job.config.build_timeout() * TIMEOUTS_FOR_DEPENDENCIES, job.cancel)?;

        let stdout = String::from_utf8_lossy(&output.stdout);
        let events: Vec<Event> = stdout.lines().filter_map(|line| serde_json::from_str(line).ok()).collect();
        let call = fs::read(captured).ok().and_then(|json| serde_json::from_slice::<RustcCall>(&json).ok());
        let folder = mirror.path_of(&self.workspace_root);
        // The unit starts once its dependencies are checked, so one of them may still have failed.
        if let Some(failure) = first_error(&events, &folder, mirror) {
            return Err(failure.into());
        }
        let Some(mut call) = call else {
            let package = mirror.path_of(folder_of(&self.manifest));
            mirror.request_those_in_message(&String::from_utf8_lossy(&output.stderr), &package);
            return Err(cargos_error(&output, mirror).into());
        };
        // What is inherited need not be kept, and may be secret.
        call.variables.retain(|(name, value)| env::var(name).ok().as_ref() != Some(value));
        let mut capture = Capture { call, inputs: Inputs::default(), has_proc_macros: false, products: Vec::new() };
        capture.note_dependencies(&events, mirror, watch, job);
        Ok(capture)
    }
}

impl Capture {
    fn note_dependencies(&mut self, events: &[Event], mirror: &mut Mirror, watch: &Watch, job: &Job) {
        let mut local_packages = HashMap::new();
        for event in events {
            match event {
                Event::CompilerArtifact { package_id, manifest_path, target, filenames } => {
                    self.has_proc_macros |= target.is_proc_macro();
                    self.products.extend(filenames.iter().map(|file| (file.clone(), Stamp::of(file))));
                    if !package_id.contains("path+file:") {
                        continue;
                    }
                    let package = folder_of(manifest_path);
                    local_packages.insert(package_id, package);
                    match filenames.iter().find_map(|file| dependency_list(file)) {
                        Some(list) => mirror.record_list(&mut self.inputs, &list, &self.call.folder, watch, job),
                        None => self.note_tree(package, mirror, watch, job),
                    }
                }
                Event::BuildScriptExecuted { package_id, out_dir } => {
                    let printed = out_dir.with_file_name("output");
                    self.products.push((printed.clone(), Stamp::of(&printed)));
                    let printed = Overlay::default().text(&printed);
                    let mut is_specific = false;
                    for name in directives(&printed, "rerun-if-env-changed=") {
                        self.inputs.observe(Input::Variable(name.to_owned()), job.overlay);
                        is_specific = true;
                    }
                    let Some(package) = local_packages.get(package_id) else { continue };
                    for path in directives(&printed, "rerun-if-changed=") {
                        mirror.request(&package.join(path));
                        self.note_tree(&package.join(path), mirror, watch, job);
                        is_specific = true;
                    }
                    // A script that names nothing is run again after any change in its package.
                    if !is_specific {
                        self.note_tree(package, mirror, watch, job);
                    }
                }
                Event::CompilerMessage { .. } => {}
            }
        }
    }

    /// Notes a file in the mirror, or all that is below a folder there.
    fn note_tree(&mut self, path: &Path, mirror: &Mirror, watch: &Watch, job: &Job) {
        let original = mirror.original_of(path);
        if original.starts_with(&mirror.folder().path) {
            return;
        }
        if !original.is_dir() {
            return mirror.record(&mut self.inputs, path, watch);
        }
        for file in files_below(&original) {
            let copy = mirror.path_of(&file);
            if copy.exists() || mirror.has_requested(&original) {
                mirror.record(&mut self.inputs, &copy, watch);
            }
        }
        self.inputs.observe(Input::Listing(original), job.overlay);
    }
}

/// How `--features` spells a feature for a package, if it applies there.
fn feature_of<'a>(package: &Package, feature: &'a str) -> Option<&'a str> {
    match feature.split_once('/') {
        Some((owner, own)) if owner == package.name => Some(own),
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
        product.with_file_name(format!("{}.d", stem.strip_prefix("lib").unwrap_or(stem)))
    };
    fs::read_to_string(list).ok()
}

fn directives<'a>(printed: &'a str, name: &'a str) -> impl Iterator<Item = &'a str> {
    printed.lines().filter_map(move |line| line.strip_prefix("cargo:")?.trim_start_matches(':').strip_prefix(name))
}

fn first_error(events: &[Event], folder: &Path, mirror: &mut Mirror) -> Option<Failure> {
    events.iter().find_map(|event| match event {
        Event::CompilerMessage { message } => message.failure(folder, mirror),
        _ => None,
    })
}

fn cargos_error(output: &Output, mirror: &Mirror) -> Failure {
    Failure::new(mirror.with_original_paths(&Failure::from_output("cargo", output).message))
}
