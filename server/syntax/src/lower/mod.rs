//! Lowers the tree-sitter parse tree to statements.

mod embedded;
mod rule;
mod term;

use std::sync::Arc;

use crate::token::unescape_string;
use crate::tree::{ParseNode, ParseTree};
use crate::*;
pub(crate) use rule::parse_relation;
use rule::{lower_body, lower_conditions, lower_literal, lower_rule, lower_weak_tuple};
use term::{lower_term, lower_terms};

type LowerResult<T> = Result<T, StatementError>;

/// Bounds the stack depth of every recursive traversal, including clingo's.
const MAX_DEPTH: usize = 500;

pub(crate) fn lower_statement(tree: &ParseTree) -> LowerResult<Statement> {
    let root = tree.root();
    if tree.depth > MAX_DEPTH {
        let message = format!("this statement is nested more than {MAX_DEPTH} levels deep");
        return Err(StatementError::new(codes::TOO_DEEP, Span::new(0..1), message));
    }
    let mut statements = root.named_children();
    let (Some(node), None) = (statements.next(), statements.next()) else {
        return Err(StatementError::new(codes::SYNTAX, root.span(), "expected one statement"));
    };
    let mut errors = Vec::new();
    let kind = match node.kind() {
        "rule" | "weak_constraint" => StatementKind::Rule(lower_rule(node)?),
        "listed_rule" => StatementKind::Listed(Box::new(Listed {
            cost: lower_term(node.get_named_child(0))?,
            rule: Arc::new(lower_rule(node.get_named_child(1))?),
            rule_span: node.get_named_child(1).span(),
        })),
        "example" => StatementKind::Example(Box::new(lower_example(node)?)),
        "ordering" => StatementKind::Ordering(Box::new(lower_ordering(node)?)),
        "mode" => StatementKind::Mode(Box::new(lower_mode(node)?)),
        "setting" => StatementKind::Setting(Box::new(Setting {
            kind: lower_keyword(node, SettingKind::from_keyword),
            arguments: lower_terms(node.named_children().skip(1))?,
        })),
        "embedded" => {
            let kind = lower_keyword(node, EmbeddedKind::from_keyword);
            StatementKind::Embedded(Box::new(embedded::lower_embedded(
                kind,
                node.get_named_child(1),
                &mut errors,
            )))
        }
        _ => StatementKind::Directive(Box::new(lower_directive(node)?)),
    };
    Ok(Statement { kind, errors })
}

fn lower_keyword<T>(node: ParseNode, from_keyword: fn(&str) -> Option<T>) -> T {
    from_keyword(node.get_named_child(0).text()).expect("the grammar has the same keywords")
}

fn lower_name(node: ParseNode) -> Node<Name> {
    Node::new(node.text().into(), node.span())
}

fn lower_example(node: ParseNode) -> LowerResult<Example> {
    let has_label = node.get_named_child(1).kind() != "atom_set";
    let lower_set = |index: usize| {
        let set = node.get_named_child(index + usize::from(has_label));
        Ok(Node::new(lower_terms(set.named_children())?.into(), set.span()))
    };
    Ok(Example {
        kind: lower_keyword(node, ExampleKind::from_keyword),
        label: if has_label { lower_label(node.get_named_child(1))? } else { Label::default() },
        inclusions: lower_set(1)?,
        exclusions: lower_set(2)?,
        context: node.find_child("context").map(lower_context).transpose()?,
    })
}

fn lower_label(node: ParseNode) -> LowerResult<Label> {
    Ok(match node.kind() {
        "label" => Label {
            id: Some(lower_term(node.get_named_child(0))?),
            penalty: Some(lower_term(node.get_named_child(1))?),
        },
        _ => Label { id: Some(lower_term(node)?), penalty: None },
    })
}

fn lower_context(node: ParseNode) -> LowerResult<Node<NestedProgram>> {
    let (mut rules, mut spans, mut directives) = (Vec::new(), Vec::new(), Vec::new());
    for child in node.named_children() {
        if matches!(child.kind(), "rule" | "weak_constraint") {
            rules.push(lower_rule(child)?);
            spans.push(child.span());
        } else {
            directives.push(Node::new(lower_directive(child)?, child.span()));
        }
    }
    let program = NestedProgram { rules: rules.into(), rule_spans: spans.into(), directives };
    Ok(Node::new(program, node.span()))
}

