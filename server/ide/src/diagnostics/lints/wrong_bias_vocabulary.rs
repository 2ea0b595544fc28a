use super::prelude::*;

pub(super) const LINT: Lint = Lint {
    code: "wrong-bias-vocabulary",
    severity: Severity::Warning,
    summary: "A `#bias` program uses the other dialect's words.",
    explanation: "ILASP describes a rule by `head` and `body`, and FastLAS by `in_head` and \
        `in_body`. The other dialect's atoms are never true, and its costs are not read.",
    example: "#modeh(p). #modeb(a).\n#bias(\"penalty(1, X) :- «body»(X).\").",
    check: LintCheck::Task(check_bias_vocabulary),
};

fn check_bias_vocabulary(analysis: &Analysis, sink: &mut DiagnosticSink) {
    let roles = RoleSet::from_slice(&[SymbolRole::UsedInBody, SymbolRole::Defined]);
    let foreign = analysis.find_occurrences(SymbolKind::Meta, roles, |it| {
        translate_bias_predicate(analysis, it).is_some()
    });
    for (item, Occurrence { symbol, span, .. }) in foreign {
        let Some(name) = translate_bias_predicate(analysis, symbol) else { continue };
        sink.report_once(&LINT, symbol, item, *span, || {
            let dialect = analysis.dialect().name();
            DiagnosticDetails::new(format!(
                "`{symbol}` means nothing in the {dialect} dialect, which this task is in"
            ))
            .with_suggestion(item.to_location(*span), Some(name))
        });
    }
}

/// Returns the task dialect's equivalent of `symbol`, if `symbol` is a bias predicate of the other
/// dialect.
pub(super) fn translate_bias_predicate(
    analysis: &Analysis,
    symbol: &Symbol,
) -> Option<&'static str> {
    let (equivalent, is_output) = match (analysis.dialect(), symbol.name.as_str(), symbol.arity) {
        (Dialect::FastLas, "body", 1) => ("in_body", false),
        (Dialect::FastLas, "head", 1) => ("in_head", false),
        (Dialect::FastLas, "cost", 2) => ("penalty", true),
        (Dialect::Ilasp, "in_body", 1) => ("body", false),
        (Dialect::Ilasp, "penalty", 2) => ("cost", true),
        _ => return None,
    };
    // A program that both defines and tests the predicate uses it as an auxiliary predicate.
    let helper_role = if is_output { SymbolRole::UsedInBody } else { SymbolRole::Defined };
    (!analysis.has_role(symbol, helper_role)).then_some(equivalent)
}

#[cfg(test)]
mod tests {
    use super::LINT;
    use crate::fixture::check_lint;

    #[test]
    fn fastlas_predicates_in_an_ilasp_task_are_reported() {
        check_lint(&LINT, r#"#modeha(p). #bias("«penalty»(1, X) :- «in_body»(X).")."#);
    }

    #[test]
    fn a_penalty_may_be_named_body() {
        check_lint(&LINT, r#"#modeh(p). #bias("penalty(1, body(X)) :- in_body(X).")."#);
    }
}
