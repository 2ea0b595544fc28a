//! Coverage checking with conflict analysis: evaluates a hypothesis on one query, and computes the
//! condition under which other hypotheses have the same result.

pub(crate) mod asp_solver;
mod conflict_analysis;
mod instance_cache;

use las_ground::{Atom, GroundLiteral, PropositionalProgram, RuleInstances};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::Hypothesis;
use crate::framework::bitset::{self, RuleSet};
use crate::framework::context::SearchResult;
use crate::framework::problem::{HARD_WEIGHT, LearningProblem};
use crate::framework::work::WorkCounter;
use asp_solver::{Conflict, NONE, Reason, Solver};
use conflict_analysis::ConflictAnalyzer;
use instance_cache::InstanceCache;

/// The minimum number of rules in one parallel work item.
pub(crate) const PARALLEL_CHUNK: usize = 256;
/// In a context with at most this many atoms, scanning a rule's cached instances is faster than
/// matching the rule.
const MAX_ATOMS_FOR_GROUNDING: usize = 64;
/// The approximate cost of grounding a rule, relative to matching it once.
const MATCHES_PER_GROUNDING: u32 = 8;
/// The maximum number of underivable atoms of one example that are analyzed as separate conflicts.
const MAX_ANALYZED_ATOMS: usize = 4;

/// A coverage result is valid for every hypothesis that contains all of `required` and none of
/// `invalidating`.
#[derive(Clone, PartialEq)]
pub(crate) struct CoverageCondition {
    pub required: SmallVec<[u32; 6]>,
    pub invalidating: RuleSet,
}

pub(crate) struct CoverageChecker<'a> {
    problem: &'a LearningProblem<'a>,
    candidates: Vec<usize>,
    rules: Vec<&'a RuleInstances>,
    contexts: Vec<Option<Box<ContextState<'a>>>>,
    instances: InstanceCache,
    analyzer: ConflictAnalyzer,
    pub budget: CostBudget,
}

/// If the cost of `required` plus a rule's cost reaches `cost_cutoff`, the rule is added to
/// `invalidating` without being tested.
pub(crate) struct CostBudget {
    costs: Vec<u32>,
    /// Hypotheses with at least this cost are pruned. A value below `HARD_WEIGHT` requires `costs`
    /// in ascending order.
    pub cost_cutoff: u64,
}

impl CostBudget {
    /// Returns the number of leading rules whose cost plus that of `required` is below
    /// `cost_cutoff`.
    fn count_eligible_rules(&self, required: &[u32]) -> usize {
        let required_cost: u64 =
            required.iter().map(|rule| u64::from(self.costs[*rule as usize])).sum();
        self.costs.partition_point(|cost| required_cost + u64::from(*cost) < self.cost_cutoff)
    }
}

/// The distinct bodies that can derive an atom, each with the rules that have that body.
type Supports = Vec<(SmallVec<[GroundLiteral; 4]>, Vec<u32>)>;

/// The solver and caches of one context.
struct ContextState<'a> {
    solver: Solver<'a>,
    supports: FxHashMap<Atom, Supports>,
    /// The number of answer sets analyzed in this context.
    analysis_count: u32,
}

