//! A compiler, and what it has said of itself.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde::{Deserialize, Serialize};

use crate::base::digest::Digest;
use crate::inputs::Stamp;

/// As set up for one language and one target.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Compiler {
    pub path: PathBuf,
    /// The words that make the program a compiler, such as the `cc` of `zig cc`.
    pub subcommand: Vec<String>,
    pub family: Family,
    pub version: String,
    pub target: String,
    pub system_folders: Vec<PathBuf>,
    pub wasi_headers: Option<PathBuf>,
    /// Tells apart two builds of one version in the cache's keys.
    pub stamp: Option<Stamp>,
    /// Does the same for the program that a wrapper or a driver starts, and for the variables that they read.
    pub surroundings: Option<Digest>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Family {
    Clang,
    Gcc,
}

/// Variables through which a compiler finds headers.
pub const INCLUDE_VARIABLES: [&str; 3] = ["CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH"];

impl Compiler {
    /// Such as `gcc 12.2.0`.
    pub fn name(&self) -> String {
        format!("{} {}", self.family.name(), self.version)
    }

    /// Clang has had `-fmacro-prefix-map` for as long as we can use it.
    pub fn can_map_file_macro(&self) -> bool {
        let major = self.version.split('.').next().and_then(|major| major.parse::<u32>().ok());
        self.family == Family::Clang || major.is_some_and(|major| major >= 8)
    }
}

impl Family {
    pub fn name(self) -> &'static str {
        match self {
            Family::Clang => "clang",
            Family::Gcc => "gcc",
        }
    }
}

/// A command for a compiler that is to run and write in `scratch` alone.
pub fn command_in(scratch: &Path, program: &Path, subcommand: &[String]) -> Command {
    let mut command = Command::new(program);
    // A compiler that is cancelled leaves its temporary files.
    command.args(subcommand).current_dir(scratch).env("TMPDIR", scratch);
    // We read its messages, which gcc would translate. And ccache may stand in under the compiler's own name.
    command.env("LC_ALL", "C").env("CCACHE_DISABLE", "1");
    command
}

/// The system's folders of headers, from what `-E -v` writes on standard error.
pub fn searched_folders(text: &str) -> Vec<PathBuf> {
    let listed = text.lines().skip_while(|line| !line.starts_with("#include <...>")).skip(1);
    listed
        .map_while(|line| line.strip_prefix(' '))
        .filter(|line| !line.ends_with("(framework directory)"))
        .map(PathBuf::from)
        .collect()
}

/// The folders that would be among those if they existed, from the same text.
pub fn missing_folders(text: &str) -> impl Iterator<Item = &Path> {
    let quoted = text.lines().filter_map(|line| line.strip_prefix("ignoring nonexistent directory "));
    quoted.map(|quoted| Path::new(quoted.trim_matches('"')))
}
