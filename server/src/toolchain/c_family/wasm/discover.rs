//! Finding a clang that can target WebAssembly, and asking it where its headers are.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::named_target;
use crate::inputs::Aspect;
use crate::toolchain::c_family::compiler::{Compiler, Family, INCLUDE_VARIABLES, missing_folders, searched_folders};
use crate::toolchain::c_family::discover::{identify, installed_programs, newest};
use crate::toolchain::c_family::{Language, flags};
use crate::toolchain::cache::Record;
use crate::toolchain::error::{BuildError, Failure, Unavailable};
use crate::toolchain::install::{self, Package};
use crate::toolchain::{Job, programs};

/// That of a WASI SDK, else the newest one installed.
pub fn best_program(job: &Job) -> Result<PathBuf, BuildError> {
    let sdks = env::var_os("WASI_SDK_PATH").map(PathBuf::from).into_iter().chain(["/opt/wasi-sdk".into()]);
    let in_sdks = sdks.filter_map(|sdk| programs::find(&sdk.join("bin/clang"), job.inputs));
    for programs in [in_sdks.take(1).collect(), installed_programs(job.inputs)] {
        if let Some(program) = newest(programs, |identity| identity.targets_wasm, job)? {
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
    pub(super) fn probe_for_wasm(program: &Path, language: Language, job: &Job) -> Result<Compiler, BuildError> {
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
            flags.extend(flags::sysroot(job.config));
            let system_folders = system_folders(program, flags, language, job)?;
            let marker = marker(language);
            let wasi_headers = system_folders.iter().find(|folder| job.inputs.kind(&folder.join(marker)).is_file());
            Ok::<_, BuildError>(Compiler {
                path: program.to_owned(),
                subcommand: Vec::new(),
                family: Family::Clang,
                version: version.clone(),
                target: target.to_owned(),
                wasi_headers: wasi_headers.cloned(),
                system_folders,
                stamp: job.inputs.stamp(program),
                surroundings: None,
            })
        };
        if let Some(target) = named_target(job) {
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
    pub(super) fn host_folders(&self, language: Language, job: &Job) -> Result<Vec<PathBuf>, BuildError> {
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
        let folders = searched_folders(&text);
        // Installing or removing a library changes the answer.
        for folder in folders.iter().map(PathBuf::as_path).chain(missing_folders(&text)) {
            for header in ["wasi/api.h", "vector", "c++/v1/vector"] {
                job.inputs.observe(&folder.join(header), Aspect::Presence);
            }
        }
        Ok(Record::new(folders))
    })?;
    Ok(record.value)
}
