//! A temporary directory that is removed even if its owner is killed.
//!
//! A cleanup process creates the directory and removes it at end of input.

use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

pub const CLEANUP_PROCESS_FLAG: &str = "--cleanup-process";

pub struct TempDirectory {
    cleanup_process: Child,
    path: PathBuf,
}

impl TempDirectory {
    /// `executable` must call [`run_cleanup_process`] when given [`CLEANUP_PROCESS_FLAG`].
    pub fn new(executable: &Path) -> io::Result<TempDirectory> {
        let mut command = Command::new(executable);
        command.arg(CLEANUP_PROCESS_FLAG).stdin(Stdio::piped()).stdout(Stdio::piped());
        crate::platform::set_new_process_group(&mut command);
        let mut directory =
            TempDirectory { cleanup_process: command.spawn()?, path: std::env::temp_dir() };
        let output =
            BufReader::new(directory.cleanup_process.stdout.take().expect("the stream is piped"));
        let create_error = || {
            io::Error::other(format!("cannot create a directory in {}", directory.path.display()))
        };
        let name = output.lines().next().ok_or_else(create_error)??;
        directory.path.push(name);
        Ok(directory)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }
}

impl Drop for TempDirectory {
    fn drop(&mut self) {
        // `wait` first closes the standard input of the cleanup process.
        let _ = self.cleanup_process.wait();
    }
}

/// The entry point of the cleanup process.
pub fn run_cleanup_process() -> io::Result<()> {
    let directory = tempfile::TempDir::with_prefix("las-")?;
    writeln!(io::stdout(), "{}", directory.path().file_name().unwrap_or_default().display())?;
    io::copy(&mut io::stdin(), &mut io::sink()).map(drop)
}
