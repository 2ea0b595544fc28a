//! `las solve`: the answer sets of one context, or a prediction for each row of a table.

use std::path::PathBuf;

use las_worker::{
    AnswerSetQuery, JobError, PredictJob, Predictions, ReasoningMode, RowPrediction, SolveContext,
    SolveJob, SourceText,
};
use serde_json::json;

use crate::cli::common_args::WorkerArgs;
use crate::cli::exit_status::ExitStatus;
use crate::cli::job;
use crate::cli::output::{self, Output};
use crate::cli::tables::{self, TableFormat};

#[derive(clap::Args)]
pub struct SolveArgs {
    #[command(flatten)]
    worker_args: WorkerArgs,
    /// A file of rules; `-` is standard input
    #[arg(long, value_name = "FILE")]
    hypothesis: PathBuf,
    /// Solve the context of this example
    #[arg(long, value_name = "ID", group = "context_source")]
    example: Option<String>,
    /// Solve the rules of this file as a context
    #[arg(long, value_name = "FILE", group = "context_source")]
    context: Option<PathBuf>,
    /// Predict the class of each row, for a task from `las import`
    #[arg(long, value_name = "TABLE", group = "context_source", conflicts_with_all = ["mode", "models", "optimal"])]
    table: Option<PathBuf>,
    #[arg(long, value_enum, default_value = "some")]
    mode: SolveModeArgument,
    /// The most answer sets to list [default: 5 for some, 100000 for all]
    #[arg(long, value_name = "N")]
    models: Option<std::num::NonZeroUsize>,
    /// Count only the answer sets that are optimal under the weak constraints
    #[arg(long)]
    optimal: bool,
    #[command(flatten)]
    format: TableFormat,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum SolveModeArgument {
    /// A few answer sets
    Some,
    /// Every answer set
    All,
    /// The atoms that are in at least one
    Brave,
    /// The atoms that are in every one
    Cautious,
}

pub fn run_solve(
    solve: SolveArgs,
    mut flags: Vec<String>,
    json: bool,
) -> Result<ExitStatus, JobError> {
    let other_paths = solve.context.iter().chain(&solve.table).chain([&solve.hypothesis]);
    tables::check_single_stdin_use(&solve.worker_args.task, other_paths)?;
    let hypothesis = tables::read_text(&solve.hypothesis)?;
    flags.insert(0, job::NO_TIMEOUT.into());
    if let Some(path) =
        solve.table.as_ref().or(solve.context.as_ref().filter(|it| tables::is_table(it)))
    {
        let job = PredictJob { hypothesis, table: solve.format.read_table(path)? };
        let predictions = job::run_job(solve.worker_args, flags, job, None, |_| {})?;
        if json {
            output::print_json(&json!(predictions));
        } else {
            print_predictions(&predictions);
        }
        return Ok(ExitStatus::Success);
    }
    let job = solve.build_job(hypothesis)?;
    let sets = job::run_job(solve.worker_args, flags, job, None, |_| {})?;
    let is_empty = sets.answer_sets.is_empty();
    if json {
        let mut value = json!(sets);
        value["status"] = if is_empty { "unsatisfiable" } else { "satisfiable" }.into();
        output::print_json(&value);
    } else {
        let mut output = Output::new();
        sets.to_string().lines().for_each(|line| output.write_line(line));
    }
    Ok(if is_empty { ExitStatus::Unsatisfiable } else { ExitStatus::Success })
}

impl SolveArgs {
    fn build_job(&self, hypothesis: SourceText) -> Result<SolveJob, JobError> {
        let context = match (&self.example, &self.context) {
            (Some(id), _) => SolveContext::Named(id.clone()),
            (_, Some(path)) => SolveContext::Rules(tables::read_text(path)?),
            _ => SolveContext::Empty,
        };
        let default_query = AnswerSetQuery::new(match self.mode {
            SolveModeArgument::Some => ReasoningMode::Some,
            SolveModeArgument::All => ReasoningMode::All,
            SolveModeArgument::Brave => ReasoningMode::Brave,
            SolveModeArgument::Cautious => ReasoningMode::Cautious,
        });
        let limit = self.models.map_or(default_query.limit, usize::from);
        let query = AnswerSetQuery { limit, only_optimal: self.optimal, ..default_query };
        Ok(SolveJob { hypothesis, context, query })
    }
}

fn print_predictions(Predictions { target, predictions }: &Predictions) {
    let to_row = |RowPrediction { id, class, rules, .. }: &RowPrediction| {
        let rule = match (class, rules.first()) {
            (None, _) => "no single class follows",
            (_, None) => "default",
            (_, Some(rule)) => rule,
        };
        [id.clone(), class.clone().unwrap_or_default(), rule.into()]
    };
    let header = ["id", target, "rule"].map(String::from);
    let mut output = Output::new();
    let table = tables::format_csv([header].into_iter().chain(predictions.iter().map(to_row)));
    table.lines().for_each(|line| output.write_code(line));
}
