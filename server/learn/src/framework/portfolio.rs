//! A deterministic parallel portfolio of solvers.
//!
//! Each solver counts its own work, and the result of the one that finishes with the least is used.
//! So a task gives the same hypothesis on any machine and with any number of threads.

use super::context::SearchResult;
use super::subproblem::{Subproblem, SubproblemSolver};
use super::work::{PortfolioProgress, SolverStatus, WorkCounter};
use crate::Hypothesis;

/// Deep searches recurse once for each rule of a hypothesis.
const STACK_BYTES: usize = 64 << 20;

pub(crate) struct PortfolioEntry<'a> {
    solver: Box<dyn SubproblemSolver + 'a>,
    /// The solver starts with this much work already counted, so that easy tasks never start it.
    start_delay: u64,
}

impl<'a> PortfolioEntry<'a> {
    pub fn new(solver: impl SubproblemSolver + 'a, start_delay: u64) -> PortfolioEntry<'a> {
        PortfolioEntry { solver: Box::new(solver), start_delay }
    }
}

/// Runs the first of `entries`, which must exist, on this thread and each other on a new one. The
/// earlier entry breaks a tie. If no solver finishes, returns the error of the first.
pub(crate) fn run_portfolio(
    subproblem: &Subproblem,
    entries: Vec<PortfolioEntry>,
) -> SearchResult<Option<Hypothesis>> {
    let search = subproblem.search;
    let progress = (entries.len() > 1)
        .then(|| PortfolioProgress::new(entries.iter().map(|entry| entry.start_delay)));
    let run_solver =
        |(index, PortfolioEntry { mut solver, start_delay }): (usize, PortfolioEntry)| {
            let mut work_counter = WorkCounter::new(search);
            if let Some(progress) = &progress {
                work_counter.join_portfolio(progress, index)?;
            }
            search.record_method(solver.method());
            let result = solver.solve_subproblem(subproblem, &mut work_counter);
            work_counter.leave_portfolio(if result.is_ok() {
                SolverStatus::Finished
            } else {
                SolverStatus::Aborted
            });
            search.update_statistics(|it| {
                *it.work.entry(solver.method()).or_default() +=
                    work_counter.work().saturating_sub(start_delay);
                it.node_count += work_counter.node_count;
                it.nogood_count += work_counter.nogood_count;
            });
            result.map(|found| (work_counter.work(), found))
        };
    let results: Vec<_> = std::thread::scope(|scope| {
        let mut entries = entries.into_iter().enumerate();
        let first = entries.next();
        let spawn_solver = |entry| {
            let builder = std::thread::Builder::new().stack_size(STACK_BYTES);
            builder.spawn_scoped(scope, move || run_solver(entry)).expect("a thread can start")
        };
        let handles: Vec<_> = entries.map(spawn_solver).collect();
        let others = handles
            .into_iter()
            .map(|handle| handle.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        first.map(run_solver).into_iter().chain(others).collect()
    });
    let best = results
        .into_iter()
        .min_by_key(|result| result.as_ref().map_or(u64::MAX, |(work, _)| *work));
    best.expect("a portfolio has a solver").map(|(_, found)| found)
}

/// Fork-join of two independent closures. `background` runs on a separate thread, unless only one
/// thread is configured.
pub(crate) fn fork_join(
    background: impl FnOnce() -> SearchResult<()> + Send,
    foreground: impl FnOnce() -> SearchResult<()>,
) -> SearchResult<()> {
    if rayon::current_num_threads() == 1 {
        return background().and_then(|()| foreground());
    }
    // Every thread of the global pool may be blocked here, so `background` gets its own pool.
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).stack_size(STACK_BYTES).build();
    let pool = pool.expect("a thread can start");
    std::thread::scope(|scope| {
        let background = scope.spawn(|| pool.install(background));
        let result = foreground();
        background.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)).and(result)
    })
}
