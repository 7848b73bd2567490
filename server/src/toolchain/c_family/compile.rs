//! One run of clang on the current buffers.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::{Arc, LazyLock};

use regex::Regex;

use super::discover::Compiler;
use super::stage::{Stage, write};
use super::{Language, expose, flags, keep};
use crate::base::paths::real_path;
use crate::inputs::{Aspect, Input, Recorder};
use crate::toolchain::build::BuildInfo;
use crate::toolchain::cache::Record;
use crate::toolchain::error::{BuildError, Failure};
use crate::toolchain::install::{self, Package};
use crate::toolchain::{Callee, Job, Variant, depfile};

/// All that decides the output, apart from the content of files.
#[derive(Debug, Clone)]
pub struct Invocation {
    pub compiler: Arc<Compiler>,
    pub language: Language,
    pub flags: Vec<String>,
    /// Where the relative paths among the flags start.
    pub folder: PathBuf,
    pub root: PathBuf,
}

/// A target, and the library headers that go with it.
struct Platform {
    target: String,
    flags: Vec<String>,
    system_folders: Vec<PathBuf>,
    note: Option<&'static str>,
}

/// Which functions get a body beyond those that a plain compile gives one.
#[derive(Clone, Copy)]
enum Kept<'a> {
    Nothing,
    UsersFunctions,
    Callee(&'a Callee),
}

/// What a run of clang opened, or tried to.
#[derive(Default)]
struct Dependencies {
    /// In the order in which they were read.
    read: Vec<PathBuf>,
    /// The names of the headers that were not found.
    missing: Vec<PathBuf>,
}

const HOST_NOTE: &str = "approximate: compiled against the host's headers, as WASI's do not suffice";

impl Invocation {
    /// Unless the cache has the result.
    pub fn compile_once(&self, variant: Variant, job: &Job) -> Result<Record<BuildInfo>, BuildError> {
        job.cached(&(self, variant), &self.expected_inputs(), |job| self.leniently(|unit| unit.compile(variant, job)))
    }

    /// Without the fallback on the host's headers.
    pub fn compile_for_wasi(&self, job: &Job) -> Result<Record<BuildInfo>, BuildError> {
        job.cached(&(self, "wasi"), &self.expected_inputs(), |job| {
            self.compile_for(&self.wasi(), Kept::Nothing, &Stage::new(self, job)?, job)
        })
    }

    /// Likewise, for an object that exports a function whatever its linkage is.
    pub fn compile_exposing(&self, callee: &Callee, job: &Job) -> Result<Record<BuildInfo>, BuildError> {
        job.cached(&(self, callee), &self.expected_inputs(), |job| {
            self.leniently(|unit| unit.compile_for(&unit.wasi(), Kept::Callee(callee), &Stage::new(unit, job)?, job))
        })
    }

    /// Whether preprocessing reads a header.
    pub fn includes(&self, header: &Path, job: &Job) -> Result<bool, BuildError> {
        let header = job.inputs.real_path(header);
        let answer = job.cached(&(self, &header), &self.expected_inputs(), |job| {
            let (stage, platform) = (Stage::new(self, job)?, self.wasi());
            let mut dependencies = self.preprocess(&platform, &stage, job)?;
            dependencies.read.retain(|file| !platform.owns(file));
            let position = dependencies.read.iter().position(|file| job.inputs.real_path(file) == header);
            // Only what was read before the header decides, so typing in it changes nothing.
            dependencies.read.truncate(position.unwrap_or(usize::MAX));
            self.record(&dependencies, &platform, &stage, job.inputs);
            Ok(Record::new(position.is_some()))
        });
        Ok(answer?.value)
    }

    fn expected_inputs(&self) -> [Input; 1] {
        [Input::Path(real_path(&self.root), Aspect::Source)]
    }

    /// Clang makes errors of some warnings, such as an undeclared function, where gcc goes on. These are turned off
    /// only as a last resort, since a function that WASI does not declare calls for the host's headers.
    fn leniently<T>(&self, compile: impl Fn(&Invocation) -> Result<T, BuildError>) -> Result<T, BuildError> {
        match compile(self) {
            Err(BuildError::Failed(failure)) if is_warning(&failure) => {
                let mut lenient = self.clone();
                lenient.flags.push("-Wno-everything".to_owned());
                compile(&lenient)
            }
            result => result,
        }
    }

