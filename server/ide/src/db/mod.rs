//! The files, their statements and their indexes, updated incrementally after each edit.

mod document;
mod line_index;
mod location;
mod occurrences;
mod root_discovery;
mod statement_index;
mod statement_order;
mod statement_ref;
mod summary;
mod suppression;
mod symbol;
mod symbol_index;
mod workspace;

use document::StatementEntry;
pub use document::{Document, TextChange};
pub(crate) use line_index::detect_line_ending;
pub use line_index::{Encoding, LineIndex, Position};
pub use location::{Edit, Location};
pub(crate) use statement_index::StatementCategory;
pub(crate) use statement_order::TaskLayout;
pub(crate) use statement_ref::StatementRef;
pub(crate) use summary::{
    CounterKey, EntryKind, ExampleSummary, Finding, Fingerprint, LocalDiagnostics, get_task_rules,
};
pub(crate) use suppression::Suppression;
pub(crate) use symbol::{
    ModePlaceholder, Occurrence, RoleSet, Symbol, SymbolKind, SymbolRole, is_head,
    iter_variable_placeholders,
};
pub(crate) use symbol_index::SymbolIndex;
pub use workspace::{Checkpoint, FileId, Workspace};
