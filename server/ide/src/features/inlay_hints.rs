//! Inlay hints that label positional arguments.

use las_syntax::{Comparand, Span, StatementKind};

use crate::analysis::Analysis;
use crate::db::{EntryKind, FileId};

#[derive(Debug, PartialEq, Eq)]
pub struct InlayHint {
    pub offset: u32,
    pub label: &'static str,
}

impl Analysis<'_> {
    pub fn compute_inlay_hints(&self, file: FileId, range: Span) -> Vec<InlayHint> {
        let mut hints = Vec::new();
        let has_hints =
            |kind| matches!(kind, EntryKind::Example | EntryKind::Mode | EntryKind::Ordering);
        // Some editors request hints for a whole file at once.
        for item in self
            .iter_items_in(file, Some(range))
            .filter(|it| has_hints(it.kind()))
            .take(MAX_STATEMENTS)
        {
            let mut add_hint = |offset: u32, label| {
                hints.push(InlayHint { offset: item.span().start + offset, label })
            };
            match item.parse_statement().kind {
                StatementKind::Example(example) => {
                    for (set, label) in
                        [(&example.inclusions, "include:"), (&example.exclusions, "exclude:")]
                    {
                        if !set.is_empty() {
                            add_hint(set.span.start, label);
                        }
                    }
                    if let Some(context) = example.context.filter(|it| !it.rules.is_empty()) {
                        add_hint(context.span.start, "context:");
                    }
                }
                StatementKind::Mode(mode) => {
                    mode.recall.iter().for_each(|recall| add_hint(recall.span.start, "recall:"))
                }
                StatementKind::Ordering(ordering) => {
                    if let (Comparand::Example(right), None) = (&ordering.right, ordering.relation)
                    {
                        add_hint(ordering.left.span.start, "better:");
                        add_hint(right.span.start, "worse:");
                    }
                }
                _ => {}
            }
        }
        hints
    }
}

const MAX_STATEMENTS: usize = 2000;

#[cfg(test)]
mod tests {
    use las_syntax::Span;

    use crate::fixture::Fixture;
    use crate::{Edit, Location};

    #[test]
    fn labels_sets_recalls_and_ordering_operands() {
        let mut fixture =
            Fixture::new("#pos(a, {}, {p}, {q.}). #modeb(1, q). #brave_ordering(a, b).");
        let (file, hints) = (
            fixture.file,
            fixture.get_analysis().compute_inlay_hints(fixture.file, Span::new(0..99)),
        );
        let edits = hints.iter().map(|hint| Edit {
            location: Location { file, span: Span { start: hint.offset, end: hint.offset } },
            text: hint.label.to_owned(),
        });
        assert_eq!(
            fixture.apply_edits(edits.collect()),
            "#pos(a, {}, exclude:{p}, context:{q.}). #modeb(recall:1, q). #brave_ordering(better:a, worse:b)."
        );
    }
}
