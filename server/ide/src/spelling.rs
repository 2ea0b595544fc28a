//! The lexical form of names, and suggestions for misspelled ones.

use itertools::Itertools;
use las_syntax::measure_common_affixes;

/// With more candidates than this, the names are probably generated, and only a single typo counts
/// as a misspelling.
pub(crate) const MAX_COMPARED_NAMES: usize = 100;
/// Longer names are not handwritten, and edit distance is quadratic in the length.
const MAX_COMPARED_LENGTH: usize = 200;

/// Returns the candidate with the least edit distance to `name`, if it is close enough to suggest a
/// misspelling.
pub(crate) fn find_closest<'a>(
    name: &str,
    candidates: impl Iterator<Item = &'a str>,
) -> Option<&'a str> {
    if name.len() > MAX_COMPARED_LENGTH {
        return None;
    }
    let max_distance = (name.len() / 3).min(4);
    let mut candidates =
        candidates.filter(|it| it.len().abs_diff(name.len()) <= max_distance).collect_vec();
    if candidates.len() > MAX_COMPARED_NAMES {
        candidates.retain(|candidate| is_single_typo(name, candidate));
    }
    // Numbered names, such as `cell1` and `cell2`, differ on purpose.
    let strip_digits =
        |text: &'_ str| text.bytes().filter(|byte| !byte.is_ascii_digit()).collect_vec();
    let name_stem = strip_digits(name);
    (candidates.into_iter().filter(|candidate| strip_digits(candidate) != name_stem))
        .map(|candidate| (strsim::osa_distance(name, candidate), candidate))
        .filter(|&(distance, _)| distance <= max_distance)
        .min()
        .map(|(_, candidate)| candidate)
}

/// Whether two names differ by one character or one adjacent transposition. Much cheaper than
/// computing the edit distance.
pub(crate) fn is_single_typo(name: &str, other: &str) -> bool {
    let (prefix, suffix) = measure_common_affixes(name, other);
    match [name, other].map(|text| &text.as_bytes()[prefix..text.len() - suffix]) {
        [[a, b], [c, d]] => (a, b) == (d, c),
        [left, right] => left.len().max(right.len()) == 1,
    }
}

/// Whether a text is a predicate's or a constant's name.
pub(crate) fn is_name(text: &str) -> bool {
    is_word(text, |first| first.is_ascii_lowercase()) && text != "not"
}

pub(crate) fn is_variable(text: &str) -> bool {
    is_word(text, |first| first.is_ascii_uppercase())
}

fn is_word(text: &str, is_first: impl Fn(char) -> bool) -> bool {
    text.trim_start_matches('_').starts_with(is_first) && text.chars().all(is_word_character)
}

pub(crate) fn is_word_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_' || character == '\''
}
