//! The worker process: receives client messages, runs jobs, and monitors its memory and its parent.

use std::io::{self, BufWriter, Stdout, Write};
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::sync::{Mutex, PoisonError};
use std::thread;
use std::time::Duration;

use super::*;

/// clingo and the searches recurse deeply. Only the used pages consume memory, but the full size
/// counts against `ulimit -v` for each thread.
const STACK_SIZE: usize = 64 << 20;
const MEMORY_POLL_INTERVAL: Duration = Duration::from_millis(10);
const PANIC_EXIT_CODE: i32 = 101;

pub fn run_worker(limits: WorkerLimits) -> ! {
    // A panic on any thread must terminate the process, or the job would hang.
    let report_panic = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        report_panic(panic);
        std::process::exit(PANIC_EXIT_CODE);
    }));
    platform::resume_on_parent_death();
    let (requests, request_receiver) = channel();
    if let Err(error) = start_threads(request_receiver, limits) {
        let message = format!(
            "the solver cannot start its threads ({error}); use fewer `--threads`, or raise the \
             system's limit on memory or processes"
        );
        MessageWriter::new().abort_job(StopReason::Crash(message));
    }
    let mut cancel = CancellationToken::default();
    for message in io::stdin().lines().map_while(|line| serde_json::from_str(&line.ok()?).ok()) {
        match message {
            ClientMessage::Run(request) => {
                cancel = CancellationToken::default();
                requests.send((*request, cancel.clone())).expect("the job thread never exits");
            }
            ClientMessage::Cancel => cancel.cancel(),
        }
    }
    // Standard input closes when the parent exits, even if it was killed.
    kill_own_group()
}

fn start_threads(
    request_receiver: Receiver<(Request<AnyJob>, CancellationToken)>,
    limits: WorkerLimits,
) -> io::Result<()> {
    let pool =
        rayon::ThreadPoolBuilder::new().num_threads(limits.thread_count).stack_size(STACK_SIZE);
    pool.build_global().map_err(io::Error::other)?;
    let runner = thread::Builder::new().stack_size(STACK_SIZE);
    runner.spawn(move || run_jobs(request_receiver, limits)).map(drop)
}

fn kill_own_group() -> ! {
    platform::kill_group(std::process::id());
    std::process::exit(1)
}

fn run_jobs(
    request_receiver: Receiver<(Request<AnyJob>, CancellationToken)>,
    limits: WorkerLimits,
) {
    let writer = MessageWriter::new();
    let mut state = handlers::WorkerState::default();
    for (request, cancel) in request_receiver {
        let result = thread::scope(|scope| {
            let (_done_sender, done_receiver) = channel::<()>();
            let writer = &writer;
            scope.spawn(move || {
                while done_receiver.recv_timeout(MEMORY_POLL_INTERVAL)
                    == Err(RecvTimeoutError::Timeout)
                {
                    check_memory_and_flush(writer, limits);
                }
            });
            handlers::run_job(request, &mut state, &cancel, &|event| writer.send_event(event))
        });
        // clingo never frees its symbols, so only a restart releases that memory.
        let needs_restart = get_used_megabytes() > limits.max_megabytes / 8;
        writer.send_message(&WorkerMessage::Done { result, needs_restart });
        writer.flush();
    }
}

fn check_memory_and_flush(writer: &MessageWriter, limits: WorkerLimits) {
    let megabytes = limits.max_megabytes;
    if get_used_megabytes() > megabytes {
        writer.abort_job(StopReason::Memory { megabytes });
    }
    writer.flush();
}

/// The resident memory of this process.
pub fn get_used_megabytes() -> u64 {
    memory_stats::memory_stats().map_or(0, |memory| memory.physical_mem as u64 >> 20)
}

struct MessageWriter(Mutex<BufWriter<Stdout>>);

impl MessageWriter {
    fn new() -> MessageWriter {
        MessageWriter(Mutex::new(BufWriter::new(io::stdout())))
    }

    /// Reports that the job stopped with `cause`, and terminates the worker.
    fn abort_job(&self, cause: StopReason) -> ! {
        self.send_message(&WorkerMessage::Done {
            result: Err(JobError::Stopped(cause)),
            needs_restart: true,
        });
        self.flush();
        kill_own_group()
    }

    /// `Event::Rule` is buffered, since there can be millions. Other events are flushed, so that
    /// they survive a crash.
    fn send_event(&self, event: Event) {
        let is_buffered = matches!(event, Event::Rule { .. });
        self.send_message(&WorkerMessage::Event(event));
        if !is_buffered {
            self.flush();
        }
    }

    fn send_message(&self, message: &WorkerMessage) {
        self.with_output(|output| {
            output.write_all(serialize_message(message)?.as_bytes())?;
            output.write_all(b"\n")
        });
    }

    fn flush(&self) {
        self.with_output(Write::flush);
    }

    fn with_output(&self, write: impl FnOnce(&mut BufWriter<Stdout>) -> io::Result<()>) {
        if write(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner)).is_err() {
            kill_own_group();
        }
    }
}
