//! Visitors for the atoms and terms of a tree, in source order.

use std::sync::Arc;

use crate::*;

/// The role of an outermost term in its rule or directive.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TermRole {
    /// An atom that the rule can make true.
    Head,
    /// An atom that is tested, in a body or under `not` in a head.
    Body(Sign),
    /// An atom that is tested after a `:` or inside a body's aggregate.
    Condition(Sign),
    /// Not an atom: a side of a comparison, a bound, a weight or part of a tuple.
    Term,
}

impl TermRole {
    fn with_sign(self, sign: Sign) -> TermRole {
        match (self, sign) {
            (TermRole::Head, Sign::Positive) => TermRole::Head,
            (TermRole::Condition(_), _) => TermRole::Condition(sign),
            _ => TermRole::Body(sign),
        }
    }
}

const BODY: TermRole = TermRole::Body(Sign::Positive);
const CONDITION: TermRole = TermRole::Condition(Sign::Positive);

/// Defines each visitor once, for both shared and mutable references.
macro_rules! define_visitors {
    ($for_each_root:ident, $visit_roots:ident, $for_each_child:ident $(, $mut:tt)?) => {
        impl Term {
            /// Visits each direct subterm.
            pub fn $for_each_child<'a>(&'a $($mut)? self, visit: &mut impl FnMut(&'a $($mut)? Term)) {
                match &$($mut)? self.kind {
                    TermKind::Function(_, terms)
                    | TermKind::PredicateVariable(_, terms)
                    | TermKind::ScriptCall(_, terms)
                    | TermKind::Pool(terms) => {
                        for term in terms {
                            visit(term);
                        }
                    }
                    TermKind::Unary(_, term) => visit(term),
                    TermKind::Binary(_, left, right) | TermKind::Interval(left, right) => {
                        visit(left);
                        visit(right);
                    }
                    _ => {}
                }
            }
        }

        impl Literal {
            /// Visits each outermost term, with the roles of a body literal.
            pub fn $for_each_root<'a>(&'a $($mut)? self, visit: &mut impl FnMut(&'a $($mut)? Term, TermRole)) {
                self.$visit_roots(BODY, visit);
            }

            fn $visit_roots<'a>(&'a $($mut)? self, role: TermRole, visit: &mut impl FnMut(&'a $($mut)? Term, TermRole)) {
                match &$($mut)? self.atom {
                    Atom::Symbolic(atom) => visit(atom, role.with_sign(self.sign)),
                    Atom::Comparison(left, guards) => {
                        visit(left, TermRole::Term);
                        for guard in guards {
                            visit(&$($mut)? guard.term, TermRole::Term);
                        }
                    }
                    Atom::Boolean(_) => {}
                }
            }
        }

        impl Conditional {
            fn $visit_roots<'a>(&'a $($mut)? self, role: TermRole, visit: &mut impl FnMut(&'a $($mut)? Term, TermRole)) {
                self.literal.$visit_roots(role, visit);
                for condition in &$($mut)? self.conditions {
                    condition.$visit_roots(CONDITION, visit);
                }
            }
        }

        impl Aggregate {
            fn $visit_roots<'a>(&'a $($mut)? self, role: TermRole, visit: &mut impl FnMut(&'a $($mut)? Term, TermRole)) {
                if let Some(guard) = &$($mut)? self.left {
                    visit(&$($mut)? guard.term, TermRole::Term);
                }
                for element in &$($mut)? self.elements {
                    for term in &$($mut)? element.tuple {
                        visit(term, TermRole::Term);
                    }
                    if let Some(literal) = &$($mut)? element.literal {
                        literal.$visit_roots(role, visit);
                    }
                    for condition in &$($mut)? element.conditions {
                        condition.$visit_roots(CONDITION, visit);
                    }
                }
                if let Some(guard) = &$($mut)? self.right {
                    visit(&$($mut)? guard.term, TermRole::Term);
                }
            }
        }

        impl WeakTuple {
            /// Visits the weight, the level and the terms.
            pub fn $for_each_root<'a>(&'a $($mut)? self, visit: &mut impl FnMut(&'a $($mut)? Term, TermRole)) {
                let terms = std::iter::once(&$($mut)? self.weight).chain(&$($mut)? self.level);
                terms.chain(&$($mut)? self.terms).for_each(|term| visit(term, TermRole::Term));
            }
        }

        impl BodyElement {
            /// Visits each outermost term.
            pub fn $for_each_root<'a>(&'a $($mut)? self, visit: &mut impl FnMut(&'a $($mut)? Term, TermRole)) {
                match self {
                    BodyElement::Literal(literal) => literal.$visit_roots(BODY, visit),
                    BodyElement::Conditional(conditional) => conditional.$visit_roots(BODY, visit),
                    BodyElement::Aggregate(_, aggregate) => aggregate.$visit_roots(CONDITION, visit),
                }
            }
        }

        impl Head {
            /// Visits each outermost term.
            pub fn $for_each_root<'a>(&'a $($mut)? self, visit: &mut impl FnMut(&'a $($mut)? Term, TermRole)) {
                match self {
                    Head::None => {}
                    Head::Atom(atom) => visit(atom, TermRole::Head),
                    Head::Disjunction(elements) => {
                        for element in elements {
                            element.$visit_roots(TermRole::Head, visit);
                        }
                    }
                    Head::Aggregate(aggregate) => aggregate.$visit_roots(TermRole::Head, visit),
                    Head::Weak(tuple) => tuple.$for_each_root(visit),
                }
            }
        }

        impl Rule {
            /// Visits each outermost term: the head's, then the body's.
            pub fn $for_each_root<'a>(&'a $($mut)? self, visit: &mut impl FnMut(&'a $($mut)? Term, TermRole)) {
                self.head.$for_each_root(visit);
                for element in &$($mut)? self.body {
                    element.$for_each_root(visit);
                }
            }
        }

        impl Directive {
            /// Visits each outermost term. The atom of `#external` counts as a head.
            pub fn $for_each_root<'a>(&'a $($mut)? self, visit: &mut impl FnMut(&'a $($mut)? Term, TermRole)) {
                let body = match self {
                    Directive::Const { value, .. } => return visit(value, TermRole::Term),
                    Directive::Optimize { elements, .. } => {
                        for (tuple, conditions) in elements {
                            tuple.$for_each_root(visit);
                            for condition in conditions {
                                condition.$visit_roots(BODY, visit);
                            }
                        }
                        return;
                    }
                    Directive::ShowTerm { term, body } => {
                        visit(term, TermRole::Term);
                        body
                    }
                    Directive::External { atom, body, .. } => {
                        visit(atom, TermRole::Head);
                        body
                    }
                    Directive::Heuristic { atom, body, tuple } => {
                        visit(atom, BODY);
                        tuple.$for_each_root(visit);
                        body
                    }
                    Directive::ProjectAtom { atom, body } => {
                        visit(atom, BODY);
                        body
                    }
                    Directive::Edge { edges, body } => {
                        for [from, to] in edges {
                            visit(from, TermRole::Term);
                            visit(to, TermRole::Term);
                        }
                        body
                    }
                    _ => return,
                };
                for element in body {
                    element.$for_each_root(visit);
                }
            }
        }
    };
}

