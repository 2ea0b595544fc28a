//! Explains why a hypothesis does not cover an example, from the answer set that violates the
//! fewest inclusions and exclusions.

mod costs;
mod trace;

use std::fmt::Write;

use itertools::Itertools;
use las_clingo::{Control, Symbol};
use las_ground::{Predicate, RuleCompiler, collect_head_predicates, write_rule};
use las_learn::ExampleIndex;
use las_syntax::{Head, Term};
use las_task::{Example, Polarity};

use crate::formatting::{format_list, quote_code};
use crate::mus_explanation::explain_overlap;
use crate::program::{
    AnswerSet, ProgramSection, SourceRule, format_extension_constraints, format_program,
    format_violation_bodies, is_named,
};
use crate::variant::minimize_subset;
use crate::{ExplainedProgram, ExplanationNote, Result, TimeBudget};
use trace::{Binding, DerivationTracer, collect_global_variables};

/// The maximum number of violated inclusions and exclusions of one example that are traced.
const MAX_TRACED_ATOMS: usize = 3;

impl ExplainedProgram {
    /// Explains an example that the hypothesis does not cover. The first note summarizes the
    /// reason.
    pub fn explain_uncovered(
        &self,
        example_index: ExampleIndex,
        budget: &TimeBudget,
    ) -> Result<Vec<ExplanationNote>> {
        budget.check_cancelled()?;
        let notes = match example_index {
            ExampleIndex::Ordering(index) => {
                self.explain_uncovered_ordering(&self.task.orderings[index], budget)
            }
            ExampleIndex::Example(index) => match &self.task.examples[index] {
                example if example.polarity == Polarity::Negative => {
                    self.explain_forbidden_answer_set(example, budget)
                }
                example if example.polarity == Polarity::Best => {
                    self.explain_suboptimal_example(example, budget)
                }
                example => self.explain_missing_extension(example, budget),
            },
        };
        Ok(notes?.into_iter().unique().collect())
    }

    /// Reports the rules that make the background, or else the context of `example`, inconsistent.
    pub(crate) fn explain_inconsistency(
        &self,
        name: &str,
        example: &Example,
        budget: &TimeBudget,
    ) -> Result<Vec<ExplanationNote>> {
        if !self.enumerate_answer_sets(example, 1, budget)?.0.is_empty() {
            return Ok(Vec::new());
        }
        let unconstrained =
            Example { inclusions: [].into(), exclusions: [].into(), ..example.clone() };
        let background = Example { context: [].into(), ..unconstrained.clone() };
        let (subject, prefix) =
            match self.enumerate_answer_sets(&background, 1, budget)?.0.is_empty() {
                true => (background, "the background is inconsistent by itself".into()),
                false => (
                    unconstrained,
                    format!("the context of {name} is inconsistent with the background"),
                ),
            };
        let mut notes = self.explain_missing_extension(&subject, budget)?;
        notes.iter_mut().take(1).for_each(|it| it.message = format!("{prefix}: {}", it.message));
        Ok(notes)
    }

    /// Relaxes the constraints, and finds the answer set that violates the fewest inclusions and
    /// exclusions.
    fn explain_missing_extension(
        &self,
        example: &Example,
        budget: &TimeBudget,
    ) -> Result<Vec<ExplanationNote>> {
        if let Some(note) = explain_overlap("the example", example) {
            return Ok(vec![note]);
        }
        let sources = self.list_source_rules(example);
        let (constraints, rules): (Vec<SourceRule>, Vec<SourceRule>) =
            sources.iter().partition(|source| source.rule.head == Head::None);
        let [wrong, instance, violated] =
            ["wrong", "instance", "broken"].map(|it| self.names.generate_name(it));
        let mut relaxed = format_program(&rules);
        for (index, constraint) in constraints.iter().enumerate() {
            let variables =
                collect_global_variables(&constraint.rule.body).into_iter().map(Term::variable);
            let arguments = [Term::integer(index as i32), Term::tuple(variables)];
            let mut rule = constraint.rule.clone();
            rule.head = Head::Atom(Term::function(&*instance, arguments));
            write_rule(&mut relaxed, &rule);
        }
        for (index, body) in format_violation_bodies(example).enumerate() {
            let _ = writeln!(relaxed, "{wrong}({index}) :- {body}.");
        }
        let _ = writeln!(relaxed, "{violated}(C) :- {instance}(C,_).");
        let _ = writeln!(relaxed, ":~ {wrong}(N). [1@2,N] :~ {violated}(C). [1@1,C]");
        let mut control = Control::from_program(&[], &relaxed)?;
        let Some(nearest) = budget.find_optimal_model(&mut control, |model| model.list_atoms())?
        else {
            return self.explain_incoherence(rules, budget);
        };
        let nearest = AnswerSet::from_iter(nearest);
        let list_atoms_named =
            |name: &str| nearest.iter().copied().filter(|it| is_named(*it, name)).collect_vec();
        let get_index =
            |atom: &Symbol| atom.arguments()[0].as_number().unwrap_or_default() as usize;

        let mut tracer = DerivationTracer::new(self, &sources, &nearest, budget);
        let wrong = list_atoms_named(&wrong);
        for index in wrong.iter().map(get_index).take(MAX_TRACED_ATOMS) {
            match index.checked_sub(example.inclusions.len()) {
                None => tracer.explain_missing_inclusion(&example.inclusions[index])?,
                Some(index) => {
                    let pattern = &example.exclusions[index];
                    let found = find_matching_atom(&nearest, pattern);
                    found
                        .map(|atom| tracer.explain_derived_atom(atom, "the exclusion "))
                        .transpose()?;
                }
            }
        }
        if wrong.len() > MAX_TRACED_ATOMS {
            let message = format!("{} inclusions and exclusions are wrong in all", wrong.len());
            tracer.notes.push(ExplanationNote::new(message, None));
        }
        if !wrong.is_empty() {
            return Ok(tracer.notes);
        }

        let has_no_atoms = example.inclusions.is_empty() && example.exclusions.is_empty();
        let removed_sets =
            if has_no_atoms { "every answer set" } else { "every answer set that fits" };
        let minimal_subset = minimize_subset(Vec::from_iter(0..constraints.len()), |kept| {
            let kept = kept.iter().map(|index| constraints[*index]).collect_vec();
            let program = format_program(&rules)
                + &format_program(&kept)
                + &format_extension_constraints(example);
            Ok(budget
                .find_first_model(&mut Control::from_program(&[], &program)?, &[], |_| ())?
                .is_none())
        })?;
        let suffix = match minimal_subset.len() {
            0 | 1 => String::new(),
            2 => ", together with one other constraint".into(),
            count => format!(", together with {} other constraints", count - 1),
        };
        let instances = list_atoms_named(&instance);
        for index in minimal_subset {
            let constraint = constraints[index];
            let (section_label, written) =
                (constraint.get_section_label(), quote_code(constraint.original));
            let mut message =
                format!("{section_label} constraint {written} removes {removed_sets}{suffix}");
            let values = instances.iter().find(|atom| get_index(atom) == index);
            let binding =
                values.map(|atom| Binding::new(&constraint.rule.body, atom.arguments()[1]));
            if let Some(binding) = binding.as_ref().filter(|it| !it.is_empty()) {
                message += &format!(
                    ", as in {}",
                    quote_code(binding.instantiate_rule(constraint.original))
                );
            }
            tracer.notes.push(ExplanationNote::new(message, constraint.origin));
            binding
                .map(|it| tracer.explain_body(&it.instantiate_rule(constraint.original)))
                .transpose()?;
        }
        Ok(tracer.notes)
    }

