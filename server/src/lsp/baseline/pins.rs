//! The commands `irlens.pinBaseline` and `irlens.unpinBaseline`.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use serde::Deserialize;
use serde_json::{Value, json};
use tower_lsp_server::jsonrpc::{Error, Result};
use tower_lsp_server::ls_types::Uri;

use super::Baseline;
use crate::lsp::document::{Document, Snapshot};
use crate::lsp::lock;
use crate::lsp::session::Session;
use crate::lsp::uri::DocumentKey;

pub const PIN_COMMAND: &str = "irlens.pinBaseline";
pub const UNPIN_COMMAND: &str = "irlens.unpinBaseline";

/// They outlast the closing of their documents.
#[derive(Default)]
pub struct Pins(Mutex<BTreeMap<DocumentKey, Pin>>);

struct Pin {
    uri: Uri,
    baseline: Arc<Baseline>,
    /// The text that was pinned, while its build has yet to give all its numbers.
    awaited: Option<String>,
}

#[derive(Deserialize)]
struct Target {
    uri: Option<Uri>,
}

impl Pins {
    /// Blocks while the documents are analysed.
    pub fn pin(&self, session: &Session, argument: Value) -> Result<Value> {
        let documents = match target(argument)? {
            Some(uri) => {
                let not_open = || Error::invalid_params(format!("{} is not open", uri.as_str()));
                vec![session.document(&uri).ok_or_else(not_open)?]
            }
            None => session.documents(),
        };
        for document in &documents {
            let pin = document.read(session, |snapshot| Pin::new(session, document, &snapshot));
            lock(&self.0).insert(DocumentKey::new(&document.uri), pin);
        }
        Ok(changed(session, documents.iter().map(|document| document.uri.clone()).collect()))
    }

    pub fn unpin(&self, session: &Session, argument: Value) -> Result<Value> {
        let key = target(argument)?.as_ref().map(DocumentKey::new);
        let is_meant = |pinned: &DocumentKey, _: &mut Pin| key.as_ref().is_none_or(|key| key == pinned);
        let uris = lock(&self.0).extract_if(.., is_meant).map(|(_, pin)| pin.uri).collect();
        Ok(changed(session, uris))
    }

    pub(super) fn get(&self, session: &Session, document: &Document, snapshot: &Snapshot) -> Option<Arc<Baseline>> {
        let mut pins = lock(&self.0);
        let pin = pins.get_mut(&DocumentKey::new(&document.uri))?;
        if pin.awaited.as_ref().is_some_and(|awaited| awaited == snapshot.text.as_str()) {
            *pin = Pin::new(session, document, snapshot);
        }
        Some(Arc::clone(&pin.baseline))
    }
}

impl Pin {
    fn new(session: &Session, document: &Document, snapshot: &Snapshot) -> Self {
        let baseline = Baseline::new(snapshot.analysis, snapshot.text, "the pinned baseline");
        let mut lacking = baseline.file.functions.iter().filter(|function| function.counts.is_none());
        let is_building = session.busy() > 0;
        let is_awaited =
            document.as_source().is_some() && lacking.any(|function| is_building || function.obstacle().is_some());
        Self { uri: document.uri.clone(), awaited: is_awaited.then(|| snapshot.text.as_str().to_owned()), baseline }
    }
}

fn target(argument: Value) -> Result<Option<Uri>> {
    let target: Option<Target> = crate::lsp::parse(argument)?;
    Ok(target.and_then(|target| target.uri))
}

fn changed(session: &Session, uris: Vec<Uri>) -> Value {
    uris.iter().for_each(|uri| session.updates.results_changed(uri.clone()));
    json!({ "uris": uris })
}
