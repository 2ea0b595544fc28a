//! Parses an example that the scanner supports only in part. tree-sitter parses just the remainder,
//! so one interval or one syntax error among thousands of facts is cheap.

use crate::tree::{self, ParseTree};
use crate::*;

/// Holds the context rules that the scanner has already parsed.
#[derive(Default)]
pub(crate) struct HybridParser {
    rules: Vec<(Rule, Span)>,
    /// The spans that `rules` occupy, in order.
    scanned_spans: Vec<Span>,
}

impl HybridParser {
    pub(crate) fn new(text: &str) -> HybridParser {
        let mut parser = HybridParser::default();
        // The first and last rule of a run are left to tree-sitter, so that it sees the tokens
        // adjacent to an error.
        for mut run in scanner::scan_context_runs(text).into_iter().filter(|run| run.len() > 2) {
            let inner = 1..run.len() - 1;
            parser.scanned_spans.push(run[inner.start].1.extend_to(run[inner.end - 1].1));
            parser.rules.extend(run.drain(inner));
        }
        parser
    }

    /// `None` if the grammar does not accept the text.
    pub(crate) fn parse_remainder(
        &mut self,
        text: &str,
    ) -> Option<Result<Statement, StatementError>> {
        let (remainder, restore_offset) = self.extract_remainder(text);
        let mut lowered = lower::lower_statement(
            &ParseTree::from_text(&remainder)?.map_offsets(text, restore_offset),
        );
        if let Ok(Statement { kind: StatementKind::Example(example), .. }) = &mut lowered
            && let Some(Node { kind: program, .. }) = &mut example.context
            && !self.rules.is_empty()
        {
            let mut rules = std::mem::take(&mut self.rules);
            rules.extend(program.iter_rules_with_spans().map(|(rule, span)| (rule.clone(), span)));
            rules.sort_by_key(|(_, span)| *span);
            program.rule_spans = rules.iter().map(|(_, span)| *span).collect();
            program.rules = rules.into_iter().map(|(rule, _)| rule).collect();
        }
        Some(lowered)
    }

    /// Like [`tree::find_first_error`], on the remainder of `text`.
    pub(crate) fn find_first_error(&self, text: &str) -> usize {
        let (remainder, restore_offset) = self.extract_remainder(text);
        restore_offset(tree::find_first_error(&remainder) as u32) as usize
    }

    /// Returns `text` with each scanned span replaced by a space, and a function that maps its
    /// offsets to offsets in `text`.
    fn extract_remainder(&self, text: &str) -> (String, impl Fn(u32) -> u32 + use<>) {
        let (mut remainder, mut copied_len, mut shifts) = (String::new(), 0, vec![(0, 0)]);
        for span in &self.scanned_spans {
            remainder.extend([&text[copied_len..span.start as usize], " "]);
            copied_len = span.end as usize;
            shifts.push((remainder.len() as u32, span.end - remainder.len() as u32));
        }
        let restore_offset = move |offset| {
            offset + shifts[shifts.partition_point(|&(start, _)| start <= offset) - 1].1
        };
        (remainder + &text[copied_len..], restore_offset)
    }
}
