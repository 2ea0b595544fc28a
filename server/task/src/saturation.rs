//! Saturates costs that exceed the searches' 32 bits: see [`crate::Task::saturated`].

use std::sync::Arc;

use las_syntax::{Directive, Head, NestedProgram, StatementKind, Term, TermKind};

use crate::{Dialect, SATURATED_COST};

pub(crate) fn is_large(term: &Term) -> bool {
    matches!(term.kind, TermKind::LargeInteger(_))
}

/// Whether reading this statement saturates one of its numbers.
pub(crate) fn has_saturated_cost(statement: &StatementKind, dialect: Dialect) -> bool {
    match statement {
        StatementKind::Listed(listed) => is_large(&listed.cost),
        StatementKind::Example(example) => example.label.penalty.iter().any(is_large),
        StatementKind::Ordering(ordering) => ordering.label.penalty.iter().any(is_large),
        StatementKind::Setting(setting) => setting.arguments.iter().any(is_large),
        StatementKind::Embedded(embedded) if dialect == Dialect::Ilasp => {
            let mut found = false;
            embedded.program.for_each_root(&mut |root, _| found |= root.has_subterm(&mut is_large));
            found
        }
        _ => false,
    }
}

/// Saturates the cost in each `cost(Cost, Key)` head, and the weight of each weak constraint on
/// level 1, which `#inject` adds to the score.
pub(crate) fn saturate_embedded_costs(program: &mut NestedProgram) {
    let mut costs: Vec<&mut Term> = Vec::new();
    let mut tuples = Vec::new();
    for rule in Arc::make_mut(&mut program.rules) {
        match &mut rule.head {
            Head::Weak(tuple) => tuples.push(&mut **tuple),
            Head::Atom(Term { kind: TermKind::Function(name, arguments), .. })
                if name == "cost" && arguments.len() == 2 =>
            {
                costs.push(&mut arguments[0]);
            }
            _ => {}
        }
    }
    for directive in &mut program.directives {
        if let Directive::Optimize { maximize: false, elements } = &mut directive.kind {
            tuples.extend(elements.iter_mut().map(|(tuple, _)| tuple));
        }
    }
    tuples.retain(|tuple| tuple.level.as_ref().and_then(Term::as_integer) == Some(1));
    costs.extend(tuples.into_iter().map(|tuple| &mut tuple.weight));
    for cost in costs.into_iter().filter(|cost| is_large(cost)) {
        cost.kind = TermKind::Integer(SATURATED_COST);
    }
}
