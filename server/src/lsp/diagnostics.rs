//! `textDocument/publishDiagnostics`

use std::sync::Arc;

use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};
use tower_lsp_server::ls_types::{Diagnostic, DiagnosticSeverity, Uri};

use super::document::Snapshot;
use super::in_background;
use super::session::Session;
use crate::analysis::{Location, Problem, Severity};

/// One task publishes for all documents, so that an older result can never overtake a newer one.
pub struct Publisher(UnboundedSender<Uri>);

impl Publisher {
    pub fn start(session: &Arc<Session>) -> Self {
        let (sender, mut due) = unbounded_channel();
        let session = Arc::clone(session);
        tokio::spawn(async move {
            let mut uris = Vec::new();
            while due.recv_many(&mut uris, usize::MAX).await > 0 {
                uris.sort();
                uris.dedup();
                for uri in uris.drain(..) {
                    publish(&session, uri).await;
                }
            }
        });
        Self(sender)
    }

    /// Publishes a document's diagnostics soon, or clears them if it has been closed.
    pub fn refresh(&self, uri: Uri) {
        _ = self.0.send(uri);
    }
}

async fn publish(session: &Session, uri: Uri) {
    let Some(document) = session.document(&uri) else {
        return session.client.publish_diagnostics(uri, Vec::new(), None).await;
    };
    let read = |snapshot: Snapshot| {
        let diagnostics = snapshot.analysis.problems.iter().map(|problem| diagnostic(problem, &snapshot));
        (diagnostics.collect(), snapshot.version)
    };
    if let Ok((diagnostics, version)) = in_background(move || document.read(read)).await {
        session.client.publish_diagnostics(uri, diagnostics, Some(version)).await;
    }
}

fn diagnostic(problem: &Problem, snapshot: &Snapshot) -> Diagnostic {
    let range = if let Location::Text(range) = &problem.location { range } else { &(0..0) };
    Diagnostic {
        range: snapshot.encoding.range(snapshot.text, range),
        severity: Some(match problem.severity {
            Severity::Error => DiagnosticSeverity::ERROR,
            Severity::Warning => DiagnosticSeverity::WARNING,
        }),
        source: Some("irlens".to_owned()),
        message: problem.message.clone(),
        ..Diagnostic::default()
    }
}
