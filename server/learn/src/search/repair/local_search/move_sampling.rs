//! Successive elimination on a stratified sample: estimates the score change of adding each rule to
//! a hypothesis, with few coverage checks. It is only a heuristic.
//!
//! All moves are evaluated on the same queries in turn, and a move is eliminated once it is
//! unlikely to be among the best.

use fastrand::Rng;

use super::sample_evaluator::SampleEvaluator;
use super::witnesses::Witnesses;
use crate::framework::bitset;
use crate::framework::context::SearchResult;
use crate::framework::work::WorkCounter;
use crate::search::repair::checker::CoverageCondition;

/// Sampling stops when at most this many moves remain.
const MIN_REMAINING_MOVES: usize = 2;

/// A move that adds a rule which repairs some query, or is part of a repair.
pub(super) struct ScoredMove {
    pub rule: u32,
    /// The estimated change of the score.
    pub score_change: f32,
    /// The fraction of the changed answers that were correct before.
    pub regression_rate: f32,
}

pub(super) struct MoveSampler<'a> {
    hypothesis: &'a [u32],
    strata: [Stratum; 4],
    moves: Vec<MoveStatistics>,
    witnesses: Witnesses,
    /// See [`SampleEvaluator::compute_scale`].
    scale: f32,
}

/// The queries that have the same answer and the same coverage under the hypothesis.
struct Stratum {
    has_answer_set: bool,
    /// The score change per unit of weight if an answer changes: 1 or -1.
    sign: f32,
    /// The queries that are not sampled yet. The last is sampled next.
    unsampled: Vec<usize>,
    unsampled_weight: f32,
    sample_count: f32,
}

struct MoveStatistics {
    rule: u32,
    /// The rule's cost plus its score change on the sampled queries.
    observed_change: f32,
    /// For each stratum, the number of answers that the rule changed. `is_relevant` says whether it
    /// could affect any.
    change_counts: [f32; 4],
    is_relevant: [bool; 4],
}

impl<'a> MoveSampler<'a> {
    /// `answers` are those of `hypothesis` on a prefix of the queries. Only that prefix is sampled.
    pub fn new(
        evaluator: &SampleEvaluator,
        hypothesis: &'a [u32],
        answers: &[bool],
        rules: impl Iterator<Item = u32>,
        rng: &mut Rng,
    ) -> MoveSampler<'a> {
        let scale = evaluator.compute_scale(answers.len());
        let init_statistics = |rule: u32| MoveStatistics {
            rule,
            observed_change: evaluator.costs[rule as usize] as f32 / scale,
            change_counts: [0.0; 4],
            is_relevant: [false; 4],
        };
        let kinds = [(false, false), (false, true), (true, false), (true, true)];
        MoveSampler {
            hypothesis,
            strata: kinds.map(|kind| Stratum::new(evaluator, answers, kind, rng)),
            moves: rules.map(init_statistics).collect(),
            witnesses: Witnesses::default(),
            scale,
        }
    }

    /// Returns the scored moves, best first, or `None` if the work reaches `deadline`.
    pub fn score_moves(
        mut self,
        evaluator: &mut SampleEvaluator,
        deadline: u64,
        work_counter: &mut WorkCounter,
    ) -> SearchResult<Option<Vec<ScoredMove>>> {
        let mut eliminated = Vec::new();
        // Two queries are sampled between eliminations, so that both improvements and regressions
        // are observed.
        for should_eliminate in [false, true].into_iter().cycle() {
            let Some((stratum, query_index)) = self.take_next_query(evaluator) else { break };
            if !self.evaluate_moves(evaluator, stratum, query_index, deadline, work_counter)? {
                return Ok(None);
            }
            if should_eliminate {
                work_counter.add_work(4 * self.moves.len() as u64)?;
                let (threshold, strata) = (self.compute_threshold(), &self.strata);
                let newly_eliminated = self
                    .moves
                    .extract_if(.., |it| it.compute_optimistic_bound(strata) >= threshold);
                eliminated.extend(
                    newly_eliminated.filter_map(|it| it.to_scored_move(strata, self.scale)),
                );
                if self.moves.len() <= MIN_REMAINING_MOVES {
                    break;
                }
            }
        }
        let remaining =
            self.moves.iter().filter_map(|it| it.to_scored_move(&self.strata, self.scale));
        let mut scored_moves: Vec<_> = remaining.chain(eliminated).collect();
        scored_moves
            .sort_by(|a, b| a.score_change.total_cmp(&b.score_change).then(a.rule.cmp(&b.rule)));
        Ok(Some(scored_moves))
    }

    /// Takes a query from the stratum with the largest unsampled weight per sample.
    fn take_next_query(&mut self, evaluator: &SampleEvaluator) -> Option<(usize, usize)> {
        let get_uncertainty = |it: &Stratum| it.unsampled_weight / (1.0 + it.sample_count);
        let nonempty =
            self.strata.iter_mut().enumerate().filter(|(_, it)| !it.unsampled.is_empty());
        let (index, stratum) =
            nonempty.max_by(|a, b| get_uncertainty(a.1).total_cmp(&get_uncertainty(b.1)))?;
        let query_index = stratum.unsampled.pop()?;
        stratum.unsampled_weight -= evaluator.weights[query_index];
        stratum.sample_count += 1.0;
        Some((index, query_index))
    }

    /// Evaluates each remaining move on one query. Returns `false` if the work reaches `deadline`.
    fn evaluate_moves(
        &mut self,
        evaluator: &mut SampleEvaluator,
        stratum: usize,
        query_index: usize,
        deadline: u64,
        work_counter: &mut WorkCounter,
    ) -> SearchResult<bool> {
        let (problem_query, checker) =
            (evaluator.queries[query_index].query_index, &mut evaluator.checker);
        let Stratum { has_answer_set, sign, .. } = self.strata[stratum];
        let mut refutations = Vec::new();
        if checker.has_extension(problem_query, self.hypothesis, work_counter)? {
            self.witnesses.reset_from_solver(checker.solver(problem_query));
        } else {
            refutations =
                checker.analyze_refutation(problem_query, self.hypothesis, work_counter)?;
        }
        let mut extended = [self.hypothesis, &[0]].concat();
        for statistics in &mut self.moves {
            let rule = statistics.rule;
            let is_invalidated =
                |refutation: &CoverageCondition| bitset::contains(&refutation.invalidating, rule);
            let may_change = if has_answer_set {
                !self.witnesses.is_likely_satisfiable(checker.get_instances(
                    problem_query,
                    rule,
                    work_counter,
                )?)
            } else {
                refutations.iter().all(is_invalidated)
            };
            statistics.is_relevant[stratum] |= may_change || refutations.iter().any(is_invalidated);
            if work_counter.work() >= deadline {
                return Ok(false);
            } else if !may_change {
                continue;
            }
            extended[self.hypothesis.len()] = rule;
            if checker.has_extension(problem_query, &extended, work_counter)? != has_answer_set {
                statistics.change_counts[stratum] += 1.0;
                statistics.observed_change += sign * evaluator.weights[query_index];
            } else if has_answer_set
                && checker.solver(problem_query).iter_supporting_candidates().all(|it| it != rule)
            {
                self.witnesses.add_answer_set(checker.solver(problem_query));
            }
        }
        Ok(true)
    }

    /// Returns the elimination threshold: the third-lowest estimated score change, capped at 0. A
    /// move whose optimistic bound is not below it is eliminated.
    fn compute_threshold(&self) -> f32 {
        let mut estimates: Vec<_> =
            self.moves.iter().map(|it| it.estimate_change(&self.strata)).collect();
        if estimates.len() <= MIN_REMAINING_MOVES {
            return 0.0;
        }
        estimates.select_nth_unstable_by(MIN_REMAINING_MOVES, f32::total_cmp).1.min(0.0)
    }
}

