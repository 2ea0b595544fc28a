//! The best configurations under given weak constraints.

use std::cmp::Reverse;

use itertools::Itertools;
use las_clingo::CancellationToken;
use las_syntax::{Head, Rule};
use las_task::Task;
use serde::{Deserialize, Serialize};

use crate::configuration::{Configuration, ProjectedContext};
use crate::grounded_context::AnswerSet;
use crate::solver::SolverEffort;
use crate::{Result, relax};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Recommendation {
    #[serde(flatten)]
    pub configuration: Configuration,
    /// Minus the cost on the highest level.
    pub utility: i64,
    /// Minus the cost on each level, highest first.
    pub levels: Vec<Utility>,
    /// The nonzero contribution of each weak constraint, by descending magnitude.
    pub shares: Vec<Contribution>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Utility {
    pub level: i32,
    pub utility: i64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Contribution {
    pub rule: String,
    pub utility: i64,
}

/// Returns the `task.options.best` best configurations, best first, with `extra_rules` (a
/// hypothesis and a context) added to the background. Among ties, the configuration with the
/// `preferred` atoms comes first.
pub fn recommend_configurations(
    task: &Task,
    extra_rules: &[Rule],
    preferred: Option<&[String]>,
    cancel: &CancellationToken,
) -> Result<Vec<Recommendation>> {
    let rules = || task.background.iter().map(|rule| &rule.value).chain(extra_rules);
    let weak =
        rules().filter(|rule| matches!(rule.head, Head::Weak(_))).unique().cloned().collect_vec();
    let projected = ProjectedContext::new(task, rules(), &weak, &[], cancel)?;
    // The weak constraints are features only to measure their contributions, so their weights are
    // 0.
    let no_weights = vec![0.0; weak.len()];
    let mut found: Vec<AnswerSet> = Vec::new();
    while found.len() < task.options.best {
        let next = projected.grounded.find_optimum(SolverEffort::Exact, cancel, |builder| {
            builder.minimize_cost(&no_weights, 1.0);
            found.iter().for_each(|previous| {
                builder.forbid_conjunction(&projected.list_literals(previous))
            });
        })?;
        match next {
            Some(next) => found.push(next),
            None if found.is_empty() => {
                return Err(relax::explain_infeasibility(task, extra_rules, cancel));
            }
            None => break,
        }
    }
    let preferred =
        preferred.map(|atoms| projected.find_answer_set(atoms, cancel)).transpose()?.flatten();
    let is_equal = |it: &AnswerSet| {
        projected
            .grounded
            .compute_features(it)
            .compare_fixed_costs(&projected.grounded.compute_features(&found[0]))
            .is_eq()
    };
    if let Some(preferred) = preferred.filter(is_equal) {
        found.retain(|other| projected.list_literals(other) != projected.list_literals(&preferred));
        found.insert(0, preferred);
        found.truncate(task.options.best);
    }
    let build_recommendation = |answer_set: &AnswerSet| {
        let vector = projected.grounded.compute_features(answer_set);
        let levels =
            vector.fixed_costs.iter().rev().map(|(&level, cost)| Utility { level, utility: -cost });
        let levels = levels.collect_vec();
        let build_contribution = |(index, cost): (usize, i64)| Contribution {
            rule: weak[index].to_string(),
            utility: -cost,
        };
        let contributions = vector.values.into_iter().map(build_contribution);
        Ok(Recommendation {
            configuration: projected.build_configuration(answer_set)?,
            utility: levels.first().map_or(0, |top| top.utility),
            levels,
            shares: contributions
                .sorted_by_key(|contribution| Reverse(contribution.utility.abs()))
                .collect(),
        })
    };
    found.iter().map(build_recommendation).collect()
}
