//! The jobs that recommend configurations and elicit preferences.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{ElicitOptions, ElicitQuestion, Recommendation, Reply};

/// Constructs the best configurations.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RecommendJob {
    pub context_source: ContextSource,
    /// The path and text of the weak constraints. If `None`, weights are fitted.
    pub hypothesis: Option<(PathBuf, String)>,
    /// The atoms of the configuration that is preferred in a tie.
    pub preferred_atoms: Option<Vec<String>>,
}

/// Constructs the next question of a dialogue.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct QuestionJob {
    pub context_source: ContextSource,
    pub options: ElicitOptions,
}

/// Converts `reply` to statements of the task.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RecordReplyJob {
    pub context_source: ContextSource,
    pub question: Box<ElicitQuestion>,
    pub reply: Reply,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum RecordReplyResponse {
    /// The text to append to the task.
    Accepted(String),
    /// The reason why the reply is invalid.
    Rejected(String),
}

/// The source of the context in which configurations are constructed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum ContextSource {
    Plain,
    /// The context of the example with this id.
    Example(String),
    Context {
        path: PathBuf,
        text: String,
    },
}

/// The error code for a task that has no feasible configuration.
pub const INFEASIBLE: &str = "infeasible";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RecommendResponse {
    /// The fitted weights, as weak constraints.
    pub rules: Vec<String>,
    pub recommendations: Vec<Recommendation>,
}
