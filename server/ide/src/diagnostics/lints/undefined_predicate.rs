use super::prelude::*;
use super::{arity_mismatch, features_in_exclusions};
use crate::spelling::{MAX_COMPARED_NAMES, is_single_typo};

pub(super) const LINT: Lint = Lint {
    code: "undefined-predicate",
    severity: Severity::Warning,
    summary: "A body or an exclusion tests a predicate that nothing can make true.",
    explanation: "No fact, rule, context or head mode defines it, so it is false in every answer \
        set. If that is meant, say so with `#defined`. In a file that is only part of a task, it \
        is reported only when it looks like a misspelling.",
    example: "bird(a). flies(X) :- «brid»(X).\n#modeh(p). #pos({p, flies(a)}, {}).",
    check: LintCheck::Task(check_undefined_predicates),
};

fn check_undefined_predicates(analysis: &Analysis, sink: &mut DiagnosticSink) {
    let roles = RoleSet::from_slice(&[SymbolRole::UsedInBody, SymbolRole::Excluded]);
    let undefined = analysis
        .index
        .iter_symbols(SymbolKind::Predicate, roles, RoleSet::DEFINING)
        .filter(|symbol| {
            is_reportable(analysis, symbol) && !features_in_exclusions::is_feature(analysis, symbol)
        });
    let undefined = analysis.iter_occurrences_of_set(undefined.collect(), roles);
    for (item, Occurrence { symbol, span, .. }) in undefined {
        sink.report_once(&LINT, symbol, item, *span, || {
            let message = format!("nothing defines `{symbol}`, so it is always false");
            DiagnosticDetails::new(message)
                .with_suggestion(item.to_location(*span), suggest_predicate(analysis, symbol))
        });
    }
}

/// Whether a predicate is undefined, and neither another file nor another diagnostic explains it.
pub(super) fn is_reportable(analysis: &Analysis, predicate: &Symbol) -> bool {
    analysis.is_undefined(predicate)
        && arity_mismatch::find_nearest_arity(analysis, predicate).is_none()
        && (analysis.is_complete() || suggest_predicate(analysis, predicate).is_some())
}

pub(super) fn suggest_predicate<'a>(
    analysis: &Analysis<'a>,
    predicate: &Symbol,
) -> Option<&'a str> {
    let defined = analysis.iter_symbols(SymbolKind::Predicate, RoleSet::DEFINING);
    let names = defined.filter(|other| other.arity == predicate.arity).map(|it| it.name.as_str());
    if analysis.is_complete() {
        return find_closest(&predicate.name, names);
    }
    // In a fragment, a predicate defined in another file may resemble a local name, so only single
    // typos match. Every undefined name is compared, not only the reported ones, so large generated
    // files are skipped.
    let is_small = analysis.index.predicate_count() <= 3 * MAX_COMPARED_NAMES;
    is_small.then(|| {
        find_closest(&predicate.name, names.filter(|name| is_single_typo(name, &predicate.name)))
    })?
}

#[cfg(test)]
mod tests {
    use super::LINT;
    use crate::fixture::{check_fix, check_lint};

    #[test]
    fn contexts_modes_and_declarations_define_predicates() {
        check_lint(
            &LINT,
            "#defined d/0. p :- a, h, d, l, «u». #modeh(h). 1 ~ l. #pos({p}, {«x»}, {a.}).",
        );
    }

    #[test]
    fn only_typos_are_reported_in_a_task_fragment() {
        check_lint(&LINT, "bird(a). p(X) :- «brid»(X), elsewhere(X).");
    }

    #[test]
    fn an_unparsable_statement_may_define_the_predicate() {
        check_lint(&LINT, "p :- q.\nq :- r(.\n#modeh(h). #pos({p}, {}).");
    }

    #[test]
    fn an_included_file_may_define_the_predicate() {
        check_lint(
            &LINT,
            "#include \"b.las\". p :- q, «r». #modeh(h). #pos({p}, {}).\n//- b.las\nq.",
        );
    }

    #[test]
    fn the_fix_corrects_the_typo() {
        check_fix(&LINT, "bird(a). p(X) :- brid(X).", "bird(a). p(X) :- bird(X).");
    }
}
