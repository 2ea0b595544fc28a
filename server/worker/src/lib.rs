//! The worker process that grounds and solves, and the client that starts it.
//!
//! Grounding cannot be interrupted, clingo never frees symbols, and an arithmetic fault kills the
//! process. So jobs run in a child process, which can be killed and replaced, and which exchanges
//! JSON Lines with its parent. The `main` of that executable must call [`run_worker`] when
//! [`WorkerLimits::from_arguments`] recognizes its arguments.

mod client;
mod handlers;
mod platform;
mod process;
mod protocol;
mod render;
mod server;
mod temp_directory;

pub use client::{Worker, WorkerLimits};
pub use las_learn::CancellationToken;
pub use platform::{STANDARD_INPUT, STANDARD_OUTPUT, SUSPEND_SIGNALS, is_running, is_same_file};
pub use process::suspend_with_workers;
pub use protocol::*;
pub use server::{get_used_megabytes, run_worker};
pub use temp_directory::{CLEANUP_PROCESS_FLAG, TempDirectory, run_cleanup_process};
