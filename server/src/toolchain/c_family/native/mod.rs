//! C and C++ as the project's own build compiles them, or for a target that the user names.

mod own_flags;
mod probe;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::command_line::{self, Quoting};
use super::compiler::Compiler;
use super::database::Entry;
use super::invocation::{Invocation, ListedCommand, Mode};
use super::{Driver, Language, discover, flags, project_folder};
use crate::base::paths::in_real_folder;
use crate::config::Target;
use crate::inputs::{FileKind, Memo};
use crate::toolchain::error::{BuildError, Unavailable};
use crate::toolchain::install::{self, Package};
use crate::toolchain::{Job, programs};
use own_flags::{Omission, OwnFlags};
use probe::Setup;

#[derive(Default)]
pub struct Compilers {
    programs: Memo<Sought, PathBuf, BuildError>,
    compilers: Memo<Setup, Compiler, BuildError>,
}

/// A compiler, before it is looked for.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Sought {
    /// By the compile database.
    Listed(PathBuf),
    /// By the settings.
    Chosen(PathBuf),
    NewestClang,
    SystemDefault(Language),
}

const NO_COMPILER: &str = "no compiler";
const MSVC_NOTE: &str = "approximate: compiled by clang, as irlens cannot run a command for Microsoft's compiler";

impl Driver {
    pub(super) fn require_native_program(&self, source: &Path, job: &Job) -> Result<(), BuildError> {
        let database = self.databases.find(source, job)?;
        let entry = database.as_deref().and_then(|database| database.entry_for(source));
        let words = entry.map(|entry| entry.words(job.inputs)).unwrap_or_default();
        self.native_program(entry, &words, Language::of_source(source).unwrap_or(Language::C), job)?;
        Ok(())
    }

    pub(super) fn native_invocation(
        &self,
        root: &Path,
        entry: Option<&Entry>,
        job: &Job,
    ) -> Result<Invocation, BuildError> {
        let words = entry.map(|entry| entry.words(job.inputs)).unwrap_or_default();
        if needs_clang(&words, job) {
            return self.through_clang(root, entry, &words, job);
        }
        let mut own = OwnFlags::of_command(command_line::without_launchers(&words));
        let is_for_cpp = command_line::compiler_name(&words).contains("++");
        let language = Language::of_unit(root, entry, own.language.or(is_for_cpp.then_some(Language::Cpp)), job);
        own.flags.retain(|flag| flags::suits(flag, language));
        let folder = project_folder(root, job);
        let listed = entry.map(|entry| self.listed_command(entry, &own, root, job));
        let mut flags = configured_flags(language, &folder, job);

        let mut setup = Setup::new(self.native_program(entry, &words, language, job)?, own.subcommand, language);
        if let Some(listed) = &listed {
            setup.add_flags(&listed.flags, &listed.folder);
        }
        setup.add_flags(&own_flags::without_wasm_flags(&flags), &folder);
        let compiler = self.native_compiler(&setup, job)?;
        if !compiler.target.starts_with("wasm") {
            flags = own_flags::without_wasm_flags(&flags);
        }
        Ok(Invocation {
            language,
            mode: Mode::Own,
            flags: if listed.is_some() { flags } else { flags::optimized(flags) },
            listed,
            folder,
            root: root.to_owned(),
            relocation: self.relocation.clone(),
            note: Omission::note(&own.omissions, compiler.family),
            compiler,
        })
    }

    /// Takes from the database only what another compiler for another target can take.
    fn through_clang(
        &self,
        root: &Path,
        entry: Option<&Entry>,
        words: &[String],
        job: &Job,
    ) -> Result<Invocation, BuildError> {
        let portable = entry.map(|entry| entry.flags(job.inputs)).unwrap_or_default();
        let language = Language::of_unit(root, entry, portable.language, job);
        let folder = project_folder(root, job);
        let configured = own_flags::without_wasm_flags(&configured_flags(language, &folder, job));
        let triple = if let Target::Triple(triple) = job.target { Some(triple) } else { None };
        let program = self.native_program(entry, words, language, job)?;
        let probe = |flags: &[String]| {
            let mut setup = Setup::new(Arc::clone(&program), Vec::new(), language);
            setup.add_flags(&[flags, &configured].concat(), &folder);
            self.native_compiler(&setup, job)
        };

        let mut flags = Vec::from_iter(triple.map(|triple| format!("--target={triple}")));
        let mut compiler = Compiler::clone(&*probe(&flags)?);
        compiler.target = triple.cloned().unwrap_or(compiler.target);
        // Clang refuses those that are meant for another architecture.
        let for_processor = [flags.clone(), own_flags::processor_flags(words)].concat();
        match probe(&for_processor) {
            Ok(_) => flags = for_processor,
            Err(BuildError::Unavailable(error)) if error.reason == probe::REFUSED => {}
            Err(error) => return Err(error),
        }
        let suits = |flag: &String| flags::suits(flag, language) && !flags::is_wasm_feature(flag);
        flags.extend(portable.flags.into_iter().filter(suits).chain(configured));
        self.standards.respell(&mut flags, &compiler, language, job)?;
        Ok(Invocation {
            compiler: Arc::new(compiler),
            language,
            mode: Mode::ThroughClang,
            listed: None,
            flags: flags::optimized(flags),
            folder,
            root: root.to_owned(),
            relocation: self.relocation.clone(),
            note: triple.is_none().then(|| MSVC_NOTE.to_owned()),
        })
    }

