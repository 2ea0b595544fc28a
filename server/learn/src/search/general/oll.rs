//! Core-guided minimization (OLL) with stratification. Its lower bound stays valid when constraints
//! are added.

use std::collections::BTreeMap;

use las_clingo::{Control, Literal, SolveResult};

use crate::framework::context::SearchResult;
use crate::framework::subproblem::Subproblem;
use crate::framework::work::{WORK_PER_MILLISECOND, WorkCounter};

/// A solve call is split into slices of this many conflicts, so that its work can be counted.
const CONFLICTS_PER_SLICE: &str = "2000";
const MAX_CORE_TRIMS: usize = 3;

/// A weighted sum to minimize, reformulated as a lower bound plus residual terms.
pub(super) struct Objective {
    /// Each term adds its weight if its literal is true.
    terms: BTreeMap<Literal, ObjectiveTerm>,
    lower_bound: u64,
    /// Terms with a lower weight are not assumed false yet.
    stratum: u64,
    is_score: bool,
}

#[derive(Default)]
struct ObjectiveTerm {
    weight: u64,
    /// For the output of a cardinality constraint "at least `k` of these literals are true": `k`,
    /// the literals, and the output for `k + 1` once it is created.
    cardinality: Option<(i32, Vec<Literal>, Option<Literal>)>,
}

impl Objective {
    pub fn new(weighted: impl IntoIterator<Item = (Literal, u64)>) -> Objective {
        let mut terms: BTreeMap<Literal, ObjectiveTerm> = BTreeMap::new();
        weighted
            .into_iter()
            .for_each(|(literal, weight)| terms.entry(literal).or_default().weight += weight);
        let stratum = terms.values().map(|term| term.weight).max().unwrap_or(0).div_ceil(8).max(1);
        Objective { terms, lower_bound: 0, stratum, is_score: true }
    }

    pub fn from_tie_breaks(weighted: Vec<(Literal, u64)>) -> Objective {
        Objective { is_score: false, ..Objective::new(weighted) }
    }

    /// Returns the values of `output_literals` in an optimal model, or `None` if no model costs
    /// less than `upper_bound`.
    pub fn find_optimal_model(
        &mut self,
        control: &mut Control,
        subproblem: &Subproblem,
        upper_bound: u64,
        output_literals: &[Literal],
        work_counter: &mut WorkCounter,
    ) -> SearchResult<Option<Vec<bool>>> {
        while self.lower_bound < upper_bound {
            let active_terms = self.terms.iter().filter(|(_, term)| term.weight >= self.stratum);
            let assumptions: Vec<_> = active_terms.map(|(literal, _)| -literal).collect();
            match solve_under_assumptions(
                control,
                subproblem,
                &assumptions,
                output_literals,
                work_counter,
            )? {
                Ok(values) => {
                    let lower_weights = self
                        .terms
                        .values()
                        .map(|term| term.weight)
                        .filter(|it| (1..self.stratum).contains(it));
                    let Some(weight) = lower_weights.max() else { return Ok(Some(values)) };
                    self.stratum = weight.div_ceil(8);
                }
                Err(mut core) => {
                    for _ in 0..MAX_CORE_TRIMS {
                        core.reverse();
                        match solve_under_assumptions(
                            control,
                            subproblem,
                            &core,
                            &[],
                            work_counter,
                        )? {
                            Err(smaller) if smaller.len() < core.len() => core = smaller,
                            _ => break,
                        }
                    }
                    if core.is_empty() {
                        break;
                    }
                    self.relax_core(control, core.iter().map(|literal| -literal).collect())?;
                    if self.is_score {
                        subproblem.raise_lower_bound(self.lower_bound.min(upper_bound));
                    }
                }
            }
        }
        Ok(None)
    }

    /// Restricts all later models to those whose cost equals the lower bound.
    pub fn harden_terms(&self, control: &mut Control) -> SearchResult<()> {
        let active_terms = self.terms.iter().filter(|(_, term)| term.weight > 0);
        Ok(control.with_backend(|backend| {
            active_terms.for_each(|(literal, _)| backend.add_rule(&[], &[*literal]))
        })?)
    }

    /// At least one literal of `core` is true: moves the core's minimum weight into the lower
    /// bound, and adds a term for each further true literal.
    fn relax_core(&mut self, control: &mut Control, core: Vec<Literal>) -> SearchResult<()> {
        let weight = core.iter().map(|literal| self.terms[literal].weight).min().unwrap_or(0);
        self.lower_bound += weight;
        Ok(control.with_backend(|backend| {
            let mut add_cardinality_output =
                |terms: &mut BTreeMap<Literal, ObjectiveTerm>, bound: i32, literals: &[Literal]| {
                    let atom = backend.add_atom();
                    backend.add_weight_rule(
                        &[atom],
                        bound,
                        &literals.iter().map(|literal| (*literal, 1)).collect::<Vec<_>>(),
                    );
                    terms.insert(
                        atom,
                        ObjectiveTerm {
                            weight: 0,
                            cardinality: Some((bound, literals.to_vec(), None)),
                        },
                    );
                    atom
                };
            let mut outputs = Vec::new();
            for literal in &core {
                let mut term = self.terms.remove(literal).unwrap_or_default();
                term.weight -= weight;
                if let Some((bound, literals, next)) = &mut term.cardinality
                    && (*bound as usize) < literals.len()
                {
                    outputs.push(*next.get_or_insert_with(|| {
                        add_cardinality_output(&mut self.terms, *bound + 1, literals)
                    }));
                }
                self.terms.insert(*literal, term);
            }
            if core.len() > 1 {
                outputs.push(add_cardinality_output(&mut self.terms, 2, &core));
            }
            outputs
                .iter()
                .for_each(|literal| self.terms.entry(*literal).or_default().weight += weight);
            backend.add_rule(&[], &core.iter().map(|literal| -literal).collect::<Vec<_>>());
        })?)
    }
}

/// Returns the values of `output_literals` in a model, or an unsatisfiable core.
fn solve_under_assumptions(
    control: &mut Control,
    subproblem: &Subproblem,
    assumptions: &[Literal],
    output_literals: &[Literal],
    work_counter: &mut WorkCounter,
) -> SearchResult<Result<Vec<bool>, Vec<Literal>>> {
    control.set_option("solve.solve_limit", CONFLICTS_PER_SLICE)?;
    loop {
        let result = control.find_first_model(&subproblem.search.cancel, assumptions, |model| {
            crate::framework::cost_encoding::read_answer_set(model, output_literals)
        })?;
        subproblem.search.check_cancelled()?;
        let conflict_count = control.get_statistic("solving.solvers.conflicts")? as u64;
        let choice_count = control.get_statistic("solving.solvers.choices")? as u64;
        let variable_count = control.get_statistic("problem.generator.vars")? as u64;
        work_counter.add_work(
            WORK_PER_MILLISECOND / 5
                + 20 * variable_count
                + (3_000 + variable_count / 4) * conflict_count
                + 50 * choice_count,
        )?;
        match result {
            Ok(values) => return Ok(Ok(values)),
            Err(SolveResult::Unsatisfiable { core }) => return Ok(Err(core)),
            Err(_) => {}
        }
    }
}
