//! Starts a worker process, sends it jobs, and kills it on cancellation or timeout.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::mpsc::RecvTimeoutError;
use std::time::{Duration, Instant};

use super::process::WorkerProcess;
use super::*;

const TICK_INTERVAL: Duration = Duration::from_millis(10);
/// How long a cancelled worker has to respond before it is killed.
const CANCEL_GRACE_PERIOD: Duration = Duration::from_millis(100);
const WORKER_FLAG: &str = "--worker";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WorkerLimits {
    /// 0 means one thread per core.
    pub thread_count: usize,
    pub max_megabytes: u64,
}

impl WorkerLimits {
    pub const DEFAULT_MEGABYTES: u64 = 4096;

    /// The limits of this process, if it was started as a worker.
    pub fn from_arguments(arguments: &[OsString]) -> Option<WorkerLimits> {
        match arguments {
            [_, flag, threads, megabytes] if flag == WORKER_FLAG => Some(WorkerLimits {
                thread_count: threads.to_str()?.parse().ok()?,
                max_megabytes: megabytes.to_str()?.parse().ok()?,
            }),
            _ => None,
        }
    }

    pub(super) fn to_arguments(self) -> [String; 3] {
        [WORKER_FLAG.into(), self.thread_count.to_string(), self.max_megabytes.to_string()]
    }
}

/// Runs one job at a time. The process starts with the first job, is replaced after a job that
/// killed it, and exits when this is dropped or the parent dies.
pub struct Worker {
    executable: PathBuf,
    limits: WorkerLimits,
    process: Option<WorkerProcess>,
    has_low_priority: bool,
    /// The start time for the timeout. `None` means the start of each job.
    timeout_start: Option<Instant>,
}

impl Worker {
    pub fn new(executable: PathBuf, limits: WorkerLimits) -> Worker {
        Worker { executable, limits, process: None, has_low_priority: false, timeout_start: None }
    }

    /// Creates a worker with a lower scheduling priority than the editor and the language server.
    pub fn with_low_priority(executable: PathBuf, limits: WorkerLimits) -> Worker {
        Worker { has_low_priority: true, ..Worker::new(executable, limits) }
    }

    /// Creates a worker whose jobs share one timeout, measured from `timeout_start`.
    pub fn with_timeout_start(
        executable: PathBuf,
        limits: WorkerLimits,
        timeout_start: Instant,
    ) -> Worker {
        Worker { timeout_start: Some(timeout_start), ..Worker::new(executable, limits) }
    }

    /// Blocks until the job ends, at most `CANCEL_GRACE_PERIOD` after `cancel` or the task's
    /// `--timeout` is detected.
    pub fn run_job<J: Job>(
        &mut self,
        Request { inputs, job }: Request<J>,
        cancel: &CancellationToken,
        mut on_event: impl FnMut(&Event),
    ) -> Result<J::Response, JobError> {
        let request = Request { inputs, job: job.into() };
        let mut monitor =
            JobMonitor::new(&request, self.timeout_start.unwrap_or_else(Instant::now));
        let result = self.start_job(request).and_then(|mut process| {
            let (result, needs_restart) =
                monitor.wait_for_result(&mut process, cancel, &mut on_event);
            match (needs_restart, &monitor.stop_request) {
                (false, _) => self.process = Some(process),
                (true, Some(_)) => process.kill_without_waiting(),
                (true, None) => drop(process),
            }
            result
        });
        let response = monitor.finalize_result(result)?;
        response
            .try_into()
            .map_err(|_| create_crash_error("the solver sent a response of the wrong type".into()))
    }

    fn start_job(&mut self, request: Request<AnyJob>) -> Result<WorkerProcess, JobError> {
        // The worker may have died since the last job, which must not fail this job.
        let process = match self.process.take().filter(WorkerProcess::is_idle) {
            Some(process) => process,
            None => WorkerProcess::spawn(&self.executable, self.limits, self.has_low_priority)
                .map_err(|error| {
                    create_crash_error(format!("the solver did not start: {error}"))
                })?,
        };
        process.send_message(ClientMessage::Run(request.into()));
        Ok(process)
    }
}

fn create_crash_error(message: String) -> JobError {
    JobError::Stopped(StopReason::Crash(message))
}

