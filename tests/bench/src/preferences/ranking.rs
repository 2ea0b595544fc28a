//! Sparse ranking from noisy pairs, measured through the `las` binary.

use std::fmt::Write;

use anyhow::{Result, ensure};
use fastrand::Rng;

use super::report_target;
use crate::las::{LasRunner, Status};

const NOISE_RATE: f64 = 0.05;
const TEST_PAIR_COUNT: usize = 500;

struct RankingProblem {
    feature_count: usize,
    relevant_count: usize,
    /// The probability that an item has a feature.
    density: f64,
    pair_count: usize,
}

pub fn run_benchmark(las: &LasRunner, seeds: u64) -> Result<bool> {
    let small =
        RankingProblem { feature_count: 30, relevant_count: 5, density: 0.5, pair_count: 300 };
    let mut mean = 0.0;
    for seed in 0..seeds {
        mean += small.measure_fit(las, seed)?.0 / seeds as f64;
    }
    let large = RankingProblem {
        feature_count: 1_000,
        relevant_count: 20,
        density: 0.1,
        pair_count: 5_000,
    };
    let (accuracy, seconds) = large.measure_fit(las, 0)?;
    let small = format!("ranking: 30 features, 300 pairs: {mean:.1}% of fresh pairs right");
    let large =
        format!("ranking: 1,000 features, 5,000 pairs: {seconds:.1} s, {accuracy:.1}% right");
    Ok(report_target(mean >= 95.0, small) & report_target(seconds <= 10.0, large))
}

impl RankingProblem {
    /// Returns the percentage of test pairs that are ordered correctly, and the fitting time in
    /// seconds.
    fn measure_fit(&self, las: &LasRunner, seed: u64) -> Result<(f64, f64)> {
        let rng = &mut Rng::with_seed(seed);
        let mut weights = vec![0; self.feature_count];
        for feature in rng.choose_multiple(0..self.feature_count, self.relevant_count) {
            weights[feature] = super::user::sample_weight(rng);
        }
        let training = self.generate_task(rng, &weights, self.pair_count, NOISE_RATE);
        let (report, usage) =
            las.learn_task(&las.write_file("pairs.las", &training)?.with_flags(&["--weights"]))?;
        ensure!(report.status == Status::Tested, "the fit was stopped before its end");
        let test_file =
            las.write_file("fresh.las", &self.generate_task(rng, &weights, TEST_PAIR_COUNT, 0.0))?;
        let error_count = las.test_rules(&test_file, &report.rules)?.uncovered.len();
        Ok((100.0 - 100.0 * error_count as f64 / TEST_PAIR_COUNT as f64, usage.seconds))
    }

    /// Generates pairs of random items whose true costs differ.
    fn generate_task(
        &self,
        rng: &mut Rng,
        weights: &[i32],
        pair_count: usize,
        noise_rate: f64,
    ) -> String {
        let mut text = format!(
            "#modeo(1, has(const(f)), (positive)). #constant(f, 0..{}). #weight(1). #maxp(1).\n",
            self.feature_count - 1
        );
        let cost = |item: &Vec<usize>| item.iter().map(|feature| weights[*feature]).sum::<i32>();
        let mut id = 0;
        while id < pair_count {
            let mut item =
                || (0..self.feature_count).filter(|_| rng.f64() < self.density).collect();
            let items: [Vec<usize>; 2] = [item(), item()];
            if cost(&items[0]) == cost(&items[1]) {
                continue;
            }
            id += 1;
            for (side, item) in ["a", "b"].iter().zip(&items) {
                let facts: String = item.iter().map(|feature| format!("has({feature}).")).collect();
                let _ = writeln!(text, "#pos({side}{id}, {{}}, {{}}, {{{facts}}}).");
            }
            let is_first = (cost(&items[0]) < cost(&items[1])) != (rng.f64() < noise_rate);
            let relation = if is_first { "<" } else { ">" };
            let _ = writeln!(text, "#brave_ordering(o{id}@1, a{id}, b{id}, {relation}).");
        }
        text
    }
}
