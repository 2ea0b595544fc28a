//! Weights that exceed clingo's 32-bit integers.
//!
//! A large integer goes through the grounder as a function term, and so do the sums, differences
//! and products in a weight. They are evaluated afterwards, so no weight wraps.

use las_clingo::Symbol;
use las_syntax::{
    Aggregate, AggregateFunction, Atom, BinaryOperator, BodyElement, Head, Literal, Name, Relation,
    Rule, Sign, Term, TermKind, TermRole, UnaryOperator,
};
use las_task::Located;
use rustc_hash::FxHashSet;

use crate::Error;

/// Costs below this are exact. The search clamps a higher cost to this one, which is a relaxation:
/// an optimum that has no such cost is an optimum of the task.
pub const MAX_COST: u64 = 1 << 40;
/// Far enough above [`MAX_COST`] that negative weights cannot offset the difference.
const MAX_WEIGHT: i64 = 1 << 44;

const LARGE_INTEGER: &str = "__large";
const OPERATION: &str = "__operation";

/// The value of an encoded weight, unless it is no integer or is below `i32::MIN`.
pub fn evaluate_weight(weight: Symbol) -> Option<i64> {
    let value = evaluate_encoded(weight).filter(|value| *value >= i32::MIN.into())?;
    Some(value.min(MAX_WEIGHT.into()) as i64)
}

fn evaluate_encoded(symbol: Symbol) -> Option<i128> {
    let Some(name) = symbol.name() else { return symbol.as_number().map(i128::from) };
    match (name.as_str(), symbol.arguments()) {
        (LARGE_INTEGER, [digits]) => digits.as_string()?.parse().ok(),
        (OPERATION, [operator, left, right]) => {
            let (left, right) = (evaluate_encoded(*left)?, evaluate_encoded(*right)?);
            match operator.as_string()? {
                "+" => Some(left.saturating_add(right)),
                "-" => Some(left.saturating_sub(right)),
                _ => Some(left.saturating_mul(right)),
            }
        }
        _ => None,
    }
}

pub fn has_large_integer(rule: &Rule) -> bool {
    let mut found = false;
    rule.for_each_term(&mut |term| found |= matches!(term.kind, TermKind::LargeInteger(_)));
    found
}

/// Fails on a rule in which the grounder would have to compute with a large integer.
pub fn encode_weights(mut rules: Vec<Located<Rule>>) -> Result<Vec<Located<Rule>>, Error> {
    let mut reads_penalties = false;
    for rule in &rules {
        rule.value.for_each_atom(&mut |atom, role| {
            reads_penalties |= role != TermRole::Head
                && atom.get_signature().is_some_and(|signature| signature.name == "penalty");
        });
    }
    for rule in &mut rules {
        match &mut rule.value.head {
            Head::Weak(tuple) => encode_arithmetic(&mut tuple.weight),
            // A rule that reads `penalty/2` needs the weights as numbers.
            Head::Atom(Term { kind: TermKind::Function(name, arguments), .. })
                if name == "penalty" && arguments.len() == 2 && !reads_penalties =>
            {
                encode_arithmetic(&mut arguments[0]);
            }
            _ => {}
        }
    }
    if rules.iter().any(|rule| has_large_integer(&rule.value)) {
        check_large_integer_flow(&rules)?;
    }
    for rule in &mut rules {
        rule.value.for_each_term_mut(&mut |term| {
            if let TermKind::LargeInteger(value) = term.kind {
                // With equally many digits they compare by value, and above every 32-bit integer.
                *term = Term::function(LARGE_INTEGER, [Term::string(format!("{value:019}"))]);
            }
        });
    }
    Ok(rules)
}

fn encode_arithmetic(weight: &mut Term) {
    use BinaryOperator::{Add, Multiply, Subtract};
    if let TermKind::Binary(operator @ (Add | Subtract | Multiply), left, right) = &weight.kind {
        let [mut left, mut right] = [left, right].map(|operand| Term::clone(operand));
        encode_arithmetic(&mut left);
        encode_arithmetic(&mut right);
        *weight = Term::function(OPERATION, [Term::string(operator.symbol()), left, right]);
    }
}

/// A predicate's name and arity, and the index of one of its arguments.
type Argument = (Name, usize, usize);

/// A taint analysis: it tracks large integers through the arguments of predicates.
fn check_large_integer_flow(rules: &[Located<Rule>]) -> Result<(), Error> {
    let mut arguments: FxHashSet<Argument> = FxHashSet::default();
    loop {
        let argument_count = arguments.len();
        for Located { value: rule, origin } in rules {
            let taint = Taint::new(rule, &arguments);
            let mut is_computed = taint.reaches_arithmetic(rule);
            for_each_argument(rule, |argument, term, role| {
                if role == TermRole::Head && taint.is_tainted_term(term) {
                    is_computed |= ["intermediate", "invert"].contains(&argument.0.as_str());
                    arguments.insert(argument);
                }
            });
            if is_computed {
                let message = "an integer past 32 bits can reach arithmetic, `#sum`, `invert` or \
                               `intermediate` here; only the weight of a `penalty` or of a weak \
                               constraint can compute with it, by `+`, `-` and `*`";
                return Err(Error { message: message.into(), origin: Some(*origin) });
            }
        }
        if arguments.len() == argument_count {
            return Ok(());
        }
    }
}

