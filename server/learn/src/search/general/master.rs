//! The master problem, which proposes hypotheses, and its refinement with counterexamples.

use std::collections::BTreeMap;

use las_clingo::{Backend, Control, Literal};
use las_syntax::Relation;
use las_task::{Comparand, Polarity, Quantifier};
use rustc_hash::FxHashMap;

use super::counterexamples::CoverageResults;
use super::encode::AnswerSetEncoder;
use super::inject;
use crate::framework::context::SearchResult;
use crate::framework::cost_encoding::{
    AnswerSet, LevelCosts, Optimality, encode_at_least, get_witness_relation,
};
use crate::framework::problem::{HARD_WEIGHT, LearningProblem, penalty_to_weight};
use crate::framework::subproblem::Subproblem;
use crate::framework::work::WorkCounter;

/// Excluding an answer set is cheap, so up to this many are excluded per proposal.
const WITNESSES_PER_PROPOSAL: usize = 8;

pub(super) struct MasterProblem<'a> {
    pub control: Control,
    /// The weighted literals of the score. The caller moves them into its objective.
    pub score_terms: Vec<(Literal, u64)>,
    /// The same for each injected level below the score's, highest first.
    pub tie_breaks: Vec<Vec<(Literal, u64)>>,
    problem: &'a LearningProblem<'a>,
    /// For each candidate, the atom that is true if it is in the hypothesis.
    rule_atoms: Vec<Literal>,
    /// For each goal, the atom that is true if the master assumes that the goal is satisfied.
    coverage_atoms: Vec<(CoverageGoal, Literal)>,
    injected_costs: Vec<(Literal, u64)>,
    /// The costs of the answer set in the program copy of each `#best` example.
    best_example_costs: FxHashMap<usize, LevelCosts>,
}

/// What some examples require. The index refers to the queries, the orderings or the examples.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum CoverageGoal {
    NoAnswerSet(usize),
    SomeAnswerSet(usize),
    Ordering(usize),
    Best(usize),
}

pub(super) struct Proposal {
    pub rules: Vec<usize>,
    pub injected_cost: u64,
    assumed_goals: Vec<(CoverageGoal, Literal)>,
}

