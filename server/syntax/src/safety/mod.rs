//! Finds the variables that are unsafe in clingo 5.6.
//!
//! The check is stricter than clingo in two cases that are user errors anyway: clingo accepts `_`
//! in a disjunction, and does not check a rule whose comparisons are contradictory.

mod linear;

use rustc_hash::FxHashSet;

use crate::*;
use linear::{VariableBounds, linearize};

/// Returns the first occurrence of each unsafe variable, in source order.
pub fn find_unsafe_variables(rule: &Rule) -> Vec<Node<Name>> {
    let (mut has_variables, mut has_pools) = (false, false);
    rule.for_each_term(&mut |term| {
        has_variables |= as_variable(term).is_some();
        has_pools |= is_nonground_pool(term);
    });
    let mut found = Vec::new();
    if has_pools {
        expand_pools(rule, is_nonground_pool)
            .for_each(|expansion| check_rule_safety(&expansion, &mut found));
    } else if has_variables {
        check_rule_safety(rule, &mut found);
    }
    found.sort_by_key(|variable| variable.span);
    let mut seen = FxHashSet::default();
    found.retain(|variable| seen.insert(variable.kind.clone()));
    found
}

/// The variables that the body's comparisons bound from above and below.
pub(crate) fn find_bounded_variables(rule: &Rule) -> FxHashSet<&Name> {
    let mut scope = BindingScope::default();
    for element in &rule.body {
        if let BodyElement::Literal(literal) = element {
            scope.add_body_literal(literal);
        }
    }
    let get_name = |variable| match variable {
        Variable::Named(name) => Some(name),
        Variable::Anonymous(_) => None,
    };
    scope.bounds.find_bounded_variables().filter_map(get_name).collect()
}

fn is_nonground_pool(term: &Term) -> bool {
    matches!(term.kind, TermKind::Pool(_)) && !term.is_ground()
}

/// A named variable, or one particular `_`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Variable<'a> {
    Named(&'a Name),
    Anonymous(*const Term),
}

fn as_variable(term: &Term) -> Option<Variable<'_>> {
    match &term.kind {
        TermKind::Variable(name) | TermKind::PredicateVariable(name, _) => {
            Some(Variable::Named(name))
        }
        TermKind::Anonymous => Some(Variable::Anonymous(term)),
        _ => None,
    }
}

fn collect_variables<'a>(term: &'a Term, found: &mut Vec<Variable<'a>>) {
    term.for_each_term(&mut |term| found.extend(as_variable(term)));
}

/// Collects the variables that are bound by matching `term` against a ground term.
fn collect_matched_variables<'a>(term: &'a Term, found: &mut Vec<Variable<'a>>) {
    match &term.kind {
        TermKind::Binary(..) => {
            found.extend(linearize(term).and_then(|sum| as_variable(sum.as_invertible()?.0)));
        }
        TermKind::Unary(UnaryOperator::Minus, inner) => collect_matched_variables(inner, found),
        TermKind::Function(_, terms) | TermKind::PredicateVariable(_, terms) => {
            found.extend(as_variable(term));
            terms.iter().for_each(|term| collect_matched_variables(term, found));
        }
        _ => found.extend(as_variable(term)),
    }
}

fn check_rule_safety(rule: &Rule, found: &mut Vec<Node<Name>>) {
    let mut global = BindingScope::default();
    let mut aggregates = Vec::new();
    match &rule.head {
        Head::None | Head::Disjunction(_) => {}
        Head::Atom(atom) => global.used_terms.push(atom),
        Head::Weak(tuple) => tuple.for_each_root(&mut |term, _| global.used_terms.push(term)),
        Head::Aggregate(aggregate) => aggregates.push((&**aggregate, None)),
    }
    for element in &rule.body {
        match element {
            BodyElement::Literal(literal) => global.add_body_literal(literal),
            BodyElement::Aggregate(sign, aggregate) => aggregates.push((aggregate, Some(*sign))),
            BodyElement::Conditional(_) => {}
        }
    }
    global.used_terms.extend(
        aggregates
            .iter()
            .flat_map(|(aggregate, _)| iter_guards(aggregate))
            .map(|guard| &guard.term),
    );
    let mut globals = Vec::new();
    global.used_terms.iter().for_each(|term| collect_variables(term, &mut globals));
    let globals: FxHashSet<_> = globals.into_iter().collect();
    for (aggregate, _) in aggregates.iter().filter(|(_, sign)| *sign == Some(Sign::Positive)) {
        global.add_aggregate_assignment(aggregate, &globals);
    }
    global.propagate_bindings();
    global.collect_unbound_variables(found);

    let build_local_scope = |conditions| {
        let mut scope = BindingScope {
            bound: globals.clone(),
            bounds: global.bounds.clone(),
            ..BindingScope::default()
        };
        <[Literal]>::iter(conditions).for_each(|condition| scope.add_body_literal(condition));
        scope.propagate_bindings();
        scope
    };
    if let Head::Disjunction(elements) = &rule.head {
        for element in elements {
            let mut scope = build_local_scope(&element.conditions);
            scope.add_nonbinding_literal(&element.literal);
            scope.collect_unbound_variables(found);
        }
    }
    for element in &rule.body {
        if let BodyElement::Conditional(conditional) = element {
            let mut scope = build_local_scope(&conditional.conditions);
            scope.collect_unbound_variables(found);
            scope.add_body_literal(&conditional.literal);
            scope.propagate_bindings();
            scope.collect_unbound_variables(found);
        }
    }
    for (aggregate, sign) in aggregates {
        for element in &aggregate.elements {
            let mut scope = build_local_scope(&element.conditions);
            scope.used_terms.extend(&element.tuple);
            match (&element.literal, sign) {
                (Some(literal), Some(_)) => scope.add_body_literal(literal),
                (Some(literal), None) => scope.add_nonbinding_literal(literal),
                (None, _) => {}
            }
            scope.propagate_bindings();
            scope.collect_unbound_variables(found);
        }
    }
}

