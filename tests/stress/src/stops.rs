//! Stops each command in each phase, by timeout and by Ctrl-C, and measures the exit latency.

use std::io::Read;
use std::path::Path;
use std::process::Stdio;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use nix::sys::signal::Signal;

use crate::sandbox::{Process, Sandbox, wait_until};

pub const MAX_EXIT_LATENCY: Duration = Duration::from_millis(200);
const STOPPED_EXIT_CODE: i32 = 4;
const TASK_SUFFIX: &str = "#modeh(h). #pos(a, {h}, {}). #pos(b, {h}, {}).";
const LARGE_SPACE: &str =
    "%! options: -ml=7 --max-rule-length=8\n#maxv(6). #modeb(7, e(var(t), var(t))).";

const SOLVER_COMMANDS: &[&str] = &[
    "learn",
    "test --hypothesis=rules.lp",
    "explain",
    "solve --hypothesis=rules.lp",
    "recommend --hypothesis=none.lp",
    "eval --folds=2",
    "ilasp",
    "fastlas",
];
const OTHER_COMMANDS: &[&str] = &["check", "fmt", "space", "elicit"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Phase {
    /// The input never ends
    Reading,
    /// The task has 40 MB of rules
    Parsing,
    Listing,
    Grounding,
    /// A grounding that uses all available memory
    Filling,
    Searching,
    /// The output is never read
    Printing,
}

/// Stops each command after `delay`, and returns the maximum exit latency.
pub fn run_stop_test(las: &Path, phases: &[Phase], delay: Duration) -> Result<Duration> {
    let mut max_latency = Duration::ZERO;
    for &phase in phases {
        let mut sandbox = Sandbox::new()?;
        sandbox.write_file("task.las", &(phase.generate_task() + TASK_SUFFIX))?;
        sandbox.write_file("rules.lp", "h.")?;
        sandbox.write_file("none.lp", ":~ h. [1@1]")?;
        for arguments in phase.list_commands() {
            // The timeout of these commands applies per fold, per question, or to the generated
            // task.
            let has_timeout =
                !["eval", "elicit", "import"].iter().any(|it| arguments.starts_with(it));
            for by_signal in [false, true].into_iter().filter(|it| *it || has_timeout) {
                let method = if by_signal { "Ctrl-C" } else { "--timeout" };
                let title = format!("{:<10} {method:<10} las {arguments}", format!("{phase:?}"));
                let latency =
                    measure_exit_latency(las, &sandbox, phase, arguments, delay, by_signal)
                        .context(title.clone())?;
                println!("{:>5} ms  {title}", latency.as_millis());
                max_latency = max_latency.max(latency);
                sandbox.check_no_leaks()?;
            }
        }
    }
    Ok(max_latency)
}

fn measure_exit_latency(
    las: &Path,
    sandbox: &Sandbox,
    phase: Phase,
    arguments: &str,
    delay: Duration,
    by_signal: bool,
) -> Result<Duration> {
    let mut command = sandbox.build_command(las);
    command.args(arguments.split(' ')).arg(if phase == Phase::Reading { "-" } else { "task.las" });
    command.args((!by_signal).then(|| format!("--timeout={}", delay.as_secs_f64())));
    command.stdin(Stdio::piped()).stderr(Stdio::piped());
    command.stdout(if phase == Phase::Printing { Stdio::piped() } else { Stdio::null() });
    let mut stop_time = Instant::now() + delay;
    let mut child = command.spawn()?;
    let _input = child.stdin.take();
    if by_signal {
        let process = Process(child.id());
        wait_until("it handles Ctrl-C", || process.has_signal_handler(Signal::SIGINT))?;
        std::thread::sleep(delay);
        stop_time = Instant::now();
        process.send_signal(Signal::SIGINT);
    }
    // A calling script also waits for standard error to close.
    let mut stderr = String::new();
    child.stderr.take().context("it is piped")?.read_to_string(&mut stderr)?;
    let (status, latency) = (child.wait()?, stop_time.elapsed());
    // `las check` still succeeds if it times out while it counts the space.
    let has_checked = arguments == "check" && !by_signal && status.success();
    ensure!(
        status.code() == Some(STOPPED_EXIT_CODE) || has_checked,
        "it ended with {status}: {stderr}"
    );
    Ok(latency)
}

impl Phase {
    fn generate_task(self) -> String {
        match self {
            Phase::Reading => String::new(),
            Phase::Parsing => "p(X+1) :- q(X), 1 < #count { Y : r(Y) }.\n".repeat(1_000_000),
            Phase::Listing => format!("{LARGE_SPACE} #bias(\":- body(e(X, X)).\")."),
            Phase::Printing => LARGE_SPACE.into(),
            Phase::Grounding => "n(1..2000). :- n(A), n(B), n(C), n(D), A*B+C*D < 0.".into(),
            Phase::Filling => "n(1..2000000000). h :- n(0).".into(),
            Phase::Searching => {
                "{ in(P, 1..15) } = 1 :- P = 1..16. :- in(P, H), in(Q, H), P < Q.".into()
            }
        }
    }

    fn list_commands(self) -> Vec<&'static str> {
        match self {
            Phase::Reading => {
                [SOLVER_COMMANDS, &["check", "fmt", "space", "import --target=a"]].concat()
            }
            Phase::Parsing => [SOLVER_COMMANDS, OTHER_COMMANDS].concat(),
            Phase::Listing => vec!["space", "space --json", "ilasp -s"],
            Phase::Printing => vec!["space", "space --json", "ilasp -s"],
            Phase::Grounding | Phase::Searching => SOLVER_COMMANDS.into(),
            Phase::Filling => vec!["learn"],
        }
    }
}
