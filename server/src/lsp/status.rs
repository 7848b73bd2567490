//! The notification `irlens/status`, for a status bar and for the question of trust.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use tower_lsp_server::ls_types::Uri;
use tower_lsp_server::ls_types::notification::Notification;

use super::builds::NOT_TRUSTED;
use super::lock;
use super::session::Session;
use crate::analysis::Absence;
use crate::toolchain::BuildError;

pub enum StatusNotification {}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Status {
    building: usize,
    stale: BTreeSet<Uri>,
    needs_trust: bool,
    missing: BTreeSet<Missing>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Missing {
    reason: String,
    message: String,
}

impl Notification for StatusNotification {
    type Params = Status;
    const METHOD: &'static str = "irlens/status";
}

impl Status {
    pub fn new(session: &Session, stale: &BTreeSet<Uri>) -> Self {
        let mut status =
            Self { building: session.busy(), stale: stale.clone(), needs_trust: false, missing: BTreeSet::new() };
        let languages = &session.settings().languages;
        for document in session.documents().iter().filter(|document| languages.contains(&document.language)) {
            match document.as_source().and_then(|source| lock(&source.results).absence.clone()) {
                Some(NOT_TRUSTED) => status.needs_trust = !session.is_trusted(),
                Some(Absence::Build(BuildError::Unavailable(missing))) => {
                    status.missing.insert(Missing { reason: missing.reason.to_owned(), message: missing.message });
                }
                _ => {}
            }
        }
        status
    }
}
