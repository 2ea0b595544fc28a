//! Explains why the examples of a minimal unsatisfiable subset (MUS) cannot be covered together.

use std::collections::BTreeSet;

use itertools::Itertools;
use las_ground::{Predicate, collect_head_predicates, find_dependents};
use las_learn::ExampleIndex;
use las_syntax::{ModeKind, Term};
use las_task::{Example, Polarity, Task};
use rustc_hash::FxHashSet;

use crate::formatting::{format_example_name, format_list, quote_code};
use crate::mus::{as_contradiction, collect_context_rules};
use crate::variant::{find_any_solution, minimize_subset, require_examples};
use crate::{
    ExplainedProgram, ExplanationNote, LearningAttempt, Result, TimeBudget, UnsatisfiableSubset,
};

/// The maximum number of differences between two contexts that are listed.
const MAX_DIFFERENCES: usize = 8;
/// The maximum number of members of a MUS that are explained by a hypothesis that covers the other
/// members.
const MAX_EXPLAINED_MEMBERS: usize = 2;

/// Returns the reasons why `mus` is unsatisfiable, most informative first.
pub fn explain_mus(
    task: &Task,
    mus: &UnsatisfiableSubset,
    budget: &TimeBudget,
) -> Result<Vec<ExplanationNote>> {
    if mus.example_indices.is_empty() && task.has_coupled_examples() {
        return Ok(list_limits(task, "leaves no hypothesis, even without hard examples"));
    }
    if mus.example_indices.is_empty() {
        let message =
            "`#inject` or `#final_bias` rules out every hypothesis, whatever the examples";
        let programs = task.injections.iter().chain(&task.bias.final_programs);
        return Ok(programs
            .map(|program| ExplanationNote::new(message, Some(program.origin)))
            .collect());
    }
    if let Some([positive, negative]) = as_contradiction(task, mus) {
        return Ok(vec![explain_contradiction(task, positive, negative)]);
    }
    let examples = mus.example_indices.iter().filter_map(|example_index| match *example_index {
        ExampleIndex::Example(index) => {
            Some((format_example_name(task, *example_index), &task.examples[index]))
        }
        ExampleIndex::Ordering(_) => None,
    });
    let examples = examples.collect_vec();
    let mut notes = Vec::new();
    let background_program = ExplainedProgram::new(task, &[]);
    for (name, example) in examples.iter().filter(|(_, it)| it.polarity != Polarity::Negative) {
        notes.extend(explain_overlap(name, example));
        notes.extend(background_program.explain_inconsistency(name, example, budget)?);
        notes.extend(explain_underivable_inclusions(task, name, example));
    }
    if let [first, second] = &examples[..] {
        notes.extend(compare_examples(first, second));
    }
    if notes.is_empty() || examples.len() > 1 {
        for example_index in mus.example_indices.iter().take(MAX_EXPLAINED_MEMBERS) {
            notes.extend(explain_mus_member(
                task,
                mus,
                *example_index,
                &budget.split_budget(MAX_EXPLAINED_MEMBERS + 1),
            )?);
        }
    }
    if task.has_coupled_examples() {
        notes.extend(list_limits(task, "also restricts the hypotheses, and sees every example"));
    }
    Ok(notes.into_iter().unique().collect())
}

/// One note for the first `#final_bias` and one for `#max_penalty`, each ending in `remark`.
fn list_limits(task: &Task, remark: &str) -> Vec<ExplanationNote> {
    let final_bias = task.bias.final_programs.first().map(|it| ("#final_bias", it.origin));
    let max_score = task.bias.max_cost.as_ref().map(|it| ("#max_penalty", it.origin));
    let limits = final_bias.into_iter().chain(max_score);
    limits
        .map(|(name, origin)| ExplanationNote::new(format!("`{name}` {remark}"), Some(origin)))
        .collect()
}

fn explain_contradiction(
    task: &Task,
    positive: ExampleIndex,
    negative: ExampleIndex,
) -> ExplanationNote {
    let (positive_name, negative_name) =
        (format_example_name(task, positive), format_example_name(task, negative));
    let has_no_atoms = matches!(negative, ExampleIndex::Example(index)
        if task.examples[index].inclusions.is_empty() && task.examples[index].exclusions.is_empty());
    let reason = match has_no_atoms {
        true => format!(
            "names no atom, so it forbids every answer set, while {positive_name} needs one"
        ),
        false => format!("forbids every answer set that {positive_name} asks for"),
    };
    let message = format!(
        "{negative_name} has the same context as {positive_name} and {reason}: no change to the space can help"
    );
    ExplanationNote::new(message, Some(negative.origin(task)))
}

