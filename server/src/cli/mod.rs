//! The command line. Results go to standard output, and all else to standard error.

mod check;
mod completions;
mod diff;
mod diff_listing;
mod doctor;
mod executed;
mod help;
mod inputs;
mod instrument;
mod progress;
mod report;
mod rows;
mod run;
mod shipping;
mod show;
mod size;
mod stats;
mod versions;

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Parser, Subcommand};
use console::style;

use crate::base::escape::printable_lines;
use crate::base::log::{Level, Log};

/// Wrong usage, or an input that could not be measured. clap uses the same status.
const FAILURE: u8 = 2;

/// Shows what each of your functions compiles to, as WebAssembly or native code, and how an edit changes that.
#[derive(Parser)]
#[command(version, after_help = help::FIRST_STEPS)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// List the functions with their numbers of instructions, calls and bytes, largest first
    Report(report::Arguments),
    /// Explain one function: its costliest lines, bounds checks, calls and instructions
    Show(show::Arguments),
    /// Count the kinds of instructions, constants, calls and memory accesses in all functions together
    Stats(stats::Arguments),
    /// Account for every byte of a linked file, or of the files that a project ships
    Size(size::Arguments),
    /// Show which functions grew or shrank since a git revision, or between two builds
    Diff(diff::Arguments),
    /// Fail if a function or a file is over a limit that irlens.toml sets
    Check(check::Arguments),
    /// Run a program or a function, and count what each function and line executes
    Run(run::Arguments),
    /// Write a copy of a WebAssembly module that counts what it executes in a browser, Node or wasmtime
    Instrument(instrument::Arguments),
    /// Show which compilers were found, how to install those that are missing, and each language's target
    Doctor(doctor::Arguments),
    /// Run the language server. An editor starts this, and talks to it on standard input and output
    Serve {
        /// Accepted for clients that pass it; there is no other transport
        #[arg(long)]
        stdio: bool,
        /// Append the log to this file, in place of standard error
        #[arg(long, value_name = "PATH")]
        log_file: Option<PathBuf>,
    },
    /// Print a script that completes commands, options and paths in a shell
    Completions(completions::Arguments),
}

/// Runs the `irlens` command with the process's arguments.
pub fn main() -> ExitCode {
    if let Some(status) = crate::toolchain::run_as_wrapper() {
        return status;
    }
    perform(Arguments::parse().command).unwrap_or_else(|error| {
        print_error(printable_lines(&format!("{error:#}")));
        ExitCode::from(FAILURE)
    })
}

fn perform(command: Command) -> anyhow::Result<ExitCode> {
    let level = Level::from_environment()?;
    let server_level = level.unwrap_or(Level::Info);
    let _log = match &command {
        Command::Serve { log_file, .. } => Some(Log::start(server_level, log_file.as_deref())),
        _ => level.map(|level| Log::start(level, None)),
    };
    match command {
        Command::Serve { .. } => crate::lsp::serve(server_level),
        Command::Report(arguments) => report::run(&arguments),
        Command::Show(arguments) => show::run(&arguments),
        Command::Stats(arguments) => stats::run(&arguments),
        Command::Size(arguments) => size::run(&arguments),
        Command::Diff(arguments) => diff::run(&arguments),
        Command::Check(arguments) => check::run(&arguments),
        Command::Run(arguments) => run::run(&arguments),
        Command::Instrument(arguments) => instrument::run(&arguments),
        Command::Doctor(arguments) => doctor::run(&arguments),
        Command::Completions(arguments) => completions::run(&arguments),
    }
}

/// A reader that has seen enough, such as `head`, is no error.
fn write_results(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> anyhow::Result<()> {
    let mut out = io::BufWriter::with_capacity(1 << 16, io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(anyhow::Error::new(error).context("cannot write the results"))
        }
        _ => Ok(()),
    }
}

fn write_json(out: &mut dyn Write, value: &impl serde::Serialize) -> io::Result<()> {
    // A buffer of a known type spares each of the many small pieces a dynamic call.
    let mut out = io::BufWriter::with_capacity(1 << 16, out);
    if io::stdout().is_terminal() {
        serde_json::to_writer_pretty(&mut out, value)?;
    } else {
        serde_json::to_writer(&mut out, value)?;
    }
    writeln!(out)?;
    out.flush()
}

fn print_error(message: impl Display) {
    print_message(style("error:").red(), message);
}

fn print_warning(message: impl Display) {
    print_message(style("warning:").yellow(), message);
}

fn print_note(message: impl Display) {
    print_message(style("note:").cyan(), message);
}

/// Unlike `eprintln!`, this does not panic when standard error is a closed pipe too.
fn print_message(label: console::StyledObject<&str>, message: impl Display) {
    _ = writeln!(io::stderr(), "{} {message}", label.bold().for_stderr());
}
