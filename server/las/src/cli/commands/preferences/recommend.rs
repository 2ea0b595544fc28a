//! `las recommend`.

use std::path::PathBuf;

use las_worker::{JobError, RecommendJob};

use super::context_args::ContextArgs;
use super::render;
use crate::cli::common_args::WorkerArgs;
use crate::cli::exit_status::ExitStatus;
use crate::cli::job;
use crate::cli::output::{self, Output};
use crate::cli::progress::ProgressDisplay;

#[derive(clap::Args)]
pub struct RecommendArgs {
    #[command(flatten)]
    worker_args: WorkerArgs,
    #[command(flatten)]
    context_args: ContextArgs,
    /// A file of weak constraints to use [default: the weights that the task's feedback gives]
    #[arg(long, value_name = "FILE")]
    hypothesis: Option<PathBuf>,
}

pub fn run_recommend(
    arguments: RecommendArgs,
    flags: Vec<String>,
    json: bool,
) -> Result<ExitStatus, JobError> {
    let hypothesis = arguments.hypothesis.as_deref().map(job::read_input).transpose()?;
    let job = RecommendJob {
        context_source: arguments.context_args.read_context()?,
        hypothesis,
        preferred_atoms: None,
    };
    let response =
        job::run_job(arguments.worker_args, flags, job, Some(ProgressDisplay::new()), |_| {})?;
    if json {
        output::print_json(&serde_json::json!(response));
    } else {
        render::print_recommendations(&mut Output::new(), &response.recommendations);
    }
    Ok(ExitStatus::Success)
}
