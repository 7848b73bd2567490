//! C and C++, through clang.

mod compile;
mod confine;
mod database;
mod discover;
mod flags;
mod includers;
mod keep;
mod link;
mod search;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, Mutex};

use regex::Regex;

pub use discover::none_found;

use super::build::BuildInfo;
use super::cache::Record;
use super::error::{BuildError, Unavailable};
use super::inputs::{Input, Inputs};
use super::{Job, Relocation, Settings, Variant};
use crate::base::paths::folder_of;
use compile::Invocation;
use database::Databases;
use discover::Compiler;
use includers::IncludeScanner;

#[derive(Default)]
pub struct Driver {
    chosen_in_settings: Option<PathBuf>,
    relocation: Option<Relocation>,
    discovered: Mutex<Option<PathBuf>>,
    databases: Databases,
    scanner: IncludeScanner,
    /// For each header, the file through which it was last measured.
    includers: Mutex<HashMap<PathBuf, PathBuf>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Language {
    C,
    Cpp,
}

/// How many files that seem to include a header are tried before it is compiled alone.
const INCLUDERS_TRIED: usize = 8;

impl Driver {
    pub fn new(settings: Settings) -> Driver {
        let databases = Databases::new(settings.relocation.clone());
        Driver { chosen_in_settings: settings.clang, relocation: settings.relocation, databases, ..Driver::default() }
    }

    /// The file to compile in order to measure `source`.
    pub(super) fn root_for(&self, source: &Path, job: &Job) -> Result<PathBuf, BuildError> {
        self.program(job)?;
        if Language::of_source(source).is_some() {
            return Ok(source.to_owned());
        }
        let last = self.includers.lock().unwrap().get(source).cloned();
        if let Some(root) = last
            && self.includes(&root, source, job)?
        {
            return Ok(root);
        }
        let database = self.databases.find(source, job, &mut Inputs::default())?;
        let candidates = self.scanner.candidates(source, database.as_deref(), job)?;
        for root in candidates.into_iter().take(INCLUDERS_TRIED) {
            if self.includes(&root, source, job)? {
                self.includers.lock().unwrap().insert(source.to_owned(), root.clone());
                return Ok(root);
            }
        }
        Ok(source.to_owned())
    }

    pub(super) fn build(&self, root: &Path, variant: Variant, job: &Job) -> Result<Record<BuildInfo>, BuildError> {
        let mut settings = Inputs::default();
        let invocation = self.invocation(root, job, &mut settings)?;
        let mut record = invocation.compile_once(variant, job)?;
        record.inputs.extend(settings);
        Ok(record)
    }

    pub(super) fn compiler(&self, language: Language, job: &Job) -> Result<Compiler, BuildError> {
        Compiler::probe(&self.program(job)?, language, job)
    }

    fn program(&self, job: &Job) -> Result<PathBuf, BuildError> {
        if let Some(chosen) = self.chosen_in_settings.as_ref().or(job.config.clang.path.as_ref()) {
            return which::which(chosen).map_err(|_| {
                let message = format!("the settings name the compiler {}, which is not a program", chosen.display());
                Unavailable::new("no clang", message).into()
            });
        }
        let known = self.discovered.lock().unwrap().clone();
        if let Some(program) = known.filter(|program| program.exists()) {
            return Ok(program);
        }
        let program = discover::best_program(job)?;
        *self.discovered.lock().unwrap() = Some(program.clone());
        Ok(program)
    }

    /// Asks the preprocessor, since an `#include` may be conditional or mean another file.
    fn includes(&self, root: &Path, header: &Path, job: &Job) -> Result<bool, BuildError> {
        if !job.overlay.has_file(root) {
            return Ok(false);
        }
        let invocation = self.invocation(root, job, &mut Inputs::default())?;
        let expected = [Input::Source(root.to_owned())];
        let record = job.cache.remember(&(&invocation, header), &expected, job.overlay, |watch| {
            invocation.includes(header, watch, job)
        })?;
        Ok(record.value)
    }

    fn invocation(&self, root: &Path, job: &Job, settings: &mut Inputs) -> Result<Invocation, BuildError> {
        let database = self.databases.find(root, job, settings)?;
        let entry = database.as_deref().and_then(|database| database.entry_for(root));
        let mut listed = entry.map(|entry| entry.flags(settings)).unwrap_or_default();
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
        let existing_folder = root.ancestors().find(|folder| folder.is_dir());
        Ok(Invocation {
            compiler: self.compiler(language, job)?,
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
        let extension = path.extension()?.to_str()?;
        match extension.to_ascii_lowercase().as_str() {
            "c" if extension == "c" => Some(Language::C),
            "c" | "cc" | "cp" | "cpp" | "cxx" | "c++" => Some(Language::Cpp),
            _ => None,
        }
    }

    fn of_header(path: &Path, neighbour: Option<&Path>, job: &Job) -> Language {
        static CPP: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"(?m)^\s*(template\s*<|namespace\s|class\s|using\s|#\s*include\s*<\w+>)").unwrap()
        });
        let is_plain = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("h"));
        if !is_plain || CPP.is_match(&job.overlay.text(path)) {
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
