//! Runs the searches on a task, and confirms the result.

mod cache;
mod confirmation;
mod cost_layers;
mod selection;

use std::time::Instant;

use las_clingo::CancellationToken;
use las_task::{Dialect, Example, Polarity, Task};

use crate::framework::context::SearchContext;
use crate::{Error, Event, Hypothesis, Method, Outcome, Prediction};
pub use cache::SearchCache;
use confirmation::confirm_outcome;
use selection::SearchSelector;

/// The FastLAS dialect ignores these options. With `warm_start` or `cache`, the result may be a
/// different optimum than without.
#[derive(Default)]
pub struct LearnOptions<'a> {
    /// The only search to try before the general one. Tests use this to compare the searches.
    pub method: Option<Method>,
    pub warm_start: WarmStart,
    /// Reused, and updated for the next call.
    pub cache: Option<&'a mut SearchCache>,
}

/// An initial incumbent and lower bound, from a run on a similar task.
#[derive(Clone, Debug, Default)]
pub struct WarmStart {
    /// Rules of the task's space that cover its hard examples, evaluated on this task.
    pub hypothesis: Option<Hypothesis>,
    /// A lower bound on the score of every hypothesis.
    pub lower_bound: u64,
}

/// Finds a hypothesis of minimum score, or returns the incumbent on cancellation or timeout.
pub fn learn(
    task: &Task,
    options: LearnOptions,
    cancel: &CancellationToken,
    on_event: &(dyn Fn(Event) + Sync),
) -> Result<Outcome, Error> {
    let start = Instant::now();
    let mut outcome = run_searches(task, options, start, cancel, on_event)?;
    if task.dialect == Dialect::FastLas
        && let Some(example) = &task.prediction
    {
        let solve_prediction = |polarity| {
            let task = add_prediction_example(task, example, polarity);
            run_searches(&task, LearnOptions::default(), start, cancel, &|_| {})
        };
        let (satisfying, violating) =
            (solve_prediction(Polarity::Positive)?, solve_prediction(Polarity::Negative)?);
        outcome.prediction = Some(Box::new(Prediction { satisfying, violating }));
    }
    Ok(outcome)
}

/// The task's timeout counts from `start`.
fn run_searches(
    task: &Task,
    options: LearnOptions,
    start: Instant,
    cancel: &CancellationToken,
    on_event: &(dyn Fn(Event) + Sync),
) -> Result<Outcome, Error> {
    let remove_redundant_tags = |found: &mut Hypothesis| {
        if task.dialect == Dialect::Ilasp {
            las_space::remove_redundant_tags(task, &mut found.rules);
        }
    };
    let forward_event = |mut event| {
        if let Event::Improved(found) = &mut event {
            remove_redundant_tags(found);
        }
        on_event(event);
    };
    let search = SearchContext::new(task, cancel, &forward_event);
    let selector = SearchSelector {
        task,
        only_method: options.method,
        warm_start: &options.warm_start,
        search: &search,
    };
    let (mut optima, mut empty_cache) = (Vec::new(), SearchCache::default());
    let cache = options.cache.unwrap_or(&mut empty_cache);
    let timeout = task.options.timeout.map(|timeout| timeout.saturating_sub(start.elapsed()));
    let result = search.run_with_timeout(timeout, || selector.find_optima(cache, &mut optima));
    let mut outcome = search.into_outcome(result, optima)?;

    let (confirmation_start, ground_size) = (Instant::now(), outcome.statistics.max_ground_size);
    confirm_outcome(task, &mut outcome, ground_size, cancel);
    outcome.statistics.confirmation_seconds = confirmation_start.elapsed().as_secs_f64();
    outcome.hypotheses.iter_mut().for_each(remove_redundant_tags);
    Ok(outcome)
}

/// Returns `task` with `prediction` added as a hard example: positive to satisfy the prediction,
/// negative to violate it.
fn add_prediction_example(task: &Task, prediction: &Example, polarity: Polarity) -> Task {
    let mut task = task.clone();
    task.examples.push(Example { polarity, penalty: None, ..prediction.clone() });
    task
}
