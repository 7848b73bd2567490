//! Follows the target of each open document.

use std::collections::HashSet;
use std::mem;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use super::Session;
use crate::lsp::target::{DocumentTarget, Offer};
use crate::lsp::uri::DocumentKey;
use crate::lsp::workers;

/// The offers to measure native code.
#[derive(Default)]
pub struct Offers {
    candidates: Vec<Candidate>,
    is_searching: bool,
    /// The `irlens.toml` of each project that has had one since the server started.
    made: HashSet<PathBuf>,
}

/// A file whose project may be due an offer.
struct Candidate {
    source: PathBuf,
    is_fallback: bool,
}

impl Session {
    pub(super) fn take_target(&mut self, key: &DocumentKey, target: DocumentTarget) {
        let Some(open) = self.documents.get_mut(key) else { return };
        let last = open.target.replace(target.clone());
        let document = Arc::clone(&open.document);
        if last.as_ref().is_some_and(|last| last.named != target.named) {
            // Another target's numbers are not even stale.
            open.earlier.clear();
            self.builds.choose_afresh(&document, "the target has changed", Instant::now());
            self.needs_plan = true;
            self.refresh(key);
        } else if target.may_want_native
            && !last.is_some_and(|last| last.may_want_native)
            && let Some(source) = document.path().map(ToOwned::to_owned)
        {
            self.offers.candidates.push(Candidate { source, is_fallback: target.is_fallback() });
        }
    }

    /// One search runs at a time, since a build can make a candidate of every open file of its unit.
    pub(super) fn start_offers(&mut self) {
        if self.offers.is_searching || self.offers.candidates.is_empty() {
            return;
        }
        self.offers.is_searching = true;
        let (candidates, folders) = (mem::take(&mut self.offers.candidates), Arc::clone(&self.snapshot.folders));
        let search = move || {
            let mut found = Vec::new();
            for Candidate { source, is_fallback } in candidates {
                found.extend(Offer::for_source(&source, is_fallback, &folders));
            }
            found
        };
        self.handle.spawn(&workers::FOR_SHORT_WORK, search, |session, found| {
            session.offers.is_searching = false;
            for offer in found.unwrap_or_default() {
                if session.offers.made.insert(offer.file.clone()) {
                    tokio::spawn(offer.make(session.handle.clone(), session.snapshot.editor.client.clone()));
                }
            }
        });
    }
}
