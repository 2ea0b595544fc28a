//! Folding and selection ranges.

use itertools::Itertools;
use las_syntax::{Span, StatementKind, Term, TokenKind};

use super::navigation::contains_inclusive;
use crate::analysis::Analysis;
use crate::db::{EntryKind, FileId, StatementRef};

#[derive(Debug, PartialEq, Eq)]
pub struct FoldingRange {
    pub first_line: u32,
    pub last_line: u32,
    pub is_comment: bool,
}

impl<'a> Analysis<'a> {
    /// Statements of several lines, and runs of one-line comments, declarations, examples or facts.
    pub fn iter_folding_ranges(&self, file: FileId) -> impl Iterator<Item = FoldingRange> {
        let document = self.workspace.get_document(file);
        let get_first_symbol = |item: StatementRef<'a>| {
            let occurrences = (item.kind() == EntryKind::Rule).then(|| &item.summary().occurrences);
            Some(&occurrences?.first()?.symbol)
        };
        let boundaries =
            document.slices().iter().flat_map(|slice| [slice.span.start, slice.span.end]);
        let mut previous_line = None;
        (self.iter_items_in(file, None).zip(document.get_line_numbers(boundaries).tuples()))
            .filter_map(move |(item, (first_line, last_line))| {
                let is_comment = item.kind() == EntryKind::Comment;
                let follows_on_line = previous_line.replace(last_line) == Some(first_line);
                let run = (first_line == last_line).then(|| (item.kind(), get_first_symbol(item)));
                (!(is_comment && follows_on_line))
                    .then_some((run, FoldingRange { first_line, last_line, is_comment }))
            })
            .coalesce(|(run, fold), (next_run, next)| {
                if run.is_some() && run == next_run && next.first_line <= fold.last_line + 1 {
                    Ok((run, FoldingRange { last_line: next.last_line, ..fold }))
                } else {
                    Err(((run, fold), (next_run, next)))
                }
            })
            .map(|(_, fold)| fold)
            .filter(|fold| fold.last_line > fold.first_line)
    }

    /// Returns the spans of the syntax nodes that enclose `offset`, innermost first.
    pub fn compute_selection_ranges(&self, file: FileId, offset: u32) -> Vec<Span> {
        let Some(item) = self.find_item_at(file, offset) else { return Vec::new() };
        let mut spans = vec![item.get_relative_span()];
        let mut open_brackets = Vec::new();
        for token in las_syntax::tokenize_text(item.text()) {
            match token.kind {
                TokenKind::Open(_) => open_brackets.push(token.span),
                TokenKind::Close(_) => {
                    spans.extend(open_brackets.pop().map(|start| start.extend_to(token.span)))
                }
                TokenKind::Keyword | TokenKind::String | TokenKind::Comment => {
                    spans.push(token.span)
                }
                _ => {}
            }
        }
        spans.extend(item.summary().occurrences.iter().map(|occurrence| occurrence.span));
        collect_node_spans(&item.parse_statement().kind, &mut spans);

        let relative_offset = offset - item.span().start;
        spans.retain(|span| contains_inclusive(*span, relative_offset) && span.end > span.start);
        spans.sort_by_key(|span| (span.end - span.start, span.start));
        let mut nested: Vec<Span> = Vec::new();
        for span in spans.into_iter().dedup() {
            if nested.last().is_none_or(|last| span.start <= last.start && last.end <= span.end) {
                nested.push(span);
            }
        }
        nested.into_iter().map(|span| item.to_location(span).span).collect()
    }
}

fn collect_node_spans(statement: &StatementKind, spans: &mut Vec<Span>) {
    let program = match statement {
        StatementKind::Example(example) => example.context.as_deref(),
        StatementKind::Embedded(embedded) => Some(&embedded.program),
        _ => None,
    };
    spans.extend(program.iter().flat_map(|program| &program.rule_spans));
    let mut add_term_spans = |root: &Term| root.for_each_term(&mut |term| spans.push(term.span));
    program.inspect(|program| program.for_each_root(&mut |root, _| add_term_spans(root)));
    match statement {
        StatementKind::Rule(rule) => rule.for_each_root(&mut |root, _| add_term_spans(root)),
        StatementKind::Listed(listed) => {
            listed.rule.for_each_root(&mut |root, _| add_term_spans(root))
        }
        StatementKind::Directive(directive) => {
            directive.for_each_root(&mut |root, _| add_term_spans(root))
        }
        StatementKind::Mode(mode) => {
            mode.literal.for_each_root(&mut |root, _| add_term_spans(root))
        }
        StatementKind::Setting(setting) => setting.arguments.iter().for_each(add_term_spans),
        StatementKind::Example(it) => {
            it.inclusions.iter().chain(it.exclusions.iter()).for_each(add_term_spans)
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use crate::fixture::Fixture;

    #[test]
    fn folds_runs_and_long_statements() {
        let fixture = Fixture::new("% a\n% b\np(1).\np(2). % c\nq.\n\n#pos({}, {}, {\n a.\n}).\n");
        let analysis = fixture.get_analysis();
        let folds: Vec<_> = analysis
            .iter_folding_ranges(fixture.file)
            .map(|it| (it.first_line, it.last_line))
            .collect();
        assert_eq!(folds, [(0, 1), (2, 3), (6, 8)]);
    }

    #[test]
    fn selection_grows_to_the_statement() {
        let fixture = Fixture::new("#pos({}, {}, { a. p(1, b$0c). }).");
        let text = fixture.workspace.get_document(fixture.file).text();
        let spans = fixture.get_analysis().compute_selection_ranges(fixture.file, fixture.cursor);
        let texts: Vec<_> = spans.iter().map(|span| &text[span.range()]).collect();
        assert_eq!(texts[..5], ["bc", "(1, bc)", "p(1, bc)", "p(1, bc).", "{ a. p(1, bc). }"]);
        assert_eq!(texts.last(), Some(&text));
    }
}
