//! Lowers and checks one statement.
//!
//! The editor and the loader both get their errors from this module, so they cannot disagree.

mod bias;
mod embedded;
mod example;
mod rule;

use std::cell::Cell;
use std::sync::Arc;

use las_syntax::{
    self as syntax, ErrorCode, Name, Rule, Span, Statement, StatementError, TermRole,
};
use las_syntax::{
    BinaryOperator, EmbeddedKind, SettingKind, Signature, StatementKind, Term, TermKind,
};

use crate::flags::FlagSettings;
use crate::*;

/// Returns the errors that depend only on `statement`, including its syntax errors.
pub fn check_statement(statement: &Statement) -> Vec<StatementError> {
    StatementLowerer::for_checking(None).lower_with_errors(statement).1
}

/// Returns the errors of [`check_statement`], and the errors that depend on the dialect or on a
/// `#const`.
pub fn check_statement_in_scope(statement: &Statement, scope: &Scope) -> Vec<StatementError> {
    StatementLowerer::for_checking(Some(scope)).lower_with_errors(statement).1
}

/// Whether checking `statement` accesses its scope.
pub(crate) fn needs_scope(statement: &Statement) -> bool {
    let mut lowerer = StatementLowerer::for_checking(None);
    lowerer.lower_kind(&statement.kind);
    lowerer.is_scope_missing.get()
}

pub(crate) enum LoweredStatement {
    Empty,
    Rule(Rule),
    Rules(Vec<Rule>),
    Show(String),
    Listed(ListedRule),
    Example(Example),
    Prediction(Example),
    /// The example indices are not resolved yet.
    Ordering(Ordering),
    Mode(Box<Mode>),
    Constant(Name, Term),
    Weight(Weight),
    Metarule(u32, Term),
    Predicate(Name, Signature),
    Limit(SettingKind, u32),
    /// A `#max_penalty` over 32 bits: see [`Task::saturated`].
    NoMaxCost,
    Switch(SettingKind),
    Program(EmbeddedKind, String),
}

/// The result is valid only if `scope` is `Some` and there are no errors.
pub(crate) fn lower_statement(
    statement: &Statement,
    scope: Option<&Scope>,
    origin: Origin,
) -> (LoweredStatement, Vec<StatementError>) {
    StatementLowerer { origin, is_check_only: false, ..StatementLowerer::for_checking(scope) }
        .lower_with_errors(statement)
}

struct StatementLowerer<'a> {
    scope: Option<&'a Scope>,
    is_scope_missing: Cell<bool>,
    origin: Origin,
    /// Only the errors are required, so the lowered statement may be incomplete.
    is_check_only: bool,
    /// The statement is a scoring program of the FastLAS dialect.
    allows_large_integers: bool,
    errors: Vec<StatementError>,
}

impl<'a> StatementLowerer<'a> {
    fn for_checking(scope: Option<&'a Scope>) -> Self {
        let (is_scope_missing, origin, allows_large_integers, problems) = Default::default();
        StatementLowerer {
            scope,
            is_scope_missing,
            origin,
            is_check_only: true,
            allows_large_integers,
            errors: problems,
        }
    }

    fn lower_with_errors(
        mut self,
        statement: &Statement,
    ) -> (LoweredStatement, Vec<StatementError>) {
        self.errors.clone_from(&statement.errors);
        let lowered = self.lower_kind(&statement.kind).unwrap_or(LoweredStatement::Empty);
        (lowered, self.errors)
    }

    fn lower_kind(&mut self, kind: &StatementKind) -> Option<LoweredStatement> {
        self.check_dialect(kind);
        match kind {
            StatementKind::Rule(rule) => {
                Some(LoweredStatement::Rule(self.lower_background_rule(rule)))
            }
            StatementKind::Directive(directive) => self.lower_directive(directive),
            StatementKind::Listed(listed) => self.lower_listed_rule(listed),
            StatementKind::Example(example) => self.lower_example(example),
            StatementKind::Ordering(ordering) => self.lower_ordering(ordering),
            StatementKind::Mode(mode) => self.lower_mode(mode),
            StatementKind::Setting(setting) => self.lower_setting(setting),
            StatementKind::Embedded(embedded) => Some(self.lower_embedded(embedded)),
            StatementKind::Options(arguments) => {
                self.check_options(arguments);
                None
            }
            StatementKind::With(_) | StatementKind::Comment | StatementKind::Invalid(_) => None,
        }
    }

