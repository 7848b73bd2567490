//! Buffers to object code. This is the only layer that starts processes.
//!
//! Everything here blocks and may be called from several threads. A [`Unit`] only names what is compiled. Each
//! request looks afresh at the settings and flags that apply, and reads through the caller's [`Recorder`], so that
//! a failure has its inputs just as a build has.

mod build;
mod c_family;
mod cache;
mod callee;
mod depfile;
mod doctor;
mod error;
mod git;
mod install;
mod job;
mod links;
mod process;
mod programs;
mod project;
mod remarks;
mod rust;
mod target;
mod unit;

use std::path::{Path, PathBuf};

pub use build::{Build, Cfg, StubCall};
pub use c_family::{PartialUnit, Preamble};
pub use cache::CacheSettings;
pub use callee::{Callee, CalleeDefinition};
pub use doctor::{Finding, Status};
pub use error::{BuildError, Failure, Unavailable};
pub use git::{Checkout, Relocation, Revision};
pub use project::{LinkOutput, LinkVariant, LinkedProject, Project, ProjectRequest, Stage};
pub use rust::{PartialCrate, PartialFile, Pin, run_as_wrapper};
pub use target::{ChosenTarget, TargetCompiler};
pub use unit::{Unit, Units, Variant};

use crate::base::cancel::Cancel;
use crate::base::paths::{folder_of, in_real_folder, real_path};
use crate::code::findings::remarks::Remarks;
use crate::config::{Config, Target};
use crate::inputs::Recorder;
use crate::language::Driver;
use cache::Cache;
use job::Job;
use remarks::Remarking;
use unit::UnitKind;

/// The compilers of this machine, and what is remembered of their work.
pub struct Toolchains {
    cache: Cache,
    settings: Settings,
    clang: c_family::Driver,
    rust: rust::Driver,
}

/// What the editor or the command line chooses, as opposed to the project.
#[derive(Debug, Clone, Default)]
pub struct Settings {
    /// Takes precedence over `irlens.toml`.
    pub clang: Option<PathBuf>,
    /// Takes precedence over `irlens.toml`.
    pub target: Option<Target>,
    pub fallback: Fallback,
    /// Set while the files that are built are those of a checkout.
    pub relocation: Option<Relocation>,
}

/// Whether native code may stand in for WebAssembly, where no target is named.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Fallback {
    #[default]
    Allowed,
    Never,
}

/// What to link into a program that can be run.
pub struct LinkRequest<'a> {
    /// The file that holds the entry. A cargo package may be named by its manifest.
    pub source: &'a Path,
    /// In C and C++, the other files that the program needs.
    pub others: &'a [PathBuf],
    /// Makes it a library that exports this function.
    pub callee: Option<&'a Callee>,
}

impl Toolchains {
    /// Touches nothing until the first request.
    pub fn new(cache: CacheSettings, settings: Settings) -> Toolchains {
        let rust = rust::Driver::new(settings.relocation.clone());
        Toolchains { cache: Cache::new(cache), clang: c_family::Driver::new(settings.clone()), rust, settings }
    }

    /// The units through which a source file is measured. May start cargo or a preprocessor.
    pub fn units_for(
        &self,
        source: &Path,
        chosen: &ChosenTarget,
        recorder: &Recorder,
        cancel: &Cancel,
    ) -> Result<Units, BuildError> {
        let source = in_real_folder(source);
        let units = self.with_job(folder_of(&source), &chosen.target, recorder, cancel, |job| {
            let mut units = match Driver::of_file(&source) {
                Some(Driver::Cargo) => Units::only(self.rust.unit_for(&source, job)?),
                Some(Driver::Clang) | None => self.clang.units_for(&source, job)?,
            };
            units.has_requests = !job.config.instance_entries(units.own.driver()).is_empty();
            if let Some(target) = units.own.cargo_target() {
                units.has_users = self.rust.has_users(target, job)?;
                units.measures_tests = job.config.cargo.tests;
            }
            Ok(units)
        })?;
        Ok(units.for_target(chosen))
    }

    /// The other targets of its workspace that use a Rust library, for the same target. May start cargo.
    pub fn users_of(&self, unit: &Unit, recorder: &Recorder, cancel: &Cancel) -> Result<Vec<Unit>, BuildError> {
        let Some(library) = unit.cargo_target() else { return Ok(Vec::new()) };
        let find = |job: &Job| self.rust.users_of(library, job);
        let users = self.with_job(folder_of(&unit.root), &unit.chosen.target, recorder, cancel, find)?;
        Ok(users.iter().map(|user| user.for_target(&unit.chosen)).collect())
    }

    /// The lines that the preprocessor keeps of a file in a C or C++ unit, counted from 1 and in order.
    pub fn compiled_lines(
        &self,
        unit: &Unit,
        file: &Path,
        recorder: &Recorder,
        cancel: &Cancel,
    ) -> Result<Vec<u32>, BuildError> {
        let preprocess = |job: &Job| self.clang.compiled_lines(&unit.root, file, job);
        self.with_job(folder_of(&unit.root), &unit.chosen.target, recorder, cancel, preprocess)
    }

