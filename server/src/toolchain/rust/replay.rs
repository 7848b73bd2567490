//! Running a rustc command again in the mirror, for its objects and their debug information.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use cargo_metadata::diagnostic::Diagnostic;

use super::arguments::{Arguments, CrateType};
use super::diagnostic::failure_of;
use super::discover::{DEFAULT_TARGET, WASI_TARGET};
use super::mirror::Mirror;
use super::modules::Modules;
use super::wrapper::{Role, RustcCall, own_objects};
use super::{Plan, Product, expose, keep, mir, stubs};
use crate::base::paths::{entries_of, real_path};
use crate::toolchain::build::{BuildInfo, StubCall};
use crate::toolchain::cache::Record;
use crate::toolchain::error::{BuildError, Failure};
use crate::toolchain::{Job, Variant, depfile};

pub struct Replay<'a> {
    pub plan: &'a Plan<'a>,
    pub call: &'a RustcCall,
    /// The command to show.
    pub command: Vec<String>,
    pub modules: &'a Modules,
}

/// What came of one run of rustc.
struct Outcome {
    /// Or all the errors.
    objects: Result<Vec<u8>, Vec<Failure>>,
    /// What it read. Empty if it failed before it had expanded the macros.
    dependency_list: String,
}

/// A file of the crate, with the statics that keep its functions.
struct KeptFile {
    path: PathBuf,
    real_path: PathBuf,
    text: String,
    keepers: Vec<keep::Keeper>,
}

/// Name resolution, type checking and instantiation each hold back the errors of the next.
const STANDALONE_ATTEMPTS: usize = 4;

const LTO_NOTE: &str = "measured before link-time optimisation, which runs when a binary is linked";

impl Replay<'_> {
    pub fn run(self, mirror: &mut Mirror, job: &Job) -> Result<Record<BuildInfo>, BuildError> {
        let arguments = Arguments::new(&self.call.command[1..], &self.plan.target.name);
        if let Some(callee) = self.plan.callee {
            expose::expose(callee, mirror, job)?;
        }
        let start = Instant::now();
        let outcome = match self.plan.product {
            Product::Objects(Variant::Real) | Product::Program | Product::Mir => self.compile(&arguments, mirror, job),
            Product::Objects(Variant::Standalone) => self.compile_standalone(&arguments, mirror, job),
        };
        let outcome = outcome.inspect_err(|_| self.record_likely_sources(&[], mirror, job))?;
        mirror.record_list(&outcome.dependency_list, &self.call.folder, job);
        let bytes = outcome.objects.map_err(|mut errors| {
            self.record_likely_sources(&errors, mirror, job);
            errors.swap_remove(0)
        })?;
        let value = BuildInfo {
            compile_time: start.elapsed(),
            stub_calls: self.stub_calls(&outcome.dependency_list, mirror),
            cfg: self.cfg(&arguments, &outcome.dependency_list, mirror, job)?,
            compiler: format!("rustc {}", self.plan.rustc.version),
            target: arguments.target.clone(),
            optimization: format!("O{}", arguments.value_of("-Copt-level=").unwrap_or("0")),
            command: self.command,
            rustc_flags: arguments.deciding_code(),
            note: match self.plan.product {
                Product::Objects(_) => arguments.leaves_lto_to_linker().then(|| LTO_NOTE.to_owned()),
                Product::Mir => None,
                Product::Program if self.plan.callee.is_some() => None,
                Product::Program => (self.plan.target.name == DEFAULT_TARGET).then(|| {
                    format!("on {DEFAULT_TARGET} a program has no arguments and no output; {WASI_TARGET} has both")
                }),
            },
        };
        Ok(Record { value, bytes })
    }

    /// In the sources as they were compiled. The standalone build takes those of the real one.
    fn stub_calls(&self, dependency_list: &str, mirror: &Mirror) -> Vec<StubCall> {
        if self.plan.product != Product::Objects(Variant::Real) || !stubs::are_on(&self.plan.target.name) {
            return Vec::new();
        }
        let mut sources = Vec::new();
        for name in depfile::files(dependency_list) {
            let copy = real_path(&self.call.folder.join(name));
            if copy.extension().is_some_and(|extension| extension == "rs")
                && let Ok(text) = fs::read_to_string(&copy)
            {
                sources.push(stubs::Source { path: real_path(&mirror.original_of(&copy)), text });
            }
        }
        stubs::find_calls(sources)
    }

    /// A rustc that fails may not list what it read.
    fn record_likely_sources(&self, errors: &[Failure], mirror: &Mirror, job: &Job) {
        let modules = self.modules.files_of(self.plan.root, job.inputs);
        for file in modules.iter().chain(errors.iter().flat_map(|error| &error.file)) {
            let copy = mirror.path_of(file);
            if copy.exists() {
                mirror.record(&copy, job.inputs);
            }
        }
    }

    /// A function that cannot be named after all is left out of the next attempt.
    fn compile_standalone(&self, arguments: &Arguments, mirror: &mut Mirror, job: &Job) -> Result<Outcome, BuildError> {
        let mut files = Vec::new();
        for path in self.modules.files_of(self.plan.root, job.inputs).iter() {
            if let Ok(text) = fs::read_to_string(mirror.path_of(path)) {
                files.push(KeptFile { path: path.clone(), real_path: real_path(path), text, keepers: Vec::new() });
            }
        }
        let found = keep::find_all(files.iter().map(|file| file.text.as_str()).collect());
        for (file, keepers) in files.iter_mut().zip(found) {
            file.keepers = keepers;
        }
        let mut attempts = 0;
        loop {
            attempts += 1;
            for file in &files {
                let text = keep::insert(&file.text, file.keepers.iter().map(|keeper| (keeper, keep::Pin::Exporting)));
                mirror.disguise(&file.path, &text).map_err(|error| job.cache.unusable(error))?;
            }
            mirror.save(job)?;
            let outcome = self.compile(arguments, mirror, job)?;
            let mut has_refused = false;
            for error in outcome.objects.as_ref().err().into_iter().flatten() {
                if let Some(file) = files.iter_mut().find(|file| Some(&file.real_path) == error.file.as_ref()) {
                    let before = file.keepers.len();
                    file.keepers.retain(|keeper| Some(keeper.line) != error.line);
                    has_refused |= file.keepers.len() < before;
                }
            }
            if !has_refused || attempts == STANDALONE_ATTEMPTS {
                return Ok(outcome);
            }
        }
    }

    fn compile(&self, arguments: &Arguments, mirror: &mut Mirror, job: &Job) -> Result<Outcome, BuildError> {
        let scratch = job.cache.scratch()?;
        let mut command = Command::new(&self.call.command[0]);
        command.current_dir(&self.call.folder).envs(self.call.variables.iter().cloned());
        let is_linked = self.plan.product == Product::Program;
        match self.plan.product {
            Product::Objects(_) => _ = command.args(arguments.for_measuring()),
            Product::Program => _ = command.args(arguments.for_linking()),
            Product::Mir => mir::ask_for_mir(&mut command, arguments, scratch.path()),
        }
        command.arg(mirror.remapping_flag()).arg("--out-dir").arg(scratch.path());
        // Only the full debug information has the types of the callee's parameters and result.
        if self.plan.callee.is_some() {
            command.arg("-Cdebuginfo=2");
        }
        command.args(self.plan.flag_against_merging());
        if !is_linked {
            pack_in_place_of_linking(&mut command, scratch.path())?;
        }
        job.remarking.ask_rustc(&mut command, arguments.value_of("--crate-name=").unwrap_or_default());
        let output = job.run(&mut command)?;
        let list = read_product(scratch.path(), "d").map(|list| String::from_utf8_lossy(&list).into_owned());
        if !output.status.success() {
            let mut errors = Vec::new();
            for line in String::from_utf8_lossy(&output.stderr).lines() {
                if let Ok(diagnostic) = serde_json::from_str::<Diagnostic>(line) {
                    errors.extend(failure_of(&diagnostic, &self.call.folder, mirror));
                }
            }
            errors.push(Failure::from_output("rustc", &output));
            return Ok(Outcome { objects: Err(errors), dependency_list: list.unwrap_or_default() });
        }
        let objects = if is_linked {
            read_product(scratch.path(), "wasm")?
        } else if self.plan.product == Product::Mir {
            mirror.with_original_paths(&String::from_utf8_lossy(&read_product(scratch.path(), "mir")?)).into_bytes()
        } else {
            read_objects(scratch.path(), arguments)?
        };
        Ok(Outcome { objects: Ok(objects), dependency_list: list? })
    }
}

