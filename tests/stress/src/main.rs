//! Runs one stress test, and exits with an error if `las` fails it.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::Result;
use clap::{Parser, Subcommand};
use las_stress::fuzz;
#[cfg(target_os = "linux")]
use las_stress::{kills, soak, stops};

#[derive(Parser)]
#[command(about)]
struct Arguments {
    /// The binary to run [default: the `las` beside this program]
    #[arg(long, global = true, value_name = "PATH")]
    las: Option<PathBuf>,
    /// The seed of the random number generator
    #[arg(long, global = true, default_value_t = 0, value_name = "N")]
    seed: u64,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run mutated copies of the project's own tasks
    Fuzz {
        #[arg(value_enum)]
        target: fuzz::FuzzTarget,
        #[arg(long, default_value_t = 300, value_name = "N")]
        seconds: u64,
    },
    /// Edit, learn and cancel in several tasks, and monitor the memory
    #[cfg(target_os = "linux")]
    Soak {
        #[arg(long, default_value_t = 20_000, value_name = "N")]
        edits: usize,
    },
    /// Kill workers, servers, editors and commands at random moments
    #[cfg(target_os = "linux")]
    Kills {
        #[arg(long, default_value_t = 500, value_name = "N")]
        rounds: u64,
    },
    /// Measure how long each command takes to exit after --timeout and after Ctrl-C
    #[cfg(target_os = "linux")]
    Stops {
        /// [default: all]
        #[arg(value_enum)]
        phases: Vec<stops::Phase>,
        /// How long each command runs first
        #[arg(long, default_value_t = 1.0, value_name = "SECONDS")]
        after: f64,
    },
}

fn main() -> Result<()> {
    let Arguments { las, seed, command } = Arguments::parse();
    let las = las.map_or_else(|| std::env::current_exe().map(|it| it.with_file_name("las")), Ok)?;
    let las = las.canonicalize()?;
    match command {
        Command::Fuzz { target, seconds } => {
            let deadline = Instant::now() + Duration::from_secs(seconds);
            fuzz::run_fuzzer(&las, target, (seed..).take_while(|_| Instant::now() < deadline))
        }
        #[cfg(target_os = "linux")]
        Command::Soak { edits } => soak::run_soak_test(&las, seed, edits),
        #[cfg(target_os = "linux")]
        Command::Kills { rounds } => kills::run_kill_test(&las, seed..seed + rounds),
        #[cfg(target_os = "linux")]
        Command::Stops { phases, after } => {
            let all = <stops::Phase as clap::ValueEnum>::value_variants();
            let phases = if phases.is_empty() { all } else { &phases };
            let max_latency =
                stops::run_stop_test(&las, phases, Duration::try_from_secs_f64(after)?)?;
            println!("The maximum exit latency was {} ms", max_latency.as_millis());
            anyhow::ensure!(
                max_latency <= stops::MAX_EXIT_LATENCY,
                "the exit latency exceeds the documented limit"
            );
            Ok(())
        }
    }
}
