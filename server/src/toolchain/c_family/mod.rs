//! C and C++, through clang.

mod command_line;
mod compile;
mod confine;
mod database;
mod discover;
mod expose;
mod flags;
mod includers;
mod keep;
mod link;
mod msvc;
mod search;
mod stage;
mod standards;

use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use regex::Regex;

pub use discover::none_found;

use super::build::BuildInfo;
use super::cache::Record;
use super::error::{BuildError, Unavailable};
use super::{Job, Relocation, Settings, Unit, UnitKind, Units, Variant, programs};
use crate::base::paths::folder_of;
use crate::inputs::Memo;
use crate::language::{self, FileType, Role};
use compile::Invocation;
use database::Databases;
use discover::Compiler;
use includers::Includers;
use standards::Standards;

#[derive(Default)]
pub struct Driver {
    chosen_in_settings: Option<PathBuf>,
    relocation: Option<Relocation>,
    /// By the program that the settings name, if they name one.
    programs: Memo<Option<PathBuf>, PathBuf, BuildError>,
    compilers: Memo<Setup, Compiler, BuildError>,
    databases: Databases,
    includers: Includers,
    standards: Standards,
}

/// All that a [`Compiler`] is made from.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Setup {
    program: Arc<PathBuf>,
    language: Language,
    target: Option<String>,
    sysroot: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Language {
    C,
    Cpp,
}

/// How many of the files that seem to include a header are tried before it is compiled alone, and how many are
/// built for its sake. Each edit of the header compiles them all.
const MAX_INCLUDERS: usize = 8;

impl Driver {
    pub fn new(settings: Settings) -> Driver {
        let databases = Databases::new(settings.relocation.clone());
        Driver { chosen_in_settings: settings.clang, relocation: settings.relocation, databases, ..Driver::default() }
    }

    pub(super) fn units_for(&self, source: &Path, job: &Job) -> Result<Units, BuildError> {
        let unit = |root: PathBuf| Unit::new(root, UnitKind::Clang, job);
        self.program(job)?;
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
                return Ok(Units { others_left_out: candidates.len(), ..Units::only(unit(root)) });
            }
            return Ok(Units { others: candidates.map(unit).collect(), ..Units::only(unit(root)) });
        }
        Ok(Units::only(unit(source.to_owned())))
    }

    /// Whether the project names a compiler for WebAssembly. Starts no process.
    pub(super) fn is_meant_for_wasm(&self, _source: &Path, job: &Job) -> Result<bool, BuildError> {
        let compiler = job.config.clang.path.as_deref().unwrap_or(Path::new(""));
        let is_for_wasm =
            |part: &str| ["wasi", "wasm", "emscripten", "emsdk", "emcc"].iter().any(|word| part.starts_with(word));
        let within_project = job.config.folder().and_then(|folder| compiler.strip_prefix(folder).ok());
        Ok(within_project.unwrap_or(compiler).iter().any(|part| is_for_wasm(&part.to_string_lossy())))
    }

    pub(super) fn build(&self, root: &Path, variant: Variant, job: &Job) -> Result<Record<BuildInfo>, BuildError> {
        self.invocation(root, job)?.compile_once(variant, job)
    }

    pub(super) fn compiler(&self, language: Language, job: &Job) -> Result<Arc<Compiler>, BuildError> {
        let (target, sysroot) = (job.config.clang.target.clone(), flags::sysroot(job.config));
        let setup = Setup { program: self.program(job)?, language, target, sysroot };
        job.memoized(&self.compilers, &setup, |job| Compiler::probe(&setup.program, language, job))
    }

    fn program(&self, job: &Job) -> Result<Arc<PathBuf>, BuildError> {
        let chosen = self.chosen_in_settings.as_ref().or(job.config.clang.path.as_ref());
        job.memoized(&self.programs, &chosen.cloned(), |job| match chosen {
            Some(chosen) => programs::find(chosen, job.inputs).ok_or_else(|| {
                let message = format!("the settings name the compiler {}, which is not a program", chosen.display());
                Unavailable::new("no clang", message).into()
            }),
            None => discover::best_program(job),
        })
    }

    fn invocation(&self, root: &Path, job: &Job) -> Result<Invocation, BuildError> {
        let database = self.databases.find(root, job)?;
        let entry = database.as_deref().and_then(|database| database.entry_for(root));
        let mut listed = entry.map(|entry| entry.flags(job.inputs)).unwrap_or_default();
        let is_listed = entry.is_some_and(|entry| entry.file == root);
        let language = (listed.language.filter(|_| is_listed))
            .or(Language::of_source(root))
            .unwrap_or_else(|| Language::of_header(root, entry.map(|entry| &*entry.file), job));
        listed.flags.retain(|flag| flags::suits(flag, language));

        let config = &job.config.clang;
        let mut flags = listed.flags;
        flags.extend(config.flags.iter().filter(|flag| flags::suits(flag, language)).cloned());
        flags.extend(config.optimization.iter().map(|level| format!("-{level}")));
        if let Some(relocation) = &self.relocation {
            flags = flags.into_iter().map(|flag| relocation.flag(flag)).collect();
        }
        let compiler = self.compiler(language, job)?;
        self.standards.respell(&mut flags, &compiler, language, job)?;
        let existing_folder = root.ancestors().find(|folder| folder.is_dir());
        Ok(Invocation {
            compiler,
            language,
            flags: flags::with_defaults(flags, language),
            folder: job.config.folder().or(existing_folder).unwrap_or(folder_of(root)).to_owned(),
            root: root.to_owned(),
        })
    }
}

impl Language {
    /// Nothing for a header.
    fn of_source(path: &Path) -> Option<Language> {
        let FileType { entry, role } = FileType::of(path)?;
        match entry.language()? {
            _ if role != Role::Source => None,
            // Compilers take `.C` for C++.
            language::Language::C if path.extension()? == "c" => Some(Language::C),
            language::Language::C | language::Language::Cpp => Some(Language::Cpp),
            language::Language::Rust => None,
        }
    }

    fn of_header(path: &Path, neighbour: Option<&Path>, job: &Job) -> Language {
        static CPP: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"(?m)^\s*(template\s*<|namespace\s|class\s|using\s|#\s*include\s*<\w+>)").unwrap()
        });
        let is_plain = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("h"));
        if !is_plain || CPP.is_match(&job.inputs.source(path)) {
            return Language::Cpp;
        }
        neighbour.and_then(Language::of_source).unwrap_or(Language::C)
    }

    /// As `-x` takes it.
    fn name(self) -> &'static str {
        match self {
            Language::C => "c",
            Language::Cpp => "c++",
        }
    }
}
