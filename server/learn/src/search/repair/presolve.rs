//! Preprocessing: removes candidates that no optimal hypothesis requires.

use las_ground::{GroundContext, GroundLiteral, GroundRule, PropositionalProgram};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::checker::PARALLEL_CHUNK;
use super::checker::asp_solver::Solver;
use super::symmetry::Symmetry;
use crate::framework::bitset::{self, RuleSet};
use crate::framework::context::SearchResult;
use crate::framework::problem::{HARD_WEIGHT, LearningProblem};
use crate::framework::subproblem::Subproblem;
use crate::framework::work::WorkCounter;

/// Pairwise subsumption checks are too slow for more rules than this.
const MAX_RULES_FOR_SUBSUMPTION: usize = 400;

/// Returns the candidates that are below the cost cutoff and do not by themselves violate a hard
/// positive example, in ascending order of cost.
pub(super) fn list_viable_candidates(
    subproblem: &Subproblem,
    work_counter: &mut WorkCounter,
) -> SearchResult<Vec<usize>> {
    let problem = subproblem.problem;
    let cost_cutoff =
        subproblem.max_cost.map_or(HARD_WEIGHT, |cost| cost + 1).min(subproblem.upper_bound);
    let mut viable: Vec<usize> = (0..problem.candidates.len()).collect();
    viable.retain(|rule| u64::from(problem.candidates[*rule].cost) < cost_cutoff);
    viable.sort_by_key(|rule| problem.candidates[*rule].cost);

    let mut hard_queries: Vec<_> =
        problem.queries.iter().filter(|query| query.unsat_penalty == HARD_WEIGHT).collect();
    hard_queries.sort_by_key(|query| query.context);
    let by_context: Vec<_> = hard_queries.chunk_by(|a, b| a.context == b.context).collect();
    let assignments = by_context.into_par_iter().flat_map_iter(|queries| {
        let context = &problem.contexts[queries[0].context];
        let mut solver = Solver::new(context);
        queries.iter().filter_map(move |query| {
            let is_consistent = solver.propagate_assumptions(query.extension.as_ref()?);
            is_consistent.then(|| (context, solver.is_true.clone()))
        })
    });
    let assignments: Vec<_> = assignments.collect();
    for batch in assignments.chunks(16) {
        let evaluated = viable.par_iter().with_min_len(PARALLEL_CHUNK / 8).map(|rule| {
            let mut work = 0;
            let is_violated = batch.iter().any(|(context, is_true)| {
                problem.instances[*rule].is_violated(
                    problem.planning_context(),
                    context,
                    |lit: GroundLiteral| is_true[lit.index()],
                    &mut work,
                )
            });
            ((!is_violated).then_some(*rule), work)
        });
        let (kept, work): (Vec<_>, Vec<u64>) = evaluated.unzip();
        viable = kept.into_iter().flatten().collect();
        work_counter.add_work(2 * work.iter().sum::<u64>())?;
    }
    Ok(viable)
}

/// The rules of a search, each identified by its index in `candidates`.
pub(super) struct SearchRules {
    /// Indices into the problem's candidates, in ascending order of cost.
    pub candidates: Vec<usize>,
    /// For each rule, the rules that it subsumes or that subsume it. Empty if not computed.
    pub subsumption_conflicts: Vec<RuleSet>,
    pub symmetry: Symmetry,
    pub is_merged: bool,
}

impl SearchRules {
    pub fn from_unmerged(candidates: Vec<usize>) -> SearchRules {
        SearchRules {
            candidates,
            subsumption_conflicts: Vec::new(),
            symmetry: Symmetry::default(),
            is_merged: false,
        }
    }

    /// Returns the same rules for another `problem`, whose examples may make other constants
    /// interchangeable.
    pub fn adapt_to_problem(&self, problem: &LearningProblem) -> SearchRules {
        let candidates = self.candidates.clone();
        match self.is_merged {
            true => {
                SearchRules::from_merged(problem, candidates, self.subsumption_conflicts.clone())
            }
            false => SearchRules::from_unmerged(candidates),
        }
    }

    fn from_merged(
        problem: &LearningProblem,
        candidates: Vec<usize>,
        subsumption_conflicts: Vec<RuleSet>,
    ) -> SearchRules {
        SearchRules {
            symmetry: Symmetry::new(problem, &candidates),
            candidates,
            subsumption_conflicts,
            is_merged: true,
        }
    }
}

/// Removes the candidates that are equivalent to a cheaper one, and finds the pairs related by
/// subsumption.
pub(super) fn merge_rules(
    problem: &LearningProblem,
    candidates: &[usize],
    work_counter: &mut WorkCounter,
) -> SearchResult<SearchRules> {
    let candidates = deduplicate_candidates(problem, candidates, work_counter)?;
    let subsumption_conflicts = find_subsumption_conflicts(problem, &candidates, work_counter)?;
    Ok(SearchRules::from_merged(problem, candidates, subsumption_conflicts))
}

