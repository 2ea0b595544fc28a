//! A reference to one statement of a document.

use std::ops::Range;

use las_syntax::{Embedded, Span, Statement, StatementKind};

use super::summary::StatementSummary;
use super::{
    Document, Edit, EntryKind, ExampleSummary, FileId, Location, Occurrence, StatementCategory,
    StatementEntry, SymbolKind,
};

#[derive(Clone, Copy)]
pub(crate) struct StatementRef<'a> {
    pub file: FileId,
    pub document: &'a Document,
    /// The index into the document's entries.
    pub index: usize,
}

impl<'a> StatementRef<'a> {
    /// Iterates over the statements in `category` whose indices are in `range`.
    pub fn iter_category(
        file: FileId,
        document: &'a Document,
        category: StatementCategory,
        range: Range<usize>,
    ) -> impl Iterator<Item = StatementRef<'a>> + use<'a> {
        let indices = document.get_indices(category, range).iter();
        indices.map(move |&index| StatementRef { file, document, index: index as usize })
    }

    pub fn entry(self) -> &'a StatementEntry {
        &self.document.entries()[self.index]
    }

    pub fn span(self) -> Span {
        self.document.slices()[self.index].span
    }

    pub fn kind(self) -> EntryKind {
        self.entry().kind
    }

    pub fn summary(self) -> &'a StatementSummary {
        &self.entry().summary
    }

    pub fn text(self) -> &'a str {
        &self.document.text()[self.span().range()]
    }

    pub fn parse_statement(self) -> Statement {
        las_syntax::parse_statement(self.text())
    }

    /// Returns the retained AST, if the statement is a declaration.
    pub fn as_declaration(self) -> Option<&'a StatementKind> {
        self.summary().statement.as_ref().map(|statement| &statement.kind)
    }

    pub fn as_example(self) -> Option<&'a ExampleSummary> {
        self.summary().example.as_deref()
    }

    pub fn as_embedded(self) -> Option<&'a Embedded> {
        match self.as_declaration()? {
            StatementKind::Embedded(embedded) => Some(embedded),
            _ => None,
        }
    }

    pub fn find_first_occurrence(self, kind: SymbolKind) -> Option<&'a Occurrence> {
        self.summary().occurrences.iter().find(|occurrence| occurrence.symbol.kind == kind)
    }

    pub fn location(self) -> Location {
        Location { file: self.file, span: self.span() }
    }

    /// Converts `span`, which is relative to the start of this statement, to a location in the
    /// file.
    pub fn to_location(self, span: Span) -> Location {
        Location { file: self.file, span: span.shift_by(self.span().start) }
    }

    /// Returns the span of the whole statement, relative to its start.
    pub fn get_relative_span(self) -> Span {
        Span::new(0..self.text().len())
    }

    pub fn get_previous(self) -> Option<StatementRef<'a>> {
        Some(StatementRef { index: self.index.checked_sub(1)?, ..self })
    }

    pub fn get_next(self) -> Option<StatementRef<'a>> {
        let index = self.index + 1;
        (index < self.document.entries().len()).then_some(StatementRef { index, ..self })
    }

    /// Returns the number of line breaks between the previous statement and this one.
    pub fn count_lines_after_previous(self) -> Option<u32> {
        let end = self.document.get_line_number(self.get_previous()?.span().end);
        Some(self.document.get_line_number(self.span().start) - end)
    }

    /// Whether another statement ends on the line where this one starts.
    pub fn shares_line_with_previous(self) -> bool {
        self.count_lines_after_previous() == Some(0)
    }

    /// Returns an edit that inserts `line` before this statement.
    pub fn make_insertion_edit(self, line: &str) -> Edit {
        let line_ending = self.document.get_line_ending();
        let leading_break = if self.shares_line_with_previous() { line_ending } else { "" };
        Edit {
            location: self.to_location(Span::default()),
            text: format!("{leading_break}{line}{line_ending}"),
        }
    }

    /// Returns an edit that removes this statement, and its line if nothing else is on that line.
    pub fn make_removal_edit(self) -> Edit {
        let mut location = self.location();
        let rest = &self.document.text()[location.span.end as usize..];
        let line_ending = self.document.get_line_ending();
        if !self.shares_line_with_previous() && rest.starts_with(line_ending) {
            location.span.end += line_ending.len() as u32;
        }
        Edit { location, text: String::new() }
    }
}
