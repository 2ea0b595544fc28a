//! Which strings such as `"2.5"` are decimals.
//!
//! FastLAS does not distinguish `"2.5"` from `2.5`, but `"1.10"` and `"1.1"` may be two versions.
//! So such a string is a decimal only in a numeric argument: one that variables, comparisons and
//! types connect to a decimal literal or a `num_var`.

use las_syntax::{Atom, Name, Placeholder, PlaceholderKind, Rule, Term, TermKind};
use rustc_hash::FxHashSet;

use super::encoding::split_decimal;
use super::flow::{is_extremum, list_aggregates, list_literals, list_local_scopes};
use super::task_rules::{RuleSource, TaskRules};

/// A function's name and arity, and the index of one argument.
type Argument = (Name, usize, usize);

/// The arguments that pass the value of a bound to `#bias`.
const BOUND_ARGUMENTS: [(&str, usize, usize); 3] = [("binop", 3, 2), ("lb", 2, 1), ("ub", 2, 1)];

pub(super) fn is_quoted_decimal(term: &Term) -> bool {
    matches!(&term.kind, TermKind::String(text) if split_decimal(text).is_some())
}

pub(super) fn unquote_decimals(task_rules: &mut TaskRules) {
    let mut numeric: FxHashSet<Argument> =
        BOUND_ARGUMENTS.iter().map(|&(name, arity, index)| (name.into(), arity, index)).collect();
    loop {
        let previous_count = numeric.len();
        task_rules
            .for_each_rule(|rule, source, _| _ = find_numeric_terms(rule, source, &mut numeric));
        if numeric.len() == previous_count {
            break;
        }
    }
    task_rules.update_rules(|rule, source, _| {
        let terms = find_numeric_terms(rule, source, &mut numeric);
        let mut is_numeric = Vec::new();
        rule.for_each_term(&mut |term| {
            if is_quoted_decimal(term) {
                is_numeric.push(terms.iter().any(|other| std::ptr::eq(*other, term)));
            }
        });
        let mut updated = is_numeric.contains(&true).then(|| rule.clone())?;
        let mut is_numeric = is_numeric.into_iter();
        updated.for_each_term_mut(&mut |term| {
            if is_quoted_decimal(term)
                && is_numeric.next() == Some(true)
                && let TermKind::String(text) = &term.kind
            {
                term.kind = TermKind::Decimal(text.clone());
            }
        });
        Some(updated)
    });
}

/// Terms and arguments that are all numeric if one is.
#[derive(Default)]
struct NumericGroup<'a> {
    arguments: Vec<Argument>,
    terms: Vec<&'a Term>,
}

/// Also adds to `numeric` the arguments that `rule` connects to it.
fn find_numeric_terms<'a>(
    rule: &'a Rule,
    source: RuleSource,
    numeric: &mut FxHashSet<Argument>,
) -> Vec<&'a Term> {
    let (mut groups, mut found) = (collect_groups(rule, source), Vec::new());
    loop {
        let is_numeric = |term: &&Term| match &term.kind {
            TermKind::Decimal(_) => true,
            TermKind::Variable(_) => found.contains(term),
            _ => {
                source == RuleSource::Mode
                    && matches!(term.as_placeholder(), Some((PlaceholderKind::Numeric, _)))
            }
        };
        let next = groups.iter().position(|group| {
            group.terms.iter().any(is_numeric)
                || group.arguments.iter().any(|argument| numeric.contains(argument))
        });
        let Some(group) = next.map(|index| groups.swap_remove(index)) else { return found };
        numeric.extend(group.arguments);
        found.extend(group.terms);
    }
}

fn collect_groups(rule: &Rule, source: RuleSource) -> Vec<NumericGroup<'_>> {
    let mut groups = Vec::new();
    rule.for_each_term(&mut |term| {
        let TermKind::Function(name, arguments) = &term.kind else { return };
        for (index, argument) in arguments.iter().enumerate() {
            let arguments = vec![(name.clone(), arguments.len(), index)];
            groups.push(NumericGroup { arguments, terms: vec![argument] });
        }
    });
    let scopes = list_local_scopes(rule);
    let local = scopes.iter().flat_map(|scope| scope.literal.into_iter().chain(scope.conditions));
    for literal in list_literals(rule).chain(local) {
        if let Atom::Comparison(left, guards) = &literal.atom {
            let terms = guards.iter().map(|guard| &guard.term).chain([&**left]).collect();
            groups.push(NumericGroup { terms, ..NumericGroup::default() });
        }
    }
    for aggregate in list_aggregates(rule).filter(|aggregate| is_extremum(aggregate)) {
        let guards = aggregate.left.iter().chain(&aggregate.right).map(|guard| &guard.term);
        let weights = aggregate.elements.iter().filter_map(|element| element.tuple.first());
        groups.push(NumericGroup {
            terms: guards.chain(weights).collect(),
            ..NumericGroup::default()
        });
    }
    for NumericGroup { arguments, terms } in &mut groups {
        for term in terms.clone() {
            if let TermKind::Pool(alternatives) = &term.kind {
                terms.extend(alternatives);
            }
            let placeholder = Placeholder::from_term(term).filter(|_| source == RuleSource::Mode);
            arguments.extend(placeholder.map(|it| (it.type_name, 1, 0)));
        }
    }
    groups
}
