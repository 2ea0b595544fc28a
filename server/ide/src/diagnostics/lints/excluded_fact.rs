use las_syntax::Rule;

use super::prelude::*;
use crate::db::Fingerprint;

pub(super) const LINT: Lint = Lint {
    code: "excluded-fact",
    severity: Severity::Warning,
    summary: "An example excludes an atom that is a fact.",
    explanation: "A fact of the background or of the example's context is in every answer set, so \
        a `#pos` is never covered and a `#neg` always is.",
    example: "wet.\n#pos({}, {«wet»}).",
    check: LintCheck::Both(check_context_facts, check_background_facts),
};

fn check_context_facts(_: &str, statement: &StatementKind, findings: &mut Findings) {
    let StatementKind::Example(example) = statement else { return };
    let facts = get_task_rules(statement).iter().filter_map(Rule::as_fact);
    for (fact, exclusion) in las_task::find_overlaps(facts, &example.exclusions) {
        let relation = if fact == exclusion { "is" } else { "matches" };
        let message = format!(
            "`{}` {relation} a fact of this context, so no answer set lacks it",
            format_truncated(exclusion)
        );
        findings.add_finding(exclusion.span, message).related = Some((fact.span, "the fact"));
    }
}

fn check_background_facts(analysis: &Analysis, sink: &mut DiagnosticSink) {
    let mut excluded = analysis.iter_symbols(SymbolKind::Predicate, SymbolRole::Excluded);
    if !excluded.any(|predicate| analysis.has_role(predicate, SymbolRole::Defined)) {
        return;
    }
    for (item, example) in analysis.iter_examples_with_roles(SymbolRole::Excluded.into()) {
        for atom in example.exclusions.iter() {
            if analysis.get_counter(CounterKey::Fact(Fingerprint::from_value(atom))) > 0 {
                sink.report_once(&LINT, atom, item, atom.span, || {
                    DiagnosticDetails::new(format!(
                        "`{}` is a fact of the background, so no answer set lacks it",
                        format_truncated(atom)
                    ))
                });
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::LINT;
    use crate::fixture::check_lint;

    #[test]
    fn only_the_examples_own_context_is_checked() {
        check_lint(&LINT, "#pos({}, {«p(1)», p(2)}, { p(1). }). #pos({}, {p(1)}, { p(2). }).");
        check_lint(&LINT, "#pos({}, {«p(_)», «q(2)», q(4)}, { p(1). q(1..3). }).");
    }
}
