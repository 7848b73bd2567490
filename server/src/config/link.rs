//! The `[link]` of `irlens.toml`: how the files that the project ships are made.

use std::path::PathBuf;

use serde::de::Error as _;
use serde::{Deserialize, Deserializer};

/// How `irlens size`, `irlens diff --size` and budgets on a file link the project.
#[derive(Debug, Clone, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct LinkConfig {
    /// A shell command that builds the project, such as `make`. It runs in a copy of the project.
    pub command: Option<String>,
    /// The linked files that `command` makes.
    #[serde(deserialize_with = "relative_paths")]
    pub outputs: Vec<PathBuf>,
    /// Without `command`, the packages that cargo builds. By default they are those of a plain `cargo build`.
    pub packages: Vec<String>,
    /// What is done to each linked file before it ships, in order.
    #[serde(rename = "step")]
    pub steps: Vec<LinkStep>,
}

#[derive(Debug, Clone, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct LinkStep {
    /// A shell command. `{input}` stands for the file so far, `{output}` for the file to write, and `{name}` for
    /// the name of the linked file without its extension.
    pub command: String,
    /// The file that the command makes, if that has another name than its input. It may hold `{name}`.
    #[serde(default, deserialize_with = "relative_path")]
    pub output: Option<PathBuf>,
}

pub(super) fn checked<'de, D: Deserializer<'de>>(value: D) -> Result<LinkConfig, D::Error> {
    let link = LinkConfig::deserialize(value)?;
    let problem = match &link.command {
        Some(_) if link.outputs.is_empty() => "`link.command` needs `link.outputs`, such as `[\"build/app.elf\"]`",
        Some(_) if !link.packages.is_empty() => "`link.packages` is for cargo, and cannot go with `link.command`",
        None if !link.outputs.is_empty() => "`link.outputs` needs the `link.command` that makes them",
        _ => return Ok(link),
    };
    Err(D::Error::custom(problem))
}

fn relative_paths<'de, D: Deserializer<'de>>(value: D) -> Result<Vec<PathBuf>, D::Error> {
    Vec::deserialize(value)?.into_iter().map(require_relative).collect()
}

fn relative_path<'de, D: Deserializer<'de>>(value: D) -> Result<Option<PathBuf>, D::Error> {
    require_relative(PathBuf::deserialize(value)?).map(Some)
}

fn require_relative<E: serde::de::Error>(path: PathBuf) -> Result<PathBuf, E> {
    if path.has_root() || path.file_name().is_none() {
        let path = path.display();
        return Err(E::custom(format!("`{path}` must be the path of a file, from the folder of irlens.toml")));
    }
    Ok(path)
}
