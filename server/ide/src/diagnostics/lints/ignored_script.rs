use las_syntax::Directive;

use super::prelude::*;

pub(super) const LINT: Lint = Lint {
    code: "ignored-script",
    severity: Severity::Warning,
    summary: "Scripts are never run.",
    explanation: "Learning goes on without the script. To stop early or to list several solutions, \
        use `--timeout`, `--gap` and `--best`.",
    example: "«#ilasp_script»\nprint(1)\n#end.",
    check: LintCheck::Statement(None, check_ignored_script),
};

fn check_ignored_script(_: &str, statement: &StatementKind, findings: &mut Findings) {
    if let StatementKind::Directive(directive) = statement
        && let Directive::Script { language, .. } = &**directive
    {
        let keyword = if language.is_some() { "#script" } else { "#ilasp_script" };
        findings.add_finding(
            Span::new(0..keyword.len()),
            "this script is not run; to stop early or list several solutions, use `--timeout`, `--gap` or `--best`",
        );
    }
}
