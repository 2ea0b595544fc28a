//! The size of a space: counted exactly within a step limit, and otherwise estimated by sampling.

use std::ops::ControlFlow;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::bias::BiasEvaluator;
use crate::generate::PartialRule;
use crate::{Candidate, Space};

const SAMPLE_SIZE: usize = 5;

#[derive(Clone, Debug)]
pub struct SpaceCount {
    pub rule_count: u64,
    /// False if the counts are estimates.
    pub is_exact: bool,
    /// One for each of the task's mode declarations.
    pub modes: Vec<ModeCount>,
}

#[derive(Clone, Debug, Default)]
pub struct ModeCount {
    /// The number of rules that use the declaration.
    pub rule_count: u64,
    /// Up to `SAMPLE_SIZE` of the cheapest rules visited.
    pub sample: Vec<Candidate>,
}

/// The work limit of a count. It is measured in steps, so the result is deterministic.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CountEffort {
    /// Exact up to about 200,000 rules, for an editor.
    Quick,
    /// Exact up to about 20 million.
    Thorough,
}

impl Space {
    pub fn count_rules(&self, effort: CountEffort) -> SpaceCount {
        let (max_steps, steps_per_size) = match effort {
            CountEffort::Quick => (400_000, 20_000),
            CountEffort::Thorough => (40_000_000, 500_000),
        };
        let (estimate, steps) = self.estimate_count(steps_per_size);
        if estimate.is_exact || steps > max_steps as f64 {
            return estimate;
        }
        self.count_exactly(2 * max_steps).unwrap_or(estimate)
    }

    fn count_exactly(&self, mut remaining_steps: u64) -> Option<SpaceCount> {
        let mut counter = RuleCounter::new(self);
        for form in self.forms() {
            let flow = self.generator.create_partial_rule(form).visit_subtree(
                form.max_size(),
                &mut |partial_rule| {
                    let Some(remaining) = remaining_steps.checked_sub(1) else {
                        return ControlFlow::Break(());
                    };
                    remaining_steps = remaining;
                    ControlFlow::Continue(counter.count_partial_rule(partial_rule))
                },
            );
            flow.continue_value()?;
        }
        counter.apply_weight(1.0);
        Some(counter.into_count(true))
    }

    /// Estimates the count by traversing the tree of partial rules one size at a time, extending a
    /// uniform sample of each size. Also returns the estimated size of the whole tree.
    fn estimate_count(&self, max_steps: usize) -> (SpaceCount, f64) {
        let mut rng = fastrand::Rng::with_seed(0);
        let mut counter = RuleCounter::new(self);
        let mut sample: Vec<_> =
            self.forms().iter().map(|it| self.generator.create_partial_rule(it)).collect();
        let (mut weight, mut tree_size) = (1.0, 0.0);
        let width = max_steps / 20;
        while !sample.is_empty() {
            rng.shuffle(&mut sample);
            let (mut next, mut extendable_count, mut step_count, mut extended_count) =
                (Vec::new(), 0, 0, 0);
            for parent in &mut sample {
                if step_count >= max_steps {
                    break;
                }
                extended_count += 1;
                let _ = parent.for_each_extension(parent.form.max_size(), &mut |partial_rule| {
                    step_count += 1;
                    if counter.count_partial_rule(partial_rule) {
                        extendable_count += 1;
                        if next.len() < width {
                            next.push(partial_rule.clone());
                        } else if let Some(slot) = next.get_mut(rng.usize(..extendable_count)) {
                            *slot = partial_rule.clone();
                        }
                    }
                    ControlFlow::Continue(())
                });
            }
            weight *= sample.len() as f64 / extended_count as f64;
            tree_size += weight * step_count as f64;
            counter.apply_weight(weight);
            weight *= extendable_count.max(1) as f64 / next.len().max(1) as f64;
            sample = next;
        }
        (counter.into_count(weight == 1.0), tree_size)
    }
}

struct RuleCounter<'a> {
    evaluator: BiasEvaluator<'a>,
    total: WeightedCount,
    modes: Vec<(WeightedCount, Vec<Candidate>)>,
}

#[derive(Clone, Copy, Default)]
struct WeightedCount {
    weighted: f64,
    /// Rules whose weight is not known yet.
    pending_count: u64,
}

impl<'a> RuleCounter<'a> {
    /// Starts with the stored rules, each counted for the mode at its `origin`.
    fn new(space: &'a Space) -> RuleCounter<'a> {
        let declarations = &space.generator.modes;
        let modes = vec![Default::default(); declarations.len()];
        let mut counter = RuleCounter {
            evaluator: BiasEvaluator::new(&space.bias),
            total: WeightedCount::default(),
            modes,
        };
        let mode_indices: FxHashMap<_, _> =
            declarations.iter().map(|it| it.origin).zip(0..).collect();
        for candidate in space.stored_rules() {
            let mode = mode_indices.get(&candidate.origin).copied();
            counter.record_rule(mode, candidate.cost, || candidate.clone());
        }
        counter.apply_weight(1.0);
        counter
    }

    /// Counts `partial_rule` if it is a member of the space, and returns whether to extend it.
    fn count_partial_rule(&mut self, partial_rule: &PartialRule) -> bool {
        if let Some(view) = self.evaluator.accept_rule(partial_rule) {
            let mut modes: SmallVec<[u32; 8]> = partial_rule.iter_modes().collect();
            modes.sort_unstable();
            modes.dedup();
            self.record_rule(modes, partial_rule.cost(), || {
                view.to_candidate(partial_rule.find_origin())
            });
        }
        partial_rule.items().len() < partial_rule.form.max_size()
            && self.evaluator.may_extend(partial_rule)
    }

    fn record_rule(
        &mut self,
        modes: impl IntoIterator<Item = u32>,
        cost: u32,
        candidate: impl Fn() -> Candidate,
    ) {
        self.total.pending_count += 1;
        for mode in modes {
            let (sum, sample) = &mut self.modes[mode as usize];
            sum.pending_count += 1;
            if sample.get(SAMPLE_SIZE - 1).is_none_or(|most_expensive| cost < most_expensive.cost) {
                sample.insert(sample.partition_point(|old| old.cost <= cost), candidate());
                sample.truncate(SAMPLE_SIZE);
            }
        }
    }

    /// Counts each pending rule as `weight` rules.
    fn apply_weight(&mut self, weight: f64) {
        for sum in self.modes.iter_mut().map(|(sum, _)| sum).chain([&mut self.total]) {
            sum.weighted += weight * std::mem::take(&mut sum.pending_count) as f64;
        }
    }

    fn into_count(self, is_exact: bool) -> SpaceCount {
        let modes = self.modes.into_iter();
        let modes =
            modes.map(|(sum, sample)| ModeCount { rule_count: sum.weighted as u64, sample });
        SpaceCount { rule_count: self.total.weighted as u64, is_exact, modes: modes.collect() }
    }
}
