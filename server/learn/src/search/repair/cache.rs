//! The repair search's cache between incremental calls on tasks that differ only in their examples.
//!
//! A nogood or a coverage condition concerns one query: a context with inclusions and exclusions.
//! It stays valid whatever the other examples are. So do equivalences between rules, unless a
//! context is new.

use las_space::Candidate;
use las_task::Example;
use rustc_hash::{FxHashMap, FxHashSet};

use super::nogoods::NogoodStore;
use super::presolve::SearchRules;
use super::queries::LabeledQuery;
use crate::framework::problem::LearningProblem;

pub(crate) struct RepairCache {
    candidates: Vec<Candidate>,
    /// The candidates that `rules` represent.
    viable: FxHashSet<usize>,
    rules: SearchRules,
    examples: Vec<Example>,
    /// For each labeled query, the index of an example with that query, and the expected answer.
    query_examples: Vec<(usize, bool)>,
    nogoods: NogoodStore,
}

impl RepairCache {
    pub(super) fn new(
        problem: &LearningProblem,
        viable: &[usize],
        rules: SearchRules,
        queries: &[LabeledQuery],
        nogoods: NogoodStore,
    ) -> RepairCache {
        RepairCache {
            candidates: problem.candidates.clone(),
            viable: viable.iter().copied().collect(),
            rules,
            examples: problem.task.examples.clone(),
            query_examples: list_query_examples(problem, queries),
            nogoods,
        }
    }

    /// Whether the cached rules represent all of `viable`, at least in the cached contexts.
    pub(super) fn contains_candidates(&self, problem: &LearningProblem, viable: &[usize]) -> bool {
        let is_same =
            |old: &Candidate, new: &Candidate| (&old.rule, old.cost) == (&new.rule, new.cost);
        self.candidates.len() == problem.candidates.len()
            && self.candidates.iter().zip(&problem.candidates).all(|(old, new)| is_same(old, new))
            && viable.iter().all(|rule| self.viable.contains(rule))
    }

    /// Returns the cached rules, unless a new context might distinguish some that were merged.
    pub(super) fn reuse_rules(&self, problem: &LearningProblem) -> Option<SearchRules> {
        let seen: FxHashSet<_> = self.examples.iter().map(|it| &it.context).collect();
        let is_seen = |example: &Example| seen.contains(&example.context);
        let is_valid = !self.rules.is_merged || problem.task.examples.iter().all(is_seen);
        is_valid.then(|| self.rules.adapt_to_problem(problem))
    }

    /// Returns the cached nogoods for `queries`, if `rules` are numbered like the cached rules.
    pub(super) fn into_nogoods(
        self,
        problem: &LearningProblem,
        rules: &SearchRules,
        queries: &[LabeledQuery],
    ) -> Option<NogoodStore> {
        let build_key = |examples: &[Example], (example, expects_answer_set): (usize, bool)| {
            let Example { context, inclusions, exclusions, .. } = examples[example].clone();
            (context, inclusions, exclusions, expects_answer_set)
        };
        let keys = list_query_examples(problem, queries)
            .into_iter()
            .map(|it| build_key(&problem.task.examples, it));
        let indices: FxHashMap<_, usize> = keys.zip(0..).collect();
        let new_indices = self
            .query_examples
            .iter()
            .map(|it| indices.get(&build_key(&self.examples, *it)).copied());
        let new_indices: Vec<_> = new_indices.collect();
        let has_same_rules = rules.candidates == self.rules.candidates;
        has_same_rules.then(|| self.nogoods.renumber_queries(&new_indices, queries.len() + 1))
    }
}

fn list_query_examples(problem: &LearningProblem, queries: &[LabeledQuery]) -> Vec<(usize, bool)> {
    let mut example_indices = vec![0; problem.queries.len()];
    for (example, query_index) in problem.query_indices.iter().enumerate().rev() {
        example_indices[*query_index] = example;
    }
    queries
        .iter()
        .map(|query| (example_indices[query.query_index], query.expects_answer_set))
        .collect()
}
