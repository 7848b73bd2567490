//! The table of the kinds of code.

use serde::{Deserialize, Serialize};

/// Counts of different kinds are never added or compared.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum CodeKind {
    #[default]
    Wasm,
    #[serde(rename = "x86-64")]
    X86_64,
    X86,
    Aarch64,
    Thumb,
    Riscv,
}

impl CodeKind {
    /// As JSON and lenses spell it.
    pub fn key(self) -> &'static str {
        match self {
            Self::Wasm => "wasm",
            Self::X86_64 => "x86-64",
            Self::X86 => "x86",
            Self::Aarch64 => "aarch64",
            Self::Thumb => "thumb",
            Self::Riscv => "riscv",
        }
    }

    pub fn is_wasm(&self) -> bool {
        *self == Self::Wasm
    }
}

impl std::fmt::Display for CodeKind {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(self.key())
    }
}
