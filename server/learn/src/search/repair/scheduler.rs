//! Iterative deepening: schedules branch and bound, local search and rule merging.
//!
//! Each iteration has a higher score limit and raises the lower bound. In parallel with each, local
//! search looks for an incumbent with a fixed amount of work, so its result does not depend on
//! timing.

use std::sync::atomic::{AtomicBool, Ordering};

use super::branch_and_bound::TreeSearch;
use super::cache::RepairCache;
use super::local_search::LocalSearch;
use super::presolve::{self, SearchRules};
use crate::Hypothesis;
use crate::framework::context::SearchResult;
use crate::framework::parameters::{
    FINAL_BUDGET_DIVISOR, FINAL_ITERATION_STEP_COUNT, INITIAL_LOCAL_SEARCH_WORK,
    ITERATION_WORK_LIMIT_FACTOR, LARGE_RULE_COUNT, LOCAL_SEARCH_GROWTH_FACTOR,
    LOCAL_SEARCH_STALL_FACTOR, LOCAL_SEARCH_WORK_DIVISOR, MAX_ITERATION_GROWTH,
    MIN_ITERATION_GROWTH, NOISY_FINAL_BUDGET_FACTOR, NOISY_MERGE_DELAY_DIVISOR,
};
use crate::framework::portfolio::fork_join;
use crate::framework::subproblem::Subproblem;
use crate::framework::work::{WORK_PER_MILLISECOND, WorkCounter};

pub(super) fn run_search(
    subproblem: &Subproblem,
    cache: &mut Option<RepairCache>,
    work_counter: &mut WorkCounter,
) -> SearchResult<Option<Hypothesis>> {
    if subproblem.lower_bound >= subproblem.compute_cutoff() {
        return Ok(None);
    }
    let viable = presolve::list_viable_candidates(subproblem, work_counter)?;
    let (mut tree, is_warm_start) = create_tree_search(subproblem, &viable, cache, work_counter)?;
    let merge_work = presolve::estimate_merge_work(subproblem.problem, &viable);
    // Merging rules is worthwhile only in a long search, which penalties make likely. The same
    // holds for improving an incumbent that a later subproblem, with more rules, must reconsider.
    let (merge_after, final_work_budget) = if tree.has_penalties {
        (merge_work / NOISY_MERGE_DELAY_DIVISOR, NOISY_FINAL_BUDGET_FACTOR * merge_work)
    } else {
        (merge_work, merge_work / FINAL_BUDGET_DIVISOR)
    };
    // Equivalent rules form distinct hypotheses, which `--best` must list separately.
    let is_first_solution = subproblem.excluded.is_empty();
    let mut merge_deadline =
        (is_first_solution && !tree.rules.is_merged).then(|| work_counter.work() + merge_after);
    // Iterations with a low limit are cheap and learn nogoods for later ones. A warm start already
    // has those nogoods.
    let mut deepening = IterativeDeepening::from_lower_bound(if is_warm_start {
        subproblem.lower_bound
    } else {
        0
    });
    let mut local_search = create_local_search(subproblem, &tree);
    let is_finished = AtomicBool::new(false);
    loop {
        subproblem.raise_lower_bound(deepening.lower_bound);
        let cutoff = tree.upper_bound().min(tree.compute_score_limit());
        if deepening.lower_bound.max(subproblem.lower_bound) >= cutoff {
            break;
        }
        if merge_deadline.take_if(|deadline| work_counter.work() >= *deadline).is_some() {
            let best = tree.incumbent.take();
            tree = TreeSearch::new(
                subproblem,
                presolve::merge_rules(subproblem.problem, &viable, work_counter)?,
            );
            tree.incumbent = best;
            local_search = create_local_search(subproblem, &tree);
        }
        let (previous_work, upper_bound) = (local_search.work, tree.upper_bound());
        let mut deadline = merge_deadline.unwrap_or(u64::MAX);
        // Once the lower bound reaches the cutoff, branch and bound continues only to detect that
        // local search can no longer improve the incumbent.
        let is_past_cutoff = deepening.lower_bound >= subproblem.compute_cutoff();
        let (work_budget, limit) = if is_past_cutoff {
            let work_budget = final_work_budget
                .max(LOCAL_SEARCH_STALL_FACTOR * local_search.work_at_incumbent)
                .min(LOCAL_SEARCH_GROWTH_FACTOR * previous_work + INITIAL_LOCAL_SEARCH_WORK);
            if !is_first_solution
                || work_budget <= previous_work + WORK_PER_MILLISECOND
                || local_search.is_exhausted()
            {
                break;
            }
            deadline = deadline.min(work_counter.work() + work_budget - previous_work);
            (work_budget, cutoff)
        } else {
            let is_proof_unlikely =
                tree.has_penalties && tree.rules.candidates.len() > LARGE_RULE_COUNT;
            (
                deepening.work / if is_proof_unlikely { 1 } else { LOCAL_SEARCH_WORK_DIVISOR },
                cutoff.min(subproblem.compute_cutoff()),
            )
        };
        let mut run_tree_search = || {
            let result = match is_past_cutoff {
                true => deepening.run_iterations(&mut tree, limit, deadline, work_counter),
                false => deepening.run_next_iteration(&mut tree, limit, deadline, work_counter),
            };
            // In both cases the result is independent of when local search stops.
            is_finished.store(
                result.is_err() || deepening.lower_bound >= tree.upper_bound(),
                Ordering::Relaxed,
            );
            result
        };
        if is_first_solution && work_budget > previous_work + WORK_PER_MILLISECOND {
            fork_join(|| local_search.run_search(work_budget, &is_finished), run_tree_search)?;
        } else {
            run_tree_search()?;
        }
        if local_search.incumbent.as_ref().is_some_and(|found| found.score() < tree.upper_bound()) {
            tree.incumbent.clone_from(&local_search.incumbent);
        } else if let Some(best) = tree.incumbent.as_ref().filter(|best| best.score() < upper_bound)
        {
            local_search.add_start_hypothesis(best);
        }
    }
    let is_last_subproblem = tree.upper_bound() <= subproblem.remaining_rules_bound;
    let best = tree.incumbent.take();
    if is_last_subproblem && subproblem.problem.task.options.best <= 1 {
        *cache = Some(tree.into_cache(&viable));
    }
    Ok(best)
}

