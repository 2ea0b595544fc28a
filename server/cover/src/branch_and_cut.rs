//! Depth-first branch and cut with pseudocost branching, on one component of the problem.
//!
//! Invariant: every solution below the cutoff lies in an open node. The search is exact because a
//! node is pruned, or a variable fixed, only by a bound computed in integer arithmetic.

use crate::local_search::Selection;
use crate::model::{CoverModel, HARD_WEIGHT, Occurrences};
use crate::packing::CorePacking;
use crate::relaxation::{DualCertificate, Relaxation};
use crate::{SolverState, cuts, presolve};

/// The number of pivots between cancellation checks.
const PIVOTS_PER_CHECK: usize = 200;
const INTEGRALITY_TOLERANCE: f64 = 1e-4;

pub fn solve_model(mut model: CoverModel, progress: &mut SolverState) {
    while progress.components[progress.current].lower_bound < progress.compute_cutoff() {
        let occurrences = model.build_occurrences();
        let mut keep = filter_by_core_packing(&model, &occurrences, progress);
        if keep.is_none() && !progress.cancel.is_cancelled() {
            keep = BranchAndCut::new(&model, &occurrences, progress).run_search();
        }
        let Some(keep) = keep.filter(|_| !progress.cancel.is_cancelled()) else { return };
        match model
            .restrict_rules(&keep)
            .and_then(|model| presolve::presolve_model(model, progress.cancel))
        {
            Some(reduced) => model = reduced,
            None => return progress.raise_lower_bound(progress.compute_cutoff()),
        }
    }
}

/// Returns the rules to keep, if core packing eliminates enough rules to justify a restart.
fn filter_by_core_packing(
    model: &CoverModel,
    occurrences: &Occurrences,
    progress: &mut SolverState,
) -> Option<Vec<bool>> {
    let best = &progress.components[progress.current].best.as_ref()?.rules;
    let mut incumbent = Selection::new(model, occurrences);
    incumbent.assign_rules(|rule| best.contains(&model.rules[rule].id));

    let packing = CorePacking::new(model, occurrences, &incumbent, progress.cancel);
    progress.raise_lower_bound(
        model.constant.saturating_add(packing.compute_bound()).min(progress.compute_cutoff()),
    );
    let keep = packing.find_viable_rules(
        progress.compute_cutoff().saturating_sub(model.constant),
        progress.cancel,
    );
    (keep.iter().filter(|&&kept| !kept).count() * 20 > keep.len()).then_some(keep)
}

struct BranchAndCut<'a, 'p> {
    model: &'a CoverModel,
    occurrences: &'a Occurrences,
    progress: &'a mut SolverState<'p>,
    relaxation: Relaxation,
    /// The number of initial rows. Later rows are cuts.
    base_row_count: usize,
    row_limit: usize,
    selection: Selection<'a>,
    /// A strict upper bound on every solution's score.
    score_limit: u64,
    /// The variables fixed so far, in order.
    trail: Vec<usize>,
    branches: Vec<Branch>,
    /// For each variable and value, the sum of the objective increases per unit of change, and the
    /// number of observations.
    pseudocosts: Vec<[(f64, f64); 2]>,
}

struct Branch {
    variable: usize,
    value: bool,
    is_second: bool,
    trail_len: usize,
    /// The parent node's proved bound. `objective` and `fraction` are its LP objective and its
    /// value of `variable`.
    bound: u64,
    objective: f64,
    fraction: f64,
}

enum NodeResult {
    Closed,
    Open(u64),
    Stopped,
}

impl<'a, 'p> BranchAndCut<'a, 'p> {
    fn new(
        model: &'a CoverModel,
        occurrences: &'a Occurrences,
        progress: &'a mut SolverState<'p>,
    ) -> Self {
        let relaxation = cuts::build_relaxation(model);
        BranchAndCut {
            model,
            occurrences,
            progress,
            base_row_count: relaxation.row_count(),
            row_limit: 0,
            pseudocosts: vec![[(0.0, 0.0); 2]; relaxation.values().len()],
            relaxation,
            selection: Selection::new(model, occurrences),
            score_limit: model.compute_score_limit(),
            trail: Vec::new(),
            branches: Vec::new(),
        }
    }

