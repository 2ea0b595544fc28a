//! `las`: the command line, the language server, and the worker process that both of them start.

mod cli;
mod file;
mod lsp;

use std::path::PathBuf;
use std::process::ExitCode;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args_os().collect();
    match las_worker::WorkerLimits::from_arguments(&arguments) {
        Some(limits) => las_worker::run_worker(limits),
        None if arguments.get(1).is_some_and(|flag| flag == las_worker::CLEANUP_PROCESS_FLAG) => {
            las_worker::run_cleanup_process().map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
        }
        None => cli::run_cli(arguments).into(),
    }
}

/// The executable of the worker and cleanup processes. If it is unknown, the path is empty and
/// starting them fails.
fn get_executable_path() -> PathBuf {
    std::env::current_exe().unwrap_or_default()
}
