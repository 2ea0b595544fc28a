//! Computes diagnostics. Errors come from `las-syntax` and `las-task`, and all others from
//! [`lints`].

mod batch;
mod errors;
mod lints;
#[cfg(test)]
mod reference;
mod sink;

use las_syntax::{Span, Statement, StatementKind};
use las_task::Dialect;

pub use self::batch::{CheckResult, check_task};
pub(crate) use self::lints::LINTS;
pub use self::lints::{ExplanationKind, NOT_A_TASK, SpaceSize};
use self::sink::{DiagnosticDetails, DiagnosticSink};
use crate::analysis::Analysis;
use crate::db::{Edit, Finding, Fingerprint, Location, Workspace};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub code: &'static str,
    pub severity: Severity,
    pub location: Location,
    pub message: String,
    pub related: Vec<RelatedInformation>,
    pub fixes: Vec<Fix>,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize,
)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
    Info,
    Hint,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RelatedInformation {
    pub location: Location,
    pub message: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fix {
    pub title: String,
    pub edits: Vec<Edit>,
}

/// The definition of a non-error diagnostic.
pub(crate) struct Lint {
    pub code: &'static str,
    pub severity: Severity,
    pub summary: &'static str,
    pub explanation: &'static str,
    /// A task that triggers the lint, with the reported span between `«` and `»`.
    pub example: &'static str,
    check: LintCheck,
}

type StatementCheck = fn(&str, &StatementKind, &mut Findings);
type TaskCheck = fn(&Analysis, &mut DiagnosticSink);

enum LintCheck {
    /// Depends on one statement, and runs when that statement is parsed. May be restricted to one
    /// dialect.
    Statement(Option<Dialect>, StatementCheck),
    /// Runs after each edit, so it queries the indexes instead of the text.
    Task(TaskCheck),
    Both(StatementCheck, TaskCheck),
    /// Like `Both`, in the FastLAS dialect only.
    FastLas(StatementCheck, TaskCheck),
    /// Requires a response from the worker.
    External,
}

impl Default for Workspace {
    /// Returns an empty workspace that runs the registered lints.
    fn default() -> Workspace {
        Workspace::new(lint_statement)
    }
}

impl Analysis<'_> {
    /// The diagnostics of every file of the task, without those whose codes are `disabled`.
    pub fn compute_diagnostics(
        &self,
        disabled: &[String],
        space: Option<&SpaceSize>,
    ) -> Vec<Diagnostic> {
        let mut sink = DiagnosticSink::new(self, disabled);
        errors::check_cross_statement_errors(self, &mut sink);
        for (item, local_diagnostics) in self.iter_local_diagnostics() {
            local_diagnostics.errors.iter().for_each(|error| sink.report_error(item, error));
            for finding in &local_diagnostics.findings {
                let lint = LINTS[finding.lint_index];
                if lint.check.get_required_dialect().is_none_or(|dialect| dialect == self.dialect())
                {
                    let cause = (&finding.message, finding.rule);
                    sink.report_once(lint, cause, item, finding.span, || {
                        let (span, message) = finding.related.unzip();
                        DiagnosticDetails::new(&finding.message)
                            .with_related(
                                span.map(|span| item.to_location(span)),
                                message.unwrap_or_default(),
                            )
                            .with_relative_fix(item, finding.fix.as_deref())
                    });
                }
            }
        }
        for lint in LINTS {
            if let LintCheck::Task(run_check)
            | LintCheck::Both(_, run_check)
            | LintCheck::FastLas(_, run_check) = lint.check
                && lint.check.get_required_dialect().is_none_or(|dialect| dialect == self.dialect())
            {
                run_check(self, &mut sink);
            }
        }
        if let Some(size) = space {
            lints::check_space_size(self, size, &mut sink);
        }
        sink.into_diagnostics()
    }
}

impl LintCheck {
    fn get_required_dialect(&self) -> Option<Dialect> {
        match self {
            LintCheck::Statement(dialect, _) => *dialect,
            LintCheck::FastLas(..) => Some(Dialect::FastLas),
            _ => None,
        }
    }
}

impl Severity {
    pub fn name(self) -> &'static str {
        match self {
            Severity::Error => "error",
            Severity::Warning => "warning",
            Severity::Info => "info",
            Severity::Hint => "hint",
        }
    }
}

struct Findings {
    lint_index: usize,
    found: Vec<Finding>,
}

fn lint_statement(text: &str, statement: &Statement) -> Vec<Finding> {
    let mut findings = Findings { lint_index: 0, found: Vec::new() };
    for (index, lint) in LINTS.iter().enumerate() {
        if let LintCheck::Statement(_, run_check)
        | LintCheck::Both(run_check, _)
        | LintCheck::FastLas(run_check, _) = lint.check
        {
            findings.lint_index = index;
            run_check(text, &statement.kind, &mut findings);
        }
    }
    findings.found
}

impl Findings {
    fn add_finding(&mut self, span: Span, message: impl Into<String>) -> &mut Finding {
        let finding = Finding {
            lint_index: self.lint_index,
            span,
            message: message.into(),
            rule: None,
            related: None,
            fix: None,
        };
        self.found.push_mut(finding)
    }
}

impl Finding {
    fn set_rule(&mut self, rule: &las_syntax::Rule) -> &mut Finding {
        self.rule = Some(Fingerprint::from_value(rule));
        self
    }

    fn set_fix(&mut self, title: &str, span: Span, replacement: &str) {
        let fix = las_syntax::Fix { title: title.into(), span, replacement: replacement.into() };
        self.fix = Some(Box::new(fix));
    }
}

/// The imports common to most lints.
mod prelude {
    pub(super) use las_syntax::{
        EmbeddedKind, ExampleKind, Mode, ModeKind, SettingKind, Span, StatementKind, format_count,
        format_truncated,
    };
    pub(super) use las_task::Dialect;

    pub(super) use super::{
        DiagnosticDetails, DiagnosticSink, Findings, Lint, LintCheck, Severity,
    };
    pub(super) use crate::analysis::Analysis;
    pub(super) use crate::db::{
        CounterKey, EntryKind, Location, ModePlaceholder, Occurrence, RoleSet, StatementCategory,
        StatementRef, Symbol, SymbolKind, SymbolRole, get_task_rules, is_head,
        iter_variable_placeholders,
    };
    pub(super) use crate::spelling::{find_closest, is_name};
}
