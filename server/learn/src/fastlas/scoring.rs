//! The reference implementation of the cost of written rules: clingo on the scoring programs.

use std::fmt::Write;
use std::ops::ControlFlow;

use itertools::Itertools;
use las_clingo::{CancellationToken, Control, Symbol};
use las_ground::{Predicate, write_rule};
use las_space::{BiasViolation, Candidate, ViolationKind};
use las_syntax::{Head, PlaceholderKind, Rule, Term};
use las_task::{Origin, Task};
use rayon::prelude::*;

use super::desugar::desugar_task;
use super::final_bias::{FinalBias, NEGATIVE_FINAL_PENALTY, append_prediction, find_prediction};
use super::incremental_scorer::compute_rule_cost;
use super::mode_match::{ModeMatch, ModeMatcher, build_violation};
use super::modes::ModeTemplates;
use super::scoring_circuit::{
    AMBIGUOUS_INVERSION, AMBIGUOUS_SCORE, build_in_body_atom, build_in_head_atom,
};
use super::scoring_program::{CostTuple, ScoringProgram, make_predicate};
use super::weights::{MAX_COST, evaluate_weight};
use crate::coverage::CoverageMethod;
use crate::covering::grounding::ContextGrounder;
use crate::framework::context::SearchContext;
use crate::{Error, ExampleIndex, Hypothesis};

/// The cost of a written rule and its membership in the space.
#[derive(Clone, Debug)]
pub struct RuleAssessment {
    /// The cost under `#bias`, whether or not the rule is in the space.
    pub cost: u64,
    /// The declaration of its head.
    pub origin: Option<Origin>,
    /// The bias restrictions that the rule violates.
    pub violations: Vec<BiasViolation>,
}

/// Determines whether each of `rules` is in the space of a task in the FastLAS dialect. A numeric
/// bound may have any value.
pub fn assess_rules(task: &Task, rules: &[&Rule]) -> Result<Vec<RuleAssessment>, Error> {
    let task = &desugar_task(task);
    let mut grounding = ContextGrounder::new(task);
    let modes = ModeTemplates::new(task);
    let search = SearchContext::new(task, &CancellationToken::default(), &|_| {});
    let has_constants = modes.iter_placeholders().any(|it| it.kind == PlaceholderKind::Constant);
    let contexts =
        if has_constants { grounding.ground_observed(&[], &search) } else { Ok(Vec::new()) };
    let constants = contexts
        .and_then(|contexts| super::language::collect_constants(task, &modes, &contexts))
        .map_err(Error::from)?;
    let matcher = ModeMatcher { task, modes: &modes, constants: Some(&constants) };
    let bias = ScoringProgram::load_bias(task)?;
    let bias = ScoringEvaluator::new(&bias);
    rules.par_iter().map(|rule| Ok(bias.assess_rule(matcher.match_rule(rule))?.0)).collect()
}

/// Like [`crate::coverage::compute_coverage`], with the costs that the scoring programs give.
pub(crate) fn evaluate_hypothesis(
    method: CoverageMethod,
    task: &Task,
    mut rules: Vec<Candidate>,
) -> Result<Hypothesis, Error> {
    let task = &desugar_task(&append_prediction(task));
    let modes = ModeTemplates::new(task);
    let matcher = ModeMatcher { task, modes: &modes, constants: None };
    let bias = ScoringProgram::load_bias(task)?;
    let bias = ScoringEvaluator::new(&bias);
    let evaluated = rules.par_iter_mut().map(|candidate| {
        let mode_match = matcher.match_rule(&candidate.rule);
        let rule = task.decimals.rewrite_rule(&candidate.rule).into();
        let (assessment, intermediates) = bias.assess_rule(mode_match)?;
        candidate.cost = assessment.cost.try_into().unwrap_or(u32::MAX);
        Ok((Candidate { rule, ..candidate.clone() }, (assessment.cost, intermediates)))
    });
    let (numeric, scores): (Vec<Candidate>, Vec<_>) = evaluated.collect::<Result<_, Error>>()?;
    let (costs, intermediates): (Vec<u64>, Vec<Vec<Symbol>>) = scores.into_iter().unzip();
    let cost = costs.iter().sum();
    let mut hypothesis =
        Hypothesis { rules, cost, ..crate::coverage::compute_coverage(method, task, numeric)? };
    add_final_costs(task, &mut hypothesis, intermediates.concat())?;
    let prediction = find_prediction(task).map(ExampleIndex::Example);
    hypothesis.uncovered.retain(|example| Some(*example) != prediction);

    check_cost_is_exact(task, &hypothesis)?;
    let score = hypothesis.score();
    match &task.bias.max_cost {
        Some(limit) if score > limit.value.into() && hypothesis.is_solution(task) => Err(Error {
            message: format!("the hypothesis scores {score}, which is above this `#max_penalty`"),
            origin: Some(limit.origin),
        }),
        _ => Ok(hypothesis),
    }
}