impl Plan<'_> {
    /// Of two private functions with the same code, merging leaves no trace of the second, and a run would charge the
    /// first for both.
    pub(super) fn flag_against_merging(&self) -> Option<&'static str> {
        let is_wanted = self.product != Product::Objects(Variant::Real) && self.rustc.llvm_major_version() >= Some(22);
        is_wanted.then_some("-Cllvm-args=-opt-disable=mergefunc")
    }
}

/// Where rustc would link, it leaves an archive of the crate's objects in its output folder.
pub fn pack_in_place_of_linking(command: &mut Command, folder: &Path) -> Result<(), Failure> {
    let linker = Role::Linker { archive: folder.join("objects.rlib") }.assign(command).map_err(Failure::new)?;
    command.arg(format!("-Clinker={}", linker.display()));
    Ok(())
}

/// The archive of the crate's own objects, from rustc's output folder.
pub fn read_objects(folder: &Path, arguments: &Arguments) -> Result<Vec<u8>, Failure> {
    if arguments.crate_type() != CrateType::StaticLibrary {
        return read_product(folder, "rlib");
    }
    let library = read_product(folder, "lib").or_else(|_| read_product(folder, "a"))?;
    own_objects(&library, &arguments.output_name()).map_err(Failure::new)
}

pub fn read_product(folder: &Path, extension: &str) -> Result<Vec<u8>, Failure> {
    let mut files = entries_of(folder).into_iter().map(|entry| entry.path());
    let file = files.find(|file| file.extension().is_some_and(|found| found == extension));
    file.and_then(|file| fs::read(file).ok()).ok_or_else(|| {
        Failure::new(format!(
            "rustc wrote no .{extension} file; check RUSTFLAGS for options that change its output, such as --emit"
        ))
    })
}
