//! Dual ascent: a lower bound on the cost of resolving the active nogoods of a hypothesis, with
//! reduced-cost fixing and branching order.
//!
//! Each active nogood incurs its penalty or requires a rule from its repair set. Dual values are
//! raised greedily, smallest repair set first. Invariant: the dual values of the sets that contain
//! a rule sum to at most its cost, so by weak duality their total is a lower bound.

use super::implied_failures::ImpliedFailures;
use super::nogoods::NogoodStore;
use crate::framework::bitset::{self, RuleSet};
use crate::framework::problem::{HARD_WEIGHT, add_weights};

pub(super) struct DualAscent {
    /// For each rule, its cost minus the dual values of the repair sets that contain it.
    reduced_costs: Vec<u32>,
    /// The rules whose reduced cost was changed. `saturated` has those for which it is 0.
    touched: RuleSet,
    saturated: RuleSet,
    /// For each query, the part of its penalty that the bound includes.
    dual_values: Vec<u64>,
    /// The queries that contribute to the bound.
    counted: RuleSet,
    /// The active nogoods, sorted by the size of their repair sets.
    by_size: Vec<(u32, u32)>,
    branching_scores: Vec<f32>,
    pub work: u64,
}

/// The inputs of the bound.
#[derive(Clone, Copy)]
pub(super) struct BoundInputs<'a> {
    pub nogoods: &'a NogoodStore,
    pub costs: &'a [u32],
    pub penalties: &'a [u64],
    pub implied_failures: &'a ImpliedFailures,
}

impl DualAscent {
    pub fn new(costs: &[u32], query_count: usize) -> DualAscent {
        DualAscent {
            reduced_costs: costs.to_vec(),
            touched: bitset::create_empty(costs.len()),
            saturated: bitset::create_empty(costs.len()),
            dual_values: vec![0; query_count],
            counted: bitset::create_empty(query_count),
            by_size: Vec::new(),
            branching_scores: vec![0.0; costs.len()],
            work: 0,
        }
    }

    /// Returns the bound. Stops early once it reaches `cutoff`.
    pub fn compute_bound(
        &mut self,
        inputs: BoundInputs,
        active: &[u32],
        allowed: &[u64],
        cutoff: u64,
    ) -> u64 {
        let BoundInputs { nogoods, costs, penalties, .. } = inputs;
        bitset::for_each_common(&self.touched, &self.touched, |rule| {
            self.reduced_costs[rule as usize] = costs[rule as usize]
        });
        self.touched.fill(0);
        self.saturated.fill(0);
        self.counted.fill(0);
        self.by_size.clear();
        self.work += 5 + (active.len() * (2 + allowed.len() / 4)) as u64;
        active.iter().for_each(|nogood| self.dual_values[nogoods.get_query_index(*nogood)] = 0);

        let mut bound = 0;
        for &nogood in active {
            let (size, query_index) = (
                bitset::count_common(nogoods.get_repair_set(nogood), allowed),
                nogoods.get_query_index(nogood),
            );
            if size > 0 {
                self.by_size.push((size, nogood));
            } else if self.dual_values[query_index] == 0 {
                self.dual_values[query_index] = penalties[query_index];
                bitset::insert(&mut self.counted, query_index as u32);
                bound = add_weights(bound, penalties[query_index]);
                if bound >= cutoff {
                    return bound;
                }
            }
        }
        self.by_size.retain(|(_, nogood)| self.dual_values[nogoods.get_query_index(*nogood)] == 0);
        self.by_size.sort_unstable();
        for &(size, nogood) in &self.by_size {
            let (repairs, query_index) =
                (nogoods.get_repair_set(nogood), nogoods.get_query_index(nogood));
            let mut increment = (penalties[query_index] - self.dual_values[query_index])
                .min(u64::from(u32::MAX)) as u32;
            if increment == 0 || bitset::has_common(repairs, &self.saturated) {
                continue;
            }
            self.work += u64::from(size) / 2;
            bitset::for_each_common(repairs, allowed, |rule| {
                increment = increment.min(self.reduced_costs[rule as usize])
            });
            bitset::for_each_common(repairs, allowed, |rule| {
                self.reduced_costs[rule as usize] -= increment;
                bitset::insert(&mut self.touched, rule);
                if self.reduced_costs[rule as usize] == 0 {
                    bitset::insert(&mut self.saturated, rule);
                }
            });
            self.dual_values[query_index] += u64::from(increment);
            bitset::insert(&mut self.counted, query_index as u32);
            bound += u64::from(increment);
            if bound >= cutoff {
                break;
            }
        }
        bound
    }

