//! Alternative optima, and examples that distinguish them from the first optimum.

use std::collections::BTreeSet;
use std::fmt::Write;

use itertools::Itertools;
use las_clingo::Symbol;
use las_ground::Predicate;
use las_learn::{Hypothesis, Status};
use las_syntax::{BodyElement, Joined, ModeKind, Rule, Term};
use las_task::{Dialect, Example, Options, Origin, Polarity, Task};

use crate::mus::collect_context_rules;
use crate::mus_explanation::{collect_affected_predicates, collect_learnable_predicates};
use crate::program::AnswerSet;
use crate::variant::solve_to_optimality;
use crate::{ExplainedProgram, LearningAttempt, Result, TimeBudget};

/// The maximum number of answer sets compared per context.
const MAX_ANSWER_SETS: usize = 2000;

/// Each context requires a search over all examples. If the context count times the example count
/// exceeds this, only [`SAMPLED_CONTEXTS`] contexts are tried.
const MAX_WORK: usize = 1_000_000;
const SAMPLED_CONTEXTS: usize = 10;

#[derive(Clone, Debug)]
pub struct Alternative {
    pub hypothesis: Hypothesis,
    /// `None` if no context of the task was found to distinguish `hypothesis` from the optimum.
    pub distinguishing_example: Option<DistinguishingExample>,
}

/// An example that one of two hypotheses covers as a positive, and the other as a negative.
#[derive(Clone, Debug)]
pub struct DistinguishingExample {
    pub positive: String,
    pub negative: String,
    /// Whether the first optimum covers `positive`, rather than `negative`.
    pub optimum_covers_positive: bool,
    /// The location of the example whose context is used.
    pub origin: Origin,
}

/// Returns up to `max_count` hypotheses with the score of `optimum`. An empty result proves that
/// there are none or, in the FastLAS dialect, that none derives other head atoms in a context of
/// the task.
pub fn find_alternatives(
    task: &Task,
    optimum: &Hypothesis,
    max_count: usize,
    budget: &TimeBudget,
) -> Result<Vec<Alternative>> {
    let (mut ties, is_complete) = match task.dialect {
        Dialect::Ilasp => find_next_best(task, max_count, &budget.split_budget(2))?,
        Dialect::FastLas => {
            find_deviating_optima(task, optimum, max_count, &budget.split_budget(2))?
        }
    };
    ties.retain(|it| {
        it.score() == optimum.score()
            && canonicalize_hypothesis(it) != canonicalize_hypothesis(optimum)
    });
    if !is_complete {
        let stop_error = budget.record_timeout();
        if ties.is_empty() {
            return Err(stop_error);
        }
    }
    let program = ExplainedProgram::new(task, &optimum.rules);
    let ties =
        ties.into_iter().take(max_count).zip(generate_unused_ids(task)).map(|(hypothesis, id)| {
            let distinguishing_example = match find_distinguishing_example(
                &program,
                &ExplainedProgram::new(task, &hypothesis.rules),
                &id,
                budget,
            ) {
                Err(crate::Error::Stopped) => None,
                distinguishing_example => distinguishing_example?,
            };
            Ok(Alternative { hypothesis, distinguishing_example })
        });
    ties.collect()
}

fn canonicalize_hypothesis(hypothesis: &Hypothesis) -> BTreeSet<Rule> {
    hypothesis.rules.iter().map(|it| las_space::canonicalize_rule(&it.rule)).collect()
}

fn generate_unused_ids(task: &Task) -> impl Iterator<Item = String> {
    let used_ids: BTreeSet<&str> = task.examples.iter().filter_map(|it| it.id.as_deref()).collect();
    (1..).map(|index| format!("decide{index}")).filter(move |id| !used_ids.contains(&**id))
}

