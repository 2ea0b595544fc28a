//! The order of symbols in which a decimal is a number.

use std::cmp::{Ordering, Reverse};

use las_clingo::{Symbol, SymbolKind};
use las_ground::{BodyGoal, Pattern, RuleCompiler};
use las_syntax::{Literal, Relation};
use las_task::DECIMAL_FUNCTION;

/// The exact position of a symbol relative to the numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Magnitude {
    Infimum,
    /// The floor, and the digits of the fraction.
    Number(i32, &'static str),
    /// Any other term, which clingo orders above the numbers.
    Symbolic,
}

/// Orders the bounds of one side from loose to tight.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tightness {
    Lower(Magnitude),
    Upper(Reverse<Magnitude>),
}

impl Magnitude {
    pub fn new(symbol: Symbol) -> Magnitude {
        Magnitude::from_number(symbol).unwrap_or_else(|| match symbol.kind() {
            SymbolKind::Infimum => Magnitude::Infimum,
            _ => Magnitude::Symbolic,
        })
    }

    /// `None` unless `symbol` is an integer or a decimal.
    pub fn from_number(symbol: Symbol) -> Option<Magnitude> {
        if let Some(value) = symbol.as_number() {
            return Some(Magnitude::Number(value, ""));
        }
        let [floor, fraction] = *symbol.arguments() else { return None };
        let is_decimal = symbol.name()?.as_str() == DECIMAL_FUNCTION && !symbol.is_negated();
        is_decimal.then_some(Magnitude::Number(floor.as_number()?, fraction.as_string()?))
    }
}

/// A literal with `<`, `<=`, `>` or `>=`.
pub struct OrderComparison(Pattern, Relation, Pattern);

impl OrderComparison {
    pub fn compile(literal: &Literal) -> Option<OrderComparison> {
        match &*RuleCompiler::default().compile_goal(literal)? {
            BodyGoal::Comparison(_, Relation::Equal | Relation::NotEqual, _) => None,
            BodyGoal::Comparison(left, relation, right) => {
                Some(OrderComparison(left.clone(), *relation, right.clone()))
            }
            _ => None,
        }
    }

    /// `values` are those of the variables, in order of occurrence.
    pub fn is_satisfied(&self, values: &[Symbol]) -> bool {
        let OrderComparison(left, relation, right) = self;
        let operands = left.evaluate_term(values).zip(right.evaluate_term(values));
        operands
            .is_some_and(|(left, right)| relation.is_satisfied_by(compare_by_value(left, right)))
    }
}

fn compare_by_value(left: Symbol, right: Symbol) -> Ordering {
    let get_functor = |it: Symbol| Some((it.name()?, it.arguments().len(), it.is_negated()));
    match (Magnitude::new(left), Magnitude::new(right)) {
        (Magnitude::Symbolic, Magnitude::Symbolic) => {
            if get_functor(left).is_none_or(|functor| Some(functor) != get_functor(right)) {
                return left.cmp(&right);
            }
            let pairs = left.arguments().iter().zip(right.arguments());
            pairs
                .fold(Ordering::Equal, |order, (a, b)| order.then_with(|| compare_by_value(*a, *b)))
        }
        (left, right) => left.cmp(&right),
    }
}
