//! The exclusions of an example that match an atom which must hold.

use las_syntax::{Term, TermKind, UnaryOperator};
use rustc_hash::FxHashSet;

/// Returns the pairs `(atom, exclusion)` in which the exclusion matches the atom, at most one per
/// exclusion. Both may contain intervals, pools and arithmetic, and the exclusion also `_`.
pub fn find_overlaps<'a>(
    atoms: impl IntoIterator<Item = &'a Term>,
    exclusions: &'a [Term],
) -> Vec<(&'a Term, &'a Term)> {
    if exclusions.is_empty() {
        return Vec::new();
    }
    let (values, computed): (Vec<&Term>, Vec<&Term>) =
        atoms.into_iter().partition(|it| is_value(it));
    let value_set: FxHashSet<&Term> = values.iter().copied().collect();
    let find_atom = |exclusion: &'a Term| {
        let is_match = |atom: &&&Term| matches_term(exclusion, atom);
        let value = match is_value(exclusion) {
            true => value_set.get(exclusion),
            false => values.iter().find(is_match),
        };
        Some((*value.or_else(|| computed.iter().find(is_match))?, exclusion))
    };
    exclusions.iter().filter_map(find_atom).collect()
}

/// Whether `term` needs no evaluation, so that equality of such terms is syntactic.
fn is_value(term: &Term) -> bool {
    use TermKind::*;
    !term.has_subterm(&mut |term| !matches!(term.kind, Integer(_) | String(_) | Function(..)))
}

/// Whether some instance of `pattern` is one of the terms that `term` expands to.
fn matches_term(pattern: &Term, term: &Term) -> bool {
    use TermKind::*;
    use UnaryOperator::Minus;
    match (&pattern.kind, &term.kind) {
        (Pool(patterns), _) => patterns.iter().any(|pattern| matches_term(pattern, term)),
        (_, Pool(terms)) => terms.iter().any(|term| matches_term(pattern, term)),
        (Anonymous, Interval(..) | Binary(..)) => evaluate_bounds(term).is_some(),
        (Anonymous, _) => true,
        (Function(name, patterns), Function(other_name, terms)) => {
            name == other_name
                && patterns.len() == terms.len()
                && patterns.iter().zip(terms).all(|(pattern, term)| matches_term(pattern, term))
        }
        (Unary(Minus, pattern), Unary(Minus, term)) => matches_term(pattern, term),
        (Unary(Minus, pattern), _) if pattern.kind == Anonymous => {
            matches!(term.kind, Function(..)) || evaluate_bounds(term).is_some()
        }
        (String(left) | Decimal(left), String(right) | Decimal(right)) => left == right,
        (Infimum, Infimum) | (Supremum, Supremum) => true,
        _ => (evaluate_bounds(pattern).zip(evaluate_bounds(term)))
            .is_some_and(|(left, right)| left.0 <= right.1 && right.0 <= left.1),
    }
}

/// Returns the minimum and maximum value of integer arithmetic or of a nonempty interval.
fn evaluate_bounds(term: &Term) -> Option<(i32, i32)> {
    let (low, high) = match &term.kind {
        TermKind::Interval(low, high) => (&**low, &**high),
        _ => (term, term),
    };
    low.evaluate_checked().zip(high.evaluate_checked()).filter(|(low, high)| low <= high)
}
