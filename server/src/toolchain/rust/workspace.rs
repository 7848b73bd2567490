//! What `cargo metadata` says of a workspace, and which of its targets holds a file.
//!
//! With `--no-deps` cargo resolves nothing and writes no lock file, so this reads the user's tree.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{discover, modules, not_measured};
use crate::base::overlay::Overlay;
use crate::base::paths::{folder_of, in_real_folder, real_path};
use crate::toolchain::Job;
use crate::toolchain::cache::Record;
use crate::toolchain::error::{BuildError, Failure};
use crate::toolchain::inputs::{Input, Inputs, Watch};

#[derive(Serialize, Deserialize)]
pub struct Workspace {
    pub root: PathBuf,
    pub packages: Vec<Package>,
    /// The root, and those of the workspaces that path dependencies lead to.
    pub folders: Vec<PathBuf>,
    /// Of the packages in those folders.
    pub build_scripts: Vec<BuildScript>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct BuildScript {
    pub file: PathBuf,
    /// The folder that it runs in.
    pub package: PathBuf,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct CargoTarget {
    pub manifest: PathBuf,
    /// Such as `--lib` or `--bin=NAME`.
    pub selector: String,
}

#[derive(Serialize, Deserialize)]
pub struct Package {
    pub name: String,
    pub manifest_path: PathBuf,
    pub targets: Vec<Target>,
    pub features: BTreeMap<String, Vec<String>>,
    pub dependencies: Vec<Dependency>,
}

#[derive(Serialize, Deserialize)]
pub struct Target {
    name: String,
    kind: Vec<String>,
    src_path: PathBuf,
    #[serde(default, rename = "required-features")]
    pub required_features: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Dependency {
    pub name: String,
    pub rename: Option<String>,
    path: Option<PathBuf>,
}

#[derive(Deserialize)]
struct Metadata {
    workspace_root: PathBuf,
    packages: Vec<Package>,
}

/// In the order in which targets claim a file that several of them share.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    Library,
    Binary,
    Example,
    ProcMacro,
    BuildScript,
    Test,
}

impl Workspace {
    pub fn load(manifest: &Path, job: &Job) -> Result<Record<Workspace>, BuildError> {
        let folder = folder_of(manifest);
        let key = (manifest, implied_targets(folder));
        let manifests: Vec<_> = folder.ancestors().map(|folder| Input::File(folder.join("Cargo.toml"))).collect();
        job.cache.remember(&key, &manifests, job.overlay, |watch| {
            let mut inputs = Inputs::default();
            let own = metadata(manifest, folder, &mut inputs, watch, job)?;
            let mut folders = BTreeSet::from([own.workspace_root.clone()]);
            let mut build_scripts = own.build_scripts();
            let mut pending = own.path_dependencies();
            let mut seen: BTreeSet<PathBuf> = own.manifests().collect();
            while let Some(dependency) = pending.pop() {
                let manifest = dependency.join("Cargo.toml");
                if !seen.insert(manifest.clone()) {
                    continue;
                }
                watch.record(&mut inputs, Input::File(manifest.clone()));
                folders.insert(dependency);
                match metadata(&manifest, folder, &mut inputs, watch, job) {
                    Ok(other) => {
                        seen.extend(other.manifests());
                        build_scripts.extend(other.build_scripts());
                        pending.extend(other.path_dependencies());
                        folders.insert(other.workspace_root);
                    }
                    // If the build needs this package, it will say what is wrong with it.
                    Err(BuildError::Failed(_)) => {}
                    Err(error) => return Err(error),
                }
            }
            let folders = folders.into_iter().collect();
            let workspace = Workspace { root: own.workspace_root, packages: own.packages, folders, build_scripts };
            Ok(Record::new(workspace, inputs))
        })
    }

    /// The target that holds a file, and that target's root file.
    pub fn target_for(&self, source: &Path, job: &Job) -> Result<(PathBuf, CargoTarget), BuildError> {
        let mut targets: Vec<(&Package, &Target)> = (self.packages.iter())
            .flat_map(|package| package.targets.iter().map(move |target| (package, target)))
            .collect();
        targets.sort_by_key(|(package, target)| {
            let folder = folder_of(&package.manifest_path);
            let depth = source.starts_with(folder).then(|| folder.components().count());
            (target.src_path != source, std::cmp::Reverse(depth), target.kind())
        });
        let holds = |target: &Target| modules::files_of(&target.root(), job.overlay).any(|file| file == source);
        let Some((package, target)) = targets.into_iter().find(|(_, target)| holds(target)) else {
            let why = "is in no cargo target: no `mod` declaration leads to it";
            return Err(not_measured("in no cargo target", source, why));
        };
        let (reason, why) = match target.kind() {
            Kind::ProcMacro => ("proc macro", "is part of a proc macro, which runs in the compiler"),
            Kind::BuildScript => ("build script", "is part of a build script, which runs on the host"),
            Kind::Test => ("test or bench", "is part of a test or a benchmark, which a build leaves out"),
            Kind::Library | Kind::Binary | Kind::Example => {
                let manifest = package.manifest_path.clone();
                return Ok((target.root(), CargoTarget { manifest, selector: target.selector() }));
            }
        };
        Err(not_measured(reason, source, why))
    }

    /// The target to run for a source file or for `manifest` itself, which is the nearest one above it.
    pub fn program_for(
        &self,
        source: &Path,
        manifest: &Path,
        calls_export: bool,
        job: &Job,
    ) -> Result<(PathBuf, CargoTarget), BuildError> {
        if source != manifest {
            let own = self.target_for(source, job)?;
            if calls_export || own.1.selector != "--lib" {
                return Ok(own);
            }
        }
        let is_named = |package: &&Package| package.manifest_path == manifest;
        let is_virtual = !self.packages.iter().any(|package| is_named(&package));
        let packages = self.packages.iter().filter(|package| is_virtual || is_named(package));
        let all = packages.flat_map(|package| package.targets.iter().map(move |target| (package, target)));
        let of_kind = |kind| all.clone().filter(move |(_, target)| target.kind() == kind).collect::<Vec<_>>();
        let libraries = Some(of_kind(Kind::Library)).filter(|found| calls_export && !found.is_empty());
        let why = match &libraries.unwrap_or_else(|| of_kind(Kind::Binary))[..] {
            [(package, only)] => {
                let manifest = package.manifest_path.clone();
                return Ok((only.root(), CargoTarget { manifest, selector: only.selector() }));
            }
            [] => "has no binary; `irlens run --invoke` calls a `#[no_mangle]` function of a library".to_owned(),
            several => {
                let roots: Vec<String> =
                    several.iter().map(|(_, target)| target.root().display().to_string()).collect();
                format!("has several targets to run; name one of {}", roots.join(", "))
            }
        };
        Err(not_measured("nothing to run", manifest, &why))
    }
}

impl Target {
    pub fn selector(&self) -> String {
        match self.kind() {
            Kind::Library => "--lib".to_owned(),
            _ => format!("--{}={}", self.kind.concat(), self.name),
        }
    }

    pub fn is_proc_macro(&self) -> bool {
        self.kind() == Kind::ProcMacro
    }

    fn root(&self) -> PathBuf {
        in_real_folder(&self.src_path)
    }

    fn kind(&self) -> Kind {
        match self.kind.first().map(String::as_str) {
            Some("bin") => Kind::Binary,
            Some("example") => Kind::Example,
            Some("proc-macro") => Kind::ProcMacro,
            Some("custom-build") => Kind::BuildScript,
            Some("test" | "bench") => Kind::Test,
            _ => Kind::Library,
        }
    }
}

impl Metadata {
    fn manifests(&self) -> impl Iterator<Item = PathBuf> {
        let members = self.packages.iter().map(|package| package.manifest_path.clone());
        members.chain([self.workspace_root.join("Cargo.toml")])
    }

    fn build_scripts(&self) -> Vec<BuildScript> {
        let mut scripts = Vec::new();
        for package in &self.packages {
            for target in package.targets.iter().filter(|target| target.kind() == Kind::BuildScript) {
                let package = folder_of(&package.manifest_path).to_owned();
                scripts.push(BuildScript { file: target.src_path.clone(), package });
            }
        }
        scripts
    }

    /// Patches are among them, though cargo does not list those.
    fn path_dependencies(&self) -> Vec<PathBuf> {
        let text = Overlay::default().text(&self.workspace_root.join("Cargo.toml"));
        let manifest: toml::Table = text.parse().unwrap_or_default();
        let registries = manifest.get("patch").and_then(toml::Value::as_table).into_iter().flatten();
        let patches = registries.filter_map(|(_, patches)| patches.as_table()).flatten();
        let patched = patches.filter_map(|(_, patch)| Some(self.workspace_root.join(patch.get("path")?.as_str()?)));
        let dependencies = self.packages.iter().flat_map(|package| &package.dependencies);
        let declared = dependencies.filter_map(|dependency| dependency.path.clone());
        // In the mirror cargo goes by the path as declared, and no link outside the workspace is mirrored.
        let outside = declared.clone().filter(|folder| !folder.starts_with(&self.workspace_root));
        outside.chain(declared.chain(patched).map(|folder| real_path(&folder))).collect()
    }
}

fn metadata(
    manifest: &Path,
    folder: &Path,
    inputs: &mut Inputs,
    watch: &Watch,
    job: &Job,
) -> Result<Metadata, BuildError> {
    let scratch = job.cache.scratch()?;
    let mut command = discover::cargo(folder)?;
    command.args(["metadata", "--no-deps", "--format-version=1", "--offline", "--manifest-path"]).arg(manifest);
    command.env("CARGO_TARGET_DIR", scratch.path()).env("CARGO_BUILD_BUILD_DIR", scratch.path());
    let output = job.run(&mut command)?;
    if !output.status.success() {
        return Err(Failure { file: Some(manifest.to_owned()), ..Failure::from_output("cargo", &output) }.into());
    }
    let metadata: Metadata = serde_json::from_slice(&output.stdout)
        .map_err(|error| Failure::new(format!("cannot read cargo's metadata: {error}")))?;
    let above = folder_of(manifest).ancestors().map(|folder| folder.join("Cargo.toml"));
    for file in metadata.manifests().chain(above) {
        watch.record(inputs, Input::File(file));
    }
    // These two change how a package is built by being there.
    for package in &metadata.packages {
        for name in ["build.rs", "src/lib.rs"] {
            watch.record(inputs, Input::Presence(package.manifest_path.with_file_name(name)));
        }
    }
    Ok(metadata)
}

/// The files that make targets by their names alone, without a word in the manifest.
fn implied_targets(package: &Path) -> Vec<PathBuf> {
    let mut files = ["build.rs", "src/lib.rs", "src/main.rs"].map(|name| package.join(name)).to_vec();
    for folder in ["src/bin", "examples", "tests", "benches"] {
        let entries = package.join(folder).read_dir().into_iter().flatten().flatten();
        files.extend(entries.flat_map(|entry| [entry.path().join("main.rs"), entry.path()]));
    }
    files.retain(|file| file.extension().is_some_and(|extension| extension == "rs") && file.is_file());
    files.sort();
    files
}
