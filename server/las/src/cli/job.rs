//! Runs one job in a worker, and handles input files, progress and Ctrl-C.

use std::io;
use std::path::{Path, PathBuf};

use las_task::{Inputs, LoadError, LoadedTask, STDIN};
use las_worker::{AnyJob, Event, Job, JobError, Request, Worker};

use super::common_args::{FileArgs, WorkerArgs};
use super::progress::ProgressDisplay;
use super::{diagnostics, watchdog};

/// Overrides the task's `--timeout`, which is meant for learning, in a job that only applies rules.
pub const NO_TIMEOUT: &str = "--timeout=1e9";

/// The null device, which is valid empty input. An empty pipe indicates that its writer failed.
const NULL_DEVICES: [&str; 2] = ["/dev/null", "NUL"];

pub fn run_job<J: Job>(
    worker_args: WorkerArgs,
    flags: Vec<String>,
    job: J,
    mut progress: Option<ProgressDisplay>,
    mut on_event: impl FnMut(&Event),
) -> Result<J::Response, JobError> {
    let is_wrapper = worker_args.is_wrapper;
    JobRunner::new(worker_args, flags)?.run_job(job, |event| {
        if !is_wrapper {
            show_event(event, progress.as_mut());
        }
        on_event(event);
    })
}

/// Shows progress, and a warning, on standard error.
pub fn show_event(event: &Event, progress: Option<&mut ProgressDisplay>) {
    progress.into_iter().for_each(|progress| progress.handle_event(event));
    if let Event::Warning(warning) = event {
        diagnostics::print_diagnostics(std::slice::from_ref(warning));
    }
}

/// Runs jobs on one task, in one worker and under one timeout.
pub struct JobRunner {
    pub inputs: Inputs,
    worker: Worker,
    is_wrapper: bool,
}

impl JobRunner {
    pub fn new(worker_args: WorkerArgs, flags: Vec<String>) -> Result<JobRunner, JobError> {
        let worker = Worker::with_timeout_start(
            crate::get_executable_path(),
            worker_args.get_limits(),
            watchdog::get_start_time(),
        );
        Ok(JobRunner {
            inputs: collect_inputs(worker_args.task, flags)?,
            worker,
            is_wrapper: worker_args.is_wrapper,
        })
    }

    pub fn run_job<J: Job>(
        &mut self,
        job: J,
        mut on_event: impl FnMut(&Event),
    ) -> Result<J::Response, JobError> {
        let any_job: AnyJob = job.clone().into();
        // A script may invoke a wrapper while its examples file is still empty.
        let needs_examples = !self.is_wrapper
            && matches!(any_job, AnyJob::Learn(_) | AnyJob::Test(_) | AnyJob::Explain(_));
        let requires_statements = !matches!(
            any_job,
            AnyJob::ListRules(_) | AnyJob::CountRules(_) | AnyJob::Membership(_)
        );
        let mut has_no_examples = false;
        let handle_event = |event: &Event| {
            if let Event::Loaded { timeout, example_count, .. } = event {
                watchdog::set_timeout(*timeout);
                has_no_examples = *example_count == 0;
            }
            on_event(event);
        };
        let request = Request { inputs: self.inputs.clone(), job };
        let response =
            watchdog::run_cancellable(|cancel| self.worker.run_job(request, cancel, handle_event));
        if requires_statements && has_no_examples {
            check_not_empty(&self.inputs, needs_examples)?;
        }
        response
    }
}

/// A failed `las import > FILE` leaves an empty file. This rejects a task without examples if all
/// its files are empty or, with `needs_examples`, if any is.
fn check_not_empty(inputs: &Inputs, needs_examples: bool) -> Result<(), JobError> {
    // Loading a large background again would cost time, and only `needs_examples` can reject it.
    const LARGE_FILE_BYTES: u64 = 1 << 16;
    let is_large = |path: &PathBuf| path.metadata().is_ok_and(|it| it.len() > LARGE_FILE_BYTES);
    if !needs_examples && inputs.files.iter().any(is_large) {
        return Ok(());
    }
    let files = load_task(inputs)?.files;
    let is_empty = |file: &&las_task::SourceFile| {
        file.statements.iter().all(|(_, it)| it.kind == las_syntax::StatementKind::Comment)
    };
    match files.iter().find(is_empty) {
        Some(file) if needs_examples || files.iter().all(|file| is_empty(&file)) => {
            let name = file.path.display();
            Err(JobError::Usage(format!("{name} has no statements, and the task has no examples")))
        }
        _ => Ok(()),
    }
}

pub fn load_task(inputs: &Inputs) -> Result<LoadedTask, JobError> {
    las_task::load_task(inputs).map_err(|error| JobError::Usage(error.to_string()))
}

pub fn collect_inputs(
    FileArgs { mut files }: FileArgs,
    flags: Vec<String>,
) -> Result<Inputs, JobError> {
    let mut overlays: Vec<(PathBuf, String)> = Vec::new();
    // A pipe can be read only once, and only by this process.
    for file in files.iter_mut().filter(|file| is_standard_input(file) || !file.is_file()) {
        let name = if is_standard_input(file) { STDIN.into() } else { to_display_path(file) };
        if overlays.iter().all(|(overlay_path, _)| *overlay_path != name) {
            overlays.push(read_input(file)?);
        }
        *file = name;
    }
    Ok(Inputs { files, overlays, flags, root: None })
}

/// Returns the name and text of `path`, which may be standard input. An empty pipe is an error.
pub fn read_input(path: &Path) -> Result<(PathBuf, String), JobError> {
    let (name, text) = read_input_allow_empty(path)?;
    let is_null = NULL_DEVICES.iter().any(|device| path.as_os_str().eq_ignore_ascii_case(device));
    if text.is_empty() && (is_standard_input(path) || !(path.is_file() || is_null)) {
        let name = name.display();
        return Err(JobError::Usage(format!(
            "{name} is empty; did the command that writes it fail?"
        )));
    }
    Ok((name, text))
}

pub fn read_input_allow_empty(path: &Path) -> Result<(PathBuf, String), JobError> {
    let (name, text) = match is_standard_input(path) {
        true => (PathBuf::from(STDIN), las_task::read_to_end(io::stdin())),
        false => (to_display_path(path), las_task::read_file(path)),
    };
    match text {
        Ok(text) => Ok((name, text)),
        Err(error) => Err(JobError::Usage(LoadError::Unreadable(name, error).to_string())),
    }
}

/// Converts `path` lossily to UTF-8, because the worker protocol accepts only UTF-8 paths.
pub fn to_display_path(path: &Path) -> PathBuf {
    path.display().to_string().into()
}

pub fn read_hypothesis(
    path: &Path,
    worker_args: &WorkerArgs,
) -> Result<(PathBuf, String), JobError> {
    if is_standard_input(path) && worker_args.task.files.iter().any(|file| is_standard_input(file))
    {
        let message = "standard input cannot be both the task and the hypothesis";
        return Err(JobError::Usage(message.into()));
    }
    read_input(path)
}

/// A worker's standard input carries client messages, so these paths must be read by the parent
/// process.
pub fn is_standard_input(path: &Path) -> bool {
    ["-", "/dev/stdin", "/dev/fd/0", "/proc/self/fd/0"].iter().any(|name| path == Path::new(name))
}
