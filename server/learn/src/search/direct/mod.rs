//! Reduction to weighted set cover, for tasks in which no learned body depends on a learned head.
//!
//! Invariant: a rule derives a fixed set of target atoms, independently of the other rules, so the
//! reduction is exact. [`crate::covering::splitting`] compiles the examples to a circuit over the
//! targets, a [`crate::covering::master::RuleGenerator`] yields rules with the targets that they
//! derive, and [`crate::covering::master`] selects among them with `las-cover`. The generator for
//! the ILASP dialect is in [`generator`]; that for the FastLAS dialect is the bottom-up search.

mod body_coverage;
mod domains;
mod generator;
mod lookups;
mod truth_cache;

use std::sync::Arc;

use las_ground::{GroundContext, Predicate, RuleCompiler, find_dependents};
use las_space::{CountEffort, Space};
use las_syntax::{BinaryOperator, Head, Literal, ModeKind, Term, TermKind};
use las_task::{Polarity, Task};

use crate::covering::build_constraints;
use crate::covering::grounding::ContextGrounder;
use crate::covering::grounding_cache::GroundingCache;
use crate::covering::objective::CoverObjective;
use crate::covering::splitting::{CoverageCircuit, SplittingParams};
use crate::framework::context::{Applicability, SearchContext, SearchResult};
use crate::framework::problem::compares_costs;
use crate::{DeclineReason, Hypothesis, Method};
use domains::DomainRules;

/// With more distinguishable answer sets than this, or a top program with longer loops, the
/// searches that work on the program itself are faster.
const MAX_BOTTOM_MODELS: usize = 64;
const MAX_LOOP_SIZE: usize = 12;
/// With more examples than this, one example is compiled first as a probe, so that declining the
/// task is cheap.
const PROBE_THRESHOLD: usize = 8;

/// The thresholds at which the search declines a task that another search solves faster.
pub(crate) struct DirectLimits {
    pub max_circuit_depth: u32,
    /// A space of only constraints over choice rules is declined if it has at most this many rules.
    pub small_space_size: Option<u64>,
}

/// Returns the optimum, or `None` if there is no solution.
pub(crate) fn run_search(
    task: &Task,
    space: &Space,
    limits: &DirectLimits,
    cache: &mut GroundingCache,
    search: &SearchContext,
) -> SearchResult<Applicability<Option<Hypothesis>>> {
    let decline = |reason| Ok(Applicability::Declined(reason));
    let summary = space.compute_summary();
    let mut bodies = task.bias.modes.iter().filter(|mode| mode.kind == ModeKind::Body);
    let has_plain_rules =
        !(summary.has_choice_rules || summary.has_disjunctive_rules || summary.has_conditions)
            && bodies.all(|mode| is_matched_natively(&mode.literal));
    if compares_costs(task) {
        return decline(DeclineReason::CostComparison);
    }
    if !has_plain_rules {
        return decline(DeclineReason::UnsupportedRule);
    }
    if task.examples.is_empty() {
        return decline(DeclineReason::NoExamples);
    }
    let heads: Vec<Predicate> = summary.heads.iter().map(Predicate::new).collect();
    let body_predicates: Vec<Predicate> =
        summary.positive.union(&summary.negative).map(Predicate::new).collect();
    let rules = task
        .examples
        .iter()
        .flat_map(|example| example.context.iter())
        .filter(|rule| rule.as_fact().is_none());
    let affected = find_dependents(
        heads.iter().copied(),
        task.background.iter().map(|rule| &rule.value).chain(rules),
    );
    if body_predicates.iter().any(|predicate| affected.contains(predicate)) {
        return decline(DeclineReason::InteractingRules);
    }

    // When constraints are learned over a choice rule, there is a bottom model for each answer set
    // of each example. The repair search instead eliminates most constraints at the first hard
    // example.
    let has_choice_rules =
        task.background.iter().any(|rule| matches!(rule.value.head, Head::Aggregate(_)));
    if heads.is_empty()
        && has_choice_rules
        && limits
            .small_space_size
            .is_some_and(|size| space.count_rules(CountEffort::Quick).rule_count <= size)
    {
        return decline(DeclineReason::ConstraintsOverChoices);
    }

    // A constraint only removes answer sets, which cannot help to cover a positive example.
    let has_constraints =
        summary.has_constraints && task.examples.iter().any(|it| it.polarity == Polarity::Negative);
    let params = SplittingParams {
        body_predicates,
        has_constraints,
        max_models: MAX_BOTTOM_MODELS,
        max_loop_size: MAX_LOOP_SIZE,
    };
    let has_top = affected.len() > heads.len();
    if has_top && task.examples.len() > PROBE_THRESHOLD {
        let largest = task.examples.iter().max_by_key(|example| example.context.len()).cloned();
        let probe = Task {
            examples: Vec::from_iter(largest),
            background: task.background.clone(),
            bias: task.bias.clone(),
            options: task.options.clone(),
            ..Task::default()
        };
        let grounder = &mut ContextGrounder::new(&probe);
        if let Applicability::Declined(reason) =
            build_coverage_circuit(grounder, space, &heads, &params, limits, search)?
        {
            return decline(reason);
        }
    }
    let mut grounder = ContextGrounder::new(task);
    grounder.cache = std::mem::take(cache);
    let mut coverage_circuit =
        match build_coverage_circuit(&mut grounder, space, &heads, &params, limits, search)? {
            Applicability::Applicable(coverage_circuit) => coverage_circuit,
            Applicability::Declined(reason) => return decline(reason),
        };
    let circuit = std::mem::take(&mut coverage_circuit.circuit);
    let objective = CoverObjective::new(
        circuit,
        build_constraints(&task.examples, &coverage_circuit.covered),
        coverage_circuit.targets.len(),
    );
    let Some(mut generator) =
        generator::TopDownGenerator::new(task, space, &coverage_circuit, &objective, search)
    else {
        return decline(DeclineReason::UnsupportedRule);
    };
    search.record_method(Method::Direct);
    *cache = grounder.cache;
    let budget = task.bias.max_cost.as_ref().map(|limit| limit.value.into());
    crate::covering::master::find_optimum(&mut generator, &objective, budget, search)
        .map(Applicability::Applicable)
}

