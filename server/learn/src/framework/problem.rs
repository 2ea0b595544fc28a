//! A task preprocessed for search: equal examples are merged, and each distinct context is grounded
//! once.

use std::hash::Hash;
use std::sync::Arc;

use indexmap::IndexMap;
use las_ground::{
    DerivableAtoms, GroundContext, GroundLiteral, Grounder, Predicate, RuleCompiler, RuleInstances,
    SpaceSignature,
};
use las_space::{Candidate, Space};
use las_syntax::Rule;
use las_task::{Example, Polarity, Task};
use rayon::prelude::*;
use rustc_hash::FxBuildHasher;

use super::context::{SearchContext, SearchResult};
use crate::{ExampleIndex, Hypothesis, Phase};

/// The penalty of a hard example, which exceeds every score.
pub(crate) const HARD_WEIGHT: u64 = 1 << 60;

pub(crate) fn penalty_to_weight(penalty: Option<u32>) -> u64 {
    penalty.map_or(HARD_WEIGHT, u64::from)
}

pub(crate) fn add_weights(left: u64, right: u64) -> u64 {
    (left + right).min(HARD_WEIGHT)
}

/// Whether weak constraints can affect coverage.
pub(crate) fn compares_costs(task: &Task) -> bool {
    !task.orderings.is_empty() || task.examples.iter().any(|it| it.polarity == Polarity::Best)
}

pub(crate) struct LearningProblem<'a> {
    pub task: &'a Task,
    pub candidates: Vec<Candidate>,
    /// The ground instances of each candidate.
    pub instances: Vec<RuleInstances>,
    /// Never empty: without examples it has the empty context.
    pub contexts: Vec<GroundContext>,
    pub queries: Vec<CoverageQuery>,
    /// For each example, its index in `queries`.
    pub query_indices: Vec<usize>,
    distinct_contexts: DistinctContexts<'a>,
    space_signature: SpaceSignature,
    grounder: Grounder,
    derivable: DerivableAtoms,
    compiler: RuleCompiler,
}

/// The question that equal examples share: does an answer set of `context` contain the literals of
/// `extension`?
#[derive(Debug)]
pub(crate) struct CoverageQuery {
    pub context: usize,
    /// `None` if grounding shows that no such answer set exists.
    pub extension: Option<Vec<GroundLiteral>>,
    /// The penalty of its positive examples, incurred if no such answer set exists.
    pub unsat_penalty: u64,
    /// The penalty of its negative examples, incurred if one exists.
    pub sat_penalty: u64,
}

/// The contexts of some examples, with those that differ only in rule order merged.
pub(crate) struct DistinctContexts<'a> {
    pub rules: Vec<&'a [Rule]>,
    /// For each example, an index into `rules`.
    pub context_indices: Vec<usize>,
}

impl<'a> DistinctContexts<'a> {
    pub fn new(examples: &'a [Example]) -> DistinctContexts<'a> {
        use std::hash::BuildHasher;
        let sorted = examples.par_iter().map(|example| {
            let mut rules: Vec<_> =
                example.context.iter().map(|rule| (FxBuildHasher.hash_one(rule), rule)).collect();
            rules.sort_unstable_by_key(|(hash, _)| *hash);
            rules.dedup();
            rules.into_iter().unzip()
        });
        let mut distinct: IndexMap<HashedRules, &[Rule], FxBuildHasher> = IndexMap::default();
        let context_indices = sorted.collect::<Vec<_>>().into_iter().zip(examples).map(
            |((hashes, rules), example)| {
                let entry = distinct.entry(HashedRules { hashes, rules });
                let index = entry.index();
                entry.or_insert(&example.context);
                index
            },
        );
        let context_indices = context_indices.collect();
        DistinctContexts { rules: distinct.into_values().collect(), context_indices }
    }
}

#[derive(PartialEq, Eq)]
struct HashedRules<'a> {
    hashes: Vec<u64>,
    rules: Vec<&'a Rule>,
}

impl std::hash::Hash for HashedRules<'_> {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.hashes.hash(state);
    }
}

