//! Solves any `#bias` program with clingo. Given a generated rule's facts, each answer set
//! describes one rule.

use std::fmt::Write;
use std::ops::ControlFlow;
use std::sync::Arc;

use itertools::Itertools;
use las_clingo::{CancellationToken, Control};
use las_syntax::{Head, Rule, Term};
use las_task::{Located, Origin};

use super::facts::{self, BIAS_PREDICATES, BiasPredicate, RuleEncoder};
use super::{Bias, BiasEvaluator};
use crate::generate::{RuleView, SpaceGenerator};
use crate::tags::strip_tags;
use crate::value::Value;
use crate::{Candidate, Error, canonicalize_rule, compute_rule_length};

/// The size limit of a space that clingo builds, which is stored in memory.
const MAX_RULES: usize = 1_000_000;

/// The number of generated rules per grounding. A program joins their literals, so larger batches
/// are slower.
const BATCH_SIZE: usize = 128;

type Facts = Vec<(BiasPredicate, Value)>;

/// A generated rule under one numbering.
struct NumberedRule {
    /// Entries with the same `rule_id` are numberings of one rule.
    rule_id: usize,
    candidate: Candidate,
    facts: Facts,
}

pub(super) fn build_rules(
    bias: &Bias,
    generator: &SpaceGenerator,
) -> Result<Vec<Candidate>, Error> {
    let mut builder = SpaceBuilder { bias, generator, rules: Vec::new(), has_new_rules: false };
    if !generator.options.bias_defines_space {
        builder.add_generated_rules()?;
    } else if let Some(first) = bias.rules.first() {
        for (_, answer) in solve_bias_program(bias, &bias.rules, &[&Facts::new()])? {
            builder.add_answer_set(&answer, None, first.origin)?;
        }
    }
    let rules = builder.rules.into_iter().sorted_by_key(|candidate| candidate.cost);
    if !builder.has_new_rules {
        return Ok(rules.unique_by(|candidate| Arc::as_ptr(&candidate.rule)).collect());
    }
    Ok(rules.unique_by(|candidate| canonicalize_rule(&strip_tags(&candidate.rule))).collect())
}

/// Returns the index of the first constraint with which the program has no answer set for the rule.
pub(super) fn find_violation(bias: &Bias, view: &RuleView) -> Option<usize> {
    let fact_sets = list_numberings(bias, view).map(|view| encode_facts(&view)).collect_vec();
    let is_constraint = |rule: &Located<Rule>| rule.value.head == Head::None;
    bias.rules.iter().positions(is_constraint).find(|last| {
        let kept =
            bias.rules.iter().enumerate().filter(|(index, it)| index <= last || !is_constraint(it));
        let rules = kept.map(|(_, rule)| rule.clone()).collect_vec();
        solve_bias_program(bias, &rules, &fact_sets.iter().collect_vec())
            .is_ok_and(|found| found.is_empty())
    })
}

struct SpaceBuilder<'a> {
    bias: &'a Bias,
    generator: &'a SpaceGenerator,
    rules: Vec<Candidate>,
    /// Whether an answer set described a rule other than its input.
    has_new_rules: bool,
}

