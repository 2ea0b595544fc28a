//! The reference check: coverage by its definition, with clingo on the background, the hypothesis
//! and a context. Every search is tested against it.

use std::fmt::Write;

use las_clingo::{CancellationToken, Control};
use las_ground::{FreshNames, GroundContext, Grounder, Predicate, SpaceSignature, write_rule};
use las_space::Candidate;
use las_syntax::{Head, Literal, Rule, Term};
use las_task::{Comparand, Example, Ordering, Polarity, Quantifier, Task};
use rayon::prelude::*;

use crate::framework::context::{SearchError, SearchResult};
use crate::framework::cost_encoding::{self, ComparisonSide, GroundedHypothesis, Optimality};
use crate::framework::problem::DistinctContexts;
use crate::{Error, ExampleIndex, Hypothesis};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum CoverageMethod {
    Reference,
    GroundingFirst,
}

pub(crate) fn compute_coverage(
    method: CoverageMethod,
    task: &Task,
    rules: Vec<Candidate>,
) -> Result<Hypothesis, Error> {
    let program =
        task.background.iter().map(|rule| &rule.value).chain(rules.iter().map(|rule| &*rule.rule));
    let program: Vec<&Rule> = program.collect();
    let contexts = DistinctContexts::new(&task.examples);
    let uncovered =
        find_uncovered_examples(method, task, &program, &contexts).and_then(|examples| {
            Ok([examples, find_uncovered_preferences(task, &program, &contexts)?].concat())
        });
    match uncovered {
        Ok(uncovered) => Ok(Hypothesis::new(task, rules, uncovered)),
        Err(SearchError::Failed(error)) => Err(error),
        Err(SearchError::Cancelled) => unreachable!("the reference check cannot be cancelled"),
    }
}

/// Returns the uncovered `#pos` and `#neg` examples.
fn find_uncovered_examples(
    method: CoverageMethod,
    task: &Task,
    program: &[&Rule],
    contexts: &DistinctContexts,
) -> SearchResult<Vec<ExampleIndex>> {
    let mut names = FreshNames::default();
    program
        .iter()
        .copied()
        .chain(contexts.rules.iter().copied().flatten())
        .for_each(|rule| names.reserve_rule_names(rule));
    let mut groups = vec![Vec::new(); contexts.rules.len()];
    for (index, example) in task.examples.iter().enumerate() {
        let atoms = example.inclusions.iter().chain(example.exclusions.iter());
        atoms
            .filter_map(Term::get_signature)
            .for_each(|signature| names.reserve_name(&signature.name));
        if example.polarity != Polarity::Best {
            groups[contexts.context_indices[index]].push(index);
        }
    }
    let extends = names.generate_name("extends");
    let shared_text = format_without_weak_constraints(program.iter().copied());
    let empty_signature = SpaceSignature::default();
    let all_contexts = contexts.rules.iter().copied().flatten();
    let grounder = (method == CoverageMethod::GroundingFirst)
        .then(|| Grounder::new(program.iter().copied(), all_contexts, &empty_signature))
        .transpose()?;
    let evaluated = groups.par_iter().zip(&contexts.rules).map(|(group, context)| {
        let grounded =
            grounder.as_ref().map(|it| it.ground_with_learnable(context, &[])).transpose()?;
        if let Some(grounded) = grounded.filter(GroundContext::is_determined) {
            let is_uncovered = |index: &&usize| {
                let Example { inclusions, exclusions, polarity, .. } = &task.examples[**index];
                grounded.encode_interpretation(inclusions, exclusions).is_some()
                    != (*polarity == Polarity::Positive)
            };
            return Ok(group
                .iter()
                .filter(is_uncovered)
                .copied()
                .map(ExampleIndex::Example)
                .collect());
        }
        let mut text = shared_text.clone() + &format_without_weak_constraints(context.iter());
        for (group_index, example) in group.iter().map(|index| &task.examples[*index]).enumerate() {
            // clingo plans a long body in quadratic time, so each atom gets a separate rule.
            let missing = example.inclusions.iter().cloned().map(Literal::negative);
            for literal in missing.chain(example.exclusions.iter().cloned().map(Literal::positive))
            {
                let _ = writeln!(
                    text,
                    "{extends}({group_index},no) :- {}.",
                    format_violation_body(literal)
                );
            }
            let _ = writeln!(text, "{extends}({group_index}) :- not {extends}({group_index},no).");
        }
        let mut control = Control::from_program(&[], &text)?;
        let mut literals = vec![None; group.len()];
        for atom in control.list_atoms() {
            if let [group_index] = atom.symbol.arguments()
                && Predicate::from_atom(atom.symbol).name.as_str() == extends
            {
                let assumption = (!atom.is_fact).then_some(atom.literal);
                literals[group_index.as_number().unwrap_or_default() as usize] =
                    (assumption != Some(0)).then_some(assumption);
            }
        }
        let mut uncovered = Vec::new();
        for (index, literal) in group.iter().zip(literals) {
            let is_extended = match literal {
                Some(literal) => cost_encoding::to_optional_model(control.find_first_model(
                    &CancellationToken::default(),
                    literal.as_slice(),
                    |_| (),
                )?)?
                .is_some(),
                None => false,
            };
            if is_extended != (task.examples[*index].polarity == Polarity::Positive) {
                uncovered.push(ExampleIndex::Example(*index));
            }
        }
        Ok(uncovered)
    });
    Ok(evaluated.collect::<SearchResult<Vec<_>>>()?.concat())
}

