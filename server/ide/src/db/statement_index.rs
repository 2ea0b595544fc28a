//! A secondary index of statements by category, so that a pass over one category need not visit
//! every statement.

use std::ops::Range;

use las_syntax::ExampleKind;

use super::{EntryKind, StatementEntry};

#[derive(Debug, Default, PartialEq)]
pub(super) struct StatementIndex([Vec<u32>; EntryKind::COUNT + 4]);

#[derive(Clone, Copy)]
pub(crate) enum StatementCategory {
    Kind(EntryKind),
    /// Statements with errors, findings or comparisons.
    WithDiagnostics,
    /// `%! allow:` and `%! allow-file:`.
    Suppression,
    /// Examples without a penalty.
    Hard,
    /// Examples other than `#pos`.
    NotPositive,
}

impl StatementIndex {
    /// Returns the sorted indices in `range` of the entries in `category`.
    pub fn get_indices(&self, category: StatementCategory, range: Range<usize>) -> &[u32] {
        let indices = &self.0[category.to_index()];
        &indices[find_subrange(indices, &range)]
    }

    /// Records that `entries` have replaced the entries in the range `replaced`.
    pub fn replace_entries(&mut self, replaced: Range<usize>, entries: &[StatementEntry]) {
        let mut added = StatementIndex::default();
        for (entry, index) in entries.iter().zip(replaced.start as u32..) {
            let example = entry.summary.example.as_deref();
            let categories = [
                Some(StatementCategory::Kind(entry.kind)),
                entry.summary.diagnostics.is_some().then_some(StatementCategory::WithDiagnostics),
                entry.is_suppression.then_some(StatementCategory::Suppression),
                example.filter(|it| it.is_hard).map(|_| StatementCategory::Hard),
                example
                    .filter(|it| it.kind != ExampleKind::Positive)
                    .map(|_| StatementCategory::NotPositive),
            ];
            categories
                .into_iter()
                .flatten()
                .for_each(|category| added.0[category.to_index()].push(index));
        }
        let shift = (entries.len() as u32).wrapping_sub(replaced.len() as u32);
        for (indices, added) in self.0.iter_mut().zip(added.0) {
            let removed = find_subrange(indices, &replaced);
            if shift != 0 {
                indices[removed.end..].iter_mut().for_each(|it| *it = it.wrapping_add(shift));
            }
            indices.splice(removed, added);
        }
    }
}

impl StatementCategory {
    fn to_index(self) -> usize {
        match self {
            StatementCategory::Kind(kind) => kind as usize,
            StatementCategory::WithDiagnostics => EntryKind::COUNT,
            StatementCategory::Suppression => EntryKind::COUNT + 1,
            StatementCategory::Hard => EntryKind::COUNT + 2,
            StatementCategory::NotPositive => EntryKind::COUNT + 3,
        }
    }
}

impl From<EntryKind> for StatementCategory {
    fn from(kind: EntryKind) -> StatementCategory {
        StatementCategory::Kind(kind)
    }
}

fn find_subrange(indices: &[u32], range: &Range<usize>) -> Range<usize> {
    let find_lower_bound = |limit| indices.partition_point(|&index| (index as usize) < limit);
    find_lower_bound(range.start)..find_lower_bound(range.end)
}
