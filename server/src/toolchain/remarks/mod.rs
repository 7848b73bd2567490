//! What a compiler says of its own work: why it did not vectorise a loop, or did not inline a call.
//!
//! Remarks come from a compile of their own, whose code is thrown away. So asking for them can neither change nor
//! delay what is counted, and a compiler that refuses the flags loses only its remarks.

mod gcc;
mod llvm;
mod reasons;

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::Command;

use super::Job;
use super::build::BuildInfo;
use super::cache::Record;
use super::error::{BuildError, Failure};
use crate::base::paths::entries_of;

/// What a job does about remarks.
#[derive(Clone, Copy)]
pub(super) enum Remarking<'a> {
    No,
    /// Its compile is to give them in place of the code.
    Wanted,
    /// This is that compile, and the compiler writes them into a folder.
    Into(&'a Path),
}

const GCC_FILE: &str = "remarks.txt";

impl Remarking<'_> {
    pub fn ask_clang(self, command: &mut Command) {
        if let Remarking::Into(folder) = self {
            // The remarks on a loop with `#pragma clang loop` name no pass.
            command.args(["-fsave-optimization-record", "-foptimization-record-passes=^(loop-vectorize|inline)?$"]);
            command.arg(format!("-foptimization-record-file={}", folder.join("remarks.yaml").display()));
        }
    }

    pub fn ask_gcc(self, command: &mut Command) {
        if let Remarking::Into(folder) = self {
            command.arg(format!("-fopt-info-vec-inline-all={}", folder.join(GCC_FILE).display()));
        }
    }

    pub fn ask_rustc(self, command: &mut Command, crate_name: &str) {
        if let Remarking::Into(folder) = self {
            // With several codegen units the vectoriser runs during ThinLTO, whose remarks rustc drops.
            command.args(["-Cremark=loop-vectorize inline", "-Ccodegen-units=1"]);
            // The remarks that stable rustc prints do not name their function.
            command.env("RUSTC_BOOTSTRAP", crate_name).arg(format!("-Zremark-dir={}", folder.display()));
        }
    }
}

/// Runs a compile with the flags for remarks, and gives those in place of its code.
pub(super) fn gather(
    job: &Job,
    compile: impl FnOnce(&Job) -> Result<Record<BuildInfo>, BuildError>,
) -> Result<Record<BuildInfo>, BuildError> {
    let folder = job.cache.scratch()?;
    let Record { value: info, bytes: code } = compile(&Job { remarking: Remarking::Into(folder.path()), ..*job })?;
    let mut files: Vec<PathBuf> = entries_of(folder.path()).into_iter().map(|entry| entry.path()).collect();
    files.sort();
    let is_from_gcc = files.iter().any(|file| file.ends_with(GCC_FILE));
    // They can take hundreds of megabytes, and are read line by line.
    let mut readers = Vec::new();
    for file in files {
        readers.push(BufReader::new(File::open(file).map_err(|error| job.cache.unusable(error))?));
    }
    let lines = readers.into_iter().flat_map(|reader| reader.split(b'\n').map_while(Result::ok));
    let lines = lines.map(|line| String::from_utf8_lossy(&line).trim_end().to_owned());
    let mut remarks = if is_from_gcc { gcc::read(lines, &info) } else { llvm::read(lines, code, &info) };
    remarks.calls.sort_by_key(|remark| remark.place.line);
    Ok(Record { value: info, bytes: serde_json::to_vec(&remarks).map_err(Failure::new)? })
}
