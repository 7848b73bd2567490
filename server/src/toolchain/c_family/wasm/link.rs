//! Linking C and C++ into a module that can be run.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::Arc;

use super::expose;
use crate::base::paths::{in_real_folder, real_path};
use crate::code;
use crate::debuginfo::is_symbol_of;
use crate::inputs::Aspect;
use crate::toolchain::build::BuildInfo;
use crate::toolchain::c_family::confine::confine;
use crate::toolchain::c_family::invocation::Invocation;
use crate::toolchain::c_family::{Driver, Language, flags};
use crate::toolchain::cache::Record;
use crate::toolchain::error::{BuildError, Failure};
use crate::toolchain::install::{self, Package};
use crate::toolchain::{Callee, Job, Variant};

/// The linker's 64 KB would let a program that is fine natively overwrite its own data. Put first, the stack traps when it is full.
const STACK: [&str; 2] = ["-Wl,-z,stack-size=8388608", "-Wl,--stack-first"];

/// As clang names `main` for each of its signatures.
const MAINS: [&str; 3] = ["main", "__main_void", "__main_argc_argv"];
/// wasi-libc keeps these apart, since they only imitate what POSIX has.
const EMULATIONS: [&str; 4] =
    ["-lwasi-emulated-process-clocks", "-lwasi-emulated-signal", "-lwasi-emulated-mman", "-lwasi-emulated-getpid"];

/// What writes out the C library's buffers. It is linked only if the program has any.
const KEEP_FLUSHER: &str = "-Wl,--export-if-defined=__stdio_exit";

struct Compiled {
    invocation: Invocation,
    object: Record<BuildInfo>,
    /// Where the linker is to find the object.
    path: PathBuf,
}

/// Where the linked module is entered.
enum Entry {
    Main,
    /// The linker is to export this symbol.
    Symbol(String),
    /// An object exports the function itself.
    Exposed,
}

impl Driver {
    /// Links `source` with `others` and with the files that `irlens.toml` lists.
    pub(in crate::toolchain) fn link(
        &self,
        source: &Path,
        others: &[PathBuf],
        callee: Option<&Callee>,
        job: &Job,
    ) -> Result<Record<BuildInfo>, BuildError> {
        let mut files = vec![self.units_for(source, job)?.own.root];
        for other in others.iter().chain(&job.config.clang.link).map(|other| in_real_folder(other)) {
            if files.iter().all(|known| real_path(known) != real_path(&other)) {
                files.push(other);
            }
        }
        let scratch = job.cache.scratch()?;
        let unusable = |error| job.cache.unusable(error);
        let mut arguments: Vec<OsString> = Vec::new();
        let mut compiled = Vec::new();
        for (position, file) in files.into_iter().enumerate() {
            if file.extension().is_some_and(|extension| extension == "a" || extension == "o") {
                job.inputs.observe(&file, Aspect::Content);
                arguments.push(file.into());
            } else if position == 0 || Language::of_source(&file).is_some() {
                let unit = compile(self.invocation(&file, job)?, scratch.path().join(format!("{position}.o")), job)?;
                // Programs share a list of files, so another `main` is linked only if this one needs its file.
                if position > 0 && unit.defined_symbols().iter().any(|symbol| MAINS.contains(&&**symbol)) {
                    arguments.extend(["-Wl,--start-lib".into(), unit.path.clone().into(), "-Wl,--end-lib".into()]);
                } else {
                    arguments.push(unit.path.clone().into());
                }
                compiled.push(unit);
            }
        }

        let module = scratch.path().join("program.wasm");
        let entry = match callee {
            Some(callee) if callee.name != "main" => entry_for(callee, &mut compiled, job)?,
            _ => Entry::Main,
        };
        for unit in &compiled {
            fs::write(&unit.path, &unit.object.bytes).map_err(unusable)?;
        }
        arguments.extend(users_flags(&compiled[0].invocation, scratch.path(), job)?.into_iter().map(OsString::from));
        let mut command = link_command(&compiled, &arguments, &entry, job);
        let output = job.run(command.current_dir(scratch.path()).arg("-o").arg(&module))?;
        let Compiled { invocation: first, object, .. } = compiled.swap_remove(0);
        if !output.status.success() {
            return Err(link_failure(&output, &first).into());
        }
        Ok(Record { value: object.value, bytes: fs::read(module).map_err(unusable)? })
    }
}

