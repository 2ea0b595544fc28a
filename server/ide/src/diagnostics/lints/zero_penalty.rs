use super::prelude::*;

pub(super) const LINT: Lint = Lint {
    code: "zero-penalty",
    severity: Severity::Warning,
    summary: "In the FastLAS dialect, `@0` makes an example hard.",
    explanation: "It reads as \"free to leave uncovered\" and means the opposite.",
    example: "%! options: --opl\n#pos(e@«0», {p}, {}).",
    check: LintCheck::Statement(Some(Dialect::FastLas), check_zero_penalty),
};

fn check_zero_penalty(_: &str, statement: &StatementKind, findings: &mut Findings) {
    if let StatementKind::Example(example) = statement
        && let Some(penalty) =
            example.label.penalty.as_ref().filter(|it| it.as_integer() == Some(0))
    {
        let finding = findings.add_finding(
            penalty.span,
            "with `@0` this example must be covered, as with no penalty",
        );
        if let Some(id) = &example.label.id {
            finding.set_fix("Remove `@0`", Span { start: id.span.end, end: penalty.span.end }, "");
        }
    }
}

#[cfg(test)]
mod tests {
    use super::LINT;
    use crate::fixture::check_fix;

    #[test]
    fn the_fix_removes_the_penalty() {
        check_fix(&LINT, "#modeb(not q). #pos(e@0, {p}, {}).", "#modeb(not q). #pos(e, {p}, {}).");
    }
}