fn find_subsumption_conflicts(
    problem: &LearningProblem,
    candidates: &[usize],
    work_counter: &mut WorkCounter,
) -> SearchResult<Vec<RuleSet>> {
    let rule_count = candidates.len();
    if rule_count > MAX_RULES_FOR_SUBSUMPTION {
        return Ok(Vec::new());
    }
    let mut subsumed: Vec<Vec<u32>> = (0..rule_count as u32)
        .map(|rule| (0..rule_count as u32).filter(|it| *it != rule).collect())
        .collect();
    // A large context refutes the most subsumption pairs, which leaves fewer for the other
    // contexts.
    let mut contexts: Vec<_> = problem.contexts.iter().collect();
    contexts.sort_by_key(|context| std::cmp::Reverse(context.atom_count()));
    for context in contexts {
        let (programs, work) = ground_candidates(problem, context, candidates.par_iter().copied());
        let hashed_rules: Vec<Vec<_>> = programs
            .iter()
            .map(|program| program.iter_rules().map(HashedRule::new).collect())
            .collect();
        let compared = subsumed.par_iter_mut().zip(&hashed_rules).map(|(weaker, stronger)| {
            let pair_count = weaker.len() as u64;
            weaker.retain(|rule| {
                hashed_rules[*rule as usize]
                    .iter()
                    .all(|it| stronger.iter().any(|by| by.subsumes(it)))
            });
            pair_count * (4 + stronger.len() as u64) / 4
        });
        work_counter.add_work(work + compared.sum::<u64>())?;
    }
    let mut subsumption_conflicts = vec![bitset::create_empty(rule_count); rule_count];
    for (stronger, weaker) in subsumed.iter().enumerate() {
        for &weaker in weaker {
            bitset::insert(&mut subsumption_conflicts[stronger], weaker);
            bitset::insert(&mut subsumption_conflicts[weaker as usize], stronger as u32);
        }
    }
    Ok(subsumption_conflicts)
}

/// A ground rule with a bit signature of its body, which rejects most subsumption tests in constant
/// time.
struct HashedRule<'a> {
    rule: GroundRule<'a>,
    signature: u64,
    is_ordinary: bool,
}

impl HashedRule<'_> {
    fn new(rule: GroundRule) -> HashedRule {
        let signature =
            rule.body.iter().fold(0, |signature, (lit, _)| signature | 1 << (lit.index() % 64));
        HashedRule { rule, signature, is_ordinary: rule.has_conjunctive_body() }
    }

    /// Returns whether adding `weaker` preserves the answer sets of every program that contains
    /// this rule.
    fn subsumes(&self, weaker: &HashedRule) -> bool {
        let (this, that) = (self.rule, weaker.rule);
        self.signature & !weaker.signature == 0
            && this.head.first().is_none_or(|head| {
                that.head.first() == Some(head) && that.is_choice >= this.is_choice
            })
            && if self.is_ordinary && weaker.is_ordinary {
                this.body.iter().all(|literal| that.body.contains(literal))
            } else {
                this.bound <= that.bound && this.body.iter().eq(that.body)
            }
    }
}

fn ground_candidates(
    problem: &LearningProblem,
    context: &GroundContext,
    candidates: impl IndexedParallelIterator<Item = usize>,
) -> (Vec<PropositionalProgram>, u64) {
    let ground = candidates.with_min_len(PARALLEL_CHUNK / 8).map(|candidate| {
        let mut work = 0;
        (
            problem.instances[candidate].ground_rules(
                problem.planning_context(),
                context,
                &mut work,
            ),
            work,
        )
    });
    let (programs, work): (Vec<_>, Vec<u64>) = ground.unzip();
    (programs, 6 * work.iter().sum::<u64>())
}

/// Returns the first of each class of candidates that have the same instances in every context.
/// Candidates without any instance are removed.
fn deduplicate_candidates(
    problem: &LearningProblem,
    candidates: &[usize],
    work_counter: &mut WorkCounter,
) -> SearchResult<Vec<usize>> {
    // The first class holds the candidates that are equivalent to the empty program.
    let mut classes = vec![(0..candidates.len()).collect::<Vec<_>>()];
    let mut kept = Vec::new();
    for context in &problem.contexts {
        let split = classes.par_iter().enumerate().map(|(class_index, class)| {
            let (programs, work) =
                ground_candidates(problem, context, class.par_iter().map(|rule| candidates[*rule]));
            let mut subclasses = vec![Vec::new(); usize::from(class_index == 0)];
            let mut subclass_by_program = FxHashMap::from_iter(
                (class_index == 0).then(|| (PropositionalProgram::default(), 0)),
            );
            for (rule, program) in class.iter().zip(programs) {
                let subclass = *subclass_by_program.entry(program).or_insert(subclasses.len());
                subclasses.resize(subclasses.len().max(subclass + 1), Vec::new());
                subclasses[subclass].push(*rule);
            }
            (subclasses, work)
        });
        let (subclasses, work): (Vec<_>, Vec<u64>) = split.unzip();
        classes.clear();
        for subclass in subclasses.into_iter().flatten() {
            if classes.is_empty() || subclass.len() > 1 {
                classes.push(subclass)
            } else {
                kept.extend(subclass)
            }
        }
        work_counter.add_work(work.iter().sum())?;
    }
    kept.extend(classes[1..].iter().map(|class| class[0]));
    kept.sort_unstable();
    Ok(kept.into_iter().map(|rule| candidates[rule]).collect())
}

/// Estimates the work of [`merge_rules`] from a sample.
pub(super) fn estimate_merge_work(problem: &LearningProblem, candidates: &[usize]) -> u64 {
    const SAMPLE_COUNT: usize = 24;
    let mut work = 0;
    for sample in 0..SAMPLE_COUNT.min(candidates.len()) {
        let rule = candidates[sample * candidates.len() / SAMPLE_COUNT.min(candidates.len())];
        let context = &problem.contexts[sample * problem.contexts.len() / SAMPLE_COUNT];
        problem.instances[rule].ground_rules(problem.planning_context(), context, &mut work);
    }
    3 * work * (candidates.len() * problem.contexts.len()) as u64 / SAMPLE_COUNT as u64
}
