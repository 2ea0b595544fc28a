//! `las test`: scores a hypothesis, and prints the report as `las learn` does.

use std::path::PathBuf;

use las_worker::{JobError, TestJob};

use super::learn::run_and_report;
use crate::cli::common_args::WorkerArgs;
use crate::cli::exit_status::ExitStatus;
use crate::cli::job::{self, JobRunner};

#[derive(clap::Args)]
pub struct TestArgs {
    #[command(flatten)]
    worker_args: WorkerArgs,
    /// A file of rules; `-` is standard input
    #[arg(long, value_name = "FILE")]
    hypothesis: PathBuf,
}

pub fn run_test(
    arguments: TestArgs,
    flags: Vec<String>,
    json: bool,
) -> Result<ExitStatus, JobError> {
    let (path, text) = job::read_hypothesis(&arguments.hypothesis, &arguments.worker_args)?;
    run_and_report(
        JobRunner::new(arguments.worker_args, flags)?,
        TestJob { path, text },
        None,
        json,
        false,
    )
}
