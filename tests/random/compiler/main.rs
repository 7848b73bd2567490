//! A stand-in for clang, which the tests build with plain `rustc`.
//!
//! It answers the questions that irlens asks of clang, and compiles the little C that `c_project.rs` writes.
//! If `STAND_IN_REAL_CLANG` names a compiler, it runs that one instead. Either way, a compile waits at a gate
//! before it reads its files and again before it ends, so that a test decides the order of builds.

mod gate;
mod object;
mod preprocess;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, fs};

use object::Function;
use preprocess::Preprocessor;

/// The arguments that the stand-in acts on.
#[derive(Default)]
struct Options {
    input: PathBuf,
    language: String,
    output: PathBuf,
    dependency_file: Option<PathBuf>,
    include_folders: Vec<PathBuf>,
    macros: HashMap<String, String>,
    /// For each file with unsaved text, the copy to read in its place.
    remapped: HashMap<PathBuf, PathBuf>,
    /// For each folder, the folder that the debug information names in its place.
    prefix_map: HashMap<PathBuf, PathBuf>,
}

fn main() -> ExitCode {
    let mut arguments: Vec<String> = env::args().collect();
    let program = arguments.remove(0);
    let is_compile = has(&arguments, "-c") || has(&arguments, "-S") || has(&arguments, "-M");
    if !is_compile {
        return run(&arguments);
    }
    // The program has two names, which stand for two compilers that make different code.
    if Path::new(&program).file_stem().unwrap() == "other-clang" {
        arguments.push("-DFROM_COMPILER=tick();tick();tick();".to_owned());
    }
    let input = Options::parse(&arguments).input;
    // Only the partial builds of previews have this flag.
    let kind = if has(&arguments, "-Wno-everything") { "partial" } else { "whole" };
    gate::wait(&input, &format!("{kind}-start"));
    let status = run(&arguments);
    gate::wait(&input, &format!("{kind}-end"));
    status
}

fn has(arguments: &[String], flag: &str) -> bool {
    arguments.iter().any(|argument| argument == flag)
}

fn run(arguments: &[String]) -> ExitCode {
    if let Some(clang) = env::var_os("STAND_IN_REAL_CLANG") {
        let status = Command::new(clang).args(arguments).status().unwrap();
        return if status.success() { ExitCode::SUCCESS } else { ExitCode::FAILURE };
    }
    if has(arguments, "-dumpversion") {
        println!("19.0.0");
    } else if has(arguments, "-dumpmachine") {
        println!("x86_64-unknown-linux-gnu");
    } else if has(arguments, "-print-targets") {
        println!("    wasm32 - WebAssembly 32-bit");
    } else if has(arguments, "-E") {
        eprintln!("#include <...> search starts here:\nEnd of search list.");
    } else {
        return compile(arguments);
    }
    ExitCode::SUCCESS
}

fn compile(arguments: &[String]) -> ExitCode {
    let options = Options::parse(arguments);
    if options.language == "ir" {
        let functions: Vec<Function> =
            fs::read_to_string(&options.input).unwrap().lines().map(Function::parse).collect();
        fs::write(&options.output, object::encode(&functions)).unwrap();
        return ExitCode::SUCCESS;
    }

    let mut unit = Preprocessor::new(&options);
    unit.read(&options.input);
    if has(arguments, "-M") {
        return list_dependencies(&unit, &options, arguments);
    }
    // Like clang, it lists the files after an error too, unless the error is a missing header.
    if let Some(file) = &options.dependency_file
        && unit.missing.is_empty()
    {
        fs::write(file, dependency_list(&unit.files)).unwrap();
    }
    if !unit.errors.is_empty() {
        eprintln!("{}", unit.errors.join("\n"));
        return ExitCode::FAILURE;
    }
    if has(arguments, "-emit-llvm") {
        let lines: Vec<String> = unit.functions.iter().map(Function::to_line).collect();
        fs::write(&options.output, lines.join("\n")).unwrap();
    } else {
        // Nothing calls a static function, so only the standalone build has it.
        unit.functions.retain(|function| !function.is_static);
        fs::write(&options.output, object::encode(&unit.functions)).unwrap();
    }
    ExitCode::SUCCESS
}

/// Answers `-M`. With `-MG`, a missing header is no error and is listed as it was spelled.
fn list_dependencies(unit: &Preprocessor, options: &Options, arguments: &[String]) -> ExitCode {
    if !unit.missing.is_empty() && !has(arguments, "-MG") {
        eprintln!("{}", unit.errors.join("\n"));
        return ExitCode::FAILURE;
    }
    let list = dependency_list(&[unit.files.clone(), unit.missing.clone()].concat());
    match &options.dependency_file {
        Some(file) => fs::write(file, list).unwrap(),
        None => print!("{list}"),
    }
    ExitCode::SUCCESS
}

fn dependency_list(files: &[PathBuf]) -> String {
    let mut list = "o:".to_owned();
    for file in files {
        list += &format!(" {}", file.to_str().unwrap().replace(' ', "\\ "));
    }
    list + "\n"
}

impl Options {
    fn parse(arguments: &[String]) -> Self {
        let mut options = Self::default();
        let mut rest = arguments.iter().filter(|argument| *argument != "-Xclang");
        while let Some(argument) = rest.next() {
            match argument.as_str() {
                "-x" => options.language = rest.next().unwrap().clone(),
                "-o" => options.output = rest.next().unwrap().into(),
                "-MF" => options.dependency_file = Some(rest.next().unwrap().into()),
                "-MT" => _ = rest.next(),
                "-remap-file" => {
                    let (file, copy) = rest.next().unwrap().split_once(';').unwrap();
                    options.remapped.insert(file.into(), copy.into());
                }
                _ => options.add(argument),
            }
        }
        options
    }

    /// A file's path as the debug information has it.
    fn debug_path(&self, file: &Path) -> String {
        for (folder, replacement) in &self.prefix_map {
            if let Ok(rest) = file.strip_prefix(folder) {
                return replacement.join(rest).display().to_string();
            }
        }
        file.display().to_string()
    }

    fn add(&mut self, argument: &str) {
        if let Some(folder) = argument.strip_prefix("-I").or(argument.strip_prefix("-iquote")) {
            self.include_folders.push(env::current_dir().unwrap().join(folder));
        } else if let Some(definition) = argument.strip_prefix("-D") {
            let (name, value) = definition.split_once('=').unwrap_or((definition, "1"));
            self.macros.insert(name.to_owned(), value.to_owned());
        } else if let Some(mapping) = argument.strip_prefix("-ffile-prefix-map=") {
            let (folder, replacement) = mapping.split_once('=').unwrap();
            self.prefix_map.insert(folder.into(), replacement.into());
        } else if !argument.starts_with('-') {
            self.input = argument.into();
        }
    }
}
