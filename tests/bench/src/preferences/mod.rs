//! Fitted weights and dialogues, measured on simulated users whose true weights are hidden.

mod dialogues;
mod letters;
mod plot;
mod ranking;
mod user;

use std::path::PathBuf;

use anyhow::{Result, anyhow};
use las_task::Task;

use crate::Filter;
use crate::las::LasRunner;

#[derive(clap::Args)]
pub struct Arguments {
    /// The number of simulated users per measurement
    #[arg(long, default_value_t = 20, value_parser = clap::value_parser!(u64).range(1..))]
    seeds: u64,
    /// The directory for the plots
    #[arg(long, default_value = "docs/plots", value_name = "DIRECTORY")]
    output: PathBuf,
    #[command(flatten)]
    filter: Filter,
}

/// Returns true if every target is met.
pub fn run_benchmarks(las: &LasRunner, arguments: &Arguments) -> Result<bool> {
    std::fs::create_dir_all(&arguments.output)?;
    let Arguments { seeds, output, filter } = arguments;
    let mut has_passed = true;
    if filter.matches_name("ranking") {
        has_passed &= ranking::run_benchmark(las, *seeds)?;
    }
    if filter.matches_name("elicitation") {
        has_passed &= dialogues::benchmark_elicitation(*seeds, &output.join("elicitation.svg"))?;
    }
    if filter.matches_name("critiquing") {
        has_passed &= dialogues::benchmark_critiquing(*seeds, &output.join("critiquing.svg"))?;
    }
    if filter.matches_name("letters") {
        has_passed &= letters::run_benchmark(*seeds)?;
    }
    Ok(has_passed)
}

fn report_target(has_passed: bool, line: String) -> bool {
    println!("{} {line}", if has_passed { "holds " } else { "MISSED" });
    has_passed
}

fn parse_task(text: &str) -> Result<Task> {
    las_task::from_text(text).map_err(|errors| anyhow!("{}", errors[0].error.message))
}

fn compute_median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<_> = values.collect();
    values.sort_by(f64::total_cmp);
    (values[(values.len() - 1) / 2] + values[values.len() / 2]) / 2.0
}
