//! Explains why an ordering or a `#best` example is not covered, by comparing two cost vectors
//! level by level.

use std::cmp::Ordering as Order;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::ControlFlow;

use itertools::Itertools;
use las_clingo::{Control, Model};
use las_ground::write_rule;
use las_learn::ExampleIndex;
use las_syntax::Relation;
use las_task::{Comparand, Example, Ordering, Quantifier};

use crate::formatting::format_example_name;
use crate::program::{format_extension_constraints, is_named};
use crate::{ExplainedProgram, ExplanationNote, Result, TimeBudget};

/// The cost at each priority level. Levels with cost 0 may be absent.
type CostVector = BTreeMap<i32, i64>;

impl ExplainedProgram {
    pub(super) fn explain_uncovered_ordering(
        &self,
        ordering: &Ordering,
        budget: &TimeBudget,
    ) -> Result<Vec<ExplanationNote>> {
        let is_brave = ordering.quantifier == Quantifier::Brave;
        // Only a pair of equal costs refutes `!=`, and the extreme costs need not include one.
        let requires_all_costs = !is_brave && ordering.relation == Relation::NotEqual;
        let mut sides = Vec::new();
        for side in [&Comparand::Example(ordering.left), &ordering.right] {
            sides.push(match side {
                Comparand::Costs(fixed) => {
                    ("the bound".into(), vec![sum_by_level(fixed.iter().copied())])
                }
                Comparand::Example(index) => {
                    let (name, example) = (
                        format_example_name(&self.task, ExampleIndex::Example(*index)),
                        &self.task.examples[*index],
                    );
                    let costs = match requires_all_costs {
                        true => self.enumerate_costs(example, budget)?,
                        false => self.compute_extreme_costs(example, budget)?,
                    };
                    if costs.is_empty() {
                        let message = format!("{name} has no answer set to compare");
                        let mut notes = vec![ExplanationNote::new(message, Some(example.origin))];
                        notes.extend(self.explain_missing_extension(example, budget)?);
                        return Ok(notes);
                    }
                    (name, costs)
                }
            });
        }
        let [(left_name, left), (right_name, right)] = &sides[..] else { unreachable!() };
        let relation = ordering.relation;
        let pair = match relation {
            // The pair that is closest to satisfying the relation.
            Relation::Less | Relation::LessOrEqual if is_brave => left.first().zip(right.last()),
            Relation::Greater | Relation::GreaterOrEqual if is_brave => {
                left.last().zip(right.first())
            }
            _ => left
                .iter()
                .cartesian_product(right)
                .find(|(a, b)| !relation.is_satisfied_by(compare_costs(a, b))),
        };
        let conclusion = match (left.len() * right.len(), is_brave) {
            (1, _) => "does not hold",
            (_, true) => "holds for no pair of answer sets, not even the nearest",
            (_, false) => "fails for a pair of answer sets",
        };
        let prefix = format!("{left_name} {relation} {right_name} {conclusion}");
        let levels = pair.map(|(left, right)| format_cost_comparison(left, right));
        let message = format!("{prefix}: {}", levels.unwrap_or_default());
        Ok(vec![ExplanationNote::new(message, None)])
    }

    pub(super) fn explain_suboptimal_example(
        &self,
        example: &Example,
        budget: &TimeBudget,
    ) -> Result<Vec<ExplanationNote>> {
        let unconstrained =
            Example { inclusions: [].into(), exclusions: [].into(), ..example.clone() };
        let (extension_costs, all_costs) = (
            self.compute_extreme_costs(example, budget)?,
            self.compute_extreme_costs(&unconstrained, budget)?,
        );
        let Some((extension_costs, best)) = extension_costs.first().zip(all_costs.first()) else {
            return self.explain_missing_extension(example, budget);
        };
        let levels = format_cost_comparison(extension_costs, best);
        Ok(vec![ExplanationNote::new(
            format!("its best answer set loses to another: {levels}"),
            None,
        )])
    }

    /// Returns the minimum and, if different, the maximum cost of the answer sets that extend
    /// `example`.
    fn compute_extreme_costs(
        &self,
        example: &Example,
        budget: &TimeBudget,
    ) -> Result<Vec<CostVector>> {
        let weak = self.names.generate_name("weak");
        let mut extremes = Vec::new();
        for sign in ["", "-"] {
            let text =
                self.format_reified_program(example) + &format!(":~ {weak}(W,L,T). [{sign}W@L,T]");
            let mut control = Control::from_program(&[], &text)?;
            extremes
                .extend(budget.find_optimal_model(&mut control, |model| self.read_costs(model))?);
        }
        extremes.dedup_by(|a, b| compare_costs(a, b).is_eq());
        Ok(extremes)
    }

    fn enumerate_costs(&self, example: &Example, budget: &TimeBudget) -> Result<Vec<CostVector>> {
        let text = self.format_reified_program(example)
            + &format!("#show {}/3.", self.names.generate_name("weak"));
        let mut found = BTreeSet::new();
        let mut control = Control::from_program(&["--models=0", "--project"], &text)?;
        control.for_each_model(&budget.cancel, &[], |model| {
            found.insert(self.read_costs(model));
            ControlFlow::Continue(())
        })?;
        budget.check_cancelled()?;
        Ok(found.into_iter().collect())
    }

    /// Formats the program of `example`, with each weak constraint reified to derive its tuple.
    fn format_reified_program(&self, example: &Example) -> String {
        let mut text = String::new();
        for source in self.list_source_rules(example) {
            write_rule(&mut text, &self.names.reify_weak_constraint(source.rule, None));
        }
        text + &format_extension_constraints(example)
    }

    fn read_costs(&self, model: &Model) -> CostVector {
        let weak = self.names.generate_name("weak");
        let tuples = model.list_atoms().into_iter().filter(|atom| is_named(*atom, &weak));
        sum_by_level(tuples.filter_map(|atom| {
            Some((atom.arguments()[1].as_number()?, i64::from(atom.arguments()[0].as_number()?)))
        }))
    }
}

fn sum_by_level(weights: impl Iterator<Item = (i32, i64)>) -> CostVector {
    let mut costs = CostVector::new();
    weights.for_each(|(level, weight)| *costs.entry(level).or_default() += weight);
    costs
}

/// Returns each level with both costs, highest first.
fn zip_levels<'a>(
    left: &'a CostVector,
    right: &'a CostVector,
) -> impl Iterator<Item = (i32, i64, i64)> {
    let all: BTreeSet<i32> = left.keys().chain(right.keys()).copied().collect();
    let cost = |costs: &CostVector, level| costs.get(&level).copied().unwrap_or(0);
    all.into_iter().rev().map(move |level| (level, cost(left, level), cost(right, level)))
}

fn compare_costs(left: &CostVector, right: &CostVector) -> Order {
    let mut orders = zip_levels(left, right).map(|(_, left, right)| left.cmp(&right));
    orders.find(|order| order.is_ne()).unwrap_or(Order::Equal)
}

fn format_cost_comparison(left: &CostVector, right: &CostVector) -> String {
    let mut parts = zip_levels(left, right)
        .map(|(level, left, right)| format!("{left} against {right} on level {level}"));
    match parts.join(", then ") {
        parts if parts.is_empty() => "no weak constraint costs anything in either".into(),
        parts => format!("the costs are {parts}"),
    }
}
