//! Tags: the constant that ends a generated weak constraint's tuple and makes that tuple unique.

use std::sync::Arc;

use las_syntax::{Head, Name, Rule};
use las_task::Task;

use crate::Candidate;

/// Removes the tag from each generated weak constraint of a final hypothesis that is the only one
/// at its level. The result is equivalent and more readable.
pub fn remove_redundant_tags(task: &Task, rules: &mut [Candidate]) {
    let mut levels: Vec<_> = rules.iter().filter_map(|it| get_weak_level(&it.rule)).collect();
    if levels.is_empty() {
        return;
    }
    levels.extend(iter_program_rules(task).filter_map(get_weak_level));
    for candidate in rules {
        let Some(level) = get_weak_level(&candidate.rule) else { continue };
        let is_only_one_at_level =
            levels.iter().filter(|other| other.is_none() || **other == level).count() == 1;
        if is_only_one_at_level
            && task.bias.listed.iter().all(|listed| listed.rule != candidate.rule)
        {
            candidate.rule = Arc::new(strip_tags(&candidate.rule));
        }
    }
}

/// A weak constraint without the ground terms of its tuple. Any other rule is unchanged.
pub(crate) fn strip_tags(rule: &Rule) -> Rule {
    let mut rule = rule.clone();
    if let Head::Weak(tuple) = &mut rule.head {
        tuple.terms.retain(|term| !term.is_ground());
    }
    rule
}

/// Returns a prefix that, followed by a digit, starts no constant that a user-written tuple could
/// contain.
pub(crate) fn find_unused_prefix(task: &Task) -> String {
    let rules =
        || iter_program_rules(task).chain(task.bias.listed.iter().map(|listed| &*listed.rule));
    let mut max_prefix_length = 0;
    let mut record_constant = |name: &Name| {
        let rest = name.trim_start_matches('w');
        if rest.starts_with(|first: char| first.is_ascii_digit()) && rest.contains('_') {
            max_prefix_length = max_prefix_length.max(name.len() - rest.len());
        }
    };
    let generates_weak_constraints =
        !task.bias.weights.is_empty() || !task.bias.programs.is_empty();
    if generates_weak_constraints && rules().any(|rule| get_weak_level(rule).is_some()) {
        for rule in rules() {
            rule.for_each_term(&mut |term| {
                term.as_constant().into_iter().for_each(&mut record_constant)
            });
        }
    }
    "w".repeat(max_prefix_length + 1)
}

/// Returns the rules of the background and of the contexts.
fn iter_program_rules(task: &Task) -> impl Iterator<Item = &Rule> {
    let contexts = task.examples.iter().flat_map(|example| example.context.iter());
    task.background.iter().map(|rule| &rule.value).chain(contexts)
}

/// For a weak constraint, returns its level if that is an integer literal.
fn get_weak_level(rule: &Rule) -> Option<Option<i32>> {
    let Head::Weak(tuple) = &rule.head else { return None };
    Some(tuple.level.as_ref().map_or(Some(0), |level| level.as_integer()))
}
