//! Confirms each optimum with the reference coverage check, which shares no search code with it.
//!
//! The check covers every example if that is cheap, or if a learned rule has more than atoms and
//! comparisons. Otherwise it covers a sample that depends on the task alone.

use las_clingo::CancellationToken;
use las_syntax::{Atom, BodyElement, Head, Literal, Rule, Term, TermKind};
use las_task::Task;
use rustc_hash::FxHashSet;

use crate::evaluation::find_uncovered_examples;
use crate::framework::context::{SearchError, SearchResult};
use crate::{
    ExampleIndex, Hypothesis, Outcome, Status, evaluate_hypothesis, extract_subtask,
    iter_example_indices,
};

// Work is counted in ground atoms and literals, each about a microsecond of the reference check.
// These values keep the check within 15% of `make bench`.
const BASE_BUDGET: usize = 2_500;
/// The budget also grows by the work of one example in this many.
const EXAMPLES_PER_SAMPLE: usize = 1000;
const WORK_PER_SOLVER: usize = 250;
/// The work for each statement that clingo parses.
const WORK_PER_STATEMENT: usize = 10;
/// The number of examples that are checked between two polls of the cancellation token.
const BATCH_SIZE: usize = 1024;

/// Clears the optimal status unless the reference check confirms each hypothesis.
/// `ground_size` is that of the largest context that the search grounded.
pub(super) fn confirm_outcome(
    task: &Task,
    outcome: &mut Outcome,
    ground_size: usize,
    cancel: &CancellationToken,
) {
    if outcome.status != Status::Optimal {
        return;
    }
    let confirm = |hypothesis| confirm_hypothesis(task, hypothesis, ground_size, cancel);
    match outcome.hypotheses.iter().try_for_each(confirm) {
        Ok(()) => {}
        Err(SearchError::Cancelled) => outcome.status = Status::Stopped,
        Err(SearchError::Failed(error)) => {
            // The bound came from the same search, so only the reference result is kept.
            let rescored = outcome
                .hypotheses
                .drain(..)
                .filter_map(|it| evaluate_hypothesis(task, it.rules).ok());
            let best = rescored.filter(|it| it.is_solution(task)).min_by_key(Hypothesis::score);
            outcome.hypotheses.extend(best);
            (outcome.status, outcome.lower_bound) = (Status::Stopped, 0);
            outcome.disagreement = Some(error.message);
        }
    }
}

fn confirm_hypothesis(
    task: &Task,
    hypothesis: &Hypothesis,
    ground_size: usize,
    cancel: &CancellationToken,
) -> SearchResult<()> {
    let mut checked = select_sample(task, hypothesis, ground_size);
    // Debug builds check everything, so that every test does.
    if checked.len() == iter_example_indices(task).count() || cfg!(debug_assertions) {
        let reference = evaluate_hypothesis(task, hypothesis.rules.clone())?;
        compare_coverage(task, hypothesis, iter_example_indices(task), &reference.uncovered)?;
        let (cost, reference_cost) = (hypothesis.cost, reference.cost);
        // The reference check does not evaluate `#inject`, which can add to the cost.
        if cost != reference_cost && task.injections.is_empty() {
            return Err(build_mismatch_error(format!(
                "the cost, {reference_cost} instead of {cost}"
            )));
        }
        return Ok(());
    }
    if !hypothesis.rules.iter().all(|candidate| is_plain_rule(&candidate.rule)) {
        checked = iter_example_indices(task).collect();
    }
    checked.chunks(BATCH_SIZE).try_for_each(|batch| match cancel.is_cancelled() {
        true => Err(SearchError::Cancelled),
        false => confirm_coverage(task, hypothesis, batch),
    })
}

fn confirm_coverage(
    task: &Task,
    hypothesis: &Hypothesis,
    checked: &[ExampleIndex],
) -> SearchResult<()> {
    let (subtask, get_original) = extract_subtask(task, checked);
    let uncovered = find_uncovered_examples(&subtask, hypothesis.rules.clone())?;
    let mut uncovered: Vec<_> = uncovered.into_iter().map(get_original).collect();
    uncovered.sort_unstable();
    compare_coverage(task, hypothesis, checked.iter().copied(), &uncovered)
}

/// `uncovered` is the sorted result of the reference check on `checked`.
fn compare_coverage(
    task: &Task,
    hypothesis: &Hypothesis,
    mut checked: impl Iterator<Item = ExampleIndex>,
    uncovered: &[ExampleIndex],
) -> SearchResult<()> {
    let is_mismatch = |example_index: &ExampleIndex| {
        let is_uncovered = uncovered.binary_search(example_index).is_ok();
        is_uncovered != hypothesis.uncovered.binary_search(example_index).is_ok()
            || is_uncovered && example_index.penalty(task).is_none()
    };
    let Some(example_index) = checked.find(is_mismatch) else { return Ok(()) };
    let origin = example_index.origin(task);
    let file = task.files[origin.file as usize].display();
    Err(build_mismatch_error(format!("the coverage of the example at {file}:{}", origin.line)))
}

fn build_mismatch_error(subject: String) -> SearchError {
    let message = format!("the reference check disagrees with the search on {subject}");
    SearchError::Failed(crate::Error { message, origin: None })
}