fn lower_ordering(node: ParseNode) -> LowerResult<Ordering> {
    let children: Vec<_> =
        node.named_children().skip(1).filter(|child| child.kind() != "relation").collect();
    let (label, left, right) = match children[..] {
        [left, right] => (Label::default(), left, right),
        _ => (lower_label(children[0])?, children[1], children[2]),
    };
    if matches!(left.kind(), "label" | "costs") {
        let message = "an ordering compares an example's id with another, or with a list of costs";
        return Err(StatementError::new(codes::SYNTAX, left.span(), message));
    }
    let right = match right.kind() {
        "costs" => {
            let costs = right.named_children().map(lower_weak_tuple).collect::<LowerResult<_>>()?;
            Comparand::Costs(Node::new(costs, right.span()))
        }
        _ => Comparand::Example(lower_term(right)?),
    };
    Ok(Ordering {
        kind: lower_keyword(node, OrderingKind::from_keyword),
        label,
        left: lower_term(left)?,
        right,
        relation: node.find_child("relation").map(|child| parse_relation(child.text())),
    })
}

fn lower_mode(node: ParseNode) -> LowerResult<Mode> {
    let recall = node.find_child("integer").map(lower_term).transpose()?;
    let options = node.find_child("mode_options").into_iter().flat_map(ParseNode::named_children);
    Ok(Mode {
        kind: lower_keyword(node, ModeKind::from_keyword),
        literal: lower_literal(node.get_named_child(1 + usize::from(recall.is_some())))?,
        recall,
        options: options.map(lower_name).collect(),
    })
}

fn lower_directive(node: ParseNode) -> LowerResult<Directive> {
    let body = lower_body(node)?;
    Ok(match node.kind() {
        "const" => Directive::Const {
            name: lower_name(node.get_named_child(1)),
            value: lower_term(node.get_named_child(2))?,
            is_override: node.find_child("override").is_some(),
        },
        "show" => match node.named_children().nth(1).map(lower_term).transpose()? {
            None => Directive::ShowNothing,
            Some(term) => match term.as_signature().filter(|_| node.find_child(":").is_none()) {
                Some(signature) => Directive::ShowSignature(Node::new(signature, term.span)),
                None => Directive::ShowTerm { term, body },
            },
        },
        "defined" => Directive::Defined(lower_signature(&lower_term(node.get_named_child(1))?)?),
        "project" => match lower_term(node.get_named_child(1))? {
            atom if atom.is_atom() => Directive::ProjectAtom { atom, body },
            other => Directive::ProjectSignature(lower_signature(&other)?),
        },
        "external" => Directive::External {
            atom: lower_term(node.get_named_child(1))?,
            body,
            value: node
                .find_child("[")
                .and(node.named_children().last())
                .map(lower_term)
                .transpose()?,
        },
        "optimize" => {
            let lower_element = |element: ParseNode| {
                Ok((lower_weak_tuple(element.get_named_child(0))?, lower_conditions(element)?))
            };
            Directive::Optimize {
                maximize: node.get_named_child(0).text().starts_with("#max"),
                elements: node
                    .named_children()
                    .skip(1)
                    .map(lower_element)
                    .collect::<LowerResult<_>>()?,
            }
        }
        "heuristic" => Directive::Heuristic {
            atom: lower_term(node.get_named_child(1))?,
            body,
            tuple: rule::lower_weak_suffix(node)?,
        },
        "edge" => {
            let endpoints =
                lower_terms(node.named_children().skip(1).filter(|child| child.kind() != "body"))?;
            Directive::Edge { edges: endpoints.as_chunks().0.to_vec(), body }
        }
        "include" => match node.get_named_child(1) {
            path if path.kind() == "string" => {
                // A backslash in a path is a separator, not an escape.
                Directive::Include(Node::new(
                    path.text()[1..path.text().len() - 1].into(),
                    path.span(),
                ))
            }
            library => Directive::IncludeLibrary(lower_name(library)),
        },
        "program" => Directive::Program {
            name: lower_name(node.get_named_child(1)),
            parameters: node.named_children().skip(2).map(|child| child.text().into()).collect(),
        },
        _ => Directive::Script {
            language: node.find_child("identifier").map(|child| child.text().into()),
            code: match node.find_child("code") {
                Some(code) => Node::new(code.text().to_owned(), code.span()),
                None => String::new().into(),
            },
        },
    })
}

fn lower_signature(term: &Term) -> LowerResult<Node<Signature>> {
    let message = "expected a predicate and its arity, such as `p/2`";
    let signature =
        term.as_signature().ok_or(StatementError::new(codes::SYNTAX, term.span, message))?;
    Ok(Node::new(signature, term.span))
}
