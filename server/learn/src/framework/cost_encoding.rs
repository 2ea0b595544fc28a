//! Encodes the lexicographic comparison of weak-constraint costs for a solver.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use las_clingo::{Backend, CancellationToken, Control, Literal, Model, SolveResult};
use las_ground::{GroundContext, GroundLiteral, PropositionalProgram, WeakInstance};
use las_syntax::Relation;
use las_task::{Ordering, Quantifier};
use rustc_hash::FxBuildHasher;

use super::context::{SearchError, SearchResult};

/// The truth of each open atom of a context.
pub(crate) type AnswerSet = Vec<bool>;

/// The cost of an answer set on each level, as a constant and a weighted sum.
#[derive(Clone, Default)]
pub(crate) struct LevelCosts(BTreeMap<i32, (i64, Vec<(Literal, i32)>)>);

impl LevelCosts {
    /// Each instance adds its weight if its literals are true. Equal tuples count once.
    pub fn new<'a>(
        backend: &mut Backend,
        instances: impl IntoIterator<Item = (&'a WeakInstance, Vec<Literal>)>,
    ) -> LevelCosts {
        let mut tuples: IndexMap<_, Vec<_>, FxBuildHasher> = IndexMap::default();
        for (instance, body) in instances {
            tuples.entry((instance.level, instance.weight, instance.terms)).or_default().push(body);
        }
        let mut costs = LevelCosts::default();
        for ((level, weight, _), bodies) in tuples {
            let (constant, terms) = costs.0.entry(level).or_default();
            if bodies.iter().any(Vec::is_empty) {
                *constant += i64::from(weight);
            } else if let [body] = &bodies[..]
                && let [literal] = body[..]
            {
                terms.push((literal, weight));
            } else {
                let is_incurred = backend.add_atom();
                bodies.iter().for_each(|body| backend.add_rule(&[is_incurred], body));
                terms.push((is_incurred, weight));
            }
        }
        costs
    }

    pub fn from_constants(fixed_costs: &[(i32, i64)]) -> LevelCosts {
        let mut costs = LevelCosts::default();
        fixed_costs.iter().for_each(|(level, cost)| costs.0.entry(*level).or_default().0 += cost);
        costs
    }

    /// Returns a literal that is true if these costs are in `relation` to `right`, comparing the
    /// highest level first.
    pub fn encode_comparison(
        &self,
        backend: &mut Backend,
        relation: Relation,
        right: &LevelCosts,
    ) -> Literal {
        let mut differences: BTreeMap<i32, (i64, BTreeMap<Literal, i64>)> = BTreeMap::new();
        for (costs, sign) in [(self, 1), (right, -1)] {
            for (level, (constant, terms)) in &costs.0 {
                let difference = differences.entry(*level).or_default();
                difference.0 += sign * constant;
                for (literal, weight) in terms {
                    *difference.1.entry(*literal).or_default() += sign * i64::from(*weight);
                }
            }
        }
        let holds = backend.add_atom();
        let mut tied_above = Vec::new();
        for (constant, terms) in differences.values().rev() {
            let sides = [(-1, std::cmp::Ordering::Less), (1, std::cmp::Ordering::Greater)].map(
                |(sign, side)| {
                    let terms = terms.iter().map(|(literal, weight)| (*literal, sign * weight));
                    let is_decided = encode_at_least(backend, 1 - sign * constant, terms);
                    if relation.is_satisfied_by(side) {
                        backend.add_rule(&[holds], &[&tied_above[..], &[is_decided]].concat());
                    }
                    -is_decided
                },
            );
            tied_above.extend(sides);
        }
        if relation.is_satisfied_by(std::cmp::Ordering::Equal) {
            backend.add_rule(&[holds], &tied_above);
        }
        holds
    }

    pub fn add_minimize_statements(&self, backend: &mut Backend) {
        self.0.iter().for_each(|(level, (_, terms))| backend.add_minimize_statement(*level, terms));
    }

    /// Returns the costs of `model`, in the format of [`LevelCosts::from_constants`].
    pub fn evaluate_costs(&self, model: &Model) -> Vec<(i32, i64)> {
        let get_weight = |(literal, weight): &(Literal, i32)| {
            i64::from(model.is_true(*literal)) * i64::from(*weight)
        };
        self.0
            .iter()
            .map(|(level, (constant, terms))| {
                (*level, constant + terms.iter().map(get_weight).sum::<i64>())
            })
            .collect()
    }
}

/// Returns an atom that is true if the weights of the true `terms`, which may be negative, sum to
/// at least `bound`.
pub(crate) fn encode_at_least(
    backend: &mut Backend,
    mut bound: i64,
    terms: impl Iterator<Item = (Literal, i64)>,
) -> Literal {
    let mut positive = Vec::new();
    for (literal, weight) in terms.filter(|(_, weight)| *weight != 0) {
        bound -= weight.min(0);
        positive.push((if weight < 0 { -literal } else { literal }, weight.abs()));
    }
    let atom = backend.add_atom();
    if bound <= 0 {
        backend.add_rule(&[atom], &[]);
    } else if positive.iter().map(|(_, weight)| weight).sum::<i64>() >= bound {
        backend.add_weight_rule_i64(atom, bound, &positive);
    }
    atom
}

/// A ground context together with the instances of one hypothesis.
pub(crate) struct GroundedHypothesis<'a> {
    pub context: &'a GroundContext,
    pub rules: Vec<PropositionalProgram>,
    pub weak_instances: Vec<WeakInstance>,
}

