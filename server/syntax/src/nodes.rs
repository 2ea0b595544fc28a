//! Constructors and accessors of syntax nodes.

use crate::{Atom, BodyElement, Guard, Head, Literal, Name, Relation, Rule, Sign, Signature, Span};
use crate::{BinaryOperator, Term, TermKind, UnaryOperator};

impl Term {
    pub fn integer(value: i32) -> Term {
        TermKind::Integer(value).into()
    }

    pub fn string(text: impl Into<Name>) -> Term {
        TermKind::String(text.into()).into()
    }

    pub fn variable(name: impl Into<Name>) -> Term {
        TermKind::Variable(name.into()).into()
    }

    pub fn constant(name: impl Into<Name>) -> Term {
        Term::function(name, [])
    }

    pub fn function(name: impl Into<Name>, arguments: impl IntoIterator<Item = Term>) -> Term {
        TermKind::Function(name.into(), arguments.into_iter().collect()).into()
    }

    pub fn tuple(terms: impl IntoIterator<Item = Term>) -> Term {
        Term::function("", terms)
    }

    /// `-self`
    pub fn into_negated(self) -> Term {
        TermKind::Unary(UnaryOperator::Minus, Box::new(self)).into()
    }

    pub fn as_integer(&self) -> Option<i32> {
        match self.kind {
            TermKind::Integer(value) => Some(value),
            _ => None,
        }
    }

    pub fn as_constant(&self) -> Option<&Name> {
        match &self.kind {
            TermKind::Function(name, arguments) if arguments.is_empty() && !name.is_empty() => {
                Some(name)
            }
            _ => None,
        }
    }

    /// The predicate of this term as an atom. A pool has none: see [`Term::for_each_predicate`].
    pub fn get_signature(&self) -> Option<Signature> {
        match &self.kind {
            TermKind::Function(name, arguments) if !name.is_empty() => {
                Some(Signature { name: name.clone(), arity: arguments.len(), negated: false })
            }
            TermKind::Unary(UnaryOperator::Minus, atom) => {
                atom.get_signature().map(|inner| Signature { negated: !inner.negated, ..inner })
            }
            _ => None,
        }
    }

    /// The predicate that a term such as `p/2` names.
    pub fn as_signature(&self) -> Option<Signature> {
        let TermKind::Binary(BinaryOperator::Divide, name, arity) = &self.kind else { return None };
        let signature = name.get_signature().filter(|signature| signature.arity == 0)?;
        Some(Signature { arity: usize::try_from(arity.as_integer()?).ok()?, ..signature })
    }

    /// Each predicate of this term as an atom, with the span of its name.
    pub fn for_each_predicate(&self, visit: &mut impl FnMut(Signature, Span)) {
        self.visit_predicates(false, visit);
    }

    fn visit_predicates(&self, is_negated: bool, visit: &mut impl FnMut(Signature, Span)) {
        match &self.kind {
            TermKind::Function(name, arguments) if !name.is_empty() => {
                let start = self.span.start;
                let span = Span { start, end: start + name.len() as u32 };
                visit(
                    Signature { name: name.clone(), arity: arguments.len(), negated: is_negated },
                    span,
                );
            }
            TermKind::Unary(UnaryOperator::Minus, atom) => {
                atom.visit_predicates(!is_negated, visit)
            }
            TermKind::Pool(atoms) => {
                atoms.iter().for_each(|atom| atom.visit_predicates(is_negated, visit))
            }
            _ => {}
        }
    }

    /// Whether this term is valid as an atom.
    pub fn is_atom(&self) -> bool {
        match &self.kind {
            TermKind::Function(name, _) => !name.is_empty(),
            TermKind::PredicateVariable(..) => true,
            TermKind::Unary(UnaryOperator::Minus, atom) => atom.is_atom(),
            TermKind::Pool(atoms) => atoms.iter().all(Term::is_atom),
            _ => false,
        }
    }

    /// Whether this term contains no variable, named or anonymous.
    pub fn is_ground(&self) -> bool {
        !self.has_subterm(&mut |term| {
            matches!(
                term.kind,
                TermKind::Variable(_) | TermKind::Anonymous | TermKind::PredicateVariable(..)
            )
        })
    }
}

impl Literal {
    pub fn positive(atom: Term) -> Literal {
        Literal { sign: Sign::Positive, atom: Atom::Symbolic(atom) }
    }

    pub fn negative(atom: Term) -> Literal {
        Literal { sign: Sign::Not, atom: Atom::Symbolic(atom) }
    }

    pub fn comparison(left: Term, relation: Relation, right: Term) -> Literal {
        let guards = Box::new([Guard { relation, term: right }]);
        Literal { sign: Sign::Positive, atom: Atom::Comparison(Box::new(left), guards) }
    }

    pub fn as_symbolic(&self) -> Option<&Term> {
        match &self.atom {
            Atom::Symbolic(atom) => Some(atom),
            _ => None,
        }
    }

    /// The span of the atom or comparison, excluding any `not`.
    pub fn get_span(&self) -> Option<Span> {
        match &self.atom {
            Atom::Symbolic(atom) => Some(atom.span),
            Atom::Comparison(left, guards) => Some(left.span.extend_to(guards.last()?.term.span)),
            Atom::Boolean(_) => None,
        }
    }
}

impl From<Literal> for BodyElement {
    fn from(literal: Literal) -> Self {
        BodyElement::Literal(literal)
    }
}

impl Rule {
    pub fn new(head: Head, body: impl IntoIterator<Item = Literal>) -> Rule {
        Rule { head, body: body.into_iter().map(BodyElement::Literal).collect() }
    }

    pub fn fact(atom: Term) -> Rule {
        Rule { head: Head::Atom(atom), body: Vec::new() }
    }

    pub fn as_fact(&self) -> Option<&Term> {
        match &self.head {
            Head::Atom(atom) if self.body.is_empty() => Some(atom),
            _ => None,
        }
    }
}
