//! Infers the role of each column of a table.

use std::cmp::Reverse;

use itertools::Itertools;
use las_task::Dialect;
use rayon::prelude::*;

use crate::column::{ColumnProfile, parse_numeric_columns};
use crate::names::{normalize_text, to_identifier};
use crate::number::Number;
use crate::read::{Table, TableSource};
use crate::schema::{Column, ColumnData, ColumnRole, Schema};
use crate::thresholds::choose_thresholds;
use crate::write::{ColumnTests, TaskTemplate};
use crate::{DecimalMark, TableError};

const MAX_CLASSES: usize = 100;
/// The maximum number of a text column's values that rules may test. The most frequent are kept.
const MAX_VALUES: usize = 64;
/// The default total number of thresholds over all numeric columns. Many more slow the optimality
/// proof without improving the rules.
const TOTAL_THRESHOLDS: usize = 120;
const THRESHOLDS_PER_COLUMN: (usize, usize) = (4, 60);
/// The default penalty is scaled so that the rows' penalties sum to at least this value.
const MIN_TOTAL_PENALTY: usize = 100;
/// The minimum number of cells, all distinct, for a column to be treated as an identifier.
const MIN_IDENTIFIER_CELLS: usize = 5;

/// Columns are given by their names.
#[derive(Clone, Debug, Default)]
pub struct ImportOptions {
    pub target: String,
    /// By default a column called `id`.
    pub id: Option<String>,
    pub penalty_column: Option<String>,
    pub penalty: Option<u32>,
    pub ignored_columns: Vec<String>,
    /// Columns to import as categorical, even if they parse as numbers.
    pub text_columns: Vec<String>,
    /// The class of a row for which no rule fires. Defaults to the most frequent class.
    pub default_class: Option<String>,
    pub max_thresholds: Option<usize>,
    pub dialect: Dialect,
    pub max_body_literals: Option<u32>,
    pub timeout: Option<std::time::Duration>,
}

#[derive(Debug, serde::Serialize)]
pub struct ImportResult {
    pub task: String,
    pub rows: usize,
    pub columns: Schema,
    /// Messages about data that was omitted or changed.
    pub notes: Vec<String>,
}

pub fn import_table(
    source: &TableSource,
    options: &ImportOptions,
) -> Result<ImportResult, TableError> {
    let mut table = Table::new(&source.text, &[&options.target])?;
    let target = table.find_unique_column(&options.target)?;
    table.check_widths()?;
    let mut notes = Vec::new();
    if let unlabeled @ [first, ..] = &table.remove_rows_with_empty_cell(target)[..] {
        let (name, count) = (&table.header[target], unlabeled.len());
        notes.push(format!("rows without a `{name}` are left out: {count}, from line {first}"));
    }
    let find_optional_column =
        |name: &Option<String>| name.as_ref().map(|it| table.find_unique_column(it)).transpose();
    let penalty = find_optional_column(&options.penalty_column)?;
    let mut excluded = resolve_columns(&table, &options.ignored_columns)?;
    excluded.extend(penalty.into_iter().chain([target]));
    let id = find_optional_column(&options.id)?
        .or(table.find_unique_column("id").ok().filter(|it| !excluded.contains(it)));
    excluded.extend(id);

    let template = TaskTemplate::default();
    let mut importer = Importer { table: &table, options, template, cells: Vec::new(), notes };
    importer.add_target(target)?;
    id.into_iter().for_each(|id| {
        importer.add_column(id, ColumnRole::Id, ColumnData::Text(id), ColumnTests::None)
    });
    importer.add_features(&excluded, source.decimal_mark)?;
    let Importer { template, cells, notes, .. } = importer;
    let columns = Schema::new(template.columns.iter().map(|(it, _)| it.clone()).collect());
    let rows = columns.convert_rows(&table, &cells);
    let task = template.format_task(
        &columns,
        &rows,
        &compute_penalties(&table, penalty, options)?,
        options,
    );
    Ok(ImportResult { task, rows: rows.len(), columns, notes })
}

fn resolve_columns(table: &Table, names: &[String]) -> Result<Vec<usize>, TableError> {
    let found = names.iter().map(|name| match table.find_columns(name) {
        columns if columns.is_empty() => Err(table.make_missing_column_error(name)),
        columns => Ok(columns),
    });
    found.flatten_ok().collect()
}

