//! Parameters and results of the jobs that apply a hypothesis.

use std::path::PathBuf;

use las_evaluate::AnswerSetQuery;
use serde::{Deserialize, Serialize};

use super::JobError;

/// Computes the answer sets of `context` under `hypothesis`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SolveJob {
    pub hypothesis: SourceText,
    pub context: SolveContext,
    pub query: AnswerSetQuery,
}

/// Predicts the class of each row of `table`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PredictJob {
    pub hypothesis: SourceText,
    pub table: TableFile,
}

/// Combines the background and `hypothesis` into one clingo program.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ExportJob {
    pub hypothesis: SourceText,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ExportResponse {
    pub program: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum SolveContext {
    Empty,
    /// The context of the example with this id.
    Named(String),
    /// The context of the example that contains `offset`.
    At {
        file: PathBuf,
        offset: u32,
    },
    Rules(SourceText),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Predictions {
    /// The name of the target column.
    pub target: String,
    pub predictions: Vec<RowPrediction>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RowPrediction {
    pub id: String,
    pub line: usize,
    /// `None` only if the background was edited so that no unique class is entailed.
    pub class: Option<String>,
    /// The learned rules that predict the class. Empty for the default class.
    pub rules: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SourceText {
    pub path: PathBuf,
    pub text: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TableFile {
    pub path: PathBuf,
    pub source: las_table::TableSource,
}

impl TableFile {
    pub fn to_job_error(&self, error: las_table::TableError) -> JobError {
        JobError::Usage(format!("{}: {error}", self.path.display()))
    }
}
