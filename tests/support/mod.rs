//! Drives the built binary as its users do: on the command line, and over the protocol.
#![allow(dead_code, reason = "each test program uses its own part")]

mod client;
mod edits;
mod lens;
pub mod process;
pub mod snapshot;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

pub use client::Client;
pub use lens::LensNumbers;
use process::{PATIENCE, output_within};
use serde_json::Value;
use tempfile::TempDir;
use tower_lsp_server::ls_types::Uri;

/// A folder of inputs, with a cache of its own beside it.
pub struct Project {
    pub root: PathBuf,
    pub variables: Vec<(String, String)>,
    home: TempDir,
}

pub struct Output {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Project {
    pub fn new(files: &[(&str, &str)]) -> Self {
        let home = tempfile::tempdir().unwrap();
        let root = real_path(home.path()).join("project");
        fs::create_dir(&root).unwrap();
        let project = Self { root, variables: Vec::new(), home };
        files.iter().for_each(|(path, content)| project.write(path, content));
        project
    }

    /// Copies all that is below a folder into a folder of the project.
    pub fn copy_from(&self, source: &Path, target: &str) {
        for entry in fs::read_dir(source).unwrap() {
            let entry = entry.unwrap();
            let path = format!("{target}/{}", entry.file_name().to_str().unwrap());
            if entry.path().is_dir() {
                self.copy_from(&entry.path(), &path);
            } else {
                self.write(&path, fs::read(entry.path()).unwrap());
            }
        }
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    /// A place for what is no part of the project.
    pub fn beside(&self, name: &str) -> PathBuf {
        self.home.path().join(name)
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_irlens"));
        command.current_dir(&self.root).env("IRLENS_CACHE_DIR", self.beside("cache"));
        for name in ["COLUMNS", "CLICOLOR_FORCE", "CARGO_TARGET_DIR", "RUSTC"] {
            command.env_remove(name);
        }
        command.envs(self.variables.iter().cloned());
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Output {
        let output = output_within(PATIENCE, self.command().args(arguments));
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Output { status: output.status.code().unwrap(), stdout, stderr }
    }

    /// The JSON of a report that must succeed with no warning. It may have a note on its target.
    pub fn report(&self, arguments: &[&str]) -> Value {
        let output = self.run(&[&["report", "--format", "json"], arguments].concat());
        assert_eq!((output.status, output.problems().as_str()), (0, ""));
        output.json()
    }

    /// The JSON of a run that must give counts, and fit the report's schema.
    pub fn counted_run(&self, arguments: &[&str]) -> Value {
        let output = self.run(&[&["run", "--format", "json"], arguments].concat());
        assert_eq!(output.status, 0, "{}", output.stderr);
        assert_eq!(schema_error("report", &output.json()), None);
        output.json()
    }

    /// The JSON of a diff that must succeed, and fit its schema.
    pub fn diff(&self, arguments: &[&str]) -> Value {
        let output = self.run(&[&["diff", "--format", "json"], arguments].concat());
        assert_eq!(output.status, 0, "{}", output.stderr);
        assert_eq!(schema_error("diff", &output.json()), None);
        output.json()
    }

    /// Writes a report, which must fit its schema, to a file of the project.
    pub fn save_report(&self, file: &str, arguments: &[&str]) {
        let report = self.report(arguments);
        assert_eq!(schema_error("report", &report), None);
        self.write(file, report.to_string());
    }

    /// Runs a command that must end in status 2 and name the cause.
    #[track_caller]
    pub fn assert_refused(&self, arguments: &[&str], cause: &str) {
        let output = self.run(arguments);
        assert!(output.status == 2 && output.stderr.contains(cause), "{}: {}", output.status, output.stderr);
    }

    pub fn uri(&self, path: &str) -> String {
        let path = self.root.join(path);
        if cfg!(windows) {
            // A drive and backslashes need a spelling of their own.
            return Uri::from_file_path(path).unwrap().as_str().to_owned();
        }
        format!("file://{}", path.display())
    }
}

impl Output {
    /// Standard error, without the note that no target is named.
    pub fn problems(&self) -> String {
        self.stderr.split_inclusive('\n').filter(|line| !line.starts_with("note: ")).collect()
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {}{}", self.stdout, self.stderr))
    }
}

/// A path without links, as a user would write it. Windows puts `\\?\` before a canonical path.
fn real_path(path: &Path) -> PathBuf {
    let canonical = path.canonicalize().unwrap();
    PathBuf::from(canonical.to_str().unwrap().trim_start_matches(r"\\?\"))
}

/// The file that a URI names.
pub fn path_of(uri: &str) -> PathBuf {
    uri.parse::<Uri>().unwrap().to_file_path().unwrap().into_owned()
}

/// The text of a file in `tests/cases`.
pub fn case(name: &str) -> String {
    fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases").join(name)).unwrap()
}

/// By `wast`, as a whole module.
pub fn assemble(text: &str) -> Vec<u8> {
    let buffer = wast::parser::ParseBuffer::new(text).unwrap();
    wast::parser::parse::<wast::Wat>(&buffer).unwrap().encode().unwrap()
}

pub fn functions(report: &Value) -> Vec<&Value> {
    report["files"].as_array().unwrap().iter().flat_map(|file| file["functions"].as_array().unwrap()).collect()
}

pub fn names(report: &Value) -> Vec<&str> {
    functions(report).iter().map(|function| function["name"].as_str().unwrap()).collect()
}

pub fn paths(report: &Value) -> Vec<&str> {
    report["files"].as_array().unwrap().iter().map(|file| file["path"].as_str().unwrap()).collect()
}

/// The first of this name.
pub fn function<'a>(report: &'a Value, name: &str) -> &'a Value {
    let found = functions(report).into_iter().find(|function| function["name"] == name);
    found.unwrap_or_else(|| panic!("no `{name}` among {:?}", names(report)))
}

/// Blocks, insts, calls and address ops.
pub fn four_counts(function: &Value) -> [u64; 4] {
    let count = |key| function["counts"][key].as_u64().unwrap_or_else(|| panic!("no counts in {function}"));
    ["blocks", "insts", "calls", "address_ops"].map(count)
}

/// Entries, blocks, insts and calls.
pub fn executed(function: &Value) -> [u64; 4] {
    let count = |key| function["executed"][key].as_u64().unwrap_or_else(|| panic!("nothing executed in {function}"));
    ["entries", "blocks", "insts", "calls"].map(count)
}

/// Checks that a report on source has the bodies of `plain`, a report on its object, and counts each once.
#[track_caller]
pub fn assert_same_bodies(report: &Value, plain: &Value) {
    let external = report["external"].as_array().unwrap();
    let distinct = |report: &Value| -> BTreeSet<String> {
        let real = functions(report).into_iter().filter(|function| function["standalone"] == false);
        let bodies = real.flat_map(|function| function["instances"].as_array().unwrap());
        bodies.chain(report["external"].as_array().unwrap()).map(|body| body["counts"].to_string()).collect()
    };
    let (ours, theirs) = (distinct(report), distinct(plain));
    assert_eq!(ours.symmetric_difference(&theirs).next(), None);
    for key in ["functions", "blocks", "insts", "calls", "address_ops", "bytes"] {
        let outside: u64 = external.iter().map(|body| body["counts"][key].as_u64().unwrap_or(1)).sum();
        assert_eq!(report["totals"][key].as_u64().unwrap() + outside, plain["totals"][key], "{key}");
    }
}

/// A line of WAT with 2 blocks, this many insts, and 2 bytes with 3 more for each inst. `name` may be empty.
pub fn sized(name: &str, insts: usize) -> String {
    let name = if name.is_empty() { String::new() } else { format!(" ${name}") };
    format!("(func{name}{})\n", " (drop (i32.const 1))".repeat(insts))
}

/// The functions of a diff, each as `CHANGE PATH NAME OLD NEW` with the insts of both sides.
pub fn changes(diff: &Value) -> Vec<String> {
    let change = |function: &Value| {
        let [change, path, name] = ["change", "path", "name"].map(|key| function[key].as_str().unwrap());
        format!("{change} {path} {name} {} {}", function["old"]["insts"], function["new"]["insts"])
    };
    diff["functions"].as_array().unwrap().iter().map(change).collect()
}

/// Why a value does not fit a schema of `schemas/`, if it does not.
pub fn schema_error(schema: &str, value: &Value) -> Option<String> {
    let file = format!("{}/schemas/{schema}.schema.json", env!("CARGO_MANIFEST_DIR"));
    let mut schemas = boon::Schemas::new();
    let index = boon::Compiler::new().compile(&file, &mut schemas).unwrap();
    schemas.validate(value, index).err().map(|error| format!("{error:#}"))
}

/// The instructions and labels that a unified difference of listings removes and adds, each with its sign.
pub fn changed_lines(difference: &str) -> Vec<String> {
    let mut changed = Vec::new();
    for line in difference.lines().filter(|line| !line.starts_with("--- ") && !line.starts_with("+++ ")) {
        if let Some((sign @ ("-" | "+"), text)) = line.split_at_checked(1)
            && !text.starts_with(";;")
        {
            changed.push(format!("{sign}{}", text.trim()));
        }
    }
    changed
}
