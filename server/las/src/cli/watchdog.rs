//! Terminates any command on Ctrl-C, `SIGTERM`, the timeout or the memory limit, even if it blocks.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use las_worker::{CancellationToken, JobError, StopReason};
use signal_hook::consts::{SIGINT, SIGTERM};

use super::exit_status::ExitStatus;
use crate::file;

const POLL_INTERVAL: Duration = Duration::from_millis(5);
/// A write that blocks for longer than this is considered stalled.
const STALL_TIMEOUT: Duration = Duration::from_millis(100);

#[derive(Clone, Copy, PartialEq, Eq)]
enum CommandStage {
    /// This process is reading and checking input. There is no partial result yet.
    Preparing,
    /// A worker is running a job, which returns its best result when cancelled.
    Working,
    /// The result is being printed, and the timeout no longer applies.
    Reporting,
}

struct WatchdogState {
    started: Instant,
    timeout: Option<Duration>,
    /// The limit in megabytes for this process. A worker enforces its own.
    memory_limit: Option<u64>,
    stage: CommandStage,
    writing_since: Option<Instant>,
    cancel: CancellationToken,
}

static STATE: LazyLock<Mutex<WatchdogState>> = LazyLock::new(|| {
    Mutex::new(WatchdogState {
        started: Instant::now(),
        timeout: None,
        memory_limit: None,
        stage: CommandStage::Preparing,
        writing_since: None,
        cancel: CancellationToken::default(),
    })
});

/// Starts the timer and the thread that polls for signals and the timeout. That thread calls
/// `report_failure` if it ends the command before there is a result.
pub fn start_watchdog(
    timeout: Option<Duration>,
    report_failure: impl Fn(&JobError) -> ExitStatus + Send + 'static,
) {
    set_timeout(timeout);
    // `SIGHUP` keeps its disposition, so that a run under `nohup` continues.
    let is_interrupted = register_signal_flag(&[SIGINT, SIGTERM]);
    let is_suspended = register_signal_flag(las_worker::SUSPEND_SIGNALS);
    thread::spawn(move || {
        let mut interruption = None;
        loop {
            thread::sleep(POLL_INTERVAL);
            if is_suspended.swap(false, Ordering::Relaxed) {
                las_worker::suspend_with_workers();
            }
            let WatchdogState { memory_limit, stage, writing_since, .. } = *lock_state();
            if is_interrupted.load(Ordering::Relaxed) && interruption.is_none() {
                interruption = Some((stage, Instant::now()));
                get_cancel_token().cancel();
            }
            if let Some(megabytes) = memory_limit
                && stage == CommandStage::Preparing
                && las_worker::get_used_megabytes() > megabytes
            {
                exit_process(Some(StopReason::Memory { megabytes }), &report_failure);
            }
            let is_timed_out = has_exceeded_timeout();
            let is_stalled = writing_since.is_some_and(|since| since.elapsed() > STALL_TIMEOUT);
            match (interruption, stage) {
                (Some((CommandStage::Preparing, _)), _) => {
                    exit_process(Some(StopReason::Cancelled), &report_failure)
                }
                (Some((CommandStage::Working, _)), _) if is_stalled => {
                    exit_process(None, &report_failure)
                }
                (Some((CommandStage::Reporting, since)), _) if since.elapsed() > STALL_TIMEOUT => {
                    exit_process(None, &report_failure)
                }
                (None, CommandStage::Preparing) if is_timed_out => {
                    exit_process(Some(StopReason::Timeout), &report_failure)
                }
                (None, CommandStage::Working) if is_timed_out && is_stalled => {
                    exit_process(None, &report_failure)
                }
                _ => {}
            }
        }
    });
}

/// Returns the start time of the command, from which the timeout is measured.
pub fn get_start_time() -> Instant {
    lock_state().started
}

pub fn set_timeout(timeout: Option<Duration>) {
    lock_state().timeout = timeout;
}

/// Terminates the command if this process uses more than `megabytes` before it has a result.
pub fn limit_memory(megabytes: u64) {
    lock_state().memory_limit = Some(megabytes);
}

/// Whether the command was interrupted or has exceeded its timeout.
pub fn should_stop() -> bool {
    get_cancel_token().is_cancelled() || has_exceeded_timeout()
}

fn has_exceeded_timeout() -> bool {
    let WatchdogState { started, timeout, .. } = *lock_state();
    timeout.is_some_and(|timeout| started.elapsed() >= timeout)
}

/// Runs `operation`, which must itself stop on cancellation or timeout.
pub fn run_cancellable<T>(operation: impl FnOnce(&CancellationToken) -> T) -> T {
    lock_state().stage = CommandStage::Working;
    let result = operation(&get_cancel_token());
    lock_state().stage = CommandStage::Reporting;
    result
}

/// Runs `write`, a possibly blocking write to standard output or standard error, with stall
/// detection.
pub fn monitor_write<T>(write: impl FnOnce() -> T) -> T {
    lock_state().writing_since = Some(Instant::now());
    let result = write();
    lock_state().writing_since = None;
    result
}

/// Records that output of the result has started, so that the watchdog prints no second result.
pub fn begin_reporting() {
    let stage = &mut lock_state().stage;
    if *stage == CommandStage::Preparing {
        *stage = CommandStage::Reporting;
    }
}

/// A worker exits when its parent does, so exiting here leaves no orphan process.
fn exit_process(cause: Option<StopReason>, report_failure: &dyn Fn(&JobError) -> ExitStatus) -> ! {
    let _write_guard = file::lock_writes();
    cause.map(|cause| report_failure(&JobError::Stopped(cause)));
    std::process::exit(ExitStatus::Stopped as i32)
}

fn register_signal_flag(signals: &[i32]) -> Arc<AtomicBool> {
    let flag = Arc::new(AtomicBool::new(false));
    for signal in signals {
        signal_hook::flag::register(*signal, Arc::clone(&flag)).expect("the signal is catchable");
    }
    flag
}

fn get_cancel_token() -> CancellationToken {
    lock_state().cancel.clone()
}

fn lock_state() -> MutexGuard<'static, WatchdogState> {
    STATE.lock().unwrap_or_else(PoisonError::into_inner)
}