impl Stratum {
    /// Orders the queries randomly, so that those with large weights tend to be sampled first.
    fn new(
        evaluator: &SampleEvaluator,
        answers: &[bool],
        kind: (bool, bool),
        rng: &mut Rng,
    ) -> Stratum {
        let (has_answer_set, is_covered) = kind;
        let mut unsampled: Vec<_> = (0..answers.len()).collect();
        unsampled.retain(|&it| {
            (answers[it], answers[it] == evaluator.queries[it].expects_answer_set) == kind
        });
        // Positive floats have the same order as their bit patterns.
        unsampled.sort_by_cached_key(|it| (evaluator.weights[*it] / (rng.f32() + 1e-6)).to_bits());
        Stratum {
            has_answer_set,
            sign: if is_covered { 1.0 } else { -1.0 },
            unsampled_weight: unsampled.iter().map(|it| evaluator.weights[*it]).sum(),
            unsampled,
            sample_count: 0.0,
        }
    }
}

impl MoveStatistics {
    fn to_scored_move(&self, strata: &[Stratum; 4], scale: f32) -> Option<ScoredMove> {
        let find_strata = |sign: f32| (0..4).filter(move |index| strata[*index].sign == sign);
        let estimate_change_count = |sign: f32| -> f32 {
            let get_change_rate =
                |index: usize| self.change_counts[index] / strata[index].sample_count.max(1.0);
            find_strata(sign)
                .map(|index| {
                    get_change_rate(index)
                        * (strata[index].sample_count + strata[index].unsampled.len() as f32)
                })
                .sum()
        };
        find_strata(-1.0).any(|index| self.is_relevant[index]).then(|| ScoredMove {
            rule: self.rule,
            score_change: scale * self.estimate_change(strata),
            regression_rate: estimate_change_count(1.0)
                / (estimate_change_count(1.0) + estimate_change_count(-1.0) + 0.5),
        })
    }

    /// Improvements are shrunk slightly, to correct for selection bias among many moves.
    fn estimate_change(&self, strata: &[Stratum; 4]) -> f32 {
        self.extrapolate_change(strata, |index, stratum| {
            self.change_counts[index]
                / (stratum.sample_count + f32::from(stratum.sign < 0.0)).max(1.0)
        })
    }

    /// Returns an optimistic bound on the score change.
    fn compute_optimistic_bound(&self, strata: &[Stratum; 4]) -> f32 {
        self.extrapolate_change(strata, |index, stratum| {
            let pseudocount = if self.is_relevant[index] { 1.0 } else { 0.5 };
            (self.change_counts[index] - stratum.sign * pseudocount).max(0.0)
                / (stratum.sample_count + pseudocount)
        })
    }

    /// `get_change_rate` returns the fraction of a stratum's unsampled queries whose answer would
    /// change.
    fn extrapolate_change(
        &self,
        strata: &[Stratum; 4],
        get_change_rate: impl Fn(usize, &Stratum) -> f32,
    ) -> f32 {
        let extrapolate_stratum = |(index, it): (usize, &Stratum)| {
            it.sign * it.unsampled_weight * get_change_rate(index, it)
        };
        self.observed_change + strata.iter().enumerate().map(extrapolate_stratum).sum::<f32>()
    }
}
