//! The command line: a thin front end to the IDE analysis and the worker's jobs.

mod commands;
mod common_args;
mod compat;
mod destination;
mod diagnostics;
mod exit_status;
mod failure;
mod job;
mod output;
mod progress;
mod tables;
mod warnings;
mod watchdog;

use std::ffi::OsString;
use std::path::Path;

use clap::{CommandFactory, Parser, Subcommand};
use las_worker::JobError;

use self::commands::preferences::{elicit, recommend};
use self::commands::{
    check, completions, evaluate, explain, export, format, import, learn, solve, space, test,
};
use self::compat::{fastlas, ilasp};
use self::exit_status::ExitStatus;
use self::failure::report_failure;

/// A language server and exact learner for .las tasks
#[derive(Parser)]
#[command(name = "las", version, after_help = EXIT_CODES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Print the result as JSON
    #[arg(long, global = true)]
    json: bool,
}

const EXIT_CODES: &str = "Exit codes: 0 success, 1 the task has errors, 2 bad usage or an \
                          unreadable file, 3 no solution exists, 4 stopped early";

#[derive(Subcommand)]
enum Command {
    /// Find the errors in a task
    Check(check::CheckArgs),
    /// List the hypothesis space, count it, or ask about one rule
    Space(space::SpaceArgs),
    /// Find an optimal hypothesis
    Learn(learn::LearnArgs),
    /// Score a hypothesis on a task
    Test(test::TestArgs),
    /// Construct the best configurations under given or fitted weights
    Recommend(recommend::RecommendArgs),
    /// Ask for preferences, and append the answers to the first file
    Elicit(elicit::ElicitArgs),
    /// Explain why there is no solution, or what the optimum does and why it leaves examples
    /// uncovered
    Explain(explain::ExplainArgs),
    /// Write a task that learns one column of a table from the others
    Import(import::ImportArgs),
    /// Measure how learned rules do on examples that they have not seen
    Eval(evaluate::EvaluateArgs),
    /// Apply a hypothesis to one case, or to the rows of a table
    Solve(solve::SolveArgs),
    /// Print the background and a hypothesis as one clingo program
    Export(export::ExportArgs),
    /// Format files in place, keeping their comments and meaning
    Fmt(format::FormatArgs),
    /// Print the script that completes these commands in a shell
    Completions(completions::CompletionsArgs),
    /// Serve the Language Server Protocol on standard input and output
    Lsp {
        /// Some editors always pass this
        #[arg(long, hide = true)]
        stdio: bool,
    },
    /// Behave as ILASP does, for existing scripts
    Ilasp {
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        arguments: Vec<OsString>,
    },
    /// Behave as FastLAS does, for existing scripts
    Fastlas {
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        arguments: Vec<OsString>,
    },
}

pub fn run_cli(mut arguments: Vec<OsString>) -> ExitStatus {
    let name = arguments.first().and_then(|program| Path::new(program).file_stem());
    for (tool, run) in
        [("ilasp", ilasp::run_ilasp as fn(_) -> _), ("fastlas", fastlas::run_fastlas)]
    {
        if name.is_some_and(|name| name.eq_ignore_ascii_case(tool)) {
            return run(arguments.split_off(1));
        }
        if arguments.get(1).is_some_and(|command| command == tool) {
            return run(arguments.split_off(2));
        }
    }
    // clap cannot parse flags such as `-ml=4`, so the task flags are extracted first.
    let (flags, other_arguments) = las_task::flags::partition_arguments(arguments);
    let Cli { command, json } = Cli::parse_from(other_arguments);
    let report_error = move |failure: &JobError| report_failure(failure, json);
    match command {
        Command::Lsp { .. } | Command::Ilasp { .. } | Command::Fastlas { .. } => {}
        // The timeout of these commands applies per question, per fold, or to the generated task.
        Command::Elicit(_) | Command::Eval(_) | Command::Import(_) => {
            watchdog::start_watchdog(None, report_error)
        }
        _ => watchdog::start_watchdog(las_task::flags::parse_timeout(&flags), report_error),
    }
    let result = match command {
        Command::Check(check) => check::run_check(check, flags, json),
        Command::Space(space) => space::run_space(space, flags, json),
        Command::Learn(learn) => learn::run_learn(learn, flags, json),
        Command::Test(test) => test::run_test(test, flags, json),
        Command::Recommend(recommend) => recommend::run_recommend(recommend, flags, json),
        Command::Elicit(elicit) => elicit::run_elicit(elicit, flags, json),
        Command::Explain(explain) => explain::run_explain(explain, flags, json),
        Command::Import(import) => import::run_import(import, flags, json),
        Command::Eval(evaluate) => evaluate::run_evaluate(evaluate, flags, json),
        Command::Solve(solve) => solve::run_solve(solve, flags, json),
        Command::Export(export) => export::run_export(export, flags, json),
        Command::Fmt(format) => format::run_format(format, json),
        Command::Completions(completions) => {
            Ok(completions::run_completions(completions, Cli::command()))
        }
        Command::Lsp { .. } => match crate::lsp::run_server() {
            Ok(was_shut_down) => {
                Ok(if was_shut_down { ExitStatus::Success } else { ExitStatus::Errors })
            }
            Err(error) => Err(JobError::Usage(format!("the language server failed: {error}"))),
        },
        Command::Ilasp { arguments } => return ilasp::run_ilasp(arguments),
        Command::Fastlas { arguments } => return fastlas::run_fastlas(arguments),
    };
    result.unwrap_or_else(|failure| report_error(&failure))
}
