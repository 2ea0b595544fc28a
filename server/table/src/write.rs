//! Generates the text of an imported task.
//!
//! The rules form a decision list: a learned rule derives `predict(class)`, and the background
//! selects the first predicted class, or else the default. No learned predicate occurs in a learned
//! body, so learning is a covering problem, and every row has exactly one class.

use std::fmt::{Display, Write};

use itertools::Itertools;
use las_task::Dialect;

use crate::ImportOptions;
use crate::names::{NameAllocator, to_term};
use crate::schema::{Column, ColumnRole, ExampleWriter, Schema, TableRow};

/// Pairs of a body length and the maximum number of rules that it may generate. One-literal bodies
/// are too inexpressive, so the limit for length 2 is much higher.
const MAX_RULES: [(u32, f64); 2] = [(3, 1e5), (2, 5e7)];
const MIN_TIMEOUT_SECONDS: usize = 8;
const ROWS_PER_SECOND: usize = 200;
const LINE_WIDTH: usize = 120;

pub struct TaskTemplate {
    pub columns: Vec<(Column, ColumnTests)>,
    pub names: NameAllocator,
}

/// The tests that a rule may apply to a column.
pub enum ColumnTests {
    None,
    Thresholds(Vec<i32>),
    Values { values: Vec<String>, can_negate: bool },
}

impl Default for TaskTemplate {
    fn default() -> TaskTemplate {
        TaskTemplate { columns: Vec::new(), names: NameAllocator::new() }
    }
}

impl ColumnTests {
    /// Returns the number of body literals that the tests generate.
    pub fn count_literals(&self) -> usize {
        match self {
            ColumnTests::None => 0,
            ColumnTests::Thresholds(thresholds) => 2 * thresholds.len(),
            ColumnTests::Values { values, can_negate } => {
                values.len() * (1 + usize::from(*can_negate))
            }
        }
    }
}

impl TaskTemplate {
    pub fn format_task(
        self,
        schema: &Schema,
        rows: &[TableRow],
        penalties: &[u32],
        options: &ImportOptions,
    ) -> String {
        let (.., classes) = schema.find_target().unwrap_or_default();
        let literal_count = self.columns.iter().map(|(_, tests)| tests.count_literals()).sum();
        let body_length = options
            .max_body_literals
            .unwrap_or(choose_body_length(literal_count, classes.len() - 1));
        let default_timeout = MIN_TIMEOUT_SECONDS.max(rows.len() / ROWS_PER_SECOND) as f64;
        let mut writer =
            TaskWriter { text: String::new(), dialect: options.dialect, names: self.names };
        writer.write_options(
            body_length,
            options.timeout.map_or(default_timeout, |it| it.as_secs_f64()),
        );
        for (column, tests) in &self.columns {
            writer.write_line(format_args!("\n{}", column.to_comment()));
            match (&column.role, tests) {
                (ColumnRole::Target { predicate, classes }, _) => {
                    writer.write_target(predicate, classes)
                }
                (
                    ColumnRole::Number { predicate, decimals },
                    ColumnTests::Thresholds(thresholds),
                ) => {
                    writer.write_numeric_column(predicate, *decimals, thresholds);
                }
                (ColumnRole::Text { predicate }, ColumnTests::Values { values, can_negate }) => {
                    writer.write_categorical_column(predicate, values, *can_negate);
                }
                _ => {}
            }
        }
        writer.write_line("\n% One example for each row: its id and penalty, its class, the other classes, and its cells.");
        let mut examples = ExampleWriter::new(schema);
        for (row, penalty) in rows.iter().zip(penalties) {
            examples.write_example(&mut writer.text, row, *penalty);
        }
        writer.write_line(las_task::IMPORT_END_MARKER);
        writer.text
    }
}

fn choose_body_length(literal_count: usize, head_count: usize) -> u32 {
    let count_bodies = |length: u32| {
        (0..length)
            .map(|chosen_count| {
                (literal_count as f64 - f64::from(chosen_count)) / f64::from(chosen_count + 1)
            })
            .product::<f64>()
    };
    let is_within_limit =
        |(length, max_rules): &(u32, f64)| count_bodies(*length) * head_count as f64 <= *max_rules;
    MAX_RULES.into_iter().find(is_within_limit).map_or(1, |(length, _)| length)
}

struct TaskWriter {
    text: String,
    dialect: Dialect,
    names: NameAllocator,
}

