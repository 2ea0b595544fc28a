//! Query selection: constructs configurations that have high utility, and differ where the weights
//! are uncertain.

use fastrand::Rng;
use itertools::Itertools;
use las_clingo::CancellationToken;

use crate::Result;
use crate::configuration::ProjectedContext;
use crate::fit::PreferenceModel;
use crate::grounded_context::{AnswerSet, compute_dot_product};
use crate::solver::SolverEffort;

/// The expected number of features that get a random weight for each alternative configuration.
const SAMPLED_FEATURE_COUNT: f64 = 12.0;
/// Sampled weights are scaled so that the largest tuple cost has this magnitude.
const RESOLUTION: f64 = 60.0;

/// Returns up to `count` distinct configurations. The first is optimal under the current weights,
/// and each other one under sampled weights that also fit the answers.
pub(super) fn construct_configurations(
    projected: &ProjectedContext,
    model: &PreferenceModel,
    count: usize,
    seed: i32,
    cancel: &CancellationToken,
) -> Result<Vec<AnswerSet>> {
    let mut rng = Rng::with_seed(seed as u64);
    let mut found: Vec<AnswerSet> = Vec::new();
    while found.len() < count {
        let weights = match found.is_empty() {
            true => model.weights.clone(),
            false => sample_consistent_weights(projected, model, &mut rng)?,
        };
        let next = projected.grounded.find_optimum(
            SolverEffort::Quick { seed: rng.u32(..) },
            cancel,
            |builder| {
                builder.minimize_cost(&weights, 1.0);
                found.iter().for_each(|previous| {
                    builder.forbid_conjunction(&projected.list_literals(previous))
                });
            },
        )?;
        let Some(next) = next else { break };
        found.push(next);
    }
    Ok(found)
}

/// Samples a few random weights, then applies the smallest correction that fits the answers.
/// Weights that the answers determine are restored, and the others keep their sampled values.
fn sample_consistent_weights(
    projected: &ProjectedContext,
    model: &PreferenceModel,
    rng: &mut Rng,
) -> Result<Vec<f64>> {
    let mut max_amounts = vec![0.0; model.weights.len()];
    for (feature, tuple) in &projected.grounded.feature_tuples {
        max_amounts[*feature] = f64::from(tuple.weight).abs().max(max_amounts[*feature]);
    }
    let probability = SAMPLED_FEATURE_COUNT / max_amounts.len() as f64;
    let sample_weight = |max_amount: &f64| match *max_amount > 0.0 && rng.f64() < probability {
        true => (2.0 * rng.f64() - 1.0) / max_amount,
        false => 0.0,
    };
    let sample = max_amounts.iter().map(sample_weight).collect_vec();
    let mut program = model.program.clone();
    program
        .rows
        .iter_mut()
        .for_each(|row| row.margin -= compute_dot_product(&row.difference, &sample));
    let correction = program.solve_l1(usize::MAX)?.expect("there is no limit");
    let weights =
        sample.iter().zip(correction).map(|(sample, correction)| sample + correction).collect_vec();
    let tuple_costs =
        weights.iter().zip(max_amounts).map(|(weight, max_amount)| (weight * max_amount).abs());
    let max_cost = tuple_costs.fold(f64::EPSILON, f64::max);
    Ok(weights.iter().map(|weight| weight * RESOLUTION / max_cost).collect())
}