    /// Compiles a unit, unless the cache has the result for exactly these inputs.
    pub fn build(
        &self,
        unit: &Unit,
        variant: Variant,
        recorder: &Recorder,
        cancel: &Cancel,
    ) -> Result<Build, BuildError> {
        let compiled = recorder.part(|recorder| {
            self.with_job(folder_of(&unit.root), &unit.chosen.target, recorder, cancel, |job| {
                self.compile(unit, variant, job)
            })
        });
        Ok(Build::new(compiled.value?, compiled.inputs))
    }

    /// Compiles a Rust unit that has bodies cut out. This may run beside the unit's real build.
    pub fn build_partial_crate(
        &self,
        unit: &Unit,
        partial: &PartialCrate,
        recorder: &Recorder,
        cancel: &Cancel,
    ) -> Result<Build, BuildError> {
        let UnitKind::Rust(krate) = &unit.kind else { return Err(Failure::new("it is no Rust crate").into()) };
        let record = self.with_job(folder_of(&unit.root), &unit.chosen.target, recorder, cancel, |job| {
            self.rust.build_partial(&unit.root, krate, partial, job)
        })?;
        Ok(Build::of_partial_crate(record, partial))
    }

    /// Has rustc print the MIR of a Rust unit, unless the cache has it. That text is the build's output.
    pub fn mir(&self, unit: &Unit, recorder: &Recorder, cancel: &Cancel) -> Result<Build, BuildError> {
        let UnitKind::Rust(krate) = &unit.kind else {
            return Err(Failure::new("only Rust has MIR; name a .rs file").into());
        };
        let printed = recorder.part(|recorder| {
            self.with_job(folder_of(&unit.root), &unit.chosen.target, recorder, cancel, |job| {
                self.rust.build(&unit.root, krate, rust::Product::Mir, None, job)
            })
        });
        Ok(Build::new(printed.value?, printed.inputs))
    }

    /// Compiles a unit once more for the compiler's remarks, unless the cache has them for exactly these inputs.
    pub fn remarks(
        &self,
        unit: &Unit,
        variant: Variant,
        recorder: &Recorder,
        cancel: &Cancel,
    ) -> Result<Remarks, BuildError> {
        self.with_job(folder_of(&unit.root), &unit.chosen.target, recorder, cancel, |job| {
            let record = self.compile(unit, variant, &Job { remarking: Remarking::Wanted, ..*job })?;
            Ok(serde_json::from_slice(&record.bytes).map_err(Failure::new)?)
        })
    }

    /// Only WebAssembly can be run, so the target that is named does not count here.
    pub fn link(&self, request: &LinkRequest, recorder: &Recorder, cancel: &Cancel) -> Result<Build, BuildError> {
        let source = in_real_folder(request.source);
        let is_rust = Driver::of_file(&source) == Some(Driver::Cargo) || source.ends_with("Cargo.toml");
        let linked = recorder.part(|recorder| {
            self.with_job(folder_of(&source), &Target::Wasm, recorder, cancel, |job| {
                if is_rust {
                    self.rust.link(&source, request.callee, job)
                } else {
                    self.clang.link(&source, request.others, request.callee, job)
                }
            })
        });
        Ok(Build::new(linked.value?, linked.inputs))
    }

    /// Waits while another checkout of the repository is in use.
    pub fn check_out(&self, revision: &Revision, cancel: &Cancel) -> Result<Checkout, BuildError> {
        Checkout::new(revision, &self.cache, cancel)
    }

    /// What is installed and what is missing, for the project at a folder.
    pub fn doctor(&self, folder: &Path) -> Result<Vec<Finding>, BuildError> {
        let folder = real_path(folder);
        Recorder::unrecorded(|recorder| {
            self.with_job(&folder, &Target::Wasm, recorder, &Cancel::default(), |job| {
                Ok(doctor::examine(self, &folder, job))
            })
        })
    }

    fn compile(&self, unit: &Unit, variant: Variant, job: &Job) -> Result<cache::Record<build::BuildInfo>, BuildError> {
        match &unit.kind {
            UnitKind::Clang => self.clang.build(&unit.root, variant, job),
            UnitKind::Rust(krate) => self.rust.build(&unit.root, krate, rust::Product::Objects(variant), None, job),
        }
    }

    fn with_job<T>(
        &self,
        folder: &Path,
        target: &Target,
        inputs: &Recorder,
        cancel: &Cancel,
        work: impl FnOnce(&Job) -> Result<T, BuildError>,
    ) -> Result<T, BuildError> {
        cancel.check()?;
        let config = Config::of_folder(folder, inputs)?;
        work(&Job { cache: &self.cache, config: &config, target, inputs, cancel, remarking: Remarking::No })
    }
}
