//! Computes a minimal unsatisfiable subset (MUS) of the hard examples.
//!
//! The subset grows by examples that its own solution does not cover, so the learner solves only
//! small tasks. Once the subset is unsatisfiable, deletion-based minimization shrinks it.

use std::collections::BTreeSet;

use indexmap::IndexMap;
use las_learn::{ExampleIndex, Hypothesis};
use las_syntax::{Rule, Term};
use las_task::{Example, Polarity, Task};
use rustc_hash::FxBuildHasher;

use crate::variant::{find_any_solution, list_hard_examples, minimize_subset, require_examples};
use crate::{ExplainedProgram, LearningAttempt, Result, TimeBudget};

/// One learner run may take `1 / PROBE_TIME_DIVISOR` of the remaining time.
const PROBE_TIME_DIVISOR: usize = 3;

#[derive(Clone, Debug)]
pub struct UnsatisfiableSubset {
    /// No hypothesis covers all of these. Empty if there is no hypothesis at all.
    pub example_indices: Vec<ExampleIndex>,
    /// Whether removing any one example is proved to make the subset satisfiable.
    pub is_minimal: bool,
}

/// Precondition: `task` is unsatisfiable.
pub fn compute_mus(task: &Task, budget: &TimeBudget) -> Result<UnsatisfiableSubset> {
    let core = match find_contradiction(task) {
        Some(pair) => pair.into(),
        None => find_unsatisfiable_subset(task, budget)?,
    };
    let mut is_minimal = true;
    let mut example_indices = minimize_subset(core, |rest| {
        let attempt = find_any_solution(
            require_examples(task, rest),
            &budget.split_budget(PROBE_TIME_DIVISOR),
        )?;
        is_minimal &= !matches!(attempt, LearningAttempt::Unknown);
        Ok(matches!(attempt, LearningAttempt::Unsatisfiable))
    })?;
    example_indices.sort_unstable();
    if !is_minimal {
        budget.record_timeout();
    }
    Ok(UnsatisfiableSubset { example_indices, is_minimal })
}

fn find_unsatisfiable_subset(task: &Task, budget: &TimeBudget) -> Result<Vec<ExampleIndex>> {
    let (mut chosen, mut others) = (Vec::new(), list_hard_examples(task));
    let mut hypothesis = Hypothesis::default();
    loop {
        let program = ExplainedProgram::new(task, &hypothesis.rules);
        let mut uncovered = program.list_uncovered_examples(&program.rules, &others, budget)?;
        if uncovered.is_empty() {
            // No example rejects this hypothesis, so something else does, such as an injected
            // program.
            return Ok(list_hard_examples(task));
        }
        // Small examples make the subset easier to read.
        uncovered.sort_by_key(|example_index| compute_example_size(task, *example_index));
        uncovered.truncate(1 + chosen.len() / 2);
        others.retain(|example_index| !uncovered.contains(example_index));
        chosen.extend(uncovered);
        hypothesis = match find_any_solution(require_examples(task, &chosen), budget)? {
            LearningAttempt::Solved { hypothesis, .. } => hypothesis,
            LearningAttempt::Unsatisfiable => return Ok(chosen),
            LearningAttempt::Unknown => return Err(budget.record_timeout()),
        };
    }
}

fn compute_example_size(task: &Task, example_index: ExampleIndex) -> usize {
    let ExampleIndex::Example(index) = example_index else { return 0 };
    let Example { inclusions, exclusions, context, .. } = &task.examples[index];
    inclusions.len() + exclusions.len() + context.len()
}

/// Finds a positive and a negative example that contradict each other in every hypothesis space.
fn find_contradiction(task: &Task) -> Option<[ExampleIndex; 2]> {
    let mut by_context: IndexMap<_, [Vec<usize>; 2], FxBuildHasher> = IndexMap::default();
    for (index, example) in task.examples.iter().enumerate().filter(|(_, it)| it.penalty.is_none())
    {
        let side = usize::from(example.polarity == Polarity::Negative);
        by_context.entry(collect_context_rules(example)).or_default()[side].push(index);
    }
    by_context.values().find_map(|[positives, negatives]| {
        let mut pairs =
            positives.iter().flat_map(|index| negatives.iter().map(move |it| [*index, *it]));
        let pair =
            pairs.find(|[index, it]| implies(&task.examples[*index], &task.examples[*it]))?;
        Some(pair.map(ExampleIndex::Example))
    })
}

/// Returns the examples of `mus` as `[positive, negative]`, if `negative` forbids every answer set
/// that `positive` requires.
pub(crate) fn as_contradiction(
    task: &Task,
    mus: &UnsatisfiableSubset,
) -> Option<[ExampleIndex; 2]> {
    let [ExampleIndex::Example(first), ExampleIndex::Example(second)] = mus.example_indices[..]
    else {
        return None;
    };
    let pair = [[first, second], [second, first]].into_iter().find(|pair| {
        let [positive, negative] = pair.map(|index| &task.examples[index]);
        positive.polarity != Polarity::Negative
            && negative.polarity == Polarity::Negative
            && collect_context_rules(positive) == collect_context_rules(negative)
            && implies(positive, negative)
    })?;
    Some(pair.map(ExampleIndex::Example))
}

pub(crate) fn collect_context_rules(example: &Example) -> BTreeSet<&Rule> {
    example.context.iter().collect()
}

/// Whether each answer set that extends `strong` extends `weak`.
fn implies(strong: &Example, weak: &Example) -> bool {
    let is_subset =
        |subset: &[Term], superset: &[Term]| subset.iter().all(|atom| superset.contains(atom));
    is_subset(&weak.inclusions, &strong.inclusions)
        && is_subset(&weak.exclusions, &strong.exclusions)
}
