use itertools::Itertools;
use las_syntax::{Term, TermRole};
use las_task::find_overlaps;

use super::prelude::*;

pub(super) const LINT: Lint = Lint {
    code: "included-and-excluded",
    severity: Severity::Warning,
    summary: "An example both includes and excludes an atom.",
    explanation: "No answer set extends it, so a `#pos` is never covered and a `#neg` always is. \
        The exclusion may match through `_`, an interval, a pool, arithmetic or a `#const`.",
    example: "#pos({wet}, {«wet»}).",
    check: LintCheck::Both(check_statement, check_constants),
};

const RELATED_MESSAGE: &str = "included here";

fn check_statement(_: &str, statement: &StatementKind, findings: &mut Findings) {
    let StatementKind::Example(example) = statement else { return };
    for (inclusion, exclusion) in find_overlaps(example.inclusions.iter(), &example.exclusions) {
        findings.add_finding(exclusion.span, describe_overlap(inclusion, exclusion)).related =
            Some((inclusion.span, RELATED_MESSAGE));
    }
}

/// Reports the overlaps that appear only once `#const` values are substituted.
fn check_constants(analysis: &Analysis, sink: &mut DiagnosticSink) {
    let constants = analysis.iter_symbols(SymbolKind::Function, SymbolRole::Declared);
    let used = constants.filter(|symbol| analysis.has_role(symbol, RoleSet::IN_EXAMPLE)).collect();
    let items = analysis.iter_occurrences_of_set(used, RoleSet::IN_EXAMPLE).map(|(item, _)| item);
    for item in items.dedup_by(|left, right| left.location() == right.location()) {
        let Some(example) = item.as_example() else { continue };
        let [inclusions, exclusions] = [&example.inclusions, &example.exclusions].map(|set| {
            let mut atoms = set.to_vec();
            atoms
                .iter_mut()
                .for_each(|atom| analysis.scope.substitute_constants(atom, TermRole::Head));
            atoms
        });
        let reported = find_overlaps(example.inclusions.iter(), &example.exclusions);
        for (inclusion, exclusion) in find_overlaps(&inclusions, &exclusions) {
            if !reported.iter().any(|(_, other)| other.span == exclusion.span) {
                sink.report_once(&LINT, (inclusion, exclusion), item, exclusion.span, || {
                    DiagnosticDetails::new(describe_overlap(inclusion, exclusion))
                        .with_related(Some(item.to_location(inclusion.span)), RELATED_MESSAGE)
                });
            }
        }
    }
}

fn describe_overlap(inclusion: &Term, exclusion: &Term) -> String {
    let overlap = match inclusion == exclusion {
        true => format!("`{}` is both included and excluded", format_truncated(exclusion)),
        false => format!(
            "the exclusion `{}` matches the inclusion `{}`",
            format_truncated(exclusion),
            format_truncated(inclusion)
        ),
    };
    overlap + ", which no answer set can meet"
}

#[cfg(test)]
mod tests {
    use super::LINT;
    use crate::fixture::check_lint;

    #[test]
    fn every_form_of_exclusion_is_matched() {
        for sets in [
            "{at(a)}, {«at(_)», at(_,_), -at(_), on(_)}",
            "{at(f(a,1))}, {«at(f(_,1))», at(f(_,2)), at(g(_,_)), at((_,_))}",
            "{-at((a,b))}, {«-at((_,b))», at(_)}",
            "{at(-a), on(2), in(\"s\")}, {«at(-_)», «on(-_)», in(-_), at(a)}",
            "{at(1..3)}, {«at(2)», «at(3..5)», at(4..5), at(3..2)}",
            "{at(a;b)}, {«at(b)», «at(c;a)», at(c;d)}",
            "{at(1+1)}, {«at(2)», «at(4/2)», at(3)}",
            "{at(3..1), on(1/0)}, {at(_), on(_)}",
            "{at(n), on(n)}, {«at(2)», «on(_)», at(3)}",
        ] {
            check_lint(&LINT, &format!("#const n = 2. #pos({sets})."));
        }
    }
}
