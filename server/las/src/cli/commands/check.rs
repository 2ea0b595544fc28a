//! `las check`.

use las_ide::SpaceSize;
use las_syntax::format_count;
use las_task::Inputs;
use las_worker::{
    CancellationToken, JobError, PreviewJob, Request, Severity, SpacePreview, Worker, WorkerLimits,
};

use crate::cli::common_args::{FileArgs, MemoryArgs};
use crate::cli::exit_status::ExitStatus;
use crate::cli::output::{self, Output};
use crate::cli::{diagnostics, job, watchdog};

#[derive(clap::Args)]
pub struct CheckArgs {
    #[command(flatten)]
    task: FileArgs,
    #[command(flatten)]
    memory: MemoryArgs,
}

pub fn run_check(check: CheckArgs, flags: Vec<String>, json: bool) -> Result<ExitStatus, JobError> {
    let limit_megabytes = check.memory.memory_limit;
    watchdog::limit_memory(limit_megabytes);
    let inputs = job::collect_inputs(check.task, flags)?;
    let result = las_ide::check_task(&inputs, |inputs| count_space(inputs, limit_megabytes))
        .map_err(|error| JobError::Usage(error.to_string()))?;
    let found: Vec<_> =
        result.diagnostics.iter().map(|it| diagnostics::from_ide(&result.workspace, it)).collect();
    let dialect = result.dialect;
    let count_by_severity = |severity| found.iter().filter(|it| it.severity == severity).count();
    if json {
        output::print_json(
            &serde_json::json!({ "dialect": dialect, "diagnostics": diagnostics::to_json(&found) }),
        );
    } else {
        let mut output = Output::new();
        for diagnostic in &found {
            output.write_unescaped_text(
                &(diagnostics::render_diagnostic(diagnostic, output.is_terminal()) + "\n"),
            );
        }
        let errors = format_count(count_by_severity(Severity::Error), "error");
        let warnings = format_count(count_by_severity(Severity::Warning), "warning");
        output.write_line(format_args!("{errors}, {warnings}; {} dialect", dialect.name()));
    }
    Ok(if count_by_severity(Severity::Error) > 0 {
        ExitStatus::Errors
    } else {
        ExitStatus::Success
    })
}

/// Counts the space with the editor's default timeout. The task's own timeout applies only to
/// learning, and a command-line timeout takes precedence.
fn count_space(mut inputs: Inputs, limit_megabytes: u64) -> Option<SpaceSize> {
    inputs.flags.insert(0, format!("--timeout={}", SpacePreview::DEFAULT_TIMEOUT_SECONDS));
    let limits = WorkerLimits { thread_count: 1, max_megabytes: limit_megabytes };
    let mut worker = match las_task::flags::parse_timeout(&inputs.flags[1..]) {
        Some(_) => Worker::with_timeout_start(
            crate::get_executable_path(),
            limits,
            watchdog::get_start_time(),
        ),
        None => Worker::new(crate::get_executable_path(), limits),
    };
    let request = Request { inputs, job: PreviewJob { max_rules: None } };
    // A timeout stops only the count, whereas Ctrl-C stops the whole command.
    watchdog::set_timeout(None);
    SpacePreview::extract_size(&worker.run_job(request, &CancellationToken::default(), |_| {}))
}