fn compute_penalties(
    table: &Table,
    column: Option<usize>,
    options: &ImportOptions,
) -> Result<Vec<u32>, TableError> {
    let default = options.penalty.unwrap_or(MIN_TOTAL_PENALTY.div_ceil(table.len()) as u32);
    let Some(column) = column else { return Ok(vec![default; table.len()]) };
    let values =
        parse_numeric_columns(table, &[(column, ColumnProfile::new(table, column))], None)?
            .concat();
    let to_penalty = |(row, value): (usize, Option<Number>)| match value {
        None => Ok(default),
        Some(value) if value.count_decimals() == 0 && value.to_scaled(0) > 0 => {
            Ok(value.to_scaled(0) as u32)
        }
        Some(_) => {
            let cell = table.get_cell(row, column);
            Err(TableError::at_line(
                table.get_line(row),
                format!("the penalty `{cell}` is no positive integer"),
            ))
        }
    };
    values.into_iter().enumerate().map(to_penalty).collect()
}

struct Importer<'a> {
    table: &'a Table,
    options: &'a ImportOptions,
    template: TaskTemplate,
    /// One entry per column of `template`.
    cells: Vec<ColumnData>,
    notes: Vec<String>,
}

impl<'a> Importer<'a> {
    fn add_column(
        &mut self,
        column: usize,
        role: ColumnRole,
        cells: ColumnData,
        tests: ColumnTests,
    ) {
        self.template
            .columns
            .push((Column { name: self.table.header[column].clone(), role }, tests));
        self.cells.push(cells);
    }

    fn allocate_predicate(&mut self, column: usize) -> String {
        self.template.names.allocate_name(to_identifier(&self.table.header[column], "column"))
    }

    /// Returns the distinct values of `column` with their counts, most frequent first.
    fn count_values(&self, column: usize) -> Vec<(&'a str, usize)> {
        let counts = self.table.iter_cells(column).filter(|cell| !cell.is_empty()).counts();
        counts
            .into_iter()
            .sorted_unstable_by_key(|(value, count)| (Reverse(*count), *value))
            .collect()
    }

    fn add_target(&mut self, column: usize) -> Result<(), TableError> {
        let (name, values) = (&self.table.header[column], self.count_values(column));
        if values.is_empty() {
            return Err(TableError::new(format!(
                "no row under the header has a value for `{name}`"
            )));
        }
        if !(2..=MAX_CLASSES).contains(&values.len()) {
            let count = values.len();
            return Err(TableError::new(format!(
                "a target needs from 2 to {MAX_CLASSES} classes, and `{name}` has {count}"
            )));
        }
        self.report_near_duplicates(column, &values);
        let rarest_first = values.into_iter().sorted_by_key(|(class, count)| (*count, *class));
        let mut classes = rarest_first.map(|(class, _)| class.to_owned()).collect_vec();
        if let Some(default) = &self.options.default_class {
            let index = classes.iter().position(|class| class == default);
            let make_error = || TableError::new(format!("no row has the class `{default}`"));
            classes[index.ok_or_else(make_error)?..].rotate_left(1);
        }
        let role = ColumnRole::Target { predicate: self.allocate_predicate(column), classes };
        self.add_column(column, role, ColumnData::Text(column), ColumnTests::None);
        Ok(())
    }

    fn add_features(
        &mut self,
        excluded: &[usize],
        mark: Option<DecimalMark>,
    ) -> Result<(), TableError> {
        let table = self.table;
        let text_columns = resolve_columns(table, &self.options.text_columns)?;
        let features = (0..table.header.len()).filter(|column| !excluded.contains(column));
        let features = features.filter(|&column| self.is_usable(column)).collect_vec();
        let profiles: Vec<_> =
            features.par_iter().map(|&it| (it, ColumnProfile::new(table, it))).collect();
        let is_numeric = |(column, profile): &(usize, ColumnProfile)| {
            !text_columns.contains(column) && self.is_numeric(*column, profile)
        };
        let numeric = profiles.into_iter().filter(is_numeric).collect_vec();
        let (min_count, max_count) = THRESHOLDS_PER_COLUMN;
        let threshold_count = (TOTAL_THRESHOLDS / numeric.len().max(1)).clamp(min_count, max_count);
        let values = parse_numeric_columns(table, &numeric, mark)?;
        let mut numeric = numeric.iter().map(|(column, _)| *column).zip(values).peekable();
        for column in features {
            match numeric.next_if(|(next, _)| *next == column) {
                Some((_, values)) => {
                    self.add_numeric_column(
                        column,
                        values,
                        self.options.max_thresholds.unwrap_or(threshold_count),
                    );
                }
                None => self.add_text_column(column),
            }
        }
        if self.template.columns.iter().all(|(_, tests)| tests.count_literals() == 0) {
            return Err(TableError::new("no column is left whose values a rule could test"));
        }
        Ok(())
    }

