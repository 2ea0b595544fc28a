//! The mapping from table columns to predicates, and from rows to facts.

use std::fmt::Write;

use itertools::Itertools;
use las_syntax::Term;
use las_task::Task;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::TableError;
use crate::categories::{Categories, collect_categories};
use crate::column::{ColumnProfile, parse_numeric_columns};
use crate::names::{NameAllocator, is_constant, to_identifier, to_term};
use crate::number::Number;
use crate::read::{Table, TableSource};

/// The prefix of a task comment that describes a column.
const COLUMN_COMMENT_PREFIX: &str = "% column {";

#[derive(Clone, Debug, Serialize)]
#[serde(transparent)]
pub struct Schema {
    pub columns: Vec<Column>,
    /// The values of each text column that the task has, by the column's predicate.
    #[serde(skip)]
    categories: FxHashMap<String, Categories>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Column {
    /// As in the header.
    pub name: String,
    #[serde(flatten)]
    pub role: ColumnRole,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "role", rename_all = "lowercase")]
pub enum ColumnRole {
    Id,
    /// `classes` is in priority order, so the last class is the default.
    Target {
        predicate: String,
        classes: Vec<String>,
    },
    /// Values are multiplied by `10^decimals`.
    Number {
        predicate: String,
        decimals: i32,
    },
    Text {
        predicate: String,
    },
}

/// A table row, converted to a context.
#[derive(Clone, Debug)]
pub struct TableRow {
    /// The cell in the id column, or else the row's offset from the header.
    pub id: String,
    pub line: usize,
    /// Facts, each followed by a space.
    pub context: String,
    /// Empty if the row is unlabeled.
    pub(crate) class: String,
}

/// The cells of one column of the schema.
pub(crate) enum ColumnData {
    /// The index of the column in the table.
    Text(usize),
    Numbers(Vec<Option<Number>>),
    /// Text cells are normalized to the matching values of the task.
    Categories(Vec<String>),
    Absent,
}

impl Schema {
    pub(crate) fn new(columns: Vec<Column>) -> Schema {
        Schema { columns, categories: FxHashMap::default() }
    }

