//! `las fastlas`: FastLAS's flags, output and exit codes, so that its users' scripts run unchanged.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::Parser;
use las_worker::{
    DescribeSpaceJob, JobError, LearnJob, Learner, Report, RuleStyle, SpaceDescription, Status,
    StopReason,
};

use super::cache::ExampleCache;
use crate::cli::common_args::{FileArgs, MemoryArgs, WorkerArgs, format_task_flags_help};
use crate::cli::exit_status::ExitStatus;
use crate::cli::failure::report_failure;
use crate::cli::job::{self, JobRunner};
use crate::cli::output::{self, Output};
use crate::cli::watchdog;

mod flag_aliases;

/// Learns as FastLAS 2.1.0 does. `--opl` and `--nopl` mean the same, and neither is needed.
#[derive(Parser)]
#[command(name = "FastLAS", no_binary_name = true, after_help = format_task_flags_help())]
struct Arguments {
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    #[arg(long = "file_names", hide = true)]
    named_files: Vec<PathBuf>,
    /// Print only the score
    #[arg(long)]
    score_only: bool,
    /// First print the number of candidate rules
    #[arg(long)]
    space_size: bool,
    /// Print the choice among the candidate rules as an ASP program, and stop
    #[arg(long)]
    output_solve_program: bool,
    /// Add the examples of an earlier run
    #[arg(long, value_name = "FILE")]
    read_cache: Option<PathBuf>,
    /// Save all examples for a later run
    #[arg(long, value_name = "FILE")]
    write_cache: Option<PathBuf>,
    /// How many threads to use [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(..=1024))]
    threads: Option<u16>,
    #[command(flatten)]
    memory: MemoryArgs,
    /// Print the version
    #[arg(long)]
    version: bool,
}

pub fn run_fastlas(arguments: Vec<OsString>) -> ExitStatus {
    let (mut flags, other_arguments) =
        las_task::flags::partition_arguments(flag_aliases::normalize_flags(arguments));
    flags.push("--dialect=fastlas".into());
    watchdog::start_watchdog(las_task::flags::parse_timeout(&flags), |failure| {
        report_failure(failure, false)
    });
    if let Some(flag) =
        other_arguments.iter().find_map(|argument| flag_aliases::find_override(argument))
    {
        output::print_error(format_args!(
            "`{flag}` replaces a program that only FastLAS itself has"
        ));
        return ExitStatus::Usage;
    }
    let mut arguments = Arguments::parse_from(other_arguments);
    arguments.files.append(&mut arguments.named_files);
    if arguments.version {
        Output::new().write_line(format_args!(
            "FastLAS version 2.1.0 (emulated by las-analyzer {}).",
            env!("CARGO_PKG_VERSION")
        ));
        return ExitStatus::Success;
    }
    if arguments.files.is_empty() {
        output::print_error("usage: FastLAS [ --opl | --nopl ] file_name");
        return ExitStatus::Errors;
    }
    if let Some(missing) =
        arguments.files.iter().find(|file| !job::is_standard_input(file) && !file.exists())
    {
        output::print_error(format_args!("Error opening {}", missing.display()));
        return ExitStatus::OpenFailed;
    }
    run_learning(arguments, flags).unwrap_or_else(|failure| report_failure(&failure, false))
}

fn run_learning(arguments: Arguments, flags: Vec<String>) -> Result<ExitStatus, JobError> {
    let has_flag = |name: &str| flags.iter().any(|flag| flag == name);
    let (debug, uses_abduction) = (has_flag("--debug"), has_flag("--nopl") || has_flag("--fl2"));
    let Arguments { files, threads, memory, .. } = arguments;
    let worker_args = WorkerArgs { task: FileArgs { files }, threads, memory, is_wrapper: true };
    let mut runner = JobRunner::new(worker_args, flags)?;
    let inputs = &mut runner.inputs;
    let uses_cache = arguments.read_cache.is_some() || arguments.write_cache.is_some();
    let mut cache = uses_cache.then(|| ExampleCache::from_inputs(inputs)).transpose()?;
    // Validate before the cache is added to `inputs`: a run may read and write the same cache file.
    let destination =
        arguments.write_cache.map(|path| ExampleCache::check_target(path, inputs)).transpose()?;
    if let Some((cache, path)) = cache.as_mut().zip(arguments.read_cache.as_ref()) {
        cache.merge_from_file(path, inputs)?;
    }

    let needs_description = debug || arguments.space_size || arguments.output_solve_program;
    let description =
        needs_description.then(|| runner.run_job(DescribeSpaceJob, |_| {})).transpose()?;
    let job = LearnJob { learner: Learner::Las, search: None, style: RuleStyle::FastLas };
    let report =
        (!arguments.output_solve_program).then(|| runner.run_job(job, |_| {})).transpose()?;
    if let Some((cache, destination)) = cache.zip(destination) {
        cache.write_to_file(&destination)?;
    }

    let mut output = Output::new();
    if let Some(description) = &description {
        if debug {
            print_stages(&mut output, description, uses_abduction);
        }
        if arguments.space_size {
            output.write_line(format_args!("% SPACE SIZE: {}", description.rules.len()));
        }
        if arguments.output_solve_program {
            description.program.lines().for_each(|line| output.write_line(line));
        }
    }
    let Some(report) = report else { return Ok(ExitStatus::Success) };
    print_result(&mut output, &report, arguments.score_only, debug);
    match report.cause {
        None => Ok(ExitStatus::Success),
        // Matches FastLAS's output on timeout.
        Some(StopReason::Timeout | StopReason::Gap) if report.solution.score.is_some() => {
            Ok(ExitStatus::Success)
        }
        Some(cause) => Err(JobError::Stopped(cause)),
    }
}

