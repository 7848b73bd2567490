//! Running a compiler on the current buffers.

use std::fs;
use std::path::Path;
use std::process::{Command, Output};
use std::sync::LazyLock;

use regex::Regex;
use std::time::Instant;

use super::compiler::{Family, command_in};
use super::dependencies::Dependencies;
use super::invocation::{Invocation, Mode, Platform};
use super::stage::Stage;
use super::{keep, native, wasm};
use crate::base::paths::real_path;
use crate::inputs::{Aspect, Input};
use crate::toolchain::build::BuildInfo;
use crate::toolchain::cache::Record;
use crate::toolchain::error::{BuildError, Failure};
use crate::toolchain::{Callee, Job, Variant};

/// Which functions get a body beyond those that a plain compile gives one.
#[derive(Clone, Copy)]
pub enum Kept<'a> {
    Nothing,
    UsersFunctions,
    Callee(&'a Callee),
}

/// The runs of a compiler that make one object.
pub struct Compile<'a> {
    pub invocation: &'a Invocation,
    pub platform: &'a Platform,
    pub stage: &'a Stage,
    pub job: &'a Job<'a>,
}

const OBJECT: &str = "out.o";
const DEPENDENCY_LIST: &str = "out.d";

const CLANG_FLAGS: [&str; 4] = ["-w", "-fno-color-diagnostics", "-fno-caret-diagnostics", "-fno-crash-diagnostics"];
const GCC_FLAGS: [&str; 5] = [
    "-w",
    "-pipe",
    // A file of specs may ask for it.
    "-fno-lto",
    // An error is then placed where a macro is used, as clang places it.
    "-ftrack-macro-expansion=0",
    // This takes most of the time that debug information costs. Without all tracking, gcc records fewer inlined calls.
    "-fno-var-tracking-assignments",
];

impl Invocation {
    /// Unless the cache has the result.
    pub fn compile_once(&self, variant: Variant, job: &Job) -> Result<Record<BuildInfo>, BuildError> {
        let kept = if variant == Variant::Standalone { Kept::UsersFunctions } else { Kept::Nothing };
        let compile = |job: &Job| match self.mode {
            Mode::Wasm => self.leniently(|unit| unit.compile_with_any_headers(kept, job)),
            Mode::ThroughClang => {
                self.leniently(|unit| unit.compile(kept, job)).map_err(|error| native::with_advice(error, self))
            }
            Mode::Own => self.compile(kept, job),
        };
        job.compiled(&(self, variant), &self.expected_inputs(), |job| {
            let start = Instant::now();
            let mut record = compile(job)?;
            record.value.compile_time = start.elapsed();
            Ok(record)
        })
    }

    /// Whether preprocessing reads a header.
    pub fn includes(&self, header: &Path, job: &Job) -> Result<bool, BuildError> {
        let header = job.inputs.real_path(header);
        let answer = job.cached(&(self, &header), &self.expected_inputs(), |job| {
            let (stage, platform) = (Stage::new(self, job)?, self.platform());
            let compile = Compile { invocation: self, platform: &platform, stage: &stage, job };
            let mut dependencies = compile.preprocess()?;
            dependencies.read.retain(|file| !platform.owns(file));
            let position = dependencies.read.iter().position(|file| job.inputs.real_path(file) == header);
            // Only what was read before the header decides, so typing in it changes nothing.
            dependencies.read.truncate(position.unwrap_or(usize::MAX));
            compile.record(&dependencies);
            Ok(Record::new(position.is_some()))
        });
        Ok(answer?.value)
    }

    pub fn expected_inputs(&self) -> [Input; 1] {
        [Input::Path(real_path(&self.root), Aspect::Source)]
    }

