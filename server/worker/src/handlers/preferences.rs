//! Weight fitting, recommendation, and the question and reply steps of a dialogue.

use las_prefer::Error;
use las_syntax::{Head, Rule};
use las_task::Polarity;

use super::solve::parse_rewritten_rules;
use super::*;

pub(super) fn fit_weights(job_context: &JobContext) -> Result<Report, JobError> {
    let task = job_context.task();
    let limits = task.injections.iter().map(|it| it.origin);
    for origin in limits.chain(task.bias.max_cost.iter().map(|it| it.origin)) {
        let message = "this limits only the exact search, and fitted weights do not follow it";
        job_context.send_warning("ignored-by-weights", message.into(), origin);
    }
    (job_context.send)(Event::Phase(Phase::Search));
    let hypothesis = las_prefer::learn_weights(task, job_context.cancel)
        .map_err(|it| to_job_error(job_context, it))?;
    Ok(Report {
        solution: job_context.build_solution(&hypothesis, RuleStyle::Clingo),
        learner: Learner::Weights,
        ..job_context.create_report(Status::Tested)
    })
}

pub(super) fn recommend_configurations(
    job_context: &mut JobContext,
    RecommendJob { context_source, hypothesis, preferred_atoms }: RecommendJob,
) -> Result<RecommendResponse, JobError> {
    let mut extra_rules = resolve_context(job_context, context_source)?;
    let mut rules = Vec::new();
    if let Some((path, text)) = hypothesis {
        extra_rules.extend(parse_rewritten_rules(job_context, SourceText { path, text })?);
    } else if !has_given_weights(job_context.task(), &extra_rules) {
        let fitted = las_prefer::learn_rules(job_context.task(), job_context.cancel);
        for fitted in fitted.map_err(|error| to_job_error(job_context, error))? {
            rules.push(fitted.rule.to_string());
            extra_rules.push(Rule::clone(&fitted.rule));
        }
    }
    (job_context.send)(Event::Phase(Phase::Search));
    match las_prefer::recommend_configurations(
        job_context.task(),
        &extra_rules,
        preferred_atoms.as_deref(),
        job_context.cancel,
    ) {
        Ok(recommendations) => Ok(RecommendResponse { rules, recommendations }),
        Err(error) => Err(to_job_error(job_context, error)),
    }
}

/// Returns true if the task or `context` has weak constraints, and the task lacks a hypothesis
/// space or feedback.
fn has_given_weights(task: &Task, context: &[Rule]) -> bool {
    let mut rules = task.background.iter().map(|rule| &rule.value).chain(context);
    let has_space = !task.bias.modes.is_empty() || !task.bias.listed.is_empty();
    let has_feedback =
        !task.orderings.is_empty() || task.examples.iter().any(|it| it.polarity == Polarity::Best);
    rules.any(|rule| matches!(rule.head, Head::Weak(_))) && !(has_space && has_feedback)
}

pub(super) fn create_question(
    job_context: &mut JobContext,
    QuestionJob { context_source, options }: QuestionJob,
) -> Result<ElicitQuestion, JobError> {
    let context = resolve_context(job_context, context_source)?;
    let question =
        las_prefer::build_question(job_context.task(), &context, options, job_context.cancel);
    question.map_err(|error| to_job_error(job_context, error))
}

pub(super) fn record_reply(
    job_context: &mut JobContext,
    RecordReplyJob { context_source, question, reply }: RecordReplyJob,
) -> Result<RecordReplyResponse, JobError> {
    let context = resolve_context(job_context, context_source)?;
    match las_prefer::record_reply(
        job_context.task(),
        &context,
        &question,
        &reply,
        job_context.cancel,
    ) {
        Ok(text) => Ok(RecordReplyResponse::Accepted(text)),
        Err(Error::Rejected(message)) => Ok(RecordReplyResponse::Rejected(message)),
        Err(error) => Err(to_job_error(job_context, error)),
    }
}

fn resolve_context(
    job_context: &mut JobContext,
    context_source: ContextSource,
) -> Result<Vec<Rule>, JobError> {
    match context_source {
        ContextSource::Plain => Ok(Vec::new()),
        ContextSource::Context { path, text } => {
            parse_rewritten_rules(job_context, SourceText { path, text })
        }
        ContextSource::Example(id) => {
            let mut examples = job_context.task().examples.iter();
            match examples.find(|example| example.id.as_deref() == Some(&id)) {
                Some(example) => Ok(example.context.to_vec()),
                None => Err(JobError::Usage(format!("no example has the id `{id}`"))),
            }
        }
    }
}

fn to_job_error(job_context: &JobContext, error: Error) -> JobError {
    match error {
        Error::Cancelled => JobError::Stopped(StopReason::Cancelled),
        Error::Rejected(message) => JobError::Usage(message),
        Error::Task(cause) => job_context.create_unsupported_error(cause.message, cause.origin),
        Error::Infeasible(cause) => {
            let mut job_error = job_context.create_unsupported_error(cause.message, cause.origin);
            if let JobError::Errors(errors) = &mut job_error {
                errors[0].code = INFEASIBLE.into();
            }
            job_error
        }
    }
}
