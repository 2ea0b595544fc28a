mod messages;
mod properties;
mod random;

use std::time::Duration;

use las_explain::{TextEdit, TimeBudget};
use las_learn::{CancellationToken, Hypothesis, Status};
use las_task::{Inputs, LoadedTask, Task};

fn create_inputs(text: &str) -> Inputs {
    let overlays = vec![("task.las".into(), text.to_owned())];
    Inputs { files: vec!["task.las".into()], overlays, ..Inputs::default() }
}

fn load_task(text: &str) -> LoadedTask {
    let loaded = las_task::load_task(&create_inputs(text)).unwrap();
    assert!(loaded.errors.is_empty(), "{:?} in\n{text}", loaded.errors);
    loaded
}

/// Creates a budget that no test should exhaust.
fn create_budget() -> TimeBudget {
    TimeBudget::new(&CancellationToken::default(), Duration::from_secs(100_000))
}

fn learn_optimum(task: &Task) -> Option<Hypothesis> {
    let outcome =
        las_learn::learn(task, Default::default(), &CancellationToken::default(), &|_| {}).unwrap();
    assert_ne!(outcome.status, Status::Stopped);
    outcome.hypotheses.into_iter().next()
}

fn learn_score(text: &str) -> Option<u64> {
    learn_optimum(&load_task(text).task).map(|hypothesis| hypothesis.score())
}

fn apply_edits(text: &str, edits: &[TextEdit]) -> String {
    let (mut text, mut edits) = (text.to_owned(), edits.to_vec());
    edits.sort_by_key(|edit| edit.range.start);
    edits.into_iter().rev().for_each(|edit| text.replace_range(edit.range, &edit.text));
    text
}
