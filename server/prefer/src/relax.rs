//! Relaxes the background's constraints to soft ones, to identify those that cause infeasibility.

use itertools::Itertools;
use las_clingo::{CancellationToken, Symbol};
use las_ground::{GroundLiteral, Predicate, Truth};
use las_syntax::{Aggregate, BodyElement, Head, Rule, Sign, Signature, Term};
use las_task::{Origin, Task};

use crate::configuration::ProjectedContext;
use crate::grounded_context::{AnswerSet, is_satisfied};
use crate::solver::{ObjectiveBuilder, SolverEffort};
use crate::{Error, ErrorDetail, Result};

/// The priority levels of what an edit minimizes, highest first.
const BOUND_LEVEL: i32 = 4;
const CHANGED_CHOICE_LEVEL: i32 = 3;
const CONSTRAINT_LEVEL: i32 = 2;
const CHANGED_ATOM_LEVEL: i32 = 1;

pub(crate) struct RelaxedProgram<'a> {
    pub projected: ProjectedContext,
    rules: Vec<(&'a Rule, Option<Origin>)>,
    /// For each constraint or bound that can be violated, its index in `rules` and the truth of its
    /// violation atom.
    violations: Vec<(usize, Truth)>,
}

/// Builds the error for a task that has no configuration. `extra_rules` are added to its
/// background.
pub(crate) fn explain_infeasibility(
    task: &Task,
    extra_rules: &[Rule],
    cancel: &CancellationToken,
) -> Error {
    let explain = || {
        let relaxed = RelaxedProgram::new(task, extra_rules, cancel)?;
        let min_violating = relaxed.find_optimum(cancel, |_| {})?;
        let violated = min_violating.map(|it| relaxed.list_violated_rules(&it)).unwrap_or_default();
        let cause = match &violated[..] {
            [] => "the rules have no answer set even without their constraints; look for a rule \
                   that negates its own head, or an atom beside its classical negation"
                .into(),
            violated => format!("the nearest breaks {}", format_violated_rules(violated)),
        };
        let origin = violated.iter().find_map(|(_, origin)| *origin);
        Ok(Error::Infeasible(ErrorDetail {
            message: format!("no configuration is feasible: {cause}"),
            origin,
        }))
    };
    explain().unwrap_or_else(|error| error)
}

pub(crate) fn format_violated_rules(violated: &[(&Rule, Option<Origin>)]) -> String {
    let format_rule = |(rule, origin): &(&Rule, Option<Origin>)| match origin {
        Some(origin) => format!("`{rule}` (line {})", origin.line),
        None => format!("`{rule}`"),
    };
    violated.iter().map(format_rule).join(" and ")
}

impl<'a> RelaxedProgram<'a> {
    pub fn new(
        task: &'a Task,
        extra_rules: &'a [Rule],
        cancel: &CancellationToken,
    ) -> Result<RelaxedProgram<'a>> {
        let background = task.background.iter().map(|rule| (&rule.value, Some(rule.origin)));
        let rules = background.chain(extra_rules.iter().map(|rule| (rule, None))).collect_vec();
        let violation_name =
            crate::configuration::create_fresh_names(task, rules.iter().map(|(rule, _)| *rule))
                .generate_name("broken");
        let relaxed = rules
            .iter()
            .enumerate()
            .flat_map(|(index, (rule, _))| relax_rule(rule, &violation_name, index));
        let mut projected = ProjectedContext::new(task, &relaxed.collect_vec(), &[], &[], cancel)?;
        let predicate =
            Predicate::new(&Signature { name: violation_name.into(), arity: 1, negated: false });
        projected.variable_atoms.retain(|(name, _)| Predicate::from_atom(*name) != predicate);
        let truth = |index: usize| {
            projected.grounded.context.get_truth(predicate, &[Symbol::from_number(index as i32)])
        };
        let violations = (0..rules.len()).map(|index| (index, truth(index)));
        let violations = violations.filter(|(_, truth)| *truth != Truth::False).collect();
        Ok(RelaxedProgram { projected, rules, violations })
    }

    /// Finds the configuration that satisfies `edit` and changes the fewest choices of the one with
    /// `atoms`. It may violate constraints.
    pub fn find_edited_answer_set(
        &self,
        atoms: &[String],
        edit: &[GroundLiteral],
        cancel: &CancellationToken,
    ) -> Result<Option<AnswerSet>> {
        let program = &self.projected.grounded.context.program;
        let choice_rules =
            program.iter_rules().filter(|rule| rule.is_choice || rule.head.len() > 1);
        let chosen: rustc_hash::FxHashSet<_> = choice_rules.flat_map(|rule| rule.head).collect();
        let changes = self
            .projected
            .variable_atoms
            .iter()
            .map(|(name, atom)| GroundLiteral::new(*atom, !atoms.contains(&name.to_string())));
        let changes = changes.collect_vec();
        self.find_optimum(cancel, |builder| {
            builder.require_all(edit);
            let choice_changes = changes.iter().copied().filter(|lit| chosen.contains(&lit.atom()));
            builder.add_costs(CHANGED_CHOICE_LEVEL, 1, choice_changes);
            builder.add_costs(CHANGED_ATOM_LEVEL, 1, changes.iter().copied());
        })
    }

    pub fn list_violated_rules(&self, answer_set: &AnswerSet) -> Vec<(&'a Rule, Option<Origin>)> {
        let is_violated = |truth: &Truth| match truth {
            Truth::Open(atom) => is_satisfied(GroundLiteral::positive(*atom), answer_set),
            _ => true,
        };
        self.violations
            .iter()
            .filter(|(_, truth)| is_violated(truth))
            .map(|(index, _)| self.rules[*index])
            .collect()
    }

    fn find_optimum(
        &self,
        cancel: &CancellationToken,
        add_objective: impl Fn(&mut ObjectiveBuilder),
    ) -> Result<Option<AnswerSet>> {
        self.projected.grounded.find_optimum(SolverEffort::Exact, cancel, |builder| {
            add_objective(builder);
            for (index, truth) in &self.violations {
                let Truth::Open(atom) = truth else { continue };
                let level = if self.rules[*index].0.head == Head::None {
                    CONSTRAINT_LEVEL
                } else {
                    BOUND_LEVEL
                };
                builder.add_costs(level, 1, [GroundLiteral::positive(*atom)]);
            }
        })
    }
}

/// Rewrites `rule` to derive `violation_name(rule_index)` where it would have eliminated the answer
/// set.
fn relax_rule(rule: &Rule, violation_name: &str, rule_index: usize) -> Vec<Rule> {
    let head = Head::Atom(Term::function(violation_name, [Term::integer(rule_index as i32)]));
    let mut body = rule.body.clone();
    match &rule.head {
        Head::None => vec![Rule { head, body }],
        Head::Aggregate(bounded) if bounded.left.is_some() || bounded.right.is_some() => {
            let free = Aggregate { left: None, right: None, ..(**bounded).clone() };
            let mut test = bounded.clone();
            for element in test.elements.iter_mut().filter(|_| bounded.function.is_some()) {
                element.conditions.extend(element.literal.take());
            }
            body.push(BodyElement::Aggregate(Sign::Not, test));
            vec![Rule { head: Head::Aggregate(free.into()), ..rule.clone() }, Rule { head, body }]
        }
        _ => vec![rule.clone()],
    }
}
