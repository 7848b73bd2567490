//! The protocol's methods, each handed on to the file that does its work.

use std::sync::{Arc, OnceLock};

use serde_json::Value;
use tower_lsp_server::jsonrpc::{Error, Result};
use tower_lsp_server::ls_types::*;
use tower_lsp_server::{Client, LanguageServer};

use super::diagnostics::Publisher;
use super::document::Snapshot;
use super::session::Session;
use super::show_function::{self, Views};
use super::workspace_metrics::{self, Reports};
use super::{code_lens, hover, in_background};

pub struct Server {
    client: Client,
    /// Set by `initialize`, before which the library lets nothing else through.
    running: OnceLock<Running>,
    reports: Reports,
    views: Arc<Views>,
}

struct Running {
    session: Arc<Session>,
    diagnostics: Publisher,
}

impl Server {
    pub fn new(client: Client) -> Self {
        Self { client, running: OnceLock::new(), reports: Reports::default(), views: Arc::default() }
    }

    pub async fn cancel_progress(&self, params: WorkDoneProgressCancelParams) {
        self.reports.cancel(&params.token);
    }

    fn running(&self) -> &Running {
        self.running.get().expect("the server is initialized")
    }

    fn session(&self) -> &Arc<Session> {
        &self.running().session
    }

    /// `None` if the document is not open.
    async fn read<T: Send + 'static>(
        &self,
        uri: &Uri,
        read: impl FnOnce(&Uri, Snapshot) -> T + Send + 'static,
    ) -> Result<Option<T>> {
        let Some(document) = self.session().document(uri) else { return Ok(None) };
        in_background(move || Some(document.read(|snapshot| read(&document.uri, snapshot)))).await
    }
}

impl LanguageServer for Server {
    async fn initialize(&self, params: InitializeParams) -> Result<InitializeResult> {
        let session = Arc::new(Session::new(self.client.clone(), params));
        let running = self.running.get_or_init(|| Running { diagnostics: Publisher::start(&session), session });
        Ok(InitializeResult {
            capabilities: capabilities(&running.session),
            server_info: Some(ServerInfo {
                name: "irlens".to_owned(),
                version: Some(env!("CARGO_PKG_VERSION").to_owned()),
            }),
            ..InitializeResult::default()
        })
    }

    async fn shutdown(&self) -> Result<()> {
        Ok(())
    }

    async fn did_open(&self, params: DidOpenTextDocumentParams) {
        let uri = params.text_document.uri.clone();
        self.session().open(params.text_document);
        if self.session().document(&uri).is_some() {
            self.running().diagnostics.refresh(uri);
        }
    }

    async fn did_change(&self, params: DidChangeTextDocumentParams) {
        if let Some(document) = self.session().document(&params.text_document.uri) {
            document.queue_edits(params.content_changes, params.text_document.version);
            self.running().diagnostics.refresh(document.uri.clone());
        }
    }

    async fn did_close(&self, params: DidCloseTextDocumentParams) {
        if let Some(document) = self.session().close(&params.text_document.uri) {
            self.running().diagnostics.refresh(document.uri.clone());
        }
    }

    async fn did_change_workspace_folders(&self, params: DidChangeWorkspaceFoldersParams) {
        self.session().change_folders(&params.event);
    }

    async fn code_lens(&self, params: CodeLensParams) -> Result<Option<Vec<CodeLens>>> {
        self.read(&params.text_document.uri, code_lens::lenses).await
    }

    async fn hover(&self, params: HoverParams) -> Result<Option<Hover>> {
        let TextDocumentPositionParams { text_document, position } = params.text_document_position_params;
        let found = self.read(&text_document.uri, move |_, snapshot| hover::find(&snapshot, position)).await?;
        // Building the SSA form can take a while, so the document is let go of first.
        in_background(move || found.flatten().map(hover::render)).await
    }

    async fn execute_command(&self, params: ExecuteCommandParams) -> Result<Option<Value>> {
        match params.command.as_str() {
            workspace_metrics::COMMAND => {
                self.reports.run(self.session(), params.work_done_progress_params.work_done_token).await.map(Some)
            }
            show_function::COMMAND => self.views.show(self.session(), params.arguments).await.map(Some),
            other => Err(Error::invalid_params(format!("unknown command `{other}`"))),
        }
    }
}

fn capabilities(session: &Session) -> ServerCapabilities {
    let sync = TextDocumentSyncOptions {
        open_close: Some(true),
        change: Some(TextDocumentSyncKind::INCREMENTAL),
        ..TextDocumentSyncOptions::default()
    };
    let folders =
        WorkspaceFoldersServerCapabilities { supported: Some(true), change_notifications: Some(OneOf::Left(true)) };
    ServerCapabilities {
        position_encoding: Some(session.encoding.kind()),
        text_document_sync: Some(sync.into()),
        code_lens_provider: Some(CodeLensOptions { resolve_provider: Some(false) }),
        hover_provider: Some(true.into()),
        execute_command_provider: Some(ExecuteCommandOptions {
            commands: vec![workspace_metrics::COMMAND.to_owned(), show_function::COMMAND.to_owned()],
            work_done_progress_options: WorkDoneProgressOptions { work_done_progress: Some(true) },
        }),
        workspace: Some(WorkspaceServerCapabilities { workspace_folders: Some(folders), file_operations: None }),
        ..ServerCapabilities::default()
    }
}
