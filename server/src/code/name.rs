//! The name under which a function is shown.

use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

/// A demangled name, or `func[INDEX]` for a function that nothing names.
///
/// Saved reports and users spell an unnamed function in that way too, so the text is all that tells the two apart.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(inline, description = ""))]
pub struct FunctionName(Arc<str>);

impl FunctionName {
    pub fn unnamed(index: u32) -> Self {
        format!("func[{index}]").into()
    }

    /// The index in a text that spells the name of an unnamed function.
    pub fn index_in(text: &str) -> Option<u32> {
        text.strip_prefix("func[")?.strip_suffix(']')?.parse().ok()
    }

    /// Such a name says only where the function stands, and changes when another is added before it.
    pub fn is_unnamed(&self) -> bool {
        Self::index_in(self).is_some()
    }

    /// The text, without a copy.
    pub fn shared(&self) -> &Arc<str> {
        &self.0
    }
}

impl Deref for FunctionName {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl From<&str> for FunctionName {
    fn from(text: &str) -> Self {
        Self(text.into())
    }
}

impl From<String> for FunctionName {
    fn from(text: String) -> Self {
        Self(text.into())
    }
}

impl fmt::Display for FunctionName {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}
