//! The cargo, rustc and target that apply in a folder.

use std::convert::Infallible;
use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::inputs::{Aspect, Memo, Names, Recorder};
use crate::toolchain::cache::Record;
use crate::toolchain::error::{BuildError, Failure, Unavailable};
use crate::toolchain::{Job, install, programs};

/// What has been found for each folder.
#[derive(Default)]
pub struct Discovery {
    compilers: Memo<PathBuf, Rustc, BuildError>,
    default_targets: Memo<PathBuf, Option<String>, Infallible>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Rustc {
    /// The compiler itself rather than rustup's proxy, which would choose again in the mirror.
    pub path: PathBuf,
    pub version: String,
    pub sysroot: PathBuf,
    /// What `rustc -vV` prints, which tells apart two nightlies in the cache's keys.
    description: String,
}

pub const DEFAULT_TARGET: &str = "wasm32-unknown-unknown";
pub const WASI_TARGET: &str = "wasm32-wasip1";

/// A cargo command that obeys the `.cargo/config.toml` and `rust-toolchain.toml` of a folder.
pub fn cargo(folder: &Path, recorder: &Recorder) -> Result<Command, Unavailable> {
    Ok(command(&program("cargo", recorder).ok_or_else(|| missing("no cargo", "cargo"))?, folder))
}

pub fn has_rustc(recorder: &Recorder) -> bool {
    rustc_program(recorder).is_some()
}

impl Discovery {
    pub(in crate::toolchain) fn rustc(&self, folder: &Path, job: &Job) -> Result<Arc<Rustc>, BuildError> {
        job.memoized(&self.compilers, &folder.to_owned(), |job| Rustc::find(folder, job))
    }

    pub(in crate::toolchain) fn target(&self, folder: &Path, job: &Job) -> String {
        self.chosen_target(folder, job).unwrap_or_else(|| DEFAULT_TARGET.to_owned())
    }

    /// Only under WASI does a program have arguments and output.
    pub(super) fn program_target(&self, folder: &Path, rustc: &Rustc, job: &Job) -> String {
        self.chosen_target(folder, job).unwrap_or_else(|| {
            let has_wasi = rustc.library_for(WASI_TARGET, job.inputs).is_ok();
            if has_wasi { WASI_TARGET } else { DEFAULT_TARGET }.to_owned()
        })
    }

    /// That of `irlens.toml`, else cargo's default if it is a WebAssembly target.
    fn chosen_target(&self, folder: &Path, job: &Job) -> Option<String> {
        if let Some(target) = &job.config.cargo.target {
            return Some(target.clone());
        }
        let Ok(default) =
            self.default_targets.get(&folder.to_owned(), job.inputs, |recorder| Ok(cargos_target(folder, recorder)));
        Option::clone(&default).filter(|target| target.starts_with("wasm"))
    }
}

fn cargos_target(folder: &Path, recorder: &Recorder) -> Option<String> {
    if let Some(target) = recorder.variable("CARGO_BUILD_TARGET") {
        return target.into_string().ok();
    }
    cargo_config_files(folder).find_map(|file| {
        let config: toml::Table = recorder.saved_text(&file).parse().ok()?;
        Some(config.get("build")?.get("target")?.as_str()?.to_owned())
    })
}

/// Everywhere that rustup looks to choose a toolchain.
pub fn toolchain_files(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let files =
        folder.ancestors().flat_map(|folder| ["rust-toolchain", "rust-toolchain.toml"].map(|name| folder.join(name)));
    files.chain(home("RUSTUP_HOME", ".rustup").map(|home| home.join("settings.toml")))
}

/// Everywhere that cargo looks for its configuration, nearest first.
pub fn cargo_config_files(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let folders = folder.ancestors().map(|folder| folder.join(".cargo")).chain(home("CARGO_HOME", ".cargo"));
    folders.flat_map(|folder| ["config", "config.toml"].map(|name| folder.join(name)))
}

/// The environment variables that change what cargo asks of rustc.
pub fn cargo_variables() -> Vec<(String, String)> {
    const PREFIXES: &[&str] = &[
        "CARGO_BUILD_",
        "CARGO_ENCODED_",
        "CARGO_INCREMENTAL",
        "CARGO_PROFILE_",
        "CARGO_TARGET_WASM",
        "RUSTFLAGS",
        "RUSTC_BOOTSTRAP",
        "RUSTC_WORKSPACE_WRAPPER",
    ];
    let all = env::vars_os().filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)));
    let mut variables: Vec<_> =
        all.filter(|(name, _)| PREFIXES.iter().any(|prefix| name.starts_with(prefix))).collect();
    variables.sort();
    variables
}

