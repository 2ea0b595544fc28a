//! Hides from clingo the terms from which it would infer wrong values, or never finish.
//!
//! clingo 5.6 tightens the bounds of variables in 32 bits to a fixed point, as if arithmetic did
//! not wrap. That loses answer sets, and `0 < X, X < Y, Y < X` takes two billion iterations. It also
//! solves `2*X` for `X` by division or evaluates it, depending on its join order, and the two differ
//! on overflow. It inspects neither tuples, which compare as their elements do, nor `T^0`, which
//! has the value of an integer `T`.

use std::cmp::Reverse;

use crate::safety::find_bounded_variables;
use crate::{
    Aggregate, Atom, BinaryOperator, BodyElement, Head, LinearTerm, Literal, Name, Relation, Rule,
    Sign, Term, TermKind, TermRole, find_unsafe_variables,
};

/// Bounds below this cannot overflow.
const SAFE_BOUND: u64 = 1 << 30;

/// An equivalent rule that clingo grounds correctly, or `None` if `rule` is one already. A term or
/// comparison that a variable needs for its safety stays.
pub fn with_hidden_bounds(rule: &Rule) -> Option<Rule> {
    let is_boundless_literal =
        |it: &BodyElement| matches!(it, BodyElement::Literal(it) if !implies_bounds(it));
    let (mut has_linear_terms, mut has_variable_intervals) = (false, false);
    rule.for_each_term(&mut |term| {
        has_linear_terms |= is_unreliable_linear_term(term);
        has_variable_intervals |= matches!(term.kind, TermKind::Interval(..)) && !term.is_ground();
    });
    if matches!(rule.head, Head::None | Head::Atom(_) | Head::Weak(_))
        && rule.body.iter().all(is_boundless_literal)
        && !has_linear_terms
        && !has_variable_intervals
    {
        return None;
    }
    let is_open = has_open_variable(rule);
    let mut rewritten = rule.clone();
    if is_open && has_variable_intervals {
        rewritten = hide_terms(&rewritten, false, |term, is_bound| is_bound && !term.is_ground());
    }
    let with_tuples = hide_comparisons(&rewritten, is_open);
    let keeps_bounds = !is_open && with_tuples.is_none();
    rewritten = with_tuples.unwrap_or(rewritten);
    if has_linear_terms {
        rewritten = hide_terms(&rewritten, keeps_bounds, |term, _| is_unreliable_linear_term(term));
    }
    (rewritten != *rule).then_some(rewritten)
}

/// Whether `term` is linear and not just `X+c`. clingo solves such a term by division, or infers
/// bounds from it even inside an atom.
fn is_unreliable_linear_term(term: &Term) -> bool {
    matches!(term.kind, TermKind::Binary(..) | TermKind::Unary(..))
        && term.has_subterm(&mut |it| matches!(it.kind, TermKind::Binary(..)))
        && LinearTerm::new(term, &Term::evaluate_wrapping)
            .is_some_and(|it| !matches!(it.summands[..], [] | [(_, 1)]))
}

/// Whether a variable of a comparison or interval can have a value that is not in the text.
/// Otherwise the inferred bounds are finite, and are kept because they shorten ranges.
fn has_open_variable(rule: &Rule) -> bool {
    let mut closed = find_bounded_variables(rule);
    let mut constrained = Vec::new();
    rule.for_each_root(&mut |root, role| {
        if matches!(role, TermRole::Body(Sign::Positive) | TermRole::Condition(Sign::Positive)) {
            root.for_each_variable(&mut |name, _| _ = closed.remove(name));
        }
        root.for_each_term(&mut |term| match &term.kind {
            TermKind::Variable(name) if role == TermRole::Term => constrained.push(name),
            TermKind::Interval(..) => term.for_each_variable(&mut |name, _| constrained.push(name)),
            _ => {}
        });
    });
    constrained.iter().any(|name| !closed.contains(name))
}

/// Calls `build_rule` with a maximal subset of `indices` that keeps the rule safe, preferring the
/// earlier ones.
fn hide_safe_subset(indices: Vec<usize>, build_rule: impl Fn(&[usize]) -> Rule) -> Rule {
    let all_hidden = build_rule(&indices);
    if find_unsafe_variables(&all_hidden).is_empty() {
        return all_hidden;
    }
    let mut selected = Vec::new();
    for index in indices {
        selected.push(index);
        if !find_unsafe_variables(&build_rule(&selected)).is_empty() {
            selected.pop();
        }
    }
    build_rule(&selected)
}

