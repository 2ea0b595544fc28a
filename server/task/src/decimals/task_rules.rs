//! Every part of a task that can contain a decimal, presented as a rule.

use std::sync::Arc;

use las_syntax::{Directive, Head, Literal, Rule, StatementKind, Term, WeakTuple};

use crate::{HypothesisRule, Mode, ModeKind, Origin, Task};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum RuleSource {
    /// A rule of the background or a context, or `#constant(t, v)` as the fact `t(v)`.
    Program,
    /// An inclusion or an exclusion, as a fact.
    ExampleAtom,
    /// `#show t : body.`, as a weak constraint with the one term `t`.
    Show,
    /// The literal of a mode, as a fact or a constraint.
    Mode,
    /// A rule of `#bias` or `#final_bias`.
    Scoring,
    Hypothesis,
}

pub(super) struct TaskRules<'a> {
    pub task: &'a mut Task,
    pub hypothesis: &'a mut [HypothesisRule],
    /// One for each entry of [`Task::shows`].
    pub show_origins: &'a [Origin],
}

impl TaskRules<'_> {
    pub fn for_each_rule(&mut self, mut visit: impl FnMut(&Rule, RuleSource, Origin)) {
        self.update_rules(|rule, source, origin| {
            visit(rule, source, origin);
            None
        });
    }

    /// Replaces each rule for which `update` returns one, which must have the form of its source.
    pub fn update_rules(
        &mut self,
        mut update: impl FnMut(&Rule, RuleSource, Origin) -> Option<Rule>,
    ) {
        let Task { background, shows, bias, examples, prediction, .. } = &mut *self.task;
        for rule in background {
            if let Some(updated) = update(&rule.value, RuleSource::Program, rule.origin) {
                rule.value = updated;
            }
        }
        for example in examples.iter_mut().chain(prediction) {
            let origin = example.origin;
            update_shared(&mut example.context, |rule| update(rule, RuleSource::Program, origin));
            for atoms in [&mut example.inclusions, &mut example.exclusions] {
                update_shared(atoms, |atom| {
                    update(&Rule::fact(atom.clone()), RuleSource::ExampleAtom, origin)?
                        .as_fact()
                        .cloned()
                });
            }
        }
        for constant in &mut bias.constants {
            let (name, value) = &mut constant.value;
            let fact = Rule::fact(Term::function(name.clone(), [value.clone()]));
            if let Some(updated) = update(&fact, RuleSource::Program, constant.origin) {
                let atom = updated.as_fact().expect("a fact stays a fact");
                atom.for_each_child(&mut |argument| *value = argument.clone());
            }
        }
        bias.modes.iter_mut().for_each(|mode| update_mode(mode, &mut update));
        for program in bias.programs.iter_mut().chain(&mut bias.final_programs) {
            update_text(&mut program.value, |rule| {
                update(rule, RuleSource::Scoring, program.origin)
            });
        }
        for (text, origin) in shows.iter_mut().zip(self.show_origins) {
            update_text(text, |rule| update(rule, RuleSource::Show, *origin));
        }
        for entry in self.hypothesis.iter_mut() {
            if let Some(updated) = update(&entry.rule, RuleSource::Hypothesis, entry.origin) {
                entry.rule = updated.into();
            }
        }
    }
}

/// Copies `items` only if one changes.
fn update_shared<T: Clone>(items: &mut Arc<[T]>, mut update: impl FnMut(&T) -> Option<T>) {
    for index in 0..items.len() {
        if let Some(updated) = update(&items[index]) {
            Arc::make_mut(items)[index] = updated;
        }
    }
}

fn update_mode(
    mode: &mut Mode,
    update: &mut impl FnMut(&Rule, RuleSource, Origin) -> Option<Rule>,
) {
    let rule = match mode.literal.as_symbolic() {
        Some(atom) if mode.kind == ModeKind::Head => Rule::fact(atom.clone()),
        _ => Rule::new(Head::None, [mode.literal.clone()]),
    };
    if let Some(updated) = update(&rule, RuleSource::Mode, mode.origin) {
        super::flow::list_literals(&updated).for_each(|literal| mode.literal = literal.clone());
        updated.as_fact().iter().for_each(|&atom| mode.literal = Literal::positive(atom.clone()));
    }
}

/// Updates the rules and the `#show` terms of a printed program.
fn update_text(text: &mut String, mut update: impl FnMut(&Rule) -> Option<Rule>) {
    let mut replacements = Vec::new();
    for (slice, statement) in las_syntax::parse_statements(text) {
        let updated = match &statement.kind {
            StatementKind::Rule(rule) => update(rule).map(|rule| rule.to_string()),
            StatementKind::Directive(directive) => update_show(directive, &mut update),
            _ => None,
        };
        replacements.extend(updated.map(|updated| (slice.span.range(), updated)));
    }
    replacements.into_iter().rev().for_each(|(range, updated)| text.replace_range(range, &updated));
}

fn update_show(show: &Directive, update: &mut impl FnMut(&Rule) -> Option<Rule>) -> Option<String> {
    let Directive::ShowTerm { term, body } = show else { return None };
    let tuple = WeakTuple { weight: Term::integer(0), level: None, terms: vec![term.clone()] };
    let updated = update(&Rule { head: Head::Weak(Box::new(tuple)), body: body.clone() })?;
    let Head::Weak(mut tuple) = updated.head else { return None };
    Some(Directive::ShowTerm { term: tuple.terms.remove(0), body: updated.body }.to_string())
}
