//! One run of clang on the current buffers.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::LazyLock;
use std::{fs, io};

use regex::Regex;
use tempfile::TempDir;

use super::confine::{Confined, confine};
use super::discover::Compiler;
use super::{Language, flags, keep};
use crate::base::overlay::Overlay;
use crate::base::paths::{folder_of, real_path};
use crate::toolchain::build::BuildInfo;
use crate::toolchain::cache::Record;
use crate::toolchain::error::{BuildError, Failure};
use crate::toolchain::inputs::{Digest, Input, Inputs, Watch};
use crate::toolchain::install::{self, Package};
use crate::toolchain::{Job, Variant, depfile};

/// All that decides the output, apart from the content of files.
#[derive(Debug)]
pub struct Invocation {
    pub compiler: Compiler,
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

/// The files of one compile: copies of the unsaved buffers, and what clang writes.
struct Stage {
    scratch: TempDir,
    /// The user's flags, for a clang that runs in the scratch folder.
    flags: Confined,
    /// Name the input, and put the copies in place of the saved files.
    arguments: Vec<String>,
    /// The content of each replaced file, by its real path.
    buffers: HashMap<PathBuf, Digest>,
    /// The folder that holds the root's copy if the root has never been saved, and the root's own.
    stand_in: (PathBuf, PathBuf),
}

const HOST_NOTE: &str = "approximate: compiled against the host's headers, as WASI's do not suffice";

impl Invocation {
    /// Unless the cache has the result.
    pub fn compile_once(&self, variant: Variant, job: &Job) -> Result<Record<BuildInfo>, BuildError> {
        let expected = [Input::Source(self.root.clone())];
        job.cache.remember(&(self, variant), &expected, job.overlay, |watch| self.compile(variant, watch, job))
    }

    /// Without the fallback on the host's headers.
    pub fn compile_for_wasi(&self, job: &Job) -> Result<Record<BuildInfo>, BuildError> {
        job.cache.remember(&(self, "wasi"), &[], job.overlay, |watch| {
            self.compile_for(&self.wasi(), Variant::Real, &Stage::new(self, job)?, watch, job)
        })
    }

