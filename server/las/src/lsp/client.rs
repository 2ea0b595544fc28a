//! Sends messages to the client without blocking the calling thread.

use std::pin::Pin;

use tokio::runtime::Handle;
use tokio::sync::{mpsc, watch};
use tower_lsp_server::Client;
use tower_lsp_server::ls_types::notification::{Notification, PublishDiagnostics, ShowMessage};
use tower_lsp_server::ls_types::request::Request;
use tower_lsp_server::ls_types::{
    Diagnostic, MessageType, ProgressToken, PublishDiagnosticsParams, ShowMessageParams, Uri,
};

type SendFuture = Pin<Box<dyn Future<Output = ()> + Send>>;

pub struct ClientHandle {
    client: Client,
    runtime: Handle,
    notifications: mpsc::UnboundedSender<SendFuture>,
}

/// Work-done progress, which ends when this is dropped.
pub struct ProgressHandle(watch::Sender<String>);

impl ClientHandle {
    pub fn new(client: Client, runtime: Handle) -> ClientHandle {
        let (notifications, mut queue) = mpsc::unbounded_channel::<SendFuture>();
        runtime.spawn(async move {
            while let Some(send_future) = queue.recv().await {
                send_future.await;
            }
        });
        ClientHandle { client, runtime, notifications }
    }

    /// Notifications arrive in the order in which they are sent.
    pub fn send_notification<N: Notification + 'static>(&self, parameters: N::Params) {
        let client = self.client.clone();
        let send_future = async move { client.send_notification::<N>(parameters).await };
        // The queue closes only when the server ends.
        let _ = self.notifications.send(Box::pin(send_future));
    }

    pub fn publish_diagnostics(
        &self,
        uri: Uri,
        version: Option<i32>,
        diagnostics: Vec<Diagnostic>,
    ) {
        self.send_notification::<PublishDiagnostics>(PublishDiagnosticsParams {
            uri,
            diagnostics,
            version,
        });
    }

    pub fn show_message(&self, typ: MessageType, message: impl Into<String>) {
        // Some editors render `[text](target)` as a link, and a message may contain text from the
        // task.
        let message = message.into().replace("](", "] (").replace(char::is_control, " ");
        self.send_notification::<ShowMessage>(ShowMessageParams { typ, message });
    }

    /// `on_response` receives `None` if the client responds with an error.
    pub fn send_request<R: Request + 'static>(
        &self,
        parameters: R::Params,
        on_response: impl FnOnce(Option<R::Result>) + Send + 'static,
    ) {
        let client = self.client.clone();
        self.runtime
            .spawn(async move { on_response(client.send_request::<R>(parameters).await.ok()) });
    }

    pub fn begin_progress(&self, token: ProgressToken, title: &'static str) -> ProgressHandle {
        let (sender, mut messages) = watch::channel(String::new());
        let client = self.client.clone();
        self.runtime.spawn(async move {
            if client.create_work_done_progress(token.clone()).await.is_err() {
                return;
            }
            let progress = client.progress(token, title).with_cancel_button().begin().await;
            while messages.changed().await.is_ok() {
                let message = messages.borrow_and_update().clone();
                progress.report_with_message(message, Some(true)).await;
            }
            progress.finish().await;
        });
        ProgressHandle(sender)
    }
}

impl ProgressHandle {
    pub fn report_message(&self, message: String) {
        self.0.send_replace(message);
    }
}
