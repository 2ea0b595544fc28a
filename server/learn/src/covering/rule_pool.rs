//! The pool of non-dominated rules, each with the target atoms that it derives.

use std::cmp::Reverse;

use fixedbitset::FixedBitSet;
use rayon::prelude::*;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::objective::{CoverObjective, PenaltyAccumulator};
use crate::framework::bitset::{Word, iter_set_bits};

/// A rule's contribution to the score, then its length as a tie-breaker, ordered lexicographically.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct RuleCost {
    pub cost: u64,
    pub length: u32,
}

impl RuleCost {
    /// Returns the maximum penalty that a rule of cost `other` can add without exceeding `self`;
    /// `None` if it exceeds it already.
    pub fn compute_margin(self, other: RuleCost) -> Option<u64> {
        self.cost.checked_sub(other.cost + u64::from(other.length > self.length))
    }

    fn add_cost(self, other: RuleCost) -> RuleCost {
        RuleCost { cost: self.cost + other.cost, length: self.length + other.length }
    }
}

pub struct PoolEntry<R> {
    pub rule: R,
    pub rule_cost: RuleCost,
    /// The target atoms that the rule derives.
    pub coverage: FixedBitSet,
}

pub struct RulePool<'a, R> {
    pub objective: &'a CoverObjective,
    pub entries: Vec<PoolEntry<R>>,
    /// The score of the best known hypothesis of these entries.
    pub upper_bound: Option<u64>,
    /// For each positive target, the entries that derive it.
    deriving_entries: Vec<Vec<u32>>,
    /// For each positive target, the consistent entry (one that derives no negative target) that
    /// derives it at the lowest cost per target.
    best_ratio_rules: Vec<Option<(f64, u32)>>,
    has_consistent_rules: bool,
}

impl<'a, R: Send + Sync> RulePool<'a, R> {
    pub fn new(objective: &'a CoverObjective) -> Self {
        let target_count = objective.target_count();
        RulePool {
            objective,
            entries: Vec::new(),
            upper_bound: None,
            deriving_entries: vec![Vec::new(); target_count],
            has_consistent_rules: false,
            best_ratio_rules: vec![None; target_count],
        }
    }

    /// Adds the `entries` that no other entry dominates.
    pub fn add_undominated(
        &mut self,
        mut entries: Vec<PoolEntry<R>>,
        should_stop: impl Fn() -> bool,
    ) {
        /// Entries are checked in parallel against those of earlier batches.
        const MAX_BATCH_SIZE: usize = 512;
        let objective = self.objective;
        entries.sort_by_key(|entry| entry.rule_cost);
        let mut seen = FxHashSet::default();
        let is_first: Vec<bool> =
            entries.iter().map(|entry| seen.insert(entry.coverage.as_slice())).collect();
        let mut is_first = is_first.into_iter();
        entries.retain(|_| is_first.next() == Some(true));
        entries.sort_by_cached_key(|entry| {
            let count_common = |targets| entry.coverage.intersection_count(targets);
            (
                entry.rule_cost,
                Reverse(count_common(&objective.positive)),
                count_common(&objective.negative),
            )
        });
        let mut entries = entries.into_iter();
        let mut batch_size = 1;
        while entries.len() > 0 && !should_stop() {
            let batch: Vec<PoolEntry<R>> = entries.by_ref().take(batch_size).collect();
            let kept = batch.into_par_iter().with_min_len(64).map_init(
                || objective.create_accumulator(),
                |penalties, entry| {
                    (!self.is_dominated(entry.rule_cost, &entry.coverage, penalties))
                        .then_some(entry)
                },
            );
            let kept: Vec<PoolEntry<R>> = kept.flatten().collect();
            kept.into_iter().for_each(|entry| self.push(entry));
            batch_size = MAX_BATCH_SIZE.min(batch_size + 1 + batch_size / 4);
        }
    }

    fn push(&mut self, entry: PoolEntry<R>) {
        let entry_index = self.entries.len() as u32;
        let is_consistent = entry.coverage.is_disjoint(&self.objective.negative);
        let unit_cost = (entry.rule_cost.cost as f64 + 0.01) / entry.coverage.count_ones(..) as f64;
        for (index, word) in self.iter_positive_words(&entry.coverage) {
            for target in iter_set_bits(index, word) {
                self.deriving_entries[target].push(entry_index);
                if is_consistent
                    && self.best_ratio_rules[target].is_none_or(|(best, _)| unit_cost < best)
                {
                    self.best_ratio_rules[target] = Some((unit_cost, entry_index));
                }
            }
        }
        self.has_consistent_rules |= is_consistent;
        self.entries.push(entry);
    }

