//! Branch and bound over sets of several rules on one level, whose costs are summed.
//!
//! Rules are added one at a time, large weights first. Invariant: each tied pair has an interval
//! that contains every cost difference that the remaining rules can produce. A pair counts as
//! violated only if no value in it has a required sign, so pruning is exact.

use std::cmp::{Ordering, Reverse};
use std::ops::Range;

use itertools::Itertools;

use super::branch_and_bound::{LevelRule, LevelTree, PriorityLevel, SearchNode};
use super::pairs::{ColumnPair, PairSet, contains};
use crate::framework::context::SearchResult;

pub(super) struct RuleSetSearch<'a> {
    depth: usize,
    level: &'a PriorityLevel,
    tied: PairSet,
    tied_pairs: Vec<TiedPair>,
    /// The undecided conditions, each as its penalty and a range of `groups`.
    conditions: Vec<(u64, Range<usize>)>,
    /// Ranges of `tied_pairs`.
    groups: Vec<Range<usize>>,
    /// Each rule that distinguishes a tied pair, and whether it is equivalent to the previous rule.
    rules: Vec<(&'a LevelRule, bool)>,
    min_cost: u64,
}

/// A tied pair.
struct TiedPair {
    index: usize,
    pair: ColumnPair,
    accepts_less: bool,
    accepts_greater: bool,
    accepts_tie: bool,
    /// Whether the pair can still be satisfied after a tie on this level.
    is_viable_if_tied: bool,
}

/// A pair's cost difference so far, and bounds on its final value.
#[derive(Clone, Copy)]
struct DifferenceInterval {
    sum: i64,
    low: i64,
    high: i64,
}

impl<'a> RuleSetSearch<'a> {
    /// Tries each set of two or more rules on a level.
    pub fn search_rule_sets(
        tree: &mut LevelTree<'a, '_>,
        depth: usize,
        tied: &[u64],
        node: SearchNode,
    ) -> SearchResult<()> {
        let rule_sets = RuleSetSearch::new(tree, depth, tied);
        tree.work_counter
            .add_work((rule_sets.tied_pairs.len() * rule_sets.level.rules.len()) as u64)?;
        let build_interval = |tied_pair: &TiedPair| {
            let sum = tied_pair.pair.compute_difference(&rule_sets.level.background);
            let differences = rule_sets
                .rules
                .iter()
                .map(|(rule, _)| tied_pair.pair.compute_difference(&rule.row));
            differences.fold(
                DifferenceInterval { sum, low: sum, high: sum },
                DifferenceInterval::with_available_rule,
            )
        };
        rule_sets.extend_rule_set(
            tree,
            0,
            rule_sets.tied_pairs.iter().map(build_interval).collect(),
            node,
        )
    }

