//! The facts about examples that `#final_bias` reads, and its costs in the covering problem.

use std::borrow::Cow;

use indexmap::IndexMap;
use itertools::Itertools;
use las_clingo::{Identifier, Symbol};
use las_cover::{Circuit, Constraint, Gate};
use las_task::{Example, Task};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::scoring_circuit::{ScoringCircuit, build_function, to_linear_form};
use super::scoring_program::{CostTuple, ScoringProgram};
use super::weights::MAX_COST;
use crate::Error;

pub const NEGATIVE_FINAL_PENALTY: &str = "a penalty of #final_bias cannot be negative";
const CONDITIONAL_BUDGET: &str =
    "`max_penalty/1` of #final_bias must not depend on the hypothesis or on the examples";

/// `#final_bias` also reads whether the `#predict` is covered, so that becomes the last example,
/// with a penalty of 0.
pub fn append_prediction(task: &Task) -> Cow<'_, Task> {
    let mut task = Cow::Borrowed(task);
    if let Some(prediction) = task.prediction.clone().filter(|_| task.final_bias_reads_coverage()) {
        task.to_mut().examples.push(Example { penalty: Some(0), ..prediction });
    }
    task
}

/// The index of the example that [`append_prediction`] has added.
pub fn find_prediction(task: &Task) -> Option<usize> {
    (task.prediction.is_some() && task.final_bias_reads_coverage()).then(|| task.examples.len() - 1)
}

/// The id of each example as a term. One that has no single value is taken as a string.
pub fn list_example_ids(task: &Task) -> Vec<Symbol> {
    let evaluate = |id: &str| las_ground::evaluate_term(&las_syntax::parse_term(id).ok()?);
    let quote = |id: &str| las_ground::evaluate_term(&las_syntax::Term::string(id));
    let ids = task.list_fastlas_ids().map(|id| evaluate(&id).or_else(|| quote(&id)));
    ids.map(|id| id.expect("a string has a value")).collect()
}

/// The terms of the weak constraint by which FastLAS adds an example's penalty: `eg(Id)`.
pub fn make_example_terms(id: Symbol) -> Symbol {
    Symbol::function(Identifier::new(""), &[build_function("eg", &[id])], false)
}

pub struct FinalBias {
    pub program: ScoringProgram,
    /// Each input atom, with its examples: it is true if any of them is uncovered.
    pub coverage_atoms: IndexMap<Symbol, Vec<usize>, FxBuildHasher>,
    /// The cost tuple of each example's penalty. A weak constraint with the same tuple adds
    /// nothing while that example is uncovered.
    pub example_tuples: FxHashMap<CostTuple, usize>,
}

/// `#final_bias`, grounded for the `intermediate` atoms that rules can have.
pub struct FinalCosts {
    /// Over the circuit of the covering problem.
    pub constraints: Vec<Constraint>,
    /// From `max_penalty/1`: the maximum total cost of the rules.
    pub budget: Option<u64>,
    /// The atoms that contribute each cost tuple.
    pub cost_atoms: Vec<(CostTuple, Vec<Symbol>)>,
}

impl FinalBias {
    /// `task` comes from [`append_prediction`].
    pub fn new(task: &Task) -> Result<FinalBias, Error> {
        let program = ScoringProgram::load_final_bias(task)?;
        let mut coverage_atoms: IndexMap<_, Vec<usize>, _> = IndexMap::default();
        let mut example_tuples = FxHashMap::default();
        let reads_ids = program.reads_predicate("n_cov", 1);
        if reads_ids || program.has_weak_constraints() {
            let ids = list_example_ids(task).into_iter().enumerate();
            for (index, id) in ids.clone().filter(|_| reads_ids) {
                coverage_atoms.entry(build_function("n_cov", &[id])).or_default().push(index);
            }
            for (index, id) in ids.unique_by(|(_, id)| *id) {
                let Some(penalty) = task.examples[index].penalty else { continue };
                let tuple = CostTuple { weight: penalty.into(), terms: make_example_terms(id) };
                example_tuples.insert(tuple, index);
            }
        }
        coverage_atoms.extend(
            find_prediction(task)
                .map(|index| (build_function("prediction_false", &[]), vec![index])),
        );
        Ok(FinalBias { program, coverage_atoms, example_tuples })
    }

