//! Ground terms, with clingo's order and arithmetic.

use std::sync::Arc;

use las_clingo::{Symbol, SymbolKind};
use las_syntax::{BinaryOperator, Name, Term, TermKind, UnaryOperator};

/// The variants and fields are declared in clingo's comparison order.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Value {
    Infimum,
    Integer(i32),
    Constant { negated: bool, name: Name },
    String(Name),
    Function { negated: bool, arity: u32, name: Name, arguments: Arc<[Value]> },
    Supremum,
}

impl Value {
    pub fn function(name: impl Into<Name>, arguments: impl Into<Arc<[Value]>>) -> Value {
        let (name, arguments) = (name.into(), arguments.into());
        match arguments.len() as u32 {
            0 => Value::Constant { negated: false, name },
            arity => Value::Function { negated: false, arity, name, arguments },
        }
    }

    /// The value of a term without variables, intervals or pools, if its arithmetic is defined.
    pub fn from_term(term: &Term) -> Option<Value> {
        Some(match &term.kind {
            TermKind::Integer(value) => Value::Integer(*value),
            TermKind::String(text) | TermKind::Decimal(text) => Value::String(text.clone()),
            TermKind::Function(name, arguments) => {
                let arguments: Option<Vec<_>> = arguments.iter().map(Value::from_term).collect();
                Value::function(name.clone(), arguments?)
            }
            TermKind::Unary(operator, operand) => {
                Value::from_term(operand)?.apply_unary(*operator)?
            }
            TermKind::Binary(operator, left, right) => {
                Value::from_term(left)?.apply_binary(*operator, &Value::from_term(right)?)?
            }
            TermKind::Infimum => Value::Infimum,
            TermKind::Supremum => Value::Supremum,
            _ => return None,
        })
    }

    pub fn from_symbol(symbol: Symbol) -> Value {
        if let Some(number) = symbol.as_number() {
            return Value::Integer(number);
        }
        if let Some(text) = symbol.as_string() {
            return Value::String(text.into());
        }
        let Some(name) = symbol.name() else {
            let is_infimum = symbol.kind() == SymbolKind::Infimum;
            return if is_infimum { Value::Infimum } else { Value::Supremum };
        };
        let arguments: Vec<_> =
            symbol.arguments().iter().copied().map(Value::from_symbol).collect();
        let mut value = Value::function(name.as_str(), arguments);
        if let Value::Constant { negated, .. } | Value::Function { negated, .. } = &mut value {
            *negated = symbol.is_negated();
        }
        value
    }

    pub fn to_term(&self) -> Term {
        let apply_sign =
            |negated: bool, term: Term| if negated { term.into_negated() } else { term };
        match self {
            Value::Infimum => TermKind::Infimum.into(),
            Value::Integer(value) => Term::integer(*value),
            Value::Constant { negated, name } => apply_sign(*negated, Term::constant(name.clone())),
            Value::String(text) => Term::string(text.clone()),
            Value::Function { negated, name, arguments, .. } => apply_sign(
                *negated,
                Term::function(name.clone(), arguments.iter().map(Value::to_term)),
            ),
            Value::Supremum => TermKind::Supremum.into(),
        }
    }

    pub fn as_integer(&self) -> Option<i32> {
        match self {
            Value::Integer(value) => Some(*value),
            _ => None,
        }
    }

    /// The name and arguments of a constant, function or tuple that is not classically negated.
    pub fn as_function(&self) -> Option<(&str, &[Value])> {
        match self {
            Value::Constant { negated: false, name } => Some((name, &[])),
            Value::Function { negated: false, name, arguments, .. } => Some((name, arguments)),
            _ => None,
        }
    }

    pub fn apply_unary(mut self, operator: UnaryOperator) -> Option<Value> {
        match (operator, &mut self) {
            (_, Value::Integer(value)) => *value = operator.apply(*value).0,
            (
                UnaryOperator::Minus,
                Value::Constant { negated, .. } | Value::Function { negated, .. },
            ) => *negated = !*negated,
            _ => return None,
        }
        Some(self)
    }

    pub fn apply_binary(&self, operator: BinaryOperator, right: &Value) -> Option<Value> {
        Some(Value::Integer(operator.apply(self.as_integer()?, right.as_integer()?)?.0))
    }
}
