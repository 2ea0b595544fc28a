//! Splits text into top-level statements without parsing, so that each can be parsed independently.
//!
//! A well-formed statement ends at its dot. The other rules confine a syntax error to one
//! statement.

use crate::token::{Bracket, LexError, Lexer, Token, TokenKind, tokenize_text};
use crate::{ExampleKind, Span, iter_directive_keywords, iter_task_keywords};

/// The location of a top-level statement or comment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StatementSlice {
    pub span: Span,
    /// An edit at or after this offset does not affect the slice. Exceeds the text length if even
    /// appending text could affect it.
    pub lookahead_end: u32,
}

/// Returns the slices of `text` after `start_offset`, which must be 0 or a slice boundary.
pub fn split_statements(text: &str, start_offset: usize) -> impl Iterator<Item = StatementSlice> {
    let mut splitter = Splitter { text, lexer: tokenize_text(text), open_brackets: Vec::new() };
    let mut offset = start_offset;
    std::iter::from_fn(move || {
        let span = splitter.next_span(offset)?;
        offset = span.end as usize;
        Some(StatementSlice { span, lookahead_end: splitter.lexer.get_lookahead_end() as u32 })
    })
}

struct Splitter<'a> {
    text: &'a str,
    lexer: Lexer<'a>,
    open_brackets: Vec<Bracket>,
}

/// Properties of the statement being split.
#[derive(Default)]
struct SplitState {
    is_task_directive: bool,
    /// The statement may have a context, in which a dot does not terminate it.
    is_example: bool,
    /// A `[…]` suffix may follow the statement's dot.
    has_suffix: bool,
    has_body: bool,
}

impl Splitter<'_> {
    fn next_span(&mut self, start_offset: usize) -> Option<Span> {
        self.lexer.restart_at(start_offset);
        self.open_brackets.clear();
        let text = self.text;
        let first = self.lexer.find(|token| token.text(text) != "\u{feff}")?;
        let mut state = SplitState::default();
        match first.kind {
            TokenKind::Comment
            | TokenKind::Invalid(LexError::HashComment | LexError::UnclosedComment) => {
                return Some(first.span);
            }
            TokenKind::Keyword => {
                let word = first.text(text);
                let is_known = iter_directive_keywords().any(|keyword| keyword == word);
                state.is_task_directive = is_task_keyword(word);
                state.has_suffix = matches!(word, "#const" | "#external" | "#heuristic");
                state.is_example = ExampleKind::from_keyword(word).is_some() || !is_known;
                let is_call = text[first.span.end as usize..].starts_with('(');
                if !is_known && !is_inner_keyword(word) && !is_call {
                    return Some(Span::new(first.span.start as usize..self.lexer.skip_line()));
                }
            }
            _ => {}
        }
        let mut last = first;
        let mut has_ended = self.consume_token(first, first, &mut state);
        while !has_ended {
            let Some(token) = self.next_code_token() else { break };
            if self.starts_new_statement(last, token, &state) {
                break;
            }
            has_ended = self.consume_token(last, token, &mut state);
            last = token;
        }
        if state.has_suffix && last.kind == TokenKind::Dot && has_ended {
            last = self.consume_suffix().unwrap_or(last);
        }
        Some(first.span.extend_to(last.span))
    }

    fn next_code_token(&mut self) -> Option<Token> {
        self.lexer.find(|token| token.kind != TokenKind::Comment)
    }

    /// Adds `token` to the statement, and returns whether it terminates the statement.
    fn consume_token(&mut self, previous: Token, token: Token, state: &mut SplitState) -> bool {
        match token.kind {
            TokenKind::Open(bracket) => self.open_brackets.push(bracket),
            TokenKind::Close(bracket) => {
                // A closing brace also closes the unclosed brackets inside it.
                while bracket == Bracket::Curly && self.open_brackets.len() > 1 {
                    if self.open_brackets.pop_if(|open| *open != bracket).is_none() {
                        break;
                    }
                }
                self.open_brackets.pop_if(|open| *open == bracket);
            }
            TokenKind::If => state.has_body = true,
            TokenKind::WeakIf if self.open_brackets.is_empty() => {
                (state.has_body, state.has_suffix) = (true, true);
            }
            TokenKind::Dot if self.open_brackets.is_empty() => return true,
            TokenKind::Dot if state.is_example => {
                return self.open_brackets.len() == 1
                    && previous.kind == TokenKind::Close(Bracket::Curly);
            }
            TokenKind::Dot => {
                let next = self.text.as_bytes().get(token.span.end as usize);
                return matches!(next, Some(b'\n' | b'\r' | b' ' | b'\t' | b'%'));
            }
            TokenKind::Script | TokenKind::Invalid(LexError::UnclosedScript) => return true,
            // The token extends to the end of its line, and may include the end of an example.
            TokenKind::Invalid(LexError::UnclosedString) => {
                return !state.is_example || token.text(self.text).trim_end().ends_with("}).");
            }
            _ => {}
        }
        false
    }

    /// Whether `token` cannot belong to the current statement, which is therefore unterminated.
    fn starts_new_statement(&self, previous: Token, token: Token, state: &SplitState) -> bool {
        if token.kind == TokenKind::Keyword && is_task_keyword(token.text(self.text)) {
            return true;
        }
        if !self.open_brackets.is_empty() {
            return false;
        }
        let gap = &self.text.as_bytes()[previous.span.end as usize..token.span.start as usize];
        if memchr::memchr2(b'\n', b'\r', gap).is_none() {
            return false;
        }
        let is_complete = previous.ends_term()
            || matches!(previous.kind, TokenKind::Close(Bracket::Square) | TokenKind::Invalid(_));
        // An indented line in a body more likely lacks a comma.
        let continues_body = state.has_body && matches!(gap.last(), Some(b' ' | b'\t'));
        match token.kind {
            TokenKind::Dot => false,
            TokenKind::Keyword => !is_inner_keyword(token.text(self.text)),
            _ if state.is_task_directive => is_complete,
            TokenKind::WeakIf => is_complete,
            TokenKind::If => state.has_body,
            TokenKind::Name | TokenKind::Variable | TokenKind::Integer | TokenKind::Not => {
                is_complete && !continues_body
            }
            _ => false,
        }
    }

    /// The last token of the square brackets that follow a dot.
    fn consume_suffix(&mut self) -> Option<Token> {
        let mut last = self
            .next_code_token()
            .filter(|token| token.kind == TokenKind::Open(Bracket::Square))?;
        while let Some(token) = self.next_code_token() {
            if self.starts_new_statement(last, token, &SplitState::default()) {
                break;
            }
            last = token;
            if matches!(token.kind, TokenKind::Close(Bracket::Square) | TokenKind::Dot) {
                break;
            }
        }
        Some(last)
    }
}

fn is_task_keyword(word: &str) -> bool {
    iter_task_keywords().any(|keyword| keyword == word)
}

/// The keywords that occur inside a rule.
pub(crate) const INNER_KEYWORDS: &[&str] = &[
    "#count",
    "#sum",
    "#sum+",
    "#min",
    "#max",
    "#true",
    "#false",
    "#inf",
    "#infimum",
    "#sup",
    "#supremum",
];

fn is_inner_keyword(word: &str) -> bool {
    INNER_KEYWORDS.contains(&word)
}
