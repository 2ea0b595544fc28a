//! A task restricted to some of its examples and orderings.

use std::collections::BTreeSet;

use las_task::Task;

use crate::ExampleIndex;

/// Yields the index of every example, and then of every ordering.
pub fn iter_example_indices(task: &Task) -> impl Iterator<Item = ExampleIndex> + use<> {
    let examples = (0..task.examples.len()).map(ExampleIndex::Example);
    examples.chain((0..task.orderings.len()).map(ExampleIndex::Ordering))
}

/// The task with the `kept` examples and orderings and the examples that those order, and the map
/// from its indices to those of `task`.
pub fn extract_subtask(
    task: &Task,
    kept: &[ExampleIndex],
) -> (Task, impl Fn(ExampleIndex) -> ExampleIndex + use<>) {
    let (mut examples, mut orderings) = (BTreeSet::new(), Vec::new());
    for example_index in kept {
        match *example_index {
            ExampleIndex::Example(index) => _ = examples.insert(index),
            ExampleIndex::Ordering(index) => {
                orderings.push(index);
                examples.extend(task.orderings[index].iter_example_indices());
            }
        }
    }
    let examples = Vec::from_iter(examples);
    let subtask = task.select_examples(&examples, &orderings);
    let get_original = move |example_index| match example_index {
        ExampleIndex::Example(index) => ExampleIndex::Example(examples[index]),
        ExampleIndex::Ordering(index) => ExampleIndex::Ordering(orderings[index]),
    };
    (subtask, get_original)
}
