//! C and C++, through clang or gcc.
//!
//! An [`Invocation`] says how a unit is compiled. `wasm` and `native` each make one, and `compile` runs it.

mod command_line;
mod compile;
mod compiled_lines;
mod compiler;
mod confine;
mod database;
mod dependencies;
mod discover;
mod flags;
mod includers;
mod invocation;
mod keep;
mod language;
mod mirror;
mod msvc;
mod native;
mod no_database;
mod partial;
mod search;
mod source_paths;
mod stage;
mod standards;
mod wasm;

use std::path::{Path, PathBuf};

pub use language::Language;
pub use no_database::command_that_writes_database;
pub use partial::{PartialUnit, Preamble};
pub use wasm::none_found;

use super::build::BuildInfo;
use super::cache::Record;
use super::error::BuildError;
use super::{Job, Relocation, Settings, TargetCompiler, Unit, UnitKind, Units, Variant};
use crate::base::paths::folder_of;
use crate::config::Target;
use database::Databases;
use includers::Includers;
use invocation::Invocation;
use standards::Standards;

#[derive(Default)]
pub struct Driver {
    chosen_in_settings: Option<PathBuf>,
    relocation: Option<Relocation>,
    wasm_compilers: wasm::Compilers,
    native_compilers: native::Compilers,
    databases: Databases,
    includers: Includers,
    standards: Standards,
}

/// How many of the files that seem to include a header are tried before it is compiled alone, and how many are
/// built for its sake. Each edit of the header compiles them all.
const MAX_INCLUDERS: usize = 8;

impl Driver {
    pub fn new(settings: Settings) -> Driver {
        let databases = Databases::new(settings.relocation.clone());
        Driver { chosen_in_settings: settings.clang, relocation: settings.relocation, databases, ..Driver::default() }
    }

    /// Fails as unavailable if the compiler is missing.
    pub(super) fn units_for(&self, source: &Path, job: &Job) -> Result<Units, BuildError> {
        let unit = |root: PathBuf| Unit::new(root, UnitKind::Clang, job);
        if is_for_wasm(job) {
            self.wasm_program(job)?;
        } else {
            self.require_native_program(source, job)?;
        }
        if Language::of_source(source).is_some() {
            return Ok(Units::only(unit(source.to_owned())));
        }
        let database = self.databases.find(source, job)?;
        let mut candidates = self.includers.of(source, database.as_deref(), job)?.into_iter();
        // Asks the preprocessor, since an `#include` may be conditional or mean another file.
        for _ in 0..MAX_INCLUDERS {
            let Some(root) = candidates.next() else { break };
            if !job.inputs.kind(&root).is_file() || !self.invocation(&root, job)?.includes(source, job)? {
                continue;
            }
            if candidates.len() >= MAX_INCLUDERS {
                return Ok(Units { others_left_out: candidates.map(unit).collect(), ..Units::only(unit(root)) });
            }
            return Ok(Units { others: candidates.map(unit).collect(), ..Units::only(unit(root)) });
        }
        Ok(Units::only(unit(source.to_owned())))
    }

    pub(super) fn build(&self, root: &Path, variant: Variant, job: &Job) -> Result<Record<BuildInfo>, BuildError> {
        let mut built = self.invocation(root, job)?.compile_once(variant, job);
        if let Err(BuildError::Failed(failure)) = &mut built
            && no_database::is_missing_header(failure)
        {
            match self.databases.find(root, job)? {
                None => no_database::add_advice(failure, folder_of(root), job.inputs),
                Some(database) if !database.lists(root) => no_database::add_advice_for_unlisted_file(failure),
                Some(_) => {}
            }
        }
        built
    }

    pub(super) fn database_path(&self, source: &Path, job: &Job) -> Option<PathBuf> {
        self.databases.locate(source, job)
    }

    /// Whether `irlens.toml` or the compile database names a compiler or a target for WebAssembly. Starts no process.
    pub(super) fn is_meant_for_wasm(&self, source: &Path, job: &Job) -> Result<bool, BuildError> {
        let configured = job.config.clang.path.as_deref();
        if configured.is_some_and(|program| command_line::is_wasm_compiler(&program.to_string_lossy())) {
            return Ok(true);
        }
        Ok(self.databases.find(source, job)?.is_some_and(|database| database.names_wasm))
    }

    pub(super) fn describe(&self, source: &Path, job: &Job) -> Result<TargetCompiler, BuildError> {
        let compiler = self.invocation(source, job)?.compiler;
        Ok(TargetCompiler { compiler: compiler.name(), triple: compiler.target.clone() })
    }

    fn invocation(&self, root: &Path, job: &Job) -> Result<Invocation, BuildError> {
        let database = self.databases.find(root, job)?;
        let entry = database.as_deref().and_then(|database| database.entry_for(root));
        if is_for_wasm(job) { self.wasm_invocation(root, entry, job) } else { self.native_invocation(root, entry, job) }
    }

    /// The compiler that the editor's setting or `irlens.toml` names.
    fn chosen_program<'a>(&'a self, job: &'a Job) -> Option<&'a PathBuf> {
        self.chosen_in_settings.as_ref().or(job.config.clang.path.as_ref())
    }
}

fn is_for_wasm(job: &Job) -> bool {
    match job.target {
        Target::Wasm => true,
        Target::Native => false,
        Target::Triple(triple) => triple.starts_with("wasm"),
    }
}

/// Where the relative paths among the flags of `irlens.toml` start.
fn project_folder(root: &Path, job: &Job) -> PathBuf {
    let existing_folder = root.ancestors().find(|folder| folder.is_dir());
    job.config.folder().or(existing_folder).unwrap_or(folder_of(root)).to_owned()
}
