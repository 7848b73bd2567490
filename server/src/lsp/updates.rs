//! All that the server tells the client unasked: diagnostics, refreshes, its status and messages.
//!
//! The main loop sends them all, so an older result can never overtake a newer one.

use std::collections::HashSet;
use std::mem;
use std::sync::Arc;

use tower_lsp_server::ls_types::{Diagnostic, MessageType, PublishDiagnosticsParams, Uri};

use super::snapshot::Editor;
use super::status::{Status, StatusNotification};

pub struct Updates {
    editor: Arc<Editor>,
    /// Whether the client asked for `irlens/status`.
    wants_status: bool,
    said: HashSet<String>,
    last_status: Option<Status>,
    status_may_have_changed: bool,
    queued: Queued,
}

#[derive(Default)]
struct Queued {
    messages: Vec<String>,
    diagnostics: Vec<PublishDiagnosticsParams>,
    refreshes_lenses: bool,
    status: Option<Status>,
}

impl Updates {
    pub fn new(editor: Arc<Editor>, wants_status: bool) -> Self {
        let (said, queued) = Default::default();
        Self { editor, wants_status, said, last_status: None, status_may_have_changed: false, queued }
    }

    /// Shows the user a message, unless it has been shown before.
    pub fn say_once(&mut self, message: String) {
        if self.said.insert(message.clone()) {
            self.queued.messages.push(message);
        }
    }

    pub fn publish(&mut self, uri: Uri, diagnostics: Vec<Diagnostic>, version: Option<i32>) {
        self.queued.diagnostics.push(PublishDiagnosticsParams { uri, diagnostics, version });
    }

    pub fn refresh_lenses(&mut self) {
        self.queued.refreshes_lenses = true;
        self.status_may_have_changed();
    }

    pub fn status_may_have_changed(&mut self) {
        self.status_may_have_changed = true;
    }

    pub fn needs_status(&self) -> bool {
        self.wants_status && self.status_may_have_changed
    }

    pub fn set_status(&mut self, status: Status) {
        self.status_may_have_changed = false;
        if self.last_status.as_ref() != Some(&status) {
            self.last_status = Some(status.clone());
            self.queued.status = Some(status);
        }
    }

    /// This waits only for our own transport, never for the client.
    pub async fn send(&mut self) {
        let (queued, client) = (mem::take(&mut self.queued), &self.editor.client);
        for message in queued.messages {
            client.show_message(MessageType::WARNING, format!("irlens: {message}")).await;
        }
        for PublishDiagnosticsParams { uri, diagnostics, version } in queued.diagnostics {
            client.publish_diagnostics(uri, diagnostics, version).await;
        }
        if queued.refreshes_lenses {
            ask_for_refresh(&self.editor);
        }
        if let Some(status) = queued.status {
            client.send_notification::<StatusNotification>(status).await;
        }
    }
}

/// The client's answers are not waited for.
fn ask_for_refresh(editor: &Editor) {
    let Some(workspace) = &editor.capabilities.workspace else { return };
    if workspace.code_lens.as_ref().is_some_and(|lenses| lenses.refresh_support == Some(true)) {
        let client = editor.client.clone();
        tokio::spawn(async move { client.code_lens_refresh().await });
    }
    if editor.can_refresh_hints() {
        let client = editor.client.clone();
        tokio::spawn(async move { client.inlay_hint_refresh().await });
    }
}
