//! Errors that involve several statements. `las-task` creates the messages, and the index locates
//! the statements.

use las_syntax::{Comparand, Term};
use las_task::Polarity;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::prelude::*;

pub(super) fn check_cross_statement_errors(analysis: &Analysis, sink: &mut DiagnosticSink) {
    for (item, error) in analysis.include_errors() {
        sink.report_error(*item, error);
    }
    if analysis.dialect() == Dialect::FastLas {
        let predictions = analysis
            .iter_examples_in_category(StatementCategory::NotPositive)
            .filter(|(_, it)| it.kind == ExampleKind::Predict);
        predictions.skip(1).for_each(|(item, _)| {
            sink.report_error(item, &las_task::make_second_prediction_error())
        });
    }
    // A file with orderings but no examples is a fragment of a task.
    let has_both =
        analysis.iter_orderings().next().is_some() && analysis.iter_examples().next().is_some();
    if has_both && may_have_invalid_reference(analysis) {
        check_orderings(analysis, sink);
    }
}

/// Whether an ordering may reference anything but exactly one positive example. A fast precheck for
/// `check_orderings`.
fn may_have_invalid_reference(analysis: &Analysis) -> bool {
    let mut unknown = analysis.index.iter_symbols(
        SymbolKind::Id,
        SymbolRole::Referenced.into(),
        SymbolRole::Defined.into(),
    );
    let others = analysis.iter_examples_in_category(StatementCategory::NotPositive);
    let labeled = others.map(|(item, _)| item).chain(analysis.iter_items(EntryKind::Ordering));
    let mut ids = labeled.filter_map(|item| item.find_first_occurrence(SymbolKind::Id));
    analysis.index.has_repeats(SymbolKind::Id, SymbolRole::Defined)
        || unknown.any(|id| !analysis.is_unparsed(id))
        || ids.any(|id| {
            id.role == SymbolRole::Defined && analysis.has_role(&id.symbol, SymbolRole::Referenced)
        })
}

fn check_orderings(analysis: &Analysis, sink: &mut DiagnosticSink) {
    let mut examples_by_id: FxHashMap<&Term, SmallVec<[(usize, Polarity); 1]>> =
        FxHashMap::default();
    examples_by_id.reserve(analysis.example_count());
    for (index, (_, example)) in analysis.iter_examples().enumerate() {
        let polarity = match example.kind {
            ExampleKind::Positive => Polarity::Positive,
            ExampleKind::Negative => Polarity::Negative,
            ExampleKind::Best => Polarity::Best,
            ExampleKind::Predict | ExampleKind::Opt => continue,
        };
        if let Some(id) = &example.id {
            examples_by_id.entry(id).or_default().push((index, polarity));
        }
    }
    for (item, ordering) in
        analysis.iter_orderings().filter(|(item, _)| !item.summary().has_errors())
    {
        let right = match &ordering.right {
            Comparand::Example(id) => Some(id),
            Comparand::Costs(_) => None,
        };
        for id in [Some(&ordering.left), right].into_iter().flatten() {
            let examples = examples_by_id.get(id).map_or(&[][..], SmallVec::as_slice);
            let Err(error) = las_task::resolve_ordered_example(id, examples.iter().copied()) else {
                continue;
            };
            let symbol = Symbol::from_id(id);
            if analysis.is_unparsed(&symbol) {
                continue;
            }
            sink.report_error_with(item, &error, |details| match examples {
                [] => {
                    let ids = examples_by_id
                        .keys()
                        .filter_map(|id| id.as_constant())
                        .map(|id| id.as_str());
                    details
                        .with_suggestion(item.to_location(id.span), find_closest(&symbol.name, ids))
                }
                _ => details.with_related(
                    analysis.find_first_location(&symbol, SymbolRole::Defined),
                    "the example",
                ),
            });
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::fixture::check_code;

    #[test]
    fn orderings_must_reference_one_positive_example() {
        let examples = "#pos(a, {}, {}). #neg(n, {p}, {}). #pos(d, {p}, {}). #pos(d, {q}, {}).";
        check_code("unknown-example", &format!("{examples} #brave_ordering(a, «x»)."));
        check_code("unknown-example", "#pos(a, {}, {}). #brave_ordering(a, «x»).");
        check_code("unknown-example", "#pos(a, {}, {}). #brave_ordering(o@1, a, «o», <).");
        check_code(
            "ordered-negative",
            "#pos(a, {}, {}). #neg(n, {}, {}). #brave_ordering(«n», a).",
        );
        check_code("ordered-negative", &format!("{examples} #brave_ordering(«n», a)."));
        check_code("ambiguous-example", &format!("{examples} #brave_ordering(a, «d»)."));
    }

    #[test]
    fn an_unparsable_example_causes_no_follow_up_error() {
        check_code("unknown-example", "#pos(a, {}, {}).\n#pos(b, {, {}).\n#brave_ordering(a, b).");
    }

    #[test]
    fn includes_are_missing_or_circular() {
        check_code(
            "bad-include",
            "#include «\"x.las\"». #include \"b.las\".\n//- b.las\n#include «\"task.las\"».",
        );
    }

    #[test]
    fn decimals_depend_on_the_dialect() {
        check_code("decimal-number", "m(«2.5»). #modeh(p).");
        check_code("decimal-number", "m(2.5). #modeb(not p).");
    }
}
