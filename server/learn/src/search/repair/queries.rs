//! The coverage queries whose answer affects the score.

use crate::framework::problem::{CoverageQuery, HARD_WEIGHT, LearningProblem};

#[derive(Clone, Copy)]
pub(super) struct LabeledQuery {
    /// An index into the problem's queries.
    pub query_index: usize,
    pub expects_answer_set: bool,
    /// The penalty of a wrong answer, in addition to the problem's unavoidable penalty.
    pub penalty: u64,
}

pub(super) fn build_labeled_queries(problem: &LearningProblem) -> Vec<LabeledQuery> {
    let label_query = |(query_index, &CoverageQuery { unsat_penalty, sat_penalty, .. })| {
        let penalty = if unsat_penalty.max(sat_penalty) == HARD_WEIGHT {
            HARD_WEIGHT
        } else {
            unsat_penalty.abs_diff(sat_penalty)
        };
        (unsat_penalty != sat_penalty).then_some(LabeledQuery {
            query_index,
            expects_answer_set: unsat_penalty > sat_penalty,
            penalty,
        })
    };
    problem.queries.iter().enumerate().filter_map(label_query).collect()
}
