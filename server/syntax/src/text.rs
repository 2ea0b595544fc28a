//! Formatting helpers for messages.

use std::fmt::Display;

/// Formats `12345` as `12,345`.
pub fn format_thousands(number: impl Display) -> String {
    let digits = number.to_string();
    Vec::from_iter(digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy)).join(",")
}

/// Formats `number` with `noun`, as in `1 rule` and `3,782 rules`.
pub fn format_count(number: impl Display, noun: &str) -> String {
    let number = format_thousands(number);
    format!("{number} {noun}{}", if number == "1" { "" } else { "s" })
}

/// Returns the first `limit` characters of `text`, followed by `…` if it is longer.
pub fn truncate_text(text: &str, limit: usize) -> String {
    match text.char_indices().nth(limit) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// Formats `value`, truncated to fit on one line of a message.
pub fn format_truncated(value: impl Display) -> String {
    truncate_text(&value.to_string(), 80)
}
