//! Parameters and results of the evaluation jobs. Each fold is trained by a separate job, so that a
//! limit or a crash affects only that fold.

use las_evaluate::{FoldAssignment, FoldScheme};
use las_task::{Dialect, Inputs};
use serde::{Deserialize, Serialize};

use super::SourceLocation;
use super::{SourceText, TableFile};

/// Assigns the examples to folds.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PlanEvaluationJob {
    pub partition: PartitionParams,
}

/// Learns from the selected examples.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TrainFoldJob {
    pub selection: ExampleSelection,
}

/// Evaluates `rules` on the selected examples.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TestFoldJob {
    pub selection: ExampleSelection,
    pub rules: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PartitionParams {
    /// With a test file, it has a single fold that contains the task's own examples.
    pub scheme: FoldScheme,
    pub test: Option<TestFile>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum TestFile {
    Examples(SourceText),
    Table(TableFile),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct EvaluationPlan {
    pub dialect: Dialect,
    /// The fold assignment of each example and ordering of the task.
    pub assignments: Vec<FoldAssignment>,
    pub fingerprint: u64,
    /// The examples and orderings to test, in index order.
    pub test_cases: Vec<TestCase>,
    /// The inputs of the task plus its test file, and their fingerprint.
    pub test_inputs: Option<(Inputs, u64)>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TestCase {
    pub example_index: usize,
    pub fold: usize,
    pub id: Option<String>,
    pub is_ordering: bool,
    pub location: SourceLocation,
}

/// Indices of examples and orderings, valid only while the files have `fingerprint`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ExampleSelection {
    pub example_indices: Vec<usize>,
    pub fingerprint: u64,
}