    /// Returns the rules to keep if the root node eliminates enough rules to justify a restart.
    fn run_search(mut self) -> Option<Vec<bool>> {
        let rule_count = self.model.rules.len();
        let mut hard_conditions =
            (0..self.model.conditions.len()).filter(|&it| self.model.penalties[it] == HARD_WEIGHT);
        let mut is_consistent =
            hard_conditions.all(|condition| self.fix_variable(rule_count + condition, false));
        loop {
            match if is_consistent { self.process_node() } else { NodeResult::Closed } {
                NodeResult::Stopped => return None,
                NodeResult::Closed => {
                    if !self.backtrack_to_open_branch() {
                        self.progress.raise_lower_bound(self.progress.compute_cutoff());
                        return None;
                    }
                }
                NodeResult::Open(bound) => {
                    if self.branches.is_empty() {
                        let keep: Vec<bool> = (0..rule_count)
                            .map(|it| self.relaxation.get_fixed_value(it) != Some(false))
                            .collect();
                        if keep.iter().filter(|&&kept| !kept).count() * 4 > rule_count {
                            return Some(keep);
                        }
                    }
                    self.push_branch(bound);
                }
            }
            let Branch { variable, value, .. } = *self.branches.last()?;
            is_consistent = self.fix_variable(variable, value);
        }
    }

    fn process_node(&mut self) -> NodeResult {
        if self.progress.is_exhausted() {
            return NodeResult::Stopped;
        }
        self.progress.remaining_nodes -= 1;
        let is_root = self.branches.is_empty();
        let mut bound = self.branches.last().map_or(0, |branch| branch.bound);
        let mut stalled_rounds = 0;
        let mut previous_objective = f64::NEG_INFINITY;
        while bound < self.compute_cutoff() {
            let Some(certificate) = self.solve_relaxation() else { return NodeResult::Stopped };
            bound = bound.max(certificate.compute_bound());
            self.report_bound(bound);
            let objective = self.relaxation.objective();
            if previous_objective.is_infinite() {
                self.update_pseudocosts(objective);
            }
            if bound >= self.compute_cutoff() || !self.fix_by_reduced_cost(&certificate) {
                break;
            }
            let gap = (self.compute_cutoff() as f64 - 1.0 - objective).min(objective).max(1.0);
            let is_progress =
                objective - previous_objective > gap * if is_root { 0.002 } else { 0.05 };
            stalled_rounds = if is_progress { 0 } else { stalled_rounds + 1 };
            previous_objective = previous_objective.max(objective);
            if stalled_rounds < if is_root { 5 } else { 1 } && self.add_cuts() {
                if is_root {
                    self.round_solution();
                }
                continue;
            }
            self.round_solution();
            let has_free_rule = |search: &Self| {
                (0..search.model.rules.len())
                    .any(|it| search.relaxation.get_fixed_value(it).is_none())
            };
            if bound >= self.compute_cutoff() || !self.fix_by_reduced_cost(&certificate) {
                break;
            }
            if has_free_rule(self) {
                return NodeResult::Open(bound);
            }
            self.selection.assign_rules(|rule| self.relaxation.get_fixed_value(rule) == Some(true));
            self.update_incumbent();
            break;
        }
        NodeResult::Closed
    }

    /// Returns `None` if cancelled.
    fn solve_relaxation(&mut self) -> Option<DualCertificate> {
        // Cycling is possible in principle. An unfinished relaxation only gives a weaker bound.
        let mut remaining_rounds = 200 + 20 * self.relaxation.row_count() / PIVOTS_PER_CHECK;
        loop {
            let (certificate, is_done) =
                self.relaxation.solve_lp(self.compute_cutoff(), PIVOTS_PER_CHECK);
            remaining_rounds -= 1;
            if is_done || remaining_rounds == 0 {
                return Some(certificate);
            }
            self.report_bound(certificate.compute_bound());
            if self.progress.cancel.is_cancelled() {
                return None;
            }
        }
    }

    fn add_cuts(&mut self) -> bool {
        if self.relaxation.row_count() > self.row_limit {
            self.relaxation.drop_slack_rows(self.base_row_count);
            self.row_limit = self.relaxation.row_count() + self.base_row_count + 50;
        }
        let rows = cuts::separate_cuts(self.model, self.occurrences, self.relaxation.values());
        let has_cuts = !rows.is_empty();
        rows.into_iter().for_each(|row| self.relaxation.add_row(row));
        has_cuts && !self.progress.cancel.is_cancelled()
    }

    /// Rounding heuristic: turns the fractional solution into an integer one.
    fn round_solution(&mut self) {
        let values = self.relaxation.values();
        self.selection.assign_rules(|rule| values[rule] > 0.5);
        self.update_incumbent();
        let values = self.relaxation.values();
        self.selection.improve_greedily(
            (0..self.model.rules.len()).filter(|&rule| values[rule] > INTEGRALITY_TOLERANCE),
        );
        if self.update_incumbent() {
            self.selection.swap_rules(self.progress);
        }
    }

    fn update_incumbent(&mut self) -> bool {
        self.selection.update_incumbent(self.progress)
    }

