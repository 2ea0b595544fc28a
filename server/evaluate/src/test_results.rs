//! Evaluates a hypothesis on test examples, per example and per atom.

use std::sync::Arc;

use itertools::Itertools;
use las_learn::{Error, ExampleIndex};
use las_space::Candidate;
use las_syntax::{Rule, Term};
use las_task::{Example, Origin, Polarity, Task};
use serde::{Deserialize, Serialize};

use crate::folds::build_subtask;
use crate::metrics::ConfusionCounts;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct TestResults {
    /// One result for each requested example or ordering.
    pub example_results: Vec<ExampleResult>,
    pub confusion_counts: ConfusionCounts,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ExampleResult {
    pub covered: bool,
    pub false_negatives: Vec<String>,
    pub false_positives: Vec<String>,
}

/// One atom of an example, and its expected truth value.
struct AtomExpectation<'a> {
    /// An index into `TestResults::example_results`.
    result_index: usize,
    atom: &'a Term,
    should_hold: bool,
}

/// `members` are the indices of the test examples and orderings.
pub fn evaluate_test_set(
    task: &Task,
    members: &[usize],
    rules: &[Arc<Rule>],
) -> Result<TestResults, Error> {
    let orderings = members.iter().filter_map(|member| member.checked_sub(task.examples.len()));
    let ordered = orderings.flat_map(|index| task.orderings[index].iter_example_indices());
    let needed = ordered.chain(members.iter().copied()).sorted_unstable().dedup().collect_vec();
    let mut test_task = build_subtask(task, &needed);
    test_task.remove_hypothesis_limits();

    // Each atom is evaluated as a separate example, which shares its context's grounding.
    let (first_atom_example, mut expectations) = (test_task.examples.len(), Vec::new());
    for (result_index, &member) in members.iter().enumerate() {
        let Some(example) = task.examples.get(member) else { continue };
        for (atom, is_included, atom_example) in split_into_atoms(example) {
            let should_hold = is_included != (example.polarity == Polarity::Negative);
            expectations.push(AtomExpectation { result_index, atom, should_hold });
            test_task.examples.push(atom_example);
        }
    }
    let uncovered =
        las_learn::evaluate_hypothesis_fast(&test_task, wrap_candidates(rules))?.uncovered;
    let is_covered = |example_index| uncovered.binary_search(&example_index).is_err();

    let build_result = |member: &usize| {
        let index = needed.partition_point(|other| other < member);
        let ordering = index.checked_sub(first_atom_example).map(ExampleIndex::Ordering);
        ExampleResult {
            covered: is_covered(ordering.unwrap_or(ExampleIndex::Example(index))),
            ..ExampleResult::default()
        }
    };
    let (mut results, mut counts_by_atom) =
        (members.iter().map(build_result).collect_vec(), ConfusionCounts::default());
    for (index, AtomExpectation { result_index, atom, should_hold }) in
        (first_atom_example..).zip(expectations)
    {
        let is_correct = is_covered(ExampleIndex::Example(index));
        counts_by_atom.record_prediction(atom, should_hold, is_correct);
        match (is_correct, should_hold) {
            (true, _) => {}
            (false, true) => results[result_index].false_negatives.push(atom.to_string()),
            (false, false) => results[result_index].false_positives.push(atom.to_string()),
        }
    }
    Ok(TestResults { example_results: results, confusion_counts: counts_by_atom })
}

/// Costs and origins do not affect what rules derive, so they get default values.
pub(crate) fn wrap_candidates(rules: &[Arc<Rule>]) -> Vec<Candidate> {
    let candidate = |rule: &Arc<Rule>| Candidate {
        rule: Arc::clone(rule),
        cost: 0,
        origin: Origin::default(),
        exclusive_level: None,
    };
    rules.iter().map(candidate).collect()
}

/// Returns each atom, whether it is an inclusion, and the example with only that atom. A `#neg`
/// with several atoms forbids only their conjunction, so it gives none.
fn split_into_atoms(example: &Example) -> Vec<(&Term, bool, Example)> {
    let included = example.inclusions.iter().map(|atom| (atom, true));
    let atoms =
        included.chain(example.exclusions.iter().map(|atom| (atom, false))).unique().collect_vec();
    if example.polarity == Polarity::Negative && atoms.len() > 1 {
        return Vec::new();
    }
    let with_example = atoms.into_iter().map(|(atom, is_included)| {
        let set = |is_in: bool| is_in.then(|| atom.clone()).into_iter().collect();
        let (inclusions, exclusions) = (set(is_included), set(!is_included));
        (atom, is_included, Example { inclusions, exclusions, ..example.clone() })
    });
    with_example.collect()
}
