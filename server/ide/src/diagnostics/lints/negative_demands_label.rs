use las_syntax::Term;
use rustc_hash::{FxHashMap, FxHashSet};

use super::prelude::*;
use crate::db::{Edit, ExampleSummary};

pub(super) const LINT: Lint = Lint {
    code: "negative-demands-label",
    severity: Severity::Warning,
    summary: "A negative example requires the atom that it seems to forbid.",
    explanation: "`#neg({}, {a})` says that no answer set lacks `a`, so `a` must hold. To forbid \
        `a`, write `#neg({a}, {})` or `#pos({}, {a})`. The form is also the way to say \
        \"in every answer set\". So it is reported only if a positive example gives the same context \
        another label, or if the program has one answer set, positive examples include the predicate \
        in other cases, and no example forbids it in either of those ways.",
    example: "#modeh(risky). #modeb(heavy).\n#neg(mouse, {}, {«risky»}, { small. }).\n#pos(elk, {risky}, {}, { heavy. }).",
    check: LintCheck::Task(check_negative_requires_label),
};

fn check_negative_requires_label(analysis: &Analysis, sink: &mut DiagnosticSink) {
    let is_label = |atom: &Term| {
        atom.get_signature()
            .is_some_and(|predicate| analysis.has_role(&predicate.into(), RoleSet::LEARNED))
    };
    let mut candidates = analysis
        .iter_negative_examples()
        .filter(|(_, it)| it.inclusions.is_empty())
        .filter(|(_, it)| !it.exclusions.is_empty() && it.exclusions.iter().all(is_label))
        .peekable();
    if candidates.peek().is_none() {
        return;
    }
    let is_deterministic = analysis.get_dependency_graph().is_deterministic(analysis);
    let (mut included, mut forbidden) = (FxHashSet::default(), FxHashSet::default());
    let (mut positive_labels, mut has_negative_label) = (FxHashSet::default(), false);
    for (_, example) in analysis.iter_examples() {
        if example.kind == ExampleKind::Positive {
            included.extend(example.inclusions.iter().filter_map(Term::get_signature));
            forbidden.extend(example.exclusions.iter().filter_map(Term::get_signature));
            positive_labels.extend(example.inclusions.iter().map(|it| (example.context, it)));
        } else if example.kind == ExampleKind::Negative {
            has_negative_label |= example.inclusions.iter().any(is_label);
        }
    }
    // Positive examples have the label in other cases, and no example forbids it in the usual way.
    let is_counterexample = |example: &ExampleSummary, atom: &Term| {
        let is_only_included = |it| included.contains(&it) && !forbidden.contains(&it);
        is_deterministic
            && !has_negative_label
            && atom.get_signature().is_some_and(is_only_included)
            && !positive_labels.contains(&(example.context, atom))
    };
    let labels: FxHashMap<_, _> = (analysis.iter_examples())
        .filter(|(_, it)| it.kind == ExampleKind::Positive && it.has_context)
        .filter_map(|(_, it)| Some((it.context, it.inclusions.iter().find(|atom| is_label(atom))?)))
        .collect();
    for (item, example) in candidates {
        let label = labels.get(&example.context);
        let is_likely_error =
            example.exclusions.iter().all(|atom| is_counterexample(example, atom));
        if !is_likely_error && label.is_none_or(|label| example.exclusions.contains(label)) {
            continue;
        }
        let atom = &example.exclusions[0];
        sink.report_once(&LINT, atom, item, atom.span, || {
            let subject = if example.exclusions.len() == 1 { "it" } else { "one of these atoms" };
            let message = format!(
                "this forbids answer sets without `{}`, so it requires that {subject} holds",
                format_truncated(atom)
            );
            DiagnosticDetails::new(message).with_fix_edits(
                "Forbid it instead",
                build_forbid_edits(item, example.exclusions.len()),
            )
        });
    }
}

/// Swaps the inclusions and exclusions if `atom_count` is 1. Otherwise changes `#neg` to `#pos`,
/// since only a positive example's exclusions forbid each atom individually.
fn build_forbid_edits(item: StatementRef, atom_count: usize) -> Vec<Edit> {
    let make_edit =
        |span, text: &str| Edit { location: item.to_location(span), text: text.to_owned() };
    match item.parse_statement().kind {
        StatementKind::Example(example) if atom_count == 1 => {
            let (inclusions, exclusions) = (example.inclusions.span, example.exclusions.span);
            vec![
                make_edit(inclusions, &item.text()[exclusions.range()]),
                make_edit(exclusions, "{}"),
            ]
        }
        _ => vec![make_edit(Span::new(0.."#neg".len()), "#pos")],
    }
}

#[cfg(test)]
mod tests {
    use super::LINT;
    use crate::fixture::{check_fix, check_lint};

    #[test]
    fn cautious_entailment_is_not_reported() {
        check_lint(&LINT, "{ a }. #modeh(p). #neg({}, {p}).");
        check_lint(&LINT, "1 ~ ready. 1 ~ busy. #neg({}, {ready}).");
        check_lint(&LINT, "#modeh(p). #modeh(q). #neg({}, {p}, {a.}). #pos({q}, {}, {b.}).");
        check_lint(&LINT, "#modeh(p). #neg({}, {p}, {a.}). #pos({p}, {}, {a.}).");
        check_lint(&LINT, "#modeh(p). #neg({}, {p}, {a.}). #pos({p}, {}, {b.}). #pos({}, {p}).");
        check_lint(&LINT, "#modeh(p). #modeh(q). #neg({}, {p}). #neg({q}, {}).");
    }

    #[test]
    fn a_conflicting_positive_example_triggers_the_lint() {
        check_lint(
            &LINT,
            "{ a }. #modeh(p). #modeh(q). #pos({q}, {}, { c. }). #neg({}, {«p»}, { c. }).",
        );
    }

    #[test]
    fn the_fix_swaps_the_sets() {
        check_fix(
            &LINT,
            "#modeh(p). #pos({p}, {}, {a.}). #neg(e, {}, {p}, {}).",
            "#modeh(p). #pos({p}, {}, {a.}). #neg(e, {p}, {}, {}).",
        );
    }
}
