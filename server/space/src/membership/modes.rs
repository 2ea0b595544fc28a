//! Matches the literals of a user-written rule against the mode declarations, or reports the
//! mismatch with the closest declaration.

use itertools::Itertools;
use las_syntax::{Atom, Literal, Name, PlaceholderKind, Sign, Term, TermKind};
use las_task::{Mode, ModeKind};

use super::parts::RuleParts;
use super::{BiasViolation, StrictTypes, ViolationKind};
use crate::generate::mode_literals::{
    LiteralRole, ModeSource, get_allowed_signs, normalize_comparison,
};
use crate::generate::template::extract_slots;
use crate::generate::{PartialRule, RuleItem, RuleKind, SpaceGenerator};

/// A literal and the schema that generates it.
pub(super) struct MatchedLiteral {
    pub literal: Literal,
    pub schema_index: u32,
    pub parent_index: Option<u16>,
    /// The variable in each slot.
    pub variables: Vec<Name>,
}

/// Returns the matched literals, sorted by schema, and a violation for each unmatched literal.
pub(super) fn match_literals(
    generator: &SpaceGenerator,
    parts: &RuleParts,
    types: &StrictTypes,
) -> (Vec<MatchedLiteral>, Vec<BiasViolation>) {
    let (head_kind, body_kind) = match parts.kind {
        RuleKind::Weak { .. } => (None, ModeKind::Weak),
        RuleKind::Choice { .. } => (Some(ModeKind::ChoiceHead), ModeKind::Body),
        _ => (Some(ModeKind::Head), ModeKind::Body),
    };
    let head = parts.head.iter().map(|element| (element, head_kind));
    let body = parts.body.iter().map(|element| (element, Some(body_kind)));
    let has_conditions = generator.modes.iter().any(|mode| mode.kind == ModeKind::Condition);
    let (mut elements, mut conditions, mut violations) = (Vec::new(), Vec::new(), Vec::new());
    let mut match_literal = |literal: &Literal, kind: Option<ModeKind>, is_conditional: bool| {
        let literal = normalize_comparison(literal);
        let role = kind.map_or(LiteralRole::Weight, |kind| {
            LiteralRole::from_mode_kind(kind, literal.sign, &literal.atom)
        });
        let role =
            role.to_conditional().filter(|_| is_conditional && has_conditions).unwrap_or(role);
        let mut variants = std::iter::once(literal.clone()).chain(flip_comparison(&literal));
        let matched = variants.find_map(|variant| find_schema(generator, variant, role, types));
        if matched.is_none() {
            violations.push(explain_missing_mode(generator, &literal, kind));
        }
        matched
    };
    for (element, kind) in head.chain(body) {
        let matched = match_literal(&element.literal, kind, !element.conditions.is_empty());
        let own_conditions = element.conditions.iter();
        let own_conditions = own_conditions
            .filter_map(|it| match_literal(it, Some(ModeKind::Condition), false))
            .collect_vec();
        elements.extend(matched.map(|matched| (matched, own_conditions)));
    }
    elements.sort_by_key(|(matched, _)| matched.schema_index);
    let mut literals = Vec::new();
    for (index, (matched, own_conditions)) in elements.into_iter().enumerate() {
        literals.push(matched);
        conditions.extend(
            own_conditions
                .into_iter()
                .map(|it| MatchedLiteral { parent_index: Some(index as u16), ..it }),
        );
    }
    literals.extend(conditions.into_iter().sorted_by_key(|matched| matched.schema_index));
    (literals, violations)
}

/// Rewrites `A < B` to `B > A`.
fn flip_comparison(literal: &Literal) -> Option<Literal> {
    let Atom::Comparison(left, guards) = &literal.atom else { return None };
    let [guard] = &**guards else { return None };
    Some(Literal::comparison(guard.term.clone(), guard.relation.to_flipped(), (**left).clone()))
}

