//! The linear relaxation: its initial rows, and the separation of cutting planes.
//!
//! There is a variable for each rule, followed by one for the violation of each condition. A
//! clause's row requires that one of its rules is selected, or an alternative holds, or its
//! condition is violated. Selecting a rule violates the conditions that it conflicts with, so the
//! row stays valid when any of its rules is replaced by such a violation variable. One violation
//! variable often replaces many rules, which makes these cuts far stronger than the implications
//! themselves.

use std::collections::BTreeMap;

use fixedbitset::FixedBitSet;

use crate::model::{Clause, CoverModel, HARD_WEIGHT, Occurrences};
use crate::relaxation::Relaxation;
use crate::simplex::LpRow;

const MIN_VIOLATION: f64 = 0.02;
const EPSILON: f64 = 1e-6;
/// The limit per separation round. More cuts would be mostly redundant, and slow down every pivot.
const MAX_CUTS: usize = 800;
const CUTS_PER_CLAUSE: usize = 3;
/// The fraction of a violation variable's saving in one cut that is added to its expected value for
/// later cuts.
const EXPECTED_FRACTION: f64 = 0.25;

pub fn build_relaxation(model: &CoverModel) -> Relaxation {
    let penalties =
        model.penalties.iter().map(|&penalty| if penalty == HARD_WEIGHT { 0 } else { penalty });
    let mut relaxation = Relaxation::new(
        model.rules.iter().map(|rule| rule.cost).chain(penalties).collect(),
        model.rules.len(),
    );
    for (condition_index, clause) in model.iter_clauses() {
        relaxation.add_row(build_row(
            model,
            condition_index,
            clause,
            &[],
            clause.rules.iter().copied(),
        ));
    }
    if let Some(budget) = model.budget {
        let terms =
            model.rules.iter().enumerate().map(|(index, rule)| (index as u32, -(rule.size as f64)));
        relaxation.add_row(LpRow { terms: terms.collect(), bound: -(budget as f64) });
    }
    relaxation
}

/// Returns cuts that the fractional solution `values` violates. Short clauses come first, because
/// their cuts are the strongest.
pub fn separate_cuts(model: &CoverModel, occurrences: &Occurrences, values: &[f64]) -> Vec<LpRow> {
    let mut separator = Separator::new(model, occurrences, values);
    let mut clauses: Vec<_> = model.iter_clauses().collect();
    clauses.sort_by_key(|(_, clause)| clause.rules.len());
    let mut rows = Vec::new();
    for _ in 0..CUTS_PER_CLAUSE {
        clauses.retain(|(condition_index, clause)| {
            let cut = (rows.len() < MAX_CUTS)
                .then(|| separator.find_cut(*condition_index, clause))
                .flatten();
            cut.map(|cut| rows.push(cut)).is_some()
        });
    }
    rows
}

struct Separator<'a> {
    model: &'a CoverModel,
    rule_values: &'a [f64],
    violation_values: &'a [f64],
    /// `violation_values`, increased by the cuts so far. Otherwise every clause would use the same
    /// violation variable, and a rule that conflicts with many conditions would incur only one more
    /// penalty per round.
    expected_values: Vec<f64>,
    /// For each rule with a nonzero value, the conditions whose violation variable could replace it
    /// with a saving.
    substitutes: Vec<Vec<usize>>,
    /// For each condition, the sum of the values of the rules that it would replace. Zero between
    /// uses.
    replaced_sums: Vec<f64>,
}