/// An exclusion of `example` that matches one of its own inclusions. `name` refers to the example.
pub(crate) fn explain_overlap(name: &str, example: &Example) -> Option<ExplanationNote> {
    let overlaps = las_task::find_overlaps(example.inclusions.iter(), &example.exclusions);
    let &(inclusion, exclusion) = overlaps.first()?;
    let message = format!(
        "{name} includes {}, which its exclusion {} matches: no answer set can extend it",
        quote_code(inclusion),
        quote_code(exclusion)
    );
    Some(ExplanationNote::new(message, Some(example.origin)))
}

/// Reports the inclusions whose predicate occurs in the head of no given or learnable rule.
fn explain_underivable_inclusions(
    task: &Task,
    name: &str,
    example: &Example,
) -> Option<ExplanationNote> {
    if task.options.bias_defines_space || !task.bias.metarules.is_empty() {
        return None;
    }
    let background = task.background.iter().map(|rule| &rule.value);
    let mut derivable = collect_head_predicates(background.chain(example.context.iter()));
    derivable.extend(collect_learnable_predicates(task));
    let is_underivable = |atom: &&Term| {
        atom.get_signature().is_some_and(|it| !derivable.contains(&Predicate::new(&it)))
    };
    let underivable_atoms =
        example.inclusions.iter().filter(is_underivable).map(quote_code).collect_vec();
    let message = format!(
        "{name} includes {}, which no rule and no head mode can derive",
        format_list(&underivable_atoms)
    );
    (!underivable_atoms.is_empty()).then(|| ExplanationNote::new(message, Some(example.origin)))
}

/// The predicates of the head modes and of the heads of listed rules.
pub(crate) fn collect_learnable_predicates(task: &Task) -> FxHashSet<Predicate> {
    let modes = task.bias.modes.iter();
    let modes = modes.filter(|mode| matches!(mode.kind, ModeKind::Head | ModeKind::ChoiceHead));
    let signatures = modes.filter_map(|mode| mode.literal.as_symbolic()?.get_signature());
    let mut found = collect_head_predicates(task.bias.listed.iter().map(|it| &*it.rule));
    found.extend(signatures.map(|it| Predicate::new(&it)));
    found
}

/// The predicates that a hypothesis can change.
pub(crate) fn collect_affected_predicates(task: &Task) -> FxHashSet<Predicate> {
    let background = task.background.iter().map(|rule| &rule.value);
    find_dependents(collect_learnable_predicates(task), background.chain(task.iter_context_rules()))
}

/// Describes the disagreement of two examples, if their contexts have at most `MAX_DIFFERENCES`
/// differences.
fn compare_examples(
    (first_name, first): &(String, &Example),
    (second_name, second): &(String, &Example),
) -> Option<ExplanationNote> {
    let describe_opposition =
        |(name, example): (&str, &Example), (other_name, other): (&str, &Example)| {
            let excluded: BTreeSet<&Term> = other.exclusions.iter().collect();
            let atom = example.inclusions.iter().find(|atom| excluded.contains(atom))?;
            Some(format!("{name} includes {} and {other_name} excludes it", quote_code(atom)))
        };
    let (left, right) = ((&**first_name, *first), (&**second_name, *second));
    let disagreement = match first.polarity == second.polarity {
        true => describe_opposition(left, right).or_else(|| describe_opposition(right, left))?,
        false => format!("{first_name} and {second_name} have opposite labels"),
    };
    let contexts = [first, second].map(|example| collect_context_rules(example));
    let differences = [(first_name, 0), (second_name, 1)].map(|(name, side)| {
        (name, contexts[side].difference(&contexts[1 - side]).map(quote_code).collect_vec())
    });
    let similarity = match differences.iter().map(|(_, rules)| rules.len()).sum() {
        0 => "they have the same context".into(),
        1..=MAX_DIFFERENCES => {
            let sides = differences.iter().filter(|(_, rules)| !rules.is_empty());
            let mut sides = sides.map(|(name, rules)| format!("{name} has {}", format_list(rules)));
            format!("their contexts differ only in that {}", sides.join(" and "))
        }
        _ => return None,
    };
    Some(ExplanationNote::new(format!("{disagreement}, yet {similarity}"), Some(first.origin)))
}

