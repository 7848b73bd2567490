//! The protocol's methods, each handed on to the file that does its work.

use std::sync::{Arc, OnceLock};

use futures::FutureExt;
use futures::future::BoxFuture;
use serde_json::Value;
use serde_json::value::RawValue;
use tower_lsp_server::jsonrpc::{Error, Request, Result};
use tower_lsp_server::ls_types::*;
use tower_lsp_server::{Client, LanguageServer};

use super::baseline::{self, PIN_COMMAND, UNPIN_COMMAND};
use super::main_loop::SessionHandle;
use super::positions::Encoding;
use super::runs::Runs;
use super::session::Session;
use super::snapshot::Editor;
use super::transport::Outbox;
use super::{
    code_actions, code_lens, hover, instantiate, line_hints, page, parse, runs, show_function, target,
    workspace_metrics,
};
use crate::base::log::Level;

const TRUST_COMMAND: &str = "irlens.trust";

pub struct Server {
    client: Client,
    outbox: Outbox,
    log_level: Level,
    /// Set by `initialize`, before which the library lets nothing else through.
    session: OnceLock<SessionHandle>,
}

impl Server {
    pub fn new(client: Client, outbox: Outbox, log_level: Level) -> Self {
        Self { client, outbox, log_level, session: OnceLock::new() }
    }

    pub async fn cancel_progress(&self, params: WorkDoneProgressCancelParams) {
        self.session().send(move |session| session.progresses.cancel(&params.token));
    }

    /// The handler of a request whose result can be very large, and so is written as JSON at once. `None` for any
    /// other, which goes through the library.
    pub fn handle_large(&self, request: &Request) -> Option<BoxFuture<'static, Result<Box<RawValue>>>> {
        let (session, params) = (self.session.get()?.clone(), request.params()?);
        match request.method() {
            "textDocument/codeLens" => {
                let params = parse::<CodeLensParams>(params.clone());
                Some(async move { code_lens::lenses(&session, &params?.text_document.uri).await }.boxed())
            }
            "workspace/executeCommand" if params["command"] == workspace_metrics::COMMAND => {
                let command = parse(params.clone()).map(CommandCall::new);
                let handler = async move {
                    let CommandCall { argument, token, .. } = command?;
                    workspace_metrics::run(&session, argument, token).await
                };
                Some(handler.boxed())
            }
            "workspace/executeCommand" if params["command"] == page::SIZE_COMMAND => {
                let command = parse(params.clone()).map(CommandCall::new);
                let handler = async move {
                    let CommandCall { argument, token, .. } = command?;
                    page::size_page(&session, argument, token).await
                };
                Some(handler.boxed())
            }
            _ => None,
        }
    }

    fn session(&self) -> &SessionHandle {
        self.session.get().expect("the server is initialized")
    }
}

/// Each of our commands takes at most one argument.
struct CommandCall {
    command: String,
    argument: Value,
    token: Option<ProgressToken>,
}

impl CommandCall {
    fn new(params: ExecuteCommandParams) -> Self {
        let argument = params.arguments.into_iter().next().unwrap_or_default();
        Self { command: params.command, argument, token: params.work_done_progress_params.work_done_token }
    }
}

