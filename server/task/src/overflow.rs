//! Simulates clingo 5.6's 32-bit variable bound inference in 64 bits, for ranges and for the
//! comparisons that cannot be hidden from it. An overflow in clingo loses answer sets or crashes.

use las_syntax::{Atom, BodyElement, Head, LinearTerm, Literal, Name, Rule, Sign};
use las_syntax::{Span, Term, TermKind, expand_pools, with_hidden_bounds};
use rustc_hash::FxHashMap;

pub(crate) const OVERFLOW_MESSAGE: &str = "the bounds that clingo infers from this overflow 32 bits; use \
                                  smaller numbers, or give each variable its values by an atom";

/// Bounds that still change after this many iterations are converging slowly and do not grow in
/// magnitude.
const MAX_ITERATIONS: usize = 100;

/// Returns the span of the range or comparison at which clingo's bound inference overflows.
pub(crate) fn find_bound_overflow(rule: &Rule) -> Option<Span> {
    let rewritten = with_hidden_bounds(rule);
    let rule = rewritten.as_ref().unwrap_or(rule);
    let mut pools = Vec::new();
    for term in collect_bounding_terms(rule) {
        term.for_each_term(&mut |it| pools.extend(is_pool(it).then_some(it.span)));
    }
    if pools.is_empty() {
        return find_overflow_in_unpooled(rule);
    }
    expand_pools(rule, |term| is_pool(term) && pools.contains(&term.span))
        .find_map(|expansion| find_overflow_in_unpooled(&expansion))
}

fn is_pool(term: &Term) -> bool {
    matches!(term.kind, TermKind::Pool(_))
}

fn find_overflow_in_unpooled(rule: &Rule) -> Option<Span> {
    let mut ranges = Vec::new();
    rule.for_each_term(&mut |term| {
        if let TermKind::Interval(start, end) = &term.kind {
            ranges.extend(Inequality::from_at_most(start, term, 0, term.span));
            ranges.extend(Inequality::from_at_most(term, end, 0, term.span));
        }
    });
    let mut global = VariableBounds::default();
    global.tighten_to_fixpoint(iter_body_literals(rule), &ranges).err().or_else(|| {
        collect_conditions(rule)
            .into_iter()
            .find_map(|it| global.clone().tighten_to_fixpoint(it, &ranges).err())
    })
}

/// Returns the terms that [`find_bound_overflow`] inspects.
pub(crate) fn collect_bounding_terms(rule: &Rule) -> Vec<&Term> {
    let mut terms = Vec::new();
    rule.for_each_term(&mut |term| {
        terms.extend(matches!(term.kind, TermKind::Interval(..)).then_some(term));
    });
    for literal in iter_body_literals(rule).chain(collect_conditions(rule).into_iter().flatten()) {
        if matches!(literal.atom, Atom::Comparison(..)) {
            literal.for_each_root(&mut |root, _| terms.push(root));
        }
    }
    terms
}

fn iter_body_literals(rule: &Rule) -> impl Iterator<Item = &Literal> {
    rule.body.iter().filter_map(|element| match element {
        BodyElement::Literal(literal) => Some(literal),
        _ => None,
    })
}

fn collect_conditions(rule: &Rule) -> Vec<&[Literal]> {
    let mut condition_lists: Vec<&[Literal]> = match &rule.head {
        Head::Disjunction(elements) => elements.iter().map(|it| &*it.conditions).collect(),
        Head::Aggregate(it) => it.elements.iter().map(|it| &*it.conditions).collect(),
        _ => Vec::new(),
    };
    for element in &rule.body {
        match element {
            BodyElement::Literal(_) => {}
            BodyElement::Conditional(it) => condition_lists.push(&it.conditions),
            BodyElement::Aggregate(_, it) => {
                condition_lists.extend(it.elements.iter().map(|it| &*it.conditions))
            }
        }
    }
    condition_lists.retain(|conditions| !conditions.is_empty());
    condition_lists
}

/// A named variable, or the auxiliary variable of a range.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Variable<'a> {
    Named(&'a Name),
    Range(*const Term),
}

/// The constraint `sum(coefficient * variable) >= min_sum`.
struct Inequality<'a> {
    summands: Vec<(Variable<'a>, i64)>,
    min_sum: i64,
    span: Span,
}

