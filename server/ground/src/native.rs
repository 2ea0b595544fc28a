//! Bottom-up grounding of non-recursive programs without clingo, whose startup takes longer than
//! grounding a small context.

use std::ops::ControlFlow;
use std::sync::OnceLock;

use indexmap::IndexMap;
use las_clingo::Symbol;
use las_syntax::Rule;
use rustc_hash::FxBuildHasher;

use crate::pattern::Arguments;
use crate::{
    BodyGoal, CompiledHead, CompiledRule, GroundContext, GroundLiteral, JoinPlan, Predicate,
    RuleCompiler, Truth, find_sccs,
};

/// Non-recursive normal rules and constraints, grouped by head predicate, in topological order.
pub(crate) struct Strata {
    strata: Vec<(Option<Predicate>, Vec<PlannedRule>)>,
}

struct PlannedRule {
    compiled: CompiledRule,
    join_plan: OnceLock<JoinPlan>,
}

impl Strata {
    /// `None` if some rule needs clingo.
    pub(crate) fn new<'a>(rules: impl Iterator<Item = &'a Rule>) -> Option<Strata> {
        let mut by_head: IndexMap<Option<Predicate>, Vec<PlannedRule>, FxBuildHasher> =
            IndexMap::default();
        for rule in rules {
            let compiled = RuleCompiler::default().compile_rule(rule)?;
            let head = match &*compiled.head {
                CompiledHead::Disjunction(atoms) if atoms.len() <= 1 => {
                    atoms.first().map(|atom| atom.predicate)
                }
                _ => return None,
            };
            by_head
                .entry(head)
                .or_default()
                .push(PlannedRule { compiled, join_plan: OnceLock::new() });
        }
        let find_stratum = |goal: &BodyGoal| match goal {
            BodyGoal::Positive(atom) | BodyGoal::Negative(atom) => {
                by_head.get_index_of(&Some(atom.predicate))
            }
            BodyGoal::Comparison(..) => None,
        };
        let dependencies = by_head.values().map(|rules| {
            rules
                .iter()
                .flat_map(|rule| &rule.compiled.body)
                .filter_map(|goal| Some(find_stratum(goal)? as u32))
                .collect()
        });
        let dependencies: Vec<Vec<u32>> = dependencies.collect();
        let mut strata: Vec<_> = by_head.into_iter().map(Some).collect();
        let ordered = find_sccs(&dependencies).into_iter().map(|component| match component[..] {
            [only] if !dependencies[only as usize].contains(&only) => strata[only as usize].take(),
            _ => None,
        });
        Some(Strata { strata: ordered.collect::<Option<_>>()? })
    }

    /// Adds what the rules derive to `context`, where the atoms in `learnable` may hold as well.
    /// Joins are planned for `shared`, so that the row order does not depend on thread scheduling.
    pub(crate) fn ground_rules(
        &self,
        context: &mut GroundContext,
        shared: &GroundContext,
        learnable: &[Symbol],
    ) {
        let is_derived = |atom: &Symbol| {
            self.strata.iter().any(|(head, _)| *head == Some(Predicate::from_atom(*atom)))
        };
        let (derived, underived): (Vec<Symbol>, Vec<Symbol>) =
            learnable.iter().copied().partition(is_derived);
        underived.into_iter().for_each(|atom| _ = ensure_atom(context, atom));
        for (predicate, rules) in &self.strata {
            let mut instances: Vec<(Arguments, Vec<GroundLiteral>)> = Vec::new();
            for PlannedRule { compiled, join_plan } in rules {
                let join_plan = join_plan.get_or_init(|| JoinPlan::new(compiled, 0, shared));
                join_plan.for_each_match(
                    context,
                    None,
                    |_| true,
                    |found| {
                        let head = compiled.head.atoms().first();
                        let arguments = head.map_or(Some(Arguments::new()), |atom| {
                            atom.evaluate_arguments(found.bindings)
                        });
                        instances.extend(
                            arguments.map(|arguments| (arguments, found.literals.to_vec())),
                        );
                        ControlFlow::Continue(())
                    },
                );
            }
            let Some(predicate) = *predicate else {
                instances.iter().for_each(|(_, body)| context.program.push_rule(&[], false, body));
                continue;
            };
            for (arguments, _) in instances.iter().filter(|(_, body)| body.is_empty()) {
                context.add_fact(predicate, arguments);
            }
            for (arguments, body) in instances.iter().filter(|(_, body)| !body.is_empty()) {
                if let Truth::Open(atom) = ensure_atom(context, predicate.build_atom(arguments)) {
                    context.program.push_rule(&[atom], false, body);
                }
            }
            let stratum_atoms =
                derived.iter().filter(|atom| Predicate::from_atom(**atom) == predicate);
            stratum_atoms.for_each(|atom| _ = ensure_atom(context, *atom));
        }
    }
}

/// Adds `atom` as an open atom unless it is present, and returns its truth value.
fn ensure_atom(context: &mut GroundContext, atom: Symbol) -> Truth {
    match context.get_truth(Predicate::from_atom(atom), atom.arguments()) {
        Truth::False => Truth::Open(context.add_atom(Some(atom))),
        truth => truth,
    }
}
