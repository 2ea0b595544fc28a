//! The minimality check for components with head cycles.
//!
//! A model is stable exactly when it has no nonempty unfounded set. A second solver searches for
//! one, and its loop nogood, which every stable model satisfies, rejects the model.

use std::collections::{BTreeMap, BTreeSet};

use crate::rule_log::{LoggedRule, RuleLog};
use crate::{CancellationToken, Control, Error, Literal, SolveResult};

pub(crate) struct MinimalityChecker {
    /// The rules with a checked atom in their head.
    rules: RuleLog,
    tester: Control,
    /// For each atom of `rules`, the tester's atom for its truth in the model.
    model_atoms: BTreeMap<Literal, Literal>,
    /// For each checked atom, the tester's atom for its membership in the unfounded set.
    unfounded_atoms: BTreeMap<Literal, Literal>,
}

pub(crate) enum Minimality {
    Minimal,
    /// A clause that the model violates and every stable model satisfies.
    Violated(Vec<Literal>),
    Cancelled,
}

impl MinimalityChecker {
    /// Checks for unfounded sets among the atoms that pass `is_checked`.
    pub fn new(
        all_rules: &RuleLog,
        is_checked: impl Fn(Literal) -> bool,
    ) -> Result<MinimalityChecker, Error> {
        let mut rules = RuleLog::default();
        let mut atoms = BTreeSet::new();
        for rule in all_rules.iter().filter(|rule| rule.head.iter().any(|it| is_checked(*it))) {
            rules.add_rule(rule.is_choice, rule.head, rule.body.iter().copied(), rule.bound);
            atoms.extend(rule.head);
            atoms.extend(rule.body.iter().map(|(literal, _)| literal.abs()));
        }
        let mut tester = Control::new(&[])?;
        let (mut model_atoms, mut unfounded_atoms) = (BTreeMap::new(), BTreeMap::new());
        tester.with_backend(|backend| {
            // The atoms of the model without the unfounded set.
            let mut reduced_atoms = BTreeMap::new();
            for atom in atoms {
                let in_model = backend.add_free_atom();
                model_atoms.insert(atom, in_model);
                reduced_atoms.insert(atom, in_model);
                if is_checked(atom) {
                    let (unfounded, reduced) = (backend.add_atom(), backend.add_atom());
                    backend.add_choice_rule(&[unfounded], &[in_model]);
                    backend.add_rule(&[reduced], &[in_model, -unfounded]);
                    unfounded_atoms.insert(atom, unfounded);
                    reduced_atoms.insert(atom, reduced);
                }
            }
            backend.add_rule(&[], &unfounded_atoms.values().map(|atom| -atom).collect::<Vec<_>>());
            for rule in rules.iter() {
                let body = backend.add_atom();
                rule.add_body(backend, body, |literal| match literal > 0 {
                    true => reduced_atoms[&literal],
                    false => -model_atoms[&-literal],
                });
                if rule.is_choice {
                    let head = rule.head.iter().filter_map(|atom| unfounded_atoms.get(atom));
                    head.for_each(|unfounded| backend.add_rule(&[], &[body, *unfounded]));
                } else {
                    let head = rule.head.iter().map(|atom| -reduced_atoms[atom]);
                    backend.add_rule(&[], &head.chain([body]).collect::<Vec<_>>());
                }
            }
        })?;
        Ok(MinimalityChecker { rules, tester, model_atoms, unfounded_atoms })
    }

    /// The atoms that [`MinimalityChecker::check_model`] reads and returns.
    pub fn atoms(&self) -> impl Iterator<Item = Literal> {
        self.model_atoms.keys().copied()
    }

    pub fn check_model(
        &mut self,
        is_true: impl Fn(Literal) -> bool,
        cancel: &CancellationToken,
    ) -> Result<Minimality, Error> {
        if !self.unfounded_atoms.keys().any(|atom| is_true(*atom)) {
            return Ok(Minimality::Minimal);
        }
        let build_assumption =
            |(atom, copy): (&Literal, &Literal)| if is_true(*atom) { *copy } else { -copy };
        let assumptions: Vec<_> = self.model_atoms.iter().map(build_assumption).collect();
        let found = self.tester.find_first_model(cancel, &assumptions, |model| {
            let members = self.unfounded_atoms.iter().filter(|(_, copy)| model.is_true(**copy));
            members.map(|(atom, _)| *atom).collect::<BTreeSet<_>>()
        })?;
        let unfounded_set = match found {
            Ok(unfounded_set) => unfounded_set,
            Err(SolveResult::Unsatisfiable { .. }) => return Ok(Minimality::Minimal),
            Err(_) => return Ok(Minimality::Cancelled),
        };
        let mut clause: Vec<_> = unfounded_set.first().map(|atom| -atom).into_iter().collect();
        for rule in self.rules.iter() {
            if rule.head.iter().any(|atom| unfounded_set.contains(atom)) {
                add_support_literals(&mut clause, rule, &unfounded_set, &is_true);
            }
        }
        Ok(Minimality::Violated(clause))
    }
}

/// Adds false literals, one of which must be true for `rule` to support `unfounded_set` externally.
fn add_support_literals(
    clause: &mut Vec<Literal>,
    rule: LoggedRule,
    unfounded_set: &BTreeSet<Literal>,
    is_true: impl Fn(Literal) -> bool,
) {
    let body = rule.body.iter().map(|(literal, _)| *literal);
    if rule.bound.is_none() && body.clone().any(|literal| unfounded_set.contains(&literal)) {
        return;
    }
    let mut other_heads = rule.head.iter().filter(|atom| !unfounded_set.contains(atom));
    let false_literals = body.filter(|literal| !is_true(*literal));
    match other_heads.find(|atom| !rule.is_choice && is_true(**atom)) {
        Some(atom) => clause.push(-atom),
        None if rule.bound.is_none() => clause.extend(false_literals.take(1)),
        None => clause.extend(false_literals),
    }
}
