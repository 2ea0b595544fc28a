//! Preference elicitation: [`build_question`] constructs the next question from a task, and
//! [`record_reply`] converts a reply to text to append to that task.

mod critique;
mod improve;
mod query;
mod record;

use itertools::Itertools;
use las_clingo::CancellationToken;
use las_syntax::Rule;
use las_task::{Ordering, Task};
use serde::{Deserialize, Serialize};

use crate::configuration::{Configuration, ProjectedContext};
use crate::features::{Feature, build_unit_rules, list_features};
use crate::fit::{Feedback, PreferenceModel};
use crate::{Error, Result};
pub use record::record_reply;

/// The kind of a question.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum QuestionKind {
    /// Which configuration is best? The first is the recommendation.
    Choice,
    /// What would make this one better?
    Improvement,
    /// Why is the first configuration better than the second?
    Critique,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct ElicitOptions {
    /// A choice or an improvement.
    pub ask: QuestionKind,
    /// How many configurations a choice offers.
    pub choices: usize,
    /// Whether to ask for a critique when no weights explain the answers.
    pub critiques: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ElicitQuestion {
    pub ask: QuestionKind,
    /// One more than the number of answers in the task.
    pub number: i32,
    pub configurations: Vec<Configuration>,
    /// For an improvement, every atom that an edit can name.
    pub atoms: Vec<String>,
    /// For an improvement, every feature that `More` or `Less` can name.
    pub features: Vec<String>,
    /// For a critique, conditions that hold only in the first configuration.
    pub conditions: Vec<String>,
    /// The weights so far, as weak constraints.
    pub rules: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Reply {
    /// The best configuration, counted from 1.
    Choose(usize),
    /// Literals to make true, such as `garden, not floor(3)`.
    Edit(String),
    /// A feature to have more of.
    More(String),
    Less(String),
    /// A rule body that distinguishes the two configurations.
    Critique(String),
}

pub fn build_question(
    task: &Task,
    context: &[Rule],
    options: ElicitOptions,
    cancel: &CancellationToken,
) -> Result<ElicitQuestion> {
    let features = list_features(task)?;
    let feedback = Feedback::new(task, &features, cancel)?;
    let model = PreferenceModel::new(&feedback)?;
    let projected = project_context(task, &features, context, cancel)?;
    let mut question = ElicitQuestion {
        ask: options.ask,
        number: find_last_answer(task) + 1,
        configurations: Vec::new(),
        atoms: Vec::new(),
        features: Vec::new(),
        conditions: Vec::new(),
        rules: model.build_rules(&feedback).iter().map(|rule| rule.rule.to_string()).collect(),
    };
    let unexplained = match options.critiques {
        true => critique::find_unexplained_pair(&feedback, &model, &projected, context)?,
        false => None,
    };
    let answer_sets = if let Some(pair) = unexplained {
        question.ask = QuestionKind::Critique;
        question.conditions = critique::list_conditions(&projected, &features, &pair);
        pair.to_vec()
    } else if options.ask == QuestionKind::Choice {
        query::construct_configurations(
            &projected,
            &model,
            options.choices,
            question.number,
            cancel,
        )?
    } else {
        question.ask = QuestionKind::Improvement;
        question.atoms =
            projected.variable_atoms.iter().map(|(name, _)| name.to_string()).collect();
        question.features = features.iter().map(Feature::to_string).collect();
        query::construct_configurations(&projected, &model, 1, question.number, cancel)?
    };
    if answer_sets.is_empty() {
        return Err(crate::relax::explain_infeasibility(task, context, cancel));
    }
    if projected.variable_atoms.is_empty()
        || (question.ask == QuestionKind::Choice && answer_sets.len() == 1)
    {
        let message = "there is only one configuration, so nothing to ask; the background needs a \
                       choice rule whose atoms are shown";
        return Err(Error::from_task_error(message, None));
    }
    question.configurations =
        answer_sets.iter().map(|it| projected.build_configuration(it)).try_collect()?;
    Ok(question)
}

fn project_context(
    task: &Task,
    features: &[Feature],
    context: &[Rule],
    cancel: &CancellationToken,
) -> Result<ProjectedContext> {
    let background = task.background.iter().map(|rule| &rule.value);
    ProjectedContext::new(task, background, &build_unit_rules(features), context, cancel)
}

/// Returns 7 for the orderings `answer7` and `answer7b`.
pub(crate) fn parse_answer_number(ordering: &Ordering) -> Option<i32> {
    let number = ordering.id.as_ref()?.strip_prefix("answer")?;
    let number: u16 = number.trim_end_matches(char::is_lowercase).parse().ok()?;
    Some(number.into())
}

fn find_last_answer(task: &Task) -> i32 {
    task.orderings.iter().filter_map(parse_answer_number).max().unwrap_or(0)
}
