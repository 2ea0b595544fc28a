//! The job that explains a result. Its response is also the schema of `las explain --json`.

use std::path::PathBuf;

use las_task::Dialect;
use serde::{Deserialize, Serialize};

use super::{ExampleInfo, LearnedRule, Solution, SourceLocation, Status};

/// Sends each partial explanation as an event, and responds with the final one.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ExplainJob {
    pub subject: ExplainSubject,
    /// The single example to explain.
    pub focus: Option<ExampleSelector>,
    /// Whether to rerun the learner to find the best hypothesis that covers each uncovered example,
    /// and other optima.
    pub is_thorough: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum ExplainSubject {
    /// The result of learning the task.
    Outcome,
    /// The task is known to have no solution.
    NoSolution,
    Rules {
        path: PathBuf,
        text: String,
        status: Status,
    },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum ExampleSelector {
    /// An example id or, for an example without one, its first line number.
    Named(String),
    /// A byte offset within the example's statement.
    At { file: PathBuf, offset: u32 },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Explanation {
    pub status: Status,
    pub dialect: Dialect,
    /// False if a limit interrupted the analysis. The partial content is still valid.
    pub complete: bool,
    /// Examples that no hypothesis covers together.
    pub conflict: Vec<ExampleInfo>,
    /// Whether `conflict` is proved to be a minimal unsatisfiable subset.
    pub minimal: bool,
    /// Why the examples in `conflict` are unsatisfiable.
    pub reasons: Vec<LocatedNote>,
    #[serde(rename = "remedies")]
    pub relaxations: Vec<Relaxation>,
    pub score: Option<u64>,
    pub rules: Vec<ExplainedRule>,
    pub uncovered: Vec<ExplainedExample>,
    /// The selected example, if it is covered.
    pub covered: Option<ExampleInfo>,
    pub warnings: Vec<LocatedNote>,
    /// Other optimal hypotheses. `None` if the search did not run, or was interrupted before it
    /// found one.
    pub alternatives: Option<Vec<Alternative>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LocatedNote {
    pub message: String,
    #[serde(flatten)]
    pub location: Option<SourceLocation>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Relaxation {
    pub change: String,
    pub title: String,
    /// Whether the change allows an example to remain uncovered.
    #[serde(rename = "gives_up")]
    pub allows_uncovered: bool,
    /// The score of the hypothesis that was learned with the change.
    pub score: u64,
    pub optimal: bool,
    pub rules: Vec<String>,
    pub edits: Vec<TextReplacement>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TextReplacement {
    pub file: String,
    /// As in [`SourceLocation`].
    pub bytes: std::ops::Range<usize>,
    pub text: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ExplainedRule {
    #[serde(flatten)]
    pub rule: LearnedRule,
    /// The location of a rule that was supplied as text.
    #[serde(rename = "written_at")]
    pub source_location: Option<SourceLocation>,
    /// The bias violations that exclude the rule from the space.
    #[serde(rename = "obstacles")]
    pub violations: Vec<LocatedNote>,
    /// The examples that are uncovered without the rule. `None` if not computed.
    pub needed_for: Option<Vec<ExampleInfo>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ExplainedExample {
    #[serde(flatten)]
    pub example: ExampleInfo,
    pub reasons: Vec<LocatedNote>,
    /// The best hypothesis that covers this example. `None` if not computed.
    #[serde(rename = "cover")]
    pub covering_hypothesis: Option<CoveringHypothesis>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CoveringHypothesis {
    /// `Unsatisfiable` if no solution covers the example.
    pub status: Status,
    #[serde(flatten)]
    pub solution: Solution,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Alternative {
    pub rules: Vec<String>,
    /// An example that distinguishes this hypothesis from the first optimum.
    #[serde(rename = "question")]
    pub distinguishing_example: Option<DistinguishingExample>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DistinguishingExample {
    pub positive: String,
    pub negative: String,
    /// Whether the first optimum covers `positive` rather than `negative`.
    pub positive_keeps_optimum: bool,
    /// The location of the example that supplies the context.
    #[serde(flatten)]
    pub location: SourceLocation,
}

impl Explanation {
    pub const DEFAULT_TIMEOUT_SECONDS: f64 = 30.0;

    pub fn new(status: Status, dialect: Dialect) -> Explanation {
        Explanation {
            status,
            dialect,
            complete: false,
            conflict: Vec::new(),
            minimal: false,
            reasons: Vec::new(),
            relaxations: Vec::new(),
            score: None,
            rules: Vec::new(),
            uncovered: Vec::new(),
            covered: None,
            warnings: Vec::new(),
            alternatives: None,
        }
    }
}
