//! Core packing: a greedy dual bound with reduced-cost fixing. It avoids a linear program, whose
//! work grows much faster than the number of examples.
//!
//! A *core* is a set of variables of which every solution sets at least one: a clause's rules and
//! the violation of its condition, with rules replaced by violations that they imply, as in
//! [`crate::cuts`]. Each core gets a weight. Invariant: the weights of the cores that contain a
//! variable sum to at most its cost, so their total is a lower bound. A solution with a given rule
//! scores at least the rule's cost, plus the penalties of the conditions that it conflicts with,
//! plus the weights of the cores that contain none of these variables.

use std::cmp::Reverse;

use las_clingo::CancellationToken;

use crate::local_search::Selection;
use crate::model::{Clause, CoverModel, Occurrences};

/// A core takes its violation variables from this many consecutive conditions, so that the work
/// stays linear.
const WINDOW_SIZE: usize = 2048;
/// The number of clauses that may yield no core before the first core is found.
const MAX_FAILED_ATTEMPTS: usize = 64;
/// The heuristic penalty for using a variable whose residual cost is 1.
const USAGE_PENALTY: u32 = 64;

/// The index of a variable: first the rules, then the violation of each condition.
type Variable = usize;

pub struct CorePacking<'a> {
    model: &'a CoverModel,
    occurrences: &'a Occurrences,
    /// For each variable, its cost minus the weights of the cores that contain it.
    residual_costs: Vec<u64>,
    /// The variables that are true in the incumbent. Only cores with exactly one of them can prove
    /// it optimal.
    is_in_incumbent: Vec<bool>,
    core_weights: Vec<u64>,
    /// For each variable, the cores that contain it.
    cores: Vec<Vec<u32>>,
    /// For each condition in the window, the usage penalty that substituting its violation would
    /// remove from the current core.
    savings: Vec<u32>,
    window_start: usize,
}

impl<'a> CorePacking<'a> {
    pub fn new(
        model: &'a CoverModel,
        occurrences: &'a Occurrences,
        incumbent: &Selection,
        cancel: &CancellationToken,
    ) -> Self {
        let (rules, conditions) = (0..model.rules.len(), 0..model.conditions.len());
        let score_limit = model.compute_score_limit();
        let penalties = model.penalties.iter().map(|&penalty| penalty.min(score_limit));
        let selected = rules.map(|rule| incumbent.contains(rule));
        let mut packing = CorePacking {
            model,
            occurrences,
            residual_costs: model.rules.iter().map(|rule| rule.cost).chain(penalties).collect(),
            is_in_incumbent: selected
                .chain(conditions.map(|it| !incumbent.is_satisfied(it)))
                .collect(),
            core_weights: Vec::new(),
            cores: vec![Vec::new(); model.rules.len() + model.conditions.len()],
            savings: vec![0; WINDOW_SIZE.min(model.conditions.len())],
            window_start: 0,
        };
        let mut clauses: Vec<_> =
            model.iter_clauses().filter(|it| it.1.alternatives.is_empty()).collect();
        clauses.sort_by_key(|(condition_index, clause)| {
            (incumbent.is_satisfied(*condition_index), clause.rules.len())
        });
        let mut failed_attempts = 0;
        for (condition_index, clause) in clauses {
            // Each core reduces the residual cost of a variable to 0, so there are at most as many
            // cores as variables.
            while !cancel.is_cancelled() && packing.may_have_core(condition_index, clause) {
                let Some(core) = packing.find_core(condition_index, clause) else {
                    failed_attempts += 1;
                    break;
                };
                packing.add_core(&core);
            }
            if failed_attempts > MAX_FAILED_ATTEMPTS + packing.core_weights.len() / 2
                || cancel.is_cancelled()
            {
                break;
            }
        }
        packing
    }

    /// Returns a lower bound on the score, excluding the model's constant.
    pub fn compute_bound(&self) -> u64 {
        self.core_weights.iter().fold(0, |sum, weight| sum.saturating_add(*weight))
    }

    /// Returns, for each rule, whether a solution that contains it might score less than `cutoff`.
    pub fn find_viable_rules(&self, cutoff: u64, cancel: &CancellationToken) -> Vec<bool> {
        let (model, bound) = (self.model, self.compute_bound());
        let mut last_hit_by = vec![usize::MAX; self.core_weights.len()];
        let mut is_viable = |rule: usize| {
            let conflicts = self.occurrences.rule_conflicts[rule].iter().map(|&it| it as usize);
            let cost = conflicts.clone().map(|it| model.penalties[it]);
            let cost = cost.fold(model.rules[rule].cost, u64::saturating_add);
            let variables = conflicts.map(|it| self.get_violation_variable(it)).chain([rule]);
            let hit_cores =
                variables.flat_map(|variable| &self.cores[variable]).map(|&core| core as usize);
            let hit_cores =
                hit_cores.filter(|&core| std::mem::replace(&mut last_hit_by[core], rule) != rule);
            cost.saturating_add(
                hit_cores.fold(bound, |rest, it| rest.saturating_sub(self.core_weights[it])),
            ) < cutoff
        };
        (0..model.rules.len()).map(|rule| cancel.is_cancelled() || is_viable(rule)).collect()
    }

