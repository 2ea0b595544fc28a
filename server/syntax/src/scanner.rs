//! A hand-written scanner, many times faster than tree-sitter, for the simple statements that
//! dominate generated files: normal rules and constraints without arithmetic (listed or not),
//! examples that contain only such rules, and settings.
//!
//! The scanner reports no errors. Unsupported input falls back to the grammar, and accepted input
//! yields the same AST as the grammar.

use std::sync::Arc;

use crate::token::{
    Bracket, Lexer, Token, TokenKind, parse_integer, tokenize_text, unescape_string,
};
use crate::*;

const MAX_DEPTH: u32 = 32;

pub(crate) fn scan_statement(text: &str) -> Option<StatementKind> {
    let mut scanner = Scanner::new(text);
    let kind = match scanner.next?.kind {
        TokenKind::Keyword => scanner.scan_directive()?,
        TokenKind::Integer => StatementKind::Listed(Box::new(scanner.scan_listed_rule()?)),
        _ => StatementKind::Rule(scanner.scan_rule()?.0),
    };
    scanner.next.is_none().then_some(kind)
}

/// Returns the maximal runs of scannable rules in an example's context, skipping all other content.
pub(crate) fn scan_context_runs(text: &str) -> Vec<Vec<(Rule, Span)>> {
    let mut scanner = Scanner::new(text);
    if scanner.next_token().and_then(|first| ExampleKind::from_keyword(first.text(text))).is_none()
    {
        return Vec::new();
    }
    // The context's brace follows those of the two sets.
    (0..3).for_each(|_| scanner.skip_past(TokenKind::Open(Bracket::Curly)));
    let mut runs = Vec::new();
    while scanner.next.is_some() && !scanner.is_at(TokenKind::Close(Bracket::Curly)) {
        runs.push(std::iter::from_fn(|| scanner.scan_rule()).collect());
        scanner.stack.clear();
        scanner.skip_past(TokenKind::Dot);
    }
    runs
}

struct Scanner<'a> {
    text: &'a str,
    lexer: Lexer<'a>,
    next: Option<Token>,
    /// The end offset of the last consumed token.
    end: u32,
    /// The terms of all lists being scanned, so that each list is allocated once, with its exact
    /// size.
    stack: Vec<Term>,
}

