//! A problem whose candidate rules are listed and grounded, and the interface of its solvers.

use super::context::{SearchContext, SearchResult};
use super::problem::{HARD_WEIGHT, LearningProblem};
use super::work::WorkCounter;
use crate::{Hypothesis, Method};

pub(crate) trait SubproblemSolver: Send {
    fn method(&self) -> Method;

    /// Returns the optimum of `subproblem` if its score is below the cutoff, and otherwise any
    /// hypothesis found below the upper bound.
    fn solve_subproblem(
        &mut self,
        subproblem: &Subproblem,
        work_counter: &mut WorkCounter,
    ) -> SearchResult<Option<Hypothesis>>;
}

/// The problem restricted to the candidates generated so far.
pub(crate) struct Subproblem<'a> {
    pub problem: &'a LearningProblem<'a>,
    /// The maximum total cost of a hypothesis's rules.
    pub max_cost: Option<u64>,
    /// Only hypotheses with a lower score are searched for. At most [`HARD_WEIGHT`].
    pub upper_bound: u64,
    /// The hypothesis whose score is `upper_bound`, if any.
    pub incumbent: Option<&'a Hypothesis>,
    /// The lower bound that earlier subproblems proved.
    pub lower_bound: u64,
    /// No hypothesis may contain one of these sets of candidates.
    pub excluded: Vec<Vec<usize>>,
    /// A lower bound for hypotheses with a rule that is not generated yet. At most [`HARD_WEIGHT`].
    pub remaining_rules_bound: u64,
    pub search: &'a SearchContext<'a>,
}

impl Subproblem<'_> {
    /// The score below which the subproblem must be solved exactly. At or above it, later
    /// subproblems may do better.
    pub fn compute_cutoff(&self) -> u64 {
        self.upper_bound.min(self.remaining_rules_bound + 1)
    }

    /// Reports that no hypothesis of this subproblem scores less than `bound`.
    pub fn raise_lower_bound(&self, bound: u64) {
        let bound = bound.min(self.remaining_rules_bound).min(self.upper_bound);
        if bound < HARD_WEIGHT {
            self.search.raise_lower_bound(bound);
        }
    }
}
