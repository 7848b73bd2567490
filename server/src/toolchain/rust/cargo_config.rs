//! Cargo's configuration: the files that it is made of, and the few values that irlens must know before cargo runs.
//!
//! Only a nightly cargo can be asked for these, so the files are read by the rules of the Cargo Book.

use std::path::{Path, PathBuf};

use toml::{Table, Value};

use super::discover::home;
use crate::base::paths::{folder_of, real_path};
use crate::inputs::{Aspect, Recorder};
use crate::toolchain::{Job, Relocation};

pub struct CargoConfig {
    /// Those in the folder and above it, nearest first, without that of cargo's home, which applies everywhere.
    pub project_files: Vec<PathBuf>,
    /// The same, and those that they include.
    pub with_includes: Vec<PathBuf>,
    /// `build.target`.
    targets: Vec<String>,
    /// Whether the project's own files have a table such as `[target.wasm32-wasip1]`.
    has_wasm_table: bool,
    /// `build.rustc`: a path, or a name on PATH.
    pub rustc: Option<PathBuf>,
    /// `unstable.build-std`, which a stable cargo ignores.
    pub has_build_std: bool,
    pub patches: Vec<Patch>,
    /// `build.target-dir`, where the user's own builds go.
    pub target_folder: Option<PathBuf>,
}

/// An entry of `[patch]` that has a `path`.
#[derive(Debug, Clone)]
pub struct Patch {
    pub registry: String,
    pub name: String,
    pub folder: PathBuf,
}

struct File {
    path: PathBuf,
    table: Table,
}

impl CargoConfig {
    /// What applies to a cargo that runs in `folder`. `relocation` is set if that lies in a checkout.
    pub fn read(folder: &Path, relocation: Option<&Relocation>, job: &Job) -> CargoConfig {
        let cargo_home = home("CARGO_HOME", ".cargo");
        let real_home = cargo_home.as_deref().map(real_path);
        // In the order of their precedence, the highest first.
        let mut files = Vec::new();
        let mut project_files = Vec::new();
        for place in project_folders(folder, job) {
            if Some(real_path(&place)) != real_home {
                project_files.extend(read_folder(&place, &mut files, job.inputs));
            }
        }
        let with_includes = files.iter().map(|file| file.path.clone()).collect();
        let has_wasm_table = files.iter().any(File::has_wasm_table);
        if let Some(cargo_home) = cargo_home {
            read_folder(&cargo_home, &mut files, job.inputs);
        }
        CargoConfig {
            project_files,
            with_includes,
            targets: build_targets(&files, job.inputs),
            has_wasm_table,
            rustc: rustc(&files, job.inputs),
            has_build_std: job.inputs.variable("CARGO_UNSTABLE_BUILD_STD").is_some()
                || files.iter().any(|file| file.value("unstable", "build-std").is_some()),
            patches: patches(&files, relocation, job),
            target_folder: files
                .iter()
                .find_map(|file| Some(file.resolve(file.value("build", "target-dir")?.as_str()?))),
        }
    }

    /// The first WebAssembly target of `build.target`.
    pub fn wasm_target(&self) -> Option<&str> {
        self.targets.iter().map(String::as_str).find(|target| is_wasm(target))
    }

    /// What a plain `cargo build` makes, unless that is for the host. Of several, machine code comes first.
    pub fn own_target(&self) -> Option<&str> {
        self.targets.iter().find(|target| !is_wasm(target)).or(self.targets.first()).map(String::as_str)
    }

    pub fn names_wasm_target(&self) -> bool {
        self.has_wasm_table || self.wasm_target().is_some()
    }
}

impl File {
    fn has_wasm_table(&self) -> bool {
        let tables = self.table.get("target").and_then(Value::as_table);
        // A table may also be named by a condition, such as `cfg(target_arch = "wasm32")`.
        let is_for_wasm = |name: &String| {
            let is_condition = (name.contains("\"wasm") || name.contains("\"wasi")) && !name.contains("not(");
            is_condition || is_wasm(name)
        };
        tables.is_some_and(|tables| tables.keys().any(is_for_wasm))
    }

    fn value(&self, table: &str, key: &str) -> Option<&Value> {
        self.table.get(table)?.get(key)
    }

