//! The exact learner: takes a task, and returns progress events and a proved optimum.
//!
//! It does not depend on an editor, files or a terminal. [`learn`] is the entry point. It tries the
//! searches from the most specialized to the most general, and each declines a task that it does
//! not apply to.

mod coverage;
mod covering;
mod driver;
mod evaluation;
mod example_dependence;
mod fastlas;
mod framework;
mod incremental;
mod method;
mod outcome;
mod search;
mod statistics;
mod subtask;

pub use driver::{LearnOptions, SearchCache, WarmStart, learn};
pub use evaluation::{evaluate_hypothesis, evaluate_hypothesis_fast};
pub use example_dependence::{collect_varying_predicates, is_space_example_dependent};
pub use fastlas::desugar::desugar_task;
pub use fastlas::modes::find_excluded_modes;
pub use fastlas::scoring::{
    COST_LIMIT, RuleAssessment, assess_rules, list_final_penalties, rewrite_for_clingo,
};
pub use incremental::IncrementalLearner;
pub use las_clingo::CancellationToken;
pub use method::{DeclineReason, Method};
pub use outcome::{Error, Event, ExampleIndex, Hypothesis, Outcome, Prediction, Status};
pub use search::bottom_up::{ModeDescription, SpaceDescription, describe_space};
pub use statistics::{DeclinedSearch, Phase, Statistics};
pub use subtask::{extract_subtask, iter_example_indices};