impl LanguageServer for Server {
    async fn initialize(&self, params: InitializeParams) -> Result<InitializeResult> {
        let encoding = Encoding::negotiate(&params.capabilities);
        let editor = Arc::new(Editor {
            client: self.client.clone(),
            outbox: self.outbox.clone(),
            capabilities: params.capabilities.clone(),
            encoding,
        });
        self.session
            .get_or_init(|| SessionHandle::start(|handle| Session::new(handle, editor, params, self.log_level)));
        Ok(InitializeResult {
            capabilities: capabilities(encoding),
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
        self.session().send(move |session| session.open(params.text_document));
    }

    async fn did_change(&self, params: DidChangeTextDocumentParams) {
        self.session().send(move |session| session.edit(params));
    }

    async fn did_save(&self, params: DidSaveTextDocumentParams) {
        self.session().send(move |session| session.save(&params.text_document.uri));
    }

    async fn did_close(&self, params: DidCloseTextDocumentParams) {
        self.session().send(move |session| session.close(&params.text_document.uri));
    }

    /// Some clients send other servers' settings too, and some send none to say that they have changed.
    async fn did_change_configuration(&self, params: DidChangeConfigurationParams) {
        if let Some(settings) = params.settings.get("irlens").cloned() {
            self.session().send(move |session| session.change_settings(&settings));
        }
    }

    async fn did_change_workspace_folders(&self, params: DidChangeWorkspaceFoldersParams) {
        self.session().send(move |session| session.change_folders(&params.event));
    }

    async fn inlay_hint(&self, params: InlayHintParams) -> Result<Option<Vec<InlayHint>>> {
        line_hints::inlay_hints(self.session(), params).await
    }

    async fn hover(&self, params: HoverParams) -> Result<Option<Hover>> {
        let TextDocumentPositionParams { text_document, position } = params.text_document_position_params;
        hover::hover(self.session(), &text_document.uri, position).await
    }

    async fn code_action(&self, params: CodeActionParams) -> Result<Option<CodeActionResponse>> {
        code_actions::code_actions(self.session(), params).await
    }

    async fn execute_command(&self, params: ExecuteCommandParams) -> Result<Option<Value>> {
        let (session, CommandCall { command, argument, token }) = (self.session(), CommandCall::new(params));
        match command.as_str() {
            show_function::COMMAND => show_function::show(session, argument, token).await.map(Some),
            show_function::CHANGES_COMMAND => show_function::show_changes(session, argument).await.map(Some),
            show_function::LOCATE_COMMAND => show_function::locate(session, argument).await.map(Some),
            page::LOCATE_COMMAND => page::locate(session, argument).await.map(Some),
            PIN_COMMAND => baseline::pin(session, argument).await.map(Some),
            UNPIN_COMMAND => baseline::unpin(session, argument).await.map(Some),
            target::SET_COMMAND => target::set(session, argument).await.map(Some),
            instantiate::COMMAND => instantiate::add(session, argument).await.map(Some),
            runs::RUN => runs::run(session, argument, token).await.map(Some),
            runs::TARGETS => runs::targets(session, argument).await.map(Some),
            runs::LOAD_PROFILE => runs::load_profile(session, argument, token).await.map(Some),
            runs::CLEAR => session.ask(|session| session.change_runs(Runs::clear)).await.map(|()| None),
            TRUST_COMMAND => session.ask(Session::trust).await.map(|()| None),
            other => Err(Error::invalid_params(format!("unknown command `{other}`"))),
        }
    }
}

fn capabilities(encoding: Encoding) -> ServerCapabilities {
    let sync = TextDocumentSyncOptions {
        open_close: Some(true),
        change: Some(TextDocumentSyncKind::INCREMENTAL),
        save: Some(true.into()),
        ..TextDocumentSyncOptions::default()
    };
    let folders =
        WorkspaceFoldersServerCapabilities { supported: Some(true), change_notifications: Some(OneOf::Left(true)) };
    ServerCapabilities {
        position_encoding: Some(encoding.kind()),
        text_document_sync: Some(sync.into()),
        code_lens_provider: Some(CodeLensOptions { resolve_provider: Some(false) }),
        inlay_hint_provider: Some(OneOf::Left(true)),
        hover_provider: Some(true.into()),
        code_action_provider: Some(true.into()),
        execute_command_provider: Some(ExecuteCommandOptions {
            commands: [
                workspace_metrics::COMMAND,
                show_function::COMMAND,
                show_function::CHANGES_COMMAND,
                show_function::LOCATE_COMMAND,
                TRUST_COMMAND,
                PIN_COMMAND,
                UNPIN_COMMAND,
                target::SET_COMMAND,
                instantiate::COMMAND,
                runs::RUN,
                runs::TARGETS,
                runs::LOAD_PROFILE,
                runs::CLEAR,
                page::SIZE_COMMAND,
                page::LOCATE_COMMAND,
            ]
            .map(str::to_owned)
            .to_vec(),
            work_done_progress_options: WorkDoneProgressOptions { work_done_progress: Some(true) },
        }),
        workspace: Some(WorkspaceServerCapabilities { workspace_folders: Some(folders), file_operations: None }),
        ..ServerCapabilities::default()
    }
}
