//! The background and one hypothesis as an ordinary program, in either dialect.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::ops::ControlFlow;
use std::sync::Arc;

use itertools::Itertools;
use las_clingo::{Control, SolveResult, Symbol};
use las_ground::{FreshNames, write_rule};
use las_learn::ExampleIndex;
use las_space::Candidate;
use las_syntax::{Head, Literal, Rule, Term};
use las_task::{Dialect, Example, Origin, Task};

use crate::{Result, TimeBudget};

pub(crate) type AnswerSet = BTreeSet<Symbol>;

/// The program on which all queries about one hypothesis are evaluated.
pub struct ExplainedProgram {
    /// The task in the ILASP dialect, with the FastLAS constructs desugared to rules.
    pub(crate) task: Task,
    /// The hypothesis, rewritten for clingo.
    pub(crate) rules: Vec<Candidate>,
    original_rules: Vec<Arc<Rule>>,
    pub(crate) names: FreshNames,
}

/// A rule of an example's program.
#[derive(Clone, Copy)]
pub(crate) struct SourceRule<'a> {
    pub rule: &'a Rule,
    /// The rule as shown to the user. Its body literals correspond one to one to those of `rule`.
    pub original: &'a Rule,
    pub section: ProgramSection,
    pub origin: Option<Origin>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum ProgramSection {
    Hypothesis,
    Background,
    Context,
}

impl ExplainedProgram {
    pub fn new(task: &Task, hypothesis: &[Candidate]) -> ExplainedProgram {
        let (task, rules) = match task.dialect {
            Dialect::Ilasp => (task.clone(), hypothesis.to_vec()),
            Dialect::FastLas => {
                let task = las_learn::desugar_task(task);
                let rules = las_learn::rewrite_for_clingo(&task, hypothesis);
                (Task { dialect: Dialect::Ilasp, ..task }, rules)
            }
        };
        let mut names = FreshNames::default();
        let background = task.background.iter().map(|rule| &rule.value);
        let all =
            background.chain(task.iter_context_rules()).chain(rules.iter().map(|it| &*it.rule));
        all.for_each(|rule| names.reserve_rule_names(rule));
        let original_rules = hypothesis.iter().map(|it| Arc::clone(&it.rule)).collect();
        ExplainedProgram { task, rules, original_rules, names }
    }

    /// Returns the examples of `example_indices` that `rules` do not cover.
    pub(crate) fn list_uncovered_examples(
        &self,
        rules: &[Candidate],
        example_indices: &[ExampleIndex],
        budget: &TimeBudget,
    ) -> Result<Vec<ExampleIndex>> {
        budget.check_cancelled()?;
        let (subtask, to_original_index) = las_learn::extract_subtask(&self.task, example_indices);
        let uncovered = las_learn::evaluate_hypothesis_fast(&subtask, rules.to_vec())?.uncovered;
        let example_indices = BTreeSet::from_iter(example_indices);
        Ok(uncovered
            .into_iter()
            .map(to_original_index)
            .filter(|it| example_indices.contains(it))
            .sorted()
            .collect())
    }

    /// Returns the rules of the program of `example`, starting with the hypothesis.
    pub(crate) fn list_source_rules<'a>(&'a self, example: &'a Example) -> Vec<SourceRule<'a>> {
        let learned =
            self.rules.iter().zip(&self.original_rules).map(|(it, original)| SourceRule {
                rule: &it.rule,
                original,
                section: ProgramSection::Hypothesis,
                origin: Some(it.origin),
            });
        let build_source_rule = |rule, section, origin: Origin| SourceRule {
            rule,
            original: self.task.decimals.get_original(rule),
            section,
            // A rule added by desugaring has no source line.
            origin: (origin.line > 0).then_some(origin),
        };
        let background = self.task.background.iter();
        learned
            .chain(
                background
                    .map(|it| build_source_rule(&it.value, ProgramSection::Background, it.origin)),
            )
            .chain(
                example
                    .context
                    .iter()
                    .map(|it| build_source_rule(it, ProgramSection::Context, example.origin)),
            )
            .collect()
    }

    /// Returns up to `limit` answer sets of the context of `example`, and whether there are no
    /// others.
    pub(crate) fn enumerate_answer_sets(
        &self,
        example: &Example,
        limit: usize,
        budget: &TimeBudget,
    ) -> Result<(Vec<AnswerSet>, bool)> {
        let mut control = Control::from_program(
            &["--models=0"],
            &format_program(&self.list_source_rules(example)),
        )?;
        let mut found = Vec::new();
        let result = control.for_each_model(&budget.cancel, &[], |model| {
            found.push(model.list_atoms().into_iter().collect());
            if found.len() < limit { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        })?;
        budget.check_cancelled()?;
        Ok((found, result != SolveResult::Satisfiable { is_exhausted: false }))
    }
}

/// Formats `sources` for clingo, without the weak constraints.
pub(crate) fn format_program(sources: &[SourceRule]) -> String {
    let mut text = String::new();
    let rules = sources.iter().filter(|source| !matches!(source.rule.head, Head::Weak(_)));
    rules.for_each(|source| write_rule(&mut text, source.rule));
    text
}

/// Returns, for each inclusion and exclusion, a body that holds in the answer sets that violate it.
pub(crate) fn format_violation_bodies(example: &Example) -> impl Iterator<Item = String> {
    let format_negation = |atom: &Term| match las_ground::evaluate_term(atom) {
        Some(_) => Literal::negative(atom.clone()).to_string(),
        None => "#true".into(),
    };
    example
        .inclusions
        .iter()
        .map(format_negation)
        .chain(example.exclusions.iter().map(Term::to_string))
}

/// Formats constraints that keep only the answer sets that extend `example`.
pub(crate) fn format_extension_constraints(example: &Example) -> String {
    let mut text = String::new();
    format_violation_bodies(example).for_each(|body| _ = writeln!(text, ":- {body}."));
    text
}

pub(crate) fn is_named(atom: Symbol, name: &str) -> bool {
    atom.name().is_some_and(|it| it.as_str() == name)
}

impl SourceRule<'_> {
    /// Returns a possessive phrase for `section`, such as "the background's".
    pub fn get_section_label(&self) -> &'static str {
        match self.section {
            ProgramSection::Hypothesis => "the hypothesis's",
            ProgramSection::Background => "the background's",
            ProgramSection::Context => "the context's",
        }
    }
}