    fn compile(&self, variant: Variant, job: &Job) -> Result<Record<BuildInfo>, BuildError> {
        let stage = Stage::new(self, job)?;
        let wasi = self.wasi();
        let kept = if variant == Variant::Standalone { Kept::UsersFunctions } else { Kept::Nothing };
        let first = match self.compile_for(&wasi, kept, &stage, job) {
            // An error with no place, as when clang is killed, says nothing of the headers.
            Err(BuildError::Failed(failure)) if job.config.clang.target.is_none() && failure.line.is_some() => failure,
            result => return result,
        };
        let host = self.host(&stage, job)?;
        let second = match self.compile_for(&host, kept, &stage, job) {
            Err(BuildError::Failed(failure)) => failure,
            result => return result,
        };
        // The attempt that came further is the one that met the user's own mistake.
        let progress = |failure: &Failure, platform: &Platform| {
            let is_users = failure.file.as_ref().is_some_and(|file| !platform.owns(file));
            (is_users && !failure.message.ends_with("file not found"), is_users, failure.line)
        };
        let mut failure = if progress(&second, &host) > progress(&first, &wasi) { second } else { first };
        if self.compiler.wasi_headers.is_none() && !progress(&failure, &host).0 {
            let package = if self.language == Language::C { Package::WasiForC } else { Package::WasiForCpp };
            let install = install::command_for(package, Some(&self.compiler.version));
            failure.message += &format!(". WASI's headers are missing. To install them: {install}");
        }
        Err(failure.into())
    }

    fn compile_for(
        &self,
        platform: &Platform,
        kept: Kept,
        stage: &Stage,
        job: &Job,
    ) -> Result<Record<BuildInfo>, BuildError> {
        let unusable = |error| job.cache.unusable(error);
        let [object, ir, list] = ["out.o", "out.ll", "out.d"].map(|name| stage.folder().join(name));
        let run = |command: &mut Command| match job.run(command)? {
            output if output.status.success() => Ok(()),
            output => Err(BuildError::from(self.first_error(&output, stage))),
        };
        let mut command = self.command(platform, stage);
        command.args(["-MD", "-MT", "o", "-MF"]).arg(&list).args(&stage.arguments);
        match kept {
            Kept::Nothing => command.args(["-c", "-o"]).arg(&object),
            Kept::UsersFunctions | Kept::Callee(_) => {
                command.args(["-femit-all-decls", "-Xclang", "-disable-llvm-passes", "-S", "-emit-llvm", "-o"]).arg(&ir)
            }
        };
        // An earlier attempt may have left its list.
        _ = fs::remove_file(&list);
        let compiled = run(&mut command);
        let dependencies = match (fs::read_to_string(&list), &compiled) {
            (Ok(list), _) => self.dependencies_in(&list, stage),
            // Clang writes no list when a header is missing.
            (Err(_), Err(BuildError::Failed(_) | BuildError::TimedOut(_))) => {
                self.preprocess(platform, stage, job).unwrap_or_default()
            }
            (Err(_), Err(_)) => Dependencies::default(),
            (Err(error), Ok(())) => return Err(unusable(error).into()),
        };
        self.record(&dependencies, platform, stage, job.inputs);
        compiled?;
        if !matches!(kept, Kept::Nothing) {
            let text = fs::read_to_string(&ir).map_err(unusable)?;
            let is_users = |file: &Path| file == self.root || !platform.owns(file);
            let rewritten = match kept {
                Kept::Callee(callee) => expose::expose(&text, callee)?,
                _ => keep::keep_functions(&text, is_users),
            };
            fs::write(&ir, rewritten).map_err(unusable)?;
            run(self.command(platform, stage).args(["-x", "ir", "-c"]).arg(&ir).arg("-o").arg(&object))?;
        }
        Ok(Record { value: self.info(platform), bytes: fs::read(object).map_err(unusable)? })
    }

    /// Despite errors and missing headers, the list comes out whole.
    fn preprocess(&self, platform: &Platform, stage: &Stage, job: &Job) -> Result<Dependencies, BuildError> {
        let output = job.run(self.command(platform, stage).args(["-M", "-MG", "-MT", "o"]).args(&stage.arguments))?;
        let was_killed = output.status.code().is_none();
        if was_killed {
            return Err(Failure::from_output("clang", &output).into());
        }
        Ok(self.dependencies_in(&String::from_utf8_lossy(&output.stdout), stage))
    }

    fn wasi(&self) -> Platform {
        let system_folders = with_real_paths(&self.compiler.system_folders);
        Platform { target: self.compiler.target.clone(), flags: Vec::new(), system_folders, note: None }
    }

    /// Nothing is linked, so the host's declarations serve for what WASI lacks.
    fn host(&self, stage: &Stage, job: &Job) -> Result<Platform, BuildError> {
        let mut folders = self.compiler.host_folders(self.language, job)?;
        // A 64-bit glibc asks for this list of unimplemented functions, and does not ship it.
        let stubs = stage.folder().join("host");
        write(&stubs.join("gnu/stubs-32.h"), "").map_err(|error| job.cache.unusable(error))?;
        folders.push(stubs);
        let mut flags = vec!["-nostdlibinc".to_owned()];
        if cfg!(target_os = "linux") {
            flags.extend(["-D__linux__", "-D__unix__", "-D__regparm__(x)="].map(String::from));
        }
        if self.language == Language::Cpp {
            flags.push("-D_GNU_SOURCE".to_owned());
        }
        flags.extend(folders.iter().map(|folder| format!("-isystem{}", folder.display())));
        let system_folders = with_real_paths(&folders);
        Ok(Platform { target: "wasm32-unknown-unknown".to_owned(), flags, system_folders, note: Some(HOST_NOTE) })
    }