impl SpaceBuilder<'_> {
    fn add_generated_rules(&mut self) -> Result<(), Error> {
        let (bias, generator) = (self.bias, self.generator);
        if exceeds_rule_limit(bias, generator) {
            return Err(create_rule_limit_error(bias));
        }
        let mut evaluator = BiasEvaluator::new(bias);
        let (mut batch, mut rule_id, mut result) = (Vec::new(), 0, Ok(()));
        for form in &generator.forms {
            let _ = generator.create_partial_rule(form).visit_subtree(
                form.max_size(),
                &mut |partial_rule| {
                    if let Some(view) = evaluator.accept_rule(partial_rule) {
                        rule_id += 1;
                        batch.extend(list_numberings(bias, &view).map(|view| NumberedRule {
                            rule_id,
                            candidate: view.to_candidate(partial_rule.find_origin()),
                            facts: encode_facts(&view),
                        }));
                    }
                    if batch.len() >= BATCH_SIZE {
                        result = self.add_batch(&std::mem::take(&mut batch));
                    }
                    if result.is_ok() {
                        ControlFlow::Continue(true)
                    } else {
                        ControlFlow::Break(())
                    }
                },
            );
            result.clone()?;
        }
        self.add_batch(&batch)
    }

    fn add_batch(&mut self, batch: &[NumberedRule]) -> Result<(), Error> {
        let facts = batch.iter().map(|numbered_rule| &numbered_rule.facts).collect_vec();
        // Only the first numbering of a rule that has an answer set is used.
        let mut representative: Option<usize> = None;
        for (index, answer) in solve_bias_program(self.bias, &self.bias.rules, &facts)? {
            let numbered_rule = &batch[index];
            if representative
                .is_none_or(|other| other == index || batch[other].rule_id != numbered_rule.rule_id)
            {
                representative = Some(index);
                self.add_answer_set(&answer, Some(numbered_rule), numbered_rule.candidate.origin)?;
            }
        }
        Ok(())
    }

    fn add_answer_set(
        &mut self,
        answer: &Facts,
        input: Option<&NumberedRule>,
        origin: Origin,
    ) -> Result<(), Error> {
        let (description, costs) =
            answer.split_at(answer.partition_point(|it| it.0 != BiasPredicate::Cost));
        let mut candidate = match input.filter(|numbered_rule| numbered_rule.facts == description) {
            Some(numbered_rule) => numbered_rule.candidate.clone(),
            None => match self.decode_candidate(description, origin) {
                Some(candidate) => candidate,
                None => return Ok(()),
            },
        };
        if !costs.is_empty() {
            let get_cost = |(_, row): &(BiasPredicate, Value)| {
                Some(i64::from(row.as_function()?.1[0].as_integer()?))
            };
            let sum: Option<i64> = costs.iter().map(get_cost).sum();
            candidate.cost = sum.and_then(|sum| sum.try_into().ok()).ok_or_else(|| {
                let rule = &candidate.rule;
                let message =
                    format!("the `cost/2` atoms of `{rule}` must add up to a number from 0 on");
                Error::with_origin(self.bias.rules[0].origin, message)
            })?;
        }
        self.rules.push(candidate);
        Ok(())
    }

    /// Returns the rule that `description` encodes, if it is safe.
    fn decode_candidate(
        &mut self,
        description: &[(BiasPredicate, Value)],
        origin: Origin,
    ) -> Option<Candidate> {
        let (mut rule, type_atom_count) = facts::decode_rule(description)?;
        let mut variables = Vec::new();
        for element in
            rule.body.iter().filter(|it| matches!(it, las_syntax::BodyElement::Literal(_)))
        {
            element.for_each_root(&mut |root, _| {
                root.for_each_variable(&mut |name, _| variables.push(name.clone()));
            });
        }
        let mut exclusive_level = None;
        if let Head::Weak(tuple) = &mut rule.head {
            let tag = format!("{}0_b{}", self.generator.tag_prefix, self.rules.len());
            let variables = variables.into_iter().sorted().dedup().map(Term::variable);
            tuple.terms = variables.chain([Term::constant(tag)]).collect();
            let level = tuple.level.as_ref().and_then(Term::as_integer);
            exclusive_level = level.filter(|_| !self.generator.options.many_weak_per_level);
        }
        self.has_new_rules = true;
        let cost = compute_rule_length(&rule) - type_atom_count;
        let is_safe = las_syntax::find_unsafe_variables(&rule).is_empty();
        is_safe.then(|| Candidate { rule: Arc::new(rule), cost, origin, exclusive_level })
    }
}

/// Counting takes a fraction of the time that clingo takes for the same number of rules.
fn exceeds_rule_limit(bias: &Bias, generator: &SpaceGenerator) -> bool {
    let (mut evaluator, mut count) = (BiasEvaluator::new(bias), 0);
    generator.forms.iter().any(|form| {
        let flow = generator.create_partial_rule(form).visit_subtree(
            form.max_size(),
            &mut |partial_rule| {
                count += usize::from(evaluator.accept_rule(partial_rule).is_some());
                if count > MAX_RULES { ControlFlow::Break(()) } else { ControlFlow::Continue(true) }
            },
        );
        flow.is_break()
    })
}

