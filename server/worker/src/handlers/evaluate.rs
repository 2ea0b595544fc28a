//! Plans an evaluation, and trains and tests its folds.

use std::hash::{DefaultHasher, Hash, Hasher};

use las_evaluate::TestResults;
use las_table::Schema;

use super::*;

pub(super) fn create_plan(
    job_context: &JobContext,
    partition: PartitionParams,
    mut inputs: Inputs,
) -> Result<EvaluationPlan, JobError> {
    let task = job_context.task();
    let assignments =
        las_evaluate::assign_folds(task, &partition.scheme).map_err(JobError::Usage)?;
    let (dialect, fingerprint) = (task.dialect, compute_fingerprint(job_context));
    let Some(test) = partition.test else {
        let test_cases = collect_test_cases(job_context, 0).map(|test_case| TestCase {
            fold: assignments[test_case.example_index].fold,
            ..test_case
        });
        return Ok(EvaluationPlan {
            dialect,
            test_cases: test_cases.collect(),
            assignments,
            fingerprint,
            test_inputs: None,
        });
    };
    let SourceText { path, text } = load_test_examples(job_context, test)?;
    let name = path.display().to_string();
    if task
        .files
        .iter()
        .any(|file| las_task::canonicalize_path(file) == las_task::canonicalize_path(&path))
    {
        return Err(JobError::Usage(format!("the test file {name} is also part of the task")));
    }
    inputs.files.push(path.clone());
    inputs.overlays.push((path, text));
    inputs.flags.push(format!("--dialect={}", dialect.name()));
    let loaded =
        &mut las_task::load_task(&inputs).map_err(|error| JobError::Usage(error.to_string()))?;
    let test_context = JobContext { loaded, cancel: job_context.cancel, send: job_context.send };
    if !test_context.loaded.errors.is_empty() {
        return Err(test_context.to_job_error(&test_context.loaded.errors));
    }
    let test_cases: Vec<TestCase> = collect_test_cases(&test_context, task.files.len()).collect();
    if test_cases.is_empty() {
        return Err(JobError::Usage(format!("the test file {name} has no examples")));
    }
    Ok(EvaluationPlan {
        dialect,
        assignments,
        fingerprint,
        test_cases,
        test_inputs: Some((inputs, compute_fingerprint(&test_context))),
    })
}

pub(super) fn train_fold(
    job_context: &mut JobContext,
    selection: &ExampleSelection,
) -> Result<Report, JobError> {
    check_unchanged(job_context, selection)?;
    job_context.loaded.task =
        las_evaluate::build_subtask(job_context.task(), &selection.example_indices);
    if job_context.task().options.fits_weights {
        return preferences::fit_weights(job_context);
    }
    // A cache from another fold would leak this fold's test examples.
    let cache = None;
    learn::run_learner(job_context, cache, None, RuleStyle::Clingo)
}

pub(super) fn test_fold(
    job_context: &mut JobContext,
    selection: &ExampleSelection,
    rules: String,
) -> Result<TestResults, JobError> {
    check_unchanged(job_context, selection)?;
    let rules = solve::parse_hypothesis(
        job_context,
        SourceText { path: "hypothesis".into(), text: rules },
    )?;
    las_evaluate::evaluate_test_set(job_context.task(), &selection.example_indices, &rules)
        .map_err(|error| job_context.create_unsupported_error(error.message, error.origin))
}

fn load_test_examples(job_context: &JobContext, test: TestFile) -> Result<SourceText, JobError> {
    match test {
        TestFile::Table(table) => {
            let text = solve::require_schema(job_context)?
                .format_examples(&table.source)
                .map_err(|it| table.to_job_error(it))?;
            Ok(SourceText { path: table.path, text })
        }
        TestFile::Examples(file) if matches!(Schema::from_comments([&*file.text]), Ok(Some(_))) => {
            Err(JobError::Usage(format!(
                "{} was imported with scales and classes of its own; give `--test` the table itself",
                file.path.display()
            )))
        }
        TestFile::Examples(file) => Ok(file),
    }
}

/// Returns the examples and orderings whose file index is at least `first_file`.
fn collect_test_cases(
    job_context: &JobContext,
    first_file: usize,
) -> impl Iterator<Item = TestCase> {
    let task = job_context.task();
    let examples = task.examples.iter().map(|it| (&it.id, it.origin, false));
    let all = examples.chain(task.orderings.iter().map(|it| (&it.id, it.origin, true))).enumerate();
    let tested = all.filter(move |(_, (_, origin, _))| origin.file as usize >= first_file);
    tested.map(|(index, (id, origin, is_ordering))| {
        let id = id.as_ref().map(ToString::to_string);
        TestCase {
            example_index: index,
            fold: 0,
            id,
            is_ordering,
            location: job_context.to_source_location(origin),
        }
    })
}

fn compute_fingerprint(job_context: &JobContext) -> u64 {
    let mut hasher = DefaultHasher::new();
    job_context.loaded.files.iter().for_each(|file| file.text.hash(&mut hasher));
    hasher.finish()
}

fn check_unchanged(job_context: &JobContext, selection: &ExampleSelection) -> Result<(), JobError> {
    match compute_fingerprint(job_context) == selection.fingerprint {
        true => Ok(()),
        false => Err(JobError::Usage("the task's files changed while it was evaluated".into())),
    }
}
