//! Depth-first branch and bound: each branch adds one rule from the repair set of an active nogood.
//!
//! A node is pruned only if its lower bound reaches `limit`, so a completed iteration is exact for
//! the scores below `limit`.

use super::cache::RepairCache;
use super::checker::{CoverageChecker, CoverageCondition};
use super::dual_ascent::{BoundInputs, DualAscent};
use super::implied_failures::ImpliedFailures;
use super::nogoods::NogoodStore;
use super::presolve::SearchRules;
use super::queries::{LabeledQuery, build_labeled_queries};
use crate::Hypothesis;
use crate::framework::bitset::{self, RuleSet};
use crate::framework::context::SearchResult;
use crate::framework::parameters::{
    BOUND_UPDATE_DIVISOR, CHECK_WORK_FACTOR, MAX_RULES_FOR_COVERAGE_CACHE,
    NOISY_CHECK_WORK_DIVISOR, WORK_AVERAGE_WINDOW,
};
use crate::framework::problem::{HARD_WEIGHT, add_weights};
use crate::framework::subproblem::Subproblem;
use crate::framework::work::WorkCounter;

/// Exceeds every result of [`compute_gap_bucket`].
const GAP_BUCKET_COUNT: usize = 80;

pub(super) struct TreeSearch<'a> {
    subproblem: &'a Subproblem<'a>,
    pub rules: SearchRules,
    costs: Vec<u32>,
    queries: Vec<LabeledQuery>,
    /// Indexed by query, with one more entry for the nogoods that exclude hypotheses.
    penalties: Vec<u64>,
    pub has_penalties: bool,
    /// The query indices, most recently failed first.
    check_order: Vec<usize>,
    checker: CoverageChecker<'a>,
    nogoods: NogoodStore,
    dual_ascent: DualAscent,
    implied_failures: ImpliedFailures,
    unavoidable_penalty: u64,
    hypothesis: Vec<u32>,
    /// For each query, the last `visit_count` at which it was known to fail.
    last_failed_visit: Vec<u64>,
    visit_count: u64,
    /// The moving average of the work below a node, bucketed by the gap between its bound and
    /// `limit`.
    work_by_gap: [u64; GAP_BUCKET_COUNT],
    /// The current iteration searches for scores below `limit`, until the work reaches `deadline`.
    limit: u64,
    deadline: u64,
    /// The minimum bound of the branches that the current iteration has pruned.
    min_pruned_bound: u64,
    pub incumbent: Option<Hypothesis>,
}

struct SearchNode {
    /// The rules' costs and the unavoidable penalty.
    base_cost: u64,
    allowed: RuleSet,
    /// The nogoods that apply, among the first `seen_nogood_count`.
    active_nogoods: Vec<u32>,
    seen_nogood_count: u32,
}