    /// Returns the scope and records the access. Use it for every lookup that can affect the
    /// statement's errors.
    fn request_scope(&self) -> Option<&'a Scope> {
        self.is_scope_missing.set(self.scope.is_none());
        self.scope
    }

    fn is_dialect(&self, dialect: Dialect) -> bool {
        self.request_scope().is_some_and(|scope| scope.dialect == dialect)
    }

    /// Reports an error and returns `None`, for use as a caller's return value.
    fn fail_with<T>(
        &mut self,
        code: &'static ErrorCode,
        span: Span,
        message: impl Into<String>,
    ) -> Option<T> {
        self.report_error(code, span, message);
        None
    }

    fn report_error(&mut self, code: &'static ErrorCode, span: Span, message: impl Into<String>) {
        self.errors.push(StatementError::new(code, span, message));
    }

    fn check_dialect(&mut self, kind: &StatementKind) {
        let Some((dialect, feature)) = dialect::find_required_dialect(kind) else { return };
        let span = match kind {
            StatementKind::Listed(listed) => listed.cost.span,
            StatementKind::Mode(mode) => get_keyword_span(mode.kind.keyword()),
            _ => get_keyword_span(feature),
        };
        self.check_feature_dialect(dialect, feature, span);
    }

    fn check_feature_dialect(&mut self, dialect: Dialect, feature: &str, span: Span) {
        let Some(scope) = self.request_scope().filter(|scope| scope.dialect != dialect) else {
            return;
        };
        let message = format!(
            "`{feature}` is {}'s, but this task is in the {} dialect",
            dialect.name(),
            scope.dialect.name()
        );
        self.report_error(codes::WRONG_DIALECT, span, message);
    }

    fn check_options(&mut self, arguments: &[syntax::Node<String>]) {
        for argument in arguments {
            let name = argument.split('=').next().unwrap_or_default();
            if dialect::ILASP_FLAGS.contains(&name) {
                self.check_feature_dialect(Dialect::Ilasp, name, argument.span);
            }
        }
        let texts: Vec<_> = arguments.iter().map(|argument| &argument.kind).collect();
        for error in FlagSettings::default().apply_flags(&texts) {
            let statement_error = StatementError::new(
                codes::BAD_OPTION,
                arguments[error.argument_index].span,
                error.message,
            );
            self.errors.push(match error.suggestion {
                Some(word) => statement_error.with_replacement(&word),
                None => statement_error,
            });
        }
    }

    /// Reports the subterms of `root` that are invalid anywhere in a task.
    fn check_term(&mut self, root: &Term) {
        root.for_each_term(&mut |term| match &term.kind {
            TermKind::Decimal(digits) if self.is_dialect(Dialect::Ilasp) => {
                let message =
                    format!("`{digits}` is not an integer, and clingo has no decimal numbers");
                self.report_error(codes::DECIMAL, term.span, message);
            }
            TermKind::LargeInteger(_) if !self.allows_large_integers => {
                self.errors.push(StatementError::integer_range(term.span));
            }
            TermKind::ScriptCall(name, _) => {
                let message = format!("`@{name}` needs a script, and scripts are never run");
                self.report_error(codes::SCRIPT_CALL, term.span, message);
            }
            TermKind::String(text) if text.contains(['\u{fffd}', '\0']) => {
                let message = "this string holds bytes that are not text; save the file as UTF-8";
                self.report_error(syntax::codes::INVALID_CHARACTER, term.span, message);
            }
            TermKind::Binary(BinaryOperator::Divide | BinaryOperator::Modulo, left, right)
                if self.evaluate_term(right) == Some(-1)
                    && self.evaluate_term(left) == Some(i32::MIN) =>
            {
                self.report_error(
                    codes::OVERFLOW,
                    term.span,
                    "dividing -2147483648 by -1 overflows 32 bits",
                );
            }
            _ => {}
        });
    }

    fn evaluate_term(&self, term: &Term) -> Option<i32> {
        if !has_symbolic_constant(term) {
            return term.evaluate_checked();
        }
        self.request_scope()
            .and_then(|_| self.substitute_constants(term, TermRole::Term).evaluate_checked())
    }

    fn forbid_predicate_variable(&mut self, atom: &Term) {
        atom.for_each_term(&mut |term| {
            if let TermKind::PredicateVariable(name, _) = &term.kind {
                let message = format!(
                    "a predicate starts with a lower-case letter; `{name}` is a predicate variable, \
                     which only a background rule may hold"
                );
                self.report_error(codes::UNSUPPORTED, term.span, message);
            }
        });
    }

    fn has_constants(&self, root: &Term) -> bool {
        self.scope.is_some_and(|scope| scope.constants.occur_in(root))
    }

    fn substitute_constants(&self, root: &Term, role: TermRole) -> Term {
        let mut term = root.clone();
        self.scope.iter().for_each(|scope| scope.constants.substitute_in(&mut term, role));
        term
    }

    /// Evaluates `term`, with arithmetic and `#const`, to an integer of at least `min_value`.
    fn lower_integer_at_least(
        &mut self,
        term: &Term,
        min_value: i32,
        code: &'static ErrorCode,
        message: &str,
    ) -> Option<i32> {
        if has_symbolic_constant(term) {
            self.request_scope()?;
        }
        if saturation::is_large(term) {
            self.errors.push(StatementError::integer_range(term.span));
            return None;
        }
        let value = self.evaluate_term(term).filter(|value| *value >= min_value);
        value.or_else(|| self.fail_with(code, term.span, message))
    }

    fn lower_integer(&mut self, term: &Term) -> Option<i32> {
        self.lower_integer_at_least(term, i32::MIN, codes::BAD_ARGUMENT, "expected an integer")
    }

    fn lower_natural(&mut self, term: &Term) -> Option<u32> {
        let message = "expected an integer that is not negative";
        self.lower_integer_at_least(term, 0, codes::BAD_ARGUMENT, message).map(i32::cast_unsigned)
    }
}

/// Whether `term` contains a symbolic constant, which a `#const` could replace.
fn has_symbolic_constant(term: &Term) -> bool {
    term.has_subterm(&mut |term| term.as_constant().is_some())
}

fn get_keyword_span(keyword: &str) -> Span {
    Span::new(0..keyword.len())
}
