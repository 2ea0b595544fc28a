//! The program inside the string of `#bias`, `#final_bias` or `#inject`.

use super::*;

pub(super) fn lower_embedded(
    kind: EmbeddedKind,
    string: ParseNode,
    errors: &mut Vec<StatementError>,
) -> Embedded {
    let mut escapes = Vec::new();
    let text = unescape_string(string.text(), |offset| escapes.push(offset as u32)).into_owned();
    // Each escape is one byte longer in the statement than in the text.
    let to_statement_offset = |offset: u32| {
        string.span().start + 1 + offset + escapes.partition_point(|escape| *escape < offset) as u32
    };
    let (mut rules, mut spans, mut directives) = (Vec::new(), Vec::new(), Vec::new());
    for slice in split_statements(&text, 0) {
        let map_span = |span: Span| {
            let span = span.shift_by(slice.span.start);
            Span { start: to_statement_offset(span.start), end: to_statement_offset(span.end) }
        };
        let statement_span = map_span(Span::new(0..slice.span.range().len()));
        let statement = parse_statement(&text[slice.span.range()]);
        errors.extend(statement.errors.into_iter().map(|error| {
            let mut error = error.map_spans(map_span);
            error.fix.take_if(|fix| fix.replacement.contains(['"', '\'']));
            error
        }));
        match statement.kind {
            StatementKind::Rule(mut rule) => {
                rule.for_each_term_mut(&mut |term| term.span = map_span(term.span));
                rules.push(rule);
                spans.push(statement_span);
            }
            StatementKind::Directive(mut directive) => {
                map_directive_spans(&mut directive, &map_span);
                directives.push(Node::new(*directive, statement_span));
            }
            StatementKind::Comment
            | StatementKind::Options(_)
            | StatementKind::With(_)
            | StatementKind::Invalid(_) => {}
            _ => {
                let message = format!("the string of `{}` holds only ASP", kind.keyword());
                errors.push(StatementError::new(codes::SYNTAX, statement_span, message));
            }
        }
    }
    let program = NestedProgram { rules: rules.into(), rule_spans: spans.into(), directives };
    Embedded { kind, text: Node::new(text, string.span()), program }
}

fn map_directive_spans(directive: &mut Directive, map_span: &impl Fn(Span) -> Span) {
    let mut map_term_span = |term: &mut Term| term.span = map_span(term.span);
    directive.for_each_root_mut(&mut |root, _| root.for_each_term_mut(&mut map_term_span));
    match directive {
        Directive::Const { name: Node { span, .. }, .. }
        | Directive::ShowSignature(Node { span, .. })
        | Directive::Defined(Node { span, .. })
        | Directive::ProjectSignature(Node { span, .. })
        | Directive::Include(Node { span, .. })
        | Directive::IncludeLibrary(Node { span, .. })
        | Directive::Program { name: Node { span, .. }, .. }
        | Directive::Script { code: Node { span, .. }, .. } => *span = map_span(*span),
        _ => {}
    }
}
