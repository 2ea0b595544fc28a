//! A data-flow analysis that over-approximates which atoms and variables may contain a decimal.

use std::collections::{BTreeMap, BTreeSet};

use las_syntax::{Aggregate, AggregateFunction, Atom, BodyElement, Head, Literal, Name, Relation};
use las_syntax::{Rule, Sign, Term, TermKind, UnaryOperator};
use rustc_hash::FxHashMap;

use super::abstract_term::AbstractTerm;

/// Further abstract atoms of a predicate are generalized, which bounds the time of a match.
const MAX_ABSTRACT_ATOMS: usize = 1000;

/// The atoms of one program that may contain a decimal, by the name and the arity of the predicate.
#[derive(Clone, Debug, Default)]
pub(super) struct DecimalFlow {
    atoms: FxHashMap<(Name, usize), BTreeSet<AbstractTerm>>,
}

/// The variables of a scope whose values may contain a decimal.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Bindings {
    values: BTreeMap<Name, BTreeSet<AbstractTerm>>,
    /// The variables that match an argument of a positive atom, so that nothing else adds values.
    matched: BTreeSet<Name>,
}

/// A conditional literal or an element of an aggregate.
pub(super) struct LocalScope<'a> {
    pub literal: Option<&'a Literal>,
    pub conditions: &'a [Literal],
    is_head: bool,
}

impl DecimalFlow {
    pub fn is_empty(&self) -> bool {
        self.atoms.is_empty()
    }

    pub fn get_values(&self, name: &Name, arity: usize) -> impl Iterator<Item = &AbstractTerm> {
        self.atoms.get(&(name.clone(), arity)).into_iter().flatten()
    }

    /// Returns whether an abstract atom was added.
    pub fn add_atom(&mut self, atom: &Term, bindings: &Bindings) -> bool {
        let mut is_changed = false;
        for value in bindings.evaluate_term(atom) {
            let Some(predicate) = value.get_predicate() else { continue };
            let atoms = self.atoms.entry(predicate).or_default();
            let is_full = atoms.len() >= MAX_ABSTRACT_ATOMS && !atoms.contains(&value);
            is_changed |= atoms.insert(if is_full { value.generalize_arguments() } else { value });
        }
        is_changed
    }

    /// Adds the heads of `rules`, up to the fixed point.
    pub fn add_consequences(&mut self, rules: &[Rule]) {
        while rules.iter().filter(|rule| self.add_heads(rule)).count() > 0 {}
    }

    fn add_heads(&mut self, rule: &Rule) -> bool {
        let global = self.bind_rule(rule);
        let mut is_changed = matches!(&rule.head, Head::Atom(atom) if self.add_atom(atom, &global));
        for scope in list_local_scopes(rule).into_iter().filter(|scope| scope.is_head) {
            if let Some(atom) = scope.literal.and_then(as_positive_atom) {
                is_changed |= self.add_atom(atom, &self.bind_literals(&global, scope.conditions));
            }
        }
        is_changed
    }

    /// The bindings of the global variables of `rule`.
    pub fn bind_rule(&self, rule: &Rule) -> Bindings {
        let mut bindings = Bindings::default();
        loop {
            bindings = self.bind_literals(&bindings, list_literals(rule));
            let mut is_changed = false;
            for aggregate in list_aggregates(rule).filter(|aggregate| is_extremum(aggregate)) {
                let guards = aggregate.left.iter().chain(&aggregate.right);
                for guard in guards.filter(|guard| guard.relation == Relation::Equal) {
                    let values = self.evaluate_weights(aggregate, &bindings);
                    is_changed |= bindings.assign_pattern(&guard.term, &values);
                }
            }
            if !is_changed {
                return bindings;
            }
        }
    }

    /// Returns the abstract values of the first terms of the tuples of `aggregate`.
    pub fn evaluate_weights(&self, aggregate: &Aggregate, global: &Bindings) -> Vec<AbstractTerm> {
        let values = aggregate.elements.iter().filter_map(|element| {
            Some(
                self.bind_literals(global, &element.conditions)
                    .evaluate_term(element.tuple.first()?),
            )
        });
        values.flatten().collect()
    }

    /// The bindings inside `outer` where all `literals` hold.
    pub fn bind_literals<'a>(
        &self,
        outer: &Bindings,
        literals: impl IntoIterator<Item = &'a Literal>,
    ) -> Bindings {
        let (mut bindings, mut atoms, mut equations) = (outer.clone(), Vec::new(), Vec::new());
        for literal in literals {
            equations.extend(list_equations(literal));
            let Some(atom) = as_positive_atom(literal) else { continue };
            let mut values = Vec::new();
            atom.for_each_predicate(&mut |predicate, _| {
                values.extend(self.get_values(&predicate.name, predicate.arity));
            });
            bindings.restrict_variables(atom, &values);
            atoms.push((atom, values));
        }
        for (atom, values) in atoms {
            bindings.assign_pattern(atom, values);
        }
        let mut assign = |(target, source): (&Term, &Term)| {
            let values = bindings.evaluate_term(source);
            bindings.assign_pattern(target, &values)
        };
        while equations.iter().filter(|equation| assign(**equation)).count() > 0 {}
        bindings
    }
}