    /// Reduced-cost fixing, after [`DualAscent::compute_bound`]: removes from `allowed` the rules
    /// that would increase the bound by `gap` or more. Returns the minimum increase among them.
    pub fn fix_by_reduced_cost(
        &mut self,
        inputs: BoundInputs,
        allowed: &mut RuleSet,
        gap: u64,
    ) -> Option<u64> {
        let mut min_increase = None;
        for (word_index, word) in allowed.iter_mut().enumerate() {
            self.work += u64::from(word.count_ones() / 2);
            bitset::for_each_common(&[*word], &[u64::MAX], |bit| {
                let rule = word_index as u32 * 64 + bit;
                let increase = u64::from(self.reduced_costs[rule as usize])
                    + inputs.implied_failures.compute_penalty(rule, &self.counted);
                if increase >= gap {
                    min_increase = Some(increase.min(min_increase.unwrap_or(HARD_WEIGHT)));
                    *word &= !(1 << bit);
                }
            });
        }
        min_increase
    }

    /// After [`DualAscent::compute_bound`], returns the rules to branch on, best first: the repair
    /// set of a hard query's nogood if there is one, and otherwise the union of the repair sets.
    pub fn select_branching_rules(&mut self, inputs: BoundInputs, allowed: &[u64]) -> Vec<u32> {
        let BoundInputs { nogoods, costs, penalties, .. } = inputs;
        let get_penalty = |nogood: u32| penalties[nogoods.get_query_index(nogood)];
        let mut eligible = allowed.to_vec();
        if let Some(&(_, hard)) =
            self.by_size.iter().find(|(_, nogood)| get_penalty(*nogood) == HARD_WEIGHT)
        {
            eligible
                .iter_mut()
                .zip(nogoods.get_repair_set(hard))
                .for_each(|(word, repairs)| *word &= repairs);
        }
        let mut rules = Vec::new();
        for &(size, nogood) in &self.by_size {
            // Each query counts once, with its smallest repair set.
            if std::mem::replace(&mut self.dual_values[nogoods.get_query_index(nogood)], u64::MAX)
                == u64::MAX
            {
                continue;
            }
            let score = get_penalty(nogood).min(1 << 20) as f32 / (size as f32).powi(2);
            self.work +=
                2 + u64::from(bitset::count_common(nogoods.get_repair_set(nogood), &eligible)) / 4;
            bitset::for_each_common(nogoods.get_repair_set(nogood), &eligible, |rule| {
                if self.branching_scores[rule as usize] == 0.0 {
                    rules.push(rule);
                }
                self.branching_scores[rule as usize] += score;
            });
        }
        let mut take_score = |rule: u32| {
            std::mem::take(&mut self.branching_scores[rule as usize])
                / (costs[rule as usize] as f32).max(0.01)
        };
        let mut ranked: Vec<_> = rules.iter().map(|rule| (take_score(*rule), *rule)).collect();
        ranked
            .sort_unstable_by(|left, right| right.0.total_cmp(&left.0).then(left.1.cmp(&right.1)));
        self.work += 3 * ranked.len() as u64;
        ranked.into_iter().map(|(_, rule)| rule).collect()
    }
}