fn find_next_best(
    task: &Task,
    max_count: usize,
    budget: &TimeBudget,
) -> Result<(Vec<Hypothesis>, bool)> {
    let options = Options { timeout: None, gap: 0, best: max_count + 1, ..task.options.clone() };
    let outcome = las_learn::learn(
        &Task { options, ..task.clone() },
        Default::default(),
        &budget.cancel,
        &|_| {},
    )?;
    let has_worse = !outcome.hypotheses.iter().map(Hypothesis::score).all_equal();
    Ok((outcome.hypotheses, has_worse || outcome.status != Status::Stopped))
}

/// For a space that cannot be enumerated: searches for optima without one of the modes that
/// `optimum` uses, and then for an optimum that derives different atoms in each context.
fn find_deviating_optima(
    task: &Task,
    optimum: &Hypothesis,
    max_count: usize,
    budget: &TimeBudget,
) -> Result<(Vec<Hypothesis>, bool)> {
    let program = ExplainedProgram::new(task, &optimum.rules);
    let used: BTreeSet<_> = (optimum.rules.iter().flat_map(|it| &it.rule.body))
        .filter_map(|element| match element {
            BodyElement::Literal(it) => Some((it.sign, it.as_symbolic()?.get_signature()?)),
            _ => None,
        })
        .collect();
    let without_mode = used.into_iter().map(|(sign, signature)| {
        let mut variant = task.clone();
        variant.bias.modes.retain(|mode| {
            let mode_signature = mode.literal.as_symbolic().and_then(Term::get_signature);
            (mode.kind, mode.literal.sign, mode_signature.as_ref())
                != (ModeKind::Body, sign, Some(&signature))
        });
        Ok((variant.bias.modes.len() < task.bias.modes.len()).then_some(variant))
    });
    let contexts =
        task.examples.iter().unique_by(|example| collect_context_rules(example)).collect_vec();
    let checks_all_contexts = contexts.len().saturating_mul(task.examples.len()) <= MAX_WORK
        || contexts.len() <= SAMPLED_CONTEXTS;
    let checked_contexts =
        contexts.into_iter().take(if checks_all_contexts { usize::MAX } else { SAMPLED_CONTEXTS });
    let context_variants =
        checked_contexts.map(|example| build_deviating_task(task, &program, example, budget));

    let mut found: Vec<Hypothesis> = Vec::new();
    for variant in without_mode.chain(context_variants) {
        let variant = match variant {
            _ if found.len() == max_count => break,
            Ok(Some(variant)) => variant,
            Ok(None) => continue,
            Err(crate::Error::Stopped) => return Ok((found, false)),
            Err(error) => return Err(error),
        };
        match solve_to_optimality(variant, budget)? {
            LearningAttempt::Solved { hypothesis, .. } if hypothesis.score() == optimum.score() => {
                let is_new = found
                    .iter()
                    .chain([optimum])
                    .all(|it| canonicalize_hypothesis(it) != canonicalize_hypothesis(&hypothesis));
                found.extend(is_new.then_some(hypothesis));
            }
            LearningAttempt::Solved { is_optimal: true, .. } | LearningAttempt::Unsatisfiable => {}
            _ => return Ok((found, false)),
        }
    }
    let is_complete = checks_all_contexts || found.len() == max_count;
    Ok((found, is_complete))
}

