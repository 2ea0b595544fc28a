//! Text to statements: the direct scanner where it applies, and tree-sitter for the rest.

use rayon::prelude::*;

use crate::hybrid::HybridParser;
use crate::token::{TokenKind, tokenize_text};
use crate::*;

/// Below this many bytes, starting threads costs more than it saves.
const MIN_PARALLEL_BYTES: usize = 64 * 1024;

pub fn parse_statements(text: &str) -> Vec<(StatementSlice, Statement)> {
    reparse_statements(text, "", Vec::new())
}

/// Like [`parse_statements`], but reuses the statements of `old` in the common prefix and suffix of
/// `old_text` and `text`.
pub fn reparse_statements(
    text: &str,
    old_text: &str,
    old: Vec<(StatementSlice, Statement)>,
) -> Vec<(StatementSlice, Statement)> {
    let (mut slices, mut statements): (Vec<_>, Vec<_>) = old.into_iter().unzip();
    let (prefix, suffix) = measure_common_affixes(old_text, text);
    let inserted_len = text.len() - prefix - suffix;
    let SliceDelta { removed, added } =
        resplit_statements(&mut slices, text, prefix..old_text.len() - suffix, inserted_len);
    let parse_slice = |slice: &StatementSlice| parse_statement(&text[slice.span.range()]);
    let parsed: Vec<_> = match inserted_len < MIN_PARALLEL_BYTES {
        true => slices[added].iter().map(parse_slice).collect(),
        false => slices[added].par_iter().map(parse_slice).collect(),
    };
    statements.splice(removed, parsed);
    slices.into_iter().zip(statements).collect()
}

/// Parses the text of one [`StatementSlice`].
pub fn parse_statement(text: &str) -> Statement {
    if starts_with_comment(text) {
        return parse_comment(text);
    }
    match scanner::scan_statement(text) {
        Some(kind) => Statement { kind, errors: Vec::new() },
        None => parse_with_hybrid(text, HybridParser::new(text)),
    }
}

/// Parses text that must contain only rules and comments. An error's span is relative to the start
/// of `text`, and the spans in a rule are relative to the start of that rule.
pub fn parse_rules(text: &str) -> Result<Vec<Rule>, StatementError> {
    let mut rules = Vec::new();
    for (slice, statement) in parse_statements(text) {
        if let Some(error) = statement.errors.into_iter().next() {
            return Err(error.map_spans(|span| span.shift_by(slice.span.start)));
        }
        match statement.kind {
            StatementKind::Rule(rule) => {
                let mut large = None;
                rule.for_each_term(&mut |term| {
                    large = large
                        .or(matches!(term.kind, TermKind::LargeInteger(_)).then_some(term.span));
                });
                if let Some(span) = large {
                    return Err(StatementError::integer_range(span.shift_by(slice.span.start)));
                }
                rules.push(rule);
            }
            StatementKind::Comment => {}
            _ => return Err(StatementError::new(codes::SYNTAX, slice.span, "expected a rule")),
        }
    }
    Ok(rules)
}

pub fn parse_term(text: &str) -> Result<Term, StatementError> {
    const PREFIX: &str = "#const c=";
    let shift_offset =
        |offset: u32| offset.saturating_sub(PREFIX.len() as u32).min(text.len() as u32);
    let remove_prefix =
        |span: Span| Span { start: shift_offset(span.start), end: shift_offset(span.end) };
    let statement = parse_with_grammar(&format!("{PREFIX}{text} ."));
    if let Some(error) = statement.errors.into_iter().next() {
        return Err(error.map_spans(remove_prefix));
    }
    if let StatementKind::Directive(directive) = statement.kind
        && let Directive::Const { mut value, .. } = *directive
    {
        value.for_each_term_mut(&mut |term| term.span = remove_prefix(term.span));
        return Ok(value);
    }
    Err(StatementError::new(codes::SYNTAX, Span::new(0..text.len()), "expected a term"))
}

pub(crate) fn parse_with_grammar(text: &str) -> Statement {
    parse_with_hybrid(text, HybridParser::default())
}

fn parse_with_hybrid(text: &str, mut parser: HybridParser) -> Statement {
    if let Some(error) = error_messages::find_token_error(text) {
        return build_invalid_statement(text, error);
    }
    let code = blank_block_comments(text);
    if let Some(lowered) = parser.parse_remainder(&code) {
        return lowered.unwrap_or_else(|error| build_invalid_statement(text, error));
    }
    let error = error_messages::describe_parse_error(text, parser.find_first_error(&code));
    if error.code == codes::MISSING_DOT
        && let Some(Ok(mut statement)) = parser.parse_remainder(&format!("{code} ."))
    {
        statement.errors.push(error);
        return statement;
    }
    build_invalid_statement(text, error)
}

fn build_invalid_statement(text: &str, error: StatementError) -> Statement {
    let words = text.split(|character: char| !character.is_alphanumeric() && character != '_');
    let mut names: Vec<Name> =
        words.filter(|word| word.starts_with(char::is_lowercase)).map(Name::from).collect();
    names.sort_unstable();
    names.dedup();
    Statement { kind: StatementKind::Invalid(names.into()), errors: vec![error] }
}

/// The grammar's block comments nest only to a fixed depth, so they are replaced with spaces.
fn blank_block_comments(text: &str) -> std::borrow::Cow<'_, str> {
    if !text.contains("%*") {
        return text.into();
    }
    let mut code = text.to_owned();
    for token in tokenize_text(text).filter(|token| token.kind == TokenKind::Comment) {
        code.replace_range(token.span.range(), &" ".repeat(token.span.range().len()));
    }
    code.into()
}

fn parse_comment(text: &str) -> Statement {
    let setting = text.strip_prefix("%!").and_then(|rest| rest.split_once(':'));
    let kind = match setting.map(|(key, rest)| (key.trim(), text.len() - rest.len())) {
        Some(("options", start)) => StatementKind::Options(split_arguments(text, start)),
        Some(("with", start)) => StatementKind::With(split_arguments(text, start)),
        _ => StatementKind::Comment,
    };
    Statement { kind, errors: error_messages::find_token_error(text).into_iter().collect() }
}

/// Splits `text` into arguments from the offset `start`. Double quotes preserve spaces, and `%`
/// ends the list.
fn split_arguments(text: &str, mut start: usize) -> Vec<Node<String>> {
    let mut arguments = Vec::new();
    loop {
        let rest = text[start..].trim_start();
        if rest.is_empty() || rest.starts_with('%') {
            return arguments;
        }
        start = text.len() - rest.len();
        let mut is_quoted = false;
        let length = rest.find(|character: char| {
            is_quoted ^= character == '"';
            character.is_whitespace() && !is_quoted
        });
        let end = start + length.unwrap_or(rest.len());
        arguments.push(Node::new(text[start..end].replace('"', ""), Span::new(start..end)));
        start = end;
    }
}
