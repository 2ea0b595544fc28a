//! The text of one file, split into statements. An edit reparses only the statements that it
//! affects.

use std::ops::{Deref, Range};
use std::sync::Arc;

use las_syntax::{SliceDelta, Span, StatementSlice, measure_common_affixes, resplit_statements};
use las_task::{Scope, StatementFlags};
use rayon::prelude::*;

use super::occurrences::OccurrenceCollector;
use super::statement_index::StatementIndex;
use super::summary::{StatementLinter, StatementSummary};
use super::{EntryKind, LineIndex, RoleSet, StatementCategory, Suppression};

/// The minimum number of statements per parallel work item.
const MIN_BATCH_SIZE: usize = 64;

#[derive(Debug, Default, PartialEq)]
pub struct Document {
    lines: LineIndex,
    /// The location of each entry. Stored separately from `entries`, because an edit shifts all
    /// later locations.
    slices: Vec<StatementSlice>,
    entries: Vec<StatementEntry>,
    statement_index: StatementIndex,
    /// The scope in which the entries' errors were computed.
    scope: Arc<Scope>,
    /// The entries to which `scope` has not been applied yet.
    unscoped: Option<Range<usize>>,
}

/// One top-level statement or comment.
#[derive(Debug, PartialEq)]
pub(crate) struct StatementEntry {
    pub summary: Box<StatementSummary>,
    // The following fields let a pass over a large file skip most summaries.
    pub kind: EntryKind,
    pub flags: StatementFlags,
    /// A Bloom filter: the union of the [`super::Symbol::compute_filter_bit`] of each
    /// occurrence. `roles` is the union of their roles.
    pub symbol_filter: u128,
    pub roles: RoleSet,
    pub is_suppression: bool,
}

/// An edit, narrowed to the bytes that differ.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TextChange {
    pub removed: Range<usize>,
    pub inserted_len: usize,
    /// Whether an `#include` or `%! with:` was added or removed.
    pub affects_includes: bool,
}

/// The entries that an edit removed, and the indices of the entries that it added.
pub(crate) struct StatementDelta {
    pub removed: Vec<StatementEntry>,
    pub added: Range<usize>,
}

impl Deref for Document {
    type Target = LineIndex;

    fn deref(&self) -> &LineIndex {
        &self.lines
    }
}

impl Document {
    /// Replaces a range of bytes. Returns `None` if the text stays the same.
    pub(crate) fn apply_edit(
        &mut self,
        range: Range<usize>,
        replacement: &str,
        linter: StatementLinter,
    ) -> Option<(TextChange, StatementDelta)> {
        let (prefix, suffix) =
            measure_common_affixes(&self.lines.text()[range.clone()], replacement);
        let removed = range.start + prefix..range.end - suffix;
        let replacement = &replacement[prefix..replacement.len() - suffix];
        if removed.is_empty() && replacement.is_empty() {
            return None;
        }
        self.lines.replace_range(removed.clone(), replacement);
        let slice_delta = resplit_statements(
            &mut self.slices,
            self.lines.text(),
            removed.clone(),
            replacement.len(),
        );
        let delta = self.replace_entries(slice_delta, linter);
        let mut affected = delta.removed.iter().chain(&self.entries[delta.added.clone()]);
        let affects_includes = affected.any(|entry| entry.kind == EntryKind::Include);
        Some((TextChange { removed, inserted_len: replacement.len(), affects_includes }, delta))
    }

    fn replace_entries(
        &mut self,
        SliceDelta { removed: replaced, added }: SliceDelta,
        linter: StatementLinter,
    ) -> StatementDelta {
        let entries: Vec<StatementEntry> = self.slices[added.clone()]
            .par_iter()
            .with_min_len(MIN_BATCH_SIZE)
            .map_init(OccurrenceCollector::default, |collector, slice| {
                StatementEntry::new(collector, linter, &self.lines.text()[slice.span.range()])
            })
            .collect();
        self.statement_index.replace_entries(replaced.clone(), &entries);
        let removed = match replaced.len() == self.entries.len() {
            true => std::mem::replace(&mut self.entries, entries),
            false => self.entries.splice(replaced, entries).collect(),
        };
        let all = 0..self.entries.len();
        self.unscoped = Some(if self.unscoped.is_some() { all } else { added.clone() });
        StatementDelta { removed, added }
    }

    /// Recomputes the scope-dependent errors of new statements, or of all statements if `scope` has
    /// changed.
    pub(crate) fn apply_scope(&mut self, scope: &Arc<Scope>) {
        if !Arc::ptr_eq(&self.scope, scope) && self.scope != *scope {
            self.unscoped = Some(0..self.entries.len());
        }
        self.scope = Arc::clone(scope);
        let Some(range) = self.unscoped.take() else { return };
        let entries = self.entries[range.clone()].par_iter_mut().zip(&self.slices[range.clone()]);
        entries.with_min_len(MIN_BATCH_SIZE).filter(|(entry, _)| entry.flags.needs_scope).for_each(
            |(entry, slice)| {
                let text = &self.lines.text()[slice.span.range()];
                let errors = match &entry.summary.statement {
                    Some(statement) => las_task::check_statement_in_scope(statement, scope),
                    None => las_task::check_statement_in_scope(
                        &las_syntax::parse_statement(text),
                        scope,
                    ),
                };
                entry.summary.set_errors(errors);
            },
        );
        self.statement_index.replace_entries(range.clone(), &self.entries[range]);
    }

    pub(crate) fn entries(&self) -> &[StatementEntry] {
        &self.entries
    }

    pub(crate) fn slices(&self) -> &[StatementSlice] {
        &self.slices
    }

    /// Returns the indices in `range` of the entries in `category`.
    pub(crate) fn get_indices(&self, category: StatementCategory, range: Range<usize>) -> &[u32] {
        self.statement_index.get_indices(category, range)
    }

    /// Returns the indices of the entries that overlap or touch `span`.
    pub(crate) fn find_entry_range(&self, span: Span) -> Range<usize> {
        let first = self.slices.partition_point(|slice| slice.span.end < span.start);
        first..self.slices.partition_point(|slice| slice.span.start <= span.end).max(first)
    }
}

impl StatementEntry {
    fn new(
        collector: &mut OccurrenceCollector,
        linter: StatementLinter,
        text: &str,
    ) -> StatementEntry {
        let statement = las_syntax::parse_statement(text);
        let (kind, flags) = (
            EntryKind::from_statement(&statement.kind),
            las_task::compute_statement_flags(&statement),
        );
        let summary = Box::new(StatementSummary::new(collector, linter, text, statement));
        let (symbol_filter, roles) = (summary.occurrences.iter()).fold(
            (0, RoleSet::default()),
            |(symbol_filter, roles), it| {
                (symbol_filter | it.symbol.compute_filter_bit(), roles | it.role)
            },
        );
        let is_suppression =
            kind == EntryKind::Comment && Suppression::from_comment(text).is_some();
        StatementEntry { summary, kind, flags, symbol_filter, roles, is_suppression }
    }
}
