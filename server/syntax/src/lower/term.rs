//! Lowers terms and atoms. An atom is represented as a term.

use super::*;
use crate::token::{parse_integer, parse_magnitude};

pub(super) fn lower_terms<'a>(
    nodes: impl Iterator<Item = ParseNode<'a>>,
) -> LowerResult<Vec<Term>> {
    nodes.map(lower_term).collect()
}

pub(super) fn lower_term(node: ParseNode) -> LowerResult<Term> {
    let (text, span) = (node.text(), node.span());
    let kind = match node.kind() {
        "identifier" => TermKind::Function(text.into(), Box::new([])),
        "variable" => TermKind::Variable(text.into()),
        "anonymous" => TermKind::Anonymous,
        "integer" | "decimal" => lower_number(node, false)?,
        "string" => TermKind::String(unescape_string(text, drop).into()),
        "extreme" if text.starts_with("#inf") => TermKind::Infimum,
        "extreme" => TermKind::Supremum,
        "unary" => lower_unary(node)?,
        "absolute" => TermKind::Unary(
            UnaryOperator::Absolute,
            Box::new(build_pool(lower_terms(node.named_children())?, span)),
        ),
        "binary" => lower_binary(node)?,
        "tuple" => return lower_tuple(node),
        "atom" if text.starts_with('-') => {
            let atom =
                lower_call(node, Span { start: node.get_named_child(0).span().start, ..span })?;
            TermKind::Unary(UnaryOperator::Minus, Box::new(atom))
        }
        _ => return lower_call(node, span),
    };
    Ok(Node::new(kind, span))
}

fn lower_number(node: ParseNode, is_negative: bool) -> LowerResult<TermKind> {
    if node.kind() == "decimal" {
        let sign = if is_negative { "-" } else { "" };
        return Ok(TermKind::Decimal([sign, node.text()].into_iter().collect()));
    }
    match parse_integer(node.text(), is_negative) {
        Some(value) => Ok(TermKind::Integer(value)),
        None if is_negative => Err(StatementError::integer_range(node.span())),
        None => Ok(TermKind::LargeInteger(parse_magnitude(node.text()).unwrap_or(i64::MAX))),
    }
}

fn lower_unary(node: ParseNode) -> LowerResult<TermKind> {
    let is_minus = node.text().starts_with('-');
    if is_minus && matches!(node.get_named_child(0).kind(), "integer" | "decimal") {
        return lower_number(node.get_named_child(0), true);
    }
    let operator = if is_minus { UnaryOperator::Minus } else { UnaryOperator::Complement };
    Ok(TermKind::Unary(operator, Box::new(lower_term(node.get_named_child(0))?)))
}

fn lower_binary(node: ParseNode) -> LowerResult<TermKind> {
    use BinaryOperator::*;
    let (left, right) = (
        Box::new(lower_term(node.get_named_child(0))?),
        Box::new(lower_term(node.get_named_child(1))?),
    );
    let operators = [Add, Subtract, Multiply, Divide, Modulo, Power, And, Or, Xor];
    Ok(match operators.into_iter().find(|operator| node.find_child(operator.symbol()).is_some()) {
        Some(operator) => TermKind::Binary(operator, left, right),
        None => TermKind::Interval(left, right),
    })
}

fn lower_call(node: ParseNode, span: Span) -> LowerResult<Term> {
    let name = node.get_named_child(0);
    let constructor = match (node.kind(), name.kind()) {
        ("script_call", _) => TermKind::ScriptCall,
        (_, "variable") => TermKind::PredicateVariable,
        _ => TermKind::Function,
    };
    let calls = lower_argument_lists(node)?.into_iter();
    let calls =
        calls.map(|list| Node::new(constructor(name.text().into(), list.terms.into()), span));
    Ok(build_pool(calls.collect(), span))
}

fn lower_tuple(node: ParseNode) -> LowerResult<Term> {
    let tuples = lower_argument_lists(node)?.into_iter().map(|mut list| {
        if list.terms.len() == 1 && !list.has_comma {
            return list.terms.remove(0);
        }
        Node::new(TermKind::Function(Name::default(), list.terms.into()), node.span())
    });
    Ok(build_pool(tuples.collect(), node.span()))
}

/// One semicolon-separated alternative inside parentheses.
#[derive(Default)]
struct ArgumentList {
    terms: Vec<Term>,
    has_comma: bool,
}

fn lower_argument_lists(node: ParseNode) -> LowerResult<Vec<ArgumentList>> {
    let (mut lists, mut list) = (Vec::new(), ArgumentList::default());
    for child in node.children().skip_while(|child| child.kind() != "(") {
        match child.kind() {
            "(" | ")" => {}
            "," => list.has_comma = true,
            ";" => lists.push(std::mem::take(&mut list)),
            _ => list.terms.push(lower_term(child)?),
        }
    }
    lists.push(list);
    Ok(lists)
}

fn build_pool(mut terms: Vec<Term>, span: Span) -> Term {
    if terms.len() == 1 { terms.remove(0) } else { Node::new(TermKind::Pool(terms.into()), span) }
}
