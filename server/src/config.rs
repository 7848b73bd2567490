//! `irlens.toml`: finding it, and reading it strictly.

mod budget;
mod instantiate;
mod link;
mod target;
#[cfg(test)]
mod tests;

use std::fmt;
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use globset::GlobSet;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer};

pub use budget::{Budget, FileLimits, Growth, Limits};
pub use instantiate::InstanceEntry;
pub use link::{LinkConfig, LinkStep};
pub use target::Target;

use crate::base::paths::folder_of;
use crate::inputs::{FileKind, Memo, Recorder};
use crate::language::Driver;

pub const FILE_NAME: &str = "irlens.toml";
const LEVELS: &[&str] = &["O0", "O1", "O2", "O3", "Os", "Oz"];

/// The settings of a project. Paths start at the folder of `irlens.toml`, and are joined to it on reading.
#[derive(Debug, Clone, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    /// The file that these settings came from, if there is one.
    #[serde(skip)]
    pub file: Option<PathBuf>,
    /// What sources are compiled for: `wasm`, `native` or a triple.
    #[cfg_attr(test, schemars(with = "Option<String>"))]
    pub target: Option<Target>,
    /// Builds made elsewhere.
    pub artifacts: Vec<PathBuf>,
    /// Globs of the files and folders that are not measured unless they are named, such as `contrib/**`.
    #[serde(deserialize_with = "path_globs")]
    #[cfg_attr(test, schemars(with = "Vec<String>", skip_serializing_if = "GlobSet::is_empty"))]
    exclude: GlobSet,
    /// Seconds for one run of a compiler.
    build_timeout: Option<NonZeroU32>,
    pub clang: ClangConfig,
    pub cargo: CargoConfig,
    #[serde(deserialize_with = "link::checked")]
    pub link: LinkConfig,
    #[serde(rename = "budget", deserialize_with = "budgets")]
    pub budgets: Vec<Budget>,
    /// Logs of `weval --show-stats`, for the hover.
    pub weval: Vec<WevalConfig>,
}

#[derive(Debug, Clone, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct WevalConfig {
    /// The module that weval read, as text or a binary.
    pub module: PathBuf,
    /// What weval printed on standard error.
    pub log: PathBuf,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct ClangConfig {
    /// A path, or a bare name to look for on PATH.
    pub path: Option<PathBuf>,
    #[serde(deserialize_with = "wasm_target")]
    pub target: Option<String>,
    /// Such as `O2`.
    #[serde(deserialize_with = "optimization")]
    #[cfg_attr(test, schemars(extend("enum" = LEVELS)))]
    pub optimization: Option<String>,
    #[serde(deserialize_with = "clang_flags")]
    pub flags: Vec<String>,
    /// A `compile_commands.json`, or its folder.
    pub compile_commands: Option<PathBuf>,
    /// The source files, objects and archives that a run links with the file that it starts from.
    pub link: Vec<PathBuf>,
    /// Instances of templates to measure though nothing makes them, such as `total<int>`.
    #[cfg_attr(test, schemars(with = "Vec<String>", skip_serializing_if = "Vec::is_empty"))]
    pub instantiate: Vec<InstanceEntry>,
}

#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct CargoConfig {
    #[serde(deserialize_with = "wasm_target")]
    pub target: Option<String>,
    pub profile: String,
    pub features: Vec<String>,
    pub default_features: bool,
    /// Whether tests and benchmarks are measured.
    pub tests: bool,
    /// Instances of generics to measure though nothing makes them, such as `largest::<u32>`.
    #[cfg_attr(test, schemars(with = "Vec<String>", skip_serializing_if = "Vec::is_empty"))]
    pub instantiate: Vec<InstanceEntry>,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub struct ConfigError {
    pub file: PathBuf,
    /// 1-based; absent when the file could not be read.
    pub line: Option<u32>,
    pub message: String,
}

impl Config {
    /// The nearest `irlens.toml` at or above an absolute path, or the defaults.
    pub fn find(path: &Path) -> Result<Arc<Config>, ConfigError> {
        let folder = if path.is_dir() { path } else { folder_of(path) };
        Recorder::unrecorded(|recorder| Config::of_folder(folder, recorder))
    }

    /// Likewise, for a result that is kept.
    pub fn of_folder(folder: &Path, recorder: &Recorder) -> Result<Arc<Config>, ConfigError> {
        static BY_FOLDER: LazyLock<Memo<PathBuf, Config, ConfigError>> = LazyLock::new(Memo::default);
        BY_FOLDER.get(&folder.to_owned(), recorder, |recorder| {
            let Some(file) = Config::places(folder).find(|file| recorder.kind(file) == FileKind::File) else {
                return Ok(Config::default());
            };
            let unreadable = |message| ConfigError { file: file.clone(), line: None, message };
            let content = recorder.content(&file).map_err(|error| unreadable(error.to_string()))?;
            let text = std::io::read_to_string(&content[..]).map_err(|error| unreadable(error.to_string()))?;
            Config::parse(&file, &text)
        })
    }

    /// Everywhere that `find` looks, nearest first.
    pub fn places(path: &Path) -> impl Iterator<Item = PathBuf> {
        path.ancestors().map(|folder| folder.join(FILE_NAME))
    }

    /// The folder that relative paths start from.
    pub fn folder(&self) -> Option<&Path> {
        self.file.as_deref()?.parent()
    }

    /// Whether `exclude` matches an absolute path, or a folder above it.
    pub fn excludes(&self, path: &Path) -> bool {
        let Some(relative) = self.folder().and_then(|folder| path.strip_prefix(folder).ok()) else { return false };
        !self.exclude.is_empty()
            && relative.ancestors().any(|part| part != Path::new("") && self.exclude.is_match(part))
    }

