//! Finding the clangs of this machine.

use std::cmp::Reverse;
use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde::{Deserialize, Serialize};

use crate::base::paths::real_path;
use crate::inputs::{Names, Recorder};
use crate::toolchain::cache::Record;
use crate::toolchain::error::{BuildError, Failure, Unavailable};
use crate::toolchain::{Job, programs};

#[derive(Serialize, Deserialize)]
pub struct Identity {
    pub version: Vec<u32>,
    pub targets_wasm: bool,
}

/// The program that the settings name. `reason` is what a lens says if there is none.
pub fn chosen_program(name: &Path, reason: &'static str, job: &Job) -> Result<PathBuf, BuildError> {
    programs::find(name, job.inputs).ok_or_else(|| {
        let message = format!(
            "`clang.path` names the compiler {}, which is not a program. \
             Correct or remove it, in irlens.toml or in the editor's settings",
            name.display()
        );
        Unavailable::new(reason, message).into()
    })
}

/// The newest of the clangs that suit. Those that do not answer are passed over.
pub fn newest(programs: Vec<PathBuf>, suits: fn(&Identity) -> bool, job: &Job) -> Result<Option<PathBuf>, BuildError> {
    let mut usable = Vec::new();
    for program in programs {
        match identify(&program, job) {
            Ok(identity) if suits(&identity) => usable.push((identity.version, program)),
            Ok(_) | Err(BuildError::Failed(_)) => {}
            Err(error) => return Err(error),
        }
    }
    Ok(usable.into_iter().min_by_key(|(version, _)| Reverse(version.clone())).map(|(_, program)| program))
}

pub fn installed_programs(recorder: &Recorder) -> Vec<PathBuf> {
    // Homebrew keeps its LLVM off PATH, and Apple's clang has no WebAssembly.
    let homebrew = ["/opt/homebrew/opt/llvm/bin", "/usr/local/opt/llvm/bin"].map(PathBuf::from);
    let is_clang = |name: &str| {
        let name = name.trim_end_matches(env::consts::EXE_SUFFIX);
        name == "clang" || name.strip_prefix("clang-").is_some_and(|rest| rest.parse::<f32>().is_ok())
    };
    let mut found = Vec::new();
    for folder in programs::folders_on_path().into_iter().chain(homebrew) {
        for child in recorder.children(&folder, Names::Clangs).iter() {
            if child.path.file_name().and_then(|name| name.to_str()).is_some_and(is_clang) {
                found.extend(programs::find(&child.path, recorder));
            }
        }
    }
    found
}

pub fn identify(program: &Path, job: &Job) -> Result<Identity, BuildError> {
    let key = ("clang identity", real_path(program), program.file_name(), job.inputs.stamp(program));
    let record = job.cached(&key, &[], |job| {
        let ask = |question| match job.run(Command::new(program).arg(question))? {
            output if output.status.success() => Ok(String::from_utf8_lossy(&output.stdout).into_owned()),
            output => Err(BuildError::from(Failure::from_output("it", &output))),
        };
        let identity = Identity {
            version: ask("-dumpversion")?.trim().split('.').map_while(|n| n.parse().ok()).collect(),
            targets_wasm: ask("-print-targets")?.contains("wasm32"),
        };
        Ok(Record::new(identity))
    })?;
    Ok(record.value)
}