    /// Clang makes errors of some warnings, such as an undeclared function, where gcc goes on. These are turned off
    /// only as a last resort, since a function that WASI does not declare calls for the host's headers.
    pub fn leniently<T>(&self, compile: impl Fn(&Invocation) -> Result<T, BuildError>) -> Result<T, BuildError> {
        match compile(self) {
            Err(BuildError::Failed(failure)) if is_warning(&failure) => {
                let mut lenient = self.clone();
                lenient.flags.push("-Wno-everything".to_owned());
                compile(&lenient)
            }
            result => result,
        }
    }

    /// For the compiler's own platform.
    pub fn compile(&self, kept: Kept, job: &Job) -> Result<Record<BuildInfo>, BuildError> {
        Compile { invocation: self, platform: &self.platform(), stage: &Stage::new(self, job)?, job }.object(kept)
    }
}

impl Compile<'_> {
    pub fn object(&self, kept: Kept) -> Result<Record<BuildInfo>, BuildError> {
        match kept {
            Kept::Nothing => self.read_sources(&["-c"], OBJECT)?,
            Kept::Callee(callee) => self.through_llvm_ir(|ir| Ok(wasm::expose(ir, callee)?))?,
            Kept::UsersFunctions => match self.invocation.compiler.family {
                Family::Clang => {
                    self.through_llvm_ir(|ir| Ok(keep::clang::keep_functions(ir, |file| self.is_users(file))))?;
                }
                Family::Gcc => keep::gcc::compile_keeping_functions(self)?,
            },
        }
        Ok(Record { value: self.invocation.info(self.platform, self.stage.folder()), bytes: self.output(OBJECT)? })
    }

    /// Runs the compiler on the root, and records all that it reads. `output` is a name in the scratch folder.
    pub fn read_sources(&self, action: &[&str], output: &str) -> Result<(), BuildError> {
        let list = self.stage.folder().join(DEPENDENCY_LIST);
        loop {
            // An earlier attempt may have left its list.
            _ = fs::remove_file(&list);
            let mut command = self.command();
            command.args(["-MD", "-MT", "o", "-MF"]).arg(&list).args(&self.stage.arguments);
            let compiled = self.run(command.args(action).arg("-o").arg(self.stage.folder().join(output)));
            let dependencies = match (fs::read(&list), &compiled) {
                (Ok(list), _) => self.dependencies_in(&list),
                // A compiler writes no list when a header is missing.
                (Err(_), Err(BuildError::Failed(_) | BuildError::TimedOut(_))) => {
                    self.list_dependencies().unwrap_or_default()
                }
                (Err(_), Err(_)) => Dependencies::default(),
                (Err(error), Ok(())) => return Err(self.job.cache.unusable(error).into()),
            };
            if !self.widen_mirror(&dependencies)? {
                self.record(&dependencies);
                self.check_version_of(&dependencies)?;
                return compiled;
            }
        }
    }

    /// Makes the object from a text that needs no preprocessor. `language` is as `-x` takes it.
    pub fn finish(&self, text: &[u8], name: &str, language: &str, flags: &[&str]) -> Result<(), BuildError> {
        let [input, object] = [name, OBJECT].map(|name| self.stage.folder().join(name));
        fs::write(&input, text).map_err(|error| self.job.cache.unusable(error))?;
        self.run(self.command().args(flags).args(["-x", language, "-c"]).arg(input).arg("-o").arg(object))
    }

    pub fn output(&self, name: &str) -> Result<Vec<u8>, BuildError> {
        Ok(fs::read(self.stage.folder().join(name)).map_err(|error| self.job.cache.unusable(error))?)
    }

    pub fn is_users(&self, file: &Path) -> bool {
        file == self.invocation.root || !self.platform.owns(file)
    }

    /// Stops clang after its front end, with every function emitted, and goes on with the rewritten text.
    fn through_llvm_ir(&self, rewrite: impl Fn(&str) -> Result<String, BuildError>) -> Result<(), BuildError> {
        const IR: &str = "out.ll";
        let front_end = ["-Xclang", "-disable-llvm-passes", "-S", "-emit-llvm"];
        match self.read_sources(&[&["-femit-all-decls"], &front_end[..]].concat(), IR) {
            // Some intrinsics in clang's own headers compile only where they are used. Unused functions are then lost.
            Err(BuildError::Failed(_)) if self.invocation.mode != Mode::Wasm => self.read_sources(&front_end, IR)?,
            result => result?,
        }
        let rewritten = rewrite(&String::from_utf8_lossy(&self.output(IR)?))?;
        self.finish(rewritten.as_bytes(), IR, "ir", &[])
    }

    fn preprocess(&self) -> Result<Dependencies, BuildError> {
        loop {
            let dependencies = self.list_dependencies()?;
            if !self.widen_mirror(&dependencies)? {
                return Ok(dependencies);
            }
        }
    }

    /// Despite errors and missing headers, the list comes out whole.
    fn list_dependencies(&self) -> Result<Dependencies, BuildError> {
        let output = self.job.run(self.command().args(["-M", "-MG", "-MT", "o"]).args(&self.stage.arguments))?;
        let was_killed = output.status.code().is_none();
        if was_killed {
            return Err(Failure::from_output(self.invocation.compiler.family.name(), &output).into());
        }
        Ok(self.dependencies_in(&output.stdout))
    }

    /// Whether the compiler missed an unsaved buffer, which it may find if it is run again.
    fn widen_mirror(&self, dependencies: &Dependencies) -> Result<bool, BuildError> {
        let Some(mirror) = self.stage.mirror.as_ref().filter(|_| !dependencies.missed_buffers.is_empty()) else {
            return Ok(false);
        };
        let users_files = dependencies.read.iter().filter(|file| self.is_users(file));
        Ok(mirror.widen(users_files).map_err(|error| self.job.cache.unusable(error))?)
    }

    fn run(&self, command: &mut Command) -> Result<(), BuildError> {
        let output = self.job.run(command)?;
        if output.status.success() { Ok(()) } else { Err(self.first_error(output).into()) }
    }

    fn command(&self) -> Command {
        let compiler = &self.invocation.compiler;
        let mut command = command_in(self.stage.folder(), &compiler.path, &compiler.subcommand);
        let arguments = self.platform.arguments(&self.stage.flags);
        if compiler.family == Family::Gcc {
            command.args(arguments).args(GCC_FLAGS);
            self.job.remarking.ask_gcc(&mut command);
            return command;
        }
        for argument in arguments {
            // Given to the driver, `-include` would pick up the project's own precompiled header.
            match argument.strip_prefix("-include").filter(|file| Path::new(file).is_absolute()) {
                Some(file) => command.args(["-Xclang", "-include", "-Xclang", file]),
                None => command.arg(argument),
            };
        }
        command.args(CLANG_FLAGS);
        self.job.remarking.ask_clang(&mut command);
        command
    }

    fn first_error(&self, mut output: Output) -> Failure {
        // The assembler gives no column.
        static ERROR: LazyLock<Regex> = LazyLock::new(|| {
            let kinds = "fatal error|error|Error|internal compiler error|sorry, unimplemented";
            Regex::new(&format!(r"(?mR)^(.+?):(\d+):(?:\d+:)? (?:{kinds}): (.*)")).unwrap()
        });
        let text = self.stage.with_original_paths(&String::from_utf8_lossy(&output.stderr));
        let Some(error) = ERROR.captures(&text) else {
            output.stderr = text.into_bytes();
            return Failure::from_output(self.invocation.compiler.family.name(), &output);
        };
        let (line, message) = (error[2].parse().ok(), error[3].to_owned());
        // Places such as `<built-in>` and `{standard input}` are in no file.
        if error[1].starts_with(['<', '{']) {
            return Failure { file: None, line, message };
        }
        let file = self.stage.original(self.invocation.working_folder().join(&error[1]));
        Failure { file: Some(real_path(&file)), line, message }
    }
}

/// Clang ends such a message with the warning's flag, as in `[-Wimplicit-int]`.
fn is_warning(failure: &Failure) -> bool {
    failure.message.contains(" [-W")
}