/// As many examples and orderings as the budget allows, in a seeded random order, and at least one.
fn select_sample(task: &Task, hypothesis: &Hypothesis, ground_size: usize) -> Vec<ExampleIndex> {
    let mut sample: Vec<_> = iter_example_indices(task).collect();
    fastrand::Rng::with_seed(0).shuffle(&mut sample);
    let statement_count = task.background.len() + hypothesis.rules.len();
    let context_work = WORK_PER_SOLVER + ground_size + WORK_PER_STATEMENT * statement_count;
    let budget = BASE_BUDGET + context_work * sample.len() / EXAMPLES_PER_SAMPLE;
    let mut contexts = FxHashSet::default();
    let mut estimate_work = |index: usize| {
        let example = &task.examples[index];
        let atom_count = example.inclusions.len() + example.exclusions.len();
        let is_new = contexts.insert(&*example.context);
        WORK_PER_STATEMENT * (1 + atom_count)
            + usize::from(is_new) * (context_work + WORK_PER_STATEMENT * example.context.len())
    };
    let mut work = 0;
    let over_budget = sample.iter().position(|example_index| {
        work += match *example_index {
            ExampleIndex::Example(index) => estimate_work(index),
            ExampleIndex::Ordering(index) => {
                let examples = task.orderings[index].iter_example_indices();
                WORK_PER_SOLVER + examples.map(&mut estimate_work).sum::<usize>()
            }
        };
        work > budget
    });
    sample.truncate(over_budget.map_or(usize::MAX, |index| index.max(1)));
    sample
}

/// Whether it has only unconditional literals over variables and values, and no disjunction.
fn is_plain_rule(rule: &Rule) -> bool {
    let is_plain_literal = |literal: &Literal| match &literal.atom {
        Atom::Symbolic(atom) => is_plain_atom(atom),
        Atom::Comparison(left, guards) => {
            is_plain_term(left) && guards.iter().all(|guard| is_plain_term(&guard.term))
        }
        Atom::Boolean(_) => true,
    };
    let is_plain_head = match &rule.head {
        Head::None => true,
        Head::Atom(atom) => is_plain_atom(atom),
        Head::Weak(tuple) => is_plain_term(&tuple.weight) || is_plain_negation(&tuple.weight),
        Head::Disjunction(_) => false,
        Head::Aggregate(choice) => choice.elements.iter().all(|element| {
            element.conditions.is_empty() && element.literal.as_ref().is_some_and(is_plain_literal)
        }),
    };
    let is_plain_element =
        |it: &BodyElement| matches!(it, BodyElement::Literal(literal) if is_plain_literal(literal));
    is_plain_head && rule.body.iter().all(is_plain_element)
}

fn is_plain_atom(atom: &Term) -> bool {
    matches!(atom.kind, TermKind::Function(..)) && is_plain_term(atom)
}

/// `-V`, the form of every negative weight that a mode generates.
fn is_plain_negation(term: &Term) -> bool {
    matches!(&term.kind, TermKind::Unary(las_syntax::UnaryOperator::Minus, it) if is_plain_term(it))
}

fn is_plain_term(term: &Term) -> bool {
    use TermKind::{Anonymous, Binary, Interval, Pool, Unary};
    !term.has_subterm(&mut |it| {
        matches!(it.kind, Anonymous | Binary(..) | Interval(..) | Pool(_) | Unary(..))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn build_task(example_count: usize) -> Task {
        let format_example = |index| format!("#pos(e{index}@1, {{p}}, {{}}, {{ q({index}). }}).\n");
        las_task::from_text(&(0..example_count).map(format_example).collect::<String>()).unwrap()
    }

    #[test]
    fn a_small_task_is_checked_in_full_and_a_large_one_by_a_fixed_sample() {
        let select = |example_count, ground_size| {
            select_sample(&build_task(example_count), &Hypothesis::default(), ground_size)
        };
        assert_eq!(select(5, 10).len(), 5);
        assert_eq!(select(5, 1_000_000).len(), 1);
        assert!((5..50).contains(&select(2000, 10).len()));
        assert_eq!(select(2000, 10), select(2000, 10));
    }

    #[test]
    fn a_sample_detects_incorrect_coverage() {
        let (task, sample) =
            (build_task(100), [ExampleIndex::Example(70), ExampleIndex::Example(3)]);
        let confirm = |uncovered| {
            confirm_coverage(&task, &Hypothesis::new(&task, Vec::new(), uncovered), &sample)
        };
        assert!(confirm(sample.to_vec()).is_ok());
        let Err(SearchError::Failed(error)) = confirm(vec![ExampleIndex::Example(3)]) else {
            panic!()
        };
        assert!(error.message.ends_with(":71"), "{}", error.message);
    }

    #[test]
    fn only_atoms_and_comparisons_of_variables_and_values_are_plain() {
        let is_plain = |text| is_plain_rule(&las_syntax::parse_rules(text).unwrap()[0]);
        for text in ["p(X) :- q(f(X),-1), not r(X), X < 3.", "{ p }.", ":~ q(X). [-X@1, X]"] {
            assert!(is_plain(text), "{text}");
        }
        for text in ["p(X+0) :- q(X).", ":- not q(_).", "p; q.", ":- p : q.", ":- 1 { p }.", "-p."]
        {
            assert!(!is_plain(text), "{text}");
        }
    }
}
