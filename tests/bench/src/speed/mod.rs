//! Times the learner, and reports which targets are met.

mod fastlas;
mod scaling;
mod tables;

use std::path::PathBuf;

use anyhow::Result;
use itertools::Itertools;

use crate::Filter;
use crate::las::LasRunner;
use crate::process::ResourceUsage;
use crate::recorded::CorpusCase;

/// A run shorter than this is executed three times, and the median is used.
const REPEAT_BELOW_SECONDS: f64 = 1.0;

#[derive(clap::Args)]
pub struct Arguments {
    corpus: PathBuf,
    #[command(flatten)]
    filter: Filter,
}

/// Returns true if every measured target is met.
pub fn run_benchmark(las: &LasRunner, arguments: &Arguments) -> Result<bool> {
    let mut bench = Bench { las, filter: &arguments.filter, targets: Vec::new() };
    println!(
        "{:<42} {:>7} {:<13} {:>9} {:>7} {:>10} {:>9}",
        "task", "score", "status", "seconds", "MB", "recorded s", "ratio"
    );
    tables::measure_targets(&mut bench, &arguments.corpus)?;
    fastlas::measure_targets(&mut bench, &arguments.corpus)?;
    scaling::measure_targets(&mut bench)?;
    println!();
    for TargetResult { is_met, description, measured } in &bench.targets {
        println!("{}  {description}: {measured}", if *is_met { "held  " } else { "MISSED" });
    }
    Ok(bench.targets.iter().all(|target| target.is_met))
}

struct Bench<'a> {
    las: &'a LasRunner,
    filter: &'a Filter,
    targets: Vec<TargetResult>,
}

struct TargetResult {
    is_met: bool,
    description: String,
    measured: String,
}

struct TimedCase {
    case: CorpusCase,
    /// `None` unless the run proved the expected result.
    usage: Option<ResourceUsage>,
    /// Set even if the result was not proved.
    peak_megabytes: f64,
}

impl TimedCase {
    fn get_seconds(&self) -> f64 {
        self.usage.map_or(f64::INFINITY, |usage| usage.seconds)
    }

    fn get_megabytes(&self) -> f64 {
        self.usage.map_or(f64::INFINITY, |usage| usage.megabytes)
    }

    /// Returns the recorded time divided by the measured time.
    fn compute_speedup(&self) -> f64 {
        self.case.seconds.map_or(f64::NAN, |recorded| recorded / self.get_seconds())
    }
}

impl Bench<'_> {
    fn time_cases(&self, cases: Vec<CorpusCase>) -> Vec<TimedCase> {
        let chosen = cases.into_iter().filter(|case| self.filter.matches_name(&case.name));
        chosen.map(|case| self.time_case(case)).collect()
    }

    /// Prints the task's row.
    fn time_case(&self, case: CorpusCase) -> TimedCase {
        let measured = self.las.learn_task(&case.task).and_then(|(report, first)| {
            let mut runs = vec![first];
            while runs.len() < 3 && first.seconds < REPEAT_BELOW_SECONDS {
                runs.push(self.las.learn_task(&case.task)?.1);
            }
            runs.sort_by(|left, right| left.seconds.total_cmp(&right.seconds));
            Ok((report, runs[runs.len() / 2]))
        });
        let (report, usage) = match measured {
            Ok(measured) => measured,
            Err(error) => {
                println!("{:<42} {error:#}", case.name);
                return TimedCase { case, usage: None, peak_megabytes: f64::INFINITY };
            }
        };
        let check_result = case.expected.check_report(&report);
        let timed = TimedCase {
            usage: check_result.is_ok().then_some(usage),
            peak_megabytes: usage.megabytes,
            case,
        };
        let comparison = match (check_result, timed.case.seconds) {
            (Err(error), _) => format!(" {error}"),
            (Ok(()), Some(recorded)) => {
                format!(" {recorded:>10.3} {:>9.1}", timed.compute_speedup())
            }
            (Ok(()), None) => String::new(),
        };
        println!(
            "{:<42} {:>7} {:<13} {:>9.3} {:>7.1}{comparison}",
            timed.case.name,
            report.format_score(),
            report.format_status(),
            usage.seconds,
            usage.megabytes
        );
        timed
    }

    fn record_target(&mut self, description: impl Into<String>, is_met: bool, measured: String) {
        self.targets.push(TargetResult { is_met, description: description.into(), measured });
    }

    /// Records a target that each of `tasks` must meet. Records nothing if `tasks` is empty.
    fn check_each_task<'t>(
        &mut self,
        description: impl Into<String>,
        tasks: impl IntoIterator<Item = &'t TimedCase>,
        is_met: impl Fn(&TimedCase) -> bool,
    ) {
        let (met, missed): (Vec<_>, Vec<_>) = tasks.into_iter().partition(|timed| is_met(timed));
        let mut measured = format!("{} of {}", met.len(), met.len() + missed.len());
        if !missed.is_empty() {
            measured +=
                &format!(", not {}", missed.iter().map(|timed| &timed.case.name).join(", "));
        }
        if met.len() + missed.len() > 0 {
            self.record_target(description, missed.is_empty(), measured);
        }
    }

    /// Records a target for the geometric mean speedup. A task without a proof makes the mean 0.
    fn check_mean_speedup(&mut self, group: &str, tasks: &[&TimedCase], min_speedup: f64) {
        if !tasks.is_empty() {
            let logarithms: f64 = tasks.iter().map(|timed| timed.compute_speedup().ln()).sum();
            let mean = (logarithms / tasks.len() as f64).exp();
            let description = format!("{group}: {min_speedup} times faster in geometric mean");
            self.record_target(
                description,
                mean >= min_speedup,
                format!("{mean:.1} times on {}", tasks.len()),
            );
        }
    }
}