/// Finds a hypothesis that covers the rest of `mus`, and explains why it does not cover
/// `example_index`.
fn explain_mus_member(
    task: &Task,
    mus: &UnsatisfiableSubset,
    example_index: ExampleIndex,
    budget: &TimeBudget,
) -> Result<Vec<ExplanationNote>> {
    let others =
        mus.example_indices.iter().copied().filter(|it| *it != example_index).collect_vec();
    let LearningAttempt::Solved { hypothesis, .. } =
        find_any_solution(require_examples(task, &others), budget)?
    else {
        return Ok(Vec::new());
    };
    let rules = match &hypothesis.rules[..] {
        [] => "no rules".into(),
        rules => quote_code(rules.iter().map(|it| &it.rule).join(" ")),
    };
    let (uncovered_name, covered_names) = (
        format_example_name(task, example_index),
        format_list(others.iter().map(|it| format_example_name(task, *it))),
    );
    let prefix = match others.is_empty() {
        true => format!("with {rules}, {uncovered_name} is uncovered"),
        false => {
            format!("{covered_names} can be covered with {rules}, but then {uncovered_name} is not")
        }
    };
    let mut notes =
        ExplainedProgram::new(task, &hypothesis.rules).explain_uncovered(example_index, budget)?;
    notes.truncate(1);
    notes.iter_mut().for_each(|it| it.message = format!("{prefix}: {}", it.message));
    Ok(notes)
}

/// Minimizes the inclusions and exclusions of the positive examples in `mus`. Returns `None` if no
/// atom can be removed.
pub fn minimize_mus_atoms(
    task: &Task,
    mus: &UnsatisfiableSubset,
    budget: &TimeBudget,
) -> Result<Option<ExplanationNote>> {
    let mut atoms = Vec::new();
    let mut positive_indices = Vec::new();
    for example_index in &mus.example_indices {
        let ExampleIndex::Example(index) = *example_index else { return Ok(None) };
        let example = &task.examples[index];
        if example.polarity == Polarity::Positive {
            positive_indices.push(index);
            atoms.extend(example.inclusions.iter().map(|atom| (index, true, atom)));
            atoms.extend(example.exclusions.iter().map(|atom| (index, false, atom)));
        }
    }
    if atoms.len() <= positive_indices.len() || as_contradiction(task, mus).is_some() {
        return Ok(None);
    }
    let (atom_count, mut variant) = (atoms.len(), task.clone());
    let required = minimize_subset(atoms, |atoms| {
        for index in &positive_indices {
            let select_atoms = |is_inclusion| {
                let selected = atoms.iter().filter(|it| (it.0, it.1) == (*index, is_inclusion));
                selected.map(|it| it.2.clone()).collect()
            };
            let example = &mut variant.examples[*index];
            (example.inclusions, example.exclusions) = (select_atoms(true), select_atoms(false));
        }
        let attempt = find_any_solution(
            require_examples(&variant, &mus.example_indices),
            &budget.split_budget(4),
        )?;
        Ok(matches!(attempt, LearningAttempt::Unsatisfiable))
    })?;
    if required.is_empty() || required.len() == atom_count {
        return Ok(None);
    }
    let parts = required.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)).map(|atoms| {
        let (index, is_included, _) = atoms[0];
        let verb = if is_included { "includes" } else { "excludes" };
        let atoms = format_list(atoms.iter().map(|it| quote_code(it.2)));
        format!("{} {verb} {atoms}", format_example_name(task, ExampleIndex::Example(index)))
    });
    let message = match (&required[..], &mus.example_indices[..]) {
        ([(_, true, atom)], [only]) => {
            format!(
                "no hypothesis in the space makes {} true in {}",
                quote_code(atom),
                format_example_name(task, *only)
            )
        }
        _ => format!("the conflict needs only these atoms: {}", parts.format("; ")),
    };
    Ok(Some(ExplanationNote::new(message, Some(task.examples[required[0].0].origin))))
}
