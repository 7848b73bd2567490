//! Carries messages between the standard streams and the service.
//!
//! This stands in for the library's own loop, which ends at one malformed message, stalls behind a few
//! slow requests, outlives the end of its input, and cannot tell how it was ended.

use std::collections::HashMap;
use std::io;
use std::panic::AssertUnwindSafe;
use std::process::ExitCode;
use std::sync::mpsc;

use anyhow::Context;
use futures::future::{AbortHandle, abortable};
use futures::{FutureExt, SinkExt, StreamExt};
use serde::Serialize;
use serde_json::Value;
use serde_json::value::RawValue;
use tokio::sync::mpsc::{Sender, channel};
use tokio::task::JoinHandle;
use tower_lsp_server::jsonrpc::{self, Error, Id, Request, Response};
use tower_lsp_server::{ClientSocket, LspService};
use tower_service::Service;
use waitpid_any::WaitHandle;

use super::server::Server;
use super::{internal_error, uri, wire};
use crate::base::panics::Panic;

/// A client that writes faster than we read is made to wait.
const MAX_WAITING_MESSAGES: usize = 64;

enum Incoming {
    Request(Request),
    Response(Response),
    Malformed(Error),
    EndOfInput,
    EditorEnded,
}

/// `None` asks the writer to finish.
#[derive(Clone)]
pub struct Outbox(mpsc::Sender<Option<Vec<u8>>>);

/// The thread that writes what is put in the outbox.
type Writer = std::thread::JoinHandle<io::Result<()>>;

/// The requests under way that [`Server::handle_large`] has taken, which the library cannot cancel.
#[derive(Default)]
struct LargeRequests(HashMap<Id, (AbortHandle, JoinHandle<()>)>);

#[derive(Serialize)]
struct LargeResponse {
    jsonrpc: &'static str,
    id: Id,
    result: Box<RawValue>,
}

pub async fn run(
    service: LspService<Server>,
    socket: ClientSocket,
    outbox: Outbox,
    writer: Writer,
) -> anyhow::Result<ExitCode> {
    let status = dispatch(service, socket, &outbox).await;
    // What holds a dead editor's pipes open does not read them.
    if !matches!(status, Ok(None)) {
        _ = outbox.0.send(None);
        _ = writer.join();
    }
    Ok(status?.unwrap_or(ExitCode::FAILURE))
}

/// `None` if the editor's process has ended.
async fn dispatch(
    mut service: LspService<Server>,
    socket: ClientSocket,
    outbox: &Outbox,
) -> anyhow::Result<Option<ExitCode>> {
    let (mut to_client, mut from_client) = socket.split();
    let forwarded = outbox.clone();
    tokio::spawn(async move {
        while let Some(request) = to_client.next().await {
            forwarded.send(&request);
        }
    });

    let (sender, mut inbox) = channel(MAX_WAITING_MESSAGES);
    read_in_background(sender.clone());
    let mut was_shut_down = false;
    let mut large_requests = LargeRequests::default();
    while let Some(message) = inbox.recv().await {
        match message.context("cannot read the client's messages")? {
            Incoming::Malformed(error) => outbox.send(&Response::from_error(Id::Null, error)),
            Incoming::Response(response) => _ = from_client.send(response).await,
            Incoming::EditorEnded if !was_shut_down => return Ok(None),
            Incoming::EditorEnded | Incoming::EndOfInput => break,
            Incoming::Request(request) if request.method() == "exit" => break,
            Incoming::Request(request) => {
                was_shut_down |= request.method() == "shutdown";
                if request.method() == "initialize" {
                    watch_editor(&request, sender.clone());
                }
                if request.method() == "$/cancelRequest" {
                    large_requests.cancel(&request);
                }
                let large = request.id().filter(|_| !was_shut_down).zip(service.inner().handle_large(&request));
                if let Some((id, handler)) = large {
                    large_requests.start(id.clone(), handler, outbox.clone()).await;
                } else {
                    std::future::poll_fn(|context| service.poll_ready(context)).await?;
                    start_in_order(answer(request.id().cloned(), service.call(request), outbox.clone())).await;
                }
            }
        }
    }
    Ok(Some(if was_shut_down { ExitCode::SUCCESS } else { ExitCode::FAILURE }))
}

/// Runs a handler up to its first wait, so that it has sent its event before the next message is looked at.
/// `None` if it has ended already.
async fn start_in_order(handler: impl Future<Output = ()> + Send + 'static) -> Option<JoinHandle<()>> {
    let mut handler = Box::pin(handler);
    futures::poll!(&mut handler).is_pending().then(|| tokio::spawn(handler))
}

