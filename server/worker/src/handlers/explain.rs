//! Explains a result, running the least expensive analyses first. Each stage is sent when it ends,
//! so that the client has a partial explanation if the worker is killed.

use std::time::Duration;

use las_explain::{Error, ExplainedProgram, LearningAttempt, TimeBudget};
use rayon::prelude::*;

use super::test::AssessedRule;
use super::*;

/// The fraction of the timeout available to the analyses. The rest is reserved for the response.
const BUDGET_FRACTION: f64 = 0.9;
const MAX_ALTERNATIVES: usize = 4;
/// Each covering hypothesis takes one learner run, so only this many are computed.
const MAX_COVERING_HYPOTHESES: usize = 10;

pub(super) fn explain_result(
    job_context: &mut JobContext,
    inputs: &Inputs,
    job: ExplainJob,
) -> Result<Explanation, JobError> {
    let timeout = job_context.task().options.timeout;
    let timeout = timeout.unwrap_or(Duration::from_secs_f64(Explanation::DEFAULT_TIMEOUT_SECONDS));
    let budget = TimeBudget::new(job_context.cancel, timeout.mul_f64(BUDGET_FRACTION));
    let focus = job.focus.map(|focus| find_example(job_context.task(), &focus)).transpose()?;
    let (mut written, to_job_error) =
        (Vec::new(), |job_context: &JobContext, error: las_learn::Error| {
            job_context.create_unsupported_error(error.message, error.origin)
        });
    let (status, hypothesis) = match job.subject {
        ExplainSubject::NoSolution => (Status::Unsatisfiable, None),
        ExplainSubject::Rules { path, text, status } => {
            written = test::assess_rules(job_context, SourceFile::new(path, text.into()))?;
            let rules = written.iter().map(|rule| rule.candidate.clone()).collect();
            let evaluated = las_learn::evaluate_hypothesis_fast(job_context.task(), rules);
            (status, Some(evaluated.map_err(|error| to_job_error(job_context, error))?))
        }
        ExplainSubject::Outcome => match las_explain::find_optimum(job_context.task(), &budget) {
            Ok(LearningAttempt::Solved { hypothesis, is_optimal }) => {
                (to_status(is_optimal), Some(hypothesis))
            }
            Ok(LearningAttempt::Unsatisfiable) => (Status::Unsatisfiable, None),
            Ok(LearningAttempt::Unknown) | Err(Error::Stopped) => (Status::Stopped, None),
            Err(Error::Failed(error)) => return Err(to_job_error(job_context, error)),
        },
    };
    let job_context = &*job_context;
    let explanation = Explanation::new(status, job_context.task().dialect);
    let mut explainer = Explainer { job_context, budget: &budget, explanation };
    explainer.send_partial_result();
    let result = match (&hypothesis, status) {
        (Some(hypothesis), _) => {
            let written = if status == Status::Tested { &written[..] } else { &[] };
            explainer.explain_hypothesis(hypothesis, written, focus, job.is_thorough)
        }
        (None, Status::Unsatisfiable) => explainer.explain_unsatisfiable(inputs),
        (None, _) => Err(Error::Stopped),
    };
    if let Err(Error::Failed(error)) = result {
        return Err(to_job_error(job_context, error));
    }
    let complete = result.is_ok() && budget.is_complete();
    Ok(Explanation { complete, ..explainer.explanation })
}

fn find_example(task: &Task, focus: &ExampleSelector) -> Result<ExampleIndex, JobError> {
    let all_examples = || las_explain::iter_example_indices(task);
    let found = match focus {
        ExampleSelector::Named(name) => all_examples()
            .find(|it| it.id(task) == Some(name))
            .or_else(|| all_examples().find(|it| it.origin(task).line.to_string() == *name))
            .ok_or(format!("no example has the id `{name}`, or starts on that line")),
        ExampleSelector::At { file, offset } => all_examples()
            .find(|it| {
                let Origin { file: file_index, span, .. } = it.origin(task);
                task.files[file_index as usize] == *file && (span.start..=span.end).contains(offset)
            })
            .ok_or("there is no example at that location".into()),
    };
    found.map_err(JobError::Usage)
}

fn to_status(is_optimal: bool) -> Status {
    if is_optimal { Status::Optimal } else { Status::Stopped }
}