define_visitors!(for_each_root, visit_roots, for_each_child);
define_visitors!(for_each_root_mut, visit_roots_mut, for_each_child_mut, mut);

impl Term {
    /// Visits this term and all terms inside it, outermost first.
    pub fn for_each_term<'a>(&'a self, visit: &mut impl FnMut(&'a Term)) {
        visit(self);
        self.for_each_child(&mut |child| child.for_each_term(visit));
    }

    /// Visits this term and all terms inside it, innermost first, so a replacement is not visited.
    pub fn for_each_term_mut(&mut self, visit: &mut impl FnMut(&mut Term)) {
        self.for_each_child_mut(&mut |child| child.for_each_term_mut(visit));
        visit(self);
    }

    /// Whether this term or any subterm satisfies `predicate`.
    pub fn has_subterm(&self, predicate: &mut impl FnMut(&Term) -> bool) -> bool {
        let mut found = false;
        self.for_each_term(&mut |term| found = found || predicate(term));
        found
    }

    /// Visits each named variable, with the span of its name.
    pub fn for_each_variable<'a>(&'a self, visit: &mut impl FnMut(&'a Name, Span)) {
        self.for_each_term(&mut |term| {
            if let TermKind::Variable(name) | TermKind::PredicateVariable(name, _) = &term.kind {
                let start = term.span.start;
                visit(name, Span { start, end: start + name.len() as u32 });
            }
        });
    }
}

impl Rule {
    /// Visits each symbolic atom.
    pub fn for_each_atom<'a>(&'a self, visit: &mut impl FnMut(&'a Term, TermRole)) {
        self.for_each_root(&mut |term, role| {
            if role != TermRole::Term {
                visit(term, role);
            }
        });
    }

    /// Visits every term at any depth, atoms included.
    pub fn for_each_term<'a>(&'a self, visit: &mut impl FnMut(&'a Term)) {
        self.for_each_root(&mut |root, _| root.for_each_term(visit));
    }

    pub fn for_each_term_mut(&mut self, visit: &mut impl FnMut(&mut Term)) {
        self.for_each_root_mut(&mut |root, _| root.for_each_term_mut(visit));
    }

    pub fn for_each_variable<'a>(&'a self, visit: &mut impl FnMut(&'a Name, Span)) {
        self.for_each_root(&mut |root, _| root.for_each_variable(visit));
    }
}

impl NestedProgram {
    /// Visits each outermost term: the rules', then the directives'.
    pub fn for_each_root<'a>(&'a self, visit: &mut impl FnMut(&'a Term, TermRole)) {
        self.rules.iter().for_each(|rule| rule.for_each_root(visit));
        self.directives.iter().for_each(|directive| directive.for_each_root(visit));
    }

    pub fn for_each_root_mut(&mut self, visit: &mut impl FnMut(&mut Term, TermRole)) {
        Arc::make_mut(&mut self.rules).iter_mut().for_each(|rule| rule.for_each_root_mut(visit));
        self.directives.iter_mut().for_each(|directive| directive.kind.for_each_root_mut(visit));
    }
}