impl<'a> MasterProblem<'a> {
    pub fn new(subproblem: &Subproblem<'a>) -> SearchResult<MasterProblem<'a>> {
        let (problem, task) = (subproblem.problem, subproblem.problem.task);
        let mut control = Control::new(&[])?;
        let injected = inject::ground_injections(&mut control, problem)?;
        let example_goals =
            task.examples.iter().enumerate().map(|(index, example)| match example.polarity {
                Polarity::Positive => {
                    (CoverageGoal::SomeAnswerSet(problem.query_indices[index]), example.penalty)
                }
                Polarity::Negative => {
                    (CoverageGoal::NoAnswerSet(problem.query_indices[index]), example.penalty)
                }
                Polarity::Best => (CoverageGoal::Best(index), example.penalty),
            });
        let ordering_goals = task
            .orderings
            .iter()
            .enumerate()
            .map(|(index, it)| (CoverageGoal::Ordering(index), it.penalty));
        let mut coverage_atoms = BTreeMap::new();
        let mut score_terms = injected.costs.clone();
        let rule_atoms = control.with_backend(|backend| {
            let rule_atoms = injected.rule_atoms.unwrap_or_else(|| {
                problem.candidates.iter().map(|_| backend.add_free_atom()).collect()
            });
            score_terms.extend(
                rule_atoms
                    .iter()
                    .zip(&problem.candidates)
                    .map(|(atom, it)| (*atom, u64::from(it.cost))),
            );
            add_hypothesis_constraints(backend, subproblem, &rule_atoms);
            for (index, (goal, penalty)) in example_goals.chain(ordering_goals).enumerate() {
                let coverage_atom =
                    *coverage_atoms.entry(goal).or_insert_with(|| backend.add_free_atom());
                let required = injected.required.get(index).copied().unwrap_or(coverage_atom);
                backend.add_rule(&[], &[required, -coverage_atom]);
                match penalty_to_weight(penalty) {
                    HARD_WEIGHT => backend.add_rule(&[], &[-required]),
                    penalty => score_terms.push((-required, penalty)),
                }
            }
            for query_index in 0..problem.queries.len() {
                if let (Some(some), Some(none)) = (
                    coverage_atoms.get(&CoverageGoal::SomeAnswerSet(query_index)),
                    coverage_atoms.get(&CoverageGoal::NoAnswerSet(query_index)),
                ) {
                    backend.add_rule(&[], &[*some, *none]);
                }
            }
            rule_atoms
        })?;
        Ok(MasterProblem {
            control,
            score_terms,
            tie_breaks: injected.tie_breaks,
            problem,
            rule_atoms,
            coverage_atoms: coverage_atoms.into_iter().collect(),
            injected_costs: injected.costs,
            best_example_costs: FxHashMap::default(),
        })
    }

    /// Returns the literals whose values define a proposal.
    pub fn list_proposal_literals(&self) -> Vec<Literal> {
        let coverage_atoms = self.coverage_atoms.iter().map(|(_, coverage_atom)| *coverage_atom);
        self.rule_atoms
            .iter()
            .copied()
            .chain(coverage_atoms)
            .chain(self.injected_costs.iter().map(|(literal, _)| *literal))
            .collect()
    }

    pub fn decode_proposal(&self, values: &[bool]) -> Proposal {
        let (is_selected, rest) = values.split_at(self.rule_atoms.len());
        let (assumed, incurred) = rest.split_at(self.coverage_atoms.len());
        Proposal {
            rules: (0..is_selected.len()).filter(|rule| is_selected[*rule]).collect(),
            assumed_goals: self
                .coverage_atoms
                .iter()
                .zip(assumed)
                .filter(|(_, is_assumed)| **is_assumed)
                .map(|(coverage_atom, _)| *coverage_atom)
                .collect(),
            injected_cost: self
                .injected_costs
                .iter()
                .zip(incurred)
                .map(|((_, weight), is_incurred)| weight * u64::from(*is_incurred))
                .sum(),
        }
    }

    /// Adds constraints for some goals that `proposal` wrongly assumes to be satisfied. Returns
    /// whether there was any.
    pub fn add_counterexamples(
        &mut self,
        proposal: &Proposal,
        results: CoverageResults,
        work_counter: &mut WorkCounter,
    ) -> SearchResult<bool> {
        let problem = self.problem;
        let mut counterexamples = CounterexampleEncoder {
            problem,
            encoder: AnswerSetEncoder::new(
                problem,
                &self.rule_atoms,
                &proposal.rules,
                work_counter,
            ),
        };
        let witness_count = self.control.with_backend(|backend| {
            let mut witness_count = 0;
            let mut to_copy = Vec::new();
            for &(goal, coverage_atom) in &proposal.assumed_goals {
                match goal {
                    CoverageGoal::SomeAnswerSet(query_index)
                        if results.extensions[query_index].is_none() =>
                    {
                        to_copy.push((goal, coverage_atom))
                    }
                    CoverageGoal::SomeAnswerSet(_) => {}
                    CoverageGoal::NoAnswerSet(query_index) => {
                        let Some(answer_set) = &results.extensions[query_index] else { continue };
                        let is_stable = counterexamples.encoder.encode_stability(
                            backend,
                            problem.queries[query_index].context,
                            answer_set,
                        );
                        backend.add_rule(&[], &[coverage_atom, is_stable]);
                        witness_count += 1;
                    }
                    CoverageGoal::Ordering(index) => {
                        match (problem.task.orderings[index].quantifier, &results.pairs[index]) {
                            (Quantifier::Brave, None) => to_copy.push((goal, coverage_atom)),
                            (Quantifier::Cautious, Some(pair)) => {
                                counterexamples.exclude_pair(backend, index, pair, coverage_atom);
                                witness_count += 1;
                            }
                            _ => {}
                        }
                    }
                    CoverageGoal::Best(example) => {
                        let optimality = results
                            .optimalities
                            .iter()
                            .find(|(best_index, _)| *best_index == example);
                        match (
                            optimality.map(|(_, optimality)| optimality),
                            self.best_example_costs.get(&example),
                        ) {
                            (Some(Optimality::Optimal), _) => {}
                            (Some(Optimality::Suboptimal(better)), Some(example_costs)) => {
                                let (is_stable, costs) =
                                    counterexamples.encode_witness(backend, example, better);
                                let is_better =
                                    costs.encode_comparison(backend, Relation::Less, example_costs);
                                backend.add_rule(&[], &[coverage_atom, is_stable, is_better]);
                                witness_count += 1;
                            }
                            _ => to_copy.push((goal, coverage_atom)),
                        }
                    }
                }
                if witness_count >= WITNESSES_PER_PROPOSAL {
                    break;
                }
            }
            // A program copy slows down every later solve call, so only the smallest is added.
            let smallest = to_copy.into_iter().min_by_key(|(goal, _)| match goal {
                CoverageGoal::SomeAnswerSet(query_index) => {
                    problem.contexts[problem.queries[*query_index].context].atom_count()
                }
                _ => usize::MAX,
            });
            match smallest {
                Some((CoverageGoal::SomeAnswerSet(query_index), coverage_atom)) => {
                    _ = counterexamples.encoder.add_program_copy(
                        backend,
                        &problem.queries[query_index],
                        coverage_atom,
                    )
                }
                Some((CoverageGoal::Ordering(index), coverage_atom)) => {
                    counterexamples.add_ordering_copy(backend, index, coverage_atom)
                }
                Some((CoverageGoal::Best(example), coverage_atom)) => {
                    _ = self.best_example_costs.insert(
                        example,
                        counterexamples.add_example_copy(backend, example, coverage_atom),
                    )
                }
                _ => return witness_count,
            }
            witness_count + 1
        })?;
        counterexamples.encoder.status?;
        Ok(witness_count > 0)
    }
}

/// Adds the constraints on the hypothesis as a whole.
fn add_hypothesis_constraints(
    backend: &mut Backend,
    subproblem: &Subproblem,
    rule_atoms: &[Literal],
) {
    let iter_candidates = || rule_atoms.iter().copied().zip(&subproblem.problem.candidates);
    if let Some(max_cost) = subproblem.max_cost {
        let exceeds_max_cost = encode_at_least(
            backend,
            max_cost as i64 + 1,
            iter_candidates().map(|(atom, it)| (atom, i64::from(it.cost))),
        );
        backend.add_rule(&[], &[exceeds_max_cost]);
    }
    let mut levels: BTreeMap<i32, Vec<_>> = BTreeMap::new();
    for (atom, level) in
        iter_candidates().filter_map(|(atom, it)| Some((atom, it.exclusive_level?)))
    {
        levels.entry(level).or_default().push((atom, 1));
    }
    levels.values().for_each(|rules| backend.add_weight_rule(&[], 2, rules));
    for rules in &subproblem.excluded {
        backend.add_rule(&[], &rules.iter().map(|rule| rule_atoms[*rule]).collect::<Vec<_>>());
    }
}

/// Encodes counterexamples that involve the costs of answer sets.
struct CounterexampleEncoder<'a, 'p> {
    problem: &'a LearningProblem<'a>,
    encoder: AnswerSetEncoder<'a, 'p>,
}

impl CounterexampleEncoder<'_, '_> {
    fn add_example_copy(
        &mut self,
        backend: &mut Backend,
        example: usize,
        coverage_atom: Literal,
    ) -> LevelCosts {
        let query = &self.problem.queries[self.problem.query_indices[example]];
        let atoms = self.encoder.add_program_copy(backend, query, coverage_atom);
        self.encoder.encode_costs(backend, query.context, |body| {
            Some(crate::framework::cost_encoding::to_solver_literals(body, &atoms))
        })
    }

