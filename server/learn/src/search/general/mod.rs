//! Counterexample-guided abstraction refinement, which applies to every task.
//!
//! The master problem proposes a hypothesis of minimum score. Each example that it wrongly assumes
//! to be covered refines it: an example that requires *some* answer set adds a copy of its program,
//! and an answer set that must not exist is excluded. Invariant: the master is a relaxation of the
//! task, so its optimum is a lower bound, and the first proposal without a counterexample is
//! optimal.

mod counterexamples;
mod encode;
mod inject;
mod master;
mod oll;

use las_clingo::Literal;

use crate::framework::context::SearchResult;
use crate::framework::subproblem::{Subproblem, SubproblemSolver};
use crate::framework::work::WorkCounter;
use crate::{Hypothesis, Method};
use counterexamples::CoverageResults;
use master::MasterProblem;
use oll::Objective;

pub(crate) struct GeneralSearch;

impl SubproblemSolver for GeneralSearch {
    fn method(&self) -> Method {
        Method::General
    }

    fn solve_subproblem(
        &mut self,
        subproblem: &Subproblem,
        work_counter: &mut WorkCounter,
    ) -> SearchResult<Option<Hypothesis>> {
        let mut master = MasterProblem::new(subproblem)?;
        let mut score = Objective::new(master.score_terms.drain(..));
        let mut incumbent: Option<Hypothesis> = None;
        let Some(mut proposal) = refine_master(
            subproblem,
            &mut master,
            &mut score,
            &mut incumbent,
            subproblem.compute_cutoff(),
            work_counter,
        )?
        else {
            return Ok(incumbent);
        };
        let mut current_objective = score;
        for terms in std::mem::take(&mut master.tie_breaks) {
            current_objective.harden_terms(&mut master.control)?;
            current_objective = Objective::from_tie_breaks(terms);
            proposal = refine_master(
                subproblem,
                &mut master,
                &mut current_objective,
                &mut None,
                u64::MAX,
                work_counter,
            )?
            .unwrap_or(proposal);
        }
        Ok(Some(proposal))
    }
}

/// Refines `master` until a proposal has no counterexample, and returns that proposal. Returns
/// `None` once no hypothesis can score below `upper_bound`, which decreases with each new
/// `incumbent`.
fn refine_master(
    subproblem: &Subproblem,
    master: &mut MasterProblem,
    objective: &mut Objective,
    incumbent: &mut Option<Hypothesis>,
    mut upper_bound: u64,
    work_counter: &mut WorkCounter,
) -> SearchResult<Option<Hypothesis>> {
    loop {
        let proposal_literals: Vec<Literal> = master.list_proposal_literals();
        let Some(values) = objective.find_optimal_model(
            &mut master.control,
            subproblem,
            upper_bound,
            &proposal_literals,
            work_counter,
        )?
        else {
            return Ok(None);
        };
        let proposal = master.decode_proposal(&values);
        let results = CoverageResults::new(subproblem, &proposal.rules, work_counter)?;
        let hypothesis =
            results.build_hypothesis(subproblem.problem, &proposal.rules).map(|mut hypothesis| {
                hypothesis.cost += proposal.injected_cost;
                hypothesis
            });
        if !master.add_counterexamples(&proposal, results, work_counter)? {
            return Ok(hypothesis);
        }
        // An injected program may forbid leaving uncovered the examples that this hypothesis does
        // not cover.
        if let Some(hypothesis) = hypothesis
            .filter(|it| it.score() < upper_bound && subproblem.problem.task.injections.is_empty())
        {
            subproblem.search.update_incumbent(&hypothesis);
            upper_bound = hypothesis.score();
            *incumbent = Some(hypothesis);
        }
    }
}
