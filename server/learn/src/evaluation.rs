//! The cost and coverage of given rules, in either dialect.

use std::borrow::Cow;

use las_space::Candidate;
use las_task::{Dialect, Task};

use crate::coverage::{CoverageMethod, compute_coverage};
use crate::fastlas::desugar::desugar_task;
use crate::fastlas::scoring;
use crate::{Error, ExampleIndex, Hypothesis};

/// Evaluates `rules` on `task`. They need not be in its space, nor cover its hard examples. In the
/// FastLAS dialect their costs come from its scoring programs.
pub fn evaluate_hypothesis(task: &Task, rules: Vec<Candidate>) -> Result<Hypothesis, Error> {
    evaluate_with_method(CoverageMethod::Reference, task, rules)
}

/// Like [`evaluate_hypothesis`], but skips the solver for the examples that grounding alone
/// decides.
pub fn evaluate_hypothesis_fast(task: &Task, rules: Vec<Candidate>) -> Result<Hypothesis, Error> {
    evaluate_with_method(CoverageMethod::GroundingFirst, task, rules)
}

/// The examples that `rules` leave uncovered by the reference check, without running any scoring
/// program.
pub(crate) fn find_uncovered_examples(
    task: &Task,
    mut rules: Vec<Candidate>,
) -> Result<Vec<ExampleIndex>, Error> {
    let mut task = Cow::Borrowed(task);
    if task.dialect == Dialect::FastLas {
        task = Cow::Owned(desugar_task(&task));
        rules.iter_mut().for_each(|it| it.rule = task.decimals.rewrite_rule(&it.rule).into());
    }
    Ok(compute_coverage(CoverageMethod::Reference, &task, rules)?.uncovered)
}

fn evaluate_with_method(
    method: CoverageMethod,
    task: &Task,
    rules: Vec<Candidate>,
) -> Result<Hypothesis, Error> {
    match task.dialect {
        Dialect::Ilasp => compute_coverage(method, task, rules),
        Dialect::FastLas => scoring::evaluate_hypothesis(method, task, rules),
    }
}
