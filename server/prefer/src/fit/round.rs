//! Rounds real weights to small integers that order the pairs in the same way.

use itertools::Itertools;

use super::feedback::Feedback;
use super::program::MarginProgram;
use crate::grounded_context::compute_dot_product;

/// clingo adds the costs of two answer sets in 32 bits.
const MAX_COST: f64 = (1 << 29) as f64;
/// The maximum rounding error, relative to the norm of the weights.
const MAX_ERROR: f64 = 0.02;
/// The ratio between consecutive scales, once increments of 1 are too small.
const SCALE_GROWTH: f64 = 1.05;

/// Returns the rounded weights at the smallest scale at which they are within `MAX_ERROR` of
/// `weights`, and correctly order each pair that `weights` does. If there is no such scale, returns
/// those that misorder the fewest pairs within clingo's range.
pub(crate) fn round_weights(
    feedback: &Feedback,
    weights: &[f64],
    program: &MarginProgram,
) -> Vec<f64> {
    let largest = weights.iter().fold(0.0, |max_value, it| it.abs().max(max_value));
    if largest == 0.0 {
        return weights.to_vec();
    }
    let norms = program.compute_norms();
    let compute_norm = |get_value: &dyn Fn(usize) -> f64| {
        (0..weights.len())
            .map(|index| (get_value(index) * norms[index]).powi(2))
            .sum::<f64>()
            .sqrt()
    };
    let satisfied_rows =
        program.rows.iter().filter(|row| row.compute_slack(weights) < 0.9 * row.margin + 1e-4);
    let satisfied_rows = satisfied_rows.collect_vec();
    let limit = compute_max_scale(feedback, weights);
    let mut closest = (usize::MAX, Vec::new());
    let mut max_weight = 1.0;
    loop {
        let scale = limit.min(max_weight / largest);
        let rounded = scale_weights(weights, scale);
        let error = compute_norm(&|index| rounded[index] / scale - weights[index])
            / compute_norm(&|index| weights[index]);
        let violated_rows = satisfied_rows
            .iter()
            .filter(|row| compute_dot_product(&row.difference, &rounded) < row.margin.min(1.0));
        let violated_count =
            if error <= MAX_ERROR || scale == limit { violated_rows.count() } else { usize::MAX };
        if violated_count < closest.0 {
            closest = (violated_count, rounded);
        }
        if violated_count == 0 || scale == limit {
            return closest.1;
        }
        max_weight = (max_weight * SCALE_GROWTH).ceil();
    }
}

/// Returns the integer `weights` unchanged, or scaled down if their costs would overflow in clingo.
pub(crate) fn scale_into_range(feedback: &Feedback, weights: &[f64]) -> Vec<f64> {
    scale_weights(weights, compute_max_scale(feedback, weights).min(1.0))
}

fn scale_weights(weights: &[f64], scale: f64) -> Vec<f64> {
    weights.iter().map(|weight| (weight * scale).round()).collect()
}

fn compute_max_scale(feedback: &Feedback, weights: &[f64]) -> f64 {
    let costs = feedback.grounded_contexts.iter().map(|grounded| {
        let tuples = grounded.feature_tuples.iter();
        tuples.map(|(feature, it)| (weights[*feature] * f64::from(it.weight)).abs()).sum::<f64>()
    });
    MAX_COST / costs.chain(weights.iter().map(|weight| weight.abs())).fold(0.0, f64::max)
}
