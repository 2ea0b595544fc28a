//! Max-margin fitting of weights: sparse ranking for orderings, and cutting planes for `#best`
//! examples.

use itertools::Itertools;
use las_learn::ExampleIndex;
use las_syntax::Relation;
use las_task::{Comparand, Polarity, Quantifier};
use rayon::prelude::*;

use super::feedback::{Direction, Feedback};
use super::program::{MarginProgram, MarginRow};
use crate::grounded_context::{FeatureVector, compute_dot_product};
use crate::{Error, Result};

const MAX_ITERATIONS: usize = 200;
/// A new pair must violate its margin by this much more than the existing pairs do.
const MIN_PROGRESS: f64 = 0.1;
/// The factor on the slack cost of hard examples, used if that satisfies them all.
const HARD_COST_FACTOR: f64 = 1000.0;
/// Enough features can overfit noise, so the fit of the hard examples stops once the row count
/// times the square of the feature count exceeds this.
const MAX_HARD_FIT_WORK: usize = 20_000_000;
/// The default slack cost selects the right features, but biases their weights. So these are
/// refitted at each of these slack costs, the second time without outliers.
const REFIT_SLACK_COSTS: [f64; 2] = [4.0, 12.0];
/// A pair with at least this slack is an outlier: its order is reversed by a whole margin.
const OUTLIER_SLACK: f64 = 2.0;

/// The constraint that one example is better than another, or than every other answer set.
pub(crate) struct RankingConstraint {
    pub example_index: ExampleIndex,
    pub better: usize,
    /// `None` for a `#best` example.
    pub worse: Option<usize>,
    /// 0 if a tie is enough.
    pub margin: f64,
    is_cautious: bool,
    /// The pairs of better and worse answer sets generated so far, each with its margin.
    pairs: Vec<(FeatureVector, FeatureVector, f64)>,
}

pub(crate) fn list_ranking_constraints(feedback: &Feedback) -> Result<Vec<RankingConstraint>> {
    let task = feedback.task;
    let build_constraint = |example_index, better, worse, margin, is_cautious| RankingConstraint {
        example_index,
        better,
        worse,
        margin,
        is_cautious,
        pairs: Vec::new(),
    };
    let best = task.examples.iter().positions(|example| example.polarity == Polarity::Best);
    let mut constraints = best
        .map(|index| build_constraint(ExampleIndex::Example(index), index, None, 1.0, true))
        .collect_vec();
    for (index, ordering) in task.orderings.iter().enumerate() {
        let reject = |message| Err(Error::from_task_error(message, Some(ordering.origin)));
        let (left, Comparand::Example(right)) = (ordering.left, &ordering.right) else {
            return reject(
                "fitted weights have no fixed scale, so they cannot meet a bound on costs",
            );
        };
        let directions = match ordering.relation {
            Relation::Less => vec![(left, *right, 1.0)],
            Relation::Greater => vec![(*right, left, 1.0)],
            Relation::LessOrEqual => vec![(left, *right, 0.0)],
            Relation::GreaterOrEqual => vec![(*right, left, 0.0)],
            Relation::Equal => vec![(left, *right, 0.0), (*right, left, 0.0)],
            Relation::NotEqual => {
                return reject(
                    "`!=` does not say which is better, so no weights can be fitted to it",
                );
            }
        };
        let is_cautious = ordering.quantifier == Quantifier::Cautious;
        constraints.extend(directions.into_iter().map(|(better, worse, margin)| {
            build_constraint(
                ExampleIndex::Ordering(index),
                better,
                Some(worse),
                margin,
                is_cautious,
            )
        }));
    }
    Ok(constraints)
}

/// Returns real-valued weights, and the program that they solve.
pub(crate) fn fit_weights(
    feedback: &Feedback,
    constraints: &mut [RankingConstraint],
) -> Result<(Vec<f64>, MarginProgram)> {
    let is_structured = constraints.iter().any(|constraint| constraint.worse.is_none());
    let mut weights = vec![0.0; feedback.features.len()];
    let mut program = create_program(feedback, constraints, is_structured);
    for _ in 0..MAX_ITERATIONS {
        let changes = constraints
            .par_iter_mut()
            .map(|constraint| constraint.update_pairs(feedback, &weights));
        if !changes.collect::<Result<Vec<_>>>()?.contains(&true) {
            break;
        }
        program.rows = build_rows(constraints);
        weights = match is_structured {
            true => program.solve_l2()?,
            false => fit_ranking(feedback, constraints, &program)?,
        };
    }
    Ok((weights, program))
}

/// Creates a program without rows. An example without a penalty gets the maximum penalty of the
/// others.
fn create_program(
    feedback: &Feedback,
    constraints: &[RankingConstraint],
    is_structured: bool,
) -> MarginProgram {
    let penalties = constraints
        .iter()
        .map(|constraint| constraint.example_index.penalty(feedback.task))
        .collect_vec();
    let max_penalty = penalties.iter().flatten().max().map_or(1, |penalty| *penalty);
    let penalties = penalties.iter().map(|it| f64::from(it.unwrap_or(max_penalty))).collect_vec();
    let (feature_count, constraint_count) = (feedback.features.len(), constraints.len() as f64);
    let lambda = feedback.task.options.lambda.unwrap_or_else(|| {
        // By chance alone, the best of p irrelevant features appears √(2 ln p) times as good as a
        // typical one. With few pairs, each needs a higher weight.
        let ranking_lambda =
            3.0 / (2.0 * (feature_count as f64 + 1.0).ln()).sqrt() + 100.0 / constraint_count;
        let lambda = if is_structured { 10.0 } else { ranking_lambda };
        lambda * constraint_count / penalties.iter().sum::<f64>().max(1.0)
    });
    MarginProgram {
        feature_count,
        rows: Vec::new(),
        slack_costs: penalties.iter().map(|it| lambda * it).collect(),
    }
}

