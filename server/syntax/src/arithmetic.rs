//! clingo's 32-bit integer arithmetic, and linear terms.

use crate::{BinaryOperator, Term, TermKind, UnaryOperator};

impl UnaryOperator {
    /// Returns the wrapped result, and whether it overflowed.
    #[inline]
    pub fn apply(self, operand: i32) -> (i32, bool) {
        match self {
            UnaryOperator::Minus => operand.overflowing_neg(),
            UnaryOperator::Complement => (!operand, false),
            UnaryOperator::Absolute => operand.overflowing_abs(),
        }
    }
}

impl BinaryOperator {
    /// Returns the wrapped result and whether it overflowed, or `None` if it is undefined.
    #[inline]
    pub fn apply(self, left: i32, right: i32) -> Option<(i32, bool)> {
        Some(match self {
            BinaryOperator::Add => left.overflowing_add(right),
            BinaryOperator::Subtract => left.overflowing_sub(right),
            BinaryOperator::Multiply => left.overflowing_mul(right),
            BinaryOperator::Divide => (left.checked_div(right)?, false),
            BinaryOperator::Modulo => (left.checked_rem(right)?, false),
            BinaryOperator::Power => match u32::try_from(right) {
                Ok(exponent) => left.overflowing_pow(exponent),
                Err(_) => (left != 0).then_some((0, false))?,
            },
            BinaryOperator::And => (left & right, false),
            BinaryOperator::Or => (left | right, false),
            BinaryOperator::Xor => (left ^ right, false),
        })
    }
}

impl Term {
    /// The value that clingo gives ground integer arithmetic, which wraps on overflow.
    pub fn evaluate_wrapping(&self) -> Option<i32> {
        self.evaluate_overflowing().map(|(value, _)| value)
    }

    /// The value of ground integer arithmetic, unless an operation overflows.
    pub fn evaluate_checked(&self) -> Option<i32> {
        self.evaluate_overflowing().and_then(|(value, overflowed)| (!overflowed).then_some(value))
    }

    fn evaluate_overflowing(&self) -> Option<(i32, bool)> {
        let mut overflowed = false;
        let mut evaluate_operand = |term: &Term| {
            let (value, operand_overflowed) = term.evaluate_overflowing()?;
            overflowed |= operand_overflowed;
            Some(value)
        };
        let result = match &self.kind {
            TermKind::Integer(value) => (*value, false),
            TermKind::Unary(operator, operand) => operator.apply(evaluate_operand(operand)?),
            TermKind::Binary(operator, left, right) => {
                operator.apply(evaluate_operand(left)?, evaluate_operand(right)?)?
            }
            _ => return None,
        };
        Some((result.0, result.1 || overflowed))
    }
}

/// A constant plus unknowns with their coefficients, in saturating 64-bit arithmetic.
#[derive(Clone)]
pub struct LinearTerm<'a> {
    pub constant: i64,
    /// One for each occurrence of a variable, `_` or interval.
    pub summands: Vec<(&'a Term, i64)>,
}

impl<'a> LinearTerm<'a> {
    /// `evaluate` gives the value of each subterm that counts as a constant.
    pub fn new(term: &'a Term, evaluate: &impl Fn(&Term) -> Option<i32>) -> Option<Self> {
        let linearize = |term| LinearTerm::new(term, evaluate);
        let linear_term = || match &term.kind {
            TermKind::Variable(_) | TermKind::Anonymous | TermKind::Interval(..) => {
                Some(LinearTerm { constant: 0, summands: vec![(term, 1)] })
            }
            TermKind::Unary(UnaryOperator::Minus, operand) => Some(linearize(operand)?.scale(-1)),
            TermKind::Binary(BinaryOperator::Add, left, right) => {
                Some(linearize(left)?.add_term(linearize(right)?))
            }
            TermKind::Binary(BinaryOperator::Subtract, left, right) => {
                Some(linearize(left)?.subtract_term(linearize(right)?))
            }
            TermKind::Binary(BinaryOperator::Multiply, left, right) => {
                match (linearize(left)?, linearize(right)?) {
                    (factor, sum) | (sum, factor) if factor.summands.is_empty() => {
                        Some(sum.scale(factor.constant))
                    }
                    _ => None,
                }
            }
            _ => None,
        };
        match evaluate(term) {
            Some(value) => Some(LinearTerm { constant: value.into(), summands: Vec::new() }),
            None => linear_term(),
        }
    }

    /// The variable and its coefficient, if clingo can solve this term for it.
    pub fn as_invertible(&self) -> Option<(&'a Term, i64)> {
        let [(unknown, coefficient)] = self.summands[..] else { return None };
        let is_variable = !matches!(unknown.kind, TermKind::Interval(..));
        (is_variable && coefficient as i32 != 0).then_some((unknown, coefficient))
    }

    pub fn subtract_term(self, other: Self) -> Self {
        self.add_term(other.scale(-1))
    }

    /// The nonzero total coefficient of each unknown, where those with equal keys are one.
    pub fn merge_summands<Key: PartialEq>(
        &self,
        get_key: impl Fn(&'a Term) -> Option<Key>,
    ) -> Option<Vec<(Key, i64)>> {
        let mut totals: Vec<(Key, i64)> = Vec::new();
        for &(unknown, coefficient) in &self.summands {
            let key = get_key(unknown)?;
            match totals.iter_mut().find(|(other, _)| *other == key) {
                Some((_, total)) => *total = total.saturating_add(coefficient),
                None => totals.push((key, coefficient)),
            }
        }
        totals.retain(|(_, total)| *total != 0);
        Some(totals)
    }

    fn scale(mut self, factor: i64) -> Self {
        self.constant = self.constant.saturating_mul(factor);
        self.summands.iter_mut().for_each(|(_, value)| *value = value.saturating_mul(factor));
        self
    }

    fn add_term(mut self, other: Self) -> Self {
        self.constant = self.constant.saturating_add(other.constant);
        self.summands.extend(other.summands);
        self
    }
}
