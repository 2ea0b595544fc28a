//! Terms compiled for evaluation and matching, with clingo's arithmetic.

use std::cell::RefCell;

use las_clingo::{Identifier, Symbol, SymbolKind};
use las_syntax::{BinaryOperator, LinearTerm, Name, Signature, Term, TermKind, UnaryOperator};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// A bit set of variables. The bit's index, the variable's slot, is also its index in the bindings.
pub type VariableSet = u64;

pub(crate) type Arguments = SmallVec<[Symbol; 4]>;

/// A [`Signature`] with an interned name, which is fast to hash.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Predicate {
    pub name: Identifier,
    pub arity: u32,
    pub negated: bool,
}

impl Predicate {
    pub fn new(signature: &Signature) -> Predicate {
        let (name, _) = intern_name(&signature.name);
        Predicate { name, arity: signature.arity as u32, negated: signature.negated }
    }

    pub fn from_atom(atom: Symbol) -> Predicate {
        let name = atom.name().expect("an atom is a function");
        Predicate { name, arity: atom.arguments().len() as u32, negated: atom.is_negated() }
    }

    pub fn build_atom(self, arguments: &[Symbol]) -> Symbol {
        Symbol::function(self.name, arguments, self.negated)
    }

    /// Returns the same predicate with the opposite classical sign.
    pub fn to_complement(self) -> Predicate {
        Predicate { negated: !self.negated, ..self }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Pattern {
    Value(Symbol),
    Variable(u8),
    /// `_`
    Any,
    /// `factor * variable + offset` with a factor of 1 or -1, which has one solution for each
    /// integer even when it wraps.
    Linear {
        slot: u8,
        factor: i32,
        offset: i32,
    },
    Function(Identifier, Box<[Pattern]>),
    Unary(UnaryOperator, Box<Pattern>),
    Binary(BinaryOperator, Box<[Pattern; 2]>),
}

/// Returns the value of `term`, or `None` if it has variables, intervals or pools, or is undefined.
pub fn evaluate_term(term: &Term) -> Option<Symbol> {
    Pattern::new(term, &mut |_| None)?.evaluate_term(&[])
}

/// Converts `symbol` to a syntax term.
pub fn symbol_to_term(symbol: Symbol) -> Term {
    if let Some(name) = symbol.name() {
        let term =
            Term::function(name.as_str(), symbol.arguments().iter().copied().map(symbol_to_term));
        return if symbol.is_negated() { term.into_negated() } else { term };
    }
    match (symbol.as_number(), symbol.as_string()) {
        (Some(value), _) => Term::integer(value),
        (_, Some(text)) => Term::string(text),
        _ if symbol.kind() == SymbolKind::Infimum => TermKind::Infimum.into(),
        _ => TermKind::Supremum.into(),
    }
}

impl Pattern {
    /// Returns `None` for a term that only clingo can ground, such as an interval.
    pub fn new(term: &Term, get_slot: &mut impl FnMut(&Name) -> Option<u8>) -> Option<Pattern> {
        let pattern = match &term.kind {
            TermKind::Integer(number) => return Some(Pattern::Value(Symbol::from_number(*number))),
            TermKind::String(text) | TermKind::Decimal(text) => {
                return Symbol::from_string(text).ok().map(Pattern::Value);
            }
            TermKind::Infimum => return Some(Pattern::Value(Symbol::infimum())),
            TermKind::Supremum => return Some(Pattern::Value(Symbol::supremum())),
            TermKind::Anonymous => return Some(Pattern::Any),
            TermKind::Variable(name) => return get_slot(name).map(Pattern::Variable),
            TermKind::Function(name, arguments) if arguments.is_empty() => {
                return Some(Pattern::Value(intern_name(name).1));
            }
            TermKind::Function(name, arguments) => {
                let arguments = arguments.iter().map(|argument| Pattern::new(argument, get_slot));
                Pattern::Function(intern_name(name).0, arguments.collect::<Option<_>>()?)
            }
            TermKind::Unary(operator, operand) => {
                Pattern::Unary(*operator, Box::new(Pattern::new(operand, get_slot)?))
            }
            TermKind::Binary(operator, left, right) => match split_unit_linear(term) {
                Some((name, factor, offset)) => {
                    Pattern::Linear { slot: get_slot(name)?, factor, offset }
                }
                None => {
                    let operands = [Pattern::new(left, get_slot)?, Pattern::new(right, get_slot)?];
                    Pattern::Binary(*operator, Box::new(operands))
                }
            },
            TermKind::LargeInteger(_)
            | TermKind::Interval(..)
            | TermKind::Pool(_)
            | TermKind::PredicateVariable(..)
            | TermKind::ScriptCall(..) => return None,
        };
        let value = pattern.is_bound(0).then(|| pattern.evaluate_term(&[])).flatten();
        Some(value.map_or(pattern, Pattern::Value))
    }

    fn children(&self) -> &[Pattern] {
        match self {
            Pattern::Function(_, arguments) => arguments,
            Pattern::Unary(_, operand) => std::slice::from_ref(operand),
            Pattern::Binary(_, operands) => &operands[..],
            _ => &[],
        }
    }

    pub fn collect_variables(&self) -> VariableSet {
        match self {
            Pattern::Variable(slot) | Pattern::Linear { slot, .. } => 1 << slot,
            _ => self.children().iter().fold(0, |slots, child| slots | child.collect_variables()),
        }
    }

    /// Whether the pattern can be evaluated once the variables in `bound` have values.
    pub fn is_bound(&self, bound: VariableSet) -> bool {
        match self {
            Pattern::Any => false,
            Pattern::Variable(slot) | Pattern::Linear { slot, .. } => bound & (1 << slot) != 0,
            _ => self.children().iter().all(|child| child.is_bound(bound)),
        }
    }

    pub fn has_arithmetic(&self) -> bool {
        matches!(self, Pattern::Linear { .. } | Pattern::Unary(..) | Pattern::Binary(..))
            || self.children().iter().any(Pattern::has_arithmetic)
    }

    /// Returns `None` if an operation is undefined, which drops the enclosing ground instance.
    #[inline(always)]
    pub fn evaluate_term(&self, bindings: &[Symbol]) -> Option<Symbol> {
        match self {
            Pattern::Value(value) => Some(*value),
            Pattern::Variable(slot) => Some(bindings[*slot as usize]),
            _ => self.evaluate_compound(bindings),
        }
    }

    fn evaluate_compound(&self, bindings: &[Symbol]) -> Option<Symbol> {
        let number = match self {
            Pattern::Value(_) | Pattern::Variable(_) => return self.evaluate_term(bindings),
            Pattern::Any => return None,
            Pattern::Function(name, arguments) => {
                return Some(Symbol::function(
                    *name,
                    &evaluate_patterns(arguments, bindings)?,
                    false,
                ));
            }
            Pattern::Linear { slot, factor, offset } => {
                bindings[*slot as usize].as_number()?.wrapping_mul(*factor).wrapping_add(*offset)
            }
            Pattern::Unary(operator, operand) => {
                return apply_unary(*operator, operand.evaluate_term(bindings)?);
            }
            Pattern::Binary(operator, operands) => {
                let [left, right] = &**operands;
                let left = left.evaluate_term(bindings)?.as_number()?;
                operator.apply(left, right.evaluate_term(bindings)?.as_number()?)?.0
            }
        };
        Some(Symbol::from_number(number))
    }

    /// Whether every operation is defined, in a pattern whose only unbound parts are `_`.
    pub(crate) fn is_defined(&self, bindings: &[Symbol]) -> bool {
        match self {
            Pattern::Any | Pattern::Value(_) | Pattern::Variable(_) => true,
            Pattern::Function(_, arguments) => arguments.iter().all(|it| it.is_defined(bindings)),
            _ => self.evaluate_term(bindings).is_some(),
        }
    }

    /// Returns `bound` plus the variables that matching this pattern binds, or `None` if the
    /// pattern cannot be matched with only `bound`.
    pub fn bind_variables(&self, bound: VariableSet) -> Option<VariableSet> {
        match self {
            Pattern::Function(_, arguments) => {
                arguments.iter().try_fold(bound, |bound, argument| argument.bind_variables(bound))
            }
            Pattern::Unary(UnaryOperator::Minus, operand) => operand.bind_variables(bound),
            Pattern::Unary(..) | Pattern::Binary(..) => self.is_bound(bound).then_some(bound),
            _ => Some(bound | self.collect_variables()),
        }
    }

    /// Matches `value`, and binds the variables that are not yet in `bound`.
    #[inline(always)]
    pub fn match_value(
        &self,
        value: Symbol,
        bindings: &mut [Symbol],
        bound: &mut VariableSet,
    ) -> bool {
        match self {
            Pattern::Any => true,
            Pattern::Value(constant) => *constant == value,
            Pattern::Variable(slot) if *bound & (1 << slot) != 0 => {
                bindings[*slot as usize] == value
            }
            Pattern::Variable(slot) => {
                *bound |= 1 << slot;
                bindings[*slot as usize] = value;
                true
            }
            _ => self.match_compound(value, bindings, bound),
        }
    }

    fn match_compound(
        &self,
        value: Symbol,
        bindings: &mut [Symbol],
        bound: &mut VariableSet,
    ) -> bool {
        match self {
            Pattern::Linear { slot, factor, offset } if *bound & (1 << slot) == 0 => {
                let Some(number) = value.as_number() else { return false };
                let solution = number.wrapping_sub(*offset).wrapping_mul(*factor);
                *bound |= 1 << slot;
                bindings[*slot as usize] = Symbol::from_number(solution);
                true
            }
            Pattern::Unary(UnaryOperator::Minus, operand) => {
                apply_unary(UnaryOperator::Minus, value)
                    .is_some_and(|negation| operand.match_value(negation, bindings, bound))
            }
            Pattern::Function(name, arguments) => {
                value.name() == Some(*name)
                    && !value.is_negated()
                    && match_patterns(arguments, value.arguments(), bindings, bound)
            }
            _ => self.evaluate_term(bindings) == Some(value),
        }
    }
}

#[inline]
pub(crate) fn match_patterns(
    patterns: &[Pattern],
    values: &[Symbol],
    bindings: &mut [Symbol],
    bound: &mut VariableSet,
) -> bool {
    for (pattern, value) in patterns.iter().zip(values) {
        if !pattern.match_value(*value, bindings, bound) {
            return false;
        }
    }
    patterns.len() == values.len()
}

#[inline(always)]
pub(crate) fn evaluate_patterns(patterns: &[Pattern], bindings: &[Symbol]) -> Option<Arguments> {
    let evaluate_at = |index: usize| patterns[index].evaluate_term(bindings);
    let to_arguments =
        |values: [Symbol; 4]| Some(Arguments::from_buf_and_len(values, patterns.len()));
    match patterns.len() {
        1 => to_arguments([evaluate_at(0)?; 4]),
        2 => evaluate_at(1).and_then(|last| to_arguments([evaluate_at(0)?, last, last, last])),
        3 => evaluate_at(2)
            .and_then(|last| to_arguments([evaluate_at(0)?, evaluate_at(1)?, last, last])),
        length => (0..length).map(evaluate_at).collect(),
    }
}

fn apply_unary(operator: UnaryOperator, operand: Symbol) -> Option<Symbol> {
    Some(match (operator, operand.name()) {
        (UnaryOperator::Minus, Some(name)) => {
            Symbol::function(name, operand.arguments(), !operand.is_negated())
        }
        _ => Symbol::from_number(operator.apply(operand.as_number()?).0),
    })
}

/// The variable, factor and offset of a term that is a [`Pattern::Linear`].
fn split_unit_linear(term: &Term) -> Option<(&Name, i32, i32)> {
    let linear = LinearTerm::new(term, &Term::evaluate_wrapping)?;
    let (variable, factor) = linear.as_invertible().filter(|it| matches!(it.1, 1 | -1))?;
    let TermKind::Variable(name) = &variable.kind else { return None };
    Some((name, factor as i32, linear.constant.try_into().ok()?))
}

/// Returns the identifier and the constant for `name`, from a thread-local cache because clingo's
/// table is behind a global lock.
fn intern_name(name: &Name) -> (Identifier, Symbol) {
    thread_local! {
        static NAMES: RefCell<FxHashMap<Name, (Identifier, Symbol)>> = RefCell::default();
    }
    NAMES.with_borrow_mut(|names| {
        if let Some(cached) = names.get(name) {
            return *cached;
        }
        let identifier = Identifier::new(name);
        *names.entry(name.clone()).or_insert((identifier, Symbol::function(identifier, &[], false)))
    })
}
