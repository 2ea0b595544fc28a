//! The jobs that learn or score a hypothesis. Their [`Report`] is also the schema of `--json`.

use std::path::PathBuf;

use las_task::Dialect;
use serde::{Deserialize, Serialize};

use super::{AnyJob, Job, SourceLocation, StopReason};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LearnJob {
    pub learner: Learner,
    pub search: Option<SearchMethod>,
    pub style: RuleStyle,
}

/// Scores the rules in `text`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TestJob {
    pub path: PathBuf,
    pub text: String,
}

/// A learning or scoring job, for a caller that chooses between them at run time.
#[derive(Clone, Debug)]
pub enum ReportJob {
    Learn(LearnJob),
    Test(TestJob),
}

impl Job for ReportJob {
    type Response = Report;
}

impl From<ReportJob> for AnyJob {
    fn from(job: ReportJob) -> AnyJob {
        match job {
            ReportJob::Learn(job) => job.into(),
            ReportJob::Test(job) => job.into(),
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Learner {
    /// The built-in learner
    #[default]
    Las,
    /// The program `ILASP` on the PATH
    Ilasp,
    /// The program `FastLAS` on the PATH
    #[value(name = "fastlas")]
    FastLas,
    /// The built-in learner with `--weights`.
    #[value(skip)]
    Weights,
}

/// The only search to try before the general one, for tests and benchmarks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum SearchMethod {
    Direct,
    Levels,
    BottomUp,
    Repair,
    General,
}

/// The syntax in which rules are printed.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub enum RuleStyle {
    #[default]
    Clingo,
    Ilasp,
    FastLas,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Report {
    pub status: Status,
    pub dialect: Dialect,
    #[serde(flatten)]
    pub solution: Solution,
    pub lower_bound: Option<u64>,
    /// The number of examples and orderings in the task.
    #[serde(rename = "examples")]
    pub example_count: usize,
    /// Why the job stopped.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cause: Option<StopReason>,
    /// The next best hypotheses, with `--best`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub alternatives: Vec<Solution>,
    /// For a task with `#predict`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub prediction: Option<Box<Prediction>>,
    pub learner: Learner,
    pub methods: Vec<SearchMethod>,
    /// Only from a run of the built-in learner that returned.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub statistics: Option<Box<las_learn::Statistics>>,
}

/// The optimum among the hypotheses under which an answer set extends the `#predict`, and the
/// optimum among the other hypotheses.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Prediction {
    pub satisfying: Report,
    pub violating: Report,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Optimal,
    Unsatisfiable,
    Stopped,
    /// Scored, with no claim of optimality.
    Tested,
}

/// A hypothesis. `score`, `cost` and `penalty` are `None` unless it covers all hard examples.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Solution {
    pub score: Option<u64>,
    pub cost: Option<u64>,
    pub penalty: Option<u64>,
    pub rules: Vec<LearnedRule>,
    pub uncovered: Vec<ExampleInfo>,
    /// The `penalty` atoms of `#final_bias`, which are part of the cost.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub final_penalties: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LearnedRule {
    pub text: String,
    pub cost: u64,
    /// The declaration that generated the rule.
    #[serde(flatten)]
    pub location: SourceLocation,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ExampleInfo {
    pub id: Option<String>,
    pub penalty: Option<u32>,
    #[serde(flatten)]
    pub location: SourceLocation,
}

impl Report {
    /// Removes the statistics, including those of the prediction.
    pub fn remove_statistics(&mut self) {
        self.statistics = None;
        if let Some(prediction) = &mut self.prediction {
            prediction.satisfying.remove_statistics();
            prediction.violating.remove_statistics();
        }
    }

    /// Creates a report without a hypothesis.
    pub fn new(status: Status, dialect: Dialect, example_count: usize) -> Report {
        Report {
            status,
            dialect,
            solution: Solution::default(),
            lower_bound: None,
            example_count,
            cause: None,
            alternatives: Vec::new(),
            prediction: None,
            learner: Learner::Las,
            methods: Vec::new(),
            statistics: None,
        }
    }
}