fn find_schema(
    generator: &SpaceGenerator,
    literal: Literal,
    role: LiteralRole,
    types: &StrictTypes,
) -> Option<MatchedLiteral> {
    let mode_literals = &generator.mode_literals;
    let mut template = literal.clone();
    let variables = extract_slots(&mut template, |term| match &term.kind {
        TermKind::Variable(name) => Some(name.clone()),
        _ => None,
    });
    let template = mode_literals.templates.get_index_of(&template.atom)? as u32;
    let schema_index = mode_literals.get_schema_range(role, role).find(|index| {
        let schema = &mode_literals.schemas[*index as usize];
        let mut slots = variables.iter().zip(&schema.sources[0].types);
        (schema.template, schema.sign) == (template, literal.sign)
            && slots.all(|(name, expected)| types.get(name).is_none_or(|found| found == expected))
    })?;
    Some(MatchedLiteral { literal, schema_index, parent_index: None, variables })
}

/// `kind` is `None` for a weight.
fn explain_missing_mode(
    generator: &SpaceGenerator,
    literal: &Literal,
    kind: Option<ModeKind>,
) -> BiasViolation {
    let Some(kind) = kind else {
        return ViolationKind::Mode
            .into_violation(format!("no `#weight` allows the weight `{literal}`"), None);
    };
    let modes = generator.modes.iter().filter(|mode| mode.kind == kind);
    let mismatches = modes.filter_map(|mode| explain_mismatch(generator, mode, literal));
    let rank_violation = |violation: &BiasViolation| match violation.kind {
        ViolationKind::Option | ViolationKind::Type => 0,
        ViolationKind::Constant => 1,
        _ => 2,
    };
    mismatches.min_by_key(rank_violation).unwrap_or_else(|| {
        let requirement = match literal.as_symbolic().and_then(Term::get_signature) {
            Some(signature) => format!("declares `{signature}`"),
            None => format!("allows `{}`", literal.atom),
        };
        ViolationKind::Mode.into_violation(format!("no `{}` {requirement}", kind.keyword()), None)
    })
}

/// Explains why `mode`, if it has the same predicate or relation, does not generate `literal`.
fn explain_mismatch(
    generator: &SpaceGenerator,
    mode: &Mode,
    literal: &Literal,
) -> Option<BiasViolation> {
    let declared = normalize_comparison(&mode.literal).atom;
    let pairs = match (&declared, &literal.atom) {
        (Atom::Symbolic(expected), Atom::Symbolic(found))
            if expected.get_signature() == found.get_signature() =>
        {
            vec![(expected, found)]
        }
        (Atom::Comparison(left, guards), Atom::Comparison(found, others))
            if guards.iter().map(|it| it.relation).eq(others.iter().map(|it| it.relation)) =>
        {
            let rights =
                guards.iter().zip(others).map(|(expected, found)| (&expected.term, &found.term));
            std::iter::once((&**left, &**found)).chain(rights).collect()
        }
        _ => return None,
    };
    let difference =
        pairs.into_iter().find_map(|(expected, found)| find_difference(generator, expected, found));
    let (kind, reason) = difference.unwrap_or_else(|| match get_allowed_signs(mode) {
        allowed if allowed.contains(&literal.sign) && mode.options.anti_reflexive => {
            (ViolationKind::Option, "it is `anti_reflexive`".into())
        }
        allowed if allowed.contains(&literal.sign) => {
            (ViolationKind::Type, "the type atoms give its variables other types".into())
        }
        [Sign::Positive] => (ViolationKind::Option, "it is only used positively".into()),
        [Sign::Not] => (ViolationKind::Option, "it is only used under `not`".into()),
        _ => (ViolationKind::Option, "it is not used with that sign".into()),
    });
    let message = format!("`{literal}` does not fit {}: {reason}", format_mode(mode));
    Some(kind.into_violation(message, Some(mode.origin)))
}

