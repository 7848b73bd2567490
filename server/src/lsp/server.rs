//! The protocol's methods, each handed on to the file that does its work.

use std::sync::{Arc, OnceLock};

use serde_json::Value;
use tower_lsp_server::jsonrpc::{Error, Result};
use tower_lsp_server::ls_types::*;
use tower_lsp_server::{Client, LanguageServer};

use super::baseline::{PIN_COMMAND, UNPIN_COMMAND};
use super::document::Document;
use super::progress::Progresses;
use super::session::Session;
use super::show_function::{self, Views};
use super::workspace_metrics::{self, Reports};
use super::{code_lens, hover, in_background, runs};

const TRUST_COMMAND: &str = "irlens.trust";

pub struct Server {
    client: Client,
    /// Set by `initialize`, before which the library lets nothing else through.
    session: OnceLock<Arc<Session>>,
    progresses: Progresses,
    reports: Reports,
    views: Arc<Views>,
}

impl Server {
    pub fn new(client: Client) -> Self {
        Self {
            client,
            session: OnceLock::new(),
            progresses: Progresses::default(),
            reports: Reports::default(),
            views: Arc::default(),
        }
    }

    pub async fn cancel_progress(&self, params: WorkDoneProgressCancelParams) {
        self.progresses.cancel(&params.token);
    }

    pub async fn list_lenses(&self, params: CodeLensParams) -> Result<Option<Value>> {
        let lenses = |session: &Session, document: &Document| {
            document.read(session, |snapshot| code_lens::lenses(session, document, &snapshot))
        };
        self.with_document(&params.text_document.uri, lenses).await
    }

    fn session(&self) -> &Arc<Session> {
        self.session.get().expect("the server is initialized")
    }

    /// `None` if the document is not open.
    async fn with_document<T: Send + 'static>(
        &self,
        uri: &Uri,
        work: impl FnOnce(&Session, &Document) -> T + Send + 'static,
    ) -> Result<Option<T>> {
        let session = Arc::clone(self.session());
        let Some(document) = session.document(uri) else { return Ok(None) };
        session.check_disk(uri);
        in_background(move || Some(work(&session, &document))).await
    }
}

impl LanguageServer for Server {
    async fn initialize(&self, params: InitializeParams) -> Result<InitializeResult> {
        let session = self.session.get_or_init(|| Session::start(self.client.clone(), params));
        Ok(InitializeResult {
            capabilities: capabilities(session),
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
        self.session().open(params.text_document);
    }

    async fn did_change(&self, params: DidChangeTextDocumentParams) {
        self.session().edit(params);
    }

    async fn did_save(&self, params: DidSaveTextDocumentParams) {
        self.session().save(&params.text_document.uri);
    }

    async fn did_close(&self, params: DidCloseTextDocumentParams) {
        self.session().close(&params.text_document.uri);
    }

    /// Some clients send other servers' settings too, and some send none to say that they have changed.
    async fn did_change_configuration(&self, params: DidChangeConfigurationParams) {
        if let Some(settings) = params.settings.get("irlens") {
            self.session().change_settings(settings);
        }
    }

    async fn did_change_workspace_folders(&self, params: DidChangeWorkspaceFoldersParams) {
        self.session().change_folders(&params.event);
    }

    async fn inlay_hint(&self, params: InlayHintParams) -> Result<Option<Vec<InlayHint>>> {
        code_lens::wait_if_hints_cannot_be_refreshed(self.session(), &params.text_document.uri).await;
        let hints = move |session: &Session, document: &Document| {
            document.read(session, |snapshot| code_lens::inlay_hints(params.range, session, document, &snapshot))
        };
        self.with_document(&params.text_document.uri, hints).await
    }

    async fn hover(&self, params: HoverParams) -> Result<Option<Hover>> {
        let TextDocumentPositionParams { text_document, position } = params.text_document_position_params;
        let hover = move |session: &Session, document: &Document| hover::hover(session, document, position);
        Ok(self.with_document(&text_document.uri, hover).await?.flatten())
    }

    async fn execute_command(&self, params: ExecuteCommandParams) -> Result<Option<Value>> {
        let argument = params.arguments.into_iter().next().unwrap_or_default();
        let token = params.work_done_progress_params.work_done_token;
        match params.command.as_str() {
            workspace_metrics::COMMAND => {
                self.reports.run(self.session(), &self.progresses, argument, token).await.map(Some)
            }
            show_function::COMMAND => self.views.show(self.session(), argument).await.map(Some),
            PIN_COMMAND => {
                let session = Arc::clone(self.session());
                in_background(move || session.pins.pin(&session, argument)).await?.map(Some)
            }
            UNPIN_COMMAND => self.session().pins.unpin(self.session(), argument).map(Some),
            runs::RUN => runs::run(self.session(), &self.progresses, argument, token).await.map(Some),
            runs::TARGETS => runs::targets(self.session(), argument).await.map(Some),
            runs::LOAD_PROFILE => runs::load_profile(self.session(), &self.progresses, argument, token).await.map(Some),
            runs::CLEAR => {
                runs::clear(self.session());
                Ok(None)
            }
            TRUST_COMMAND => {
                self.session().trust();
                Ok(None)
            }
            other => Err(Error::invalid_params(format!("unknown command `{other}`"))),
        }
    }
}

fn capabilities(session: &Session) -> ServerCapabilities {
    let sync = TextDocumentSyncOptions {
        open_close: Some(true),
        change: Some(TextDocumentSyncKind::INCREMENTAL),
        save: Some(true.into()),
        ..TextDocumentSyncOptions::default()
    };
    let folders =
        WorkspaceFoldersServerCapabilities { supported: Some(true), change_notifications: Some(OneOf::Left(true)) };
    ServerCapabilities {
        position_encoding: Some(session.encoding.kind()),
        text_document_sync: Some(sync.into()),
        code_lens_provider: Some(CodeLensOptions { resolve_provider: Some(false) }),
        inlay_hint_provider: Some(OneOf::Left(true)),
        hover_provider: Some(true.into()),
        execute_command_provider: Some(ExecuteCommandOptions {
            commands: [
                workspace_metrics::COMMAND,
                show_function::COMMAND,
                TRUST_COMMAND,
                PIN_COMMAND,
                UNPIN_COMMAND,
                runs::RUN,
                runs::TARGETS,
                runs::LOAD_PROFILE,
                runs::CLEAR,
            ]
            .map(str::to_owned)
            .to_vec(),
            work_done_progress_options: WorkDoneProgressOptions { work_done_progress: Some(true) },
        }),
        workspace: Some(WorkspaceServerCapabilities { workspace_folders: Some(folders), file_operations: None }),
        ..ServerCapabilities::default()
    }
}