fn iter_guards(aggregate: &Aggregate) -> impl Iterator<Item = &Guard> {
    aggregate.left.iter().chain(&aggregate.right)
}

/// The variable bindings of a body, or of one element with conditions.
#[derive(Default)]
struct BindingScope<'a> {
    /// The terms whose variables must be bound.
    used_terms: Vec<&'a Term>,
    bound: FxHashSet<Variable<'a>>,
    /// Per assignment, the variables that it requires and the variables that it binds.
    assignments: Vec<(Vec<Variable<'a>>, Vec<Variable<'a>>)>,
    bounds: VariableBounds<'a>,
}

impl<'a> BindingScope<'a> {
    /// Adds a literal of a body or a condition.
    fn add_body_literal(&mut self, literal: &'a Literal) {
        self.add_nonbinding_literal(literal);
        match &literal.atom {
            Atom::Symbolic(atom) if literal.sign == Sign::Positive => {
                self.add_assignment(atom, Vec::new())
            }
            Atom::Symbolic(atom) => self.project_anonymous_variables(atom),
            Atom::Comparison(first, guards) if literal.sign != Sign::Not || guards.len() == 1 => {
                let mut left = &**first;
                for Guard { relation, term: right } in guards {
                    let relation =
                        if literal.sign == Sign::Not { relation.to_negated() } else { *relation };
                    self.add_comparison(left, relation, right);
                    left = right;
                }
            }
            _ => {}
        }
    }

    /// Adds a literal that binds no variables.
    fn add_nonbinding_literal(&mut self, literal: &'a Literal) {
        literal.for_each_root(&mut |term, _| self.used_terms.push(term));
    }

    /// Under `not`, a `_` means "for no value".
    fn project_anonymous_variables(&mut self, term: &'a Term) {
        match &term.kind {
            TermKind::Anonymous => self.bound.extend(as_variable(term)),
            TermKind::Function(..) | TermKind::PredicateVariable(..) => {
                term.for_each_child(&mut |child| self.project_anonymous_variables(child));
            }
            _ => {}
        }
    }

    fn add_comparison(&mut self, left: &'a Term, relation: Relation, right: &'a Term) {
        self.bounds.add_comparison(left, relation, right);
        if relation == Relation::Equal {
            for (pattern, value) in [(left, right), (right, left)] {
                let mut required = Vec::new();
                collect_variables(value, &mut required);
                self.add_assignment(pattern, required);
            }
        }
    }

    fn add_aggregate_assignment(
        &mut self,
        aggregate: &'a Aggregate,
        globals: &FxHashSet<Variable<'a>>,
    ) {
        let mut required = Vec::new();
        for element in &aggregate.elements {
            element.tuple.iter().for_each(|term| collect_variables(term, &mut required));
            for literal in element.literal.iter().chain(&element.conditions) {
                literal.for_each_root(&mut |term, _| collect_variables(term, &mut required));
            }
        }
        required.retain(|variable| globals.contains(variable));
        for guard in iter_guards(aggregate).filter(|guard| guard.relation == Relation::Equal) {
            self.add_assignment(&guard.term, required.clone());
        }
    }

    fn add_assignment(&mut self, pattern: &'a Term, required: Vec<Variable<'a>>) {
        let mut provided = Vec::new();
        collect_matched_variables(pattern, &mut provided);
        self.assignments.push((required, provided));
    }

    /// Propagates assignments and integer bounds to a fixpoint.
    fn propagate_bindings(&mut self) {
        self.bound.extend(self.bounds.find_bounded_variables());
        loop {
            let previous_count = self.assignments.len();
            self.assignments.retain(|(required, provided)| {
                let is_ready = required.iter().all(|variable| self.bound.contains(variable));
                if is_ready {
                    self.bound.extend(provided);
                }
                !is_ready
            });
            if self.assignments.len() == previous_count {
                return;
            }
            // Reversing resolves a chain of assignments in two passes, in either source order.
            self.assignments.reverse();
        }
    }

    fn collect_unbound_variables(&self, found: &mut Vec<Node<Name>>) {
        for root in &self.used_terms {
            root.for_each_term(&mut |term| {
                let name = match as_variable(term).filter(|variable| !self.bound.contains(variable))
                {
                    Some(Variable::Named(name)) => name.clone(),
                    Some(Variable::Anonymous(_)) => "_".into(),
                    None => return,
                };
                let span = Span::new(0..name.len()).shift_by(term.span.start);
                found.push(Node::new(name, span));
            });
        }
    }
}
