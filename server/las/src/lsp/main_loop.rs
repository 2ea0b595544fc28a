//! The actor thread that owns the state, and the handle that sends messages to it.

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread;
use std::time::{Duration, Instant};

use las_worker::CancellationToken;
use tokio::sync::oneshot;
use tower_lsp_server::jsonrpc::{Error, ErrorCode, Result};

use super::GlobalState;
use super::jobs::worker_handle::CancelGuard;

/// Terms can nest 500 levels deep, and include chains can be long.
const STACK_SIZE: usize = 64 << 20;
/// LSP's `RequestFailed`.
const REQUEST_FAILED: i64 = -32803;

pub type ActorMessage = Box<dyn FnOnce(&mut GlobalState) + Send>;

#[derive(Clone)]
pub struct Actor(Sender<ActorMessage>);

pub struct ActorReceiver(Receiver<ActorMessage>);

/// Sends the response to one request, immediately or later.
pub struct Reply<T> {
    sender: oneshot::Sender<Result<T>>,
    /// Set when the client cancels the request.
    pub cancel: CancellationToken,
}

impl Actor {
    pub fn new() -> (Actor, ActorReceiver) {
        let (sender, receiver) = channel();
        (Actor(sender), ActorReceiver(receiver))
    }

    pub fn post_message(&self, message: impl FnOnce(&mut GlobalState) + Send + 'static) {
        // The receiver lives as long as the process.
        let _ = self.0.send(Box::new(message));
    }

    pub async fn send_request<T: Send + 'static>(
        &self,
        handler: impl FnOnce(&mut GlobalState) -> T + Send + 'static,
    ) -> Result<T> {
        self.request_deferred(|state, reply| reply.send_response(Ok(handler(state)))).await
    }

    /// `$/cancelRequest` drops this future. A request that has not started is then skipped, and a
    /// worker that is processing it is cancelled.
    pub async fn request_deferred<T: Send + 'static>(
        &self,
        handler: impl FnOnce(&mut GlobalState, Reply<T>) + Send + 'static,
    ) -> Result<T> {
        let (sender, receiver) = oneshot::channel();
        let cancel = CancellationToken::default();
        let _cancel_guard = CancelGuard(cancel.clone());
        self.post_message(move |state| {
            if !sender.is_closed() {
                handler(state, Reply { sender, cancel });
            }
        });
        receiver.await.unwrap_or_else(|_| Err(Error::internal_error()))
    }
}

impl ActorReceiver {
    pub fn spawn_actor(self, state: GlobalState) -> io::Result<()> {
        thread::Builder::new().stack_size(STACK_SIZE).spawn(move || self.run_loop(state)).map(drop)
    }

    fn run_loop(self, mut state: GlobalState) {
        loop {
            let timeout = state
                .next_deadline()
                .map_or(Duration::MAX, |it| it.saturating_duration_since(Instant::now()));
            // A panic affects only one message: its reply is dropped, and the client receives an
            // error.
            for message in self.0.recv_timeout(timeout).into_iter().chain(self.0.try_iter()) {
                let _ = catch_unwind(AssertUnwindSafe(|| message(&mut state)));
            }
            let _ = catch_unwind(AssertUnwindSafe(|| state.run_deferred_work()));
        }
    }
}

impl<T> Reply<T> {
    /// An `Err` value is a user-facing message.
    pub fn send_response(self, result: std::result::Result<T, String>) {
        let to_error = |message: String| Error {
            code: ErrorCode::ServerError(REQUEST_FAILED),
            message: message.into(),
            data: None,
        };
        self.send_result(result.map_err(to_error));
    }

    pub fn is_pending(&self) -> bool {
        !self.sender.is_closed()
    }

    /// Responds with an `InvalidParams` error.
    pub fn reject_params(self, message: impl Into<String>) {
        self.send_result(Err(Error::invalid_params(message.into())));
    }

    fn send_result(self, result: Result<T>) {
        // The request may already have been cancelled.
        let _ = self.sender.send(result);
    }
}