impl<'a> CoverageChecker<'a> {
    /// A rule is identified by its index in `candidates`.
    pub fn new(problem: &'a LearningProblem<'a>, candidates: &[usize]) -> CoverageChecker<'a> {
        CoverageChecker {
            problem,
            candidates: candidates.to_vec(),
            rules: candidates.iter().map(|candidate| &problem.instances[*candidate]).collect(),
            contexts: problem.contexts.iter().map(|_| None).collect(),
            instances: InstanceCache::new(problem.contexts.len()),
            analyzer: ConflictAnalyzer::default(),
            budget: CostBudget {
                costs: candidates.iter().map(|rule| problem.candidates[*rule].cost).collect(),
                cost_cutoff: HARD_WEIGHT,
            },
        }
    }

    /// Evaluates `hypothesis` on every query.
    pub fn evaluate_hypothesis(
        &mut self,
        hypothesis: &[u32],
        work_counter: &mut WorkCounter,
    ) -> SearchResult<Hypothesis> {
        let problem = self.problem;
        let results =
            (0..problem.queries.len()).map(|it| self.has_extension(it, hypothesis, work_counter));
        let results = results.collect::<SearchResult<Vec<_>>>()?;
        let mut rules: Vec<_> = hypothesis.iter().map(|it| self.candidates[*it as usize]).collect();
        rules.sort_unstable();
        Ok(problem.build_hypothesis(&rules, problem.iter_uncovered_examples(&results).collect()))
    }

    /// Returns whether some answer set extends the partial interpretation of `query`.
    pub fn has_extension(
        &mut self,
        query: usize,
        hypothesis: &[u32],
        work_counter: &mut WorkCounter,
    ) -> SearchResult<bool> {
        let query = &self.problem.queries[query];
        let Some(extension) = &query.extension else { return Ok(false) };
        let context = &self.problem.contexts[query.context];
        let ContextState { solver, .. } =
            &mut **self.contexts[query.context].get_or_insert_with(|| {
                Box::new(ContextState {
                    solver: Solver::new(context),
                    supports: FxHashMap::default(),
                    analysis_count: 0,
                })
            });
        let mut work = 20;
        for rule in &hypothesis[solver.keep_prefix(hypothesis)..] {
            let ground_rule = || {
                self.rules[*rule as usize].ground_rules(
                    self.problem.planning_context(),
                    context,
                    &mut work,
                )
            };
            solver.load_candidate(*rule, self.instances.get(query.context, *rule, ground_rule));
        }
        work_counter.add_work(3 * work)?;
        let analyzer = &mut self.analyzer;
        analyzer.selects_last_atom = false;
        analyzer.used_candidates.clear();
        solver.solve_under_assumptions(extension, work_counter, |solver, conflict, decisions| {
            if solver.has_decided {
                analyzer.analyze_conflict(solver, conflict, decisions);
            }
        })
    }

    /// Returns the solver in its state after the last check of `query`.
    pub fn solver(&self, query: usize) -> &Solver<'a> {
        let workspace = &self.contexts[self.problem.queries[query].context];
        &workspace.as_ref().expect("the query was checked").solver
    }

    /// Returns the ground instances of `rule` in the context of `query`, and adds their size to
    /// `work_counter`.
    pub fn get_instances(
        &mut self,
        query: usize,
        rule: u32,
        work_counter: &mut WorkCounter,
    ) -> SearchResult<&PropositionalProgram> {
        let context_index = self.problem.queries[query].context;
        let (context, mut work) = (&self.problem.contexts[context_index], 0);
        let ground_rule = || {
            self.rules[rule as usize].ground_rules(
                self.problem.planning_context(),
                context,
                &mut work,
            )
        };
        let instances = self.instances.get(context_index, rule, ground_rule);
        work_counter.add_work(3 * work + 4 + instances.len() as u64 / 2)?;
        Ok(instances)
    }

    /// Returns the condition under which the answer set found remains an answer set. Call only
    /// after [`CoverageChecker::has_extension`] returned true.
    pub fn analyze_answer_set(
        &mut self,
        query: usize,
        hypothesis: &[u32],
        work_counter: &mut WorkCounter,
    ) -> SearchResult<CoverageCondition> {
        let context_index = self.problem.queries[query].context;
        let (planning_context, context) =
            (self.problem.planning_context(), &self.problem.contexts[context_index]);
        let ContextState { solver, analysis_count, .. } =
            &mut **self.contexts[context_index].as_mut().expect("the query was checked");
        *analysis_count = analysis_count.saturating_add(1);
        let is_worth_grounding = *analysis_count > MATCHES_PER_GROUNDING
            && context.atom_count() <= MAX_ATOMS_FOR_GROUNDING;
        let mut required = SmallVec::new();
        for candidate in solver.iter_supporting_candidates() {
            if !required.contains(&candidate) {
                required.push(candidate);
            }
        }
        let is_true = |lit: GroundLiteral| solver.is_satisfied(lit);
        let eligible_count = self.budget.count_eligible_rules(&required);
        let rules = &self.rules[..eligible_count];
        let (mut invalidating, work) = if is_worth_grounding && eligible_count <= PARALLEL_CHUNK {
            let (mut invalidating, mut work) = (bitset::create_empty(eligible_count), 0);
            for (rule_index, rule) in (0..).zip(rules) {
                let ground_rule = || rule.ground_rules(planning_context, context, &mut work);
                let instances = self.instances.get(context_index, rule_index, ground_rule);
                work += 1 + instances.len() as u64 / 4;
                if instances.iter_rules().any(|it| it.is_violated(is_true)) {
                    bitset::insert(&mut invalidating, rule_index);
                }
            }
            (invalidating, work)
        } else {
            select_rules(rules, |rule, work| {
                rule.is_violated(planning_context, context, is_true, work)
            })
        };
        invalidating.resize(self.rules.len().div_ceil(64).max(1), 0);
        bitset::insert_from(&mut invalidating, eligible_count, self.rules.len());
        hypothesis.iter().for_each(|rule| bitset::remove(&mut invalidating, *rule));
        work_counter.add_work(3 * work)?;
        Ok(CoverageCondition { required, invalidating })
    }

    /// Returns one or more conditions, each sufficient for there to be no answer set. Call only
    /// after [`CoverageChecker::has_extension`] returned false.
    pub fn analyze_refutation(
        &mut self,
        query: usize,
        hypothesis: &[u32],
        work_counter: &mut WorkCounter,
    ) -> SearchResult<Vec<CoverageCondition>> {
        let query = &self.problem.queries[query];
        let empty_condition = || CoverageCondition {
            required: SmallVec::new(),
            invalidating: bitset::create_empty(self.rules.len()),
        };
        let Some(extension) = &query.extension else { return Ok(vec![empty_condition()]) };
        let ContextState { solver, supports, .. } =
            &mut **self.contexts[query.context].as_mut().expect("the query was checked");
        let (planning_context, context, rules) =
            (self.problem.planning_context(), &self.problem.contexts[query.context], &self.rules);
        let (budget, mut work) = (&self.budget, 0);
        let mut analyze_conflict =
            |analyzer: &mut ConflictAnalyzer,
             solver: &Solver,
             conflict,
             decisions: &mut Vec<u32>,
             condition: &mut CoverageCondition| {
                analyzer.analyze_conflict(solver, conflict, decisions);
                let eligible_count = budget.count_eligible_rules(&analyzer.used_candidates);
                if !analyzer.unfounded_atoms.is_empty() {
                    bitset::insert_from(&mut condition.invalidating, eligible_count, rules.len());
                }
                for (atom, start) in std::mem::take(&mut analyzer.unfounded_atoms) {
                    let bodies = supports.entry(atom).or_insert_with(|| {
                        let found = rules.par_iter().with_min_len(PARALLEL_CHUNK).enumerate();
                        let found = found.fold(
                            || (Vec::new(), 0),
                            |(mut bodies, mut work), (rule, instances)| {
                                instances.for_each_support(
                                    planning_context,
                                    context,
                                    atom,
                                    &mut work,
                                    |body| bodies.push((body.into(), rule as u32)),
                                );
                                (bodies, work)
                            },
                        );
                        let (bodies, chunk_work): (Vec<_>, Vec<u64>) = found.unzip();
                        work += 6 * chunk_work.iter().sum::<u64>();
                        group_supports(bodies.into_iter().flatten())
                    });
                    work += bodies.len() as u64;
                    for (body, rules) in
                        bodies.iter().filter(|it| (it.1[0] as usize) < eligible_count)
                    {
                        let is_new = rules.iter().any(|rule| {
                            !bitset::contains(&condition.invalidating, *rule)
                                && !hypothesis.contains(rule)
                        });
                        if is_new && !analyzer.is_body_blocked(solver, body, start, decisions) {
                            rules.iter().for_each(|rule| {
                                bitset::insert(&mut condition.invalidating, *rule)
                            });
                        }
                    }
                }
                // Conflict analysis has already handled each instance of the rules in `hypothesis`.
                hypothesis
                    .iter()
                    .for_each(|rule| bitset::remove(&mut condition.invalidating, *rule));
                condition.required = SmallVec::from_slice(&analyzer.used_candidates);
                condition.required.sort_unstable();
            };

        let analyzer = &mut self.analyzer;
        let mut conditions: Vec<CoverageCondition> = Vec::new();
        if solver.has_decided {
            let mut condition = empty_condition();
            analyzer.used_candidates.clear();
            solver.solve_under_assumptions(
                extension,
                work_counter,
                |solver, conflict, decisions| {
                    analyze_conflict(analyzer, solver, conflict, decisions, &mut condition)
                },
            )?;
            conditions.push(condition);
        } else {
            for conflict in list_root_conflicts(solver) {
                analyzer.has_alternative = false;
                for selects_last_atom in [false, true] {
                    if selects_last_atom && !analyzer.has_alternative {
                        break;
                    }
                    let mut condition = empty_condition();
                    analyzer.selects_last_atom = selects_last_atom;
                    analyzer.used_candidates.clear();
                    analyze_conflict(analyzer, solver, conflict, &mut Vec::new(), &mut condition);
                    if !conditions.contains(&condition) {
                        conditions.push(condition);
                    }
                }
            }
        }
        work_counter.add_work(work + solver.trail.len() as u64 * conditions.len() as u64)?;
        Ok(conditions)
    }
}

