//! A `[[budget]]` of `irlens.toml`.

use std::fmt;
use std::path::Path;

use globset::{Glob, GlobBuilder, GlobMatcher};
use serde::de::Error as _;
use serde::{Deserialize, Deserializer};

/// Limits on the functions that both globs match. Each count is the most that one function may have.
#[derive(Debug, Clone, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Budget {
    /// Where it stands in its file.
    #[serde(skip)]
    pub line: u32,
    #[serde(skip)]
    pub(super) offset: usize,
    /// A glob of paths from the folder of `irlens.toml`, such as `src/**`. A linked file also goes by its name alone.
    #[serde(deserialize_with = "file_glob")]
    #[cfg_attr(test, schemars(with = "Option<String>", skip_serializing_if = "Option::is_none"))]
    files: Option<GlobMatcher>,
    /// A glob of qualified names, such as `parse_*`.
    #[serde(deserialize_with = "name_glob")]
    #[cfg_attr(test, schemars(with = "Option<String>", skip_serializing_if = "Option::is_none"))]
    functions: Option<GlobMatcher>,
    blocks: Option<u64>,
    insts: Option<u64>,
    calls: Option<u64>,
    address_ops: Option<u64>,
    bytes: Option<u64>,
    bounds_checks: Option<u64>,
    panics: Option<u64>,
    allocations: Option<u64>,
    /// Of its own frame.
    stack_bytes: Option<u64>,
    /// The most that the functions may have together.
    pub total: Limits<u64>,
    /// The most that each function may have grown since the base.
    pub growth: Limits<Growth>,
    /// The most that the functions may have grown together since the base.
    pub total_growth: Limits<Growth>,
    /// The most that each linked file may have.
    pub file: FileLimits<u64>,
    /// The most that each linked file may have grown since the base.
    pub file_growth: FileLimits<Growth>,
}

#[derive(Debug, Clone, Copy, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(rename = "FileLimits_{T}"))]
#[serde(deny_unknown_fields)]
pub struct FileLimits<T> {
    bytes: Option<T>,
    gzip_bytes: Option<T>,
    /// Only for firmware.
    flash_bytes: Option<T>,
    /// Only for firmware.
    ram_bytes: Option<T>,
}

#[derive(Debug, Clone, Copy, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(rename = "Limits_{T}"))]
#[serde(deny_unknown_fields)]
pub struct Limits<T> {
    blocks: Option<T>,
    insts: Option<T>,
    calls: Option<T>,
    address_ops: Option<T>,
    bytes: Option<T>,
    bounds_checks: Option<T>,
    panics: Option<T>,
    allocations: Option<T>,
    /// Not for a total.
    stack_bytes: Option<T>,
}

/// A number, or a share of the old count such as `"5%"`.
#[derive(Debug, Clone, Copy)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(untagged))]
pub enum Growth {
    Absolute(u64),
    // In millionths, so that a count at exactly the limit passes.
    Share(#[cfg_attr(test, schemars(with = "String", pattern(r"^[0-9]+(\.[0-9]+)?%$")))] u64),
}

const MILLIONTHS_IN_A_PERCENT: f64 = 10_000.0;

impl Budget {
    /// `path` starts at the folder of `irlens.toml`.
    pub fn covers_file(&self, path: &Path) -> bool {
        self.files.as_ref().is_none_or(|glob| glob.is_match(path) || path == Path::new(glob.glob().glob()))
    }

    /// A name also matches itself, though it has brackets as `func[3]` does.
    pub fn covers_function(&self, name: &str) -> bool {
        self.functions.as_ref().is_none_or(|glob| glob.is_match(name) || glob.glob().glob() == name)
    }

    /// The limits on each function.
    pub fn each(&self) -> Limits<u64> {
        let Self { blocks, insts, calls, address_ops, bytes, bounds_checks, panics, allocations, stack_bytes, .. } =
            *self;
        Limits { blocks, insts, calls, address_ops, bytes, bounds_checks, panics, allocations, stack_bytes }
    }

    /// Whether it names files or functions, and so can be about none.
    pub fn has_globs(&self) -> bool {
        self.files.is_some() || self.functions.is_some()
    }

    /// Whether it limits the growth of functions.
    pub fn needs_base(&self) -> bool {
        !self.growth.is_empty() || !self.total_growth.is_empty()
    }

    pub fn limits_functions(&self) -> bool {
        !self.each().is_empty() || !self.total.is_empty() || self.needs_base()
    }

