//! Parses CSV bytes into a header and rows of cells.

use std::cmp::Reverse;
use std::io::Read;

use csv::StringRecord;
use encoding_rs::Encoding;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::names::is_same_name;
use crate::{DecimalMark, TableError};

const MAX_MEGABYTES: u64 = 128;
const DELIMITERS: [u8; 4] = [b',', b';', b'\t', b'|'];
/// The maximum number of leading rows that are searched for the header.
const MAX_TITLE_ROWS: usize = 100;
/// A sentinel appended to the text. If it does not parse as a separate row, a quote is unclosed.
const END_SENTINEL: &str = "\0";

/// The text of a table.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TableSource {
    pub text: String,
    /// If `None`, the mark is inferred from the numbers.
    pub decimal_mark: Option<DecimalMark>,
}

pub(crate) struct Table {
    pub header: Vec<String>,
    pub header_line: usize,
    pub delimiter: u8,
    /// The index of the header's [`Record`].
    header_index: usize,
    rows: Vec<Record>,
}

struct Record {
    /// The index among all rows, including empty ones. A row may span several lines.
    index: usize,
    /// The 1-based line number on which the record starts.
    line: usize,
    cells: StringRecord,
}

impl TableSource {
    /// A byte-order mark takes precedence over `encoding`, which is a label such as `windows-1252`.
    pub fn from_reader(
        reader: impl Read,
        encoding: &str,
        decimal_mark: Option<DecimalMark>,
    ) -> Result<TableSource, TableError> {
        let encoding = Encoding::for_label(encoding.as_bytes())
            .ok_or_else(|| TableError::new(format!("there is no encoding `{encoding}`")))?;
        let (mut bytes, limit) = (Vec::new(), MAX_MEGABYTES << 20);
        reader
            .take(limit + 1)
            .read_to_end(&mut bytes)
            .map_err(|it| TableError::new(it.to_string()))?;
        if bytes.len() as u64 > limit {
            return Err(TableError::new(format!(
                "it is larger than the limit of {MAX_MEGABYTES} MB"
            )));
        }
        let (text, encoding, is_malformed) = encoding.decode(&bytes);
        if text.contains(END_SENTINEL) {
            return Err(TableError::new(
                "it is a workbook or other binary data, or UTF-16 without a byte-order mark; \
                 save it as CSV in UTF-8",
            ));
        }
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        if is_malformed {
            let line = text.lines().take_while(|line| !line.contains('\u{fffd}')).count() + 1;
            let hint =
                "save it as CSV in UTF-8, or name its encoding, as in `--encoding windows-1252`";
            return Err(TableError::at_line(
                line,
                format!("this is not {}; {hint}", encoding.name()),
            ));
        }
        Ok(TableSource { text, decimal_mark })
    }
}

impl Table {
    /// The header is the leading row that contains the most `expected` names, with ties broken by
    /// the number of nonempty cells. This choice also determines the delimiter.
    pub fn new(text: &str, expected: &[&str]) -> Result<Table, TableError> {
        let candidates = DELIMITERS.into_iter().flat_map(|delimiter| {
            let rows = parse_records(text, delimiter).filter(|record| !is_end_sentinel(record));
            rows.take(MAX_TITLE_ROWS).map(move |record| (delimiter, record))
        });
        let best = candidates.min_by_key(|(_, Record { line, cells: record, .. })| {
            let nonempty_count = record.iter().filter(|cell| !cell.trim().is_empty()).count();
            let is_title =
                nonempty_count < expected.len().min(2) || (nonempty_count < 2 && record.len() > 1);
            let match_count = count_matching_names(record, expected);
            // If no name matches, prefer the first row with several cells.
            Reverse((
                !is_title,
                match_count,
                if match_count > 0 { nonempty_count } else { nonempty_count.min(2) },
                Reverse(*line),
            ))
        });
        let (delimiter, Record { index: header_index, line: header_line, cells: header }) =
            best.ok_or(TableError::new("the table is empty"))?;
        let header = header.iter().map(|name| name.split_whitespace().join(" ")).collect_vec();
        let mut rows =
            parse_records(text, delimiter).filter(|row| row.line >= header_line).collect_vec();
        if let Some(last) = rows.pop().filter(|last| !is_end_sentinel(last)) {
            return Err(TableError::at_line(
                last.line,
                "a quote opens in this row and is never closed",
            ));
        }
        // Concatenated exports repeat their header.
        rows.retain(|row| {
            let mut pairs = row.cells.iter().zip(&header);
            !pairs.all(|(cell, name)| cell.split_whitespace().eq(name.split_whitespace()))
        });
        Ok(Table { header, header_line, delimiter, header_index, rows })
    }

