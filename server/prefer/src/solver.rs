//! Finds answer sets of a grounded context with clingo.

use std::ops::ControlFlow;

use itertools::Itertools;
use las_clingo::{Backend, CancellationToken, Control, Literal, Model, SolveResult};
use las_ground::GroundLiteral;

use crate::grounded_context::{AnswerSet, GroundedContext, WeakTupleInstance};
use crate::{Error, Result};

/// The number of conflicts after which a quick search returns its incumbent.
const QUICK_CONFLICTS: u64 = 3000;
/// Each strategy, with its multiple of an exact search's conflict limit. A conflict of the first
/// takes far more time.
const STRATEGIES: [(&str, u64); 2] =
    [("--opt-strategy=usc,stratify", 1), ("--opt-strategy=bb", 16)];

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum SolverEffort {
    Exact,
    /// For questions and training, where latency matters more than optimality. Ties are broken by
    /// `seed`.
    Quick {
        seed: u32,
    },
}

/// A clingo solver loaded with a grounded context.
pub(crate) struct ContextSolver<'a> {
    control: Control,
    atoms: Vec<Literal>,
    cancel: &'a CancellationToken,
}

/// Adds constraints and objectives to the rules of a grounded context.
pub(crate) struct ObjectiveBuilder<'a> {
    grounded: &'a GroundedContext,
    backend: &'a mut Backend,
    atoms: Vec<Literal>,
}

impl GroundedContext {
    /// Finds the optimal answer set under the constraints and objective that `add_objective` adds.
    pub fn find_optimum(
        &self,
        effort: SolverEffort,
        cancel: &CancellationToken,
        add_objective: impl Fn(&mut ObjectiveBuilder),
    ) -> Result<Option<AnswerSet>> {
        let seed = if let SolverEffort::Quick { seed } = effort { seed } else { 0 };
        let seed = format!("--seed={}", seed >> 1);
        let create_solver = |strategy| {
            let arguments = ["--models=0", "--sign-def=rnd", &seed, strategy];
            ContextSolver::new(self, &arguments, cancel, |builder| {
                add_objective(builder);
                // Without a minimize statement, clingo would enumerate every answer set.
                builder.backend.add_minimize_statement(i32::MIN, &[]);
            })
        };
        // Each strategy is very slow on some tasks where the other is fast, so they alternate.
        let mut solvers = [None, None];
        let mut conflict_limit = QUICK_CONFLICTS;
        loop {
            let mut found = None;
            for (solver, (strategy, multiplier)) in solvers.iter_mut().zip(STRATEGIES) {
                let solver = match solver {
                    Some(solver) => solver,
                    None => solver.insert(create_solver(strategy)?),
                };
                let limit = if effort == SolverEffort::Exact {
                    multiplier * conflict_limit
                } else {
                    conflict_limit
                };
                if solver.improve_incumbent(limit.min(u32::MAX.into()), &mut found)? {
                    return Ok(found.map(|(_, answer_set)| answer_set));
                }
            }
            if effort != SolverEffort::Exact && found.is_some() {
                return Ok(found.map(|(_, answer_set)| answer_set));
            }
            conflict_limit *= 4;
        }
    }
}

impl<'a> ContextSolver<'a> {
    pub fn new(
        grounded: &GroundedContext,
        arguments: &[&str],
        cancel: &'a CancellationToken,
        add_objective: impl FnOnce(&mut ObjectiveBuilder),
    ) -> Result<ContextSolver<'a>> {
        let mut control = Control::new(arguments)?;
        let atoms = control.with_backend(|backend| {
            let atoms =
                (0..grounded.context.atom_count()).map(|_| backend.add_atom()).collect_vec();
            grounded.context.program.add_to_backend(backend, &atoms, &[]);
            let mut builder = ObjectiveBuilder { grounded, backend, atoms };
            add_objective(&mut builder);
            builder.atoms
        })?;
        Ok(ContextSolver { control, atoms, cancel })
    }

    /// Returns at most `limit` answer sets that satisfy `literals`.
    pub fn enumerate_answer_sets(
        &mut self,
        literals: &[GroundLiteral],
        limit: usize,
    ) -> Result<Vec<AnswerSet>> {
        let assumptions =
            literals.iter().map(|lit| lit.to_solver_literal(&self.atoms)).collect_vec();
        let mut found = Vec::new();
        self.control.for_each_model(self.cancel, &assumptions, |model| {
            found.push(read_answer_set(model, &self.atoms));
            if found.len() < limit { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        })?;
        if self.cancel.is_cancelled() { Err(Error::Cancelled) } else { Ok(found) }
    }

    /// Stores the minimum-cost answer set in `incumbent`, and returns whether the search completed
    /// within `conflict_limit`.
    fn improve_incumbent(
        &mut self,
        conflict_limit: u64,
        incumbent: &mut Option<(Vec<i64>, AnswerSet)>,
    ) -> Result<bool> {
        self.control.set_option("solve.solve_limit", &conflict_limit.to_string())?;
        let result = self.control.for_each_model(self.cancel, &[], |model| {
            let costs = model.get_costs();
            if incumbent.as_ref().is_none_or(|(min_costs, _)| costs < *min_costs) {
                *incumbent = Some((costs, read_answer_set(model, &self.atoms)));
            }
            ControlFlow::Continue(())
        })?;
        match result {
            _ if self.cancel.is_cancelled() => Err(Error::Cancelled),
            SolveResult::Satisfiable { is_exhausted: exhausted } => Ok(exhausted),
            SolveResult::Unsatisfiable { .. } => Ok(true),
            SolveResult::Unknown => Ok(false),
        }
    }
}