    pub fn instance_entries(&self, driver: Driver) -> &[InstanceEntry] {
        match driver {
            Driver::Cargo => &self.cargo.instantiate,
            Driver::Clang => &self.clang.instantiate,
        }
    }

    /// How long one run of a compiler may take.
    pub fn build_timeout(&self) -> Duration {
        Duration::from_secs(self.build_timeout.map_or(120, NonZeroU32::get).into())
    }

    fn parse(file: &Path, text: &str) -> Result<Config, ConfigError> {
        let line_at = |offset| text.bytes().take(offset).filter(|&b| b == b'\n').count() as u32 + 1;
        let mut config: Config = toml::from_str(text).map_err(|error| ConfigError {
            file: file.to_owned(),
            line: error.span().map(|span| line_at(span.start)),
            message: in_plain_words(error.message()),
        })?;
        for budget in &mut config.budgets {
            budget.line = line_at(budget.offset);
            if let Some(message) = budget.mistake() {
                return Err(ConfigError {
                    file: file.to_owned(),
                    line: Some(budget.line),
                    message: message.to_owned(),
                });
            }
        }
        for entry in config.cargo.instantiate.iter_mut().chain(&mut config.clang.instantiate) {
            entry.line = line_at(entry.offset);
        }
        config.make_paths_absolute(folder_of(file));
        config.file = Some(file.to_owned());
        Ok(config)
    }

    fn make_paths_absolute(&mut self, folder: &Path) {
        let join = |path: &mut PathBuf| *path = folder.join(&path).components().collect();
        // A bare name is looked for on PATH.
        if let Some(program) = self.clang.path.as_mut().filter(|path| path.components().count() > 1) {
            join(program);
        }
        self.clang.compile_commands.iter_mut().for_each(join);
        self.clang.link.iter_mut().for_each(join);
        self.artifacts.iter_mut().for_each(join);
        for entry in &mut self.weval {
            join(&mut entry.module);
            join(&mut entry.log);
        }
    }
}

impl Default for CargoConfig {
    fn default() -> CargoConfig {
        CargoConfig {
            target: None,
            profile: "release".to_owned(),
            features: Vec::new(),
            default_features: true,
            tests: false,
            instantiate: Vec::new(),
        }
    }
}

impl fmt::Display for ConfigError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let line = self.line.map(|line| format!(":{line}")).unwrap_or_default();
        write!(formatter, "{}{line}: {}", self.file.display(), self.message)
    }
}

/// The parser names the Rust type that it expected.
fn in_plain_words(message: &str) -> String {
    let Some((found, expected)) = message.rsplit_once(", expected ") else { return message.to_owned() };
    // A bare word is taken for the value that starts with its first letter.
    if ["`nan`", "`inf`", "`true`", "`false`"].contains(&expected) {
        return format!("expected a text in quotes, or {expected}");
    }
    let expected = match expected {
        "u64" => "a whole number from 0",
        "a nonzero u32" => "a nonzero whole number",
        "a boolean" => "true or false",
        "path string" => "a path in quotes",
        "a sequence" if found.ends_with("map") => "a sequence, whose tables need two brackets, as in `[[budget]]`",
        "a sequence" => "a sequence in square brackets",
        _ if expected.starts_with("struct ") => "a table",
        _ => expected,
    };
    format!("{found}, expected {expected}")
}

fn budgets<'de, D: Deserializer<'de>>(value: D) -> Result<Vec<Budget>, D::Error> {
    let placed = |spanned: toml::Spanned<Budget>| {
        let (offset, mut budget) = (spanned.span().start, spanned.into_inner());
        budget.offset = offset;
        budget
    };
    Ok(Vec::deserialize(value)?.into_iter().map(placed).collect())
}

fn path_globs<'de, D: Deserializer<'de>>(value: D) -> Result<GlobSet, D::Error> {
    let mut globs = GlobSet::builder();
    for text in Vec::<String>::deserialize(value)? {
        globs.add(budget::path_glob(text.trim_end_matches('/')).map_err(D::Error::custom)?);
    }
    globs.build().map_err(D::Error::custom)
}

fn wasm_target<'de, D: Deserializer<'de>>(value: D) -> Result<Option<String>, D::Error> {
    let target = String::deserialize(value)?;
    if !target.starts_with("wasm") {
        return Err(D::Error::custom(format!("`{target}` is not a WebAssembly target, such as `wasm32-wasip1`")));
    }
    Ok(Some(target))
}

fn optimization<'de, D: Deserializer<'de>>(value: D) -> Result<Option<String>, D::Error> {
    let level = String::deserialize(value)?;
    if !LEVELS.contains(&level.as_str()) {
        return Err(D::Error::unknown_variant(&level, LEVELS));
    }
    Ok(Some(level))
}

fn clang_flags<'de, D: Deserializer<'de>>(value: D) -> Result<Vec<String>, D::Error> {
    let flags = Vec::<String>::deserialize(value)?;
    for flag in &flags {
        let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| flag.starts_with(prefix));
        let problem = if starts(&["--target", "-target"]) {
            "set `target` instead"
        } else if starts(&["-o", "-M", "-save-temps", "--save-temps", "-gsplit-dwarf", "--coverage"]) {
            "it writes files"
        } else if starts(&["-flto", "-emit-", "-fsyntax-only"]) || flag == "-S" || flag == "-E" {
            "it leaves no WebAssembly to measure"
        } else {
            continue;
        };
        return Err(D::Error::custom(format!("`{flag}` cannot be among the flags: {problem}")));
    }
    Ok(flags)
}
