//! A short name for any content.

use std::fmt::{self, Debug};

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Digest(u128);

impl Digest {
    /// Of a file that is not there.
    pub const ABSENT: Digest = Digest(0);
    /// Equals no observation, so whatever rests on it is never current.
    pub const UNKNOWN: Digest = Digest(1);

    /// Editors keep a byte-order mark out of the buffer, so it does not count.
    pub fn of(content: &[u8]) -> Digest {
        let content = content.strip_prefix("\u{feff}".as_bytes()).unwrap_or(content);
        let mut bytes = [0; 16];
        bytes.copy_from_slice(&blake3::hash(content).as_bytes()[..16]);
        Digest(u128::from_le_bytes(bytes))
    }

    pub fn of_value(value: &impl Debug) -> Digest {
        Digest::of(format!("{value:?}").as_bytes())
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:032x}", self.0)
    }
}
