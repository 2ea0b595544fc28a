//! Best-first local search that adds and removes single rules, to find good incumbents early. It is
//! a primal heuristic and proves nothing.
//!
//! Chained or recursive rules are useless individually, so the score alone is a poor guide. The
//! *heuristic value* of a hypothesis is the minimum of its score and its parent's heuristic value
//! plus a penalty for how unlikely the move was.

mod move_sampling;
mod prior;
mod sample_evaluator;
mod witnesses;

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use fastrand::Rng;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::Hypothesis;
use crate::framework::context::SearchResult;
use crate::framework::problem::{HARD_WEIGHT, add_weights};
use crate::framework::subproblem::Subproblem;
use crate::framework::work::{WORK_PER_MILLISECOND, WorkCounter};
use move_sampling::{MoveSampler, ScoredMove};
use sample_evaluator::{SampleEvaluation, SampleEvaluator};

// Penalties are in multiples of the median rule cost. Those that depend on a count multiply its
// natural logarithm.
const REMOVAL_PENALTY: f32 = 1.0;
/// For adding a rule that only makes correct answers wrong.
const REGRESSION_PENALTY: f32 = 1.5;
/// For adding a rule that changes nothing.
const NO_EFFECT_PENALTY: f32 = 2.0;
/// For the number of hypotheses with the same behavior hash.
const REPETITION_PENALTY: f32 = 2.0;
/// For the number of expanded hypotheses with the same pairs of rules, which diversifies the
/// search.
const PAIR_FREQUENCY_PENALTY: f32 = 0.5;
/// For the number of rules in the neighborhood.
const NEIGHBORHOOD_SIZE_PENALTY: f32 = 2.0;

/// The minimum size of the first tier, which has the cheapest rules.
const MIN_TIER_SIZE: usize = 30;
/// The number of moves kept per expansion, in each of the two rankings.
const MAX_MOVES: usize = 100;
/// With more open nodes than this, the worse half is discarded.
const MAX_OPEN_NODES: usize = 200_000;
/// The same limit on the number of open nodes times the number of queries, which bounds the memory
/// of their evaluations.
const MAX_ANSWERS: usize = 200_000_000;
/// After this many hypotheses, the closed set and the frequency counts are cleared.
const MAX_CLOSED_NODES: usize = 400_000;

/// In ascending order.
type RuleIndices = SmallVec<[u32; 8]>;

pub(super) struct LocalSearch<'a> {
    subproblem: &'a Subproblem<'a>,
    candidates: Vec<usize>,
    evaluator: SampleEvaluator<'a>,
    /// Ascending: rules are numbered in the order of their prior costs.
    prior_costs: Vec<u32>,
    predicate_masks: Vec<u64>,
    tiers: Vec<Range<u32>>,
    open_list: BinaryHeap<OpenNode>,
    visited_body_count: u64,
    closed_set: FxHashSet<RuleIndices>,
    behavior_counts: FxHashMap<u64, u32>,
    pair_frequencies: FxHashMap<(u32, u32), f32>,
    rng: Rng,
    pub incumbent: Option<Hypothesis>,
    pub work: u64,
    /// The value of `work` when `incumbent` was found.
    pub work_at_incumbent: u64,
}

struct OpenNode {
    /// Positive floats have the same order as their bit patterns. Ties prefer the older node.
    priority: Reverse<(u32, u64)>,
    rules: RuleIndices,
    heuristic_value: f32,
    state: NodeState,
}

enum NodeState {
    /// `estimate` is the predicted score, and `parent` the evaluation of the hypothesis that it
    /// adds a rule to.
    Unevaluated { estimate: f32, parent: Option<Arc<SampleEvaluation>> },
    /// `tier` is the tier whose rules the next expansion adds.
    Evaluated { evaluation: Arc<SampleEvaluation>, tier: usize },
}

