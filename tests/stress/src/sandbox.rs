//! A temporary directory in which `las` runs, so that leaked processes and files can be detected.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use tempfile::TempDir;

pub struct Sandbox {
    /// Also the `TMPDIR` of the processes that run in the sandbox.
    directory: TempDir,
    written_files: Vec<PathBuf>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Process(pub u32);

impl Sandbox {
    pub fn new() -> Result<Sandbox> {
        let directory = TempDir::new_in(std::env::temp_dir().canonicalize()?)?;
        Ok(Sandbox { directory, written_files: Vec::new() })
    }

    pub fn write_file(&mut self, name: &str, text: &str) -> Result<PathBuf> {
        let path = self.directory.path().join(name);
        std::fs::write(&path, text)?;
        self.written_files.push(path.clone());
        Ok(path)
    }

    pub fn build_command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command.current_dir(&self.directory).env("TMPDIR", self.directory.path());
        command
    }

    /// Returns the running processes whose working directory is the sandbox.
    pub fn list_processes(&self) -> Vec<Process> {
        let entries = std::fs::read_dir("/proc").into_iter().flatten().flatten();
        let is_in_sandbox = |path: PathBuf| {
            path.join("cwd").read_link().is_ok_and(|it| it == self.directory.path())
        };
        let sandbox_entries = entries.filter(|entry| is_in_sandbox(entry.path()));
        sandbox_entries
            .filter_map(|entry| entry.file_name().to_str()?.parse().ok().map(Process))
            .collect()
    }

    pub fn list_workers(&self) -> Vec<Process> {
        self.list_processes()
            .into_iter()
            .filter(|it| it.read_proc_file("cmdline").contains("--worker"))
            .collect()
    }

    /// Waits until every process has exited, and then checks for leaked files.
    pub fn check_no_leaks(&self) -> Result<()> {
        wait_until("every process ends", || self.list_processes().is_empty())?;
        for entry in std::fs::read_dir(&self.directory)? {
            let path = entry?.path();
            ensure!(self.written_files.contains(&path), "{} was leaked", path.display());
        }
        Ok(())
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        self.list_processes().into_iter().for_each(|process| process.send_signal(Signal::SIGKILL));
    }
}

impl Process {
    pub fn send_signal(self, signal: Signal) {
        // Fails only if the process has exited.
        let _ = kill(Pid::from_raw(self.0.cast_signed()), signal);
    }

    /// Reads the file `name` of the process in `/proc`. Returns an empty string if the process has
    /// exited.
    pub fn read_proc_file(self, name: &str) -> String {
        std::fs::read_to_string(format!("/proc/{}/{name}", self.0)).unwrap_or_default()
    }

    /// Returns the anonymous resident memory, which excludes shared code.
    pub fn read_megabytes(self) -> f64 {
        self.read_status_field("RssAnon:").and_then(|it| it.parse::<f64>().ok()).unwrap_or(0.0)
            / 1024.0
    }

    pub fn has_signal_handler(self, signal: Signal) -> bool {
        let caught =
            self.read_status_field("SigCgt:").and_then(|it| u64::from_str_radix(&it, 16).ok());
        caught.is_some_and(|caught| caught & (1 << (signal as u32 - 1)) != 0)
    }

    fn read_status_field(self, key: &str) -> Option<String> {
        let status = self.read_proc_file("status");
        Some(status.split_whitespace().skip_while(|word| *word != key).nth(1)?.to_owned())
    }
}

pub fn wait_until(description: &str, mut condition: impl FnMut() -> bool) -> Result<()> {
    for _ in 0..30_000 {
        if condition() {
            return Ok(());
        }
        std::thread::sleep(Duration::from_millis(1));
    }
    bail!("timed out waiting until {description}")
}