impl<'a> Separator<'a> {
    fn new(model: &'a CoverModel, occurrences: &Occurrences, values: &'a [f64]) -> Self {
        let (rule_values, violation_values) = values.split_at(model.rules.len());
        let iter_conflicts = |rule: usize| {
            let conditions = if rule_values[rule] > EPSILON {
                &occurrences.rule_conflicts[rule][..]
            } else {
                &[]
            };
            conditions.iter().map(|&condition| condition as usize)
        };
        let mut replaced_sums = vec![0.0; violation_values.len()];
        (0..rule_values.len()).for_each(|rule| {
            iter_conflicts(rule).for_each(|it| replaced_sums[it] += rule_values[rule])
        });
        let can_save =
            |condition: &usize| replaced_sums[*condition] - violation_values[*condition] > EPSILON;
        let substitutes = (0..rule_values.len())
            .map(|it| iter_conflicts(it).filter(can_save).collect())
            .collect();
        replaced_sums.fill(0.0);
        Separator {
            model,
            rule_values,
            violation_values,
            expected_values: violation_values.to_vec(),
            substitutes,
            replaced_sums,
        }
    }

    fn find_cut(&mut self, condition_index: usize, clause: &Clause) -> Option<LpRow> {
        let (model, rule_values, violation_values) =
            (self.model, self.rule_values, self.violation_values);
        let alternatives =
            clause.alternatives.iter().map(|&other| 1.0 - violation_values[other as usize]);
        let base = violation_values[condition_index] + alternatives.sum::<f64>();
        if base > 1.0 - MIN_VIOLATION {
            return None;
        }
        let mut support: Vec<u32> =
            clause.rules.iter().copied().filter(|&it| rule_values[it as usize] > EPSILON).collect();
        let mut total = base + support.iter().map(|&rule| rule_values[rule as usize]).sum::<f64>();
        let mut chosen = Vec::new();
        while let Some((condition, saving)) = self.find_best_substitute(&support) {
            total -= saving;
            chosen.push((condition, saving));
            support.retain(|rule| {
                model.conditions[condition].conflicting_rules.binary_search(rule).is_err()
            });
        }
        if total >= 1.0 - MIN_VIOLATION || chosen.is_empty() {
            return None;
        }
        let mut replaced = FixedBitSet::with_capacity(rule_values.len());
        for &(condition, saving) in &chosen {
            self.expected_values[condition] += EXPECTED_FRACTION * saving;
            replaced.extend(
                model.conditions[condition].conflicting_rules.iter().map(|&it| it as usize),
            );
        }
        let kept = clause.rules.iter().copied().filter(|&rule| !replaced.contains(rule as usize));
        let substitutes: Vec<_> = chosen.iter().map(|(condition, _)| *condition).collect();
        Some(build_row(model, condition_index, clause, &substitutes, kept))
    }

    /// Returns the condition whose violation variable saves most by replacing rules in `support`,
    /// and the saving.
    fn find_best_substitute(&mut self, support: &[u32]) -> Option<(usize, f64)> {
        let mut best = (None, EPSILON);
        for &rule in support {
            for &condition in &self.substitutes[rule as usize] {
                self.replaced_sums[condition] += self.rule_values[rule as usize];
                let saving = self.replaced_sums[condition] - self.expected_values[condition];
                if saving > best.1 {
                    best = (Some(condition), saving);
                }
            }
        }
        let touched = support.iter().flat_map(|&rule| &self.substitutes[rule as usize]);
        touched.for_each(|&condition| self.replaced_sums[condition] = 0.0);
        Some((best.0?, best.1))
    }
}

fn build_row(
    model: &CoverModel,
    condition_index: usize,
    clause: &Clause,
    substitutes: &[usize],
    rules: impl Iterator<Item = u32>,
) -> LpRow {
    let to_violation_variable = |condition: usize| (model.rules.len() + condition) as u32;
    let mut violation_terms: BTreeMap<u32, f64> = substitutes
        .iter()
        .chain([&condition_index])
        .map(|&it| (to_violation_variable(it), 1.0))
        .collect();
    for &other in &clause.alternatives {
        *violation_terms.entry(to_violation_variable(other as usize)).or_default() -= 1.0;
    }
    let terms = rules.map(|rule| (rule, 1.0)).chain(violation_terms);
    LpRow { terms: terms.collect(), bound: 1.0 - clause.alternatives.len() as f64 }
}