    /// Rejects rows of the wrong width, whose misaligned cells would otherwise be misread silently.
    pub fn check_widths(&self) -> Result<(), TableError> {
        let column_count =
            self.header.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1);
        for Record { line, cells: record, .. } in &self.rows {
            let mut extra_cells = record.iter().skip(self.header.len());
            let hint = if record.len() < column_count {
                "fill it up with empty cells, or remove it"
            } else if extra_cells.any(|cell| !cell.trim().is_empty()) {
                "a cell that holds the delimiter, such as a decimal comma, needs quotes"
            } else {
                continue;
            };
            let (cell_count, header_line) = (record.len(), self.header_line);
            let message = format!(
                "the header on line {header_line} has {column_count} cells and this row has {cell_count}; {hint}"
            );
            return Err(TableError::at_line(*line, message));
        }
        Ok(())
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    pub fn get_line(&self, row: usize) -> usize {
        self.rows[row].line
    }

    /// Returns the offset of `row` from the header, including skipped rows, as in a spreadsheet.
    pub fn get_row_number(&self, row: usize) -> usize {
        self.rows[row].index - self.header_index
    }

    pub fn get_cell(&self, row: usize, column: usize) -> &str {
        self.rows[row].cells.get(column).unwrap_or_default().trim()
    }

    pub fn iter_cells(&self, column: usize) -> impl Iterator<Item = &str> + Clone {
        (0..self.len()).map(move |row| self.get_cell(row, column))
    }

    /// Removes the rows with an empty cell in `column`, and returns their line numbers.
    pub fn remove_rows_with_empty_cell(&mut self, column: usize) -> Vec<usize> {
        let is_empty =
            |row: &mut Record| row.cells.get(column).is_none_or(|it| it.trim().is_empty());
        self.rows.extract_if(.., is_empty).map(|row| row.line).collect()
    }

    /// Returns the columns named exactly `name`, or else those that differ only in case and
    /// punctuation.
    pub fn find_columns(&self, name: &str) -> Vec<usize> {
        let exact = self.header.iter().positions(|it| it == name).collect_vec();
        if !exact.is_empty() {
            return exact;
        }
        self.header.iter().positions(|it| is_same_name(it, name)).collect()
    }

    pub fn find_unique_column(&self, name: &str) -> Result<usize, TableError> {
        match self.find_columns(name)[..] {
            [] => Err(self.make_missing_column_error(name)),
            [column] => Ok(column),
            _ => Err(TableError::at_line(
                self.header_line,
                format!("several columns are called `{name}`"),
            )),
        }
    }

    pub fn make_missing_column_error(&self, name: &str) -> TableError {
        const MAX_LISTED_COLUMNS: usize = 20;
        let names = self.header.iter().map(String::as_str).filter(|name| !name.is_empty());
        let names = names.take(MAX_LISTED_COLUMNS).join("`, `");
        TableError::at_line(
            self.header_line,
            format!("the header has no column `{name}`; it starts `{names}`"),
        )
    }
}

fn count_matching_names(record: &StringRecord, expected: &[&str]) -> usize {
    /// Sufficient to identify a header; wide tables have thousands of columns.
    const MAX_COMPARED_NAMES: usize = 8;
    let is_present = |name: &&&str| record.iter().any(|cell| is_same_name(cell, name));
    expected.iter().take(MAX_COMPARED_NAMES).filter(is_present).count()
}

fn is_end_sentinel(record: &Record) -> bool {
    record.cells.iter().eq([END_SENTINEL])
}

/// The rows that are not empty, and then [`END_SENTINEL`].
fn parse_records(text: &str, delimiter: u8) -> impl Iterator<Item = Record> {
    let input = text.as_bytes().chain(&b"\n"[..]).chain(END_SENTINEL.as_bytes());
    let mut builder = csv::ReaderBuilder::new();
    let reader = builder.delimiter(delimiter).has_headers(false).flexible(true).from_reader(input);
    let records = reader.into_records().map(|it| it.expect("the text is UTF-8, and in memory"));
    let mut index = 0;
    let records = records.map(move |cells| {
        let start = cells.position().expect("the reader records positions");
        // The record's byte offset precedes any blank lines that the reader skipped.
        let rest = text.as_bytes().get(start.byte() as usize..).unwrap_or_default();
        let blank_count = rest.iter().take_while(|byte| **byte == b'\n').count();
        index += blank_count + 1;
        Record { index, line: start.line() as usize + blank_count, cells }
    });
    records.filter(|record| !record.cells.as_slice().trim().is_empty())
}
