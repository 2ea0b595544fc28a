//! Critiques: when no weights fit the answers, a condition that the user states becomes a new
//! feature.

use itertools::Itertools;
use las_clingo::CancellationToken;
use las_learn::ExampleIndex;
use las_syntax::{BodyElement, Head, Rule, Term, TermKind, WeakTuple};
use las_task::{Origin, Task};

use super::{find_last_answer, parse_answer_number};
use crate::configuration::{ProjectedContext, iter_named_atoms, parse_cell};
use crate::features::Feature;
use crate::fit::{Feedback, PreferenceModel};
use crate::grounded_context::AnswerSet;
use crate::solver::ContextSolver;
use crate::{Error, Result};

/// With this slack cost, a sparse fit has slack only if it is unavoidable.
const SLACK_COST: f64 = 1e4;

/// Returns the better and the worse configuration of the last answer, if no weights fit all answers
/// and the last has no critique yet.
pub(super) fn find_unexplained_pair(
    feedback: &Feedback,
    model: &PreferenceModel,
    projected: &ProjectedContext,
    context: &[Rule],
) -> Result<Option<[AnswerSet; 2]>> {
    let task = feedback.task;
    let last = Some(find_last_answer(task));
    if last == Some(0) || feedback.features.iter().any(|feature| feature.critique_of == last) {
        return Ok(None);
    }
    let is_last = |constraint_index: usize| match model.constraints[constraint_index].example_index
    {
        ExampleIndex::Ordering(index) => parse_answer_number(&task.orderings[index]) == last,
        ExampleIndex::Example(_) => false,
    };
    let mut program = model.program.clone();
    program.slack_costs.fill(SLACK_COST);
    let weights = program.solve_l1(usize::MAX)?.expect("there is no limit");
    if program.rows.iter().all(|row| row.compute_slack(&weights) < 0.5) {
        return Ok(None);
    }
    let rows = program.rows.iter().filter(|row| is_last(row.constraint_index));
    let row = rows.max_by(|a, b| a.compute_slack(&weights).total_cmp(&b.compute_slack(&weights)));
    let Some(constraint) = row.map(|row| &model.constraints[row.constraint_index]) else {
        return Ok(None);
    };
    let mut solver = ContextSolver::new(&projected.grounded, &[], feedback.cancel, |_| {})?;
    let mut pair = Vec::new();
    for example in
        [constraint.better].iter().chain(&constraint.worse).map(|index| &task.examples[*index])
    {
        let literals = projected
            .grounded
            .context
            .encode_interpretation(&example.inclusions, &example.exclusions);
        if let Some(literals) = literals.filter(|_| *example.context == *context) {
            pair.extend(solver.enumerate_answer_sets(&literals, 1)?);
        }
    }
    Ok(pair.try_into().ok())
}

/// The literals that hold only in the better configuration, and whose atoms are not features yet.
pub(super) fn list_conditions(
    projected: &ProjectedContext,
    features: &[Feature],
    pair: &[AnswerSet; 2],
) -> Vec<String> {
    let feature_atoms = features.iter().filter_map(|feature| match &feature.body[..] {
        [BodyElement::Literal(literal)] => Some(literal.as_symbolic()?.to_string()),
        _ => None,
    });
    let feature_atoms: rustc_hash::FxHashSet<_> = feature_atoms.collect();
    let [better, worse] = pair;
    let differing =
        iter_named_atoms(&projected.grounded, projected.shown_term).filter(|(name, atom)| {
            better[*atom as usize] != worse[*atom as usize]
                && parse_cell(*name).is_none()
                && !feature_atoms.contains(&name.to_string())
        });
    let literals = differing.map(|(name, atom)| (!better[atom as usize], name)).sorted();
    literals
        .map(|(is_negated, name)| format!("{}{name}", if is_negated { "not " } else { "" }))
        .collect()
}

/// Parses the body that the user typed, as a constraint.
pub(super) fn parse_body(text: &str) -> Result<Rule> {
    let text = text.trim().trim_end_matches('.');
    let reject = |cause: &str| Error::Rejected(format!("cannot read `{text}`: {cause}"));
    let rules =
        las_syntax::parse_rules(&format!(":- {text}.")).map_err(|it| reject(&it.message))?;
    match rules.into_iter().exactly_one() {
        Ok(rule) if !rule.body.is_empty() => Ok(rule),
        _ => Err(reject("expected literals such as `garden, not park`")),
    }
}

/// Builds the listed rule for `condition`, which must be new and distinguish the two
/// configurations.
pub(super) fn build_critique_rule(
    task: &Task,
    context: &[Rule],
    features: &[Feature],
    condition: &str,
    pair: [&[String]; 2],
    cancel: &CancellationToken,
) -> Result<Rule> {
    let mut rule = parse_body(condition)?;
    let reject = |cause: &str| Err(Error::Rejected(format!("`{}` {cause}", condition.trim())));
    let tag = Term::function("critique", [Term::integer(find_last_answer(task))]);
    let build_head = |weight, terms| {
        Head::Weak(
            WeakTuple { weight: Term::integer(weight), level: Some(Term::integer(1)), terms }
                .into(),
        )
    };
    let mut terms = Vec::new();
    for element in &rule.body {
        if let BodyElement::Literal(literal) = element {
            let mut add_variable = |term: &Term| {
                terms.extend(matches!(term.kind, TermKind::Variable(_)).then(|| term.clone()));
            };
            literal.as_symbolic().inspect(|atom| atom.for_each_term(&mut add_variable));
        }
    }
    let terms = terms.into_iter().unique().chain([tag]).collect_vec();
    rule.head = build_head(1, terms.clone());
    let listed = las_syntax::parse_statement(&format!("1 ~ {rule}"));
    if let Some(error) = las_task::check_statement(&listed).first() {
        return reject(&format!("cannot be a feature: {}", error.message));
    }
    let feature = Feature::new(&rule, Origin::default()).expect("it is a weak constraint");
    if features.iter().any(|existing| existing.to_key() == feature.to_key()) {
        return reject("is a feature already");
    }
    let projected = super::project_context(task, &[feature], context, cancel)?;
    let [better, worse] =
        pair.map(|atoms| super::record::restore_answer_set(&projected, atoms, cancel));
    match projected
        .grounded
        .compute_features(&worse?)
        .compute_difference(&projected.grounded.compute_features(&better?))[..]
    {
        [(_, difference)] => {
            Ok(Rule { head: build_head(difference.signum() as i32, terms), ..rule })
        }
        _ => reject("does not distinguish the two configurations"),
    }
}
