//! An over-approximation of the atoms that candidate rules can derive.

use std::ops::ControlFlow;
use std::sync::Arc;

use indexmap::IndexMap;
use las_clingo::Symbol;
use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::{
    AtomPattern, BodyGoal, CompiledHead, CompiledRule, GroundContext, JoinPlan, Pattern, Predicate,
    Truth, VariableSet,
};

/// A small set of relaxed rules that together derive every atom that any set of candidates can.
#[derive(Debug, Default)]
pub struct DerivableAtoms {
    /// The predicates that learned rules can affect.
    affected: FxHashSet<Predicate>,
    rules: IndexMap<CompiledRule, JoinPlan, FxBuildHasher>,
}

impl DerivableAtoms {
    pub fn new(affected: FxHashSet<Predicate>) -> DerivableAtoms {
        DerivableAtoms { affected, rules: IndexMap::default() }
    }

    pub fn add_rule(&mut self, candidate: &CompiledRule) {
        for head in candidate.head.atoms() {
            let body = self
                .select_binding_goals(head, candidate)
                .unwrap_or_else(|| candidate.body.to_vec());
            let head = Arc::new(CompiledHead::Disjunction(vec![head.clone()]));
            let entry = self.rules.entry(CompiledRule { head, body: body.into() });
            entry.or_insert_with_key(|rule| JoinPlan::new(rule, 0, &GroundContext::default()));
        }
    }

    /// The number of relaxed rules, which increases when an added rule may derive an atom that the
    /// previous ones could not.
    pub fn rule_count(&self) -> usize {
        self.rules.len()
    }

    /// Whether every atom that the rules can derive in `context` is already learnable there.
    pub fn is_closed(&self, context: &GroundContext) -> bool {
        self.derive_new_atoms(context, 1).is_empty()
    }

    /// Returns just enough body atoms to bind the variables of `head`. Returns `None` if the rest
    /// of the body may be what stops a recursion from building infinitely many terms.
    fn select_binding_goals(
        &self,
        head: &AtomPattern,
        candidate: &CompiledRule,
    ) -> Option<Vec<Arc<BodyGoal>>> {
        let builds_terms =
            head.arguments.iter().any(|it| !matches!(it, Pattern::Value(_) | Pattern::Variable(_)));
        let head_variables = head.collect_variables();
        let mut unbound = head_variables;
        let mut binding_goals = Vec::new();
        while unbound != 0 {
            let usable = candidate.body.iter().filter_map(|goal| {
                let BodyGoal::Positive(atom) = &**goal else { return None };
                let is_fixed = !self.affected.contains(&atom.predicate);
                let slots = atom
                    .arguments
                    .iter()
                    .fold(0, |slots, it| slots | find_bindable_variables(it, is_fixed));
                let is_usable = slots & unbound != 0 && (is_fixed || !builds_terms);
                is_usable.then_some(((slots & unbound).count_ones(), is_fixed, atom))
            });
            let (_, is_fixed, atom) =
                usable.rev().max_by_key(|(count, is_fixed, _)| (*count, *is_fixed))?;
            let binding_atom = generalize_atom(atom, head_variables, is_fixed);
            unbound &= !binding_atom.collect_variables();
            binding_goals.push(Arc::new(BodyGoal::Positive(binding_atom)));
        }
        Some(binding_goals)
    }

    /// Applies each rule once, and returns the derived atoms that are not learnable yet, stopping
    /// at `limit`.
    pub(crate) fn derive_new_atoms(&self, context: &GroundContext, limit: usize) -> Vec<Symbol> {
        let mut seen = FxHashSet::default();
        let mut new_atoms = Vec::new();
        for (rule, join_plan) in &self.rules {
            let head = &rule.head.atoms()[0];
            join_plan.for_each_match(
                context,
                None,
                |_| true,
                |it| {
                    let Some(arguments) = head.evaluate_arguments(it.bindings) else {
                        return ControlFlow::Continue(());
                    };
                    let is_new = match context.get_truth(head.predicate, &arguments) {
                        Truth::False => true,
                        Truth::Fact => false,
                        Truth::Open(atom) => !context.is_learnable[atom as usize],
                    };
                    if is_new && seen.insert((head.predicate, arguments.clone())) {
                        new_atoms.push(head.predicate.build_atom(&arguments));
                    }
                    if new_atoms.len() < limit {
                        ControlFlow::Continue(())
                    } else {
                        ControlFlow::Break(())
                    }
                },
            );
        }
        new_atoms
    }
}

/// Returns the variables that matching `pattern` binds.
fn find_bindable_variables(pattern: &Pattern, solves_linear: bool) -> VariableSet {
    match pattern {
        Pattern::Variable(slot) => 1 << slot,
        Pattern::Linear { slot, .. } if solves_linear => 1 << slot,
        Pattern::Function(_, arguments) => {
            arguments.iter().fold(0, |slots, it| slots | find_bindable_variables(it, solves_linear))
        }
        _ => 0,
    }
}

/// Returns `atom` with `_` for each non-constant subterm that binds no variable in `kept`.
pub(crate) fn generalize_atom(
    atom: &AtomPattern,
    kept: VariableSet,
    solves_linear: bool,
) -> AtomPattern {
    fn generalize_patterns(
        patterns: &[Pattern],
        kept: VariableSet,
        solves_linear: bool,
    ) -> Box<[Pattern]> {
        let generalize_pattern = |pattern: &Pattern| match pattern {
            Pattern::Value(_) => pattern.clone(),
            _ if find_bindable_variables(pattern, solves_linear) & kept == 0 => Pattern::Any,
            Pattern::Function(name, arguments) => {
                Pattern::Function(*name, generalize_patterns(arguments, kept, solves_linear))
            }
            _ => pattern.clone(),
        };
        patterns.iter().map(generalize_pattern).collect()
    }
    AtomPattern {
        predicate: atom.predicate,
        arguments: generalize_patterns(&atom.arguments, kept, solves_linear),
    }
}