/// Describes the first subterm of `found` that is not an instance of the mode's term `expected`.
fn find_difference(
    generator: &SpaceGenerator,
    expected: &Term,
    found: &Term,
) -> Option<(ViolationKind, String)> {
    if let Some(type_name) = expected.get_placeholder_type(PlaceholderKind::Variable) {
        return match found.kind {
            _ if type_name == "any" => {
                Some((ViolationKind::Type, "the type `any` is reserved".into()))
            }
            TermKind::Variable(_) => None,
            _ => Some((ViolationKind::Mode, format!("`{found}` is not a variable"))),
        };
    }
    if let Some(type_name) = expected.get_placeholder_type(PlaceholderKind::Constant) {
        if !found.is_ground() {
            return Some((ViolationKind::Mode, format!("`{found}` is not a constant")));
        }
        let is_declared = generator.mode_literals.constants.get_values(&type_name).contains(found);
        let reason = format!("there is no `#constant({type_name}, {found}).`");
        return (!is_declared).then_some((ViolationKind::Constant, reason));
    }
    let (expected_children, found_children) = (list_children(expected), list_children(found));
    if erase_children(expected) == erase_children(found) {
        let mut pairs = expected_children.into_iter().zip(found_children);
        return pairs.find_map(|(expected, found)| find_difference(generator, expected, found));
    }
    let is_instance = generator
        .mode_literals
        .constants
        .expand_term(expected)
        .is_some_and(|it| it.contains(found));
    (!is_instance).then(|| (ViolationKind::Mode, format!("`{found}` does not match `{expected}`")))
}

fn list_children(term: &Term) -> Vec<&Term> {
    let mut children = Vec::new();
    term.for_each_child(&mut |child| children.push(child));
    children
}

/// Returns `term` with each child replaced by `_`.
fn erase_children(term: &Term) -> Term {
    let mut erased = term.clone();
    erased.for_each_child_mut(&mut |child| *child = TermKind::Anonymous.into());
    erased
}

/// Explains why `partial_rule` rejected `item`, although its schema exists.
pub(super) fn explain_typing_error(
    partial_rule: &PartialRule,
    item: &RuleItem,
    matched: &MatchedLiteral,
) -> BiasViolation {
    let generator = partial_rule.generator;
    let (schema, literal) = (generator.get_schema(item), &matched.literal);
    let type_name = |type_id: u32| &generator.mode_literals.types[type_id as usize];
    let find_type_conflict = |source: &ModeSource| {
        item.variables.iter().zip(&source.types).enumerate().find_map(
            |(slot, (variable, expected))| {
                let first_slot = item.variables.iter().position(|other| other == variable)?;
                let known_types = if usize::from(*variable) < partial_rule.variable_count() {
                    partial_rule.typings().iter_types((*variable).into()).collect()
                } else {
                    vec![source.types[first_slot]]
                };
                (!known_types.contains(expected))
                    .then(|| (&matched.variables[slot], known_types[0], *expected))
            },
        )
    };
    let source = schema
        .sources
        .iter()
        .find(|it| find_type_conflict(it).is_none())
        .unwrap_or(&schema.sources[0]);
    let mode = source.mode.map(|mode| &generator.modes[mode as usize]);
    let declaration = mode.map_or_else(|| "`#weight`".into(), format_mode);
    let (first, second) = item.variables.split_at(item.variables.len() / 2);
    let (kind, message) = if let Some((variable, found, expected)) = find_type_conflict(source) {
        let (found, expected) = (type_name(found), type_name(expected));
        let message = format!(
            "`{variable}` has the type `{found}`, but in `{literal}` {declaration} needs `{expected}`"
        );
        (ViolationKind::Type, message)
    } else if source.is_irreflexive && first == second {
        (ViolationKind::Option, format!("{declaration} never has the same variables on both sides"))
    } else if let Some(recall) = source.recall {
        let message =
            format!("`{literal}` is one use too many of {declaration}, whose recall is {recall}");
        (ViolationKind::Recall, message)
    } else {
        (
            ViolationKind::Type,
            format!("no choice of modes gives the variables of `{literal}` one type each"),
        )
    };
    kind.into_violation(message, mode.map(|mode| mode.origin))
}

fn format_mode(mode: &Mode) -> String {
    format!("`{}({})`", mode.kind.keyword(), mode.literal)
}
