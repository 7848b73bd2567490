//! The log, on standard error or in a file.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;
use std::sync::OnceLock;

use serde::Deserialize;
use tracing::level_filters::LevelFilter;
use tracing_appender::non_blocking::{NonBlockingBuilder, WorkerGuard};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::SubscriberExt;
use tracing_subscriber::{Registry, fmt, reload};

use super::paths::folder_of;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Off,
    Error,
    Warn,
    Info,
    Debug,
    Trace,
}

/// Dropping it writes the lines that are still queued.
pub struct Log {
    _writer: WorkerGuard,
}

pub const LEVEL_VARIABLE: &str = "IRLENS_LOG";

/// More lines than this are dropped while nobody reads them.
const MAX_QUEUED_LINES: usize = 1024;

static FILTER: OnceLock<reload::Handle<Targets, Registry>> = OnceLock::new();

impl Level {
    /// `None` if the variable is not set.
    pub fn from_environment() -> anyhow::Result<Option<Level>> {
        let Some(name) = std::env::var_os(LEVEL_VARIABLE).filter(|name| !name.is_empty()) else { return Ok(None) };
        let level = serde_json::from_value(name.to_string_lossy().to_lowercase().into());
        level.map(Some).map_err(|error| anyhow::anyhow!("{LEVEL_VARIABLE} names no level: {error}"))
    }

    /// The libraries' own messages would mean nothing to a user.
    fn filter(self) -> Targets {
        let level = match self {
            Level::Off => LevelFilter::OFF,
            Level::Error => LevelFilter::ERROR,
            Level::Warn => LevelFilter::WARN,
            Level::Info => LevelFilter::INFO,
            Level::Debug => LevelFilter::DEBUG,
            Level::Trace => LevelFilter::TRACE,
        };
        Targets::new().with_target(env!("CARGO_CRATE_NAME"), level)
    }
}

impl Log {
    /// If the file cannot be opened, the log goes to standard error and says so.
    pub fn start(level: Level, file: Option<&Path>) -> Log {
        let (output, problem): (Box<dyn Write + Send>, _) = match file.map(open) {
            Some(Ok(file)) => (Box::new(file), None),
            Some(Err(error)) => (Box::new(io::stderr()), Some(error)),
            None => (Box::new(io::stderr()), None),
        };
        // An editor that never reads standard error must not stall the server, so another thread does the writing.
        let (writer, guard) = NonBlockingBuilder::default().buffered_lines_limit(MAX_QUEUED_LINES).finish(output);
        let (filter, handle) = reload::Layer::new(level.filter());
        let lines = fmt::layer().with_target(false).with_writer(writer);
        if tracing::subscriber::set_global_default(Registry::default().with(filter).with(lines)).is_ok() {
            _ = FILTER.set(handle);
        }
        if let (Some(file), Some(error)) = (file, problem) {
            tracing::error!("cannot write the log to {}: {error}", file.display());
        }
        Log { _writer: guard }
    }
}

pub fn set_level(level: Level) {
    if let Some(filter) = FILTER.get() {
        _ = filter.reload(level.filter());
    }
}

/// Several servers may share the file.
fn open(path: &Path) -> io::Result<File> {
    fs::create_dir_all(folder_of(path))?;
    File::options().create(true).append(true).open(path)
}
