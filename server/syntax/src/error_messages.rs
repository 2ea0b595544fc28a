//! Error messages and fixes for statements that do not parse.

use crate::split::INNER_KEYWORDS;
use crate::token::{Bracket, LexError, Token, TokenKind, tokenize_text};
use crate::*;

/// Returns the candidate with the least edit distance to `word`, if it is close enough to suggest a
/// misspelling.
pub fn find_closest<'a>(
    word: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    let word = word.to_lowercase();
    let max_distance = (word.len() / 3).clamp(1, 3);
    let similar_length =
        candidates.into_iter().filter(|other| other.len().abs_diff(word.len()) <= max_distance);
    let distances = similar_length.map(|other| (strsim::osa_distance(&word, other), other));
    distances
        .filter(|(distance, _)| *distance <= max_distance)
        .min_by_key(|pair| pair.0)
        .map(|pair| pair.1)
}

/// Returns the first error that is detectable from a single token.
pub(crate) fn find_token_error(text: &str) -> Option<StatementError> {
    if let Some(error) = detect_other_system(text) {
        return Some(error);
    }
    tokenize_text(text).find_map(|token| match token.kind {
        TokenKind::Invalid(lex_error) => Some(describe_lex_error(text, token, lex_error)),
        TokenKind::Keyword => check_keyword(text, token),
        _ => None,
    })
}

/// Recognizes a statement of a related language by its first tokens.
fn detect_other_system(text: &str) -> Option<StatementError> {
    const ASG: &str = "ASG, the solver for answer set grammars";
    let first = tokenize_text(text).next()?;
    let rest = text[first.span.end as usize..].trim_start();
    let (subject, system) = match (first.kind, first.text(text)) {
        (TokenKind::Keyword, "#prob") => ("`#prob`", "DisPLAS, a probabilistic variant of FastLAS"),
        (TokenKind::Keyword, "#background") if rest.starts_with('{') => ("`#background`", ASG),
        (TokenKind::Name, _) if rest.starts_with("->") && rest.contains('{') => {
            ("a grammar production", ASG)
        }
        (TokenKind::Decimal | TokenKind::Integer, _) if rest.starts_with("::") => {
            ("a probability before `::`", "ProbLog")
        }
        _ => return None,
    };
    let message =
        format!("{subject} belongs to {system}; only ILASP and FastLAS tasks are supported");
    Some(StatementError::new(codes::OTHER_SYSTEM, first.span, message))
}

fn describe_lex_error(text: &str, token: Token, lex_error: LexError) -> StatementError {
    let span = token.span;
    match lex_error {
        LexError::Character => describe_invalid_character(text, token),
        LexError::HashComment => describe_hash_comment(span),
        LexError::UnclosedString => {
            StatementError::new(codes::UNCLOSED_STRING, span, "this string has no closing quote")
        }
        LexError::UnclosedComment => {
            let opening = Span { end: span.start + 2, ..span };
            let hint = match token.text(text)[2..].contains("*%") {
                true => "; inside it, `%` comments out the rest of the line and `%*` nests",
                false => "",
            };
            let message = format!("this `%*` comment has no closing `*%`{hint}");
            StatementError::new(codes::UNCLOSED_BLOCK, opening, message)
        }
        LexError::UnclosedScript => {
            let opening = Span { start: 0, end: span.start };
            StatementError::new(codes::UNCLOSED_BLOCK, opening, "this script has no `#end.`")
        }
    }
}

fn describe_hash_comment(span: Span) -> StatementError {
    let hash = Span { end: span.start + 1, ..span };
    StatementError::new(codes::HASH_COMMENT, span, "comments start with `%`, not `#`").with_fix(
        "Change `#` to `%`",
        hash,
        "%",
    )
}

