//! The parent's handle to a worker process. No method blocks on the worker's pipes.

use std::io::{self, BufRead, BufReader, BufWriter, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, Sender, channel, sync_channel};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};

use super::*;

/// The process id of each worker that has not been killed.
static WORKER_PIDS: Mutex<Vec<u32>> = Mutex::new(Vec::new());

pub(super) struct WorkerProcess {
    /// `None` after the process has been killed.
    child: Option<Child>,
    sender: Sender<ClientMessage>,
    pub messages: Receiver<WorkerMessage>,
    stderr_thread: Option<JoinHandle<io::Result<u64>>>,
}

/// Handles Ctrl-Z, which the terminal sends only to this process, by also suspending the workers.
/// Returns after resumption.
pub fn suspend_with_workers() {
    platform::suspend_with_groups(&lock_worker_pids());
}

fn lock_worker_pids() -> MutexGuard<'static, Vec<u32>> {
    WORKER_PIDS.lock().unwrap_or_else(PoisonError::into_inner)
}

impl WorkerProcess {
    pub fn spawn(
        executable: &Path,
        limits: WorkerLimits,
        has_low_priority: bool,
    ) -> io::Result<WorkerProcess> {
        let mut command = Command::new(executable);
        command.args(limits.to_arguments());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        platform::set_new_process_group(&mut command);
        let mut worker_pids = lock_worker_pids();
        let mut child = command.spawn()?;
        worker_pids.push(child.id());
        if has_low_priority {
            platform::lower_priority(child.id());
        }

        let mut input = BufWriter::new(child.stdin.take().expect("the stream is piped"));
        let (client_sender, client_receiver) = channel();
        thread::spawn(move || {
            client_receiver.into_iter().try_for_each(|message| {
                serde_json::to_writer(&mut input, &message)?;
                writeln!(input).and_then(|()| input.flush())
            })
        });
        let output = BufReader::new(child.stdout.take().expect("the stream is piped"));
        // The channel is bounded, so that a slow reader applies backpressure to the worker.
        let (sender, messages) = sync_channel(256);
        thread::spawn(move || {
            let mut parsed_messages =
                output.lines().map_while(|line| serde_json::from_str(&line.ok()?).ok());
            parsed_messages.try_for_each(|message| sender.send(message).ok())
        });
        // If the worker inherited standard error, a calling script would block on that pipe until
        // the worker exits.
        let mut stderr = child.stderr.take().expect("the stream is piped");
        let stderr_thread = thread::spawn(move || io::copy(&mut stderr, &mut io::stderr()));
        Ok(WorkerProcess {
            child: Some(child),
            sender: client_sender,
            messages,
            stderr_thread: Some(stderr_thread),
        })
    }

    pub fn send_message(&self, message: ClientMessage) {
        // If the worker has died, the caller detects it when `messages` disconnects.
        let _ = self.sender.send(message);
    }

    /// An idle worker sends no messages, so an empty, connected channel means that it is alive.
    pub fn is_idle(&self) -> bool {
        matches!(self.messages.try_recv(), Err(std::sync::mpsc::TryRecvError::Empty))
    }

    /// Kills the worker, waits until its standard error is forwarded, and describes its exit
    /// status.
    pub fn collect_exit_status(&mut self) -> String {
        let status = self.kill_process_group().map(|mut child| child.wait());
        self.stderr_thread.take().map(JoinHandle::join);
        match status.and_then(Result::ok) {
            Some(status) if platform::is_arithmetic_fault(status) => {
                format!("{status}; the likely cause is arithmetic that overflows 32 bits")
            }
            status => status.map(|status| status.to_string()).unwrap_or_default(),
        }
    }

    /// Kills the worker without waiting, because freeing a gigabyte takes about 100 ms.
    pub fn kill_without_waiting(mut self) {
        if let Some(mut child) = self.kill_process_group() {
            thread::spawn(move || child.wait());
        }
    }

    /// Kills the process group. The caller must wait for the returned child.
    fn kill_process_group(&mut self) -> Option<Child> {
        let mut child = self.child.take()?;
        lock_worker_pids().retain(|id| *id != child.id());
        platform::kill_group(child.id());
        // On Windows, `kill_group` runs `taskkill`. If that failed, `wait` would block forever.
        let _ = child.kill();
        Some(child)
    }
}

impl Drop for WorkerProcess {
    fn drop(&mut self) {
        self.kill_process_group().map(|mut child| child.wait());
    }
}