    /// Explains why `rules`, which contain no constraint, have no answer set.
    fn explain_incoherence(
        &self,
        rules: Vec<SourceRule>,
        budget: &TimeBudget,
    ) -> Result<Vec<ExplanationNote>> {
        let minimal_subset = minimize_subset(rules, |rules| {
            Ok(budget
                .find_first_model(
                    &mut Control::from_program(&[], &format_program(rules))?,
                    &[],
                    |_| (),
                )?
                .is_none())
        })?;
        let all = quote_code(minimal_subset.iter().map(|source| source.original).join(" "));
        let notes = minimal_subset.iter().enumerate().map(|(index, source)| {
            let message = match index {
                0 => format!("there is no answer set, since {all} has none"),
                _ => format!(
                    "{} {} is part of that",
                    source.get_section_label(),
                    quote_code(source.original)
                ),
            };
            ExplanationNote::new(message, source.origin)
        });
        Ok(notes.collect())
    }

    /// Reports an answer set that the negative `example` forbids.
    fn explain_forbidden_answer_set(
        &self,
        example: &Example,
        budget: &TimeBudget,
    ) -> Result<Vec<ExplanationNote>> {
        let sources = self.list_source_rules(example);
        let mut control = Control::from_program(
            &[],
            &(format_program(&sources) + &format_extension_constraints(example)),
        )?;
        let Some(atoms) = budget.find_first_model(&mut control, &[], |model| model.list_atoms())?
        else {
            return Ok(Vec::new());
        };
        let atoms = AnswerSet::from_iter(atoms);
        let is_fact = |it: &SourceRule| {
            it.section != ProgramSection::Hypothesis && it.rule.as_fact().is_some()
        };
        let derived =
            collect_head_predicates(sources.iter().filter(|it| !is_fact(it)).map(|it| it.rule));
        let shown = atoms.iter().filter(|atom| derived.contains(&Predicate::from_atom(**atom)));
        let message = match format_list(shown) {
            shown if shown.is_empty() => "the facts alone are an answer set that it forbids".into(),
            shown => format!("it forbids this answer set, shown without the facts: `{{{shown}}}`"),
        };
        let mut tracer = DerivationTracer::new(self, &sources, &atoms, budget);
        tracer.notes.push(ExplanationNote::new(message, None));
        for atom in
            example.inclusions.iter().filter_map(las_ground::evaluate_term).take(MAX_TRACED_ATOMS)
        {
            tracer.explain_derived_atom(atom, "")?;
        }
        Ok(tracer.notes)
    }
}

/// Finds an atom of `atoms` that matches `exclusion`.
fn find_matching_atom(atoms: &AnswerSet, exclusion: &Term) -> Option<Symbol> {
    let pattern = RuleCompiler::default().compile_atom(exclusion)?;
    let is_match = |atom: &Symbol| {
        Predicate::from_atom(*atom) == pattern.predicate
            && (pattern.arguments.iter().zip(atom.arguments()))
                .all(|(pattern, value)| pattern.match_value(*value, &mut [], &mut 0))
    };
    atoms.iter().copied().find(is_match)
}
