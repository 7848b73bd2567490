//! The settings that a client sends. `docs/server.md` lists them.

use std::path::PathBuf;
use std::time::Duration;

use serde::Deserialize;
use serde::de::Error as _;
use serde_json::Value;

use crate::base::log::Level;
use crate::code::Metric;
use crate::code::wasm::execute::Limits;
use crate::config::Target;
use crate::language::{LANGUAGES, LanguageEntry};
use crate::render::DEFAULT_LENS_COUNTS;
use crate::toolchain;

const MAX_DEBOUNCE_MS: u64 = 60_000;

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
                    let error = settings.set(&key, value).err();
                    complaints.extend(error.map(|error| format!("The setting `{key}` is ignored: {error}.")));
                }
            }
        }
        (settings, complaints)
    }

    pub fn toolchain(&self) -> toolchain::Settings {
        toolchain::Settings { clang: self.clang.clone(), target: self.target.clone(), ..Default::default() }
    }

    fn set(&mut self, key: &str, value: &Value) -> serde_json::Result<()> {
        let refuse = |why: &str| Err(serde_json::Error::custom(why));
        match key.trim_start_matches("irlens").trim_start_matches('.') {
            "lens.enabled" => self.lenses = Deserialize::deserialize(value)?,
            "lens.counts" if value.as_array().is_some_and(Vec::is_empty) => return refuse("it names no count"),
            "lens.counts" => self.counts = Deserialize::deserialize(value)?,
            "lens.minInsts" => self.min_insts = Deserialize::deserialize(value)?,
            "inlayHints.enabled" => self.inlay_hints = Deserialize::deserialize(value)?,
            "lineHints" => self.line_hints = Deserialize::deserialize(value)?,
            "lens.findings" => self.lens_findings = Deserialize::deserialize(value)?,
            "languages" => self.languages = Deserialize::deserialize(value)?,
            "build.trigger" => self.trigger = Deserialize::deserialize(value)?,
            "build.debounceMs" => match u64::deserialize(value)? {
                milliseconds @ ..=MAX_DEBOUNCE_MS => self.debounce = Duration::from_millis(milliseconds),
                _ => return refuse(&format!("it is above {MAX_DEBOUNCE_MS}")),
            },
            "build.preview" => self.previews = Deserialize::deserialize(value)?,
            "build.previewAboveMs" => self.preview_above = Duration::from_millis(Deserialize::deserialize(value)?),
            "clang.path" => self.clang = Some(PathBuf::deserialize(value)?).filter(|path| !path.as_os_str().is_empty()),
            "target" => {
                self.target = match <&str>::deserialize(value)?.trim() {
                    "" => None,
                    name => Some(name.parse().map_err(serde_json::Error::custom)?),
                }
            }
            "delta.base" => {
                self.delta_base = match <&str>::deserialize(value)?.trim() {
                    "off" => DeltaBase::Off,
                    "save" | "" => DeltaBase::Save,
                    revision => DeltaBase::Revision(revision.to_owned()),
                }
            }
            // Lua and JavaScript write a large number with an exponent.
            "run.fuel" => match f64::deserialize(value)? {
                fuel if fuel >= 1.0 => self.fuel = fuel as u64,
                _ => return refuse("it is below 1"),
            },
            "log.level" => self.log_level = Deserialize::deserialize(value)?,
            // The client's own.
            name if name.starts_with("server.") || name.starts_with("trace.") => {}
            // Lua has one value for an empty list and an empty table.
            "" | "lens" | "inlayHints" | "build" | "clang" | "delta" | "run" | "log"
                if value.as_array().is_some_and(Vec::is_empty) => {}
            _ => return refuse("there is no such setting"),
        }
        Ok(())
    }
}
