//! Converts headers and cells to identifiers and terms.

use itertools::Itertools;
use las_syntax::{Term, TermKind};
use rustc_hash::FxHashMap;

/// Names with a special meaning in a mode, a rule or an example.
const RESERVED: [&str; 10] =
    ["not", "var", "const", "num_var", "any", "inclusion", "exclusion", "neg", "naf", "predict"];

/// Allocates unique names.
pub struct NameAllocator {
    /// Maps each allocated name to the last numeric suffix tried for it.
    allocated: FxHashMap<String, usize>,
}

impl NameAllocator {
    pub fn new() -> NameAllocator {
        NameAllocator { allocated: RESERVED.into_iter().map(|name| (name.into(), 1)).collect() }
    }

    /// Returns the first unused name among `name`, `name_2`, `name_3` and so on.
    pub fn allocate_name(&mut self, name: String) -> String {
        let mut candidate = name.clone();
        while self.allocated.contains_key(&candidate) {
            let suffix =
                self.allocated.entry(name.clone()).and_modify(|last| *last += 1).or_default();
            candidate = format!("{name}_{suffix}");
        }
        self.allocated.insert(candidate.clone(), 1);
        candidate
    }
}

/// Converts `Petal length (cm)` to `petal_length_cm`. Prepends `prefix` if the result does not
/// start with a letter.
pub fn to_identifier(text: &str, prefix: &str) -> String {
    let normalized = normalize_text(text);
    let mut words: Vec<&str> = normalized
        .split(|it: char| !it.is_ascii_alphanumeric())
        .filter(|it| !it.is_empty())
        .collect();
    if !words.first().is_some_and(|word| word.starts_with(|it: char| it.is_ascii_lowercase())) {
        words.insert(0, prefix);
    }
    words.join("_")
}

/// Converts `text` to lower-case ASCII, with single spaces and no trailing period.
pub fn normalize_text(text: &str) -> String {
    let ascii = deunicode::deunicode(text).to_ascii_lowercase();
    ascii.trim_end_matches('.').split_whitespace().join(" ")
}

/// Whether two names differ at most in case and punctuation.
pub fn is_same_name(first: &str, second: &str) -> bool {
    fn iter_alphanumerics(text: &str) -> impl Iterator<Item = char> {
        text.chars().filter(|it| it.is_alphanumeric()).flat_map(char::to_lowercase)
    }
    first.trim() == second
        || (iter_alphanumerics(first).next().is_some()
            && iter_alphanumerics(first).eq(iter_alphanumerics(second)))
}

pub fn is_constant(text: &str) -> bool {
    text.starts_with(|it: char| it.is_ascii_lowercase())
        && text.bytes().all(|it| it.is_ascii_alphanumeric() || it == b'_')
        && text != "not"
}

/// Converts `text` to a constant or an integer if it is one, and otherwise to a string, so that
/// distinct texts yield distinct terms.
pub fn to_term(text: &str) -> Term {
    match text.parse::<i32>() {
        Ok(number) if number != i32::MIN && number.to_string() == text => Term::integer(number),
        _ if is_constant(text) => Term::constant(text),
        _ => TermKind::String(text.chars().map(to_printable).collect()).into(),
    }
}

/// Maps a control character to its Unicode control picture, such as `␛`. Only a newline has an
/// escape in clingo.
fn to_printable(character: char) -> char {
    const CONTROL_PICTURES_START: u32 = 0x2400;
    match character {
        '\n' | ' '.. => character,
        _ => char::from_u32(CONTROL_PICTURES_START + u32::from(character)).unwrap_or(character),
    }
}
