//! `las fmt`.

use std::io;
use std::path::{Path, PathBuf};

use las_worker::JobError;
use serde_json::json;

use crate::cli::exit_status::ExitStatus;
use crate::cli::job;
use crate::cli::output::{self, Output};
use crate::file;

#[derive(clap::Args)]
pub struct FormatArgs {
    /// `-` formats standard input to standard output
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Change nothing, and exit with 1 if a file is not formatted
    #[arg(long)]
    check: bool,
}

pub fn run_format(
    FormatArgs { files, check }: FormatArgs,
    json: bool,
) -> Result<ExitStatus, JobError> {
    let (mut changed, mut printed) = (Vec::new(), None);
    for path in &files {
        let (name, text) = job::read_input_allow_empty(path)?;
        let formatted = las_ide::format_text(&text);
        if formatted != text {
            changed.push(name.display().to_string());
        }
        let to_job_error =
            |error| JobError::Usage(format!("cannot format {}: {error}", name.display()));
        match job::is_standard_input(path) {
            _ if check => {}
            true if text.contains(char::REPLACEMENT_CHARACTER) => {
                return Err(to_job_error(create_encoding_error()));
            }
            true => printed = Some(formatted),
            false if formatted == text => {}
            false => rewrite_file(path, &text, &formatted).map_err(to_job_error)?,
        }
    }
    let mut output = Output::new();
    if json {
        output::print_json(&json!({ "changed": changed, "text": printed }));
    } else if check {
        changed.iter().for_each(|name| output.write_line(format_args!("{name} is not formatted")));
    } else {
        printed
            .iter()
            .flat_map(|text| text.split_terminator('\n'))
            .for_each(|line| output.write_code(line));
    }
    Ok(if check && !changed.is_empty() { ExitStatus::Errors } else { ExitStatus::Success })
}

fn create_encoding_error() -> io::Error {
    io::Error::other("it is not UTF-8, and its bytes would change; save it as UTF-8 first")
}

fn rewrite_file(path: &Path, old: &str, new: &str) -> io::Result<()> {
    let bytes = file::read_for_update(path)?;
    let is_saved = file::encode_in_original_encoding(&bytes, old) == bytes
        && file::replace_if_unchanged(
            path,
            &bytes,
            &file::encode_in_original_encoding(&bytes, new),
        )?;
    is_saved.then_some(()).ok_or(io::Error::other("it was changed meanwhile, or is damaged UTF-16"))
}
