//! Detects and parses numeric columns.

use rayon::prelude::*;

use crate::TableError;
use crate::number::{DecimalMark, Number};
use crate::read::Table;

/// The cell values that denote a missing value in a numeric column.
const MISSING_MARKERS: [&str; 14] =
    ["", "?", "-", "--", "–", "—", ".", "na", "n/a", "#n/a", "nan", "null", "none", "\\n"];

/// Statistics on the cell types of a column.
#[derive(Default)]
pub struct ColumnProfile {
    pub number_count: usize,
    pub text_count: usize,
    /// The number of text cells that start with a digit, such as dates and numbers with units.
    pub digit_prefixed_count: usize,
    /// The rows of the first cell of each kind.
    pub first_text_row: Option<usize>,
    first_point_row: Option<usize>,
    first_comma_row: Option<usize>,
    first_ambiguous_row: Option<usize>,
}

impl ColumnProfile {
    pub fn new(table: &Table, column: usize) -> ColumnProfile {
        let mut profile = ColumnProfile::default();
        for (row, cell) in table.iter_cells(column).enumerate() {
            let point = Number::from_text(cell, DecimalMark::Point);
            let has_mark = cell.contains(['.', ',']);
            let comma = if has_mark { Number::from_text(cell, DecimalMark::Comma) } else { point };
            let first = match (point, comma) {
                (None, None) if is_missing(cell) => continue,
                (None, None) => {
                    profile.text_count += 1;
                    profile.digit_prefixed_count += usize::from(cell.starts_with(char::is_numeric));
                    profile.first_text_row.get_or_insert(row);
                    continue;
                }
                (Some(_), None) => Some(&mut profile.first_point_row),
                (None, Some(_)) => Some(&mut profile.first_comma_row),
                _ => (point != comma).then_some(&mut profile.first_ambiguous_row),
            };
            first.map(|first| first.get_or_insert(row));
            profile.number_count += 1;
        }
        profile
    }

    /// Returns the decimal mark of the first cell that parses with only one of the two marks.
    fn infer_decimal_mark(&self) -> Option<DecimalMark> {
        let point = self.first_point_row.map(|row| (row, DecimalMark::Point));
        let comma = self.first_comma_row.map(|row| (row, DecimalMark::Comma));
        point.into_iter().chain(comma).min_by_key(|(row, _)| *row).map(|(_, mark)| mark)
    }
}

fn is_missing(cell: &str) -> bool {
    MISSING_MARKERS.iter().any(|marker| cell.eq_ignore_ascii_case(marker))
}

/// Parses the values of `columns`, with `None` for a missing value.
pub fn parse_numeric_columns(
    table: &Table,
    columns: &[(usize, ColumnProfile)],
    explicit_mark: Option<DecimalMark>,
) -> Result<Vec<Vec<Option<Number>>>, TableError> {
    let mut marks = columns.iter().filter_map(|(_, profile)| profile.infer_decimal_mark());
    let common_mark = marks.next().filter(|first| marks.all(|mark| mark == *first));
    let results = columns.par_iter().map(|(column, profile)| {
        let mark = match explicit_mark.or(profile.infer_decimal_mark()).or(common_mark) {
            Some(mark) => mark,
            None => get_default_mark(table, *column, profile)?,
        };
        let cells = table.iter_cells(*column).enumerate();
        cells
            .map(|(row, cell)| match Number::from_text(cell, mark) {
                None if !is_missing(cell) => Err(make_number_error(table, row, *column, mark)),
                number => Ok(number),
            })
            .collect()
    });
    // Collected in two steps, so that the error is deterministically that of the first column.
    results.collect::<Vec<_>>().into_iter().collect()
}

/// Defaults to the decimal point. Fails on an ambiguous cell that contains a comma, or on `1.234`
/// if the delimiter is `;`, which suggests a locale that groups thousands with a point.
fn get_default_mark(
    table: &Table,
    column: usize,
    profile: &ColumnProfile,
) -> Result<DecimalMark, TableError> {
    match profile.first_ambiguous_row {
        Some(row) if table.delimiter == b';' || table.get_cell(row, column).contains(',') => {
            let (cell, name) = (table.get_cell(row, column), &table.header[column]);
            let message = format!(
                "`{cell}` in column `{name}` may be a decimal or have a thousands separator; \
                 say which with `--decimal point` or `--decimal comma`"
            );
            Err(TableError::at_line(table.get_line(row), message))
        }
        _ => Ok(DecimalMark::Point),
    }
}

fn make_number_error(table: &Table, row: usize, column: usize, mark: DecimalMark) -> TableError {
    let (cell, name) = (table.get_cell(row, column), &table.header[column]);
    let (mark_name, other_mark) = match mark {
        DecimalMark::Point => ("point", DecimalMark::Comma),
        DecimalMark::Comma => ("comma", DecimalMark::Point),
    };
    let message = match Number::from_text(cell, other_mark) {
        Some(_) => {
            format!("column `{name}` has a decimal {mark_name}, and `{cell}` has the other mark")
        }
        None => format!(
            "column `{name}` holds numbers, and `{cell}` is none; correct or empty the cell, \
             or import the column with `--text`"
        ),
    };
    TableError::at_line(table.get_line(row), message)
}
