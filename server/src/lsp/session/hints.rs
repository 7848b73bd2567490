//! What hints and hovers ask of the session: the compiler's remarks, and the end of a build.

use std::sync::Arc;

use tokio::sync::oneshot;
use tower_lsp_server::ls_types::Uri;

use super::Session;
use crate::lsp::line_hints::LastExplained;
use crate::lsp::uri::DocumentKey;

impl Session {
    /// Has the remarks on a document fetched after its builds, unless an edit comes first.
    pub fn want_remarks(&mut self, uri: &Uri) {
        let key = DocumentKey::new(uri);
        if self.documents.get(&key).is_some_and(|open| open.document.is_source()) {
            self.needs_plan |= self.builds.want_remarks(key);
        }
    }

    /// It is ready once the document has no build under way or due, for its numbers or for its remarks.
    pub fn await_build(&mut self, uri: &Uri) -> oneshot::Receiver<()> {
        let (sender, receiver) = oneshot::channel();
        self.awaiting_build.push((DocumentKey::new(uri), sender));
        receiver
    }

    pub fn last_explained(&self, uri: &Uri) -> Arc<LastExplained> {
        self.documents.get(&DocumentKey::new(uri)).map(|open| Arc::clone(&open.last_explained)).unwrap_or_default()
    }

    pub fn keep_explained(&mut self, uri: &Uri, explained: LastExplained) {
        if let Some(open) = self.documents.get_mut(&DocumentKey::new(uri)) {
            open.last_explained = Arc::new(explained);
        }
    }
}