fn add_final_costs(
    task: &Task,
    hypothesis: &mut Hypothesis,
    tags: Vec<Symbol>,
) -> Result<(), Error> {
    let final_bias = FinalBias::new(task)?;
    let program = ScoringEvaluator::new(&final_bias.program);
    let answer = program.solve_with_facts(&final_bias.list_facts(tags, &hypothesis.uncovered))?;
    if let Some(origin) = answer.violated_constraint {
        return Err(Error {
            message: "the hypothesis violates this constraint of #final_bias".into(),
            origin: Some(origin),
        });
    }
    let rule_costs = hypothesis.cost;
    let budget = program.list_numbers(&answer, "max_penalty")?.into_iter().min();
    if let Some(budget) = budget.filter(|budget| rule_costs as i64 > *budget) {
        return Err(program.create_error(&format!(
            "the rules cost {rule_costs}, which is above `max_penalty({budget})` of #final_bias"
        )));
    }
    for tuple in program.list_costs(&answer)? {
        let example = final_bias.example_tuples.get(&tuple).copied().map(ExampleIndex::Example);
        if example.is_none_or(|example| hypothesis.uncovered.binary_search(&example).is_err()) {
            hypothesis.cost += u64::try_from(tuple.weight)
                .map_err(|_| program.create_error(NEGATIVE_FINAL_PENALTY))?;
        }
    }
    Ok(())
}

/// The message for a hypothesis whose cost exceeds the limit.
pub const COST_LIMIT: &str = "the hypothesis costs more than the limit of 2^40 - 1";

/// Fails for a hypothesis whose cost may have been clamped to [`MAX_COST`].
pub fn check_cost_is_exact(task: &Task, hypothesis: &Hypothesis) -> Result<(), Error> {
    if hypothesis.cost < MAX_COST {
        return Ok(());
    }
    let mut programs = task.bias.programs.iter().chain(&task.bias.final_programs);
    Err(Error { message: COST_LIMIT.into(), origin: programs.next().map(|it| it.origin) })
}

/// Returns the `penalty` atoms that `#final_bias` derives for a hypothesis, sorted.
pub fn list_final_penalties(task: &Task, hypothesis: &Hypothesis) -> Result<Vec<String>, Error> {
    if task.bias.final_programs.is_empty() {
        return Ok(Vec::new());
    }
    let task = &*append_prediction(task);
    let matcher = ModeMatcher { task, modes: &ModeTemplates::new(task), constants: None };
    let bias = ScoringProgram::load_bias(task)?;
    let bias = ScoringEvaluator::new(&bias);
    let intermediates =
        hypothesis.rules.par_iter().map(|it| Ok(bias.assess_rule(matcher.match_rule(&it.rule))?.1));
    let intermediates = intermediates.collect::<Result<Vec<_>, Error>>()?.concat();
    let mut uncovered = hypothesis.uncovered.clone();
    if let Some(index) = find_prediction(task) {
        let subtask = desugar_task(&task.select_examples(&[index], &[]));
        let rules = rewrite_for_clingo(&desugar_task(task), &hypothesis.rules);
        let is_covered =
            crate::coverage::compute_coverage(CoverageMethod::GroundingFirst, &subtask, rules)?
                .uncovered
                .is_empty();
        uncovered.extend((!is_covered).then_some(ExampleIndex::Example(index)));
    }
    let final_bias = FinalBias::new(task)?;
    let answer_set = ScoringEvaluator::new(&final_bias.program)
        .solve_with_facts(&final_bias.list_facts(intermediates, &uncovered))?;
    let atoms = answer_set.iter_atoms(make_predicate("penalty", 2));
    let penalties =
        atoms.filter_map(|it| Some((evaluate_weight(it.arguments()[0])?, it.arguments()[1])));
    Ok(penalties.sorted().dedup().map(|(weight, id)| format!("penalty({weight},{id})")).collect())
}

/// The rules with their comparisons of decimals rewritten, so that clingo orders them by value.
pub fn rewrite_for_clingo(task: &Task, rules: &[Candidate]) -> Vec<Candidate> {
    let rewrite_candidate = |candidate: &Candidate| Candidate {
        rule: task.decimals.rewrite_rule(&candidate.rule).into(),
        ..candidate.clone()
    };
    rules.iter().map(rewrite_candidate).collect()
}

