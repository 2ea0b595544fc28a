//! `las learn`. Plain output is a clingo program, with all other information in
//! comments.

use las_worker::{
    Diagnostic, Event, Job, JobError, LearnJob, Learner, Report, RuleStyle, SearchMethod, Solution,
    Status, StopReason,
};

use crate::cli::common_args::WorkerArgs;
use crate::cli::diagnostics;
use crate::cli::exit_status::ExitStatus;
use crate::cli::job::{self, JobRunner};
use crate::cli::output::{self, Output};
use crate::cli::progress::ProgressDisplay;
use crate::cli::warnings::PendingWarnings;

#[derive(clap::Args)]
pub struct LearnArgs {
    #[command(flatten)]
    worker_args: WorkerArgs,
    /// Which learner to run
    #[arg(long, value_enum, default_value_t)]
    learner: Learner,
    /// Also print the learner's statistics, as comments
    #[arg(long)]
    stats: bool,
    #[arg(long, value_enum, hide = true)]
    search: Option<SearchMethod>,
}

pub fn run_learn(
    arguments: LearnArgs,
    flags: Vec<String>,
    json: bool,
) -> Result<ExitStatus, JobError> {
    let job =
        LearnJob { learner: arguments.learner, search: arguments.search, style: RuleStyle::Clingo };
    let limits = arguments.worker_args.get_limits();
    let runner = JobRunner::new(arguments.worker_args, flags)?;
    let pending = PendingWarnings::start(runner.inputs.clone(), limits);
    run_and_report(runner, job, Some(pending), json, arguments.stats)
}

/// Shows each warning as soon as it is computed, since learning can be slow.
fn run_with_warnings(
    mut runner: JobRunner,
    job: impl Job<Response = Report>,
    pending: Option<PendingWarnings>,
) -> Result<(Report, Vec<Diagnostic>), JobError> {
    let (mut progress, mut warnings, mut is_loaded) = (ProgressDisplay::new(), Vec::new(), false);
    let response = runner.run_job(job, |event| {
        job::show_event(event, Some(&mut progress));
        match (event, &pending) {
            (Event::Loaded { .. }, _) => is_loaded = true,
            (Event::Warning(warning), _) => warnings.push(warning.clone()),
            // Warnings are omitted for a task with errors.
            (Event::Tick, Some(pending)) if is_loaded => {
                let ready = pending.try_take();
                if !ready.is_empty() {
                    progress.hide();
                    diagnostics::print_diagnostics(&ready);
                    warnings.extend(ready);
                }
            }
            _ => {}
        }
    })?;
    progress.hide();
    let remaining = pending.map(PendingWarnings::wait).unwrap_or_default();
    diagnostics::print_diagnostics(&remaining);
    warnings.extend(remaining);
    warnings.sort_by_cached_key(|Diagnostic { excerpt, code, .. }| {
        (excerpt.file.clone(), excerpt.line, excerpt.column, code.clone())
    });
    Ok((response, warnings))
}

pub(super) fn run_and_report(
    runner: JobRunner,
    job: impl Job<Response = Report>,
    pending: Option<PendingWarnings>,
    json: bool,
    prints_statistics: bool,
) -> Result<ExitStatus, JobError> {
    let (report, warnings) = run_with_warnings(runner, job, pending)?;
    if json {
        let mut value = serde_json::json!(report);
        value["cause"] = report.cause.as_ref().map(StopReason::to_string).into();
        value["warnings"] = diagnostics::to_json(&warnings);
        output::print_json(&value);
    } else {
        print_report(&report);
        if prints_statistics && let Some(statistics) = &report.statistics {
            let mut output = Output::new();
            statistics
                .to_string()
                .lines()
                .for_each(|line| output.write_line(format_args!("% {line}")));
        }
    }
    Ok(match (report.status, report.cause) {
        (Status::Unsatisfiable, _) => ExitStatus::Unsatisfiable,
        (_, None | Some(StopReason::Gap)) => ExitStatus::Success,
        (_, Some(cause)) => {
            output::print_error(JobError::Stopped(cause));
            ExitStatus::Stopped
        }
    })
}

fn print_report(report: &Report) {
    let mut output = Output::new();
    let solution = &report.solution;
    solution.rules.iter().for_each(|rule| output.write_code(&rule.text));
    output.write_line(format_args!("% {}", format_summary(report)));
    print_uncovered(&mut output, solution);
    for (index, alternative) in report.alternatives.iter().enumerate() {
        output.write_line(format_args!(
            "% Hypothesis {}: {}",
            index + 2,
            format_score(alternative)
        ));
        alternative
            .rules
            .iter()
            .for_each(|rule| output.write_line(format_args!("%   {}", rule.text)));
        print_uncovered(&mut output, alternative);
    }
    let Some(prediction) = &report.prediction else { return };
    for (side, report) in
        [("Satisfying", &prediction.satisfying), ("Violating", &prediction.violating)]
    {
        output.write_line(format_args!("% {side} the prediction. {}", format_summary(report)));
        report
            .solution
            .rules
            .iter()
            .for_each(|rule| output.write_line(format_args!("%   {}", rule.text)));
        print_uncovered(&mut output, &report.solution);
    }
}

fn format_summary(report: &Report) -> String {
    let (score, dialect) = (format_score(&report.solution), report.dialect.name());
    let covered = format!(
        "covers {} of {}",
        las_syntax::format_thousands(report.example_count - report.solution.uncovered.len()),
        las_syntax::format_count(report.example_count, "example")
    );
    let bound = report.lower_bound.unwrap_or_default();
    let cause = report.cause.as_ref().map(StopReason::to_string).unwrap_or_default();
    let summary = match (report.status, report.learner) {
        (Status::Optimal, _) => format!("Optimal: {score}; {covered}"),
        (Status::Tested, Learner::Las) => format!("Tested: {score}; {covered}"),
        (Status::Tested, Learner::Weights) => format!("Fitted weights: {score}; {covered}"),
        (Status::Tested, Learner::Ilasp) => format!("ILASP's hypothesis: {score}; {covered}"),
        (Status::Tested, Learner::FastLas) => format!("FastLAS's hypothesis: {score}; {covered}"),
        (Status::Unsatisfiable, Learner::FastLas) => "Unsatisfiable, according to FastLAS".into(),
        (Status::Unsatisfiable, Learner::Las | Learner::Weights) => {
            "Unsatisfiable: no hypothesis in the space covers the examples that have no penalty"
                .into()
        }
        (Status::Unsatisfiable, Learner::Ilasp) => "Unsatisfiable, according to ILASP".into(),
        (Status::Stopped, _) if report.solution.score.is_none() => {
            format!("Stopped ({cause}): no hypothesis yet; lower bound {bound}")
        }
        (Status::Stopped, _) => {
            format!("Stopped ({cause}): {score}; lower bound {bound}; {covered}")
        }
    };
    format!("{summary}; {dialect} dialect")
}

fn format_score(solution: &Solution) -> String {
    match (solution.score, solution.cost, solution.penalty) {
        (Some(score), Some(cost), Some(penalty)) => {
            format!("score {score} (cost {cost}, penalty {penalty})")
        }
        _ => "no score, as an example without a penalty is uncovered".into(),
    }
}

fn print_uncovered(output: &mut Output, solution: &Solution) {
    for example in &solution.uncovered {
        let id = example.id.as_ref().map(|id| format!("{id} ")).unwrap_or_default();
        let penalty =
            example.penalty.map_or("must be covered".into(), |it| format!("penalty {it}"));
        output.write_line(format_args!("% Uncovered: {id}at {}, {penalty}", example.location));
    }
}
