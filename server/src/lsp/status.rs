//! The notification `irlens/status`, for a status bar and for the question of trust.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use tower_lsp_server::ls_types::Uri;
use tower_lsp_server::ls_types::notification::Notification;

use super::snapshot::NOT_TRUSTED;
use super::target::TargetStatus;
use crate::analysis::{FileBuilds, NoBuild};
use crate::toolchain::{BuildError, Failure};

pub enum StatusNotification {}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Status {
    building: usize,
    building_uris: BTreeSet<Uri>,
    stale: BTreeSet<Uri>,
    needs_trust: bool,
    missing: BTreeSet<Missing>,
    problems: Vec<Problem>,
    pinned: BTreeSet<Uri>,
    targets: Vec<TargetStatus>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Missing {
    reason: String,
    message: String,
}

/// Why a document's latest build gave no numbers.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Problem {
    uri: Uri,
    kind: ProblemKind,
    reason: String,
    message: String,
    location: Option<Location>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
enum ProblemKind {
    Failed,
    TimedOut,
    Missing,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Location {
    uri: Uri,
    /// From 0.
    line: u32,
}

impl Notification for StatusNotification {
    type Params = Status;
    const METHOD: &'static str = "irlens/status";
}

impl Status {
    pub fn new(pinned: impl Iterator<Item = Uri>) -> Self {
        Self { pinned: pinned.collect(), ..Self::default() }
    }

    pub fn add_building(&mut self, uri: &Uri) {
        self.building += 1;
        self.building_uris.insert(uri.clone());
    }

    pub fn add_stale(&mut self, uri: &Uri) {
        self.stale.insert(uri.clone());
    }

    pub fn add_target(&mut self, target: &TargetStatus) {
        self.targets.push(target.clone());
    }

    pub fn add_builds(&mut self, uri: &Uri, builds: &FileBuilds) {
        let Some(no_build) = &builds.no_build else { return };
        self.needs_trust |= *no_build == NoBuild::NotTried(NOT_TRUSTED);
        let NoBuild::Error(error) = no_build else { return };
        let (kind, location) = match error {
            BuildError::Failed(failure) => (ProblemKind::Failed, Location::of(failure)),
            BuildError::TimedOut(_) => (ProblemKind::TimedOut, None),
            BuildError::Unavailable(missing) => {
                self.missing.insert(Missing { reason: missing.reason.to_owned(), message: missing.message.clone() });
                (ProblemKind::Missing, None)
            }
            BuildError::LeftOut(_) | BuildError::Cancelled => return,
        };
        let (reason, message) = (no_build.reason().to_owned(), error.to_string());
        self.problems.push(Problem { uri: uri.clone(), kind, reason, message, location });
    }
}

impl Location {
    fn of(failure: &Failure) -> Option<Self> {
        let line = failure.line.unwrap_or(1).saturating_sub(1);
        Some(Self { uri: Uri::from_file_path(failure.file.as_ref()?)?, line })
    }
}
