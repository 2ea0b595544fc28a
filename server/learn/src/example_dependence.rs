//! The parts of a task that change with its examples.

use las_ground::{Predicate, collect_head_predicates, find_dependents};
use las_syntax::{Name, PlaceholderKind, Rule, Signature};
use las_task::{Dialect, Task};
use rustc_hash::FxHashSet;

/// Returns whether adding or removing an example can change the hypothesis space.
pub fn is_space_example_dependent(task: &Task) -> bool {
    if task.dialect == Dialect::Ilasp {
        return !task.injections.is_empty();
    }
    let varying = collect_varying_predicates(task, []);
    let is_varying = |name: Name| {
        varying.contains(&Predicate::new(&Signature { name, arity: 1, negated: false }))
    };
    let mut is_dependent = task.has_coupled_examples()
        || !task.bias.constants.is_empty()
        || task.iter_context_rules().any(|rule| !rule.body.is_empty() || rule.as_fact().is_none());
    for mode in &task.bias.modes {
        mode.literal.for_each_root(&mut |root, _| {
            is_dependent |= root.has_subterm(&mut |term| {
                term.get_placeholder_type(PlaceholderKind::Numeric).is_some()
                    || term.get_placeholder_type(PlaceholderKind::Constant).is_some_and(is_varying)
            });
        });
    }
    is_dependent
}

/// The predicates whose atoms can differ between contexts, under the background and `rules`.
pub fn collect_varying_predicates<'a>(
    task: &'a Task,
    rules: impl IntoIterator<Item = &'a Rule>,
) -> FxHashSet<Predicate> {
    let background = task.background.iter().map(|rule| &rule.value);
    find_dependents(collect_head_predicates(task.iter_context_rules()), background.chain(rules))
}
