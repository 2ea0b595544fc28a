use rustc_hash::FxHashMap;

use super::prelude::*;

pub(super) const LINT: Lint = Lint {
    code: "duplicate-id",
    severity: Severity::Warning,
    summary: "Two examples or orderings have the same id.",
    explanation: "Each still counts, but results cannot distinguish them, and FastLAS rejects the task.",
    example: "#pos(e1, {p}, {}).\n#pos(«e1», {q}, {}).",
    check: LintCheck::Task(check_duplicate_ids),
};

fn check_duplicate_ids(analysis: &Analysis, sink: &mut DiagnosticSink) {
    if !analysis.index.has_repeats(SymbolKind::Id, SymbolRole::Defined) {
        return;
    }
    let repeated = analysis.find_occurrences(SymbolKind::Id, SymbolRole::Defined, |id| {
        analysis.count_occurrences(id, SymbolRole::Defined) > 1
    });
    // Orderings are never referenced by id, so an ordering may share its id with an example.
    let mut first_locations = FxHashMap::default();
    for (item, Occurrence { symbol, span, .. }) in repeated {
        let location = item.to_location(*span);
        let (first, use_count) = first_locations
            .entry((symbol, item.kind() == EntryKind::Example))
            .or_insert((location, 0));
        *use_count += 1;
        if *use_count == 1 {
            continue;
        }
        sink.report_once(&LINT, (symbol, item.kind() == EntryKind::Example), item, *span, || {
            let details = DiagnosticDetails::new(format!("the id `{symbol}` is already in use"))
                .with_related(Some(*first), "first used here");
            let new_id = Symbol::new(SymbolKind::Id, format!("{symbol}_{use_count}"), 0);
            if analysis.has_role(&new_id, RoleSet::ALL) || !is_name(&new_id.name) {
                return details;
            }
            details.with_fix(format!("Rename to `{new_id}`"), location, new_id.name.as_str())
        });
    }
}

#[cfg(test)]
mod tests {
    use super::LINT;
    use crate::fixture::{check_fix, check_lint};

    #[test]
    fn compound_ids_are_compared_across_files() {
        check_lint(
            &LINT,
            "%! with: b.las\n#pos(e(1), {p}, {}).\n//- b.las\n#neg(«e(1)», {q}, {}). #pos(e(2), {}, {}).",
        );
    }

    #[test]
    fn the_fix_renames_to_an_unused_id() {
        check_fix(
            &LINT,
            "#pos(e, {p}, {}). #pos(e, {q}, {}).",
            "#pos(e, {p}, {}). #pos(e_2, {q}, {}).",
        );
    }
}
