//! Partitions a task's examples into stratified cross-validation folds.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;
use las_task::Task;
use petgraph::unionfind::UnionFind;
use regex_lite::Regex;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FoldScheme {
    pub folds: usize,
    /// The number of parts per fold, for a learning curve.
    pub parts: usize,
    pub seed: u64,
    /// Ids in which this pattern, or its first group, matches the same text share a fold.
    pub group: Option<String>,
}

/// The fold and part of an example or ordering.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct FoldAssignment {
    pub fold: usize,
    pub part: usize,
}

/// Assigns each example and ordering to a fold, so that folds have similar sizes and label
/// distributions.
pub fn assign_folds(task: &Task, scheme: &FoldScheme) -> Result<Vec<FoldAssignment>, String> {
    let mut groups = compute_groups(task, scheme.group.as_deref())?;
    if groups.len() < scheme.folds {
        let (folds, count) = (scheme.folds, groups.len());
        let unit = match count < task.examples.len() {
            true => "groups of examples that no ordering or `--group` pattern joins",
            false => "examples",
        };
        return Err(format!(
            "{folds} folds need {folds} {unit}, and the task has {count}; use fewer, or `--test`"
        ));
    }
    fastrand::Rng::with_seed(scheme.seed).shuffle(&mut groups);
    // Labels are ranked in shuffled order of first occurrence, so that unique labels stay shuffled.
    let mut labels = IndexSet::new();
    groups.sort_by_cached_key(|group| {
        let first = &task.examples[group[0]];
        let label = first.inclusions.iter().sorted().collect_vec();
        (Reverse(group.len()), first.polarity, labels.insert_full(label).0)
    });
    let mut assignments =
        vec![FoldAssignment::default(); task.examples.len() + task.orderings.len()];
    for (fold, groups) in distribute_groups(groups, scheme.folds).into_iter().enumerate() {
        for (part, groups) in distribute_groups(groups, scheme.parts).into_iter().enumerate() {
            groups
                .into_iter()
                .flatten()
                .for_each(|member| assignments[member] = FoldAssignment { fold, part });
        }
    }
    Ok(assignments)
}

/// Returns `task` restricted to `members`, which must be ascending and include the examples that
/// their orderings compare. Nothing of the other examples remains, including the constants of their
/// contexts.
pub fn build_subtask(task: &Task, members: &[usize]) -> Task {
    let (examples, orderings) =
        members.split_at(members.partition_point(|&it| it < task.examples.len()));
    let ordering_indices =
        orderings.iter().map(|member| member - task.examples.len()).collect_vec();
    let mut subtask = task.select_examples(examples, &ordering_indices);
    (subtask.prediction, subtask.options.best) = (None, 1);
    if !task.injections.is_empty() {
        // `#inject` refers to an unnamed example by its index in the whole task.
        let ids = subtask.examples.iter_mut().map(|example| &mut example.id);
        let ids = ids.chain(subtask.orderings.iter_mut().map(|ordering| &mut ordering.id));
        for (id, member) in ids.zip(members) {
            id.get_or_insert_with(|| member.to_string().into());
        }
    }
    subtask
}

fn get_ordering_range(task: &Task) -> Range<usize> {
    task.examples.len()..task.examples.len() + task.orderings.len()
}

/// Returns the groups that must share a fold. Each is in ascending order, and so starts with an
/// example.
fn compute_groups(task: &Task, pattern: Option<&str>) -> Result<Vec<Vec<usize>>, String> {
    let count = get_ordering_range(task).end;
    let mut joined = UnionFind::new(count);
    for (member, ordering) in get_ordering_range(task).zip(&task.orderings) {
        ordering.iter_example_indices().for_each(|example| _ = joined.union(member, example));
    }
    if let Some(pattern) = pattern {
        let regex = Regex::new(pattern)
            .map_err(|it| format!("`{pattern}` is not a valid pattern: {it}"))?;
        let mut first_by_key = FxHashMap::default();
        for (member, example) in task.examples.iter().enumerate() {
            let Some(found) = example.id.as_ref().and_then(|id| regex.captures(id)) else {
                continue;
            };
            let key = found.get(1).or(found.get(0)).map(|it| it.as_str());
            joined.union(member, *first_by_key.entry(key).or_insert(member));
        }
        if first_by_key.is_empty() {
            return Err(format!("the pattern `{pattern}` matches the id of no example"));
        }
    }
    let mut groups: IndexMap<usize, Vec<usize>> = IndexMap::new();
    (0..count).for_each(|member| groups.entry(joined.find_mut(member)).or_default().push(member));
    Ok(groups.into_values().collect())
}

/// Greedy load balancing: adds each group in turn to the bin with the fewest members.
fn distribute_groups(groups: Vec<Vec<usize>>, bin_count: usize) -> Vec<Vec<Vec<usize>>> {
    let mut bins = vec![Vec::new(); bin_count];
    let mut sizes: BinaryHeap<_> = (0..bin_count).map(|bin| Reverse((0, bin))).collect();
    for group in groups {
        let Reverse((size, bin)) = sizes.pop().expect("there is at least one bin");
        sizes.push(Reverse((size + group.len(), bin)));
        bins[bin].push(group);
    }
    bins
}
