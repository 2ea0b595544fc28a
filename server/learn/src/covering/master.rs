//! Iterative deepening on rule cost, with a restricted master problem over the pool of generated
//! rules.
//!
//! Invariant: every rule that is not generated yet costs at least `next_cost` of the last layer.
//! The search is exact because it stops only when no such rule can improve the incumbent, and then
//! solves the master problem to optimality.

use las_cover::{Limits, Observer, Problem, Rule, Solution};

use super::objective::CoverObjective;
use super::rule_pool::{PoolEntry, RuleCost, RulePool};
use crate::Hypothesis;
use crate::framework::context::{SearchContext, SearchResult};
use crate::framework::problem::HARD_WEIGHT;

/// After a layer with more bodies than this, a node-limited exact search is comparatively cheap.
const LARGE_LAYER_SIZE: u64 = 50_000;
const NODES_BETWEEN_LAYERS: u64 = 20;
/// With more rules than this, even a node-limited exact search can be slow.
const LARGE_POOL_SIZE: usize = 3000;

/// Generates candidate rules in layers of increasing cost.
pub trait RuleGenerator {
    type Rule: Send + Sync;

    /// No hypothesis with a higher score is a solution.
    fn max_score(&self) -> Option<u64> {
        None
    }

    /// Returns the next layer of rules that `pool` does not dominate. Rules that cost `cost_cutoff`
    /// or more may be omitted.
    fn generate_next_layer(
        &mut self,
        pool: &RulePool<Self::Rule>,
        cost_cutoff: RuleCost,
    ) -> SearchResult<RuleLayer<Self::Rule>>;

    /// Builds the hypothesis of the `chosen` entries. `values` has the value of each node of the
    /// circuit.
    fn build_hypothesis(&self, chosen: &[&PoolEntry<Self::Rule>], values: &[bool]) -> Hypothesis;
}

pub struct RuleLayer<R> {
    pub entries: Vec<PoolEntry<R>>,
    /// A lower bound on the cost of a rule in a later layer; `None` if there is no later layer.
    pub next_cost: Option<RuleCost>,
    /// The number of bodies visited.
    pub body_count: u64,
}

impl<R> Default for RuleLayer<R> {
    fn default() -> Self {
        RuleLayer { entries: Vec::new(), next_cost: None, body_count: 0 }
    }
}

impl<R> RuleLayer<R> {
    pub fn merge_with(mut self, other: RuleLayer<R>) -> RuleLayer<R> {
        self.entries.extend(other.entries);
        RuleLayer {
            next_cost: self.next_cost.into_iter().chain(other.next_cost).min(),
            body_count: self.body_count + other.body_count,
            ..self
        }
    }
}