    /// Returns `false` if the node has no solution below the cutoff.
    fn fix_by_reduced_cost(&mut self, certificate: &DualCertificate) -> bool {
        let cutoff = self.compute_cutoff();
        let free = (0..self.pseudocosts.len())
            .filter(|&variable| self.relaxation.get_fixed_value(variable).is_none());
        let forced: Vec<usize> = free
            .filter(|&variable| certificate.compute_flipped_bound(variable).1 >= cutoff)
            .collect();
        forced.into_iter().all(|variable| {
            self.fix_variable(variable, certificate.compute_flipped_bound(variable).0)
        })
    }

    /// Fixes `variable` to `value`, and propagates the conflicts between rules and conditions.
    /// Returns `false` on a contradiction.
    fn fix_variable(&mut self, variable: usize, value: bool) -> bool {
        if let Some(fixed) = self.relaxation.get_fixed_value(variable) {
            return fixed == value;
        }
        self.relaxation.fix_variable(variable, Some(value));
        self.trail.push(variable);
        let (model, occurrences) = (self.model, self.occurrences);
        match (variable.checked_sub(model.rules.len()), value) {
            (None, true) => occurrences.rule_conflicts[variable]
                .iter()
                .all(|&it| self.fix_variable(model.rules.len() + it as usize, true)),
            (Some(condition), false) => model.conditions[condition]
                .conflicting_rules
                .iter()
                .all(|&it| self.fix_variable(it as usize, false)),
            _ => true,
        }
    }

    /// Branches on the variable with the largest product of estimated bound increases.
    fn push_branch(&mut self, bound: u64) {
        let values = self.relaxation.values();
        let rule_count = self.model.rules.len();
        let means = [0, 1].map(|side| {
            let (sum, count) = self
                .pseudocosts
                .iter()
                .fold((1.0, 1.0), |all, it| (all.0 + it[side].0, all.1 + it[side].1));
            sum / count
        });
        let score_variable = |variable: usize| {
            let value = values[variable];
            let is_fractional =
                value > INTEGRALITY_TOLERANCE && value < 1.0 - INTEGRALITY_TOLERANCE;
            if !is_fractional {
                return (false, if variable < rule_count { 1.0 + value } else { 0.0 });
            }
            let estimate_increase = |side: usize, distance: f64| {
                let (sum, count) = self.pseudocosts[variable][side];
                distance * (sum + means[side]) / (count + 1.0)
            };
            (true, estimate_increase(0, value) * estimate_increase(1, 1.0 - value))
        };
        let free = (0..values.len())
            .filter(|&variable| self.relaxation.get_fixed_value(variable).is_none());
        let best = free
            .map(|it| (score_variable(it), it))
            .max_by(|(a, _), (b, _)| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
        let (_, variable) = best.expect("an open node has a free rule");
        self.branches.push(Branch {
            variable,
            value: values[variable] > if variable < rule_count { 0.2 } else { 0.5 },
            is_second: false,
            trail_len: self.trail.len(),
            bound,
            objective: self.relaxation.objective(),
            fraction: values[variable],
        });
    }

    fn update_pseudocosts(&mut self, objective: f64) {
        let Some(branch) = self.branches.last() else { return };
        let distance = if branch.value { 1.0 - branch.fraction } else { branch.fraction };
        if distance > INTEGRALITY_TOLERANCE {
            let (sum, count) = &mut self.pseudocosts[branch.variable][usize::from(branch.value)];
            *sum += (objective - branch.objective).max(0.0) / distance.max(0.05);
            *count += 1.0;
        }
    }

    /// Moves to the deepest branch with an unexplored side. Returns `false` if there is none.
    fn backtrack_to_open_branch(&mut self) -> bool {
        while let Some(branch) = self.branches.pop() {
            for variable in self.trail.drain(branch.trail_len..) {
                self.relaxation.fix_variable(variable, None);
            }
            if !branch.is_second && branch.bound < self.compute_cutoff() {
                self.branches.push(Branch { value: !branch.value, is_second: true, ..branch });
                return true;
            }
        }
        false
    }

    /// Reports the minimum bound over all open nodes, given the `bound` of the current one.
    fn report_bound(&mut self, bound: u64) {
        let open_bounds =
            self.branches.iter().filter(|branch| !branch.is_second).map(|branch| branch.bound);
        let min_bound = open_bounds.fold(bound, u64::min).min(self.compute_cutoff());
        self.progress.raise_lower_bound(
            (self.model.constant + min_bound).min(self.progress.compute_cutoff()),
        );
    }

    /// Returns the score that a solution must be below, excluding the model's constant.
    fn compute_cutoff(&self) -> u64 {
        self.progress.compute_cutoff().saturating_sub(self.model.constant).min(self.score_limit)
    }
}
