//! `las eval`: cross-validation, or a test file, and learning curves.

mod coverage;
mod curve;
mod folds;
mod summary;

use std::path::PathBuf;

use crate::cli::common_args::WorkerArgs;
use crate::cli::destination::{self, Destination};
use crate::cli::exit_status::ExitStatus;
use crate::cli::tables::{self, TableFormat};
use crate::cli::{job, output, watchdog};
use folds::Experiment;
use las_worker::{
    FoldScheme, JobError, PartitionParams, PlanEvaluationJob, Request, TestFile, Worker,
};
use summary::EvaluationSummary;

#[derive(clap::Args)]
pub struct EvaluateArgs {
    #[command(flatten)]
    worker_args: WorkerArgs,
    /// Learn K times, each time testing on one Kth of the examples
    #[arg(long, value_name = "K", default_value_t = 5, value_parser = clap::value_parser!(u16).range(2..))]
    folds: u16,
    /// Learn from the whole task, and test on these examples, or on these rows (.csv or .tsv)
    #[arg(long, value_name = "FILE", conflicts_with = "folds")]
    test: Option<PathBuf>,
    /// Decides which examples go into which fold
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Keep together the examples in whose ids this regular expression matches the same text
    #[arg(long, value_name = "PATTERN")]
    group: Option<String>,
    /// Write a learning curve to this CSV file
    #[arg(long, value_name = "FILE")]
    curve: Option<PathBuf>,
    /// Draw a learning curve in this SVG file
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,
    /// The points of the curve [default: 5 with --curve or --plot, else no curve]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(2..=100))]
    points: Option<u16>,
    /// Overwrite those files if they exist
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    format: TableFormat,
}

const DEFAULT_POINT_COUNT: usize = 5;

pub fn run_evaluate(
    arguments: EvaluateArgs,
    flags: Vec<String>,
    json: bool,
) -> Result<ExitStatus, JobError> {
    let partition = arguments.build_partition()?;
    let EvaluateArgs { worker_args, curve, plot, force, test, .. } = arguments;
    let limits = worker_args.get_limits();
    let (inputs, scheme) =
        (job::collect_inputs(worker_args.task, flags)?, partition.scheme.clone());

    let mut request = Request { inputs: inputs.clone(), job: PlanEvaluationJob { partition } };
    request.inputs.flags.push(job::NO_TIMEOUT.into());
    let plan = watchdog::run_cancellable(|it| {
        Worker::new(crate::get_executable_path(), limits).run_job(request, it, |_| {})
    })?;
    let mut input_paths = Vec::from_iter(test);
    if curve.is_some() || plot.is_some() {
        // The test inputs are the training inputs plus the test file.
        let all_inputs = plan.test_inputs.as_ref().map_or(&inputs, |(inputs, _)| inputs);
        input_paths.extend(destination::list_task_files(all_inputs)?);
    }
    let [curve, plot] = Destination::validate_paths([curve, plot], &input_paths, force)?;
    let fold_results = watchdog::run_cancellable(|cancel| {
        Experiment { inputs, plan: &plan, scheme: &scheme, cancel: cancel.create_child() }
            .run_folds(limits)
    })?;
    let summary = EvaluationSummary::new(&plan, &scheme, &fold_results);
    if json {
        output::print_json(&serde_json::json!(summary));
    } else {
        summary.print_summary();
    }
    if let Some(destination) = curve {
        destination.write(&curve::format_csv(&summary.curve))?;
    }
    if let Some(destination) = plot {
        destination.write(&curve::render_svg(&summary.curve))?;
    }
    Ok(summary.get_exit_code())
}

impl EvaluateArgs {
    fn build_partition(&self) -> Result<PartitionParams, JobError> {
        tables::check_single_stdin_use(&self.worker_args.task, &self.test)?;
        let test = match &self.test {
            Some(path) if tables::is_table(path) => {
                Some(TestFile::Table(self.format.read_table(path)?))
            }
            Some(path) => Some(TestFile::Examples(tables::read_text(path)?)),
            None => None,
        };
        let default_point_count =
            if self.curve.is_some() || self.plot.is_some() { DEFAULT_POINT_COUNT } else { 1 };
        let scheme = FoldScheme {
            folds: if test.is_some() { 1 } else { self.folds.into() },
            parts: self.points.map_or(default_point_count, usize::from),
            seed: self.seed,
            group: self.group.clone(),
        };
        Ok(PartitionParams { scheme, test })
    }
}
