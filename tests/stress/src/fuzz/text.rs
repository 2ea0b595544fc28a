//! The invariants of the parser and the formatter on arbitrary text.

use anyhow::{Result, ensure};
use las_syntax::{Span, Statement, StatementKind, parse_statements, tokenize_text};

pub fn check_parser(text: &str) -> Result<()> {
    let is_blank =
        |gap: &str| gap.chars().all(|it| it.is_ascii_whitespace() || "\u{b}\u{feff}".contains(it));
    let mut end = 0;
    for (slice, statement) in parse_statements(text) {
        ensure!(is_blank(&text[end..slice.span.start as usize]), "text is in no statement");
        end = slice.span.end as usize;
        let source = &text[slice.span.range()];
        for error in las_task::check_statement(&statement).iter().chain(&statement.errors) {
            let spans = error.fix.iter().map(|fix| fix.span).chain([error.span]);
            ensure!(
                contains_spans(source, spans),
                "`{}` lies outside its statement",
                error.message
            );
        }
        if let StatementKind::Rule(rule) = &statement.kind
            && statement.errors.is_empty()
        {
            let printed = rule.to_string();
            let reparsed: Vec<_> = parse_statements(&printed).into_iter().map(|it| it.1).collect();
            // `-0` parses as `0`.
            let is_same = |statement: &Statement| {
                statement.errors.is_empty()
                    && matches!(&statement.kind, StatementKind::Rule(rule)
                        if rule.to_string() == printed || printed.contains("-0"))
            };
            ensure!(reparsed.len() == 1 && is_same(&reparsed[0]), "{printed} does not round-trip");
        }
    }
    ensure!(is_blank(&text[end..]), "the end of the text is in no statement");
    for error in las_task::from_text(text).err().unwrap_or_default() {
        let span = error.error.span.shift_by(error.origin.span.start);
        ensure!(contains_spans(text, [span]), "`{}` lies outside the text", error.error.message);
    }
    Ok(())
}

pub fn check_formatter(text: &str) -> Result<()> {
    let formatted = las_ide::format_text(text);
    ensure!(
        tokenize_statements(&formatted) == tokenize_statements(text),
        "formatting changes a token or a statement"
    );
    ensure!(
        collect_error_codes(&formatted) == collect_error_codes(text),
        "formatting changes the errors"
    );
    ensure!(las_ide::format_text(&formatted) == formatted, "formatting again changes the text");
    Ok(())
}

fn contains_spans(text: &str, spans: impl IntoIterator<Item = Span>) -> bool {
    spans.into_iter().all(|span| text.get(span.range()).is_some())
}

/// The tokens of each statement.
fn tokenize_statements(text: &str) -> Vec<Vec<&str>> {
    let statements = las_syntax::split_statements(text, 0).map(|slice| &text[slice.span.range()]);
    statements
        .map(|it| tokenize_text(it).map(|token| token.text(it).trim_end()).collect())
        .collect()
}

fn collect_error_codes(text: &str) -> Vec<&'static str> {
    let errors = las_task::from_text(text).err().unwrap_or_default();
    errors.iter().map(|error| error.error.code.name).collect()
}
