//! Iterative deepening on the number of body-only variables, each of which multiplies the number of
//! substitutions by the size of its type. A stage's optimum is returned only if no rule with more
//! variables costs less than its score, so the result is exact.

use las_cover::Polarity;
use las_task::Task;

use super::bias_encoding::BiasEncoding;
use crate::covering::splitting::CoverageCircuit;
use crate::fastlas::language::ModeLanguage;
use crate::fastlas::modes::build_type_predicate;
use crate::framework::context::{SearchContext, SearchResult};
use crate::{Event, Hypothesis};

/// This many substitutions take about a second.
const MIN_SUBSTITUTIONS_FOR_STAGING: f64 = 5e6;

/// Updates the incumbent with the best hypothesis for each smaller number of variables. Returns one
/// if rules with more variables are too expensive to improve on it.
pub fn search_with_fewer_variables(
    task: &Task,
    language: &ModeLanguage,
    coverage_circuit: &CoverageCircuit,
    search: &SearchContext,
) -> SearchResult<Option<Hypothesis>> {
    let max_free =
        language.heads.iter().map(|head| language.count_free_variables(head)).max().unwrap_or(0);
    if max_free < 2
        || estimate_substitutions(language, coverage_circuit) < MIN_SUBSTITUTIONS_FOR_STAGING
    {
        return Ok(None);
    }
    let (min_cost, min_literal_cost) = compute_min_costs(task, language)?;
    let literals = language.layouts.iter().flat_map(|layout| &layout.literals);
    let max_literal_variables =
        literals.map(|mode_literal| mode_literal.variables.len()).max().unwrap_or(0).max(1);
    // The lower bounds of a stage do not hold for the whole space.
    let forward_event = |event| {
        if let Event::Improved(hypothesis) = event {
            search.update_incumbent(&hypothesis);
        }
    };
    for free_count in 0..max_free {
        let restricted = ModeLanguage::new(
            task,
            language.modes.clone(),
            language.constants.clone(),
            free_count,
        )?;
        let best = super::find_optimum(
            task,
            &restricted,
            coverage_circuit,
            &search.create_child(&forward_event),
        )?;
        let remaining_rules_bound =
            min_cost + min_literal_cost * (free_count + 1).div_ceil(max_literal_variables) as u64;
        search.raise_lower_bound(
            best.as_ref()
                .map_or(remaining_rules_bound, |best| best.score().min(remaining_rules_bound)),
        );
        if let Some(best) = best.filter(|best| best.score() <= remaining_rules_bound) {
            return Ok(Some(best));
        }
    }
    Ok(None)
}

/// Estimates the number of substitutions from the first context.
fn estimate_substitutions(language: &ModeLanguage, coverage_circuit: &CoverageCircuit) -> f64 {
    let Some(context) = coverage_circuit.contexts.first() else { return 0.0 };
    let estimate_for_head = |head: &crate::fastlas::language::TypedHead| {
        let layout = &language.layouts[head.layout_index];
        let free_variables = &layout.variables
            [layout.first_numeric - language.count_free_variables(head)..layout.first_numeric];
        let tables = free_variables
            .iter()
            .filter_map(|it| context.get_table(build_type_predicate(&it.placeholder.type_name)));
        tables.map(|table| table.len() as f64).product::<f64>()
    };
    language.heads.iter().map(estimate_for_head).fold(0.0, f64::max)
        * coverage_circuit.targets.len() as f64
}

/// Returns lower bounds on the cost of any rule, and on the cost that each literal adds.
fn compute_min_costs(task: &Task, language: &ModeLanguage) -> SearchResult<(u64, u64)> {
    // Numeric bounds come from the bottom clauses, so their costs are not known yet.
    if language.layouts.iter().any(|layout| layout.variables.len() > layout.first_numeric) {
        return Ok((0, 0));
    }
    let encoding = BiasEncoding::new(task, language, &[])?;
    let (mut min_cost, mut min_literal_cost) = (u64::from(u32::MAX), u64::from(u32::MAX));
    for (index, head) in language.heads.iter().enumerate() {
        let scorer = encoding
            .build_scorer(language, index, |intermediate| (intermediate, Polarity::default()))?;
        let iter_cost_infos = || {
            encoding.literal_inputs[head.layout_index]
                .iter()
                .map(|&input| scorer.get_cost_info(input))
        };
        let negative_weight_sum = iter_cost_infos().map(|cost_info| cost_info.weight.min(0)).sum();
        min_cost = scorer
            .compute_min_cost(&scorer.initial_state, negative_weight_sum)
            .map_or(min_cost, |cost| cost.min(min_cost));
        min_literal_cost =
            iter_cost_infos().map(|cost_info| cost_info.min_cost).fold(min_literal_cost, u64::min);
    }
    Ok((min_cost, min_literal_cost))
}