    fn add_core(&mut self, core: &[Variable]) {
        let weight = core.iter().map(|&variable| self.residual_costs[variable]).min().unwrap_or(0);
        for &variable in core {
            self.residual_costs[variable] -= weight;
            self.cores[variable].push(self.core_weights.len() as u32);
        }
        self.core_weights.push(weight);
    }

    /// A fast necessary condition, which also selects the window for [`CorePacking::find_core`].
    fn may_have_core(&mut self, condition_index: usize, clause: &Clause) -> bool {
        self.window_start = self.select_window(condition_index);
        let rules = clause.rules.iter().map(|&rule| rule as usize);
        let is_usable = |rule: Variable| {
            self.residual_costs[rule] > 0
                || self
                    .get_window_conflicts(rule)
                    .iter()
                    .any(|&it| self.has_residual_penalty(it as usize))
        };
        self.has_residual_penalty(condition_index)
            && rules.filter(|&rule| self.is_in_incumbent[rule]).all(is_usable)
    }

    /// Finds a core whose variables all have a positive residual cost, and of which at most one is
    /// true in the incumbent.
    fn find_core(&mut self, condition_index: usize, clause: &Clause) -> Option<Vec<Variable>> {
        let mut core = vec![self.get_violation_variable(condition_index)];
        let mut rules: Vec<Variable> = clause.rules.iter().map(|&rule| rule as usize).collect();
        self.savings.fill(0);
        rules.iter().for_each(|&rule| self.update_savings(rule, true));
        let mut has_incumbent_variable = self.is_in_incumbent[core[0]];
        while let Some(condition) = self.find_best_substitute(&core, &rules, has_incumbent_variable)
        {
            let conflicting_rules = &self.model.conditions[condition].conflicting_rules;
            for rule in
                rules.extract_if(.., |it| conflicting_rules.binary_search(&(*it as u32)).is_ok())
            {
                self.update_savings(rule, false);
            }
            has_incumbent_variable |= self.is_in_incumbent[self.get_violation_variable(condition)];
            core.push(self.get_violation_variable(condition));
        }
        core.extend(rules);
        let incumbent_count =
            core.iter().filter(|&&variable| self.is_in_incumbent[variable]).count();
        (incumbent_count <= 1 && core.iter().all(|&variable| self.residual_costs[variable] > 0))
            .then_some(core)
    }

    /// Returns the condition whose violation has the largest saving net of its own usage penalty,
    /// if that is positive. A condition that replaces a rule of the incumbent is preferred
    /// regardless.
    fn find_best_substitute(
        &self,
        core: &[Variable],
        rules: &[Variable],
        has_incumbent_variable: bool,
    ) -> Option<usize> {
        let compute_gain = |condition: usize| {
            let (variable, saving) = (
                self.get_violation_variable(condition),
                self.savings[condition - self.window_start],
            );
            let is_usable = saving > 0 && self.residual_costs[variable] > 0 && variable != core[0];
            (is_usable && !(has_incumbent_variable && self.is_in_incumbent[variable])).then(|| {
                (
                    i64::from(saving) - i64::from(self.compute_usage_penalty(variable)),
                    Reverse(condition),
                )
            })
        };
        let best_for_incumbent =
            rules.iter().find(|&&rule| self.is_in_incumbent[rule]).and_then(|&rule| {
                self.get_window_conflicts(rule)
                    .iter()
                    .filter_map(|&it| compute_gain(it as usize))
                    .max()
            });
        let find_overall_best = || {
            (self.window_start..self.window_start + self.savings.len())
                .filter_map(compute_gain)
                .max()
        };
        best_for_incumbent
            .or_else(|| find_overall_best().filter(|best| best.0 > 0))
            .map(|best| best.1.0)
    }

    /// Adds the usage penalty of `rule` to the saving of each condition that can replace it, or
    /// subtracts it unless `is_added`.
    fn update_savings(&mut self, rule: Variable, is_added: bool) {
        let saving = if is_added {
            self.compute_usage_penalty(rule)
        } else {
            self.compute_usage_penalty(rule).wrapping_neg()
        };
        for &condition in self.get_window_conflicts(rule) {
            let total = &mut self.savings[condition as usize - self.window_start];
            *total = total.wrapping_add(saving);
        }
    }

    fn compute_usage_penalty(&self, variable: Variable) -> u32 {
        u64::from(USAGE_PENALTY)
            .checked_div(self.residual_costs[variable])
            .map_or(2 * USAGE_PENALTY, |it| it.max(1) as u32)
    }

    /// Windows are distributed over all conditions, regardless of the order of the constraints.
    fn select_window(&self, condition_index: usize) -> usize {
        let condition_count = self.model.conditions.len();
        ((condition_index % condition_count.div_ceil(WINDOW_SIZE)) * WINDOW_SIZE)
            .min(condition_count - self.savings.len())
    }

    /// Returns the conditions in the window that `rule` conflicts with.
    fn get_window_conflicts(&self, rule: Variable) -> &'a [u32] {
        let conflicts = &self.occurrences.rule_conflicts[rule];
        let find_index =
            |condition: usize| conflicts.partition_point(|&it| (it as usize) < condition);
        &conflicts
            [find_index(self.window_start)..find_index(self.window_start + self.savings.len())]
    }

    fn has_residual_penalty(&self, condition: usize) -> bool {
        self.residual_costs[self.get_violation_variable(condition)] > 0
    }

    fn get_violation_variable(&self, condition: usize) -> Variable {
        self.model.rules.len() + condition
    }
}
