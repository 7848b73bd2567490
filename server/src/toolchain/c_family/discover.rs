//! Finding a clang that can target WebAssembly, and asking it where its headers are.

use std::cmp::Reverse;
use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde::{Deserialize, Serialize};

use super::Language;
use crate::base::paths::real_path;
use crate::inputs::{Aspect, Names, Recorder, Stamp};
use crate::toolchain::cache::Record;
use crate::toolchain::error::{BuildError, Failure, Unavailable};
use crate::toolchain::install::{self, Package};
use crate::toolchain::{Job, programs};

/// A clang, as set up for one language.
#[derive(Debug, Clone)]
pub struct Compiler {
    pub path: PathBuf,
    pub version: String,
    pub target: String,
    pub system_folders: Vec<PathBuf>,
    pub wasi_headers: Option<PathBuf>,
    /// Tells apart two builds of one version in the cache's keys.
    pub stamp: Option<Stamp>,
}

#[derive(Serialize, Deserialize)]
struct Identity {
    version: Vec<u32>,
    targets_wasm: bool,
}

/// Variables through which clang finds headers.
const INCLUDE_VARIABLES: [&str; 3] = ["CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH"];

/// That of a WASI SDK, else the newest one installed.
pub fn best_program(job: &Job) -> Result<PathBuf, BuildError> {
    let sdks = env::var_os("WASI_SDK_PATH").map(PathBuf::from).into_iter().chain(["/opt/wasi-sdk".into()]);
    let in_sdks = sdks.filter_map(|sdk| programs::find(&sdk.join("bin/clang"), job.inputs));
    for programs in [in_sdks.take(1).collect(), installed_programs(job.inputs)] {
        let mut usable = Vec::new();
        for program in programs {
            match identify(&program, job) {
                Ok(identity) if identity.targets_wasm => usable.push((identity.version, program)),
                Ok(_) | Err(BuildError::Failed(_)) => {}
                Err(error) => return Err(error),
            }
        }
        if let Some((_, program)) = usable.into_iter().min_by_key(|(version, _)| Reverse(version.clone())) {
            return Ok(program);
        }
    }
    Err(none_found().into())
}

pub fn none_found() -> Unavailable {
    let install = install::command_for(Package::Clang, None);
    Unavailable::new("no clang", format!("no clang that can target wasm32 was found. To install one: {install}"))
}

impl Compiler {
    pub fn probe(program: &Path, language: Language, job: &Job) -> Result<Compiler, BuildError> {
        let refusal = |cause: &str| {
            Unavailable::new("no clang", format!("{} is not a clang that can target wasm32{cause}", program.display()))
        };
        let identity = match identify(program, job) {
            Ok(identity) if !identity.targets_wasm => return Err(refusal("").into()),
            Err(BuildError::Failed(failure)) => return Err(refusal(&format!(": {failure}")).into()),
            result => result?,
        };
        let version = identity.version.iter().map(u32::to_string).collect::<Vec<_>>().join(".");
        let with_target = |target: &str| {
            let mut flags = vec![format!("--target={target}")];
            flags.extend(super::flags::sysroot(job.config));
            let system_folders = system_folders(program, flags, language, job)?;
            let marker = marker(language);
            let wasi_headers = system_folders.iter().find(|folder| job.inputs.kind(&folder.join(marker)).is_file());
            Ok::<_, BuildError>(Compiler {
                path: program.to_owned(),
                version: version.clone(),
                target: target.to_owned(),
                wasi_headers: wasi_headers.cloned(),
                system_folders,
                stamp: job.inputs.stamp(program),
            })
        };
        if let Some(target) = &job.config.clang.target {
            return with_target(target);
        }
        // WASI's first version was renamed, and a sysroot may know only one of the names.
        let old = with_target("wasm32-wasi")?;
        if old.wasi_headers.is_some() {
            return Ok(old);
        }
        let new = with_target("wasm32-wasip1")?;
        Ok(if new.wasi_headers.is_some() { new } else { old })
    }

