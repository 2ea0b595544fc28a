//! Builds variants of a task and runs the learner on them.

use std::collections::BTreeSet;
use std::sync::Arc;

pub use las_learn::iter_example_indices;
use las_learn::{
    COST_LIMIT, ExampleIndex, Hypothesis, Status, extract_subtask, is_space_example_dependent,
};
use las_task::{Dialect, Options, Polarity, Task};

use crate::{Error, Result, TimeBudget};

/// How a run of the learner ended.
#[derive(Clone, Debug)]
pub enum LearningAttempt {
    Solved {
        hypothesis: Hypothesis,
        is_optimal: bool,
    },
    /// The task is proved unsatisfiable.
    Unsatisfiable,
    /// The timeout expired, or the cost limit was exceeded.
    Unknown,
}

/// Finds the best hypothesis that covers `example_index`.
pub fn find_covering_optimum(
    task: &Task,
    example_index: ExampleIndex,
    budget: &TimeBudget,
) -> Result<LearningAttempt> {
    let mut task = task.clone();
    *get_penalty_mut(&mut task, example_index) = None;
    map_cost_limit_to_unknown(find_optimum(&task, budget))
}

pub fn find_optimum(task: &Task, budget: &TimeBudget) -> Result<LearningAttempt> {
    let attempt = run_learner(task.clone(), 0, budget)?;
    if matches!(
        attempt,
        LearningAttempt::Unknown | LearningAttempt::Solved { is_optimal: false, .. }
    ) {
        budget.record_timeout();
    }
    Ok(attempt)
}

pub(crate) fn solve_to_optimality(task: Task, budget: &TimeBudget) -> Result<LearningAttempt> {
    map_cost_limit_to_unknown(run_learner(task, 0, budget))
}

/// Stops at the first solution.
pub(crate) fn find_any_solution(task: Task, budget: &TimeBudget) -> Result<LearningAttempt> {
    map_cost_limit_to_unknown(run_learner(task, u64::MAX, budget))
}

/// A variant's optimum can exceed the cost limit, which is not an error in the task itself.
fn map_cost_limit_to_unknown(result: Result<LearningAttempt>) -> Result<LearningAttempt> {
    match result {
        Err(Error::Failed(error)) if error.message == COST_LIMIT => Ok(LearningAttempt::Unknown),
        result => result,
    }
}

fn run_learner(mut task: Task, gap: u64, budget: &TimeBudget) -> Result<LearningAttempt> {
    if budget.cancel.is_cancelled() {
        return Ok(LearningAttempt::Unknown);
    }
    task.options = Options { timeout: None, gap, best: 1, ..task.options };
    if !task.final_bias_reads_coverage() {
        task.prediction = None;
    }
    let outcome = las_learn::learn(&task, Default::default(), &budget.cancel, &|_| {})?;
    Ok(match (outcome.hypotheses.into_iter().next(), outcome.status) {
        (Some(hypothesis), status) => {
            LearningAttempt::Solved { hypothesis, is_optimal: status == Status::Optimal }
        }
        (None, Status::Unsatisfiable) => LearningAttempt::Unsatisfiable,
        (None, _) => LearningAttempt::Unknown,
    })
}

pub(crate) fn list_hard_examples(task: &Task) -> Vec<ExampleIndex> {
    iter_example_indices(task)
        .filter(|example_index| example_index.penalty(task).is_none())
        .collect()
}

pub(crate) fn get_penalty_mut(task: &mut Task, example_index: ExampleIndex) -> &mut Option<u32> {
    match example_index {
        ExampleIndex::Example(index) => &mut task.examples[index].penalty,
        ExampleIndex::Ordering(index) => &mut task.orderings[index].penalty,
    }
}

/// A task with the same space, whose solutions are the hypotheses that cover `required`.
pub(crate) fn require_examples(task: &Task, required: &[ExampleIndex]) -> Task {
    let keeps_all_examples = is_space_example_dependent(task);
    let (mut variant, to_original_index) = extract_subtask(
        task,
        &if keeps_all_examples { iter_example_indices(task).collect() } else { required.to_vec() },
    );
    let required = BTreeSet::from_iter(required.iter().copied());
    for example_index in iter_example_indices(&variant) {
        let is_required = required.contains(&to_original_index(example_index));
        if task.has_coupled_examples() {
            // The hypothesis limits depend on every example and on the task's own penalties.
            let penalty = get_penalty_mut(&mut variant, example_index);
            *penalty = (!is_required).then_some(penalty.unwrap_or(0));
            continue;
        }
        *get_penalty_mut(&mut variant, example_index) = (!is_required).then_some(1);
        // An example that is not required contributes only its context.
        if let (ExampleIndex::Example(index), false, Dialect::FastLas) =
            (example_index, is_required, task.dialect)
        {
            let example = &mut variant.examples[index];
            example.polarity = Polarity::Positive;
            (example.inclusions, example.exclusions) = (Arc::default(), Arc::default());
        }
    }
    variant
}

/// Deletion-based minimization: removes chunks of decreasing size while the rest still `fails`. The
/// result is minimal if `fails` is monotone.
pub(crate) fn minimize_subset<T: Clone>(
    mut items: Vec<T>,
    mut fails: impl FnMut(&[T]) -> Result<bool>,
) -> Result<Vec<T>> {
    let mut chunk_size = items.len();
    loop {
        chunk_size = chunk_size.div_ceil(2).max(1);
        let mut start = 0;
        while start < items.len() {
            let rest = [&items[..start], &items[items.len().min(start + chunk_size)..]].concat();
            if fails(&rest)? {
                items = rest;
            } else {
                start += chunk_size;
            }
        }
        if chunk_size == 1 {
            return Ok(items);
        }
    }
}
