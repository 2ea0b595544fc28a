//! Runs a process to completion, and measures its time and memory.

use std::io::{self, Read, Seek};
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use wait4::Wait4;

const POLL_INTERVAL: Duration = Duration::from_millis(200);

pub struct ProcessOutput {
    /// `None` if a signal terminated the process.
    pub exit_code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
    pub usage: ResourceUsage,
}

#[derive(Clone, Copy)]
pub struct ResourceUsage {
    pub seconds: f64,
    cpu_seconds: f64,
    /// The peak resident set size of the largest process in the tree.
    pub megabytes: f64,
}

/// The clock that measures a time.
#[derive(Clone, Copy, Default, clap::ValueEnum)]
pub enum Clock {
    /// Elapsed real time
    #[default]
    Wall,
    /// CPU time, which other programs affect less. It excludes a server's workers
    Processor,
}

impl ResourceUsage {
    pub fn get_seconds(self, clock: Clock) -> f64 {
        match clock {
            Clock::Wall => self.seconds,
            Clock::Processor => self.cpu_seconds,
        }
    }
}

/// Kills the process once it has run for `timeout`.
pub fn run_process(command: &mut Command, timeout: Duration) -> io::Result<ProcessOutput> {
    // Files rather than pipes, so that no output needs to be read during the measurement.
    let (stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
    command.stdin(Stdio::null()).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
    let start = Instant::now();
    let child = command.spawn()?;
    let pid = Pid::from_raw(child.id() as i32);
    let (done_sender, done_receiver) = mpsc::channel::<()>();
    // A worker that is killed at its timeout is not waited for, so its memory is sampled while it
    // runs.
    let monitor = std::thread::spawn(move || {
        let mut peak = 0.0;
        while done_receiver.recv_timeout(POLL_INTERVAL) == Err(RecvTimeoutError::Timeout) {
            peak =
                list_children(pid).into_iter().filter_map(read_peak_megabytes).fold(peak, f64::max);
            if start.elapsed() >= timeout {
                // Fails only if the process has already exited.
                let _ = kill(pid, Signal::SIGKILL);
            }
        }
        peak
    });
    let exit = child.wait4()?;
    let seconds = start.elapsed().as_secs_f64();
    drop(done_sender);
    let cpu_seconds = (exit.rusage.utime + exit.rusage.stime).as_secs_f64();
    let megabytes = monitor.join().expect("it cannot panic").max(exit.rusage.maxrss as f64 / 1e6);
    let usage = ResourceUsage { seconds, cpu_seconds, megabytes };
    Ok(ProcessOutput {
        exit_code: exit.status.code(),
        stdout: read_file(stdout)?,
        stderr: read_file(stderr)?,
        usage,
    })
}

/// The peak resident size of a running process, on Linux.
pub fn read_peak_megabytes(pid: u32) -> Option<f64> {
    let status = std::fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?;
    Some(line.split_whitespace().next()?.parse::<f64>().ok()? * 1024.0 / 1e6)
}

fn list_children(parent: Pid) -> Vec<u32> {
    let lists = glob::glob(&format!("/proc/{parent}/task/*/children")).into_iter().flatten();
    let ids: String = lists.flatten().flat_map(std::fs::read_to_string).collect();
    ids.split_whitespace().flat_map(str::parse).collect()
}

fn read_file(mut file: std::fs::File) -> io::Result<String> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

impl ProcessOutput {
    /// Returns the exit status, followed by the first 30 words of output.
    pub fn format_failure(&self) -> String {
        let status =
            self.exit_code.map_or("killed by a signal".into(), |code| format!("exit {code}"));
        let output_words = self.stderr.split_whitespace().chain(self.stdout.split_whitespace());
        format!("{status}: {}", output_words.take(30).collect::<Vec<_>>().join(" "))
    }
}
