//! The experiments of Law, Russo and Broda's talk "Inductive Learning of Answer Set Programs from
//! Noisy Examples", with this crate's task generators.

mod chunking;

use std::path::PathBuf;

use anyhow::{Context, Result};
use fastrand::Rng;
use las_plot::{Curve, CurvePoint};

use crate::Filter;
use crate::las::LasRunner;
use crate::tasks::journeys::Preferences;
use crate::tasks::relations::Relation;
use crate::tasks::{TestSet, hamilton};

#[derive(clap::Args)]
pub struct Arguments {
    /// A corpus with `chunking/`. Without one, that experiment is left out
    corpus: Option<PathBuf>,
    /// The talk's size: 50 repeats, every multiple of 20 examples, and 1,000 test cases
    #[arg(long)]
    full: bool,
    /// The directory for the plots
    #[arg(long, default_value = "docs/plots", value_name = "DIRECTORY")]
    output: PathBuf,
    #[command(flatten)]
    filter: Filter,
}

struct ExperimentSize {
    repeat_count: u64,
    example_counts: Vec<usize>,
    test_case_count: usize,
    /// After this timeout, the best hypothesis of a run is used, and does not count as proved.
    timeout_seconds: u64,
}

pub fn run_experiments(las: &LasRunner, arguments: &Arguments) -> Result<()> {
    let size = match arguments.full {
        true => ExperimentSize {
            repeat_count: 50,
            example_counts: (20..=200).step_by(20).collect(),
            test_case_count: 1_000,
            timeout_seconds: las.timeout,
        },
        false => ExperimentSize {
            repeat_count: 5,
            example_counts: vec![20, 60, 100, 140, 200],
            test_case_count: 200,
            timeout_seconds: 1,
        },
    };
    std::fs::create_dir_all(&arguments.output)?;
    let runner = ExperimentRunner { las, size: &size };
    let ExperimentSize { repeat_count, test_case_count, timeout_seconds, .. } = size;
    let method = format!("Means of {repeat_count} runs of at most {timeout_seconds} s");
    let write_plot = |name: &str, axis: &str, curves: &[Curve]| {
        let plot = las_plot::render_svg([axis, "accuracy on fresh data (%)"], &method, curves);
        std::fs::write(arguments.output.join(format!("{name}.svg")), plot)
    };
    println!("{method}, tested on {test_case_count} graphs or pairs of journeys");
    if arguments.filter.matches_name("hamilton") {
        let curves = runner.vary_example_count("hamilton", |seed, example_count, noise| {
            let test_set = hamilton::generate_test_set(&mut Rng::with_seed(!seed), test_case_count);
            (
                hamilton::generate_task(&mut Rng::with_seed(seed), example_count, noise).text,
                test_set,
            )
        })?;
        write_plot("hamilton", "graphs", &curves)?;
    }
    if arguments.filter.matches_name("journeys") {
        let curves = runner.vary_example_count("journeys", |seed, example_count, noise| {
            let rng = &mut Rng::with_seed(seed);
            let preferences = Preferences::new(rng);
            let test_set = preferences.generate_test_set(rng, test_case_count);
            (preferences.generate_task(rng, example_count, noise), test_set)
        })?;
        write_plot("journeys", "orderings", &curves)?;
    }
    if arguments.filter.matches_name("relations") {
        write_plot("relations", "mislabelled pairs (%)", &runner.vary_noise()?)?;
    }
    match &arguments.corpus {
        Some(corpus) if arguments.filter.matches_name("chunking") => {
            chunking::run_experiment(las, corpus)
        }
        _ => Ok(()),
    }
}

struct ExperimentRunner<'a> {
    las: &'a LasRunner,
    size: &'a ExperimentSize,
}

impl ExperimentRunner<'_> {
    /// `generate` takes a seed, the number of examples and the percentage of noise.
    fn vary_example_count(
        &self,
        name: &str,
        generate: impl Fn(u64, usize, usize) -> (String, TestSet),
    ) -> Result<Vec<Curve>> {
        print_heading(name, "examples");
        let curves = [5, 10, 20].into_iter().map(|noise| {
            let generate = |seed, example_count| generate(seed, example_count, noise);
            self.measure_curve(format!("{noise}% noise"), &self.size.example_counts, generate)
        });
        curves.collect()
    }

    fn vary_noise(&self) -> Result<Vec<Curve>> {
        print_heading("relations", "noise");
        let curves = Relation::ALL.into_iter().map(|(relation, name)| {
            self.measure_curve(name.into(), &[0, 10, 20, 30, 40, 50], |seed, noise| {
                let rng = &mut Rng::with_seed(seed);
                (
                    relation.generate_task(rng, noise),
                    relation.generate_test_set(&mut Rng::with_seed(!seed)),
                )
            })
        });
        curves.collect()
    }

    /// Prints a row for each setting.
    fn measure_curve(
        &self,
        label: String,
        settings: &[usize],
        generate: impl Fn(u64, usize) -> (String, TestSet),
    ) -> Result<Curve> {
        let repeat_count = self.size.repeat_count;
        let mut points = Vec::new();
        for &setting in settings {
            let (mut accuracy, mut seconds, mut proved_count) = (0.0, 0.0, 0);
            for seed in 0..repeat_count {
                let (task, test_set) = generate(seed, setting);
                let (report, usage) = self.las.learn_with_timeout(
                    &self.las.write_file("training.las", &task)?,
                    self.size.timeout_seconds,
                )?;
                let tested = self
                    .las
                    .test_rules(&self.las.write_file("test.las", &test_set.text)?, &report.rules)?;
                let penalty =
                    tested.penalty.context("a hard example of the test set is uncovered")?;
                accuracy +=
                    100.0 * (1.0 - penalty as f64 / test_set.weight as f64) / repeat_count as f64;
                seconds += usage.seconds / repeat_count as f64;
                proved_count += u64::from(report.is_proved());
            }
            println!(
                "{label:<18} {setting:>8} {accuracy:>10.1} {seconds:>9.3} {proved_count:>4} of {repeat_count}"
            );
            points.push(CurvePoint {
                parameter_value: setting as f64,
                accuracy,
                seconds,
                is_proved: proved_count == repeat_count,
            });
        }
        Ok(Curve { label, points })
    }
}

fn print_heading(name: &str, setting: &str) {
    println!("\n{name:<18} {setting:>8} {:>10} {:>9} {:>9}", "accuracy %", "seconds", "proved");
}