fn list_numberings<'a>(bias: &Bias, view: &RuleView<'a>) -> impl Iterator<Item = RuleView<'a>> {
    view.iter_renumberings().take(if bias.is_numbering_sensitive { usize::MAX } else { 1 })
}

fn encode_facts(view: &RuleView) -> Facts {
    let mut facts = Facts::new();
    RuleEncoder::default().encode_rule(view, |predicate, row| facts.push((predicate, row)));
    facts.sort();
    facts
}

/// Returns the distinct answer sets of `rules` on each of `fact_sets`, with the index of that set.
fn solve_bias_program(
    bias: &Bias,
    rules: &[Located<Rule>],
    fact_sets: &[&Facts],
) -> Result<Vec<(usize, Facts)>, Error> {
    let convert_error = |error: las_clingo::Error| {
        let line = error.message.split(':').nth(1).and_then(|line| line.parse::<usize>().ok());
        let rule = line.and_then(|line| rules.get(line.checked_sub(1)?)).or(rules.first());
        let message = format!("clingo refuses this `#bias` program: {}", error.message);
        Error { message, origin: rule.map(|rule| rule.origin) }
    };
    let arguments = ["--models=0", "--project", "--opt-mode=ignore"];
    let mut control = Control::from_program(&arguments, &format_program(bias, rules, fact_sets))
        .map_err(convert_error)?;
    let mut found = Vec::new();
    let result = control.for_each_model(&CancellationToken::default(), &[], |model| {
        let (mut index, mut answer) = (0, Facts::new());
        for atom in model.list_shown_symbols().into_iter().map(Value::from_symbol) {
            let Some((name, arguments)) = atom.as_function() else { continue };
            match BIAS_PREDICATES
                .iter()
                .find(|predicate| (predicate.1, predicate.2) == (name, arguments.len()))
            {
                Some((predicate, ..)) => {
                    answer.push((*predicate, facts::pack_arguments(arguments)))
                }
                None => index = arguments[0].as_integer().unwrap_or(0) as usize,
            }
        }
        answer.sort();
        found.push((index, answer));
        if found.len() > MAX_RULES { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    result.map_err(convert_error)?;
    if found.len() > MAX_RULES {
        return Err(create_rule_limit_error(bias));
    }
    found.sort();
    Ok(found)
}

/// Writes one rule per line, starting at line 1, so that an error's line identifies its rule.
fn format_program(bias: &Bias, rules: &[Located<Rule>], fact_sets: &[&Facts]) -> String {
    let mut text = String::new();
    rules.iter().for_each(|rule| las_ground::write_rule(&mut text, &rule.value));
    let mut selector = String::from("case_");
    while text.contains(&selector) {
        selector.push('_');
    }
    let mut write_line = |line: std::fmt::Arguments| {
        write!(text, "\n{line}").expect("writing to a `String` cannot fail")
    };
    bias.definitions.iter().for_each(|definition| write_line(format_args!("{definition}")));
    write_line(format_args!(
        "1 {{ {selector}(0..{}) }} 1. #show {selector}/1.",
        fact_sets.len() as i64 - 1
    ));
    for (_, name, arity) in BIAS_PREDICATES {
        write_line(format_args!("#show {name}/{arity}. #defined {name}/{arity}."));
    }
    for (index, facts) in fact_sets.iter().enumerate() {
        for (predicate, row) in *facts {
            let (signature, row) = (predicate.to_signature(), row.to_term());
            match signature.arity {
                1 => write_line(format_args!("{}({row}) :- {selector}({index}).", signature.name)),
                _ => write_line(format_args!("{}{row} :- {selector}({index}).", signature.name)),
            }
        }
    }
    text
}

fn create_rule_limit_error(bias: &Bias) -> Error {
    let message = format!(
        "a `#bias` program that sets costs, builds rules or is not stratified works on at most \
         {MAX_RULES} rules"
    );
    Error { message, origin: bias.rules.first().map(|rule| rule.origin) }
}