    /// A path among the values starts above the file's own folder.
    fn resolve(&self, path: &str) -> PathBuf {
        folder_of(folder_of(&self.path)).join(path)
    }
}

/// The `.cargo` folders at and above a folder, nearest first.
fn project_folders(folder: &Path, job: &Job) -> Vec<PathBuf> {
    // What lies above the cache is not a checkout's. If it applies to the project, the checkout has it again.
    let cache = job.cache.root();
    let is_checkout = folder.starts_with(cache);
    let own = folder.ancestors().filter(|above| !is_checkout || above.starts_with(cache));
    own.map(|above| above.join(".cargo")).collect()
}

/// Of the two names that the file may have, cargo reads only the first that is there. Returns that file.
fn read_folder(folder: &Path, files: &mut Vec<File>, recorder: &Recorder) -> Option<PathBuf> {
    let paths = [folder.join("config"), folder.join("config.toml")];
    paths.into_iter().find(|path| read_with_includes(path, files, recorder))
}

/// False if there is no such file. Cargo reports what is wrong with one that is there.
fn read_with_includes(path: &Path, files: &mut Vec<File>, recorder: &Recorder) -> bool {
    let Ok(content) = recorder.content(path) else { return false };
    // Files may include each other in a circle.
    let real = real_path(path);
    if files.iter().any(|file| real_path(&file.path) == real) {
        return true;
    }
    let table: Table = String::from_utf8_lossy(&content).parse().unwrap_or_default();
    let includes = table.get("include").map(items).unwrap_or_default().to_vec();
    files.push(File { path: path.to_owned(), table });
    // A file overrides those that it includes, and of those the later ones override the earlier.
    for include in includes.iter().rev() {
        if let Some(name) = include.get("path").unwrap_or(include).as_str() {
            read_with_includes(&folder_of(path).join(name), files, recorder);
        }
    }
    true
}

fn build_targets(files: &[File], recorder: &Recorder) -> Vec<String> {
    if let Some(target) = recorder.variable("CARGO_BUILD_TARGET") {
        return Vec::from_iter(target.into_string().ok().filter(|target| !target.is_empty()));
    }
    let mut targets = Vec::new();
    for file in files {
        let Some(value) = file.value("build", "target") else { continue };
        for name in items(value).iter().filter_map(Value::as_str) {
            if name.ends_with(".json") {
                let specification = file.resolve(name);
                recorder.observe(&specification, Aspect::Content);
                targets.push(specification.display().to_string());
            } else {
                targets.push(name.to_owned());
            }
        }
        // Arrays add up, while a string overrides all that follows.
        if !value.is_array() {
            break;
        }
    }
    targets
}

/// `target` is a triple, or the path of a specification.
pub fn is_wasm(target: &str) -> bool {
    target.rsplit(['/', '\\']).next().is_some_and(|name| name.starts_with("wasm"))
}

fn rustc(files: &[File], recorder: &Recorder) -> Option<PathBuf> {
    if let Some(program) = recorder.variable("RUSTC").or_else(|| recorder.variable("CARGO_BUILD_RUSTC")) {
        return Some(program.into());
    }
    for file in files {
        if let Some(program) = file.value("build", "rustc").and_then(Value::as_str) {
            return Some(if program.contains(['/', '\\']) { file.resolve(program) } else { program.into() });
        }
    }
    None
}

fn patches(files: &[File], relocation: Option<&Relocation>, job: &Job) -> Vec<Patch> {
    let mut patches: Vec<Patch> = Vec::new();
    for file in files {
        for (registry, entries) in file.table.get("patch").and_then(Value::as_table).into_iter().flatten() {
            for (name, entry) in entries.as_table().into_iter().flatten() {
                let Some(path) = entry.get("path").and_then(Value::as_str) else { continue };
                if patches.iter().any(|patch| patch.registry == *registry && patch.name == *name) {
                    continue;
                }
                let mut folder = job.inputs.real_path(&file.resolve(path));
                // A path into the working tree stands for the revision's version of that package.
                if let Some(relocation) = relocation
                    && !folder.starts_with(job.cache.root())
                {
                    folder = job.inputs.real_path(&relocation.to_copy(&folder));
                }
                patches.push(Patch { registry: registry.clone(), name: name.clone(), folder });
            }
        }
    }
    patches
}

/// A value that is no array counts as an array of one.
fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}
