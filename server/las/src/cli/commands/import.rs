//! `las import`. It needs no solver, so it starts no worker.

use std::path::PathBuf;

use las_task::flags::FlagSettings;
use las_worker::JobError;

use crate::cli::destination::Destination;
use crate::cli::exit_status::ExitStatus;
use crate::cli::output::{self, Output};
use crate::cli::tables::TableFormat;

const TASK_FLAGS: [&str; 5] = ["--dialect", "--opl", "--nopl", "-ml", "--timeout"];

#[derive(clap::Args)]
#[command(
    after_help = "--dialect=ilasp|fastlas, -ml=N and --timeout=SECONDS are written into the task"
)]
pub struct ImportArgs {
    /// Cells separated by commas, semicolons or tabs, under a header; `-` is standard input
    #[arg(value_name = "TABLE")]
    table: PathBuf,
    /// The column to predict
    #[arg(long, value_name = "COLUMN")]
    target: String,
    /// The column that names the examples [default: one called id]
    #[arg(long, value_name = "COLUMN")]
    id: Option<String>,
    /// Columns to leave out
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',')]
    ignore: Vec<String>,
    /// Columns that hold categories, though they look like numbers
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',')]
    text: Vec<String>,
    /// The penalty for misclassifying a row [default: 1, or more in a small table]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=i32::MAX as i64))]
    penalty: Option<u32>,
    /// The column that holds each row's penalty
    #[arg(long, value_name = "COLUMN")]
    penalty_column: Option<String>,
    /// The class of a row for which no rule fires [default: the most frequent]
    #[arg(long, value_name = "CLASS")]
    default: Option<String>,
    /// The most thresholds for one column of numbers [default: from 4 to 60]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    thresholds: Option<u16>,
    /// Write the task to this file, not to standard output
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Overwrite that file if it exists
    #[arg(long, requires = "output")]
    force: bool,
    #[command(flatten)]
    format: TableFormat,
}

pub fn run_import(
    import: ImportArgs,
    flags: Vec<String>,
    json: bool,
) -> Result<ExitStatus, JobError> {
    let settings = parse_settings(&flags)?;
    let inputs = std::slice::from_ref(&import.table);
    let [destination] = Destination::validate_paths([import.output], inputs, import.force)?;
    let options = las_table::ImportOptions {
        target: import.target,
        id: import.id,
        penalty_column: import.penalty_column,
        penalty: import.penalty,
        ignored_columns: import.ignore,
        text_columns: import.text,
        default_class: import.default,
        max_thresholds: import.thresholds.map(usize::from),
        dialect: settings.dialect.unwrap_or_default(),
        max_body_literals: (flags.iter().any(|flag| flag.starts_with("-ml")))
            .then_some(settings.options.max_body_literals),
        timeout: settings.options.timeout,
    };
    let table = import.format.read_table(&import.table)?;
    let imported =
        las_table::import_table(&table.source, &options).map_err(|it| table.to_job_error(it))?;
    imported.notes.iter().for_each(|note| output::print_error(format_args!("note: {note}")));
    if let Some(destination) = &destination {
        destination.write(&imported.task)?;
    }
    if json {
        output::print_json(&serde_json::json!(imported));
    } else if destination.is_none() {
        let mut output = Output::new();
        imported.task.lines().for_each(|line| output.write_code(line));
    }
    Ok(ExitStatus::Success)
}

fn parse_settings(flags: &[String]) -> Result<FlagSettings, JobError> {
    let mut settings = FlagSettings::default();
    if let Some(error) = settings.apply_flags(flags).first() {
        return Err(JobError::Usage(error.to_string()));
    }
    let mut names =
        flags.iter().filter_map(|flag| Some(las_task::flags::find_flag(flag)?.names[0]));
    match names.find(|name| !TASK_FLAGS.contains(name)) {
        Some(name) => Err(JobError::Usage(format!("`las import` does not take `{name}`"))),
        None => Ok(settings),
    }
}