    /// Whether an entry derives every positive target in `coverage`, and is cheaper by at least the
    /// penalty of the negative targets that only it derives; or whether this rule alone would score
    /// more than `upper_bound`.
    pub fn is_dominated(
        &self,
        rule_cost: RuleCost,
        coverage: &FixedBitSet,
        penalties: &mut PenaltyAccumulator,
    ) -> bool {
        let negative = coverage.intersection(&self.objective.negative);
        if self.upper_bound.is_some_and(|best| {
            penalties.must_exceed_limit(negative, best.saturating_sub(rule_cost.cost))
        }) {
            return true;
        }
        let positive: Vec<(usize, Word)> = self.iter_positive_words(coverage).collect();
        let targets = positive.iter().flat_map(|&(index, word)| iter_set_bits(index, word));
        let Some(dominators) =
            targets.map(|target| &self.deriving_entries[target]).min_by_key(|it| it.len())
        else {
            return true;
        };
        dominators.iter().map(|&other| &self.entries[other as usize]).any(|other| {
            let other_coverage = other.coverage.as_slice();
            let Some(margin) = rule_cost.compute_margin(other.rule_cost) else { return false };
            let extra = other_coverage
                .iter()
                .zip(coverage.as_slice())
                .zip(self.objective.negative.as_slice())
                .enumerate();
            let extra = extra.flat_map(|(index, ((other_word, coverage_word), negative))| {
                iter_set_bits(index, other_word & !coverage_word & negative)
            });
            positive.iter().all(|&(index, word)| word & !other_coverage[index] == 0)
                && !penalties.may_exceed_limit(extra, margin)
        })
    }

    /// Whether every rule that costs at least `rule_cost` and derives a subset of `positive` is
    /// redundant, because consistent entries and penalties account for those targets at no greater
    /// cost. `positive_unordered` has the same targets, in an order that does not affect the
    /// result.
    pub fn is_replaceable(
        &self,
        rule_cost: RuleCost,
        positive: impl Iterator<Item = (usize, Word)>,
        positive_unordered: impl Iterator<Item = (usize, Word)>,
        penalties: &mut PenaltyAccumulator,
    ) -> bool {
        self.is_replaceable_with(false, rule_cost, positive_unordered, penalties)
            || (self.has_consistent_rules
                && self.is_replaceable_with(true, rule_cost, positive, penalties))
    }

    fn is_replaceable_with(
        &self,
        uses_rules: bool,
        rule_cost: RuleCost,
        positive: impl Iterator<Item = (usize, Word)>,
        penalties: &mut PenaltyAccumulator,
    ) -> bool {
        let mut used: SmallVec<[&[Word]; 4]> = SmallVec::new();
        let (mut total_cost, mut penalty) = (RuleCost::default(), 0);
        penalties.reset_total();
        for (index, word) in positive {
            let mut remaining =
                used.iter().fold(word, |remaining, coverage| remaining & !coverage[index]);
            while let Some(target) = iter_set_bits(index, remaining).next() {
                let best_ratio_rule = self.best_ratio_rules[target]
                    .filter(|_| uses_rules)
                    .map(|(_, it)| &self.entries[it as usize]);
                let is_within_cost = |total_cost: RuleCost, penalty: u64| {
                    rule_cost.compute_margin(total_cost).is_some_and(|it| penalty <= it)
                };
                if let Some(entry) = best_ratio_rule
                    .filter(|entry| is_within_cost(total_cost.add_cost(entry.rule_cost), penalty))
                {
                    total_cost = total_cost.add_cost(entry.rule_cost);
                    used.push(entry.coverage.as_slice());
                    remaining &= !entry.coverage.as_slice()[index];
                    continue;
                }
                penalty = penalties.add_missed_target(target);
                if !is_within_cost(total_cost, penalty) {
                    return false;
                }
                remaining &= remaining - 1;
            }
        }
        true
    }

    fn iter_positive_words<'e>(
        &self,
        coverage: &'e FixedBitSet,
    ) -> impl Iterator<Item = (usize, Word)> + use<'a, 'e, R> {
        let words = coverage.as_slice().iter().zip(self.objective.positive.as_slice());
        words
            .map(|(coverage_word, positive)| coverage_word & positive)
            .enumerate()
            .filter(|(_, word)| *word != 0)
    }
}