impl Rustc {
    fn find(folder: &Path, job: &Job) -> Result<Rustc, BuildError> {
        let program = rustc_program(job.inputs).ok_or_else(|| missing("no rustc", "rustc"))?;
        let key = (&program, job.inputs.stamp(&program), folder, env::var_os("RUSTUP_TOOLCHAIN"));
        let record = job.cached(&key, &[], |job| {
            for file in toolchain_files(folder) {
                job.inputs.observe(&file, Aspect::Content);
            }
            let ask = |question| match job.run(command(&program, folder).arg(question))? {
                output if output.status.success() => Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned()),
                output => {
                    // The toolchain that a project asks for may be installed later.
                    if let Some(rustup) = home("RUSTUP_HOME", ".rustup") {
                        for toolchain in job.inputs.children(&rustup.join("toolchains"), Names::Visible).iter() {
                            job.inputs.observe(&toolchain.path.join("bin"), Aspect::Listing(Names::Visible));
                        }
                    }
                    Err(BuildError::from(Unavailable::new("no Rust toolchain", Failure::from_output("rustc", &output))))
                }
            };
            let sysroot = PathBuf::from(ask("--print=sysroot")?);
            let description = ask("-vV")?;
            let own = which::which(sysroot.join("bin/rustc")).ok().filter(|_| install::is_managed_by_rustup(&sysroot));
            let path = own.unwrap_or_else(|| program.clone());
            job.inputs.stamp(&path);
            let version = description.split(' ').nth(1).unwrap_or_default().to_owned();
            Ok(Record::new(Rustc { path, version, sysroot, description }))
        })?;
        Ok(record.value)
    }

    pub fn llvm_major_version(&self) -> Option<u32> {
        self.description.split_once("LLVM version: ")?.1.split('.').next()?.parse().ok()
    }

    /// The folder of the standard library for a target.
    pub fn library_for(&self, target: &str, recorder: &Recorder) -> Result<PathBuf, Unavailable> {
        let library = self.sysroot.join("lib/rustlib").join(target).join("lib");
        if !recorder.children(&library, Names::Visible).is_empty() {
            return Ok(library);
        }
        let install = install::command_for_target(target, &self.sysroot);
        let message = format!("rustc {} has no library for {target}. To install it: {install}", self.version);
        Err(Unavailable::new("no wasm32 target", message))
    }
}

fn command(program: &Path, folder: &Path) -> Command {
    let mut command = Command::new(program);
    // The folder of a file that was never saved may not exist yet.
    command.current_dir(folder.ancestors().find(|folder| folder.is_dir()).unwrap_or(folder));
    command.env("RUSTUP_AUTO_INSTALL", "0").env("CARGO_TERM_COLOR", "never").env("RUST_BACKTRACE", "0");
    command
}

fn rustc_program(recorder: &Recorder) -> Option<PathBuf> {
    match recorder.variable("RUSTC") {
        Some(chosen) => programs::find(chosen.as_ref(), recorder),
        None => program("rustc", recorder),
    }
}

/// An editor started from the desktop often lacks cargo's folder on its PATH.
fn program(name: &str, recorder: &Recorder) -> Option<PathBuf> {
    let on_path = programs::find(name.as_ref(), recorder);
    on_path.or_else(|| programs::find(&home("CARGO_HOME", ".cargo")?.join("bin").join(name), recorder))
}

pub fn home(variable: &str, default: &str) -> Option<PathBuf> {
    env::var_os(variable).map(PathBuf::from).or_else(|| Some(dirs::home_dir()?.join(default)))
}

fn missing(reason: &'static str, program: &str) -> Unavailable {
    Unavailable::new(reason, format!("{program} was not found. To install Rust: {}", install::command_for_rust()))
}
