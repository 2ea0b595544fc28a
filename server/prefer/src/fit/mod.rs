//! Fitting integer weights to a task's orderings and `#best` examples.

mod feedback;
mod margin;
mod perceptron;
mod program;
mod round;

use itertools::Itertools;
use las_clingo::CancellationToken;
use las_learn::{ExampleIndex, Hypothesis};
use las_space::Candidate;
use las_task::{Comparand, FitMethod, Polarity, Quantifier, Task};

use crate::grounded_context::compute_dot_product;
use crate::{Error, Result, list_features};
pub(crate) use feedback::Feedback;
pub(crate) use margin::RankingConstraint;
pub(crate) use program::MarginProgram;

/// Learns weak constraints with integer weights on one level, and the examples that they leave
/// uncovered.
pub fn learn_weights(task: &Task, cancel: &CancellationToken) -> Result<Hypothesis> {
    let features = list_features(task)?;
    let feedback = Feedback::new(task, &features, cancel)?;
    let model = PreferenceModel::new(&feedback)?;
    if model.constraints.is_empty() {
        let message = "there is nothing to fit weights to: add orderings or `#best` examples, or \
                       answer the questions of `las elicit`";
        return Err(Error::from_task_error(message, None));
    }
    if feedback.extensions.iter().all(|extension| extension.sample.is_none()) {
        // If the background has no answer set, this returns an error that names the cause.
        crate::recommend_configurations(task, &task.examples[0].context, None, cancel)?;
    }
    let rules = model.build_rules(&feedback);
    match model.list_uncovered_examples(&feedback) {
        Some(uncovered) => Ok(Hypothesis::new(task, rules, uncovered)),
        None => las_learn::evaluate_hypothesis_fast(task, rules)
            .map_err(|error| Error::from_task_error(error.message, error.origin)),
    }
}

/// Returns the rules of [`learn_weights`] without evaluating their coverage. Empty if there is no
/// feedback.
pub fn learn_rules(task: &Task, cancel: &CancellationToken) -> Result<Vec<Candidate>> {
    let features = list_features(task)?;
    let feedback = Feedback::new(task, &features, cancel)?;
    Ok(PreferenceModel::new(&feedback)?.build_rules(&feedback))
}

pub(crate) struct PreferenceModel {
    /// The cost per unit of each feature. All values are integers.
    pub weights: Vec<f64>,
    pub constraints: Vec<RankingConstraint>,
    pub program: MarginProgram,
}

impl PreferenceModel {
    pub fn new(feedback: &Feedback) -> Result<PreferenceModel> {
        let mut constraints = margin::list_ranking_constraints(feedback)?;
        let (weights, program) = if feedback.task.options.fit == Some(FitMethod::Perceptron) {
            let weights = perceptron::fit_weights(feedback, &constraints)?;
            let program = margin::build_program_for_weights(feedback, &mut constraints, &weights)?;
            (round::scale_into_range(feedback, &weights), program)
        } else {
            let (weights, program) = margin::fit_weights(feedback, &mut constraints)?;
            (round::round_weights(feedback, &weights, &program), program)
        };
        Ok(PreferenceModel { weights, constraints, program })
    }

    /// Returns the rules by descending absolute weight.
    pub fn build_rules(&self, feedback: &Feedback) -> Vec<Candidate> {
        let level = feedback.compute_level();
        let weights = self.weights.iter().map(|weight| *weight as i32).enumerate();
        let weights = weights.filter(|(_, it)| *it != 0).sorted_by_key(|(_, it)| -it.abs());
        weights
            .map(|(index, weight)| feedback.features[index].to_candidate(weight, level, index + 1))
            .collect()
    }

    /// Returns `None` unless each example's cost is known without solving.
    fn list_uncovered_examples(&self, feedback: &Feedback) -> Option<Vec<ExampleIndex>> {
        let (task, extensions) = (feedback.task, &feedback.extensions);
        let mut uncovered = Vec::new();
        for (index, (example, extension)) in task.examples.iter().zip(extensions).enumerate() {
            if extension.is_ambiguous || example.polarity == Polarity::Best {
                return None;
            }
            let is_covered = extension.sample.is_some() == (example.polarity == Polarity::Positive);
            uncovered.extend((!is_covered).then_some(ExampleIndex::Example(index)));
        }
        for (index, ordering) in task.orderings.iter().enumerate() {
            let Comparand::Example(right) = ordering.right else { return None };
            let is_covered = match (&extensions[ordering.left].sample, &extensions[right].sample) {
                (Some(left), Some(right)) => {
                    let learned =
                        (compute_dot_product(&left.compute_difference(right), &self.weights)
                            as i64)
                            .cmp(&0);
                    ordering.relation.is_satisfied_by(left.compare_fixed_costs(right).then(learned))
                }
                _ => ordering.quantifier == Quantifier::Cautious,
            };
            uncovered.extend((!is_covered).then_some(ExampleIndex::Ordering(index)));
        }
        Some(uncovered)
    }
}
