//! Times the language server over stdio, and reports which targets are met.

pub mod editing;
pub mod session;

use std::path::PathBuf;

use anyhow::Result;
use fastrand::Rng;
use serde_json::json;

use self::session::TimedSession;
use crate::Filter;
use crate::las::LasRunner;
use crate::process::Clock;
use crate::tasks::hamilton;

const MAX_REQUEST_MILLISECONDS: f64 = 10.0;
const MAX_OPEN_MILLISECONDS: f64 = 1500.0;
const MAX_MEGABYTES: f64 = 150.0;
const SIZE_FACTOR: usize = 10;
/// Latencies below this are dominated by measurement noise.
const NOISE_MILLISECONDS: f64 = 2.0;

const OPEN_LABEL: &str = "open to diagnostics, ms";
const MEMORY_LABEL: &str = "peak memory of the server, MB";

type Measurements = Vec<(&'static str, f64)>;

#[derive(clap::Args)]
pub struct Arguments {
    /// A task of about 3 MB [default: a generated one]
    large: Option<PathBuf>,
    #[command(flatten)]
    filter: Filter,
}

/// Returns true if every target is met. The tasks are named `small`, `large` and `tenfold`.
pub fn run_benchmark(las: &LasRunner, arguments: &Arguments) -> Result<bool> {
    let large = match &arguments.large {
        Some(path) => std::fs::read_to_string(path)?,
        None => generate_task(3_200_000),
    };
    let mut has_passed = true;
    let mut report = |name: &str,
                      text: &str,
                      should_learn,
                      limits: &dyn Fn(&str) -> f64|
     -> Result<Measurements> {
        println!("\n{name}: {:.2} MB", text.len() as f64 / 1e6);
        let measurements = measure_session(las, text, should_learn)?;
        for (label, value) in &measurements {
            let limit = limits(label);
            let status = if *value <= limit { "ok" } else { "MISSED" };
            let target = if limit.is_finite() {
                format!("{status}, at most {limit:.0}")
            } else {
                String::new()
            };
            println!("  {label:<44} {value:>8.1}  {target}");
            has_passed &= *value <= limit;
        }
        Ok(measurements)
    };
    if arguments.filter.matches_name("small") {
        report("small", &generate_task(100_000), true, &|label| get_limit(label, 10.0))?;
    }
    if arguments.filter.matches_name("large") || arguments.filter.matches_name("tenfold") {
        let base = report("large", &large, true, &|label| get_limit(label, 50.0))?;
        // 1.5 times linear growth, since ten times the data no longer fits in the CPU caches.
        let get_linear_limit = |label: &str| {
            let baseline = base.iter().find(|(baseline, _)| *baseline == label);
            baseline.map_or(f64::INFINITY, |(_, value)| {
                value.max(NOISE_MILLISECONDS) * SIZE_FACTOR as f64 * 1.5
            })
        };
        if arguments.filter.matches_name("tenfold") {
            report("tenfold", &repeat_examples(&large), false, &get_linear_limit)?;
        }
    }
    Ok(has_passed)
}

/// Times opening, typing, hover and completion, first while idle and then while learning.
fn measure_session(las: &LasRunner, text: &str, should_learn: bool) -> Result<Measurements> {
    let mut session =
        TimedSession::start_server(las, &las.write_file("session.las", text)?, Clock::Wall)?;
    let mut measurements = vec![
        (OPEN_LABEL, session.time_open()?),
        ("keystroke to diagnostics, p95 ms", session.time_keystrokes()?),
        ("hover, p95 ms", session.time_requests("hover", false)?),
        ("completion, p95 ms", session.time_requests("completion", false)?),
        (MEMORY_LABEL, session.read_peak_megabytes()?),
    ];
    if should_learn {
        session.client.execute_command("las.learn", json!([session.buffer.uri]))?;
        measurements.push(("hover while learning, p95 ms", session.time_requests("hover", true)?));
        measurements.push((
            "completion while learning, p95 ms",
            session.time_requests("completion", true)?,
        ));
    }
    session.client.stop_server()?;
    Ok(measurements)
}

fn get_limit(label: &str, keystroke_limit: f64) -> f64 {
    match label {
        OPEN_LABEL => MAX_OPEN_MILLISECONDS,
        MEMORY_LABEL => MAX_MEGABYTES,
        _ if label.starts_with("keystroke") => keystroke_limit,
        _ if label.starts_with("hover") || label.starts_with("completion") => {
            MAX_REQUEST_MILLISECONDS
        }
        _ => f64::INFINITY,
    }
}

/// A noisy Hamilton task of about this many bytes.
fn generate_task(bytes: usize) -> String {
    let task = |graphs| hamilton::generate_task(&mut Rng::with_seed(1), graphs, 20).text;
    task(bytes * 1000 / task(1000).len())
}

/// The task with each example ten times, under different ids.
fn repeat_examples(text: &str) -> String {
    let statements =
        || las_syntax::split_statements(text, 0).map(|statement| &text[statement.span.range()]);
    let mut result = text.to_owned();
    for copy in 1..SIZE_FACTOR {
        for (keyword, rest) in statements().filter_map(|statement| statement.split_once('(')) {
            if ["#pos", "#neg"].contains(&keyword) {
                let prefix = if rest.starts_with(char::is_lowercase) {
                    format!("c{copy}")
                } else {
                    String::new()
                };
                result += &format!("\n{keyword}({prefix}{rest}\n");
            }
        }
    }
    result
}
