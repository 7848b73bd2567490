//! The cargo, rustc and target that apply in a folder.

use std::convert::Infallible;
use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::cargo_config::{CargoConfig, is_wasm};
use crate::base::paths::folder_of;
use crate::config::Target;
use crate::inputs::{Aspect, FileKind, Memo, Names, Recorder, Stamp};
use crate::toolchain::cache::Record;
use crate::toolchain::error::{BuildError, Failure, Unavailable};
use crate::toolchain::{Job, Relocation, install, programs};

/// What has been found for each folder.
#[derive(Default)]
pub struct Discovery {
    compilers: Memo<PathBuf, Rustc, BuildError>,
    configs: Memo<PathBuf, CargoConfig, Infallible>,
    /// Set while the folders are those of a checkout.
    relocation: Option<Relocation>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Rustc {
    /// The program that the user has named, or else the compiler itself rather than rustup's proxy.
    pub path: PathBuf,
    pub version: String,
    pub sysroot: PathBuf,
    /// What `rustc -vV` prints, which tells apart two nightlies in the cache's keys.
    description: String,
    /// Tells apart two versions of a script that stands in for rustc.
    stamp: Option<Stamp>,
    /// Rustup's name for what it chose in the user's folder.
    toolchain: Option<String>,
}

/// A target as rustc names it.
#[derive(Debug)]
pub struct Triple {
    pub name: String,
    /// False for the host where nothing names it. Cargo builds otherwise with `--target`, even the host's own:
    /// the hashes of symbols differ, and build scripts get no `RUSTFLAGS`.
    is_explicit: bool,
}

pub const DEFAULT_TARGET: &str = "wasm32-unknown-unknown";
pub const WASI_TARGET: &str = "wasm32-wasip1";
pub const NO_TARGET: &str = "no wasm32 target";

/// A cargo command that obeys the `.cargo/config.toml` and `rust-toolchain.toml` of a folder.
pub fn cargo(folder: &Path, recorder: &Recorder) -> Result<Command, Unavailable> {
    Ok(command(&program("cargo", recorder).ok_or_else(|| missing("no cargo", "cargo"))?, folder))
}

pub fn has_rustc(recorder: &Recorder) -> bool {
    recorder.variable("RUSTC").is_some() || program("rustc", recorder).is_some()
}

impl Discovery {
    pub fn new(relocation: Option<Relocation>) -> Discovery {
        Discovery { relocation, ..Discovery::default() }
    }

    pub(super) fn config(&self, folder: &Path, job: &Job) -> Arc<CargoConfig> {
        let read = |inputs: &Recorder| Ok(CargoConfig::read(folder, self.relocation.as_ref(), &Job { inputs, ..*job }));
        let Ok(config) = self.configs.get(&folder.to_owned(), job.inputs, read);
        config
    }

    pub(in crate::toolchain) fn rustc(&self, folder: &Path, job: &Job) -> Result<Arc<Rustc>, BuildError> {
        job.memoized(&self.compilers, &folder.to_owned(), |job| {
            Rustc::find(self.config(folder, job).rustc.as_deref(), &self.toolchain_folder(folder, job), job)
        })
    }

    /// The folder of the standard library that a build in `folder` needs.
    pub(in crate::toolchain) fn library(
        &self,
        folder: &Path,
        rustc: &Rustc,
        target: &str,
        job: &Job,
    ) -> Result<PathBuf, BuildError> {
        let has_manifest = |above: &Path| job.inputs.kind(&above.join("Cargo.toml")) == FileKind::File;
        let builds_library = self.config(folder, job).has_build_std
            && rustc.allows_unstable_features(job.inputs)
            && folder.ancestors().any(has_manifest);
        if builds_library {
            return Ok(rustc.library_source(job.inputs)?);
        }
        let library = rustc.library_for(target, job.inputs);
        // Advice to install a misspelt target would lead nowhere.
        if library.is_err() && matches!(job.target, Target::Triple(_)) {
            rustc.check_target(target, job)?;
        }
        Ok(library?)
    }

    pub(in crate::toolchain) fn target(&self, folder: &Path, rustc: &Rustc, job: &Job) -> Triple {
        match job.target {
            Target::Wasm => Triple::explicit(&self.wasm_target(folder, job)),
            Target::Triple(name) => Triple::explicit(name),
            Target::Native => match self.config(folder, job).own_target() {
                Some("host-tuple") => Triple::explicit(rustc.host()),
                Some(name) => Triple::explicit(name),
                None => Triple { name: rustc.host().to_owned(), is_explicit: false },
            },
        }
    }

