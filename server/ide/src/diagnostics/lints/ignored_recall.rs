use super::prelude::*;

pub(super) const LINT: Lint = Lint {
    code: "ignored-recall",
    severity: Severity::Info,
    summary: "The FastLAS dialect ignores a mode's recall.",
    explanation: "A rule may use the mode any number of times. To limit that, write a constraint in `#bias`.",
    example: "%! options: --opl\n#modeb(«2», wet).",
    check: LintCheck::Statement(Some(Dialect::FastLas), check_ignored_recall),
};

fn check_ignored_recall(_: &str, statement: &StatementKind, findings: &mut Findings) {
    if let StatementKind::Mode(mode) = statement
        && let Some(recall) = &mode.recall
    {
        findings.add_finding(recall.span, "the FastLAS dialect ignores this recall");
    }
}
