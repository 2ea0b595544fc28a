//! The jobs, as they run inside the worker.

mod evaluate;
mod explain;
mod export;
mod external_learner;
mod fastlas;
mod ilasp_format;
mod learn;
mod preferences;
mod preview;
mod solve;
mod space;
mod test;

use las_learn::{ExampleIndex, Hypothesis};
use las_space::{Candidate, Space};
use las_syntax::Span;
use las_task::{Dialect, HypothesisRule, Inputs, LoadedTask, Origin, SourceFile, Task};

use crate::*;

/// Limits the output, since a generated file can have millions of errors.
const MAX_ERRORS: usize = 1000;

/// The state that a worker keeps between jobs.
#[derive(Default)]
pub(super) struct WorkerState {
    loaded: Option<LoadedTask>,
    cache: las_learn::IncrementalLearner,
}

pub(super) fn run_job(
    request: Request<AnyJob>,
    WorkerState { loaded: slot, cache }: &mut WorkerState,
    cancel: &CancellationToken,
    send: &(dyn Fn(Event) + Sync),
) -> Result<AnyResponse, JobError> {
    let previous_files = slot.take().map(|loaded| loaded.files).unwrap_or_default();
    let loaded = las_task::reload_task(&request.inputs, previous_files)
        .map_err(|error| JobError::Usage(error.to_string()))?;
    let mut job_context = JobContext { loaded: slot.insert(loaded), cancel, send };
    if !job_context.loaded.errors.is_empty() {
        return Err(job_context.to_job_error(&job_context.loaded.errors));
    }
    let task = job_context.task();
    send(Event::Loaded {
        dialect: task.dialect,
        example_count: count_examples(task),
        timeout: task.options.timeout,
    });
    let (context, inputs) = (&mut job_context, request.inputs);
    match request.job {
        AnyJob::Learn(job) => {
            handle_job(job, |job| learn::learn_task(context, cache, &inputs, job))
        }
        AnyJob::Test(job) => handle_job(job, |TestJob { path, text }| {
            test::run_test(context, SourceFile::new(path, text.into()))
        }),
        AnyJob::ListRules(job) => handle_job(job, |job| space::list_rules(context, job.style)),
        AnyJob::CountRules(job) => handle_job(job, |_| space::count_rules(context)),
        AnyJob::DescribeSpace(job) => {
            handle_job(job, |_| fastlas::describe_space(context, u64::MAX))
        }
        AnyJob::Membership(job) => {
            handle_job(job, |job| space::check_membership(context, job.rule))
        }
        AnyJob::Preview(job) => {
            handle_job(job, |job| preview::build_preview(context, job.max_rules))
        }
        AnyJob::Explain(job) => {
            handle_job(job, |job| explain::explain_result(context, &inputs, job))
        }
        AnyJob::PlanEvaluation(job) => {
            handle_job(job, |job| evaluate::create_plan(context, job.partition, inputs))
        }
        AnyJob::TrainFold(job) => {
            handle_job(job, |job| evaluate::train_fold(context, &job.selection))
        }
        AnyJob::TestFold(job) => {
            handle_job(job, |job| evaluate::test_fold(context, &job.selection, job.rules))
        }
        AnyJob::Solve(job) => handle_job(job, |job| solve::solve_context(context, job)),
        AnyJob::Predict(job) => {
            handle_job(job, |job| solve::predict_rows(context, job.hypothesis, &job.table))
        }
        AnyJob::Export(job) => handle_job(job, |job| {
            Ok(ExportResponse { program: export::export_program(context, job.hypothesis)? })
        }),
        AnyJob::Recommend(job) => {
            handle_job(job, |job| preferences::recommend_configurations(context, job))
        }
        AnyJob::Question(job) => handle_job(job, |job| preferences::create_question(context, job)),
        AnyJob::RecordReply(job) => handle_job(job, |job| preferences::record_reply(context, job)),
    }
}

/// Calls `handler`. The signature makes it return the response type that the client expects.
fn handle_job<J: Job>(
    job: J,
    handler: impl FnOnce(J) -> Result<J::Response, JobError>,
) -> Result<AnyResponse, JobError> {
    handler(job).map(Into::into)
}

