//! Matches the text cells of new rows with the values that a task was trained on.

use std::collections::BTreeSet;

use itertools::Itertools;
use las_syntax::{Term, TermKind};
use las_task::Task;
use rustc_hash::{FxHashMap, FxHashSet};
use unicode_normalization::UnicodeNormalization;

use crate::TableError;
use crate::names::to_term;
use crate::number::{DecimalMark, Number};
use crate::read::{Table, TableSource};

/// [`Number`] drops further digits, so longer codes that differ could be equal numbers.
const MAX_NUMBER_DIGITS: usize = 17;

/// The values of one column, indexed by [`MatchKey`].
#[derive(Clone, Debug)]
pub(crate) struct Categories(FxHashMap<MatchKey, BTreeSet<String>>);

/// A normal form of a cell, for matching. Variants are in order of decreasing strictness.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum MatchKey {
    Exact(Term),
    /// Unicode NFC, with whitespace collapsed.
    Normalized(String),
    Lowercase(String),
    Number(Number),
    Folded(String),
}

impl Categories {
    pub fn new(values: impl IntoIterator<Item = String>) -> Categories {
        let mut by_key: FxHashMap<MatchKey, BTreeSet<String>> = FxHashMap::default();
        for value in values {
            for key in list_keys(&value, None) {
                by_key.entry(key).or_default().insert(value.clone());
            }
        }
        Categories(by_key)
    }

    /// Returns the cells of `column`, each replaced by its strictest matching value, if any.
    pub fn read_column(
        &self,
        table: &Table,
        column: usize,
        source: &TableSource,
    ) -> Result<Vec<String>, TableError> {
        let mut matches: FxHashMap<&str, Option<&BTreeSet<String>>> = FxHashMap::default();
        matches.insert("", None);
        let read_cell = |(row, cell)| {
            let values = *matches.entry(cell).or_insert_with(|| {
                list_keys(cell, source.decimal_mark).find_map(|key| self.0.get(&key))
            });
            match values.into_iter().flatten().at_most_one() {
                Ok(value) => Ok(value.map_or(cell, String::as_str).to_owned()),
                Err(mut values) => {
                    let (name, values) = (&table.header[column], values.join("` or `"));
                    let message = format!(
                        "`{cell}` in column `{name}` may be `{values}`, which are different \
                         values in the task; spell it as one of them"
                    );
                    Err(TableError::at_line(table.get_line(row), message))
                }
            }
        };
        table.iter_cells(column).enumerate().map(read_cell).collect()
    }
}

/// Maps each of `predicates` to its argument values in the facts of the contexts.
pub(crate) fn collect_categories<'a>(
    task: &Task,
    predicates: impl Iterator<Item = &'a str>,
) -> FxHashMap<String, Categories> {
    let mut values: FxHashMap<&str, FxHashSet<&Term>> =
        predicates.map(|predicate| (predicate, FxHashSet::default())).collect();
    let rules = task.examples.iter().flat_map(|example| example.context.iter());
    for fact in rules.filter_map(|rule| rule.as_fact()) {
        if let TermKind::Function(name, arguments) = &fact.kind
            && let ([value], Some(values)) = (&arguments[..], values.get_mut(name.as_str()))
        {
            values.insert(value);
        }
    }
    let get_text = |value: &Term| match &value.kind {
        TermKind::String(text) => text.to_string(),
        _ => value.to_string(),
    };
    let categories = values.into_iter().map(|(predicate, values)| {
        (predicate.to_owned(), Categories::new(values.into_iter().map(get_text)))
    });
    categories.collect()
}

fn list_keys(text: &str, mark: Option<DecimalMark>) -> impl Iterator<Item = MatchKey> {
    let normalized = text.nfc().collect::<String>().split_whitespace().join(" ");
    let lowercase = normalized.to_lowercase();
    let marks = mark.into_iter().chain([DecimalMark::Point, DecimalMark::Comma]);
    let number = marks.filter_map(|mark| Number::from_text(text, mark)).next();
    let is_exact = text.bytes().filter(u8::is_ascii_digit).count() <= MAX_NUMBER_DIGITS;
    let folded = Some(fold_text(&lowercase)).filter(|folded| !folded.is_empty());
    [
        MatchKey::Exact(to_term(text)),
        MatchKey::Normalized(normalized),
        MatchKey::Lowercase(lowercase),
    ]
    .into_iter()
    .chain(number.filter(|_| is_exact).map(MatchKey::Number))
    .chain(folded.map(MatchKey::Folded))
}

/// Strips accents, word separators and a trailing period. Other punctuation is preserved, as
/// in `A+` and `A-`.
fn fold_text(text: &str) -> String {
    let mut characters = Vec::new();
    for character in text.trim_end_matches('.').nfkd() {
        match character {
            // Combining accents.
            '\u{300}'..='\u{36f}' => {}
            // Latin letters such as `ß`, and typographic punctuation. To transliterate other
            // scripts would merge homophones.
            '\u{c0}'..='\u{24f}' | '\u{2000}'..='\u{206f}' => {
                characters.extend(deunicode::deunicode_char(character).unwrap_or_default().chars());
            }
            _ => characters.push(character),
        }
    }
    let padded = [' '].into_iter().chain(characters).chain([' ']);
    let kept = padded.tuple_windows().filter(|(before, character, after)| match character {
        ' ' => before.is_ascii_digit() && after.is_ascii_digit(),
        '-' | '_' => !(before.is_alphabetic() && after.is_alphabetic()),
        _ => true,
    });
    kept.flat_map(|(_, character, _)| character.to_lowercase()).collect()
}
