//! The cargo, rustc and target that apply in a folder.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde::{Deserialize, Serialize};

use crate::base::overlay::Overlay;
use crate::toolchain::cache::Record;
use crate::toolchain::error::{BuildError, Failure, Unavailable};
use crate::toolchain::inputs::{Input, Inputs, Stamp};
use crate::toolchain::{Job, install};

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
pub fn cargo(folder: &Path) -> Result<Command, Unavailable> {
    Ok(command(&program("cargo").ok_or_else(|| missing("no cargo", "cargo"))?, folder))
}

pub fn has_rustc() -> bool {
    rustc_program().is_some()
}

pub fn target(folder: &Path, job: &Job) -> String {
    chosen_target(folder, job).unwrap_or_else(|| DEFAULT_TARGET.to_owned())
}

/// Only under WASI does a program have arguments and output.
pub fn program_target(folder: &Path, rustc: &Rustc, job: &Job) -> String {
    let installed = || if rustc.library_for(WASI_TARGET).is_ok() { WASI_TARGET } else { DEFAULT_TARGET }.to_owned();
    chosen_target(folder, job).unwrap_or_else(installed)
}

/// That of `irlens.toml`, else cargo's default if it is a WebAssembly target.
fn chosen_target(folder: &Path, job: &Job) -> Option<String> {
    let in_file = |file: PathBuf| {
        let config: toml::Table = Overlay::default().text(&file).parse().ok()?;
        Some(config.get("build")?.get("target")?.as_str()?.to_owned())
    };
    let cargos_default = || {
        let target = env::var("CARGO_BUILD_TARGET").ok();
        target.or_else(|| cargo_config_files(folder).find_map(in_file)).filter(|target| target.starts_with("wasm"))
    };
    job.config.cargo.target.clone().or_else(cargos_default)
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
    pub(in crate::toolchain) fn find(folder: &Path, job: &Job) -> Result<Rustc, BuildError> {
        let program = rustc_program().ok_or_else(|| missing("no rustc", "rustc"))?;
        let key = (&program, Stamp::of(&program), folder, env::var_os("RUSTUP_TOOLCHAIN"));
        let record = job.cache.remember(&key, &[], job.overlay, |_| {
            let mut inputs = Inputs::default();
            for file in toolchain_files(folder) {
                inputs.observe(Input::File(file), job.overlay);
            }
            let ask = |question| match job.run(command(&program, folder).arg(question))? {
                output if output.status.success() => Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned()),
                output => {
                    Err(BuildError::from(Unavailable::new("no Rust toolchain", Failure::from_output("rustc", &output))))
                }
            };
            let sysroot = PathBuf::from(ask("--print=sysroot")?);
            let description = ask("-vV")?;
            let own = which::which(sysroot.join("bin/rustc")).ok().filter(|_| install::is_managed_by_rustup(&sysroot));
            let path = own.unwrap_or_else(|| program.clone());
            inputs.observe(Input::File(path.clone()), job.overlay);
            let version = description.split(' ').nth(1).unwrap_or_default().to_owned();
            Ok(Record::new(Rustc { path, version, sysroot, description }, inputs))
        })?;
        Ok(record.value)
    }

    pub fn llvm_major_version(&self) -> Option<u32> {
        self.description.split_once("LLVM version: ")?.1.split('.').next()?.parse().ok()
    }

    /// The folder of the standard library for a target.
    pub fn library_for(&self, target: &str) -> Result<PathBuf, Unavailable> {
        let library = self.sysroot.join("lib/rustlib").join(target).join("lib");
        if library.read_dir().is_ok_and(|mut entries| entries.next().is_some()) {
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

fn rustc_program() -> Option<PathBuf> {
    env::var_os("RUSTC").map_or_else(|| program("rustc"), |chosen| which::which(chosen).ok())
}

/// An editor started from the desktop often lacks cargo's folder on its PATH.
fn program(name: &str) -> Option<PathBuf> {
    which::which(name).ok().or_else(|| which::which(home("CARGO_HOME", ".cargo")?.join("bin").join(name)).ok())
}

pub fn home(variable: &str, default: &str) -> Option<PathBuf> {
    env::var_os(variable).map(PathBuf::from).or_else(|| Some(dirs::home_dir()?.join(default)))
}

fn missing(reason: &'static str, program: &str) -> Unavailable {
    Unavailable::new(reason, format!("{program} was not found. To install Rust: {}", install::command_for_rust()))
}
