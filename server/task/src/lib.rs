//! Builds a learning task from statements.

mod affected;
mod build;
pub mod codes;
mod constants;
mod decimals;
mod dialect;
mod embedded;
pub mod flags;
mod hypothesis;
mod load;
mod lower;
mod metarules;
mod model;
mod objective;
mod overflow;
mod overlap;
mod path_serde;
mod pattern;
mod read;
mod saturation;
mod scope;
mod subtask;
#[cfg(test)]
mod tests;

pub use affected::{Affected, may_unify};
pub use build::{make_second_prediction_error, resolve_ordered_example};
pub use constants::inline_constants;
pub use decimals::{DECIMAL_FUNCTION, Decimals, decode_decimals};
pub use dialect::{StatementFlags, compute_statement_flags};
pub use embedded::{EmbeddedProgram, parse_embedded};
pub use hypothesis::HypothesisRule;
pub use load::{
    Inputs, LoadError, LoadedTask, STDIN, SourceFile, TaskError, canonicalize_path,
    check_include_depth, from_text, load_task, reload_task, resolve_includes,
};
pub use lower::{check_statement, check_statement_in_scope};
pub use model::*;
pub use overlap::find_overlaps;
pub use read::{
    IMPORT_END_MARKER, IMPORT_HEADER, ReadError, decode_text, detect_foreign_format, read_file,
    read_text, read_to_end,
};
pub use scope::Scope;