    fn new(tree: &LevelTree<'a, '_>, depth: usize, tied: &[u64]) -> RuleSetSearch<'a> {
        let (pairs, level) = (&tree.levels.pairs, &tree.levels.levels[depth]);
        let (mut tied_pairs, mut groups, mut conditions) = (Vec::new(), Vec::new(), Vec::new());
        for condition in &pairs.conditions {
            let first_group = groups.len();
            for group in condition.iter_groups() {
                let first = tied_pairs.len();
                tied_pairs.extend(group.filter(|pair_index| contains(tied, *pair_index)).map(
                    |index| {
                        let pair = pairs.all[index];
                        let [accepts_less, accepts_tie, accepts_greater] =
                            [Ordering::Less, Ordering::Equal, Ordering::Greater]
                                .map(|sign| pair.relation.is_satisfied_by(sign));
                        let is_viable_if_tied = contains(&level.viable_if_tied, index);
                        TiedPair {
                            index,
                            pair,
                            accepts_less,
                            accepts_greater,
                            accepts_tie,
                            is_viable_if_tied,
                        }
                    },
                ));
                groups.extend((tied_pairs.len() > first).then_some(first..tied_pairs.len()));
            }
            if groups.len() > first_group {
                conditions.push((condition.penalty, first_group..groups.len()));
            }
        }
        let rules = select_useful_rules(level, &tied_pairs, tree.subproblem.excluded.is_empty());
        let min_cost = rules.iter().map(|(rule, _)| rule.cost).min().unwrap_or_default();
        RuleSetSearch {
            depth,
            level,
            tied: tied.to_vec(),
            tied_pairs,
            conditions,
            groups,
            rules,
            min_cost,
        }
    }

    /// Branches on adding each rule from index `first` on, and recurses on the rules after it.
    fn extend_rule_set(
        &self,
        tree: &mut LevelTree<'a, '_>,
        first: usize,
        mut intervals: Vec<DifferenceInterval>,
        node: SearchNode,
    ) -> SearchResult<()> {
        let can_add_two = tree.can_add_cost(node, 2 * self.min_cost);
        let has_exclusive =
            tree.chosen.iter().any(|(depth, rule)| *depth == self.depth && rule.is_exclusive);
        for (index, &(rule, is_duplicate)) in self.rules.iter().enumerate().skip(first) {
            let get_difference =
                |pair_index: usize| self.tied_pairs[pair_index].pair.compute_difference(&rule.row);
            let is_allowed = !(is_duplicate && index > first || has_exclusive && rule.is_exclusive);
            if is_allowed
                && tree.can_add_cost(node, rule.cost)
                && tree.try_add_rule(self.depth, rule)
            {
                let next = node.with_added_cost(rule.cost);
                // Sets of one rule were already tried by the level search.
                if first > 0 {
                    self.complete_level(
                        tree,
                        |pair_index| intervals[pair_index].sum + get_difference(pair_index),
                        next,
                    )?;
                }
                let get_extended_interval = |pair_index: usize| {
                    intervals[pair_index].with_selected_rule(get_difference(pair_index))
                };
                if tree.can_add_cost(next, self.min_cost)
                    && !self.can_prune(
                        tree,
                        get_extended_interval,
                        next.with_added_cost(self.min_cost),
                    )?
                {
                    self.extend_rule_set(
                        tree,
                        index + 1,
                        (0..intervals.len()).map(get_extended_interval).collect(),
                        next,
                    )?;
                }
                tree.chosen.pop();
            }
            // If only one more rule fits, narrowing the intervals takes more time than it saves.
            if can_add_two {
                tree.work_counter.add_work(intervals.len() as u64 / 4)?;
                intervals.iter_mut().enumerate().for_each(|(pair_index, interval)| {
                    *interval = interval.with_rejected_rule(get_difference(pair_index))
                });
                if self.can_prune(
                    tree,
                    |pair_index| intervals[pair_index],
                    node.with_added_cost(self.min_cost),
                )? {
                    break;
                }
            }
        }
        Ok(())
    }

    /// Completes the level with the cost differences that `sum` returns.
    fn complete_level(
        &self,
        tree: &mut LevelTree,
        sum: impl Fn(usize) -> i64,
        node: SearchNode,
    ) -> SearchResult<()> {
        let next_level = tree.levels.levels.get(self.depth + 1);
        let is_last = !self.level.has_background_below
            && next_level.is_none_or(|next_level| !tree.can_add_cost(node, next_level.min_cost));
        let may_hold = |pair_index: usize| {
            let tied_pair = &self.tied_pairs[pair_index];
            match sum(pair_index).cmp(&0) {
                Ordering::Less => tied_pair.accepts_less,
                Ordering::Greater => tied_pair.accepts_greater,
                Ordering::Equal if is_last => tied_pair.accepts_tie,
                Ordering::Equal => tied_pair.is_viable_if_tied,
            }
        };
        if self.exceeds_budget(tree, may_hold, node)? {
            return Ok(());
        }
        tree.work_counter.add_work(self.tied_pairs.len() as u64 / 2)?;
        let differences = self
            .tied_pairs
            .iter()
            .enumerate()
            .map(|(pair_index, tied_pair)| (tied_pair.index, sum(pair_index)));
        let decided = self.level.decide_pairs(&tree.levels.pairs, differences);
        tree.complete_level(self.depth, &mut self.tied.clone(), &decided, node)
    }

    fn can_prune(
        &self,
        tree: &mut LevelTree,
        get_interval: impl Fn(usize) -> DifferenceInterval,
        node: SearchNode,
    ) -> SearchResult<bool> {
        let may_hold = |pair_index: usize| {
            let (tied_pair, DifferenceInterval { low, high, .. }) =
                (&self.tied_pairs[pair_index], get_interval(pair_index));
            (tied_pair.accepts_less & (low < 0))
                | (tied_pair.accepts_greater & (high > 0))
                | (tied_pair.is_viable_if_tied & (low <= 0) & (high >= 0))
        };
        self.exceeds_budget(tree, may_hold, node)
    }

    /// Whether the penalties reach the node's budget if only the pairs that satisfy `may_hold` can
    /// be satisfied.
    fn exceeds_budget(
        &self,
        tree: &mut LevelTree,
        may_hold: impl Fn(usize) -> bool,
        node: SearchNode,
    ) -> SearchResult<bool> {
        let (mut budget, mut work) = (tree.compute_budget(node), 2);
        for (penalty, groups) in &self.conditions {
            let mut groups = self.groups[groups.clone()].iter();
            let is_possible =
                groups.any(|group| group.clone().inspect(|_| work += 1).all(&may_hold));
            budget = budget.saturating_sub(penalty * u64::from(!is_possible));
            if budget == 0 {
                break;
            }
        }
        tree.work_counter.add_work(work / 2)?;
        Ok(budget == 0)
    }
}

