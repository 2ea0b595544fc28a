//! Computes the configuration that results from an edit, or from a request for more or less of a
//! feature.

use itertools::Itertools;
use las_clingo::CancellationToken;
use las_ground::GroundLiteral;
use las_syntax::{BodyElement, Rule, Sign};
use las_task::Task;

use super::critique::parse_body;
use crate::configuration::ProjectedContext;
use crate::features::Feature;
use crate::grounded_context::AnswerSet;
use crate::relax::{RelaxedProgram, format_violated_rules};
use crate::solver::SolverEffort;
use crate::{Error, Result};

/// Returns the atoms after `edit`. A new value of an attribute replaces the old one, and derived
/// atoms are updated. No other choice is changed to satisfy the constraints.
pub(super) fn apply_edit(
    task: &Task,
    context: &[Rule],
    atoms: &[String],
    edit: &str,
    cancel: &CancellationToken,
) -> Result<Vec<String>> {
    let relaxed = RelaxedProgram::new(task, context, cancel)?;
    let body = parse_body(edit)?.body;
    let literals: Vec<_> =
        body.iter().map(|it| resolve_literal(&relaxed.projected, it)).try_collect()?;
    let edit = las_syntax::Body(&body);
    let Some(edited) = relaxed.find_edited_answer_set(atoms, &literals, cancel)? else {
        return Err(Error::Rejected(format!("no configuration has `{edit}`")));
    };
    let after = relaxed.projected.build_configuration(&edited)?.atoms;
    match &relaxed.list_violated_rules(&edited)[..] {
        [] if after == atoms => Err(Error::Rejected(format!("`{edit}` holds already"))),
        [] => Ok(after),
        violated => {
            Err(Error::Rejected(format!("`{edit}` breaks {}", format_violated_rules(violated))))
        }
    }
}

fn resolve_literal(projected: &ProjectedContext, element: &BodyElement) -> Result<GroundLiteral> {
    let (sign, atom) = match element {
        BodyElement::Literal(literal) => (literal.sign, literal.as_symbolic()),
        _ => (Sign::Positive, None),
    };
    let Some(name) = atom.filter(|atom| atom.is_ground()).and_then(las_ground::evaluate_term)
    else {
        return Err(Error::Rejected(format!("`{element}` is not an atom without variables")));
    };
    match projected.variable_atoms.iter().find(|(symbol, _)| *symbol == name) {
        Some((_, atom)) => Ok(GroundLiteral::new(*atom, sign != Sign::Not)),
        None => {
            let names =
                projected.variable_atoms.iter().map(|(symbol, _)| symbol.to_string()).collect_vec();
            Err(create_unknown_name_error("an atom that can change", &name.to_string(), &names))
        }
    }
}

/// Finds the nearest configuration with a greater value of the feature `name`, or a smaller one if
/// `sign` is -1.
pub(super) fn adjust_feature(
    projected: &ProjectedContext,
    features: &[Feature],
    before: &AnswerSet,
    (name, sign): (&str, i64),
    cancel: &CancellationToken,
) -> Result<AnswerSet> {
    let names = features.iter().map(Feature::to_string).collect_vec();
    let strip_whitespace = |text: &str| text.split_whitespace().join("");
    let Some(feature) = names.iter().position(|it| strip_whitespace(it) == strip_whitespace(name))
    else {
        return Err(create_unknown_name_error("a feature", name, &names));
    };
    let values = projected.grounded.compute_features(before).values;
    let value = values.iter().find(|(index, _)| *index == feature).map_or(0, |(_, value)| *value);
    let nearest =
        projected.grounded.find_optimum(SolverEffort::Quick { seed: 0 }, cancel, |builder| {
            builder.require_value(feature, sign, sign * value + 1);
            builder.forbid_conjunction(&projected.list_literals(before));
            builder.add_costs(1, 1, projected.list_literals(before).into_iter().map(|lit| !lit));
        })?;
    let direction = if sign > 0 { "more" } else { "less" };
    nearest.ok_or_else(|| Error::Rejected(format!("no configuration has {direction} of `{name}`")))
}

fn create_unknown_name_error(kind: &str, name: &str, names: &[String]) -> Error {
    let closest = las_syntax::find_closest(name, names.iter().map(String::as_str));
    let hint = closest.map(|it| format!("; did you mean `{it}`?")).unwrap_or_default();
    Error::Rejected(format!("`{name}` is not {kind}{hint}"))
}
