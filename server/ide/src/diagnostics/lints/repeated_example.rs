use rustc_hash::FxHashMap;

use super::prelude::*;

pub(super) const LINT: Lint = Lint {
    code: "repeated-example",
    severity: Severity::Info,
    summary: "An example or ordering says exactly what an earlier one says.",
    explanation: "When both must be covered, the second adds nothing. Repeats with a penalty are \
        not reported, because their penalties add up; nor are examples that an ordering names.",
    example: "#pos(a, {p}, {}, { q. r. }).\n«#pos(b», {p}, {}, { r. q. }).",
    check: LintCheck::Task(check_repeated_examples),
};

fn check_repeated_examples(analysis: &Analysis, sink: &mut DiagnosticSink) {
    let mut first_locations = FxHashMap::default();
    for (item, example) in analysis.iter_examples_in_category(StatementCategory::Hard) {
        let key = example.make_example_key(example.kind, true);
        if analysis.get_counter(key) == 1 {
            continue;
        }
        let first = *first_locations.entry(key).or_insert(item.to_location(example.heading));
        let is_referenced = |id| {
            analysis.has_role(&Symbol::from_id(id), RoleSet::ALL.exclude_roles(SymbolRole::Defined))
        };
        if first != item.to_location(example.heading)
            && !example.id.as_ref().is_some_and(is_referenced)
        {
            report_repetition(sink, item, example.heading, first, "example");
        }
    }
    let mut first_locations = FxHashMap::default();
    for (item, ordering) in analysis.iter_orderings().filter(|(_, it)| it.label.penalty.is_none()) {
        let las_syntax::Comparand::Example(right) = &ordering.right else { continue };
        let key = (ordering.kind, &ordering.left, right, ordering.relation);
        let first = *first_locations.entry(key).or_insert(item.location());
        if first != item.location() {
            report_repetition(sink, item, item.get_relative_span(), first, "ordering");
        }
    }
}

fn report_repetition(
    sink: &mut DiagnosticSink,
    item: StatementRef,
    span: Span,
    first: Location,
    noun: &str,
) {
    sink.report_once(&LINT, first, item, span, || {
        DiagnosticDetails::new(format!("this {noun} repeats an earlier one, and adds nothing"))
            .with_related(Some(first), "the earlier one")
            .with_fix_edits(format!("Remove this {noun}"), vec![item.make_removal_edit()])
    });
}

#[cfg(test)]
mod tests {
    use super::LINT;
    use crate::fixture::{check_fix, check_lint};

    #[test]
    fn weighted_and_referenced_examples_are_not_reported() {
        check_lint(
            &LINT,
            "#pos(a@1, {p}, {}). #pos(b@1, {p}, {}). #pos(c, {}, {}). #pos(d, {}, {}).
             #brave_ordering(c, d). «#brave_ordering(c, d).»",
        );
    }

    #[test]
    fn the_fix_removes_the_line() {
        check_fix(&LINT, "#pos({p}, {}).\n#pos({p}, {}).\nq.", "#pos({p}, {}).\nq.");
    }
}