    /// The input for a hypothesis with these `intermediate` atoms. `uncovered` is sorted.
    pub fn list_facts(
        &self,
        mut tags: Vec<Symbol>,
        uncovered: &[crate::ExampleIndex],
    ) -> Vec<Symbol> {
        let is_uncovered =
            |index: &usize| uncovered.binary_search(&crate::ExampleIndex::Example(*index)).is_ok();
        let atoms = self.coverage_atoms.iter();
        tags.extend(atoms.filter(|(_, examples)| examples.iter().any(is_uncovered)).map(|it| it.0));
        tags
    }

    /// In `circuit`, `covered` has the gate of each example, and the atoms from `first_tag` on
    /// represent `tags`.
    pub fn compile_costs(
        &self,
        circuit: &mut Circuit,
        covered: &[Gate],
        tags: &[Symbol],
        first_tag: usize,
    ) -> Result<FinalCosts, Error> {
        let error = |message: &str| Error { message: message.into(), origin: self.program.origin };
        let inputs = tags.iter().chain(self.coverage_atoms.keys()).copied().collect_vec();
        let mut scorer = ScoringCircuit::new(&self.program, &inputs)?;
        if scorer.penalties.iter().any(|(_, weight)| *weight < 0) {
            return Err(error(NEGATIVE_FINAL_PENALTY));
        }
        if scorer.budgets.iter().any(|(gate, _)| *gate != Gate::TRUE) {
            return Err(error(CONDITIONAL_BUDGET));
        }
        let budget = scorer.budgets.iter().map(|(_, budget)| *budget).min();
        if budget.is_some_and(i64::is_negative) {
            scorer.is_allowed = Gate::FALSE;
        }
        // After the inputs, the scorer's circuit has one atom for each example that is covered.
        for ((gate, weight), (tuple, _)) in scorer.penalties.iter_mut().zip(&scorer.cost_atoms) {
            *weight = (*weight).min(MAX_COST as i64);
            if let Some(example) = self.example_tuples.get(tuple) {
                let is_covered = scorer.circuit.add_atom((inputs.len() + example) as u32);
                *gate = scorer.circuit.add_and([*gate, is_covered]);
            }
        }
        let mut constraints = list_constraints(&scorer);
        let gates = constraints.iter().map(|constraint| constraint.gate).collect_vec();
        let gates =
            circuit.import_gates(&scorer.circuit, &gates, |circuit, input| match input as usize {
                tag if tag < tags.len() => circuit.add_atom((first_tag + tag) as u32),
                input if input < inputs.len() => {
                    let examples = &self.coverage_atoms[input - tags.len()];
                    !circuit.add_and(examples.iter().map(|&example| covered[example]))
                }
                input => covered[input - inputs.len()],
            });
        constraints.iter_mut().zip(gates).for_each(|(constraint, gate)| constraint.gate = gate);
        let budget = budget.map(|budget| budget.max(0).unsigned_abs());
        Ok(FinalCosts { constraints, budget, cost_atoms: scorer.cost_atoms })
    }
}

/// The penalties and the integrity constraints, as cover constraints on the scorer's circuit.
fn list_constraints(scorer: &ScoringCircuit) -> Vec<Constraint> {
    let (mut constant, mut terms) = to_linear_form(&scorer.circuit, &scorer.penalties);
    constant += terms.iter().map(|(_, weight)| weight.min(&0)).sum::<i64>();
    if constant < 0 {
        (constant, terms) = (0, scorer.penalties.clone());
    }
    let constraint = |(gate, weight): (Gate, i64)| Constraint {
        gate: gate.negate_if(weight > 0),
        penalty: Some(weight.unsigned_abs()),
    };
    let allowed = Constraint { gate: scorer.is_allowed, penalty: None };
    terms.into_iter().chain([(Gate::TRUE, constant)]).map(constraint).chain([allowed]).collect()
}
