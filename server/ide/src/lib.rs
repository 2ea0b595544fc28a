//! Diagnostics and editor features, on byte offsets and plain structs.
//!
//! A [`Workspace`] contains the files, each a [`Document`] with a summary of every statement, and
//! an index per task. An [`Analysis`] is a cheap view of one task's files that provides all
//! queries. The crate does not ground, solve or depend on LSP.

mod analysis;
mod builtins;
mod db;
mod diagnostics;
mod features;
#[cfg(test)]
mod fixture;
mod spelling;
#[cfg(test)]
mod tests;

pub use analysis::{Analysis, Anchors};
pub use db::{
    Checkpoint, Document, Edit, Encoding, FileId, LineIndex, Location, Position, TextChange,
    Workspace,
};
pub use diagnostics::{
    CheckResult, Diagnostic, ExplanationKind, Fix, NOT_A_TASK, RelatedInformation, Severity,
    SpaceSize, check_task,
};
pub use features::*;
