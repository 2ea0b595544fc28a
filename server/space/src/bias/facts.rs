//! Encodes a rule as the facts that a `#bias` program reads, and decodes such facts into a rule.

use las_syntax::{Atom, BinaryOperator, BodyElement, Conditional, Head, Literal, Relation, Rule};
use las_syntax::{Sign, Signature, Term, TermKind, UnaryOperator, WeakTuple};

use crate::generate::mode_literals::LiteralRole;
use crate::generate::{self, RuleItem, RuleKind, RuleView};
use crate::value::Value;

pub(super) const VARIABLE_FUNCTOR: &str = "var__";

/// A meta-predicate that describes a rule. Its arguments are stored as one value: a tuple, unless
/// the arity is 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum BiasPredicate {
    Head,
    InHead,
    LowerBound,
    UpperBound,
    Weight,
    Priority,
    NormalRule,
    Constraint,
    ChoiceRule,
    DisjunctiveRule,
    WeakConstraint,
    Body,
    TypeAtom,
    WeakBody,
    Condition,
    Cost,
}

pub(super) const BIAS_PREDICATES: [(BiasPredicate, &str, usize); 16] = [
    (BiasPredicate::Head, "head", 1),
    (BiasPredicate::InHead, "in_head", 1),
    (BiasPredicate::LowerBound, "lb", 1),
    (BiasPredicate::UpperBound, "ub", 1),
    (BiasPredicate::Weight, "weight", 1),
    (BiasPredicate::Priority, "priority", 1),
    (BiasPredicate::NormalRule, "normal_rule", 0),
    (BiasPredicate::Constraint, "constraint", 0),
    (BiasPredicate::ChoiceRule, "choice_rule", 0),
    (BiasPredicate::DisjunctiveRule, "disjunctive_rule", 0),
    (BiasPredicate::WeakConstraint, "weak_constraint", 0),
    (BiasPredicate::Body, "body", 1),
    (BiasPredicate::TypeAtom, "body", 2),
    (BiasPredicate::WeakBody, "weak_body", 1),
    (BiasPredicate::Condition, "condition", 2),
    (BiasPredicate::Cost, "cost", 2),
];

impl BiasPredicate {
    pub fn to_signature(self) -> Signature {
        let (_, name, arity) = BIAS_PREDICATES[self as usize];
        Signature { name: name.into(), arity, negated: false }
    }

    /// Returns whether extending the body can add facts of this predicate.
    pub fn is_body_dependent(self) -> bool {
        self >= BiasPredicate::Body
    }
}

/// Packs the arguments of an atom into one value.
pub(super) fn pack_arguments(arguments: &[Value]) -> Value {
    match arguments {
        [only] => only.clone(),
        _ => Value::function("", arguments),
    }
}

/// Caches the encoding of each item of the last rule, since the next rule shares most of them.
#[derive(Default)]
pub(super) struct RuleEncoder {
    literals: Vec<(RuleItem, Value)>,
}

