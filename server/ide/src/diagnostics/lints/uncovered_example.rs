use super::prelude::*;
use crate::diagnostics::Diagnostic;

pub(super) const LINT: Lint = Lint {
    code: "uncovered-example",
    severity: Severity::Warning,
    summary: "The last hypothesis that was learned or tested does not cover this example.",
    explanation: "Covering it would cost more than its penalty, which often means that it is \
        mislabelled. The editor shows one for every such example, however many there are.",
    example: "",
    check: LintCheck::External,
};

impl Analysis<'_> {
    /// Returns a diagnostic for each uncovered example or ordering, given its location and its
    /// penalty.
    pub fn make_uncovered_diagnostics(
        &self,
        disabled: &[String],
        uncovered: impl Iterator<Item = (Location, Option<u32>)>,
        is_outdated: bool,
    ) -> Vec<Diagnostic> {
        let sink = DiagnosticSink::new(self, disabled);
        let suffix = if is_outdated { " (outdated: the task has changed since)" } else { "" };
        let diagnostics = uncovered.filter_map(|(statement, penalty)| {
            let item = self.find_item_at(statement.file, statement.span.start)?;
            let message = match penalty {
                Some(penalty) => format!("not covered: penalty {penalty}{suffix}"),
                None => format!("not covered, though it has to be{suffix}"),
            };
            (!sink.is_suppressed(&LINT, item)).then(|| Diagnostic {
                code: LINT.code,
                severity: if is_outdated { Severity::Info } else { LINT.severity },
                location: item.to_location(
                    item.as_example().map_or(item.get_relative_span(), |example| example.heading),
                ),
                message,
                related: Vec::new(),
                fixes: Vec::new(),
            })
        });
        diagnostics.collect()
    }
}
