//! The ways in which there can be no build.

use std::fmt;
use std::path::{Path, PathBuf};
use std::process::Output;
use std::time::Duration;

use crate::config::ConfigError;

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum BuildError {
    #[error("the build was cancelled")]
    Cancelled,
    #[error("the build was stopped after {} s; `build_timeout` in irlens.toml raises the limit", .0.as_secs())]
    TimedOut(Duration),
    #[error(transparent)]
    Unavailable(#[from] Unavailable),
    /// The file is no part of what ships, such as a test or a build script.
    #[error(transparent)]
    LeftOut(Unavailable),
    #[error(transparent)]
    Failed(#[from] Failure),
}

/// Nothing could be compiled, whatever the code says.
#[derive(Debug, Clone, PartialEq, Eq, Hash, thiserror::Error)]
#[error("{message}")]
pub struct Unavailable {
    /// A few words, fit for a lens.
    pub reason: &'static str,
    /// The whole story, with the remedy.
    pub message: String,
}

/// The first error of a failed build.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub struct Failure {
    pub file: Option<PathBuf>,
    /// 1-based.
    pub line: Option<u32>,
    pub message: String,
}

impl From<ConfigError> for BuildError {
    fn from(error: ConfigError) -> BuildError {
        Unavailable::new("error in irlens.toml", error).into()
    }
}

impl Unavailable {
    pub(super) const DISK_FULL: &str = "disk full";
    pub(super) const CACHE_NOT_WRITABLE: &str = "cache not writable";

    /// Such a fault says nothing of the target.
    pub fn is_of_cache(&self) -> bool {
        [Self::DISK_FULL, Self::CACHE_NOT_WRITABLE].contains(&self.reason)
    }

    pub fn new(reason: &'static str, message: impl ToString) -> Unavailable {
        Unavailable { reason, message: message.to_string() }
    }
}

impl Failure {
    pub fn new(message: impl ToString) -> Failure {
        Failure { file: None, line: None, message: message.to_string() }
    }

    pub fn in_file(file: &Path, message: impl ToString) -> Failure {
        Failure { file: Some(file.to_owned()), ..Failure::new(message) }
    }

    /// For a program that named no place: what it said, from its first error on.
    pub(super) fn from_output(program: &str, output: &Output) -> Failure {
        let text = String::from_utf8_lossy(&output.stderr);
        let lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
        let first = lines.clone().position(|line| line.contains("error:")).unwrap_or(0);
        let is_backtrace = |line: &str| line.starts_with("PLEASE submit a bug report") || line.contains(")[0x");
        let said = lines.skip(first).take_while(|line| !is_backtrace(line)).take(12).collect::<Vec<_>>().join("\n");
        if said.is_empty() {
            return Failure::new(format!("{program} ended with {}", output.status));
        }
        Failure::new(said.trim_start_matches("error: "))
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(file) = &self.file {
            let line = self.line.map(|line| format!(":{line}")).unwrap_or_default();
            write!(formatter, "{}{line}: ", file.display())?;
        }
        formatter.write_str(&self.message)
    }
}