/// A product in a body atom can be all that binds a variable, and only clingo solves for that.
fn is_matched_natively(literal: &Literal) -> bool {
    let is_product =
        &mut |it: &Term| matches!(it.kind, TermKind::Binary(BinaryOperator::Multiply, ..));
    RuleCompiler::default().compile_goal(literal).is_some()
        && !literal.as_symbolic().is_some_and(|atom| atom.has_subterm(is_product))
}

fn build_coverage_circuit(
    grounder: &mut ContextGrounder,
    space: &Space,
    heads: &[Predicate],
    params: &SplittingParams,
    limits: &DirectLimits,
    search: &SearchContext,
) -> SearchResult<Applicability<CoverageCircuit>> {
    let Some(contexts) = ground_contexts(grounder, space, heads, search)? else {
        return Ok(Applicability::Declined(DeclineReason::UnsupportedRule));
    };
    let examples = &grounder.task.examples;
    Ok(match CoverageCircuit::new(examples, &grounder.groups, contexts, params, search)? {
        Err(_) => Applicability::Declined(DeclineReason::SplittingLimit),
        Ok(it) if it.circuit.compute_depth() > limits.max_circuit_depth => {
            Applicability::Declined(DeclineReason::DeepCircuit)
        }
        Ok(it) => Applicability::Applicable(it),
    })
}

fn ground_contexts(
    grounder: &mut ContextGrounder,
    space: &Space,
    heads: &[Predicate],
    search: &SearchContext,
) -> SearchResult<Option<Vec<Arc<GroundContext>>>> {
    if grounder.is_observational(heads) {
        return grounder.ground_observed(heads, search).map(Some);
    }
    let Some(domains) =
        DomainRules::new(grounder.task, &grounder.generate_fresh_name("domain", heads))
    else {
        return Ok(None);
    };
    let stored = space
        .stored_rules()
        .iter()
        .map(|it| &*it.rule)
        .filter(|rule| matches!(rule.head, Head::Atom(_)));
    let generated = domains.head_rules.iter().filter(|rule| {
        matches!(&rule.head, Head::Atom(atom) if atom.get_signature().is_some_and(|it| heads.contains(&Predicate::new(&it))))
    });
    let head_rules: Vec<_> = stored.chain(generated).collect();
    grounder.ground_with_derivable_atoms(heads, &head_rules, &domains.auxiliary_rules, search)
}