    pub(in crate::toolchain) fn wasm_target(&self, folder: &Path, job: &Job) -> String {
        self.chosen_target(folder, job).unwrap_or_else(|| DEFAULT_TARGET.to_owned())
    }

    /// Only under WASI does a program have arguments and output.
    pub(super) fn program_target(&self, folder: &Path, rustc: &Rustc, job: &Job) -> Triple {
        match self.chosen_target(folder, job) {
            Some(name) => Triple::explicit(&name),
            None if rustc.library_for(WASI_TARGET, job.inputs).is_ok() => Triple::explicit(WASI_TARGET),
            None => Triple::explicit(DEFAULT_TARGET),
        }
    }

    /// That of `irlens.toml`, else cargo's default if it is a WebAssembly target.
    fn chosen_target(&self, folder: &Path, job: &Job) -> Option<String> {
        job.config.cargo.target.clone().or_else(|| self.config(folder, job).wasm_target().map(str::to_owned))
    }

    /// Where to ask for the toolchain. `rustup override` is tied to the user's own folder, so that folder chooses
    /// for a checkout too, unless the revision asks for another toolchain than the working tree does.
    fn toolchain_folder(&self, folder: &Path, job: &Job) -> PathBuf {
        let Some(relocation) = &self.relocation else { return folder.to_owned() };
        for file in toolchain_files(folder) {
            if job.inputs.content(&file).ok() != job.inputs.content(&relocation.to_original(&file)).ok() {
                return folder.to_owned();
            }
        }
        relocation.to_original(folder)
    }
}

impl Triple {
    fn explicit(name: &str) -> Triple {
        Triple { name: name.to_owned(), is_explicit: true }
    }

    /// For cargo and for rustc.
    pub fn flag(&self) -> Option<String> {
        self.is_explicit.then(|| format!("--target={}", self.name))
    }
}

/// Everywhere that rustup looks to choose a toolchain.
pub fn toolchain_files(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let files =
        folder.ancestors().flat_map(|folder| ["rust-toolchain", "rust-toolchain.toml"].map(|name| folder.join(name)));
    files.chain(home("RUSTUP_HOME", ".rustup").map(|home| home.join("settings.toml")))
}

/// The environment variables that change what cargo asks of rustc.
pub fn cargo_variables() -> Vec<(String, String)> {
    const PREFIXES: &[&str] = &[
        "CARGO_BUILD_",
        "CARGO_ENCODED_",
        "CARGO_INCREMENTAL",
        "CARGO_PROFILE_",
        "CARGO_TARGET_",
        "CARGO_UNSTABLE_",
        "RUSTFLAGS",
        "RUSTC_BOOTSTRAP",
        "RUSTC_WORKSPACE_WRAPPER",
    ];
    let all = env::vars_os().filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)));
    let mut variables: Vec<_> =
        all.filter(|(name, _)| PREFIXES.iter().any(|prefix| name.starts_with(prefix))).collect();
    variables.retain(|(name, _)| name != "CARGO_TARGET_DIR");
    variables.sort();
    variables
}

