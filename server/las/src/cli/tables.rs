//! The files that `las import`, `las eval` and `las solve` read, and CSV text.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use las_table::{DecimalMark, TableSource};
use las_worker::{JobError, SourceText, TableFile};

use super::common_args::FileArgs;
use super::job;

#[derive(clap::Args)]
#[command(next_help_heading = "Reading a table")]
pub struct TableFormat {
    /// The decimal mark, where the numbers do not show it
    #[arg(long, value_enum)]
    decimal: Option<DecimalMarkArgument>,
    /// The encoding of a table that has no byte-order mark
    #[arg(long, value_name = "NAME", default_value = "utf-8")]
    encoding: String,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum DecimalMarkArgument {
    Point,
    Comma,
}

impl TableFormat {
    pub fn read_table(&self, path: &Path) -> Result<TableFile, JobError> {
        let decimal_mark = self.decimal.map(|decimal_mark| match decimal_mark {
            DecimalMarkArgument::Point => DecimalMark::Point,
            DecimalMarkArgument::Comma => DecimalMark::Comma,
        });
        let source = match job::is_standard_input(path) {
            true => TableSource::from_reader(io::stdin(), &self.encoding, decimal_mark),
            false => {
                let file = File::open(path).map_err(|error| create_file_error(path, error))?;
                TableSource::from_reader(file, &self.encoding, decimal_mark)
            }
        };
        let source = source.map_err(|it| create_file_error(path, it))?;
        Ok(TableFile { path: job::to_display_path(path), source })
    }
}

pub fn is_table(path: &Path) -> bool {
    path.extension()
        .is_some_and(|it| ["csv", "tsv"].iter().any(|name| it.eq_ignore_ascii_case(name)))
}

pub fn read_text(path: &Path) -> Result<SourceText, JobError> {
    job::read_input(path).map(|(path, text)| SourceText { path, text })
}

pub fn check_single_stdin_use<'a>(
    task: &FileArgs,
    other_paths: impl IntoIterator<Item = &'a PathBuf>,
) -> Result<(), JobError> {
    let task_uses_stdin = task.files.iter().any(|file| job::is_standard_input(file));
    match other_paths.into_iter().filter(|it| job::is_standard_input(it)).count()
        + usize::from(task_uses_stdin)
    {
        0 | 1 => Ok(()),
        _ => Err(JobError::Usage("standard input can be used for only one of the files".into())),
    }
}

/// Formats `rows` as CSV, escaping cells that a spreadsheet would evaluate as formulas.
pub fn format_csv<Row: IntoIterator<Item: AsRef<str>>>(
    rows: impl IntoIterator<Item = Row>,
) -> String {
    let mut writer = csv::Writer::from_writer(Vec::new());
    for row in rows {
        let cells = row.into_iter().map(|cell| las_table::escape_formula(cell.as_ref()));
        writer.write_record(cells).expect("all rows have the same length");
    }
    String::from_utf8(writer.into_inner().expect("it writes to memory")).expect("cells are text")
}

fn create_file_error(path: &Path, cause: impl std::fmt::Display) -> JobError {
    JobError::Usage(format!("cannot read {}: {cause}", path.display()))
}