impl TaskWriter {
    fn write_options(&mut self, body_length: u32, timeout_seconds: f64) {
        self.write_line(las_task::IMPORT_HEADER);
        match self.dialect {
            Dialect::Ilasp => self.write_line(format_args!(
                "%! options: -ml={body_length} --max-rule-length={} -nc --timeout={timeout_seconds}",
                body_length.saturating_add(1)
            )),
            Dialect::FastLas => {
                self.write_line(format_args!("%! options: --nopl --timeout={timeout_seconds}"));
                self.write_line(r#"#bias("penalty(1, head). penalty(1, body(L)) :- in_body(L).")."#);
                self.write_line(format_args!(r#"#bias(":- #count {{ L : in_body(L) }} > {body_length}.")."#));
            }
        }
    }

    fn write_target(&mut self, predicate: &str, classes: &[String]) {
        let classes = classes.iter().map(|class| to_term(class)).collect_vec();
        let learned = &classes[..classes.len() - 1];
        self.write_line("% A row has the first class that a rule predicts, and the last class if no rule fires.");
        for (index, class) in classes.iter().enumerate() {
            let positive = learned.get(index).map(|class| format!("predict({class})"));
            let negations = learned[..index].iter().map(|class| format!("not predict({class})"));
            let body = positive.into_iter().chain(negations).join(", ");
            self.write_line(format_args!("{predicate}({class}) :- {body}."));
        }
        let type_name = self.names.allocate_name(format!("{predicate}_class"));
        self.write_line(format_args!("#modeh(predict(const({type_name})))."));
        self.write_constants(&type_name, learned);
    }

    fn write_numeric_column(&mut self, predicate: &str, decimals: i32, thresholds: &[i32]) {
        if decimals != 0 {
            let operation = if decimals > 0 { "multiplied" } else { "divided" };
            let zeros = "0".repeat(decimals.unsigned_abs() as usize);
            self.write_line(format_args!(
                "% Scale: values and thresholds are {operation} by 1{zeros}."
            ));
        }
        if thresholds.is_empty() {
            return;
        }
        let type_name = self.names.allocate_name(format!("{predicate}_threshold"));
        for (suffix, relation) in [("below", "<"), ("at_least", ">=")] {
            let test = self.names.allocate_name(format!("{predicate}_{suffix}"));
            self.write_line(format_args!(
                "{test}(T) :- {predicate}(V), {type_name}(T), V {relation} T."
            ));
            self.write_body_mode(&test, &type_name, false);
        }
        self.write_constants(&type_name, thresholds);
        if self.dialect == Dialect::Ilasp {
            self.write_facts(&type_name, thresholds);
        }
    }

    fn write_categorical_column(&mut self, predicate: &str, values: &[String], can_negate: bool) {
        let type_name = self.names.allocate_name(format!("{predicate}_value"));
        self.write_body_mode(predicate, &type_name, can_negate);
        self.write_constants(&type_name, &values.iter().map(|value| to_term(value)).collect_vec());
    }

    fn write_body_mode(&mut self, predicate: &str, type_name: &str, can_negate: bool) {
        let atom = format!("{predicate}(const({type_name}))");
        self.write_line(match (self.dialect, can_negate) {
            (Dialect::Ilasp, false) => format!("#modeb(1, {atom}, (positive))."),
            (Dialect::Ilasp, true) | (Dialect::FastLas, false) => format!("#modeb({atom})."),
            (Dialect::FastLas, true) => format!("#modeb({atom}). #modeb(not {atom})."),
        });
    }

    fn write_constants(&mut self, type_name: &str, values: &[impl Display]) {
        match self.dialect {
            Dialect::Ilasp => self.write_wrapped_statements(
                values.iter().map(|it| format!("#constant({type_name}, {it}).")),
            ),
            Dialect::FastLas => self.write_facts(type_name, values),
        }
    }

    fn write_facts(&mut self, predicate: &str, values: &[impl Display]) {
        self.write_wrapped_statements(values.iter().map(|value| format!("{predicate}({value}).")));
    }

    /// Writes `statements`, wrapping lines at `LINE_WIDTH`.
    fn write_wrapped_statements(&mut self, statements: impl Iterator<Item = String>) {
        let lines = statements.coalesce(|line, next| match line.len() + next.len() < LINE_WIDTH {
            true => Ok(format!("{line} {next}")),
            false => Err((line, next)),
        });
        lines.for_each(|line| self.write_line(line));
    }

    fn write_line(&mut self, line: impl Display) {
        let _ = writeln!(self.text, "{line}");
    }
}
