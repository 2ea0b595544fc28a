//! Text edits that preserve a file's layout.

use las_learn::ExampleIndex;
use las_syntax::StatementKind;
use las_task::{LoadedTask, Origin};

use super::TextEdit;

pub(super) fn replace_statement(origin: Origin, text: impl Into<String>) -> TextEdit {
    TextEdit { file: origin.file, range: origin.span.range(), text: text.into() }
}

pub(super) fn get_text(loaded: &LoadedTask, origin: Origin) -> &str {
    &loaded.files[origin.file as usize].text[origin.span.range()]
}

pub(super) fn find_statement(loaded: &LoadedTask, origin: Origin) -> Option<&StatementKind> {
    let statements = &loaded.files[origin.file as usize].statements;
    let index = statements.binary_search_by_key(&origin.span, |(slice, _)| slice.span).ok()?;
    Some(&statements[index].1.kind)
}

/// Inserts `lines` before the last mode declaration, or else at the start of the file.
pub(super) fn insert_declarations(loaded: &LoadedTask, lines: &[String]) -> TextEdit {
    let last = loaded.task.bias.modes.last().map(|mode| mode.origin).unwrap_or_default();
    insert_lines(loaded, last.file, last.span.start as usize, lines)
}

fn insert_lines(loaded: &LoadedTask, file: u32, offset: usize, lines: &[String]) -> TextEdit {
    let line_end = if loaded.files[file as usize].text.contains("\r\n") { "\r\n" } else { "\n" };
    TextEdit { file, range: offset..offset, text: lines.join(line_end) + line_end }
}

/// Adds `flags` to the last `%! options:` comment, replacing any with the same names.
pub(super) fn set_flags(loaded: &LoadedTask, flags: &[String]) -> TextEdit {
    let comments =
        loaded.iter_statements().filter_map(|(origin, statement)| match &statement.kind {
            StatementKind::Options(arguments) if !arguments.is_empty() => Some((origin, arguments)),
            _ => None,
        });
    let Some((origin, arguments)) = comments.last() else {
        let offset = las_syntax::skip_shebang(&loaded.files[0].text);
        return insert_lines(loaded, 0, offset, &[format!("%! options: {}", flags.join(" "))]);
    };
    let is_replaced = |argument: &str| {
        let name = argument.split_once('=').map(|(name, _)| format!("{name}="));
        name.is_some_and(|name| flags.iter().any(|flag| flag.starts_with(&name)))
    };
    let kept = arguments.iter().filter(|argument| !is_replaced(argument));
    let kept = kept.map(|argument| &get_text(loaded, origin)[argument.span.range()]);
    let all: Vec<&str> = kept.chain(flags.iter().map(String::as_str)).collect();
    let span = arguments[0]
        .span
        .extend_to(arguments[arguments.len() - 1].span)
        .shift_by(origin.span.start);
    TextEdit { file: origin.file, range: span.range(), text: all.join(" ") }
}

/// Returns the label that gives the example the penalty 1, and the edit that writes that label.
pub(super) fn build_penalty_edit(
    loaded: &LoadedTask,
    example_index: ExampleIndex,
) -> Option<(String, TextEdit)> {
    let origin = example_index.origin(&loaded.task);
    let label = match find_statement(loaded, origin)? {
        StatementKind::Example(example) => &example.label,
        StatementKind::Ordering(ordering) => &ordering.label,
        _ => return None,
    };
    let (start, file) = (origin.span.start, origin.file);
    let Some(id) = &label.id else {
        let offset = start as usize + get_text(loaded, origin).find('(')? + 1;
        let (ExampleIndex::Example(index) | ExampleIndex::Ordering(index)) = example_index;
        let kind =
            if example_index == ExampleIndex::Example(index) { "example" } else { "ordering" };
        let mut name = format!("{kind}{}", index + 1);
        while loaded.task.examples.iter().any(|it| it.id.as_deref() == Some(&name)) {
            name.push('_');
        }
        let text = format!("{name}@1, ");
        return Some((format!("{name}@1"), TextEdit { file, range: offset..offset, text }));
    };
    // In the FastLAS dialect `@0` means no penalty.
    let span = id.span.extend_to(label.penalty.as_ref().unwrap_or(id).span);
    let text = format!("{}@1", &get_text(loaded, origin)[id.span.range()]);
    Some((text.clone(), TextEdit { file, range: span.shift_by(start).range(), text }))
}
