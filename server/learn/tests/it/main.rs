mod bottom_up;
mod cache;
mod definition;
mod direct;
mod framework;
mod interacting;
mod levels;
mod objective;
mod random;
mod semantics;
mod split;
mod stable_models;
mod terms;

use las_learn::{CancellationToken, Method, Outcome, Status};
use las_task::Task;

fn parse_task(text: &str) -> Task {
    las_task::from_text(text).unwrap_or_else(|errors| panic!("{errors:?} in\n{text}"))
}

fn learn_task(task: &Task, method: Option<Method>) -> Outcome {
    let outcome = las_learn::learn(
        task,
        las_learn::LearnOptions { method, ..Default::default() },
        &CancellationToken::default(),
        &|_| {},
    )
    .unwrap();
    assert_ne!(outcome.status, Status::Stopped, "{:?}", outcome.disagreement);
    outcome
}

fn get_score(outcome: &Outcome) -> Option<u64> {
    outcome.hypotheses.first().map(|hypothesis| hypothesis.score())
}

/// Returns `count` seeds, or as many as `LAS_SEEDS` specifies.
fn list_seeds(count: u64) -> std::ops::Range<u64> {
    0..std::env::var("LAS_SEEDS").map_or(count, |seeds| seeds.parse().unwrap())
}
