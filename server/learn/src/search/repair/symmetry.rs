//! Symmetry breaking for interchangeable constants, such as the states of an automaton.
//!
//! After a rule's branch is searched, each rule that differs from it only by a swap of constants
//! that the hypothesis does not use is redundant.

use std::collections::{BTreeMap, BTreeSet};

use las_space::canonicalize_rule;
use las_syntax::{
    AggregateFunction, Atom, BodyElement, Head, Name, Relation, Rule, Term, TermKind, TermRole,
};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::framework::problem::LearningProblem;

/// Tabulating the swaps of more constants than this is too slow.
const MAX_CONSTANTS: usize = 24;

#[derive(Default)]
pub(super) struct Symmetry {
    /// For each rule, a bit mask of its interchangeable constants.
    constants: Vec<u32>,
    /// For each pair of constants, its bit mask and the image under the swap of each rule that
    /// contains either.
    swaps: Vec<(u32, FxHashMap<u32, u32>)>,
}

impl Symmetry {
    /// `rules` are indices into the problem's candidates.
    pub fn new(problem: &LearningProblem, rules: &[usize]) -> Symmetry {
        let classes = find_interchangeable_constants(problem);
        let names: Vec<&Name> = classes.iter().flatten().take(MAX_CONSTANTS).collect();
        if names.is_empty() {
            return Symmetry::default();
        }
        let candidates = || rules.iter().map(|rule| &problem.candidates[*rule]);
        let index_by_rule: FxHashMap<_, _> = candidates()
            .zip(0..)
            .map(|(it, index)| ((canonicalize_rule(&it.rule), it.cost), index))
            .collect();
        let get_bit =
            |name: &Name| names.iter().position(|it| *it == name).map_or(0, |index| 1 << index);
        let constants: Vec<u32> =
            candidates().map(|it| collect_constants(&it.rule).iter().map(get_bit).sum()).collect();
        let mut swaps = Vec::new();
        for class in &classes {
            for (first, second) in itertools::Itertools::tuple_combinations(
                class.iter().filter(|name| get_bit(name) != 0),
            ) {
                let pair = get_bit(first) | get_bit(second);
                let affected = candidates()
                    .zip(0..)
                    .filter(|(_, index)| constants[*index as usize] & pair != 0);
                let images = affected.filter_map(|(it, index)| {
                    Some((
                        index,
                        *index_by_rule.get(&(swap_constants(&it.rule, first, second), it.cost))?,
                    ))
                });
                swaps.push((pair, images.collect()));
            }
        }
        Symmetry { constants, swaps }
    }

    /// Returns the images of `rule` under the symmetries that fix `hypothesis`, starting with
    /// `rule` itself.
    pub fn compute_orbit(&self, rule: u32, hypothesis: &[u32]) -> smallvec::SmallVec<[u32; 8]> {
        let mut orbit = smallvec::smallvec![rule];
        if self.swaps.is_empty() {
            return orbit;
        }
        let used = hypothesis.iter().fold(0, |used, rule| used | self.constants[*rule as usize]);
        let mut next = 0;
        while let Some(&member) = orbit.get(next) {
            next += 1;
            let free = self.swaps.iter().filter(|(pair, _)| {
                pair & used == 0 && pair & self.constants[member as usize] != 0
            });
            for image in free.filter_map(|(_, images)| images.get(&member)) {
                if !orbit.contains(image) {
                    orbit.push(*image);
                }
            }
        }
        orbit
    }
}

