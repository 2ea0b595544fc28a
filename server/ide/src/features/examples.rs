//! Finds the example that a code action applies to.

use crate::analysis::Analysis;
use crate::db::{EntryKind, FileId};

impl Analysis<'_> {
    /// The first byte of the example at `offset`.
    pub fn find_example_start(&self, file: FileId, offset: u32) -> Option<u32> {
        let item =
            self.find_item_at(file, offset).filter(|item| item.kind() == EntryKind::Example)?;
        Some(item.location().span.start)
    }
}
