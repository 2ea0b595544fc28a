//! Diagnostics derived from an explanation. Only the editor shows them, after the worker responds.

use super::prelude::*;
use crate::diagnostics::Diagnostic;

pub(super) const NO_SOLUTION: Lint = Lint {
    code: "no-solution",
    severity: Severity::Warning,
    summary: "No hypothesis covers this example together with the few others that are marked.",
    explanation: "Each quick fix was tried, and gives a solution. See [explanations](explanations.md).",
    example: "",
    check: LintCheck::External,
};

pub(super) const VACUOUS: Lint = Lint {
    code: "vacuous-optimum",
    severity: Severity::Warning,
    summary: "The optimum is empty, or it ignores every context.",
    explanation: "The examples may be too few, or their penalties lower than the cost of a rule.",
    example: "",
    check: LintCheck::External,
};

pub(super) const AMBIGUOUS: Lint = Lint {
    code: "ambiguous-optimum",
    severity: Severity::Info,
    summary: "Another hypothesis is just as good, and behaves differently in this example's context.",
    explanation: "The quick fixes insert the example that decides between the two.",
    example: "",
    check: LintCheck::External,
};

pub(super) const TRIED: Lint = Lint {
    code: "tried-rule",
    severity: Severity::Info,
    summary: "Whether a rule after `%! try:` is in the space, and which examples need it.",
    explanation: "If it is not in the space, this says what keeps it out.",
    example: "",
    check: LintCheck::External,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExplanationKind {
    NoSolution,
    Vacuous,
    Ambiguous,
    Tried,
}

impl Analysis<'_> {
    /// Returns a diagnostic on the statement at `location`, or on its heading if it is an example,
    /// unless the diagnostic is suppressed.
    pub fn make_explanation_diagnostic(
        &self,
        disabled: &[String],
        kind: ExplanationKind,
        location: Location,
        message: String,
    ) -> Option<Diagnostic> {
        let lint = match kind {
            ExplanationKind::NoSolution => &NO_SOLUTION,
            ExplanationKind::Vacuous => &VACUOUS,
            ExplanationKind::Ambiguous => &AMBIGUOUS,
            ExplanationKind::Tried => &TRIED,
        };
        let item = self.find_item_at(location.file, location.span.start)?;
        (!DiagnosticSink::new(self, disabled).is_suppressed(lint, item)).then(|| Diagnostic {
            code: lint.code,
            severity: lint.severity,
            location: item
                .as_example()
                .map_or(location, |example| item.to_location(example.heading)),
            message,
            related: Vec::new(),
            fixes: Vec::new(),
        })
    }
}
