//! The language server. Only this module depends on LSP; `docs/protocol.md` describes the
//! extensions.
//!
//! One thread owns the [`GlobalState`] and processes messages in order (`main_loop`). The LSP handlers
//! (`router`) and the threads that wait for workers (`jobs`) only post closures to it, so a request
//! sees exactly the edits that preceded it, and no request blocks on a solver.

mod capabilities;
mod client;
mod convert;
mod diagnostics;
mod extensions;
mod global_state;
mod handlers;
mod input;
mod jobs;
mod main_loop;
mod router;
mod settings;
mod temp_documents;

use std::io;
use std::time::Duration;

use tower_lsp_server::ls_types::notification::Notification;
use tower_lsp_server::{LspService, Server};

use self::client::ClientHandle;
use self::extensions::FilesSyncedNotification;
use self::global_state::GlobalState;
use self::main_loop::Actor;
use self::router::Router;

/// A command may wait for a worker or for the user, and must not block other requests.
const CONCURRENT_REQUESTS: usize = 64;

/// How long pending requests may run after the client disconnects. Some wait for that client and
/// never complete.
const SHUTDOWN_GRACE_PERIOD: Duration = Duration::from_secs(1);
const PIPE_SIZE: usize = 1 << 20;

/// Serves on standard input and output until the client sends `exit` or disconnects. Returns
/// whether it sent `shutdown` first, which determines the exit code.
pub fn run_server() -> io::Result<bool> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build()?;
    let (actor, receiver) = Actor::new();
    let mut spawn_result = Ok(());
    let (service, socket) = LspService::build(|client| {
        let state =
            GlobalState::new(actor.clone(), ClientHandle::new(client, runtime.handle().clone()));
        spawn_result = receiver.spawn_actor(state);
        Router(actor.clone())
    })
    .custom_method("window/workDoneProgress/cancel", Router::cancel_progress)
    .custom_method(FilesSyncedNotification::METHOD, Router::did_sync_files)
    .finish();
    spawn_result?;

    let signal_actor = actor.clone();
    // Fails if the signal is ignored, in which case it stays ignored.
    let _ =
        ctrlc::try_set_handler(move || signal_actor.post_message(|state| state.exit_process(0)));
    let (sanitized_input, pipe) = tokio::io::duplex(PIPE_SIZE);
    let server = Server::new(sanitized_input, tokio::io::stdout(), socket);
    let shutdown_requested = runtime.block_on(async {
        let relay = async {
            // A read error is treated as end of input.
            let _ = input::forward_messages(tokio::io::stdin(), pipe).await;
            tokio::time::sleep(SHUTDOWN_GRACE_PERIOD).await;
        };
        tokio::select! {
            () = server.concurrency_level(CONCURRENT_REQUESTS).serve(service) => {}
            () = relay => {}
        }
        let shut_down = |state: &mut GlobalState| {
            let shutdown_requested = state.has_shut_down;
            state.shut_down();
            shutdown_requested
        };
        actor.send_request(shut_down).await
    });
    // A runtime thread may be blocked on standard input, which the client need not close.
    runtime.shutdown_background();
    shutdown_requested.map_err(io::Error::other)
}