/// Returns `task` with an added example that requires a head atom that `program` never derives in
/// the context of `example`, or the absence of one that it always derives.
fn build_deviating_task(
    task: &Task,
    program: &ExplainedProgram,
    example: &Example,
    budget: &TimeBudget,
) -> Result<Option<Task>> {
    let (sets, is_exhaustive) = program.enumerate_answer_sets(example, MAX_ANSWER_SETS, budget)?;
    if !is_exhaustive {
        return Err(budget.record_timeout());
    }
    let heads = collect_learnable_predicates(task);
    let [differs, possible] = ["differs", "possible"].map(|name| program.names.generate_name(name));
    let mut text = String::new();
    for atom in
        sets.iter().flatten().filter(|it| heads.contains(&Predicate::from_atom(**it))).unique()
    {
        let _ = writeln!(text, "{possible}({atom}).");
        if sets.iter().all(|set| set.contains(atom)) {
            let _ = writeln!(text, "{differs} :- not {atom}.");
        }
    }
    for head in heads.iter().sorted_by_key(|it| (it.name.as_str(), it.arity, it.negated)) {
        let variables = (0..head.arity).map(|index| Term::variable(format!("X{index}")));
        let atom = Term::function(head.name.as_str(), variables);
        let atom = if head.negated { atom.into_negated() } else { atom };
        let _ = writeln!(text, "{differs} :- {atom}, not {possible}({atom}).");
    }
    let rules = las_syntax::parse_rules(&text).expect("clingo's atoms can be read back");
    let mut variant = task.clone();
    variant.examples.push(Example {
        polarity: Polarity::Positive,
        penalty: None,
        inclusions: [Term::constant(differs)].into(),
        exclusions: [].into(),
        context: example.context.iter().cloned().chain(rules).collect(),
        ..example.clone()
    });
    Ok(Some(variant))
}

/// Finds an example that distinguishes `first` from `other`, trying the smallest contexts first.
fn find_distinguishing_example(
    first: &ExplainedProgram,
    other: &ExplainedProgram,
    id: &str,
    budget: &TimeBudget,
) -> Result<Option<DistinguishingExample>> {
    let task = &first.task;
    let (heads, affected_predicates) =
        (collect_learnable_predicates(task), collect_affected_predicates(task));
    // Learned predicates come first, then those that depend on them, since these are the most
    // meaningful to the user.
    let rank = |atom: &Symbol| {
        let predicate = Predicate::from_atom(*atom);
        (!heads.contains(&predicate), !affected_predicates.contains(&predicate), *atom)
    };
    let contexts = task.examples.iter().unique_by(|example| collect_context_rules(example));
    for example in contexts.sorted_by_key(|example| example.context.len()) {
        let first_sets = first.enumerate_answer_sets(example, MAX_ANSWER_SETS, budget)?;
        let other_sets = other.enumerate_answer_sets(example, MAX_ANSWER_SETS, budget)?;
        for (optimum_covers_positive, (sets, _), (opposing_sets, is_exhaustive)) in
            [(true, &first_sets, &other_sets), (false, &other_sets, &first_sets)]
        {
            let opposing_index: BTreeSet<&AnswerSet> = opposing_sets.iter().collect();
            let Some(set) = sets.iter().find(|set| *is_exhaustive && !opposing_index.contains(set))
            else {
                continue;
            };
            let (included, excluded) = find_separating_atoms(set, opposing_sets, rank);
            let parts = format!(
                "({id}, {{{}}}, {{{}}}, {{{}}}).",
                Joined(&included, ", "),
                Joined(&excluded, ", "),
                example.context.iter().map(|rule| task.decimals.get_original(rule)).join(" ")
            );
            let (positive, negative) = (format!("#pos{parts}"), format!("#neg{parts}"));
            let origin = example.origin;
            return Ok(Some(DistinguishingExample {
                positive,
                negative,
                optimum_covers_positive,
                origin,
            }));
        }
        if !first_sets.1 || !other_sets.1 {
            budget.record_timeout();
        }
    }
    Ok(None)
}

/// Returns a few inclusions and exclusions that `set` satisfies and none of `opposing_sets` does.
fn find_separating_atoms<K: Ord>(
    set: &AnswerSet,
    opposing_sets: &[AnswerSet],
    rank: impl Fn(&Symbol) -> K,
) -> (Vec<Symbol>, Vec<Symbol>) {
    let mut chosen: Vec<Symbol> = Vec::new();
    for opposing_set in opposing_sets {
        if chosen.iter().all(|atom| set.contains(atom) == opposing_set.contains(atom)) {
            chosen.extend(set.symmetric_difference(opposing_set).min_by_key(|atom| rank(atom)));
        }
    }
    chosen.into_iter().partition(|atom| set.contains(atom))
}
