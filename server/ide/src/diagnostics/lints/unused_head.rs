use std::cell::LazyCell;

use super::arity_mismatch;
use super::prelude::*;

pub(super) const LINT: Lint = Lint {
    code: "unused-head",
    severity: Severity::Warning,
    summary: "No example can depend on what this head mode learns.",
    explanation: "The predicate is in no example, and no chain of rules leads from it to one, to a \
        constraint or to a weak constraint. A rule with this head costs and changes nothing.",
    example: "#modeh(«flys»).\n#pos({flies}, {}).",
    check: LintCheck::Task(check_unused_heads),
};

fn check_unused_heads(analysis: &Analysis, sink: &mut DiagnosticSink) {
    let is_injected =
        analysis.iter_embedded_programs().any(|(_, program)| program.kind == EmbeddedKind::Inject);
    if !analysis.is_complete() || analysis.has_dynamic_names() || is_injected {
        return;
    }
    let observed =
        LazyCell::new(|| analysis.get_dependency_graph().find_relevant_predicates(analysis));
    let unused = analysis.find_occurrences(SymbolKind::Predicate, SymbolRole::HeadMode, |symbol| {
        let is_computed = analysis.has_computed_sets()
            && analysis.has_role(&symbol.with_kind(SymbolKind::Function), RoleSet::ALL);
        !analysis.has_role(symbol, RoleSet::IN_EXAMPLE)
            && !observed.contains(symbol)
            && !is_computed
            && !analysis.is_unparsed(symbol)
            && arity_mismatch::find_intended_predicate(analysis, symbol).is_none()
    });
    for (item, Occurrence { symbol, span, .. }) in unused {
        sink.report_once(&LINT, symbol, item, *span, || {
            let required_names = analysis.iter_symbols(SymbolKind::Predicate, SymbolRole::Included);
            let required_names =
                required_names.filter(|it| analysis.is_undefined(it)).map(|it| it.name.as_str());
            DiagnosticDetails::new(format!(
                "no example depends on `{symbol}`, so learning it changes nothing"
            ))
            .with_suggestion(item.to_location(*span), find_closest(&symbol.name, required_names))
        });
    }
}

#[cfg(test)]
mod tests {
    use super::LINT;
    use crate::fixture::check_lint;

    #[test]
    fn dependencies_through_rules_constraints_and_body_modes_count_as_uses() {
        check_lint(
            &LINT,
            "p :- a. :- b. x :- not x, c. #modeh(a). #modeh(b). #modeh(c). #modeh(d). #modeb(d). #modeh(«e»). #pos({p}, {}).",
        );
    }

    #[test]
    fn computed_inclusions_count_as_uses() {
        check_lint(
            &LINT,
            "inclusion(p) :- a. #modeh(p). #modeh(«q»). #modeb(not a). #pos({}, {}, {a.}).",
        );
    }
}
