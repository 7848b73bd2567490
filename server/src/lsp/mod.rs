//! The language server. This is the only layer that knows the protocol's types and tokio.
//!
//! One loop owns the [`session::Session`] and applies events to it in order. A handler of the protocol only sends an
//! event. Whatever takes time gets a [`snapshot::Snapshot`], runs on another thread, and sends its result back as
//! an event too.

mod analyser;
mod baseline;
mod budgets;
mod builds;
mod code_actions;
mod code_lens;
mod diagnostics;
mod disk;
mod document;
mod generated;
mod hover;
mod instantiate;
mod line_hints;
mod main_loop;
mod page;
mod positions;
mod progress;
mod runs;
mod scheduler;
mod server;
mod session;
mod settings;
mod settings_edit;
mod show_function;
mod snapshot;
mod status;
mod target;
mod transport;
mod updates;
mod uri;
mod wire;
mod workers;
mod workspace_metrics;

#[cfg(any(test, fuzzing))]
pub use {document::apply_edits, positions::Encoding};

use std::process::ExitCode;

use tower_lsp_server::LspService;
use tower_lsp_server::jsonrpc::{self, Error};

use crate::base::log::Level;
use crate::base::panics::contain;

/// `log_level` applies unless a setting names another.
pub fn serve(log_level: Level) -> anyhow::Result<ExitCode> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build()?;
    let (outbox, writer) = transport::Outbox::open();
    let (service, socket) = LspService::build(|client| server::Server::new(client, outbox.clone(), log_level))
        .custom_method("window/workDoneProgress/cancel", server::Server::cancel_progress)
        .finish();
    let status = runtime.block_on(transport::run(service, socket, outbox, writer));
    // Work that is still under way has nobody left to answer.
    runtime.shutdown_background();
    status
}

/// Runs a request's work off the thread that reads messages. A panic in it fails that request, not the server.
async fn in_background<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> jsonrpc::Result<T> {
    let result = tokio::task::spawn_blocking(|| contain(work)).await;
    result.map_err(internal_error)?.map_err(internal_error)
}

/// A command's argument.
fn parse<T: serde::de::DeserializeOwned>(argument: serde_json::Value) -> jsonrpc::Result<T> {
    serde_json::from_value(argument).map_err(|error| Error::invalid_params(error.to_string()))
}

fn internal_error(cause: impl ToString) -> Error {
    Error { message: cause.to_string().into(), ..Error::internal_error() }
}
