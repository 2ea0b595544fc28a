//! Evaluates hypotheses on unseen examples: folds, metrics and answer sets.
//!
//! Examples and orderings share one index space here, with the examples first. The crate depends on
//! no file, terminal or table, and its caller schedules the folds.

mod answers;
mod batch;
mod folds;
mod metrics;
mod slice;
mod solve;
mod test_results;
#[cfg(test)]
mod tests;

pub use answers::{AnswerSet, AnswerSetQuery, AnswerSets, DerivedAtom, ReasoningMode};
pub use batch::BatchEvaluator;
pub use folds::{FoldAssignment, FoldScheme, assign_folds, build_subtask};
pub use metrics::{ConfusionCounts, ConfusionMatrix, Metrics};
pub use slice::slice_task;
pub use solve::{HypothesisSolver, PlainProgram};
pub use test_results::{ExampleResult, TestResults, evaluate_test_set};