/// Formats a body that is true if `literal` is, including when it negates an undefined atom such as
/// `p(1/0)`.
fn format_violation_body(literal: Literal) -> String {
    match literal.as_symbolic() {
        Some(atom)
            if literal.sign != las_syntax::Sign::Positive
                && las_ground::evaluate_term(atom).is_none() =>
        {
            "#true".into()
        }
        _ => literal.to_string(),
    }
}

fn format_without_weak_constraints<'a>(rules: impl Iterator<Item = &'a Rule>) -> String {
    let mut text = String::new();
    rules
        .filter(|rule| !matches!(rule.head, Head::Weak(_)))
        .for_each(|rule| write_rule(&mut text, rule));
    text
}

/// Returns the uncovered orderings and `#best` examples.
fn find_uncovered_preferences(
    task: &Task,
    program: &[&Rule],
    contexts: &DistinctContexts,
) -> SearchResult<Vec<ExampleIndex>> {
    let best =
        task.examples.iter().enumerate().filter(|(_, example)| example.polarity == Polarity::Best);
    let example_indices = best.map(|(index, _)| ExampleIndex::Example(index));
    let example_indices: Vec<_> =
        example_indices.chain((0..task.orderings.len()).map(ExampleIndex::Ordering)).collect();
    if example_indices.is_empty() {
        return Ok(example_indices);
    }
    let empty_signature = SpaceSignature::default();
    let grounder = Grounder::new(
        program.iter().copied(),
        contexts.rules.iter().copied().flatten(),
        &empty_signature,
    )?;
    let grounded =
        contexts.rules.par_iter().map(|rules| grounder.ground_with_learnable(rules, &[]));
    let grounded: Vec<GroundContext> = grounded.collect::<Result<_, _>>()?;
    let get_extension = |index: usize| {
        let (context, example) =
            (&grounded[contexts.context_indices[index]], &task.examples[index]);
        Some((
            GroundedHypothesis::from_context(context),
            context.encode_interpretation(&example.inclusions, &example.exclusions)?,
        ))
    };
    let cancel = CancellationToken::default();
    let evaluated = example_indices.into_par_iter().map(|example_index| {
        let is_covered = match example_index {
            ExampleIndex::Example(index) => match get_extension(index) {
                Some((hypothesis, literals)) => {
                    matches!(
                        cost_encoding::check_optimality(&hypothesis, &literals, &cancel)?,
                        Optimality::Optimal
                    )
                }
                None => false,
            },
            ExampleIndex::Ordering(index) => {
                let ordering = &task.orderings[index];
                find_witness_pair(ordering, get_extension, &cancel)?.is_some()
                    == (ordering.quantifier == Quantifier::Brave)
            }
        };
        Ok((!is_covered).then_some(example_index))
    });
    Ok(evaluated.collect::<SearchResult<Vec<_>>>()?.into_iter().flatten().collect())
}

/// Finds a pair of answer sets in the ordering's [`cost_encoding::get_witness_relation`].
/// `get_extension` returns an example's grounded hypothesis and literals.
pub(crate) fn find_witness_pair<'a>(
    ordering: &Ordering,
    get_extension: impl Fn(usize) -> Option<(GroundedHypothesis<'a>, Vec<las_ground::GroundLiteral>)>,
    cancel: &CancellationToken,
) -> SearchResult<Option<[cost_encoding::AnswerSet; 2]>> {
    let Some((hypothesis, literals)) = get_extension(ordering.left) else { return Ok(None) };
    let other;
    let right = match &ordering.right {
        Comparand::Costs(costs) => ComparisonSide::Fixed(costs),
        Comparand::Example(right) => {
            other = get_extension(*right);
            let Some((hypothesis, literals)) = &other else { return Ok(None) };
            ComparisonSide::Extending(hypothesis, literals)
        }
    };
    cost_encoding::find_pair(
        ComparisonSide::Extending(&hypothesis, &literals),
        cost_encoding::get_witness_relation(ordering),
        right,
        cancel,
    )
}