    fn command(&self, platform: &Platform, stage: &Stage) -> Command {
        let mut command = Command::new(&self.compiler.path);
        command.current_dir(stage.folder());
        for argument in platform.arguments(&stage.flags) {
            // Given to the driver, `-include` would pick up the native build's precompiled header.
            match argument.strip_prefix("-include").filter(|file| Path::new(file).is_absolute()) {
                Some(file) => command.args(["-Xclang", "-include", "-Xclang", file]),
                None => command.arg(argument),
            };
        }
        command.args(["-w", "-fno-color-diagnostics", "-fno-caret-diagnostics", "-fno-crash-diagnostics"]);
        command
    }

    fn info(&self, platform: &Platform) -> BuildInfo {
        let mut command = vec![self.compiler.path.display().to_string()];
        command.extend(platform.arguments(&self.flags));
        if platform.note.is_some() {
            // The last folder of headers is gone after the compile.
            command.remove(command.len() - 2);
        }
        command.extend(["-c", "-x", self.language.name(), &self.root.to_string_lossy()].map(String::from));
        BuildInfo {
            compiler: format!("clang {}", self.compiler.version),
            target: platform.target.clone(),
            optimization: flags::optimization(&self.flags).to_owned(),
            command,
            rustc_flags: Vec::new(),
            note: platform.note.map(str::to_owned),
            stub_calls: Vec::new(),
        }
    }

    fn dependencies_in(&self, list: &str, stage: &Stage) -> Dependencies {
        let mut dependencies = Dependencies::default();
        for name in depfile::files(list) {
            // Every path that clang was given is absolute, so a relative one is spelled as an `#include` has it.
            if name.is_relative() && !self.folder.join(&name).exists() {
                dependencies.missing.push(name);
                continue;
            }
            let file = stage.original(self.folder.join(name));
            if !file.starts_with(stage.folder()) {
                dependencies.read.push(file);
            }
        }
        dependencies
    }

    fn record(&self, dependencies: &Dependencies, platform: &Platform, stage: &Stage, recorder: &Recorder) {
        let mut users_files = vec![self.root.as_path()];
        for file in dependencies.read.iter().filter(|file| **file != self.root) {
            if platform.owns(file) {
                recorder.note_read(file, Aspect::Content);
            } else {
                users_files.push(file);
            }
        }
        for file in &users_files {
            stage.record_source(file, recorder);
        }
        let mut rivals = self.rivals_of(&users_files, &dependencies.missing, recorder);
        // A library that is installed later brings its header to a folder of the system.
        for folder in platform.system_folders.iter().filter(|folder| !folder.starts_with(stage.folder())) {
            rivals.extend(dependencies.missing.iter().map(|name| folder.join(name)));
        }
        let read: HashSet<&PathBuf> = dependencies.read.iter().collect();
        for rival in rivals.iter().filter(|rival| !read.contains(rival)) {
            recorder.note(rival, Aspect::Presence);
        }
    }

    fn first_error(&self, output: &Output, stage: &Stage) -> Failure {
        static ERROR: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"(?mR)^(.+?):(\d+):\d+: (?:fatal )?error: (.*)").unwrap());
        let text = String::from_utf8_lossy(&output.stderr);
        match ERROR.captures(&text) {
            // Places such as `<built-in>` are in no file.
            Some(error) if error[1].starts_with('<') => {
                Failure { line: error[2].parse().ok(), ..Failure::new(&error[3]) }
            }
            Some(error) => {
                let file = real_path(&stage.original(self.folder.join(&error[1])));
                Failure { file: Some(file), line: error[2].parse().ok(), message: error[3].to_owned() }
            }
            None => Failure::from_output("clang", output),
        }
    }
}

impl Platform {
    fn arguments(&self, users_flags: &[String]) -> Vec<String> {
        let mut arguments = vec![format!("--target={}", self.target)];
        arguments.extend(users_flags.iter().chain(&self.flags).cloned());
        arguments.push("-g".to_owned());
        arguments
    }

    fn owns(&self, file: &Path) -> bool {
        self.system_folders.iter().any(|folder| file.starts_with(folder))
    }
}

/// Clang ends such a message with the warning's flag, as in `[-Wimplicit-int]`.
fn is_warning(failure: &Failure) -> bool {
    failure.message.contains(" [-W")
}

/// Clang spells a library header now with and now without the `..` and links of its folder.
fn with_real_paths(folders: &[PathBuf]) -> Vec<PathBuf> {
    folders.iter().flat_map(|folder| [folder.clone(), real_path(folder)]).collect()
}
