//! Explanations of a task's results.
//!
//! Every claim comes from a run of the learner on a variant of the task, or from inspecting an
//! answer set. The crate depends on no editor or terminal, and never searches the space itself.

mod alternatives;
mod budget;
mod formatting;
mod mus;
mod mus_explanation;
mod program;
mod relaxations;
mod rule_analysis;
mod uncovered;
mod variant;

pub use alternatives::{Alternative, DistinguishingExample, find_alternatives};
pub use budget::TimeBudget;
use las_task::Origin;
pub use mus::{UnsatisfiableSubset, compute_mus};
pub use mus_explanation::{explain_mus, minimize_mus_atoms};
pub use program::ExplainedProgram;
pub use relaxations::{Relaxation, TextEdit, find_relaxations};
pub use variant::{LearningAttempt, find_covering_optimum, find_optimum, iter_example_indices};

/// One sentence of an explanation, and the statement that it is about.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ExplanationNote {
    pub message: String,
    pub origin: Option<Origin>,
}

impl ExplanationNote {
    fn new(message: impl Into<String>, origin: Option<Origin>) -> ExplanationNote {
        ExplanationNote { message: message.into(), origin }
    }
}

/// The reason why a query has no result.
#[derive(Clone, Debug)]
pub enum Error {
    /// The [`TimeBudget`] expired.
    Stopped,
    Failed(las_learn::Error),
}

pub type Result<T> = std::result::Result<T, Error>;

impl From<las_learn::Error> for Error {
    fn from(error: las_learn::Error) -> Error {
        Error::Failed(error)
    }
}

impl From<las_clingo::Error> for Error {
    fn from(error: las_clingo::Error) -> Error {
        Error::Failed(error.into())
    }
}

impl From<las_ground::Error> for Error {
    fn from(error: las_ground::Error) -> Error {
        Error::Failed(las_learn::Error { message: error.to_string(), origin: None })
    }
}