impl LargeRequests {
    async fn start(
        &mut self,
        id: Id,
        handler: impl Future<Output = jsonrpc::Result<Box<RawValue>>> + Send + 'static,
        outbox: Outbox,
    ) {
        self.0.retain(|_, (_, task)| !task.is_finished());
        let ((handler, abort), key) = (abortable(AssertUnwindSafe(handler).catch_unwind()), id.clone());
        let task = start_in_order(async move {
            let result = match handler.await {
                Ok(Ok(result)) => result,
                Ok(Err(payload)) => Err(internal_error(Panic::from(payload))),
                Err(_aborted) => Err(Error::request_cancelled()),
            };
            match result {
                Ok(result) => outbox.send(&LargeResponse { jsonrpc: "2.0", id, result }),
                Err(error) => outbox.send(&Response::from_error(id, error)),
            }
        });
        if let Some(task) = task.await {
            self.0.insert(key, (abort, task));
        }
    }

    fn cancel(&mut self, notification: &Request) {
        let id = notification.params().and_then(|params| serde_json::from_value(params["id"].clone()).ok());
        if let Some((abort, _)) = id.and_then(|id: Id| self.0.remove(&id)) {
            abort.abort();
        }
    }
}

/// A handler that panics fails its own request.
async fn answer<E>(id: Option<Id>, handling: impl Future<Output = Result<Option<Response>, E>>, outbox: Outbox) {
    let response = match AssertUnwindSafe(handling).catch_unwind().await {
        Ok(response) => response.ok().flatten(),
        Err(payload) => id.map(|id| Response::from_error(id, internal_error(Panic::from(payload)))),
    };
    if let Some(response) = response {
        outbox.send(&response);
    }
}

fn read_in_background(inbox: Sender<io::Result<Incoming>>) {
    std::thread::spawn(move || {
        let mut input = io::stdin().lock();
        loop {
            let content = wire::read_message(&mut input);
            let is_last = !matches!(content, Ok(Some(_)));
            let message = content.map(|content| content.map_or(Incoming::EndOfInput, |content| parse(&content)));
            if inbox.blocking_send(message).is_err() || is_last {
                break;
            }
        }
    });
}

/// The editor's other children may keep our input open after it has died. An id that means no process
/// here, as when the server runs in a container, is passed over.
fn watch_editor(initialize: &Request, inbox: Sender<io::Result<Incoming>>) -> Option<()> {
    let id = i32::try_from(initialize.params()?["processId"].as_u64()?).ok()?;
    let mut editor = WaitHandle::open(id).ok()?;
    std::thread::spawn(move || editor.wait().map(|()| _ = inbox.blocking_send(Ok(Incoming::EditorEnded))));
    Some(())
}

fn parse(content: &[u8]) -> Incoming {
    let Ok(mut message) = wire::parse_json(content) else { return Incoming::Malformed(Error::parse_error()) };
    uri::repair_all(&mut message);
    drop_trace(&mut message);
    let parsed = if message.get("method").is_some() {
        // Some clients send `"params": null` where the protocol has no parameters at all.
        if let Some(fields) = message.as_object_mut() {
            fields.retain(|name, value| name != "params" || !value.is_null());
        }
        serde_json::from_value(message).map(Incoming::Request)
    } else {
        serde_json::from_value(message).map(Incoming::Response)
    };
    parsed.unwrap_or_else(|_| Incoming::Malformed(Error::invalid_request()))
}

/// Clients that are built on vscode-languageclient may ask for the trace `compact`, which the protocol lacks. The
/// library would then refuse to initialize, and we send no trace anyway.
fn drop_trace(message: &mut Value) {
    if message["method"] == "initialize"
        && let Some(params) = message.get_mut("params").and_then(Value::as_object_mut)
    {
        params.remove("trace");
    }
}

impl Outbox {
    pub fn open() -> (Self, Writer) {
        let (sender, outgoing) = mpsc::channel::<Option<Vec<u8>>>();
        let writer = std::thread::spawn(move || {
            let mut output = io::stdout().lock();
            while let Ok(Some(content)) = outgoing.recv() {
                wire::write_message(&mut output, &content)?;
            }
            Ok(())
        });
        (Self(sender), writer)
    }

    /// If the client has gone, the end of input follows.
    pub fn send(&self, message: &impl Serialize) {
        _ = self.0.send(Some(serde_json::to_vec(message).expect("messages are JSON values")));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_handler_that_panics_is_answered_with_an_error() {
        async fn handler(in_background: bool) -> Result<Option<Response>, ()> {
            assert!(in_background, "on purpose");
            let failed = crate::lsp::in_background(|| panic!("on purpose")).await;
            Ok(Some(Response::from_parts(Id::Number(7), failed)))
        }
        let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
        for in_background in [false, true] {
            let (sender, sent) = mpsc::channel();
            runtime.block_on(answer(Some(Id::Number(7)), handler(in_background), Outbox(sender)));
            let response: Value = serde_json::from_slice(&sent.recv().unwrap().unwrap()).unwrap();
            assert_eq!((&response["id"], &response["error"]["code"]), (&7.into(), &(-32603).into()));
            assert_eq!(response["error"]["message"], "a bug in irlens: on purpose; please report it");
        }
    }
}