    /// Where this compiler finds headers when it compiles for the host.
    pub fn host_folders(&self, language: Language, job: &Job) -> Result<Vec<PathBuf>, BuildError> {
        let default_target = job.cached(&("clang's default target", &self.path, self.stamp), &[], |job| {
            let output = job.run(Command::new(&self.path).arg("-dumpmachine"))?;
            if !output.status.success() {
                return Err(Failure::from_output("clang", &output).into());
            }
            Ok(Record::new(String::from_utf8_lossy(&output.stdout).into_owned()))
        })?;
        // The WASI SDK's clang makes no code for the host, but it knows where the host keeps its headers.
        let mut flags = Vec::new();
        if default_target.value.starts_with("wasm") {
            flags = vec![format!("--target={}", host_target()), "--sysroot=/".to_owned()];
        }
        system_folders(&self.path, flags, language, job)
    }
}

fn host_target() -> String {
    let architecture = if env::consts::ARCH == "x86" { "i686" } else { env::consts::ARCH };
    match env::consts::OS {
        "linux" => format!("{architecture}-unknown-linux-gnu"),
        "macos" => format!("{architecture}-apple-darwin"),
        system => format!("{architecture}-unknown-{system}"),
    }
}

/// A header that shows a folder to hold WASI's C library, or libc++.
fn marker(language: Language) -> &'static str {
    match language {
        Language::C => "wasi/api.h",
        Language::Cpp => "__config_site",
    }
}

fn installed_programs(recorder: &Recorder) -> Vec<PathBuf> {
    // Homebrew keeps its LLVM off PATH, and Apple's clang has no WebAssembly.
    let homebrew = ["/opt/homebrew/opt/llvm/bin", "/usr/local/opt/llvm/bin"].map(PathBuf::from);
    let is_clang = |name: &str| {
        let name = name.trim_end_matches(env::consts::EXE_SUFFIX);
        name == "clang" || name.strip_prefix("clang-").is_some_and(|rest| rest.parse::<f32>().is_ok())
    };
    let mut found = Vec::new();
    for folder in programs::folders_on_path().into_iter().chain(homebrew) {
        for child in recorder.children(&folder, Names::Clangs).iter() {
            if child.path.file_name().and_then(|name| name.to_str()).is_some_and(is_clang) {
                found.extend(programs::find(&child.path, recorder));
            }
        }
    }
    found
}

fn identify(program: &Path, job: &Job) -> Result<Identity, BuildError> {
    let key = ("clang identity", real_path(program), program.file_name(), job.inputs.stamp(program));
    let record = job.cached(&key, &[], |job| {
        let ask = |question| match job.run(Command::new(program).arg(question))? {
            output if output.status.success() => Ok(String::from_utf8_lossy(&output.stdout).into_owned()),
            output => Err(BuildError::from(Failure::from_output("it", &output))),
        };
        let identity = Identity {
            version: ask("-dumpversion")?.trim().split('.').map_while(|n| n.parse().ok()).collect(),
            targets_wasm: ask("-print-targets")?.contains("wasm32"),
        };
        Ok(Record::new(identity))
    })?;
    Ok(record.value)
}

/// `arguments` choose the target.
fn system_folders(
    program: &Path,
    mut arguments: Vec<String>,
    language: Language,
    job: &Job,
) -> Result<Vec<PathBuf>, BuildError> {
    arguments.extend(["-E", "-v", "-x", language.name(), "-"].map(String::from));
    let variables = INCLUDE_VARIABLES.map(env::var_os);
    let key = (program, job.inputs.stamp(program), &arguments, variables);
    let record = job.cached(&key, &[], |job| {
        let output = job.run(Command::new(program).args(&arguments))?;
        if !output.status.success() {
            return Err(Failure::from_output("clang", &output).into());
        }
        let text = String::from_utf8_lossy(&output.stderr);
        let listed = text.lines().skip_while(|line| !line.starts_with("#include <...>")).skip(1);
        let folders: Vec<PathBuf> = listed
            .map_while(|line| line.strip_prefix(' '))
            .filter(|line| !line.ends_with("(framework directory)"))
            .map(PathBuf::from)
            .collect();
        // Installing or removing a library changes the answer.
        let ignored = text.lines().filter_map(|line| line.strip_prefix("ignoring nonexistent directory "));
        let ignored = ignored.map(|quoted| Path::new(quoted.trim_matches('"')));
        for folder in folders.iter().map(PathBuf::as_path).chain(ignored) {
            for header in ["wasi/api.h", "vector", "c++/v1/vector"] {
                job.inputs.observe(&folder.join(header), Aspect::Presence);
            }
        }
        Ok(Record::new(folders))
    })?;
    Ok(record.value)
}