/// A task that loaded without errors, and the event channel to the client.
struct JobContext<'a> {
    loaded: &'a mut LoadedTask,
    cancel: &'a CancellationToken,
    send: &'a (dyn Fn(Event) + Sync),
}

fn count_examples(task: &Task) -> usize {
    task.examples.len() + task.orderings.len()
}

impl JobContext<'_> {
    fn task(&self) -> &Task {
        &self.loaded.task
    }

    fn build_space(&self) -> Result<Space, JobError> {
        (self.send)(Event::Phase(Phase::Space));
        Space::new(self.task())
            .map_err(|error| self.create_unsupported_error(error.message, error.origin))
    }

    fn parse_rules(&mut self, file: SourceFile) -> Result<Vec<HypothesisRule>, JobError> {
        self.loaded.load_hypothesis(file).map_err(|errors| self.to_job_error(&errors))
    }

    fn create_report(&self, status: Status) -> Report {
        Report::new(status, self.task().dialect, count_examples(self.task()))
    }

    fn build_solution(&self, hypothesis: &Hypothesis, style: RuleStyle) -> Solution {
        let task = self.task();
        let format_rule = self.create_rule_formatter(style);
        let to_learned_rule = |rule: &Candidate| LearnedRule {
            text: format_rule(rule),
            cost: fastlas::get_rule_cost(task, rule),
            location: self.to_source_location(rule.origin),
        };
        let is_solution = hypothesis.is_solution(task);
        Solution {
            score: is_solution.then(|| hypothesis.score()),
            cost: is_solution.then_some(hypothesis.cost),
            penalty: is_solution.then_some(hypothesis.penalty),
            rules: hypothesis.rules.iter().map(to_learned_rule).collect(),
            uncovered: hypothesis.uncovered.iter().map(|it| self.describe_example(*it)).collect(),
            final_penalties: Vec::new(),
        }
    }

    fn describe_example(&self, example_index: ExampleIndex) -> ExampleInfo {
        let task = self.task();
        let (id, location) = (
            example_index.id(task).map(String::from),
            self.to_source_location(example_index.origin(task)),
        );
        ExampleInfo { id, penalty: example_index.penalty(task), location }
    }

    fn create_rule_formatter(&self, style: RuleStyle) -> impl Fn(&Candidate) -> String {
        let ilasp = matches!(style, RuleStyle::Ilasp)
            .then(|| ilasp_format::IlaspFormatter::new(self.task()));
        let decimals = &self.task().decimals;
        move |rule| match (&ilasp, style) {
            (Some(ilasp), _) => ilasp.format_rule(rule),
            (None, RuleStyle::FastLas) => fastlas::format_rule(&rule.rule),
            (None, _) => decimals.mark_integer_bounds(&rule.rule).to_string(),
        }
    }

    fn to_source_location(&self, origin: Origin) -> SourceLocation {
        let file = self.task().files[origin.file as usize].display().to_string();
        SourceLocation { file, line: origin.line, bytes: origin.span.range() }
    }

    /// Creates a diagnostic that spans the whole statement at `origin`.
    fn create_diagnostic(
        &self,
        severity: Severity,
        code: &str,
        message: String,
        origin: Origin,
    ) -> Diagnostic {
        let excerpt =
            Excerpt::in_statement(self.loaded, origin, Span::new(0..origin.span.range().len()));
        Diagnostic { severity, code: code.into(), message, excerpt, notes: Vec::new(), help: None }
    }

    fn send_warning(&self, code: &str, message: String, origin: Origin) {
        (self.send)(Event::Warning(self.create_diagnostic(
            Severity::Warning,
            code,
            message,
            origin,
        )));
    }

    fn to_job_error(&self, errors: &[las_task::TaskError]) -> JobError {
        let to_diagnostic = |error| Diagnostic::from_error(self.loaded, error);
        JobError::Errors(errors.iter().take(MAX_ERRORS).map(to_diagnostic).collect())
    }

    /// Reports an error that only space generation or the solver detects. If
    /// `origin` is `None`, it is reported at line 1.
    fn create_unsupported_error(&self, message: String, origin: Option<Origin>) -> JobError {
        let origin = origin.unwrap_or(Origin { line: 1, ..Origin::default() });
        JobError::Errors(vec![self.create_diagnostic(Severity::Error, "refused", message, origin)])
    }
}