/// Omits the pairs that the task's own weak constraints order, since no weights can affect them.
fn build_rows(constraints: &[RankingConstraint]) -> Vec<MarginRow> {
    let rows = constraints.iter().enumerate().flat_map(|(constraint_index, it)| {
        let tied_pairs =
            it.pairs.iter().filter(|(better, worse, _)| better.compare_fixed_costs(worse).is_eq());
        tied_pairs.map(move |(better, worse, margin)| MarginRow {
            constraint_index,
            difference: worse.compute_difference(better),
            margin: *margin,
        })
    });
    rows.collect()
}

fn fit_ranking(
    feedback: &Feedback,
    constraints: &[RankingConstraint],
    program: &MarginProgram,
) -> Result<Vec<f64>> {
    let is_hard = |constraint_index: usize| {
        constraints[constraint_index].example_index.penalty(feedback.task).is_none()
    };
    let satisfies_hard = |weights: &Vec<f64>| {
        program.rows.iter().all(|row| {
            !is_hard(row.constraint_index) || row.compute_slack(weights) < 0.999 * row.margin + 1e-4
        })
    };
    let mut weights = program.solve_l1(usize::MAX)?.expect("there is no limit");
    if feedback.task.options.lambda.is_some() {
        return Ok(weights);
    }
    let mut refit_program = program.with_min_mean_cost(REFIT_SLACK_COSTS[0]);
    weights = refit_program.refit_weights(&weights)?;
    let mut inlier_program = program.with_min_mean_cost(REFIT_SLACK_COSTS[1]);
    inlier_program.rows.retain(|row| row.compute_slack(&weights) < OUTLIER_SLACK);
    weights = inlier_program.refit_weights(&weights)?;
    if satisfies_hard(&weights) {
        return Ok(weights);
    }
    (0..constraints.len())
        .filter(|index| is_hard(*index))
        .for_each(|index| refit_program.slack_costs[index] *= HARD_COST_FACTOR);
    let limit = (MAX_HARD_FIT_WORK / program.rows.len()).isqrt();
    Ok(refit_program.solve_l1(limit)?.filter(satisfies_hard).unwrap_or(weights))
}

impl RankingConstraint {
    /// Finds the witness pair under `weights`, and returns whether `pairs` changed. A brave
    /// ordering keeps its most favorable pair; the other constraints accumulate their most violated
    /// pairs.
    fn update_pairs(&mut self, feedback: &Feedback, weights: &[f64]) -> Result<bool> {
        let (better, worse) = match (self.worse, self.is_cautious) {
            (Some(_), true) => (Direction::Maximize, Direction::Minimize),
            _ => (Direction::Minimize, Direction::Maximize),
        };
        let Some(better) = feedback.find_extreme_vector(self.better, better, weights)? else {
            return Ok(false);
        };
        let other = match self.worse {
            Some(example) => {
                feedback.find_extreme_vector(example, worse, weights)?.map(|it| (it, self.margin))
            }
            None => feedback.find_most_violating(self.better, weights)?,
        };
        let Some((worse, margin)) = other else { return Ok(false) };
        let mut is_new = false;
        // A partial `#best` example is represented by its minimum-cost answer set.
        for (stored, ..) in self.pairs.iter_mut().filter(|_| self.worse.is_none()) {
            if compute_dot_product(&stored.compute_difference(&better), weights) > MIN_PROGRESS {
                (*stored, is_new) = (better.clone(), true);
            }
        }
        let compute_violation = |(better, worse, margin): &(FeatureVector, FeatureVector, f64)| {
            margin - compute_dot_product(&worse.compute_difference(better), weights)
        };
        let pair = (better, worse, margin);
        let max_violation = self.pairs.iter().map(compute_violation).reduce(f64::max);
        let should_add = match max_violation {
            None => true,
            Some(max_violation) if self.is_cautious => {
                compute_violation(&pair) > max_violation.max(0.0) + MIN_PROGRESS
            }
            Some(max_violation) => compute_violation(&pair) < max_violation - MIN_PROGRESS,
        };
        if should_add {
            self.pairs.retain(|_| self.is_cautious);
            self.pairs.push(pair);
        }
        Ok(is_new || should_add)
    }
}

/// Builds the program for `weights` that another method fitted.
pub(crate) fn build_program_for_weights(
    feedback: &Feedback,
    constraints: &mut [RankingConstraint],
    weights: &[f64],
) -> Result<MarginProgram> {
    for constraint in constraints.iter_mut() {
        constraint.update_pairs(feedback, weights)?;
    }
    Ok(MarginProgram {
        rows: build_rows(constraints),
        ..create_program(feedback, constraints, false)
    })
}
