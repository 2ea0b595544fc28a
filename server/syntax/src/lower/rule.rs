//! Rules and their literals.

use super::*;

pub(super) fn lower_rule(node: ParseNode) -> LowerResult<Rule> {
    let head = match node.named_children().next().filter(|child| child.kind() != "body") {
        _ if node.kind() == "weak_constraint" => Head::Weak(Box::new(lower_weak_suffix(node)?)),
        None => Head::None,
        Some(head) => match head.kind() {
            "atom" => Head::Atom(lower_term(head)?),
            "aggregate" => Head::Aggregate(lower_aggregate(head)?),
            "disjunction" => Head::Disjunction(
                head.named_children().map(lower_conditional).collect::<LowerResult<_>>()?,
            ),
            _ => Head::Disjunction(vec![lower_conditional(head)?]),
        },
    };
    Ok(Rule { head, body: lower_body(node)? })
}

/// The `[weight@level, terms]` that ends `node`.
pub(super) fn lower_weak_suffix(node: ParseNode) -> LowerResult<WeakTuple> {
    lower_weak_tuple(node.find_child("weighted_tuple").expect("the grammar requires the brackets"))
}

pub(super) fn lower_weak_tuple(node: ParseNode) -> LowerResult<WeakTuple> {
    let level = node.find_child("@").map(|_| lower_term(node.get_named_child(1))).transpose()?;
    let terms = lower_terms(node.named_children().skip(1 + usize::from(level.is_some())))?;
    Ok(WeakTuple { weight: lower_term(node.get_named_child(0))?, level, terms })
}

/// The body among the children of `node`.
pub(super) fn lower_body(node: ParseNode) -> LowerResult<Vec<BodyElement>> {
    node.find_child("body")
        .into_iter()
        .flat_map(ParseNode::named_children)
        .map(lower_body_element)
        .collect()
}

fn lower_body_element(node: ParseNode) -> LowerResult<BodyElement> {
    let (sign, inner) = split_sign(node);
    Ok(match inner.kind() {
        "aggregate" => BodyElement::Aggregate(sign, lower_aggregate(inner)?),
        "conditional" => {
            let mut conditional = lower_conditional(node)?;
            // Even an empty condition makes the literal's variables local.
            if conditional.conditions.is_empty() {
                let true_literal = Literal { sign: Sign::Positive, atom: Atom::Boolean(true) };
                conditional.conditions.push(true_literal);
            }
            BodyElement::Conditional(Box::new(conditional))
        }
        _ => BodyElement::Literal(lower_literal(node)?),
    })
}

fn lower_conditional(node: ParseNode) -> LowerResult<Conditional> {
    let literal =
        lower_literal(if node.kind() == "conditional" { node.get_named_child(0) } else { node })?;
    Ok(Conditional { literal, conditions: lower_conditions(node)? })
}

/// The conditions among the children of `node`.
pub(super) fn lower_conditions(node: ParseNode) -> LowerResult<Vec<Literal>> {
    node.find_child("conditions")
        .into_iter()
        .flat_map(ParseNode::named_children)
        .map(lower_literal)
        .collect()
}

fn split_sign(node: ParseNode) -> (Sign, ParseNode) {
    match node.kind() {
        "negation" if node.children().count() == 2 => (Sign::Not, node.get_named_child(0)),
        "negation" => (Sign::NotNot, node.get_named_child(0)),
        _ => (Sign::Positive, node),
    }
}

pub(super) fn lower_literal(node: ParseNode) -> LowerResult<Literal> {
    let (sign, node) = split_sign(node);
    let atom = match node.kind() {
        "boolean" => Atom::Boolean(node.text() == "#true"),
        "comparison" => {
            let rest: Vec<_> = node.named_children().skip(1).collect();
            let to_guard = |[operator, right]: &[ParseNode; 2]| {
                Ok(Guard { relation: parse_relation(operator.text()), term: lower_term(*right)? })
            };
            let guards = rest.as_chunks().0.iter().map(to_guard).collect::<LowerResult<_>>()?;
            Atom::Comparison(Box::new(lower_term(node.get_named_child(0))?), guards)
        }
        _ => Atom::Symbolic(lower_term(node)?),
    };
    Ok(Literal { sign, atom })
}

pub(crate) fn parse_relation(symbol: &str) -> Relation {
    match symbol {
        "<" => Relation::Less,
        "<=" => Relation::LessOrEqual,
        ">" => Relation::Greater,
        ">=" => Relation::GreaterOrEqual,
        "=" | "==" => Relation::Equal,
        _ => Relation::NotEqual,
    }
}

fn lower_aggregate(node: ParseNode) -> LowerResult<Box<Aggregate>> {
    let children: Vec<_> = node.children().collect();
    let mut sections = children.split(|child| matches!(child.kind(), "{" | "}"));
    let mut next_section = || sections.next().unwrap_or_default();
    let (before, inside, after) = (next_section(), next_section(), next_section());
    let function = node.find_child("aggregate_function").map(|function| match function.text() {
        "#count" => AggregateFunction::Count,
        "#sum" => AggregateFunction::Sum,
        "#sum+" => AggregateFunction::SumPositive,
        "#min" => AggregateFunction::Min,
        _ => AggregateFunction::Max,
    });
    let elements =
        inside.iter().filter(|child| child.is_named()).map(|child| lower_aggregate_element(*child));
    Ok(Box::new(Aggregate {
        left: lower_guard(&before[..before.len() - usize::from(function.is_some())])?,
        function,
        elements: elements.collect::<LowerResult<_>>()?,
        right: lower_guard(after)?,
    }))
}

fn lower_guard(children: &[ParseNode]) -> LowerResult<Option<Guard>> {
    let operator = children.iter().find(|child| child.kind() == "relation");
    let relation =
        operator.map_or(Relation::LessOrEqual, |operator| parse_relation(operator.text()));
    let bound = children.iter().find(|child| child.kind() != "relation");
    bound.map(|bound| Ok(Guard { relation, term: lower_term(*bound)? })).transpose()
}

fn lower_aggregate_element(node: ParseNode) -> LowerResult<AggregateElement> {
    if node.kind() != "aggregate_element" {
        let Conditional { literal, conditions } = lower_conditional(node)?;
        return Ok(AggregateElement { tuple: Vec::new(), literal: Some(literal), conditions });
    }
    let mut children = node.children();
    let before_colon = children.by_ref().take_while(|child| child.kind() != ":");
    let tuple = lower_terms(before_colon.filter(|child| child.is_named()))?;
    let head = children.next().filter(|child| child.kind() != "conditions");
    Ok(AggregateElement {
        tuple,
        literal: head.map(lower_literal).transpose()?,
        conditions: lower_conditions(node)?,
    })
}
