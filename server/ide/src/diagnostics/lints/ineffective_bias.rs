use super::prelude::*;
use super::wrong_bias_vocabulary;
use crate::builtins::iter_bias_atoms;

pub(super) const LINT: Lint = Lint {
    code: "ineffective-bias",
    severity: Severity::Warning,
    summary: "A `#bias` program tests something that no rule of the space contains.",
    explanation: "`#bias` describes one candidate rule at a time, through atoms such as `head(A)` \
        and `body(L)`, or FastLAS's `in_head(A)` and `in_body(L)`. It sees neither the background \
        nor contexts, and only literals that some mode gives.",
    example: "#modeh(p). #modeb(hot). #modeb(cold).\n#bias(\":- «hot», «cold».\").",
    check: LintCheck::Task(check_ineffective_bias),
};

fn check_ineffective_bias(analysis: &Analysis, sink: &mut DiagnosticSink) {
    let has_modes = analysis.iter_modes().next().is_some();
    if !has_modes || analysis.scope.options.bias_defines_space {
        return;
    }
    let is_bias =
        |item: &StatementRef| item.as_embedded().is_some_and(|it| it.kind != EmbeddedKind::Inject);
    let undefined = analysis.find_occurrences(SymbolKind::Meta, SymbolRole::UsedInBody, |symbol| {
        !analysis.has_role(symbol, SymbolRole::Defined)
            && !iter_bias_atoms(analysis.dialect()).any(|atom| atom.matches_symbol(symbol))
            && wrong_bias_vocabulary::translate_bias_predicate(analysis, symbol).is_none()
    });
    for (item, Occurrence { symbol, span, .. }) in undefined.filter(|(item, _)| is_bias(item)) {
        sink.report_once(&LINT, symbol, item, *span, || {
            describe_undefined_atom(analysis, item.to_location(*span), symbol)
        });
    }

    let space_roles = RoleSet::LEARNED | SymbolRole::BodyMode | SymbolRole::Declared;
    let has_listed = analysis.iter_items(EntryKind::Listed).next().is_some();
    let absent = analysis.find_occurrences(SymbolKind::Predicate, SymbolRole::Reified, |symbol| {
        let is_listed = has_listed && analysis.has_role(symbol, SymbolRole::UsedInBody);
        !analysis.has_role(symbol, space_roles) && !is_listed && !analysis.is_unparsed(symbol)
    });
    for (item, Occurrence { symbol, span, .. }) in absent.filter(|(item, _)| is_bias(item)) {
        sink.report_once(&LINT, symbol, item, *span, || {
            let names = analysis
                .iter_symbols(SymbolKind::Predicate, space_roles)
                .map(|it| it.name.as_str());
            DiagnosticDetails::new(format!("no mode gives `{symbol}`, so no rule contains it"))
                .with_suggestion(item.to_location(*span), find_closest(&symbol.name, names))
        });
    }
}

fn describe_undefined_atom(
    analysis: &Analysis,
    location: Location,
    symbol: &Symbol,
) -> DiagnosticDetails {
    let predicate = symbol.with_kind(SymbolKind::Predicate);
    if !analysis.has_role(&predicate, RoleSet::DEFINING | SymbolRole::BodyMode) {
        let names = iter_bias_atoms(analysis.dialect()).map(|atom| atom.name);
        return DiagnosticDetails::new(format!(
            "nothing in `#bias` defines `{symbol}`, so it is always false"
        ))
        .with_suggestion(location, find_closest(&symbol.name, names));
    }
    let body = match analysis.dialect() {
        Dialect::Ilasp => "body",
        Dialect::FastLas => "in_body",
    };
    DiagnosticDetails::new(format!(
        "`#bias` sees a rule's literals and not the task's atoms, so `{symbol}` is always false \
         here; a literal of the rule is written `{body}({}…)`",
        symbol.name
    ))
}

#[cfg(test)]
mod tests {
    use super::LINT;
    use crate::fixture::check_lint;

    #[test]
    fn literals_without_a_mode_are_reported() {
        check_lint(
            &LINT,
            r#"#modeh(p). #modeb(q(var(t))). #bias(":- body(naf(q(X))), body(«q»(X, X)), head(«r»).")."#,
        );
    }

    #[test]
    fn helpers_and_injections_are_not_reported() {
        check_lint(
            &LINT,
            r#"#modeh(p). #bias("x :- head(p)."). #bias(":- x, constraint."). #inject(":- active(1).")."#,
        );
    }

    #[test]
    fn background_predicates_are_undefined_in_fastlas_bias() {
        check_lint(
            &LINT,
            r#"tag(a). #modeh(p). #modeb(a). #bias("penalty(9, X) :- in_body(X), «tag»(X).")."#,
        );
    }
}