    fn is_usable(&mut self, column: usize) -> bool {
        let is_empty = self.table.iter_cells(column).all(str::is_empty);
        let (name, column_number) = (&self.table.header[column], column + 1);
        match (name.is_empty(), is_empty) {
            (false, false) => return true,
            (true, true) => {}
            (true, false) => {
                self.notes.push(format!("column {column_number} has no name, and is left out"))
            }
            (false, true) => self.notes.push(format!("column `{name}` is empty, and is left out")),
        }
        false
    }

    /// A few text cells among numbers are treated as errors, which parsing the column reports.
    fn is_numeric(&mut self, column: usize, profile: &ColumnProfile) -> bool {
        let is_numeric = profile.number_count > 0 && profile.number_count >= 4 * profile.text_count;
        let is_mostly_digits =
            2 * profile.digit_prefixed_count + profile.number_count > profile.text_count;
        if let Some(row) = profile.first_text_row.filter(|_| !is_numeric && is_mostly_digits) {
            let (name, line) = (&self.table.header[column], self.table.get_line(row));
            let cell = self.table.get_cell(row, column);
            self.notes
                .push(format!("column `{name}` is read as text, for `{cell}` on line {line}"));
        }
        is_numeric
    }

    fn add_numeric_column(
        &mut self,
        column: usize,
        values: Vec<Option<Number>>,
        max_thresholds: usize,
    ) {
        let iter_present = || values.iter().flatten();
        let exact_decimals =
            iter_present().map(|number| number.count_decimals()).max().unwrap_or(0);
        let decimals = iter_present()
            .filter_map(|number| number.compute_max_decimals())
            .fold(exact_decimals, i32::min);
        if decimals < exact_decimals {
            let name = &self.table.header[column];
            self.notes.push(format!("column `{name}` is rounded down to fit in nine digits"));
        }
        let tests = ColumnTests::Thresholds(choose_thresholds(
            iter_present().map(|it| it.to_scaled(decimals)).collect(),
            max_thresholds,
        ));
        let role = ColumnRole::Number { predicate: self.allocate_predicate(column), decimals };
        self.add_column(column, role, ColumnData::Numbers(values), tests);
    }

    fn add_text_column(&mut self, column: usize) {
        let (name, values) = (&self.table.header[column], self.count_values(column));
        let nonempty_count: usize = values.iter().map(|(_, count)| count).sum();
        if nonempty_count == values.len() && nonempty_count >= MIN_IDENTIFIER_CELLS {
            self.notes.push(format!(
                "column `{name}` repeats no value, and is left out; `--id` names examples by it"
            ));
            return;
        }
        if values.len() > MAX_VALUES {
            self.notes
                .push(format!("rules test only the {MAX_VALUES} commonest values of `{name}`"));
        }
        self.report_near_duplicates(column, &values);
        // If every row has one of two values, negating one is equivalent to asserting the other.
        let can_negate = values.len() > 2 || nonempty_count < self.table.len();
        let values = values.iter().take(MAX_VALUES).map(|(value, _)| (*value).into()).sorted();
        let role = ColumnRole::Text { predicate: self.allocate_predicate(column) };
        self.add_column(
            column,
            role,
            ColumnData::Text(column),
            ColumnTests::Values { values: values.collect(), can_negate },
        );
    }

    fn report_near_duplicates(&mut self, column: usize, values: &[(&str, usize)]) {
        let values = values.iter().map(|(value, _)| (normalize_text(value), value)).sorted();
        if let Some(((_, first), (_, second))) = values.tuple_windows().find(|(a, b)| a.0 == b.0) {
            let name = &self.table.header[column];
            self.notes.push(format!("`{first}` and `{second}` are different values of `{name}`"));
        }
    }
}
