//! Signals and crashes. An orphan process would keep standard error open, and so block
//! `CommandOutput::from_child`.

use std::time::Duration;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use crate::*;

fn poll_until_some<T>(mut attempt: impl FnMut() -> Option<T>) -> T {
    let found = (0..6000).find_map(|_| {
        std::thread::sleep(Duration::from_millis(10));
        attempt()
    });
    found.expect("it happens within a minute")
}

fn send_signal(pid: u32, signal: Signal) {
    kill(Pid::from_raw(pid.cast_signed()), signal).unwrap();
}

fn wait_for_first_child(pid: u32) -> u32 {
    let path = format!("/proc/{pid}/task/{pid}/children");
    poll_until_some(|| std::fs::read_to_string(&path).ok()?.split(' ').next()?.parse().ok())
}

fn wait_for_exit(pid: u32) {
    let read_status = || std::fs::read_to_string(format!("/proc/{pid}/stat"));
    poll_until_some(|| (!read_status().is_ok_and(|status| !status.contains(") Z "))).then_some(()));
}

#[test]
fn an_interrupt_stops_a_grounding() {
    let project = TestProject::new(NONTERMINATING_TASK);
    let las = project.spawn_las("learn task.las");
    let worker = wait_for_first_child(las.id());
    send_signal(las.id(), Signal::SIGINT);
    assert!(CommandOutput::from_child(las).assert_exit_code(4).stderr.contains("cancelled"));
    wait_for_exit(worker);
}

#[test]
fn under_nohup_a_run_can_still_be_stopped_with_its_report() {
    let project = TestProject::new(NONTERMINATING_TASK);
    let las =
        project.build_command("nohup", &[LAS, "learn", "task.las", "--json"]).spawn().unwrap();
    wait_for_first_child(las.id());
    send_signal(las.id(), Signal::SIGHUP);
    send_signal(las.id(), Signal::SIGTERM);
    assert_eq!(
        CommandOutput::from_child(las).assert_exit_code(4).parse_json()["cause"],
        "cancelled"
    );
}

#[test]
fn worker_exits_when_parent_is_killed() {
    let project = TestProject::new(NONTERMINATING_TASK);
    let mut las = project.spawn_las("learn task.las");
    let worker = wait_for_first_child(las.id());
    las.kill().unwrap();
    las.wait().unwrap();
    wait_for_exit(worker);
}

#[test]
fn a_crash_of_the_worker_is_reported() {
    let project = TestProject::new(NONTERMINATING_TASK);
    let las = project.spawn_las("learn task.las --json");
    send_signal(wait_for_first_child(las.id()), Signal::SIGKILL);
    assert_eq!(
        CommandOutput::from_child(las).assert_exit_code(4).parse_json()["status"],
        "stopped"
    );
}

#[test]
fn external_learner_is_killed_with_its_children() {
    for signal in [Signal::SIGINT, Signal::SIGKILL] {
        let project = TestProject::new(PETS_TASK);
        let mut las = project.spawn_with_mock_ilasp("sleep 600 & echo $! > started; wait", &[]);
        let read_pid =
            || std::fs::read_to_string(project.path().join("started")).ok()?.trim().parse().ok();
        let grandchild = poll_until_some(read_pid);
        send_signal(las.id(), signal);
        las.wait().unwrap();
        wait_for_exit(grandchild);
    }
}

#[test]
fn worker_is_suspended_and_killed_with_its_parent() {
    let project = TestProject::new(NONTERMINATING_TASK);
    let mut las = project.spawn_las("learn task.las");
    let (parent, worker) = (las.id(), wait_for_first_child(las.id()));
    let wait_until_stopped = |expected: bool| {
        let is_stopped =
            |id| std::fs::read_to_string(format!("/proc/{id}/stat")).unwrap().contains(") T ");
        poll_until_some(|| {
            [parent, worker].iter().all(|id| is_stopped(*id) == expected).then_some(())
        });
    };
    for (signal, is_stopped) in
        [(Signal::SIGTSTP, true), (Signal::SIGCONT, false), (Signal::SIGTSTP, true)]
    {
        send_signal(parent, signal);
        wait_until_stopped(is_stopped);
    }
    las.kill().unwrap();
    las.wait().unwrap();
    wait_for_exit(worker);
}
