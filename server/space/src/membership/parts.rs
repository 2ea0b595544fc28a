//! Decomposes a user-written rule into the elements that modes generate.

use itertools::Itertools;
use las_syntax::{BodyElement, Conditional, Head, Literal, Name, Rule, Sign, Term, TermKind};

use super::{BiasViolation, ViolationKind};
use crate::generate::{RuleForm, RuleKind, SpaceGenerator, compute_choice_cost};
use crate::length::compute_choice_bounds;

pub(super) struct RuleParts {
    pub kind: RuleKind,
    /// The head's atoms, or the weight.
    pub head: Vec<Conditional>,
    pub body: Vec<Conditional>,
    pub variables: Vec<Name>,
}

impl RuleParts {
    pub fn from_rule(rule: &Rule) -> Result<RuleParts, BiasViolation> {
        let (kind, head) = split_head(rule)?;
        let body = rule.body.iter().map(|element| match element {
            BodyElement::Literal(literal) => Ok(wrap_literal(literal.clone())),
            BodyElement::Conditional(_) if matches!(kind, RuleKind::Weak { .. }) => {
                Err(create_form_violation("a condition in a weak constraint"))
            }
            BodyElement::Conditional(conditional) => Ok((**conditional).clone()),
            BodyElement::Aggregate(..) => Err(create_form_violation("an aggregate in a body")),
        });
        Ok(RuleParts { kind, head, body: body.try_collect()?, variables: collect_variables(rule) })
    }

    /// Counts the body's literals and their conditions.
    pub fn count_body_literals(&self) -> usize {
        count_literals(&self.body)
    }

    pub fn count_all_literals(&self) -> usize {
        count_literals(&self.head) + count_literals(&self.body)
    }

    /// Returns the form whose limits equal this rule's sizes.
    pub fn to_form(&self) -> RuleForm {
        let atom_count = self.head.len() as u32;
        let head_cost = match self.kind {
            RuleKind::Choice { lower, upper } => compute_choice_cost(atom_count, lower, upper),
            RuleKind::Weak { .. } => 0,
            _ => atom_count,
        };
        let (head_item_count, max_body_length) = (self.head.len(), self.count_body_literals());
        RuleForm {
            kind: self.kind,
            head_item_count,
            head_cost,
            max_body_length,
            max_tail_length: self.count_all_literals() - head_item_count,
        }
    }
}

fn split_head(rule: &Rule) -> Result<(RuleKind, Vec<Conditional>), BiasViolation> {
    let build_singleton = |term: &Term| vec![wrap_literal(Literal::positive(term.clone()))];
    Ok(match &rule.head {
        Head::None => (RuleKind::Constraint, Vec::new()),
        Head::Atom(atom) => (RuleKind::Normal, build_singleton(atom)),
        Head::Disjunction(elements) => {
            let is_atom =
                |it: &Conditional| it.conditions.is_empty() && it.literal.sign == Sign::Positive;
            if elements.len() < 2 || !elements.iter().all(is_atom) {
                return Err(create_form_violation("such a head"));
            }
            (RuleKind::Disjunctive, elements.clone())
        }
        Head::Aggregate(choice) => {
            let elements = choice.elements.iter().map(|element| {
                let literal = element.literal.clone().filter(|_| choice.function.is_none())?;
                Some(Conditional { literal, conditions: element.conditions.clone() })
            });
            let elements: Vec<_> = elements
                .collect::<Option<_>>()
                .ok_or_else(|| create_form_violation("such a head"))?;
            let (lower, upper) = compute_choice_bounds(choice)
                .ok_or_else(|| create_form_violation("such bounds"))?;
            let implied =
                (count_literals(&elements) == elements.len()).then_some(elements.len() as u32);
            let upper = upper
                .or(implied)
                .ok_or_else(|| create_form_violation("a choice without an upper bound"))?;
            (RuleKind::Choice { lower, upper }, elements)
        }
        Head::Weak(tuple) => {
            let level = tuple.level.as_ref().map_or(Some(0), Term::as_integer);
            let level =
                level.ok_or_else(|| create_form_violation("a level that is not a number"))?;
            let listed =
                tuple.terms.iter().filter(|term| !term.is_ground()).cloned().sorted().dedup();
            let rest = Rule { head: Head::Atom(tuple.weight.clone()), body: rule.body.clone() };
            if !listed.eq(collect_variables(&rest).into_iter().map(Term::variable).sorted()) {
                let message =
                    "a generated weak constraint lists exactly its body's variables in its tuple";
                return Err(ViolationKind::Form.into_violation(message, None));
            }
            (RuleKind::Weak { level }, build_singleton(&tuple.weight))
        }
    })
}

pub(super) fn collect_variables(rule: &Rule) -> Vec<Name> {
    let mut names = Vec::new();
    rule.for_each_variable(&mut |name, _| names.push(name.clone()));
    names.into_iter().unique().collect()
}

/// Replaces each `_` in a positive body atom with a fresh variable, unless a mode of its predicate
/// also contains `_`.
pub(super) fn name_anonymous_variables(generator: &SpaceGenerator, rule: &Rule) -> Rule {
    let is_anonymous = |term: &Term| term.kind == TermKind::Anonymous;
    let has_anonymous_mode = |atom: &Term| {
        let mut modes = generator.modes.iter().filter_map(|mode| mode.literal.as_symbolic());
        modes.any(|mode| {
            mode.get_signature() == atom.get_signature() && mode.has_subterm(&mut { is_anonymous })
        })
    };
    let (mut rule, mut count) = (rule.clone(), 0);
    for element in &mut rule.body {
        let BodyElement::Literal(literal @ Literal { sign: Sign::Positive, .. }) = element else {
            continue;
        };
        if literal.as_symbolic().is_some_and(|atom| !has_anonymous_mode(atom)) {
            literal.for_each_root_mut(&mut |root, _| {
                root.for_each_term_mut(&mut |term| {
                    if is_anonymous(term) {
                        count += 1;
                        *term = Term::variable(format!("_{count}"));
                    }
                });
            });
        }
    }
    rule
}

fn wrap_literal(literal: Literal) -> Conditional {
    Conditional { literal, conditions: Vec::new() }
}

fn count_literals(elements: &[Conditional]) -> usize {
    elements.iter().map(|element| 1 + element.conditions.len()).sum()
}

fn create_form_violation(construct: &str) -> BiasViolation {
    ViolationKind::Form
        .into_violation(format!("modes never generate {construct}; list the rule instead"), None)
}
