use itertools::Itertools;
use las_syntax::Term;
use rustc_hash::FxHashSet;

use super::prelude::*;
use crate::db::Edit;

pub(super) const LINT: Lint = Lint {
    code: "features-in-exclusions",
    severity: Severity::Warning,
    summary: "An example's features occur in its exclusions instead of in its context.",
    explanation: "The second set lists atoms that must be false. What is true of an example goes in \
        a third part, the context, as facts that end in dots.",
    example: "#modeh(risky). #modeb(heavy). #modeb(slow).\n#pos({risky}, {«heavy, slow»}).",
    check: LintCheck::Task(check_features_in_exclusions),
};

fn check_features_in_exclusions(analysis: &Analysis, sink: &mut DiagnosticSink) {
    let excluded = analysis.iter_symbols(SymbolKind::Predicate, SymbolRole::Excluded);
    let features: FxHashSet<&Symbol> = excluded.filter(|it| is_feature(analysis, it)).collect();
    if features.is_empty() {
        return;
    }
    let is_misplaced =
        |atom: &Term| atom.get_signature().is_some_and(|it| features.contains(&Symbol::from(it)));
    for (item, example) in analysis.iter_examples_with_roles(SymbolRole::Excluded.into()) {
        let misplaced = example.exclusions.iter().filter(|atom| is_misplaced(atom));
        let Some(span) = misplaced.map(|atom| atom.span).reduce(Span::extend_to) else { continue };
        sink.report_once(&LINT, (), item, span, || {
            let details = DiagnosticDetails::new(
                "these atoms are body modes that nothing makes true; as exclusions they say \
                 nothing, and as features they belong in the context",
            );
            match move_to_context(item, is_misplaced) {
                Some(edit) => details.with_fix_edits("Move them to the context", vec![edit]),
                None => details,
            }
        });
    }
}

/// Whether `predicate` has a body mode and occurs in exclusions, but is never defined.
pub(super) fn is_feature(analysis: &Analysis, predicate: &Symbol) -> bool {
    analysis.has_role(predicate, SymbolRole::BodyMode)
        && analysis.has_role(predicate, SymbolRole::Excluded)
        && analysis.is_undefined(predicate)
        && analysis.is_complete()
}

fn move_to_context(item: StatementRef, is_misplaced: impl Fn(&Term) -> bool) -> Option<Edit> {
    let StatementKind::Example(example) = item.parse_statement().kind else { return None };
    let get_text = |atom: &Term| &item.text()[atom.span.range()];
    let (features, remaining): (Vec<_>, Vec<_>) =
        example.exclusions.iter().partition(|it| is_misplaced(it));
    let remaining = remaining.into_iter().map(get_text).join(", ");
    let facts = features.into_iter().map(|atom| format!("{}.", get_text(atom))).join(" ");
    let (span, closing_brace) = match &example.context {
        Some(context) => (Span { end: context.span.start + 1, ..example.exclusions.span }, ""),
        None => (example.exclusions.span, "}"),
    };
    Some(Edit {
        location: item.to_location(span),
        text: format!("{{{remaining}}}, {{ {facts} {closing_brace}"),
    })
}

#[cfg(test)]
mod tests {
    use super::LINT;
    use crate::fixture::check_fix;

    #[test]
    fn the_fix_creates_a_context() {
        check_fix(
            &LINT,
            "#modeh(p). #modeh(q). #modeb(a). #pos({p}, {q, a}).",
            "#modeh(p). #modeh(q). #modeb(a). #pos({p}, {q}, { a. }).",
        );
    }

    #[test]
    fn the_fix_extends_a_context() {
        check_fix(
            &LINT,
            "#modeh(p). #modeb(a). #pos({p}, {a}, {b.}).",
            "#modeh(p). #modeb(a). #pos({p}, {}, { a. b.}).",
        );
    }
}
