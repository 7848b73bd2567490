//! What sources are compiled for.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// A value of `--target`, of the server's setting `target`, or of `target` in `irlens.toml`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum Target {
    /// `clang.target` and `cargo.target` say which kind of WebAssembly.
    #[default]
    Wasm,
    /// What the project's own build makes.
    Native,
    /// Through clang or rustc, which say whether they know it.
    Triple(String),
}

#[derive(Debug, thiserror::Error)]
#[error("`{0}` is not a target; use `wasm`, `native`, or a triple such as `aarch64-unknown-linux-gnu`")]
pub struct UnknownTarget(String);

impl FromStr for Target {
    type Err = UnknownTarget;

    fn from_str(text: &str) -> Result<Self, UnknownTarget> {
        // A triple is given to compilers and names folders, so it must not look like a flag or a path.
        let is_word = |part: &str| {
            part.starts_with(|first: char| first.is_ascii_alphanumeric())
                && part.chars().all(|letter| letter.is_ascii_alphanumeric() || "._".contains(letter))
        };
        match text {
            "wasm" => Ok(Self::Wasm),
            "native" => Ok(Self::Native),
            _ if text.contains('-') && text.split('-').all(is_word) => Ok(Self::Triple(text.to_owned())),
            _ => Err(UnknownTarget(text.to_owned())),
        }
    }
}

impl TryFrom<String> for Target {
    type Error = UnknownTarget;

    fn try_from(text: String) -> Result<Self, UnknownTarget> {
        text.parse()
    }
}

impl From<Target> for String {
    fn from(target: Target) -> Self {
        target.to_string()
    }
}

impl fmt::Display for Target {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Wasm => "wasm",
            Self::Native => "native",
            Self::Triple(triple) => triple,
        })
    }
}