impl<'a> LocalSearch<'a> {
    pub fn new(subproblem: &'a Subproblem<'a>, candidates: &[usize]) -> LocalSearch<'a> {
        let mut rng = Rng::with_seed(0);
        let all_candidates = &subproblem.problem.candidates;
        let with_prior_cost =
            |&rule: &usize| (prior::compute_prior_cost(&all_candidates[rule]), rule);
        let (prior_costs, candidates): (Vec<_>, Vec<_>) =
            candidates.iter().map(with_prior_cost).sorted_unstable().unzip();
        let evaluator = SampleEvaluator::new(subproblem.problem, &candidates, &mut rng);
        let mut local_search = LocalSearch {
            subproblem,
            predicate_masks: candidates
                .iter()
                .map(|it| prior::compute_predicate_mask(&all_candidates[*it]))
                .collect(),
            candidates,
            tiers: split_into_tiers(&prior_costs),
            prior_costs,
            evaluator,
            open_list: BinaryHeap::new(),
            visited_body_count: 0,
            closed_set: FxHashSet::default(),
            behavior_counts: FxHashMap::default(),
            pair_frequencies: FxHashMap::default(),
            rng,
            incumbent: None,
            work: 0,
            work_at_incumbent: 0,
        };
        local_search.push_start_node(RuleIndices::new());
        local_search
    }

    /// Adds a hypothesis from another search as a start node, restricted to the rules that this
    /// search has.
    pub fn add_start_hypothesis(&mut self, hypothesis: &Hypothesis) {
        let is_used = |rule: &u32| {
            let candidate = &self.subproblem.problem.candidates[self.candidates[*rule as usize]];
            hypothesis.rules.iter().any(|used| used.rule == candidate.rule)
        };
        self.push_start_node((0..self.candidates.len() as u32).filter(is_used).collect());
    }

    pub fn is_exhausted(&self) -> bool {
        self.open_list.is_empty()
    }

    /// Searches until the total work reaches `work_limit`, the open list is empty, or `should_stop`
    /// is set.
    pub fn run_search(&mut self, work_limit: u64, should_stop: &AtomicBool) -> SearchResult<()> {
        let work_counter = &mut WorkCounter::new(self.subproblem.search);
        let initial_work = self.work;
        // With large programs, one expansion can take longer than the exact search.
        let deadline = 2 * work_limit.saturating_sub(initial_work)
            + work_limit / 2
            + 20 * WORK_PER_MILLISECOND;
        while self.work < work_limit
            && !should_stop.load(Ordering::Relaxed)
            && let Some(node) = self.open_list.pop()
        {
            work_counter.add_work(50)?;
            let priority = self.compute_priority(&node.rules, node.heuristic_value, &node.state);
            match node.state {
                _ if priority
                    > f32::from_bits(node.priority.0.0) + self.evaluator.median_cost / 16.0 =>
                {
                    self.push_node(node.rules, node.heuristic_value, node.state);
                }
                NodeState::Unevaluated { parent, .. } => {
                    self.evaluate_node(node.rules, node.heuristic_value, parent, work_counter)?
                }
                NodeState::Evaluated { evaluation, tier } => {
                    self.expand_node(
                        node.rules,
                        node.heuristic_value,
                        (evaluation, tier),
                        deadline,
                        work_counter,
                    )?;
                }
            }
            self.work = initial_work + work_counter.work();
        }
        Ok(())
    }

    fn push_start_node(&mut self, rules: RuleIndices) {
        self.push_node(rules, f32::MAX, NodeState::Unevaluated { estimate: 0.0, parent: None });
    }

    fn push_node(&mut self, rules: RuleIndices, heuristic_value: f32, state: NodeState) {
        if matches!(state, NodeState::Unevaluated { .. }) && self.closed_set.contains(&rules) {
            return;
        }
        self.visited_body_count += 1;
        let priority = Reverse((
            self.compute_priority(&rules, heuristic_value, &state).to_bits(),
            self.visited_body_count,
        ));
        self.open_list.push(OpenNode { priority, rules, heuristic_value, state });
        let count = self.open_list.len();
        if count > MAX_OPEN_NODES || count * self.evaluator.queries.len() > MAX_ANSWERS {
            self.open_list =
                std::mem::take(&mut self.open_list).into_sorted_vec().split_off(count / 2).into();
        }
    }

    /// Returns the heuristic value plus the penalties that a node's children do not inherit.
    fn compute_priority(&self, rules: &[u32], heuristic_value: f32, state: &NodeState) -> f32 {
        let (heuristic_value, width) = match state {
            NodeState::Unevaluated { estimate, .. } => (heuristic_value.min(*estimate), 1.0),
            NodeState::Evaluated { tier, .. } => {
                (heuristic_value, self.tiers[*tier].end as f32 / self.tiers[0].end.max(1) as f32)
            }
        };
        let pairs = rules.iter().copied().tuple_combinations();
        let frequency: f32 =
            pairs.filter_map(|pair| self.pair_frequencies.get(&pair)).map(|it| it.ln_1p()).sum();
        let penalty = PAIR_FREQUENCY_PENALTY * frequency / rules.len().max(1) as f32
            + NEIGHBORHOOD_SIZE_PENALTY * width.max(1.0).ln();
        (heuristic_value + self.evaluator.median_cost * penalty).max(f32::MIN_POSITIVE)
    }

    fn evaluate_node(
        &mut self,
        rules: RuleIndices,
        heuristic_value: f32,
        parent: Option<Arc<SampleEvaluation>>,
        work_counter: &mut WorkCounter,
    ) -> SearchResult<()> {
        if self.closed_set.len() == MAX_CLOSED_NODES {
            (self.closed_set, self.behavior_counts, self.pair_frequencies) = Default::default();
        }
        if !self.closed_set.insert(rules.clone()) {
            return Ok(());
        }
        let evaluation =
            self.evaluator.evaluate_on_sample(&rules, heuristic_value, work_counter)?;
        let is_complete = evaluation.answers.len() == self.evaluator.queries.len();
        if is_complete {
            self.update_incumbent(&rules, &evaluation.answers, work_counter)?;
        } else if evaluation.irreducible_score > heuristic_value {
            return Ok(());
        }
        let repetition_count = self.behavior_counts.entry(evaluation.behavior_hash).or_default();
        *repetition_count += 1;
        let has_no_effect =
            parent.is_some_and(|parent| parent.behavior_hash == evaluation.behavior_hash);
        let penalty = REPETITION_PENALTY * (*repetition_count as f32).ln()
            + if has_no_effect { NO_EFFECT_PENALTY } else { 0.0 };
        let heuristic_value =
            if is_complete { heuristic_value.min(evaluation.score) } else { heuristic_value };
        let state = NodeState::Evaluated { evaluation: Arc::new(evaluation), tier: 0 };
        self.push_node(rules, heuristic_value + self.evaluator.median_cost * penalty, state);
        Ok(())
    }

    fn update_incumbent(
        &mut self,
        rules: &[u32],
        answers: &[bool],
        work_counter: &mut WorkCounter,
    ) -> SearchResult<()> {
        let (problem, cost) = (self.subproblem.problem, self.evaluator.compute_cost(rules));
        let failed = self
            .evaluator
            .queries
            .iter()
            .zip(answers)
            .filter(|(it, answer)| it.expects_answer_set != **answer);
        let base = add_weights(cost, problem.compute_unavoidable_penalty());
        let score = failed.fold(base, |sum, (query, _)| add_weights(sum, query.penalty));
        if score < self.incumbent.as_ref().map_or(self.subproblem.upper_bound, Hypothesis::score)
            && cost <= self.subproblem.max_cost.unwrap_or(HARD_WEIGHT)
        {
            let hypothesis = self.evaluator.checker.evaluate_hypothesis(rules, work_counter)?;
            self.subproblem.search.update_incumbent(&hypothesis);
            (self.incumbent, self.work_at_incumbent) = (Some(hypothesis), self.work);
            self.push_shorter_variants(rules, score as f32);
        }
        Ok(())
    }

    /// Pushes the hypotheses in which one rule is replaced by a cheaper one with a higher prior
    /// cost, because the prior may have favored a redundant literal.
    fn push_shorter_variants(&mut self, rules: &[u32], heuristic_value: f32) {
        for (index, &rule) in rules.iter().enumerate() {
            let [rule, count] = [rule as usize, self.candidates.len()];
            let is_shorter = |&other: &usize| {
                self.evaluator.costs[other] < self.evaluator.costs[rule]
                    && self.prior_costs[other] > self.prior_costs[rule]
                    && self.predicate_masks[other] & !self.predicate_masks[rule] == 0
            };
            for other in (0..count).filter(is_shorter).take(MAX_MOVES).collect_vec() {
                let mut changed = RuleIndices::from_slice(rules);
                changed[index] = other as u32;
                changed.sort_unstable();
                changed.dedup();
                self.push_node(
                    changed,
                    heuristic_value,
                    NodeState::Unevaluated { estimate: heuristic_value, parent: None },
                );
            }
        }
    }

    /// Pushes the hypotheses with one more rule from `tier` and, for tier 0, those with one rule
    /// removed.
    fn expand_node(
        &mut self,
        rules: RuleIndices,
        heuristic_value: f32,
        (evaluation, tier): (Arc<SampleEvaluation>, usize),
        deadline: u64,
        work_counter: &mut WorkCounter,
    ) -> SearchResult<()> {
        let remaining_budget = self
            .subproblem
            .max_cost
            .unwrap_or(HARD_WEIGHT)
            .saturating_sub(self.evaluator.compute_cost(&rules));
        let is_within_budget =
            |rule: &u32| u64::from(self.evaluator.costs[*rule as usize]) <= remaining_budget;
        let candidate_rules =
            self.tiers[tier].clone().filter(is_within_budget).filter(|rule| !rules.contains(rule));
        let sampler = MoveSampler::new(
            &self.evaluator,
            &rules,
            &evaluation.answers,
            candidate_rules,
            &mut self.rng,
        );
        let Some(scored_moves) =
            sampler.score_moves(&mut self.evaluator, deadline, work_counter)?
        else {
            self.push_node(rules, heuristic_value, NodeState::Evaluated { evaluation, tier });
            return Ok(());
        };
        for pair in rules.iter().copied().tuple_combinations() {
            *self.pair_frequencies.entry(pair).or_default() += 1.0;
        }
        let unit = self.evaluator.median_cost;
        work_counter.add_work(20 * scored_moves.len() as u64)?;
        for (scored_move, penalty) in assign_move_penalties(&scored_moves, &self.prior_costs) {
            let mut extended = rules.clone();
            extended.insert(
                extended.partition_point(|rule| *rule < scored_move.rule),
                scored_move.rule,
            );
            let (estimate, parent) =
                (evaluation.score + scored_move.score_change, Some(Arc::clone(&evaluation)));
            self.push_node(
                extended,
                heuristic_value + unit * penalty,
                NodeState::Unevaluated { estimate, parent },
            );
        }
        for removed_index in (0..rules.len()).filter(|_| tier == 0) {
            let mut reduced = rules.clone();
            reduced.remove(removed_index);
            let state = NodeState::Unevaluated { estimate: f32::MAX, parent: None };
            self.push_node(reduced, heuristic_value + unit * REMOVAL_PENALTY, state);
        }
        if tier + 1 < self.tiers.len() {
            self.push_node(
                rules,
                heuristic_value,
                NodeState::Evaluated { evaluation, tier: tier + 1 },
            );
        }
        Ok(())
    }
}

