//! Records a reply as ordinary examples, orderings and listed rules.

use std::fmt::Write;

use itertools::Itertools;
use las_clingo::CancellationToken;
use las_syntax::{Head, Joined, Rule};
use las_task::{Polarity, Task};

use super::{ElicitQuestion, QuestionKind, Reply, critique, find_last_answer, improve};
use crate::configuration::ProjectedContext;
use crate::grounded_context::AnswerSet;
use crate::{Error, Result, list_features};

/// The penalty of an uncovered answer. It is finite because users' answers can be inconsistent.
const ANSWER_PENALTY: u32 = 3;

/// The lines to append to the task.
pub fn record_reply(
    task: &Task,
    context: &[Rule],
    question: &ElicitQuestion,
    reply: &Reply,
    cancel: &CancellationToken,
) -> Result<String> {
    if question.number != find_last_answer(task) + 1 {
        return Err(create_outdated_error());
    }
    let features = list_features(task)?;
    let projected = super::project_context(task, &features, context, cancel)?;
    let shown = question.configurations.iter().map(|it| &it.atoms[..]).collect_vec();
    let restore = |atoms| restore_answer_set(&projected, atoms, cancel);
    // The preferred configuration, followed by the others.
    let ranked = match (question.ask, reply, &shown[..]) {
        (QuestionKind::Choice, Reply::Choose(number), _) if (1..=shown.len()).contains(number) => {
            let mut ranked: Vec<_> = shown.iter().map(|atoms| restore(atoms)).try_collect()?;
            ranked[..*number].rotate_right(1);
            ranked
        }
        (QuestionKind::Improvement, Reply::Edit(edit), [before]) => {
            let after = improve::apply_edit(task, context, before, edit, cancel)?;
            vec![self::restore_answer_set(&projected, &after, cancel)?, restore(before)?]
        }
        (QuestionKind::Improvement, Reply::More(name) | Reply::Less(name), [before]) => {
            let (before, sign) =
                (restore(before)?, if matches!(reply, Reply::More(_)) { 1 } else { -1 });
            vec![
                improve::adjust_feature(&projected, &features, &before, (name, sign), cancel)?,
                before,
            ]
        }
        (QuestionKind::Critique, Reply::Critique(condition), &[better, worse]) => {
            let rule = critique::build_critique_rule(
                task,
                context,
                &features,
                condition,
                [better, worse],
                cancel,
            )?;
            return Ok(format!("{} ~ {rule}\n", las_space::compute_rule_length(&rule)));
        }
        (QuestionKind::Choice, ..) => {
            return reject_reply(format!("choose one of 1 to {}", shown.len()));
        }
        (QuestionKind::Improvement, ..) => {
            return reject_reply("reply with an edit, or more or less of a feature".into());
        }
        (QuestionKind::Critique, ..) => return reject_reply("reply with a condition".into()),
    };
    let mut text = format_fit_option(task, question.ask);
    let mut ids = Vec::new();
    // An example must still mean the same configuration after a budget is raised.
    let rules = task.background.iter().map(|rule| &rule.value).chain(context);
    let unconstrained = ProjectedContext::new(
        task,
        rules.filter(|rule| rule.head != Head::None),
        &[],
        &[],
        cancel,
    )?;
    for answer_set in &ranked {
        let answer_set = self::restore_answer_set(
            &unconstrained,
            &projected.build_configuration(answer_set)?.atoms,
            cancel,
        )?;
        let id = find_or_write_example(
            task,
            context,
            unconstrained.build_example(&answer_set, cancel)?,
            &ids,
            &mut text,
        );
        ids.push(id);
    }
    for (worse, letter) in ids[1..].iter().zip('a'..='z') {
        let letter = if ids.len() > 2 { letter.to_string() } else { String::new() };
        let (number, better) = (question.number, &ids[0]);
        let _ = writeln!(
            text,
            "#brave_ordering(answer{number}{letter}@{ANSWER_PENALTY}, {better}, {worse}, <)."
        );
    }
    Ok(text)
}

fn reject_reply(message: String) -> Result<String> {
    Err(Error::Rejected(message))
}

fn create_outdated_error() -> Error {
    Error::Rejected("the task has changed since this question was asked".into())
}

/// The answer set of a configuration that was shown.
pub(super) fn restore_answer_set(
    projected: &ProjectedContext,
    atoms: &[String],
    cancel: &CancellationToken,
) -> Result<AnswerSet> {
    projected.find_answer_set(atoms, cancel)?.ok_or_else(create_outdated_error)
}

/// Improvements are learned by the perceptron, which the task must specify to reproduce the weights
/// later. A task that has other feedback keeps its fitting method.
fn format_fit_option(task: &Task, ask: QuestionKind) -> String {
    let has_feedback =
        !task.orderings.is_empty() || task.examples.iter().any(|it| it.polarity == Polarity::Best);
    match ask == QuestionKind::Improvement && task.options.fit.is_none() && !has_feedback {
        true => "\n%! options: --fit=perceptron\n".into(),
        false => "\n".into(),
    }
}

/// Returns the id of an example with these inclusions and exclusions, and appends it to `text`
/// unless `task` already has it.
fn find_or_write_example(
    task: &Task,
    context: &[Rule],
    sets: [Vec<las_clingo::Symbol>; 2],
    reserved_ids: &[String],
    text: &mut String,
) -> String {
    let [inclusions, exclusions] = sets.map(|set| Joined(&set, ", ").to_string());
    let ids = || task.examples.iter().filter_map(|example| example.id.as_deref());
    let same = task.examples.iter().filter(|it| {
        it.polarity == Polarity::Positive
            && *it.context == *context
            && Joined(&it.inclusions, ", ").to_string() == inclusions
            && Joined(&it.exclusions, ", ").to_string() == exclusions
    });
    let mut same = same.filter_map(|example| example.id.as_deref());
    if let Some(id) = same.find(|id| ids().filter(|other| other == id).count() == 1) {
        return id.into();
    }
    let used_ids = ids().chain(reserved_ids.iter().map(String::as_str));
    let numbers = used_ids.filter_map(|id| id.strip_prefix("option")?.parse::<u32>().ok());
    let id = format!("option{}", numbers.max().map_or(1, |last| u64::from(last) + 1));
    let context = match context {
        [] => String::new(),
        rules => format!(", {{ {} }}", Joined(rules, " ")),
    };
    let _ = writeln!(text, "#pos({id}, {{{inclusions}}}, {{{exclusions}}}{context}).");
    id
}