/// The flags in `irlens.toml` that are for the linker, which is to run in `scratch`.
fn users_flags(first: &Invocation, scratch: &Path, job: &Job) -> Result<Vec<String>, Failure> {
    let is_for_linker = |flag: &&String| ["-l", "-L", "-Wl,"].iter().any(|start| flag.starts_with(start));
    let flags: Vec<String> = job.config.clang.flags.iter().filter(is_for_linker).cloned().collect();
    confine(&flags, &first.folder, scratch, job.inputs).map_err(|error| {
        Failure::new(format!("cannot follow the linker's flags: {error}; correct them in irlens.toml"))
    })
}

/// With an optimisation flag here, clang would run any `wasm-opt` that it finds, which drops the names.
fn link_command(compiled: &[Compiled], arguments: &[OsString], entry: &Entry, job: &Job) -> Command {
    let compiler = &compiled[0].invocation.compiler;
    let mut command = Command::new(&compiler.path);
    if compiled.iter().any(|unit| unit.invocation.language == Language::Cpp) {
        command.arg("--driver-mode=g++");
    }
    command.arg(format!("--target={}", compiler.target)).args(flags::sysroot(job.config));
    command.args(STACK).args(arguments);
    if compiler.target.contains("wasi") {
        command.args(EMULATIONS);
        if !matches!(entry, Entry::Main) {
            command.args(["-mexec-model=reactor", KEEP_FLUSHER]);
        }
    } else {
        command.args(["-nostdlib", "-Wl,--no-entry", "-Wl,--export-if-defined=main"]);
    }
    if let Entry::Symbol(symbol) = entry {
        command.args(["-Xlinker", &format!("--export={symbol}")]);
    }
    command
}

fn compile(mut invocation: Invocation, path: PathBuf, job: &Job) -> Result<Compiled, BuildError> {
    // Neither WASI's C++ library nor the embedded engine has exceptions.
    for flag in invocation.flags.iter_mut().filter(|flag| *flag == "-fwasm-exceptions") {
        *flag = "-fno-exceptions".to_owned();
    }
    let mut object = invocation.compile_once(Variant::Real, job)?;
    // What was compiled against the host's headers cannot be linked, and this error says what WASI lacks.
    if object.value.note.is_some() {
        object = invocation.compile_for_wasi(job)?;
    }
    Ok(Compiled { invocation, object, path })
}

impl Compiled {
    fn defined_symbols(&self) -> Vec<String> {
        code::defined_symbols(&Arc::new(self.object.bytes.clone()))
    }
}

/// Compiles the callee's file again if the linker cannot be asked for it by name.
fn entry_for(callee: &Callee, compiled: &mut [Compiled], job: &Job) -> Result<Entry, BuildError> {
    let defines_it = |unit: &Compiled| {
        let root = real_path(&unit.invocation.root);
        callee.definitions.iter().any(|definition| definition.file == root)
    };
    // What a header defines is compiled with the first file.
    let position = compiled.iter().position(defines_it).unwrap_or(0);
    let searched = if callee.definitions.is_empty() { &*compiled } else { &compiled[position..=position] };
    let mut symbols: Vec<String> = searched.iter().flat_map(Compiled::defined_symbols).collect();
    // In C++ the symbol is not the name.
    symbols.retain(|symbol| is_symbol_of(symbol, &callee.name));
    symbols.sort_unstable();
    symbols.dedup();
    match symbols.len() {
        0 => {
            let unit = &mut compiled[position];
            unit.object = unit.invocation.compile_exposing(callee, job)?;
            Ok(Entry::Exposed)
        }
        1 => Ok(Entry::Symbol(symbols.remove(0))),
        _ => Err(expose::ambiguous(&callee.name, symbols.iter().map(String::as_str)).into()),
    }
}

fn link_failure(output: &Output, invocation: &Invocation) -> Failure {
    let said = String::from_utf8_lossy(&output.stderr);
    let undefined = said.lines().filter_map(|line| Some(line.split_once("undefined symbol: ")?.1));
    let mut undefined: Vec<String> = undefined.map(|name| format!("`{name}`")).collect();
    undefined.sort_unstable();
    undefined.dedup();
    let remedy = "name the other source files too, or list them under `clang.link` in irlens.toml";
    Failure::new(match &undefined[..] {
        [only] if only == "`main`" => "it has no `main`; `irlens run --invoke` calls one of its functions".to_owned(),
        [_, ..] => format!("cannot link it, since nothing defines {}; {remedy}", undefined.join(", ")),
        [] if said.contains("unable to execute") || said.contains("libclang_rt") => {
            let install = install::command_for(Package::Linker, Some(&invocation.compiler.version));
            format!("the linker or its support library is missing. To install them: {install}")
        }
        [] => format!("cannot link it: {}", Failure::from_output("the linker", output).message),
    })
}
