//! Membership test: reports that a rule is in the space, or which bias restrictions it violates.

mod limits;
mod modes;
mod parts;

use std::sync::Arc;

use itertools::Itertools;
use las_syntax::{BodyElement, Name, Rule, Sign, TermKind};
use las_task::Origin;
use rustc_hash::FxHashMap;

use crate::generate::{PartialRule, RuleForm, RuleItem, RuleKind, SpaceGenerator, iter_set_bits};
use crate::{Candidate, Space};
use modes::MatchedLiteral;
use parts::RuleParts;

#[derive(Clone, Debug)]
pub enum Membership {
    /// The queried rule, with its minimum cost in the space.
    In(Candidate),
    /// At least one violation.
    Out(Vec<BiasViolation>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BiasViolation {
    pub kind: ViolationKind,
    pub message: String,
    /// The location of the violated declaration. `None` for a default, a flag or a missing
    /// declaration.
    pub origin: Option<Origin>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ViolationKind {
    /// Modes never generate a rule of this form.
    Form,
    Mode,
    Constant,
    /// An option of a mode, such as `(positive)`.
    Option,
    Type,
    Recall,
    Limit,
    Unsafe,
    /// An atom occurs twice, or a shorter rule is equivalent.
    Redundant,
    Bias,
}

impl ViolationKind {
    pub fn code(self) -> &'static str {
        match self {
            ViolationKind::Form => "form",
            ViolationKind::Mode => "mode",
            ViolationKind::Constant => "constant",
            ViolationKind::Option => "option",
            ViolationKind::Type => "type",
            ViolationKind::Recall => "recall",
            ViolationKind::Limit => "limit",
            ViolationKind::Unsafe => "unsafe",
            ViolationKind::Redundant => "redundant",
            ViolationKind::Bias => "bias",
        }
    }

    fn into_violation(self, message: impl Into<String>, origin: Option<Origin>) -> BiasViolation {
        BiasViolation { kind: self, message: message.into(), origin }
    }
}

/// The type of each variable according to the rule's type atoms, under `--strict-types`.
type StrictTypes = FxHashMap<Name, u32>;

impl Space {
    /// Returns whether the space contains `rule`, up to renaming and order.
    pub fn check_membership(&self, rule: &Rule) -> Membership {
        let stored = self.stored.find_rule(rule).cloned();
        let generated = match &stored {
            Some(stored) if self.bias.is_rule_builder() => Ok(stored.clone()),
            _ => self.check_generated_membership(rule),
        };
        let cheapest = match (stored, generated) {
            (Some(stored), Ok(generated)) if generated.cost < stored.cost => generated,
            (Some(found), _) | (None, Ok(found)) => found,
            (None, Err(violations)) => return Membership::Out(violations),
        };
        Membership::In(Candidate { rule: Arc::new(rule.clone()), ..cheapest })
    }

    fn check_generated_membership(&self, rule: &Rule) -> Result<Candidate, Vec<BiasViolation>> {
        let generator = &self.generator;
        if generator.options.bias_defines_space {
            let message = "no answer set of the `#bias` program describes it";
            return Err(vec![ViolationKind::Bias.into_violation(message, None)]);
        }
        if generator.modes.is_empty() {
            let message = "it is not a listed rule, and the task has no mode declarations";
            return Err(vec![ViolationKind::Mode.into_violation(message, None)]);
        }
        let rule = parts::name_anonymous_variables(generator, rule);
        let mut fewest_violations: Option<Vec<BiasViolation>> = None;
        for (rule, types) in
            split_type_atoms(generator, &rule).map_err(|violation| vec![violation])?
        {
            match self.rebuild_rule(&rule, &types) {
                Ok(candidate) => return Ok(candidate),
                Err(found)
                    if fewest_violations.as_ref().is_some_and(|old| old.len() <= found.len()) => {}
                Err(found) => fewest_violations = Some(found),
            }
        }
        Err(fewest_violations.expect("`split_type_atoms` returns at least one rule"))
    }

    /// Builds `rule` as the generator would.
    fn rebuild_rule(
        &self,
        rule: &Rule,
        types: &StrictTypes,
    ) -> Result<Candidate, Vec<BiasViolation>> {
        let generator = &self.generator;
        let parts = RuleParts::from_rule(rule).map_err(|violation| vec![violation])?;
        let (matched, mut violations) = modes::match_literals(generator, &parts, types);
        violations.extend(limits::find_limit_violations(generator, &parts));
        if !violations.is_empty() {
            return Err(violations);
        }
        let form = parts.to_form();
        let partial_rule =
            assemble_rule(generator, &form, &matched).map_err(|violation| vec![violation])?;
        let rejecting_constraint = self.bias.find_violation(&partial_rule.as_view());
        if rejecting_constraint.is_none() && !self.bias.is_rule_builder() {
            return Ok(partial_rule.as_view().to_candidate(partial_rule.find_origin()));
        }
        let message = match rejecting_constraint {
            Some(constraint) => format!("`#bias` rejects it by `{}`", constraint.value),
            None => "no answer set of the `#bias` program describes it".into(),
        };
        Err(vec![
            ViolationKind::Bias.into_violation(message, rejecting_constraint.map(|it| it.origin)),
        ])
    }
}

/// Returns `rule` itself or, under `--strict-types`, each way to remove one type atom per variable
/// from it.
fn split_type_atoms(
    generator: &SpaceGenerator,
    rule: &Rule,
) -> Result<Vec<(Rule, StrictTypes)>, BiasViolation> {
    let names =
        if generator.options.strict_types { parts::collect_variables(rule) } else { Vec::new() };
    let mut choices = Vec::new();
    for name in &names {
        let type_atoms = rule.body.iter().enumerate().filter_map(|(index, element)| {
            let BodyElement::Literal(literal) = element else { return None };
            let atom = literal.as_symbolic().filter(|_| literal.sign == Sign::Positive)?;
            let TermKind::Function(type_name, arguments) = &atom.kind else { return None };
            let is_type_of_variable =
                matches!(&**arguments, [it] if it.kind == TermKind::Variable(name.clone()));
            let type_id = generator
                .mode_literals
                .types
                .get_index_of(type_name)
                .filter(|_| is_type_of_variable)?;
            Some((index, type_id as u32))
        });
        let type_atoms = type_atoms.collect_vec();
        if type_atoms.is_empty() {
            let message = format!("under --strict-types, `{name}` needs a type atom in the body");
            return Err(ViolationKind::Type.into_violation(message, None));
        }
        choices.push(type_atoms);
    }
    let splits = choices.into_iter().multi_cartesian_product().map(|chosen| {
        let is_type_atom =
            |index: usize| chosen.iter().any(|(chosen_index, _)| *chosen_index == index);
        let rest = rule.body.iter().enumerate().filter(|(index, _)| !is_type_atom(*index));
        let rule = Rule { head: rule.head.clone(), body: rest.map(|(_, it)| it.clone()).collect() };
        (rule, names.iter().cloned().zip(chosen.iter().map(|(_, type_id)| *type_id)).collect())
    });
    Ok(splits.collect())
}

/// `matched` must be sorted by schema.
fn assemble_rule<'a>(
    generator: &'a SpaceGenerator,
    form: &'a RuleForm,
    matched: &[MatchedLiteral],
) -> Result<PartialRule<'a>, BiasViolation> {
    let names = matched.iter().flat_map(|it| &it.variables).unique().collect_vec();
    let mut partial_rule = generator.create_partial_rule(form);
    for literal in matched {
        let find_variable_index =
            |name| names.iter().position(|other_name| *other_name == name).unwrap_or(0) as u8;
        let variables = literal.variables.iter().map(find_variable_index).collect();
        let item = RuleItem {
            schema_index: literal.schema_index,
            parent_index: literal.parent_index,
            variables,
        };
        if partial_rule.is_duplicate(&item) || partial_rule.items().contains(&item) {
            let message = format!("`{}` occurs twice", literal.literal.atom);
            return Err(ViolationKind::Redundant.into_violation(message, None));
        }
        if !partial_rule.push(&item) {
            return Err(modes::explain_typing_error(&partial_rule, &item, literal));
        }
    }
    if let Some(variable) = iter_set_bits(partial_rule.find_unsafe_variables()).next() {
        let message = format!("no positive body atom binds `{}`", names[variable]);
        return Err(ViolationKind::Unsafe.into_violation(message, None));
    }
    if !partial_rule.is_complete() {
        let kind_name =
            if form.kind == RuleKind::Constraint { "constraint" } else { "weak constraint" };
        return Err(ViolationKind::Form.into_violation(format!("a {kind_name} needs a body"), None));
    }
    if let Some(index) = partial_rule.find_redundant_literal() {
        let message = format!("the rule means the same without `{}`", matched[index].literal);
        return Err(ViolationKind::Redundant.into_violation(message, None));
    }
    Ok(partial_rule)
}
