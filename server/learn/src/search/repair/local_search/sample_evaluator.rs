//! Estimates the score of a hypothesis from its coverage of a sample of the queries.

use std::hash::{Hash, Hasher};

use fastrand::Rng;
use rustc_hash::FxHasher;

use crate::framework::context::SearchResult;
use crate::framework::problem::{HARD_WEIGHT, LearningProblem};
use crate::framework::work::WorkCounter;
use crate::search::repair::checker::CoverageChecker;
use crate::search::repair::checker::asp_solver::NONE;
use crate::search::repair::queries::{LabeledQuery, build_labeled_queries};

/// Every hypothesis is checked on at least this many queries.
const MIN_SAMPLE_SIZE: usize = 16;
/// The weight of a hard query, in multiples of the median rule cost.
const HARD_QUERY_WEIGHT: f32 = 2.0;

pub(super) struct SampleEvaluator<'a> {
    pub checker: CoverageChecker<'a>,
    /// Shuffled, so that every prefix is a random sample.
    pub queries: Vec<LabeledQuery>,
    pub weights: Vec<f32>,
    pub costs: Vec<u32>,
    /// The median cost of a rule.
    pub median_cost: f32,
    total_weight: f32,
}

/// The result of evaluating a hypothesis.
pub(super) struct SampleEvaluation {
    /// For a prefix of the queries, whether each has an answer set.
    pub answers: Vec<bool>,
    /// Exact if all queries were checked, except that hard ones have a finite weight.
    pub score: f32,
    /// The part of the score that adding rules cannot reduce.
    pub irreducible_score: f32,
    /// A hash of the answers, the answer sets, and the refutations of the unsatisfiable queries.
    pub behavior_hash: u64,
}

impl<'a> SampleEvaluator<'a> {
    pub fn new(
        problem: &'a LearningProblem<'a>,
        candidates: &[usize],
        rng: &mut Rng,
    ) -> SampleEvaluator<'a> {
        let costs: Vec<_> = candidates.iter().map(|rule| problem.candidates[*rule].cost).collect();
        let median = itertools::sorted(&costs).nth(costs.len() / 2);
        let median_cost = median.map_or(1, |cost| (*cost).max(1)) as f32;
        let mut queries = build_labeled_queries(problem);
        rng.shuffle(&mut queries);
        let get_weight = |query: &LabeledQuery| match query.penalty {
            HARD_WEIGHT => HARD_QUERY_WEIGHT * median_cost,
            penalty => penalty as f32,
        };
        let weights: Vec<_> = queries.iter().map(get_weight).collect();
        SampleEvaluator {
            checker: CoverageChecker::new(problem, candidates),
            total_weight: weights.iter().sum(),
            queries,
            weights,
            costs,
            median_cost,
        }
    }

    pub fn compute_cost(&self, hypothesis: &[u32]) -> u64 {
        hypothesis.iter().map(|rule| u64::from(self.costs[*rule as usize])).sum()
    }

    /// Returns the total weight of all queries divided by that of the first `checked_count`.
    pub fn compute_scale(&self, checked_count: usize) -> f32 {
        self.total_weight / self.weights[..checked_count].iter().sum::<f32>().max(f32::MIN_POSITIVE)
    }

    /// Checks `hypothesis` on a sample of the queries, and then on the others until the score
    /// exceeds `cutoff`.
    pub fn evaluate_on_sample(
        &mut self,
        hypothesis: &[u32],
        cutoff: f32,
        work_counter: &mut WorkCounter,
    ) -> SearchResult<SampleEvaluation> {
        let (cost, sample_size) =
            (self.compute_cost(hypothesis) as f32, MIN_SAMPLE_SIZE.min(self.queries.len()));
        let (mut answers, mut hasher) = (Vec::new(), FxHasher::default());
        let (mut failed_weight, mut irreparable_weight) = (0.0, 0.0);
        for (query, weight) in self.queries.iter().zip(&self.weights) {
            let is_sampled = answers.len() < sample_size;
            if !is_sampled && cost + failed_weight > cutoff {
                break;
            }
            let answer = self.checker.has_extension(query.query_index, hypothesis, work_counter)?;
            if is_sampled && answer {
                self.checker.solver(query.query_index).is_true.hash(&mut hasher);
            } else if is_sampled && query.expects_answer_set {
                let refutations =
                    self.checker.analyze_refutation(query.query_index, hypothesis, work_counter)?;
                refutations[0].invalidating.hash(&mut hasher);
                if refutations[0].invalidating.iter().all(|word| *word == 0) {
                    irreparable_weight += weight;
                } else {
                    let sources = &self.checker.solver(query.query_index).sources;
                    sources.iter().for_each(|source| (*source == NONE).hash(&mut hasher));
                }
            }
            failed_weight += if answer == query.expects_answer_set { 0.0 } else { *weight };
            answers.push(answer);
        }
        let hashed_count =
            if answers.len() == self.queries.len() { answers.len() } else { sample_size };
        answers[..hashed_count].hash(&mut hasher);
        Ok(SampleEvaluation {
            score: cost + failed_weight * self.compute_scale(answers.len()),
            irreducible_score: cost + irreparable_weight * self.compute_scale(sample_size),
            behavior_hash: hasher.finish(),
            answers,
        })
    }
}