impl Scanner<'_> {
    fn new(text: &str) -> Scanner<'_> {
        let mut lexer = tokenize_text(text);
        let next = lexer.next();
        Scanner { text, lexer, next, end: 0, stack: Vec::new() }
    }

    fn scan_directive(&mut self) -> Option<StatementKind> {
        let keyword = self.next_token()?.text(self.text);
        self.consume_if(TokenKind::Open(Bracket::Round))?;
        let kind = match ExampleKind::from_keyword(keyword) {
            Some(kind) => StatementKind::Example(Box::new(self.scan_example(kind)?)),
            None => StatementKind::Setting(Box::new(Setting {
                kind: SettingKind::from_keyword(keyword)?,
                arguments: self.scan_terms(0)?.collect(),
            })),
        };
        self.consume_if(TokenKind::Close(Bracket::Round))?;
        self.consume_if(TokenKind::Dot)?;
        Some(kind)
    }

    fn scan_listed_rule(&mut self) -> Option<Listed> {
        let cost = self.scan_term(0)?;
        self.next_token().filter(|token| token.text(self.text) == "~")?;
        let (rule, rule_span) = self.scan_rule()?;
        Some(Listed { cost, rule: Arc::new(rule), rule_span })
    }

    fn scan_example(&mut self, kind: ExampleKind) -> Option<Example> {
        let mut label = Label::default();
        if !self.is_at(TokenKind::Open(Bracket::Curly)) {
            label.id = Some(self.scan_term(0)?);
            if self.consume_if(TokenKind::At).is_some() {
                label.penalty = Some(self.scan_term(0)?);
            }
            self.consume_if(TokenKind::Comma)?;
        }
        let inclusions = self.scan_atom_set()?;
        self.consume_if(TokenKind::Comma)?;
        let exclusions = self.scan_atom_set()?;
        let context = match self.consume_if(TokenKind::Comma) {
            Some(_) => Some(self.scan_context()?),
            None => None,
        };
        Some(Example { kind, label, inclusions, exclusions, context })
    }

    fn scan_atom_set(&mut self) -> Option<Node<Arc<[Term]>>> {
        let open = self.consume_if(TokenKind::Open(Bracket::Curly))?;
        let atoms: Arc<[Term]> = match self.is_at(TokenKind::Close(Bracket::Curly)) {
            true => Arc::default(),
            false => self.scan_terms(0)?.collect(),
        };
        let close = self.consume_if(TokenKind::Close(Bracket::Curly))?;
        atoms.iter().all(Term::is_atom).then(|| Node::new(atoms, open.span.extend_to(close.span)))
    }

    fn scan_context(&mut self) -> Option<Node<NestedProgram>> {
        let open = self.consume_if(TokenKind::Open(Bracket::Curly))?;
        let (mut rules, mut spans) = (Vec::new(), Vec::new());
        while self.consume_if(TokenKind::Close(Bracket::Curly)).is_none() {
            let (rule, span) = self.scan_rule()?;
            rules.push(rule);
            spans.push(span);
        }
        let program =
            NestedProgram { rules: rules.into(), rule_spans: spans.into(), directives: Vec::new() };
        Some(Node::new(program, Span { end: self.end, ..open.span }))
    }

    fn scan_rule(&mut self) -> Option<(Rule, Span)> {
        let first = self.next?;
        let head = match first.kind {
            TokenKind::If => Head::None,
            TokenKind::Name => Head::Atom(self.scan_term(0)?),
            _ => return None,
        };
        let mut body = Vec::new();
        if self.consume_if(TokenKind::If).is_some() {
            body.push(self.scan_literal()?.into());
            while self
                .consume_if(TokenKind::Comma)
                .or_else(|| self.consume_if(TokenKind::Semicolon))
                .is_some()
            {
                body.push(self.scan_literal()?.into());
            }
        }
        let dot = self.consume_if(TokenKind::Dot)?;
        Some((Rule { head, body }, first.span.extend_to(dot.span)))
    }

    fn scan_literal(&mut self) -> Option<Literal> {
        let sign =
            if self.consume_if(TokenKind::Not).is_some() { Sign::Not } else { Sign::Positive };
        let left = self.scan_term(0)?;
        let Some(operator) = self.consume_if(TokenKind::Relation) else {
            return left.is_atom().then_some(Literal { sign, atom: Atom::Symbolic(left) });
        };
        let relation = lower::parse_relation(operator.text(self.text));
        Some(Literal { sign, ..Literal::comparison(left, relation, self.scan_term(0)?) })
    }

    fn scan_terms(&mut self, depth: u32) -> Option<std::vec::Drain<'_, Term>> {
        let start = self.stack.len();
        loop {
            let term = self.scan_term(depth)?;
            self.stack.push(term);
            if self.consume_if(TokenKind::Comma).is_none() {
                return Some(self.stack.drain(start..));
            }
        }
    }

    fn scan_term(&mut self, depth: u32) -> Option<Term> {
        let token = self.next_token().filter(|_| depth < MAX_DEPTH)?;
        let text = token.text(self.text);
        let kind = match token.kind {
            TokenKind::Name if self.consume_if(TokenKind::Open(Bracket::Round)).is_some() => {
                let arguments = self.scan_terms(depth + 1)?.collect();
                self.consume_if(TokenKind::Close(Bracket::Round))?;
                TermKind::Function(text.into(), arguments)
            }
            TokenKind::Name => TermKind::Function(text.into(), Box::new([])),
            TokenKind::Variable => TermKind::Variable(text.into()),
            TokenKind::Anonymous => TermKind::Anonymous,
            TokenKind::Integer => TermKind::Integer(parse_integer(text, false)?),
            TokenKind::Decimal => TermKind::Decimal(text.into()),
            TokenKind::String => TermKind::String(unescape_string(text, drop).into()),
            TokenKind::Operator if text == "-" => {
                let digits = self.consume_if(TokenKind::Integer)?.text(self.text);
                TermKind::Integer(parse_integer(digits, true)?)
            }
            TokenKind::Open(Bracket::Round) => {
                let terms: Box<[Term]> = self.scan_terms(depth + 1)?.collect();
                self.consume_if(TokenKind::Close(Bracket::Round)).filter(|_| terms.len() > 1)?;
                TermKind::Function(Name::default(), terms)
            }
            _ => return None,
        };
        Some(Node::new(kind, Span { end: self.end, ..token.span }))
    }

    fn skip_past(&mut self, kind: TokenKind) {
        while self.next_token().is_some_and(|token| token.kind != kind) {}
    }

    fn is_at(&self, kind: TokenKind) -> bool {
        self.next.is_some_and(|token| token.kind == kind)
    }

    #[inline]
    fn consume_if(&mut self, kind: TokenKind) -> Option<Token> {
        if self.is_at(kind) { self.next_token() } else { None }
    }

    fn next_token(&mut self) -> Option<Token> {
        let token = self.next?;
        self.end = token.span.end;
        self.next = self.lexer.find(|token| token.kind != TokenKind::Comment);
        Some(token)
    }
}
