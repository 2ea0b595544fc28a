//! Trains and tests each cross-validation fold, in several workers in parallel.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};
use std::thread;
use std::time::Instant;

use indicatif::ProgressBar;
use las_task::Inputs;
use las_worker::*;

use crate::cli::{diagnostics, job, progress};

pub struct Experiment<'a> {
    pub inputs: Inputs,
    pub plan: &'a EvaluationPlan,
    pub scheme: &'a FoldScheme,
    pub cancel: CancellationToken,
}

/// The result of one fold, trained on the first `parts` parts of the other folds.
pub struct FoldResult {
    pub fold: usize,
    pub parts: usize,
    /// The number of examples and orderings in the training set.
    pub training_size: usize,
    pub report: Report,
    pub seconds: f64,
    /// `None` if there is no hypothesis, or if testing was stopped.
    pub test_results: Option<TestResults>,
}

impl Experiment<'_> {
    /// Returns the results sorted by descending `parts`, then by fold.
    pub fn run_folds(&self, limits: WorkerLimits) -> Result<Vec<FoldResult>, JobError> {
        let FoldScheme { folds, parts, .. } = *self.scheme;
        let core_count = thread::available_parallelism().map_or(1, usize::from);
        let thread_count = if limits.thread_count == 0 { core_count } else { limits.thread_count };
        let (run_count, next_index) = (folds * parts, AtomicUsize::new(0));
        let worker_count = thread_count.min(run_count);
        let (bar, seen_warnings) = (progress::create_bar(run_count as u64), Mutex::new(Vec::new()));
        let run_worker = || {
            let mut worker = Worker::new(
                crate::get_executable_path(),
                WorkerLimits { thread_count: thread_count / worker_count, ..limits },
            );
            let indices = std::iter::repeat_with(|| next_index.fetch_add(1, Ordering::Relaxed));
            let results = indices.take_while(|index| *index < run_count).map(|index| {
                let on_event = |event: &Event| handle_event(event, &bar, &seen_warnings);
                let result =
                    self.run_fold(&mut worker, index % folds, parts - index / folds, on_event);
                bar.inc(1);
                result.inspect_err(|_| self.cancel.cancel())
            });
            results.collect::<Result<Vec<FoldResult>, JobError>>()
        };
        let worker_results: Result<Vec<_>, _> = thread::scope(|scope| {
            let handles: Vec<_> = (0..worker_count).map(|_| scope.spawn(run_worker)).collect();
            handles
                .into_iter()
                .map(|thread| thread.join().expect("a client does not panic"))
                .collect()
        });
        let mut results: Vec<FoldResult> = worker_results?.into_iter().flatten().collect();
        results.sort_by_key(|result| (parts - result.parts, result.fold));
        Ok(results)
    }

    fn run_fold(
        &self,
        worker: &mut Worker,
        fold: usize,
        parts: usize,
        on_event: impl Fn(&Event),
    ) -> Result<FoldResult, JobError> {
        let is_training_example = |assignment: FoldAssignment| {
            assignment.part < parts && (assignment.fold != fold || self.plan.test_inputs.is_some())
        };
        let example_indices: Vec<_> = (0..self.plan.assignments.len())
            .filter(|it| is_training_example(self.plan.assignments[*it]))
            .collect();
        let (training_size, started) = (example_indices.len(), Instant::now());
        let job = TrainFoldJob {
            selection: ExampleSelection { example_indices, fingerprint: self.plan.fingerprint },
        };
        let mut report =
            match self.run_job(worker, Request { inputs: self.inputs.clone(), job }, &on_event) {
                Ok(report) => report,
                Err(JobError::Stopped(cause)) => Report {
                    cause: Some(cause),
                    ..Report::new(Status::Stopped, self.plan.dialect, 0)
                },
                Err(failure) => return Err(failure),
            };
        let seconds = started.elapsed().as_secs_f64();
        report.solution.rules.sort_by(|left, right| left.text.cmp(&right.text));
        // Fitted weights may leave a hard example uncovered, and then have no score.
        let has_hypothesis = report.solution.score.is_some() || report.status == Status::Tested;
        let test_results = match has_hypothesis
            .then(|| self.run_job(worker, self.build_test_request(fold, &report), &on_event))
        {
            None => None,
            Some(Ok(test_results)) => Some(test_results),
            Some(Err(JobError::Stopped(cause))) => {
                (report.status, report.cause) = (Status::Stopped, Some(cause));
                None
            }
            Some(Err(failure)) => return Err(failure),
        };
        Ok(FoldResult { fold, parts, training_size, report, seconds, test_results })
    }

    fn run_job<J: Job>(
        &self,
        worker: &mut Worker,
        request: Request<J>,
        on_event: impl Fn(&Event),
    ) -> Result<J::Response, JobError> {
        if self.cancel.is_cancelled() {
            return Err(JobError::Stopped(StopReason::Cancelled));
        }
        worker.run_job(request, &self.cancel, on_event)
    }

    fn build_test_request(&self, fold: usize, report: &Report) -> Request<TestFoldJob> {
        let get_task_inputs = || (self.inputs.clone(), self.plan.fingerprint);
        let (mut inputs, fingerprint) =
            self.plan.test_inputs.clone().unwrap_or_else(get_task_inputs);
        inputs.flags.push(job::NO_TIMEOUT.into());
        let test_cases = self.plan.test_cases.iter().filter(|test_case| test_case.fold == fold);
        let selection = ExampleSelection {
            example_indices: test_cases.map(|test_case| test_case.example_index).collect(),
            fingerprint,
        };
        let rules = report.solution.rules.iter().flat_map(|rule| [&rule.text, "\n"]).collect();
        Request { inputs, job: TestFoldJob { selection, rules } }
    }
}

/// Updates the progress bar. All folds emit the same warnings, so each is printed only once.
fn handle_event(event: &Event, bar: &ProgressBar, seen_warnings: &Mutex<Vec<String>>) {
    match event {
        Event::Tick => bar.set_message(format!(
            "Learned {} of {} hypotheses",
            bar.position(),
            bar.length().unwrap_or(0)
        )),
        Event::Warning(warning) => {
            let mut seen_warnings = seen_warnings.lock().unwrap_or_else(PoisonError::into_inner);
            if !seen_warnings.contains(&warning.to_string()) {
                seen_warnings.push(warning.to_string());
                bar.suspend(|| diagnostics::print_diagnostics(std::slice::from_ref(warning)));
            }
        }
        _ => {}
    }
}