impl<'a> Inequality<'a> {
    fn from_literal(literal: &'a Literal) -> Vec<Self> {
        let (Atom::Comparison(first, guards), Some(span)) = (&literal.atom, literal.get_span())
        else {
            return Vec::new();
        };
        let (mut left, mut found) = (&**first, Vec::new());
        for guard in guards {
            let (relation, right) = (guard.relation, &guard.term);
            let relation = if literal.sign == Sign::Not { relation.to_negated() } else { relation };
            let gap = i64::from(!relation.is_satisfied_by(std::cmp::Ordering::Equal));
            if !relation.is_satisfied_by(std::cmp::Ordering::Greater) {
                found.extend(Self::from_at_most(left, right, gap, span));
            }
            if !relation.is_satisfied_by(std::cmp::Ordering::Less) {
                found.extend(Self::from_at_most(right, left, gap, span));
            }
            left = right;
        }
        found
    }

    /// `low + gap <= high`, if that is linear and has a variable.
    fn from_at_most(low: &'a Term, high: &'a Term, gap: i64, span: Span) -> Option<Self> {
        let linearize = |term| LinearTerm::new(term, &Term::evaluate_wrapping);
        let difference = linearize(high)?.subtract_term(linearize(low)?);
        let summands = difference.merge_summands(|unknown| match &unknown.kind {
            TermKind::Variable(name) => Some(Variable::Named(name)),
            TermKind::Interval(..) => Some(Variable::Range(unknown)),
            _ => None,
        })?;
        let min_sum = gap.saturating_sub(difference.constant);
        (!summands.is_empty()).then_some(Inequality { summands, min_sum, span })
    }
}

/// Maps `(variable, is_upper)` to the variable's upper or lower bound.
#[derive(Clone, Default)]
struct VariableBounds<'a>(FxHashMap<(Variable<'a>, bool), i64>);

impl<'a> VariableBounds<'a> {
    fn tighten_to_fixpoint(
        &mut self,
        literals: impl IntoIterator<Item = &'a Literal>,
        ranges: &[Inequality<'a>],
    ) -> Result<(), Span> {
        let comparisons: Vec<_> = literals.into_iter().flat_map(Inequality::from_literal).collect();
        for _ in 0..MAX_ITERATIONS {
            let mut has_changed = false;
            for inequality in comparisons.iter().chain(ranges) {
                match self.apply_inequality(inequality).ok_or(inequality.span)? {
                    PropagationResult::Contradiction => return Ok(()),
                    PropagationResult::Tightened => has_changed = true,
                    PropagationResult::Unchanged => {}
                }
            }
            if !has_changed {
                break;
            }
        }
        Ok(())
    }

    /// Returns `None` on overflow.
    fn apply_inequality(&mut self, inequality: &Inequality<'a>) -> Option<PropagationResult> {
        let check_i32_range = |value: i64| i32::try_from(value).ok().map(i64::from);
        let get_max_product = |(variable, coefficient): &(Variable<'a>, i64)| {
            Some(coefficient.saturating_mul(*self.0.get(&(*variable, *coefficient > 0))?))
        };
        let max_products: Vec<Option<i64>> =
            inequality.summands.iter().map(get_max_product).collect();
        let unbounded_count =
            max_products.iter().filter(|max_product| max_product.is_none()).count();
        if unbounded_count > 1 {
            return Some(PropagationResult::Unchanged);
        }
        let slack = max_products
            .iter()
            .flatten()
            .fold(inequality.min_sum, |sum, it| sum.saturating_sub(*it));
        let slack = check_i32_range(slack)?;
        if unbounded_count == 0 && slack > 0 {
            return Some(PropagationResult::Contradiction);
        }
        let mut effect = PropagationResult::Unchanged;
        for (&(variable, coefficient), max_product) in inequality.summands.iter().zip(max_products)
        {
            if unbounded_count == 1 && max_product.is_some() {
                continue;
            }
            let required = check_i32_range(slack.saturating_add(max_product.unwrap_or(0)))?;
            let (bound, is_upper) = (
                check_i32_range(required.div_euclid(check_i32_range(coefficient)?))?,
                coefficient < 0,
            );
            let is_as_tight = |old: &i64| if is_upper { *old <= bound } else { *old >= bound };
            if !self.0.get(&(variable, is_upper)).is_some_and(is_as_tight) {
                self.0.insert((variable, is_upper), bound);
                effect = PropagationResult::Tightened;
            }
            if self.enumerates_to_max_integer(variable) {
                return None;
            }
        }
        Some(effect)
    }

    /// Whether clingo would enumerate a range that ends at `i32::MAX`, which never terminates. A
    /// wide range is only tested for membership, where possible.
    fn enumerates_to_max_integer(&self, variable: Variable<'a>) -> bool {
        let [lower, upper] =
            [false, true].map(|is_upper| self.0.get(&(variable, is_upper)).copied());
        upper == Some(i32::MAX.into()) && lower.is_some_and(|lower| lower > 1 << 30)
    }
}

enum PropagationResult {
    Unchanged,
    Tightened,
    Contradiction,
}