impl RuleEncoder {
    pub fn encode_rule(&mut self, view: &RuleView, mut add_fact: impl FnMut(BiasPredicate, Value)) {
        let empty_tuple = || Value::Constant { negated: false, name: "".into() };
        match view.form.kind {
            RuleKind::Normal => add_fact(BiasPredicate::NormalRule, empty_tuple()),
            RuleKind::Constraint => add_fact(BiasPredicate::Constraint, empty_tuple()),
            RuleKind::Disjunctive => add_fact(BiasPredicate::DisjunctiveRule, empty_tuple()),
            RuleKind::Choice { lower, upper } => {
                add_fact(BiasPredicate::ChoiceRule, empty_tuple());
                add_fact(BiasPredicate::LowerBound, Value::Integer(lower as i32));
                add_fact(BiasPredicate::UpperBound, Value::Integer(upper as i32));
            }
            RuleKind::Weak { level } => {
                add_fact(BiasPredicate::WeakConstraint, empty_tuple());
                add_fact(BiasPredicate::Priority, Value::Integer(level));
            }
        }
        for (index, item) in view.items.iter().enumerate() {
            if self.literals.get(index).is_none_or(|(cached_item, _)| cached_item != item) {
                self.literals.truncate(index);
                self.literals
                    .push((item.clone(), encode_literal(&view.generator.build_literal(item))));
            }
            let literal = self.literals[index].1.clone();
            match (view.generator.get_schema(item).role, item.parent_index) {
                (_, Some(parent_index)) => {
                    let parent = self.literals[usize::from(parent_index)].1.clone();
                    add_fact(BiasPredicate::Condition, pack_arguments(&[literal, parent]));
                }
                (LiteralRole::Head, _) if view.form.kind == RuleKind::Normal => {
                    add_fact(BiasPredicate::Head, literal)
                }
                (LiteralRole::Head | LiteralRole::Choice | LiteralRole::ConditionalChoice, _) => {
                    add_fact(BiasPredicate::InHead, literal)
                }
                (LiteralRole::Weight, _) => add_fact(BiasPredicate::Weight, literal),
                (LiteralRole::WeakMatch | LiteralRole::WeakTest, _) => {
                    add_fact(BiasPredicate::WeakBody, literal)
                }
                _ => add_fact(BiasPredicate::Body, literal),
            }
        }
        for (variable_index, type_name) in view.iter_strict_types() {
            let type_name = Value::function(type_name.clone(), []);
            add_fact(
                BiasPredicate::TypeAtom,
                pack_arguments(&[
                    encode_term(&generate::build_variable(variable_index)),
                    type_name,
                ]),
            );
        }
    }
}

fn encode_literal(literal: &Literal) -> Value {
    let naf = |value| Value::function("naf", [value]);
    let atom = match &literal.atom {
        Atom::Symbolic(atom) => encode_term(atom),
        Atom::Comparison(left, guards) => guards.iter().fold(encode_term(left), |left, guard| {
            encode_binary_expression(&guard.relation.to_string(), left, encode_term(&guard.term))
        }),
        Atom::Boolean(value) => Value::function(value.to_string(), []),
    };
    match literal.sign {
        Sign::Positive => atom,
        Sign::Not => naf(atom),
        Sign::NotNot => naf(naf(atom)),
    }
}

fn encode_binary_expression(operator: &str, left: Value, right: Value) -> Value {
    Value::function("bin_exp", [Value::String(operator.into()), left, right])
}

fn encode_term(term: &Term) -> Value {
    match &term.kind {
        TermKind::Variable(name) => {
            let number = name[1..].parse().expect("generated variables are `V` and a number");
            Value::function(VARIABLE_FUNCTOR, [Value::Integer(number)])
        }
        TermKind::Function(name, arguments) => {
            Value::function(name.clone(), arguments.iter().map(encode_term).collect::<Vec<_>>())
        }
        TermKind::Unary(UnaryOperator::Minus, operand) => {
            Value::function("minus", [encode_term(operand)])
        }
        TermKind::Binary(operator, left, right) => {
            encode_binary_expression(operator.symbol(), encode_term(left), encode_term(right))
        }
        _ => Value::from_term(term).unwrap_or_else(|| Value::String(term.to_string().into())),
    }
}

