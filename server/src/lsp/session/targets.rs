//! Follows the target of each open document.

use std::sync::Arc;
use std::time::Instant;

use super::Session;
use crate::lsp::target::{DocumentTarget, Offer};
use crate::lsp::uri::DocumentKey;
use crate::lsp::workers;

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
            let folders = Arc::clone(&self.snapshot.folders);
            let find = move || Offer::for_source(&source, target.is_fallback(), &folders);
            self.handle.spawn(&workers::FOR_SHORT_WORK, find, |session, offer| {
                if let Ok(Some(offer)) = offer
                    && session.offered.insert(offer.file.clone())
                {
                    tokio::spawn(offer.make(session.handle.clone(), session.snapshot.editor.client.clone()));
                }
            });
        }
    }
}
