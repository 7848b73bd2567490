//! The settings that a client sends. `docs/server.md` lists them.

use std::path::PathBuf;
use std::time::Duration;

use serde::Deserialize;
use serde_json::Value;

use crate::base::log::Level;
use crate::code::Metric;
use crate::code::wasm::execute::Limits;
use crate::config::Target;
use crate::language::{LANGUAGES, LanguageEntry};
use crate::render::DEFAULT_LENS_COUNTS;
use crate::toolchain;

const MAX_DEBOUNCE_MS: u64 = 60_000;
const SWITCH: &str = "`true` or `false`";
const WHOLE_NUMBER: &str = "a whole number, 0 or more";
const COUNTS: &str = "a list of one or more of `blocks`, `insts`, `calls`, `address_ops` and `bytes`";

#[derive(PartialEq)]
pub struct Settings {
    pub lenses: bool,
    pub inlay_hints: bool,
    pub line_hints: LineHints,
    pub lens_findings: bool,
    pub counts: Vec<Metric>,
    pub min_insts: u64,
    pub languages: Vec<&'static LanguageEntry>,
    pub trigger: Trigger,
    pub debounce: Duration,
    pub previews: bool,
    /// A unit that compiles in less gets no previews.
    pub preview_above: Duration,
    pub clang: Option<PathBuf>,
    pub target: Option<Target>,
    pub delta_base: DeltaBase,
    pub fuel: u64,
    pub log_level: Option<Level>,
}

#[derive(Debug, PartialEq)]
pub enum DeltaBase {
    Off,
    Save,
    Revision(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Trigger {
    Change,
    Save,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum LineHints {
    Findings,
    Costs,
    Off,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            lenses: true,
            inlay_hints: false,
            line_hints: LineHints::Findings,
            lens_findings: true,
            counts: DEFAULT_LENS_COUNTS.to_vec(),
            min_insts: 0,
            languages: LANGUAGES.iter().collect(),
            trigger: Trigger::Change,
            debounce: Duration::from_millis(300),
            previews: true,
            preview_above: Duration::from_millis(400),
            clang: None,
            target: None,
            delta_base: DeltaBase::Save,
            fuel: Limits::DEFAULT.fuel,
            log_level: None,
        }
    }
}

impl Settings {
    /// A bad setting keeps its default and gets a complaint. The others apply.
    pub fn parse(value: &Value) -> (Self, Vec<String>) {
        let (mut settings, mut complaints) = (Self::default(), Vec::new());
        let mut pending = vec![("irlens".to_owned(), value)];
        while let Some((key, value)) = pending.pop() {
            match value {
                Value::Null => {}
                Value::Object(fields) => {
                    pending.extend(fields.iter().rev().map(|(name, value)| (format!("{key}.{name}"), value)))
                }
                _ => {
                    if let Err(cause) = settings.set(&key, value) {
                        complaints.push(format!("The setting `{key}` is ignored: {cause}."));
                    }
                }
            }
        }
        (settings, complaints)
    }

    pub fn toolchain(&self) -> toolchain::Settings {
        toolchain::Settings { clang: self.clang.clone(), target: self.target.clone(), ..Default::default() }
    }

    /// The error says what the value should be.
    fn set(&mut self, key: &str, value: &Value) -> Result<(), String> {
        match key.trim_start_matches("irlens").trim_start_matches('.') {
            "lens.enabled" => self.lenses = read(value, SWITCH)?,
            "lens.counts" if value.as_array().is_some_and(Vec::is_empty) => return Err(must_be(COUNTS)),
            "lens.counts" => self.counts = read(value, COUNTS)?,
            "lens.minInsts" => self.min_insts = read(value, WHOLE_NUMBER)?,
            "inlayHints.enabled" => self.inlay_hints = read(value, SWITCH)?,
            "lineHints" => self.line_hints = read(value, "`findings`, `costs` or `off`")?,
            "lens.findings" => self.lens_findings = read(value, SWITCH)?,
            "languages" => self.languages = read(value, "a list of some of `wat`, `rust`, `c` and `cpp`")?,
            "build.trigger" => self.trigger = read(value, "`change` or `save`")?,
            "build.debounceMs" => match value.as_u64() {
                Some(milliseconds @ ..=MAX_DEBOUNCE_MS) => self.debounce = Duration::from_millis(milliseconds),
                _ => return Err(must_be(&format!("a whole number from 0 to {MAX_DEBOUNCE_MS}"))),
            },
            "build.preview" => self.previews = read(value, SWITCH)?,
            "build.previewAboveMs" => self.preview_above = Duration::from_millis(read(value, WHOLE_NUMBER)?),
            "clang.path" => {
                let path: PathBuf = read(value, "a path, written as a string")?;
                self.clang = Some(path).filter(|path| !path.as_os_str().is_empty());
            }
            "target" => {
                self.target = match read::<&str>(value, "`wasm`, `native` or a target triple")?.trim() {
                    "" => None,
                    name => Some(name.parse::<Target>().map_err(|error| error.to_string())?),
                }
            }
            "delta.base" => {
                self.delta_base = match read::<&str>(value, "`save`, `off` or a git revision")?.trim() {
                    "off" => DeltaBase::Off,
                    "save" | "" => DeltaBase::Save,
                    revision => DeltaBase::Revision(revision.to_owned()),
                }
            }
            // Lua and JavaScript write a large number with an exponent.
            "run.fuel" => match value.as_f64() {
                Some(fuel) if fuel >= 1.0 => self.fuel = fuel as u64,
                _ => return Err(must_be("a number, 1 or more")),
            },
            "log.level" => self.log_level = read(value, "`off`, `error`, `warn`, `info`, `debug` or `trace`")?,
            // The client's own.
            name if name.starts_with("server.") || name.starts_with("trace.") => {}
            // Lua has one value for an empty list and an empty table.
            "" | "lens" | "inlayHints" | "build" | "clang" | "delta" | "run" | "log"
                if value.as_array().is_some_and(Vec::is_empty) => {}
            _ => return Err("there is no such setting. Check its spelling, or remove it".to_owned()),
        }
        Ok(())
    }
}

/// `expected` takes the place of serde's message, which names Rust's types.
fn read<'v, T: Deserialize<'v>>(value: &'v Value, expected: &str) -> Result<T, String> {
    T::deserialize(value).map_err(|_| must_be(expected))
}

fn must_be(expected: &str) -> String {
    format!("it must be {expected}")
}
