//! The rules that a space stores in memory: listed rules, metarules, heuristics, and those that
//! `#bias` builds.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use itertools::Itertools;
use las_syntax::{BinaryOperator, Head, Literal, Rule, Term, TermKind};
use las_task::{Origin, Task};
use rustc_hash::FxHashMap;

use crate::generate::mode_literals::LiteralRole;
use crate::generate::template::MAX_INSTANCES;
use crate::generate::{RuleItem, SpaceGenerator};
use crate::tags::strip_tags;
use crate::{Candidate, Error, canonicalize_rule};

pub(crate) struct StoredRules {
    /// The listed rules come first, in source order.
    rules: Vec<Candidate>,
    listed_count: usize,
    /// Indices into `rules`, by ascending cost.
    by_cost: Vec<usize>,
    /// The index of the cheapest rule with each canonical form.
    by_form: OnceLock<FxHashMap<Rule, usize>>,
}

impl StoredRules {
    pub fn new(
        task: &Task,
        generator: &SpaceGenerator,
        built: Vec<Candidate>,
    ) -> Result<StoredRules, Error> {
        let listed = task.bias.listed.iter();
        let mut rules: Vec<_> = listed
            .map(|listed| build_candidate(listed.rule.clone(), listed.cost, listed.origin))
            .collect();
        let listed_count = rules.len();
        rules.extend(expand_metarules(task)?);
        if task.options.learn_heuristics {
            rules.extend(generate_heuristics(generator));
        }
        rules.extend(built);
        let by_cost = (0..rules.len()).sorted_by_key(|index| rules[*index].cost).collect();
        Ok(StoredRules { rules, listed_count, by_cost, by_form: OnceLock::new() })
    }

    pub fn as_slice(&self) -> &[Candidate] {
        &self.rules
    }

    pub fn listed_rules(&self) -> &[Candidate] {
        &self.rules[..self.listed_count]
    }

    pub fn iter_costs(&self) -> impl Iterator<Item = u32> {
        self.by_cost.iter().map(|index| self.rules[*index].cost).dedup()
    }

    /// Returns the rules of `cost`, with their indices in [`StoredRules::as_slice`].
    pub fn iter_by_cost(&self, cost: u32) -> impl Iterator<Item = (usize, &Candidate)> {
        let span = Range {
            start: self.by_cost.partition_point(|index| self.rules[*index].cost < cost),
            end: self.by_cost.partition_point(|index| self.rules[*index].cost <= cost),
        };
        self.by_cost[span].iter().map(|index| (*index, &self.rules[*index]))
    }

    /// Returns the cheapest rule that equals `rule` up to renaming and order.
    pub fn find_rule(&self, rule: &Rule) -> Option<&Candidate> {
        let by_form = self.by_form.get_or_init(|| {
            let compute_form = |index: usize| match &self.rules[index].rule {
                rule if index < self.listed_count => canonicalize_rule(rule),
                rule => canonicalize_rule(&strip_tags(rule)),
            };
            self.by_cost.iter().rev().map(|index| (compute_form(*index), *index)).collect()
        });
        if by_form.is_empty() {
            return None;
        }
        let exact = by_form.get(&canonicalize_rule(rule));
        let built = by_form
            .get(&canonicalize_rule(&strip_tags(rule)))
            .filter(|index| **index >= self.listed_count);
        exact.into_iter().chain(built).map(|index| &self.rules[*index]).min_by_key(|it| it.cost)
    }
}

fn build_candidate(rule: impl Into<Arc<Rule>>, cost: u32, origin: Origin) -> Candidate {
    Candidate { rule: rule.into(), cost, origin, exclusive_level: None }
}

/// The facts that select metarules: each `type/arity` of a `#modem` becomes a `#predicate`.
fn expand_metarules(task: &Task) -> Result<Vec<Candidate>, Error> {
    let mut facts = Vec::new();
    for metarule in &task.bias.metarules {
        let (cost, selector) = &metarule.value;
        let TermKind::Function(name, slots) = &selector.kind else {
            return Err(Error::with_origin(
                metarule.origin,
                "`#modem` needs an atom such as `m(t/2, any/1)`",
            ));
        };
        let choices: Vec<_> = slots.iter().map(|slot| list_slot_values(task, slot)).collect();
        let size = choices.iter().fold(1usize, |size, terms| size.saturating_mul(terms.len()));
        if size.saturating_add(facts.len()) > MAX_INSTANCES {
            let message = format!("the metarules expand to more than {MAX_INSTANCES} facts");
            return Err(Error::with_origin(metarule.origin, message));
        }
        facts.extend(choices.into_iter().multi_cartesian_product().map(|arguments| {
            build_candidate(
                Rule::fact(Term::function(name.clone(), arguments)),
                *cost,
                metarule.origin,
            )
        }));
    }
    Ok(facts.into_iter().sorted_by_key(|it| it.cost).unique_by(|it| it.rule.clone()).collect())
}

fn list_slot_values(task: &Task, slot: &Term) -> Vec<Term> {
    let TermKind::Binary(BinaryOperator::Divide, expected, arity) = &slot.kind else {
        return vec![slot.clone()];
    };
    let matching =
        task.bias.predicates.iter().map(|it| &it.value).filter(|(type_name, signature)| {
            expected
                .as_constant()
                .is_some_and(|expected| expected == "any" || expected == type_name)
                && arity.as_integer() == Some(signature.arity as i32)
        });
    matching.map(|(_, signature)| Term::constant(signature.name.clone())).unique().collect()
}

/// `heur__(h) :- h.` for the most general atom of each head mode.
fn generate_heuristics(generator: &SpaceGenerator) -> impl Iterator<Item = Candidate> {
    let schemas = generator.mode_literals.get_schema_range(LiteralRole::Head, LiteralRole::Choice);
    let rules = schemas.filter_map(|index| {
        let schema = &generator.mode_literals.schemas[index as usize];
        let variables = (0..schema.slot_count() as u8).collect();
        let literal = generator.build_literal(&RuleItem {
            schema_index: index,
            parent_index: None,
            variables,
        });
        let atom = literal.as_symbolic()?.clone();
        let head = Head::Atom(Term::function("heur__", [atom.clone()]));
        let rule = Rule::new(head, [Literal::positive(atom)]);
        let origin = generator.modes[schema.sources[0].mode? as usize].origin;
        las_syntax::find_unsafe_variables(&rule)
            .is_empty()
            .then(|| build_candidate(rule, 1, origin))
    });
    rules.unique_by(|it| it.rule.clone())
}
