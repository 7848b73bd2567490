//! C and C++ for WebAssembly, through clang.

mod discover;
mod expose;
mod headers;
mod link;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use discover::none_found;
pub use expose::expose;

use super::compiler::Compiler;
use super::database::Entry;
use super::discover::chosen_program;
use super::invocation::{Invocation, Mode};
use super::{Driver, Language, flags, project_folder};
use crate::config::Target;
use crate::inputs::Memo;
use crate::toolchain::Job;
use crate::toolchain::error::BuildError;

#[derive(Default)]
pub struct Compilers {
    /// By the program that the settings name, if they name one.
    programs: Memo<Option<PathBuf>, PathBuf, BuildError>,
    compilers: Memo<Setup, Compiler, BuildError>,
}

/// All that a [`Compiler`] is made from.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Setup {
    program: Arc<PathBuf>,
    language: Language,
    target: Option<String>,
    sysroot: Option<String>,
}

impl Driver {
    /// The clang for WebAssembly.
    pub(in crate::toolchain) fn compiler(&self, language: Language, job: &Job) -> Result<Arc<Compiler>, BuildError> {
        let (target, sysroot) = (named_target(job).map(str::to_owned), flags::sysroot(job.config));
        let setup = Setup { program: self.wasm_program(job)?, language, target, sysroot };
        let probe = |job: &Job| Compiler::probe_for_wasm(&setup.program, language, job);
        job.memoized(&self.wasm_compilers.compilers, &setup, probe)
    }

    pub(super) fn wasm_program(&self, job: &Job) -> Result<Arc<PathBuf>, BuildError> {
        let chosen = self.chosen_program(job);
        job.memoized(&self.wasm_compilers.programs, &chosen.cloned(), |job| match chosen {
            Some(chosen) => chosen_program(chosen, "no clang", job),
            None => discover::best_program(job),
        })
    }

    pub(super) fn wasm_invocation(
        &self,
        root: &Path,
        entry: Option<&Entry>,
        job: &Job,
    ) -> Result<Invocation, BuildError> {
        let listed = entry.map(|entry| entry.flags(job.inputs)).unwrap_or_default();
        let language = Language::of_unit(root, entry, listed.language, job);
        let config = &job.config.clang;
        let mut flags = listed.flags;
        flags.extend(config.flags.iter().cloned());
        flags.retain(|flag| flags::suits(flag, language));
        flags.extend(config.optimization.iter().map(|level| format!("-{level}")));
        if let Some(relocation) = &self.relocation {
            flags = flags.into_iter().map(|flag| relocation.flag(flag)).collect();
        }
        let compiler = self.compiler(language, job)?;
        self.standards.respell(&mut flags, &compiler, language, job)?;
        Ok(Invocation {
            compiler,
            language,
            mode: Mode::Wasm,
            listed: None,
            flags: flags::with_wasm_defaults(flags, language),
            folder: project_folder(root, job),
            root: root.to_owned(),
            relocation: None,
            note: None,
        })
    }
}

/// The kind of WebAssembly that the user has asked for.
fn named_target<'a>(job: &'a Job) -> Option<&'a str> {
    match job.target {
        Target::Triple(triple) if triple.starts_with("wasm") => Some(triple),
        _ => job.config.clang.target.as_deref(),
    }
}
