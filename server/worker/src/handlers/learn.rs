//! Selects the learner, and runs the built-in one.

use las_learn::Method;
use las_syntax::{Directive, StatementKind};

use super::external_learner::{FASTLAS, ILASP, run_external_learner};
use super::*;

const SEARCH_METHODS: [(SearchMethod, Method); 5] = [
    (SearchMethod::Direct, Method::Direct),
    (SearchMethod::Levels, Method::Levels),
    (SearchMethod::BottomUp, Method::BottomUp),
    (SearchMethod::Repair, Method::Repair),
    (SearchMethod::General, Method::General),
];

/// Runs the learner that the job or the task's `--weights` selects.
pub(super) fn learn_task(
    job_context: &mut JobContext,
    cache: &mut las_learn::IncrementalLearner,
    inputs: &Inputs,
    LearnJob { learner, search, style }: LearnJob,
) -> Result<Report, JobError> {
    match learner {
        Learner::Las if !job_context.task().options.fits_weights => {
            run_learner(job_context, Some(cache), search, style)
        }
        Learner::Las | Learner::Weights => preferences::fit_weights(job_context),
        Learner::Ilasp => run_external_learner(job_context, &ILASP, &inputs.flags),
        Learner::FastLas => run_external_learner(job_context, &FASTLAS, &inputs.flags),
    }
}

pub(super) fn run_learner(
    job_context: &JobContext,
    cache: Option<&mut las_learn::IncrementalLearner>,
    search: Option<SearchMethod>,
    style: RuleStyle,
) -> Result<Report, JobError> {
    warn_about_scripts(job_context);
    fastlas::warn_about_unused_modes(job_context);
    let method =
        SEARCH_METHODS.iter().find(|(it, _)| Some(*it) == search).map(|(_, method)| *method);
    let forward = |event| {
        (job_context.send)(match event {
            las_learn::Event::Phase(las_learn::Phase::Grounding) => Event::Phase(Phase::Grounding),
            las_learn::Event::Phase(las_learn::Phase::Space) => Event::Phase(Phase::Space),
            las_learn::Event::Phase(las_learn::Phase::Search) => Event::Phase(Phase::Search),
            las_learn::Event::Improved(best) => {
                Event::Improved(job_context.build_solution(&best, style))
            }
            las_learn::Event::LowerBound(bound) => Event::LowerBound(bound),
        });
    };
    let outcome = match cache.filter(|_| method.is_none()) {
        Some(cache) => cache.learn_task(job_context.loaded, job_context.cancel, &forward),
        None => las_learn::learn(
            job_context.task(),
            las_learn::LearnOptions { method, ..Default::default() },
            job_context.cancel,
            &forward,
        ),
    };
    let outcome = outcome
        .map_err(|error| job_context.create_unsupported_error(error.message, error.origin))?;
    let mut full_report = build_report(job_context, &outcome, style)?;
    if let Some(prediction) = &outcome.prediction {
        let mut satisfying = build_report(job_context, &prediction.satisfying, style)?;
        let mut violating = build_report(job_context, &prediction.violating, style)?;
        full_report.cause =
            full_report.cause.or(satisfying.cause.take().or(violating.cause.take()));
        full_report.prediction = Some(Box::new(Prediction { satisfying, violating }));
    }
    Ok(full_report)
}

fn build_report(
    job_context: &JobContext,
    outcome: &las_learn::Outcome,
    style: RuleStyle,
) -> Result<Report, JobError> {
    let gap =
        outcome.hypotheses.first().map(|best| best.score().saturating_sub(outcome.lower_bound));
    let (status, cause) = match outcome.status {
        las_learn::Status::Optimal => (Status::Optimal, None),
        las_learn::Status::Unsatisfiable => (Status::Unsatisfiable, None),
        _ if outcome.disagreement.is_some() => {
            (Status::Stopped, outcome.disagreement.clone().map(StopReason::Unconfirmed))
        }
        _ if gap.is_some_and(|gap| (1..=job_context.task().options.gap).contains(&gap)) => {
            (Status::Stopped, Some(StopReason::Gap))
        }
        las_learn::Status::Stopped => (Status::Stopped, Some(StopReason::Cancelled)),
    };
    let solutions =
        outcome.hypotheses.iter().map(|it| fastlas::build_final_solution(job_context, it, style));
    let mut solutions = solutions.collect::<Result<Vec<_>, _>>()?.into_iter();
    let to_search_method =
        |method| SEARCH_METHODS.iter().find(|(_, it)| it == method).map(|(search, _)| *search);
    Ok(Report {
        solution: solutions.next().unwrap_or_default(),
        alternatives: solutions.collect(),
        lower_bound: (status != Status::Unsatisfiable).then_some(outcome.lower_bound),
        cause,
        methods: outcome.methods.iter().filter_map(to_search_method).collect(),
        statistics: Some(Box::new(outcome.statistics.clone())),
        ..job_context.create_report(status)
    })
}

fn warn_about_scripts(job_context: &JobContext) {
    for (origin, statement) in job_context.loaded.iter_statements() {
        if let StatementKind::Directive(directive) = &statement.kind
            && matches!(**directive, Directive::Script { .. })
        {
            let message = "scripts are never run; to stop early or to list several solutions, \
                           use `--timeout`, `--gap` or `--best`";
            job_context.send_warning("ignored-script", message.into(), origin);
        }
    }
}
