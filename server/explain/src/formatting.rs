//! Formatting helpers for messages.

use std::fmt::Display;

use itertools::Itertools;
use las_learn::ExampleIndex;
use las_syntax::truncate_text;
use las_task::Task;

const MAX_QUOTE_LENGTH: usize = 200;
const MAX_LISTED_ITEMS: usize = 20;

/// Formats `code` between backticks, truncated to `MAX_QUOTE_LENGTH` characters.
pub fn quote_code(code: impl Display) -> String {
    format!("`{}`", truncate_text(&code.to_string(), MAX_QUOTE_LENGTH))
}

/// Formats the first `MAX_LISTED_ITEMS` items, and the count of the others.
pub fn format_list<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    let mut items = items.into_iter();
    let shown = items.by_ref().take(MAX_LISTED_ITEMS).join(", ");
    match items.count() {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}

pub fn format_example_name(task: &Task, example_index: ExampleIndex) -> String {
    let kind =
        if matches!(example_index, ExampleIndex::Example(_)) { "example" } else { "ordering" };
    let by_line = || format!("the {kind} on line {}", example_index.origin(task).line);
    example_index.id(task).map_or_else(by_line, quote_code)
}
