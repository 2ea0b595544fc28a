//! Deterministic work counting, which replaces the clock in every decision of a search.

use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use super::context::{SearchContext, SearchError, SearchResult};

/// One work unit is calibrated to about ten nanoseconds.
pub(crate) const WORK_PER_MILLISECOND: u64 = 100_000;
pub(crate) const WORK_PER_SECOND: u64 = 1_000 * WORK_PER_MILLISECOND;
/// A solver in a portfolio stops if it allocates more ground literals than this.
const MAX_LITERALS: usize = 4_000_000;
/// The minimum work between two synchronizations of a solver.
const SYNC_INTERVAL: u64 = 2 * WORK_PER_MILLISECOND;

/// The work counter of one solver.
pub(crate) struct WorkCounter<'a> {
    search: &'a SearchContext<'a>,
    /// The progress of the solver's portfolio, and the solver's index in it.
    portfolio: Option<(&'a PortfolioProgress, usize)>,
    work: u64,
    next_sync: u64,
    literal_count: usize,
    /// Only for the statistics, like `nogood_count`.
    pub node_count: u64,
    pub nogood_count: u64,
}

/// The work that each solver of a portfolio has published.
pub(super) struct PortfolioProgress {
    solvers: Mutex<Vec<SolverProgress>>,
    progress_changed: Condvar,
    /// With one thread, a solver waits for those that have done less work.
    is_single_threaded: bool,
}

#[derive(Clone, Copy)]
struct SolverProgress {
    work: u64,
    status: SolverStatus,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum SolverStatus {
    Running,
    Finished,
    Aborted,
}

impl<'a> WorkCounter<'a> {
    /// Creates a counter for a solver that runs outside a portfolio.
    pub fn new(search: &'a SearchContext<'a>) -> WorkCounter<'a> {
        WorkCounter {
            search,
            portfolio: None,
            work: 0,
            next_sync: u64::MAX,
            literal_count: 0,
            node_count: 0,
            nogood_count: 0,
        }
    }

    /// Blocks until no running solver has less work than the start delay of `solver_index`.
    pub(super) fn join_portfolio(
        &mut self,
        portfolio: &'a PortfolioProgress,
        solver_index: usize,
    ) -> SearchResult<()> {
        self.portfolio = Some((portfolio, solver_index));
        self.work = portfolio.lock_solvers()[solver_index].work;
        self.synchronize_progress(true)
    }

    pub fn work(&self) -> u64 {
        self.work
    }

    /// Adds `work`. Returns an error if the search is cancelled or another solver has finished
    /// with less work.
    #[inline]
    pub fn add_work(&mut self, work: u64) -> SearchResult<()> {
        self.work += work;
        if self.work >= self.next_sync {
            self.synchronize_progress(false)?;
        }
        self.search.check_cancelled()
    }

    /// Adds `literal_count` to the memory estimate. Returns an error above `MAX_LITERALS` in a
    /// portfolio, where another solver can continue.
    pub fn add_literals(&mut self, literal_count: usize) -> SearchResult<()> {
        self.literal_count += literal_count;
        if self.portfolio.is_some() && self.literal_count > MAX_LITERALS {
            Err(SearchError::Cancelled)
        } else {
            Ok(())
        }
    }

    fn synchronize_progress(&mut self, is_starting: bool) -> SearchResult<()> {
        let Some((portfolio, solver_index)) = self.portfolio else { return Ok(()) };
        self.next_sync = self.work + SYNC_INTERVAL;
        let mut solvers = portfolio.lock_solvers();
        solvers[solver_index].work = self.work;
        portfolio.progress_changed.notify_all();
        // The lower index breaks a tie.
        let has_solver_with_less_work = |solvers: &[SolverProgress], status| {
            solvers.iter().enumerate().any(|(index, other)| {
                other.status == status && (other.work, index) < (self.work, solver_index)
            })
        };
        while (is_starting || portfolio.is_single_threaded)
            && has_solver_with_less_work(&solvers, SolverStatus::Running)
        {
            solvers =
                portfolio.progress_changed.wait(solvers).unwrap_or_else(PoisonError::into_inner);
        }
        if has_solver_with_less_work(&solvers, SolverStatus::Finished) {
            return Err(SearchError::Cancelled);
        }
        self.search.check_cancelled()
    }

    pub(super) fn leave_portfolio(&mut self, status: SolverStatus) {
        if let Some((portfolio, solver_index)) = self.portfolio.take() {
            portfolio.lock_solvers()[solver_index] = SolverProgress { work: self.work, status };
            portfolio.progress_changed.notify_all();
        }
    }
}

/// A solver that panics must not leave the others blocked.
impl Drop for WorkCounter<'_> {
    fn drop(&mut self) {
        self.leave_portfolio(SolverStatus::Aborted);
    }
}

impl PortfolioProgress {
    pub fn new(start_delays: impl Iterator<Item = u64>) -> PortfolioProgress {
        let solvers =
            start_delays.map(|work| SolverProgress { work, status: SolverStatus::Running });
        PortfolioProgress {
            solvers: Mutex::new(solvers.collect()),
            progress_changed: Condvar::new(),
            is_single_threaded: rayon::current_num_threads() == 1,
        }
    }

    fn lock_solvers(&self) -> MutexGuard<'_, Vec<SolverProgress>> {
        self.solvers.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
