use super::prelude::*;

pub(super) const LINT: Lint = Lint {
    code: "arity-mismatch",
    severity: Severity::Warning,
    summary: "A predicate has a different number of arguments here than elsewhere.",
    explanation: "`p/1` and `p/2` are unrelated predicates. This is reported when one of them is \
        tested and never defined, or a fact or head mode that is never tested while the other is. A name whose \
        arities are all in use is left alone.",
    example: "edge(1, 2). linked(X) :- «edge»(X).",
    check: LintCheck::Task(check_arity_mismatch),
};

const USE_ROLES: RoleSet = RoleSet::from_slice(&[
    SymbolRole::UsedInBody,
    SymbolRole::BodyMode,
    SymbolRole::Included,
    SymbolRole::IncludedAndDefined,
    SymbolRole::Excluded,
]);

fn check_arity_mismatch(analysis: &Analysis, sink: &mut DiagnosticSink) {
    let overloaded = analysis.index.iter_overloaded_predicates();
    let mismatched =
        overloaded.filter(|symbol| find_intended_predicate(analysis, symbol).is_some());
    let mismatched =
        analysis.iter_occurrences_of_set(mismatched.collect(), USE_ROLES | RoleSet::DEFINING);
    for (item, Occurrence { symbol, span, .. }) in mismatched {
        sink.report_once(&LINT, symbol, item, *span, || {
            let other = find_intended_predicate(analysis, symbol).unwrap_or(symbol);
            let message = match analysis.has_role(symbol, RoleSet::DEFINING) {
                true => format!("nothing uses `{symbol}`, but `{other}` is used"),
                false => format!("nothing defines `{symbol}`, but `{other}` is defined"),
            };
            let definition = analysis.find_first_location(other, RoleSet::DEFINING);
            DiagnosticDetails::new(message)
                .with_related(definition, format!("`{other}` is defined here"))
        });
    }
}

/// Returns the predicate that was probably intended instead of `predicate`.
pub(super) fn find_intended_predicate<'a>(
    analysis: &Analysis<'a>,
    predicate: &Symbol,
) -> Option<&'a Symbol> {
    let other = find_nearest_arity(analysis, predicate)?;
    if analysis.is_undefined(predicate) {
        return Some(other);
    }
    let is_likely_typo = analysis.is_complete()
        && !analysis.is_used(predicate)
        && analysis.has_role(other, USE_ROLES)
        && (analysis.has_role(predicate, RoleSet::LEARNED)
            || !analysis.get_dependency_graph().is_derived(predicate))
        && analysis.count_occurrences(predicate, RoleSet::DEFINING)
            <= analysis.count_occurrences(other, RoleSet::DEFINING);
    is_likely_typo.then_some(other)
}

/// The defined predicate of the same name whose arity is nearest.
pub(super) fn find_nearest_arity<'a>(
    analysis: &Analysis<'a>,
    predicate: &Symbol,
) -> Option<&'a Symbol> {
    (analysis.iter_defined_predicates(&predicate.name))
        .filter(|other| other.arity != predicate.arity && other.negated == predicate.negated)
        .min_by_key(|other| (other.arity.abs_diff(predicate.arity), other.arity))
}

#[cfg(test)]
mod tests {
    use super::LINT;
    use crate::fixture::check_lint;

    #[test]
    fn mismatches_in_modes_are_reported() {
        check_lint(
            &LINT,
            "arc(1, 2). e(1, 2). p :- e(_, _). #modeh(«e»(var(t))). #modeb(«arc»(var(t))). #pos({p}, {}).",
        );
    }

    #[test]
    fn an_unused_fact_with_another_arity_is_reported() {
        check_lint(
            &LINT,
            "e(1, 2). e(2, 3). «e»(3). #modeh(p). #modeb(e(var(t), var(t))). #pos({p}, {}).",
        );
    }

    #[test]
    fn overloading_is_not_reported() {
        check_lint(&LINT, "d(1). d(1, 2). p :- d(X), d(X, _). #modeh(q). #pos({p}, {}).");
        check_lint(&LINT, "d(1). d(X, X) :- d(X). p :- d(_). #modeh(q). #pos({p}, {}).");
    }
}