/// Returns the rules that satisfy `predicate`, and the work that `predicate` counted.
fn select_rules(
    rules: &[&RuleInstances],
    predicate: impl Fn(&RuleInstances, &mut u64) -> bool + Sync,
) -> (RuleSet, u64) {
    let words = rules.par_chunks(64).with_min_len(PARALLEL_CHUNK / 64).map(|rules| {
        let mut work = 0;
        let push = |word, rule: &&RuleInstances| word << 1 | u64::from(predicate(rule, &mut work));
        (rules.iter().rev().fold(0, push), work)
    });
    let (words, work): (RuleSet, Vec<u64>) = words.unzip();
    (words, work.iter().sum())
}

/// Returns the solver's conflict. If a true atom is unfounded, returns conflicts for an evenly
/// spaced sample of all such atoms.
fn list_root_conflicts(solver: &Solver) -> Vec<Conflict> {
    let conflict = solver.conflict.expect("the query was refuted");
    if !matches!(conflict.reason, Reason::Unfounded(_)) {
        return vec![conflict];
    }
    let missing = solver
        .trail
        .iter()
        .filter(|lit| lit.is_positive() && solver.sources[lit.atom() as usize] == NONE);
    let missing: Vec<_> = missing.collect();
    let sample = missing.iter().rev().step_by(missing.len().div_ceil(MAX_ANALYZED_ATOMS));
    sample.map(|lit| Conflict { lit: Some(!**lit), ..conflict }).collect()
}

fn group_supports(bodies: impl Iterator<Item = (SmallVec<[GroundLiteral; 4]>, u32)>) -> Supports {
    let mut groups = indexmap::IndexMap::<_, Vec<u32>, rustc_hash::FxBuildHasher>::default();
    for (body, rule) in bodies {
        let rules = groups.entry(body).or_default();
        if rules.last() != Some(&rule) {
            rules.push(rule);
        }
    }
    groups.sort_by(|left, _, right, _| left.len().cmp(&right.len()));
    groups.into_iter().collect()
}
