//! `las explain`.

use std::path::PathBuf;

use las_worker::{
    Event, ExampleSelector, ExplainJob, ExplainSubject, Explanation, JobError, Status,
};

use crate::cli::common_args::WorkerArgs;
use crate::cli::exit_status::ExitStatus;
use crate::cli::job;
use crate::cli::output::{self, Output};
use crate::cli::progress::ProgressDisplay;

#[derive(clap::Args)]
pub struct ExplainArgs {
    #[command(flatten)]
    worker_args: WorkerArgs,
    /// Explain only the example or ordering with this id, or on this line
    #[arg(long, value_name = "ID")]
    example: Option<String>,
    /// Explain these rules instead of an optimum; `-` is standard input
    #[arg(long, value_name = "FILE")]
    hypothesis: Option<PathBuf>,
}

pub fn run_explain(
    arguments: ExplainArgs,
    mut flags: Vec<String>,
    json: bool,
) -> Result<ExitStatus, JobError> {
    let ExplainArgs { worker_args, example, hypothesis } = arguments;
    let subject = match hypothesis {
        Some(path) => {
            let (path, text) = job::read_hypothesis(&path, &worker_args)?;
            ExplainSubject::Rules { path, text, status: Status::Tested }
        }
        None => ExplainSubject::Outcome,
    };
    // A later flag takes precedence, so the user's `--timeout` overrides this default.
    flags.insert(0, format!("--timeout={}", Explanation::DEFAULT_TIMEOUT_SECONDS));
    let job = ExplainJob { subject, focus: example.map(ExampleSelector::Named), is_thorough: true };
    let mut partial_explanation = None;
    let response = job::run_job(worker_args, flags, job, Some(ProgressDisplay::new()), |event| {
        if let Event::Explained(explanation) = event {
            partial_explanation = Some(explanation.clone());
        }
    });
    let explanation = match (response, partial_explanation) {
        (Ok(explanation), _) => explanation,
        (Err(stop @ JobError::Stopped(_)), Some(explanation)) => {
            output::print_error(stop);
            *explanation
        }
        (Err(failure), _) => return Err(failure),
    };
    if json {
        output::print_json(&serde_json::json!(explanation));
    } else {
        let mut output = Output::new();
        explanation.format_lines().into_iter().for_each(|line| output.write_line(line));
    }
    Ok(match explanation.status {
        Status::Unsatisfiable => ExitStatus::Unsatisfiable,
        _ if explanation.complete => ExitStatus::Success,
        _ => ExitStatus::Stopped,
    })
}
