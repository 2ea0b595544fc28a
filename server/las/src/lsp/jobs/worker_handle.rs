//! Runs worker requests on a separate thread, so that the actor never blocks.

use std::sync::{Arc, Mutex, PoisonError};

use las_task::Inputs;
use las_worker::{CancellationToken, Event, Job, JobError, Request, Worker, WorkerLimits};

use crate::lsp::GlobalState;
use crate::lsp::main_loop::{Actor, Reply};

/// Reuses its worker between requests, unless the limits change.
#[derive(Default)]
pub struct WorkerHandle(Option<(WorkerLimits, Arc<Mutex<Worker>>)>);

/// A request with its limits and cancellation token.
pub struct WorkerRequest<J> {
    pub limits: WorkerLimits,
    cancel: CancellationToken,
    request: Request<J>,
    actor: Actor,
}

/// Cancels a request on drop.
pub struct CancelGuard(pub CancellationToken);

/// A worker on which a new request cancels the previous one.
#[derive(Default)]
pub struct SupersedingWorker {
    worker: WorkerHandle,
    cancel_guard: Option<CancelGuard>,
}

impl GlobalState {
    /// If `timeout_seconds` is 0, only the task's own timeout applies.
    pub fn build_worker_request<J>(
        &self,
        mut inputs: Inputs,
        job: J,
        timeout_seconds: f64,
    ) -> WorkerRequest<J> {
        inputs
            .flags
            .extend((timeout_seconds > 0.0).then(|| format!("--timeout={timeout_seconds}")));
        WorkerRequest {
            limits: self.settings.to_limits(),
            cancel: CancellationToken::default(),
            request: Request { inputs, job },
            actor: self.actor.clone(),
        }
    }
}

impl<J> WorkerRequest<J> {
    /// Uses the cancellation token of `reply`, so that cancelling the LSP request stops the worker.
    pub fn with_cancellation<T>(self, reply: &Reply<T>) -> WorkerRequest<J> {
        WorkerRequest { cancel: reply.cancel.clone(), ..self }
    }
}

impl WorkerHandle {
    /// `on_event` runs on the waiting thread, and `on_complete` on the actor thread.
    pub fn run_request<J: Job>(
        &mut self,
        WorkerRequest { limits, cancel, request, actor }: WorkerRequest<J>,
        on_event: impl FnMut(&Event) + Send + 'static,
        on_complete: impl FnOnce(&mut GlobalState, Result<J::Response, JobError>) + Send + 'static,
    ) -> CancelGuard {
        self.0.take_if(|(current, _)| *current != limits);
        let (_, worker) = self.0.get_or_insert_with(|| {
            (
                limits,
                Arc::new(Mutex::new(Worker::with_low_priority(
                    crate::get_executable_path(),
                    limits,
                ))),
            )
        });
        let (worker, cancel_guard) = (Arc::clone(worker), CancelGuard(cancel.clone()));
        std::thread::spawn(move || {
            let result = worker
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .run_job(request, &cancel, on_event);
            actor.post_message(move |state| on_complete(state, result));
        });
        cancel_guard
    }
}

impl SupersedingWorker {
    pub fn run_request<J: Job>(
        &mut self,
        request: WorkerRequest<J>,
        on_complete: impl FnOnce(&mut GlobalState, Result<J::Response, JobError>) + Send + 'static,
    ) {
        self.cancel_guard = Some(self.worker.run_request(request, |_| {}, on_complete));
    }
}

impl CancelGuard {
    pub fn cancel(&self) {
        self.0.cancel();
    }
}

impl Drop for CancelGuard {
    fn drop(&mut self) {
        self.cancel();
    }
}