/// The client-side state of a running job, which survives a worker crash.
struct JobMonitor {
    started: Instant,
    timeout: Option<Duration>,
    /// Why and when the worker was asked to stop.
    stop_request: Option<(StopReason, Instant)>,
    learner: Option<Learner>,
    best: Option<Report>,
}

impl JobMonitor {
    fn new(request: &Request<AnyJob>, started: Instant) -> JobMonitor {
        let learner = match request.job {
            AnyJob::Learn(LearnJob { learner, .. }) => Some(learner),
            AnyJob::TrainFold(_) => Some(Learner::Las),
            _ => None,
        };
        let timeout = las_task::flags::parse_timeout(&request.inputs.flags);
        JobMonitor { started, timeout, stop_request: None, learner, best: None }
    }

    /// Returns the result of the job, and whether the process must be replaced.
    fn wait_for_result(
        &mut self,
        process: &mut WorkerProcess,
        cancel: &CancellationToken,
        on_event: &mut impl FnMut(&Event),
    ) -> (Result<AnyResponse, JobError>, bool) {
        let mut last_tick = Instant::now();
        loop {
            match process.messages.recv_timeout(TICK_INTERVAL) {
                Ok(WorkerMessage::Done { result, needs_restart }) => {
                    return (result, needs_restart);
                }
                Ok(WorkerMessage::Event(event)) => {
                    on_event(&event);
                    self.record_event(event);
                }
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => {
                    return (
                        Err(create_crash_error(format!(
                            "the solver crashed ({})",
                            process.collect_exit_status()
                        ))),
                        true,
                    );
                }
            }
            if last_tick.elapsed() < TICK_INTERVAL {
                continue;
            }
            last_tick = Instant::now();
            on_event(&Event::Tick);
            match &self.stop_request {
                Some((cause, since)) if since.elapsed() > CANCEL_GRACE_PERIOD => {
                    return (Err(JobError::Stopped(cause.clone())), true);
                }
                Some(_) => {}
                None if cancel.is_cancelled() => self.request_stop(process, StopReason::Cancelled),
                None if self.is_timed_out() => self.request_stop(process, StopReason::Timeout),
                None => {}
            }
        }
    }

    fn is_timed_out(&self) -> bool {
        self.timeout.is_some_and(|timeout| self.started.elapsed() >= timeout)
    }

    fn request_stop(&mut self, process: &WorkerProcess, cause: StopReason) {
        self.stop_request = Some((cause, Instant::now()));
        process.send_message(ClientMessage::Cancel);
    }

    fn record_event(&mut self, event: Event) {
        match (event, &mut self.best) {
            (Event::Loaded { dialect, example_count, timeout }, best) => {
                self.timeout = timeout;
                let report = Report {
                    lower_bound: Some(0),
                    ..Report::new(Status::Stopped, dialect, example_count)
                };
                *best = self.learner.map(|learner| Report { learner, ..report });
            }
            (Event::Improved(solution), Some(best)) => best.solution = solution,
            (Event::LowerBound(bound), Some(best)) => best.lower_bound = Some(bound),
            _ => {}
        }
    }

    /// Replaces `Cancelled` with the actual stop cause, and returns the best report so far for a
    /// stopped learning job.
    fn finalize_result(
        self,
        result: Result<AnyResponse, JobError>,
    ) -> Result<AnyResponse, JobError> {
        let resolve_cause = |cause| match (cause, &self.stop_request) {
            (StopReason::Cancelled, Some((requested_cause, _))) => requested_cause.clone(),
            (StopReason::Cancelled, None) => StopReason::Timeout,
            (cause, _) => cause,
        };
        match (result, self.best) {
            (Ok(AnyResponse::Report(mut report)), _) => {
                report.cause = report.cause.map(resolve_cause);
                Ok(AnyResponse::Report(report))
            }
            (Err(JobError::Stopped(cause)), Some(best)) => {
                Ok(AnyResponse::Report(Box::new(Report {
                    cause: Some(resolve_cause(cause)),
                    ..best
                })))
            }
            (Err(JobError::Stopped(cause)), None) => Err(JobError::Stopped(resolve_cause(cause))),
            (result, _) => result,
        }
    }
}
