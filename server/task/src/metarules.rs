//! Expands each background rule with predicate variables into ordinary rules.

use std::collections::{BTreeMap, BTreeSet};

use las_syntax::{BodyElement, Name, Rule, Sign, Span, StatementError, Term, TermKind, TermRole};

use crate::{Located, ModeKind, Task, TaskError, codes};

const MAX_INSTANCES: usize = 100_000;

pub(crate) fn expand_metarules(task: &mut Task) -> Vec<TaskError> {
    let (mut errors, mut instances) = (Vec::new(), Vec::new());
    for Located { value: rule, origin } in &task.background {
        let variables = collect_predicate_variables(rule);
        if variables.is_empty() {
            continue;
        }
        let choices: Vec<_> = variables
            .iter()
            .map(|(name, arity)| (name, find_candidate_predicates(task, rule, name, *arity)))
            .collect();
        let instance_count = choices
            .iter()
            .fold(1_usize, |instance_count, (_, names)| instance_count.saturating_mul(names.len()));
        if instance_count > MAX_INSTANCES - instances.len() {
            let message =
                format!("predicate variables expand to more than {MAX_INSTANCES} rules here");
            let error = StatementError::new(
                codes::TOO_LARGE,
                Span::new(0..origin.span.range().len()),
                message,
            );
            errors.push(TaskError { origin: *origin, error });
            continue;
        }
        let mut rules = vec![rule.clone()];
        for (variable, names) in &choices {
            rules = rules
                .iter()
                .flat_map(|rule| names.iter().map(|name| instantiate_rule(rule, variable, name)))
                .collect();
        }
        instances.extend(rules.into_iter().map(|value| Located { value, origin: *origin }));
    }
    task.background.retain(|rule| is_first_order(&rule.value));
    task.background.extend(instances);
    errors
}

pub(crate) fn is_first_order(rule: &Rule) -> bool {
    collect_predicate_variables(rule).is_empty()
}

/// Maps each predicate variable of `rule` to its arity.
pub(crate) fn collect_predicate_variables(rule: &Rule) -> BTreeMap<Name, usize> {
    let mut variables = BTreeMap::new();
    rule.for_each_term(&mut |term| {
        if let TermKind::PredicateVariable(name, arguments) = &term.kind {
            variables.insert(name.clone(), arguments.len());
        }
    });
    variables
}

fn instantiate_rule(rule: &Rule, variable: &Name, predicate: &Name) -> Rule {
    let mut rule = rule.clone();
    rule.for_each_term_mut(&mut |term| match &mut term.kind {
        TermKind::Variable(name) if name == variable => {
            term.kind = TermKind::Function(predicate.clone(), Box::new([]));
        }
        TermKind::PredicateVariable(name, arguments) if name == variable => {
            term.kind = TermKind::Function(predicate.clone(), std::mem::take(arguments));
        }
        _ => {}
    });
    rule
}

/// Returns a superset of the predicates that `variable` can be bound to in `rule`.
fn find_candidate_predicates(
    task: &Task,
    rule: &Rule,
    variable: &Name,
    arity: usize,
) -> BTreeSet<Name> {
    let declared = task.bias.predicates.iter().map(|predicate| &predicate.value.1);
    let mut names = find_selected_predicates(task, rule, variable)
        .unwrap_or_else(|| collect_referenced_names(task, arity));
    names.extend(declared.filter(|it| it.arity == arity).map(|it| it.name.clone()));
    names
}

/// Finds a positive body atom with `variable` as an argument, and returns the names that the task's
/// rule heads have in that argument. Returns `None` unless all of them are constants.
fn find_selected_predicates(task: &Task, rule: &Rule, variable: &Name) -> Option<BTreeSet<Name>> {
    let variable_term = Term::variable(variable.clone());
    let (selector, index) = rule.body.iter().find_map(|element| match element {
        BodyElement::Literal(literal) if literal.sign == Sign::Positive => {
            let atom = literal.as_symbolic()?;
            let TermKind::Function(_, arguments) = &atom.kind else { return None };
            Some((atom.get_signature()?, arguments.iter().position(|term| *term == variable_term)?))
        }
        _ => None,
    })?;
    let mut names = Some(BTreeSet::new());
    for_each_root(task, &mut |atom, role| {
        atom.for_each_predicate(&mut |signature, _| {
            if role != TermRole::Head || signature != selector {
                return;
            }
            let TermKind::Function(_, arguments) = &atom.kind else { return names = None };
            match (&mut names, arguments[index].as_constant()) {
                (Some(names), Some(name)) => drop(names.insert(name.clone())),
                _ => names = None,
            }
        });
    });
    names
}

/// Returns every constant of the task, and every predicate with the arity `arity`.
fn collect_referenced_names(task: &Task, arity: usize) -> BTreeSet<Name> {
    let mut names = BTreeSet::new();
    for_each_root(task, &mut |root, role| {
        root.for_each_term(&mut |term| names.extend(term.as_constant().cloned()));
        root.for_each_predicate(&mut |signature, _| {
            if role != TermRole::Term && signature.arity == arity {
                names.insert(signature.name);
            }
        });
    });
    names
}

fn for_each_root(task: &Task, visit: &mut impl FnMut(&Term, TermRole)) {
    let background = task.background.iter().map(|rule| &rule.value);
    let contexts =
        task.examples.iter().chain(&task.prediction).flat_map(|example| &*example.context);
    let listed = task.bias.listed.iter().map(|listed| &*listed.rule);
    background.chain(contexts).chain(listed).for_each(|rule| rule.for_each_root(visit));
    task.bias.constants.iter().for_each(|constant| visit(&constant.value.1, TermRole::Term));
    for mode in &task.bias.modes {
        let is_head = matches!(mode.kind, ModeKind::Head | ModeKind::ChoiceHead);
        mode.literal.for_each_root(&mut |term, role| {
            visit(term, if is_head { TermRole::Head } else { role })
        });
    }
}
