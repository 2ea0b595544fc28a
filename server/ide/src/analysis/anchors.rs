//! Tracks statement spans through edits, so that locations in a worker's response about older text
//! map to the current text.

use indexmap::IndexMap;
use las_syntax::Span;
use rustc_hash::FxBuildHasher;

use super::Analysis;
use crate::db::{EntryKind, FileId, Location, TextChange};

/// The current spans of the declarations and examples of an earlier version of a task.
#[derive(Clone, Debug)]
pub struct Anchors {
    files: IndexMap<FileId, Vec<Anchor>, FxBuildHasher>,
    is_edited: bool,
}

#[derive(Clone, Copy, Debug)]
struct Anchor {
    original_start: u32,
    /// `None` once the statement is deleted.
    span: Option<Span>,
    is_scored: bool,
}

impl Anchors {
    pub fn new(analysis: &Analysis) -> Anchors {
        let files = analysis.iter_files().map(|file| {
            let items = analysis.iter_items_in(file, None);
            let anchors = items
                .filter(|it| !matches!(it.kind(), EntryKind::Rule | EntryKind::Comment))
                .map(|item| Anchor {
                    original_start: item.span().start,
                    span: Some(item.span()),
                    is_scored: item.kind() == EntryKind::Ordering
                        || item.as_example().is_some_and(|example| example.is_scored()),
                });
            (file, anchors.collect())
        });
        Anchors { files: files.collect(), is_edited: false }
    }

    pub fn apply_change(&mut self, file: FileId, change: &TextChange) {
        let Some(anchors) = self.files.get_mut(&file) else { return };
        self.is_edited = true;
        for anchor in anchors {
            anchor.span = anchor.span.and_then(|span| map_span(span, change));
        }
    }

    /// Whether any of the files has changed.
    pub fn is_edited(&self) -> bool {
        self.is_edited
    }

    /// Whether the task still has the same files, with the same text.
    pub fn is_current(&self, analysis: &Analysis) -> bool {
        !self.is_edited && self.files.keys().copied().eq(analysis.iter_files())
    }

    /// Returns the current location of the statement that started at `original_start` in `file`.
    pub fn find_location(&self, file: FileId, original_start: u32) -> Option<Location> {
        let anchors = self.files.get(&file)?;
        let index = anchors.binary_search_by_key(&original_start, |it| it.original_start).ok()?;
        Some(Location { file, span: anchors[index].span? })
    }

    /// The examples and orderings of a file.
    pub fn iter_example_spans(&self, file: FileId) -> impl Iterator<Item = Span> {
        let anchors = self.files.get(&file).into_iter().flatten();
        anchors.filter(|anchor| anchor.is_scored).filter_map(|anchor| anchor.span)
    }
}

fn map_span(span: Span, change: &TextChange) -> Option<Span> {
    let (Span { start, end }, removed) = (span, Span::new(change.removed.clone()));
    let shift = |offset: u32| offset - removed.end + removed.start + change.inserted_len as u32;
    if end <= removed.start {
        Some(span)
    } else if start >= removed.end {
        Some(Span { start: shift(start), end: shift(end) })
    } else if start >= removed.start && end <= removed.end {
        None
    } else {
        let end = if end >= removed.end { shift(end) } else { removed.start };
        Some(Span { start: start.min(removed.start), end })
    }
}

#[cfg(test)]
mod tests {
    use super::Anchors;
    use crate::fixture::Fixture;

    #[test]
    fn anchors_track_moved_shortened_and_deleted_statements() {
        let mut fixture = Fixture::new("#pos(a, {}, {}).\n#pos(b, {}, {}).\n#pos(c, {p}, {}).\n");
        let (mut anchors, file) = (Anchors::new(&fixture.get_analysis()), fixture.file);
        for (range, text) in [(43..44, ""), (17..34, ""), (0..0, "q.\n")] {
            let change = fixture.workspace.edit_file(file, range, text).unwrap();
            anchors.apply_change(file, &change);
        }
        let text = fixture.workspace.get_document(file).text();
        let examples: Vec<_> =
            anchors.iter_example_spans(file).map(|span| &text[span.range()]).collect();
        assert_eq!(examples, ["#pos(a, {}, {}).", "#pos(c, {}, {})."]);
        assert_eq!(anchors.find_location(file, 34).unwrap().span.start, 20);
    }
}
