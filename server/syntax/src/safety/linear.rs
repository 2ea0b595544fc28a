//! Linear arithmetic, which clingo can solve for a variable or turn into a range of integers.

use super::*;

/// A name or a pool counts as some nonzero number, as a `#const` is not known here.
pub(super) fn linearize(term: &Term) -> Option<LinearTerm<'_>> {
    LinearTerm::new(term, &|term| match term.kind {
        TermKind::Binary(..) | TermKind::Unary(..) | TermKind::Pool(_) if term.is_ground() => {
            let is_interval = &mut |it: &Term| matches!(it.kind, TermKind::Interval(..));
            term.evaluate_wrapping().or_else(|| (!term.has_subterm(is_interval)).then_some(1))
        }
        _ => term.as_integer().or(term.as_constant().map(|_| 1)),
    })
}

/// Tracks which variables have integer bounds. A variable with both bounds, as in `0 < X < 5`, is
/// safe.
#[derive(Clone, Default)]
pub(super) struct VariableBounds<'a> {
    /// The left sides of inequalities of the form `sum >= constant`.
    sums: Vec<Vec<(Variable<'a>, i64)>>,
    /// The derived bounds, as `(variable, is_upper)`.
    derived: FxHashSet<(Variable<'a>, bool)>,
}

impl<'a> VariableBounds<'a> {
    pub(super) fn add_comparison(&mut self, left: &'a Term, relation: Relation, right: &'a Term) {
        if relation.is_satisfied_by(std::cmp::Ordering::Less) && relation != Relation::NotEqual {
            self.add_at_most(left, right);
        } else if relation.is_satisfied_by(std::cmp::Ordering::Greater)
            && relation != Relation::NotEqual
        {
            self.add_at_most(right, left);
        } else if relation == Relation::Equal {
            self.add_at_most(left, right);
            self.add_at_most(right, left);
        }
    }

    fn add_at_most(&mut self, low: &'a Term, high: &'a Term) {
        let low = if let TermKind::Interval(start, _) = &low.kind { start } else { low };
        let high = if let TermKind::Interval(_, end) = &high.kind { end } else { high };
        let (Some(low), Some(high)) = (linearize(low), linearize(high)) else { return };
        self.sums.extend(high.subtract_term(low).merge_summands(as_variable));
    }

    /// Propagates bounds to a fixpoint, and returns the variables that have both a lower and an
    /// upper bound.
    pub(super) fn find_bounded_variables(&mut self) -> impl Iterator<Item = Variable<'a>> {
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            self.sums.reverse();
            for sum in &self.sums {
                for (variable, coefficient) in sum {
                    let mut others = sum.iter().filter(|(other, _)| other != variable);
                    if others.all(|(other, factor)| self.derived.contains(&(*other, *factor > 0))) {
                        has_changed |= self.derived.insert((*variable, *coefficient < 0));
                    }
                }
            }
        }
        let has_both_bounds = |(variable, is_upper): &&(Variable<'a>, bool)| {
            *is_upper && self.derived.contains(&(*variable, false))
        };
        self.derived.iter().filter(has_both_bounds).map(|(variable, _)| *variable)
    }
}
