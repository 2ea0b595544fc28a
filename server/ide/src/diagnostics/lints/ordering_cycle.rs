use las_syntax::{Comparand, OrderingKind, Relation, Term};
use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;
use rustc_hash::{FxHashMap, FxHashSet};

use super::prelude::*;

pub(super) const LINT: Lint = Lint {
    code: "ordering-cycle",
    severity: Severity::Warning,
    summary: "Orderings prefer an example to itself, through a cycle.",
    explanation: "No costs can meet all of them, unless a brave ordering is met by different \
        answer sets of one example. Each cycle is reported once, as information if \
        one of its orderings has a penalty.",
    example: "#pos(a, {}, {}, { x. }). #pos(b, {}, {}, { y. }).\n#brave_ordering(a, b, <).\n«#brave_ordering(b, a, <).»",
    check: LintCheck::Task(check_ordering_cycles),
};

/// An edge of the ordering graph: the cost of `better` is at most that of another example, or less
/// if `is_strict`.
#[derive(Clone, Copy)]
struct Preference<'a> {
    item: StatementRef<'a>,
    better: &'a Term,
    /// The node indices of the better and the worse example.
    edge: (u32, u32),
    is_strict: bool,
    is_hard: bool,
}

fn check_ordering_cycles(analysis: &Analysis, sink: &mut DiagnosticSink) {
    if analysis.index.has_no_ordering_cycle.get() {
        return;
    }
    let mut preferences = collect_preferences(analysis);
    let has_penalties = preferences.iter().any(|it| !it.is_hard);
    let hard: Vec<_> = preferences.iter().filter(|it| it.is_hard).copied().collect();
    let mut reported = report_cycles(&hard, sink, false);
    if has_penalties {
        preferences.retain(|it| !reported.contains(&it.item.location()));
        reported.extend(report_cycles(&preferences, sink, true));
    }
    analysis.index.has_no_ordering_cycle.set(reported.is_empty());
}

/// Reports each strict cycle, and returns the locations of the orderings in the reported cycles.
fn report_cycles(
    preferences: &[Preference],
    sink: &mut DiagnosticSink,
    is_noise: bool,
) -> FxHashSet<Location> {
    let graph = DiGraph::<(), ()>::from_edges(preferences.iter().map(|it| it.edge));
    let mut components = vec![0; graph.node_count()];
    for (component, ids) in kosaraju_scc(&graph).into_iter().enumerate() {
        ids.into_iter().for_each(|id| components[id.index()] = component);
    }
    let find_component = |&Preference { edge: (better, worse), .. }: &Preference| {
        Some(components[better as usize]).filter(|&it| it == components[worse as usize])
    };
    let mut reported = FxHashSet::default();
    for last in preferences.iter().rev().filter(|it| it.is_strict) {
        let Some(cycle) = find_component(last).filter(|&cycle| reported.insert(cycle)) else {
            continue;
        };
        sink.report_lint(&LINT, last.item, last.item.get_relative_span(), || {
            let message = format!(
                "this closes a cycle of orderings that prefers `{}` to itself",
                last.better
            );
            let others = preferences.iter().filter(|it| it.item.location() != last.item.location());
            others
                .filter(|it| find_component(it) == Some(cycle))
                .take(10)
                .fold(DiagnosticDetails::new(message).with_noise(is_noise), |details, it| {
                    details.with_related(Some(it.item.location()), "also in the cycle")
                })
        });
    }
    let in_cycles = preferences
        .iter()
        .filter(|it| find_component(it).is_some_and(|cycle| reported.contains(&cycle)));
    in_cycles.map(|it| it.item.location()).collect()
}

fn collect_preferences<'a>(analysis: &Analysis<'a>) -> Vec<Preference<'a>> {
    let mut preferences = Vec::new();
    let mut node_indices = FxHashMap::default();
    let mut get_node_index = |id: &'a Term| {
        let next_index = node_indices.len() as u32;
        *node_indices.entry(id).or_insert(next_index)
    };
    for (item, ordering) in analysis.iter_orderings() {
        let (left, Comparand::Example(right)) = (&ordering.left, &ordering.right) else { continue };
        // Such an ordering requires two answer sets of one example with different costs.
        if left == right && ordering.kind == OrderingKind::Brave {
            continue;
        }
        let is_hard = ordering.label.penalty.is_none();
        let mut add_preference = |better, worse, is_strict| {
            let edge = (get_node_index(better), get_node_index(worse));
            preferences.push(Preference { item, better, edge, is_strict, is_hard })
        };
        match ordering.relation.unwrap_or(Relation::Less) {
            Relation::Less => add_preference(left, right, true),
            Relation::LessOrEqual => add_preference(left, right, false),
            Relation::Greater => add_preference(right, left, true),
            Relation::GreaterOrEqual => add_preference(right, left, false),
            Relation::Equal => {
                add_preference(left, right, false);
                add_preference(right, left, false);
            }
            Relation::NotEqual => {}
        }
    }
    preferences
}

#[cfg(test)]
mod tests {
    use super::LINT;
    use crate::fixture::check_lint;

    #[test]
    fn a_cycle_through_equality_is_reported() {
        check_lint(
            &LINT,
            "«#cautious_ordering(a, b).» #cautious_ordering(b, c, =). #cautious_ordering(a, c, >=).",
        );
    }

    #[test]
    fn ties_are_not_a_cycle() {
        check_lint(
            &LINT,
            "#brave_ordering(a, b, <=). #brave_ordering(b, a, <=). #brave_ordering(a, a, <).",
        );
    }
}
