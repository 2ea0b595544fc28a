//! An error-tolerant lexer, used for statement splitting, error messages and editor features.

mod decimal;

use self::decimal::LiteralState;
use crate::{EmbeddedKind, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Token {
    pub kind: TokenKind,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    Name,
    Not,
    Variable,
    Anonymous,
    Integer,
    Decimal,
    String,
    /// Any `#word`.
    Keyword,
    /// The code of a script, with its `#end.`
    Script,
    Comment,
    Open(Bracket),
    Close(Bracket),
    Dot,
    Comma,
    Semicolon,
    Colon,
    /// `:-`
    If,
    /// `:~`
    WeakIf,
    At,
    Relation,
    /// An arithmetic operator, `..`, `|` or `~`.
    Operator,
    Invalid(LexError),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bracket {
    Round,
    Curly,
    Square,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LexError {
    Character,
    /// Runs to the end of its line.
    HashComment,
    /// Runs to the end of its line.
    UnclosedString,
    /// Runs to the end of its line.
    UnclosedComment,
    /// Runs to the end of the text.
    UnclosedScript,
}

/// The tokens of a text, comments included.
pub fn tokenize_text(text: &str) -> Lexer<'_> {
    Lexer {
        text,
        offset: 0,
        lookahead_end: 0,
        state: LexerState::Normal,
        literal: LiteralState::default(),
        is_looking_ahead: false,
        unclosed_comments: Vec::new(),
    }
}

/// Whether `text` starts with a comment. As in clingo, `#!` starts one too.
pub fn starts_with_comment(text: &str) -> bool {
    text.starts_with('%') || text.starts_with("#!")
}

/// The first offset at which a line can be inserted: a `#!` line must stay the first line.
pub fn skip_shebang(text: &str) -> usize {
    text.find('\n').filter(|_| text.starts_with("#!")).map_or(0, |index| index + 1)
}

impl Token {
    pub fn text(self, source: &str) -> &str {
        &source[self.span.range()]
    }

    /// Whether a term can end with this token.
    pub fn ends_term(self) -> bool {
        use TokenKind::*;
        matches!(
            self.kind,
            Name | Variable | Anonymous | Integer | Decimal | String | Close(Bracket::Round)
        )
    }
}

impl Bracket {
    pub fn symbols(self) -> (&'static str, &'static str) {
        match self {
            Bracket::Round => ("(", ")"),
            Bracket::Curly => ("{", "}"),
            Bracket::Square => ("[", "]"),
        }
    }
}

pub struct Lexer<'a> {
    text: &'a str,
    offset: usize,
    /// One past the furthest byte examined by a search for a closing delimiter.
    lookahead_end: usize,
    state: LexerState,
    literal: LiteralState,
    /// Set during the lookahead for a statement boundary, which must not recurse.
    is_looking_ahead: bool,
    /// The sorted offsets of each `%*` known to have no `*%`, so that the text is searched only
    /// once.
    unclosed_comments: Vec<usize>,
}

/// The input that the lexer expects after the preceding tokens.
#[derive(Clone, Copy, PartialEq, Eq)]
enum LexerState {
    Normal,
    /// The bracket of `#bias(`.
    ProgramBracket,
    /// A string that may span lines.
    Program,
    /// The rest of `#script (python)`.
    Language,
    Script,
}

impl Iterator for Lexer<'_> {
    type Item = Token;

    #[inline]
    fn next(&mut self) -> Option<Token> {
        if self.state == LexerState::Script {
            return Some(self.scan_script());
        }
        self.skip_while(|byte| matches!(byte, b' ' | b'\t' | b'\n' | b'\r' | 0x0b | 0x0c));
        let start = self.offset;
        let first = self.peek_byte()?;
        self.offset += 1;
        let kind = self.scan_token(first, start);
        let token = Token { kind, span: Span::new(start..self.offset) };
        self.literal.update(kind);
        if kind == TokenKind::Keyword || self.state != LexerState::Normal {
            self.state = self.compute_next_state(token);
        }
        Some(token)
    }
}

