//! The reduction to weighted set cover, which the direct and bottom-up searches share.

pub(crate) mod circuit_compiler;
pub(crate) mod grounding;
pub(crate) mod grounding_cache;
pub(crate) mod master;
pub(crate) mod objective;
pub(crate) mod rule_pool;
pub(crate) mod splitting;

use las_cover::Gate;
use las_task::Example;

use crate::ExampleIndex;

/// Converts the examples to cover constraints. `covered` has the coverage gate of each example.
pub(crate) fn build_constraints(
    examples: &[Example],
    covered: &[Gate],
) -> impl Iterator<Item = las_cover::Constraint> {
    examples.iter().zip(covered).map(|(example, &gate)| las_cover::Constraint {
        gate,
        penalty: example.penalty.map(u64::from),
    })
}

pub(crate) fn list_uncovered_examples(covered: &[Gate], values: &[bool]) -> Vec<ExampleIndex> {
    (0..covered.len())
        .filter(|&example| !covered[example].is_true(values))
        .map(ExampleIndex::Example)
        .collect()
}
