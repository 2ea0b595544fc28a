//! Preferences as a weighted sum of features: fit the weights, construct the best configurations,
//! and elicit more feedback from the user.
//!
//! A configuration is an answer set, and a feature is a weak constraint of the hypothesis space.
//! The task is the only state: an answer is appended to the task as text, and no call keeps state.
//! This crate runs solvers, so only a worker may call it. It depends on no editor, file or
//! terminal.

mod configuration;
mod elicit;
mod features;
mod fit;
mod grounded_context;
mod recommend;
mod relax;
mod solver;

use las_task::Origin;

pub use configuration::{Configuration, Picture};
pub use elicit::{
    ElicitOptions, ElicitQuestion, QuestionKind, Reply, build_question, record_reply,
};
pub use features::{Feature, list_features};
pub use fit::{learn_rules, learn_weights};
pub use recommend::{Contribution, Recommendation, Utility, recommend_configurations};

type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Debug)]
pub enum Error {
    Cancelled,
    /// The task is invalid or unsupported.
    Task(ErrorDetail),
    /// There is no configuration.
    Infeasible(ErrorDetail),
    /// A reply is invalid. The question remains open.
    Rejected(String),
}

#[derive(Clone, Debug)]
pub struct ErrorDetail {
    pub message: String,
    pub origin: Option<Origin>,
}

impl Error {
    fn from_task_error(message: impl Into<String>, origin: Option<Origin>) -> Error {
        Error::Task(ErrorDetail { message: message.into(), origin })
    }
}

impl std::fmt::Display for Error {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(match self {
            Error::Cancelled => "cancelled",
            Error::Task(cause) | Error::Infeasible(cause) => &cause.message,
            Error::Rejected(message) => message,
        })
    }
}

impl std::error::Error for Error {}

impl From<las_clingo::Error> for Error {
    fn from(error: las_clingo::Error) -> Error {
        Error::from_task_error(error.message, None)
    }
}

impl From<las_ground::Error> for Error {
    fn from(error: las_ground::Error) -> Error {
        match error {
            las_ground::Error::Cancelled => Error::Cancelled,
            error => Error::from_task_error(error.to_string(), None),
        }
    }
}
