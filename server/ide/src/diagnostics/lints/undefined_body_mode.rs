use super::prelude::*;
use super::{features_in_exclusions, undefined_predicate};

pub(super) const LINT: Lint = Lint {
    code: "undefined-body-mode",
    severity: Severity::Warning,
    summary: "A body mode names a predicate that nothing can make true.",
    explanation: "A rule with this literal never applies, and its negation always holds. The mode \
        only makes the space larger.",
    example: "#modeh(p). #modeb(«wet»).\n#pos({p}, {}, { wett. }).",
    check: LintCheck::Task(check_undefined_body_modes),
};

fn check_undefined_body_modes(analysis: &Analysis, sink: &mut DiagnosticSink) {
    let undefined =
        analysis.find_occurrences(SymbolKind::Predicate, SymbolRole::BodyMode, |symbol| {
            undefined_predicate::is_reportable(analysis, symbol)
                && !features_in_exclusions::is_feature(analysis, symbol)
        });
    for (item, Occurrence { symbol, span, .. }) in undefined {
        sink.report_once(&LINT, symbol, item, *span, || {
            DiagnosticDetails::new(format!(
                "no fact, rule, context or head mode makes `{symbol}` true"
            ))
            .with_suggestion(
                item.to_location(*span),
                undefined_predicate::suggest_predicate(analysis, symbol),
            )
        });
    }
}

#[cfg(test)]
mod tests {
    use super::LINT;
    use crate::fixture::{check_fix, check_lint};

    #[test]
    fn every_kind_of_body_mode_is_checked() {
        check_lint(&LINT, "#modeh(p). #modeb(p). #modeo(«a»). #modec(«b»). #pos({p}, {}).");
    }

    #[test]
    fn a_file_with_only_modes_is_a_task_fragment() {
        check_lint(&LINT, "#modeh(p). #modeb(q).");
    }

    #[test]
    fn suggests_the_name_that_contexts_use() {
        check_fix(
            &LINT,
            "#modeh(p). #modeb(body_mass_cat_high). #pos({p}, {}, { body_mass_high. }).",
            "#modeh(p). #modeb(body_mass_high). #pos({p}, {}, { body_mass_high. }).",
        );
    }
}
