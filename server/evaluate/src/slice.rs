//! Program slicing: the part of a background on which one predicate depends.

use std::sync::Arc;

use las_ground::retain_needed_rules;
use las_syntax::Rule;
use las_task::Task;

/// Returns a task in which the predicates called `name` and the hypothesis have the same extensions
/// as in `task`, for any facts. Most of an imported background tests thresholds that no rule uses.
pub fn slice_task(task: &Task, hypothesis: &[Arc<Rule>], name: &str) -> Task {
    let mut background = task.background.clone();
    let dependent_rules = hypothesis.iter().map(|rule| &**rule);
    retain_needed_rules(&mut background, |rule| &rule.value, &[name], dependent_rules);
    Task { background, shows: Vec::new(), ..task.clone() }
}