/// Returns the tree search, and whether it reuses the nogoods cached by a previous call.
fn create_tree_search<'a>(
    subproblem: &'a Subproblem,
    viable: &[usize],
    cache: &mut Option<RepairCache>,
    work_counter: &mut WorkCounter,
) -> SearchResult<(TreeSearch<'a>, bool)> {
    let problem = subproblem.problem;
    let cache = cache.take_if(|it| it.contains_candidates(problem, viable));
    let Some(cache) = cache else {
        return Ok((
            TreeSearch::new(subproblem, SearchRules::from_unmerged(viable.to_vec())),
            false,
        ));
    };
    let rules = match cache.reuse_rules(problem) {
        Some(rules) => rules,
        None => presolve::merge_rules(problem, viable, work_counter)?,
    };
    let mut tree = TreeSearch::new(subproblem, rules);
    let is_warm_start = tree.restore_from_cache(cache);
    Ok((tree, is_warm_start))
}

fn create_local_search<'a>(subproblem: &'a Subproblem, tree: &TreeSearch) -> LocalSearch<'a> {
    let mut local_search = LocalSearch::new(subproblem, &tree.rules.candidates);
    tree.incumbent
        .iter()
        .chain(subproblem.incumbent)
        .for_each(|best| local_search.add_start_hypothesis(best));
    local_search
}

/// Iterative deepening. Each iteration takes a few times the work of the previous one, so that
/// revisiting the top of the tree is cheap.
struct IterativeDeepening {
    lower_bound: u64,
    step_size: u64,
    last_work: u64,
    work: u64,
}

impl IterativeDeepening {
    fn from_lower_bound(lower_bound: u64) -> IterativeDeepening {
        IterativeDeepening { lower_bound, step_size: 1, last_work: 0, work: 0 }
    }

    /// Runs iterations until the lower bound reaches `cutoff` or the work reaches `deadline`.
    fn run_iterations(
        &mut self,
        tree: &mut TreeSearch,
        cutoff: u64,
        deadline: u64,
        work_counter: &mut WorkCounter,
    ) -> SearchResult<()> {
        while self.lower_bound < cutoff.min(tree.upper_bound()) && work_counter.work() < deadline {
            self.run_next_iteration(tree, cutoff.min(tree.upper_bound()), deadline, work_counter)?;
        }
        Ok(())
    }

    fn run_next_iteration(
        &mut self,
        tree: &mut TreeSearch,
        cutoff: u64,
        deadline: u64,
        work_counter: &mut WorkCounter,
    ) -> SearchResult<()> {
        let limit = if self.lower_bound + FINAL_ITERATION_STEP_COUNT * self.step_size > cutoff {
            cutoff
        } else {
            self.lower_bound + self.step_size
        };
        let previous_work = work_counter.work();
        // An iteration whose limit is far above the optimum is needlessly expensive, so its work is
        // capped to let local search run.
        let deadline = deadline
            .min(previous_work + ITERATION_WORK_LIMIT_FACTOR * self.work.max(WORK_PER_MILLISECOND));
        let min_pruned_bound = tree.run_iteration(limit, deadline, work_counter)?;
        let work = work_counter.work() - previous_work;
        self.work += work;
        let Some(min_pruned_bound) = min_pruned_bound else {
            self.step_size = self.step_size.div_ceil(2);
            return Ok(());
        };
        self.lower_bound = min_pruned_bound.max(limit).min(tree.upper_bound());
        if work < MIN_ITERATION_GROWTH * self.last_work {
            self.step_size += self.step_size.div_ceil(2);
        } else if work > MAX_ITERATION_GROWTH * self.last_work {
            self.step_size = self.step_size.div_ceil(2);
        }
        self.last_work = work;
        Ok(())
    }
}