/// Returns the classes of constants that occur in no example, and whose swaps preserve the
/// background and the hypothesis space.
fn find_interchangeable_constants(problem: &LearningProblem) -> Vec<Vec<Name>> {
    let task = problem.task;
    // Background rules are listed with the candidates, with `None` as their cost.
    let background = task.background.iter().map(|rule| (&rule.value, None));
    let rules: Vec<_> =
        background.chain(problem.candidates.iter().map(|it| (&*it.rule, Some(it.cost)))).collect();
    let contexts = || task.examples.iter().flat_map(|example| example.context.iter());
    if rules.iter().map(|(rule, _)| *rule).chain(contexts()).any(can_order_constants) {
        return Vec::new();
    }
    let mut rules_by_constant: BTreeMap<Name, Vec<usize>> = BTreeMap::new();
    for (rule_index, (rule, _)) in rules.iter().enumerate() {
        collect_constants(rule)
            .into_iter()
            .for_each(|name| rules_by_constant.entry(name).or_default().push(rule_index));
    }
    let atoms = task
        .examples
        .iter()
        .flat_map(|example| example.inclusions.iter().chain(example.exclusions.iter()));
    let mut remove_constant =
        |term: &Term| _ = term.as_constant().and_then(|name| rules_by_constant.remove(name));
    atoms.for_each(|atom| atom.for_each_term(&mut remove_constant));
    contexts().for_each(|rule| rule.for_each_term(&mut remove_constant));
    rules_by_constant.retain(|_, rule_indices| {
        rule_indices.last().is_some_and(|last| *last >= task.background.len())
    });

    let mut classes: Vec<Vec<Name>> = Vec::new();
    for (name, rule_indices) in rules_by_constant.iter().take(8 * MAX_CONSTANTS) {
        let own_rules: FxHashSet<_> = rule_indices
            .iter()
            .map(|index| (canonicalize_rule(rules[*index].0), rules[*index].1))
            .collect();
        let is_swappable = |other: &Name| {
            let images = rules_by_constant[other]
                .iter()
                .map(|index| (swap_constants(rules[*index].0, name, other), rules[*index].1));
            let match_images =
                || images.map(|image| own_rules.get(&image)).collect::<Option<FxHashSet<_>>>();
            rules_by_constant[other].len() == rule_indices.len()
                && match_images().is_some_and(|matched| matched.len() == own_rules.len())
        };
        match classes.iter_mut().find(|class| is_swappable(&class[0])) {
            Some(class) => class.push(name.clone()),
            None => classes.push(vec![name.clone()]),
        }
    }
    classes.retain(|class| class.len() > 1);
    classes
}

/// Returns whether `rule` may depend on the ordering of two constants.
fn can_order_constants(rule: &Rule) -> bool {
    let is_number = |term: &Term| matches!(term.kind, TermKind::Integer(_) | TermKind::Binary(..));
    let is_ordered = |literal: &las_syntax::Literal| {
        let Atom::Comparison(left, guards) = &literal.atom else { return false };
        let left_terms = std::iter::once(&**left).chain(guards.iter().map(|guard| &guard.term));
        left_terms.zip(guards).any(|(left, guard)| {
            !matches!(guard.relation, Relation::Equal | Relation::NotEqual)
                && !is_number(left)
                && !is_number(&guard.term)
        })
    };
    let is_ordered_conditional =
        |it: &las_syntax::Conditional| it.conditions.iter().chain([&it.literal]).any(is_ordered);
    let is_ordered_aggregate = |it: &las_syntax::Aggregate| {
        matches!(it.function, Some(AggregateFunction::Min | AggregateFunction::Max))
            || it
                .elements
                .iter()
                .any(|element| element.conditions.iter().chain(&element.literal).any(is_ordered))
    };
    let is_ordered_head = match &rule.head {
        Head::Disjunction(elements) => elements.iter().any(is_ordered_conditional),
        Head::Aggregate(aggregate) => is_ordered_aggregate(aggregate),
        _ => false,
    };
    is_ordered_head
        || rule.body.iter().any(|element| match element {
            BodyElement::Literal(literal) => is_ordered(literal),
            BodyElement::Conditional(conditional) => is_ordered_conditional(conditional),
            BodyElement::Aggregate(_, aggregate) => is_ordered_aggregate(aggregate),
        })
}

fn collect_constants(rule: &Rule) -> BTreeSet<Name> {
    let mut names = BTreeSet::new();
    rule.for_each_root(&mut |root, role| {
        if !is_proposition(root, role) {
            root.for_each_term(&mut |term| names.extend(term.as_constant().cloned()));
        }
    });
    names
}

/// Whether `root` is an atom without arguments, whose name is a predicate and not a constant.
fn is_proposition(root: &Term, role: TermRole) -> bool {
    role != TermRole::Term && root.get_signature().is_some_and(|signature| signature.arity == 0)
}

/// The canonical form of `rule` with two constants swapped.
fn swap_constants(rule: &Rule, first: &Name, second: &Name) -> Rule {
    let mut rule = rule.clone();
    let mut swap = |term: &mut Term| match term.as_constant() {
        Some(name) if name == first => *term = Term::constant(second.clone()),
        Some(name) if name == second => *term = Term::constant(first.clone()),
        _ => {}
    };
    rule.for_each_root_mut(&mut |root, role| {
        if !is_proposition(root, role) {
            root.for_each_term_mut(&mut swap);
        }
    });
    canonicalize_rule(&rule)
}
