//! A rule's length as ILASP defines it.

use las_syntax::{Aggregate, BodyElement, Head, Relation, Rule};

use crate::generate::compute_choice_cost;

/// Returns the cost of `rule` from its syntax alone, whether or not a space contains it. A body
/// aggregate counts the literals inside it.
pub fn compute_rule_length(rule: &Rule) -> u32 {
    let head = match &rule.head {
        Head::None | Head::Weak(_) => 0,
        Head::Atom(_) => 1,
        Head::Disjunction(elements) => elements.iter().map(|it| 1 + it.conditions.len()).sum(),
        Head::Aggregate(choice) => {
            let atom_count = choice.elements.len() as u32;
            let (lower, upper) = compute_choice_bounds(choice).unwrap_or_default();
            compute_choice_cost(atom_count, lower, upper.unwrap_or(atom_count)).max(1) as usize
                + count_conditions(choice)
        }
    };
    let body = rule.body.iter().map(|element| match element {
        BodyElement::Literal(_) => 1,
        BodyElement::Conditional(conditional) => 1 + conditional.conditions.len(),
        BodyElement::Aggregate(_, aggregate) => {
            let literals = aggregate.elements.iter().filter(|it| it.literal.is_some()).count();
            (literals + count_conditions(aggregate)).max(1)
        }
    });
    (head + body.sum::<usize>()).try_into().unwrap_or(u32::MAX)
}

fn count_conditions(aggregate: &Aggregate) -> usize {
    aggregate.elements.iter().map(|element| element.conditions.len()).sum()
}

/// Returns the minimum and the optional maximum number of atoms that a choice head allows. Returns
/// `None` if a guard is not such a bound.
pub(crate) fn compute_choice_bounds(choice: &Aggregate) -> Option<(u32, Option<u32>)> {
    let left = choice.left.iter().map(|guard| (guard.relation.to_flipped(), &guard.term));
    let right = choice.right.iter().map(|guard| (guard.relation, &guard.term));
    let (mut lower, mut upper) = (0, None);
    for (relation, term) in left.chain(right) {
        let bound = u32::try_from(term.as_integer()?).ok()?;
        let (guard_min, guard_max) = match relation {
            Relation::Less => (0, Some(bound.checked_sub(1)?)),
            Relation::LessOrEqual => (0, Some(bound)),
            Relation::Equal => (bound, Some(bound)),
            Relation::GreaterOrEqual => (bound, None),
            Relation::Greater => (bound + 1, None),
            Relation::NotEqual => return None,
        };
        lower = lower.max(guard_min);
        upper = upper.into_iter().chain(guard_max).min();
    }
    Some((lower, upper))
}
