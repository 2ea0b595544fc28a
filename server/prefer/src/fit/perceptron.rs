//! Coactive learning with the preference perceptron: each ordering adds the difference of its
//! feature vectors to the weights.

use las_learn::ExampleIndex;

use super::feedback::{Direction, Feedback};
use super::margin::RankingConstraint;
use crate::elicit::parse_answer_number;
use crate::{Error, Result};

/// A critique's feature has weight 0 until the answer that introduced it.
pub(crate) fn fit_weights(
    feedback: &Feedback,
    constraints: &[RankingConstraint],
) -> Result<Vec<f64>> {
    let (task, features) = (feedback.task, feedback.features);
    let mut weights = vec![0.0; features.len()];
    for constraint in constraints.iter().filter(|constraint| constraint.margin > 0.0) {
        let (ExampleIndex::Ordering(ordering), Some(worse)) =
            (constraint.example_index, constraint.worse)
        else {
            let message = "`--fit=perceptron` replays orderings; `#best` needs `--fit=margin`";
            return Err(Error::from_task_error(
                message,
                Some(task.examples[constraint.better].origin),
            ));
        };
        let better =
            feedback.find_extreme_vector(constraint.better, Direction::Minimize, &weights)?;
        let worse = feedback.find_extreme_vector(worse, Direction::Minimize, &weights)?;
        let Some((better, worse)) = better.zip(worse) else { continue };
        let answer = parse_answer_number(&task.orderings[ordering]);
        for (feature, difference) in worse.compute_difference(&better) {
            if features[feature].critique_of <= answer {
                weights[feature] += difference as f64;
            }
        }
    }
    Ok(weights)
}
