//! Branch and bound over priority levels, for tasks in which only weak constraints are learned.
//!
//! Weak constraints do not change the answer sets. So these are enumerated once, each rule's cost
//! in each is tabulated, and every ordering becomes a condition on pairs of columns. The search
//! assigns rules from the highest level down. Invariant: a node has the set of pairs that are still
//! tied, and a score that counts only penalties that lower levels cannot avoid, so pruning by that
//! score is exact.

mod branch_and_bound;
mod cost_table;
mod multi_rule_levels;
mod pairs;

use las_syntax::Head;

use crate::framework::context::{Applicability, SearchResult};
use crate::framework::subproblem::{Subproblem, SubproblemSolver};
use crate::framework::work::WorkCounter;
use crate::{DeclineReason, Hypothesis, Method};
use branch_and_bound::PriorityLevel;
use cost_table::CostTable;
use pairs::OrderingPairs;

pub(crate) struct LevelSearch {
    pairs: OrderingPairs,
    /// Highest first.
    levels: Vec<PriorityLevel>,
}

impl LevelSearch {
    pub fn new(subproblem: &Subproblem) -> SearchResult<Applicability<LevelSearch>> {
        let problem = subproblem.problem;
        let decline = |reason| Ok(Applicability::Declined(reason));
        if !problem.candidates.iter().all(|it| matches!(it.rule.head, Head::Weak(_))) {
            return decline(DeclineReason::NotOnlyWeakConstraints);
        }
        if problem.candidates.is_empty() {
            return decline(DeclineReason::NoCandidates);
        }
        if !problem.task.injections.is_empty() {
            return decline(DeclineReason::Injection);
        }
        let Some(table) = CostTable::new(problem, subproblem.search)? else {
            return decline(DeclineReason::NoCostTable);
        };
        let Some(pairs) = OrderingPairs::new(problem, &table) else {
            return decline(DeclineReason::TooManyPairs);
        };
        let levels = PriorityLevel::build_levels(subproblem, &table, &pairs)?;
        Ok(Applicability::Applicable(LevelSearch { pairs, levels }))
    }

    /// Whether a level may have several rules, in which case the general search can be faster.
    pub fn has_multi_rule_level(&self) -> bool {
        self.levels.iter().any(|level| level.allows_multiple_rules)
    }
}

impl SubproblemSolver for LevelSearch {
    fn method(&self) -> Method {
        Method::Levels
    }

    fn solve_subproblem(
        &mut self,
        subproblem: &Subproblem,
        work_counter: &mut WorkCounter,
    ) -> SearchResult<Option<Hypothesis>> {
        branch_and_bound::run_search(self, subproblem, work_counter)
    }
}