/// One side of a cost comparison: the answer sets that contain some literals, or fixed costs.
#[derive(Clone, Copy)]
pub(crate) enum ComparisonSide<'a> {
    Extending(&'a GroundedHypothesis<'a>, &'a [GroundLiteral]),
    Fixed(&'a [(i32, i64)]),
}

impl<'a> GroundedHypothesis<'a> {
    /// For a context whose program already includes the hypothesis.
    pub fn from_context(context: &'a GroundContext) -> GroundedHypothesis<'a> {
        GroundedHypothesis { context, rules: Vec::new(), weak_instances: Vec::new() }
    }

    /// Adds the rules to `backend`, and returns the solver atom of each atom of the context.
    pub fn add_to_backend(&self, backend: &mut Backend) -> Vec<Literal> {
        let atoms: Vec<_> = (0..self.context.atom_count()).map(|_| backend.add_atom()).collect();
        self.context.program.add_to_backend(backend, &atoms, &[]);
        self.rules.iter().for_each(|rules| rules.add_to_backend(backend, &atoms, &[]));
        atoms
    }

    fn encode_costs(&self, backend: &mut Backend, atoms: &[Literal]) -> LevelCosts {
        let instances = self.context.weak_instances.iter().chain(&self.weak_instances);
        LevelCosts::new(
            backend,
            instances.map(|instance| (instance, to_solver_literals(&instance.body, atoms))),
        )
    }
}

impl ComparisonSide<'_> {
    fn add_to_backend(self, backend: &mut Backend) -> (Vec<Literal>, LevelCosts) {
        match self {
            ComparisonSide::Fixed(fixed_costs) => {
                (Vec::new(), LevelCosts::from_constants(fixed_costs))
            }
            ComparisonSide::Extending(hypothesis, literals) => {
                let atoms = hypothesis.add_to_backend(backend);
                literals.iter().for_each(|literal| {
                    backend.add_rule(&[], &[-literal.to_solver_literal(&atoms)])
                });
                let costs = hypothesis.encode_costs(backend, &atoms);
                (atoms, costs)
            }
        }
    }
}

pub(crate) fn to_solver_literals(literals: &[GroundLiteral], atoms: &[Literal]) -> Vec<Literal> {
    literals.iter().map(|literal| literal.to_solver_literal(atoms)).collect()
}

pub(crate) fn read_answer_set(model: &Model, atoms: &[Literal]) -> AnswerSet {
    atoms.iter().map(|atom| model.is_true(*atom)).collect()
}

/// Converts a solve result: `None` if unsatisfiable, and an error if interrupted.
pub(crate) fn to_optional_model<T>(result: Result<T, SolveResult>) -> SearchResult<Option<T>> {
    match result {
        Ok(value) => Ok(Some(value)),
        Err(SolveResult::Unsatisfiable { .. }) => Ok(None),
        Err(_) => Err(SearchError::Cancelled),
    }
}

/// Returns the relation to search for in a pair of answer sets: one such pair covers a brave
/// ordering, and refutes a cautious one.
pub(crate) fn get_witness_relation(ordering: &Ordering) -> Relation {
    match ordering.quantifier {
        Quantifier::Brave => ordering.relation,
        Quantifier::Cautious => ordering.relation.to_negated(),
    }
}

/// Finds a pair of answer sets whose costs are in `relation`.
pub(crate) fn find_pair(
    left: ComparisonSide,
    relation: Relation,
    right: ComparisonSide,
    cancel: &CancellationToken,
) -> SearchResult<Option<[AnswerSet; 2]>> {
    let mut control = Control::new(&[])?;
    let (atoms, holds) = control.with_backend(|backend| {
        let [(left, left_costs), (right, right_costs)] =
            [left, right].map(|side| side.add_to_backend(backend));
        ([left, right], left_costs.encode_comparison(backend, relation, &right_costs))
    })?;
    to_optional_model(control.find_first_model(cancel, &[holds], |model| {
        atoms.each_ref().map(|atoms| read_answer_set(model, atoms))
    })?)
}

/// Whether an answer set that extends an example is optimal among all answer sets of its program.
pub(crate) enum Optimality {
    /// No answer set extends the example.
    NoAnswerSet,
    Optimal,
    /// This answer set costs less than each one that extends the example.
    Suboptimal(AnswerSet),
}

pub(crate) fn check_optimality(
    hypothesis: &GroundedHypothesis,
    extension: &[GroundLiteral],
    cancel: &CancellationToken,
) -> SearchResult<Optimality> {
    let mut control = Control::new(&["--models=0"])?;
    let costs = control.with_backend(|backend| {
        let (_, costs) = ComparisonSide::Extending(hypothesis, extension).add_to_backend(backend);
        costs.add_minimize_statements(backend);
        // Without a minimize statement, clingo would enumerate every answer set.
        backend.add_minimize_statement(i32::MIN, &[]);
        costs
    })?;
    let mut min_costs = Vec::new();
    let solve_result = control.for_each_model(cancel, &[], |model| {
        min_costs = costs.evaluate_costs(model);
        std::ops::ControlFlow::Continue(())
    })?;
    let result = if solve_result == (SolveResult::Satisfiable { is_exhausted: true }) {
        Ok(())
    } else {
        Err(solve_result)
    };
    if to_optional_model(result)?.is_none() {
        return Ok(Optimality::NoAnswerSet);
    }
    let better = find_pair(
        ComparisonSide::Extending(hypothesis, &[]),
        Relation::Less,
        ComparisonSide::Fixed(&min_costs),
        cancel,
    )?;
    Ok(better.map_or(Optimality::Optimal, |[answer_set, _]| Optimality::Suboptimal(answer_set)))
}
