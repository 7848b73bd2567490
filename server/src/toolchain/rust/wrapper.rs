//! The irlens binary in its two other parts: cargo's rustc wrapper, and rustc's linker.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::{Command, ExitCode};
use std::{env, fs};

use serde::{Deserialize, Serialize};

use super::detour::Detour;
use super::link_flags::LinkFlags;
use crate::debuginfo::archive;

/// Given to `cargo rustc`, which passes it on for the chosen target alone.
pub const CAPTURE_FLAG: &str = "--irlens-capture";

const ROLE_VARIABLE: &str = "IRLENS_WRAPPER";

#[derive(Serialize, Deserialize)]
pub enum Role {
    /// Writes the marked call to `capture` and fails, so that cargo never takes it for done.
    /// Other calls go on to rustc, with `extra_flag`.
    Rustc { capture: PathBuf, extra_flag: String, detour: Detour },
    /// Passes every call on to rustc, in a build of the whole project.
    Link(LinkFlags),
    /// Packs the crate's objects into an archive. Linking would drop most of their functions.
    Linker { archive: PathBuf },
}

#[derive(Serialize, Deserialize)]
pub struct RustcCall {
    /// The program and its arguments.
    pub command: Vec<String>,
    pub folder: PathBuf,
    pub variables: Vec<(String, String)>,
}

/// To be called first in `main`. If cargo or rustc started this process on irlens's behalf, does
/// that work and gives the status to exit with.
pub fn run_as_wrapper() -> Option<ExitCode> {
    let role = env::var(ROLE_VARIABLE).ok()?;
    let result = serde_json::from_str(&role).map_err(io::Error::from).and_then(Role::perform);
    Some(result.unwrap_or_else(|error| {
        eprintln!("error: irlens, standing in for a build tool: {error}");
        ExitCode::FAILURE
    }))
}

impl Role {
    /// Gives this part to the irlens processes below a command, and returns the program to name.
    pub fn assign(&self, command: &mut Command) -> io::Result<OsString> {
        command.env(ROLE_VARIABLE, serde_json::to_string(self)?);
        let program = env::current_exe()?;
        // Linux says so once an upgrade has replaced the running binary.
        let replaced = program.to_str().and_then(|path| path.strip_suffix(" (deleted)")).map(OsString::from);
        Ok(replaced.unwrap_or(program.into()))
    }

    fn perform(self) -> io::Result<ExitCode> {
        let arguments: Vec<String> = env::args().skip(1).collect();
        match self {
            Role::Rustc { capture, extra_flag, detour } => {
                let arguments = detour.apply(arguments)?;
                let (program, rest) = arguments.split_first().ok_or(io::ErrorKind::InvalidInput)?;
                let mut command = detour.apply(expand(&arguments, str::to_owned)?)?;
                if !command.iter().any(|argument| argument == CAPTURE_FLAG) {
                    let status = Command::new(program).args(rest).arg(extra_flag).status()?;
                    return Ok(if status.success() { ExitCode::SUCCESS } else { ExitCode::FAILURE });
                }
                command.retain(|argument| argument != CAPTURE_FLAG);
                let variables = env::vars_os()
                    .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)))
                    // The job server ends with cargo.
                    .filter(|(name, _)| name != ROLE_VARIABLE && name != "CARGO_MAKEFLAGS");
                let call = RustcCall { command, folder: env::current_dir()?, variables: variables.collect() };
                fs::write(capture, serde_json::to_vec(&call)?)?;
                Ok(ExitCode::FAILURE)
            }
            Role::Link(flags) => {
                let arguments = flags.apply(arguments)?;
                let (program, rest) = arguments.split_first().ok_or(io::ErrorKind::InvalidInput)?;
                let status = Command::new(program).args(rest).status()?;
                Ok(if status.success() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
            }
            Role::Linker { archive } => {
                let arguments = expand(&arguments, |line| shlex::split(line).unwrap_or_default().concat())?;
                let mut objects = Vec::new();
                for file in arguments.iter().filter(|argument| argument.ends_with(".rcgu.o")) {
                    objects.push(fs::read(file)?);
                }
                fs::write(archive, pack(objects.iter().map(Vec::as_slice))?)?;
                Ok(ExitCode::SUCCESS)
            }
        }
    }
}

/// The archive of a static library's own objects, without those of its dependencies and the standard library.
pub fn own_objects(library: &[u8], output_name: &str) -> io::Result<Vec<u8>> {
    let mut members = archive::read(library, |_| true).map_err(io::Error::other)?.objects;
    members.retain(|member| member.name.strip_prefix(output_name).is_some_and(|rest| rest.starts_with('.')));
    pack(members.iter().map(|member| member.bytes))
}

/// A long command comes as `@FILE`, with one argument on each line. For Microsoft's linker that is in UTF-16.
fn expand(arguments: &[String], unescape: impl Fn(&str) -> String) -> io::Result<Vec<String>> {
    let mut expanded = Vec::new();
    for argument in arguments {
        match argument.strip_prefix('@') {
            Some(file) => expanded.extend(encoding_rs::UTF_8.decode(&fs::read(file)?).0.lines().map(&unescape)),
            None => expanded.push(argument.clone()),
        }
    }
    Ok(expanded)
}

/// An `ar` archive whose members are named like those of an rlib.
fn pack<'a>(objects: impl Iterator<Item = &'a [u8]>) -> io::Result<Vec<u8>> {
    let mut archive = b"!<arch>\n".to_vec();
    for (index, content) in objects.enumerate() {
        let name = format!("{index}.rcgu.o/");
        writeln!(archive, "{name:<16}{0:<12}{0:<6}{0:<6}{1:<8}{2:<10}`", 0, 644, content.len())?;
        archive.extend(content);
        archive.resize(archive.len().next_multiple_of(2), b'\n');
    }
    Ok(archive)
}