impl Lexer<'_> {
    /// Restarts lexing at the statement boundary `offset`.
    pub(crate) fn restart_at(&mut self, offset: usize) {
        self.offset = offset;
        self.lookahead_end = 0;
        self.state = LexerState::Normal;
        self.literal = LiteralState::default();
    }

    /// One past the furthest byte on which the tokens so far depend.
    pub(crate) fn get_lookahead_end(&self) -> usize {
        // Distinguishing `1.` from `1.5` requires two bytes of lookahead.
        self.lookahead_end.max(self.offset + 2).min(self.text.len() + 1)
    }

    pub(crate) fn skip_line(&mut self) -> usize {
        let rest = &self.text.as_bytes()[self.offset..];
        self.offset += memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len());
        self.offset
    }

    #[inline]
    fn scan_token(&mut self, first: u8, start: usize) -> TokenKind {
        use TokenKind::*;
        match first {
            b'a'..=b'z' => {
                self.skip_while(is_word_byte);
                if &self.text.as_bytes()[start..self.offset] == b"not" { Not } else { Name }
            }
            b'A'..=b'Z' => {
                self.skip_while(is_word_byte);
                Variable
            }
            b'_' => self.scan_underscore(),
            b'0'..=b'9' => self.scan_number(first),
            b'(' => Open(Bracket::Round),
            b')' => Close(Bracket::Round),
            b'{' => Open(Bracket::Curly),
            b'}' => Close(Bracket::Curly),
            b'[' => Open(Bracket::Square),
            b']' => Close(Bracket::Square),
            b',' => Comma,
            b';' => Semicolon,
            b'@' => At,
            b'.' if self.consume_if(b'.') => Operator,
            b'.' => Dot,
            b':' if self.consume_if(b'-') => If,
            b':' if self.consume_if(b'~') => WeakIf,
            b':' => Colon,
            b'<' | b'>' | b'=' => {
                let _ = self.consume_if(b'=') || (first == b'<' && self.consume_if(b'>'));
                Relation
            }
            b'!' if self.consume_if(b'=') => Relation,
            b'*' if self.consume_if(b'*') => Operator,
            b'+' | b'-' | b'*' | b'/' | b'\\' | b'&' | b'?' | b'^' | b'|' | b'~' => Operator,
            b'"' | b'\'' => self.scan_string(first),
            b'%' => self.scan_comment(start),
            b'#' if self.peek_byte().is_some_and(|byte| byte.is_ascii_alphabetic()) => {
                self.skip_while(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
                let _ = &self.text[start..self.offset] == "#sum" && self.consume_if(b'+');
                Keyword
            }
            b'#' if self.consume_if(b'!') => {
                self.skip_line();
                Comment
            }
            b'#' => {
                self.skip_line();
                Invalid(LexError::HashComment)
            }
            _ => {
                self.offset = self.text.ceil_char_boundary(self.offset);
                Invalid(LexError::Character)
            }
        }
    }

    fn compute_next_state(&self, token: Token) -> LexerState {
        match (self.state, token.kind) {
            (_, TokenKind::Keyword) => match token.text(self.text) {
                "#script" => LexerState::Language,
                "#ilasp_script" => LexerState::Script,
                word if EmbeddedKind::from_keyword(word).is_some() => LexerState::ProgramBracket,
                _ => LexerState::Normal,
            },
            (state, TokenKind::Comment) => state,
            (LexerState::ProgramBracket, TokenKind::Open(Bracket::Round)) => LexerState::Program,
            (LexerState::Language, TokenKind::Open(Bracket::Round) | TokenKind::Name) => {
                LexerState::Language
            }
            (LexerState::Language, TokenKind::Close(Bracket::Round)) => LexerState::Script,
            _ => LexerState::Normal,
        }
    }

    fn scan_underscore(&mut self) -> TokenKind {
        let start = self.offset;
        self.skip_while(|byte| byte == b'_');
        let kind = match self.peek_byte() {
            Some(b'a'..=b'z') => TokenKind::Name,
            Some(b'A'..=b'Z') => TokenKind::Variable,
            _ if self.offset == start => return TokenKind::Anonymous,
            _ => return TokenKind::Invalid(LexError::Character),
        };
        self.skip_while(is_word_byte);
        kind
    }

    fn scan_number(&mut self, first: u8) -> TokenKind {
        let is_digit = |byte: u8, radix| char::from(byte).is_digit(radix);
        if first == b'0'
            && let [letter, digit, ..] = self.text.as_bytes()[self.offset..]
            && let Some(radix) = parse_radix_prefix(letter).filter(|radix| is_digit(digit, *radix))
        {
            self.offset += 1;
            self.skip_while(|byte| is_digit(byte, radix));
            return TokenKind::Integer;
        }
        self.skip_while(|byte| byte.is_ascii_digit());
        if let [b'.', b'0'..=b'9', ..] = self.text.as_bytes()[self.offset..]
            && !self.is_at_statement_end()
        {
            self.offset += 1;
            self.skip_while(|byte| byte.is_ascii_digit());
            return TokenKind::Decimal;
        }
        TokenKind::Integer
    }

    fn scan_string(&mut self, quote: u8) -> TokenKind {
        let bytes = self.text.as_bytes();
        let (mut end, mut is_multiline, mut is_escaped) = (self.offset, false, false);
        while let Some(&byte) = bytes.get(end).filter(|byte| is_escaped || **byte != quote) {
            is_multiline |= matches!(byte, b'\n' | b'\r');
            if is_multiline && self.state != LexerState::Program {
                break;
            }
            is_escaped = !is_escaped && byte == b'\\' && quote == b'"';
            end += 1;
        }
        let mut is_closed = bytes.get(end) == Some(&quote);
        self.lookahead_end = self.lookahead_end.max(end + 1);
        if is_closed && is_multiline {
            // A quote on a later line closes this string only if the directive ends there.
            let after = bytes[end + 1..].trim_ascii_start();
            self.lookahead_end = self.lookahead_end.max(bytes.len() - after.len() + 1);
            is_closed = matches!(after.first(), Some(b')' | b'.'));
        }
        if !is_closed {
            self.skip_line();
            return TokenKind::Invalid(LexError::UnclosedString);
        }
        self.offset = end + 1;
        TokenKind::String
    }

    fn scan_comment(&mut self, start: usize) -> TokenKind {
        let mut kind = TokenKind::Comment;
        if self.consume_if(b'*') {
            if let Some(end) = self.find_block_comment_end(start) {
                self.offset = end;
                return kind;
            }
            self.lookahead_end = self.text.len() + 1;
            // `%**…` without a closing `*%` is a line comment, as in FastLAS.
            if self.peek_byte() != Some(b'*') {
                kind = TokenKind::Invalid(LexError::UnclosedComment);
            }
        }
        self.skip_line();
        kind
    }

    /// As in clingo, block comments nest, and a `%` inside one hides the rest of its line.
    fn find_block_comment_end(&mut self, start: usize) -> Option<usize> {
        if self.unclosed_comments.binary_search(&start).is_ok() {
            return None;
        }
        let bytes = self.text.as_bytes();
        let mut open_offsets = vec![start];
        let mut cursor = start + 2;
        while let Some(offset) = memchr::memchr2(b'%', b'*', &bytes[cursor..]) {
            cursor += offset;
            match bytes[cursor..] {
                [b'%', b'*', ..] => open_offsets.push(cursor),
                [b'*', b'%', ..] => drop(open_offsets.pop()),
                [b'%', ..] => {
                    let line_length = memchr::memchr2(b'\n', b'\r', &bytes[cursor..]);
                    cursor = line_length.map_or(bytes.len(), |length| cursor + length);
                    continue;
                }
                _ => cursor -= 1,
            }
            cursor += 2;
            if open_offsets.is_empty() {
                return Some(cursor);
            }
        }
        self.unclosed_comments = open_offsets;
        None
    }

    fn scan_script(&mut self) -> Token {
        let start = self.offset;
        let (kind, end) = match self.text[start..].find("#end.") {
            Some(offset) => (TokenKind::Script, start + offset + "#end.".len()),
            None => (TokenKind::Invalid(LexError::UnclosedScript), self.text.len()),
        };
        (self.offset, self.state) = (end, LexerState::Normal);
        self.literal = LiteralState::default();
        Token { kind, span: Span::new(start..end) }
    }

    #[inline]
    fn peek_byte(&self) -> Option<u8> {
        self.text.as_bytes().get(self.offset).copied()
    }

    #[inline]
    fn consume_if(&mut self, byte: u8) -> bool {
        let found = self.peek_byte() == Some(byte);
        self.offset += usize::from(found);
        found
    }

    #[inline]
    fn skip_while(&mut self, predicate: impl Fn(u8) -> bool) {
        while self.peek_byte().is_some_and(&predicate) {
            self.offset += 1;
        }
    }
}

