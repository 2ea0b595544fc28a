//! Formats rules as ILASP 4 does.

use las_syntax::{
    Aggregate, AggregateElement, BodyElement, Conditional, Guard, Head, Joined, Relation, Rule,
};

use super::*;

pub(super) struct IlaspFormatter {
    /// Whether to print the last tuple term of a generated weak constraint. ILASP omits it, but it
    /// is needed to keep the tuples of different weak constraints distinct.
    keeps_tags: bool,
}

impl IlaspFormatter {
    pub(super) fn new(task: &Task) -> IlaspFormatter {
        let background = task.background.iter().map(|rule| &rule.value);
        let contexts = task.examples.iter().flat_map(|example| &*example.context);
        let listed = task.bias.listed.iter().map(|listed| &*listed.rule);
        let is_weak = |rule: &Rule| matches!(rule.head, Head::Weak(_));
        let has_weak = background.chain(contexts).chain(listed).any(is_weak);
        IlaspFormatter { keeps_tags: has_weak || task.options.many_weak_per_level }
    }

    pub(super) fn format_rule(&self, candidate: &Candidate) -> String {
        let Rule { head, body } = &*candidate.rule;
        let head = match head {
            Head::Weak(tuple) => {
                let mut tuple = tuple.clone();
                tuple.terms.pop_if(|last| !self.keeps_tags && last.as_constant().is_some());
                let has_conditions =
                    body.iter().any(|it| matches!(it, BodyElement::Conditional(_)));
                return format!(
                    ":~ {}.[{tuple}]",
                    Joined(body, if has_conditions { "; " } else { ", " })
                );
            }
            Head::Aggregate(choice) => format_choice(choice).unwrap_or_else(|| head.to_string()),
            _ => head.to_string(),
        };
        match body.is_empty() && !head.is_empty() {
            true => format!("{head}."),
            false => format!("{head} :- {}.", Joined(body, "; ")),
        }
    }
}

/// Formats `choice` as `1 {a;b } 1`, the only form of choice that ILASP supports.
fn format_choice(choice: &Aggregate) -> Option<String> {
    let format_bound = |guard: &Option<Guard>| {
        let guard = guard.as_ref().filter(|guard| guard.relation == Relation::LessOrEqual);
        guard.map(|guard| guard.term.to_string())
    };
    let to_conditional = |element: &AggregateElement| {
        let literal = element.literal.clone().filter(|_| choice.function.is_none())?;
        Some(Conditional { literal, conditions: element.conditions.clone() })
    };
    let elements = choice.elements.iter().map(to_conditional).collect::<Option<Vec<_>>>()?;
    Some(format!(
        "{} {{{} }} {}",
        format_bound(&choice.left)?,
        Joined(&elements, ";"),
        format_bound(&choice.right)?
    ))
}