/// Returns the hypothesis with the minimum score whose rules cost at most `budget`.
pub fn find_optimum<S: RuleGenerator>(
    generator: &mut S,
    objective: &CoverObjective,
    budget: Option<u64>,
    search: &SearchContext,
) -> SearchResult<Option<Hypothesis>> {
    let max_score = generator.max_score();
    if objective.unavoidable_penalty >= max_score.map_or(HARD_WEIGHT, |score| score + 1) {
        return Ok(None);
    }
    search.raise_lower_bound(objective.unavoidable_penalty);
    let mut pool = RulePool::new(objective);
    let mut master =
        RestrictedMaster { rules: Vec::new(), budget, max_score, incumbent: None, search };
    let mut is_first = true;
    loop {
        pool.upper_bound = master.incumbent.as_ref().map(|best| best.score).or(max_score);
        let layer = generator.generate_next_layer(&pool, master.compute_cost_cutoff(&pool))?;
        pool.add_undominated(layer.entries, || search.cancel.is_cancelled());
        search.check_cancelled()?;
        let has_new_rules = master.add_new_rules(&pool) | std::mem::take(&mut is_first);
        search.record_candidate_count(pool.entries.len());
        let get_relevant_next_cost = |master: &RestrictedMaster| {
            let cost_cutoff = master.compute_cost_cutoff(&pool);
            // A rule that can only break a tie does not justify a large layer.
            layer.next_cost.filter(|next_cost| {
                next_cost.cost < cost_cutoff.cost
                    || (*next_cost < cost_cutoff && layer.body_count < LARGE_LAYER_SIZE)
            })
        };
        if let Some(next_cost) = get_relevant_next_cost(&master) {
            let remaining_rules_bound = next_cost.cost + objective.unavoidable_penalty;
            if has_new_rules {
                master.solve_master(
                    generator,
                    &pool,
                    Limits { cutoff: None, max_nodes: Some(0) },
                    remaining_rules_bound,
                )?;
            }
            let is_gap_small = master
                .incumbent
                .as_ref()
                .is_none_or(|best| best.score <= 3 * remaining_rules_bound);
            if get_relevant_next_cost(&master).is_some()
                && (is_gap_small || layer.body_count > LARGE_LAYER_SIZE)
            {
                // To prove the bound, it suffices to search below it.
                let cutoff = (pool.entries.len() > LARGE_POOL_SIZE && !is_gap_small)
                    .then_some(remaining_rules_bound);
                master.solve_master(
                    generator,
                    &pool,
                    Limits { cutoff, max_nodes: Some(NODES_BETWEEN_LAYERS) },
                    remaining_rules_bound,
                )?;
            }
        }
        if get_relevant_next_cost(&master).is_none() {
            master.solve_master(generator, &pool, Limits::default(), HARD_WEIGHT)?;
            let shortest = master.incumbent.take().map(|best| master.minimize_length(&pool, best));
            return Ok(shortest.map(|rules| build_hypothesis(generator, &pool, &rules)));
        }
    }
}

fn build_hypothesis<S: RuleGenerator>(
    generator: &S,
    pool: &RulePool<S::Rule>,
    rules: &[usize],
) -> Hypothesis {
    let chosen: Vec<_> = rules.iter().map(|&rule| &pool.entries[rule]).collect();
    let mut derived = fixedbitset::FixedBitSet::with_capacity(pool.objective.target_count());
    chosen.iter().for_each(|entry| derived.union_with(&entry.coverage));
    generator.build_hypothesis(
        &chosen,
        &pool.objective.circuit.evaluate_nodes(|target| derived.contains(target as usize)),
    )
}

struct RestrictedMaster<'a> {
    /// The pool's entries, converted for the covering solver.
    rules: Vec<Rule>,
    budget: Option<u64>,
    max_score: Option<u64>,
    incumbent: Option<Solution>,
    search: &'a SearchContext<'a>,
}

