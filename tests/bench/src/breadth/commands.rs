//! Times every `las` command as a separate process.

use anyhow::Result;

use super::Measurement;
use super::shapes::{PREFERENCES, TaskShape};
use crate::las::{LasRunner, TaskFile};
use crate::process::Clock;

/// The exit code of a command that reached its timeout.
const STOPPED_EXIT_CODE: i32 = 4;

pub fn measure_task_commands(
    las: &LasRunner,
    shape: &TaskShape,
    task: &TaskFile,
    clock: Clock,
) -> Result<Vec<Measurement>> {
    let rules = las.write_file("rules.lp", shape.rule)?.path;
    let (rules, is_fastlas) = (rules.to_string_lossy(), shape.name == "examples");
    let mut commands = vec![
        vec!["check"],
        vec!["space", "--count"],
        vec!["space"],
        vec!["learn"],
        if is_fastlas { vec!["fastlas", "--opl"] } else { vec!["ilasp", "--version=4"] },
        vec!["test", "--hypothesis", &rules],
        vec!["solve", "--example", "e1", "--hypothesis", &rules],
        vec!["explain", "--example", "e1"],
        vec!["explain"],
    ];
    if !is_fastlas {
        commands.push(vec!["space", "--why", shape.rule]);
    }
    if !["facts", "context", "predicates"].contains(&shape.name) {
        commands.push(vec!["eval"]);
    }
    if shape.name == PREFERENCES {
        commands.extend([vec!["learn", "--weights"], vec!["recommend"], vec!["elicit"]]);
    }
    // `fmt` runs last, because it modifies the file.
    commands.push(vec!["fmt"]);
    commands.iter().map(|arguments| time_command(las, task, arguments, clock)).collect()
}

pub fn measure_table_commands(
    las: &LasRunner,
    text: &str,
    clock: Clock,
) -> Result<Vec<Measurement>> {
    let (table, task) = (las.write_file("table.csv", text)?, las.write_file("table.las", "")?);
    let [rows, output_path] = [&table, &task].map(|file| file.path.to_string_lossy());
    let import = ["import", "--target", "verdict", "--force", "--output", &output_path];
    let mut measurements = vec![time_command(las, &table, &import, clock)?];
    for command in ["check", "learn", "eval"] {
        measurements.push(time_command(las, &task, &[command], clock)?);
    }
    let rules = las.write_rules(&las.learn_task(&task)?.0.rules)?;
    let solve = ["solve", "--table", &rows, "--hypothesis", &rules.to_string_lossy()];
    measurements.push(time_command(las, &task, &solve, clock)?);
    Ok(measurements)
}

fn time_command(
    las: &LasRunner,
    file: &TaskFile,
    arguments: &[&str],
    clock: Clock,
) -> Result<Measurement> {
    let timeout = format!("--timeout={}", las.timeout);
    let timeout = (!["fmt", "import"].contains(&arguments[0])).then_some(timeout.as_str());
    let output =
        las.run_command(arguments[0], &file.with_flags(timeout.as_slice()), &arguments[1..])?;
    let label = match arguments {
        [command, flag, ..] if !["--hypothesis", "--target"].contains(flag) => {
            format!("{command} {flag}")
        }
        _ => arguments[0].into(),
    };
    Ok(Measurement {
        label,
        milliseconds: output.usage.get_seconds(clock) * 1e3,
        megabytes: output.usage.megabytes,
        failure: match output.exit_code {
            Some(0) => None,
            Some(STOPPED_EXIT_CODE) => Some("stopped early".into()),
            _ => Some(output.format_failure()),
        },
    })
}