/// Writes `T^0` for each outermost term `T` that passes `is_target`, whose second
/// argument says whether `T` is the bound of an interval. Terms outside atoms stay if `keeps_bounds`.
fn hide_terms(rule: &Rule, keeps_bounds: bool, is_target: impl Fn(&Term, bool) -> bool) -> Rule {
    fn visit_targets(
        term: &mut Term,
        is_interval_bound: bool,
        is_target: &impl Fn(&Term, bool) -> bool,
        visit: &mut impl FnMut(&mut Term),
    ) {
        if is_target(term, is_interval_bound) {
            return visit(term);
        }
        let is_interval = matches!(term.kind, TermKind::Interval(..));
        term.for_each_child_mut(&mut |child| visit_targets(child, is_interval, is_target, visit));
    }
    let rewrite_targets = |selected: &[usize]| {
        let (mut rewritten, mut target_count) = (rule.clone(), 0);
        rewritten.for_each_root_mut(&mut |root, role| {
            if role == TermRole::Term && keeps_bounds {
                return;
            }
            visit_targets(root, false, &is_target, &mut |term| {
                if selected.contains(&target_count) {
                    let (operand, zero) = (Box::new(term.clone()), Box::new(Term::integer(0)));
                    term.kind = TermKind::Binary(BinaryOperator::Xor, operand, zero);
                }
                target_count += 1;
            });
        });
        (rewritten, target_count)
    };
    hide_safe_subset((0..rewrite_targets(&[]).1).collect(), |selected| rewrite_targets(selected).0)
}

/// Writes `(X,) < (Y,)` for `X < Y` where the inferred bounds could be wrong or diverge.
fn hide_comparisons(rule: &Rule, is_open: bool) -> Option<Rule> {
    let mut copy = rule.clone();
    let all = collect_comparisons(&mut copy);
    let is_large = estimate_max_bound(&all) >= SAFE_BOUND;
    if !(is_large || is_open && (has_cycle(&all) || all.iter().any(|it| has_arithmetic(it)))) {
        return None;
    }
    // Rewrite in decreasing order of magnitude, so that the comparisons kept for safety have small
    // bounds.
    let mut indices: Vec<_> = (0..all.len()).collect();
    indices.sort_by_key(|&index| Reverse(estimate_comparison_magnitude(all[index], 1)));
    let initial: Vec<_> = (0..all.len()).filter(|&it| gives_initial_bound(all[it])).collect();
    let build_rule = |selected: &[usize]| {
        let mut hidden = rule.clone();
        let mut all = collect_comparisons(&mut hidden);
        selected.iter().for_each(|&index| wrap_in_tuples(all[index]));
        hidden
    };
    // Without an initial bound nothing is inferred, and the other comparisons stay fast.
    Some(build_rule(&initial))
        .filter(|hidden| !is_large && find_unsafe_variables(hidden).is_empty())
        .or_else(|| Some(hide_safe_subset(indices, build_rule)))
}

/// Whether it computes with a variable outside an interval, so that a value may wrap.
fn has_arithmetic(comparison: &Literal) -> bool {
    let mut found = false;
    comparison.for_each_root(&mut |root, _| {
        found |=
            matches!(root.kind, TermKind::Unary(..) | TermKind::Binary(..)) && !root.is_ground();
    });
    found
}

/// False if it relates at least two variables with nonzero coefficients, which bounds none alone.
fn gives_initial_bound(comparison: &Literal) -> bool {
    let (mut names, mut root_count, mut is_irregular) = (Vec::new(), 0, false);
    comparison.for_each_root(&mut |root, _| {
        root_count += 1;
        root.for_each_term(&mut |term| match &term.kind {
            TermKind::Variable(name) if !names.contains(&name) => names.push(name),
            TermKind::Variable(_)
            | TermKind::Interval(..)
            | TermKind::Pool(_)
            | TermKind::Binary(BinaryOperator::Multiply, ..) => is_irregular = true,
            _ => {}
        });
    });
    is_irregular || root_count > 2 || names.len() < 2
}

fn wrap_in_tuples(comparison: &mut Literal) {
    comparison.for_each_root_mut(&mut |root, _| *root = Term::tuple([root.clone()]));
}

