//! Evaluates many contexts by grounding alone, since starting a solver takes longer than grounding
//! a small context.

use itertools::Itertools;
use las_ground::{Grounder, Predicate, SpaceSignature};
use las_syntax::{Signature, parse_rules};

use crate::{AnswerSets, HypothesisSolver, ReasoningMode};

pub struct BatchEvaluator<'a> {
    solver: &'a HypothesisSolver,
    grounder: Grounder,
    shown: [Predicate; 2],
}

impl<'a> BatchEvaluator<'a> {
    /// For contexts of facts, and a unary `predicate`. Returns `None` on an error, which the solver
    /// then reports.
    pub fn new<'c>(
        solver: &'a HypothesisSolver,
        predicate: &str,
        contexts: impl Iterator<Item = &'c str>,
    ) -> Option<BatchEvaluator<'a>> {
        // For facts, the grounder requires only the predicates in advance.
        let facts = contexts.flat_map(|context| parse_rules(context).unwrap_or_default());
        let samples = facts.unique_by(|rule| rule.as_fact()?.get_signature()).collect_vec();
        let grounder = Grounder::new(&solver.clauses, &samples, &SpaceSignature::default()).ok()?;
        let shown = [(predicate, 1), (solver.fired_name.as_str(), 2)].map(|(name, arity)| {
            Predicate::new(&Signature { name: name.into(), arity, negated: false })
        });
        Some(BatchEvaluator { solver, grounder, shown })
    }

    /// Returns the cautious consequences of `context`, restricted to the predicate and the learned
    /// rules. Returns `None` unless grounding alone determines them.
    pub fn compute_consequences(&self, context: &str) -> Option<AnswerSets> {
        let grounded =
            self.grounder.ground_with_learnable(&parse_rules(context).ok()?, &[]).ok()?;
        let atoms = self.shown.iter().flat_map(|predicate| {
            let rows =
                grounded.get_table(*predicate).into_iter().flat_map(|table| table.iter_rows());
            rows.map(move |(arguments, _)| predicate.build_atom(arguments))
        });
        grounded.is_determined().then(|| AnswerSets {
            mode: ReasoningMode::Cautious,
            answer_sets: vec![self.solver.classify_atoms(atoms.collect(), Vec::new())],
            complete: true,
        })
    }
}