/// Maps `Error::Stopped` to `None`, so that a stage that exceeds its budget does not prevent the
/// next from running.
fn ignore_stopped<T>(result: las_explain::Result<T>) -> las_explain::Result<Option<T>> {
    match result {
        Err(Error::Stopped) => Ok(None),
        result => result.map(Some),
    }
}

struct Explainer<'a> {
    job_context: &'a JobContext<'a>,
    budget: &'a TimeBudget,
    explanation: Explanation,
}

impl Explainer<'_> {
    fn explain_unsatisfiable(&mut self, inputs: &Inputs) -> las_explain::Result<()> {
        let (job_context, budget, task) = (self.job_context, self.budget, self.job_context.task());
        let conflict = las_explain::compute_mus(task, budget)?;
        self.explanation.conflict = self.describe_examples(&conflict.example_indices);
        self.explanation.minimal = conflict.is_minimal;
        self.send_partial_result();
        let reasons =
            ignore_stopped(las_explain::explain_mus(task, &conflict, &budget.split_budget(3)))?;
        self.explanation.reasons = self.convert_notes(reasons.into_iter().flatten());
        self.send_partial_result();
        let minimized = ignore_stopped(las_explain::minimize_mus_atoms(
            task,
            &conflict,
            &budget.split_budget(4),
        ))?;
        self.explanation.reasons.extend(self.convert_notes(minimized.flatten()));
        self.send_partial_result();
        las_explain::find_relaxations(inputs, job_context.loaded, &conflict, budget, |relaxation| {
            let edits = relaxation.edits.into_iter().map(|edit| TextReplacement {
                file: task.files[edit.file as usize].display().to_string(),
                bytes: edit.range,
                text: edit.text,
            });
            let relaxations = &mut self.explanation.relaxations;
            relaxations.push(Relaxation {
                change: relaxation.change,
                title: relaxation.title,
                allows_uncovered: relaxation.makes_example_soft,
                score: relaxation.hypothesis.score(),
                optimal: relaxation.is_optimal,
                rules: format_rules(&relaxation.hypothesis),
                edits: edits.collect(),
            });
            relaxations.sort_by_key(|relaxation| (relaxation.allows_uncovered, relaxation.score));
            self.send_partial_result();
        })
    }

    fn explain_hypothesis(
        &mut self,
        hypothesis: &Hypothesis,
        written: &[AssessedRule],
        focus: Option<ExampleIndex>,
        is_thorough: bool,
    ) -> las_explain::Result<()> {
        let (job_context, budget, task) = (self.job_context, self.budget, self.job_context.task());
        let program = ExplainedProgram::new(task, &hypothesis.rules);
        let is_optimal = self.explanation.status == Status::Optimal;
        let mut uncovered = hypothesis.uncovered.clone();
        uncovered.retain(|example_index| focus.is_none_or(|focus| focus == *example_index));
        self.initialize_explanation(hypothesis, written, &uncovered);
        self.explanation.covered =
            focus.filter(|_| uncovered.is_empty()).map(|it| job_context.describe_example(it));
        self.explanation.warnings =
            self.convert_notes(program.check_vacuity(hypothesis).filter(|_| is_optimal));
        self.send_partial_result();

        let stage_budget = budget.split_budget(2);
        let reasons = uncovered
            .par_iter()
            .map(|it| ignore_stopped(program.explain_uncovered(*it, &stage_budget)));
        for (index, notes) in reasons.collect::<Result<Vec<_>, _>>()?.into_iter().enumerate() {
            self.explanation.uncovered[index].reasons =
                self.convert_notes(notes.into_iter().flatten());
        }
        self.send_partial_result();
        if focus.is_none() || uncovered.is_empty() {
            let stage_budget = budget.split_budget(if is_thorough { 2 } else { 1 });
            for index in 0..hypothesis.rules.len() {
                let dependent_examples = ignore_stopped(program.list_dependent_examples(
                    hypothesis,
                    index,
                    &stage_budget,
                ))?;
                self.explanation.rules[index].needed_for =
                    dependent_examples.map(|it| self.describe_examples(&it));
            }
            self.send_partial_result();
        }
        if is_thorough {
            let is_last = !is_optimal || focus.is_some();
            self.compute_covering_hypotheses(
                &uncovered,
                &budget.split_budget(if is_last { 1 } else { 2 }),
            )?;
            if !is_last {
                self.find_alternatives(hypothesis)?;
            }
        }
        Ok(())
    }

    /// Fills in the rules and uncovered examples, without their analyses.
    fn initialize_explanation(
        &mut self,
        hypothesis: &Hypothesis,
        written: &[AssessedRule],
        uncovered: &[ExampleIndex],
    ) {
        let job_context = self.job_context;
        let solution = job_context.build_solution(hypothesis, RuleStyle::Clingo);
        let rules = solution.rules.into_iter().enumerate().map(|(index, rule)| {
            let violations = written.get(index).into_iter().flat_map(|it| &it.violations);
            let to_note = |it: &las_space::BiasViolation| LocatedNote {
                message: it.message.clone(),
                location: it.origin.map(|origin| job_context.to_source_location(origin)),
            };
            ExplainedRule {
                rule,
                source_location: written
                    .get(index)
                    .map(|it| job_context.to_source_location(it.source_origin)),
                violations: violations.map(to_note).collect(),
                needed_for: None,
            }
        });
        let to_unexplained =
            |example| ExplainedExample { example, reasons: Vec::new(), covering_hypothesis: None };
        self.explanation.score = solution.score;
        self.explanation.rules = rules.collect();
        self.explanation.uncovered =
            self.describe_examples(uncovered).into_iter().map(to_unexplained).collect();
    }

    fn compute_covering_hypotheses(
        &mut self,
        uncovered: &[ExampleIndex],
        budget: &TimeBudget,
    ) -> las_explain::Result<()> {
        let count = uncovered.len().min(MAX_COVERING_HYPOTHESES);
        for (index, example_index) in uncovered.iter().take(count).enumerate() {
            let example_budget = budget.split_budget(count - index);
            self.explanation.uncovered[index].covering_hypothesis =
                match las_explain::find_covering_optimum(
                    self.job_context.task(),
                    *example_index,
                    &example_budget,
                )? {
                    LearningAttempt::Solved { hypothesis, is_optimal } => {
                        Some(CoveringHypothesis {
                            status: to_status(is_optimal),
                            solution: self
                                .job_context
                                .build_solution(&hypothesis, RuleStyle::Clingo),
                        })
                    }
                    LearningAttempt::Unsatisfiable => Some(CoveringHypothesis {
                        status: Status::Unsatisfiable,
                        solution: Solution::default(),
                    }),
                    LearningAttempt::Unknown => None,
                };
            self.send_partial_result();
        }
        Ok(())
    }

    fn find_alternatives(&mut self, optimum: &Hypothesis) -> las_explain::Result<()> {
        let task = self.job_context.task();
        let found = las_explain::find_alternatives(task, optimum, MAX_ALTERNATIVES, self.budget)?;
        let alternatives = found.into_iter().map(|it| Alternative {
            rules: format_rules(&it.hypothesis),
            distinguishing_example: it.distinguishing_example.map(|example| {
                DistinguishingExample {
                    positive: example.positive,
                    negative: example.negative,
                    positive_keeps_optimum: example.optimum_covers_positive,
                    location: self.job_context.to_source_location(example.origin),
                }
            }),
        });
        self.explanation.alternatives = Some(alternatives.collect());
        Ok(())
    }

    fn describe_examples(&self, example_indices: &[ExampleIndex]) -> Vec<ExampleInfo> {
        example_indices
            .iter()
            .map(|example_index| self.job_context.describe_example(*example_index))
            .collect()
    }

    fn convert_notes(
        &self,
        notes: impl IntoIterator<Item = las_explain::ExplanationNote>,
    ) -> Vec<LocatedNote> {
        let to_note = |las_explain::ExplanationNote { message, origin }| LocatedNote {
            message,
            location: origin.map(|origin| self.job_context.to_source_location(origin)),
        };
        notes.into_iter().map(to_note).collect()
    }

    fn send_partial_result(&self) {
        (self.job_context.send)(Event::Explained(Box::new(self.explanation.clone())));
    }
}

fn format_rules(hypothesis: &Hypothesis) -> Vec<String> {
    hypothesis.rules.iter().map(|it| it.rule.to_string()).collect()
}
