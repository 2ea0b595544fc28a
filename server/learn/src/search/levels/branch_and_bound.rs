//! Iterative-deepening branch and bound from the highest level down, with an increasing limit on
//! the total rule cost. It is exact because it ends only after an iteration in which the limit cut
//! off no node below the upper bound.

use std::cmp::Ordering;

use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::LevelSearch;
use super::cost_table::CostTable;
use super::multi_rule_levels::RuleSetSearch;
use super::pairs::{ColumnPair, DecidedPairs, OrderingPairs, PairSet, contains, insert};
use crate::Hypothesis;
use crate::framework::context::SearchResult;
use crate::framework::problem::HARD_WEIGHT;
use crate::framework::subproblem::Subproblem;
use crate::framework::work::WorkCounter;

/// The maximum number of words of tied pairs in each transposition table.
const MAX_CACHED_WORDS: usize = 1 << 23;

pub(super) struct PriorityLevel {
    /// The background's cost on this level in each column.
    pub background: Vec<i64>,
    pub rules: Vec<LevelRule>,
    pub allows_multiple_rules: bool,
    /// The pairs that the level decides without a rule.
    decided_without_rule: DecidedPairs,
    /// The pairs that it decides with one rule, with the rule's index in `rules`. Cheapest first.
    decided_by_rule: Vec<(usize, DecidedPairs)>,
    /// The pairs that can still be satisfied after a tie here, by a final tie or by a lower level.
    pub viable_if_tied: PairSet,
    /// The pairs that a tie here satisfies, because no lower level can violate them.
    satisfied_if_tied: PairSet,
    /// The minimum cost of a rule on this level or below.
    pub min_cost: u64,
    /// Whether the background has a nonzero cost on a lower level.
    pub has_background_below: bool,
}

pub(super) struct LevelRule {
    pub candidate: usize,
    pub cost: u64,
    pub is_exclusive: bool,
    /// The rule's cost in each column.
    pub row: Vec<i32>,
}

impl ColumnPair {
    pub(super) fn compute_difference<T: Copy + Into<i64>>(&self, row: &[T]) -> i64 {
        row[self.left as usize].into() - row[self.right as usize].into()
    }
}

impl PriorityLevel {
    pub fn build_levels(
        subproblem: &Subproblem,
        table: &CostTable,
        pairs: &OrderingPairs,
    ) -> SearchResult<Vec<PriorityLevel>> {
        let mut viable_if_tied =
            pairs.select_pairs(|_, pair| pair.relation.is_satisfied_by(Ordering::Equal));
        let mut satisfied_if_tied = viable_if_tied.clone();
        let (mut min_cost, mut has_background_below) = (HARD_WEIGHT, false);
        let mut levels = Vec::new();
        // A task whose costs are all 0 still needs a level, on which its ties are decided.
        for priority in table.list_used_levels().pad_using(1, |_| 0) {
            let rules = collect_level_rules(subproblem, table, pairs, priority);
            min_cost = rules.first().map_or(min_cost, |rule| rule.cost.min(min_cost));
            let mut level = PriorityLevel {
                background: table.build_background_row(priority),
                allows_multiple_rules: rules.len() > 1
                    && rules.iter().any(|rule| !rule.is_exclusive),
                rules,
                decided_without_rule: DecidedPairs { satisfied: Vec::new(), violated: Vec::new() },
                decided_by_rule: Vec::new(),
                viable_if_tied: viable_if_tied.clone(),
                satisfied_if_tied: satisfied_if_tied.clone(),
                min_cost,
                has_background_below,
            };
            level.precompute_decisions(subproblem, pairs)?;
            let may_decide = |pair: &ColumnPair, is_satisfied: bool| {
                let rule_differences =
                    level.rules.iter().map(|rule| pair.compute_difference(&rule.row));
                let mut differences =
                    rule_differences.chain([pair.compute_difference(&level.background)]);
                differences
                    .any(|it| it != 0 && pair.relation.is_satisfied_by(it.cmp(&0)) == is_satisfied)
            };
            viable_if_tied = pairs.select_pairs(|index, pair| {
                contains(&viable_if_tied, index) || may_decide(pair, true)
            });
            satisfied_if_tied = pairs.select_pairs(|index, pair| {
                contains(&satisfied_if_tied, index) && !may_decide(pair, false)
            });
            has_background_below |= level.background.iter().any(|cost| *cost != 0);
            levels.insert(0, level);
        }
        Ok(levels)
    }

    /// Returns the pairs that the level decides, given the cost difference of each pair in
    /// `differences`.
    pub fn decide_pairs(
        &self,
        pairs: &OrderingPairs,
        differences: impl Iterator<Item = (usize, i64)>,
    ) -> DecidedPairs {
        let [mut satisfied, mut violated] = [(); 2].map(|()| vec![0; self.satisfied_if_tied.len()]);
        for (pair, difference) in differences {
            match difference {
                0 if contains(&self.satisfied_if_tied, pair) => insert(&mut satisfied, pair),
                0 if contains(&self.viable_if_tied, pair) => {}
                _ if pairs.all[pair].relation.is_satisfied_by(difference.cmp(&0)) => {
                    insert(&mut satisfied, pair)
                }
                _ => insert(&mut violated, pair),
            }
        }
        DecidedPairs { satisfied, violated }
    }

