//! `las export`: the background and a hypothesis as one clingo program.

use std::path::PathBuf;

use las_worker::{ExportJob, ExportResponse, JobError};
use serde_json::json;

use crate::cli::common_args::WorkerArgs;
use crate::cli::exit_status::ExitStatus;
use crate::cli::output::{self, Output};
use crate::cli::{job, tables};

#[derive(clap::Args)]
pub struct ExportArgs {
    #[command(flatten)]
    worker_args: WorkerArgs,
    /// A file of rules; `-` is standard input
    #[arg(long, value_name = "FILE")]
    hypothesis: PathBuf,
}

pub fn run_export(
    export: ExportArgs,
    mut flags: Vec<String>,
    json: bool,
) -> Result<ExitStatus, JobError> {
    tables::check_single_stdin_use(&export.worker_args.task, [&export.hypothesis])?;
    let job = ExportJob { hypothesis: tables::read_text(&export.hypothesis)? };
    flags.insert(0, job::NO_TIMEOUT.into());
    let ExportResponse { program } = job::run_job(export.worker_args, flags, job, None, |_| {})?;
    if json {
        output::print_json(&json!({ "program": program }));
    } else {
        let mut output = Output::new();
        program.lines().for_each(|line| output.write_code(line));
    }
    Ok(ExitStatus::Success)
}
