//! Converts tables to learning tasks, without depending on a solver.
//!
//! [`import_table`] writes a task whose comments contain its [`Schema`], with which later rows are
//! converted to contexts and examples in the same way as the imported rows.

mod categories;
mod column;
mod formula;
mod import;
mod names;
mod number;
mod read;
mod schema;
#[cfg(test)]
mod tests;
mod thresholds;
mod write;

pub use formula::escape_formula;
pub use import::{ImportOptions, ImportResult, import_table};
pub use number::DecimalMark;
pub use read::TableSource;
pub use schema::{Column, ColumnRole, Schema, TableRow};

/// An error in reading a table, with its line number if known.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}{message}", line.map(|line| format!("line {line}: ")).unwrap_or_default())]
pub struct TableError {
    pub line: Option<usize>,
    pub message: String,
}

impl TableError {
    fn new(message: impl Into<String>) -> TableError {
        TableError { line: None, message: message.into() }
    }

    fn at_line(line: usize, message: impl Into<String>) -> TableError {
        TableError { line: Some(line), message: message.into() }
    }
}
