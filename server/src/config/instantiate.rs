//! The entries of `cargo.instantiate` and `clang.instantiate`.

use serde::de::Error as _;
use serde::{Deserialize, Deserializer};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct InstanceEntry {
    /// Such as `largest::<u32>`.
    pub text: String,
    /// In `irlens.toml`, counted from 1.
    pub line: u32,
    pub(super) offset: usize,
}

impl<'de> Deserialize<'de> for InstanceEntry {
    fn deserialize<D: Deserializer<'de>>(value: D) -> Result<Self, D::Error> {
        let spanned = toml::Spanned::<String>::deserialize(value)?;
        // It is compiled on one line, so that no line of the source moves.
        let text = Vec::from_iter(spanned.get_ref().split_whitespace()).join(" ");
        if text.is_empty() {
            return Err(D::Error::custom("an entry of `instantiate` is empty; it names a generic and its arguments"));
        }
        Ok(Self { text, line: 0, offset: spanned.span().start })
    }
}