    fn compile(&self, variant: Variant, watch: &Watch, job: &Job) -> Result<Record<BuildInfo>, BuildError> {
        let stage = Stage::new(self, job)?;
        let wasi = self.wasi();
        let first = match self.compile_for(&wasi, variant, &stage, watch, job) {
            // An error with no place, as when clang is killed, says nothing of the headers.
            Err(BuildError::Failed(failure)) if job.config.clang.target.is_none() && failure.line.is_some() => failure,
            result => return result,
        };
        let host = self.host(&stage, job)?;
        let second = match self.compile_for(&host, variant, &stage, watch, job) {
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

    /// Whether preprocessing reads a header.
    pub fn includes(&self, header: &Path, watch: &Watch, job: &Job) -> Result<Record<bool>, BuildError> {
        let (stage, platform) = (Stage::new(self, job)?, self.wasi());
        // Despite errors and missing headers, the list comes out whole.
        let output = job.run(self.command(&platform, &stage).args(["-M", "-MG", "-MT", "o"]).args(&stage.arguments))?;
        let mut files = self.files_in(&String::from_utf8_lossy(&output.stdout), &stage);
        files.retain(|file| !platform.owns(file));
        let header = real_path(header);
        let position = files.iter().position(|file| real_path(file) == header);
        // Only what was read before the header decides, so typing in it changes nothing.
        files.truncate(position.unwrap_or(files.len()));
        let mut inputs = stage.flag_inputs(watch);
        for file in files.into_iter().chain([self.root.clone()]) {
            match stage.buffers.get(&real_path(&file)) {
                Some(digest) => inputs.insert(Input::Source(file), *digest),
                None => watch.record(&mut inputs, Input::Source(file)),
            }
        }
        // A list that breaks off must not be remembered.
        if !output.stdout.ends_with(b"\n") {
            inputs.invalidate(Input::Source(self.root.clone()));
        }
        Ok(Record::new(position.is_some(), inputs))
    }

    fn compile_for(
        &self,
        platform: &Platform,
        variant: Variant,
        stage: &Stage,
        watch: &Watch,
        job: &Job,
    ) -> Result<Record<BuildInfo>, BuildError> {
        let unusable = |error| job.cache.unusable(error);
        let [object, ir, list] = ["out.o", "out.ll", "out.d"].map(|name| stage.scratch.path().join(name));
        let run = |command: &mut Command| match job.run(command)? {
            output if output.status.success() => Ok(()),
            output => Err(BuildError::from(self.first_error(&output, stage))),
        };
        let mut command = self.command(platform, stage);
        command.args(["-MD", "-MT", "o", "-MF"]).arg(&list).args(&stage.arguments);
        match variant {
            Variant::Real => run(command.args(["-c", "-o"]).arg(&object))?,
            Variant::Standalone => {
                command.args(["-femit-all-decls", "-Xclang", "-disable-llvm-passes"]);
                run(command.args(["-S", "-emit-llvm", "-o"]).arg(&ir))?;
                let text = fs::read_to_string(&ir).map_err(unusable)?;
                let is_users = |file: &Path| file == self.root || !platform.owns(file);
                fs::write(&ir, keep::keep_functions(&text, is_users)).map_err(unusable)?;
                run(self.command(platform, stage).args(["-x", "ir", "-c"]).arg(&ir).arg("-o").arg(&object))?;
            }
        }
        let files = self.files_in(&fs::read_to_string(list).map_err(unusable)?, stage);
        Ok(Record {
            value: self.info(platform),
            bytes: fs::read(object).map_err(unusable)?,
            inputs: self.inputs(files, platform, stage, watch, job.overlay),
        })
    }

    fn wasi(&self) -> Platform {
        let system_folders = with_real_paths(&self.compiler.system_folders);
        Platform { target: self.compiler.target.clone(), flags: Vec::new(), system_folders, note: None }
    }

    /// Nothing is linked, so the host's declarations serve for what WASI lacks.
    fn host(&self, stage: &Stage, job: &Job) -> Result<Platform, BuildError> {
        let mut folders = self.compiler.host_folders(self.language, job)?;
        // A 64-bit glibc asks for this list of unimplemented functions, and does not ship it.
        let stubs = stage.scratch.path().join("host");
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
        command.current_dir(stage.scratch.path());
        for argument in platform.arguments(&stage.flags.arguments) {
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
        }
    }

    fn files_in(&self, list: &str, stage: &Stage) -> Vec<PathBuf> {
        let files = depfile::files(list).into_iter().map(|file| stage.original(self.folder.join(file)));
        files.filter(|file| !file.starts_with(stage.scratch.path())).collect()
    }

    fn inputs(
        &self,
        files: Vec<PathBuf>,
        platform: &Platform,
        stage: &Stage,
        watch: &Watch,
        overlay: &Overlay,
    ) -> Inputs {
        let mut inputs = stage.flag_inputs(watch);
        let mut users_files = Vec::new();
        for file in &files {
            if *file != self.root && platform.owns(file) {
                watch.record_read(&mut inputs, Input::File(file.clone()));
                continue;
            }
            match stage.buffers.get(&real_path(file)) {
                Some(digest) => inputs.insert(Input::Source(file.clone()), *digest),
                None => watch.record_read(&mut inputs, Input::Source(file.clone())),
            }
            users_files.push(file.as_path());
        }
        for rival in self.rivals_of(&users_files, overlay).into_iter().filter(|rival| !files.contains(rival)) {
            // One that is there and was not read, as behind an `#if`, matters only by being there.
            watch.record(&mut inputs, if rival.exists() { Input::Presence(rival) } else { Input::File(rival) });
        }
        inputs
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
                let missing = error[3].strip_prefix('\'').and_then(|rest| rest.split_once("' file not found"));
                let awaited = missing.map(|(name, _)| self.places_for(Path::new(name), &file)).unwrap_or_default();
                Failure { file: Some(file), line: error[2].parse().ok(), message: error[3].to_owned(), awaited }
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

impl Stage {
    fn new(invocation: &Invocation, job: &Job) -> Result<Stage, BuildError> {
        let unusable = |error| job.cache.unusable(error);
        let scratch = job.cache.scratch()?;
        let flags = confine(&invocation.flags, &invocation.folder, scratch.path())
            .map_err(|error| Failure::new(format!("cannot follow clang's flags: {error}")))?;
        let (mut arguments, mut buffers) = (Vec::new(), HashMap::new());
        for (index, (path, text)) in job.overlay.iter().enumerate() {
            let digest = Digest::of(text.as_bytes());
            // Clang splits the pair at the first semicolon. Such a file is compiled as saved.
            if digest != Digest::of_file(path) && !path.to_string_lossy().contains(';') {
                let copy = scratch.path().join(format!("buffer-{index}"));
                write(&copy, text).map_err(unusable)?;
                let pair = format!("{};{}", path.display(), copy.display());
                arguments.extend(["-Xclang", "-remap-file", "-Xclang", &pair].map(String::from));
                buffers.insert(path.to_owned(), digest);
            }
        }
        let mut input = invocation.root.clone();
        let stand_in = (scratch.path().join("unsaved"), folder_of(&input).to_owned());
        // The driver refuses an input that is not on disk, whatever is remapped.
        if let Some(text) = job.overlay.get(&input).filter(|_| !input.exists()) {
            input = stand_in.0.join(input.file_name().unwrap_or_default());
            write(&input, text).map_err(unusable)?;
            arguments.push(format!("-iquote{}", stand_in.1.display()));
            arguments.push(format!("-ffile-prefix-map={}={}", stand_in.0.display(), stand_in.1.display()));
        }
        arguments.extend(["-x", invocation.language.name(), &input.to_string_lossy()].map(String::from));
        Ok(Stage { scratch, flags, arguments, buffers, stand_in })
    }

    fn flag_inputs(&self, watch: &Watch) -> Inputs {
        let mut inputs = Inputs::default();
        for file in &self.flags.files_read {
            watch.record(&mut inputs, Input::File(file.clone()));
        }
        inputs
    }

    fn original(&self, file: PathBuf) -> PathBuf {
        file.strip_prefix(&self.stand_in.0).map(|name| self.stand_in.1.join(name)).unwrap_or(file)
    }
}

/// Clang spells a library header now with and now without the `..` and links of its folder.
fn with_real_paths(folders: &[PathBuf]) -> Vec<PathBuf> {
    folders.iter().flat_map(|folder| [folder.clone(), real_path(folder)]).collect()
}

fn write(path: &Path, text: &str) -> io::Result<()> {
    fs::create_dir_all(folder_of(path))?;
    fs::write(path, text)
}
