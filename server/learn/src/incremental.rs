//! Incremental learning: reuses the last proof after an edit.
//!
//! If only examples changed, the old optimum minus the penalties of the removed examples is a lower
//! bound, and the score of the old hypothesis on the new examples is an upper bound. If they are
//! equal, no search runs; otherwise the search starts from the previous [`SearchCache`]. Any other
//! edit invalidates the cached result.

use std::sync::Arc;

use las_clingo::CancellationToken;
use las_syntax::{Head, StatementKind};
use las_task::{Dialect, LoadedTask, Options, Origin, Task};
use rustc_hash::FxHashMap;

use crate::{
    Error, Event, ExampleIndex, Hypothesis, LearnOptions, Outcome, SearchCache, Status, WarmStart,
    evaluate_hypothesis, extract_subtask, is_space_example_dependent, iter_example_indices, learn,
};

/// The state that a worker keeps between the runs of one task.
#[derive(Default)]
pub struct IncrementalLearner(Option<CachedResult>);

struct CachedResult {
    snapshot: TaskSnapshot,
    /// `None` if there is no solution.
    optimum: Option<Hypothesis>,
    cache: SearchCache,
}

/// The parts of a task's text that determine the optimum.
struct TaskSnapshot {
    texts: Vec<Arc<str>>,
    dialect: Dialect,
    options: Options,
    /// The statements other than examples, orderings and comments.
    base_statements: Vec<Origin>,
    /// Each example or ordering, with its penalty and the statements that define it.
    examples: Vec<(ExampleIndex, Option<u32>, Vec<Origin>)>,
}

impl IncrementalLearner {
    /// Like [`learn`], but reuses the previous result.
    pub fn learn_task(
        &mut self,
        loaded: &LoadedTask,
        cancel: &CancellationToken,
        on_event: &(dyn Fn(Event) + Sync),
    ) -> Result<Outcome, Error> {
        let task = &loaded.task;
        let Some(snapshot) = TaskSnapshot::new(loaded) else {
            return learn(task, LearnOptions::default(), cancel, on_event);
        };
        self.0.take_if(|cached| !cached.snapshot.has_same_base(&snapshot));
        let mut new_cache = SearchCache::default();
        let (warm_start, cache) = match &mut self.0 {
            Some(cached) => (cached.compute_warm_start(task, &snapshot)?, &mut cached.cache),
            None => (Some(WarmStart::default()), &mut new_cache),
        };
        let outcome = match warm_start {
            None => Outcome::new(Status::Unsatisfiable, Vec::new(), 0),
            Some(WarmStart { hypothesis: Some(best), lower_bound })
                if best.score() == lower_bound =>
            {
                Outcome::new(Status::Optimal, vec![best], lower_bound)
            }
            Some(warm_start) => {
                let options = LearnOptions { method: None, warm_start, cache: Some(&mut *cache) };
                learn(task, options, cancel, on_event)?
            }
        };
        if outcome.status != Status::Stopped {
            let (optimum, cache) = (outcome.hypotheses.first().cloned(), std::mem::take(cache));
            self.0 = Some(CachedResult { snapshot, optimum, cache });
        }
        Ok(outcome)
    }
}

impl CachedResult {
    /// Computes the bounds for a snapshot with the same `base_statements`. Returns `None` if the
    /// task is still unsatisfiable.
    fn compute_warm_start(
        &self,
        task: &Task,
        new: &TaskSnapshot,
    ) -> Result<Option<WarmStart>, Error> {
        let old = &self.snapshot;
        let mut removed: FxHashMap<Vec<&str>, Vec<(ExampleIndex, Option<u32>)>> =
            FxHashMap::default();
        for (example_index, penalty, origins) in &old.examples {
            removed.entry(old.list_texts(origins)).or_default().push((*example_index, *penalty));
        }
        let (mut added, mut uncovered) = (Vec::new(), Vec::new());
        let was_uncovered = |example_index| {
            self.optimum
                .as_ref()
                .is_some_and(|it| it.uncovered.binary_search(&example_index).is_ok())
        };
        for (example_index, _, origins) in &new.examples {
            match removed.get_mut(&new.list_texts(origins)).and_then(Vec::pop) {
                Some((old_index, _)) => {
                    uncovered.extend(was_uncovered(old_index).then_some(*example_index))
                }
                None => added.push(*example_index),
            }
        }
        let removed_penalty: Option<u64> =
            removed.values().flatten().map(|(_, it)| it.map(u64::from)).sum();
        let Some(optimum) = &self.optimum else {
            return Ok(removed_penalty.is_none().then(WarmStart::default));
        };

        let mut rules = optimum.rules.clone();
        for rule in &mut rules {
            let index = old.base_statements.iter().position(|it| *it == rule.origin);
            rule.origin = index.map_or(rule.origin, |index| new.base_statements[index]);
        }
        let (added_task, to_original_index) = extract_subtask(task, &added);
        let uncovered_indices = evaluate_hypothesis(&added_task, rules.clone())?
            .uncovered
            .into_iter()
            .map(to_original_index);
        uncovered.extend(
            uncovered_indices.filter(|example_index| added.binary_search(example_index).is_ok()),
        );
        uncovered.sort_unstable();
        let penalty = uncovered.iter().filter_map(|it| it.penalty(task)).map(u64::from).sum();
        let hypothesis = Hypothesis { rules, cost: optimum.cost, penalty, uncovered };
        Ok(Some(WarmStart {
            lower_bound: removed_penalty
                .map_or(0, |removed_penalty| optimum.score().saturating_sub(removed_penalty)),
            hypothesis: hypothesis.is_solution(task).then_some(hypothesis),
        }))
    }
}

impl TaskSnapshot {
    /// Returns `None` for a task in which the examples affect more than the score.
    fn new(loaded: &LoadedTask) -> Option<TaskSnapshot> {
        let task = &loaded.task;
        // A learned weak constraint's tag depends on the weak constraints of the contexts.
        let has_weak_context = task.iter_context_rules().any(|it| matches!(it.head, Head::Weak(_)));
        if task.options.best > 1
            || task.prediction.is_some()
            || has_weak_context
            || is_space_example_dependent(task)
        {
            return None;
        }
        let base_statements = loaded.iter_statements().filter(|(_, statement)| {
            use StatementKind::{Comment, Example, Ordering};
            !matches!(statement.kind, Example(_) | Ordering(_) | Comment)
        });
        let describe_example = |example_index: ExampleIndex| {
            let mut origins = vec![example_index.origin(task)];
            if let ExampleIndex::Ordering(index) = example_index {
                origins.extend(
                    task.orderings[index].iter_example_indices().map(|it| task.examples[it].origin),
                );
            }
            (example_index, example_index.penalty(task), origins)
        };
        Some(TaskSnapshot {
            texts: loaded.files.iter().map(|file| Arc::clone(&file.text)).collect(),
            dialect: task.dialect,
            options: Options { timeout: None, gap: 0, ..task.options.clone() },
            base_statements: base_statements.map(|(origin, _)| origin).collect(),
            examples: iter_example_indices(task).map(describe_example).collect(),
        })
    }

    fn has_same_base(&self, other: &TaskSnapshot) -> bool {
        (self.dialect, &self.options) == (other.dialect, &other.options)
            && self.list_texts(&self.base_statements) == other.list_texts(&other.base_statements)
    }

    fn list_texts(&self, origins: &[Origin]) -> Vec<&str> {
        origins.iter().map(|it| &self.texts[it.file as usize][it.span.range()]).collect()
    }
}
