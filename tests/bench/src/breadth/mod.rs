//! Times every command and LSP request on tasks of several shapes and three sizes, and reports
//! superlinear growth.

mod commands;
mod requests;
mod shapes;

use anyhow::Result;
use fastrand::Rng;

use self::shapes::TaskShape;
use crate::Filter;
use crate::las::{LasRunner, TaskFile};
use crate::process::Clock;

/// The ratio between consecutive sizes.
const SIZE_FACTOR: usize = 10;
/// Twice linear growth, since ten times the data no longer fits in the CPU caches.
const MAX_GROWTH: f64 = 2.0 * SIZE_FACTOR as f64;
/// Times below this are dominated by measurement noise.
const NOISE_MILLISECONDS: f64 = 2.0;

#[derive(clap::Args)]
pub struct Arguments {
    /// The size of the large tasks
    #[arg(long, default_value_t = 1000, value_name = "KB", value_parser = clap::value_parser!(u32).range(100..))]
    kilobytes: u32,
    #[arg(long, value_enum, default_value_t)]
    clock: Clock,
    /// Names are such as `facts/editor` and `table/commands`
    #[command(flatten)]
    filter: Filter,
}

struct Measurement {
    label: String,
    milliseconds: f64,
    /// For a server, the peak memory so far.
    megabytes: f64,
    /// Why the command or request did not complete.
    failure: Option<String>,
}

/// Returns true if every measurement succeeded and grew by at most `MAX_GROWTH`.
pub fn run_benchmark(las: &LasRunner, arguments: &Arguments) -> Result<bool> {
    let (clock, mut has_passed) = (arguments.clock, true);
    let mut run_section =
        |name: String, size_percent, measure: &dyn Fn(usize) -> Result<Vec<Measurement>>| {
            if arguments.filter.matches_name(&name) {
                let large = arguments.kilobytes as usize * 1000 * size_percent / 100;
                let sizes = [large / SIZE_FACTOR, large, large * SIZE_FACTOR];
                has_passed &= print_section(
                    &name,
                    sizes,
                    [measure(sizes[0])?, measure(large)?, measure(sizes[2])?],
                );
            }
            anyhow::Ok(())
        };
    // Commands run first, because a child's peak memory starts at that of this process, which large
    // responses increase.
    for shape in shapes::ALL {
        run_section(format!("{}/commands", shape.name), shape.size_percent, &|bytes| {
            commands::measure_task_commands(las, shape, &write_task(las, shape, bytes)?, clock)
        })?;
    }
    // A row becomes an example of several times its size.
    run_section("table/commands".into(), 20, &|bytes| {
        commands::measure_table_commands(
            las,
            &shapes::generate_table(&mut Rng::with_seed(1), bytes),
            clock,
        )
    })?;
    for shape in shapes::ALL {
        run_section(format!("{}/editor", shape.name), shape.size_percent, &|bytes| {
            requests::measure_session(las, shape, &write_task(las, shape, bytes)?, clock)
        })?;
    }
    Ok(has_passed)
}

/// Writes the task to a separate directory, so that its glob patterns match no files of another
/// task.
fn write_task(las: &LasRunner, shape: &TaskShape, bytes: usize) -> Result<TaskFile> {
    let files = (shape.generate)(&mut Rng::with_seed(1), bytes);
    let directory = format!("{}-{bytes}", shape.name);
    for (name, text) in &files.included_files {
        las.write_file(&format!("{directory}/{name}"), text)?;
    }
    las.write_file(&format!("{directory}/task.las"), &files.task)
}

/// Prints one row per measurement, and returns true if all pass.
fn print_section(
    name: &str,
    sizes: [usize; 3],
    [small, large, tenfold]: [Vec<Measurement>; 3],
) -> bool {
    let [first, second, third] = sizes.map(|bytes| format!("{} KB", bytes / 1000));
    println!("\n{name:<34}{first:>18}{second:>18}{third:>18}  growth");
    let mut has_passed = true;
    for (small, large, tenfold) in itertools::izip!(&small, &large, &tenfold) {
        let row = [small, large, tenfold];
        let cells = row.map(|it| format!("{:>8.1} ms{:>4.0} MB", it.milliseconds, it.megabytes));
        let growth = tenfold.milliseconds / large.milliseconds.max(NOISE_MILLISECONDS);
        let failure_label = match row.iter().find_map(|it| it.failure.as_ref()) {
            Some(failure) => format!("  FAILED, {failure}"),
            None if growth > MAX_GROWTH => "  STEEP".into(),
            None => String::new(),
        };
        println!("  {:<32}{}{growth:>7.1}x{failure_label}", small.label, cells.concat());
        has_passed &= failure_label.is_empty();
    }
    has_passed
}
