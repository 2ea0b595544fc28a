//! Conflict-driven branch and bound over the rules that can repair an uncovered example.
//!
//! It accepts any task of positive and negative examples whose ground rules have no disjunction. A
//! hypothesis only grows along a branch, and each failed coverage check yields a *repair set*:
//! rules of which one must be added before that example can be covered. The search is exact because
//! every extension of the hypothesis either contains one of these rules or incurs the example's
//! penalty.

mod branch_and_bound;
mod cache;
mod checker;
mod dual_ascent;
mod implied_failures;
mod local_search;
mod nogoods;
mod presolve;
mod queries;
mod scheduler;
mod symmetry;

use las_syntax::Head;

use crate::framework::context::{Applicability, SearchResult};
use crate::framework::problem::{LearningProblem, compares_costs};
use crate::framework::subproblem::{Subproblem, SubproblemSolver};
use crate::framework::work::WorkCounter;
use crate::{DeclineReason, Hypothesis, Method};
pub(crate) use cache::RepairCache;

pub(crate) struct RepairSearch<'a> {
    cache: &'a mut Option<RepairCache>,
}

impl<'a> RepairSearch<'a> {
    pub fn new(
        problem: &LearningProblem,
        cache: &'a mut Option<RepairCache>,
    ) -> Applicability<RepairSearch<'a>> {
        if compares_costs(problem.task) {
            Applicability::Declined(DeclineReason::CostComparison)
        } else if !problem.task.injections.is_empty() {
            Applicability::Declined(DeclineReason::Injection)
        } else if has_disjunction(problem) {
            Applicability::Declined(DeclineReason::Disjunction)
        } else {
            Applicability::Applicable(RepairSearch { cache })
        }
    }
}

impl SubproblemSolver for RepairSearch<'_> {
    fn method(&self) -> Method {
        Method::Repair
    }

    fn solve_subproblem(
        &mut self,
        subproblem: &Subproblem,
        work_counter: &mut WorkCounter,
    ) -> SearchResult<Option<Hypothesis>> {
        scheduler::run_search(subproblem, self.cache, work_counter)
    }
}

fn has_disjunction(problem: &LearningProblem) -> bool {
    let mut heads = problem.candidates.iter().map(|candidate| &candidate.rule.head);
    let mut programs = problem
        .contexts
        .iter()
        .flat_map(|it| it.guarded.iter().map(|(rules, _)| rules).chain([&it.program]));
    heads.any(|head| matches!(head, Head::Disjunction(atoms) if atoms.len() > 1))
        || programs.any(|program| program.has_disjunction())
}
