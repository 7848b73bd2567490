//! Buffers to object code. This is the only layer that starts processes.
//!
//! Everything here blocks and may be called from several threads. A [`Unit`] only names what is
//! compiled. Each build looks afresh at the settings and flags that apply to it, and records all
//! that it rested on, so that [`Build::is_current`] alone decides whether numbers are stale.

mod build;
mod cache;
mod clang;
mod depfile;
mod doctor;
mod error;
mod git;
mod inputs;
mod install;
mod links;
mod process;
mod rust;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use build::Build;
pub use cache::CacheSettings;
pub use doctor::{Finding, Status};
pub use error::{BuildError, Failure, Unavailable};
pub use git::{Checkout, Relocation, Revision};
pub use inputs::{Places, Stamp, is_foreign, modified};
pub use rust::run_as_wrapper;

use crate::base::cancel::Cancel;
use crate::base::overlay::Overlay;
use crate::base::paths::{folder_of, in_real_folder, real_path};
use crate::config::Config;
use cache::Cache;
use inputs::{Input, Inputs};

/// The compilers of this machine, and what is remembered of their work.
pub struct Toolchains {
    cache: Cache,
    clang: clang::Driver,
}

/// What the editor or the command line chooses, as opposed to the project.
#[derive(Debug, Clone, Default)]
pub struct Settings {
    /// Takes precedence over `irlens.toml`.
    pub clang: Option<PathBuf>,
    /// Set while the files that are built are those of a checkout.
    pub relocation: Option<Relocation>,
}

/// What is compiled at once: a translation unit, a cargo target or a lone Rust file.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Unit {
    root: PathBuf,
    kind: UnitKind,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Variant {
    /// What a plain optimised compile gives.
    Real,
    /// Also keeps the functions that the real build inlines or drops.
    Standalone,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
enum UnitKind {
    Clang,
    Rust(rust::Crate),
}

/// What every step of one request needs.
struct Job<'a> {
    cache: &'a Cache,
    config: Config,
    overlay: &'a Overlay,
    cancel: &'a Cancel,
}

impl Toolchains {
    /// Touches nothing until the first request.
    pub fn new(cache: CacheSettings, settings: Settings) -> Toolchains {
        Toolchains { cache: Cache::new(cache), clang: clang::Driver::new(settings) }
    }

    /// The unit through which a source file is measured. May start cargo or a preprocessor.
    pub fn unit_for(&self, source: &Path, overlay: &Overlay, cancel: &Cancel) -> Result<Unit, BuildError> {
        let source = in_real_folder(source);
        let job = self.job(&source, overlay, cancel)?;
        if is_rust(&source) {
            rust::unit_for(&source, &job)
        } else {
            let root = self.clang.root_for(&source, &job)?;
            Ok(Unit { root, kind: UnitKind::Clang })
        }
    }

    /// Compiles a unit, unless the cache has the result for exactly these inputs.
    pub fn build(
        &self,
        unit: &Unit,
        variant: Variant,
        overlay: &Overlay,
        cancel: &Cancel,
    ) -> Result<Arc<Build>, BuildError> {
        let settings = settings_of(unit.folder(), overlay);
        let job = self.job(&unit.root, overlay, cancel)?;
        let mut compiled = match &unit.kind {
            UnitKind::Clang => self.clang.build(&unit.root, variant, &job)?,
            UnitKind::Rust(krate) => rust::build(&unit.root, krate, rust::Product::Objects(variant), &job)?,
        };
        compiled.inputs.extend(settings);
        Ok(Arc::new(Build::new(compiled)))
    }

    /// Builds a program that can be run, from the file that holds its entry and, in C and C++, the `others` that
    /// it needs. With `export` it is a library that exports that function. A cargo package may be named by its manifest.
    pub fn link(
        &self,
        source: &Path,
        others: &[PathBuf],
        export: Option<&str>,
        overlay: &Overlay,
        cancel: &Cancel,
    ) -> Result<Arc<Build>, BuildError> {
        let source = in_real_folder(source);
        let settings = settings_of(folder_of(&source), overlay);
        let job = self.job(&source, overlay, cancel)?;
        let mut linked = match is_rust(&source) || source.ends_with("Cargo.toml") {
            true => rust::link(&source, export.is_some(), &job)?,
            false => self.clang.link(&source, others, export, &job)?,
        };
        linked.inputs.extend(settings);
        Ok(Arc::new(Build::new(linked)))
    }

    /// Waits while another checkout of the repository is in use.
    pub fn check_out(&self, revision: &Revision, cancel: &Cancel) -> Result<Checkout, BuildError> {
        Checkout::new(revision, &self.cache, cancel)
    }

    /// What is installed and what is missing, for the project at a folder.
    pub fn doctor(&self, folder: &Path) -> Result<Vec<Finding>, BuildError> {
        let folder = real_path(folder);
        let (overlay, cancel) = (Overlay::default(), Cancel::default());
        Ok(doctor::examine(&self.clang, &folder, &self.job(&folder, &overlay, &cancel)?))
    }

    fn job<'a>(&'a self, path: &Path, overlay: &'a Overlay, cancel: &'a Cancel) -> Result<Job<'a>, BuildError> {
        cancel.check()?;
        let config = Config::find(path).map_err(|error| Unavailable::new("error in irlens.toml", error))?;
        Ok(Job { cache: &self.cache, config, overlay, cancel })
    }
}

/// Observed before they are read, so that a change in between makes the build stale.
fn settings_of(folder: &Path, overlay: &Overlay) -> Inputs {
    let mut settings = Inputs::default();
    Config::places(folder).for_each(|place| settings.observe(Input::File(place), overlay));
    settings
}

pub fn is_rust(source: &Path) -> bool {
    source.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("rs"))
}

impl Unit {
    /// The file that the compiler is given.
    pub fn root(&self) -> &Path {
        &self.root
    }

    fn folder(&self) -> &Path {
        folder_of(&self.root)
    }
}

impl Job<'_> {
    fn run(&self, command: &mut std::process::Command) -> Result<std::process::Output, BuildError> {
        process::run(command, self.config.build_timeout(), self.cancel)
    }
}
