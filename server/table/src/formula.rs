//! Escapes CSV cells to prevent formula injection in spreadsheets.

use crate::number::{DecimalMark, Number};

/// Includes the full-width forms, which spreadsheets accept in some locales.
const FORMULA_PREFIXES: [char; 8] = ['=', '+', '-', '@', '＝', '＋', '－', '＠'];

/// Prefixes `cell` with an apostrophe if it is a formula, which a number or a lone sign is not.
pub fn escape_formula(cell: &str) -> String {
    let text = cell.trim_start_matches(|it: char| it.is_whitespace() || it.is_control());
    let is_number = || {
        let marks = [DecimalMark::Point, DecimalMark::Comma];
        text.starts_with(['+', '-'])
            && marks.iter().any(|mark| Number::from_text(text, *mark).is_some())
    };
    let is_formula =
        text.starts_with(FORMULA_PREFIXES) && !matches!(text, "+" | "-") && !is_number();
    if is_formula { format!("'{cell}") } else { cell.to_owned() }
}
