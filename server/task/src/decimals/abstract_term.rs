//! The abstract values of the data-flow analysis: terms in which one decimal is marked.

use std::fmt;

use las_syntax::{Name, Quoted, Term, TermKind, UnaryOperator};

use super::encoding::Decimal;

/// Deeper terms are widened, so that a recursive rule has finitely many abstract values.
const MAX_DEPTH: usize = 5;
/// The function that represents classical negation.
const NEGATION: &str = "-";

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum AbstractTerm {
    /// Any term. Each decimal that it may contain is marked in another `AbstractTerm`.
    Any,
    Decimal,
    /// A decimal, or any term that contains one.
    Widened,
    Integer(i32),
    String(Name),
    Function(Name, Vec<AbstractTerm>),
}

impl AbstractTerm {
    /// Abstracts `term`, ignoring its variables and decimals.
    fn from_term(term: &Term) -> AbstractTerm {
        match &term.kind {
            TermKind::Integer(value) => AbstractTerm::Integer(*value),
            TermKind::String(text) => AbstractTerm::String(text.clone()),
            TermKind::Function(name, arguments) if arguments.is_empty() => {
                AbstractTerm::Function(name.clone(), Vec::new())
            }
            _ => AbstractTerm::Any,
        }
    }

    /// Returns one abstract value per decimal that `term` may contain, given its variables' values.
    pub fn evaluate_term(
        term: &Term,
        get_values: &impl Fn(&Name) -> Vec<AbstractTerm>,
    ) -> Vec<AbstractTerm> {
        let evaluate = |term| AbstractTerm::evaluate_term(term, get_values);
        match &term.kind {
            TermKind::Decimal(_) => vec![AbstractTerm::Decimal],
            _ if Decimal::from_term(term).is_some() => vec![AbstractTerm::Decimal],
            TermKind::Variable(name) => get_values(name),
            TermKind::Pool(alternatives) => alternatives.iter().flat_map(evaluate).collect(),
            TermKind::Unary(UnaryOperator::Minus, operand) => {
                evaluate(operand).into_iter().map(AbstractTerm::into_negated).collect()
            }
            TermKind::Function(name, arguments) => {
                let mut values = Vec::new();
                for (index, argument) in arguments.iter().enumerate() {
                    for value in evaluate(argument) {
                        let mut children: Vec<_> =
                            arguments.iter().map(AbstractTerm::from_term).collect();
                        children[index] = value;
                        values.push(
                            AbstractTerm::Function(name.clone(), children)
                                .widen_to_depth(MAX_DEPTH),
                        );
                    }
                }
                values
            }
            _ => Vec::new(),
        }
    }

    fn into_negated(self) -> AbstractTerm {
        match self {
            AbstractTerm::Function(name, mut children) if name == NEGATION => children.remove(0),
            AbstractTerm::Function(..) => AbstractTerm::Function(NEGATION.into(), vec![self]),
            other => other,
        }
    }

    fn widen_to_depth(self, depth: usize) -> AbstractTerm {
        match self {
            AbstractTerm::Function(..) if depth == 0 && self.has_decimal() => AbstractTerm::Widened,
            AbstractTerm::Function(name, children) => {
                let widen = |child: AbstractTerm| child.widen_to_depth(depth.saturating_sub(1));
                AbstractTerm::Function(name, children.into_iter().map(widen).collect())
            }
            other => other,
        }
    }

    /// Replaces each argument that contains no decimal with [`AbstractTerm::Any`].
    pub fn generalize_arguments(self) -> AbstractTerm {
        match self {
            _ if !self.has_decimal() => AbstractTerm::Any,
            AbstractTerm::Function(name, children) => AbstractTerm::Function(
                name,
                children.into_iter().map(AbstractTerm::generalize_arguments).collect(),
            ),
            other => other,
        }
    }

    pub fn has_decimal(&self) -> bool {
        match self {
            AbstractTerm::Function(_, children) => children.iter().any(AbstractTerm::has_decimal),
            other => other.may_be_decimal(),
        }
    }

    pub fn may_be_decimal(&self) -> bool {
        matches!(self, AbstractTerm::Decimal | AbstractTerm::Widened)
    }

    /// The name and the arity of the predicate, if `self` abstracts an atom.
    pub fn get_predicate(&self) -> Option<(Name, usize)> {
        let AbstractTerm::Function(name, children) = self else { return None };
        if name == NEGATION {
            children[0].get_predicate()
        } else {
            Some((name.clone(), children.len()))
        }
    }

    /// Whether `pattern` may match an instance of `self`. Adds to `bound` each variable that then
    /// gets a value with the marked decimal.
    pub fn match_pattern<'a>(
        &self,
        pattern: &'a Term,
        bound: &mut Vec<(&'a Name, AbstractTerm)>,
    ) -> bool {
        let is_decimal = Decimal::from_term(pattern).is_some();
        match (&pattern.kind, self) {
            (TermKind::Variable(name), _) => {
                bound.extend(self.has_decimal().then(|| (name, self.clone())));
                true
            }
            (TermKind::Pool(alternatives), _) => {
                alternatives.iter().filter(|it| self.match_pattern(it, bound)).count() > 0
            }
            (_, AbstractTerm::Any) => true,
            (TermKind::Unary(UnaryOperator::Minus, operand), AbstractTerm::Function(..)) => {
                self.clone().into_negated().match_pattern(operand, bound)
            }
            (TermKind::Function(name, arguments), AbstractTerm::Function(own_name, children)) => {
                let bound_count = bound.len();
                let is_match = (name, arguments.len()) == (own_name, children.len())
                    && children
                        .iter()
                        .zip(arguments)
                        .all(|(child, it)| child.match_pattern(it, bound));
                bound.truncate(if is_match { bound.len() } else { bound_count });
                is_match
            }
            (TermKind::Integer(value), AbstractTerm::Integer(own_value)) => value == own_value,
            (TermKind::String(text), AbstractTerm::String(own_text)) => text == own_text,
            (TermKind::Integer(_), AbstractTerm::Function(..) | AbstractTerm::String(_)) => false,
            (TermKind::Function(..) | TermKind::String(_), _)
                if !is_decimal && *self != AbstractTerm::Widened =>
            {
                false
            }
            _ => {
                if self.may_be_decimal() {
                    pattern.for_each_variable(&mut |name, _| bound.push((name, self.clone())));
                }
                true
            }
        }
    }
}

impl fmt::Display for AbstractTerm {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            AbstractTerm::Any => formatter.write_str("_"),
            AbstractTerm::Decimal | AbstractTerm::Widened => formatter.write_str("DECIMAL"),
            AbstractTerm::Integer(value) => value.fmt(formatter),
            AbstractTerm::String(text) => Quoted(text).fmt(formatter),
            AbstractTerm::Function(name, children) if children.is_empty() || name == NEGATION => {
                write!(formatter, "{name}{}", las_syntax::Joined(children, ""))
            }
            AbstractTerm::Function(name, children) => {
                write!(formatter, "{name}({})", las_syntax::Joined(children, ","))
            }
        }
    }
}
