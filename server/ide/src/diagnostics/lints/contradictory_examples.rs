use std::cell::LazyCell;

use rustc_hash::FxHashMap;

use super::prelude::*;

pub(super) const LINT: Lint = Lint {
    code: "contradictory-examples",
    severity: Severity::Warning,
    summary: "No hypothesis can cover both of two examples.",
    explanation: "A `#neg` has the sets and the context of a `#pos`. Or two `#pos` without \
        penalties share a context, one includes what the other excludes, and the program can have \
        only one answer set. With a penalty on either, it is information and not a warning.",
    example: "#pos(a, {p}, {}, { q. }).\n«#neg(b», {p}, {}, { q. }).",
    check: LintCheck::Task(check_contradictory_examples),
};

fn check_contradictory_examples(analysis: &Analysis, sink: &mut DiagnosticSink) {
    let has_one_answer_set = LazyCell::new(|| {
        analysis.is_complete() && analysis.get_dependency_graph().is_deterministic(analysis)
    });
    let first_locations = LazyCell::new(|| index_first_positives(analysis));
    for (item, example) in analysis.iter_negative_examples() {
        let get_positive_key = |is_hard| example.make_example_key(ExampleKind::Positive, is_hard);
        if let Some(is_hard) =
            [true, false].into_iter().find(|&it| analysis.get_counter(get_positive_key(it)) > 0)
        {
            sink.report_once(&LINT, example.make_example_key(example.kind, is_hard && example.is_hard), item, example.heading, || {
                DiagnosticDetails::new("a positive example has the same sets and context, so one of the two is never covered")
                    .with_related(first_locations.get(&get_positive_key(is_hard)).copied(), "the positive example").with_noise(!(is_hard && example.is_hard))
            });
        }
    }
    let hard_examples = analysis.iter_examples_in_category(StatementCategory::Hard);
    for (item, example) in hard_examples.filter(|(_, it)| it.kind == ExampleKind::Positive) {
        let is_included = |atom: &&_| analysis.get_counter(example.make_inclusion_key(atom)) > 0;
        let Some(atom) = example.exclusions.iter().find(is_included) else { continue };
        if *has_one_answer_set && !example.inclusions.contains(atom) {
            sink.report_once(&LINT, example.make_inclusion_key(atom), item, atom.span, || {
                let message = format!(
                    "another example with the same context includes `{}`, and there is only one answer set",
                    format_truncated(atom)
                );
                let other = first_locations.get(&example.make_inclusion_key(atom)).copied();
                DiagnosticDetails::new(message).with_related(other, "the other example")
            });
        }
    }
}

/// Maps each counter key to the first positive example that has it.
fn index_first_positives(analysis: &Analysis) -> FxHashMap<CounterKey, Location> {
    let mut first_locations = FxHashMap::default();
    for (item, example) in
        analysis.iter_examples().filter(|(_, it)| it.kind == ExampleKind::Positive)
    {
        for key in &item.summary().counter_keys {
            first_locations.entry(*key).or_insert_with(|| item.to_location(example.heading));
        }
    }
    first_locations
}

#[cfg(test)]
mod tests {
    use super::LINT;
    use crate::Severity;
    use crate::fixture::{Fixture, check_lint};

    #[test]
    fn opposite_labels_in_one_context_are_reported() {
        check_lint(
            &LINT,
            "#modeh(p). #pos({p}, {}, { a. }). #pos({}, {«p»}, { a. }). #pos({}, {p}, { b. }).",
        );
    }

    #[test]
    fn a_penalty_lowers_the_severity_to_info() {
        let get_severity =
            |text| Fixture::new(text).get_analysis().compute_diagnostics(&[], None)[0].severity;
        assert_eq!(get_severity("#pos({p}, {}). #neg({p}, {})."), Severity::Warning);
        assert_eq!(get_severity("#pos(a@1, {p}, {}). #neg({p}, {})."), Severity::Info);
    }

    #[test]
    fn multiple_answer_sets_can_cover_both_examples() {
        check_lint(&LINT, "#modeha(p). #pos({p}, {}). #pos({}, {p}).");
        check_lint(
            &LINT,
            "#modeh(p). #modeh(q). #modeb(p). #modeb(q). #pos({p}, {}). #pos({}, {p}).",
        );
    }
}
