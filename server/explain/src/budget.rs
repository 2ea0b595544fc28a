//! The time limit of an explanation, divided among its queries.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use las_clingo::{CancellationToken, Control, Literal, Model, SolveResult, TimeoutGuard};

use crate::{Error, Result};

pub struct TimeBudget {
    pub(crate) cancel: CancellationToken,
    deadline: Instant,
    is_truncated: Arc<AtomicBool>,
    _timeout_guard: TimeoutGuard,
}

impl TimeBudget {
    pub fn new(cancel: &CancellationToken, duration: Duration) -> TimeBudget {
        let cancel = cancel.create_child();
        TimeBudget {
            _timeout_guard: cancel.cancel_after(duration),
            cancel,
            deadline: Instant::now() + duration,
            is_truncated: Arc::default(),
        }
    }

    /// Returns a budget with `1 / part_count` of the remaining time.
    pub fn split_budget(&self, part_count: usize) -> TimeBudget {
        let duration =
            self.deadline.saturating_duration_since(Instant::now()) / part_count.max(1) as u32;
        TimeBudget {
            is_truncated: Arc::clone(&self.is_truncated),
            ..TimeBudget::new(&self.cancel, duration)
        }
    }

    /// Returns whether no query was interrupted.
    pub fn is_complete(&self) -> bool {
        !self.is_truncated.load(Ordering::Relaxed)
    }

    /// Records that a query was interrupted, and returns [`Error::Stopped`].
    pub fn record_timeout(&self) -> Error {
        self.is_truncated.store(true, Ordering::Relaxed);
        Error::Stopped
    }

    pub fn check_cancelled(&self) -> Result<()> {
        if self.cancel.is_cancelled() { Err(self.record_timeout()) } else { Ok(()) }
    }

    /// Applies `read` to the first answer set, if there is one.
    pub(crate) fn find_first_model<T>(
        &self,
        control: &mut Control,
        assumptions: &[Literal],
        read: impl FnMut(&Model) -> T,
    ) -> Result<Option<T>> {
        match control.find_first_model(&self.cancel, assumptions, read)? {
            Ok(found) => Ok(Some(found)),
            Err(SolveResult::Unsatisfiable { .. }) => Ok(None),
            Err(_) => Err(self.record_timeout()),
        }
    }

    /// Applies `read` to an optimal answer set of a program with weak constraints.
    pub(crate) fn find_optimal_model<T>(
        &self,
        control: &mut Control,
        mut read: impl FnMut(&Model) -> T,
    ) -> Result<Option<T>> {
        let mut best = None;
        let result = control.for_each_model(&self.cancel, &[], |model| {
            best = Some(read(model));
            std::ops::ControlFlow::Continue(())
        })?;
        if result == SolveResult::Unknown || self.cancel.is_cancelled() {
            return Err(self.record_timeout());
        }
        Ok(best)
    }
}