    fn precompute_decisions(
        &mut self,
        subproblem: &Subproblem,
        pairs: &OrderingPairs,
    ) -> SearchResult<()> {
        let background =
            pairs.all.iter().map(|pair| pair.compute_difference(&self.background)).collect_vec();
        let decided_by_rule = self.rules.par_iter().map(|rule| {
            subproblem.search.check_cancelled()?;
            let rule_differences = pairs.all.iter().map(|pair| pair.compute_difference(&rule.row));
            let differences = rule_differences
                .zip(&background)
                .map(|(rule_difference, background)| background + rule_difference);
            Ok(self.decide_pairs(pairs, differences.enumerate()))
        });
        let decided_by_rule: Vec<_> = decided_by_rule.collect::<SearchResult<_>>()?;
        let mut seen = FxHashSet::default();
        let is_needed =
            decided_by_rule.iter().map(|it| seen.insert(it) || !subproblem.excluded.is_empty());
        let mut is_needed = is_needed.collect_vec().into_iter();
        self.decided_by_rule = decided_by_rule
            .into_iter()
            .enumerate()
            .filter(|_| is_needed.next() == Some(true))
            .collect();
        self.decided_without_rule = self.decide_pairs(pairs, background.into_iter().enumerate());
        Ok(())
    }
}

/// Returns the candidates of `level` that distinguish some pair, cheapest first.
fn collect_level_rules(
    subproblem: &Subproblem,
    table: &CostTable,
    pairs: &OrderingPairs,
    level: i32,
) -> Vec<LevelRule> {
    let candidates = subproblem.problem.candidates.par_iter().zip(&table.levels).enumerate();
    let rules =
        candidates.filter(|(_, (_, it))| **it == Some(level)).map(|(index, (it, _))| LevelRule {
            candidate: index,
            cost: it.cost.into(),
            is_exclusive: it.exclusive_level.is_some(),
            row: table.build_row(index),
        });
    let mut rules: Vec<_> = rules
        .filter(|rule| pairs.all.iter().any(|it| it.compute_difference(&rule.row) != 0))
        .collect();
    rules.sort_by_key(|rule| rule.cost);
    rules
}

/// `cost` is the total cost of the chosen rules, and `score` adds the penalties that are certain.
#[derive(Clone, Copy)]
pub(super) struct SearchNode {
    pub cost: u64,
    pub score: u64,
}

impl SearchNode {
    pub fn with_added_cost(self, cost: u64) -> SearchNode {
        SearchNode { cost: self.cost + cost, score: self.score + cost }
    }
}

pub(super) struct LevelTree<'a, 'b> {
    pub levels: &'a LevelSearch,
    pub subproblem: &'a Subproblem<'a>,
    pub work_counter: &'a mut WorkCounter<'b>,
    /// The chosen rules, each with the depth of its level.
    pub chosen: Vec<(usize, &'a LevelRule)>,
    incumbent: Option<Hypothesis>,
    upper_bound: u64,
    cost_limit: u64,
    /// The minimum cost and the minimum score of the nodes that `cost_limit` cut off.
    frontier: Option<SearchNode>,
    /// A transposition table for each level: the best node that reached it with each set of tied
    /// pairs.
    visited: Vec<FxHashMap<PairSet, SearchNode>>,
}

pub(super) fn run_search(
    levels: &LevelSearch,
    subproblem: &Subproblem,
    work_counter: &mut WorkCounter,
) -> SearchResult<Option<Hypothesis>> {
    let root =
        SearchNode { cost: 0, score: levels.pairs.compute_unavoidable_penalty(subproblem.problem) };
    let all_pairs = levels.pairs.select_pairs(|_, _| true);
    let mut tree = LevelTree {
        levels,
        subproblem,
        work_counter,
        chosen: Vec::new(),
        incumbent: None,
        upper_bound: subproblem.upper_bound,
        cost_limit: 0,
        frontier: None,
        visited: Vec::new(),
    };
    let (mut step, mut previous_work) = (1u64, 0);
    while root.score < tree.upper_bound && !subproblem.excluded.iter().any(Vec::is_empty) {
        let work_before = tree.work_counter.work();
        tree.visited = vec![FxHashMap::default(); levels.levels.len()];
        tree.search_level(0, &all_pairs, root)?;
        let Some(frontier) = tree.frontier.take().filter(|it| it.score < tree.upper_bound) else {
            break;
        };
        subproblem.raise_lower_bound(frontier.score);
        // Each iteration repeats the previous one, so the limit increases faster while that
        // repetition is most of the work.
        let work = tree.work_counter.work() - work_before;
        // With an incumbent, overshooting the limit is cheap.
        let growth = if tree.incumbent.is_some() { 10 } else { 3 };
        step = if work < growth * previous_work { 2 * step } else { step.div_ceil(2) };
        (tree.cost_limit, previous_work) = (frontier.cost.max(tree.cost_limit + step), work);
    }
    Ok(tree.incumbent)
}

impl<'a> LevelTree<'a, '_> {
    /// Tries each assignment of rules to the levels from `depth` on.
    fn search_level(&mut self, depth: usize, tied: &[u64], node: SearchNode) -> SearchResult<()> {
        self.work_counter.node_count += 1;
        let level = &self.levels.levels[depth];
        let mut tied_copy = tied.to_vec();
        self.complete_level(depth, &mut tied_copy, &level.decided_without_rule, node)?;
        for (index, decided) in &level.decided_by_rule {
            let rule = &level.rules[*index];
            if !self.can_add_cost(node, rule.cost) {
                break;
            }
            if self.try_add_rule(depth, rule) {
                tied_copy.copy_from_slice(tied);
                self.complete_level(
                    depth,
                    &mut tied_copy,
                    decided,
                    node.with_added_cost(rule.cost),
                )?;
                self.chosen.pop();
            }
        }
        if level.allows_multiple_rules
            && self.can_add_cost(node, level.rules[0].cost + level.rules[1].cost)
        {
            RuleSetSearch::search_rule_sets(self, depth, tied, node)?;
        }
        Ok(())
    }