impl Bindings {
    pub fn evaluate_term(&self, term: &Term) -> Vec<AbstractTerm> {
        AbstractTerm::evaluate_term(term, &|name| {
            self.values.get(name).into_iter().flatten().cloned().collect()
        })
    }

    pub fn may_be_decimal(&self, term: &Term) -> bool {
        self.evaluate_term(term).iter().any(AbstractTerm::may_be_decimal)
    }

    /// A variable contains a decimal only if it does in every positive atom that it matches.
    fn restrict_variables(&mut self, atom: &Term, values: &[&AbstractTerm]) {
        let mut bound = Vec::new();
        values.iter().for_each(|value| _ = value.match_pattern(atom, &mut bound));
        for_each_matched_variable(atom, &mut |name| {
            let candidates = bound.iter().filter(|(other, _)| *other == name);
            let candidates: BTreeSet<AbstractTerm> =
                candidates.map(|(_, value)| value.clone()).collect();
            if self.matched.insert(name.clone()) || candidates.is_empty() {
                self.values.insert(name.clone(), candidates);
            }
        });
    }

    /// Matches `pattern` with each of `values`. Returns whether a variable changed.
    fn assign_pattern<'a>(
        &mut self,
        pattern: &Term,
        values: impl IntoIterator<Item = &'a AbstractTerm>,
    ) -> bool {
        let (mut bound, mut is_changed) = (Vec::new(), false);
        values.into_iter().for_each(|value| _ = value.match_pattern(pattern, &mut bound));
        for (name, value) in bound.into_iter().filter(|(name, _)| !self.matched.contains(*name)) {
            is_changed |= self.values.entry(name.clone()).or_default().insert(value);
        }
        is_changed
    }
}

/// Visits the variables of `term` outside arithmetic, intervals and pools.
fn for_each_matched_variable(term: &Term, visit: &mut impl FnMut(&Name)) {
    match &term.kind {
        TermKind::Variable(name) => visit(name),
        TermKind::Function(_, arguments) => {
            arguments.iter().for_each(|argument| for_each_matched_variable(argument, visit));
        }
        TermKind::Unary(UnaryOperator::Minus, operand) if operand.is_atom() => {
            for_each_matched_variable(operand, visit);
        }
        _ => {}
    }
}

fn as_positive_atom(literal: &Literal) -> Option<&Term> {
    literal.as_symbolic().filter(|_| literal.sign == Sign::Positive)
}

/// The pairs of terms that `literal` makes equal, in both directions.
fn list_equations(literal: &Literal) -> Vec<(&Term, &Term)> {
    let Atom::Comparison(first, guards) = &literal.atom else { return Vec::new() };
    let equal = if literal.sign == Sign::Not { Relation::NotEqual } else { Relation::Equal };
    let lefts = std::iter::once(&**first).chain(guards.iter().map(|guard| &guard.term));
    let pairs = lefts.zip(guards).filter(|(_, guard)| guard.relation == equal);
    pairs.flat_map(|(left, guard)| [(left, &guard.term), (&guard.term, left)]).collect()
}

pub(super) fn is_extremum(aggregate: &Aggregate) -> bool {
    matches!(aggregate.function, Some(AggregateFunction::Min | AggregateFunction::Max))
}

/// The plain literals of the body.
pub(super) fn list_literals(rule: &Rule) -> impl Iterator<Item = &Literal> {
    rule.body.iter().filter_map(|element| match element {
        BodyElement::Literal(literal) => Some(literal),
        _ => None,
    })
}

pub(super) fn list_aggregates(rule: &Rule) -> impl Iterator<Item = &Aggregate> {
    let in_head =
        if let Head::Aggregate(aggregate) = &rule.head { Some(&**aggregate) } else { None };
    in_head.into_iter().chain(rule.body.iter().filter_map(|element| match element {
        BodyElement::Aggregate(_, aggregate) => Some(&**aggregate),
        _ => None,
    }))
}

pub(super) fn list_local_scopes(rule: &Rule) -> Vec<LocalScope<'_>> {
    let mut scopes = Vec::new();
    let mut add_scope = |literal, conditions, is_head| {
        scopes.push(LocalScope { literal, conditions, is_head });
    };
    if let Head::Disjunction(elements) = &rule.head {
        elements.iter().for_each(|it| add_scope(Some(&it.literal), &it.conditions[..], true));
    }
    for (index, aggregate) in list_aggregates(rule).enumerate() {
        let is_head = index == 0 && matches!(rule.head, Head::Aggregate(_));
        aggregate
            .elements
            .iter()
            .for_each(|it| add_scope(it.literal.as_ref(), &it.conditions, is_head));
    }
    for element in &rule.body {
        if let BodyElement::Conditional(conditional) = element {
            add_scope(Some(&conditional.literal), &conditional.conditions, false);
        }
    }
    scopes
}
