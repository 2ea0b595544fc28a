//! Iterative deepening on rule cost: each subproblem adds the next cheapest rules, so that
//! expensive rules are generated only if needed. It is exact because it stops only when the lower
//! bound for hypotheses with a rule that is not generated yet reaches the incumbent's score.

use std::ops::ControlFlow;

use las_space::{Candidate, Space};
use las_syntax::Head;
use las_task::Task;

use super::WarmStart;
use crate::framework::context::{SearchContext, SearchResult};
use crate::framework::problem::{HARD_WEIGHT, LearningProblem, add_weights, compares_costs};
use crate::framework::subproblem::Subproblem;
use crate::{Error, Hypothesis, Phase};

/// Fewer rules than this do not justify a separate subproblem.
const MIN_LAYER_SIZE: usize = 400;
/// The maximum number of candidates that the searches for interacting rules keep in memory.
const MAX_CANDIDATES: usize = 4_000_000;

pub(super) fn run_search(
    task: &Task,
    space: &Space,
    excluded: &[&[Candidate]],
    warm_start: &WarmStart,
    search: &SearchContext,
    mut solve_subproblem: impl FnMut(&Subproblem) -> SearchResult<Option<Hypothesis>>,
) -> SearchResult<Option<Hypothesis>> {
    let mut problem = LearningProblem::new(task, space)?;
    let max_cost = task.bias.max_cost.as_ref().map(|limit| u64::from(limit.value));
    let mut costs = space.list_costs();
    costs.retain(|cost| max_cost.is_none_or(|max_cost| u64::from(*cost) <= max_cost));
    let mut costs = &costs[..];
    let mut incumbent = warm_start.hypothesis.clone().filter(|_| excluded.is_empty());
    let (mut lower_bound, contradiction_penalty) =
        (warm_start.lower_bound, problem.compute_contradiction_penalty());
    loop {
        let upper_bound = incumbent.as_ref().map_or(HARD_WEIGHT, Hypothesis::score);
        search.start_timer(Phase::Space);
        let layer = generate_next_layer(task, space, &mut costs, problem.candidates.len(), search)?;
        problem.add_candidates(layer, search)?;
        search.record_candidate_count(problem.candidates.len());
        search.start_timer(Phase::Search);
        let remaining_rules_bound =
            costs.first().map(|cost| add_weights(u64::from(*cost), contradiction_penalty));
        let remaining_rules_bound = remaining_rules_bound
            .filter(|remaining_rules_bound| *remaining_rules_bound < upper_bound)
            .unwrap_or(HARD_WEIGHT);
        let find_index = |rule: &Candidate| {
            problem.candidates.iter().position(|it| it.rule == rule.rule && it.cost == rule.cost)
        };
        let subproblem = Subproblem {
            problem: &problem,
            max_cost,
            upper_bound,
            incumbent: incumbent.as_ref(),
            lower_bound,
            excluded: excluded
                .iter()
                .filter_map(|rules| rules.iter().map(find_index).collect())
                .collect(),
            remaining_rules_bound,
            search,
        };
        let found = solve_subproblem(&subproblem)?;
        let upper_bound = found.as_ref().map_or(upper_bound, Hypothesis::score);
        subproblem.raise_lower_bound(upper_bound);
        incumbent = found.or(incumbent);
        if remaining_rules_bound.max(lower_bound) >= upper_bound {
            return Ok(incumbent);
        }
        lower_bound = lower_bound.max(remaining_rules_bound);
    }
}

/// Generates the rules of the next costs, and removes those from `costs`.
fn generate_next_layer(
    task: &Task,
    space: &Space,
    costs: &mut &[u32],
    candidate_count: usize,
    search: &SearchContext,
) -> SearchResult<Vec<Candidate>> {
    let is_injected = !task.injections.is_empty();
    let compares_costs = compares_costs(task);
    let mut layer = Vec::new();
    let add_candidate = |layer: &mut Vec<Candidate>, candidate: Candidate| {
        if is_injected || compares_costs || !matches!(candidate.rule.head, Head::Weak(_)) {
            layer.push(candidate);
        }
        let is_full = candidate_count + layer.len() > MAX_CANDIDATES;
        if is_full || search.cancel.is_cancelled() {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    };
    if is_injected {
        // An injected program refers to rules by their indices in the whole space.
        let _ = space.enumerate_rules(|candidate| add_candidate(&mut layer, candidate));
        *costs = &[];
    }
    while layer.len() < MIN_LAYER_SIZE.max(candidate_count)
        && let Some(&cost) = costs.split_off_first()
    {
        let _ = space.for_each_rule(cost..=cost, |candidate| add_candidate(&mut layer, candidate));
    }
    search.check_cancelled()?;
    if candidate_count + layer.len() > MAX_CANDIDATES {
        let message = format!(
            "the search needs more than {MAX_CANDIDATES} interacting rules; lower #maxv, -ml or the recalls to make the space smaller"
        );
        return Err(Error { message, origin: None }.into());
    }
    Ok(layer)
}
