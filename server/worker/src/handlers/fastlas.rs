//! Job behavior specific to the FastLAS dialect.

use las_learn::RuleAssessment;
use las_syntax::{BodyElement, ModeKind, Rule, Term, TermKind};
use las_task::SATURATED_COST;

use super::*;

/// The maximum number of bodies to enumerate for a listing, and for the editor's preview.
pub(super) const MAX_LISTING_BODIES: u64 = 200_000;
const MAX_PREVIEW_BODIES: u64 = 10_000;

pub(super) fn describe_space(
    job_context: &JobContext,
    max_bodies: u64,
) -> Result<SpaceDescription, JobError> {
    let task = job_context.task();
    (job_context.send)(Event::Phase(Phase::Space));
    let description = las_learn::describe_space(task, max_bodies, job_context.cancel)
        .map_err(|error| job_context.create_unsupported_error(error.message, error.origin))?
        .ok_or(JobError::Stopped(StopReason::Cancelled))?;
    let describe_modes = |kind: ModeKind| {
        let modes =
            task.bias.modes.iter().zip(&description.modes).filter(|(mode, _)| mode.kind == kind);
        let modes = modes.map(|(mode, usage)| ModeUse {
            text: mode.literal.to_string(),
            count: usage.count,
            sample: usage.sample.clone(),
            is_excluded: usage.is_excluded,
            location: job_context.to_source_location(mode.origin),
        });
        modes.collect()
    };
    let to_learned_rule = |it: &Candidate| LearnedRule {
        text: task.decimals.mark_integer_bounds(&it.rule).to_string(),
        cost: get_rule_cost(job_context.task(), it),
        location: job_context.to_source_location(it.origin),
    };
    Ok(SpaceDescription {
        size: SizeBound::new(description.log2_size),
        heads: describe_modes(ModeKind::Head),
        literals: describe_modes(ModeKind::Body),
        bound_count: description.bound_count,
        rules: description.candidates.iter().map(to_learned_rule).collect(),
        complete: description.is_complete,
        program: description.program,
    })
}

/// Builds the editor's preview, with at most `max_rules` candidates.
pub(super) fn build_listing(
    job_context: &JobContext,
    max_rules: usize,
) -> Result<Listing, JobError> {
    let mut description = describe_space(job_context, MAX_PREVIEW_BODIES)?;
    description.complete &= description.rules.len() <= max_rules;
    description.rules.truncate(max_rules);
    Ok(Listing { text: description.to_text(), count: description.rules.len(), complete: false })
}

pub(super) fn assess_rules(
    job_context: &JobContext,
    rules: &[HypothesisRule],
) -> Result<Vec<RuleAssessment>, JobError> {
    let rules: Vec<&Rule> = rules.iter().map(|written| &*written.rule).collect();
    las_learn::assess_rules(job_context.task(), &rules)
        .map_err(|error| job_context.create_unsupported_error(error.message, error.origin))
}

/// Returns the 64-bit cost that `#bias` defines, at which `Candidate::cost` may have saturated.
pub(super) fn get_rule_cost(task: &Task, candidate: &Candidate) -> u64 {
    let is_saturated = task.dialect == Dialect::FastLas && candidate.cost == u32::MAX;
    let assessments = is_saturated.then(|| las_learn::assess_rules(task, &[&candidate.rule]).ok());
    assessments.flatten().map_or(candidate.cost.into(), |assessments| assessments[0].cost)
}

/// Builds the final solution, including the fields that are too expensive to compute for each
/// improvement.
pub(super) fn build_final_solution(
    job_context: &JobContext,
    hypothesis: &Hypothesis,
    style: RuleStyle,
) -> Result<Solution, JobError> {
    let task = job_context.task();
    if let Some(origin) = task.saturated.first()
        && hypothesis.is_solution(task)
        && hypothesis.score() >= SATURATED_COST as u64
    {
        let message = format!(
            "a number past 32 bits works here only while the score stays below {SATURATED_COST}, \
             and this hypothesis does not"
        );
        return Err(job_context.create_unsupported_error(message, Some(*origin)));
    }
    let mut solution = job_context.build_solution(hypothesis, style);
    solution.final_penalties = las_learn::list_final_penalties(task, hypothesis)
        .map_err(|error| job_context.create_unsupported_error(error.message, error.origin))?;
    if matches!(style, RuleStyle::FastLas) {
        let ids: Vec<_> = task.list_fastlas_ids().collect();
        for (example, example_index) in solution.uncovered.iter_mut().zip(&hypothesis.uncovered) {
            if let ExampleIndex::Example(index) = example_index {
                example.id = Some(ids[*index].to_string());
            }
        }
    }
    Ok(solution)
}

pub(super) fn warn_about_unused_modes(job_context: &JobContext) {
    if job_context.task().dialect == Dialect::FastLas {
        for origin in las_learn::find_excluded_modes(job_context.task()) {
            let message = "no rule uses this mode, because it depends on a learned head; the ILASP dialect can learn such rules";
            job_context.send_warning("learned-body-mode", message.into(), origin);
        }
    }
}

/// Formats `rule` as FastLAS does, without type atoms for numeric variables.
pub(super) fn format_rule(rule: &Rule) -> String {
    let mut rule = rule.clone();
    let mut typed_variables = Vec::new();
    while let Some(BodyElement::Literal(literal)) = rule.body.last()
        && let Some(TermKind::Function(name, arguments)) =
            literal.as_symbolic().map(|atom| &atom.kind)
        && let [Term { kind: TermKind::Variable(variable), .. }] = &arguments[..]
        && variable
            .strip_prefix("V_")
            .and_then(|rest| rest.split_once('_'))
            .is_some_and(|(_, it)| it == name)
        && !typed_variables.contains(variable)
    {
        typed_variables.push(variable.clone());
        rule.body.pop();
    }
    rule.to_string()
}