/// Returns the comparisons of `rule` from which clingo can infer bounds.
fn collect_comparisons(rule: &mut Rule) -> Vec<&mut Literal> {
    fn iter_element_literals(aggregate: &mut Aggregate) -> impl Iterator<Item = &mut Literal> {
        let elements = aggregate.elements.iter_mut();
        elements.flat_map(|element| element.literal.iter_mut().chain(&mut element.conditions))
    }
    let (mut literals, mut conclusions) = (Vec::new(), Vec::new());
    match &mut rule.head {
        Head::Disjunction(elements) => {
            for element in elements {
                conclusions.push(&mut element.literal);
                literals.extend(&mut element.conditions);
            }
        }
        Head::Aggregate(aggregate) => literals.extend(iter_element_literals(aggregate)),
        _ => {}
    }
    for element in &mut rule.body {
        match element {
            BodyElement::Literal(literal) => literals.push(literal),
            BodyElement::Conditional(it) => {
                conclusions.push(&mut it.literal);
                literals.extend(&mut it.conditions);
            }
            BodyElement::Aggregate(_, aggregate) => {
                literals.extend(iter_element_literals(aggregate))
            }
        }
    }
    literals.retain(|literal| implies_bounds(literal));
    // clingo may negate the literal of a conditional or disjunction, so even `!=` implies bounds.
    literals.extend(conclusions.into_iter().filter(|it| matches!(it.atom, Atom::Comparison(..))));
    literals
}

fn implies_bounds(literal: &Literal) -> bool {
    let Atom::Comparison(_, guards) = &literal.atom else { return false };
    let inequality = if literal.sign == Sign::Not { Relation::Equal } else { Relation::NotEqual };
    guards.len() > 1 || guards.iter().any(|guard| guard.relation != inequality)
}

/// Overestimates the inferred bounds: a chain of comparisons sums its constants and multiplies its
/// coefficients.
fn estimate_max_bound(comparisons: &[&mut Literal]) -> u64 {
    let (mut constant_sum, mut factor) = (1_u64, 1_u64);
    for comparison in comparisons {
        let [constant, total] = [0, 1].map(|variable_magnitude| {
            estimate_comparison_magnitude(comparison, variable_magnitude)
        });
        constant_sum = constant_sum.saturating_add(constant + 1);
        factor = factor.saturating_mul(total.saturating_sub(constant + 1).max(1));
    }
    constant_sum.saturating_mul(factor)
}

fn estimate_comparison_magnitude(comparison: &Literal, variable_magnitude: u64) -> u64 {
    let mut sum = 0;
    comparison
        .for_each_root(&mut |root, _| sum += estimate_term_magnitude(root, variable_magnitude));
    sum
}

/// Estimates the maximum absolute value of `term`, capped at [`SAFE_BOUND`], if each variable has
/// the absolute value `variable_magnitude`.
fn estimate_term_magnitude(term: &Term, variable_magnitude: u64) -> u64 {
    let estimate_operand = |term| estimate_term_magnitude(term, variable_magnitude);
    let uncapped = match &term.kind {
        TermKind::Integer(value) => value.unsigned_abs().into(),
        TermKind::Variable(_) => variable_magnitude,
        TermKind::Binary(BinaryOperator::Multiply, left, right) => {
            estimate_operand(left) * estimate_operand(right)
        }
        TermKind::Binary(BinaryOperator::Power, base, exponent) => {
            estimate_operand(base).saturating_pow(estimate_operand(exponent) as u32)
        }
        _ => {
            let mut sum = 0;
            term.for_each_child(&mut |child| sum += estimate_operand(child));
            sum
        }
    };
    uncapped.min(SAFE_BOUND)
}

/// Whether `comparisons` connect two variables by more than one path.
fn has_cycle(comparisons: &[&mut Literal]) -> bool {
    let mut components: Vec<Vec<Name>> = Vec::new();
    comparisons.iter().any(|comparison| {
        let mut names = Vec::new();
        comparison.for_each_root(&mut |root, _| {
            root.for_each_term(&mut |term| {
                if let TermKind::Variable(name) = &term.kind {
                    names.push(name.clone());
                }
            });
        });
        let mut component = names.clone();
        let is_connected = |other: &mut Vec<Name>| names.iter().any(|name| other.contains(name));
        let connected: Vec<_> = components.extract_if(.., is_connected).collect();
        component.extend(connected.iter().flatten().cloned());
        let occurrence_count = component.len();
        component.sort();
        component.dedup();
        // Without a cycle, each connected component shares exactly one variable with the
        // comparison.
        let has_cycle = component.len() > 1 && occurrence_count - component.len() > connected.len();
        components.push(component);
        has_cycle
    })
}
