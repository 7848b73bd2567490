use std::fs;
use std::time::Duration;

use tower_lsp_server::LspService;
use tower_lsp_server::ls_types::{ClientCapabilities, TextDocumentItem};

use super::*;
use crate::lsp::positions::Encoding;
use crate::lsp::server::Server;
use crate::lsp::transport::Outbox;

/// A session whose messages go nowhere.
fn start() -> SessionHandle {
    let (outbox, _writer) = Outbox::open();
    let mut editor = None;
    LspService::new(|client| {
        let capabilities = ClientCapabilities::default();
        let encoding = Encoding::negotiate(&capabilities);
        editor = Some(Arc::new(Editor { client: client.clone(), outbox: outbox.clone(), capabilities, encoding }));
        Server::new(client, outbox, Level::Off)
    });
    SessionHandle::start(|handle| Session::new(handle, editor.unwrap(), InitializeParams::default(), Level::Off))
}

/// No client can hit this moment at will, so the request itself removes the file.
#[test]
fn a_file_that_goes_between_an_answer_and_its_review_is_noticed() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("a.wat");
    fs::write(&file, "(func)").unwrap();
    let uri = Uri::from_file_path(&file).unwrap();
    let key = DocumentKey::new(&uri);
    let has_seen_it_go = move |session: &mut Session| {
        session.documents[&key].last_review.as_ref().is_some_and(|review| review.file_stamp.is_none())
    };
    tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap().block_on(async {
        let session = start();
        session.send(move |session| {
            session.open(TextDocumentItem::new(uri.clone(), "wat".to_owned(), 1, "(func)".to_owned()));
            session.read(&uri, Box::new(|_| fs::remove_file(file).unwrap()));
        });
        let deadline = Instant::now() + Duration::from_secs(60);
        while !session.ask(has_seen_it_go.clone()).await.unwrap() {
            assert!(Instant::now() < deadline, "the document was not reviewed again");
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    });
}