    /// Parses the schema from the comments of an imported task, which may have been split into
    /// several files.
    pub fn from_comments<'a>(
        texts: impl IntoIterator<Item = &'a str>,
    ) -> Result<Option<Schema>, TableError> {
        let lines = texts.into_iter().flat_map(|text| las_syntax::split_lines(text).zip(1..));
        let columns = lines.filter(|(line, _)| line.starts_with(COLUMN_COMMENT_PREFIX)).map(
            |(line, line_number)| {
                serde_json::from_str(&line[COLUMN_COMMENT_PREFIX.len() - 1..]).map_err(|error| {
                    TableError::at_line(
                        line_number,
                        format!("the task's `% column` comment is damaged: {error}"),
                    )
                })
            },
        );
        let schema = Schema::new(columns.try_collect()?);
        Ok(schema.find_target().is_some().then_some(schema))
    }

    /// Indexes the text values of `task`, so that variants of them in a table are normalized.
    pub fn with_categories(mut self, task: &Task) -> Schema {
        let predicates = self.columns.iter().filter_map(|column| match &column.role {
            ColumnRole::Text { predicate } => Some(predicate.as_str()),
            _ => None,
        });
        self.categories = collect_categories(task, predicates);
        self
    }

    /// The name of the target column, its predicate and its classes.
    pub fn find_target(&self) -> Option<(&str, &str, &[String])> {
        self.columns.iter().find_map(|column| match &column.role {
            ColumnRole::Target { predicate, classes } => {
                Some((&*column.name, &**predicate, &classes[..]))
            }
            _ => None,
        })
    }

    /// Returns the cell text of the class that a task represents as the term `value`.
    pub fn find_class(&self, value: &str) -> Option<&str> {
        let (.., classes) = self.find_target()?;
        classes.iter().find(|class| to_term(class).to_string() == value).map(String::as_str)
    }

    /// Converts the rows of `source`, which must have every feature column, in any order, and may
    /// have other columns.
    pub fn rows(&self, source: &TableSource) -> Result<Vec<TableRow>, TableError> {
        self.read_rows(source, None)
    }

    /// The target column is read only if its `classes` are given.
    fn read_rows(
        &self,
        source: &TableSource,
        classes: Option<&Categories>,
    ) -> Result<Vec<TableRow>, TableError> {
        let names = self.columns.iter().filter(|it| it.is_feature()).map(|it| &*it.name);
        let table = Table::new(&source.text, &names.collect_vec())?;
        let mut repeats: FxHashMap<&str, usize> = FxHashMap::default();
        let (mut cells, mut numeric) = (Vec::new(), Vec::new());
        for column in &self.columns {
            let repeat = repeats.entry(&column.name).and_modify(|it| *it += 1).or_default();
            cells.push(match (table.find_columns(&column.name).get(*repeat), &column.role) {
                (None, _) if column.is_feature() => {
                    return Err(table.make_missing_column_error(&column.name));
                }
                (None, _) => ColumnData::Absent,
                (Some(&position), ColumnRole::Number { .. }) => {
                    numeric.push((position, ColumnProfile::new(&table, position)));
                    ColumnData::Numbers(Vec::new())
                }
                (Some(&position), _) => ColumnData::Text(position),
            });
        }
        table.check_widths()?;
        for (column, cells) in self.columns.iter().zip(&mut cells) {
            let categories = match &column.role {
                ColumnRole::Text { predicate } => self.categories.get(predicate),
                ColumnRole::Target { .. } => classes,
                _ => None,
            };
            if let (Some(categories), ColumnData::Text(index)) = (categories, &*cells) {
                *cells = ColumnData::Categories(categories.read_column(&table, *index, source)?);
            }
        }
        let slots = cells.iter_mut().filter(|it| matches!(it, ColumnData::Numbers(_)));
        for (slot, values) in
            slots.zip(parse_numeric_columns(&table, &numeric, source.decimal_mark)?)
        {
            *slot = ColumnData::Numbers(values);
        }
        Ok(self.convert_rows(&table, &cells))
    }

    /// Converts the rows of `source` to examples, each on the same line number as its row.
    pub fn format_examples(&self, source: &TableSource) -> Result<String, TableError> {
        let (mut text, mut line, mut writer) = (String::new(), 1, ExampleWriter::new(self));
        let classes = Categories::new(self.find_target().unwrap_or_default().2.iter().cloned());
        for row in self.read_rows(source, Some(&classes))? {
            if row.class.is_empty() {
                let name = self.find_target().unwrap_or_default().0;
                return Err(TableError::at_line(
                    row.line,
                    format!("a test row needs a value for `{name}`"),
                ));
            }
            text.extend(std::iter::repeat_n('\n', row.line - line));
            writer.write_example(&mut text, &row, 1);
            line = row.line + 1;
        }
        Ok(text)
    }

    /// `cells` has an entry for each column.
    pub(crate) fn convert_rows(&self, table: &Table, cells: &[ColumnData]) -> Vec<TableRow> {
        let convert_row = |index: usize| {
            let (id, line) = (table.get_row_number(index).to_string(), table.get_line(index));
            let mut row = TableRow { id, line, context: String::new(), class: String::new() };
            for (column, cells) in self.columns.iter().zip(cells) {
                let text = match cells {
                    ColumnData::Text(column) => table.get_cell(index, *column),
                    ColumnData::Categories(values) => &values[index],
                    _ => "",
                };
                match (&column.role, cells) {
                    (ColumnRole::Number { predicate, decimals }, ColumnData::Numbers(numbers)) => {
                        if let Some(number) = numbers[index] {
                            let _ = write!(
                                row.context,
                                "{predicate}({}). ",
                                number.to_scaled(*decimals)
                            );
                        }
                    }
                    _ if text.is_empty() => {}
                    (ColumnRole::Id, _) => row.id = text.into(),
                    (ColumnRole::Target { .. }, _) => row.class = text.into(),
                    (ColumnRole::Text { predicate } | ColumnRole::Number { predicate, .. }, _) => {
                        let _ = write!(row.context, "{predicate}({}). ", to_term(text));
                    }
                }
            }
            row
        };
        (0..table.len()).into_par_iter().map(convert_row).collect()
    }
}

impl Column {
    pub fn is_feature(&self) -> bool {
        matches!(self.role, ColumnRole::Number { .. } | ColumnRole::Text { .. })
    }

    pub(crate) fn to_comment(&self) -> String {
        format!("% column {}", serde_json::to_string(self).expect("a column is plain data"))
    }
}

/// Writes rows as examples with distinct ids.
pub(crate) struct ExampleWriter<'a> {
    predicate: &'a str,
    classes: &'a [String],
    ids: NameAllocator,
    /// Caches the formatted inclusions and exclusions of each class.
    set_cache: FxHashMap<String, String>,
}

impl<'a> ExampleWriter<'a> {
    pub fn new(schema: &'a Schema) -> Self {
        let (_, predicate, classes) = schema.find_target().unwrap_or_default();
        ExampleWriter {
            predicate,
            classes,
            ids: NameAllocator::new(),
            set_cache: FxHashMap::default(),
        }
    }

    pub fn write_example(&mut self, text: &mut String, row: &TableRow, penalty: u32) {
        let id = if is_constant(&row.id) { row.id.clone() } else { to_identifier(&row.id, "row") };
        let id = self.ids.allocate_name(id);
        let to_atom = |class: &String| Term::function(self.predicate, [to_term(class)]);
        let sets = self.set_cache.entry(row.class.clone()).or_insert_with(|| {
            let others = self.classes.iter().filter(|class| **class != row.class);
            format!("{{{}}}, {{{}}}", to_atom(&row.class), others.map(to_atom).join(", "))
        });
        let space = if row.context.is_empty() { "" } else { " " };
        let _ = writeln!(text, "#pos({id}@{penalty}, {sets}, {{{space}{}}}).", row.context);
    }
}
