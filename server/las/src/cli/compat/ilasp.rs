//! `las ilasp`: ILASP's flags, output and exit codes, so that its users' scripts run unchanged.

use std::ffi::OsString;
use std::time::{Duration, Instant};

use las_worker::{
    Event, JobError, LearnJob, Learner, Phase, Report, RuleStyle, Status, StopReason, WorkerLimits,
};

use crate::cli::commands::space;
use crate::cli::common_args::{FileArgs, MemoryArgs, WorkerArgs, format_task_flags_help};
use crate::cli::exit_status::ExitStatus;
use crate::cli::failure::report_failure;
use crate::cli::output::{self, Output};
use crate::cli::{job, watchdog};

const VERSION_INFO: &str =
    "This is las-analyzer. It accepts every --version, and picks its algorithm from the task.";

pub fn run_ilasp(arguments: Vec<OsString>) -> ExitStatus {
    let (mut flags, other_arguments) = las_task::flags::partition_arguments(arguments);
    flags.push("--dialect=ilasp".into());
    watchdog::start_watchdog(las_task::flags::parse_timeout(&flags), |failure| {
        report_failure(failure, false)
    });
    let (mut files, mut should_list_space) = (Vec::new(), false);
    for argument in other_arguments {
        match &*argument.to_string_lossy() {
            "-s" | "--search-space" => should_list_space = true,
            "--version-info" => {
                Output::new().write_line(VERSION_INFO);
                return ExitStatus::Success;
            }
            flag @ ("-p" | "-t" | "--task-program" | "-st") => {
                output::print_error(format_args!(
                    "`{flag}` prints a program that only ILASP itself has"
                ));
                return ExitStatus::Errors;
            }
            flag if flag.starts_with('-') && flag != "-" => {
                Output::new().write_line(format_args!("Unknown option: \"{flag}\"."));
                return print_usage();
            }
            _ => files.push(argument.into()),
        }
    }
    if files.is_empty() {
        return print_usage();
    }
    let memory = MemoryArgs { memory_limit: WorkerLimits::DEFAULT_MEGABYTES };
    let worker_args =
        WorkerArgs { task: FileArgs { files }, threads: None, memory, is_wrapper: true };
    let result = if should_list_space {
        space::list_rules(worker_args, flags, RuleStyle::Ilasp)
    } else {
        run_learning(worker_args, flags)
    };
    result.unwrap_or_else(|failure| match report_failure(&failure, false) {
        ExitStatus::Usage => ExitStatus::Errors,
        exit_status => exit_status,
    })
}

fn print_usage() -> ExitStatus {
    let listing = "  -s, --search-space        Print the hypothesis space and stop";
    let quiet = "  -q, --quiet               Print only the hypothesis";
    let debug = "  -d, --debug               Print each better hypothesis as it is found";
    let flags = format_task_flags_help();
    Output::new().write_unescaped_text(&format!(
        "Usage: ILASP [options] FILE...\n\n{listing}\n{quiet}\n{debug}\n\n{flags}"
    ));
    ExitStatus::Errors
}

fn run_learning(worker_args: WorkerArgs, flags: Vec<String>) -> Result<ExitStatus, JobError> {
    let has_flag = |names: &[&str]| flags.iter().any(|flag| names.contains(&flag.as_str()));
    let (is_quiet, debug) = (has_flag(&["-q", "--quiet"]), has_flag(&["-d", "--debug"]));
    let prints_score = las_task::flags::get_ilasp_version(&flags) == Some("3");
    let mut output = Output::new();
    let (mut timer, mut iteration) = (PhaseTimer::new(), 0);
    let job = LearnJob { learner: Learner::Las, search: None, style: RuleStyle::Ilasp };
    let report = job::run_job(worker_args, flags, job, None, |event| {
        timer.record_event(event);
        if debug && let Event::Improved(solution) = event {
            iteration += 1;
            print_box(&mut output, [format!("%%{:^76}%%", format!("Iteration {iteration}"))]);
            output.write_line(format_args!(
                "%% Found hypothesis with score {} :",
                solution.score.unwrap_or_default()
            ));
            solution
                .rules
                .iter()
                .for_each(|rule| output.write_line(format_args!("%% {}", rule.text)));
            output.flush();
        }
    })?;
    if debug {
        output.write_line("%% Final Hypothesis:");
    }
    print_result(&mut output, &report, prints_score);
    if !is_quiet {
        print_box(&mut output, timer.format_rows());
    }
    match report.cause {
        None | Some(StopReason::Gap) => Ok(ExitStatus::Success),
        Some(cause) => Err(JobError::Stopped(cause)),
    }
}

fn print_result(output: &mut Output, report: &Report, prints_score: bool) {
    if report.status == Status::Unsatisfiable {
        return output.write_line("UNSATISFIABLE");
    }
    report.solution.rules.iter().for_each(|rule| output.write_code(&rule.text));
    output.write_line("");
    if let Some(score) = report.solution.score.filter(|_| prints_score) {
        output.write_line(format_args!("%% score = {score}"));
    }
    for (index, alternative) in report.alternatives.iter().enumerate() {
        let score = alternative.score.unwrap_or_default();
        output.write_line(format_args!("%% Solution {} (score {score})", index + 2));
        alternative
            .rules
            .iter()
            .for_each(|rule| output.write_line(format_args!("%% {}", rule.text)));
    }
}

fn print_box(output: &mut Output, rows: impl IntoIterator<Item = String>) {
    output.write_line("%".repeat(80));
    rows.into_iter().for_each(|row| output.write_line(row));
    output.write_line("%".repeat(80));
}

/// Measures the phases, and labels each with the closest ILASP phase name.
struct PhaseTimer {
    started: Instant,
    load_end: Option<Duration>,
    search_start: Option<Duration>,
}

impl PhaseTimer {
    fn new() -> PhaseTimer {
        PhaseTimer { started: Instant::now(), load_end: None, search_start: None }
    }

    fn record_event(&mut self, event: &Event) {
        let timestamp = match event {
            Event::Loaded { .. } => &mut self.load_end,
            Event::Phase(Phase::Grounding | Phase::Search) => &mut self.search_start,
            _ => return,
        };
        timestamp.get_or_insert(self.started.elapsed());
    }

    fn format_rows(&self) -> impl Iterator<Item = String> {
        let total = self.started.elapsed();
        let (load_end, search_start) =
            (self.load_end.unwrap_or(total), self.search_start.unwrap_or(total));
        let rows = [
            ("Pre-processing", load_end),
            ("Hypothesis Space Generation", search_start.saturating_sub(load_end)),
            ("Conflict analysis", Duration::ZERO),
            ("Counterexample search", Duration::ZERO),
            ("  - CDOEs", Duration::ZERO),
            ("  - CDPIs", Duration::ZERO),
            ("Hypothesis Search", total.saturating_sub(search_start)),
            ("Total", total),
        ];
        rows.into_iter()
            .map(|(label, time)| format!("%% {label:<40}: {}s", time.as_millis() as f64 / 1000.0))
    }
}
