//! The choice of a search, which no other module makes.
//!
//! The FastLAS dialect has only the bottom-up search. The others are tried from the most
//! specialized to the most general: direct, levels, repair and general.

use las_space::{Candidate, Space};
use las_task::{Dialect, Task};

use super::{SearchCache, WarmStart, cost_layers};
use crate::framework::context::{Applicability, SearchContext, SearchResult};
use crate::framework::parameters::{
    GENERAL_DELAY_AFTER_LEVELS, GENERAL_DELAY_AFTER_REPAIR, NOISY_GENERAL_DELAY_AFTER_REPAIR,
};
use crate::framework::portfolio::{PortfolioEntry, run_portfolio};
use crate::framework::subproblem::Subproblem;
use crate::search::bottom_up;
use crate::search::direct::{self, DirectLimits};
use crate::search::general::GeneralSearch;
use crate::search::levels::LevelSearch;
use crate::search::repair::{RepairCache, RepairSearch};
use crate::{DeclineReason, DeclinedSearch, Hypothesis, Method, Phase};

/// With a deeper coverage circuit, the searches that work on the program itself are faster than the
/// direct search.
const MAX_CIRCUIT_DEPTH: u32 = 6;
/// The number of rules that the repair search handles easily.
const SMALL_SPACE_SIZE: u64 = 200_000;

pub(super) struct SearchSelector<'a> {
    pub task: &'a Task,
    /// If set, the only search to try before the general one.
    pub only_method: Option<Method>,
    pub warm_start: &'a WarmStart,
    pub search: &'a SearchContext<'a>,
}

impl SearchSelector<'_> {
    /// Appends each of the `--best` hypotheses to `optima` as soon as it is proved.
    pub fn find_optima(
        &self,
        cache: &mut SearchCache,
        optima: &mut Vec<Hypothesis>,
    ) -> SearchResult<()> {
        let SearchSelector { task, warm_start, search, .. } = *self;
        if task.dialect == Dialect::FastLas {
            search.start_timer(Phase::Space);
            optima
                .extend(bottom_up::run_search(task, search)?.inspect(|it| search.mark_optimal(it)));
            return Ok(());
        }
        search.raise_lower_bound(warm_start.lower_bound);
        warm_start.hypothesis.iter().for_each(|incumbent| search.update_incumbent(incumbent));
        search.report_phase(Phase::Space);
        let space = Space::new(task)?;
        while optima.len() < task.options.best.max(1) {
            let excluded: Vec<_> = optima.iter().map(|previous| &previous.rules[..]).collect();
            let Some(optimum) = self.find_optimum(&space, &excluded, cache)? else { break };
            search.mark_optimal(&optimum);
            optima.push(optimum);
        }
        Ok(())
    }

    /// Returns the best hypothesis that does not contain all the rules of an `excluded` one.
    fn find_optimum(
        &self,
        space: &Space,
        excluded: &[&[Candidate]],
        cache: &mut SearchCache,
    ) -> SearchResult<Option<Hypothesis>> {
        let SearchSelector { task, warm_start, search, .. } = *self;
        let direct_result = self.try_method(Method::Direct, || {
            if !task.injections.is_empty() {
                return Ok(Applicability::Declined(DeclineReason::Injection));
            }
            if !excluded.is_empty() {
                return Ok(Applicability::Declined(DeclineReason::NextBest));
            }
            let limits = DirectLimits {
                max_circuit_depth: if self.is_allowed(Method::General) {
                    MAX_CIRCUIT_DEPTH
                } else {
                    u32::MAX
                },
                small_space_size: self.is_allowed(Method::Repair).then_some(SMALL_SPACE_SIZE),
            };
            direct::run_search(task, space, &limits, &mut cache.grounding, search)
        })?;
        if let Some(optimum) = direct_result {
            return Ok(optimum);
        }
        cost_layers::run_search(task, space, excluded, warm_start, search, |subproblem| {
            run_portfolio(subproblem, self.select_portfolio(subproblem, &mut cache.repair)?)
        })
    }

    fn select_portfolio<'c>(
        &self,
        subproblem: &Subproblem,
        repair_cache: &'c mut Option<RepairCache>,
    ) -> SearchResult<Vec<PortfolioEntry<'c>>> {
        let (specialized, general_delay) = if let Some(levels) =
            self.try_method(Method::Levels, || LevelSearch::new(subproblem))?
        {
            let delay = levels.has_multi_rule_level().then_some(GENERAL_DELAY_AFTER_LEVELS);
            (PortfolioEntry::new(levels, 0), delay)
        } else if let Some(repair) = self.try_method(Method::Repair, || {
            Ok(RepairSearch::new(subproblem.problem, repair_cache))
        })? {
            let delay = match self.task.examples.iter().any(|it| it.penalty.is_some()) {
                true => NOISY_GENERAL_DELAY_AFTER_REPAIR,
                false => GENERAL_DELAY_AFTER_REPAIR,
            };
            (PortfolioEntry::new(repair, 0), Some(delay))
        } else {
            return Ok(vec![PortfolioEntry::new(GeneralSearch, 0)]);
        };
        let general = general_delay
            .filter(|_| self.is_allowed(Method::General))
            .map(|delay| PortfolioEntry::new(GeneralSearch, delay));
        Ok([specialized].into_iter().chain(general).collect())
    }

    /// Calls `attempt` if `method` is allowed, and records the reason if it declines.
    fn try_method<T>(
        &self,
        method: Method,
        attempt: impl FnOnce() -> SearchResult<Applicability<T>>,
    ) -> SearchResult<Option<T>> {
        if !self.is_allowed(method) {
            return Ok(None);
        }
        match attempt()? {
            Applicability::Applicable(result) => Ok(Some(result)),
            Applicability::Declined(reason) => {
                let declined = DeclinedSearch { method, reason };
                self.search.update_statistics(|it| {
                    if !it.declined.contains(&declined) {
                        it.declined.push(declined);
                    }
                });
                Ok(None)
            }
        }
    }

    fn is_allowed(&self, method: Method) -> bool {
        self.only_method.is_none_or(|only_method| only_method == method)
    }
}
