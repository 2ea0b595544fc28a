//! Code actions that are not fixes of a diagnostic.

use itertools::Itertools;
use las_syntax::Span;

use crate::analysis::Analysis;
use crate::builtins::find_flag;
use crate::db::{Edit, EntryKind, FileId, Location, StatementRef};
use crate::diagnostics::{Diagnostic, Fix, Severity};

impl Analysis<'_> {
    pub fn list_assists(&self, file: FileId, range: Span) -> Vec<Fix> {
        let comments =
            self.iter_items_in(file, Some(range)).filter(|item| item.kind() == EntryKind::Comment);
        comments.filter_map(convert_command_line).take(1).collect()
    }

    /// Returns the edits that insert a comment to suppress `diagnostic`.
    pub fn list_suppression_fixes(&self, diagnostic: &Diagnostic) -> Vec<Fix> {
        let Diagnostic { code, location, severity, .. } = diagnostic;
        let item = self.find_item_at(location.file, location.span.start);
        let Some(item) = item.filter(|_| *severity != Severity::Error) else { return Vec::new() };
        let file_edit = insert_at_top(item, &format!("%! allow-file: {code}"));
        let statement_edit = item.make_insertion_edit(&format!("%! allow: {code}"));
        vec![
            Fix { title: format!("Allow `{code}` here"), edits: vec![statement_edit] },
            Fix { title: format!("Allow `{code}` in this file"), edits: vec![file_edit] },
        ]
    }

    /// An edit that adds rules to the background, at the end of a file.
    pub fn append_rules<'r>(&self, file: FileId, rules: impl Iterator<Item = &'r str>) -> Edit {
        self.append_lines(file, ["", "% Learned rules"].into_iter().chain(rules))
    }

    pub fn append_lines<'l>(&self, file: FileId, lines: impl Iterator<Item = &'l str>) -> Edit {
        let document = self.workspace.get_document(file);
        let (text, line_ending) = (document.text(), document.get_line_ending());
        let leading_break = (!text.ends_with('\n')).then_some("");
        let lines = leading_break.into_iter().chain(lines).chain([""]);
        let location = Location { file, span: Span::new(text.len()..text.len()) };
        Edit { location, text: { lines }.join(line_ending) }
    }
}

/// Converts a comment such as `% ILASP --version=4 -ml=4 task.las`, or one with only the flags, to
/// `%! options:`.
fn convert_command_line(comment: StatementRef) -> Option<Fix> {
    let is_program = |argument: &str| {
        let name = argument.rsplit(['/', '%', '$']).next().unwrap_or(argument);
        ["ilasp", "fastlas"].iter().any(|program| name.to_ascii_lowercase().starts_with(program))
    };
    let arguments = comment
        .text()
        .split_whitespace()
        .skip_while(|argument| !is_program(argument) && find_flag(argument).is_none());
    let mut arguments =
        arguments.take_while(|argument| !matches!(*argument, "|" | ">" | "&&" | ";"));
    let mut flags = Vec::new();
    while let Some(argument) = arguments.next() {
        match find_flag(argument) {
            Some(flag) if flag.value_name.is_some() && !argument.contains('=') => {
                flags.extend(arguments.next().map(|value| format!("{argument}={value}")));
            }
            Some(_) => flags.push(argument.to_owned()),
            None => {}
        }
    }
    let options = format!("%! options: {}", flags.iter().unique().join(" "));
    let edit = match comment.text().starts_with("#!") {
        true => insert_at_top(comment, &options),
        false => comment.make_insertion_edit(&options),
    };
    (!flags.is_empty()).then(|| Fix { title: format!("Add `{options}`"), edits: vec![edit] })
}

/// Inserts `line` at the top of the file of `item`, below any `#!` line.
fn insert_at_top(item: StatementRef, line: &str) -> Edit {
    let offset = las_syntax::skip_shebang(item.document.text());
    let location = Location { file: item.file, span: Span::new(offset..offset) };
    Edit { location, text: format!("{line}{}", item.document.get_line_ending()) }
}

#[cfg(test)]
mod tests {
    use las_syntax::Span;

    use crate::fixture::Fixture;

    #[test]
    fn a_command_line_becomes_options() {
        let comment = "% (base) ~ % ./ILASP --version=2i t.las -ml=4 -nc --timeout 9 -q | grep -na";
        let mut fixture = Fixture::new(comment);
        let assist = fixture.get_analysis().list_assists(fixture.file, Span::default()).remove(0);
        assert_eq!(
            fixture.apply_edits(assist.edits),
            format!("%! options: -ml=4 -nc --timeout=9\n{comment}")
        );
    }

    #[test]
    fn each_suppression_fix_suppresses_the_diagnostic() {
        for fix_index in 0..2 {
            let mut fixture = Fixture::new("q(1). p :- q(X).");
            let diagnostic = fixture.get_analysis().compute_diagnostics(&[], None).remove(0);
            let fix = fixture.get_analysis().list_suppression_fixes(&diagnostic).remove(fix_index);
            fixture.apply_edits(fix.edits);
            assert_eq!(fixture.get_analysis().compute_diagnostics(&[], None), []);
        }
    }

    #[test]
    fn appended_rules_start_on_a_new_line() {
        let mut fixture = Fixture::new("q. % no line end");
        let edit = fixture.get_analysis().append_rules(fixture.file, ["p :- q."].into_iter());
        assert_eq!(
            fixture.apply_edits(vec![edit]),
            "q. % no line end\n\n% Learned rules\np :- q.\n"
        );
    }
}