/// Returns the rules that distinguish a tied pair, by decreasing total difference. With
/// `detects_duplicates`, marks each rule that is equivalent to the previous, cheaper one, so that
/// sets take the cheapest first. That is invalid if hypotheses are excluded.
fn select_useful_rules<'a>(
    level: &'a PriorityLevel,
    tied_pairs: &[TiedPair],
    detects_duplicates: bool,
) -> Vec<(&'a LevelRule, bool)> {
    let differences = |rule: &'a LevelRule| {
        tied_pairs.iter().map(|tied_pair| tied_pair.pair.compute_difference(&rule.row))
    };
    let compare = |left: &'a LevelRule, right: &'a LevelRule| {
        differences(left).cmp(differences(right)).then(left.is_exclusive.cmp(&right.is_exclusive))
    };
    let sized = level.rules.iter().map(|rule| (differences(rule).map(i64::abs).sum::<i64>(), rule));
    let rules = sized.filter(|(size, _)| *size > 0).sorted_by(|left, right| {
        Reverse(left.0).cmp(&Reverse(right.0)).then_with(|| compare(left.1, right.1))
    });
    let mut previous = None;
    let mark_duplicate = |(_, rule)| {
        let is_duplicate =
            previous.replace(rule).is_some_and(|previous| compare(previous, rule).is_eq());
        (rule, detects_duplicates && is_duplicate)
    };
    rules.map(mark_duplicate).collect()
}

impl DifferenceInterval {
    /// Widens the interval for one more available rule.
    fn with_available_rule(self, difference: i64) -> DifferenceInterval {
        DifferenceInterval {
            low: self.low + difference.min(0),
            high: self.high + difference.max(0),
            ..self
        }
    }

    fn with_rejected_rule(self, difference: i64) -> DifferenceInterval {
        DifferenceInterval {
            low: self.low - difference.min(0),
            high: self.high - difference.max(0),
            ..self
        }
    }

    fn with_selected_rule(self, difference: i64) -> DifferenceInterval {
        let DifferenceInterval { sum, low, high } = self.with_rejected_rule(difference);
        DifferenceInterval { sum: sum + difference, low: low + difference, high: high + difference }
    }
}
