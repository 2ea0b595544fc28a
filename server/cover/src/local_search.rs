//! Local search that adds, removes and swaps single rules. A primal heuristic: it proves no bound.

use std::collections::BinaryHeap;

use crate::model::{CoverModel, HARD_WEIGHT, Occurrences};
use crate::{Solution, SolverState};

/// Runs local search from the empty selection, and updates the incumbent in `progress`.
pub fn run_local_search(model: &CoverModel, progress: &mut SolverState) {
    let occurrences = model.build_occurrences();
    let mut selection = Selection::new(model, &occurrences);
    selection.update_incumbent(progress);
    selection.improve_greedily(0..model.rules.len());
    selection.update_incumbent(progress);
    selection.swap_rules(progress);
}

/// A set of rules with an incrementally maintained score.
pub struct Selection<'a> {
    model: &'a CoverModel,
    occurrences: &'a Occurrences,
    is_selected: Vec<bool>,
    /// For each clause, the number of selected rules and true alternatives.
    support_counts: Vec<u32>,
    /// For each condition, the number of selected conflicting rules and false clauses.
    violation_counts: Vec<u32>,
    size: u64,
    score: u64,
    /// The sum of `violation_counts` over the hard conditions.
    hard_violation_count: u64,
    propagation_queue: Vec<(u32, bool)>,
}

impl<'a> Selection<'a> {
    pub fn new(model: &'a CoverModel, occurrences: &'a Occurrences) -> Self {
        let mut selection = Selection {
            model,
            occurrences,
            is_selected: vec![false; model.rules.len()],
            support_counts: model
                .iter_clauses()
                .map(|(_, clause)| clause.alternatives.len() as u32)
                .collect(),
            violation_counts: vec![0; model.conditions.len()],
            size: 0,
            score: model.constant,
            hard_violation_count: 0,
            propagation_queue: Vec::new(),
        };
        for (condition_index, _) in
            model.iter_clauses().filter(|(_, clause)| clause.alternatives.is_empty())
        {
            selection.update_violation_count(condition_index as u32, true);
        }
        selection.propagate_changes();
        selection
    }

    pub fn contains(&self, rule: usize) -> bool {
        self.is_selected[rule]
    }

    pub fn is_satisfied(&self, condition: usize) -> bool {
        self.violation_counts[condition] == 0
    }

    pub fn assign_rules(&mut self, is_selected: impl Fn(usize) -> bool) {
        for rule in 0..self.is_selected.len() {
            if self.is_selected[rule] != is_selected(rule) {
                self.toggle_rule(rule);
            }
        }
    }

    /// Updates the incumbent if the selection is feasible. Returns whether it is feasible and
    /// scores below the cutoff.
    pub fn update_incumbent(&self, progress: &mut SolverState) -> bool {
        let is_feasible = self.hard_violation_count == 0 && self.compute_budget_excess() == 0;
        let is_better = is_feasible && self.score < progress.compute_cutoff();
        if is_feasible {
            let rules =
                self.list_selected().into_iter().map(|rule| self.model.rules[rule].id).collect();
            progress.update_incumbent(Solution { rules, score: self.score });
        }
        is_better
    }

    /// Greedily adds the `candidates` with the best ratio of gain to cost, then removes each rule
    /// whose removal does not worsen the objective.
    pub fn improve_greedily(&mut self, candidates: impl Iterator<Item = usize>) {
        let mut queue: BinaryHeap<_> =
            candidates.filter_map(|rule| self.compute_priority(rule)).collect();
        while let Some((_, rule)) = queue.pop() {
            match self.compute_priority(rule.0) {
                Some(priority) if queue.peek().is_some_and(|next| *next > priority) => {
                    queue.push(priority)
                }
                Some(_) => self.toggle_rule(rule.0),
                None => {}
            }
        }
        let mut selected = self.list_selected();
        selected.sort_by_key(|&rule| std::cmp::Reverse(self.model.rules[rule].cost));
        for rule in selected {
            let before = self.compute_objective();
            self.toggle_rule(rule);
            if self.compute_objective() > before {
                self.toggle_rule(rule);
            }
        }
    }

