//! Platform-specific code.
//!
//! A worker is the leader of its own process group, so Ctrl-C in a terminal reaches only its
//! parent, and one signal kills the worker and all its child processes.

use std::path::Path;
use std::process::Command;

/// The path through which a process reads its standard input.
pub const STANDARD_INPUT: &str = "/dev/stdin";
pub const STANDARD_OUTPUT: &str = "/dev/stdout";

/// Whether two canonical paths refer to the same file, including via hard links or bind mounts.
#[cfg(unix)]
pub fn is_same_file(first: &Path, second: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    let get_id = |path: &Path| path.metadata().map(|it| (it.dev(), it.ino())).ok();
    first == second || get_id(first).is_some_and(|id| get_id(second) == Some(id))
}

/// Hard links count as different files here. Replacing one of them does not modify the other.
#[cfg(windows)]
pub fn is_same_file(first: &Path, second: &Path) -> bool {
    first.as_os_str().eq_ignore_ascii_case(second)
}

#[cfg(unix)]
pub fn set_new_process_group(command: &mut Command) {
    std::os::unix::process::CommandExt::process_group(command, 0);
}

#[cfg(unix)]
pub fn kill_group(leader: u32) {
    use nix::sys::signal::{Signal, killpg};
    // It fails only if the group has already ended.
    let _ = killpg(nix::unistd::Pid::from_raw(leader.cast_signed()), Signal::SIGKILL);
}

#[cfg(unix)]
pub fn is_running(pid: u32) -> bool {
    let pid = nix::unistd::Pid::from_raw(pid.cast_signed());
    nix::sys::signal::kill(pid, None) != Err(nix::errno::Errno::ESRCH)
}

/// Processes are not monitored on Windows, where the server exits at end of input.
#[cfg(windows)]
pub fn is_running(_pid: u32) -> bool {
    false
}

#[cfg(unix)]
pub fn lower_priority(leader: u32) {
    use rustix::process::{Pid, setpriority_pgrp};
    const NICENESS: i32 = 10;
    // It fails only if the group has ended, or already has a lower priority.
    let _ = setpriority_pgrp(Pid::from_raw(leader.cast_signed()), NICENESS);
}

/// Windows already prioritizes the foreground process.
#[cfg(windows)]
pub fn lower_priority(_leader: u32) {}

#[cfg(windows)]
pub fn set_new_process_group(command: &mut Command) {
    const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;
    std::os::windows::process::CommandExt::creation_flags(command, CREATE_NEW_PROCESS_GROUP);
}

#[cfg(windows)]
pub fn kill_group(leader: u32) {
    let _ = Command::new("taskkill").args(["/F", "/T", "/PID", &leader.to_string()]).output();
}

/// The signals that a terminal sends for Ctrl-Z.
#[cfg(unix)]
pub const SUSPEND_SIGNALS: &[i32] = &[signal_hook::consts::SIGTSTP];

#[cfg(windows)]
pub const SUSPEND_SIGNALS: &[i32] = &[];

/// Suspends this process and the process groups of `leaders`, and returns after all are resumed.
#[cfg(unix)]
pub fn suspend_with_groups(leaders: &[u32]) {
    use nix::sys::signal::{Signal, killpg, raise};
    // Each fails only if its group has ended.
    let signal_groups = |signal| {
        for leader in leaders {
            let _ = killpg(nix::unistd::Pid::from_raw(leader.cast_signed()), signal);
        }
    };
    signal_groups(Signal::SIGSTOP);
    let _ = raise(Signal::SIGSTOP);
    signal_groups(Signal::SIGCONT);
}

#[cfg(windows)]
pub fn suspend_with_groups(_leaders: &[u32]) {}

/// A suspended worker must be resumed to detect that its parent has died. Unix resumes it, unless
/// the adopting process is in the same session, as in a container.
pub fn resume_on_parent_death() {
    #[cfg(target_os = "linux")]
    let _ = rustix::process::set_parent_process_death_signal(Some(rustix::process::Signal::CONT));
}

#[cfg(unix)]
pub fn is_arithmetic_fault(status: std::process::ExitStatus) -> bool {
    std::os::unix::process::ExitStatusExt::signal(&status) == Some(signal_hook::consts::SIGFPE)
}

#[cfg(windows)]
pub fn is_arithmetic_fault(status: std::process::ExitStatus) -> bool {
    const STATUS_INTEGER_OVERFLOW: u32 = 0xC000_0095;
    status.code() == Some(STATUS_INTEGER_OVERFLOW.cast_signed())
}
