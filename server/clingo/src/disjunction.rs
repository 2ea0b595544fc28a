//! Translates disjunctive rules into normal ones, because clasp gives missing and spurious answer
//! sets for disjunctive programs.
//!
//! The translation is the component-wise shift, which is exact for head-cycle-free rules. Head
//! atoms in one positive loop become a choice instead. That keeps every stable model and admits
//! non-minimal ones, which a [`MinimalityChecker`] rejects during the search.

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::minimality::MinimalityChecker;
use crate::rule_log::{LoggedRule, RuleLog};
use crate::{Backend, Control, Error, Literal};

/// Above this head size, a cardinality rule replaces the quadratic shift.
const MAX_SHIFTED_HEAD_SIZE: usize = 8;

impl Control {
    /// Translates the disjunctions added since the last solve. No later rule can define their
    /// atoms, so their components are complete.
    pub(crate) fn translate_disjunctions(&mut self) -> Result<(), Error> {
        let rules = std::mem::take(&mut self.backend_state.rules);
        if !rules.iter().any(LoggedRule::is_disjunctive) {
            return Ok(());
        }
        let components = find_components(&rules);
        let mut head_cycles = FxHashSet::default();
        self.with_backend(|backend| {
            for rule in rules.iter().filter(|rule| rule.is_disjunctive()) {
                head_cycles.extend(shift_rule(backend, rule, &components));
            }
        })?;
        if !head_cycles.is_empty() {
            let is_checked =
                |atom| components.get(&atom).is_some_and(|it| head_cycles.contains(it));
            self.add_minimality_checker(MinimalityChecker::new(&rules, is_checked)?)?;
        }
        self.backend_state.rules = RuleLog::default();
        Ok(())
    }
}

/// Maps each head atom to its strongly connected component in the positive dependency graph.
fn find_components(rules: &RuleLog) -> FxHashMap<Literal, usize> {
    // Each rule is a node too, which keeps the number of edges linear.
    let mut graph = DiGraph::<Option<Literal>, ()>::new();
    let mut nodes: FxHashMap<Literal, NodeIndex> = FxHashMap::default();
    for &atom in rules.iter().flat_map(|rule| rule.head) {
        nodes.entry(atom).or_insert_with(|| graph.add_node(Some(atom)));
    }
    for rule in rules.iter() {
        let rule_node = graph.add_node(None);
        for atom in rule.head {
            graph.add_edge(nodes[atom], rule_node, ());
        }
        for &node in rule.body.iter().filter_map(|(literal, _)| nodes.get(literal)) {
            graph.add_edge(rule_node, node, ());
        }
    }
    let mut components = FxHashMap::default();
    for (index, members) in kosaraju_scc(&graph).into_iter().enumerate() {
        components.extend(members.into_iter().filter_map(|node| Some((graph[node]?, index))));
    }
    components
}

/// Adds the translation of `rule`, and returns the components in which it has a head cycle.
fn shift_rule(
    backend: &mut Backend,
    rule: LoggedRule,
    components: &FxHashMap<Literal, usize>,
) -> Vec<usize> {
    let body = backend.add_atom();
    rule.add_body(backend, body, |literal| literal);
    let mut head = rule.head.to_vec();
    head.sort_unstable_by_key(|atom| (components[atom], *atom));
    head.dedup();
    let build_shifted_body = |group: &[Literal]| {
        let others = head.iter().filter(|atom| !group.contains(atom));
        others.map(|atom| -atom).chain([body]).collect::<Vec<_>>()
    };
    backend.add_rule(&[], &build_shifted_body(&[]));
    let several_true = (head.len() > MAX_SHIFTED_HEAD_SIZE).then(|| {
        let atom = backend.add_atom();
        backend.add_weight_rule(
            &[atom],
            2,
            &head.iter().map(|atom| (*atom, 1)).collect::<Vec<_>>(),
        );
        atom
    });
    let mut head_cycles = Vec::new();
    for group in head.chunk_by(|left, right| components[left] == components[right]) {
        match (group, several_true) {
            ([_], None) => backend.add_rule(group, &build_shifted_body(group)),
            ([_], Some(several_true)) => backend.add_choice_rule(group, &[body, -several_true]),
            _ => {
                backend.add_choice_rule(group, &build_shifted_body(group));
                head_cycles.push(components[&group[0]]);
            }
        }
    }
    head_cycles
}
