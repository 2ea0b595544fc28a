//! Bottom-clause search for the FastLAS dialect, whose space is too large to enumerate: rules are
//! built from the examples.
//!
//! Learned bodies never depend on learned heads, so every task is a covering problem, and this
//! module is a rule generator for [`crate::covering`]. [`bottom_clauses`] builds the bottom clauses
//! of each target atom, and [`body_search`] finds their subsets that are not dominated under the
//! costs of [`crate::fastlas::scoring_circuit`]. A rule derives a target exactly if its body is a
//! subset of one of the target's bottom clauses, and only dominated rules are dropped, so the
//! search is exact.

mod bias_encoding;
mod body_search;
mod bottom_clauses;
mod describe;
mod generator;
mod matrix;
mod solve_program;
mod substitutions;
mod variable_deepening;

use std::sync::Arc;

use las_ground::{GroundContext, Predicate, symbol_to_term};
use las_syntax::{Head, Literal, PlaceholderKind, Rule, Term};
use las_task::Task;

pub use describe::{ModeDescription, SpaceDescription, describe_space};

use crate::covering::grounding::ContextGrounder;
use crate::covering::master;
use crate::covering::splitting::{CoverageCircuit, SplittingParams};
use crate::fastlas::desugar::desugar_task;
use crate::fastlas::final_bias::append_prediction;
use crate::fastlas::language::{ModeLanguage, collect_constants};
use crate::fastlas::modes::{ModeTemplate, ModeTemplates, build_type_atom, build_type_predicate};
use crate::fastlas::scoring::check_cost_is_exact;
use crate::framework::context::{SearchContext, SearchResult};
use crate::{Error, Hypothesis, Method};
use generator::BottomUpGenerator;

/// The maximum number of answer sets per example that the rules or the background can distinguish.
const MAX_BOTTOM_MODELS: usize = 1_000_000;

pub(crate) fn run_search(task: &Task, search: &SearchContext) -> SearchResult<Option<Hypothesis>> {
    if task.options.best > 1 {
        let message =
            "--best lists hypotheses only in the ILASP dialect, whose rules can all be listed";
        return Err(Error { message: message.into(), origin: None }.into());
    }
    let task = desugar_task(&append_prediction(task));
    let (language, coverage_circuit) = ground_examples(&task, search)?;
    search.record_method(Method::BottomUp);
    let best = match variable_deepening::search_with_fewer_variables(
        &task,
        &language,
        &coverage_circuit,
        search,
    )? {
        Some(best) => Some(best),
        None => find_optimum(&task, &language, &coverage_circuit, search)?,
    };
    best.iter().try_for_each(|best| check_cost_is_exact(&task, best))?;
    Ok(best)
}

fn find_optimum(
    task: &Task,
    language: &ModeLanguage,
    coverage_circuit: &CoverageCircuit,
    search: &SearchContext,
) -> SearchResult<Option<Hypothesis>> {
    let (mut generator, objective) =
        BottomUpGenerator::new(task, language, coverage_circuit, search)?;
    let budget = generator.final_costs.budget;
    master::find_optimum(&mut generator, &objective, budget, search)
}

/// Grounds the examples of `task`, which must be the result of [`desugar_task`].
fn ground_examples(
    task: &Task,
    search: &SearchContext,
) -> SearchResult<(ModeLanguage, CoverageCircuit)> {
    let mut grounding = ContextGrounder::new(task);
    let modes = ModeTemplates::new(task);
    let get_predicate = |template: &ModeTemplate| {
        Some(Predicate::new(&template.literal.as_symbolic()?.get_signature()?))
    };
    let heads: Vec<Predicate> = modes.heads.iter().filter_map(get_predicate).collect();
    let types =
        modes.iter_placeholders().map(|placeholder| build_type_predicate(&placeholder.type_name));
    let body_predicates = modes.bodies.iter().filter_map(get_predicate).chain(types).collect();

    let contexts = if grounding.is_observational(&heads) {
        grounding.ground_observed(&heads, search)?
    } else {
        ground_with_open_heads(task, &mut grounding, &modes, &heads, search)?
    };
    let constants = collect_constants(task, &modes, &contexts)?;
    let language = ModeLanguage::new(task, modes, constants, usize::MAX)?;
    let interface = SplittingParams {
        body_predicates,
        has_constraints: false,
        max_models: MAX_BOTTOM_MODELS,
        max_loop_size: usize::MAX,
    };
    let coverage_circuit = CoverageCircuit::new(&task.examples, &grounding.groups, contexts, &interface, search)?.map_err(|example| Error {
        message: format!("this example has more than {MAX_BOTTOM_MODELS} answer sets that differ in what rules can read or affect"),
        origin: Some(task.examples[example].origin),
    })?;
    Ok((language, coverage_circuit))
}

/// Grounds the contexts with every well-typed head atom left open.
fn ground_with_open_heads(
    task: &Task,
    grounding: &mut ContextGrounder,
    modes: &ModeTemplates,
    heads: &[Predicate],
    search: &SearchContext,
) -> SearchResult<Vec<Arc<GroundContext>>> {
    let name = grounding.generate_fresh_name("constant", heads);
    let build_constant_atom =
        |type_name: &str, value: Term| Term::function(&*name, [Term::string(type_name), value]);
    let mut domain_rules = Vec::new();
    if modes
        .heads
        .iter()
        .flat_map(|head| &head.placeholders)
        .any(|it| it.kind == PlaceholderKind::Constant)
    {
        for (type_name, values) in
            collect_constants(task, modes, &grounding.ground_observed(&[], search)?)?
        {
            domain_rules.extend(
                values.into_iter().map(|value| {
                    Rule::fact(build_constant_atom(&type_name, symbol_to_term(value)))
                }),
            );
        }
    }
    let build_head_rule = |template: &ModeTemplate| {
        let types = template.placeholders.iter().enumerate().map(|(index, it)| match it.kind {
            PlaceholderKind::Constant => {
                build_constant_atom(&it.type_name, ModeTemplate::build_variable(index))
            }
            _ => build_type_atom(&it.type_name, ModeTemplate::build_variable(index)),
        });
        Some(Rule::new(
            Head::Atom(template.literal.as_symbolic()?.clone()),
            types.map(Literal::positive),
        ))
    };
    let head_rules: Vec<Rule> = modes.heads.iter().filter_map(build_head_rule).collect();
    grounding
        .ground_with_derivable_atoms(heads, &Vec::from_iter(&head_rules), &domain_rules, search)?
        .ok_or_else(|| {
            let message =
                "a head mode of the FastLAS dialect cannot contain `_`, an interval or a pool"
                    .into();
            Error { message, origin: modes.heads.first().map(|head| head.origin) }.into()
        })
}
