//! The editor's warnings for a task that is being learned. They are computed concurrently with the
//! worker's job, so they add latency only if learning finishes first.

use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::time::Duration;

use las_task::Inputs;
use las_worker::{Diagnostic, WorkerLimits};

use super::{diagnostics, watchdog};

const STACK_SIZE: usize = 8 << 20;
const POLL_INTERVAL: Duration = Duration::from_millis(5);

/// The first two are about comments that learning ignores. The worker reports the others itself.
const EXCLUDED_CODES: [&str; 4] =
    ["broken-try", "unknown-code", "ignored-script", "learned-body-mode"];

pub struct PendingWarnings(Receiver<Vec<Diagnostic>>);

impl PendingWarnings {
    /// If the analysis cannot start its threads, or panics, no warnings are reported.
    pub fn start(inputs: Inputs, limits: WorkerLimits) -> PendingWarnings {
        let (sender, receiver) = channel();
        let builder = rayon::ThreadPoolBuilder::new().num_threads(limits.thread_count);
        if let Ok(pool) = builder.stack_size(STACK_SIZE).panic_handler(drop).build() {
            pool.spawn(move || {
                // The worker reports a task that cannot be loaded.
                let Ok(checked) = las_ide::check_task(&inputs, |_| None) else { return };
                let warnings = checked.diagnostics.iter().filter(|diagnostic| {
                    diagnostic.severity == las_ide::Severity::Warning
                        && !EXCLUDED_CODES.contains(&diagnostic.code)
                });
                let convert_warning = |warning| diagnostics::from_ide(&checked.workspace, warning);
                let _ = sender.send(warnings.map(convert_warning).collect());
            });
        }
        PendingWarnings(receiver)
    }

    /// Returns the warnings if they are ready and not yet taken.
    pub fn try_take(&self) -> Vec<Diagnostic> {
        self.0.try_recv().unwrap_or_default()
    }

    /// Waits for the warnings that have not been taken, until Ctrl-C or the timeout.
    pub fn wait(self) -> Vec<Diagnostic> {
        while !watchdog::should_stop() {
            match self.0.recv_timeout(POLL_INTERVAL) {
                Err(RecvTimeoutError::Timeout) => {}
                warnings => return warnings.unwrap_or_default(),
            }
        }
        self.try_take()
    }
}
