//! Queries on the hypothesis space.

use std::ops::ControlFlow;

use las_space::CountEffort;

use super::*;

pub(super) fn list_rules(
    job_context: &JobContext,
    style: RuleStyle,
) -> Result<SpaceSummary, JobError> {
    if job_context.task().dialect == Dialect::FastLas {
        return fastlas::describe_space(job_context, fastlas::MAX_LISTING_BODIES)
            .map(SpaceSummary::Description);
    }
    let format_rule = job_context.create_rule_formatter(style);
    let mut count = 0;
    let listing = job_context.build_space()?.enumerate_rules(|rule| {
        (job_context.send)(Event::Rule { cost: rule.cost, text: format_rule(&rule) });
        count += 1;
        if job_context.cancel.is_cancelled() {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    });
    match listing {
        ControlFlow::Continue(()) => Ok(SpaceSummary::Count(RuleCount { count, exact: true })),
        ControlFlow::Break(()) => Err(JobError::Stopped(StopReason::Cancelled)),
    }
}

pub(super) fn count_rules(job_context: &JobContext) -> Result<SpaceSummary, JobError> {
    if job_context.task().dialect == Dialect::FastLas {
        return fastlas::describe_space(job_context, 0).map(SpaceSummary::Description);
    }
    let count = job_context.build_space()?.count_rules(CountEffort::Thorough);
    Ok(SpaceSummary::Count(RuleCount { count: count.rule_count, exact: count.is_exact }))
}

pub(super) fn check_membership(
    job_context: &mut JobContext,
    mut text: String,
) -> Result<SpaceMembership, JobError> {
    if !text.trim_end().ends_with(['.', ']']) {
        text.push('.');
    }
    let [written] = &job_context.parse_rules(SourceFile::new("--why".into(), text.into()))?[..]
    else {
        return Err(JobError::Usage("`--why` takes one rule".into()));
    };
    let (cost, violations) = if job_context.task().dialect == Dialect::FastLas {
        let assessment =
            fastlas::assess_rules(job_context, std::slice::from_ref(written))?.remove(0);
        (assessment.violations.is_empty().then_some(assessment.cost), assessment.violations)
    } else {
        match job_context.build_space()?.check_membership(&written.rule) {
            las_space::Membership::In(candidate) => (Some(candidate.cost.into()), Vec::new()),
            las_space::Membership::Out(violations) => (None, violations),
        }
    };
    let reasons = violations.into_iter().map(|violation| ViolationReport {
        code: violation.kind.code().into(),
        message: violation.message,
        location: violation.origin.map(|origin| job_context.to_source_location(origin)),
    });
    Ok(SpaceMembership {
        rule: written.rule.to_string(),
        in_space: cost.is_some(),
        cost,
        reasons: reasons.collect(),
    })
}
