//! The coverage of every example under one hypothesis, with witness answer sets.

use las_clingo::Control;
use las_task::{Polarity, Quantifier};

use crate::coverage::find_witness_pair;
use crate::framework::context::SearchResult;
use crate::framework::cost_encoding::{self, AnswerSet, GroundedHypothesis, Optimality};
use crate::framework::problem::LearningProblem;
use crate::framework::subproblem::Subproblem;
use crate::framework::work::{WORK_PER_MILLISECOND, WorkCounter};
use crate::{ExampleIndex, Hypothesis};

pub(super) struct CoverageResults {
    /// For each query, an answer set that extends it.
    pub extensions: Vec<Option<AnswerSet>>,
    /// For each ordering, a pair in its witness relation.
    pub pairs: Vec<Option<[AnswerSet; 2]>>,
    /// The optimality of each `#best` example, with its index.
    pub optimalities: Vec<(usize, Optimality)>,
}

impl CoverageResults {
    pub fn new(
        subproblem: &Subproblem,
        rules: &[usize],
        work_counter: &mut WorkCounter,
    ) -> SearchResult<CoverageResults> {
        let (problem, cancel) = (subproblem.problem, &subproblem.search.cancel);
        let mut extensions = vec![None; problem.queries.len()];
        let mut relevant: Vec<_> = problem
            .queries
            .iter()
            .enumerate()
            .filter(|(_, query)| query.extension.is_some())
            .collect();
        relevant.retain(|(_, query)| query.unsat_penalty > 0 || query.sat_penalty > 0);
        relevant.sort_by_key(|(_, query)| query.context);
        for queries in relevant.chunk_by(|(_, a), (_, b)| a.context == b.context) {
            let grounded = ground_hypothesis(problem, queries[0].1.context, rules);
            let mut control = Control::new(&[])?;
            let atoms = control.with_backend(|backend| grounded.add_to_backend(backend))?;
            for (index, query) in queries {
                let assumptions = cost_encoding::to_solver_literals(
                    query.extension.as_deref().unwrap_or_default(),
                    &atoms,
                );
                extensions[*index] = cost_encoding::to_optional_model(control.find_first_model(
                    cancel,
                    &assumptions,
                    |model| cost_encoding::read_answer_set(model, &atoms),
                )?)?;
            }
            let size = grounded.context.program.size()
                + grounded.rules.iter().map(|it| it.size()).sum::<usize>();
            work_counter.add_work(
                WORK_PER_MILLISECOND / 8 + (20 + queries.len() as u64) * (size as u64 + 50),
            )?;
        }
        let get_extension = |example: usize| {
            let query = &problem.queries[problem.query_indices[example]];
            query
                .extension
                .clone()
                .map(|literals| (ground_hypothesis(problem, query.context, rules), literals))
        };
        let pairs = problem
            .task
            .orderings
            .iter()
            .map(|ordering| find_witness_pair(ordering, get_extension, cancel));
        let best = problem
            .task
            .examples
            .iter()
            .enumerate()
            .filter(|(_, it)| it.polarity == Polarity::Best);
        let optimalities = best.map(|(index, _)| match get_extension(index) {
            Some((grounded, literals)) => {
                Ok((index, cost_encoding::check_optimality(&grounded, &literals, cancel)?))
            }
            None => Ok((index, Optimality::NoAnswerSet)),
        });
        Ok(CoverageResults {
            extensions,
            pairs: pairs.collect::<SearchResult<_>>()?,
            optimalities: optimalities.collect::<SearchResult<_>>()?,
        })
    }

    /// Returns `None` if a hard example is uncovered.
    pub fn build_hypothesis(
        &self,
        problem: &LearningProblem,
        rules: &[usize],
    ) -> Option<Hypothesis> {
        let has_extension: Vec<_> = self.extensions.iter().map(Option::is_some).collect();
        let mut uncovered: Vec<_> = problem.iter_uncovered_examples(&has_extension).collect();
        for (index, (ordering, pair)) in problem.task.orderings.iter().zip(&self.pairs).enumerate()
        {
            if pair.is_some() != (ordering.quantifier == Quantifier::Brave) {
                uncovered.push(ExampleIndex::Ordering(index));
            }
        }
        let suboptimal = self
            .optimalities
            .iter()
            .filter(|(_, optimality)| !matches!(optimality, Optimality::Optimal));
        uncovered.extend(suboptimal.map(|(index, _)| ExampleIndex::Example(*index)));
        Some(problem.build_hypothesis(rules, uncovered)).filter(|it| it.is_solution(problem.task))
    }
}

fn ground_hypothesis<'a>(
    problem: &'a LearningProblem,
    context: usize,
    rules: &[usize],
) -> GroundedHypothesis<'a> {
    let context = &problem.contexts[context];
    let iter_instances = || rules.iter().map(|rule| &problem.instances[*rule]);
    GroundedHypothesis {
        context,
        rules: iter_instances()
            .map(|it| it.ground_rules(problem.planning_context(), context, &mut 0))
            .collect(),
        weak_instances: iter_instances()
            .flat_map(|it| it.ground_weak_instances(problem.planning_context(), context))
            .collect(),
    }
}
