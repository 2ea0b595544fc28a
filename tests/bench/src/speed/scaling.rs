//! The targets for generated tasks.

use anyhow::Result;
use fastrand::Rng;

use super::{Bench, TimedCase};
use crate::recorded::{CorpusCase, ExpectedResult};
use crate::tasks::{PlantedTask, features, hamilton};

pub(super) fn measure_targets(bench: &mut Bench) -> Result<()> {
    let small = time_planted_task(bench, "direct_2000", |rng| {
        features::generate_conjunction_task(rng, 2_000)
    })?;
    let large = time_planted_task(bench, "direct_20000", |rng| {
        features::generate_conjunction_task(rng, 20_000)
    })?;
    if let Some((small, large)) = small.zip(large) {
        let factor = large.get_seconds() / small.get_seconds();
        let is_proved = small.usage.and(large.usage).is_some();
        let measured = if is_proved { format!("{factor:.1} times") } else { "no proof".into() };
        let description = "10 times the examples on the direct path: at most 10 times the time";
        bench.record_target(description, is_proved && factor <= 10.0, measured);
    }
    let huge = time_planted_task(bench, "million_rules", features::generate_large_space_task)?;
    let description = "a million rules with a short answer: proved in under 100 MB";
    bench.check_each_task(description, &huge, |timed| timed.get_megabytes() < 100.0);
    let wide = time_planted_task(bench, "wide_25_of_120", features::generate_many_rules_task)?;
    let description = "25 true rules of 120 at 10% noise: proved within 10 s";
    bench.check_each_task(description, &wide, |timed| timed.get_seconds() <= 10.0);
    check_anytime_result(bench)?;
    check_determinism(bench)
}

/// The score must not exceed that of the planted hypothesis.
fn time_planted_task(
    bench: &Bench,
    name: &str,
    generate: impl FnOnce(&mut Rng) -> PlantedTask,
) -> Result<Option<TimedCase>> {
    let name = format!("scaling/{name}");
    if !bench.filter.matches_name(&name) {
        return Ok(None);
    }
    let PlantedTask { text, score } = generate(&mut Rng::with_seed(1));
    let task = bench.las.write_file("planted.las", &text)?;
    let expected = ExpectedResult::AtMost(score);
    Ok(Some(bench.time_case(CorpusCase { name, task, expected, seconds: None, megabytes: None })))
}

fn check_anytime_result(bench: &mut Bench) -> Result<()> {
    if !bench.filter.matches_name("scaling/anytime") {
        return Ok(());
    }
    let PlantedTask { text, score } = hamilton::generate_task(&mut Rng::with_seed(1), 1_000, 35);
    let (report, _) = bench.las.learn_with_timeout(&bench.las.write_file("hard.las", &text)?, 1)?;
    let bound = report.lower_bound.unwrap_or(0);
    // The empty hypothesis misclassifies half of the graphs.
    let is_met = report.score.is_some_and(|found| found < 500 && bound <= found.min(score));
    let measured = format!("score {}, lower bound {bound}, planted {score}", report.format_score());
    bench.record_target(
        "1,000 graphs at 35% noise: a useful hypothesis within 1 s",
        is_met,
        measured,
    );
    Ok(())
}

fn check_determinism(bench: &mut Bench) -> Result<()> {
    if !bench.filter.matches_name("scaling/repeatable") {
        return Ok(());
    }
    let rng = &mut Rng::with_seed(2);
    let tasks =
        [hamilton::generate_task(rng, 100, 10), features::generate_conjunction_task(rng, 500)];
    let mut is_met = true;
    for PlantedTask { text, .. } in tasks {
        let task = bench.las.write_file("repeated.las", &text)?;
        let learn = |threads| bench.las.learn_task(&task.with_flags(&["--threads", threads]));
        let (first, _) = learn("1")?;
        for threads in ["2", "4"] {
            is_met &= first.is_proved() && learn(threads)?.0.rules == first.rules;
        }
    }
    let measured = if is_met { "the same on 2 tasks" } else { "it differs, or was not proved" };
    bench.record_target("the hypothesis with 1, 2 and 4 threads", is_met, measured.into());
    Ok(())
}