fn describe_invalid_character(text: &str, token: Token) -> StatementError {
    const SMART_QUOTES: [char; 6] = ['“', '”', '„', '‘', '’', '″'];
    let rest = &text[token.span.start as usize..];
    let character = rest.chars().next().unwrap_or_default();
    let make_error =
        |message: String| StatementError::new(codes::INVALID_CHARACTER, token.span, message);
    let code_point = format!("U+{:04X}", u32::from(character));
    match character {
        _ if SMART_QUOTES.contains(&character) => {
            let inside = &rest[character.len_utf8()..];
            let length =
                inside.find(SMART_QUOTES).map(|offset| inside.ceil_char_boundary(offset + 1));
            let quoted = &rest[..character.len_utf8() + length.unwrap_or(0)];
            let span = Span::new(0..quoted.len()).shift_by(token.span.start);
            make_error(format!("`{character}` is a smart quote; strings take plain `\"` quotes"))
                .with_fix("Use plain quotes", span, &quoted.replace(SMART_QUOTES, "\""))
        }
        '\u{a0}' | '\u{202f}' => make_error(format!("this is a non-breaking space ({code_point})"))
            .with_fix("Use a plain space", token.span, " "),
        _ if character.is_whitespace() => make_error(format!(
            "this is a special space ({code_point})"
        ))
        .with_fix("Use a plain space", token.span, " "),
        '–' | '—' | '−' => {
            make_error(format!("`{character}` is a dash, not a minus sign")).with_replacement("-")
        }
        '\u{fffd}' => make_error("these bytes are not UTF-8; save the file as UTF-8".into()),
        _ if character.is_alphabetic() => {
            make_error(format!("names are ASCII, so `{character}` can only occur in a string"))
        }
        _ if character.is_ascii_graphic() => {
            make_error(format!("unexpected `{}`", token.text(text)))
        }
        _ => make_error(format!("unexpected character {code_point}")).with_fix(
            "Remove it",
            token.span,
            "",
        ),
    }
}

fn check_keyword(text: &str, token: Token) -> Option<StatementError> {
    let word = token.text(text);
    let list_keywords = || iter_directive_keywords().chain(INNER_KEYWORDS.iter().copied());
    if list_keywords().any(|keyword| keyword == word) {
        return None;
    }
    let make_error = |hint: &str| {
        StatementError::new(
            codes::UNKNOWN_DIRECTIVE,
            token.span,
            format!("unknown directive `{word}`{hint}"),
        )
    };
    let rest = split_lines(&text[token.span.end as usize..]).next().unwrap_or_default();
    let is_prose = !rest.starts_with('(') && !rest.contains(['.', '{']);
    let suggestion = match word {
        "#gwr" => Some("#ground_without_replacement"),
        _ => find_closest(word, list_keywords()),
    };
    Some(match (word, suggestion) {
        ("#no_constraints", _) => make_error("; write `%! options: -nc`"),
        ("#cache", _) => make_error("; FastLAS's cache files are not needed here, and not read"),
        ("#theory", _) => make_error("; theory atoms are not supported"),
        ("#end", _) => make_error("; no script is open here"),
        (_, None) if is_prose => {
            describe_hash_comment(Span { end: token.span.end + rest.len() as u32, ..token.span })
        }
        (_, Some(keyword)) => {
            make_error(&format!("; did you mean `{keyword}`?")).with_replacement(keyword)
        }
        (_, None) => make_error(""),
    })
}

/// Returns the error for a statement that the grammar accepts only up to `offset`.
pub(crate) fn describe_parse_error(text: &str, offset: usize) -> StatementError {
    let tokens: Vec<_> =
        tokenize_text(text).filter(|token| token.kind != TokenKind::Comment).collect();
    let (before, after) =
        tokens.split_at(tokens.partition_point(|token| token.span.end as usize <= offset));
    let Some(&previous) = before.last() else {
        let span = after.first().map_or(Span::default(), |token| token.span);
        let message = format!("expected a rule or a directive, found `{}`", &text[span.range()]);
        return StatementError::new(codes::SYNTAX, span, message);
    };
    let failure = ParseFailure {
        text,
        tokens: &tokens,
        parsed_tokens: before,
        previous,
        found: after.first().copied(),
        open_brackets: find_unclosed_brackets(before),
    };
    failure
        .check_unclosed_bracket()
        .or_else(|| failure.check_context_commas())
        .or_else(|| failure.check_missing_dot())
        .unwrap_or_else(|| failure.describe_unexpected_token())
}

/// Returns the token indices of the unclosed brackets in `tokens`, outermost first.
fn find_unclosed_brackets(tokens: &[Token]) -> Vec<(usize, Bracket)> {
    let mut open = Vec::new();
    for (index, token) in tokens.iter().enumerate() {
        match token.kind {
            TokenKind::Open(bracket) => open.push((index, bracket)),
            TokenKind::Close(_) => drop(open.pop()),
            _ => {}
        }
    }
    open
}

fn get_depth_delta(token: &Token) -> i32 {
    match token.kind {
        TokenKind::Open(_) => 1,
        TokenKind::Close(_) => -1,
        _ => 0,
    }
}