/// The variables of one rule whose values can hold a large integer.
struct Taint(FxHashSet<Name>);

impl Taint {
    fn new(rule: &Rule, arguments: &FxHashSet<Argument>) -> Taint {
        let mut taint = Taint(FxHashSet::default());
        for_each_argument(rule, |argument, term, role| {
            let binds = matches!(role, TermRole::Body(Sign::Positive) | TermRole::Condition(_));
            if binds && arguments.contains(&argument) {
                taint.add_variables(term);
            }
        });
        let equations = list_equations(rule);
        // No chain of assignments is longer than the list.
        for terms in equations.iter().cycle().take(equations.len().pow(2)) {
            if terms.iter().any(|term| taint.is_tainted_term(term)) {
                terms.iter().for_each(|term| taint.add_variables(term));
            }
        }
        taint
    }

    fn add_variables(&mut self, term: &Term) {
        term.for_each_variable(&mut |name, _| _ = self.0.insert(name.clone()));
    }

    fn is_tainted_term(&self, term: &Term) -> bool {
        term.has_subterm(&mut |term| match &term.kind {
            TermKind::Variable(name) => self.0.contains(name),
            kind => matches!(kind, TermKind::LargeInteger(_)),
        })
    }

    fn reaches_arithmetic(&self, rule: &Rule) -> bool {
        use AggregateFunction::{Sum, SumPositive};
        let mut found = false;
        rule.for_each_term(&mut |term| {
            found |= match &term.kind {
                TermKind::Unary(UnaryOperator::Minus, operand) if operand.is_atom() => false,
                TermKind::Unary(..) | TermKind::Binary(..) | TermKind::Interval(..) => {
                    self.is_tainted_term(term)
                }
                _ => false,
            };
        });
        let sums =
            list_aggregates(rule).filter(|it| matches!(it.function, Some(Sum | SumPositive)));
        found || sums.flat_map(list_weights).any(|weight| self.is_tainted_term(weight))
    }
}

/// Groups of terms among which a value can be assigned: the sides of `=`, and the weights and
/// guards of `#min` and `#max`.
fn list_equations(rule: &Rule) -> Vec<Vec<&Term>> {
    use AggregateFunction::{Max, Min};
    let mut literals: Vec<&Literal> = Vec::new();
    for element in &rule.body {
        match element {
            BodyElement::Literal(literal) => literals.push(literal),
            BodyElement::Conditional(conditional) => literals.extend(&conditional.conditions),
            BodyElement::Aggregate(..) => {}
        }
    }
    literals
        .extend(list_aggregates(rule).flat_map(|it| &it.elements).flat_map(|it| &it.conditions));
    let comparisons = literals.into_iter().filter_map(|literal| {
        let Atom::Comparison(left, guards) = &literal.atom else { return None };
        let equality = if literal.sign == Sign::Not { Relation::NotEqual } else { Relation::Equal };
        let terms = guards.iter().map(|guard| &guard.term).chain([&**left]);
        guards.iter().any(|guard| guard.relation == equality).then(|| Vec::from_iter(terms))
    });
    let extrema = list_aggregates(rule).filter(|it| matches!(it.function, Some(Min | Max)));
    let extrema = extrema.map(|aggregate| {
        let guards = aggregate.left.iter().chain(&aggregate.right).map(|guard| &guard.term);
        Vec::from_iter(list_weights(aggregate).chain(guards))
    });
    comparisons.chain(extrema).collect()
}

fn list_aggregates(rule: &Rule) -> impl Iterator<Item = &Aggregate> {
    rule.body.iter().filter_map(|element| match element {
        BodyElement::Aggregate(_, aggregate) => Some(&**aggregate),
        _ => None,
    })
}

fn list_weights(aggregate: &Aggregate) -> impl Iterator<Item = &Term> {
    aggregate.elements.iter().filter_map(|element| element.tuple.first())
}

fn for_each_argument(rule: &Rule, mut visit: impl FnMut(Argument, &Term, TermRole)) {
    rule.for_each_atom(&mut |atom, role| {
        let mut worklist = vec![atom];
        while let Some(atom) = worklist.pop() {
            let TermKind::Function(name, arguments) = &atom.kind else {
                atom.for_each_child(&mut |inner| worklist.push(inner));
                continue;
            };
            for (index, term) in arguments.iter().enumerate() {
                visit((name.clone(), arguments.len(), index), term, role);
            }
        }
    });
}
