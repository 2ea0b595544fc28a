//! The targets for FastLAS's benchmarks.

use std::io::ErrorKind;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::{Result, ensure};

use super::Bench;
use crate::process;
use crate::recorded::{self, CorpusCase};

const FASTLAS_TIMEOUT: Duration = Duration::from_secs(1800);

pub(super) fn measure_targets(bench: &mut Bench, corpus: &Path) -> Result<()> {
    let mut cases = recorded::load_fastlas_benchmarks(corpus)?;
    let mut group = "fastlas/bench/, against recorded figures";
    for case in
        cases.iter_mut().filter(|it| it.seconds.is_some() && bench.filter.matches_name(&it.name))
    {
        if measure_fastlas(case)? {
            group = "fastlas/bench/, side by side";
        }
    }
    let timed = bench.time_cases(cases);
    let compared: Vec<_> = timed.iter().filter(|timed| timed.case.seconds.is_some()).collect();
    bench.check_mean_speedup(group, &compared, 25.0);
    bench.check_each_task(format!("{group}: 10 times faster"), compared.clone(), |it| {
        it.compute_speedup() >= 10.0
    });
    bench.check_each_task(format!("{group}: no more memory"), compared, |timed| {
        timed
            .case
            .megabytes
            .is_some_and(|recorded_megabytes| timed.get_megabytes() <= recorded_megabytes)
    });
    let full = timed.iter().filter(|timed| timed.case.name.ends_with("_full"));
    bench.check_each_task("fastlas/bench/*_full: within 10 s", full, |timed| {
        timed.get_seconds() < 10.0
    });
    Ok(())
}

/// Replaces the recorded time and memory with those of the `FastLAS` on the PATH. Returns false if
/// there is none.
fn measure_fastlas(case: &mut CorpusCase) -> Result<bool> {
    let mut command = Command::new("FastLAS");
    let output = match process::run_process(
        command.args(&case.task.flags).arg(&case.task.path),
        FASTLAS_TIMEOUT,
    ) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(false),
        result => result?,
    };
    // If its clingo lacks Lua, FastLAS immediately reports every task as unsatisfiable.
    let is_solved = output.exit_code == Some(0) && !output.stdout.contains("UNSATISFIABLE");
    ensure!(is_solved, "FastLAS on {}: {}", case.name, output.format_failure());
    case.seconds = Some(output.usage.seconds);
    case.megabytes = Some(output.usage.megabytes);
    Ok(true)
}