struct ParseFailure<'a> {
    text: &'a str,
    tokens: &'a [Token],
    /// The tokens that parse.
    parsed_tokens: &'a [Token],
    previous: Token,
    /// `None` at the end of the statement.
    found: Option<Token>,
    open_brackets: Vec<(usize, Bracket)>,
}

impl ParseFailure<'_> {
    fn check_unclosed_bracket(&self) -> Option<StatementError> {
        let &(index, bracket) = self.open_brackets.last()?;
        let count_tokens = |kind| self.tokens.iter().filter(|token| token.kind == kind).count();
        if count_tokens(TokenKind::Open(bracket)) <= count_tokens(TokenKind::Close(bracket)) {
            return None;
        }
        let (opening, closing) = bracket.symbols();
        let message = format!("this `{opening}` has no closing `{closing}`");
        let error = StatementError::new(codes::UNCLOSED_BRACKET, self.tokens[index].span, message);
        let is_fix_unambiguous = self.tokens.iter().map(get_depth_delta).sum::<i32>() == 1
            && matches!(
                self.get_found_kind(),
                None | Some(TokenKind::Dot | TokenKind::If | TokenKind::Close(_))
            )
            && (self.follows_operand() || self.previous.kind == TokenKind::Dot);
        Some(if is_fix_unambiguous { self.add_insertion_fix(error, closing) } else { error })
    }

    /// Inserting a dot after `{a, b` would produce an unintended disjunction, so the comma is
    /// reported instead.
    fn check_context_commas(&self) -> Option<StatementError> {
        let &(brace_index, _) = self.open_brackets.last().filter(|_| self.is_in_context())?;
        let inside = &self.parsed_tokens[brace_index + 1..];
        let mut depth = 0;
        let comma_index = inside.iter().position(|token| {
            depth += get_depth_delta(token);
            depth == 0 && token.kind == TokenKind::Comma
        })?;
        let is_list =
            !inside.iter().any(|token| matches!(token.kind, TokenKind::Dot | TokenKind::If));
        let message = "a context holds rules, and each ends in `.`, not `,`";
        is_list.then(|| StatementError::new(codes::SYNTAX, inside[comma_index].span, message))
    }

    fn check_missing_dot(&self) -> Option<StatementError> {
        let is_statement_end = match self.get_found_kind() {
            None | Some(TokenKind::Open(Bracket::Square)) => self.open_brackets.is_empty(),
            Some(TokenKind::Close(Bracket::Curly)) => self.is_in_context(),
            Some(TokenKind::Close(_) | TokenKind::Dot | TokenKind::Semicolon) => false,
            Some(_) => self.is_in_context() && self.is_at_new_line(),
        };
        let is_bare_directive = self.previous.kind == TokenKind::Keyword && self.found.is_none();
        (is_statement_end && (self.follows_operand() || is_bare_directive)).then(|| {
            let error = StatementError::new(
                codes::MISSING_DOT,
                self.previous.span,
                "expected `.` after this",
            );
            self.add_insertion_fix(error, ".")
        })
    }

    fn describe_unexpected_token(&self) -> StatementError {
        let expected = self.describe_expected();
        let Some(found) = self.found else {
            return StatementError::new(
                codes::SYNTAX,
                self.previous.span,
                format!("expected {expected} after this"),
            );
        };
        let word: String =
            found.text(self.text).chars().take_while(|c| *c != '\n').take(30).collect();
        let message = format!("expected {expected}, found `{word}`");
        let error = StatementError::new(codes::SYNTAX, found.span, message);
        match (self.previous.kind, found.kind) {
            (TokenKind::Comma, TokenKind::Close(_) | TokenKind::Dot) => {
                StatementError { span: self.previous.span, ..error }.with_fix(
                    "Remove the `,`",
                    self.previous.span,
                    "",
                )
            }
            (TokenKind::Close(_), TokenKind::Name | TokenKind::Not) if self.is_at_new_line() => {
                let message = format!("expected {expected} after this");
                self.add_insertion_fix(
                    StatementError::new(codes::SYNTAX, self.previous.span, message),
                    ",",
                )
            }
            _ => error,
        }
    }

    fn describe_expected(&self) -> String {
        let keyword = self.tokens[0].text(self.text);
        let is_in_arguments = self.open_brackets.len() == 1 && self.open_brackets[0].0 == 1;
        if let Some(usage) =
            format_usage(keyword).filter(|_| is_in_arguments || self.parsed_tokens.len() == 1)
        {
            return format!("the form `{usage}`");
        }
        let innermost = self.open_brackets.last().map(|(_, bracket)| *bracket);
        let is_in_set = self.is_in_example_braces() && !self.is_in_context();
        match self.previous.kind {
            TokenKind::Dot if self.open_brackets.is_empty() => "`[weight@level]`".into(),
            TokenKind::Dot | TokenKind::Open(_) if self.is_in_context() => "a rule or `}`".into(),
            _ if self.follows_operand() => match innermost.filter(|_| !self.is_in_context()) {
                Some(Bracket::Curly) if !is_in_set => "`;` or `}`".into(),
                Some(bracket) => format!("`,` or `{}`", bracket.symbols().1),
                None if !self.follows_literal() => "a comparison".into(),
                None if keyword.starts_with('#') && self.open_brackets.is_empty() => "`.`".into(),
                None if self.is_in_body() => "`,` or `.`".into(),
                None => "`:-` or `.`".into(),
            },
            _ if is_in_set => "an atom".into(),
            TokenKind::Keyword if INNER_KEYWORDS.contains(&self.previous.text(self.text)) => {
                "`{`".into()
            }
            TokenKind::Operator | TokenKind::Relation | TokenKind::At | TokenKind::Keyword => {
                "a term".into()
            }
            _ if matches!(innermost, Some(Bracket::Round | Bracket::Square)) => "a term".into(),
            _ => "a literal".into(),
        }
    }

    fn add_insertion_fix(&self, error: StatementError, symbol: &str) -> StatementError {
        let end = self.previous.span.end;
        error.with_fix(format!("Insert `{symbol}`"), Span { start: end, end }, symbol)
    }

    fn get_found_kind(&self) -> Option<TokenKind> {
        self.found.map(|token| token.kind)
    }

    fn follows_operand(&self) -> bool {
        self.previous.ends_term() || matches!(self.previous.kind, TokenKind::Close(_))
    }

    /// The grammar rejects a dot only after a bare term, such as `X` or `1`.
    fn follows_literal(&self) -> bool {
        self.get_found_kind() != Some(TokenKind::Dot)
    }

    fn is_in_body(&self) -> bool {
        let rule = self.parsed_tokens.iter().rev().take_while(|token| token.kind != TokenKind::Dot);
        rule.into_iter().any(|token| matches!(token.kind, TokenKind::If | TokenKind::WeakIf))
    }

    fn is_at_new_line(&self) -> bool {
        let end = self.found.map_or(self.text.len(), |token| token.span.start as usize);
        self.text[self.previous.span.end as usize..end].contains(['\n', '\r'])
    }

    fn is_in_example_braces(&self) -> bool {
        ExampleKind::from_keyword(self.tokens[0].text(self.text)).is_some()
            && matches!(self.open_brackets[..], [_, (_, Bracket::Curly)])
    }

    /// Directly inside an example's third pair of braces.
    fn is_in_context(&self) -> bool {
        let is_open_brace = |token: &&Token| token.kind == TokenKind::Open(Bracket::Curly);
        self.is_in_example_braces() && self.parsed_tokens.iter().filter(is_open_brace).count() > 2
    }
}

fn format_usage(keyword: &str) -> Option<String> {
    let arguments = if ExampleKind::from_keyword(keyword).is_some() {
        "id@penalty, {inclusions}, {exclusions}, {context}"
    } else if OrderingKind::from_keyword(keyword).is_some() {
        "id@penalty, example, example, <"
    } else if ModeKind::from_keyword(keyword).is_some() {
        "recall, atom, (options)"
    } else if EmbeddedKind::from_keyword(keyword).is_some() {
        "\"rules\""
    } else {
        return SettingKind::from_keyword(keyword).map(SettingKind::format_usage);
    };
    Some(format!("{keyword}({arguments})."))
}

impl SettingKind {
    /// The directive with a name for each argument.
    pub fn format_usage(self) -> String {
        let arguments = match self {
            SettingKind::Constant => "(type, value)",
            SettingKind::Weight => "(integer or type)",
            SettingKind::Metarule => "(cost, name(type/arity, …))",
            SettingKind::Predicate => "(type, name/arity)",
            SettingKind::DisallowMultipleHeadVariables | SettingKind::GroundWithoutReplacement => {
                ""
            }
            _ => "(number)",
        };
        format!("{}{arguments}.", self.keyword())
    }
}
