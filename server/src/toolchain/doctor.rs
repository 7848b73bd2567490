//! The facts behind `irlens doctor`.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::c_family::{self, Language};
use super::cache::{Cache, CacheSettings};
use super::error::{BuildError, Failure};
use super::install::{self, Package};
use super::{Job, Toolchains, rust};

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Finding {
    pub tool: String,
    #[serde(flatten)]
    pub status: Status,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(tag = "status", rename_all = "snake_case")]
pub enum Status {
    /// `detail` is the version of a program, the target of headers or the size of the cache.
    Found { path: PathBuf, detail: Option<String> },
    /// `install` is the command that mends it, if there is one.
    Missing { problem: String, install: Option<String> },
}

pub(super) fn examine(toolchains: &Toolchains, folder: &Path, job: &Job) -> Vec<Finding> {
    // An unusable cache must not hide the compilers, whose probes are kept in it.
    let cache = job.cache.scratch().map(|_| {
        let [used, bound] = [job.cache.used_bytes(), job.cache.max_bytes()].map(|b| b / 1_000_000);
        found(job.cache.root(), Some(format!("{used} of {bound} MB used")))
    });
    let temporary = tempfile::tempdir().ok().map(|folder| {
        let settings = CacheSettings { folder: folder.path().to_owned(), max_bytes: u64::MAX };
        (Cache::new(settings), folder)
    });
    let job = &Job { cache: temporary.as_ref().map_or(job.cache, |(cache, _)| cache), ..*job };
    let mut findings = examine_clang(&toolchains.clang, job);
    findings.push(finding("compile_commands.json", examine_database(&toolchains.clang, folder, job)));
    findings.extend(examine_rust(&toolchains.rust, folder, job));
    findings.push(finding("cache", cache.unwrap_or_else(|error| explained(error.into()))));
    findings
}

fn examine_clang(driver: &c_family::Driver, job: &Job) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (tool, language, package) in [
        ("WASI headers for C", Language::C, Package::WasiForC),
        ("WASI headers for C++", Language::Cpp, Package::WasiForCpp),
    ] {
        let compiler = driver.compiler(language, job);
        if findings.is_empty() {
            findings.push(finding(
                "clang",
                match &compiler {
                    Ok(clang) => found(&clang.path, Some(clang.version.clone())),
                    Err(BuildError::Unavailable(error)) if *error == c_family::none_found() => missing(
                        "needed to compile C and C++ to WebAssembly",
                        install::command_for(Package::Clang, None),
                    ),
                    Err(error) => explained(error.clone()),
                },
            ));
        }
        findings.push(finding(
            tool,
            match compiler {
                Ok(clang) => match &clang.wasi_headers {
                    Some(folder) => found(folder, Some(clang.target.clone())),
                    None => missing(
                        "this machine's own headers are used instead, so counts are approximate",
                        install::command_for(package, Some(&clang.version)),
                    ),
                },
                Err(_) => missing("install clang first", install::command_for(package, None)),
            },
        ));
    }
    findings
}

fn examine_database(driver: &c_family::Driver, folder: &Path, job: &Job) -> Status {
    match driver.database_path(&folder.join("any.c"), job) {
        Some(path) if job.inputs.kind(&path).is_file() => found(&path, None),
        Some(path) => Status::Missing {
            problem: format!("`clang.compile_commands` in irlens.toml names {}, which is not a file", path.display()),
            install: None,
        },
        None => Status::Missing {
            problem: "without one, C and C++ get only the flags in `clang.flags` of irlens.toml".to_owned(),
            install: c_family::command_that_writes_database(folder, job.inputs).map(str::to_owned),
        },
    }
}

fn examine_rust(driver: &rust::Driver, folder: &Path, job: &Job) -> Vec<Finding> {
    let absent = || missing("needed for Rust", install::command_for_rust());
    let cargo = match rust::cargo(folder, job.inputs) {
        Ok(mut command) => match job.run(command.arg("--version")) {
            Ok(output) if output.status.success() => {
                let text = String::from_utf8_lossy(&output.stdout);
                found(command.get_program().as_ref(), text.split(' ').nth(1).map(str::to_owned))
            }
            Ok(output) => explained(Failure::from_output("cargo", &output).into()),
            Err(error) => explained(error),
        },
        Err(_) => absent(),
    };
    let target = driver.discovery.wasm_target(folder, job);
    let (rustc, library) = match driver.discovery.rustc(folder, job) {
        Ok(rustc) => (
            found(&rustc.path, Some(rustc.version.clone())),
            match driver.discovery.library(folder, &rustc, &target, job) {
                Ok(library) => found(&library, None),
                Err(BuildError::Unavailable(error)) if error.reason == rust::NO_TARGET => missing(
                    "needed to compile Rust to WebAssembly",
                    install::command_for_target(&target, &rustc.sysroot),
                ),
                Err(error) => explained(error),
            },
        ),
        Err(error) => (
            if rust::has_rustc(job.inputs) { explained(error) } else { absent() },
            missing("install Rust first", install::command_for_target(&target, Path::new(""))),
        ),
    };
    vec![finding("cargo", cargo), finding("rustc", rustc), finding(&target, library)]
}

fn finding(tool: &str, status: Status) -> Finding {
    Finding { tool: tool.to_owned(), status }
}

fn found(path: &Path, detail: Option<String>) -> Status {
    Status::Found { path: path.to_owned(), detail }
}

fn missing(problem: &str, install: String) -> Status {
    Status::Missing { problem: problem.to_owned(), install: Some(install) }
}

fn explained(error: BuildError) -> Status {
    Status::Missing { problem: error.to_string(), install: None }
}