/// A scoring program in which each constraint is rewritten to derive an atom of
/// `violation_predicate`.
struct ScoringEvaluator<'a> {
    source: &'a ScoringProgram,
    text: String,
    violation_predicate: Predicate,
}

struct ScoringAnswerSet {
    atoms: Vec<Symbol>,
    /// The first statement with a violated constraint.
    violated_constraint: Option<Origin>,
}

impl ScoringEvaluator<'_> {
    fn new(source: &ScoringProgram) -> ScoringEvaluator<'_> {
        let (mut text, violation) = (String::new(), source.names.generate_name("violation"));
        for (index, rule) in source.rules.iter().enumerate() {
            let mut rule = rule.value.clone();
            if rule.head == Head::None {
                rule.head = Head::Atom(Term::function(&*violation, [Term::integer(index as i32)]));
            }
            write_rule(&mut text, &rule);
        }
        ScoringEvaluator { source, text, violation_predicate: make_predicate(&violation, 1) }
    }

    /// Also returns the rule's `intermediate` atoms.
    fn assess_rule(&self, mode_match: ModeMatch) -> Result<(RuleAssessment, Vec<Symbol>), Error> {
        let facts: Vec<Symbol> = mode_match
            .head
            .iter()
            .map(build_in_head_atom)
            .chain(mode_match.body.iter().map(build_in_body_atom))
            .collect();
        let answer = self.solve_with_facts(&facts)?;
        let sum = self.list_costs(&answer)?.iter().map(|tuple| tuple.weight).sum();
        let cost = match self.list_numbers(&answer, "invert")?[..] {
            [] => compute_rule_cost(sum, None),
            [number] => compute_rule_cost(sum, Some(number)),
            _ => return Err(self.create_error(AMBIGUOUS_INVERSION)),
        };
        let mut violations = mode_match.violations;
        if answer.violated_constraint.is_some() {
            violations.push(build_violation(
                ViolationKind::Bias,
                "a constraint of `#bias` rejects it".into(),
                answer.violated_constraint,
            ));
        } else if cost.is_none() {
            let message = format!("its penalties add up to {sum}, which `invert` cannot divide by");
            violations.push(build_violation(ViolationKind::Bias, message, self.source.origin));
        }
        let assessment =
            RuleAssessment { cost: cost.unwrap_or(0), origin: mode_match.origin, violations };
        Ok((assessment, answer.iter_atoms(make_predicate("intermediate", 1)).collect()))
    }

    fn solve_with_facts(&self, facts: &[Symbol]) -> Result<ScoringAnswerSet, Error> {
        let mut text = self.text.clone();
        facts.iter().for_each(|fact| _ = writeln!(text, "{fact}."));
        let mut answers = Vec::new();
        let solved = Control::from_program(&["--models=2"], &text).and_then(|mut control| {
            control.for_each_model(&CancellationToken::default(), &[], |model| {
                answers.push(model.list_atoms());
                ControlFlow::Continue(())
            })
        });
        solved.map_err(|error| self.create_error(&error.message))?;
        let [atoms] =
            <[_; 1]>::try_from(answers).map_err(|_| self.create_error(AMBIGUOUS_SCORE))?;
        let mut answer = ScoringAnswerSet { atoms, violated_constraint: None };
        let violated_index = answer
            .iter_atoms(self.violation_predicate)
            .filter_map(|atom| atom.arguments()[0].as_number())
            .min();
        answer.violated_constraint =
            violated_index.map(|index| self.source.rules[index as usize].origin);
        Ok(answer)
    }

    /// The distinct cost tuples of `penalty/2` and of weak constraints.
    fn list_costs(&self, answer: &ScoringAnswerSet) -> Result<Vec<CostTuple>, Error> {
        let predicates = [make_predicate("penalty", 2), self.source.weak_predicate()];
        let atoms = predicates.into_iter().flat_map(|predicate| answer.iter_atoms(predicate));
        Ok(self.source.group_costs(atoms.map(|atom| ((), atom)))?.into_keys().collect())
    }

    /// The arguments of the atoms of `name/1`.
    fn list_numbers(&self, answer: &ScoringAnswerSet, name: &str) -> Result<Vec<i64>, Error> {
        let atoms = answer.iter_atoms(make_predicate(name, 1));
        atoms.map(|atom| self.source.evaluate_first_argument(atom)).collect()
    }

    fn create_error(&self, message: &str) -> Error {
        Error { message: message.into(), origin: self.source.origin }
    }
}

impl ScoringAnswerSet {
    fn iter_atoms(&self, predicate: Predicate) -> impl Iterator<Item = Symbol> {
        self.atoms.iter().copied().filter(move |atom| Predicate::from_atom(*atom) == predicate)
    }
}
