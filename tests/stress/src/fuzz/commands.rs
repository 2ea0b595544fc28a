//! Checks that no valid task crashes a command, even if the task times out or is unsatisfiable.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use serde_json::Value;

const LIMITS: [&str; 3] = ["--timeout=1", "--memory-limit=1000", "--threads=1"];
const OTHER_COMMANDS: [&str; 4] = ["space --count", "explain", "eval --folds=2", "recommend"];

pub fn check_commands(las: &Path, rng: &mut Rng, text: &str) -> Result<()> {
    let directory = tempfile::tempdir()?;
    std::fs::write(directory.path().join("task.las"), text)?;
    let run = |arguments: &str| -> Result<Value> {
        let mut command = Command::new(las);
        command.args(arguments.split(' ')).args(["task.las", "--json"]).args(LIMITS);
        let output = command.current_dir(&directory).output()?;
        let stderr = String::from_utf8_lossy(&output.stderr);
        // A location in `<block>` refers to a generated program that the user cannot see.
        let is_crash =
            ["panicked", "crashed", "<block>"].iter().any(|pattern| stderr.contains(pattern));
        // `docs/limits.md` describes how the minimum integer crashes clingo.
        let is_crash = is_crash && !(stderr.contains("SIGFPE") && text.contains("2147483648"));
        let has_valid_exit_code = output.status.code().is_some_and(|code| code <= 4);
        ensure!(
            has_valid_exit_code && !is_crash,
            "`las {arguments}` ({}): {stderr}",
            output.status
        );
        serde_json::from_slice(&output.stdout)
            .with_context(|| format!("`las {arguments}`: {stderr}"))
    };
    run(OTHER_COMMANDS[rng.usize(..OTHER_COMMANDS.len())])?;
    let learned = run("learn")?;
    if learned["status"] != "optimal" {
        return Ok(());
    }
    let rules = learned["rules"].as_array().into_iter().flatten();
    let rules: String =
        rules.flat_map(|rule| [rule["text"].as_str().unwrap_or(""), "\n"]).collect();
    std::fs::write(directory.path().join("rules.lp"), &rules)?;
    let tested = run("test --hypothesis=rules.lp")?;
    let is_consistent = tested["status"] == "stopped" || tested["penalty"] == learned["penalty"];
    ensure!(is_consistent, "it learned {learned}, which tests as {tested}");
    Ok(())
}
