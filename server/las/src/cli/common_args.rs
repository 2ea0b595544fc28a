//! The arguments that several commands share.

use std::fmt::Write;
use std::path::PathBuf;

use clap::Args;
use las_worker::WorkerLimits;

#[derive(Args)]
#[command(after_help = format_task_flags_help())]
pub struct FileArgs {
    /// The files of one task; `-` is standard input
    #[arg(required = true, value_name = "FILE")]
    pub files: Vec<PathBuf>,
}

/// The arguments common to all commands that run in the worker.
#[derive(Args)]
pub struct WorkerArgs {
    #[command(flatten)]
    pub task: FileArgs,
    /// How many threads to use [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(..=1024))]
    pub threads: Option<u16>,
    #[command(flatten)]
    pub memory: MemoryArgs,
    /// Set by `las ilasp` and `las fastlas`. Scripts treat any text on standard error as a
    /// failure, so these commands show no warning and no progress bar.
    #[arg(skip)]
    pub is_wrapper: bool,
}

impl WorkerArgs {
    pub fn get_limits(&self) -> WorkerLimits {
        WorkerLimits {
            thread_count: self.threads.map_or(0, usize::from),
            max_megabytes: self.memory.memory_limit,
        }
    }
}

#[derive(Args)]
pub struct MemoryArgs {
    /// Stop when the work uses more memory than this
    #[arg(long, value_name = "MB", default_value_t = WorkerLimits::DEFAULT_MEGABYTES)]
    pub memory_limit: u64,
}

pub fn format_task_flags_help() -> String {
    let mut help = String::from("Flags of the task, also read from its `%! options:` comments:\n");
    for flag in las_task::flags::FLAGS {
        let value = flag.value_name.map(|value| format!("={value}")).unwrap_or_default();
        let _ = writeln!(help, "  {:<26}{}", flag.names.join(", ") + &value, flag.help);
    }
    help
}
