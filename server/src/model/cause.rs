//! Why a build that succeeded has no trace of a function.

use std::sync::Arc;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Cause {
    /// The compiler never saw it. The condition is as the source spells it: `cfg(windows)`, `#if defined(_WIN32)`.
    ConfiguredOut { condition: Option<Arc<str>> },
    /// It is a test or a benchmark, and the user has not asked for those.
    Test,
    /// It is generic, and nothing makes an instance of it.
    NoInstance,
    /// It is public in a Rust library, and rustc leaves it to the crates that call it.
    LeftToCallers,
    /// Nothing calls it, or the optimiser has removed every call.
    NoCalls,
}

impl Cause {
    /// Whether the compiler never saw the function.
    pub fn is_left_out(&self) -> bool {
        matches!(self, Self::ConfiguredOut { .. } | Self::Test)
    }

    /// Whether it is a test, or is compiled only with the tests.
    pub fn is_test_code(&self) -> bool {
        *self == Self::Test || self.condition().is_some_and(|condition| &**condition == "cfg(test)")
    }

    pub fn condition(&self) -> Option<&Arc<str>> {
        match self {
            Self::ConfiguredOut { condition } => condition.as_ref(),
            _ => None,
        }
    }

    /// As JSON spells it.
    pub fn key(&self) -> &'static str {
        match self {
            Self::ConfiguredOut { .. } => "configured_out",
            Self::Test => "test",
            Self::NoInstance => "no_instance",
            Self::LeftToCallers => "left_to_callers",
            Self::NoCalls => "no_calls",
        }
    }

    /// The `reason` of JSON, which programs may rely on. People get [`Self::words`].
    pub fn reason(&self) -> String {
        match self {
            Self::ConfiguredOut { condition: Some(condition) } => format!("configured out: {condition}"),
            Self::ConfiguredOut { condition: None } => "configured out".to_owned(),
            Self::Test => "test or bench".to_owned(),
            Self::NoInstance => "generic, no instance".to_owned(),
            Self::LeftToCallers => "left to its callers".to_owned(),
            Self::NoCalls => "no call remains".to_owned(),
        }
    }
}