    /// Removes each rule in turn and greedily adds replacements, until no swap improves the
    /// objective.
    pub fn swap_rules(&mut self, progress: &mut SolverState) {
        /// Limits the work of one call, in rules evaluated.
        const MAX_EVALUATIONS: usize = 20_000;
        let clauses: Vec<_> = self.model.iter_clauses().map(|(_, clause)| clause).collect();
        let mut evaluation_count = 0;
        loop {
            let initial_objective = self.compute_objective();
            for rule in self.list_selected() {
                if evaluation_count > MAX_EVALUATIONS || progress.cancel.is_cancelled() {
                    return;
                }
                if !self.is_selected[rule] {
                    continue;
                }
                let (before, saved) = (self.compute_objective(), self.is_selected.clone());
                self.toggle_rule(rule);
                let mut is_replacement = vec![false; saved.len()];
                for &clause in self.occurrences.rule_clauses[rule]
                    .iter()
                    .filter(|&&it| self.support_counts[it as usize] == 0)
                {
                    clauses[clause as usize]
                        .rules
                        .iter()
                        .for_each(|&other| is_replacement[other as usize] = true);
                }
                let replacements =
                    (0..saved.len()).filter(|&other| is_replacement[other] && other != rule);
                evaluation_count += replacements.clone().count() + self.list_selected().len();
                self.improve_greedily(replacements);
                if self.compute_objective() < before {
                    self.update_incumbent(progress);
                } else {
                    self.assign_rules(|rule| saved[rule]);
                }
            }
            if self.compute_objective() == initial_objective {
                return;
            }
        }
    }

    /// Returns the ratio of gain to cost of adding `rule`, or `None` without a gain. Ties prefer
    /// the lower index.
    fn compute_priority(&mut self, rule: usize) -> Option<(u64, std::cmp::Reverse<usize>)> {
        if self.is_selected[rule] {
            return None;
        }
        let before = self.compute_objective();
        self.toggle_rule(rule);
        let gain = before - self.compute_objective();
        self.toggle_rule(rule);
        // Positive floats have the same order as their bit patterns.
        let ratio = gain as f64 / (self.model.rules[rule].cost as f64 + 0.5);
        (gain > 0).then_some((ratio.to_bits(), std::cmp::Reverse(rule)))
    }

    /// Returns the lexicographic objective: budget excess, then hard violations, then score.
    fn compute_objective(&self) -> i128 {
        (i128::from(self.compute_budget_excess().min(1 << 20)) << 96)
            + (i128::from(self.hard_violation_count) << 64)
            + i128::from(self.score)
    }

    fn compute_budget_excess(&self) -> u64 {
        self.model.budget.map_or(0, |budget| self.size.saturating_sub(budget))
    }

    fn list_selected(&self) -> Vec<usize> {
        (0..self.is_selected.len()).filter(|&rule| self.is_selected[rule]).collect()
    }

    fn toggle_rule(&mut self, rule: usize) {
        let is_added = !self.is_selected[rule];
        self.is_selected[rule] = is_added;
        update_total(&mut self.score, self.model.rules[rule].cost, is_added);
        update_total(&mut self.size, self.model.rules[rule].size, is_added);
        for &clause in &self.occurrences.rule_clauses[rule] {
            self.update_support_count(clause, is_added);
        }
        for &condition in &self.occurrences.rule_conflicts[rule] {
            self.update_violation_count(condition, is_added);
        }
        self.propagate_changes();
    }

    /// Propagates changed conditions to the clauses that have them as alternatives, in FIFO order.
    fn propagate_changes(&mut self) {
        let mut next = 0;
        while let Some(&(condition, holds)) = self.propagation_queue.get(next) {
            next += 1;
            for &clause in &self.occurrences.parent_clauses[condition as usize] {
                self.update_support_count(clause, holds);
            }
        }
        self.propagation_queue.clear();
    }

    fn update_support_count(&mut self, clause: u32, is_increase: bool) {
        if update_count(&mut self.support_counts[clause as usize], is_increase) {
            self.update_violation_count(
                self.occurrences.clause_conditions[clause as usize],
                !is_increase,
            );
        }
    }

    fn update_violation_count(&mut self, condition: u32, is_increase: bool) {
        let has_flipped = update_count(&mut self.violation_counts[condition as usize], is_increase);
        match self.model.penalties[condition as usize] {
            HARD_WEIGHT => update_total(&mut self.hard_violation_count, 1, is_increase),
            penalty if has_flipped => update_total(&mut self.score, penalty, is_increase),
            _ => {}
        }
        if has_flipped && !self.occurrences.parent_clauses[condition as usize].is_empty() {
            self.propagation_queue.push((condition, !is_increase));
        }
    }
}

/// Increments or decrements `count`, and returns whether it changed between 0 and 1.
fn update_count(count: &mut u32, is_increase: bool) -> bool {
    *count = if is_increase { *count + 1 } else { *count - 1 };
    *count == u32::from(is_increase)
}

fn update_total(total: &mut u64, amount: u64, is_increase: bool) {
    *total = if is_increase { *total + amount } else { *total - amount };
}