    pub fn limits_files(&self) -> bool {
        !self.file.is_empty() || !self.file_growth.is_empty()
    }

    pub(super) fn mistake(&self) -> Option<&'static str> {
        if self.total.stack_bytes.is_some() || self.total_growth.stack_bytes.is_some() {
            return Some("frames do not add up to a total; `stack_bytes = 256` limits the frame of each function");
        }
        match (self.limits_functions(), self.limits_files()) {
            (false, false) => Some("this budget has no limit, such as `insts = 400`"),
            (false, true) if self.functions.is_some() => {
                Some("this budget limits only whole files, so it cannot have `functions`")
            }
            _ => None,
        }
    }
}

impl fmt::Display for Budget {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let globs = [(" for", &self.functions), (" in", &self.files)];
        formatter.write_str("the budget")?;
        globs.iter().try_for_each(|(word, glob)| match glob {
            Some(glob) => write!(formatter, "{word} `{}`", glob.glob()),
            None => Ok(()),
        })
    }
}

impl<T: Copy> Limits<T> {
    /// In the order of the five counts.
    pub fn values(&self) -> [Option<T>; 5] {
        [self.blocks, self.insts, self.calls, self.address_ops, self.bytes]
    }

    pub fn on_findings(&self) -> [Option<T>; 4] {
        [self.bounds_checks, self.panics, self.allocations, self.stack_bytes]
    }

    pub fn is_empty(&self) -> bool {
        self.values().iter().chain(&self.on_findings()).all(Option::is_none)
    }
}

impl<T> Default for Limits<T> {
    fn default() -> Self {
        Self {
            blocks: None,
            insts: None,
            calls: None,
            address_ops: None,
            bytes: None,
            bounds_checks: None,
            panics: None,
            allocations: None,
            stack_bytes: None,
        }
    }
}

impl<T: Copy> FileLimits<T> {
    pub fn values(&self) -> [Option<T>; 4] {
        [self.bytes, self.gzip_bytes, self.flash_bytes, self.ram_bytes]
    }

    pub fn is_empty(&self) -> bool {
        self.values().iter().all(Option::is_none)
    }
}

impl<T> Default for FileLimits<T> {
    fn default() -> Self {
        Self { bytes: None, gzip_bytes: None, flash_bytes: None, ram_bytes: None }
    }
}

impl Growth {
    /// By how much a count may rise.
    pub fn allowance(self, old: u64) -> u64 {
        match self {
            Self::Absolute(limit) => limit,
            Self::Share(millionths) => old.saturating_mul(millionths) / 1_000_000,
        }
    }
}

impl fmt::Display for Growth {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Absolute(limit) => write!(formatter, "+{limit}"),
            Self::Share(millionths) => write!(formatter, "+{}%", millionths as f64 / MILLIONTHS_IN_A_PERCENT),
        }
    }
}

impl<'de> Deserialize<'de> for Growth {
    fn deserialize<D: Deserializer<'de>>(value: D) -> Result<Self, D::Error> {
        let growth = match toml::Value::deserialize(value)? {
            toml::Value::Integer(limit) => limit.try_into().ok().map(Self::Absolute),
            toml::Value::String(text) => {
                let is_plain = |number: &&str| number.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.');
                let percent = text.strip_suffix('%').filter(is_plain).and_then(|number| number.parse::<f64>().ok());
                percent.map(|percent| Self::Share((percent * MILLIONTHS_IN_A_PERCENT).round() as u64))
            }
            _ => None,
        };
        growth.ok_or_else(|| D::Error::custom("a growth is a whole number from 0, or a percentage such as \"5%\""))
    }
}

fn file_glob<'de, D: Deserializer<'de>>(value: D) -> Result<Option<GlobMatcher>, D::Error> {
    let glob = String::deserialize(value)?;
    Ok(Some(path_glob(&glob).map_err(D::Error::custom)?.compile_matcher()))
}

pub(super) fn path_glob(text: &str) -> Result<Glob, globset::Error> {
    GlobBuilder::new(text.trim_start_matches("./")).literal_separator(true).build()
}

fn name_glob<'de, D: Deserializer<'de>>(value: D) -> Result<Option<GlobMatcher>, D::Error> {
    let glob = String::deserialize(value)?;
    let built = GlobBuilder::new(&glob).backslash_escape(true).allow_unclosed_class(glob.contains("[]")).build();
    Ok(Some(built.map_err(D::Error::custom)?.compile_matcher()))
}
