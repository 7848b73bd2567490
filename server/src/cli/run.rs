//! `irlens run`

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use anyhow::{Context, ensure};
use clap::ValueHint;

use super::executed::{order, print_run};
use super::help;
use super::inputs::{Inputs, with_workspace};
use super::rows::Rows;
use crate::analysis::{Call, LoopControl, Request, Run, Runnable};
use crate::base::cancel::Cancel;
use crate::base::paths::real_path;
use crate::code::wasm::execute::{Grants, Limits};

#[derive(clap::Args)]
#[command(
    after_help = help::RUN,
    mut_arg("format", |format| format.hide_possible_values(true).help("How to print the counts: table, json, csv or markdown")),
    mut_arg("sort", |sort| sort.hide_possible_values(true).help("Put first what executed the most blocks, insts, calls or address_ops")),
    mut_arg("top", |top| top.help("List only the N functions that executed most")),
    mut_arg("all", |all| all.help("List every function that ran, however many there are"))
)]
pub struct Arguments {
    #[command(flatten)]
    program: Program,
    /// Call this function with the arguments, instead of the program's `main`
    #[arg(long, value_name = "NAME")]
    invoke: Option<String>,
    /// End the run after about this many WebAssembly instructions, including those that irlens adds to count
    #[arg(long, value_name = "N", default_value_t = Limits::DEFAULT.fuel)]
    fuel: u64,
    /// End the run if it needs more memory than this
    #[arg(long, value_name = "MB", default_value_t = Limits::DEFAULT.memory_mb)]
    memory: u64,
    /// Let the program read and write in a folder. It sees the folder at the same path, or at NAME
    #[arg(long, value_name = "FOLDER[::NAME]", value_hint = ValueHint::DirPath)]
    dir: Vec<String>,
    /// Give the program an environment variable. Without VALUE it has the value that it has here
    #[arg(long, value_name = "NAME[=VALUE]")]
    env: Vec<String>,
    /// Write the program's standard output to this file [default: to standard error]
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    stdout: Option<PathBuf>,
    /// Leave the updates of loop counters out of the arithmetic (iops and flops)
    #[arg(long)]
    no_loop_control: bool,
    #[command(flatten)]
    rows: Rows,
    /// The program's command line, or the function's arguments, such as 7, -1, 0xff or 2.5
    #[arg(last = true, value_name = "ARG")]
    arguments: Vec<String>,
}

#[derive(clap::Args)]
pub struct Program {
    /// A .wasm or .wat module, a C, C++ or Rust file, or the folder of a cargo package. Source is built first
    #[arg(value_hint = ValueHint::AnyPath)]
    file: PathBuf,
    /// After a C or C++ file, more files to link with it. After a .wasm file, the source that it was built from
    #[arg(value_name = "SOURCE", value_hint = ValueHint::AnyPath)]
    sources: Vec<PathBuf>,
    /// Count only what runs during calls of this function, its callees included
    #[arg(long, value_name = "NAME")]
    pub function: Option<String>,
}

/// Our standard error, where the guest's last line must be ended before ours begin.
#[derive(Clone, Default)]
struct GuestMessages {
    is_within_line: Arc<AtomicBool>,
}

impl Write for GuestMessages {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        bytes.last().into_iter().for_each(|&last| self.is_within_line.store(last != b'\n', Relaxed));
        io::stderr().write_all(bytes).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Program {
    pub fn find(&self, call: Option<Call>) -> anyhow::Result<Runnable> {
        let paths: Vec<PathBuf> = [&self.file].into_iter().chain(&self.sources).cloned().collect();
        with_workspace(None, &Inputs::default(), |workspace| Runnable::find(workspace, &paths, call))
    }
}

pub fn run(arguments: &Arguments) -> anyhow::Result<ExitCode> {
    let order = order(&arguments.rows)?;
    let call = arguments.invoke.as_deref().map(|name| Call { name, arguments: &arguments.arguments });
    let subject = arguments.program.find(call)?;
    arguments.stdout.iter().try_for_each(|output| check_output(output, &subject))?;
    let messages = GuestMessages::default();
    let stdout: Box<dyn Write + Send + Sync> = match &arguments.stdout {
        Some(path) => Box::new(File::create(path).with_context(|| {
            format!("cannot write {}; name a file in a folder that you can write to", path.display())
        })?),
        None => Box::new(messages.clone()),
    };
    let grants = Grants {
        stdin: Box::new(io::stdin()),
        stdout,
        stderr: Box::new(messages.clone()),
        variables: arguments.env.iter().map(|variable| variable_of(variable)).collect::<anyhow::Result<_>>()?,
        folders: arguments.dir.iter().map(|folder| folder_of(folder)).collect(),
    };
    let request = Request {
        export: arguments.invoke.clone(),
        arguments: arguments.arguments.clone(),
        function: arguments.program.function.clone(),
        limits: Limits { fuel: arguments.fuel, memory_mb: arguments.memory },
        loop_control: LoopControl::left_out_if(arguments.no_loop_control),
    };
    let run = Run::execute(subject, request, grants, &Cancel::default())?;
    if messages.is_within_line.load(Relaxed) {
        _ = writeln!(io::stderr());
    }
    print_run(&run, &arguments.rows, order)
}

pub fn check_output(output: &Path, subject: &Runnable) -> anyhow::Result<()> {
    let mut inputs = subject.files.iter().map(|file| &file.path).chain([&subject.path]);
    let is_input = inputs.any(|input| real_path(input) == real_path(output));
    ensure!(!is_input, "{} is the input; write to another file", output.display());
    Ok(())
}

fn variable_of(argument: &str) -> anyhow::Result<(String, String)> {
    Ok(match argument.split_once('=') {
        Some((name, value)) => (name.to_owned(), value.to_owned()),
        None => (
            argument.to_owned(),
            std::env::var(argument)
                .with_context(|| format!("cannot pass on `{argument}`; set it, or use --env {argument}=VALUE"))?,
        ),
    })
}

fn folder_of(argument: &str) -> (PathBuf, String) {
    let (path, name) = argument.split_once("::").unwrap_or((argument, argument));
    (path.into(), name.to_owned())
}
