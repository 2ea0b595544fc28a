//! The syntactic context of the cursor. Computed from tokens, because the statement is usually
//! incomplete.

use las_syntax::{Bracket, EmbeddedKind, ExampleKind, LexError, ModeKind, Span, Token, TokenKind};

use crate::analysis::Analysis;
use crate::db::FileId;
use crate::spelling::is_word_character;

#[derive(Default)]
pub(super) struct Cursor<'a> {
    /// The part of the current word before the cursor, including any `#`.
    pub prefix: &'a str,
    /// The span of `prefix` in the file.
    pub span: Span,
    /// The directive that starts the statement.
    pub directive: Option<&'a str>,
    /// The brackets that are open, outermost first. In `#bias`, those inside the string.
    pub frames: Vec<BracketFrame<'a>>,
    /// The variables of the rule before the cursor.
    pub variables: Vec<&'a str>,
    pub context: CursorContext<'a>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum CursorContext<'a> {
    #[default]
    StatementStart,
    Code,
    /// In the string of `#bias`, `#final_bias` or `#inject`.
    EmbeddedProgram,
    /// In a comment, with its text up to the cursor.
    Comment(&'a str),
    String,
}

pub(super) struct BracketFrame<'a> {
    pub bracket: Bracket,
    /// The name or directive before a round bracket.
    pub callee: Option<&'a str>,
    /// The first token of each argument, or `None` for an argument that is still empty.
    pub arguments: Vec<Option<TokenKind>>,
    pub has_at: bool,
}

impl<'a> Analysis<'a> {
    pub(super) fn analyze_cursor(&self, file: FileId, offset: u32) -> Cursor<'a> {
        let document = self.workspace.get_document(file);
        let slices = document.slices();
        let preceding = &slices[..slices.partition_point(|slice| slice.span.start < offset)];
        let start = preceding.last().map_or(offset, |slice| slice.span.start);
        let text = &document.text()[start as usize..offset as usize];
        let text_before_prefix = text.trim_end_matches(is_word_character);
        let text_before_prefix = text_before_prefix.strip_suffix('#').unwrap_or(text_before_prefix);
        let prefix = &text[text_before_prefix.len()..];
        let mut cursor = Cursor {
            prefix,
            span: Span { start: offset - prefix.len() as u32, end: offset },
            ..Cursor::default()
        };
        cursor.scan_text(text_before_prefix, prefix.starts_with('#'));
        cursor
    }
}

impl<'a> Cursor<'a> {
    fn scan_text(&mut self, text: &'a str, is_before_hash: bool) {
        let mut previous: Option<Token> = None;
        for token in las_syntax::tokenize_text(text) {
            let word = token.text(text);
            let reaches_cursor = token.span.end as usize == text.len();
            match token.kind {
                TokenKind::Comment
                | TokenKind::Invalid(LexError::UnclosedComment | LexError::HashComment) => {
                    if reaches_cursor && !word.ends_with("*%") {
                        self.context = CursorContext::Comment(word);
                    }
                    continue;
                }
                TokenKind::Invalid(LexError::UnclosedString) if self.opens_program() => {
                    (self.frames, self.context) = (Vec::new(), CursorContext::EmbeddedProgram);
                    return self.scan_text(&text[token.span.start as usize + 1..], is_before_hash);
                }
                TokenKind::Invalid(LexError::UnclosedString | LexError::UnclosedScript)
                    if reaches_cursor =>
                {
                    self.context = CursorContext::String;
                    return;
                }
                _ => self.consume_token(token, word, previous.map(|it| (it.kind, it.text(text)))),
            }
            previous = Some(token);
        }
        // A directive at the start of a line ends an unfinished statement.
        if is_before_hash && text.ends_with('\n') && self.context == CursorContext::Code {
            *self = Cursor { prefix: self.prefix, span: self.span, ..Cursor::default() };
        }
    }

    fn consume_token(
        &mut self,
        token: Token,
        word: &'a str,
        previous: Option<(TokenKind, &'a str)>,
    ) {
        if self.context == CursorContext::StatementStart {
            self.context = CursorContext::Code;
            self.directive = (token.kind == TokenKind::Keyword).then_some(word);
        }
        if let Some(argument) = self.frames.last_mut().and_then(|frame| frame.arguments.last_mut())
        {
            argument.get_or_insert(token.kind);
        }
        match token.kind {
            TokenKind::Open(bracket) => {
                let callee = previous
                    .filter(|(kind, _)| matches!(kind, TokenKind::Name | TokenKind::Keyword));
                let callee = callee.filter(|_| bracket == Bracket::Round).map(|(_, name)| name);
                self.frames.push(BracketFrame {
                    bracket,
                    callee,
                    arguments: vec![None],
                    has_at: false,
                });
            }
            TokenKind::Close(_) => drop(self.frames.pop()),
            TokenKind::Comma => {
                self.frames.iter_mut().rev().take(1).for_each(|it| it.arguments.push(None))
            }
            TokenKind::Variable => self.variables.push(word),
            TokenKind::At => self.frames.iter_mut().rev().take(1).for_each(|it| it.has_at = true),
            TokenKind::Dot => {
                self.variables.clear();
                if self.frames.is_empty() && self.context == CursorContext::Code {
                    (self.directive, self.context) = (None, CursorContext::StatementStart);
                }
            }
            _ => {}
        }
    }

    fn opens_program(&self) -> bool {
        self.context == CursorContext::Code
            && self.directive.and_then(EmbeddedKind::from_keyword).is_some()
    }

    pub fn is_in_mode(&self) -> bool {
        self.directive.and_then(ModeKind::from_keyword).is_some()
    }

    pub fn is_in_example(&self) -> bool {
        self.directive.and_then(ExampleKind::from_keyword).is_some()
    }
}

impl BracketFrame<'_> {
    /// Returns the zero-based index of the argument at the cursor.
    pub fn get_argument_index(&self) -> usize {
        self.arguments.len() - 1
    }
}