    /// Applies the decisions of the level at `depth`, and continues with the next level.
    pub fn complete_level(
        &mut self,
        depth: usize,
        tied: &mut [u64],
        decided: &DecidedPairs,
        node: SearchNode,
    ) -> SearchResult<()> {
        self.work_counter.add_work(1 + tied.len() as u64 / 2)?;
        let Some(penalty) =
            self.levels.pairs.apply_decisions(tied, decided, self.compute_budget(node))
        else {
            return Ok(());
        };
        let node = SearchNode { score: node.score + penalty, ..node };
        if tied.iter().all(|word| *word == 0) {
            self.update_incumbent(node);
        } else if self.mark_visited(depth + 1, tied, node) {
            self.search_level(depth + 1, tied, node)?;
        }
        Ok(())
    }

    /// Returns the additional penalty at which `node` is pruned.
    pub fn compute_budget(&self, node: SearchNode) -> u64 {
        self.upper_bound.saturating_sub(node.score)
    }

    /// Whether this iteration may add rules of total `cost` to `node`. Updates `frontier` if only
    /// `cost_limit` prevents it.
    pub fn can_add_cost(&mut self, node: SearchNode, cost: u64) -> bool {
        let next = node.with_added_cost(cost);
        if next.score >= self.upper_bound
            || self.subproblem.max_cost.is_some_and(|max| next.cost > max)
        {
            return false;
        }
        if next.cost > self.cost_limit {
            let frontier = self.frontier.get_or_insert(next);
            *frontier = SearchNode {
                cost: frontier.cost.min(next.cost),
                score: frontier.score.min(next.score),
            };
        }
        next.cost <= self.cost_limit
    }

    /// Adds `rule` and returns true, unless that completes an excluded hypothesis.
    pub fn try_add_rule(&mut self, depth: usize, rule: &'a LevelRule) -> bool {
        self.chosen.push((depth, rule));
        let is_chosen =
            |index: &usize| self.chosen.iter().any(|(_, rule)| rule.candidate == *index);
        let is_excluded = self.subproblem.excluded.iter().any(|rules| rules.iter().all(is_chosen));
        if is_excluded {
            self.chosen.pop();
        }
        !is_excluded
    }

    fn mark_visited(&mut self, depth: usize, tied: &[u64], node: SearchNode) -> bool {
        // Which extensions are excluded depends on the rules already chosen, so nodes cannot be
        // merged.
        if !self.subproblem.excluded.is_empty() {
            return true;
        }
        let visited = &mut self.visited[depth];
        if visited.get(tied).is_some_and(|it| it.cost <= node.cost && it.score <= node.score) {
            return false;
        }
        if visited.len() * (tied.len() + 8) > MAX_CACHED_WORDS {
            visited.clear();
        }
        visited.insert(tied.to_vec(), node);
        true
    }

    fn update_incumbent(&mut self, node: SearchNode) {
        let uncovered = self.levels.pairs.list_uncovered_examples(|pair| {
            let differences = self.levels.levels.iter().enumerate().map(|(depth, level)| {
                let rules = self.chosen.iter().filter(|(rule_depth, _)| *rule_depth == depth);
                let rule_difference =
                    rules.map(|(_, rule)| pair.compute_difference(&rule.row)).sum::<i64>();
                pair.compute_difference(&level.background) + rule_difference
            });
            differences.fold(Ordering::Equal, |above, difference| above.then(difference.cmp(&0)))
        });
        let chosen = self.chosen.iter().map(|(_, rule)| rule.candidate).collect_vec();
        let hypothesis = self.subproblem.problem.build_hypothesis(&chosen, uncovered);
        debug_assert_eq!(hypothesis.score(), node.score);
        self.subproblem.search.update_incumbent(&hypothesis);
        (self.upper_bound, self.incumbent) = (node.score, Some(hypothesis));
    }
}