/// Prints the section headings of FastLAS's `--debug` output. Only the last set, `S_M`, has an
/// equivalent here.
fn print_stages(output: &mut Output, description: &SpaceDescription, uses_abduction: bool) {
    if uses_abduction {
        output.write_unescaped_text("Abducing...\n\nPossibilities:\n\n\n");
    }
    output
        .write_unescaped_text("Computing SAT-sufficient subset...\n\nC^+(T):\n\n\n\nC^-(T):\n\n\n");
    output.write_unescaped_text(
        "Generalising...\n\nG^+(T):\n\n\n\nComputing opt-sufficient subset...\n\nS_M:\n",
    );
    description
        .rules
        .iter()
        .for_each(|rule| output.write_code(&format!("{} ~ {}", rule.cost, rule.text)));
    output.write_unescaped_text("\n\nSolving...\n\n");
}

fn print_result(output: &mut Output, report: &Report, is_score_only: bool, debug: bool) {
    let Some(prediction) = &report.prediction else {
        return if is_score_only {
            output.write_unescaped_text(&format_score(report))
        } else {
            print_hypothesis(output, report, debug)
        };
    };
    if is_score_only {
        return output.write_unescaped_text(&format!(
            "{};{}",
            format_score(&prediction.satisfying),
            format_score(&prediction.violating)
        ));
    }
    let get_rank = |side: &Report| if side.status == Status::Stopped { "Best" } else { "Optimal" };
    let (satisfying, violating) = (&prediction.satisfying, &prediction.violating);
    output.write_line(format_args!(
        "% {} hypothesis satisfying the prediction:",
        get_rank(satisfying)
    ));
    output.write_line("");
    print_hypothesis(output, satisfying, true);
    output.write_unescaped_text("\n\n");
    output.write_line(format_args!(
        "% {} hypothesis not satisfying the prediction:",
        get_rank(violating)
    ));
    output.write_line("");
    print_hypothesis(output, violating, true);
}

/// FastLAS prints a number even for an unsatisfiable task, which is indistinguishable from a score.
/// This returns `UNSATISFIABLE` instead.
fn format_score(report: &Report) -> String {
    match (report.solution.score, report.status) {
        (Some(score), _) => score.to_string(),
        (None, Status::Unsatisfiable) => "UNSATISFIABLE".into(),
        (None, _) => String::new(),
    }
}

fn print_hypothesis(output: &mut Output, report: &Report, has_summary: bool) {
    let solution = &report.solution;
    if report.status == Status::Unsatisfiable {
        output.write_unescaped_text("UNSATISFIABLE");
    }
    solution.rules.iter().for_each(|rule| output.write_code(&rule.text));
    if has_summary {
        let uncovered: Vec<&str> =
            solution.uncovered.iter().filter_map(|example| example.id.as_deref()).collect();
        output.write_unescaped_text("\n\n{\n");
        output.write_line(format_args!("  \"Length\": {},", solution.cost.unwrap_or_default()));
        output.write_line(format_args!(
            "  \"Noisy Example Penalty\": {},",
            solution.penalty.unwrap_or_default()
        ));
        output.write_line(format_args!("  \"Uncovered Examples\": [{} ],", uncovered.join(", ")));
        output.write_line(format_args!(
            "  \"Final Semi-decomposable Representation\": [{} ]",
            solution.final_penalties.join(", ")
        ));
        output.write_line("}");
    }
}
