//! Scores a hypothesis that is supplied as text.

use std::collections::HashSet;

use las_space::BiasViolation;

use super::*;

/// A user-supplied rule with its cost and bias violations.
pub(super) struct AssessedRule {
    pub candidate: Candidate,
    pub source_origin: Origin,
    /// The bias violations that exclude the rule from the space.
    pub violations: Vec<BiasViolation>,
}

pub(super) fn run_test(job_context: &mut JobContext, file: SourceFile) -> Result<Report, JobError> {
    let rules = assess_rules(job_context, file)?;
    for AssessedRule { candidate, source_origin, violations } in &rules {
        let Some(BiasViolation { message, .. }) = violations.first() else { continue };
        let cost = fastlas::get_rule_cost(job_context.task(), candidate);
        let message =
            format!("this rule counts with cost {cost}, but is not in the space: {message}");
        job_context.send_warning("outside-space", message, *source_origin);
    }
    (job_context.send)(Event::Phase(Phase::Grounding));
    let candidates = rules.into_iter().map(|rule| rule.candidate).collect();
    let hypothesis = las_learn::evaluate_hypothesis(job_context.task(), candidates)
        .map_err(|error| job_context.create_unsupported_error(error.message, error.origin))?;
    Ok(Report {
        solution: fastlas::build_final_solution(job_context, &hypothesis, RuleStyle::Clingo)?,
        ..job_context.create_report(Status::Tested)
    })
}

/// Parses and assesses the distinct rules of `file`.
pub(super) fn assess_rules(
    job_context: &mut JobContext,
    file: SourceFile,
) -> Result<Vec<AssessedRule>, JobError> {
    let mut seen = HashSet::new();
    let mut rules = job_context.parse_rules(file)?;
    rules.retain(|written| seen.insert(written.rule.clone()));
    if job_context.task().dialect == Dialect::FastLas {
        let assessments = fastlas::assess_rules(job_context, &rules)?;
        return Ok(rules.into_iter().zip(assessments).map(from_assessment).collect());
    }
    let space = job_context.build_space()?;
    Ok(rules.into_iter().map(|written| assess_in_space(&space, written)).collect())
}

/// The cost is the rule's cost in the space, else the number before its `~`, else its length.
fn assess_in_space(
    space: &Space,
    HypothesisRule { rule, cost, origin }: HypothesisRule,
) -> AssessedRule {
    let (candidate, violations) = match space.check_membership(&rule) {
        las_space::Membership::In(candidate) => (Candidate { rule, ..candidate }, Vec::new()),
        las_space::Membership::Out(violations) => {
            let cost = cost.unwrap_or_else(|| las_space::compute_rule_length(&rule));
            (Candidate { rule, cost, origin, exclusive_level: None }, violations)
        }
    };
    AssessedRule { candidate, source_origin: origin, violations }
}

/// In the FastLAS dialect, `#bias` defines a cost for every rule.
fn from_assessment(
    (written, assessment): (HypothesisRule, las_learn::RuleAssessment),
) -> AssessedRule {
    let las_learn::RuleAssessment { cost, origin, violations } = assessment;
    let cost = cost.try_into().unwrap_or(u32::MAX);
    let origin = origin.filter(|_| violations.is_empty()).unwrap_or(written.origin);
    let candidate = Candidate { rule: written.rule, cost, origin, exclusive_level: None };
    AssessedRule { candidate, source_origin: written.origin, violations }
}
