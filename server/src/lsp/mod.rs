//! The language server. This is the only layer that knows the protocol's types and tokio.
//!
//! Handlers do no work: they change the session's state before their first `await`, in the order of the
//! messages, and leave the rest to a blocking thread. None of them waits for the client.

mod baseline;
mod budgets;
mod builds;
mod code_lens;
mod diagnostics;
mod disk;
mod document;
mod hover;
mod positions;
mod progress;
mod runs;
mod server;
mod session;
mod settings;
mod show_function;
mod source_document;
mod status;
mod transport;
mod updates;
mod uri;
mod wat_document;
mod wire;
mod workspace_metrics;

#[cfg(any(test, fuzzing))]
pub use {document::apply_edits, positions::Encoding};

use std::process::ExitCode;

use tower_lsp_server::LspService;
use tower_lsp_server::jsonrpc::{self, Error};

use crate::base::panics::contain;

pub fn serve() -> anyhow::Result<ExitCode> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build()?;
    let (service, socket) = LspService::build(server::Server::new)
        .custom_method("window/workDoneProgress/cancel", server::Server::cancel_progress)
        .custom_method(code_lens::OWN_METHOD, server::Server::list_lenses)
        .finish();
    let status = runtime.block_on(transport::run(service, socket));
    // Work that is still under way has nobody left to answer.
    runtime.shutdown_background();
    status
}

/// Runs work off the thread that reads messages. A panic in it fails one request, not the server.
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

/// The data behind our locks stays sound through a panic, so one failed request does not fail the next.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
