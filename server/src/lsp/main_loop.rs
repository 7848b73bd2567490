//! The loop that owns the session, and the handle through which everything else reaches it.

use std::time::Instant;

use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio::sync::oneshot;
use tower_lsp_server::jsonrpc::Result;
use tower_lsp_server::ls_types::Uri;

use super::analyser::{DocumentView, Reader};
use super::internal_error;
use super::session::Session;
use super::snapshot::Snapshot;
use super::workers::Workers;
use crate::base::panics::{Panic, contain};

/// A change to the session. It must not block.
type Event = Box<dyn FnOnce(&mut Session) + Send>;

/// Each method queues its event before it returns, so events are applied in the order of the calls.
#[derive(Clone)]
pub struct SessionHandle(UnboundedSender<Event>);

impl SessionHandle {
    /// Starts the loop with the session that `make` gives.
    pub fn start(make: impl FnOnce(SessionHandle) -> Session) -> SessionHandle {
        let (sender, events) = unbounded_channel();
        let handle = SessionHandle(sender);
        tokio::spawn(run(make(handle.clone()), events));
        handle
    }

    pub fn send(&self, event: impl FnOnce(&mut Session) + Send + 'static) {
        // The loop ends only with the process.
        _ = self.0.send(Box::new(event));
    }

    pub fn ask<T, F>(&self, question: F) -> impl Future<Output = Result<T>> + use<T, F>
    where
        T: Send + 'static,
        F: FnOnce(&mut Session) -> T + Send + 'static,
    {
        let (reply, answer) = oneshot::channel();
        self.send(|session| _ = reply.send(contain(|| question(session))));
        async { answer.await.map_err(internal_error)?.map_err(internal_error) }
    }

    pub fn snapshot(&self) -> impl Future<Output = Result<Snapshot>> + use<> {
        self.ask(|session| session.snapshot().clone())
    }

    /// Runs `read` on another thread once the document's newest text is analysed. That never waits for a build.
    /// Gives `None` if the document is not open, or its language is switched off.
    pub fn read<T, F>(&self, uri: &Uri, read: F) -> impl Future<Output = Result<Option<T>>> + use<T, F>
    where
        T: Send + 'static,
        F: FnOnce(&DocumentView) -> T + Send + 'static,
    {
        let (reply, answer) = oneshot::channel();
        let reader: Reader = Box::new(|view| {
            // A request that has been cancelled is not worth the work.
            if !reply.is_closed() {
                _ = reply.send(view.map_err(Panic::clone).and_then(|view| contain(|| read(view))));
            }
        });
        let uri = uri.clone();
        self.send(move |session| session.read(&uri, reader));
        async { answer.await.ok().transpose().map_err(internal_error) }
    }

    /// Does `work` on another thread, and then gives its result to `apply` on the loop.
    pub fn spawn<T: Send + 'static>(
        &self,
        workers: &Workers,
        work: impl FnOnce() -> T + Send + 'static,
        apply: impl FnOnce(&mut Session, std::result::Result<T, Panic>) + Send + 'static,
    ) {
        let handle = self.clone();
        workers.spawn(|| contain(work), move |result| handle.send(|session| apply(session, result)));
    }
}

async fn run(mut session: Session, mut events: UnboundedReceiver<Event>) {
    let mut batch: Vec<Event> = Vec::new();
    loop {
        // A burst of events is applied as a whole, so that it starts one round of work and makes one update.
        for event in batch.drain(..) {
            log_panic(contain(|| event(&mut session)));
        }
        let now = Instant::now();
        log_panic(contain(|| session.advance(now)));
        session.updates.send().await;
        let arrival = events.recv_many(&mut batch, usize::MAX);
        match session.next_deadline(now) {
            Some(deadline) => _ = tokio::time::timeout_at(deadline.into(), arrival).await,
            None => _ = arrival.await,
        }
    }
}

fn log_panic(result: std::result::Result<(), Panic>) {
    if let Err(panic) = result {
        tracing::error!("{panic}");
    }
}
