//! Checks and times the `las` binary, as a whole process, on real and generated tasks.

mod breadth;
mod corpus;
mod experiments;
mod las;
mod lsp;
mod preferences;
mod process;
mod recorded;
mod relearn;
mod speed;
mod tasks;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, Subcommand};

use las::LasRunner;

#[derive(Parser)]
#[command(about)]
struct Arguments {
    /// The binary to run [default: the `las` beside this program]
    #[arg(long, global = true, value_name = "PATH")]
    las: Option<PathBuf>,
    /// Seconds after which a run of the learner is stopped
    #[arg(long, global = true, default_value_t = 60, value_name = "SECONDS")]
    timeout: u64,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Check scores, spaces and diagnostics against a corpus of recorded results
    Corpus(corpus::Arguments),
    /// Time the learner, and report which targets are met
    Speed(speed::Arguments),
    /// Time learning again in the editor after one example changes
    Relearn(relearn::Arguments),
    /// Measure accuracy and time under noise, and plot them
    Experiments(experiments::Arguments),
    /// Time the language server, and report which targets are met
    Lsp(lsp::Arguments),
    /// Time every command and request on tasks of several shapes and sizes
    Breadth(breadth::Arguments),
    /// Check that formatting and renaming leave the scores of a corpus unchanged
    Editing(lsp::editing::Arguments),
    /// Measure fitted weights and dialogues on simulated users, and plot their regret
    Preferences(preferences::Arguments),
}

/// Picks tasks by name.
#[derive(clap::Args)]
struct Filter {
    /// Only tasks whose name, such as `ilasp/arg-c1`, holds one of these
    #[arg(long = "filter", value_name = "TEXT")]
    parts: Vec<String>,
}

impl Filter {
    fn matches_name(&self, name: &str) -> bool {
        self.parts.is_empty() || self.parts.iter().any(|part| name.contains(part))
    }
}

fn main() -> Result<ExitCode> {
    let arguments = Arguments::parse();
    let program = match arguments.las {
        Some(program) => program,
        None => std::env::current_exe()?.with_file_name("las"),
    };
    let las = LasRunner::new(program, arguments.timeout)?;
    let has_passed = match arguments.command {
        Command::Corpus(arguments) => corpus::check_corpus(&las, &arguments)?,
        Command::Preferences(arguments) => preferences::run_benchmarks(&las, &arguments)?,
        Command::Speed(arguments) => speed::run_benchmark(&las, &arguments)?,
        Command::Lsp(arguments) => lsp::run_benchmark(&las, &arguments)?,
        Command::Breadth(arguments) => breadth::run_benchmark(&las, &arguments)?,
        Command::Editing(arguments) => lsp::editing::check_editing(&las, &arguments)?,
        Command::Relearn(arguments) => relearn::run_benchmark(&las, &arguments)?,
        Command::Experiments(arguments) => {
            experiments::run_experiments(&las, &arguments).map(|()| true)?
        }
    };
    Ok(if has_passed { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
