//! The empirical constants of the portfolio and the repair search.
//!
//! They affect the running time, and which of several optima is returned, but never the optimal
//! score. Check a change with the Hamiltonian graphs and the ILASP tasks of `make bench`. Local
//! search was tuned on such graphs (see `docs/performance.md`); no value has a record of its own.
//! `NOISY_` constants apply to tasks with penalties.

use super::work::{WORK_PER_MILLISECOND, WORK_PER_SECOND};

// The start delays of the general search in a portfolio.

pub const GENERAL_DELAY_AFTER_LEVELS: u64 = WORK_PER_SECOND / 2;
pub const GENERAL_DELAY_AFTER_REPAIR: u64 = 2 * WORK_PER_SECOND;
/// The general search is slowest on tasks with penalties.
pub const NOISY_GENERAL_DELAY_AFTER_REPAIR: u64 = 20 * WORK_PER_SECOND;

// The repair search's division of work between branch and bound, local search and rule merging.

/// Rules are merged once the search has taken the estimated work of merging, divided by this.
pub const NOISY_MERGE_DELAY_DIVISOR: u64 = 4;
/// Before the lower bound reaches the cutoff, local search gets the work of branch and bound
/// divided by this.
pub const LOCAL_SEARCH_WORK_DIVISOR: u64 = 8;
/// With penalties and more rules than this, a proof is unlikely, so local search gets as much work
/// as branch and bound.
pub const LARGE_RULE_COUNT: usize = 400;
/// The first work budget of local search once the lower bound reaches the cutoff.
pub const INITIAL_LOCAL_SEARCH_WORK: u64 = 20 * WORK_PER_MILLISECOND;
/// The growth of each later budget.
pub const LOCAL_SEARCH_GROWTH_FACTOR: u64 = 2;
/// The final budget is the estimated work of merging divided by this.
pub const FINAL_BUDGET_DIVISOR: u64 = 16;
/// The final budget is the estimated work of merging multiplied by this.
pub const NOISY_FINAL_BUDGET_FACTOR: u64 = 16;
/// The final budget is at least this multiple of the work at which local search last improved.
pub const LOCAL_SEARCH_STALL_FACTOR: u64 = 2;

// The repair search's iterative deepening.

/// Within this many steps of the cutoff, the next iteration's limit is the cutoff.
pub const FINAL_ITERATION_STEP_COUNT: u64 = 3;
/// An iteration is interrupted at this multiple of the work of all previous ones.
pub const ITERATION_WORK_LIMIT_FACTOR: u64 = 30;
/// The step size increases if an iteration takes less than this multiple of the previous one's
/// work.
pub const MIN_ITERATION_GROWTH: u64 = 3;
/// The step size decreases if an iteration takes more than this multiple.
pub const MAX_ITERATION_GROWTH: u64 = 8;

// The repair search's branch and bound.

/// A node's budget for further coverage checks, as a multiple of its expected subtree work.
pub const CHECK_WORK_FACTOR: u64 = 2;
/// That budget is the expected subtree work divided by this.
pub const NOISY_CHECK_WORK_DIVISOR: u64 = 6;
/// A new sample of subtree work has the inverse of this as its weight in the moving average.
pub const WORK_AVERAGE_WINDOW: u64 = 16;
/// A node's bound is recomputed after `1 + child_count / BOUND_UPDATE_DIVISOR` children.
pub const BOUND_UPDATE_DIVISOR: usize = 8;
/// With more rules than this, analyzing why a query is covered costs more than checking it again.
pub const MAX_RULES_FOR_COVERAGE_CACHE: usize = 256;