/// Returns the rule that `facts` describe, without the terms of a weak constraint's tuple, and its
/// number of type atoms. Returns `None` if `facts` describe no rule.
pub(super) fn decode_rule(facts: &[(BiasPredicate, Value)]) -> Option<(Rule, u32)> {
    let list_values = |predicate| {
        facts.iter().filter(move |(found, _)| *found == predicate).map(|(_, value)| value)
    };
    let list_pairs = |predicate| {
        list_values(predicate).filter_map(|pair| pair.as_function()?.1.first_chunk::<2>())
    };
    let decode_first = |predicate| list_values(predicate).next().map(decode_term);
    let decode_conditional = |value: &Value| {
        let conditions = list_pairs(BiasPredicate::Condition).filter(|[_, parent]| parent == value);
        let conditions = conditions.map(|[condition, _]| decode_literal(condition));
        Some(Conditional {
            literal: decode_literal(value)?,
            conditions: conditions.collect::<Option<_>>()?,
        })
    };
    let decode_elements = |predicates: [BiasPredicate; 2]| {
        predicates.into_iter().flat_map(list_values).map(decode_conditional)
    };

    let heads: Vec<_> =
        decode_elements([BiasPredicate::Head, BiasPredicate::InHead]).collect::<Option<_>>()?;
    let is_choice = decode_first(BiasPredicate::LowerBound)
        .or(decode_first(BiasPredicate::UpperBound))
        .is_some();
    let head = match heads.as_slice() {
        [] if decode_first(BiasPredicate::WeakBody).is_some() => Head::Weak(Box::new(WeakTuple {
            weight: decode_first(BiasPredicate::Weight)?,
            level: Some(decode_first(BiasPredicate::Priority)?),
            terms: Vec::new(),
        })),
        [] => Head::None,
        _ if is_choice => generate::build_choice_head(
            decode_first(BiasPredicate::LowerBound),
            heads.into_iter(),
            decode_first(BiasPredicate::UpperBound),
        ),
        [only] if only.conditions.is_empty() && only.literal.sign == Sign::Positive => {
            Head::Atom(only.literal.as_symbolic()?.clone())
        }
        _ => Head::Disjunction(heads),
    };
    let mut body = Vec::new();
    for element in decode_elements([BiasPredicate::Body, BiasPredicate::WeakBody]) {
        body.push(match element? {
            plain if plain.conditions.is_empty() => plain.literal.into(),
            conditional => BodyElement::Conditional(Box::new(conditional)),
        });
    }
    for [variable, type_name] in list_pairs(BiasPredicate::TypeAtom) {
        let atom = Term::function(type_name.as_function()?.0, [decode_term(variable)]);
        body.push(Literal::positive(atom).into());
    }
    let is_empty = head == Head::None && body.is_empty();
    (!is_empty).then(|| (Rule { head, body }, list_pairs(BiasPredicate::TypeAtom).count() as u32))
}

fn decode_literal(value: &Value) -> Option<Literal> {
    use Relation::{Equal, Greater, GreaterOrEqual, Less, LessOrEqual, NotEqual};
    match value.as_function() {
        Some(("naf", [inner])) => {
            let Literal { sign, atom } = decode_literal(inner)?;
            Some(Literal { sign: if sign == Sign::Not { Sign::NotNot } else { Sign::Not }, atom })
        }
        Some(("bin_exp", [Value::String(symbol), left, right])) => {
            let symbol = if symbol == "==" { "=" } else { symbol };
            let mut relations =
                [Less, LessOrEqual, Equal, NotEqual, Greater, GreaterOrEqual].into_iter();
            let relation = relations.find(|relation| relation.to_string() == symbol)?;
            Some(Literal::comparison(decode_term(left), relation, decode_term(right)))
        }
        _ => Some(decode_term(value)).filter(Term::is_atom).map(Literal::positive),
    }
}

fn decode_term(value: &Value) -> Term {
    use BinaryOperator::{Add, And, Divide, Modulo, Multiply, Or, Power, Subtract, Xor};
    let find_operator = |symbol: &str| {
        let operators = [Add, Subtract, Multiply, Divide, Modulo, Power, And, Or, Xor];
        operators.into_iter().find(|operator| operator.symbol() == symbol)
    };
    match value.as_function() {
        Some((VARIABLE_FUNCTOR, [Value::Integer(number @ 0..)])) => {
            Term::variable(format!("V{number}"))
        }
        Some(("minus", [operand])) => decode_term(operand).into_negated(),
        Some(("bin_exp", [Value::String(symbol), left, right]))
            if let Some(operator) = find_operator(symbol) =>
        {
            TermKind::Binary(operator, Box::new(decode_term(left)), Box::new(decode_term(right)))
                .into()
        }
        Some((name, arguments)) => Term::function(name, arguments.iter().map(decode_term)),
        None if *value == Value::String("_".into()) => TermKind::Anonymous.into(),
        None => value.to_term(),
    }
}