impl<'a> LearningProblem<'a> {
    /// Creates a problem without candidates or queries. Call [`LearningProblem::add_candidates`]
    /// next.
    pub fn new(task: &'a Task, space: &Space) -> SearchResult<LearningProblem<'a>> {
        let summary = space.compute_summary();
        let space_signature = SpaceSignature {
            heads: summary.heads.iter().map(Predicate::new).collect(),
            positive_body: summary
                .positive
                .iter()
                .chain(&summary.weak_bodies)
                .map(Predicate::new)
                .collect(),
            guarded: Vec::new(),
        };
        let mut distinct_contexts = DistinctContexts::new(&task.examples);
        if distinct_contexts.rules.is_empty() {
            distinct_contexts.rules.push(&[]);
        }
        let grounder = build_grounder(task, &distinct_contexts, &space_signature)?;
        Ok(LearningProblem {
            task,
            candidates: Vec::new(),
            instances: Vec::new(),
            contexts: Vec::new(),
            queries: Vec::new(),
            query_indices: Vec::new(),
            derivable: DerivableAtoms::new(grounder.affected_predicates().clone()),
            distinct_contexts,
            space_signature,
            grounder,
            compiler: RuleCompiler::default(),
        })
    }

    /// Adds `candidates`, and grounds again each context in which they can derive a new atom.
    pub fn add_candidates(
        &mut self,
        candidates: Vec<Candidate>,
        search: &SearchContext,
    ) -> SearchResult<()> {
        search.report_phase(Phase::Grounding);
        let previous_guarded_count = self.space_signature.guarded.len();
        let previous_derivable_count = self.derivable.rule_count();
        for candidate in &candidates {
            self.instances.push(
                if let Some(compiled) = self.compiler.compile_rule(&candidate.rule) {
                    self.derivable.add_rule(&compiled);
                    RuleInstances::new(compiled)
                } else {
                    self.space_signature.guarded.push(Arc::clone(&candidate.rule));
                    RuleInstances::Guarded(self.space_signature.guarded.len() - 1)
                },
            );
        }
        self.candidates.extend(candidates);
        if self.space_signature.guarded.len() > previous_guarded_count {
            self.grounder =
                build_grounder(self.task, &self.distinct_contexts, &self.space_signature)?;
            self.contexts.clear();
        } else if self.derivable.rule_count() == previous_derivable_count
            && !self.contexts.is_empty()
        {
            return Ok(());
        }
        // Which rules already have a join plan depends on thread timing, and the counted work must
        // not.
        self.instances.iter_mut().for_each(RuleInstances::clear_plans);
        let mut previous: Vec<_> = self.contexts.drain(..).map(Some).collect();
        previous.resize_with(self.distinct_contexts.rules.len(), || None);
        let contexts =
            previous.into_par_iter().zip(&self.distinct_contexts.rules).map(|(previous, rules)| {
                search.check_cancelled()?;
                match previous.filter(|context| self.derivable.is_closed(context)) {
                    Some(context) => Ok(context),
                    None => {
                        Ok(self.grounder.ground_context(rules, &self.derivable, &search.cancel)?)
                    }
                }
            });
        self.contexts = contexts.collect::<SearchResult<_>>()?;
        search.record_ground_sizes(&self.contexts);
        self.merge_examples();
        Ok(())
    }

    fn merge_examples(&mut self) {
        let examples = self.task.examples.par_iter().zip(&self.distinct_contexts.context_indices);
        let keys = examples.map(|(example, context)| {
            (
                *context,
                self.contexts[*context]
                    .encode_interpretation(&example.inclusions, &example.exclusions),
            )
        });
        let queries;
        (queries, self.query_indices) =
            sum_penalties_by_key(keys.collect::<Vec<_>>(), &self.task.examples);
        let build_query = |((context, extension), (unsat_penalty, sat_penalty))| CoverageQuery {
            context,
            extension,
            unsat_penalty,
            sat_penalty,
        };
        self.queries = queries.into_iter().map(build_query).collect();
    }

    /// The context whose table sizes drive join planning.
    pub fn planning_context(&self) -> &GroundContext {
        &self.contexts[0]
    }

    /// Returns the penalty that syntactically contradictory examples force on every hypothesis,
    /// including those with rules that are not generated yet.
    pub fn compute_contradiction_penalty(&self) -> u64 {
        let examples = self.task.examples.iter().zip(&self.distinct_contexts.context_indices);
        let keys = examples.map(|(it, context)| (context, &it.inclusions, &it.exclusions));
        let (queries, _) = sum_penalties_by_key(keys, &self.task.examples);
        queries.values().fold(0, |sum, (unsat_penalty, sat_penalty)| {
            add_weights(sum, *unsat_penalty.min(sat_penalty))
        })
    }

    /// Returns the penalty that every hypothesis of the current candidates incurs because a
    /// positive and a negative example share a query.
    pub fn compute_unavoidable_penalty(&self) -> u64 {
        self.queries
            .iter()
            .fold(0, |sum, query| add_weights(sum, query.unsat_penalty.min(query.sat_penalty)))
    }

    /// Yields the uncovered examples. `has_extension` says for each query whether it has an answer
    /// set.
    pub fn iter_uncovered_examples(
        &self,
        has_extension: &[bool],
    ) -> impl Iterator<Item = ExampleIndex> {
        let examples = self.task.examples.iter().zip(&self.query_indices).enumerate();
        examples.filter_map(|(index, (example, query_index))| {
            let uncovered_polarity =
                if has_extension[*query_index] { Polarity::Negative } else { Polarity::Positive };
            (example.polarity == uncovered_polarity).then_some(ExampleIndex::Example(index))
        })
    }

    pub fn build_hypothesis(&self, chosen: &[usize], uncovered: Vec<ExampleIndex>) -> Hypothesis {
        Hypothesis::new(
            self.task,
            chosen.iter().map(|rule| self.candidates[*rule].clone()).collect(),
            uncovered,
        )
    }
}

/// For each query key, the penalty if the query is unsatisfiable, and the penalty if it is
/// satisfiable.
type QueryPenalties<Key> = IndexMap<Key, (u64, u64), FxBuildHasher>;

/// Sums the penalties of the examples by key. Also returns the index of each example's key.
fn sum_penalties_by_key<Key: Hash + Eq>(
    keys: impl IntoIterator<Item = Key>,
    examples: &[Example],
) -> (QueryPenalties<Key>, Vec<usize>) {
    let (mut penalties, mut indices) = (QueryPenalties::default(), Vec::new());
    for (key, example) in keys.into_iter().zip(examples) {
        let entry = penalties.entry(key);
        indices.push(entry.index());
        let (unsat_penalty, sat_penalty) = entry.or_default();
        match example.polarity {
            Polarity::Positive => {
                *unsat_penalty = add_weights(*unsat_penalty, penalty_to_weight(example.penalty))
            }
            Polarity::Negative => {
                *sat_penalty = add_weights(*sat_penalty, penalty_to_weight(example.penalty))
            }
            Polarity::Best => {}
        }
    }
    (penalties, indices)
}

fn build_grounder(
    task: &Task,
    contexts: &DistinctContexts,
    space_signature: &SpaceSignature,
) -> SearchResult<Grounder> {
    let background = task.background.iter().map(|rule| &rule.value);
    Ok(Grounder::new(background, contexts.rules.iter().copied().flatten(), space_signature)?)
}