    fn encode_witness(
        &mut self,
        backend: &mut Backend,
        example: usize,
        answer_set: &AnswerSet,
    ) -> (Literal, LevelCosts) {
        let context = self.problem.queries[self.problem.query_indices[example]].context;
        let is_body_true = |body: &[las_ground::GroundLiteral]| {
            body.iter().all(|literal| answer_set[literal.atom() as usize] == literal.is_positive())
        };
        let costs =
            self.encoder.encode_costs(backend, context, |body| is_body_true(body).then(Vec::new));
        (self.encoder.encode_stability(backend, context, answer_set), costs)
    }

    fn add_ordering_copy(&mut self, backend: &mut Backend, index: usize, coverage_atom: Literal) {
        let ordering = &self.problem.task.orderings[index];
        let left = self.add_example_copy(backend, ordering.left, coverage_atom);
        let right = match &ordering.right {
            Comparand::Example(right) => self.add_example_copy(backend, *right, coverage_atom),
            Comparand::Costs(costs) => LevelCosts::from_constants(costs),
        };
        let is_ordered = left.encode_comparison(backend, ordering.relation, &right);
        backend.add_rule(&[], &[coverage_atom, -is_ordered]);
    }

    fn exclude_pair(
        &mut self,
        backend: &mut Backend,
        index: usize,
        pair: &[AnswerSet; 2],
        coverage_atom: Literal,
    ) {
        let ordering = &self.problem.task.orderings[index];
        let (left_exists, left) = self.encode_witness(backend, ordering.left, &pair[0]);
        let (right_exists, right) = match &ordering.right {
            Comparand::Example(right) => self.encode_witness(backend, *right, &pair[1]),
            Comparand::Costs(costs) => (left_exists, LevelCosts::from_constants(costs)),
        };
        let is_violated = left.encode_comparison(backend, get_witness_relation(ordering), &right);
        backend.add_rule(&[], &[coverage_atom, left_exists, right_exists, is_violated]);
    }
}
