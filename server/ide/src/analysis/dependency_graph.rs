//! The predicate dependency graph of the task's rules and of every learnable rule.

use las_syntax::{Mode, ModeKind};
use las_task::Dialect;
use petgraph::algo::kosaraju_scc;
use petgraph::graphmap::DiGraphMap;
use petgraph::visit::{Dfs, Reversed};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::Analysis;
use crate::db::{CounterKey, RoleSet, Symbol, SymbolKind, SymbolRole};

/// Each edge goes from a body predicate to a head, and its weight is true if the dependency is
/// negative.
pub(crate) struct DependencyGraph<'a> {
    edges: DiGraphMap<Vertex<'a>, bool, FxBuildHasher>,
    /// The heads of edges that close a cycle through negation.
    unstratified: Vec<Vertex<'a>>,
    derived: FxHashSet<&'a Symbol>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Vertex<'a> {
    Predicate(&'a Symbol),
    /// Any learned rule's body, between every body mode and every head mode.
    LearnedBody,
    /// Constraints and costs, which filter or rank answer sets.
    Constraint,
}

impl<'a> DependencyGraph<'a> {
    pub fn new(analysis: &Analysis<'a>) -> DependencyGraph<'a> {
        let derived =
            analysis.index.iter_dependencies().filter_map(|it| it.head.as_ref()).collect();
        let mut graph =
            DependencyGraph { edges: DiGraphMap::default(), unstratified: Vec::new(), derived };
        for dependency in analysis.index.iter_dependencies() {
            let head = dependency.head.as_ref().map_or(Vertex::Constraint, Vertex::Predicate);
            graph.add_edge(Vertex::Predicate(&dependency.body), head, dependency.is_negative);
        }
        // FastLAS evaluates bodies without the hypothesis, so its learned rules cannot create a
        // cycle.
        if analysis.dialect() == Dialect::Ilasp {
            graph.add_mode_edges(analysis);
        }
        let components: FxHashMap<Vertex, usize> = kosaraju_scc(&graph.edges)
            .into_iter()
            .enumerate()
            .flat_map(|(component, vertices)| vertices.into_iter().map(move |it| (it, component)))
            .collect();
        graph.unstratified = (graph.edges.all_edges())
            .filter(|(body, head, is_negative)| {
                **is_negative && components[body] == components[head]
            })
            .map(|(_, head, _)| head)
            .collect();
        graph
    }

    fn add_mode_edges(&mut self, analysis: &Analysis<'a>) {
        for (item, mode) in analysis.iter_modes() {
            let Some(predicate) = item.find_first_occurrence(SymbolKind::Predicate) else {
                continue;
            };
            let predicate = Vertex::Predicate(&predicate.symbol);
            match mode.kind {
                ModeKind::Head => self.add_edge(Vertex::LearnedBody, predicate, false),
                ModeKind::ChoiceHead | ModeKind::Weak => {
                    self.add_edge(predicate, Vertex::Constraint, true);
                }
                ModeKind::Body | ModeKind::Condition => {
                    self.add_edge(predicate, Vertex::LearnedBody, !has_option(mode, "positive"));
                }
            }
            if mode.kind == ModeKind::ChoiceHead {
                self.add_edge(Vertex::LearnedBody, Vertex::Constraint, true);
            }
        }
        if !analysis.scope.options.no_constraints {
            self.add_edge(Vertex::LearnedBody, Vertex::Constraint, true);
        }
    }

    fn add_edge(&mut self, body: Vertex<'a>, head: Vertex<'a>, is_negative: bool) {
        let is_negative = is_negative || self.edges.edge_weight(body, head) == Some(&true);
        self.edges.add_edge(body, head, is_negative);
    }

    /// The predicates whose truth can change which examples are covered.
    pub fn find_relevant_predicates(&self, analysis: &Analysis<'a>) -> FxHashSet<&'a Symbol> {
        let in_examples = analysis.iter_symbols(SymbolKind::Predicate, RoleSet::IN_EXAMPLE);
        let computed =
            analysis.iter_symbols(SymbolKind::Predicate, RoleSet::DEFINING).filter(|symbol| {
                // `p` and `-p` exclude each other, like a constraint.
                is_computed_set(symbol)
                    || analysis.has_role(&symbol.to_complement(), RoleSet::DEFINING)
            });
        let starts = in_examples.chain(computed).map(Vertex::Predicate);
        let starts = starts.chain([Vertex::Constraint]).chain(self.unstratified.iter().copied());
        let reversed = Reversed(&self.edges);
        let mut search = Dfs::empty(reversed);
        search.stack.extend(starts);
        collect_predicates(std::iter::from_fn(|| search.next(reversed)))
    }

    /// Returns `heads` and the predicates that transitively depend on them.
    pub fn find_dependents(
        &self,
        heads: impl Iterator<Item = &'a Symbol>,
    ) -> FxHashSet<&'a Symbol> {
        let mut search = Dfs::empty(&self.edges);
        search.stack.extend(heads.map(Vertex::Predicate));
        collect_predicates(std::iter::from_fn(|| search.next(&self.edges)))
    }

    /// Whether some rule with a body has this predicate as its head.
    pub fn is_derived(&self, predicate: &Symbol) -> bool {
        self.derived.contains(predicate)
    }

    /// Whether no hypothesis can give a context more than one answer set.
    pub fn is_deterministic(&self, analysis: &Analysis<'a>) -> bool {
        let learns_choices =
            analysis.iter_modes().any(|(_, mode)| mode.kind == ModeKind::ChoiceHead);
        let disjunction = Symbol::new(SymbolKind::Meta, "allow_disjunction", 0);
        self.unstratified.is_empty()
            && !learns_choices
            && !analysis.scope.options.bias_defines_space
            && !analysis.has_role(&disjunction, SymbolRole::Defined)
            && analysis.get_counter(CounterKey::Choice)
                + analysis.get_counter(CounterKey::DynamicName)
                == 0
    }
}

fn collect_predicates<'a>(vertices: impl Iterator<Item = Vertex<'a>>) -> FxHashSet<&'a Symbol> {
    vertices
        .filter_map(|vertex| match vertex {
            Vertex::Predicate(symbol) => Some(symbol),
            Vertex::LearnedBody | Vertex::Constraint => None,
        })
        .collect()
}

/// Whether this is FastLAS's `inclusion/1` or `exclusion/1`, which add to an example's sets.
pub(crate) fn is_computed_set(predicate: &Symbol) -> bool {
    predicate.arity == 1 && matches!(predicate.name.as_str(), "inclusion" | "exclusion")
}

pub(crate) fn has_option(mode: &Mode, name: &str) -> bool {
    mode.options.iter().any(|option| option.kind == name)
}
