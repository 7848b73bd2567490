//! All that the server tells the client unasked: diagnostics, refreshes, its status and messages.
//!
//! One task sends them all, so that an older result can never overtake a newer one, and a burst of
//! changes makes one update.

use std::collections::BTreeSet;
use std::sync::{Arc, Weak};

use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tower_lsp_server::ls_types::{MessageType, Uri};

use super::baseline::Baseline;
use super::diagnostics::diagnostics;
use super::document::{Document, Language, Snapshot};
use super::session::Session;
use super::status::{Status, StatusNotification};
use super::{budgets, in_background};

pub struct Updates(UnboundedSender<Event>);

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Event {
    Say(String),
    Document(Uri),
    /// The client cannot know that its lenses are out of date.
    Lenses,
    Status,
}

/// What the client has been told.
#[derive(Default)]
struct Told {
    stale: BTreeSet<Uri>,
    diagnosed: BTreeSet<Uri>,
    status: Option<Status>,
}

impl Updates {
    pub fn start(session: Weak<Session>) -> Self {
        let (sender, events) = unbounded_channel();
        tokio::spawn(send_updates(session, events));
        Self(sender)
    }

    /// A document was opened or closed, or its text or one that it rests on has changed.
    pub fn text_changed(&self, uri: Uri) {
        _ = self.0.send(Event::Document(uri));
    }

    pub fn results_changed(&self, uri: Uri) {
        self.text_changed(uri);
        self.lenses_changed();
    }

    pub fn lenses_changed(&self) {
        _ = self.0.send(Event::Lenses);
    }

    pub fn status_changed(&self) {
        _ = self.0.send(Event::Status);
    }

    pub fn say(&self, message: String) {
        _ = self.0.send(Event::Say(message));
    }
}

async fn send_updates(session: Weak<Session>, mut events: UnboundedReceiver<Event>) -> Option<()> {
    let mut told = Told::default();
    let mut batch = Vec::new();
    while events.recv_many(&mut batch, usize::MAX).await > 0 {
        let session = session.upgrade()?;
        let mut needs_refresh = false;
        for event in batch.drain(..).collect::<BTreeSet<Event>>() {
            match event {
                Event::Say(message) => {
                    session.client.show_message(MessageType::WARNING, format!("irlens: {message}")).await
                }
                Event::Document(uri) => needs_refresh |= told.update_document(&session, uri).await,
                Event::Lenses => needs_refresh = true,
                Event::Status => {}
            }
        }
        if needs_refresh {
            refresh_lenses(&session);
        }
        if session.wants_status {
            let status = Status::new(&session, &told.stale);
            if told.status.replace(status.clone()).as_ref() != Some(&status) {
                session.client.send_notification::<StatusNotification>(status).await;
            }
        }
    }
    None
}

impl Told {
    /// True if its lenses have turned stale or current without a word from the client, as when a header is edited.
    async fn update_document(&mut self, session: &Arc<Session>, uri: Uri) -> bool {
        let Some(document) = session.document(&uri) else {
            self.stale.remove(&uri);
            if self.diagnosed.remove(&uri) {
                session.client.publish_diagnostics(uri, Vec::new(), None).await;
            }
            return false;
        };
        let is_wat = document.language == Language::Wat;
        let read = move |session: &Session, document: &Document, snapshot: Snapshot| {
            // Asked for here even without budgets, so that it is taken before the next edit.
            let baseline = Baseline::of(session, document, &snapshot);
            // A source file's errors are left to clangd and rust-analyzer.
            let mut found = if is_wat { diagnostics(&snapshot) } else { Vec::new() };
            found.extend(budgets::warnings(session, document, &snapshot, baseline.as_deref()));
            (found, snapshot.version, snapshot.analysis.functions.iter().any(|function| function.is_stale()))
        };
        let reader = Arc::clone(session);
        let work = move || document.read(&reader, |snapshot| read(&reader, &document, snapshot));
        let Ok((diagnostics, version, is_stale)) = in_background(work).await else {
            return false;
        };
        let has_turned = if is_stale { self.stale.insert(uri.clone()) } else { self.stale.remove(&uri) };
        let was_diagnosed = self.diagnosed.remove(&uri);
        if is_wat || !diagnostics.is_empty() {
            self.diagnosed.insert(uri.clone());
        }
        if was_diagnosed || self.diagnosed.contains(&uri) {
            session.client.publish_diagnostics(uri, diagnostics, Some(version)).await;
        }
        has_turned && !is_wat
    }
}

/// The client's answers are not waited for.
fn refresh_lenses(session: &Session) {
    let Some(workspace) = &session.capabilities.workspace else { return };
    if workspace.code_lens.as_ref().is_some_and(|lenses| lenses.refresh_support == Some(true)) {
        let client = session.client.clone();
        tokio::spawn(async move { client.code_lens_refresh().await });
    }
    if workspace.inlay_hint.as_ref().is_some_and(|hints| hints.refresh_support == Some(true)) {
        let client = session.client.clone();
        tokio::spawn(async move { client.inlay_hint_refresh().await });
    }
}
