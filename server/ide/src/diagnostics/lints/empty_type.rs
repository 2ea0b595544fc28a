use super::prelude::*;
use super::undefined_predicate;

pub(super) const LINT: Lint = Lint {
    code: "empty-type",
    severity: Severity::Warning,
    summary: "In the FastLAS dialect, a type has no values.",
    explanation: "A type `t` is the predicate `t/1`, defined in the background or in contexts. \
        Without it, no rule that uses the mode ever applies.",
    example: "%! options: --opl\n#modeh(warm(var(«room»))).\n#pos({warm(1)}, {}).",
    check: LintCheck::Task(check_empty_types),
};

fn check_empty_types(analysis: &Analysis, sink: &mut DiagnosticSink) {
    if analysis.dialect() != Dialect::FastLas {
        return;
    }
    let to_predicate = |name: &Symbol| Symbol::predicate(name.name.clone(), 1);
    let empty = analysis.find_occurrences(SymbolKind::Type, RoleSet::PLACEHOLDERS, |name| {
        let predicate = to_predicate(name);
        analysis.is_undefined(&predicate)
            && (analysis.is_complete()
                || undefined_predicate::suggest_predicate(analysis, &predicate).is_some())
    });
    for (item, Occurrence { symbol, span, .. }) in empty {
        sink.report_once(&LINT, symbol, item, *span, || {
            DiagnosticDetails::new(format!(
                "nothing defines `{symbol}/1`, so the type `{symbol}` has no values"
            ))
            .with_suggestion(
                item.to_location(*span),
                undefined_predicate::suggest_predicate(analysis, &to_predicate(symbol)),
            )
        });
    }
}

#[cfg(test)]
mod tests {
    use super::LINT;
    use crate::fixture::check_lint;

    #[test]
    fn contexts_and_constants_provide_values() {
        check_lint(
            &LINT,
            "#constant(c, 1). #modeh(p(var(t), const(c))). #modeb(q(num_var(«n»))). #pos({}, {}, { t(1). }).",
        );
    }
}