impl Rustc {
    /// `chosen` is the program that the user has named, if any.
    fn find(chosen: Option<&Path>, folder: &Path, job: &Job) -> Result<Rustc, BuildError> {
        let program = rustc_program(chosen, job.inputs)?;
        let key = (&program, chosen, job.inputs.stamp(&program), folder, env::var_os("RUSTUP_TOOLCHAIN"));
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
            if let Some(own) = &own {
                job.inputs.stamp(own);
            }
            // A program that the user has named may add flags of its own, so nothing can take its place.
            let own = own.filter(|_| chosen.is_none());
            // Behind another tool's proxy rustup cannot be asked, but it names a toolchain's folder after it.
            let folder_name = sysroot.file_name().filter(|_| own.is_some()).map(|name| name.display().to_string());
            let toolchain = active_toolchain(folder, job)?.or(folder_name);
            let path = own.unwrap_or_else(|| program.clone());
            let stamp = job.inputs.stamp(&path);
            let version = description.split(' ').nth(1).unwrap_or_default().to_owned();
            Ok(Record::new(Rustc { path, version, sysroot, description, stamp, toolchain }))
        })?;
        Ok(record.value)
    }

    /// A cargo of the same toolchain, even in a folder where rustup would choose another.
    pub fn cargo(&self, folder: &Path, recorder: &Recorder) -> Result<Command, Unavailable> {
        let mut command = cargo(folder, recorder)?;
        command.envs(self.variables());
        Ok(command)
    }

    /// Those that keep rustup from choosing again in a mirror or a checkout.
    pub fn variables(&self) -> Vec<(String, String)> {
        Vec::from_iter(self.toolchain.clone().map(|toolchain| ("RUSTUP_TOOLCHAIN".to_owned(), toolchain)))
    }

    fn host(&self) -> &str {
        self.description.lines().find_map(|line| line.strip_prefix("host: ")).unwrap_or_default()
    }

    pub fn llvm_major_version(&self) -> Option<u32> {
        self.description.split_once("LLVM version: ")?.1.split('.').next()?.parse().ok()
    }

    /// The folder of the standard library for a target.
    fn library_for(&self, target: &str, recorder: &Recorder) -> Result<PathBuf, Unavailable> {
        let library = self.sysroot.join("lib/rustlib").join(target).join("lib");
        if !recorder.children(&library, Names::Visible).is_empty() {
            return Ok(library);
        }
        let install = install::command_for_target(target, &self.sysroot);
        let mut message = format!("rustc {} has no library for {target}. To install it: {install}", self.version);
        if !install::is_managed_by_rustup(&self.sysroot) {
            message += " (or, without rustup, use the package manager that installed this Rust)";
        }
        Err(Unavailable::new(if is_wasm(target) { NO_TARGET } else { "target not installed" }, message))
    }

    fn check_target(&self, target: &str, job: &Job) -> Result<(), BuildError> {
        let list = job.cached(&("rustc's targets", self), &[], |job| {
            let output =
                job.run(command(&self.path, &self.sysroot).envs(self.variables()).arg("--print=target-list"))?;
            if !output.status.success() {
                return Err(Failure::from_output("rustc", &output).into());
            }
            Ok(Record::new(String::from_utf8_lossy(&output.stdout).into_owned()))
        })?;
        if list.value.lines().any(|known| known == target) {
            return Ok(());
        }
        // Clang takes a triple without its vendor, and rustc does not.
        let has_all_parts = |known: &&str| target.split('-').all(|part| known.split('-').any(|own| own == part));
        let advice = match list.value.lines().filter(has_all_parts).min_by_key(|known| known.len()) {
            Some(close) => format!("did you mean {close}?"),
            None => "`rustc --print target-list` names those that it has".to_owned(),
        };
        Err(Unavailable::new("unknown target", format!("rustc {} has no target {target}; {advice}", self.version))
            .into())
    }

    /// The folder that `build-std` builds the standard library from.
    fn library_source(&self, recorder: &Recorder) -> Result<PathBuf, Unavailable> {
        let source = self.sysroot.join("lib/rustlib/src/rust/library");
        if !recorder.children(&source, Names::Visible).is_empty() {
            return Ok(source);
        }
        let (version, install) = (&self.version, install::command_for_rust_source(&self.sysroot));
        let message =
            format!("cargo's `build-std` needs the library source of rustc {version}. To install it: {install}");
        Err(Unavailable::new("no rust-src", message))
    }

    fn allows_unstable_features(&self, recorder: &Recorder) -> bool {
        self.version.ends_with("-nightly")
            || self.version.ends_with("-dev")
            || recorder.variable("RUSTC_BOOTSTRAP").is_some_and(|value| value == "1")
    }
}

/// `None` unless the rustc on PATH is rustup's proxy.
fn active_toolchain(folder: &Path, job: &Job) -> Result<Option<String>, BuildError> {
    let beside_rustc = program("rustc", job.inputs).map(|rustc| folder_of(&rustc).join("rustup"));
    let Some(rustup) = beside_rustc.and_then(|rustup| programs::find(&rustup, job.inputs)) else { return Ok(None) };
    let output = job.run(command(&rustup, folder).args(["show", "active-toolchain"]))?;
    // Such as `stable-x86_64-unknown-linux-gnu (default)`.
    let said = String::from_utf8_lossy(&output.stdout);
    let name = said.lines().next().and_then(|line| line.split(" (").next());
    Ok(name.filter(|_| output.status.success()).map(str::to_owned))
}

fn command(program: &Path, folder: &Path) -> Command {
    let mut command = Command::new(program);
    // The folder of a file that was never saved may not exist yet.
    command.current_dir(folder.ancestors().find(|folder| folder.is_dir()).unwrap_or(folder));
    command.env("RUSTUP_AUTO_INSTALL", "0").env("CARGO_TERM_COLOR", "never").env("RUST_BACKTRACE", "0");
    command
}

fn rustc_program(chosen: Option<&Path>, recorder: &Recorder) -> Result<PathBuf, Unavailable> {
    let Some(chosen) = chosen else { return program("rustc", recorder).ok_or_else(|| missing("no rustc", "rustc")) };
    programs::find(chosen, recorder).ok_or_else(|| {
        let message = format!("RUSTC or cargo's `build.rustc` names {}, which is not a program", chosen.display());
        Unavailable::new("no rustc", message)
    })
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
