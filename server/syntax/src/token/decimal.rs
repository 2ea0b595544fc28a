//! Distinguishes the decimal in `X > 1.0` from the statement boundary in `0{a}1.0{b}1.`
//!
//! clingo has no decimals, so its tokenization applies wherever an integer can end a statement and
//! the digits after the dot start another. Everywhere else, the digits form a decimal.

use super::{Bracket, Lexer, Token, TokenKind};

/// What the lexer has read of the current literal.
#[derive(Clone, Copy, Default)]
pub(super) struct LiteralState {
    /// After a relation, an aggregate or a directive's keyword, a term can end the statement.
    accepts_final_term: bool,
    parenthesis_depth: u32,
}

impl LiteralState {
    #[inline]
    pub(super) fn update(&mut self, kind: TokenKind) {
        use TokenKind::*;
        match kind {
            Open(Bracket::Round) => self.parenthesis_depth += 1,
            Close(Bracket::Round) => {
                self.parenthesis_depth = self.parenthesis_depth.saturating_sub(1)
            }
            Relation | Keyword | Close(Bracket::Curly) => self.accepts_final_term = true,
            Comma | Semicolon if self.parenthesis_depth > 0 => {}
            Comma | Semicolon | Colon | Dot | If | WeakIf | Open(Bracket::Curly) => {
                *self = LiteralState::default()
            }
            _ => {}
        }
    }
}

impl Lexer<'_> {
    /// Whether the dot at `self.position`, which has a digit on each side, ends a statement.
    pub(super) fn is_at_statement_end(&mut self) -> bool {
        let LiteralState { accepts_final_term, parenthesis_depth } = self.literal;
        if !accepts_final_term || parenthesis_depth > 0 || self.is_looking_ahead {
            return false;
        }
        let saved = (self.offset, self.state, self.literal);
        (self.offset, self.is_looking_ahead) = (self.offset + 1, true);
        let text = self.text;
        let code = self.filter(|token| token.kind != TokenKind::Comment);
        let starts_statement = starts_statement(text, code);
        (self.lookahead_end, self.is_looking_ahead) = (self.get_lookahead_end(), false);
        (self.offset, self.state, self.literal) = saved;
        starts_statement
    }
}

/// Whether `tokens`, the first of which is an integer, start a statement: with the cost of a listed
/// rule, the left guard of an aggregate, or a comparison.
fn starts_statement(text: &str, mut tokens: impl Iterator<Item = Token>) -> bool {
    use TokenKind::*;
    let (mut depth, mut follows_operand) = (0, false);
    while let Some(token) = tokens.next() {
        let is_after_term = depth == 0 && follows_operand;
        match token.kind {
            Open(Bracket::Curly) => return is_after_term,
            Keyword if is_after_term => return is_aggregate_function(token.text(text)),
            Operator if is_after_term && token.text(text) == "~" => return true,
            Relation => return is_after_term && completes_head(text, tokens),
            Open(Bracket::Round) => depth += 1,
            Close(Bracket::Round) if depth > 0 => depth -= 1,
            Comma | Semicolon if depth > 0 => {}
            Operator | At => {}
            Name | Variable | Anonymous | Integer | String | Keyword if !follows_operand => {}
            _ => return false,
        }
        // The bars of an absolute value leave the expectation of an operand unchanged.
        if token.text(text) != "|" {
            follows_operand = token.ends_term() || token.kind == Keyword;
        }
    }
    false
}

/// Whether the `tokens` after the relation in `1.5 <` make `5 <` the start of a head that clingo
/// can accept. Otherwise they continue a chained comparison, such as `X < 1.5 < Y`.
fn completes_head(text: &str, tokens: impl Iterator<Item = Token>) -> bool {
    use TokenKind::*;
    let (mut depth, mut has_variable) = (0, false);
    for (index, token) in tokens.enumerate() {
        match token.kind {
            Open(Bracket::Curly) => return index == 0,
            Keyword if is_aggregate_function(token.text(text)) => return index == 0,
            If => return true,
            Dot => return !has_variable,
            Variable | Anonymous => has_variable = true,
            Open(_) => depth += 1,
            Close(_) if depth > 0 => depth -= 1,
            Close(_) | Decimal => return false,
            _ => {}
        }
    }
    false
}

fn is_aggregate_function(keyword: &str) -> bool {
    matches!(keyword, "#count" | "#sum" | "#sum+" | "#min" | "#max")
}
