use super::prelude::*;

pub(super) const LINT: Lint = Lint {
    code: "missing-constants",
    severity: Severity::Warning,
    summary: "A mode has `const(t)`, and no `#constant` has that type.",
    explanation: "The mode gives no literal. In the ILASP dialect only `#constant(t, value).` \
        supplies constants; facts do not.",
    example: "#modeh(colour(const(«hue»))). #modeb(1, p, (positive)).\n#pos({colour(red)}, {}, { p. }).",
    check: LintCheck::Task(check_missing_constants),
};

fn check_missing_constants(analysis: &Analysis, sink: &mut DiagnosticSink) {
    if analysis.dialect() != Dialect::Ilasp {
        return;
    }
    let empty =
        analysis.find_occurrences(SymbolKind::Type, SymbolRole::ConstantPlaceholder, |symbol| {
            !analysis.has_role(symbol, SymbolRole::Defined)
                && !analysis.is_unparsed(symbol)
                && (analysis.is_complete() || suggest_type(analysis, symbol).is_some())
        });
    for (item, Occurrence { symbol, span, .. }) in empty {
        sink.report_once(&LINT, symbol, item, *span, || {
            let facts = analysis.find_first_location(
                &Symbol::predicate(symbol.name.clone(), 1),
                SymbolRole::Defined,
            );
            DiagnosticDetails::new(format!(
                "no `#constant` has the type `{symbol}`, so this mode gives no literal"
            ))
            .with_suggestion(item.to_location(*span), suggest_type(analysis, symbol))
            .with_related(facts, "facts supply constants only in the FastLAS dialect")
        });
    }
}

fn suggest_type<'a>(analysis: &Analysis<'a>, name: &Symbol) -> Option<&'a str> {
    find_closest(
        &name.name,
        analysis.iter_symbols(SymbolKind::Type, SymbolRole::Defined).map(|it| it.name.as_str()),
    )
}

#[cfg(test)]
mod tests {
    use super::LINT;
    use crate::fixture::{check_fix, check_lint};

    #[test]
    fn a_task_fragment_is_not_reported() {
        check_lint(&LINT, "#modeh(p(const(t))).");
    }

    #[test]
    fn the_fix_corrects_the_typo() {
        check_fix(
            &LINT,
            "#constant(colour, red). #modeh(p(const(color))).",
            "#constant(colour, red). #modeh(p(const(colour))).",
        );
    }
}
