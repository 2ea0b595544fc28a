//! Errors in a statement, and the stable codes of syntax errors.

use crate::Span;

/// An error in one statement. Spans are relative to the start of the statement.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StatementError {
    pub code: &'static ErrorCode,
    pub span: Span,
    pub message: String,
    pub fix: Option<Box<Fix>>,
}

/// A kind of error.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct ErrorCode {
    /// Stable, since scripts and settings use it.
    pub name: &'static str,
    pub summary: &'static str,
}

/// An edit that corrects an error unambiguously.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fix {
    pub title: String,
    pub span: Span,
    pub replacement: String,
}

impl StatementError {
    pub fn new(code: &'static ErrorCode, span: Span, message: impl Into<String>) -> StatementError {
        StatementError { code, span, message: message.into(), fix: None }
    }

    pub fn integer_range(span: Span) -> StatementError {
        let message = format!("integers lie between {} and {}", i32::MIN, i32::MAX);
        StatementError::new(codes::INTEGER_RANGE, span, message)
    }

    pub fn with_fix(
        self,
        title: impl Into<String>,
        span: Span,
        replacement: &str,
    ) -> StatementError {
        let fix = Fix { title: title.into(), span, replacement: replacement.to_owned() };
        StatementError { fix: Some(Box::new(fix)), ..self }
    }

    pub fn map_spans(mut self, map: impl Fn(Span) -> Span) -> StatementError {
        self.span = map(self.span);
        self.fix.iter_mut().for_each(|fix| fix.span = map(fix.span));
        self
    }

    /// Attaches a fix that replaces the error's span with `replacement`.
    pub fn with_replacement(self, replacement: &str) -> StatementError {
        let span = self.span;
        self.with_fix(format!("Change to `{replacement}`"), span, replacement)
    }
}

/// Declares error code constants, and the list `ALL` for the generated reference.
#[macro_export]
macro_rules! codes {
    ($($constant:ident = $name:literal, $summary:literal;)*) => {
        $(#[doc = $summary]
        pub const $constant: &$crate::ErrorCode = &$crate::ErrorCode { name: $name, summary: $summary };)*

        pub const ALL: &[&$crate::ErrorCode] = &[$($constant,)*];
    };
}

pub mod codes {
    codes! {
        SYNTAX = "syntax-error", "The text is neither a rule nor a directive.";
        MISSING_DOT = "missing-dot", "Every statement ends in a dot, also the last rule of a context.";
        UNCLOSED_BRACKET = "unclosed-bracket", "A bracket is opened and not closed.";
        UNCLOSED_STRING = "unclosed-string", "A string has no closing quote.";
        UNCLOSED_BLOCK = "unclosed-block", "A `%*` comment has no `*%`, or a script has no `#end.`";
        HASH_COMMENT = "hash-comment", "Comments start with `%`. A `#` starts a directive.";
        UNKNOWN_DIRECTIVE = "unknown-directive", "Neither clingo nor a task has this directive.";
        OTHER_SYSTEM = "other-system", "The file is written for another system, such as DisPLAS, ProbLog or the solver for answer set grammars. It gets no further diagnostics.";
        INVALID_CHARACTER = "invalid-character", "A character, such as a smart quote or a non-breaking space, that only strings and comments may hold.";
        INTEGER_RANGE = "integer-range", "Integers lie between -2147483648 and 2147483647. Only a cost may be higher.";
        TOO_DEEP = "nesting-too-deep", "A term is nested more than 500 levels deep.";
        UNSAFE_VARIABLE = "unsafe-variable", "Nothing in the rule gives this variable its values. It must occur in a positive body atom, or be assigned with `=`.";
    }
}