    fn listed_command(&self, entry: &Entry, own: &OwnFlags, root: &Path, job: &Job) -> ListedCommand {
        let folder = job.inputs.real_path(&entry.directory);
        let is_root = |input: &&String| {
            let file = in_real_folder(&folder.join(input));
            self.relocation.as_ref().map_or(file.clone(), |relocation| relocation.to_copy(&file)) == root
        };
        // The database outlives a build folder that is deleted, and `..` leads nowhere from that.
        let has_folder = job.inputs.kind(&folder) == FileKind::Folder;
        let input = own.inputs.iter().find(is_root).filter(|_| has_folder).map(PathBuf::from);
        ListedCommand { flags: own.flags.clone(), folder, input }
    }

    fn native_compiler(&self, setup: &Setup, job: &Job) -> Result<Arc<Compiler>, BuildError> {
        job.memoized(&self.native_compilers.compilers, setup, |job| setup.probe(job))
    }

    /// `words` are those of the entry's command.
    fn native_program(
        &self,
        entry: Option<&Entry>,
        words: &[String],
        language: Language,
        job: &Job,
    ) -> Result<Arc<PathBuf>, BuildError> {
        if let Some(entry) = entry.filter(|_| words.is_empty()) {
            let file = entry.file.display();
            let message = format!("the command for {file} in compile_commands.json is empty, or has an unclosed quote");
            return Err(Unavailable::new("error in compile_commands.json", message).into());
        }
        let needs_clang = needs_clang(words, job);
        // distcc runs `cc` unless it is given a compiler.
        let listed = command_line::without_launchers(words).first().filter(|word| !word.starts_with('-'));
        let sought = match (entry.zip(listed).filter(|_| !needs_clang), self.chosen_program(job)) {
            (Some((entry, path)), _) if path.contains(['/', '\\']) => Sought::Listed(entry.directory.join(path)),
            (Some((_, name)), _) => Sought::Listed(name.into()),
            (None, Some(chosen)) => Sought::Chosen(chosen.clone()),
            (None, None) if needs_clang => Sought::NewestClang,
            (None, None) => Sought::SystemDefault(language),
        };
        job.memoized(&self.native_compilers.programs, &sought, |job| sought.find(job))
    }
}

impl Sought {
    fn find(&self, job: &Job) -> Result<PathBuf, BuildError> {
        let missing = |message: String| BuildError::from(Unavailable::new(NO_COMPILER, message));
        match self {
            Sought::Listed(name) => programs::find(name, job.inputs).ok_or_else(|| {
                missing(format!(
                    "compile_commands.json names the compiler {}, which is not installed. \
                     Install it, or have your build system write that file again",
                    name.display()
                ))
            }),
            Sought::Chosen(name) => discover::chosen_program(name, NO_COMPILER, job),
            Sought::NewestClang => discover::newest(discover::installed_programs(job.inputs), |_| true, job)?
                .ok_or_else(|| {
                    let (target, install) = (job.target, install::command_for(Package::Clang, None));
                    missing(format!("the target `{target}` needs clang, and none was found. To install it: {install}"))
                }),
            Sought::SystemDefault(language) => {
                let names = if *language == Language::C { ["cc", "gcc", "clang"] } else { ["c++", "g++", "clang++"] };
                let found = names.iter().find_map(|name| programs::find(Path::new(name), job.inputs));
                found.ok_or_else(|| {
                    let (names, install) = (names.join(", "), install::command_for_native_compiler());
                    missing(format!("no compiler was found on PATH ({names}). To install one: {install}"))
                })
            }
        }
    }
}

/// Clang can make code for any target, but has the library headers of few.
pub fn with_advice(error: BuildError, invocation: &Invocation) -> BuildError {
    match error {
        BuildError::Failed(mut failure) if failure.message.ends_with("file not found") => {
            let target = &invocation.compiler.target;
            failure.message += &format!(". If it is a header of {target}, add its `--sysroot` to `clang.flags`");
            failure.into()
        }
        other => other,
    }
}

/// Whether clang stands in for the compiler of a command.
fn needs_clang(words: &[String], job: &Job) -> bool {
    matches!(job.target, Target::Triple(_)) || command_line::has_msvc_flags(words)
}

/// Those of `irlens.toml`.
fn configured_flags(language: Language, folder: &Path, job: &Job) -> Vec<String> {
    let config = &job.config.clang;
    let mut flags = OwnFlags::of(&Quoting::Posix.expand(config.flags.clone(), folder, job.inputs)).flags;
    flags.retain(|flag| flags::suits(flag, language));
    flags.extend(config.optimization.iter().map(|level| format!("-{level}")));
    flags
}
