//! Summarizes a FastLAS space, which is too large to enumerate.

use itertools::Itertools;
use las_clingo::CancellationToken;
use las_space::Candidate;
use las_task::Task;

use super::generator::BottomUpGenerator;
use super::solve_program::{MAX_CLINGO_WEIGHT, SolveProgram};
use crate::covering::master::RuleGenerator;
use crate::covering::rule_pool::{RuleCost, RulePool};
use crate::fastlas::desugar::desugar_task;
use crate::fastlas::final_bias::append_prediction;
use crate::framework::context::{SearchContext, SearchError};
use crate::framework::problem::HARD_WEIGHT;
use crate::{Error, Hypothesis};

const SAMPLE_SIZE: usize = 8;

#[derive(Clone, Debug, Default)]
pub struct SpaceDescription {
    /// One for each of the task's mode declarations.
    pub modes: Vec<ModeDescription>,
    /// The number of numeric bounds that a rule can choose from.
    pub bound_count: usize,
    /// The binary logarithm of the number of rules, before `#bias` rejects any. It is an upper
    /// bound: a rule counts once for each way to name its variables. `None` for an empty space.
    pub log2_size: Option<f64>,
    /// The rules that the examples support and no other rule dominates, cheapest first.
    pub candidates: Vec<Candidate>,
    /// Whether `candidates` includes every rule that an optimal hypothesis needs.
    pub is_complete: bool,
    /// The choice among the candidates as an ASP program, in which `in_h(N)` picks the Nth.
    /// It is written only if `max_bodies` is `u64::MAX`.
    pub program: String,
}

#[derive(Clone, Debug, Default)]
pub struct ModeDescription {
    /// The number of heads or literals that the mode generates.
    pub count: usize,
    pub sample: Vec<String>,
    /// Whether the mode depends on a learned head, in which case no rule uses it.
    pub is_excluded: bool,
}

/// Describes the space of a task in the FastLAS dialect. Candidate generation starts no further
/// layer after `max_bodies` bodies. Returns `None` if cancelled.
pub fn describe_space(
    task: &Task,
    max_bodies: u64,
    cancel: &CancellationToken,
) -> Result<Option<SpaceDescription>, Error> {
    let task = &desugar_task(&append_prediction(task));
    let search = SearchContext::new(task, cancel, &|_| {});
    let result = super::ground_examples(task, &search).and_then(|(language, coverage_circuit)| {
        let (mut generator, objective) =
            BottomUpGenerator::new(task, &language, &coverage_circuit, &search)?;
        let mut description = describe_language(task, &generator);
        let (mut pool, mut body_count) = (RulePool::new(&objective), 0);
        while !description.is_complete && body_count < max_bodies {
            let layer =
                generator.generate_next_layer(&pool, RuleCost { cost: HARD_WEIGHT, length: 0 })?;
            (description.is_complete, body_count) =
                (layer.next_cost.is_none(), body_count + layer.body_count);
            pool.add_undominated(layer.entries, || cancel.is_cancelled());
        }
        search.check_cancelled()?;
        pool.entries.sort_by_key(|entry| entry.rule_cost);
        description.candidates =
            pool.entries.iter().map(|entry| generator.build_candidate(entry)).collect();
        if max_bodies == u64::MAX {
            let program = SolveProgram::new(task, &generator, &pool)?;
            if program.is_truncated {
                check_optimum_fits_clingo(
                    task,
                    super::find_optimum(task, &language, &coverage_circuit, &search)?,
                )?;
            }
            description.program = program.text;
        }
        Ok(description)
    });
    match result {
        Ok(description) => Ok(Some(description)),
        Err(SearchError::Cancelled) => Ok(None),
        Err(SearchError::Failed(error)) => Err(error),
    }
}

fn describe_language(task: &Task, generator: &BottomUpGenerator) -> SpaceDescription {
    let language = generator.language;
    let mut modes = vec![ModeDescription::default(); task.bias.modes.len()];
    language
        .modes
        .excluded
        .iter()
        .for_each(|template| modes[template.mode_index].is_excluded = true);
    let heads = language
        .heads
        .iter()
        .map(|it| (language.modes.heads[it.template_index].mode_index, it.atom.to_string()));
    let mode_literals = language.layouts.iter().flat_map(|layout| &layout.literals);
    let literals = mode_literals.map(|mode_literal| {
        (
            language.modes.bodies[mode_literal.template_index].mode_index,
            mode_literal.literal.to_string(),
        )
    });
    for (mode, text) in heads.chain(literals).unique() {
        let mode = &mut modes[mode];
        mode.count += 1;
        mode.sample.extend((mode.count <= SAMPLE_SIZE).then_some(text));
    }

    // Element `n` is the number of ways to bound `n` variables.
    let mut combination_counts = vec![1.0];
    for bounds in generator.bounds.chunk_by(|a, b| a.variable == b.variable) {
        let choice_count = (bounds.len() as f64 / 2.0 + 1.0).powi(2) - 1.0;
        combination_counts.extend(
            (combination_counts.len() <= task.options.max_bounded_variables as usize)
                .then_some(0.0),
        );
        (1..combination_counts.len()).rev().for_each(|count| {
            combination_counts[count] += combination_counts[count - 1] * choice_count
        });
    }
    let iter_sizes = || {
        language.heads.iter().map(|head| language.layouts[head.layout_index].literals.len() as f64)
    };
    let log2_size = iter_sizes().reduce(f64::max).map(|max_size| {
        max_size
            + iter_sizes().map(|size| (size - max_size).exp2()).sum::<f64>().log2()
            + combination_counts.iter().sum::<f64>().log2()
    });
    SpaceDescription {
        modes,
        bound_count: generator.bounds.len(),
        log2_size,
        ..SpaceDescription::default()
    }
}

fn check_optimum_fits_clingo(task: &Task, optimum: Option<Hypothesis>) -> Result<(), Error> {
    let Some(score) = optimum.map(|it| it.score()).filter(|score| *score >= MAX_CLINGO_WEIGHT)
    else {
        return Ok(());
    };
    let message = format!(
        "the optimal score is {score}, and a program for clingo holds only scores below \
         {MAX_CLINGO_WEIGHT}"
    );
    let mut programs = task.bias.programs.iter().chain(&task.bias.final_programs);
    Err(Error { message, origin: programs.next().map(|program| program.origin) })
}
