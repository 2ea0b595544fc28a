//! Property tests on random biases: the operations on a space agree with brute force and with each
//! other.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::ControlFlow;

use fastrand::Rng;
use itertools::Itertools;
use las_space::{
    CountEffort, FoundRule, LiteralStep, Membership, RuleVisitor, Space, VisitAction,
    canonicalize_rule,
};
use las_syntax::{BodyElement, Head, Literal, Rule, Sign, TermRole};

use crate::naive::RandomBias;
use crate::{build_space, format_candidate, list_rules, parse_rule, parse_task};

fn generate_biases(count: u64) -> impl Iterator<Item = (String, RandomBias)> {
    (0..count).map(|seed| RandomBias::new(&mut Rng::with_seed(seed))).map(|it| (it.to_text(), it))
}

/// The canonical form, without the constant that ends a generated tuple.
fn canonicalize_without_tag(rule: &Rule) -> Rule {
    let mut rule = rule.clone();
    if let Head::Weak(tuple) = &mut rule.head {
        tuple.terms.retain(|term| !term.is_ground());
    }
    canonicalize_rule(&rule)
}

fn find_rule_cost(space: &Space, rule: &Rule) -> Option<u32> {
    match space.check_membership(rule) {
        Membership::In(candidate) => Some(candidate.cost),
        Membership::Out(violations) => {
            assert!(!violations.is_empty(), "{rule}");
            None
        }
    }
}

#[test]
fn enumeration_and_membership_agree_with_brute_force() {
    let (mut member_count, mut non_member_count) = (0, 0);
    for (text, bias) in generate_biases(600) {
        let (mut expected, mut others) = (BTreeMap::new(), Vec::new());
        let mut rng = Rng::with_seed(0);
        bias.for_each_combination(|text, cost| match cost {
            Some(cost) => drop(
                expected
                    .insert(canonicalize_without_tag(&parse_rule(&text())), (cost as u32, text())),
            ),
            None if others.len() < 200 => others.push(text()),
            None if rng.usize(..100) == 0 => others[rng.usize(..200)] = text(),
            None => {}
        });
        let space = build_space(&text);
        let listed = list_rules(&space);
        assert!(listed.is_sorted_by_key(|candidate| candidate.cost), "{text}");
        let mut missing = expected.clone();
        for candidate in &listed {
            let cost =
                missing.remove(&canonicalize_without_tag(&candidate.rule)).map(|(cost, _)| cost);
            assert_eq!(cost, Some(candidate.cost), "{text}{}", candidate.rule);
        }
        assert_eq!(missing.values().next(), None, "{text}");

        for (cost, written) in expected.values() {
            assert_eq!(
                find_rule_cost(&space, &parse_rule(written)),
                Some(*cost),
                "{text}{written}"
            );
        }
        for other in others.iter().map(|text| parse_rule(text)) {
            let cost = expected.get(&canonicalize_without_tag(&other)).map(|(cost, _)| *cost);
            assert_eq!(find_rule_cost(&space, &other), cost, "{text}{other}");
            non_member_count += usize::from(cost.is_none());
        }
        member_count += listed.len();
    }
    assert!(
        member_count > 10_000 && non_member_count > 10_000,
        "{member_count} and {non_member_count}"
    );
}

