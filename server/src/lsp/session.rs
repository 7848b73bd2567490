//! What the server knows of its client, and the documents that are open.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use tower_lsp_server::Client;
use tower_lsp_server::ls_types::{
    ClientCapabilities, InitializeParams, TextDocumentItem, Uri, WorkspaceFoldersChangeEvent,
};

use super::document::Document;
use super::lock;
use super::positions::Encoding;
use super::uri::{DocumentKey, file_path};

pub struct Session {
    pub client: Client,
    pub capabilities: ClientCapabilities,
    pub encoding: Encoding,
    folders: Mutex<Vec<PathBuf>>,
    documents: Mutex<BTreeMap<DocumentKey, Arc<Document>>>,
}

impl Session {
    pub fn new(client: Client, params: InitializeParams) -> Self {
        #[expect(deprecated, reason = "clients without workspace folders send only this")]
        let root = params.root_uri;
        let folders = params.workspace_folders.filter(|folders| !folders.is_empty());
        let uris = folders
            .map_or_else(|| Vec::from_iter(root), |folders| folders.into_iter().map(|folder| folder.uri).collect());
        Self {
            client,
            encoding: Encoding::negotiate(&params.capabilities),
            capabilities: params.capabilities,
            folders: Mutex::new(uris.iter().filter_map(file_path).collect()),
            documents: Mutex::default(),
        }
    }

    pub fn folders(&self) -> Vec<PathBuf> {
        lock(&self.folders).clone()
    }

    pub fn change_folders(&self, event: &WorkspaceFoldersChangeEvent) {
        let mut folders = lock(&self.folders);
        folders.retain(|folder| !event.removed.iter().any(|removed| file_path(&removed.uri).as_ref() == Some(folder)));
        folders.extend(event.added.iter().filter_map(|added| file_path(&added.uri)));
    }

    pub fn open(&self, item: TextDocumentItem) {
        if let Some(document) = Document::open(item, self.encoding) {
            lock(&self.documents).insert(DocumentKey::new(&document.uri), Arc::new(document));
        }
    }

    pub fn close(&self, uri: &Uri) -> Option<Arc<Document>> {
        lock(&self.documents).remove(&DocumentKey::new(uri))
    }

    pub fn document(&self, uri: &Uri) -> Option<Arc<Document>> {
        lock(&self.documents).get(&DocumentKey::new(uri)).cloned()
    }

    pub fn documents(&self) -> Vec<Arc<Document>> {
        lock(&self.documents).values().cloned().collect()
    }
}