fn read_answer_set(model: &Model, atoms: &[Literal]) -> AnswerSet {
    atoms.iter().map(|atom| model.is_true(*atom)).collect()
}

/// The level of the features, below every given weak constraint.
pub(crate) const FEATURE_LEVEL: i32 = i32::MIN + 1;

impl ObjectiveBuilder<'_> {
    pub fn require_all(&mut self, literals: &[GroundLiteral]) {
        literals.iter().for_each(|lit| self.forbid_conjunction(&[!*lit]));
    }

    /// Adds the constraint that not all of `literals` hold.
    pub fn forbid_conjunction(&mut self, literals: &[GroundLiteral]) {
        self.backend.add_rule(&[], &self.to_solver_literals(literals));
    }

    /// Each literal that holds costs `weight`.
    pub fn add_costs(
        &mut self,
        level: i32,
        weight: i32,
        literals: impl IntoIterator<Item = GroundLiteral>,
    ) {
        let terms = literals.into_iter().map(|lit| (lit.to_solver_literal(&self.atoms), weight));
        self.backend.add_minimize_statement(level, &terms.collect_vec());
    }

    /// Minimizes the fixed costs and then the weighted feature costs, or maximizes them if `factor`
    /// is negative. `weights` are multiplied by `factor` and rounded.
    pub fn minimize_cost(&mut self, weights: &[f64], factor: f64) {
        for tuple in &self.grounded.fixed_tuples {
            let term =
                (self.encode_tuple(tuple), tuple.weight.saturating_mul(factor.signum() as i32));
            self.backend.add_minimize_statement(tuple.level, &[term]);
        }
        let terms = self.grounded.feature_tuples.iter().filter_map(|(feature, tuple)| {
            let weight = (weights[*feature] * factor * f64::from(tuple.weight)).round() as i32;
            (weight != 0).then(|| (self.encode_tuple(tuple), weight))
        });
        let terms = terms.collect_vec();
        self.backend.add_minimize_statement(FEATURE_LEVEL, &terms);
    }

    /// Requires that the value of `feature` times `sign` is at least `bound`.
    pub fn require_value(&mut self, feature: usize, sign: i64, mut bound: i64) {
        let mut terms = Vec::new();
        for (_, tuple) in self.grounded.feature_tuples.iter().filter(|(it, _)| *it == feature) {
            let (literal, weight) = (self.encode_tuple(tuple), sign * i64::from(tuple.weight));
            bound -= weight.min(0);
            terms.push((if weight < 0 { -literal } else { literal }, weight.abs()));
        }
        if bound > 0 {
            let is_reached = self.backend.add_atom();
            self.backend.add_weight_rule_i64(is_reached, bound, &terms);
            self.backend.add_rule(&[], &[-is_reached]);
        }
    }

    /// With `--project`, answer sets with the same active tuples count as one.
    pub fn project_on_tuples(&mut self) {
        let tuples = self
            .grounded
            .fixed_tuples
            .iter()
            .chain(self.grounded.feature_tuples.iter().map(|(_, it)| it));
        let atoms = tuples.map(|tuple| self.encode_tuple(tuple).abs()).collect_vec();
        self.backend.add_projection(&atoms);
    }

    fn encode_tuple(&mut self, tuple: &WeakTupleInstance) -> Literal {
        if let [body] = &tuple.bodies[..]
            && let [lit] = body[..]
        {
            return lit.to_solver_literal(&self.atoms);
        }
        let tuple_atom = self.backend.add_atom();
        tuple
            .bodies
            .iter()
            .for_each(|body| self.backend.add_rule(&[tuple_atom], &self.to_solver_literals(body)));
        tuple_atom
    }

    fn to_solver_literals(&self, literals: &[GroundLiteral]) -> Vec<Literal> {
        literals.iter().map(|lit| lit.to_solver_literal(&self.atoms)).collect()
    }
}
