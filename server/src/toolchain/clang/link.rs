//! Linking C and C++ into a module that can be run.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::Arc;

use super::compile::Invocation;
use super::{Driver, Language, flags};
use crate::toolchain::build::BuildInfo;
use crate::toolchain::cache::Record;
use crate::toolchain::error::{BuildError, Failure};
use crate::toolchain::inputs::Inputs;
use crate::toolchain::install::{self, Package};
use crate::toolchain::overlay::{in_real_folder, real_path};
use crate::toolchain::{Job, Variant};
use crate::wasm::{Binary, demangle, is_symbol_of};

/// The linker's 64 KB would let a program that is fine natively overwrite its own data. Put first, the stack traps when it is full.
const STACK: [&str; 2] = ["-Wl,-z,stack-size=8388608", "-Wl,--stack-first"];

impl Driver {
    /// Of `others` and the files that `irlens.toml` lists, only those that the program needs are taken.
    pub(in crate::toolchain) fn link(
        &self,
        source: &Path,
        others: &[PathBuf],
        export: Option<&str>,
        job: &Job,
    ) -> Result<Record<BuildInfo>, BuildError> {
        let root = self.root_for(source, job)?;
        let mut roots = vec![root];
        for other in others.iter().chain(&job.config.clang.link).map(|other| in_real_folder(other)) {
            roots.extend(roots.iter().all(|known| real_path(known) != real_path(&other)).then_some(other));
        }
        let (scratch, unusable) = (job.cache.scratch()?, |error| job.cache.unusable(error));
        let mut inputs = Inputs::default();
        let (mut objects, mut compiled) = (Vec::new(), Vec::new());
        for (position, root) in roots.iter().enumerate() {
            let invocation = self.invocation(root, job, &mut inputs)?;
            let (invocation, mut object) = compile(invocation, job)?;
            objects.push(scratch.path().join(format!("{position}.o")));
            fs::write(&objects[position], &object.bytes).map_err(unusable)?;
            inputs.extend(std::mem::take(&mut object.inputs));
            compiled.push((invocation, object));
        }

        let (first, object) = &compiled[0];
        let symbol = export.filter(|&name| name != "main").map(|name| symbol_for(name, &compiled)).transpose()?;
        // With an optimisation flag here, clang would run any `wasm-opt` that it finds, which drops the names.
        let mut command = Command::new(&first.compiler.path);
        command.args(compiled.iter().any(|(unit, _)| unit.language == Language::Cpp).then_some("--driver-mode=g++"));
        command.arg(format!("--target={}", first.compiler.target)).args(flags::sysroot(&job.config)).args(STACK);
        if !first.compiler.target.contains("wasi") {
            command.args(["-nostdlib", "-Wl,--no-entry", "-Wl,--export-if-defined=main"]);
        } else if symbol.is_some() {
            command.arg("-mexec-model=reactor");
        }
        command.args(symbol.iter().flat_map(|symbol| ["-Xlinker".to_owned(), format!("--export={symbol}")]));
        command.arg(&objects[0]).arg("-Wl,--start-lib").args(&objects[1..]).arg("-Wl,--end-lib");
        let module = scratch.path().join("program.wasm");
        let output = job.run(command.arg("-o").arg(&module))?;
        if !output.status.success() {
            return Err(link_failure(&output, first).into());
        }
        Ok(Record { value: object.value.clone(), bytes: fs::read(module).map_err(unusable)?, inputs })
    }
}

fn compile(mut invocation: Invocation, job: &Job) -> Result<(Invocation, Record<BuildInfo>), BuildError> {
    // Neither WASI's C++ library nor the embedded engine has exceptions.
    for flag in invocation.flags.iter_mut().filter(|flag| *flag == "-fwasm-exceptions") {
        *flag = "-fno-exceptions".to_owned();
    }
    let object = invocation.compile_once(Variant::Real, job)?;
    if object.value.note.is_some() {
        let message = "it needs headers that WASI lacks, so it can be measured but not linked";
        return Err(Failure { file: Some(invocation.root), ..Failure::new(message) }.into());
    }
    Ok((invocation, object))
}

/// In C++ the symbol is not the name.
fn symbol_for(name: &str, compiled: &[(Invocation, Record<BuildInfo>)]) -> Result<String, Failure> {
    let mut found = Vec::new();
    for module in compiled.iter().flat_map(|(_, object)| Binary::decode(&Arc::new(object.bytes.clone())).modules) {
        let symbols = module.functions.iter().flat_map(|function| module.names.symbols(function.index));
        found.extend(symbols.filter(|symbol| is_symbol_of(symbol, name)).cloned());
    }
    found.dedup();
    match &found[..] {
        [only] => Ok(only.clone()),
        [] => Err(Failure::new(format!(
            "`{name}` has no code to call: it must be defined, and be neither static nor inline"
        ))),
        several => {
            let names: Vec<String> = several.iter().map(|symbol| format!("`{}`", demangle(symbol))).collect();
            Err(Failure::new(format!("`{name}` is ambiguous; choose one of {}", names.join(", "))))
        }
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
        [only] if only == "`main`" => "it has no `main`; choose a function with `--invoke`".to_owned(),
        [_, ..] => format!("cannot link it, since nothing defines {}; {remedy}", undefined.join(", ")),
        [] if said.contains("unable to execute") || said.contains("libclang_rt") => {
            let install = install::command_for(Package::Linker, Some(&invocation.compiler.version));
            format!("the linker or its support library is missing. To install them: {install}")
        }
        [] => format!("cannot link it: {}", Failure::from_output("the linker", output).message),
    })
}
