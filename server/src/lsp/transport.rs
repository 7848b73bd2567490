//! Carries messages between the standard streams and the service.
//!
//! This stands in for the library's own loop, which ends at one malformed message, stalls behind a few
//! slow requests, outlives the end of its input, and cannot tell how it was ended.

use std::io;
use std::pin::Pin;
use std::process::ExitCode;
use std::sync::mpsc;

use anyhow::Context;
use futures::{SinkExt, StreamExt};
use serde::Serialize;
use serde_json::Value;
use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};
use tower_lsp_server::jsonrpc::{Error, Id, Request, Response};
use tower_lsp_server::{ClientSocket, LspService};
use tower_service::Service;

use super::server::Server;
use super::{uri, wire};

enum Incoming {
    Request(Request),
    Response(Response),
    Malformed(Error),
}

/// `None` asks the writer to finish.
#[derive(Clone)]
struct Outbox(mpsc::Sender<Option<Vec<u8>>>);

pub async fn run(service: LspService<Server>, socket: ClientSocket) -> anyhow::Result<ExitCode> {
    let (sender, outgoing) = mpsc::channel();
    let writer = std::thread::spawn(move || {
        let mut output = io::stdout().lock();
        outgoing
            .iter()
            .map_while(|content| content)
            .try_for_each(|content: Vec<u8>| wire::write_message(&mut output, &content))
    });
    let outbox = Outbox(sender);
    let status = dispatch(service, socket, &outbox).await;
    _ = outbox.0.send(None);
    _ = writer.join();
    status
}

async fn dispatch(mut service: LspService<Server>, socket: ClientSocket, outbox: &Outbox) -> anyhow::Result<ExitCode> {
    let (mut to_client, mut from_client) = socket.split();
    let forwarded = outbox.clone();
    tokio::spawn(async move {
        while let Some(request) = to_client.next().await {
            forwarded.send(&request);
        }
    });

    let mut inbox = read_in_background();
    let mut was_shut_down = false;
    while let Some(message) = inbox.recv().await {
        match message.context("cannot read the client's messages")? {
            Incoming::Malformed(error) => outbox.send(&Response::from_error(Id::Null, error)),
            Incoming::Response(response) => _ = from_client.send(response).await,
            Incoming::Request(request) if request.method() == "exit" => break,
            Incoming::Request(request) => {
                was_shut_down |= request.method() == "shutdown";
                std::future::poll_fn(|context| service.poll_ready(context)).await?;
                let (handling, outbox) = (service.call(request), outbox.clone());
                let mut task: Pin<Box<dyn Future<Output = ()> + Send>> = Box::pin(async move {
                    if let Ok(Some(response)) = handling.await {
                        outbox.send(&response);
                    }
                });
                // Each handler runs up to its first `await` before the next message is looked at.
                if futures::poll!(&mut task).is_pending() {
                    tokio::spawn(task);
                }
            }
        }
    }
    Ok(if was_shut_down { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn read_in_background() -> UnboundedReceiver<io::Result<Incoming>> {
    let (sender, inbox) = unbounded_channel();
    std::thread::spawn(move || {
        let mut input = io::stdin().lock();
        while let Some(content) = wire::read_message(&mut input).transpose() {
            let failed = content.is_err();
            if sender.send(content.map(|content| parse(&content))).is_err() || failed {
                break;
            }
        }
    });
    inbox
}

fn parse(content: &[u8]) -> Incoming {
    let Ok(mut message) = wire::parse_json(content) else { return Incoming::Malformed(Error::parse_error()) };
    uri::repair_all(&mut message);
    let parsed = if message.get("method").is_some() {
        // Some clients send `"params": null` where the protocol has no parameters at all.
        message
            .as_object_mut()
            .into_iter()
            .for_each(|fields| fields.retain(|name, value| name != "params" || *value != Value::Null));
        serde_json::from_value(message).map(Incoming::Request)
    } else {
        serde_json::from_value(message).map(Incoming::Response)
    };
    parsed.unwrap_or_else(|_| Incoming::Malformed(Error::invalid_request()))
}

impl Outbox {
    /// If the client has gone, the end of input follows.
    fn send(&self, message: &impl Serialize) {
        _ = self.0.send(Some(serde_json::to_vec(message).expect("messages are JSON values")));
    }
}