/// Yields the best moves with their penalties. The penalty is low for a move that ranks high by
/// score, or by cost and regression rate, because such a move may be half of a repair.
fn assign_move_penalties<'p>(
    by_score: &'p [ScoredMove],
    costs: &[u32],
) -> impl Iterator<Item = (&'p ScoredMove, f32)> + use<'p> {
    let by_cost = by_score.iter().enumerate();
    let by_cost =
        by_cost.sorted_by_key(|(_, it)| (costs[it.rule as usize], it.regression_rate.to_bits()));
    by_cost.enumerate().filter_map(|(cost_rank, (score_rank, scored_move))| {
        let rank = cost_rank.min(score_rank);
        let penalty = (2.0 + rank as f32).ln()
            + REGRESSION_PENALTY * (2.0 * scored_move.regression_rate - 1.0).max(0.0);
        (rank < MAX_MOVES).then_some((scored_move, penalty))
    })
}

/// Splits the sorted `costs` into tiers, at least one. Equal costs share a tier, and each tier but
/// the last has at least as many rules as all previous ones.
fn split_into_tiers(costs: &[u32]) -> Vec<Range<u32>> {
    let (mut tiers, mut start) = (Vec::new(), 0);
    for end in 1..costs.len() {
        if costs[end] != costs[end - 1] && end >= MIN_TIER_SIZE.max(2 * start) {
            tiers.push(std::mem::replace(&mut start, end) as u32..end as u32);
        }
    }
    tiers.push(start as u32..costs.len() as u32);
    tiers
}

impl Ord for OpenNode {
    fn cmp(&self, other: &OpenNode) -> std::cmp::Ordering {
        self.priority.cmp(&other.priority)
    }
}

impl PartialOrd for OpenNode {
    fn partial_cmp(&self, other: &OpenNode) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for OpenNode {
    fn eq(&self, other: &OpenNode) -> bool {
        self.priority == other.priority
    }
}

impl Eq for OpenNode {}
