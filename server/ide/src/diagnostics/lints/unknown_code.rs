use super::LINTS;
use super::prelude::*;
use crate::db::Suppression;

pub(super) const LINT: Lint = Lint {
    code: "unknown-code",
    severity: Severity::Warning,
    summary: "An `allow` comment names no diagnostic that can be silenced.",
    explanation: "The code is misspelt, or it is that of an error.",
    example: "%! allow: «singelton-variable»\np.",
    check: LintCheck::Statement(None, check_suppression_codes),
};

fn check_suppression_codes(text: &str, _: &StatementKind, findings: &mut Findings) {
    let iter_codes = || LINTS.iter().map(|lint| lint.code);
    for (code, span) in Suppression::from_comment(text).iter().flat_map(Suppression::iter_codes) {
        if iter_codes().all(|known_code| known_code != code) {
            let finding = findings.add_finding(
                span,
                format!("no warning or hint has the code `{}`", format_truncated(code)),
            );
            if let Some(similar) = find_closest(code, iter_codes()) {
                finding.set_fix(&format!("Change to `{similar}`"), span, similar);
            }
        }
    }
}