impl<'a> TreeSearch<'a> {
    pub fn new(subproblem: &'a Subproblem<'a>, rules: SearchRules) -> TreeSearch<'a> {
        let problem = subproblem.problem;
        let costs: Vec<_> =
            rules.candidates.iter().map(|rule| problem.candidates[*rule].cost).collect();
        let queries = build_labeled_queries(problem);
        let penalties: Vec<_> = queries.iter().map(|it| it.penalty).chain([HARD_WEIGHT]).collect();
        let mut nogoods = NogoodStore::new(costs.len(), penalties.len());
        for excluded in &subproblem.excluded {
            let required = excluded.iter().map(|rule| {
                rules.candidates.iter().position(|it| it == rule).map(|index| index as u32)
            });
            if let Some(required) = required.collect() {
                nogoods.add_nogood(
                    queries.len(),
                    CoverageCondition { required, invalidating: bitset::create_empty(costs.len()) },
                );
            }
        }
        let mut check_order: Vec<_> = (0..queries.len()).collect();
        check_order.sort_by_key(|query| std::cmp::Reverse(penalties[*query]));
        TreeSearch {
            subproblem,
            checker: CoverageChecker::new(problem, &rules.candidates),
            dual_ascent: DualAscent::new(&costs, penalties.len()),
            implied_failures: ImpliedFailures::new(costs.len(), &penalties),
            last_failed_visit: vec![0; penalties.len()],
            has_penalties: penalties.iter().any(|penalty| *penalty < HARD_WEIGHT),
            rules,
            costs,
            queries,
            penalties,
            check_order,
            nogoods,
            unavoidable_penalty: problem.compute_unavoidable_penalty(),
            hypothesis: Vec::new(),
            visit_count: 0,
            work_by_gap: [0; GAP_BUCKET_COUNT],
            limit: 0,
            deadline: 0,
            min_pruned_bound: HARD_WEIGHT,
            incumbent: None,
        }
    }

    /// Loads the nogoods of a previous search from `cache`. Returns whether they are valid for
    /// these rules.
    pub fn restore_from_cache(&mut self, cache: RepairCache) -> bool {
        let cached_nogoods =
            cache.into_nogoods(self.subproblem.problem, &self.rules, &self.queries);
        cached_nogoods.map(|cached_nogoods| self.nogoods = cached_nogoods).is_some()
    }

    /// `viable` are the candidates before merging.
    pub fn into_cache(self, viable: &[usize]) -> RepairCache {
        RepairCache::new(self.subproblem.problem, viable, self.rules, &self.queries, self.nogoods)
    }

    /// Returns the incumbent's score. Only lower scores are searched.
    pub fn upper_bound(&self) -> u64 {
        self.incumbent.as_ref().map_or(self.subproblem.upper_bound, |incumbent| incumbent.score())
    }

    /// Returns a strict upper bound on the score of every solution of this subproblem.
    pub fn compute_score_limit(&self) -> u64 {
        let total_cost = self.costs.iter().map(|cost| u64::from(*cost)).sum::<u64>();
        let total_penalty: u64 =
            self.penalties.iter().filter(|penalty| **penalty < HARD_WEIGHT).sum();
        add_weights(
            self.unavoidable_penalty,
            self.subproblem.max_cost.unwrap_or(total_cost) + total_penalty + 1,
        )
    }

    /// Searches the hypotheses that score less than `limit`, and returns a lower bound on those
    /// that improve on the incumbent. Returns `None` if the work reached `deadline` first.
    pub fn run_iteration(
        &mut self,
        limit: u64,
        deadline: u64,
        work_counter: &mut WorkCounter,
    ) -> SearchResult<Option<u64>> {
        (self.limit, self.deadline, self.min_pruned_bound) = (limit, deadline, HARD_WEIGHT);
        let mut allowed = bitset::create_empty(self.costs.len());
        bitset::insert_from(&mut allowed, 0, self.costs.len());
        work_counter.add_work(u64::from(self.nogoods.len()))?;
        self.visit_node(
            SearchNode {
                base_cost: self.unavoidable_penalty,
                allowed,
                active_nogoods: Vec::new(),
                seen_nogood_count: 0,
            },
            work_counter,
        )?;
        Ok((work_counter.work() < deadline).then_some(self.min_pruned_bound))
    }

    fn visit_node(
        &mut self,
        mut node: SearchNode,
        work_counter: &mut WorkCounter,
    ) -> SearchResult<()> {
        work_counter.node_count += 1;
        if let Some(max_cost) = self.subproblem.max_cost {
            let remaining_cost = max_cost - (node.base_cost - self.unavoidable_penalty);
            bitset::remove_from(
                &mut node.allowed,
                self.costs.partition_point(|cost| u64::from(*cost) <= remaining_cost),
            );
        }
        let checkpoint = self.implied_failures.get_checkpoint();
        self.expand_node(node, work_counter)?;
        self.implied_failures.restore_checkpoint(checkpoint);
        Ok(())
    }

    fn expand_node(
        &mut self,
        mut node: SearchNode,
        work_counter: &mut WorkCounter,
    ) -> SearchResult<()> {
        let Some(gap) = self.bound_node(&mut node, work_counter)? else { return Ok(()) };
        let mut scanned_count = 0;
        for nogood in self.nogoods.iter_nearly_active(&self.hypothesis) {
            scanned_count += 1;
            record_implied_failure(
                &mut self.implied_failures,
                &self.nogoods,
                nogood,
                &self.hypothesis,
                &node.allowed,
            );
        }
        work_counter.add_work(scanned_count)?;
        let initial_nogood_count = self.nogoods.len();
        let gap_bucket = compute_gap_bucket(gap);
        let extra_work = match self.hypothesis.len() {
            0 | 1 => HARD_WEIGHT,
            // With penalties, reaching the limit already takes many checks.
            _ if self.has_penalties => self.work_by_gap[gap_bucket] / NOISY_CHECK_WORK_DIVISOR,
            _ => CHECK_WORK_FACTOR * self.work_by_gap[gap_bucket],
        };
        self.check_queries(&node, work_counter.work() + extra_work, work_counter)?;
        let previous_work = work_counter.work();
        'node: while self.bound_node(&mut node, work_counter)?.is_some() {
            let inputs = BoundInputs {
                nogoods: &self.nogoods,
                costs: &self.costs,
                penalties: &self.penalties,
                implied_failures: &self.implied_failures,
            };
            let rules = self.dual_ascent.select_branching_rules(inputs, &node.allowed);
            // With many rules, recomputing the bound after every child costs more than it saves.
            for &rule in rules.iter().take(1 + rules.len() / BOUND_UPDATE_DIVISOR) {
                if !bitset::contains(&node.allowed, rule) {
                    continue;
                }
                bitset::remove(&mut node.allowed, rule);

                self.visit_child(&mut node, rule, work_counter)?;
                self.rules
                    .symmetry
                    .compute_orbit(rule, &self.hypothesis)
                    .iter()
                    .for_each(|image| bitset::remove(&mut node.allowed, *image));
                if work_counter.work() >= self.deadline {
                    break 'node;
                }
            }
        }
        self.work_by_gap[gap_bucket] = ((WORK_AVERAGE_WINDOW - 1) * self.work_by_gap[gap_bucket]
            + work_counter.work()
            - previous_work)
            / WORK_AVERAGE_WINDOW;
        self.nogoods.truncate_if_full(initial_nogood_count);
        Ok(())
    }

    fn visit_child(
        &mut self,
        parent: &mut SearchNode,
        rule: u32,
        work_counter: &mut WorkCounter,
    ) -> SearchResult<()> {
        self.sync_nogoods(parent);
        self.hypothesis.push(rule);
        let unrepaired = parent
            .active_nogoods
            .iter()
            .filter(|nogood| !bitset::contains(self.nogoods.get_repair_set(**nogood), rule));
        let mut active_nogoods: Vec<_> = unrepaired.copied().collect();
        let scanned_count = self.nogoods.collect_activated(&self.hypothesis, &mut active_nogoods);
        work_counter.add_work(10 + (parent.active_nogoods.len() / 2 + scanned_count / 4) as u64)?;
        let base_cost = parent.base_cost + u64::from(self.costs[rule as usize]);
        let mut allowed = parent.allowed.clone();
        if let Some(conflicts) = self.rules.subsumption_conflicts.get(rule as usize) {
            allowed.iter_mut().zip(conflicts).for_each(|(word, conflicts)| *word &= !conflicts);
        }
        self.visit_node(
            SearchNode { base_cost, allowed, active_nogoods, ..*parent },
            work_counter,
        )?;
        self.hypothesis.pop();
        Ok(())
    }

    fn sync_nogoods(&mut self, node: &mut SearchNode) {
        for nogood in node.seen_nogood_count..self.nogoods.len() {
            if self.nogoods.is_active(nogood, &self.hypothesis) {
                node.active_nogoods.push(nogood);
            } else {
                record_implied_failure(
                    &mut self.implied_failures,
                    &self.nogoods,
                    nogood,
                    &self.hypothesis,
                    &node.allowed,
                );
            }
        }
        node.seen_nogood_count = self.nogoods.len();
    }

    /// Removes from `node.allowed` the rules that cannot give a score below `limit`. Returns the
    /// gap between the node's bound and `limit`, or `None` if the gap is 0.
    fn bound_node(
        &mut self,
        node: &mut SearchNode,
        work_counter: &mut WorkCounter,
    ) -> SearchResult<Option<u64>> {
        self.sync_nogoods(node);
        let remaining_cost = self.limit.saturating_sub(node.base_cost);
        let eligible_count = self.costs.partition_point(|cost| u64::from(*cost) < remaining_cost);
        if let Some(cost) = self.costs.get(eligible_count)
            && bitset::has_any_from(&node.allowed, eligible_count)
        {
            self.min_pruned_bound = self.min_pruned_bound.min(node.base_cost + u64::from(*cost));
            bitset::remove_from(&mut node.allowed, eligible_count);
        }
        let inputs = BoundInputs {
            nogoods: &self.nogoods,
            costs: &self.costs,
            penalties: &self.penalties,
            implied_failures: &self.implied_failures,
        };
        loop {
            let bound = add_weights(
                node.base_cost,
                self.dual_ascent.compute_bound(
                    inputs,
                    &node.active_nogoods,
                    &node.allowed,
                    remaining_cost,
                ),
            );
            let gap = self.limit.saturating_sub(bound);
            let min_excess = if gap == 0 {
                Some(0)
            } else {
                self.dual_ascent.fix_by_reduced_cost(inputs, &mut node.allowed, gap)
            };
            self.min_pruned_bound = self
                .min_pruned_bound
                .min(min_excess.map_or(HARD_WEIGHT, |min_excess| add_weights(bound, min_excess)));
            work_counter.add_work(std::mem::take(&mut self.dual_ascent.work))?;
            // Reduced-cost fixing shrinks the repair sets, which can raise the bound.
            if gap == 0 || min_excess.is_none() {
                return Ok((gap > 0).then_some(gap));
            }
        }
    }

    /// Checks queries until the score reaches `limit` or the hypothesis becomes the incumbent.
    /// Continues until the work reaches `extra_deadline`, to find smaller repair sets.
    fn check_queries(
        &mut self,
        node: &SearchNode,
        mut extra_deadline: u64,
        work_counter: &mut WorkCounter,
    ) -> SearchResult<()> {
        self.visit_count += 1;
        let mut score = node.base_cost;
        for query in node.active_nogoods.iter().map(|nogood| self.nogoods.get_query_index(*nogood))
        {
            if std::mem::replace(&mut self.last_failed_visit[query], self.visit_count)
                != self.visit_count
            {
                score = add_weights(score, self.penalties[query]);
            }
        }
        for index in 0..self.check_order.len() {
            let query = self.check_order[index];
            if score >= self.limit && work_counter.work() >= extra_deadline {
                break;
            }
            if self.last_failed_visit[query] == self.visit_count {
                continue;
            }

            let nogood_count = self.nogoods.len();
            if self.check_query_fails(query, work_counter)? {
                if !bitset::has_common(self.nogoods.get_repair_set(nogood_count), &node.allowed)
                    && self.penalties[query] == HARD_WEIGHT
                {
                    extra_deadline = 0;
                }
                score = add_weights(score, self.penalties[query]);
                self.check_order[..=index].rotate_right(1);
            }
        }
        if score < self.limit {
            let hypothesis = self.checker.evaluate_hypothesis(&self.hypothesis, work_counter)?;
            self.subproblem.search.update_incumbent(&hypothesis);
            self.incumbent = Some(hypothesis);
            self.limit = if score > self.subproblem.lower_bound { score } else { 0 };
        }
        Ok(())
    }

    fn check_query_fails(
        &mut self,
        query: usize,
        work_counter: &mut WorkCounter,
    ) -> SearchResult<bool> {
        work_counter.add_work(5)?;
        if self.nogoods.is_covered(query, &self.hypothesis) {
            return Ok(false);
        }
        let LabeledQuery { query_index, expects_answer_set, .. } = self.queries[query];
        let has_extension =
            self.checker.has_extension(query_index, &self.hypothesis, work_counter)?;
        let has_failed = has_extension != expects_answer_set;
        if !has_failed && self.costs.len() > MAX_RULES_FOR_COVERAGE_CACHE {
            return Ok(false);
        }
        self.checker.budget.cost_cutoff =
            self.upper_bound().saturating_sub(self.unavoidable_penalty);
        let conditions = if has_extension {
            vec![self.checker.analyze_answer_set(query_index, &self.hypothesis, work_counter)?]
        } else {
            self.checker.analyze_refutation(query_index, &self.hypothesis, work_counter)?
        };
        for condition in conditions {
            if has_failed {
                work_counter.nogood_count += 1;
                self.nogoods.add_nogood(query, condition)
            } else {
                self.nogoods.add_coverage_condition(query, condition)
            }
        }
        Ok(has_failed)
    }
}

/// Records an implied failure if adding one more rule would activate `nogood` and no allowed rule
/// repairs it.
#[inline]
fn record_implied_failure(
    implied_failures: &mut ImpliedFailures,
    nogoods: &NogoodStore,
    nogood: u32,
    hypothesis: &[u32],
    allowed: &[u64],
) {
    let (query, repairs) = (nogoods.get_query_index(nogood), nogoods.get_repair_set(nogood));
    if !bitset::has_common(repairs, allowed)
        && let Some(rule) = nogoods.find_only_missing_rule(nogood, hypothesis)
        && !implied_failures.contains(rule, query)
        && !hypothesis.iter().any(|chosen| bitset::contains(repairs, *chosen))
    {
        implied_failures.insert(rule, query);
    }
}

/// Gives a bucket to each `gap` below 16, and then to each power of two.
fn compute_gap_bucket(gap: u64) -> usize {
    if gap < 16 { gap as usize } else { 12 + gap.ilog2() as usize }
}