#[test]
fn ranges_counts_indices_and_the_summary_agree_with_the_enumeration() {
    for (text, _) in generate_biases(150) {
        let space = build_space(&text);
        let listed = list_rules(&space);
        let mut middle = Vec::new();
        let _ = space.for_each_rule(2..=3, |candidate| {
            middle.push(format_candidate(&candidate));
            ControlFlow::Continue(())
        });
        let expected = listed.iter().filter(|candidate| (2..=3).contains(&candidate.cost));
        assert_eq!(middle, expected.map(format_candidate).collect_vec(), "{text}");

        let count = space.count_rules(CountEffort::Quick);
        assert_eq!((count.rule_count, count.is_exact), (listed.len() as u64, true), "{text}");
        if let Some(last) = listed.last() {
            assert_eq!(space.find_rule_index(last), Some(listed.len() - 1), "{text}");
            assert!(last.cost <= space.compute_max_cost(), "{text}");
        }

        let summary = space.compute_summary();
        for candidate in &listed {
            candidate.rule.for_each_atom(&mut |atom, role| {
                let signatures = match role {
                    _ if matches!(candidate.rule.head, Head::Weak(_)) => &summary.weak_bodies,
                    TermRole::Head => &summary.heads,
                    TermRole::Body(Sign::Positive) => &summary.positive,
                    _ => &summary.negative,
                };
                assert!(
                    signatures.contains(&atom.get_signature().unwrap()),
                    "{text}{}",
                    candidate.rule
                );
            });
        }
    }
}

#[test]
fn the_printed_space_parses_as_a_task_with_unique_tuples() {
    for (text, _) in generate_biases(80) {
        let listed = list_rules(&build_space(&text));
        let printed: String = listed.iter().map(format_candidate).collect();
        let reparsed = parse_task(&printed).bias.listed;
        let rules = reparsed.iter().map(|it| (it.cost, &it.rule));
        assert!(rules.eq(listed.iter().map(|it| (it.cost, &it.rule))), "{text}");
        let tags = listed.iter().filter_map(|candidate| match &candidate.rule.head {
            Head::Weak(tuple) => tuple.terms.last(),
            _ => None,
        });
        assert!(tags.map(|tag| tag.as_constant().unwrap()).all_unique(), "{text}");
    }
}

/// Collects the rules of a traversal, pruning at each literal that contains `p`, and checks each
/// step.
#[derive(Default)]
struct RuleCollector {
    body: Vec<Literal>,
    literals: Vec<Literal>,
    rules: Vec<String>,
}

fn is_pruned(literal: &Literal) -> bool {
    literal.to_string().contains("p(")
}

impl RuleVisitor for RuleCollector {
    fn push_literal(&mut self, step: &LiteralStep<'_>) -> VisitAction {
        if step.id == self.literals.len() {
            self.literals.push(step.literal.clone());
        }
        assert_eq!(&self.literals[step.id], step.literal);
        if is_pruned(step.literal) {
            return VisitAction::Skip;
        }
        self.body.push(step.literal.clone());
        VisitAction::Enter
    }

    fn pop_literal(&mut self) {
        self.body.pop();
    }

    fn visit_rule(&mut self, found: FoundRule<'_>) -> ControlFlow<()> {
        let (cost, is_plain) = (found.cost(), found.is_plain());
        if let Some(candidate) = found.into_candidate() {
            assert_eq!(collect_plain_body(&candidate.rule), self.body.iter().collect());
            assert_eq!(
                (cost, is_plain),
                (candidate.cost, !candidate.rule.to_string().contains(" : "))
            );
            self.rules.push(format_candidate(&candidate));
        }
        ControlFlow::Continue(())
    }
}

fn collect_plain_body(rule: &Rule) -> BTreeSet<&Literal> {
    let literals = rule.body.iter().filter_map(|element| match element {
        BodyElement::Literal(literal) => Some(literal),
        _ => None,
    });
    literals.collect()
}

#[test]
fn a_traversal_visits_exactly_the_rules_that_it_does_not_prune() {
    for (text, _) in generate_biases(150) {
        let space = build_space(&text);
        let (mut walker, mut collector) = (space.create_walker(), RuleCollector::default());
        for root in space.list_roots(4) {
            assert!(walker.walk_root(&root, 2..=4, &mut collector).is_continue());
            assert!(collector.body.is_empty());
        }
        let expected = list_rules(&space).into_iter().filter(|candidate| {
            (2..=4).contains(&candidate.cost)
                && !collect_plain_body(&candidate.rule).into_iter().any(is_pruned)
        });
        collector.rules.sort();
        assert_eq!(
            collector.rules,
            expected.map(|it| format_candidate(&it)).sorted().collect_vec(),
            "{text}"
        );
    }
}