impl RestrictedMaster<'_> {
    /// Returns the cost from which a rule is neither in a better hypothesis, nor in a shorter one
    /// with the same score.
    fn compute_cost_cutoff<R>(&self, pool: &RulePool<R>) -> RuleCost {
        let by_score = self.max_score.map(|score| score - pool.objective.unavoidable_penalty);
        let budget = self.budget.into_iter().chain(by_score).min();
        let budget_cutoff =
            RuleCost { cost: budget.map_or(HARD_WEIGHT, |budget| budget + 1), length: 0 };
        let Some(best) = &self.incumbent else { return budget_cutoff };
        let length = best.rules.iter().map(|&rule| pool.entries[rule].rule_cost.length).sum();
        budget_cutoff
            .min(RuleCost { cost: best.score - pool.objective.unavoidable_penalty, length })
    }

    /// Adds the pool's new entries, and returns whether there were any.
    fn add_new_rules<R>(&mut self, pool: &RulePool<R>) -> bool {
        let new_entries = &pool.entries[self.rules.len()..];
        let to_cover_rule = |it: &PoolEntry<R>| Rule {
            cost: it.rule_cost.cost,
            atoms: it.coverage.ones().map(|target| target as u32).collect(),
        };
        self.rules.extend(new_entries.iter().map(to_cover_rule));
        !new_entries.is_empty()
    }

    /// Solves the master problem. No hypothesis with a rule outside `pool` scores less than
    /// `remaining_rules_bound`.
    fn solve_master<S: RuleGenerator>(
        &mut self,
        generator: &S,
        pool: &RulePool<S::Rule>,
        Limits { cutoff, max_nodes }: Limits,
        remaining_rules_bound: u64,
    ) -> SearchResult<()> {
        let CoverObjective { circuit, constraints, .. } = pool.objective;
        let problem = Problem { circuit, constraints, rules: &self.rules, budget: self.budget };
        let cutoff = cutoff.or(self.incumbent.as_ref().map(|best| best.score));
        let below = cutoff.into_iter().chain(self.max_score.map(|score| score + 1)).min();
        let mut adapter = ProgressAdapter {
            search: self.search,
            remaining_rules_bound,
            build_hypothesis: &|rules| build_hypothesis(generator, pool, rules),
        };
        let outcome = las_cover::solve_cover(
            &problem,
            Limits { cutoff: below, max_nodes },
            &self.search.cancel,
            &mut adapter,
        );
        adapter.report_lower_bound(outcome.lower_bound);
        self.incumbent = outcome.best.or(self.incumbent.take());
        if outcome.is_complete && max_nodes.is_none() {
            Ok(())
        } else {
            self.search.check_cancelled()
        }
    }

    /// Returns a solution with the score of `best` and fewer literals, if a node-limited search
    /// finds one.
    fn minimize_length<R>(&self, pool: &RulePool<R>, best: Solution) -> Vec<usize> {
        /// The score is already proved optimal, so tie-breaking gets only a small node limit.
        const MAX_NODES: u64 = 30;
        let get_length = |rule: usize| u64::from(pool.entries[rule].rule_cost.length);
        let total_length: u64 = best.rules.iter().map(|&rule| get_length(rule)).sum();
        if total_length == 0 {
            return best.rules;
        }
        let scale = total_length + 1;
        // Any cost above the score rules a solution out, and a prohibitive one could overflow.
        let scale_cost = |cost: u64| cost.min(best.score + 1) * scale;
        let scale_rule = |(rule, original): (usize, &Rule)| Rule {
            cost: scale_cost(original.cost) + get_length(rule),
            atoms: original.atoms.clone(),
        };
        let rules: Vec<Rule> = self.rules.iter().enumerate().map(scale_rule).collect();
        let mut constraints = pool.objective.constraints.clone();
        constraints
            .iter_mut()
            .filter_map(|constraint| constraint.penalty.as_mut())
            .for_each(|penalty| *penalty = scale_cost(*penalty));
        let problem = Problem {
            circuit: &pool.objective.circuit,
            constraints: &constraints,
            rules: &rules,
            budget: None,
        };
        let limits =
            Limits { cutoff: Some(best.score * scale + total_length), max_nodes: Some(MAX_NODES) };
        let fits_budget = |solution: &Solution| {
            let cost: u64 = solution.rules.iter().map(|&rule| self.rules[rule].cost).sum();
            self.budget.is_none_or(|budget| cost <= budget)
        };
        let shorter = las_cover::solve_cover(&problem, limits, &self.search.cancel, &mut ()).best;
        shorter.filter(fits_budget).unwrap_or(best).rules
    }
}

/// Forwards the covering solver's solutions and bounds to the search context.
struct ProgressAdapter<'a> {
    search: &'a SearchContext<'a>,
    remaining_rules_bound: u64,
    build_hypothesis: &'a dyn Fn(&[usize]) -> Hypothesis,
}

impl Observer for ProgressAdapter<'_> {
    fn report_solution(&mut self, solution: &Solution) {
        self.search.update_incumbent(&(self.build_hypothesis)(&solution.rules));
    }

    fn report_lower_bound(&mut self, bound: u64) {
        if bound.min(self.remaining_rules_bound) < HARD_WEIGHT {
            self.search.raise_lower_bound(bound.min(self.remaining_rules_bound));
        }
    }
}
