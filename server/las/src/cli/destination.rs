//! The files that a command writes. Each is validated before the job starts, and must not be an
//! input.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use las_task::Inputs;
use las_worker::{JobError, STANDARD_INPUT, STANDARD_OUTPUT, is_same_file};

use super::job;
use crate::file;

/// An output file that has passed [`Destination::validate_paths`].
pub struct Destination {
    path: PathBuf,
    may_overwrite: bool,
}

impl Destination {
    /// Fails if one of `outputs` cannot be written, or is the same file as one of `inputs` or as
    /// another output.
    pub fn validate_paths<const N: usize>(
        outputs: [Option<PathBuf>; N],
        inputs: &[PathBuf],
        may_overwrite: bool,
    ) -> Result<[Option<Destination>; N], JobError> {
        let paths: Vec<&PathBuf> = outputs.iter().flatten().collect();
        for (index, path) in paths.iter().enumerate() {
            if !file::is_stream(path) {
                check_path_conflicts(path, inputs, &paths[..index])?;
            }
            file::check_writable(path).map_err(|error| create_file_error(path, error))?;
            if !may_overwrite && path.symlink_metadata().is_ok() {
                return Err(create_file_error(path, ALREADY_EXISTS_MESSAGE));
            }
        }
        Ok(outputs.map(|path| path.map(|path| Destination { path, may_overwrite })))
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn write(&self, text: &str) -> Result<(), JobError> {
        let Destination { path, may_overwrite } = self;
        let is_written = match may_overwrite {
            true => file::write_file(path, text.as_bytes()).map(|()| true),
            false => file::create_file(path, text.as_bytes()),
        };
        is_written
            .map_err(|error| create_file_error(path, error))?
            .then_some(())
            .ok_or(create_file_error(path, ALREADY_EXISTS_MESSAGE))
    }
}

const ALREADY_EXISTS_MESSAGE: &str = "it exists; pass `--force` to overwrite it";

/// Returns the files of a task, including those that `#include` and `%! with:` name.
pub fn list_task_files(inputs: &Inputs) -> Result<Vec<PathBuf>, JobError> {
    Ok(job::load_task(inputs)?.task.files)
}

fn check_path_conflicts(
    path: &Path,
    inputs: &[PathBuf],
    outputs: &[&PathBuf],
) -> Result<(), JobError> {
    let target = file::resolve_links(path);
    let is_target = |other: &Path| is_same_file(&target, &file::resolve_links(other));
    let is_input = |input: &&PathBuf| {
        let is_piped = job::is_standard_input(input) || *input == Path::new(las_task::STDIN);
        is_target(if is_piped { Path::new(STANDARD_INPUT) } else { input })
    };
    if let Some(input) = inputs.iter().find(is_input) {
        return Err(create_file_error(
            path,
            format_args!("it would replace the input {}", input.display()),
        ));
    }
    if let Some(output) = outputs.iter().find(|output| is_target(output)) {
        return Err(create_file_error(
            path,
            format_args!("it is also the output {}", output.display()),
        ));
    }
    if is_target(Path::new(STANDARD_OUTPUT)) {
        return Err(create_file_error(path, "standard output is redirected to it"));
    }
    Ok(())
}

fn create_file_error(path: &Path, cause: impl Display) -> JobError {
    JobError::Usage(format!("cannot write {}: {cause}", path.display()))
}