#[inline]
fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'\''
}

fn parse_radix_prefix(letter: u8) -> Option<u32> {
    match letter {
        b'x' => Some(16),
        b'o' => Some(8),
        b'b' => Some(2),
        _ => None,
    }
}

/// Returns the value of an integer token, or `None` if it exceeds clingo's 32-bit range.
pub(crate) fn parse_integer(digits: &str, is_negative: bool) -> Option<i32> {
    let magnitude = parse_magnitude(digits)?;
    i32::try_from(if is_negative { -magnitude } else { magnitude }).ok()
}

/// The value of an integer token, if it fits 64 bits.
pub(crate) fn parse_magnitude(digits: &str) -> Option<i64> {
    match digits.as_bytes().get(1).copied().and_then(parse_radix_prefix) {
        Some(radix) => i64::from_str_radix(&digits[2..], radix).ok(),
        None => digits.parse().ok(),
    }
}

/// Returns the value of a string token. `on_escape` is called with the offset in that value of each
/// resolved escape.
pub(crate) fn unescape_string(
    token: &str,
    mut on_escape: impl FnMut(usize),
) -> std::borrow::Cow<'_, str> {
    let inner = &token[1..token.len() - 1];
    if token.starts_with('\'') || !inner.contains('\\') {
        return inner.into();
    }
    let mut value = String::with_capacity(inner.len());
    let mut characters = inner.chars().peekable();
    while let Some(character) = characters.next() {
        // Any other backslash stays, since in `#bias` it is the modulo operator.
        match characters.next_if(|next| character == '\\' && matches!(next, 'n' | '"' | '\\')) {
            Some(escaped) => {
                on_escape(value.len());
                value.push(if escaped == 'n' { '\n' } else { escaped });
            }
            None => value.push(character),
        }
    }
    value.into()
}
