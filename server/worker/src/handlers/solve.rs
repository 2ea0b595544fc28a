//! Applies a hypothesis to one context, or to each row of a table.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use las_evaluate::{AnswerSetQuery, AnswerSets, BatchEvaluator, HypothesisSolver, ReasoningMode};
use las_syntax::Rule;
use las_table::Schema;
use las_task::Example;
use rayon::prelude::*;

use super::*;

pub(super) fn solve_context(
    job_context: &mut JobContext,
    request: SolveJob,
) -> Result<AnswerSets, JobError> {
    let rules = parse_hypothesis(job_context, request.hypothesis)?;
    let context: Vec<Rule> = match request.context {
        SolveContext::Empty => Vec::new(),
        SolveContext::Named(id) => find_example_by_id(job_context, &id)?.context.to_vec(),
        SolveContext::At { file, offset } => {
            let contains_offset = |origin: Origin| {
                job_context.task().files[origin.file as usize] == file
                    && origin.span.range().contains(&(offset as usize))
            };
            let example =
                iter_examples(job_context).find(|example| contains_offset(example.origin));
            example.ok_or(JobError::Usage("there is no example here".into()))?.context.to_vec()
        }
        SolveContext::Rules(file) => parse_rewritten_rules(job_context, file)?,
    };
    let mut text = String::new();
    context.iter().for_each(|rule| las_ground::write_rule(&mut text, rule));
    compute_answer_sets(
        job_context,
        &HypothesisSolver::new(job_context.task(), &rules, &context),
        &text,
        request.query,
    )
}

pub(super) fn predict_rows(
    job_context: &mut JobContext,
    rules: SourceText,
    table: &TableFile,
) -> Result<Predictions, JobError> {
    let schema = require_schema(job_context)?;
    let rows = schema.rows(&table.source).map_err(|error| table.to_job_error(error))?;
    let rules = parse_hypothesis(job_context, rules)?;
    let (job_context, (target, predicate, _)) =
        (&*job_context, schema.find_target().unwrap_or_default());
    let solver = HypothesisSolver::new(
        &las_evaluate::slice_task(job_context.task(), &rules, predicate),
        &rules,
        &[],
    );
    let contexts: HashSet<&str> = rows.iter().map(|row| &*row.context).collect();
    let batch = BatchEvaluator::new(&solver, predicate, contexts.iter().copied());
    let solved = contexts.into_par_iter().map(|context| {
        let consequences =
            match batch.as_ref().and_then(|batch| batch.compute_consequences(context)) {
                Some(consequences) => consequences,
                None => compute_answer_sets(
                    job_context,
                    &solver,
                    context,
                    AnswerSetQuery::new(ReasoningMode::Cautious),
                )?,
            };
        Ok((context, extract_prediction(&schema, predicate, &consequences)))
    });
    let predictions_by_context: HashMap<&str, _> = solved.collect::<Result<_, JobError>>()?;
    let predictions = rows.iter().map(|row| {
        let (class, rules) = predictions_by_context[&*row.context].clone().unzip();
        RowPrediction {
            id: row.id.clone(),
            line: row.line,
            class,
            rules: rules.unwrap_or_default(),
        }
    });
    Ok(Predictions { target: target.into(), predictions: predictions.collect() })
}

/// Returns the unique class among `consequences` and the rules that derive an atom with its value,
/// or `None` if the class is not unique.
fn extract_prediction(
    schema: &Schema,
    predicate: &str,
    consequences: &AnswerSets,
) -> Option<(String, Vec<String>)> {
    fn split_atom(atom: &str) -> Option<(&str, &str)> {
        atom.strip_suffix(')')?.split_once('(')
    }
    let set = consequences.answer_sets.first()?;
    let atoms = set.derived.iter().map(|it| &it.atom).chain(&set.affected).chain(&set.others);
    let mut values =
        atoms.filter_map(|atom| split_atom(atom)).filter(|(name, _)| *name == predicate);
    let (Some((_, value)), None) = (values.next(), values.next()) else { return None };
    let reasons =
        set.derived.iter().filter(|it| split_atom(&it.atom).is_some_and(|(_, it)| it == value));
    Some((
        schema.find_class(value).unwrap_or(value).into(),
        reasons.flat_map(|it| it.rules.clone()).collect(),
    ))
}

pub(super) fn parse_hypothesis(
    job_context: &mut JobContext,
    file: SourceText,
) -> Result<Vec<Arc<Rule>>, JobError> {
    let written = job_context.parse_rules(SourceFile::new(file.path, file.text.into()))?;
    Ok(written.into_iter().map(|written| written.rule).collect())
}

/// Parses the rules of `file`, and rewrites their decimals for clingo.
pub(super) fn parse_rewritten_rules(
    job_context: &mut JobContext,
    file: SourceText,
) -> Result<Vec<Rule>, JobError> {
    let rules = parse_hypothesis(job_context, file)?;
    Ok(rules.iter().map(|rule| job_context.task().decimals.rewrite_rule(rule)).collect())
}

pub(super) fn find_schema(job_context: &JobContext) -> Result<Option<Schema>, JobError> {
    Schema::from_comments(job_context.loaded.files.iter().map(|file| &*file.text))
        .map_err(|error| JobError::Usage(error.to_string()))
}

pub(super) fn require_schema(job_context: &JobContext) -> Result<Schema, JobError> {
    let missing_message =
        "a table needs a task that `las import` wrote, with its `% column` comments";
    Ok(find_schema(job_context)?
        .ok_or(JobError::Usage(missing_message.into()))?
        .with_categories(job_context.task()))
}

fn compute_answer_sets(
    job_context: &JobContext,
    solver: &HypothesisSolver,
    context: &str,
    query: AnswerSetQuery,
) -> Result<AnswerSets, JobError> {
    let solved = solver.solve_context(context, query, job_context.cancel);
    solved
        .map_err(|error| job_context.create_unsupported_error(error.message, None))?
        .ok_or(JobError::Stopped(StopReason::Cancelled))
}

fn iter_examples<'a>(job_context: &'a JobContext) -> impl Iterator<Item = &'a Example> {
    job_context.task().examples.iter().chain(&job_context.task().prediction)
}

fn find_example_by_id<'a>(job_context: &'a JobContext, id: &str) -> Result<&'a Example, JobError> {
    let id = las_syntax::parse_term(id).map_or(id.to_owned(), |term| term.to_string());
    let mut found = iter_examples(job_context).filter(|example| example.id.as_deref() == Some(&id));
    match (found.next(), found.next()) {
        (Some(example), None) => Ok(example),
        (Some(_), Some(_)) => Err(JobError::Usage(format!("several examples have the id `{id}`"))),
        (None, _) => Err(JobError::Usage(format!("no example has the id `{id}`"))),
    }
}
