//! Whether a function has a body, and if not, why.

use std::sync::Arc;

use serde::{Serialize, Serializer};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum State {
    Measured,
    Merged { same_as: Arc<str> },
    Inlined { into: Arc<[String]> },
    NotEmitted,
    Unbuilt { reason: Arc<str> },
    Failed { reason: Arc<str> },
}

/// A [`State`] without its particulars.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StateKind {
    Measured,
    Merged,
    Inlined,
    NotEmitted,
    Unbuilt,
    Failed,
}

impl State {
    pub fn kind(&self) -> StateKind {
        match self {
            Self::Measured => StateKind::Measured,
            Self::Merged { .. } => StateKind::Merged,
            Self::Inlined { .. } => StateKind::Inlined,
            Self::NotEmitted => StateKind::NotEmitted,
            Self::Unbuilt { .. } => StateKind::Unbuilt,
            Self::Failed { .. } => StateKind::Failed,
        }
    }

    /// The build succeeded and gave the function no body, so the standalone build may.
    pub fn is_bodiless(&self) -> bool {
        matches!(self, Self::Inlined { .. } | Self::NotEmitted)
    }

    /// Why the function could not be measured, as opposed to having no body.
    pub fn obstacle(&self) -> Option<&Arc<str>> {
        match self {
            Self::Unbuilt { reason } | Self::Failed { reason } => Some(reason),
            _ => None,
        }
    }
}

impl StateKind {
    pub const ALL: [Self; 6] =
        [Self::Measured, Self::Merged, Self::Inlined, Self::NotEmitted, Self::Unbuilt, Self::Failed];

    /// As JSON and CSV spell it.
    pub fn key(self) -> &'static str {
        match self {
            Self::Measured => "measured",
            Self::Merged => "merged",
            Self::Inlined => "inlined",
            Self::NotEmitted => "not_emitted",
            Self::Unbuilt => "unbuilt",
            Self::Failed => "failed",
        }
    }

    pub fn from_key(key: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|kind| kind.key() == key)
    }

    /// As a sentence spells it.
    pub fn words(self) -> &'static str {
        if self == Self::NotEmitted { "not emitted" } else { self.key() }
    }
}

impl Serialize for StateKind {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.key())
    }
}
